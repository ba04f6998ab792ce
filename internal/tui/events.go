package tui

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

type eventsPane struct{ table[report.Event] }

func newEventsPane() *eventsPane {
	type row = report.Event
	newest := func(a, b row) int { return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(a.Text, b.Text)) }
	return &eventsPane{table[row]{
		// An event's figures move while the application runs.
		key:    func(e row) rowKey { return rowKey{number: int(e.Time), name: e.Kind} },
		sortBy: -1,
		empty:  "None. Their times come from the event log, the driver and the samples.",
		columns: []column[row]{
			{title: "time", width: 8, cell: func(v *view, e row, _ int) string { return v.clock(e.Time) }, order: newest},
			{
				title: "kind", width: 17, from: 100, cell: func(v *view, e row, _ int) string { return v.dim(e.KindInWords()) },
				order: func(a, b row) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), newest(a, b)) },
			},
			{
				title: "event", width: 20, grow: 1, cell: func(v *view, e row, _ int) string { return v.event(e) },
				order: func(a, b row) int { return cmp.Or(a.Severity.Compare(b.Severity), newest(a, b)) },
			},
		},
	}}
}

func (v *view) localTime(at evidence.Millis) time.Time {
	return time.UnixMilli(int64(at)).In(v.now.Location())
}

// clock is the time of day here or, for what was a day or more before the application's last moment, the date.
func (v *view) clock(at evidence.Millis) string {
	if v.localTime(v.whole.to).Sub(v.localTime(at)) >= 24*time.Hour {
		return v.localTime(at).Format("Jan 02")
	}
	return v.localTime(at).Format(time.TimeOnly)
}

func (v *view) event(e report.Event) string {
	switch e.Severity {
	case report.Error:
		return v.bad("✗ " + e.Text)
	case report.Warning:
		return v.warning("!") + " " + e.Text
	case report.Info:
	}
	return v.dim("·") + " " + e.Text
}

func (p *eventsPane) hints() []string { return []string{"enter in full"} }

func (p *eventsPane) open() *page {
	e, ok := p.current()
	if !ok {
		return nil
	}
	return &page{title: human.Capitalized(e.KindInWords()), write: func(v *view, width int) []string {
		return slices.Concat([]string{v.dim("  " + v.localTime(e.Time).Format(time.DateTime+" MST"))}, wrap("  ", e.Text, v.plain, width))
	}}
}

func (p *eventsPane) draw(v *view, width, height int) []string {
	p.set(v, v.events)
	note := p.position()
	if omitted := v.Report.EventsOmitted; omitted > 0 {
		note = strings.TrimSpace(note + "; " + human.Count(omitted, "older one") + " not kept")
	}
	above := height - 1
	selected := p.open()
	if selected != nil && height >= 16 {
		above = min(p.fullHeight()+1, height-7)
	}
	lines := append([]string{v.rule("Events", note, width)}, p.table.draw(v, width, above)...)
	if len(lines) == height {
		return lines
	}
	return append(lines, selected.draw(v, width, height-len(lines))...)
}

// latestEvents are for the overview. One alone needs no rule above it.
func (v *view) latestEvents(width, limit int) panel {
	var s panel
	lead := v.heading("Latest") + " "
	if limit > 1 {
		s.title = "Latest events"
		lead = "  "
	}
	for _, e := range v.events[:min(len(v.events), limit)] {
		s.add(fit(lead+v.dim(v.clock(e.Time))+" "+v.event(e), width))
	}
	return s
}
