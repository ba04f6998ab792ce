// Package plan knows Spark's and the plugin's operators: which run where, and what the plugin's explain output says
// about them. Its functions are pure.
package plan

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
)

// Place is where an operator runs.
type Place string

// The places. A Neutral node does no work of its own, or none that a GPU could take.
const (
	GPU     Place = "gpu"
	CPU     Place = "cpu"
	Unknown Place = "unknown"
	Neutral Place = "neutral"
)

func set(names ...string) map[string]bool {
	m := map[string]bool{}
	for _, name := range names {
		m[name] = true
	}
	return m
}

func union(sets ...map[string]bool) map[string]bool {
	all := map[string]bool{}
	for _, each := range sets {
		maps.Copy(all, each)
	}
	return all
}

var (
	// wrappers stand around other nodes, and the plugin's explain output leaves them out.
	wrappers = set("AdaptiveSparkPlan", "ShuffleQueryStage", "BroadcastQueryStage", "TableCacheQueryStage",
		"ResultQueryStage", "InputAdapter", "AvoidAdaptiveTransitionToRow", "ColumnarToRow", "RowToColumnar")
	subqueryHolders = set("Subquery", "SubqueryBroadcast", "SubqueryAdaptiveBroadcast", "GpuSubqueryBroadcast")
	uploads         = set("GpuRowToColumnar", "HostColumnarToGpu")
	adapters        = set("GpuColumnarToRow", "GpuBringBackToHost", "GpuBroadcastToRow", "GpuCoalesceBatches",
		"GpuShuffleCoalesce", "GpuCustomShuffleReader", "AQEShuffleRead", "CustomShuffleReader")
	driverSide   = set("LocalTableScan", "CommandResult", "Scan OneRowRelation", "EmptyRelation", "CollectLimit")
	neutrals     = union(wrappers, subqueryHolders, uploads, adapters, driverSide)
	catalogVerbs = set("Add", "Alter", "Analyze", "Cache", "Comment", "Create", "Describe", "Drop", "Explain",
		"List", "Refresh", "Rename", "Repair", "Reset", "Set", "Show", "Truncate", "Uncache", "Use")
)

// cacheScan starts the name of a named cached table's scan, on either device.
const cacheScan = "Scan In-memory table"

// hybridScan is the plugin's own reader, which decodes on the CPU. It is there only where the user asked for it.
const hybridScan = "HybridScan"

// IsCodegen reports whether a node or scope is a block of CPU operators compiled together.
func IsCodegen(name string) bool { return strings.HasPrefix(name, "WholeStageCodegen") }

func isNeutral(name string) bool {
	return neutrals[name] || IsCodegen(name) || strings.HasPrefix(name, "Reused") || strings.HasPrefix(name, hybridScan) ||
		!strings.HasPrefix(name, "Gpu") && isCatalogName(name)
}

// IsCatalogCommand reports whether a plan only reads or changes the catalog or the session, or returns what that gave.
func IsCatalogCommand(root *evidence.Node) bool {
	return len(root.Children) == 0 && (isCatalogName(root.Name) || root.Name == "CommandResult")
}

// isCatalogName looks at the first word of a name in camel case.
func isCatalogName(name string) bool {
	name = strings.TrimPrefix(name, "Execute ")
	end := min(1, len(name))
	for end < len(name) && (name[end] < 'A' || name[end] > 'Z') {
		end++
	}
	return catalogVerbs[name[:end]] && !strings.Contains(name, "AsSelect") || strings.HasPrefix(name, "ClearCache")
}

// CPUScopes returns those of a stage's scopes that are CPU operators. Spark's generic RDD scopes are in lower case.
func CPUScopes(scopes []string) []string {
	// A cache that feeds Gpu operators with no upload between is read on the GPU.
	cacheOnGPU := slices.ContainsFunc(scopes, evidence.HasGPUName) && !slices.ContainsFunc(scopes, func(s string) bool { return uploads[s] })
	return slices.DeleteFunc(slices.Clone(scopes), func(name string) bool {
		return !IsCodegen(name) && (!unicode.IsUpper(rune(name[0])) || evidence.HasGPUName(name) || isNeutral(name) ||
			cacheOnGPU && strings.HasPrefix(name, cacheScan))
	})
}

// Operator is a node with its place, in a tree that mirrors the plan's.
type Operator struct {
	*evidence.Node
	Place  Place
	Parent *Operator
	// Index is its place in the list of Operators.
	Index int
}

// Operators returns a plan's nodes, each before its children, leaving out what lies under a Reused node.
func Operators(root *evidence.Node) []*Operator { return new(Walker).Operators(root) }

