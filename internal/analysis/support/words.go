package support

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

const (
	hidden = "…"
	// A call is shown to this depth, with so many arguments, and so many of its columns are kept.
	shownDepth     = 2
	shownArguments = 4
	keptColumns    = 16
)

// wrappers are the parts of an operator that no user calls.
var wrappers = []string{
	evidence.ColumnClass, evidence.LiteralClass, "SortOrder", "AggregateExpression", "WindowExpression", "LambdaFunction",
	"NamedLambdaVariable", "KnownFloatingPointNormalized", "NormalizeNaNAndZero", "KnownNotNull", "ScalarSubquery",
}

// decimalWrappers are what Spark puts around arithmetic on decimals.
var decimalWrappers = []string{"CheckOverflow", "PromotePrecision", "UnscaledValue", "MakeDecimal"}

var word = lazy.Regexp(`^[A-Za-z_]\w*$`)

func functionOf(t *evidence.Term) string {
	if slices.Contains(wrappers, t.Class) {
		return ""
	}
	return cmp.Or(spark.FunctionOf(t.Class), t.Name, strings.ToLower(t.Class))
}

// expressionOf words a call as the user wrote it. It is nil for what is no call.
func expressionOf(t *evidence.Term, withPattern bool) *evidence.Expression {
	if t == nil || functionOf(t) == "" {
		return nil
	}
	e := &evidence.Expression{Class: t.Class, Function: functionOf(t), Qualified: t.Qualified, Columns: appendColumns(nil, t)}
	if t.Class == "Cast" {
		e.Keyword = t.Type.Name
	}
	var pattern *evidence.Term
	if withPattern {
		pattern = patternOf(t)
		e.Pattern = pattern.Value
	}
	arguments := written(t)
	for _, argument := range arguments[:min(len(arguments), keptColumns)] {
		a := evidence.Argument{IsPattern: argument == pattern}
		for argument.Class == "Cast" && argument.Name == "cast" {
			a.Casts = slices.Insert(a.Casts, 0, argument.Type.Name)
			argument = argument.Arguments[0]
		}
		a.Column = quotedColumn(argument)
		a.Literal = argument.IsLiteral()
		e.Arguments = append(e.Arguments, a)
	}
	e.Text = show(t, pattern, 0)
	return e
}

// patternOf returns nil unless the call has its pattern as a literal.
func patternOf(t *evidence.Term) *evidence.Term {
	p := spark.PatternOf(t.Class)
	if p.Kind == spark.NoPattern || p.Index >= len(t.Arguments) || !t.Arguments[p.Index].IsLiteral() || t.Arguments[0].IsLiteral() {
		return nil
	}
	return t.Arguments[p.Index]
}

// written leaves out the arguments that Spark adds to a date's format, such as the time zone.
func written(t *evidence.Term) []*evidence.Term {
	if p := spark.PatternOf(t.Class); p.Kind == spark.DateFormat {
		return t.Arguments[:min(len(t.Arguments), p.Index+1)]
	}
	return t.Arguments
}

func quotedColumn(t *evidence.Term) string {
	switch {
	case t.Class != evidence.ColumnClass:
		return ""
	case t.Name == "", word().MatchString(t.Name):
		return t.Name
	}
	return "`" + strings.ReplaceAll(t.Name, "`", "``") + "`"
}

// show leaves out the casts of arguments, since most are Spark's own.
func show(t, pattern *evidence.Term, depth int) string {
	function := functionOf(t)
	switch {
	case t == pattern && strings.Contains(t.Value, "'"):
		return `"` + t.Value + `"`
	case t == pattern:
		return "'" + t.Value + "'"
	case t.Class == "Cast" && depth > 0, len(t.Arguments) > 0 && slices.Contains(decimalWrappers, t.Class):
		return show(t.Arguments[0], nil, depth)
	case t.Class == "Cast":
		return function + "(" + show(t.Arguments[0], nil, 1) + " as " + typeName(t.Type) + ")"
	case function == "", depth > shownDepth:
		return cmp.Or(quotedColumn(t), hidden)
	}
	var arguments []string
	for i, argument := range written(t) {
		if i == shownArguments {
			arguments = append(arguments, hidden)
			break
		}
		arguments = append(arguments, show(argument, pattern, depth+1))
	}
	isInfix := !word().MatchString(function) || slices.Contains([]string{"like", "div", "and", "or"}, function)
	switch {
	case !isInfix || len(arguments) != 2:
		arguments = slices.CompactFunc(arguments, func(a, b string) bool { return a == hidden && b == hidden })
		return function + "(" + strings.Join(arguments, ", ") + ")"
	case depth > 0:
		return "(" + strings.Join(arguments, " "+strings.ToUpper(function)+" ") + ")"
	}
	return strings.Join(arguments, " "+strings.ToUpper(function)+" ")
}

func appendColumns(columns []string, t *evidence.Term) []string {
	if t.Class == evidence.ColumnClass && t.Name != "" && len(columns) < keptColumns && !slices.Contains(columns, t.Name) {
		return append(columns, t.Name)
	}
	for _, argument := range t.Arguments {
		columns = appendColumns(columns, argument)
	}
	return columns
}

// Why words a reason for the user, without the setting that a fix has.
func Why(r evidence.Reason) string {
	if r.Text == noGPUVersion {
		return "the plugin has no GPU version of it"
	}
	text, _, _ := strings.Cut(r.Text, ". ")
	return text
}
