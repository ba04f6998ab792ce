package pipeline

import (
	"slices"

	"github.com/gpudoctor/gpudoctor/internal/analysis/fallback"
	"github.com/gpudoctor/gpudoctor/internal/analysis/plan"
	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/report"
)

// forest builds the trees of an application's plans. Subtrees that the analysis shares stay shared, unless they have times.
type forest struct {
	release     string
	explainOnly bool
	placer      *fallback.Placer
	subtrees    map[*fallback.Operator]*report.Operator
}

func newForest(a *verdict.Assessment) *forest {
	return &forest{
		release:     a.Plugin.Version,
		explainOnly: a.Plugin.ExplainOnly.Origin.Seen(),
		placer:      fallback.NewPlacer(a),
		subtrees:    map[*fallback.Operator]*report.Operator{},
	}
}

func (f *forest) plans(e *verdict.Entry) []report.Plan {
	var plans []report.Plan
	times := nodeTimes(e)
	for _, q := range e.Distinct() {
		root := f.placer.Tree(q)
		if root == nil {
			continue
		}
		p := report.Plan{Execution: q.ID, Predicted: f.placer.PredictsFor(q), ExplainOnly: f.explainOnly, Root: f.tree(root)}
		// A predicted plan is not the one that ran.
		if !p.Predicted {
			timer := operatorTimer{times: times[planKeyOf(q)], inclusive: f.release == "" || f.release >= "25.10"}
			p.Root = timer.withTimes(p.Root, q.Plan)
			p.TimesIncludeWaiting = timer.inclusive && timer.timedGPU
		}
		plans = append(plans, p)
	}
	return plans
}

// planKey is the same for the executions that one plan of the report stands for, such as a stream's micro-batches.
type planKey struct {
	plan    *evidence.Node
	enabled evidence.Toggle
}

func planKeyOf(q *evidence.Query) planKey { return planKey{plan: q.Plan, enabled: q.Enabled} }

func nodeTimes(e *verdict.Entry) map[planKey][]evidence.Millis {
	sums := map[planKey][]evidence.Millis{}
	for _, q := range e.Queries {
		if q.NodeTimes != nil {
			sums[planKeyOf(q)] = evidence.AddNodeTimes(sums[planKeyOf(q)], q.NodeTimes)
		}
	}
	return sums
}

// operatorTimer walks a plan as Spark logged it beside its tree in the report, which leaves some nodes out.
type operatorTimer struct {
	// times are those of the nodes that are still to come, parents first.
	times []evidence.Millis
	// inclusive says that "op time" may be that of plugin 25.10 and later: all the time in an operator's iterator, less
	// that of the GPU operators below it.
	inclusive bool
	timedGPU  bool
}

func (t *operatorTimer) next() (time evidence.Millis) {
	if len(t.times) > 0 {
		time = t.times[0]
		t.times = t.times[1:]
	}
	return time
}

func (t *operatorTimer) skip(nodes []*evidence.Node) {
	for _, node := range nodes {
		t.next()
		t.skip(node.Children)
	}
}

// withTimes returns a copy of the operator, or the shared one where neither it nor any after it has a time.
func (t *operatorTimer) withTimes(shared *report.Operator, node *evidence.Node) *report.Operator {
	if len(t.times) == 0 {
		return shared
	}
	time := t.next()
	if len(node.Children) == 1 && plan.IsPackaging(node.Name) {
		return t.withTimes(shared, node.Children[0])
	}
	op := new(*shared)
	onGPU := evidence.HasGPUName(op.Name) || op.Place == report.Transition
	if !t.inclusive || !onGPU || !isFedByCPU(op) {
		op.TaskTime = time
		t.timedGPU = t.timedGPU || onGPU && time > 0
	}
	op.Children = slices.Clone(op.Children)
	for i, child := range op.Children {
		op.Children[i] = t.withTimes(child, node.Children[i])
	}
	t.skip(node.Children[len(op.Children):])
	return op
}

// isFedByCPU reports whether one of the plugin's operators reads from one of Spark's own, in the same task.
func isFedByCPU(op *report.Operator) bool {
	return slices.ContainsFunc(op.Children, func(child *report.Operator) bool {
		if evidence.HasGPUName(child.Name) || child.Place == report.Transition {
			return false
		}
		return op.Place == report.Transition || child.Place != report.Neutral
	})
}

func (f *forest) tree(placed *fallback.Operator) *report.Operator {
	if known := f.subtrees[placed]; known != nil {
		return known
	}
	op := &report.Operator{
		Name:      placed.Name,
		Place:     report.Place(placed.Place),
		Functions: placed.Functions,
		Follows:   placed.Follows,
		Harmless:  placed.Harmless,
		Cure:      placed.Cure.String(),
		CureSteps: placed.Cure,
	}
	if placed.Bridged() {
		op.Place = report.Bridged
	} else if plan.IsTransition(placed.Name) {
		op.Place = report.Transition
	}
	for _, reason := range placed.Reasons {
		op.Reasons = append(op.Reasons, report.Reason{
			Expression: reason.Subject,
			Text:       reason.Text,
			Source:     reason.Origin.Source,
			Line:       reason.Origin.Line,
		})
	}
	for _, child := range placed.Children {
		op.Children = append(op.Children, f.tree(child))
	}
	f.subtrees[placed] = op
	return op
}
