package scan

import (
	"cmp"
	"hash/crc32"
	"maps"
	"slices"

	"github.com/gpudoctor/gpudoctor/internal/analysis/plan"
	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/eventlog"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// Finding is what is kept of the findings of one cause that check shows.
type Finding struct {
	Code     string           `json:"code"`
	Fallback *report.Fallback `json:"fallback,omitempty"`
	Message  string           `json:"message"`
	Steps    fix.Steps        `json:"steps,omitempty"`
	// Lost is the most GPU time that a cure would have saved, and Saves the most wall time. Either may be unknown.
	Lost  *evidence.Millis `json:"lost,omitempty"`
	Saves *evidence.Millis `json:"saves,omitempty"`
}

// mostFindings bounds a summary. Those that check ranks first are kept.
const mostFindings = 40

func (f *Finding) name() string { return cmp.Or(f.Fallback, &report.Fallback{}).Name }

// findingsOf has one finding for each cause. What follows from another finding counts for that one.
func findingsOf(r *report.Report, held *GPUTime) (kept []Finding) {
	fatal := -1
	if r.Outcome == report.JobFailed || r.Verdict == report.NotStarted {
		fatal = slices.IndexFunc(r.Findings, func(f report.Finding) bool { return f.Severity == report.Error && f.CausedBy == "" })
	}
	idleAfter := map[string]report.Hours{}
	for _, f := range r.Findings {
		idleAfter[f.CausedBy] += f.IdleGPUHours
	}
	for i, f := range r.Findings {
		if f.CausedBy != "" {
			continue
		}
		f.IdleGPUHours += idleAfter[f.Code]
		delete(idleAfter, f.Code)
		isCostly := f.Severity != report.Info || f.IdleGPUHours > 0 || f.Fallback != nil || f.SavesAtMost != nil
		// A job without GPUs can only fail.
		if i != fatal && (!isCostly || r.Verdict == report.CPUOnly && f.Fallback == nil) {
			continue
		}
		found := findingOf(f)
		switch {
		case held == nil:
		case i == fatal:
			found.Lost = new(held.Held)
		default:
			found.Lost = lostTo(f, r, held.Held)
		}
		same := slices.IndexFunc(kept, func(other Finding) bool { return other.Code == found.Code && other.name() == found.name() })
		if same >= 0 {
			kept[same].Lost = addUpTo(kept[same].Lost, found.Lost, cmp.Or(held, &GPUTime{}).Held)
			kept[same].Saves = addUpTo(kept[same].Saves, found.Saves, r.WallTime.Total())
		} else if len(kept) < mostFindings {
			kept = append(kept, found)
		}
	}
	return kept
}

func findingOf(f report.Finding) Finding {
	return Finding{Code: f.Code, Fallback: f.Fallback, Message: f.Message, Steps: stepsToKeep(f.Steps), Saves: f.SavesAtMost}
}

// lostTo is the idle time that a finding explains or, if that is more, what the GPUs cost in the wall time that it saves.
func lostTo(f report.Finding, r *report.Report, held evidence.Millis) *evidence.Millis {
	lost := evidence.Millis(f.IdleGPUHours.Millis())
	if f.SavesAtMost != nil {
		lost = max(lost, evidence.Millis(float64(held)*float64(*f.SavesAtMost)/float64(max(r.WallTime.Total(), 1))))
	} else if lost == 0 {
		return nil
	}
	return new(min(lost, held))
}

// addUpTo is nil only where both are.
func addUpTo(a, b *evidence.Millis, most evidence.Millis) *evidence.Millis {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	return new(min(*a+*b, most))
}

// stepsToKeep leaves out what only lint needs, and the cache does not hold.
func stepsToKeep(steps fix.Steps) (kept fix.Steps) {
	for _, step := range steps {
		step.Replaces = ""
		step.AutoFix = false
		kept = append(kept, step)
	}
	return kept
}

// coreTime is the time for which executors held cores, from an instant on.
func coreTime(app *evidence.App, from evidence.Millis) (sum evidence.Millis) {
	for _, e := range app.Executors {
		sum += evidence.Millis(e.Cores) * max(cmp.Or(e.Removed, app.LastEvent)-max(e.Added, app.Start, from), 0)
	}
	return sum
}

func isAtRest(a *verdict.Assessment) bool {
	app := a.App
	if app.Env.Get(spark.KeyDatabricksCluster) == "" || app.Ended || app.Damaged || a.Outcome != verdict.OutcomeUnknown || a.Fatal != nil {
		return false
	}
	lacksMore := func(s evidence.Source) bool {
		return s.Kind == evidence.EventLog && !slices.Equal(s.Notes, []string{eventlog.NoteOfNoEnd})
	}
	isRunning := func(e *verdict.Entry) bool { return e.Running }
	return len(a.Entries) > 0 && !slices.ContainsFunc(a.Entries, isRunning) && !slices.ContainsFunc(app.Sources, lacksMore)
}

// workOf has the sets of columns that its operators work on, which are the same on either device, or else the calls
// that started its stages. The lowest hashes of like runs are much the same.
func workOf(app *evidence.App) evidence.Words {
	const kept = 16
	hashes := map[uint32]bool{}
	for _, q := range app.Queries {
		operators := plan.Operators(q.Plan)
		// Delta Lake reads the metadata of every table alike.
		if slices.ContainsFunc(operators, func(op *plan.Operator) bool { return op.DeltaLog }) {
			continue
		}
		for _, op := range operators {
			if op.Place != plan.Neutral && op.Terms.Columns != 0 {
				hashes[op.Terms.Columns] = true
			}
		}
	}
	if len(hashes) == 0 {
		for _, stage := range app.Stages {
			if stage.Code != nil {
				hashes[crc32.ChecksumIEEE([]byte(stage.Code.Name))] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(hashes))[:min(len(hashes), kept)]
}

// jobNameOf is empty for an application that no other run can be told to be like.
func jobNameOf(app *evidence.App) string {
	switch {
	case app.IsInteractive():
		return ""
	case spark.IsDefaultAppName(app.Name):
		return safetext.Clean(app.Env.Get(spark.KeyDatabricksCluster))
	}
	return app.Name
}
