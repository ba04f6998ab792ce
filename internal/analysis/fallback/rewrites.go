package fallback

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/phrases"
)

// A rewrite is SQL that gives what a function gives, with functions that the plugin has. `lab.py fixes` holds each to
// the real plugin, and to Spark's results.
type rewrite struct {
	// parameters name the call's arguments, which the SQL has in braces. One that is more than a column is shown as <name>.
	// One that is named format or pattern must be the call's Pattern.
	parameters []string
	// concatenated says that the call's Pieces stand in the place of its last argument.
	concatenated bool
	// written is the call as users write it, unless that is the function with its parameters. It may have the call's {keyword}.
	written string

	// sql may go on with lines of "NAME = SQL", for the parts that it has by a name in capitals.
	sql string
	// build makes the SQL from the call, in the place of sql. It gives "" for a call that it cannot rewrite.
	build func(call *evidence.Expression) string
	// words are for a change that is more than one expression for another.
	words string

	// literals are the parameters that must be literals, and given those that must be one of the trivial ones.
	literals []string
	given    map[string]string
	// exact says that the call must have no further argument, and unordered that its window must have no ORDER BY.
	exact, unordered bool
	// needsUTC is for SQL that is wrong in other time zones, or that the plugin refuses there.
	needsUTC bool
	// needs is a class in the SQL that only later releases of the plugin have.
	needs string
	// cures are the phrases of which every reason must have one. By default they say that the plugin lacks the function.
	cures []string
	// when is a test that one of the reasons must pass too.
	when func(evidence.Reason) bool

	// differs says how the results can change, and note what else there is to know.
	differs, note string
}

// rewriteOf returns nil for a call that no rewrite is known to cure.
func rewriteOf(call *evidence.Expression, reasons []evidence.Reason, release string) fix.Steps {
	for _, r := range candidatesFor(call) {
		arguments := r.argumentsOf(call)
		if !r.fits(call, arguments) || !r.curesAll(reasons) || release < spark.SupportedSince(r.needs) {
			continue
		}
		sql := r.sql
		if r.build != nil {
			sql = r.build(call)
		}
		if sql != "" || r.words != "" {
			return r.steps(call, arguments, sql)
		}
	}
	return nil
}

func candidatesFor(call *evidence.Expression) []rewrite {
	switch {
	case call.Qualified:
		return nil
	case call.Windowed:
		return windowRewrites[call.Class]
	case call.Ungrouped:
		return ungroupedRewrites[call.Class]
	case call.Class == "StaticInvoke":
		return rewrites[invokedClasses[call.Function]]
	}
	return slices.Concat(rewrites[call.Class], groupedRewrites[call.Class])
}

func (r rewrite) argumentsOf(call *evidence.Expression) []evidence.Argument {
	last := len(call.Arguments) - 1
	if !r.concatenated || last < 0 {
		return call.Arguments
	}
	return slices.Concat(call.Arguments[:last], call.Pieces)
}

func (r rewrite) fits(call *evidence.Expression, arguments []evidence.Argument) bool {
	extra := len(arguments) - len(r.parameters)
	if extra < 0 || extra > 0 && r.exact || r.unordered && call.Ordered || r.needsUTC && call.Zone != "" && !isInUTC(call) {
		return false
	}
	for i, name := range r.parameters {
		argument := arguments[i]
		switch value, isGiven := r.given[name]; {
		case isGiven && argument.Trivial != value:
			return false
		case slices.Contains(r.literals, name) && !argument.Literal:
			return false
		case (name == "format" || name == "pattern") && !argument.IsPattern:
			return false
		}
	}
	// On the bridge a call is known only by its text, in which a literal with a comma looks like two and shifts the rest.
	literal := slices.IndexFunc(arguments, func(a evidence.Argument) bool { return a.Literal })
	readsColumn := func(a evidence.Argument) bool { return !a.Literal }
	return literal < 0 || extra == 0 || r.words != "" || !slices.ContainsFunc(arguments[literal:], readsColumn)
}

func isInUTC(call *evidence.Expression) bool { return spark.NormalZone(call.Zone) == "UTC" }

func (r rewrite) curesAll(reasons []evidence.Reason) bool {
	if r.when != nil && !slices.ContainsFunc(reasons, r.when) {
		return false
	}
	cured := r.cures
	if cured == nil {
		cured = notSupported
	}
	return !slices.ContainsFunc(reasons, func(reason evidence.Reason) bool { return !phrases.ContainsAny(reason.Text, cured...) })
}

func (r rewrite) steps(call *evidence.Expression, arguments []evidence.Argument, sql string) (steps fix.Steps) {
	asWritten, asSQL := r.bind(call, arguments)
	remarks := []string{cmp.Or(r.differs, "Results stay the same.")}
	if r.needsUTC && call.Zone == "" {
		remarks = append(remarks, "It needs the time zone UTC.")
	}
	if r.note != "" {
		remarks = append(remarks, asWritten.Replace(r.note))
	}
	if r.words != "" {
		steps = fix.Rewrite(asWritten.Replace(r.words) + " " + strings.Join(remarks, " "))
	} else {
		intro := fmt.Sprintf("Replace %s with this, in SQL or F.expr. %s", asWritten.Replace(r.writtenFor(call)), strings.Join(remarks, " "))
		steps = fix.Intro(intro, codeOf(sql, asSQL))
	}
	if r.differs != "" {
		return steps.ChangingResults()
	}
	return steps
}

func (r rewrite) writtenFor(call *evidence.Expression) string {
	written := cmp.Or(r.written, call.Function+"({"+strings.Join(r.parameters, "}, {")+"})")
	if call.Windowed {
		return written + overWindow
	}
	return written
}

// codeOf leaves out the named parts that the SQL does not use.
func codeOf(sql string, values *strings.Replacer) (steps fix.Steps) {
	var used string
	for line := range strings.SplitSeq(sql, "\n") {
		if name, _, _ := strings.Cut(line, " = "); used == "" || strings.Contains(used, name) {
			used += line
			steps = fix.Join(steps, fix.Code(values.Replace(line)))
		}
	}
	if len(steps) > 1 {
		steps[1].Intro = "in which:"
	}
	return steps
}

// bind returns what puts a call's arguments into text: as the user wrote them, and with Spark's casts.
func (r rewrite) bind(call *evidence.Expression, arguments []evidence.Argument) (asWritten, asSQL *strings.Replacer) {
	written := []string{"{keyword}", call.Keyword}
	var sql []string
	for i, name := range r.parameters {
		argument := arguments[i]
		value := cmp.Or(argument.Column, "<"+name+">")
		if argument.IsPattern {
			value = quoteSQL(call.Pattern)
		}
		written = append(written, "{"+name+"}", value)
		for _, to := range argument.Casts {
			value = "cast(" + value + " AS " + to + ")"
		}
		sql = append(sql, "{"+name+"}", value)
	}
	return strings.NewReplacer(written...), strings.NewReplacer(sql...)
}

// quoteSQL makes a raw literal of text with backslashes, so that a regular expression reads as it was written.
func quoteSQL(text string) string {
	quote := "'"
	if strings.Contains(text, "'") {
		quote = `"`
	}
	switch {
	case strings.Contains(text, quote):
		return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(text) + "'"
	case strings.Contains(text, `\`):
		return "r" + quote + text + quote
	}
	return quote + text + quote
}
