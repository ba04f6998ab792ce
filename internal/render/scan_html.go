package render

import (
	"bufio"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/render/section"
	"github.com/gpudoctor/gpudoctor/internal/report"
)

// Without -v a page has so many rows in each list, and so many jobs under a cause.
const scanPageRows, scanPageJobsOfCause = 5000, 20

//go:embed scan.js
var scanScript string

type htmlScan struct {
	*report.Scan
	Title, Remark string
	// The page's policy lets only this script run, by its hash.
	Script     template.JS
	ScriptHash string

	Held                        []section.Part
	Columns, LossColumns, Notes []string
	Measures                    []report.Measure
	JobRows                     htmlList[htmlJob]
	CauseRows                   htmlList[htmlCause]
	CandidateRows               htmlList[htmlCandidate]
	BackRows                    htmlList[htmlMisplaced]
	AppRows                     htmlList[report.ScannedApp]
	AppBodies                   template.HTML
	TopCauses, Users            section.Table
	Problems, Other, Open       section.Table
}

type htmlList[T any] struct {
	Rows    []T
	LeftOut int
}

func listOf[T, Row any](items []T, most int, verbose bool, rowOf func(T) Row) (list htmlList[Row]) {
	items, list.LeftOut = upTo(items, most, verbose)
	for _, item := range items {
		list.Rows = append(list.Rows, rowOf(item))
	}
	return list
}

type htmlJob struct {
	report.Job
	HeldCell string
	Plots    []htmlPlot
	Places   []string
	// RunsJSON is for the script, which draws the large plots of a job as it is opened.
	RunsJSON string
}

// htmlPlot is one measure of a job's runs, as a small line with a mark at each change.
type htmlPlot struct {
	Trend string
	// Order is the last third's median less the first's, as a part of the larger.
	Order       float64
	Line, Marks string
	Tone        string
}

type htmlCause struct {
	report.FleetCause
	Cells   []string
	Ongoing int
	JobRows htmlList[htmlAffected]
}

type htmlAffected struct {
	report.AffectedJob
	Cells []string
	// HasOwnFix is false where its cause's fix is the same.
	HasOwnFix bool
}

type htmlCandidate struct {
	report.Candidate
	Cells []string
}

type htmlMisplaced struct {
	report.Misplaced
	Cells []string
}

func scanHTML(w io.Writer, s *report.Scan, verbose bool) error {
	hash := sha256.Sum256([]byte(scanScript))
	page := htmlScan{
		Scan: s, Title: scanHeadline(s), Remark: scanSummary(s),
		Script: template.JS(scanScript), ScriptHash: base64.StdEncoding.EncodeToString(hash[:]),
		Held: section.GPUsHeld(&s.GPUHours).Parts, Columns: hourColumns(s), LossColumns: lossColumns(s), Notes: scanNotes(s.Applications),
		Measures:  []report.Measure{report.CoverageMeasure, report.WallMeasure, report.IdleMeasure, report.HeldMeasure},
		TopCauses: totalsTable(s, "top cause", s.ByCause), Users: limitRows(totalsTable(s, "user", s.ByUser), verbose),
		Open:     limitRows(unendedTable(s.Unended), verbose),
		Problems: section.Table{Head: []string{"Log", "Why"}}, Other: section.Table{Head: []string{"File"}},
	}
	if s.Price != nil {
		page.Measures[3] = report.CostMeasure
	}
	page.JobRows = listOf(s.Jobs, scanPageRows, verbose, func(job report.Job) htmlJob { return jobRow(job, page.Measures) })
	page.CauseRows = listOf(s.Causes, scanPageRows, verbose, func(cause report.FleetCause) htmlCause { return causeRow(s, cause, verbose) })
	page.CandidateRows = listOf(s.Candidates, scanPageRows, verbose, func(c report.Candidate) htmlCandidate {
		return htmlCandidate{Candidate: c, Cells: []string{hoursCell(c.CoreHours), hoursCell(c.MovableCoreHours), ceilingCell(c)}}
	})
	page.BackRows = listOf(s.BackToCPU, scanPageRows, verbose, func(job report.Misplaced) htmlMisplaced {
		return htmlMisplaced{Misplaced: job, Cells: lossCells(s, job.Loss)}
	})
	page.AppRows.Rows, page.AppRows.LeftOut = upTo(s.Applications, scanPageRows, verbose)
	var err error
	if page.AppBodies, err = applicationRows(s, page.AppRows.Rows); err != nil {
		return err
	}
	for _, log := range s.Unreadable {
		page.Problems.Add(log.Source, log.Error)
	}
	for _, name := range s.OtherFiles {
		page.Other.Add(name)
	}
	page.Problems = limitRows(page.Problems, verbose)
	page.Other = limitRows(page.Other, verbose)
	// A template writes each of its pieces by itself.
	out := bufio.NewWriterSize(w, 64<<10)
	return errors.Join(pages().ExecuteTemplate(out, "scan.html", page), out.Flush())
}

