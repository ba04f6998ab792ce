package program

import "slices"

// jvmStatements cuts at semicolons, and at the line ends that do not continue an expression.
func jvmStatements(nodes []node) (statements [][]node) {
	for _, line := range split(nodes, ";") {
		start := 0
		for i := 1; i < len(line); i++ {
			if line[i].startsLine && !continuesStatement(line[:i], line[i]) {
				statements = append(statements, line[start:i])
				start = i
			}
		}
		statements = append(statements, line[start:])
	}
	return joinElse(statements)
}

func continuesStatement(before []node, next node) bool {
	last := before[len(before)-1]
	isCondition := last.isGroup("(") && at(before, len(before)-2).is("if", "for", "while")
	return isCondition || last.is(".", "=", "+", "++", "->", "=>", ",", "?", ":", "&", "|", "else") && !next.is("case") ||
		next.is(".", "+", "?", ":", "&", "|", "extends", "with", "throws") || next.isGroup("{")
}

func joinElse(statements [][]node) (joined [][]node) {
	for _, statement := range statements {
		if last := len(joined) - 1; last >= 0 && statement[0].is("else") {
			joined[last] = append(joined[last], statement...)
		} else {
			joined = append(joined, slices.Clip(statement))
		}
	}
	return joined
}

func isCase(statement []node) bool {
	return statement[0].is("case") && !at(statement, 1).is("class", "object") || statement[0].is("default") && at(statement, 1).is(":", "->")
}

func (r *reader) jvmBlock(nodes []node) (leaves bool) {
	statements := jvmStatements(nodes)
	for len(statements) > 0 && !leaves {
		if !isCase(statements[0]) {
			leaves = r.jvmStatement(statements[0])
			statements = statements[1:]
			continue
		}
		end := 1
		for end < len(statements) && !isCase(statements[end]) {
			end++
		}
		r.jvmCase(statements[0], statements[1:end])
		statements = statements[end:]
	}
	return leaves
}

func (r *reader) jvmCase(first []node, rest [][]node) {
	arrow := index(first, "=>")
	if arrow < 0 {
		arrow = index(first, ":", "->")
	}
	r.readConditionally(first[:arrow+1], func() {
		r.jvmStatement(first[arrow+1:])
		for _, statement := range rest {
			r.jvmStatement(statement)
		}
	})
}

func (r *reader) jvmStatement(nodes []node) (leaves bool) {
	defer r.leave()
	if !r.enter(len(nodes)) {
		return false
	}
	equals := index(nodes, "=")
	braces := slices.IndexFunc(nodes, func(n node) bool { return n.isGroup("{") })
	switch definition := index(nodes, "def"); {
	case len(nodes) == 1 && braces == 0:
		return r.block(nodes[0].children)
	case at(nodes, 0).is("if") && len(nodes) > 1:
		then, otherwise := jvmSides(nodes)
		return r.choose(nodes[1].children, func() bool { return r.jvmStatement(then) }, func() bool { return r.jvmStatement(otherwise) })
	case at(nodes, 0).is("for", "while") && len(nodes) > 1:
		r.jvmLoop(nodes[1].children, nodes[2:])
	case definition >= 0 && equals > definition:
		r.readConditionally(nodes[definition:equals], func() { r.jvmStatement(nodes[equals+1:]) })
	case equals < 0 && braces > 1 && nodes[1].kind != operatorNode && !nodes[braces-2].is(".") && !nodes[0].is("try", "return"):
		// It declares a class or a method, whose parameters hide the constants of the same name.
		r.evaluate(nodes[:braces])
		r.readConditionally(nodes[:braces], func() { r.block(nodes[braces].children) })
		r.jvmStatement(nodes[braces+1:])
	default:
		return r.simple(nodes)
	}
	return false
}

// jvmSides cuts `if (condition) a else b`.
func jvmSides(nodes []node) (then, otherwise []node) {
	if i := index(nodes, "else"); i > 1 {
		return nodes[2:i], nodes[i+1:]
	}
	return nodes[2:], nil
}

func (r *reader) jvmLoop(head, body []node) {
	read := func() { r.jvmStatement(body) }
	if arrow := index(head, "<-"); arrow > 0 {
		r.loop(head[:arrow], r.evaluate(head[arrow+1:]), read)
	} else {
		r.readConditionally(head, read)
	}
}

// forEach reads table.foreach { case (k, v) => ... } and table.forEach((k, v) -> ...), and reports whether it was one.
func (r *reader) forEach(over value, lambda []node) bool {
	if len(lambda) == 1 && lambda[0].isGroup("{") {
		lambda = lambda[0].children
	}
	arrow := index(lambda, "=>", "->")
	if arrow < 1 || !lambda[arrow-1].isGroup("(") {
		return false
	}
	r.loop(lambda[arrow-1:arrow], over, func() { r.block(lambda[arrow+1:]) })
	return true
}
