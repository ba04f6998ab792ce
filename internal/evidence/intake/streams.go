package intake

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
)

// maxVariants is how many sets of functions are told apart in one shape of a stream's plans, how many sets of columns
// in each of those, and how many sets of literals in each of these. Columns and literals can come from the data.
const maxVariants = 20

// variant is the plans of a stream that have the same shape, or also the same functions, or also the same columns.
type variant struct {
	plan  *evidence.Node
	finer map[uint32]*variant
	// byLiterals has first plans, by the words of their expressions.
	byLiterals map[uint32]*evidence.Node
}

// Plan returns the shared copy of a plan: the micro-batches of a stream have one for each shape and its terms. One batch
// can run several queries of one shape, of which only some have an expression that falls back.
func (in *Intake) Plan(root *evidence.Node, stream string) *evidence.Node {
	if stream == "" || root == nil {
		return root
	}
	return in.variantOf(root, stream).plan
}

// FirstPlan is Plan for the plan from which a query is predicted. Only the explain output tells whether a literal, such
// as a date's pattern, keeps an operator on the CPU, so plans that differ in one stay apart while there is room.
func (in *Intake) FirstPlan(root *evidence.Node, stream string) *evidence.Node {
	if stream == "" || root == nil {
		return root
	}
	v := in.variantOf(root, stream)
	literals := shapeHashOf(root)
	if v.byLiterals[literals] == nil && len(v.byLiterals) < maxVariants {
		v.byLiterals[literals] = root
	}
	return cmp.Or(v.byLiterals[literals], v.plan)
}

func (in *Intake) variantOf(root *evidence.Node, stream string) *variant {
	var terms evidence.Terms
	in.shape = appendShape(append(in.shape[:0], stream...), &terms, root)
	v := in.plans[string(in.shape)]
	if v == nil {
		v = &variant{}
		in.plans[string(in.shape)] = v
	}
	for _, hash := range []uint32{terms.Calls, terms.Columns} {
		if v.finer == nil {
			v.finer = map[uint32]*variant{}
		}
		if v.finer[hash] == nil && len(v.finer) == maxVariants {
			in.app.PlansFolded = true
			break
		} else if v.finer[hash] == nil {
			v.finer[hash] = &variant{}
		}
		v = v.finer[hash]
	}
	if v.plan == nil {
		v.plan = root
		v.byLiterals = map[uint32]*evidence.Node{shapeHashOf(root): root}
	}
	return v
}

const prime = 16777619

// shapeHashOf leaves out scans, whose text names each batch's files.
func shapeHashOf(n *evidence.Node) (sum uint32) {
	if !strings.Contains(n.Name, "Scan") {
		sum = n.ShapeHash
	}
	for _, child := range n.Children {
		sum = sum*prime + shapeHashOf(child)
	}
	return sum
}

// appendShape also adds the terms of the plan's nodes to terms.
func appendShape(shape []byte, terms *evidence.Terms, n *evidence.Node) []byte {
	*terms = evidence.Terms{Calls: terms.Calls*prime + n.Terms.Calls, Columns: terms.Columns*prime + n.Terms.Columns}
	shape = append(append(shape, '('), n.Name...)
	shape = strconv.AppendBool(strconv.AppendBool(shape, n.Provisional), n.DeltaLog)
	shape = append(append(shape, strings.Join(n.Bridged(), ",")...), strings.Join(n.Python(), ",")...)
	for _, child := range n.Children {
		shape = appendShape(shape, terms, child)
	}
	return append(shape, ')')
}

// termsOf takes only the columns of a scan. Spark cuts the lists that follow at a length, in the middle of any word.
func termsOf(name, text string) evidence.Terms {
	if strings.Contains(name, "Scan") {
		text, _, _ = strings.Cut(text, "]")
	}
	return evidence.TermsOf(text)
}
