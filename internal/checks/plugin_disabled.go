package checks

import (
	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

var pluginDisabled = &Check{
	Code:     "plugin-disabled",
	Title:    "The RAPIDS plugin is switched off",
	Severity: "warning",
	Explanation: `With spark.rapids.sql.enabled=false the plugin loads, takes the GPU and reserves its memory, and then leaves every query on the CPU. nvidia-smi shows a nearly full GPU all the same.

A session can flip the switch at any time, so it is read for each query. Queries that run no operator, such as a SET command, do not count.`,
	Needs: needsConfOrLog,
	Run: func(a *verdict.Assessment) []Finding {
		p := &a.Plugin
		if wouldLoad(a) && p.Disabled.Origin.Seen() {
			return newFinding(Warning, "The RAPIDS plugin would load, and be switched off", enablePlugin(a), p.Disabled)
		}
		if !pluginLoaded(a) {
			return nil
		}
		off, on := switchedEntries(a)
		switch {
		case p.Disabled.Origin.Seen() && on == 0:
			return newFinding(Warning, "The RAPIDS plugin is loaded, but switched off", enablePlugin(a), p.Disabled)
		case len(off) == 0:
			return nil
		}
		var stages []*verdict.Stage
		runs := 0
		for _, e := range off {
			runs += e.Runs()
			stages = append(stages, stagesWhere(e.Stages, func(s *verdict.Stage) bool { return s.Query() != nil && !p.On(s.Query()) })...)
		}
		steps := fix.Rewrite("Remove the spark.conf.set or SET that makes spark.rapids.sql.enabled false, or set it back to true sooner.")
		if p.Disabled.Origin.Seen() {
			steps = enablePlugin(a)
		}
		found := newFinding(Warning, "The RAPIDS plugin was switched off for "+human.Count(runs, "query"),
			steps,
			evidence.Fact{Text: "spark.rapids.sql.enabled=false in " + nameEntries(off), Origin: off[0].Queries[0].Origin}, p.Disabled)
		return withShareOfStages(found, a, stages)
	},
}