// A Walker is for going through thousands of plans, and keeps its room from one to the next. Its zero value is ready.
type Walker struct {
	room []Operator
	all  []*Operator
}

// Operators is the function of that name, but its result is valid only until the next call.
func (w *Walker) Operators(root *evidence.Node) []*Operator {
	if root == nil {
		return nil
	}
	count := countNodes(root)
	if count > len(w.room) {
		w.room = make([]Operator, count)
		w.all = make([]*Operator, count)
	}
	w.all = w.all[:0]
	w.visit(root, nil, false)
	return w.all
}

func (w *Walker) visit(n *evidence.Node, parent *Operator, provisional bool) {
	op := &w.room[len(w.all)]
	*op = Operator{Node: n, Parent: parent, Place: place(n, parent, provisional), Index: len(w.all)}
	w.all = append(w.all, op)
	if !strings.HasPrefix(n.Name, "Reused") {
		for _, child := range n.Children {
			w.visit(child, op, provisional || n.Provisional)
		}
	}
}

func countNodes(n *evidence.Node) int {
	count := 1
	if !strings.HasPrefix(n.Name, "Reused") {
		for _, child := range n.Children {
			count += countNodes(child)
		}
	}
	return count
}

func place(n *evidence.Node, parent *Operator, provisional bool) Place {
	switch {
	// From Spark 3.4 on, CREATE TABLE AS SELECT is a leaf whose write is an execution of its own.
	case isNeutral(n.Name), len(n.Children) == 0 && strings.Contains(n.Name, "AsSelect"):
		return Neutral
	case len(n.Bridged()) > 0:
		return CPU
	case evidence.HasGPUName(n.Name), strings.HasPrefix(n.Name, cacheScan) && feedsGPU(parent):
		return GPU
	case provisional:
		// It may never have been planned for the GPU, or this plan may be stale.
		return Unknown
	}
	return CPU
}

func feedsGPU(parent *Operator) bool {
	for parent != nil && wrappers[parent.Name] {
		parent = parent.Parent
	}
	return parent != nil && evidence.HasGPUName(parent.Name) && !uploads[parent.Name]
}

// Counts is a number of operators by place.
type Counts struct {
	GPU     int `json:"gpu"`
	CPU     int `json:"cpu"`
	Unknown int `json:"unknown"`
}

// Count counts a plan's operators.
func Count(root *evidence.Node) Counts { return CountOf(Operators(root)) }

// CountOf is Count for a plan that has been walked already.
func CountOf(operators []*Operator) Counts {
	var c Counts
	for _, op := range operators {
		c.add(op.Place)
	}
	return c
}

func (c *Counts) add(place Place) {
	switch place {
	case GPU:
		c.GPU++
	case CPU:
		c.CPU++
	case Unknown:
		c.Unknown++
	case Neutral:
	}
}

// Plus returns the sum of both.
func (c Counts) Plus(o Counts) Counts {
	return Counts{GPU: c.GPU + o.GPU, CPU: c.CPU + o.CPU, Unknown: c.Unknown + o.Unknown}
}

// Times returns the counts of so many runs.
func (c Counts) Times(runs int) Counts {
	return Counts{GPU: c.GPU * runs, CPU: c.CPU * runs, Unknown: c.Unknown * runs}
}

// Coverage is the percentage of the known operators that are on the GPU, or nil if none is known.
func (c Counts) Coverage() *float64 {
	if c.GPU+c.CPU == 0 {
		return nil
	}
	return new(100 * float64(c.GPU) / float64(c.GPU+c.CPU))
}

var downloads = set("GpuColumnarToRow", "GpuBringBackToHost", "GpuBroadcastToRow")

// IsTransition reports whether a node copies data to the GPU or back.
func IsTransition(name string) bool { return uploads[name] || downloads[name] }

// IsPackaging reports whether a node is one that Spark's own explain() leaves out.
func IsPackaging(name string) bool { return name == "InputAdapter" || IsCodegen(name) }

// IsRunAgain reports whether a query's first plan is that of a DataFrame that has run before: it starts out final.
func IsRunAgain(first *evidence.Node) bool {
	return first != nil && first.Name == "AdaptiveSparkPlan" && !first.Provisional
}

// IsSubqueryBroadcast reports whether an operator is the broadcast at the top of a subquery, which Spark adds after the
// plugin has seen the plan below it.
func IsSubqueryBroadcast(op *Operator) bool {
	above := op.Parent
	for above != nil && wrappers[above.Name] {
		above = above.Parent
	}
	return op.Name == "BroadcastExchange" && above != nil && subqueryHolders[above.Name]
}
