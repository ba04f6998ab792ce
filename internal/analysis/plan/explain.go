package plan

import (
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/phrases"
)

// Explain output names an operator by its class and a plan by its node name. Both are reduced to one label.
var classLabels = map[string]string{
	"ShuffleExchange":    "Exchange",
	"FileSourceScan":     "Scan",
	"RowDataSourceScan":  "Scan",
	"HiveTableScan":      "Scan",
	"ExternalRDDScan":    "Scan ExistingRDD",
	"RDDScan":            "Scan ExistingRDD",
	"OneRowRelation":     "Scan ExistingRDD",
	"DataWritingCommand": "Execute",
	"ExecutedCommand":    "Execute",
}

func classLabel(class string) string {
	name := strings.TrimSuffix(class, "Exec")
	if label, ok := classLabels[name]; ok {
		return label
	}
	return name
}

func nodeLabel(name string) string {
	switch {
	case name == "Scan", name == "Scan OneRowRelation", strings.HasPrefix(name, "Scan ExistingRDD"):
		return "Scan ExistingRDD"
	case strings.HasPrefix(name, cacheScan):
		return "InMemoryTableScan"
	}
	// What follows the first word is a format, a table or a note such as (skew=true).
	if end := strings.IndexAny(name, " ("); end >= 0 {
		return name[:end]
	}
	return name
}

// ObjectScan is the name shown for the scan of an RDD of objects, which a plan calls just "Scan".
const ObjectScan = "Scan (RDD)"

// NodeName is the name to show for a plan node.
func NodeName(n *evidence.Node) string {
	if n.Name == "Scan" {
		return ObjectScan
	}
	return n.Name
}

// LineName is the name that a plan would show for an operator of explain output, as far as its class tells.
func LineName(op *evidence.ExplainOp) string {
	switch label := classLabel(op.Class); {
	case op.Class == "":
		return "An operator"
	case slices.ContainsFunc(op.Reasons, func(r evidence.Reason) bool { return strings.Contains(r.Text, ".TextFileFormat") }):
		return "Scan text"
	case label == "Execute", label == "Scan":
		return strings.TrimSuffix(op.Class, "Exec")
	default:
		return label
	}
}

// Predicted returns where an operator of explain output runs, or would run.
func Predicted(op *evidence.ExplainOp) Place {
	switch {
	case op.Mark == '#', op.Class == "ExecutedCommandExec" && op.Mark != '*', isNeutral(classLabel(op.Class)):
		return Neutral
	case op.Mark == '*' && len(op.Bridges) == 0:
		return GPU
	}
	return CPU
}

// Fragments of the reasons that are no cause.
var (
	summaryPhrases = []string{
		"not all expressions can be replaced", "not all scans can be replaced", "not all partitioning can be replaced",
		"not all data writing commands can be replaced", "not all commands can be replaced",
	}
	neighbourPhrases = []string{
		"Columnar exchange without columnar children is inefficient", "this feeds is not on the GPU",
		"the broadcast for this join must be on the GPU too", "BroadcastExchange only works on the GPU if",
		"Unable to replace CustomShuffleReader due to child not being columnar", "it avoids excess CPU and GPU transfers",
		"because parent can't run on GPU",
		// Printed in explain-only mode for joins that are wholly supported.
		"explain only mode with AQE, we cannot determine if the broadcast",
	}
)

// RootReasons drops the reasons that only follow from another: "not all expressions can be replaced", or a
// neighbour's fallback.
func RootReasons(reasons []evidence.Reason) []evidence.Reason {
	return slices.DeleteFunc(slices.Clone(reasons), func(r evidence.Reason) bool {
		return phrases.ContainsAny(r.Text, summaryPhrases...) || phrases.ContainsAny(r.Text, neighbourPhrases...)
	})
}

// causes returns the reasons of its own for which an operator that counts stays on the CPU, in whole or in part.
func causes(op *evidence.ExplainOp) []evidence.Reason {
	if Predicted(op) != CPU {
		return nil
	}
	return RootReasons(slices.Concat(op.Reasons, op.Bridges))
}

// IsDeltaRefusal reports whether a block is the refusal of one of Delta Lake's own queries, which is no fallback.
func IsDeltaRefusal(block *evidence.Explain) bool {
	return strings.Contains(block.Refusal, "Delta Lake metadata")
}

// ShortReason drops what the fix says better, and the package of a class.
func ShortReason(r evidence.Reason) string {
	if strings.Contains(r.Text, "GPU does not currently support the operator") || strings.Contains(r.Text, "no GPU enabled version of") {
		return "the plugin has no GPU version of " + strings.TrimSuffix(r.Subject, "Exec")
	}
	text, _, _ := strings.Cut(r.Text, ". Set spark.rapids.")
	text, _, _ = strings.Cut(text, ". To enable this operation")
	return text
}

// OnlyFollows reports whether an operator is on the CPU for no other reason than that a neighbour is.
func OnlyFollows(op *evidence.ExplainOp) bool {
	return !slices.ContainsFunc(op.Reasons, func(r evidence.Reason) bool { return !phrases.ContainsAny(r.Text, neighbourPhrases...) })
}
