package render

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/gpudoctor/gpudoctor/internal/render/section"
	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

// fleetText draws the parts of a scan that compare applications.
type fleetText struct {
	*page
	scan    *report.Scan
	verbose bool
}

// upTo returns the start of a list, or all of it under -v, and how many are left out.
func upTo[T any](list []T, most int, verbose bool) (shown []T, leftOut int) {
	if verbose || len(list) <= most {
		return list, 0
	}
	return list[:most], len(list) - most
}

func (t fleetText) heading(title, note string) {
	t.blankDue = true
	t.wrap("", t.strong.Render(title)+" "+t.dim.Render("("+note+")"))
}

// table sets it right under its heading.
func (t fleetText) table(title, note string, table section.Table, numbers int) {
	if len(table.Rows) > 0 {
		t.heading(title, note)
		t.columnsBelow(table, numbers)
	}
}

func (t fleetText) regressions() {
	regressed, leftOut := upTo(t.scan.Jobs[:t.scan.RegressedJobs()], 5, t.verbose)
	if len(regressed) == 0 {
		return
	}
	t.heading("Regressed jobs", "worse than before, and not recovered")
	for _, job := range regressed {
		t.wrap("  ", t.bad.Render(jobTitle(job.JobID)))
		for _, c := range job.Changes {
			if c.Regressed {
				t.change(job, c)
			}
		}
	}
	t.leftOut(leftOut)
}

func (t fleetText) change(job report.Job, c report.JobChange) {
	t.wrap("    ", changePlace(job, c)+": "+c.Message+".")
	t.line("    " + t.dim.Render(c.Command))
}

func changePlace(job report.Job, c report.JobChange) string {
	return fmt.Sprintf("From run %d of %d, %s", c.Run+1, len(job.Runs), instant(c.Start))
}

func jobTitle(id report.JobID) string {
	if id.User == "" {
		return id.Name
	}
	return id.Name + " (" + id.User + ")"
}

// nameWidth is what a table with columns of so many cells leaves for a name.
func (t fleetText) nameWidth(others int) int { return max(t.width-others, 16) }

func (t fleetText) jobs() {
	jobs, leftOut := upTo(t.scan.Jobs, 5, t.verbose)
	measures := []report.Measure{report.CoverageMeasure, report.WallMeasure, report.IdleMeasure}
	table := section.Table{Head: []string{"runs", "coverage", "wall time", "idle a run"}}
	if t.scan.Price != nil {
		measures = append(measures, report.CostMeasure)
		table.Head = append(table.Head, "cost a run")
	}
	table.Head = append(table.Head, "job")
	for _, job := range jobs {
		row := []string{strconv.Itoa(len(job.Runs))}
		for _, measure := range measures {
			row = append(row, strings.ReplaceAll(trendOf(job, shownFor(job, measure)), " → ", "→"))
		}
		table.Add(append(row, jobTitle(job.JobID))...)
	}
	t.table("Recurring jobs", "first third of the runs → last third", table, len(measures)+1)
	t.leftOut(leftOut)
	if !t.verbose {
		return
	}
	for _, job := range jobs {
		others := slices.DeleteFunc(slices.Clone(job.Changes), func(c report.JobChange) bool { return c.Regressed })
		if len(others) > 0 {
			t.block(func() { t.wrap("  ", jobTitle(job.JobID)+" changed") })
		}
		for _, c := range others {
			t.change(job, c)
		}
	}
}

// shownFor puts the predicted coverage in the place of the real one, which is 0, for a job that now runs explain-only.
func shownFor(job report.Job, measure report.Measure) report.Measure {
	hasTrend := slices.ContainsFunc(job.Trends, func(m report.Move) bool { return m.Measure == report.PredictedMeasure })
	if measure == report.CoverageMeasure && hasTrend && job.Runs[len(job.Runs)-1].PredictedCoverage != nil {
		return report.PredictedMeasure
	}
	return measure
}

// trendOf has one value where the two are close.
func trendOf(job report.Job, measure report.Measure) string {
	at := slices.IndexFunc(job.Trends, func(m report.Move) bool { return m.Measure == measure })
	if at < 0 {
		return "?"
	}
	trend := job.Trends[at]
	least := trend.After / 10
	if measure.IsCoverage() {
		least = 1
	}
	text := trend.String()
	if math.Abs(trend.After-trend.Before) <= least {
		text = measure.Format(trend.After)
	}
	if measure == report.PredictedMeasure {
		return "predicted " + text
	}
	return text
}

