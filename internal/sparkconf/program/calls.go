package program

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

type arguments struct {
	positional []value
	keywords   []pair
	// spread says that there may be more, as after *args.
	spread bool
}

// get returns an argument by its place, or else by one of its names.
func (a arguments) get(place int, names ...string) (value, bool) {
	if place < len(a.positional) {
		return a.positional[place], true
	}
	if i := slices.IndexFunc(a.keywords, func(p pair) bool { return slices.Contains(names, p.key) }); i >= 0 {
		return a.keywords[i].value, true
	}
	return value{}, false
}

func (r *reader) arguments(parentheses node) (args arguments) {
	if index(parentheses.children, "for", "lambda") >= 0 && index(parentheses.children, "=") < 0 {
		r.evaluate(parentheses.children)
		return arguments{positional: []value{{line: parentheses.line}}, spread: true}
	}
	for _, nodes := range split(parentheses.children, ",") {
		switch {
		case nodes[0].is("*", "**"):
			args.spread = true
			r.evaluate(nodes[1:])
		case nodes[0].kind == nameNode && at(nodes, 1).is("="):
			v := r.evaluate(nodes[2:])
			r.noteCommand(nodes[0].text, v)
			args.keywords = append(args.keywords, pair{key: nodes[0].text, value: v, line: nodes[0].line, path: r.path()})
		default:
			// Scala lets arguments have names before one that has none.
			for _, named := range args.keywords[min(len(args.positional), len(args.keywords)):] {
				args.positional = append(args.positional, named.value)
			}
			args.positional = append(args.positional, r.evaluate(nodes))
		}
	}
	return args
}

// sessionName matches the names that people give a session which comes from elsewhere.
var sessionName = lazy.Regexp(`(?i)(?:spark|session|\bss)$`)

func (v value) isSession() bool {
	return v.kind == sessionValue || v.kind == unknownValue && sessionName().MatchString(v.name)
}

// attribute is receiver.name, which in Scala may be a call.
func (r *reader) attribute(receiver value, name node) value {
	if receiver.name != "" && len(receiver.name) < 200 {
		dotted := receiver.name + "." + name.text
		if _, found := r.scope.lookUp(dotted); found {
			return r.variable(dotted)
		}
		v := r.member(receiver, name)
		if v.kind == unknownValue || v.kind == runtimeValue {
			v.name = dotted
		}
		return v
	}
	return r.member(receiver, name)
}

// member is what needs no arguments, and is written with or without parentheses.
func (r *reader) member(receiver value, name node) value {
	switch {
	case name.is("builder", "Builder") && (receiver.isSession() || receiver.kind == tableValue):
		return r.newConf(name.line)
	case name.is("conf") && receiver.isSession():
		return value{kind: runtimeValue, name: cmp.Or(receiver.name, "spark") + ".conf()"}
	case name.is("getOrCreate", "create") && receiver.kind == tableValue:
		return r.start(receiver.table)
	case name.is("getOrCreate"):
		return value{kind: sessionValue}
	case name.is("copy", "clone") && receiver.kind == tableValue:
		return r.add([]value{receiver})
	case name.is("items", "getAll", "toMap", "toSeq", "asJava", "enableHiveSupport") && receiver.kind == tableValue,
		name.is("toString") && receiver.isLiteral():
		return receiver
	case receiver.isSession() && !name.is("sparkContext", "version"):
		r.worked = true
	}
	return value{}
}

func (r *reader) newConf(line int) value {
	v := r.newTable(line)
	v.table.isConf = true
	return v
}

