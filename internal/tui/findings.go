package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/gpudoctor/gpudoctor/internal/checks"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/render/section"
	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

// byCause has each consequence follow its cause.
func byCause(all []report.Finding) (ordered []*report.Finding) {
	for _, thread := range report.Threads(all) {
		ordered = append(append(ordered, thread.Finding), thread.Consequences...)
	}
	return ordered
}

type findingsPane struct{ table[*report.Finding] }

// findingKey leaves out the message's figures, which move while the application runs.
func findingKey(f *report.Finding) rowKey {
	words := slices.DeleteFunc(strings.Fields(f.Message), func(word string) bool { return strings.ContainsAny(word, "0123456789") })
	return rowKey{name: f.Code + strings.Join(words, " ")}
}

func newFindingsPane() *findingsPane {
	type row = *report.Finding
	byText := func(a, b row) int { return cmp.Or(cmp.Compare(a.Code, b.Code), cmp.Compare(a.Message, b.Message)) }
	saving := func(f row) evidence.Millis { return *cmp.Or(f.SavesAtMost, new(evidence.Millis(-1))) }
	return &findingsPane{table[row]{
		key: findingKey, sortBy: -1, empty: "None.",
		columns: []column[row]{
			{
				title: "severity", width: 9, cell: func(v *view, f row, _ int) string { return v.severity(f.Severity) },
				order: func(a, b row) int { return cmp.Or(a.Severity.Compare(b.Severity), byText(a, b)) },
			},
			{title: "finding", width: 20, grow: 1, cell: func(v *view, f row, _ int) string {
				if f.CausedBy != "" {
					return v.dim("└ so: ") + f.Message
				}
				return f.Message
			}},
			{title: "code", width: 26, from: 110, cell: func(v *view, f row, _ int) string { return v.dim(f.Code) }, order: byText},
			{
				title: "saves at most", width: 14, right: true, order: func(a, b row) int { return cmp.Or(cmp.Compare(saving(b), saving(a)), byText(a, b)) },
				cell: func(_ *view, f row, _ int) string {
					if f.SavesAtMost == nil {
						return ""
					}
					return human.Duration(*f.SavesAtMost)
				},
			},
			{title: "task time", width: 10, right: true, from: 130, cell: func(_ *view, f row, _ int) string { return f.TaskTimeShare.Or("") }, order: func(a, b row) int {
				return cmp.Or(cmp.Compare(*cmp.Or(b.TaskTimeShare, new(report.Percent)), *cmp.Or(a.TaskTimeShare, new(report.Percent))), byText(a, b))
			}},
		},
	}}
}

func (p *findingsPane) hints() []string { return []string{"enter in full", "c copy fix"} }

func (p *findingsPane) open() *page {
	selected, ok := p.current()
	if !ok {
		return nil
	}
	// A finding can go away while it is being read.
	find := func(v *view) *report.Finding {
		if slices.Contains(v.findings, selected) {
			return selected
		}
		if at := slices.IndexFunc(v.findings, func(f *report.Finding) bool { return findingKey(f) == findingKey(selected) }); at >= 0 {
			selected = v.findings[at]
		}
		return selected
	}
	return &page{
		title: selected.Code,
		write: func(v *view, width int) []string { return v.aboutFinding(find(v), width) },
		fix:   func(v *view) fix.Steps { return find(v).Steps },
	}
}

func (p *findingsPane) draw(v *view, width, height int) []string {
	p.set(v, v.findings)
	note := p.position()
	if v.Silenced > 0 {
		note = strings.TrimSpace(fmt.Sprintf("%s (the policy silences %d)", note, v.Silenced))
	}
	if len(p.rows) == 0 {
		return slices.Concat([]string{v.rule("Findings", note, width)}, p.table.draw(v, width, 3), v.skipped(width))
	}
	lines := append([]string{v.rule("Findings", note, width)}, p.table.draw(v, width, min(p.fullHeight()+height/30, height/3))...)
	return append(lines, p.open().draw(v, width, height-len(lines))...)
}

// skipped keeps an empty list from reading as a clean bill where checks could not run.
func (v *view) skipped(width int) (lines []string) {
	for _, group := range v.Report.SkippedByNeed() {
		lines = append(lines, wrap("  "+v.dim("not run  "), "for lack of "+group.Needs+": "+strings.Join(group.Codes, ", "), v.plain, width)...)
	}
	return lines
}

func (v *view) aboutFinding(f *report.Finding, width int) []string {
	const inset, readable = 12, 120
	left := min(width, readable)
	if width >= 170 {
		left = (width - gutter) * 3 / 5
	}
	label := func(name string, style styleFunc) string { return style(fit("  "+name, inset)) }
	lines := v.message("  "+fit(v.severity(f.Severity), inset-2), f, v.strong, left)
	if where := f.WhereInWords(); where != "" {
		lines = append(lines, wrap(label("where", v.dim), where, v.plain, left)...)
	}
	if len(f.Steps) > 0 {
		lines = append(append(lines, ""), v.fix(label("fix", v.good), f.Steps, left)...)
	}
	lead := label("evidence", v.dim)
	for i, fact := range f.Evidence {
		if i == 0 {
			lines = append(lines, "")
		}
		lines = append(lines, wrap(lead, fact.Text, v.plain, left)...)
		origin := " [" + fact.Origin().Short() + "]"
		last := len(lines) - 1
		lead = spaces(inset)
		if ansi.StringWidth(lines[last]+origin) <= left {
			lines[last] += v.dim(origin)
		} else {
			lines = append(lines, wrap(lead, origin, v.dim, left)...)
		}
	}
	if width >= 170 {
		return sideBySide(lines, left, v.explanation("", f.Code, width-gutter-left))
	}
	return slices.Concat(lines, []string{""}, v.explanation(label("about", v.dim), f.Code, left))
}

// message has what the finding saves at the right edge of its last line, or under that if there is no room.
func (v *view) message(lead string, f *report.Finding, style styleFunc, width int) []string {
	lines := wrap(lead, f.Message, style, width)
	saving := section.Saving(f)
	if saving == "" {
		return lines
	}
	if ansi.StringWidth(lines[len(lines)-1]+"  "+saving) > width {
		lines = append(lines, "")
	}
	last := len(lines) - 1
	lines[last] = leftAndRight(lines[last], v.strong(saving), width)
	return lines
}

func (v *view) explanation(lead, code string, width int) (lines []string) {
	check := checks.Find(code)
	if check == nil {
		return nil
	}
	lines = wrap(lead, check.Title, v.strong, width)
	lead = spaces(ansi.StringWidth(lead))
	for i, paragraph := range strings.Split(check.Explanation, "\n\n") {
		if i > 0 {
			lines = append(lines, "")
		}
		lines = append(lines, wrap(lead, paragraph, v.plain, width)...)
	}
	return lines
}

// fix writes the steps of a fix, with each of spark-submit's options on a line of its own.
func (v *view) fix(lead string, steps fix.Steps, width int) (lines []string) {
	for _, line := range steps.Lines() {
		parts := line.Options
		if parts == nil {
			parts = []string{line.String()}
		}
		style := v.accent
		if line.Words != "" {
			style = v.plain
		}
		for _, part := range parts {
			lines = append(lines, wrap(lead, part, style, width)...)
			lead = spaces(ansi.StringWidth(lead))
		}
	}
	return lines
}
