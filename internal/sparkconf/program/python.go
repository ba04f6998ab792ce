package program

import (
	"slices"
	"strings"
)

// A clause is a statement, with the lines that are indented under it if it has any.
type clause struct{ head, body []node }

func (c clause) is(keywords ...string) bool { return at(c.head, 0).is(keywords...) }

var compound = []string{"if", "elif", "else", "for", "while", "try", "except", "finally", "with", "def", "class", "match", "case"}

func pythonClauses(nodes []node) (clauses []clause) {
	for len(nodes) > 0 {
		indent := nodes[0].indent
		if nodes[0].is("async") && len(nodes) > 1 {
			nodes = nodes[1:]
		}
		// A pasted chain of calls often lacks its backslashes.
		end := 1
		for end < len(nodes) && !nodes[end-1].is(";") && (!nodes[end].startsLine || nodes[end].is(".") && !at(nodes, end+1).is(".")) {
			end++
		}
		c := clause{head: nodes[:end]}
		if colon := index(c.head, ":"); colon > 0 && c.is(compound...) {
			for end < len(nodes) && (!nodes[end].startsLine || nodes[end].indent > indent) {
				end++
			}
			c = clause{head: nodes[:colon], body: nodes[colon+1 : end]}
		} else if nodes[end-1].is(";") {
			c.head = nodes[:end-1]
		}
		clauses = append(clauses, c)
		nodes = nodes[end:]
	}
	return clauses
}

func (r *reader) pythonBlock(nodes []node) (leaves bool) {
	clauses := pythonClauses(nodes)
	for len(clauses) > 0 && !leaves {
		end := 1
		for clauses[0].is("if") && end < len(clauses) && clauses[end].is("elif", "else") {
			end++
		}
		if clauses[0].is("if") {
			leaves = r.pythonIf(clauses[:end])
		} else {
			leaves = r.pythonStatement(clauses[0])
		}
		clauses = clauses[end:]
	}
	return leaves
}

func (r *reader) pythonIf(clauses []clause) (leaves bool) {
	if len(clauses) == 0 {
		return false
	}
	then := func() bool { return r.block(clauses[0].body) }
	if clauses[0].is("else") {
		return then()
	}
	return r.choose(clauses[0].head[1:], then, func() bool { return r.pythonIf(clauses[1:]) })
}

func (r *reader) pythonStatement(c clause) (leaves bool) {
	body := func() { r.block(c.body) }
	switch in := index(c.head, "in"); {
	case c.body == nil:
		return r.simple(c.head)
	case c.is("def"):
		r.define(c)
	case c.is("class"):
		r.scope = newScope(r.scope)
		body()
		r.scope = r.scope.parent
	case c.is("for") && in > 0:
		r.loop(c.head[1:in], r.evaluate(c.head[in+1:]), body)
	case c.is("with", "try", "finally"):
		r.evaluate(c.head[1:])
		if as := index(c.head, "as"); as > 0 {
			r.scope.forget(c.head[as+1:])
		}
		body()
	default:
		r.readConditionally(nil, body)
	}
	return false
}

// A function is one of the program's own. Its body is read where it is called or, if it never is, at the end.
type function struct {
	parameters [][]node
	body       []node
	scope      *scope
	calls      int
}

// maxCalls bounds how often one function is read, and so also its recursion.
const maxCalls = 8

func (r *reader) define(c clause) {
	f := &function{parameters: split(at(c.head, 2).children, ","), body: c.body, scope: r.scope}
	r.functions = append(r.functions, f)
	r.scope.variables[at(c.head, 1).text] = value{kind: functionValue, function: f}
}

func (r *reader) readUncalled() {
	// Such a function may run at any time.
	r.worked = true
	for i := 0; i < len(r.functions); i++ {
		if f := r.functions[i]; f.calls == 0 {
			r.callFunction(f, arguments{spread: true})
		}
	}
}

func (r *reader) callFunction(f *function, args arguments) value {
	f.calls++
	if f.calls > maxCalls {
		return value{}
	}
	caller := *r
	r.language = Python
	r.scope = newScope(f.scope)
	r.results = nil
	r.bind(f.parameters, args)
	r.block(f.body)
	result := common(r.results)
	hasGlobals := index(f.body, "global", "nonlocal") >= 0
	for name := range r.scope.variables {
		if hasGlobals || strings.Contains(name, ".") {
			caller.scope.variables[name] = value{}
		}
	}
	r.language = caller.language
	r.scope = caller.scope
	r.results = caller.results
	r.passed = caller.passed
	result.name = ""
	return result
}

func (r *reader) bind(parameters [][]node, args arguments) {
	positional := args.positional
	for _, parameter := range parameters {
		name := parameter[0].text
		keyword := slices.IndexFunc(args.keywords, func(p pair) bool { return p.key == name })
		switch equals := index(parameter, "="); {
		case parameter[0].is("self", "cls", "/"):
		case parameter[0].is("*", "**"):
			r.scope.forget(parameter)
			positional = nil
		case keyword >= 0:
			r.scope.variables[name] = args.keywords[keyword].value
		case len(positional) > 0:
			r.scope.variables[name] = positional[0]
			positional = positional[1:]
		case equals > 0 && !args.spread:
			r.scope.variables[name] = r.evaluate(parameter[equals+1:])
		default:
			r.scope.variables[name] = value{}
		}
	}
}
