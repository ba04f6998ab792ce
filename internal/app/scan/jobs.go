package scan

import (
	"cmp"
	"math"
	"slices"

	"github.com/gpudoctor/gpudoctor/internal/analysis/fleet"
	"github.com/gpudoctor/gpudoctor/internal/report"
)

// job is the runs of one job, oldest first. It may have only one.
type job struct {
	report.JobID
	runs []*Summary
}

// jobsOf returns them by user and name. Two users' jobs are never one: a trial on test data would pass for a change.
func jobsOf(runs []*Summary) []*job {
	slices.SortFunc(runs, func(a, b *Summary) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Attempt, b.Attempt), cmp.Compare(a.Source, b.Source))
	})
	byUser := map[string][]*Summary{}
	for _, s := range runs {
		byUser[s.User] = append(byUser[s.User], s)
	}
	var jobs []*job
	for user, runs := range byUser {
		var named []fleet.Run
		for _, s := range runs {
			named = append(named, fleet.Run{Name: s.JobName, Start: s.Start, End: s.LastEvent, Work: s.Work})
		}
		byName := map[string]*job{}
		for i, name := range fleet.JobNames(named) {
			if name == "" {
				name = runs[i].Name + " (" + cmp.Or(runs[i].ID, runs[i].Source) + ")"
			}
			if byName[name] == nil {
				byName[name] = &job{JobID: report.JobID{Name: name, User: user}}
				jobs = append(jobs, byName[name])
			}
			byName[name].runs = append(byName[name].runs, runs[i])
		}
		nameSingleRuns(byName)
	}
	for _, j := range jobs {
		j.markOver()
	}
	slices.SortFunc(jobs, func(a, b *job) int { return compareJobs(a.JobID, b.JobID) })
	return jobs
}

// markOver takes a run at rest for over once another has begun, or once it has done as much as those before it. It leaves
// the caller's summaries as they are.
func (j *job) markOver() {
	latest := j.runs[len(j.runs)-1]
	var queries []float64
	for i, s := range j.runs {
		hasDoneAll := len(queries) > 0 && float64(s.Queries) >= fleet.Median(queries[max(len(queries)-recentRuns, 0):])
		if s.AtRest && (latest.Start > s.LastEvent || hasDoneAll) {
			j.runs[i] = new(*s)
			j.runs[i].Over = true
		}
		if j.runs[i].isComparable() {
			queries = append(queries, float64(s.Queries))
		}
	}
}

// nameSingleRuns gives a job that ran once the name of that run, which is the one that its owner knows.
func nameSingleRuns(byName map[string]*job) {
	for _, j := range byName {
		if own := j.runs[0].JobName; len(j.runs) == 1 && own != "" && byName[own] == nil {
			j.Name = own
		}
	}
}

func compareJobs(a, b report.JobID) int {
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.User, b.User))
}

// recurs is false of one application's attempts.
func (j *job) recurs() bool {
	return slices.ContainsFunc(j.runs, func(s *Summary) bool { return s.ID != j.runs[0].ID || s.Attempt == j.runs[0].Attempt && s != j.runs[0] })
}

// isOnCPU goes by the latest run that got as far as to tell.
func (j *job) isOnCPU() bool {
	for _, s := range slices.Backward(j.runs) {
		if s.Kind != FailedAtStart {
			return s.isOnCPU()
		}
	}
	return false
}

// isComparable is true of a run whose measures are those of the job's whole work.
func (s *Summary) isComparable() bool {
	return (s.Outcome == report.JobSucceeded && s.Complete || s.Over) && s.From == 0
}

func (j *job) runsWhere(is func(*Summary) bool) []*Summary {
	return slices.DeleteFunc(slices.Clone(j.runs), func(s *Summary) bool { return !is(s) })
}

// recurringJobs has those that regressed first, and then those that held the most GPU-hours.
func recurringJobs(jobs []*job, price *float64) []report.Job {
	recurring := []report.Job{}
	for _, j := range jobs {
		if j.recurs() {
			recurring = append(recurring, j.report(price))
		}
	}
	slices.SortStableFunc(recurring, func(a, b report.Job) int {
		return cmp.Or(trueFirst(a.Regressed, b.Regressed), cmp.Compare(hoursOr(b.GPUHours).Held, hoursOr(a.GPUHours).Held))
	})
	return recurring
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

func (j *job) report(price *float64) report.Job {
	r := report.Job{JobID: j.JobID}
	r.Runs = make([]report.Run, 0, len(j.runs))
	for _, s := range j.runs {
		run := report.Run{
			ID: s.ID, Attempt: s.Attempt, Name: s.Name, Start: s.Start, SparkVersion: s.SparkVersion, PluginVersion: s.PluginVersion,
			Verdict: s.Verdict, Outcome: s.Outcome, Compared: s.isComparable(), PlanCoverage: (*report.Percent)(s.Coverage), Wall: s.Wall,
			PredictedCoverage: (*report.Percent)(s.Predicted),
		}
		if hours := s.GPUTime.hours(); hours != nil {
			run.Idle = &hours.Idle
			run.Held = &hours.Held
			run.Cost = hours.Held.Cost(price)
			r.GPUHours = new(cmp.Or(r.GPUHours, &report.GPUHours{}).Plus(*hours))
			r.Cost = r.GPUHours.Held.Cost(price)
		}
		r.Runs = append(r.Runs, run)
	}
	r.Trends = trendsOf(r.Runs)
	r.Changes = changesOf(j.Name, j.runs, r.Runs)
	r.Regressed = slices.ContainsFunc(r.Changes, func(c report.JobChange) bool { return c.Regressed })
	return r
}

// trendsOf compares the first third of the runs with the last.
func trendsOf(runs []report.Run) []report.Move {
	trends := []report.Move{}
	measures := []report.Measure{report.CoverageMeasure, report.PredictedMeasure, report.WallMeasure, report.IdleMeasure, report.HeldMeasure, report.CostMeasure}
	for _, measure := range measures {
		var values []float64
		for _, run := range runs {
			if value, known := run.Value(measure); known && run.Compared {
				values = append(values, value)
			}
		}
		if len(values) > 1 {
			third := max(len(values)/3, 1)
			trends = append(trends, newMove(measure, fleet.Median(values[:third]), fleet.Median(values[len(values)-third:])))
		}
	}
	return trends
}

// newMove rounds to the decimals of GPU-hours.
func newMove(measure report.Measure, before, after float64) report.Move {
	return report.Move{Measure: measure, Before: math.Round(before*1e4) / 1e4, After: math.Round(after*1e4) / 1e4}
}
