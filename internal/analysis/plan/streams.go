package plan

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
)

// streamOperators start the names of those that only a stream has. The plugin runs none of them.
var streamOperators = []string{
	"MicroBatchScan", "WriteToDataSourceV2", "EventTimeWatermark", "StateStore", "SessionWindowStateStore", "StreamingDeduplicate",
	"StreamingSymmetricHashJoin", "StreamingGlobalLimit", "FlatMapGroupsWithState", "TransformWithState",
}

// IsStreamOperator reports whether a node, or a class of explain output, is a stream's source, state or sink.
func IsStreamOperator(name string) bool {
	return slices.ContainsFunc(streamOperators, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// withoutRepeatedBatches keeps one block for each plan of a stream, so that its coverage does not depend on how long it ran.
func withoutRepeatedBatches(blocks []*evidence.Explain) (kept []*evidence.Explain) {
	seen := map[string]bool{}
	ofStreams := streamPlans(blocks)
	batches := batchReaders{ofStreams: streamColumns(ofStreams), ofBatches: columnSet{}}
	for _, block := range blocks {
		if !block.InBatch && !ofStreams[block] && !batches.include(block) {
			kept = append(kept, block)
			continue
		}
		if key := batchKey(block); !seen[key] {
			seen[key] = true
			kept = append(kept, alone(block))
		}
	}
	return kept
}

// BatchScans returns the operators with which the function of a foreachBatch reads its batch.
func BatchScans(blocks []*evidence.Explain) map[*evidence.ExplainOp]bool {
	ofBatches := map[*evidence.ExplainOp]bool{}
	for _, block := range blocks {
		for _, op := range block.Operators {
			if op.Class == rddScanClass {
				ofBatches[op] = block.InBatch
			}
		}
	}
	if len(ofBatches) == 0 {
		return nil
	}
	columns := streamColumns(streamPlans(blocks))
	for op, inBatch := range ofBatches {
		ofBatches[op] = inBatch || columns.usedBy(op)
	}
	return ofBatches
}

// streamPlans returns the blocks that are a stream's own plans.
func streamPlans(blocks []*evidence.Explain) map[*evidence.Explain]bool {
	plans := batchesOverFiles(blocks)
	for _, block := range blocks {
		if slices.ContainsFunc(block.Operators, func(op *evidence.ExplainOp) bool { return IsStreamOperator(op.Class) }) {
			plans[block] = true
		}
	}
	return plans
}

// Spark hands each batch to the function of a foreachBatch as an RDD, which that may cache. The batch keeps the ids of the
// stream's columns.
const (
	rddScanClass   = "RDDScanExec"
	cacheScanClass = "InMemoryTableScanExec"
)

// columnSet has columns by their ids.
type columnSet map[uint32]bool

// streamColumns leaves out those of an RDD or a cache that a stream is joined to, which other queries may read too.
func streamColumns(plans map[*evidence.Explain]bool) columnSet {
	columns := columnSet{}
	for block := range plans {
		for _, op := range block.Operators {
			for id := range op.Words.Attributes() {
				ofStream, known := columns[id]
				columns[id] = (ofStream || !known) && !mayReadBatch(op)
			}
		}
	}
	return columns
}

func (s columnSet) usedBy(op *evidence.ExplainOp) bool {
	for id := range op.Words.Attributes() {
		if s[id] {
			return true
		}
	}
	return false
}

func mayReadBatch(op *evidence.ExplainOp) bool {
	return op.Class == rddScanClass || op.Class == cacheScanClass
}

// batchReaders are the queries on the batch of a foreachBatch.
type batchReaders struct {
	// ofBatches has all columns of the batches so far. The scan of a cached one may list only those of a joined table.
	ofStreams, ofBatches columnSet
}

// include takes the blocks in their order.
func (r batchReaders) include(block *evidence.Explain) bool {
	if len(r.ofStreams) == 0 || !slices.ContainsFunc(block.Operators, mayReadBatch) {
		return false
	}
	for _, op := range block.Operators {
		if op.Class == rddScanClass && r.ofStreams.usedBy(op) {
			for id := range op.Words.Attributes() {
				r.ofBatches[id] = true
			}
		}
	}
	return slices.ContainsFunc(block.Operators, func(op *evidence.ExplainOp) bool {
		return r.ofStreams.usedBy(op) || op.Class == cacheScanClass && r.ofBatches.usedBy(op)
	})
}

// batchesOverFiles finds the plans of a stream that has no operator of its own. Spark reads each batch's files into new
// columns, and makes of them the very columns that it made before, which it does nowhere else.
func batchesOverFiles(blocks []*evidence.Explain) map[*evidence.Explain]bool {
	type definition struct {
		columns evidence.ColumnID
		terms   evidence.Terms
	}
	inputs := map[definition][]uint32{}
	ofStream := map[definition]bool{}
	for _, block := range blocks {
		for _, op := range block.Operators {
			if op.Defines == 0 || op.Class != "ProjectExec" {
				continue
			}
			d := definition{op.Defines, op.Terms}
			ids := slices.Collect(op.Computed.Attributes())
			if inputs[d] == nil {
				inputs[d] = ids
			}
			ofStream[d] = ofStream[d] || !slices.Equal(inputs[d], ids)
		}
	}
	batches := map[*evidence.Explain]bool{}
	for _, block := range blocks {
		if slices.ContainsFunc(block.Operators, func(op *evidence.ExplainOp) bool { return ofStream[definition{op.Defines, op.Terms}] }) {
			batches[block] = true
		}
	}
	return batches
}

// batchKey leaves out literals, among which is each batch's time.
func batchKey(block *evidence.Explain) string {
	var key []byte
	for _, op := range block.Operators {
		key = append(append(binary.AppendVarint(key, int64(op.Depth)), op.Class...), op.Mark)
		key = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(key, op.Terms.Calls), op.Terms.Columns)
		for _, reason := range causes(op) {
			key = append(key, reason.Subject...)
		}
	}
	return string(key)
}

// alone returns a copy of a block that stands for no others.
func alone(block *evidence.Explain) *evidence.Explain {
	single := &evidence.Explain{Origin: block.Origin}
	for _, op := range block.Operators {
		line := *op
		line.Alike = 0
		single.Operators = append(single.Operators, &line)
	}
	return single
}