func causeRow(s *report.Scan, cause report.FleetCause, verbose bool) htmlCause {
	row := htmlCause{FleetCause: cause, Cells: lossCells(s, cause.Loss)}
	for _, job := range cause.Jobs {
		if job.Ongoing {
			row.Ongoing++
		}
	}
	row.JobRows = listOf(cause.Jobs, scanPageJobsOfCause, verbose, func(job report.AffectedJob) htmlAffected {
		return htmlAffected{AffectedJob: job, Cells: lossCells(s, job.Loss), HasOwnFix: job.Fix != cause.Fix}
	})
	return row
}

func jobRow(job report.Job, measures []report.Measure) htmlJob {
	row := htmlJob{Job: job, HeldCell: "?"}
	measures = slices.Concat([]report.Measure{shownFor(job, measures[0])}, measures[1:])
	if job.GPUHours != nil {
		row.HeldCell = hoursCell(job.GPUHours.Held)
	}
	for _, measure := range measures {
		row.Plots = append(row.Plots, plotOf(job, measure))
	}
	for _, c := range job.Changes {
		row.Places = append(row.Places, changePlace(job, c))
	}
	// Each run is its start, its id, why it is not compared, and then a value and its text for each measure.
	var runs [][]any
	for _, run := range job.Runs {
		fields := []any{run.Start, run.ID, whyNotCompared(run)}
		for _, measure := range measures {
			if value, known := run.Value(measure); known {
				fields = append(fields, float32(value), measure.Format(value))
			} else {
				fields = append(fields, nil, "")
			}
		}
		runs = append(runs, fields)
	}
	text, _ := json.Marshal(runs)
	row.RunsJSON = string(text)
	return row
}

func whyNotCompared(run report.Run) string {
	switch {
	case run.Compared:
		return ""
	case run.Outcome == report.JobFailed:
		return "failed"
	}
	return "partial"
}

// plotOf draws from zero up, so that noise looks as small as it is.
func plotOf(job report.Job, measure report.Measure) htmlPlot {
	const width, height = 100, 24
	plot := htmlPlot{Trend: trendOf(job, measure), Tone: "info"}
	for _, trend := range job.Trends {
		if trend.Measure == measure && trend.After != trend.Before {
			plot.Order = (trend.After - trend.Before) / max(trend.After, trend.Before)
		}
	}
	top := 0.0
	if measure.IsCoverage() {
		top = 100
	}
	for _, run := range job.Runs {
		if value, known := run.Value(measure); known && run.Compared {
			top = max(top, value)
		}
	}
	x := func(run int) float64 { return width * float64(run) / float64(max(len(job.Runs)-1, 1)) }
	var points []string
	for i, run := range job.Runs {
		if value, known := run.Value(measure); known && run.Compared {
			points = append(points, fmt.Sprintf("%.1f,%.1f", x(i), height*(1-value/max(top, 1e-9))))
		}
	}
	plot.Line = strings.Join(points, " ")
	moves := func(m report.Move) bool {
		return m.Measure == measure || m.Measure == report.HeldMeasure && measure == report.CostMeasure
	}
	for _, c := range job.Changes {
		if slices.ContainsFunc(c.Effects, moves) {
			plot.Marks += fmt.Sprintf("M%.1f 0V%d", x(c.Run), height)
			if c.Regressed {
				plot.Tone = "bad"
			}
		}
	}
	return plot
}