// call reads receiver.name(...), or name(...) with no receiver. isLast says that no other call is chained to it.
func (r *reader) call(receiver value, name, parentheses node, isLast bool) value {
	if name.is("foreach", "forEach") && r.forEach(receiver, parentheses.children) {
		return value{}
	}
	if parentheses.isGroup("{") {
		r.evaluate([]node{parentheses})
		return value{}
	}
	args := r.arguments(parentheses)
	own, _ := r.scope.lookUp(name.text)
	isBare := receiver.kind == unknownValue && receiver.name == ""
	if own.kind == functionValue && (isBare || receiver.name == "self" || receiver.name == "cls") && !name.is(setters...) {
		return r.callFunction(own.function, args)
	}
	if receiver.kind == listValue && receiver.name != "" {
		// It may have been changed.
		r.scope.variables[receiver.name] = value{}
	}
	c := methodCall{receiver: receiver, name: name, args: args, form: r.callForm(receiver, name, parentheses, isLast)}
	v, found := r.configure(c)
	if !found {
		v, found = r.convert(c)
	}
	if !found {
		v = r.construct(c, parentheses)
	}
	v.name = ""
	return v
}

type methodCall struct {
	receiver value
	name     node
	args     arguments
	form     Form
}

// callForm is that of a statement of its own, or of a link in a chain.
func (r *reader) callForm(receiver value, name, parentheses node, isLast bool) Form {
	form := Form{Before: "." + name.text + "(", Between: ", ", After: ")"}
	switch {
	case isLast && receiver.name != "":
		form.Before = receiver.name + form.Before
		if r.language == Java {
			form.End = ";"
		}
	case parentheses.continued:
		form.End = ` \`
	}
	return form
}

var (
	// setters take a key and a value.
	setters = []string{"config", "set", "setIfMissing", "setdefault", "put", "setConf", "setProperty", "setSystemProperty"}
	// namedSetters take the value of one key.
	namedSetters = map[string]string{"master": "spark.master", "setMaster": "spark.master", "setJars": "spark.jars", "remote": "spark.remote"}
	// setCommand is SQL's way to spark.conf.set.
	setCommand = lazy.Regexp(`(?i)^\s*SET\s+(spark\.[\w./-]+)\s*=\s*([^;\n]*?)[\s;]*$`)
)

// configure reads a call that changes settings, and reports whether it was one.
func (r *reader) configure(c methodCall) (result value, found bool) {
	key, hasKey := c.args.get(0, "key")
	v, hasValue := c.args.get(1, "value")
	isSparks := isSparkKey(key.text) || key.isPair() || key.kind == tableValue && c.name.is("config", "setAll")
	isTable := c.receiver.kind == tableValue
	line := c.name.line
	switch {
	case r.changeSession(c):
		return value{}, true
	case c.receiver.kind == runtimeValue, !isTable && !isSparks:
		return value{}, false
	case c.name.is(setters...) && hasKey && hasValue:
		t := r.asTable(c.receiver, line)
		before := len(t.pairs)
		r.set(t, key, v, line, quoted(c.form, key))
		if len(t.pairs) > before && c.name.is("setIfMissing", "setdefault") {
			t.pairs[before].isDefault = true
		}
		return value{kind: tableValue, table: t}, true
	case c.name.is("config", "setAll", "update", "putAll", "extend", "append"):
		t := r.asTable(c.receiver, line)
		more, _ := c.args.get(0, "conf", "map", "pairs")
		more.line = cmp.Or(more.line, line)
		r.merge(t, more)
		return value{kind: tableValue, table: t}, true
	case isTable && namedSetters[c.name.text] != "":
		r.setNamed(c.receiver.table, namedSetters[c.name.text], key, line, c.form)
	case isTable && c.name.is("remove", "pop"):
		r.set(c.receiver.table, key, value{}, line, Form{})
		return value{}, true
	case !isTable || !c.name.is("appName", "setAppName", "setExecutorEnv", "setSparkHome", "withExtensions", "registerKryoClasses"):
		return value{}, false
	}
	return c.receiver, true
}

// changeSession reads a call that changes a running session's settings, and reports whether it was one.
func (r *reader) changeSession(c methodCall) bool {
	key, _ := c.args.get(0, "key")
	v, _ := c.args.get(1, "value")
	if m := setCommand().FindStringSubmatch(key.text); m != nil && c.name.is("sql") {
		form := Form{Before: c.form.Before + `"SET `, Between: "=", After: `")`}
		r.change(value{kind: textValue, text: m[1]}, value{kind: textValue, text: m[2], computed: key.computed}, c.name.line, form)
		return true
	}
	onSQLContext := c.name.is("setConf") && strings.Contains(strings.ToLower(c.receiver.name), "sql")
	if onSQLContext || c.receiver.kind == runtimeValue && c.name.is("set", "unset") {
		r.change(key, v, c.name.line, quoted(c.form, key))
		return true
	}
	return false
}

// setNamed sets a key that a method or a parameter stands for.
func (r *reader) setNamed(t *table, key string, v value, line int, form Form) {
	form.Named = true
	form.Between = ""
	quote := cmp.Or(v.quote, `"`)
	switch {
	case v.kind == listValue && v.items == nil:
		return
	case v.kind == listValue && r.language == Python:
		form.Before += "[" + quote
		form.Between = quote + ", " + quote
		form.After = quote + "]" + form.After
		var pieces []value
		for _, item := range v.items {
			pieces = append(pieces, value{kind: textValue, text: ","}, item)
		}
		v = concatenate(pieces[1:])
	case v.kind != numberValue:
		form.Before += quote
		form.After = quote + form.After
	}
	r.store(t, r.newPair(value{text: key}, v, line, form))
}

