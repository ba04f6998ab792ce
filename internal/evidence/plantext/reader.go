// Package plantext reads the text of Spark's own operators into evidence.Work: expressions with their types, and without
// their literals. Spark prints no types but those of scans and casts, so the rest are inferred from the scans upwards.
// Columns go by their names, which lets all queries of one shape share the result.
package plantext

import (
	"hash/maphash"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
)

const (
	// maxRemembered is how many operators are known again. Past it, the reader starts afresh.
	maxRemembered = 5000
	// maxText is the length of the longest text of an operator that is read.
	maxText = 256 << 10
)

// Reader reads the plans of one application. Its zero value is ready.
type Reader struct {
	// byText spares the parsing, and byContent makes one value of operators that differ only in their literals.
	byText    map[uint64]*operator
	byContent map[uint64]*operator
	works     workStore
	templates templates
	// inputs is room for the children of one operator.
	inputs []*operator

	// The rest is about the current plan.
	details details
	// nodes have children before their parents, so that the last is the root.
	nodes []planNode
	// orphans are the places in nodes of those whose parent is yet to come, and children those of the others.
	orphans, children []int
	// needed are the nodes to read, with children before their parents, and texts has what is read of them.
	needed []*planNode
	texts  []byte
}

type planNode struct {
	*evidence.Node
	nodeText
	// firstChild is a place in Reader.children.
	firstChild int
	passesRows bool
	// isKept says that it gets a Work. Others are read only for the types that they give to those above them.
	isKept bool
	// order is its place in Reader.needed, counted from 1. from and to are its part of Reader.texts.
	order, from, to int
	// operator is nil until it has been read.
	operator *operator
}

type nodeText struct{ text, schema string }

var seed = maphash.MakeSeed()

// operator is what is known of a node.
type operator struct {
	work *evidence.Work
	// kept is what the evidence has of it, once a node has needed that.
	kept *evidence.Work
	// below are the columns under a partial aggregate, which the text of the final one names again.
	below []*evidence.Term
	// columns is a hash of the Output and of below.
	columns uint64
}

// Note gives the text of a node of the next plan and, for a scan, the whole of its schema if that is known. Each node
// comes right after its children.
func (r *Reader) Note(n *evidence.Node, text, schema string) {
	node := planNode{Node: n, firstChild: len(r.children), passesRows: passesRows(n.Name) || len(n.Children) == 1 && keepsColumns(n.Name)}
	if !node.passesRows {
		node.nodeText = nodeText{text: text, schema: schema}
	}
	others := len(r.orphans) - len(n.Children)
	r.children = append(r.children, r.orphans[others:]...)
	r.orphans = append(r.orphans[:others], len(r.nodes))
	r.nodes = append(r.nodes, node)
}

// Read sets the Work of the noted plan's operators, but for the plugin's. Spark's description of the whole plan has what
// the nodes' texts leave out, and is asked for only if they do. With finalOnly, it passes over what adaptive execution
// has yet to plan.
func (r *Reader) Read(description func() string, finalOnly bool) {
	r.details = details{description: description}
	r.visit(&r.nodes[len(r.nodes)-1], finalOnly)
	r.setWorks()
	r.details = details{}
	r.needed = r.needed[:0]
	r.texts = r.texts[:0]
	clear(r.nodes)
	r.nodes = r.nodes[:0]
	r.orphans = r.orphans[:0]
	r.children = r.children[:0]
}

func (r *Reader) child(n *planNode, i int) *planNode { return &r.nodes[r.children[n.firstChild+i]] }

func (r *Reader) visit(n *planNode, finalOnly bool) {
	if finalOnly && n.Provisional || strings.HasPrefix(n.Name, "Reused") {
		return
	}
	for i := range n.Children {
		r.visit(r.child(n, i), finalOnly)
	}
	if !n.passesRows && !evidence.HasGPUName(n.Name) {
		r.need(n, true)
		n.isKept = true
	}
}

// need lists a node to be read, after all below it.
func (r *Reader) need(n *planNode, described bool) {
	n = r.operatorBelow(n)
	if n.order > 0 {
		return
	}
	for i := range n.Children {
		r.need(r.child(n, i), false)
	}
	n.from = len(r.texts)
	r.texts = appendWithoutIDs(r.texts, r.details.complete(n.Name, n.text, described))
	n.to = len(r.texts)
	r.needed = append(r.needed, n)
	n.order = len(r.needed)
}

// operatorBelow is the node itself, or the one whose rows it hands on.
func (r *Reader) operatorBelow(n *planNode) *planNode {
	for n.passesRows && len(n.Children) > 0 {
		n = r.child(n, 0)
	}
	return n
}

