package evidence

import (
	"cmp"
	"slices"
)

// Labels are what the user, or Spark, called a query or a job.
type Labels struct {
	Description string
	// WithLiterals is the description as Spark wrote it, where that has string literals or is a request to Spark Connect.
	// It is never shown.
	WithLiterals string
	// Tags holds the job tags and the job group.
	Tags []string
	// User is whose request to Spark Connect it is.
	User string
	// Stream is the id of the streaming query that this is a micro-batch of.
	Stream string
	// Run is the platform's run that started it.
	Run Shared[RunLabel]
	// Action is the line that started it. It is no part of its name.
	Action Shared[CallSite]
}

// Equal reports whether all fields are.
func (l *Labels) Equal(other *Labels) bool {
	return l.Description == other.Description && l.WithLiterals == other.WithLiterals && slices.Equal(l.Tags, other.Tags) &&
		l.User == other.User && l.Stream == other.Stream && l.Run == other.Run && l.Action == other.Action
}

// Searchable is the description in which to look for a text that the user gives.
func (l *Labels) Searchable() string {
	if IsConnectRequest(l.WithLiterals) {
		return l.Description + "\n" + l.WithLiterals
	}
	return cmp.Or(l.WithLiterals, l.Description)
}

// Toggle is the value that a session gave to a switch after start-up.
type Toggle uint8

// The values of a Toggle.
const (
	Unchanged Toggle = iota
	On
	Off
)

// Query is one SQL execution.
type Query struct {
	Labels
	ID int
	// Root is the execution that this one is nested in, or else the query itself.
	Root       *Query
	Start, End Millis
	// Failure is nil unless it, or one of its jobs, failed or was cancelled.
	Failure *Failure
	// Plan is the last plan, and FirstPlan the one before adaptive execution, kept only for an explain-only run.
	Plan, FirstPlan *Node
	// NodeTimes has the task time of Plan's operators, as far as their metrics give it. Nodes are counted parents first,
	// and the list ends with the last that has a time. A source replaces it, and never changes it.
	NodeTimes []Millis
	// Enabled is spark.rapids.sql.enabled as the session had it.
	Enabled Toggle
	// LegacyParser is whether the session had Spark 2's parser of dates.
	LegacyParser Toggle
	// PluginSetLate says that the session's spark.plugins names the plugin, whatever Spark started with.
	PluginSetLate bool
	Session       Shared[Session]
	Origin        Origin
	// Merged is only ever on a Root, and its runs include the nested executions.
	Merged *Merged
}

// AddNodeTimes returns the sum of the NodeTimes of two runs of a plan.
func AddNodeTimes(a, b []Millis) []Millis {
	sums := make([]Millis, max(len(a), len(b)))
	copy(sums, a)
	for i, time := range b {
		sums[i] += time
	}
	return sums
}

// OfStream is the id of the stream whose micro-batch this execution is part of, or empty. All of a stream's share their plans.
func (q *Query) OfStream() string { return cmp.Or(q.Root.Stream, q.Stream) }

// Node is one node of a physical plan. Its text is not kept, as it is large and holds the user's literals.
type Node struct {
	Name     string
	Children []*Node
	// Words stands in for the text of a node that may need joining to the plugin's explain output.
	Words Words
	// ShapeHash tells such a node's text from another's, numbers and ids aside.
	ShapeHash uint32
	// Terms are those of any node's text.
	Terms Terms
	// Provisional marks an AdaptiveSparkPlan with isFinalPlan=false.
	Provisional bool
	// DeltaLog marks a scan of Delta Lake's own metadata.
	DeltaLog bool
	// Work is nil for the plugin's operators, for those that only hand on rows, and where the text is not on record.
	Work *Work
	// Lists is nil where all of them are empty, as they are for most nodes.
	Lists *NodeLists
}

// NodeLists are what the methods of the same names return.
type NodeLists struct {
	Columns         []ColumnID
	Bridged, Python []string
}

var noLists NodeLists

func (n *Node) lists() *NodeLists { return cmp.Or(n.Lists, &noLists) }

// Columns are those of a node with Words that are sure to be no literals.
func (n *Node) Columns() []ColumnID { return n.lists().Columns }

// Bridged names the functions that a Gpu node evaluates on the CPU.
func (n *Node) Bridged() []string { return n.lists().Bridged }

// Python names the Python functions that the node calls.
func (n *Node) Python() []string { return n.lists().Python }

// Job is one Spark job.
type Job struct {
	// Labels are never changed, since jobs in a row share them if they are equal.
	*Labels
	ID int
	// InSQL says that the job belongs to a SQL execution; Query is nil if that execution's record is missing.
	InSQL      bool
	Query      *Query
	Start, End Millis
	// Failure is nil unless it failed or was cancelled.
	Failure *Failure
	// Pending are the job's stages that the log does not show as submitted, while the job runs.
	Pending []*Stage
	// Merged is only ever on a job that has no Query.
	Merged *Merged
}
