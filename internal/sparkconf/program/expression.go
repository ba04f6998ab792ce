package program

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// evaluate returns what is known of an expression, and makes the settings in it.
func (r *reader) evaluate(nodes []node) value {
	defer r.leave()
	if !r.enter(len(nodes)) || len(nodes) == 0 {
		return value{}
	}
	reads := r.constantReads
	v := r.operation(nodes)
	v.fromConstant = v.fromConstant || r.constantReads > reads
	v.line = cmp.Or(v.line, nodes[0].line)
	return v
}

// operation takes an expression apart at its loosest operator.
func (r *reader) operation(nodes []node) value {
	if v, found := r.control(nodes); found {
		return v
	}
	if index(nodes, ",", "and", "or", "&") >= 0 {
		r.evaluateEach(split(nodes, ",", "and", "or", "&"))
		return value{}
	}
	if nodes[0].is("not", "!") && index(nodes, "|") < 0 {
		v := r.evaluate(nodes[1:])
		return truth(v.text == "false", v.kind == booleanValue)
	}
	if i := index(nodes, "==", "!="); i > 0 && index(nodes, "|") < 0 {
		left := r.evaluate(nodes[:i])
		right := r.evaluate(nodes[i+1:])
		known := left.kind == textValue && right.kind == textValue && !left.computed && !right.computed
		return truth(nodes[i].is("==") == (left.text == right.text), known)
	}
	if i := index(nodes, "->"); i > 0 {
		return r.tuple(r.evaluate(nodes[:i]), r.evaluate(nodes[i+1:]), Form{Between: " -> ", End: ","})
	}
	if index(nodes, "+", "++", "|") > 0 {
		return r.add(r.evaluateEach(split(nodes, "+", "++", "|")))
	}
	v, rest := r.chain(nodes)
	if v.kind == textValue && len(rest) == 2 && rest[0].is("%") {
		values := r.evaluate(rest[1:])
		if values.kind != listValue {
			values.items = []value{values}
		}
		return fill(v, percentField, arguments{positional: values.items})
	}
	for len(rest) > 0 {
		_, rest = r.chain(rest)
		v = value{}
	}
	return v
}

// control reads the expressions that run their parts only perhaps: conditions, lambdas and comprehensions.
func (r *reader) control(nodes []node) (v value, found bool) {
	condition := index(nodes, "if", "?")
	otherwise := index(nodes, "else")
	arrow := index(nodes, "=>")
	if r.language == Java {
		otherwise = index(nodes, ":")
		arrow = index(nodes, "->")
	}
	switch loop := index(nodes, "for"); {
	case nodes[0].is("lambda"):
		colon := index(nodes, ":") + 1
		r.readConditionally(nodes[:colon], func() { r.evaluate(nodes[max(colon, 1):]) })
	case r.language == Python && loop > 0:
		r.readConditionally(nodes[loop:max(index(nodes, "in"), loop)], func() { r.evaluate(nodes[:loop]) })
	case r.language == Scala && condition == 0 && len(nodes) > 1:
		then, other := jvmSides(nodes)
		v = r.either(nodes[1].children, then, other)
	case arrow >= 0:
		r.readConditionally(nodes[:arrow], func() { r.block(nodes[arrow+1:]) })
	case r.language == Python && condition > 0 && otherwise > condition:
		v = r.either(nodes[condition+1:otherwise], nodes[:condition], nodes[otherwise+1:])
	case r.language == Java && condition > 0 && otherwise > condition:
		v = r.either(nodes[:condition], nodes[condition+1:otherwise], nodes[otherwise+1:])
	default:
		return value{}, false
	}
	return v, true
}

func truth(holds, known bool) value {
	if !known {
		return value{}
	}
	return value{kind: booleanValue, text: strconv.FormatBool(holds)}
}

func (r *reader) evaluateEach(expressions [][]node) (values []value) {
	for _, nodes := range expressions {
		values = append(values, r.evaluate(nodes))
	}
	return values
}

