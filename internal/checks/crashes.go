package checks

import (
	"fmt"
	"slices"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/verdict"
)

// crashingExecutors is the part of executor-crash-loop that needs no cluster.
func crashingExecutors(a *verdict.Assessment) []Finding {
	const fix = "Add an exited executor's stderr to this check, or --master while the application runs: the cause is there."
	app := a.App
	crashes := recordedCrashes(app)
	succeeded := slices.ContainsFunc(app.Stages, func(s *evidence.Stage) bool { return s.Succeeded > 0 }) ||
		app.Shows(evidence.TaskFinished)
	for _, log := range app.Logs {
		// Below level INFO a driver logs no task that finishes.
		wouldShow := app.Ended || log.Has(evidence.TasksQueued) || log.Has(evidence.PluginClassMissingOnExecutor)
		if len(log.Crashes) > len(crashes) && (wouldShow || crashedAtOnce(log)) && !succeeded {
			crashes = nil
			for _, crash := range log.Crashes {
				crashes = append(crashes, crash.Line)
			}
		}
	}
	// A long application can lose a few executors as they start, and be none the worse.
	if len(crashes) >= crashCount && (!succeeded || 2*len(crashes) > len(app.Executors)) {
		return one(Error, fmt.Sprintf("%d executors exited before finishing a task", len(crashes)), fix, crashes[0])
	}
	if line := reported(app, evidence.TooManyFailures, "Max number of executor failures"); line.Origin.Seen() && !succeeded && !verdict.RanAnything(app) {
		return one(Error, "Executors exited until the application was given up", fix, line)
	}
	return nil
}

// crashedAtOnce is for a log that may have gone over to level WARN, as programs often have it do after their start.
// An executor that died at work would have left a lost task.
func crashedAtOnce(log *evidence.Log) bool {
	return log.AppName != "" && !log.Has(evidence.TaskBegan) && len(log.Crashes) >= crashCount && log.Crashes[crashCount-1].After <= crashCount*crashLife
}

// recordedCrashes returns why each executor died that finished no task.
func recordedCrashes(app *evidence.App) (crashes []evidence.Fact) {
	worked := map[string]bool{}
	for _, s := range app.Stages {
		for _, work := range s.ByExecutor {
			// A task that was lost with its executor has ended too.
			worked[work.ID] = worked[work.ID] || s.Succeeded > 0
		}
	}
	for _, e := range executors(app) {
		finished, hadTasks := worked[e.ID]
		if evidence.IsCrash(e.Loss.Text) && !finished && (hadTasks || e.Removed-e.Added <= crashLife) && app.GapUntil == 0 {
			crashes = append(crashes, e.Loss)
		}
	}
	return crashes
}
