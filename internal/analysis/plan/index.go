package plan

import (
	"encoding/binary"
	"slices"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
)

// Index finds the operator of explain output that describes a plan node.
type Index struct {
	byAttribute map[kindAndAttribute][]*evidence.ExplainOp
	// bare has the operators that print no attribute, such as scans, by label; folded those that stand for others, by kind.
	bare, folded map[string][]*evidence.ExplainOp
	// words are all that the operators have, and found the answer to each question so far.
	words map[uint32]bool
	found map[string]*evidence.ExplainOp
}

// An operator's kind is its label, and bridging too if it is. The plugin renames what it converts, so a bridged node is
// matched by its words alone.
type kindAndAttribute struct {
	kind string
	id   uint32
}

const bridging = "^"

// NewIndex indexes the operators.
func NewIndex(operators []*evidence.ExplainOp) *Index {
	index := &Index{
		byAttribute: map[kindAndAttribute][]*evidence.ExplainOp{},
		bare:        map[string][]*evidence.ExplainOp{},
		folded:      map[string][]*evidence.ExplainOp{},
		words:       map[uint32]bool{},
		found:       map[string]*evidence.ExplainOp{},
	}
	for _, op := range operators {
		for _, word := range op.Words {
			index.words[word] = true
		}
		label := classLabel(op.Class)
		if len(op.Words.Names()) == len(op.Words) {
			// Two that disagree are all that Find needs of any number.
			if known := index.bare[label]; len(known) == 0 || len(known) == 1 && !sameVerdict(known[0], op) {
				index.bare[label] = append(known, op)
			}
			continue
		}
		index.add(label, op)
		if op.Mark == '*' && len(op.Bridges) > 0 {
			index.add(bridging, op)
		}
	}
	return index
}

func (x *Index) add(kind string, op *evidence.ExplainOp) {
	for id := range op.Words.Attributes() {
		key := kindAndAttribute{kind, id}
		x.byAttribute[key] = append(x.byAttribute[key], op)
	}
	if op.Alike > 0 {
		x.folded[kind] = append(x.folded[kind], op)
	}
}

// Find returns the operator of the node's kind that shares an attribute id and most of its words with it. Where
// operators print no attribute it answers only if they all say the same, as a wrong reason is worse than none.
func (x *Index) Find(n *evidence.Node) *evidence.ExplainOp {
	if len(x.bare)+len(x.byAttribute) == 0 {
		return nil
	}
	question := x.appendQuestion(make([]byte, 0, 128), n)
	op, known := x.found[string(question)]
	if !known {
		op = x.search(n)
		x.found[string(question)] = op
	}
	return op
}

// appendQuestion appends all of a node that a search depends on. Of the words that no operator has, that is only how many
// there are. So the queries whose blocks were not kept, which can be all but a few thousand, share their searches.
func (x *Index) appendQuestion(question []byte, n *evidence.Node) []byte {
	label := nodeLabel(n.Name)
	for _, count := range []int{len(label), len(n.Bridged()), len(n.Words), len(n.Words.Names())} {
		question = binary.AppendUvarint(question, uint64(count))
	}
	question = append(question, label...)
	for _, word := range n.Words {
		if x.words[word] {
			question = binary.LittleEndian.AppendUint32(question, word)
		}
	}
	return question
}

func (x *Index) search(n *evidence.Node) *evidence.ExplainOp {
	label := nodeLabel(n.Name)
	kind := label
	if len(n.Bridged()) > 0 {
		kind = bridging
	}
	var best *evidence.ExplainOp
	bestScore := 0.0
	for id := range n.Words.Attributes() {
		for _, op := range x.byAttribute[kindAndAttribute{kind, id}] {
			if score := n.Words.Similarity(op.Words); score > bestScore {
				best = op
				bestScore = score
			}
		}
	}
	bare := x.bare[label]
	folded := x.folded[kind]
	switch {
	case best != nil:
	case len(bare) > 1:
		return nil
	case len(bare) == 1:
		best = bare[0]
	case len(folded) > 0:
		// Its own operator may have been folded into one with the same names.
		for _, op := range folded {
			if score := nameFit(n, op); score > bestScore {
				best = op
				bestScore = score
			}
		}
		if bestScore < halfAlike {
			return nil
		}
	}
	if best != nil && isAmbiguous(n, best, folded) {
		return nil
	}
	return best
}

// halfAlike is the share of names that must make up for the attribute ids.
const halfAlike = 0.5

func sameVerdict(a, b *evidence.ExplainOp) bool {
	return a.Mark == b.Mark && slices.EqualFunc(a.Reasons, b.Reasons, sameReason)
}
