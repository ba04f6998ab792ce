package checks

import (
	"fmt"

	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

var pluginExplainOnly = &Check{
	Code:     "plugin-explain-only",
	Title:    "The RAPIDS plugin only explains",
	Severity: "warning while GPUs are held; otherwise info",
	Explanation: `With spark.rapids.sql.mode=explainOnly the plugin logs what it would do, down to "will run on GPU", and runs everything on the CPU. The mode needs no GPU, which makes it a cheap way to try a job.

Given the driver log, the report has the plan coverage that the plugin says it would reach. That is a prediction: it counts operators a little differently from a real plan, and says nothing of speed. With --predicted the mode is what was asked for, and this finding is left out unless GPUs are held.`,
	Needs: needsConfOrLog,
	Run: func(a *verdict.Assessment) []Finding {
		p := &a.Plugin
		if _, on := switchedEntries(a); !pluginLoaded(a) && !wouldLoad(a) || !p.ExplainOnly.Origin.Seen() || p.Disabled.Origin.Seen() && on == 0 {
			return nil
		}
		message := "The RAPIDS plugin is in explain-only mode, so nothing runs on a GPU"
		steps := enablePlugin(a)
		if a.Predicted != nil && a.Predicted.Coverage() != nil {
			message = fmt.Sprintf("Explain-only mode: nothing runs on a GPU, but %s of the operators would", human.Percent(*a.Predicted.Coverage()))
		} else if pluginLoaded(a) {
			steps = fix.Join(steps, fix.Action("There is no prediction of how much would: "+a.WhyNoPrediction()+"."))
		}
		if a.Ladder.Scheduled.Answer == verdict.Yes || wouldLoad(a) && defaultShape(a).GPUs > 0 {
			return newFinding(Warning, message, steps, p.ExplainOnly)
		}
		return newFinding(Info, message, steps, p.ExplainOnly)
	},
}

// OnlyStatesTheMode reports whether a finding says no more than that the plugin was in explain-only mode, which
// whoever asked for a prediction knows.
func OnlyStatesTheMode(code string, severity Severity) bool {
	return code == pluginExplainOnly.Code && severity == Info
}
