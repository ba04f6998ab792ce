package render

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/render/section"
	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
	"github.com/gpudoctor/gpudoctor/internal/text/layout"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// WriteScan draws the result of a scan. JSON and CSV always have every application.
func WriteScan(w io.Writer, format Format, s *report.Scan, options TextOptions) error {
	switch format {
	case AsJSON:
		return JSON(w, s)
	case AsCSV:
		return scanCSV(w, s)
	case AsHTML:
		return scanHTML(w, s, options.Verbose)
	case AsPrometheus:
		return scanPrometheus(w, s)
	case AsProperties, AsText, AsMarkdown, AsJUnit, AsSARIF, AsGitHub:
	}
	return scanText(w, s, options)
}

func scanText(w io.Writer, s *report.Scan, options TextOptions) error {
	rows := 10
	totals := 5
	if options.Verbose {
		rows = math.MaxInt
		totals = math.MaxInt
	}
	p := newPage(w, options.Width)
	p.wrap("", p.strong.Render(scanHeadline(s)))
	p.wrap("  ", scanSummary(s))

	fleet := fleetText{page: p, scan: s, verbose: options.Verbose}
	fleet.regressions()
	fleet.causes()
	fleet.jobs()
	fleet.candidates()
	fleet.backToCPU()

	apps := s.Applications[:min(rows, len(s.Applications))]
	numbers := len(hourColumns(s))
	t := rankingTable(s, apps, false)
	if !p.fits(t) {
		t = rankingTable(s, apps, true)
	}
	fleet.table("Applications", "most idle GPU-hours first", t, numbers)
	p.leftOut(len(s.Applications) - rows)
	for _, note := range scanNotes(apps) {
		p.wrap("  ", p.dim.Render(note))
	}
	tables := []section.Table{totalsTable(s, "user", s.ByUser)}
	if options.Verbose {
		tables = append(tables, totalsTable(s, "top cause", s.ByCause))
	}
	for _, t := range tables {
		p.columns(section.Table{Head: t.Head, Rows: t.Rows[:min(totals, len(t.Rows))]}, numbers+1)
		p.leftOut(len(t.Rows) - totals)
	}
	p.columns(unendedTable(s.Unended[:min(totals, len(s.Unended))]), 1)
	p.leftOut(len(s.Unended) - totals)

	p.line("")
	if failed := failedApps(s); failed != nil {
		p.wrap("  "+p.bad.Render("failed")+"      ", human.List(failed, totals))
	}
	for _, log := range s.Unreadable[:min(rows, len(s.Unreadable))] {
		p.wrap("  "+p.bad.Render("unreadable")+"  ", log.Source+": "+log.Error)
	}
	p.leftOut(len(s.Unreadable) - rows)
	if len(s.OtherFiles) > 0 {
		p.wrap("  "+p.dim.Render("other files")+" ", human.List(s.OtherFiles, totals-3))
	}
	if len(apps) > 0 && apps[0].Cause != nil {
		p.wrap("  "+p.strong.Render("top cause")+"   ", apps[0].Cause.Message+". For the proof and the fix:")
		p.line("              " + apps[0].Command)
	}
	return p.flush(w)
}

func failedApps(s *report.Scan) []string {
	var names []string
	for _, app := range s.Applications {
		if app.Outcome == report.JobFailed {
			names = append(names, scannedID(app)+" ("+human.Shorten(app.Name, 30)+")")
		}
	}
	return names
}

// rankingTable has each id and user under the application's name if it is narrow.
func rankingTable(s *report.Scan, apps []report.ScannedApp, narrow bool) section.Table {
	t := section.Table{Head: append(hourColumns(s), "application", "top cause")}
	if !narrow {
		t.Head = append(t.Head, "user", "id")
	}
	for _, app := range apps {
		row := hourCells(s, app.GPUHours, app.IdleCost)
		cause := cmp.Or(app.Cause, &report.IdleCause{Code: "-"}).Code
		if narrow {
			t.Add(append(row, ansi.Truncate(app.Name, 23, "…"), cause)...)
			t.Add(scannedID(app) + layout.ColumnGap + app.User)
		} else {
			t.Add(append(row, ansi.Truncate(app.Name, 40, "…"), cause, app.User, scannedID(app))...)
		}
	}
	return t
}

func scanHeadline(s *report.Scan) string {
	if s.IdleCost == nil || s.GPUHours.Held == 0 {
		return s.Headline
	}
	return s.Headline + ", costing " + s.IdleCost.String()
}

func scanSummary(s *report.Scan) string {
	summary := s.Summary
	if s.Since != 0 {
		summary = "Since " + instant(s.Since) + ". " + summary
	}
	if s.Price != nil {
		summary += " A GPU-hour costs " + strconv.FormatFloat(*s.Price, 'f', -1, 64) + "."
	}
	return summary
}

