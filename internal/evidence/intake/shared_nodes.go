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

// drafts are room for the nodes of one plan, of which only copies are kept.
type drafts struct {
	room, free []evidence.Node
}

func (d *drafts) open() {
	const nodesOfMostPlans = 128
	if d.room == nil {
		d.room = make([]evidence.Node, nodesOfMostPlans)
	}
	d.free = d.room
}

func (d *drafts) close() { d.free = nil }

// take returns a node of its own unless the drafts are open, and have room.
func (d *drafts) take() *evidence.Node {
	if len(d.free) == 0 {
		return new(evidence.Node)
	}
	n := &d.free[0]
	d.free = d.free[1:]
	return n
}

// EndPlan calls build, which brings an ended query's Plan up to date and keeps no other node. The plan then uses the equal
// subtrees of earlier ones. Queries on other columns have mostly the same operators, and plans are most of a long log's
// evidence. The root stays the query's own, as it tells plans apart.
func (in *Intake) EndPlan(q *evidence.Query, build func()) {
	// A stream's plans are shared whole, and a prediction is for each node.
	if q.OfStream() != "" || q.FirstPlan != nil {
		build()
		return
	}
	in.drafts.open()
	defer in.drafts.close()
	build()
	if q.Plan != nil {
		var room [2]*evidence.Node
		children, _ := in.appendShared(room[:0], q.Plan.Children)
		q.Plan = withChildren(q.Plan, children)
	}
}

// withChildren returns a copy, since the node may be a draft or a snapshot's.
func withChildren(n *evidence.Node, children []*evidence.Node) *evidence.Node {
	n = new(*n)
	if !slices.Equal(n.Children, children) {
		n.Children = make([]*evidence.Node, len(children))
		copy(n.Children, children)
	}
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
