package fallback

import (
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/analysis/plan"
	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/lists"
)

// Operator says where one operator runs or, in an explain-only run, would run; and if not on the GPU, why.
type Operator struct {
	Name string
	// Kind is the same on either device, for any table, and for any algorithm that Spark may pick.
	Kind  string
	Place plan.Place
	// Functions are those that it sends over the CPU bridge. Its Place then is CPU.
	Functions []string
	Reasons   []evidence.Reason
	// Follows says that it is on the CPU only because a neighbour is.
	Follows bool
	// Harmless says that it belongs on the CPU.
	Harmless bool
	Cure     fix.Steps
	Children []*Operator

	// The rest is only for counted operators: those of a Tree are shared among plans.

	Parent *Operator
	// Python has the names of the Python functions that it calls.
	Python []string
	// Reuses is how many more times the plan has it under a ReusedExchange.
	Reuses int
	// Allowed is for a gate to set, where a policy lets it stay on the CPU.
	Allowed bool
	// copies is how many more operators of the driver log it stands for.
	copies int
}

// Weight is how many operators it counts as in plan coverage.
func (op *Operator) Weight() int { return 1 + op.copies }

// Bridged reports whether it is on the GPU but for some of its functions.
func (op *Operator) Bridged() bool { return len(op.Functions) > 0 }

// FallsBack reports whether it is wholly on the CPU.
func (op *Operator) FallsBack() bool { return op.Place == plan.CPU && !op.Bridged() }

// Blamed returns the expressions, and the like, that the plugin's reasons are about.
func (op *Operator) Blamed() []string {
	var subjects []string
	for _, reason := range op.Reasons {
		if reason.Subject != "" {
			subjects = append(subjects, reason.Subject)
		}
	}
	slices.Sort(subjects)
	return slices.Compact(subjects)
}

// IsExpression reports whether the subject of a reason is a part of an operator, and not the operator itself.
func IsExpression(class string) bool {
	return class != "" && !strings.HasSuffix(class, "Exec") && !strings.HasSuffix(class, "Command")
}

// Placer places the operators of one application's plans.
type Placer struct {
	a         *verdict.Assessment
	fallbacks *finder
	bridges   *finder
	// explained spares the search for a cure, and makes equal operators one value.
	explained map[operatorKey]*Operator
	subtrees  map[subtreeKey]*subtree
}

type operatorKey struct {
	name      string
	functions string
	harmless  string
	place     plan.Place
	line      *evidence.ExplainOp
	planned   bool
}

// NewPlacer indexes an application's explain output.
func NewPlacer(a *verdict.Assessment) *Placer {
	return &Placer{
		a:         a,
		fallbacks: newFinder(a, false),
		bridges:   newFinder(a, true),
		explained: map[operatorKey]*Operator{},
		subtrees:  map[subtreeKey]*subtree{},
	}
}

// Predicts reports whether the places are predictions.
func (p *Placer) Predicts() bool { return p.a.Predicted != nil && p.a.Predicted.Queries != nil }

// Root returns the plan of a query that is placed. It is nil where the plugin explained nothing, as the query had run before.
func (p *Placer) Root(q *evidence.Query) *evidence.Node {
	switch {
	case !p.Predicts():
		return q.Plan
	case plan.IsRunAgain(q.FirstPlan) && p.a.Plugin.On(q):
		return nil
	}
	return q.FirstPlan
}

// placeAll returns the nodes of a query's plan, each before its children, and for each a shared Operator with no links.
func (p *Placer) placeAll(q *evidence.Query) ([]*plan.Operator, []*Operator) {
	nodes := plan.Operators(p.Root(q))
	planned := pluginPlanned(p.a) && p.a.Plugin.On(q) && (p.Predicts() || !p.a.Plugin.ExplainOnly.Origin.Seen())
	var harmless string
	if planned && len(nodes) > 0 {
		harmless = harmlessKind(nodes)
	}
	operators := make([]*Operator, len(nodes))
	for i, node := range nodes {
		place, line := p.place(q, node, planned)
		key := operatorKey{name: plan.NodeName(node.Node), place: place}
		if place != plan.GPU && place != plan.Neutral {
			key.functions = strings.Join(node.Bridged(), " ")
			key.harmless = harmless
			key.line = line
			key.planned = planned
		}
		if p.explained[key] == nil {
			p.explained[key] = p.explain(key, node.Node)
		}
		operators[i] = p.explained[key]
	}
	return nodes, operators
}

func (p *Placer) place(q *evidence.Query, node *plan.Operator, planned bool) (plan.Place, *evidence.ExplainOp) {
	switch {
	case node.Place == plan.Neutral:
	case p.Predicts() && !p.a.Plugin.On(q):
		return plan.CPU, nil
	case p.Predicts():
		prediction := p.a.Predicted.Queries[q]
		if line := prediction.Lines[node.Node]; line != nil {
			return plan.Predicted(line), line
		}
		if prediction.Unknown == 0 || plan.IsSubqueryBroadcast(node) {
			return plan.Neutral, nil
		}
		return plan.Unknown, nil
	case node.Place == plan.GPU, !planned:
	case len(node.Bridged()) > 0:
		return node.Place, p.bridges.index.Find(node.Node)
	default:
		return node.Place, p.fallbacks.index.Find(node.Node)
	}
	return node.Place, nil
}

func (p *Placer) explain(key operatorKey, node *evidence.Node) *Operator {
	functions := node.Bridged()
	op := &Operator{Name: key.name, Kind: KindOf(key.name), Place: key.place, Functions: functions}
	f := p.fallbacks
	if len(functions) > 0 || p.bridges.wants(key.line) {
		f = p.bridges
	}
	cause := &Cause{Operators: []string{key.name}, Reasons: withProvenColumns(f.reasons(key.line), node), Bridged: f.bridged, Harmless: key.harmless}
	for _, reason := range cause.Reasons {
		reason.Text = plan.ShortReason(reason)
		if !IsExpression(reason.Subject) {
			reason.Subject = ""
		}
		op.Reasons = append(op.Reasons, reason)
		if cause.Bridged && len(functions) == 0 && reason.Subject != "" {
			op.Functions = lists.AppendNew(op.Functions, reason.Subject)
		}
	}
	if cause.Bridged && len(op.Functions) == 0 {
		op.Functions = []string{"an expression"}
	}
	if !key.planned || key.place != plan.CPU && len(cause.Reasons) == 0 {
		return op
	}
	op.Harmless = key.harmless != ""
	op.Follows = !cause.Bridged && !op.Harmless && len(cause.Reasons) == 0 && key.line != nil && plan.OnlyFollows(key.line)
	if !op.Follows {
		op.Cure = cause.cureOfEach(p.a)
	}
	return op
}