func (t fleetText) causes() {
	const withFix = 3
	causes, leftOut := upTo(t.scan.Causes, 8, t.verbose)
	table := section.Table{Head: append(lossColumns(t.scan), "runs", "jobs", "cause")}
	for _, cause := range causes {
		table.Add(append(lossCells(t.scan, cause.Loss), strconv.Itoa(cause.Runs), strconv.Itoa(len(cause.Jobs)), causeTitle(cause))...)
	}
	t.table("Causes", "by the most that a cure would have saved", table, len(table.Head)-1)
	t.leftOut(leftOut)
	causes, _ = upTo(causes, withFix, t.verbose)
	for _, cause := range causes {
		var names []string
		for _, job := range cause.Jobs {
			if job.Ongoing {
				names = append(names, job.Name)
			} else {
				names = append(names, job.Name+" (gone since)")
			}
		}
		limit := 3
		if t.verbose {
			limit = len(names)
		}
		t.block(func() { t.wrap("  ", t.warning.Render(causeTitle(cause))+", in "+human.List(names, limit)) })
		t.proof(cause.Proof)
	}
}

func (t fleetText) proof(p report.Proof) {
	t.wrap("    ", p.Message)
	t.steps("    ", p.Steps)
	t.line("    " + t.dim.Render(p.Command))
}

// causeTitle leaves out a check's title, which its code says in short.
func causeTitle(cause report.FleetCause) string {
	switch {
	case !cause.IsFallback:
		return cause.Code
	case cause.Likely:
		return cause.Code + ": likely " + cause.Name
	}
	return cause.Code + ": " + cause.Name
}

func lossColumns(s *report.Scan) []string {
	if s.Price != nil {
		return []string{"GPU h", "cost"}
	}
	return []string{"GPU h"}
}

func lossCells(s *report.Scan, loss report.Loss) []string {
	if loss.GPUHours == nil {
		return slices.Repeat([]string{"?"}, len(lossColumns(s)))
	}
	if loss.Cost != nil {
		return []string{hoursCell(*loss.GPUHours), loss.Cost.String()}
	}
	return []string{hoursCell(*loss.GPUHours)}
}

func (t fleetText) candidates() {
	candidates := t.scan.Candidates
	if !t.verbose {
		candidates = slices.DeleteFunc(slices.Clone(candidates), func(c report.Candidate) bool { return !c.Promising })
	}
	candidates, _ = upTo(candidates, 5, t.verbose)
	if len(candidates) == 0 {
		return
	}
	table := section.Table{Head: []string{"core h", "could move", "ceiling", "runs", "job"}}
	for _, c := range candidates {
		name := ansi.Truncate(jobTitle(c.JobID), t.nameWidth(40), "…")
		table.Add(hoursCell(c.CoreHours), hoursCell(c.MovableCoreHours), ceilingCell(c), strconv.Itoa(c.Runs), name)
	}
	t.table("CPU jobs to try on the GPU", "the ceiling is a bound, and no forecast", table, 4)
	t.leftOut(len(t.scan.Candidates) - len(candidates))
	candidates, _ = upTo(candidates, 1, t.verbose)
	for _, c := range candidates {
		t.block(func() { t.wrap("  ", jobTitle(c.JobID)+": "+c.Message+".") })
		t.line("    " + t.dim.Render(c.Command))
	}
}

func ceilingCell(c report.Candidate) string {
	if c.Ceiling == nil {
		return "?"
	}
	return fmt.Sprintf("%.2f×", *c.Ceiling)
}

func (t fleetText) backToCPU() {
	jobs, leftOut := upTo(t.scan.BackToCPU, 3, t.verbose)
	if len(jobs) == 0 {
		return
	}
	t.heading("GPU jobs that should go back to the CPU", "most GPU-hours first")
	for _, job := range jobs {
		held := ""
		if job.GPUHours != nil {
			held = ", " + human.GPUTime(job.GPUHours.Millis())
		}
		if job.Cost != nil {
			held += ", costing " + job.Cost.String()
		}
		t.wrap("  ", t.warning.Render(jobTitle(job.JobID))+": "+human.Count(job.Runs, "run")+held)
		t.proof(job.Proof)
	}
	t.leftOut(leftOut)
}

func hoursCell[T report.Hours | report.CoreHours](hours T) string {
	if hours > 0 && hours < 0.005 {
		return "<0.01"
	}
	return fmt.Sprintf("%.2f", hours)
}
