package program

import (
	"slices"
	"strings"
)

// reader walks a program's statements once, with both sides of each condition.
type reader struct {
	program  Program
	language Language
	scope    *scope
	// branches lead to the statement that is being read. passed are the other sides of those that left the function.
	branches, passed path
	// lastID numbers conditions and blocks, and blockID is the current block's.
	lastID, blockID int
	// constantReads counts the reads of variables with known values.
	constantReads int
	steps, depth  int

	tables    []*table
	sessions  []*session
	changes   []change
	functions []*function
	// results are what the function that is being read returns.
	results []value
	// worked says that the session has been used for more than its settings.
	worked bool
}

// enter spends steps on going one level deeper, and reports whether that is within the limits. leave must follow.
func (r *reader) enter(steps int) bool {
	r.depth++
	r.steps -= steps + r.depth
	if r.depth > 4*maxDepth {
		r.steps = -1
	}
	return r.steps >= 0
}

func (r *reader) leave() { r.depth-- }

func (r *reader) newID() int {
	r.lastID++
	return r.lastID
}

func (r *reader) path() path { return r.branches.with(r.passed) }

// block reads statements, and reports whether they end by leaving the function or the loop.
func (r *reader) block(nodes []node) (leaves bool) {
	defer r.leave()
	if !r.enter(len(nodes)) {
		return false
	}
	outer := r.blockID
	r.blockID = r.newID()
	if r.language == Python {
		leaves = r.pythonBlock(nodes)
	} else {
		leaves = r.jvmBlock(nodes)
	}
	r.blockID = outer
	return leaves
}

// maxPassed bounds the early exits that are kept in mind, since each setting is compared with them.
const maxPassed = 32

// inBranch reads code that may or may not run. Whatever that code assigns is unknown afterwards.
func (r *reader) inBranch(b branch, read func() (leaves bool)) {
	outer := r.scope
	branches := r.branches
	r.scope = newScope(outer)
	r.branches = branches.with(path{b})
	leaves := read()
	if leaves && len(r.passed) < maxPassed {
		r.passed = r.passed.with(path{b.other()})
	}
	for name, after := range r.scope.variables {
		before, _ := outer.lookUp(name)
		switch {
		case after.kind == functionValue, after.kind == sessionValue:
			outer.variables[name] = after
		case after.table == nil || after.table != before.table:
			outer.variables[name] = value{fromConstant: b.onConstant}
		}
	}
	r.scope = outer
	r.branches = branches
}

// readConditionally reads code of which it cannot be told whether it runs, with the names in its head unknown.
func (r *reader) readConditionally(head []node, read func()) {
	passed := r.passed
	r.inBranch(branch{condition: r.newID(), taken: true}, func() bool {
		r.scope.forget(head)
		read()
		return false
	})
	r.passed = passed
}

// choose reads the side of a condition that is taken or, if that cannot be told, both.
func (r *reader) choose(condition []node, then, otherwise func() (leaves bool)) (leaves bool) {
	defer r.leave()
	if !r.enter(len(condition)) {
		return false
	}
	test := r.evaluate(condition)
	switch {
	case test.kind == booleanValue && test.text == "true":
		return then()
	case test.kind == booleanValue:
		return otherwise()
	}
	b := branch{condition: r.newID(), taken: true, onConstant: test.fromConstant}
	r.inBranch(b, then)
	r.inBranch(b.other(), otherwise)
	return false
}

// either is choose for an expression.
func (r *reader) either(condition, then, otherwise []node) value {
	var results []value
	side := func(nodes []node) func() bool {
		return func() bool {
			results = append(results, r.evaluate(nodes))
			return false
		}
	}
	r.choose(condition, side(then), side(otherwise))
	return common(results)
}

// common is what is known of a value that is one of several.
func common(values []value) value {
	differs := func(v value) bool {
		return v.kind != values[0].kind || v.table != values[0].table || v.table == nil && v.kind != sessionValue
	}
	if len(values) == 0 || len(values) > 1 && slices.ContainsFunc(values, differs) {
		return value{}
	}
	return values[0]
}

// simple reads an assignment or an expression, and reports whether it leaves the function or the loop.
func (r *reader) simple(nodes []node) (leaves bool) {
	switch first := at(nodes, 0); {
	case first.is("return"):
		r.results = append(r.results, r.evaluate(nodes[1:]))
		return true
	case first.is("raise", "throw", "break", "continue"), first.is("sys", "System") && at(nodes, 2).is("exit"):
		return true
	case first.is("import", "from", "package"):
		return false
	case first.is("del"):
		r.assign(nodes[1:], value{})
		return false
	}
	i := index(nodes, "=", "+=", "++=", "|=", "-=", "*=", "/=", "%=")
	switch {
	case i < 0:
		r.evaluate(nodes)
	case nodes[i].is("="):
		r.assign(nodes[:i], r.evaluate(nodes[i+1:]))
	case nodes[i].is("+=", "++=", "|="):
		r.assign(nodes[:i], r.extend(r.evaluate(nodes[:i]), r.evaluate(nodes[i+1:])))
	default:
		r.assign(nodes[:i], value{})
	}
	return false
}

// extend is +=, which changes a table in place.
func (r *reader) extend(target, more value) value {
	if target.kind != tableValue {
		return r.add([]value{target, more})
	}
	r.merge(target.table, more)
	return target
}

func (r *reader) assign(target []node, v value) {
	// What follows a colon is a type.
	if colon := index(target, ":"); colon >= 0 {
		target = target[:colon]
	}
	last := at(target, len(target)-1)
	switch {
	case len(target) > 1 && last.kind == groupNode && !target[0].is("val", "var") && index(target, ",") < 0:
		r.setItem(r.evaluate(target[:len(target)-1]), last, v)
	case last.kind != nameNode || r.language == Python && index(target, ",") >= 0:
		r.scope.forget(target)
	default:
		// Before the name may stand modifiers and a type.
		start := len(target) - 1
		for at(target, start-1).is(".") && at(target, start-2).kind == nameNode {
			start -= 2
		}
		var name strings.Builder
		for _, n := range target[start:] {
			name.WriteString(n.text)
		}
		r.scope.variables[name.String()] = v
	}
}

// loop reads a loop's body once for each pair of a table, and otherwise once with its variables unknown.
func (r *reader) loop(variables []node, over value, body func()) {
	if len(variables) == 1 && variables[0].isGroup("(") {
		variables = variables[0].children
	}
	if over.kind != tableValue || !slices.ContainsFunc(over.table.pairs, pair.isSparks) {
		r.readConditionally(variables, body)
		return
	}
	passed := r.passed
	for _, p := range over.table.pairs {
		r.scope.forget(variables)
		r.scope.variables[at(variables, 0).text] = value{kind: textValue, text: p.key, line: p.line, entry: &p}
		if len(variables) == 3 {
			r.scope.variables[variables[2].text] = p.value
		}
		body()
		r.passed = passed
	}
	r.scope.forget(variables)
	if over.table.computedKeys > 0 {
		r.readConditionally(variables, body)
	}
}
