package render

import (
	"fmt"
	"io"
	"math"
	"regexp"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/render/section"
	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// commentSize leaves a little of GitHub's 65,536 characters to whoever posts the comment.
const commentSize = 60_000

// Markdown writes a detailed report for a pull-request comment or a step summary. Unless verbose, it shortens its lists
// until it fits one comment.
func Markdown(w io.Writer, r *report.Report, verbose bool) error {
	sections := section.Fill(section.All, r, section.Markdown)
	summary := section.At(sections, section.Summary)
	return fitComment(w, verbose, func(m *markdown) {
		// On a pull request the gates are the news. That an explain-only run ran on the CPU is none.
		switch g := gatesOf(r); {
		case g == nil:
			m.verdict("##", r, summary)
		case g.Predicted:
			m.gates(g)
			m.folded("The explain-only run itself", func() { m.verdict("\n###", r, summary) })
		default:
			m.gates(g)
			m.verdict("\n###", r, summary)
		}
		m.findings(r.Findings)
		m.queries(r.Queries)
		for _, s := range section.At(sections, section.Body, section.Appendix) {
			m.folded(s.Title, func() { m.section(s.Content, false) })
		}
	})
}

// FindingsMarkdown is Markdown for any other command. Its text report has all that the findings do not say.
func FindingsMarkdown(w io.Writer, command, text string, findings []report.Finding, verbose bool) error {
	return fitComment(w, verbose, func(m *markdown) {
		m.linef("## %s", command)
		m.findings(findings)
		if len(findings) == 0 {
			m.screen(text)
		} else {
			m.folded("The whole report", func() { m.screen(text) })
		}
	})
}

func fitComment(w io.Writer, verbose bool, draw func(*markdown)) error {
	m := &markdown{limit: 20}
	if verbose {
		m.limit = math.MaxInt
	}
	for draw(m); !verbose && m.Len() > commentSize && m.limit > 1; draw(m) {
		m.Reset()
		m.limit /= 2
	}
	_, err := io.WriteString(w, m.String())
	return err
}

func (m *markdown) gates(g *report.Gates) {
	m.linef("## "+emoji[outcomeTone(g.Outcome)]+" %s", gatesHeading(g))
	for _, change := range g.Changes {
		m.blockf("> **%s**", change)
	}
	m.linef("")
	for _, result := range g.Results {
		m.linef("- "+emoji[outcomeTone(result.Outcome)]+" **%s** %s: %s", result.Title, string(result.Outcome), result.Message)
		each(m, "  ", result.Causes, func(cause report.Cause) {
			m.linef("  - **%s**: %s", cause.Subject, cause.Message)
			each(m, "    ", cause.Operators, func(op report.CauseOperator) {
				m.linef("    - %s", causeLine(op))
			})
		})
	}
	if remarks := gateRemarks(g); remarks != nil {
		m.blockf("### Notes")
		m.list(remarks)
	}
}

func (m *markdown) verdict(heading string, r *report.Report, summary []section.Filled) {
	m.linef(heading+" "+emoji[markTone(r.Mark)]+" %s", r.Headline)
	if name := withOutcome(applicationName(r.Application), r); name != "" {
		m.blockf("**%s**", name)
	}
	for _, remark := range remarks(r) {
		m.blockf("%s", remark)
	}
	if !r.Trial {
		m.ladder(r)
	}
	inList := false
	for _, s := range summary {
		inList = m.section(s.Content, inList)
	}
}

func (m *markdown) ladder(r *report.Report) {
	m.blockf("| Step | Answer | Why |\n|---|---|---|")
	for _, rung := range r.Rungs() {
		m.linef("| %s | "+emoji[answerTone(rung.Answer)]+" %s | %s |", rung.Name, string(rung.Answer), rung.Detail)
	}
}

// section draws a note, one list and tables. Its list goes on from one that is open, and it reports whether one is open
// after it.
func (m *markdown) section(c section.Content, inList bool) bool {
	if c.Note != "" {
		m.blockf("%s", c.Note)
		inList = false
	}
	item := func(markup string, values ...string) {
		if !inList {
			m.linef("")
		}
		inList = true
		m.linef("- "+markup, values...)
	}
	for _, f := range c.Figures {
		item("%s: **%s** (%s)", f.Name, f.Value, f.Note)
	}
	for _, b := range c.Breakdowns {
		text := strings.Join(b.Phrases(section.AmountsAndShares), " ")
		switch {
		case len(b.Parts) == 0:
		case b.Total == "":
			item("%s: %s", b.Title(), text)
		default:
			item("%s, %s", b.Title(), text)
		}
	}
	each(m, "", c.Lines, func(line section.Line) { item("%s: %s", line.Title(), line.Text) })
	for _, t := range c.Tables {
		m.table(t)
		inList = inList && len(t.Rows) == 0
	}
	return inList
}

func (m *markdown) findings(findings []report.Finding) {
	if len(findings) == 0 {
		return
	}
	m.blockf("### Findings\n")
	each(m, "", report.Threads(findings), func(f report.Thread) {
		m.linef("- **%s: %s** (`%s`)", string(f.Severity), f.Message, f.Code)
		if saving := section.Saving(f.Finding); saving != "" {
			m.linef("  - **%s**", saving)
		}
		if where := f.WhereInWords(); where != "" {
			m.linef("  - %s", where)
		}
		if f.Subject != "" {
			m.linef("  - application %s", f.Subject)
		}
		each(m, "  ", f.Evidence, func(fact report.Evidence) { m.linef("  - %s (%s)", fact.Text, fact.Origin().Short()) })
		each(m, "  ", f.Consequences, func(c *report.Finding) { m.linef("  - So: %s (`%s`)", section.MessageWithSaving(c), c.Code) })
		lead := "  - **Fix:** "
		for _, line := range f.Steps.Lines() {
			switch {
			case line.ToPaste() == "":
				m.linef(lead+"%s", line.Words)
			case lead != "  - ":
				m.linef(strings.TrimRight(lead, " "))
				fallthrough
			default:
				m.code("    ", line.ToPaste())
			}
			lead = "  - "
		}
	})
}

func (m *markdown) queries(queries []report.Query) {
	t := section.Table{Head: []string{"Work", "Description", "Operators on the GPU", "Wall time", "Task time", "Not on the GPU"}}
	rows, _ := costliest(queries)
	for i, q := range rows {
		if i >= m.limit {
			// It is only counted.
			t.Add()
			continue
		}
		t.Add(q.Label(), human.Shorten(describeQuery(*q), 100), coverage(*q), human.Duration(q.Wall()), human.Duration(q.TaskTime), human.List(operatorsOffGPU(q), 4))
	}
	if t.Rows != nil {
		m.folded(fmt.Sprintf("Queries and jobs (%d), costliest first", len(t.Rows)), func() { m.table(t) })
	}
}

var (
	// An underscore inside a word, as in an application's id, is no emphasis.
	markdownActive = lazy.Regexp("[\\\\`*\\[\\]<>|~&$]|\\b_+|_+\\b|^[#+=/:-]")
	markdownList   = lazy.Regexp(`^(\d+)([.)])( |$)`)
	// GitHub and GitLab find mentions, references, emoji and addresses after they have undone the escapes.
	markdownLinked = []*regexp.Regexp{
		regexp.MustCompile(`([@#!])([\w\\.-])`), regexp.MustCompile(`(?i)(:|w)(//|ww\.)`), regexp.MustCompile(`(:)([\w+-]+:)`),
	}
)

// escape makes text that a Markdown reader shows as it is, on one line, and that notifies nobody.
func escape(text string) string {
	text = markdownActive().ReplaceAllStringFunc(strings.TrimSpace(safetext.Printable(text)), func(active string) string {
		return `\` + strings.Join(strings.Split(active, ""), `\`)
	})
	text = markdownList().ReplaceAllString(text, `$1\$2$3`)
	for _, link := range markdownLinked {
		text = link.ReplaceAllString(text, "$1&#8203;$2")
	}
	return text
}

var emoji = map[tone]string{toneGood: "✅", tonePartly: "🟡", toneUnknown: "❔", toneBad: "❌"}

// markdown gathers GitHub's flavour of Markdown. No list or table of it has more items than its limit.
type markdown struct {
	strings.Builder
	limit int
}

// linef writes markup, and escapes the values that it puts into it.
func (m *markdown) linef(markup string, values ...string) {
	escaped := make([]any, len(values))
	for i, value := range values {
		escaped[i] = escape(value)
	}
	fmt.Fprintf(m, markup+"\n", escaped...)
}

// blockf is linef after a blank line.
func (m *markdown) blockf(markup string, values ...string) { m.linef("\n"+markup, values...) }

// each draws the first items of a list, and counts the rest.
func each[T any](m *markdown, indent string, items []T, draw func(T)) {
	for _, item := range items[:min(m.limit, len(items))] {
		draw(item)
	}
	if rest := len(items) - m.limit; rest > 0 {
		fmt.Fprintf(m, "%s- and %d more\n", indent, rest)
	}
}

func (m *markdown) list(items []string) {
	if len(items) > 0 {
		m.linef("")
		each(m, "", items, func(item string) { m.linef("- %s", item) })
	}
}

func (m *markdown) table(t section.Table) {
	if len(t.Rows) == 0 {
		return
	}
	row := "|" + strings.Repeat(" %s |", len(t.Head))
	m.blockf(row, t.Head...)
	m.linef("|" + strings.Repeat("---|", len(t.Head)))
	for _, cells := range t.Rows[:min(m.limit, len(t.Rows))] {
		m.linef(row, cells...)
	}
	if rest := len(t.Rows) - m.limit; rest > 0 {
		fmt.Fprintf(m, "\nAnd %d more.\n", rest)
	}
}

// code writes lines as they are, in a fence longer than any in them.
func (m *markdown) code(indent string, lines ...string) {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(indent + safetext.Printable(line) + "\n")
	}
	fence := "```"
	for strings.Contains(text.String(), fence) {
		fence += "`"
	}
	fmt.Fprintf(m, "%[1]s%[2]s\n%[3]s%[1]s%[2]s\n", indent, fence, text.String())
}

// screen writes a text report. Ten of its lines count as one item.
func (m *markdown) screen(text string) {
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	shown := min(len(lines), 10*min(m.limit, len(lines)))
	m.linef("")
	m.code("", lines[:shown]...)
	if shown < len(lines) {
		fmt.Fprintf(m, "\nAnd %d more lines.\n", len(lines)-shown)
	}
}

// folded draws a part that the reader opens with a click.
func (m *markdown) folded(title string, draw func()) {
	m.blockf("<details><summary>" + title + "</summary>")
	draw()
	m.blockf("</details>")
}