func hourColumns(s *report.Scan) []string {
	head := []string{"idle h", "held h"}
	if s.GPUHours.Unknown > 0 {
		head = append(head, "unknown")
	}
	if s.Price != nil {
		head = append(head, "cost")
	}
	return head
}

func hourCells(s *report.Scan, h *report.GPUHours, cost *report.Money) []string {
	if h == nil {
		return slices.Repeat([]string{"?"}, len(hourColumns(s)))
	}
	cells := []string{hoursCell(h.Idle), hoursCell(h.Held)}
	if s.GPUHours.Unknown > 0 {
		cells = append(cells, hoursCell(h.Unknown))
	}
	if cost != nil {
		cells = append(cells, cost.String())
	}
	return cells
}

func totalsTable(s *report.Scan, name string, totals []report.Total) section.Table {
	t := section.Table{Head: append(hourColumns(s), "apps", name)}
	for _, total := range totals {
		t.Add(append(hourCells(s, &total.GPUHours, total.IdleCost), strconv.Itoa(total.Applications), cmp.Or(total.Name, "(not on record)"))...)
	}
	return t
}

func unendedTable(apps []report.Unended) section.Table {
	t := section.Table{Head: []string{"GPUs", "no end; last event", "id", "user", "application"}}
	for _, app := range apps {
		t.Add(strconv.Itoa(app.GPUs), instant(app.LastEvent), cmp.Or(app.ID, shortName(app.Source)), app.User, app.Name)
	}
	return t
}

func scannedID(app report.ScannedApp) string {
	id := strings.TrimSuffix(cmp.Or(app.ID, shortName(app.Source))+"/"+app.Attempt, "/")
	if !app.Complete {
		id += "*"
	}
	return id
}

func scanNotes(apps []report.ScannedApp) []string {
	var notes []string
	if slices.ContainsFunc(apps, func(app report.ScannedApp) bool { return !app.Complete }) {
		notes = append(notes, "* The log is cut off, damaged or still being written; the hours are those that it has.")
	}
	if slices.ContainsFunc(apps, func(app report.ScannedApp) bool { return app.GPUHours == nil }) {
		notes = append(notes, "? No executor is on record with a GPU, so the hours cannot be counted.")
	}
	return notes
}

// A spreadsheet runs a cell that starts with one of these. Where its locale parts cells at semicolons, a cell also
// starts after each of those.
var formula = lazy.Regexp(`(^|;)([\s"]*[=+\-@＝＋－＠])`)

func asText(cell string) string { return formula().ReplaceAllString(cell, "$1'$2") }

// scanCSV has a row for each application, and then one for each log that could not be read.
func scanCSV(w io.Writer, s *report.Scan) error {
	head := []string{
		"application", "attempt", "name", "user", "start", "last_event", "complete", "verdict", "plan_coverage", "gpu_time_share",
		"idle_gpu_hours", "held_gpu_hours", "gpu_work_gpu_hours", "cpu_work_gpu_hours", "no_task_gpu_hours", "unknown_gpu_hours",
		"idle_cost", "cause", "cause_message", "source", "error", "outcome", "job",
	}
	rows := [][]string{head}
	for _, app := range s.Applications {
		hours := make([]string, 6)
		cost := ""
		cause := report.IdleCause{}
		if h := app.GPUHours; h != nil {
			for i, value := range []report.Hours{h.Idle, h.Held, h.GPUWork, h.CPUWork, h.NoTask, h.Unknown} {
				hours[i] = fmt.Sprintf("%.4f", value)
			}
		}
		if app.IdleCost != nil {
			cost = app.IdleCost.String()
		}
		if app.Cause != nil {
			cause = *app.Cause
		}
		rows = append(rows, slices.Concat([]string{
			app.ID, app.Attempt, app.Name, app.User, timestamp(app.Start), timestamp(app.LastEvent), strconv.FormatBool(app.Complete),
			string(app.Verdict), decimal(app.PlanCoverage), decimal(app.GPUTimeShare),
		}, hours, []string{cost, cause.Code, cause.Message, app.Source, "", string(app.Outcome), app.Job}))
	}
	for _, log := range s.Unreadable {
		rows = append(rows, append(make([]string, len(head)-4), log.Source, log.Error, "", ""))
	}
	for _, row := range rows {
		for i, cell := range row {
			row[i] = asText(cell)
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func timestamp(at evidence.Millis) string {
	if at == 0 {
		return ""
	}
	return time.UnixMilli(int64(at)).UTC().Format(time.RFC3339)
}

func decimal(p *report.Percent) string {
	if p == nil {
		return ""
	}
	return fmt.Sprintf("%.1f", *p)
}
