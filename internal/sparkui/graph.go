package sparkui

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/evidence/intake"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// graph is a query's current plan as the API has it. Edges lead from child to parent. A reused exchange or subquery
// is one node with several parents, and a code-generated block is a node with no edge that its members point to.
type graph struct {
	Nodes []graphNode
	Edges []struct{ FromID, ToID int }
}

type graphNode struct {
	NodeID   int
	NodeName string
	Codegen  int `json:"wholeStageCodegenId"`
	Metrics  []nodeMetric

	children []*graphNode
	text     string
}

type nodeMetric struct{ Name, Value string }

// reused stands where a plan uses a node a second time.
var reused = &graphNode{NodeName: "ReusedExchange"}

// plan rebuilds the tree that the event log would have had, and reads its operators' times. Nodes have no text, which is
// taken from the description.
func (g *graph) plan(in *intake.Intake, description string) (plan *evidence.Node, timers []operatorTimer) {
	root := g.tree()
	if root == nil {
		return nil, nil
	}
	attachTexts(root, operatorTexts(description))
	final := isFinal(description)
	nodes := 0
	var convert func(n *graphNode, codegen int) *evidence.Node
	convert = func(n *graphNode, codegen int) *evidence.Node {
		startsBlock := n.Codegen != 0 && n.Codegen != codegen
		if startsBlock {
			nodes++
		}
		place := nodes
		nodes++
		var children []*evidence.Node
		for _, child := range n.children {
			children = append(children, convert(child, n.Codegen))
		}
		node := in.Node(n.NodeName, n.text, "", children)
		timers = append(timers, timersOf(n, node.Name, place)...)
		if node.Name == "AdaptiveSparkPlan" {
			// A nested plan's text may be newer than its nodes. A stale one has never been prepared for running.
			node.Provisional = !final || n != root && !n.isPrepared()
		}
		if startsBlock {
			return in.Node(fmt.Sprintf("WholeStageCodegen (%d)", n.Codegen), "", "", []*evidence.Node{node})
		}
		return node
	}
	plan = convert(root, 0)
	return plan, timers
}

func (g *graph) tree() *graphNode {
	nodes := map[int]*graphNode{}
	for i := range g.Nodes {
		if n := &g.Nodes[i]; !strings.HasPrefix(n.NodeName, "WholeStageCodegen") {
			nodes[n.NodeID] = n
		}
	}
	if len(nodes) == 0 {
		return nil
	}
	// Ids are given from the top down, so an edge that leads to a higher id is a reuse, and cannot make a circle.
	placed := map[int]bool{}
	for _, edge := range g.Edges {
		child := nodes[edge.FromID]
		parent := nodes[edge.ToID]
		switch {
		case child == nil || parent == nil:
		case placed[edge.FromID] || edge.FromID <= edge.ToID:
			parent.children = append(parent.children, reused)
		default:
			placed[edge.FromID] = true
			parent.children = append(parent.children, child)
		}
	}
	root := nodes[slices.Min(slices.Collect(maps.Keys(nodes)))]
	root.foldBroadcastSubqueries(map[string]bool{})
	return root
}

// foldBroadcastSubqueries finds the one kind of reuse that Spark draws twice over. Both copies show the same
// accumulators, so they agree in every timing, which two runs would not.
func (n *graphNode) foldBroadcastSubqueries(seen map[string]bool) {
	for i, child := range n.children {
		if strings.HasSuffix(child.NodeName, "SubqueryBroadcast") && len(child.children) > 0 && len(child.children[0].Metrics) > 0 {
			key := child.fingerprint()
			if seen[key] {
				n.children[i] = reused
				continue
			}
			seen[key] = true
		}
		child.foldBroadcastSubqueries(seen)
	}
}

func (n *graphNode) fingerprint() string {
	text := fmt.Sprint(n.NodeName, n.Metrics)
	for _, child := range n.children {
		text += child.fingerprint()
	}
	return text
}

func (n *graphNode) isPrepared() bool {
	return n.Codegen != 0 || strings.HasPrefix(n.NodeName, "Gpu") || slices.ContainsFunc(n.children, (*graphNode).isPrepared)
}

var (
	finalFlag    = lazy.Regexp(`(AdaptiveSparkPlan|Arguments:) isFinalPlan=(\w+)`)
	initialPlan  = lazy.Regexp(`(?s)\n\+- == Initial Plan ==.*?\n\n`)
	numberInTree = lazy.Regexp(`(?m) \((\d+)\)(?:, Statistics.*)?$`)
	section      = lazy.Regexp(`(?m)^\((\d+)\) (\w+).*(?:\n.+)*`)
)

// isFinal reads the root's flag. In the usual format the root's section is the last before the subqueries.
func isFinal(description string) bool {
	main, _, _ := strings.Cut(description, "===== Subqueries =====")
	flags := finalFlag().FindAllStringSubmatch(main, -1)
	switch {
	case flags == nil:
		return true
	case flags[0][1] == "AdaptiveSparkPlan":
		return flags[0][2] == "true"
	}
	return flags[len(flags)-1][2] == "true"
}

// operatorTexts returns the sections of a description by the first word of their operator's name. An adaptive query's
// description holds its initial plan too, whose sections are left out.
func operatorTexts(description string) map[string][]string {
	current := map[int]bool{}
	for _, m := range numberInTree().FindAllStringSubmatch(initialPlan().ReplaceAllString(description, "\n\n"), -1) {
		number, _ := strconv.Atoi(m[1])
		current[number] = true
	}
	texts := map[string][]string{}
	for _, m := range section().FindAllStringSubmatch(description, -1) {
		if number, _ := strconv.Atoi(m[1]); current[number] {
			texts[m[2]] = append(texts[m[2]], m[0])
		}
	}
	return texts
}

// attachTexts goes in the order of the sections: children first, and subqueries after the plan that holds them.
func attachTexts(root *graphNode, texts map[string][]string) {
	plans := []*graphNode{root}
	var visit func(*graphNode)
	visit = func(n *graphNode) {
		for _, child := range n.children {
			if strings.Contains(child.NodeName, "Subquery") {
				plans = append(plans, child.children...)
			} else if child != reused {
				visit(child)
			}
		}
		word, _, _ := strings.Cut(n.NodeName, " ")
		if left := texts[word]; len(left) > 0 {
			n.text = left[0]
			texts[word] = left[1:]
		}
	}
	for i := 0; i < len(plans); i++ {
		if plans[i] != reused {
			visit(plans[i])
		}
	}
}