// convert reads the calls that make a string or a collection, and reports whether it was one.
func (r *reader) convert(c methodCall) (result value, found bool) {
	first, _ := c.args.get(0)
	switch name := c.name; {
	case name.is("str", "valueOf") && first.isLiteral():
		first.kind = textValue
		return first, true
	case name.is("format") && c.receiver.kind == textValue && r.language == Python:
		return fill(c.receiver, braceField, c.args), true
	case name.is("dict", "list") && first.kind == tableValue && c.args.keywords == nil && !c.args.spread:
		return r.add([]value{first}), true
	case name.is("Map", "Seq", "List", "Array", "Vector"):
		return r.sequence(c.args.positional, node{line: name.line}), true
	case name.is("of") && strings.HasSuffix(c.receiver.name, "Map"):
		t := r.newTable(name.line)
		for i := 1; i < len(c.args.positional); i += 2 {
			r.merge(t.table, r.tuple(c.args.positional[i-1], c.args.positional[i], Form{Between: ", ", End: ","}))
		}
		return t, true
	}
	return value{}, false
}

// construct reads any other call.
func (r *reader) construct(c methodCall, parentheses node) value {
	first, _ := c.args.get(0)
	isConf := func(v value) bool { return v.kind == tableValue && v.table.isConf }
	switch name := c.name; {
	case name.is("SparkConf"):
		return r.newConf(name.line)
	case name.is("SparkContext", "JavaSparkContext", "StreamingContext"), name.is("getOrCreate") && c.receiver.kind != tableValue:
		conf, _ := c.args.get(max(slices.IndexFunc(c.args.positional, isConf), 0), "conf")
		if isConf(conf) {
			return r.start(conf.table)
		}
		return value{kind: sessionValue}
	case name.is("system", "run", "call", "check_call", "Popen") && (c.receiver.name == "os" || c.receiver.name == "subprocess"):
		r.noteCommand("bash_command", first)
	case name.is("setdefault", "putenv"):
		second, _ := c.args.get(1)
		r.noteCommand(first.text, second)
	case parentheses.children == nil:
		return r.member(c.receiver, name)
	default:
		r.worked = r.worked || c.receiver.isSession()
		r.readRequest(c.args.keywords, name.line, strings.HasPrefix(name.text, "Spark") || strings.HasPrefix(name.text, "Livy"))
	}
	return value{}
}
