package verdict

import (
	"slices"

	"github.com/gpudoctor/gpudoctor/internal/analysis/plan"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// Spark does not label the work with which it infers a file's schema, so it is known by its call site and its operators.
var (
	// readerCall makes a DataFrame and runs none of it. Spark Connect answers a request for a schema in analyzePlan.
	readerCall = lazy.Regexp(`^(?:load|parquet|orc|csv|json|text|table|analyzePlan) at `)
	// anyWorkCall stands for inference and for real work alike: a SQL statement, or a request to Spark Connect.
	anyWorkCall = lazy.Regexp(`^(?:sql at |` + evidence.ConnectRequest + `$)`)
	// inferenceScopes are all that it takes to read footers, or to parse lines for their types.
	inferenceScopes = []string{"parallelize", "map", "flatMap", "mapPartitions", textScan, "DeserializeToObject"}
)

const textScan = "Scan text"

// infersSchema needs the stage's record, and its job's.
func infersSchema(s *evidence.Stage, traits *codeTraits) bool {
	byReader := traits.byReader
	q := s.Query()
	switch {
	case !byReader && !traits.byAnyWork:
		return false
	case !s.Job.InSQL:
		return byReader || hasOnlyInferenceScopes(s.Code)
	case q == nil:
		return false
	case hasHeaderPlan(q.Plan):
		// Under Spark Connect, the user's own limit() has a scope. On the GPU so has the header's.
		return byReader || q.Plan.Name == "CollectLimit" && !slices.Contains(s.Code.Scopes, "CollectLimit")
	}
	// A command such as CREATE TABLE infers within its own execution.
	return hasOnlyInferenceScopes(s.Code) && plan.Count(q.Plan) == plan.Counts{}
}

func hasOnlyInferenceScopes(code *evidence.StageCode) bool {
	isOther := func(scope string) bool { return !slices.Contains(inferenceScopes, scope) }
	return len(code.Scopes) > 0 && !code.Python && !slices.ContainsFunc(code.Scopes, isOther)
}

// hasHeaderPlan reports whether a plan takes the first line of a text that passes a filter, as for a CSV file's header.
func hasHeaderPlan(root *evidence.Node) bool {
	switch {
	case root == nil:
		return false
	case root.Name == "GpuColumnarToRow" && len(root.Children) == 1:
		return root.Children[0].Name == "GpuGlobalLimit" && readsTextWith(root, "GpuGlobalLimit", "GpuColumnarExchange", "GpuLocalLimit", "Filter", "GpuFilter")
	}
	return root.Name == "CollectLimit" && readsTextWith(root, "Filter", "GpuFilter")
}

// readsTextWith reports whether a plan scans text, and has no other operators than these.
func readsTextWith(root *evidence.Node, names ...string) bool {
	operators := plan.Operators(root)
	scan := operators[len(operators)-1]
	rest := operators[:len(operators)-1]
	isOther := func(op *plan.Operator) bool { return op.Place != plan.Neutral && !slices.Contains(names, op.Name) }
	return scan.Name == textScan && !slices.ContainsFunc(rest, isOther)
}

// onlyInfersSchema reports whether one of the entry's executions does nothing else.
func (e *Entry) onlyInfersSchema(q *evidence.Query) bool {
	// After a CSV file's header, Spark 4 logs an execution that only turns the lines into an RDD.
	if q.Plan.Name == "DeserializeToObject" {
		return readsTextWith(q.Plan, q.Plan.Name)
	}
	return hasHeaderPlan(q.Plan) && slices.ContainsFunc(e.Stages, func(s *Stage) bool { return s.Class == Setup && s.Query() == q })
}