// textOf is valid until the next plan.
func (r *Reader) textOf(n *planNode) []byte { return r.texts[n.from:n.to] }

func (r *Reader) setWorks() {
	if !r.works.isFull() {
		r.readNeeded()
		return
	}
	key := r.templateKey()
	if works, known := r.templates.works[key]; known {
		for i, n := range r.needed {
			n.Work = works[i]
		}
		return
	}
	if hasNames := r.readNeeded(); !hasNames {
		works := make([]*evidence.Work, len(r.needed))
		for i, n := range r.needed {
			works[i] = n.Work
		}
		r.templates.add(key, works)
	}
}

// readNeeded reports whether any Work has the names of its columns.
func (r *Reader) readNeeded() (hasNames bool) {
	for _, n := range r.needed {
		op := r.operatorOf(n)
		n.operator = op
		if !n.isKept {
			continue
		}
		if op.kept == nil {
			op.kept = r.works.keep(op.work)
		}
		n.Work = op.kept
		hasNames = hasNames || op.kept == op.work
	}
	return hasNames
}

var rowPassers = []string{
	"AdaptiveSparkPlan", "InputAdapter", "ColumnarToRow", "RowToColumnar", "AQEShuffleRead", "CustomShuffleReader", "HostColumnarToGpu",
}

// passesRows reports whether a node only hands on the rows of its child.
func passesRows(name string) bool {
	return strings.HasPrefix(name, "WholeStageCodegen") || strings.HasSuffix(name, "QueryStage") || isSubquery(name) ||
		slices.Contains(rowPassers, name)
}

// keepsColumns reports whether an operator is one of the plugin's that give the columns which they take. Nothing else is
// asked of the plugin's operators.
func keepsColumns(name string) bool {
	operator := operatorName(name)
	return evidence.HasGPUName(operator) && operator != "GpuProject" && !strings.HasSuffix(operator, "Aggregate") && !strings.HasSuffix(operator, "Scan")
}

func isSubquery(name string) bool {
	return strings.Contains(name, "Subquery") && !strings.Contains(name, " ")
}

// operatorOf reads a node whose children have been read.
func (r *Reader) operatorOf(n *planNode) *operator {
	key := maphash.String(seed, n.schema)
	for i := range n.Children {
		key = mix(key, r.operatorBelow(r.child(n, i)).operator.columns)
	}
	key = mix(mix(key, maphash.Bytes(seed, r.textOf(n))), maphash.String(seed, n.Name))
	if known := r.byText[key]; known != nil {
		return known
	}
	return r.remember(key, r.sourceOf(n, string(r.textOf(n))).parse())
}

func (r *Reader) sourceOf(n *planNode, text string) source {
	s := source{name: n.Name, nodeText: nodeText{text: text, schema: n.schema}}
	s.children = r.inputs[:0]
	for i, child := range n.Children {
		op := r.operatorBelow(r.child(n, i)).operator
		if isSubquery(child.Name) {
			s.subqueries = append(s.subqueries, op)
		} else {
			s.children = append(s.children, op)
		}
	}
	r.inputs = s.children
	return s
}

func (r *Reader) remember(key uint64, op *operator) *operator {
	if r.byText == nil {
		r.byText = map[uint64]*operator{}
		r.byContent = map[uint64]*operator{}
	} else if len(r.byText) == maxRemembered {
		clear(r.byText)
		clear(r.byContent)
	}
	op.columns = mix(hashTerms(op.work.Output, everything), hashTerms(op.below, everything))
	op.work.Shape = hashWork(op.work, onlyShape)
	content := mix(hashWork(op.work, everything), op.columns)
	if equal := r.byContent[content]; equal != nil {
		op = equal
	} else {
		r.byContent[content] = op
	}
	r.byText[key] = op
	return op
}

// appendWithoutIDs leaves out the numbers after "#" and "plan_id=", which are new in each query.
func appendWithoutIDs(to []byte, text string) []byte {
	text, _, _ = strings.Cut(text, ", [plan_id=")
	for {
		before, after, found := strings.Cut(text, "#")
		to = append(to, before...)
		if !found {
			return to
		}
		text = after
		for text != "" && text[0]-'0' <= 9 {
			text = text[1:]
		}
		if len(text) == len(after) {
			to = append(to, plainHash...)
		} else {
			to = append(to, '#')
		}
	}
}

// plainHash stands for a "#" with no number, which is part of a literal or a name. Any other marks a column.
const plainHash = "\x02"
