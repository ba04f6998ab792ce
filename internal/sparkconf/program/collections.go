package program

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
)

// clusterPrefix is how a Dataproc cluster's properties name spark-defaults.conf.
const clusterPrefix = "spark:"

func (p pair) isSparks() bool { return isSparkKey(p.key) }

func isSparkKey(key string) bool {
	key = strings.TrimPrefix(key, clusterPrefix)
	return strings.HasPrefix(key, "spark.") && !strings.HasSuffix(key, ".") && !strings.ContainsAny(key, " =*")
}

func (r *reader) newTable(line int) value {
	t := &table{line: line, path: r.path()}
	r.tables = append(r.tables, t)
	return value{kind: tableValue, table: t, line: line}
}

// quoted puts quotes into a form that has none, like those of the key.
func quoted(form Form, key value) Form {
	quote := cmp.Or(key.quote, `"`)
	form.Before += quote
	form.Between = quote + form.Between + quote
	form.After = quote + form.After
	return form
}

// newPair is a key's value at the current place. A key that comes from a dictionary is corrected there.
func (r *reader) newPair(key, v value, line int, form Form) pair {
	p := pair{key: key.text, value: v, line: line, form: form, path: r.path()}
	if v.fromConstant && p.path.isOnConstant() {
		p.value = value{}
	}
	if e := key.entry; e != nil {
		p.line = e.line
		p.form = e.form
		p.run = e.run
		p.path = p.path.with(e.path)
		if e.owner != nil && !r.path().isOnConstant() {
			e.owner.uses++
		}
	}
	return p
}

// copyCost is what a pair counts for against the limit on steps.
const copyCost = 100

func (r *reader) store(t *table, p pair) {
	if r.steps -= copyCost; r.steps < 0 {
		return
	}
	p.owner = t
	p.run = cmp.Or(p.run, run{table: t, uses: t.uses, block: r.blockID})
	t.pairs = append(t.pairs, p)
}

func (r *reader) set(t *table, key, v value, line int, form Form) {
	if !key.isLiteral() {
		t.computedKeys = cmp.Or(t.computedKeys, line)
		return
	}
	r.noteCommand(key.text, v)
	r.store(t, r.newPair(key, v, line, form))
}

// merge copies a table or a pair into a table.
func (r *reader) merge(t *table, from value) {
	switch {
	case from.isPair():
		r.set(t, from.items[0], from.items[1], from.line, Form{})
	case from.kind == tableValue:
		from.table.uses++
		t.computedKeys = cmp.Or(t.computedKeys, from.table.computedKeys)
		here := r.path()
		for _, p := range from.table.pairs {
			p.path = p.path.with(here)
			r.store(t, p)
		}
	case from.kind != listValue || from.items != nil:
		t.computedKeys = cmp.Or(t.computedKeys, from.line)
	}
}

func (r *reader) dictionary(braces node) value {
	if index(braces.children, "for") >= 0 {
		return value{}
	}
	d := r.newTable(braces.line)
	for _, item := range split(braces.children, ",") {
		switch colon := index(item, ":"); {
		case item[0].is("**"):
			r.merge(d.table, r.evaluate(item[1:]))
		case colon > 0:
			key := r.evaluate(item[:colon])
			r.set(d.table, key, r.evaluate(item[colon+1:]), item[0].line, quoted(Form{Between: ": ", End: ","}, key))
		}
	}
	r.readRequest(d.table.pairs, braces.line, false)
	return d
}

func (v value) isPair() bool {
	return v.kind == listValue && len(v.items) == 2 && v.items[0].entry != nil
}

// tuple is a key and its value, which remember how they were written.
func (r *reader) tuple(key, v value, form Form) value {
	if key.entry == nil && key.isLiteral() && isSparkKey(key.text) && !isSparkKey(v.text) {
		key.entry = &pair{line: key.line, form: quoted(form, key)}
	}
	return value{kind: listValue, items: []value{key, v}, line: key.line}
}

// sequence is a list or a tuple. One of pairs is a table.
func (r *reader) sequence(items []value, brackets node) value {
	switch {
	case slices.ContainsFunc(items, value.isPair):
		t := r.newTable(brackets.line)
		for _, item := range items {
			r.merge(t.table, item)
		}
		return t
	case r.readOptions(items, brackets.line):
		return value{}
	case len(items) == 2 && brackets.text == "(":
		return r.tuple(items[0], items[1], Form{Before: "(", Between: ", ", After: ")", End: ","})
	}
	return value{kind: listValue, items: items}
}

// readOptions reads a list of spark-submit's arguments, as for subprocess or an EMR step, and reports whether it was one.
func (r *reader) readOptions(items []value, line int) bool {
	var pairs []pair
	hasConf := false
	for i, option := range items {
		quote := cmp.Or(option.quote, `"`)
		form := Form{Before: quote + option.text + quote + ", " + quote, After: quote, End: ","}
		var v value
		if name, rest, joined := strings.Cut(strings.TrimSpace(option.text), " "); joined && !strings.Contains(rest, " ") {
			// Such a list is joined with spaces later.
			v = option
			v.text = rest
			option.text = name
			form.Before = quote + name + " "
		} else if i+1 < len(items) {
			v = items[i+1]
		}
		key, text, _ := strings.Cut(v.text, "=")
		switch {
		case option.text == "--conf" && strings.HasPrefix(key, "spark.") && key != v.text && !strings.Contains(key, "<"):
			hasConf = true
			form.Between = "="
			v.text = text
		case evidence.OptionKeys[option.text] != "" && (option.text == "--files" || evidence.MeantForSpark(option.text, v.text)):
			key = evidence.OptionKeys[option.text]
			form.Named = true
		default:
			continue
		}
		pairs = append(pairs, r.newPair(value{text: key}, v, option.line, form))
	}
	if hasConf {
		t := r.newTable(line).table
		t.isConf = true
		for _, p := range pairs {
			r.store(t, p)
		}
	}
	return hasConf
}

// item is table[key].
func (r *reader) item(container, key value) value {
	if key.entry != nil && container.table != nil && key.entry.owner == container.table {
		return key.entry.value
	}
	if container.kind != tableValue || container.table.computedKeys > 0 || !key.isLiteral() {
		return value{}
	}
	r.steps -= len(container.table.pairs)
	for _, p := range slices.Backward(container.table.pairs) {
		if p.key == key.text && r.path().contains(p.path) {
			r.constantReads++
			return p.value
		} else if p.key == key.text {
			break
		}
	}
	return value{}
}

// setItem is table[key] = value.
func (r *reader) setItem(container value, subscript node, v value) {
	key := r.evaluate(subscript.children)
	if container.kind != tableValue && !isSparkKey(key.text) {
		r.noteCommand(key.text, v)
		return
	}
	form := Form{Before: container.name + subscript.text, Between: closers[subscript.text] + " = "}
	r.set(r.asTable(container, subscript.line), key, v, subscript.line, quoted(form, key))
}

// asTable takes a receiver that is given one of Spark's keys for a table, from now on.
func (r *reader) asTable(receiver value, line int) *table {
	if receiver.kind == tableValue {
		return receiver.table
	}
	v := r.newTable(line)
	if receiver.name != "" {
		r.scope.variables[receiver.name] = v
	}
	return v.table
}
