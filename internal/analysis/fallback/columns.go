package fallback

import (
	"slices"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
)

// withProvenColumns names the columns of bridged calls that the driver log cannot tell from literals, where the plan
// below the operator has them.
func withProvenColumns(reasons []evidence.Reason, operator *evidence.Node) []evidence.Reason {
	isMissing := func(column evidence.ColumnID) bool { return !provides(operator, column) }
	for i, reason := range reasons {
		reasons[i].Expressions = slices.Clone(reason.Expressions)
		for j, call := range reason.Expressions {
			if call.IfColumns != nil && !slices.ContainsFunc(call.Unproven, isMissing) {
				reasons[i].Expressions[j] = call.IfColumns
			}
		}
	}
	return reasons
}

func hasUnprovenColumns(reasons []evidence.Reason) bool {
	return slices.ContainsFunc(reasons, func(reason evidence.Reason) bool {
		return slices.ContainsFunc(reason.Expressions, func(call *evidence.Expression) bool { return call.IfColumns != nil })
	})
}

func provides(n *evidence.Node, column evidence.ColumnID) bool {
	return slices.Contains(n.Columns(), column) || slices.ContainsFunc(n.Children, func(child *evidence.Node) bool { return provides(child, column) })
}
