package tui

import (
	"cmp"
	"strconv"

	"github.com/charmbracelet/x/ansi"

	"github.com/gpudoctor/gpudoctor/internal/app/watch"
	"github.com/gpudoctor/gpudoctor/internal/collect/choice"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

// listedApp is a row of the list.
type listedApp struct {
	choice.App
	summary watch.Summary
	// isRead says that it has a summary, or is to get one.
	isRead bool
}

// gpus prefers the cluster manager's count, which is the newer.
func (a listedApp) gpus() int { return cmp.Or(a.GPUs, a.summary.GPUs) }

func (a listedApp) hours() *report.GPUHours {
	if a.summary.Report == nil {
		return nil
	}
	return a.summary.Report.GPUHours
}

func (a listedApp) idle() report.Hours { return cmp.Or(a.hours(), &report.GPUHours{Idle: -1}).Idle }

func (a listedApp) verdict() string {
	if a.summary.Report == nil {
		return ""
	}
	return string(a.summary.Report.Mark) + " " + verdictWord(a.summary.Report)
}

func verdictWord(r *report.Report) string {
	if r.Outcome == report.JobFailed {
		return string(report.JobFailed)
	}
	return string(r.Verdict)
}

func (v *view) useOf(a listedApp) *report.Percent {
	if v.now.After(a.summary.Expires) {
		return nil
	}
	return a.summary.Use
}

func (v *view) stampOf(a listedApp) rowStamp {
	return rowStamp{
		tasks:    a.gpus(),
		lasted:   a.Age,
		taskTime: evidence.Millis(a.idle().Millis()),
		kind:     a.ID,
		state:    string(a.State) + a.Name + v.verdictCell(a, 0),
		share:    *cmp.Or(v.useOf(a), &noShare),
	}
}

// wideList is the width from which the list spells out an application's state.
const wideList = 100

func listColumns(shown *view) []column[listedApp] {
	type row = listedApp
	newest := func(a, b row) int { return cmp.Compare(b.ID, a.ID) }
	most := func(figure func(row) float64) func(a, b row) int {
		return func(a, b row) int { return cmp.Or(cmp.Compare(figure(b), figure(a)), newest(a, b)) }
	}
	return []column[row]{
		{width: 1, until: wideList, picture: true, cell: func(v *view, a row, _ int) string { return ansi.Truncate(v.status(string(a.State)), 1, "") }},
		{title: "state", width: 11, from: wideList, cell: func(v *view, a row, _ int) string { return v.status(string(a.State)) }},
		{title: "application", width: 23, until: wideList, order: newest, cell: func(_ *view, a row, width int) string { return fitEnd(a.ID, width) }},
		{
			title: "application", width: 23, limit: 38, from: wideList, order: newest,
			fitTo: func(a row) string { return a.ID }, cell: func(_ *view, a row, _ int) string { return a.ID },
		},
		{
			title: "name", width: 6, grow: 4, cell: func(_ *view, a row, _ int) string { return a.Name },
			order: func(a, b row) int { return cmp.Or(cmp.Compare(a.Name, b.Name), newest(a, b)) },
		},
		{title: "gpus", width: 5, right: true, yields: 1, cell: (*view).gpusCell, order: most(func(a row) float64 { return float64(a.gpus()) })},
		{title: "now", width: 4, right: true, cell: (*view).nowCell, order: most(func(a row) float64 { return worstFirst(shown.useOf(a)) })},
		{title: "idle", width: 6, right: true, yields: 2, cell: (*view).idleCell, order: most(func(a row) float64 { return float64(a.idle()) })},
		{
			title: "time", width: 6, right: true, from: 90, yields: 3, order: most(func(a row) float64 { return float64(a.Age) }),
			cell: func(_ *view, a row, _ int) string { return unlessZero(a.Age, human.Duration) },
		},
		{
			title: "verdict", width: 8, limit: 17, fitTo: row.verdict, cell: (*view).verdictCell,
			order: func(a, b row) int { return cmp.Or(cmp.Compare(b.verdict(), a.verdict()), newest(a, b)) },
		},
		{title: "where", width: 20, grow: 1, limit: 50, from: 140, cell: func(v *view, a row, _ int) string { return v.dim(a.Where) }},
	}
}

func unlessZero[N int | ~int64](n N, write func(N) string) string {
	if n == 0 {
		return ""
	}
	return write(n)
}

func (*view) gpusCell(a listedApp, _ int) string { return unlessZero(a.gpus(), strconv.Itoa) }

func (v *view) nowCell(a listedApp, _ int) string {
	if use := v.useOf(a); a.State.Active() && (use != nil || a.gpus() > 0) {
		return v.utilization(use)
	}
	return ""
}

func (v *view) idleCell(a listedApp, _ int) string {
	const tenMinutes = 600_000
	switch hours := a.hours(); {
	case hours == nil && a.gpus() > 0 && a.isRead:
		return v.dim("?")
	case hours == nil:
		return ""
	case hours.Idle.Millis() < tenMinutes:
		return human.Duration(hours.Idle.Millis())
	default:
		// A duration drops its seconds, where the summary under the list rounds them.
		return human.Duration(hours.Idle.Millis() + 30_000)
	}
}

func (v *view) verdictCell(a listedApp, _ int) string {
	switch r := a.summary.Report; {
	case r != nil:
		style, _ := v.mark(r.Mark)
		return style(a.verdict())
	case a.summary.Problem != "":
		return v.dim("not read")
	case a.isRead:
		return v.dim("reading…")
	}
	return ""
}
