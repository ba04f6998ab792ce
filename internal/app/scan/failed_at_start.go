package scan

import (
	"time"

	"github.com/gpudoctor/gpudoctor/internal/analysis/fleet"
	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/app/pipeline"
	"github.com/gpudoctor/gpudoctor/internal/collect"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/report"
)

// failedAtStart summarizes a run with no event log, if its driver's log shows that it died before any work. Spark starts
// plugins before it opens the event log, so that is all that a plugin which cannot load leaves behind.
func failedAtStart(r collect.Reading) (s Summary, ok bool) {
	// A log that names no application is too terse to have been told from those that do have an event log.
	if r.App == nil || r.App.HasEvents || r.App.Name == "" || len(r.App.Logs) == 0 {
		return s, false
	}
	a, err := verdict.Assess(r.App, verdict.Selection{})
	if err != nil {
		return s, false
	}
	checked := pipeline.FromAssessment(a, pipeline.Options{})
	if checked.Verdict != report.NotStarted || checked.Outcome != report.JobFailed {
		return s, false
	}
	s = Summary{
		Kind:        FailedAtStart,
		Source:      r.Name,
		Application: checked.Application,
		Verdict:     checked.Verdict,
		Outcome:     checked.Outcome,
		Loaded:      checked.Ladder.Loaded,
		Findings:    findingsOf(checked, nil),
	}
	log := r.App.Logs[0]
	s.LastEvent = log.End
	// With a wrong time it could pass for its job's latest run, so it is then of no job.
	if !r.Until.IsZero() && (r.OnPlatform || isInSomeZone(r.Until, log.End)) {
		s.LastEvent = evidence.Millis(r.Until.UnixMilli())
		s.JobName = jobNameOf(r.App)
	}
	if log.Submitted != 0 {
		s.Wall = max(log.End-log.Submitted, 0)
	}
	s.Start = s.LastEvent - s.Wall
	return s, true
}

// isInSomeZone reports whether a clock with no zone can have shown a time at an instant. A file that was copied has another.
func isInSomeZone(instant time.Time, shown evidence.Millis) bool {
	const widest, step, slack = 14 * time.Hour, 30 * time.Minute, 2 * time.Minute
	offset := instant.Sub(time.UnixMilli(int64(shown)))
	return offset.Abs() <= widest+slack && (offset-offset.Round(step)).Abs() <= slack
}

// withUsers gives each run that failed at its start the user of the runs with a like name, if they have only one.
func withUsers(runs []*Summary) {
	var failed []int
	for i, s := range runs {
		if s.Kind == FailedAtStart && s.JobName != "" {
			failed = append(failed, i)
		}
	}
	if failed == nil {
		return
	}
	users := map[string]map[string]bool{}
	for _, s := range runs {
		if s.Kind == FailedAtStart {
			continue
		}
		name := fleet.Skeleton(s.JobName)
		if users[name] == nil {
			users[name] = map[string]bool{}
		}
		users[name][s.User] = true
	}
	for _, i := range failed {
		own := users[fleet.Skeleton(runs[i].JobName)]
		for user := range own {
			if len(own) == 1 {
				runs[i] = new(*runs[i])
				runs[i].User = user
			}
		}
	}
}
