package tui

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/render/section"
	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

type queriesPane struct {
	table[*report.Query]
	// preview is the plan of the query previewed, which can be too long to write for each frame.
	preview   *page
	previewed rowKey
}

func queryKey(q *report.Query) rowKey { return rowKey{q.ID, string(q.Kind)} }

func coverageOf(q *report.Query) *report.Percent { return cmp.Or(q.Predicted, q.PlanCoverage) }

func newQueriesPane() *queriesPane {
	type row = *report.Query
	id := func(q row) int { return q.ID }
	hasStreams := func(v *view) bool { return len(v.streams) > 0 }
	return &queriesPane{table: table[row]{
		key: queryKey, empty: "No query or job is on record.",
		stamp: func(q row) rowStamp {
			return rowStamp{id: q.ID, lasted: q.Duration, taskTime: q.TaskTime, kind: string(q.Kind), state: q.Status, share: *cmp.Or(q.GPUTimeShare, &noShare), coverage: *cmp.Or(coverageOf(q), &noShare)}
		},
		columns: []column[row]{
			{title: "newest", width: 11, cell: func(_ *view, q row, _ int) string { return q.Label() }, order: descending(func(q row) evidence.Millis { return q.Start }, id)},
			{title: "description", width: 14, grow: 4, cell: func(v *view, q row, _ int) string { return v.describe(q) }},
			{title: "state", width: 9, from: 100, cell: func(v *view, q row, _ int) string { return v.status(q.Status) }},
			{title: "start", width: 6, right: true, from: 120, cell: func(v *view, q row, _ int) string { return v.dim(human.Duration(q.Start - v.whole.from)) }},
			{
				title: "task time", width: 10, right: true, yields: 1, cell: func(_ *view, q row, _ int) string { return human.Duration(q.TaskTime) },
				order: descending(func(q row) evidence.Millis { return q.TaskTime }, id),
			},
			{
				title: "took", width: 6, right: true, yields: 2, cell: func(_ *view, q row, _ int) string { return human.Duration(q.Wall()) },
				order: descending(func(q row) evidence.Millis { return q.Wall() }, id),
			},
			{title: "batch", width: 6, right: true, when: hasStreams, cell: (*view).batchTime},
			{title: "rows/s", width: 6, right: true, when: hasStreams, cell: (*view).inputRate},
			{
				title: "coverage", width: 11, grow: 1, limit: 26, chart: true, cell: (*view).coverage,
				words: func(q row) string { return coverageOf(q).Or("") },
				order: descending(func(q row) float64 { return worstFirst(coverageOf(q)) }, id),
			},
			{
				title: "gpu time", width: 9, grow: 1, limit: 24, cell: func(v *view, q row, width int) string { return v.share(q.GPUTimeShare, q.GPUTimeShareMax, width) },
				words: func(q row) string { return report.PercentRange(q.GPUTimeShare, q.GPUTimeShareMax) },
				order: descending(func(q row) float64 { return worstFirst(q.GPUTimeShare) }, id),
			},
		},
	}}
}

func (v *view) describe(q *report.Query) string {
	text := q.ShownDescription()
	switch q.Status {
	case "running":
		text = v.accent("● ") + text
	case "failed":
		text = v.bad("✗ ") + text
	case "unknown":
		text = v.warning("? ") + text
	}
	if q.Repeats() != "" {
		text += v.dim(" " + q.Repeats())
	}
	if q.User != "" {
		text += v.dim(" by " + q.User)
	}
	for _, tag := range q.Tags {
		text += v.dim(" #" + tag)
	}
	return text
}

// share draws a percentage with its gauge. One that is unknown has none.
func (v *view) share(least, most *report.Percent, width int) string {
	if least == nil && most == nil {
		return v.dim("   -")
	} else if least == nil {
		return v.dim("   ?")
	}
	figure := report.PercentRange(least, most)
	figure = spaces(4-len(figure)) + figure + " "
	return figure + v.gauge(float64(*least), 100, v.good, width-len(figure))
}

func (v *view) coverage(q *report.Query, width int) string {
	switch {
	case q.Predicted != nil:
		return v.share(q.Predicted, nil, width-6) + v.dim(" would")
	case q.Operators.Unknown > 0:
		unknown := fmt.Sprintf(" %d?", q.Operators.Unknown)
		return fit(v.share(q.PlanCoverage, nil, width-len(unknown)), width-len(unknown)) + v.dim(unknown)
	}
	return v.share(q.PlanCoverage, nil, width)
}

func (p *queriesPane) hints() []string { return []string{"enter plan", "c copy cures"} }

func (p *queriesPane) open() *page {
	selected, ok := p.current()
	if !ok {
		return nil
	}
	find := func(v *view) *report.Query {
		if at := slices.IndexFunc(v.queries, func(q *report.Query) bool { return queryKey(q) == queryKey(selected) }); at >= 0 {
			return v.queries[at]
		}
		return selected
	}
	if selected.Kind == section.KindSetup {
		return &page{title: "Set-up, longest first", write: (*view).setupWork}
	}
	return &page{
		title: human.Capitalized(selected.Label()) + ": " + human.Shorten(selected.ShownDescription(), 60),
		write: func(v *view, width int) []string { return v.aboutQuery(find(v), width) },
		fix:   func(v *view) fix.Steps { return curesOf(find(v)) },
	}
}

// aboutQuery says where its time went, above its plans.
func (v *view) aboutQuery(q *report.Query, width int) []string {
	var lines []string
	if q.Stream != nil {
		lines = wrap(fit("  stream", labelWidth), streamInWords(q), v.plain, width)
	}
	for _, b := range section.QueryTime(q) {
		lead := fit("  "+b.Label, labelWidth)
		lines = append(lines, lead+v.stacked(b.Parts, min(width, 120)-labelWidth-8)+fitRight(b.Total, 8))
		lines = append(lines, v.legend(spaces(labelWidth), b, width)...)
		if b.Remark != "" {
			lines = append(lines, wrap(spaces(labelWidth), "There is "+b.Remark+".", v.dim, width)...)
		}
	}
	if lines != nil {
		lines = append(lines, "")
	}
	return append(lines, v.plans(q, width)...)
}

func (v *view) setupWork(width int) []string {
	row := func(label, took, taskTime, description string) string {
		return "  " + fit(label, 12) + fitRight(took, 7) + fitRight(taskTime, 11) + "  " + fit(description, width-34)
	}
	lines := []string{v.dim(row("", "TOOK", "TASK TIME", "DESCRIPTION"))}
	const shown = 1000
	for _, q := range v.setup[:min(shown, len(v.setup))] {
		lines = append(lines, row(q.Label(), human.Duration(q.Wall()), human.Duration(q.TaskTime), v.describe(q)))
	}
	if rest := len(v.setup) - shown; rest > 0 {
		lines = append(lines, v.dim("  and "+human.Count(rest, "shorter one")))
	}
	return lines
}

func (p *queriesPane) draw(v *view, width, height int) []string {
	p.set(v, v.queries)
	above := height - 1
	q, ok := p.current()
	if ok && (height >= 30 || p.fullHeight() < height/2) {
		above = min(p.fullHeight()+1, height/2)
	}
	lines := append([]string{v.rule("Queries", p.position(), width)}, p.table.draw(v, width, above)...)
	if len(lines) == height {
		return lines
	}
	if p.preview == nil || p.previewed != queryKey(q) {
		p.preview = p.open()
		p.previewed = queryKey(q)
	}
	return append(lines, p.preview.draw(v, width, height-len(lines))...)
}
