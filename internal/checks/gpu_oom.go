package checks

import (
	"slices"

	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

var gpuOOM = &Check{
	Code:     "gpu-oom",
	Title:    "Tasks ran out of GPU memory",
	Severity: "error; warning where every such task succeeded when retried",
	Explanation: `The plugin spills and splits its work when GPU memory runs short, and a task fails only when that is not enough. More executor memory does not help, and neither does spark.task.resource.gpu.amount, which limits no memory.

What helps is less on the GPU at once: fewer concurrent tasks, smaller batches, and more partitions. Failures for the host's memory, and those while an executor starts, are other faults.`,
	Needs: needsAny,
	Run: func(a *verdict.Assessment) []Finding {
		stages := stagesWhere(a.Stages, func(s *verdict.Stage) bool { return s.OOM != nil })
		var all []*evidence.OOM
		for _, s := range stages {
			oom := *s.OOM
			// A stage that is done has made every task good, be it by a speculative copy or in a new attempt.
			if s.Done {
				oom.Unrecovered = nil
			}
			all = append(all, &oom)
		}
		// A whole event log has every failed task, and the outcome of its retries, which an executor's log lacks.
		if all == nil && !a.Complete() && !a.Selected {
			all = loggedOOMs(a.App)
		}
		if a.Selected && !a.App.HasEvents {
			all = selectedOOMs(a)
		}
		all = slices.DeleteFunc(all, func(oom *evidence.OOM) bool { return explainedElsewhere(a, oom.First) })
		if len(all) == 0 {
			return nil
		}
		failures := 0
		severity := Warning
		outcome := ", and succeeded when retried"
		for _, oom := range all {
			failures += oom.Failures
			if len(oom.Unrecovered) > 0 {
				severity = Error
				outcome = ""
			}
		}
		stages = slices.DeleteFunc(stages, func(s *verdict.Stage) bool { return explainedElsewhere(a, s.OOM.First) })
		where := ""
		var first *verdict.Stage
		if len(stages) > 0 {
			first = stages[0]
			where = " in " + nameStages(stages)
		}
		steps, pool := lessGPUMemory(a, first)
		found := newFinding(severity, human.Count(failures, "task")+where+" ran out of GPU memory"+outcome, steps, all[0].First, pool)
		if len(stages) == 0 {
			return found
		}
		if severity == Warning {
			// The next run may not get past it, however little this one lost.
			found[0].urgent = true
			found = withCost(found, wholeStages(stages))
		}
		return withShareOfStages(found, a, stages)
	},
}

// selectedOOMs are those of text logs that came in the selected time.
func selectedOOMs(a *verdict.Assessment) (all []*evidence.OOM) {
	for _, fault := range a.Faults {
		if fault.Standing == verdict.Noted || !evidence.IsGPUOOM(fault.Cause.Text) {
			continue
		}
		oom := &evidence.OOM{First: fault.Cause, Failures: max(fault.Tasks, 1)}
		if fault.Standing > verdict.Overcome || fault.Role >= evidence.FailedJob {
			oom.Unrecovered = map[string]struct{}{"": {}}
		}
		all = append(all, oom)
	}
	return all
}

// loggedOOMs prefers the driver's account, which repeats the executors' and has the retries too.
func loggedOOMs(app *evidence.App) []*evidence.OOM {
	var drivers, others []*evidence.OOM
	for _, log := range app.Logs {
		switch {
		case log.OOM == nil:
		case log.Kind == evidence.DriverLog:
			drivers = append(drivers, log.OOM)
		default:
			others = append(others, log.OOM)
		}
	}
	if drivers != nil {
		return drivers
	}
	return others
}
