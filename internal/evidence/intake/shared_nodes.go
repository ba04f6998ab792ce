package intake

import (
	"slices"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
)

const (
	// maxSharedNodes is how many are known again. Past it, the sharing starts afresh.
	maxSharedNodes = 10_000
	// nodesWithTerms is how many are sure to keep their own Terms, by which a scan tells one job's work from another's.
	nodesWithTerms = 5000
)

// A nodeKey is all that is asked of a node that has no words, once its query has ended.
type nodeKey struct {
	name                  string
	work                  *evidence.Work
	terms                 evidence.Terms
	children              [2]*evidence.Node
	provisional, deltaLog bool
}

// ShareNodes lets an ended query's plan use the equal subtrees of earlier plans. Queries on other columns have mostly the
// same operators, and plans are most of a long log's evidence. The root stays the query's own, as it tells plans apart.
func (in *Intake) ShareNodes(q *evidence.Query) {
	// A stream's plans are shared whole, and a prediction is for each node.
	if q.Plan != nil && q.OfStream() == "" && q.FirstPlan == nil {
		var room [2]*evidence.Node
		children, _ := in.appendShared(room[:0], q.Plan.Children)
		q.Plan = withChildren(q.Plan, children)
	}
}

// withChildren returns a copy where any child is another, since a snapshot may have the node.
func withChildren(n *evidence.Node, children []*evidence.Node) *evidence.Node {
	if slices.Equal(n.Children, children) {
		return n
	}
	n = new(*n)
	n.Children = make([]*evidence.Node, len(children))
	copy(n.Children, children)
	return n
}

// appendShared also reports whether all are shared.
func (in *Intake) appendShared(to, nodes []*evidence.Node) ([]*evidence.Node, bool) {
	allShared := true
	for _, n := range nodes {
		shared, isShared := in.sharedNode(n)
		to = append(to, shared)
		allShared = allShared && isShared
	}
	return to, allShared
}

func (in *Intake) sharedNode(n *evidence.Node) (*evidence.Node, bool) {
	var room [2]*evidence.Node
	children, allShared := in.appendShared(room[:0], n.Children)
	if !allShared || len(children) > len(room) || len(n.Words) > 0 || n.Lists != nil {
		return withChildren(n, children), false
	}
	key := nodeKey{name: n.Name, work: n.Work, children: room, provisional: n.Provisional, deltaLog: n.DeltaLog}
	if in.distinctNodes < nodesWithTerms {
		key.terms = n.Terms
	}
	if known := in.sharedNodes[key]; known != nil {
		return known, true
	}
	if in.sharedNodes == nil || len(in.sharedNodes) == maxSharedNodes {
		in.sharedNodes = map[nodeKey]*evidence.Node{}
	}
	n = withChildren(n, children)
	in.sharedNodes[key] = n
	in.distinctNodes++
	return n, true
}
