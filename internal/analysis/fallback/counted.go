package fallback

import (
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/analysis/plan"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
)

// Counted returns those of a query's operators that plan coverage counts, each before its children. Their links skip
// neutral nodes. They are the caller's own.
func (p *Placer) Counted(q *evidence.Query) []*Operator { return counted(p.placeAll(q)) }

// CountedAsRun is Counted for what an explain-only run really did, for which the plugin gives no reasons.
func CountedAsRun(q *evidence.Query) []*Operator {
	nodes := plan.Operators(q.Plan)
	var placed []*Operator
	for _, node := range nodes {
		name := plan.NodeName(node.Node)
		placed = append(placed, &Operator{Name: name, Kind: KindOf(name), Place: node.Place})
	}
	return counted(nodes, placed)
}

// CountedInLog stands in for the plans where there is only the driver log. Its operators have no links.
func CountedInLog(lines []*evidence.ExplainOp) []*Operator {
	var operators []*Operator
	for _, line := range lines {
		place := plan.Predicted(line)
		if place == plan.Neutral {
			continue
		}
		reasons := plan.RootReasons(slices.Concat(line.Reasons, line.Bridges))
		for i, reason := range reasons {
			reasons[i].Text = plan.ShortReason(reason)
			if strings.HasSuffix(reason.Subject, "Exec") {
				reasons[i].Subject = ""
			}
		}
		name := plan.LineName(line)
		operators = append(operators, &Operator{Name: name, Kind: KindOf(name), Place: place, Reasons: reasons, copies: line.Alike})
	}
	return operators
}

func counted(nodes []*plan.Operator, placed []*Operator) []*Operator {
	var operators []*Operator
	nearest := map[*plan.Operator]*Operator{}
	for i, node := range nodes {
		parent := nearest[node.Parent]
		nearest[node] = parent
		if placed[i].Place == plan.Neutral {
			continue
		}
		op := new(*placed[i])
		op.Python = node.Python()
		op.Parent = parent
		if parent != nil {
			parent.Children = append(parent.Children, op)
		}
		nearest[node] = op
		operators = append(operators, op)
	}
	countReuses(nodes, operators)
	return operators
}

// countReuses notes the operators that a plan has again under a ReusedExchange. Whether two exchanges are equal, and
// one is reused, changes with the choice of joins. A subquery that reuses one comes and goes with that choice.
func countReuses(nodes []*plan.Operator, operators []*Operator) {
	for _, node := range nodes {
		if node.Name != "ReusedExchange" || len(node.Children) == 0 || inSubquery(node) {
			continue
		}
		for _, copied := range plan.Operators(node.Children[0]) {
			same := func(op *Operator) bool {
				return op.Name == plan.NodeName(copied.Node) && op.Bridged() == (len(copied.Bridged()) > 0)
			}
			if i := slices.IndexFunc(operators, same); i >= 0 {
				operators[i].Reuses++
			}
		}
	}
}

func inSubquery(node *plan.Operator) bool {
	return node != nil && (strings.Contains(node.Name, "Subquery") || inSubquery(node.Parent))
}
