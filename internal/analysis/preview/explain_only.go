package preview

import (
	"github.com/gpudoctor/gpudoctor/internal/analysis/plan"
	"github.com/gpudoctor/gpudoctor/internal/analysis/support"
	"github.com/gpudoctor/gpudoctor/internal/analysis/timing"
	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
)

// OfExplainOnly is Of for a run in which the plugin only explained. Where that gave a prediction, isPredicted is set and
// the places are the plugin's own. Its causes are then the run's findings, and not among Refused.
func OfExplainOnly(a *verdict.Assessment, t *timing.Timing, release support.Release) (p *Preview, isPredicted bool) {
	if t == nil {
		return nil, false
	}
	if a.WhyNoPrediction() != "" || a.Predicted.Queries == nil {
		return ofPlans(a, t, release), false
	}
	w := &walk{stuck: map[*verdict.Stage]bool{}}
	for _, e := range a.Entries {
		for _, q := range e.Distinct() {
			operators := plan.Operators(q.Plan)
			prediction := a.Predicted.Queries[q]
			places := map[*plan.Operator]plan.Place{}
			for _, op := range operators {
				if line := prediction.Lines[op.Node]; line != nil {
					places[op] = plan.Predicted(line)
				} else if op.Place != plan.Neutral && prediction.Unknown > 0 {
					places[op] = plan.Unknown
				}
			}
			if prediction.CPU > 0 {
				w.markStuck(q, e, operators, places)
			}
		}
	}
	p = &Preview{Release: release, Operators: a.Predicted.Counts}
	p.bound(a, t, w)
	return p, true
}