// add joins strings, or tables. Arithmetic is not followed.
func (r *reader) add(terms []value) value {
	has := func(kind valueKind) bool {
		return slices.ContainsFunc(terms, func(v value) bool { return v.kind == kind })
	}
	switch {
	case has(tableValue):
		sum := r.newTable(terms[0].line)
		for _, term := range terms {
			r.merge(sum.table, term)
		}
		return sum
	case has(textValue):
		return concatenate(terms)
	}
	return value{}
}

// chain reads an operand with the attributes, calls and subscripts that follow it, and returns the nodes after those.
func (r *reader) chain(nodes []node) (v value, rest []node) {
	if nodes[0].is("new", "await") && len(nodes) > 1 {
		nodes = nodes[1:]
	}
	switch {
	case nodes[0].is("."):
		// A pasted piece of a chain has no receiver.
		rest = nodes
	case nodes[0].kind == nameNode && at(nodes, 1).isGroup("("):
		v = r.call(value{}, nodes[0], nodes[1], false)
		rest = nodes[2:]
	default:
		v, rest = r.operand(nodes)
	}
	for len(rest) > 0 && r.steps >= 0 {
		switch isMember := rest[0].is(".") && at(rest, 1).kind == nameNode; {
		case isMember && (at(rest, 2).isGroup("(") || at(rest, 2).isGroup("{") && rest[1].is("foreach")):
			v = r.call(v, rest[1], rest[2], len(rest) == 3)
			rest = rest[3:]
		case isMember:
			v = r.attribute(v, rest[1])
			rest = rest[2:]
		case rest[0].isGroup("[") && r.language == Python:
			v = r.item(v, r.evaluate(rest[0].children))
			rest = rest[1:]
		case len(rest) == len(nodes):
			return value{}, rest[1:]
		default:
			return v, rest
		}
	}
	return v, nil
}

func (r *reader) operand(nodes []node) (v value, rest []node) {
	switch n := nodes[0]; {
	case n.kind == stringNode:
		// Python joins strings that stand side by side.
		end := 1
		for at(nodes, end).kind == stringNode {
			end++
		}
		return r.text(nodes[:end]), nodes[end:]
	case n.kind == numberNode:
		v = number(n.text)
	case n.is("True", "False", "true", "false"):
		v = truth(n.is("True", "true"), true)
	case n.kind == nameNode:
		v = r.variable(n.text)
	case n.isGroup("{") && r.language != Python:
		r.readConditionally(nil, func() { r.block(n.children) })
	case n.isGroup("{"):
		v = r.dictionary(n)
	case n.isGroup("(") && index(n.children, ",") < 0:
		v = r.evaluate(n.children)
	case n.kind == groupNode && index(n.children, "for") >= 0:
		r.evaluate(n.children)
	case n.kind == groupNode:
		v = r.sequence(r.evaluateEach(split(n.children, ",")), n)
	}
	return v, nodes[1:]
}

// number takes off what marks a type or parts digits, as in 1_000L.
func number(text string) value {
	text = strings.TrimRight(strings.ReplaceAll(text, "_", ""), "LlDdFf")
	if _, err := strconv.ParseFloat(text, 64); err != nil {
		return value{}
	}
	return value{kind: numberValue, text: text}
}

func (r *reader) variable(name string) value {
	v, _ := r.scope.lookUp(name)
	if v.isLiteral() || v.fromConstant && v.kind != tableValue && v.kind != sessionValue {
		r.constantReads++
	}
	v.name = name
	return v
}

func (r *reader) text(literals []node) value {
	var pieces []value
	for _, literal := range literals {
		for _, piece := range literal.children {
			if piece.kind == expressionPiece {
				pieces = append(pieces, r.variable(piece.text))
			} else {
				pieces = append(pieces, value{kind: textValue, text: piece.text, quote: literal.text, line: literal.line})
			}
		}
	}
	v := concatenate(pieces)
	r.steps -= len(v.text) / 16
	return v
}
