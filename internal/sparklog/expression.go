package sparklog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/phrases"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

const (
	hidden = "…"
	// A call is shown to this depth, with so many arguments, and so many of its columns are kept.
	shownDepth     = 2
	shownArguments = 4
	keptColumns    = 16
)

// argumentsAfterPattern is for the classes whose second argument is a date format, a regular expression or a zone.
func argumentsAfterPattern(class string) (count int, hasPattern bool) {
	pattern := spark.PatternOf(class)
	return pattern.After, pattern.Kind == spark.DateFormat || pattern.Kind == spark.Regexp || pattern.Kind == spark.Zone
}

// reasonsBesidePattern are those that a call gets whatever its pattern is, which then is data like any literal.
var reasonsBesidePattern = []string{"has been disabled", "is disabled", "timezone settings", "ANSI mode", " is not supported)"}

var (
	calledName = lazy.Regexp(`^([A-Za-z_]\w*|<lambda>)\(`)
	// Spark implements some functions by calling a method, which is named for them.
	invokedName   = lazy.Regexp(`^static_?invoke\((?:class (?:\w+\.)*)?(\w+)\$?(?:, \w+(?:\([^()]*\))?, |\.)(\w+)[,(]`)
	evaluatorName = lazy.Regexp(`^invoke\((?:\w+\.)*(\w+)Evaluator\b`)
	identifier    = lazy.Regexp(`^[A-Za-z_]\w*$`)
	// generatedColumn finds the names that Spark gives to what it computes below an operator.
	generatedColumn = lazy.Regexp(`^(?:_w\d|_we\d|_grouping|_gen_|_extract_|_common_expr|_nondeterministic|pythonUDF\d|CASE WHEN )|[()[]| I?LIKE `)
	quotedClass     = lazy.Regexp(`expression (\w+) `)
	quotedLiteral   = lazy.Regexp(`(expression Literal ).*?( \([^;]*Type| produces an unsupported )`)
)

// expression returns nil for what is no call.
func (n *expressionNode) expression(reasons string) *evidence.Expression {
	if m := match(reasons, "try_", tryReason); m != nil {
		n.tried = m[1]
	}
	function := n.function()
	if function == "" {
		return nil
	}
	e := &evidence.Expression{Class: strings.Clone(n.class), Function: safetext.Clean(function)}
	e.Keyword = cmp.Or(n.unit(), n.castType())
	e.Zone = n.zone()
	n.setContext(e)
	pattern := n.pattern(reasons)
	if pattern != nil {
		e.Pattern = safetext.Clean(pattern.text)
	}
	for _, child := range n.children[:min(len(n.children), keptColumns)] {
		argument := child.argument()
		// The plugin's own line for a literal does not show the spaces at its ends.
		argument.IsPattern = child == pattern && e.Pattern == child.text && !child.multiline &&
			(strings.Contains(n.text, ", "+child.text+",") || strings.HasSuffix(n.text, ", "+child.text+")"))
		if n.class == "Like" && len(e.Arguments) == 1 && child.isConcat() {
			for _, piece := range child.children[:min(len(child.children), keptColumns)] {
				e.Pieces = append(e.Pieces, piece.argument())
			}
		}
		e.Arguments = append(e.Arguments, argument)
	}
	e.Text = safetext.Clean(n.show(pattern, 0))
	e.Columns = n.appendColumns(nil, 0)
	return e
}

func (n *expressionNode) function() string {
	name := spark.FunctionOf(n.class)
	switch {
	case n.doubtful, spark.IsWrapper(n.class), strings.HasSuffix(n.class, "Exec"):
		return ""
	case n.tried != "":
		return n.tried
	case n.class == "GetTimestamp" && n.parent != nil && n.parent.castType() == "date":
		return "to_date"
	case name != "":
		return name
	case len(n.children) > 0 && strings.Contains(n.children[0].text, "(") && strings.HasPrefix(n.text, n.children[0].text):
		// It starts with an operand, which may be a literal.
		return ""
	}
	if m := invokedName().FindStringSubmatch(n.text); m != nil {
		return spark.FunctionOfMethod(m[1], m[2])
	}
	if m := evaluatorName().FindStringSubmatch(n.text); m != nil && n.class == "Invoke" {
		return spark.FunctionOfMethod(m[1], m[1])
	}
	switch m := calledName().FindStringSubmatch(n.text); {
	case m == nil:
		return ""
	case strings.Contains(n.class, "UD"), n.class == "":
		return m[1]
	default:
		// Spark prints its mathematical functions in capitals.
		return strings.ToLower(m[1])
	}
}

// infixOperator returns what stands between a class's operands, or "" for a function.
func infixOperator(class string) string {
	switch name := spark.FunctionOf(class); {
	case name == "like":
		return "LIKE"
	case name == "div", name != "" && !identifier().MatchString(name):
		return name
	}
	return ""
}

func (n *expressionNode) pattern(reasons string) *expressionNode {
	_, hasPattern := argumentsAfterPattern(n.class)
	if !hasPattern || len(n.children) < 2 || n.children[1].class != literalClass || phrases.ContainsAny(reasons, reasonsBesidePattern...) {
		return nil
	}
	// What follows a literal may be the rest of it, after a comma.
	if n.children[0].class == literalClass {
		return nil
	}
	return n.children[1]
}

func (n *expressionNode) castType() string {
	if n.class != castClass || len(n.children) != 1 {
		return ""
	}
	if m := castText().FindStringSubmatch(n.text); m != nil {
		return safetext.Clean(m[2])
	}
	return ""
}

// columnName is "" for a column of Spark's own, whose name can be an expression with its literals.
func (n *expressionNode) columnName() string {
	name := attributeID().ReplaceAllString(n.text, "")
	if n.class != columnClass || n.doubtful || generatedColumn().MatchString(name) {
		return ""
	}
	return safetext.Clean(name)
}

func (n *expressionNode) quotedColumn() string {
	name := n.columnName()
	if name == "" || identifier().MatchString(name) {
		return name
	}
	return "`" + strings.ReplaceAll(name, "`", "``") + "`"
}

func (n *expressionNode) argument() evidence.Argument {
	var casts []string
	for n.castType() != "" && strings.HasPrefix(n.text, "cast(") && len(casts) < maxExpressionDepth {
		casts = append(casts, n.castType())
		n = n.children[0]
	}
	slices.Reverse(casts)
	return evidence.Argument{
		Column:  n.quotedColumn(),
		Casts:   casts,
		Literal: n.class == literalClass,
		Trivial: n.trivial(),
	}
}

// show leaves out the casts of arguments, since most are Spark's own.
func (n *expressionNode) show(pattern *expressionNode, depth int) string {
	function := n.function()
	switch {
	case n == pattern && strings.Contains(n.text, "'"):
		return `"` + n.text + `"`
	case n == pattern:
		return "'" + n.text + "'"
	case function == "", depth > shownDepth:
		return cmp.Or(n.quotedColumn(), hidden)
	case n.castType() != "" && depth > 0:
		return n.children[0].show(nil, depth)
	case n.castType() != "":
		return function + "(" + n.children[0].show(nil, 1) + " as " + n.castType() + ")"
	}
	var arguments []string
	if unit := n.unit(); unit != "" {
		arguments = append(arguments, unit)
	}
	for _, child := range n.children[:min(len(n.children), shownArguments)] {
		arguments = append(arguments, child.show(pattern, depth+1))
	}
	if len(n.children) > shownArguments || n.children == nil && !strings.HasSuffix(n.text, "()") {
		arguments = append(arguments, hidden)
	}
	operator := infixOperator(n.class)
	switch {
	case operator == "" || len(arguments) != 2 || n.tried != "":
		arguments = slices.CompactFunc(arguments, func(a, b string) bool { return a == hidden && b == hidden })
		return function + "(" + strings.Join(arguments, ", ") + ")"
	case depth > 0 && infixOperator(n.parent.class) != "":
		return "(" + strings.Join(arguments, " "+operator+" ") + ")"
	}
	return strings.Join(arguments, " "+operator+" ")
}

func (n *expressionNode) appendColumns(columns []string, depth int) []string {
	if name := n.columnName(); name != "" && !slices.Contains(columns, name) {
		return append(columns, name)
	}
	for _, child := range n.children {
		if len(columns) < keptColumns && depth < maxExpressionDepth {
			columns = child.appendColumns(columns, depth+1)
		}
	}
	return columns
}

func (n *expressionNode) sortsColumn() bool {
	return n.class == "SortOrder" && len(n.children) == 1 && n.children[0].columnName() != ""
}

// withoutArguments rewords the reasons that quote the expression or an argument, with their literals, as in
// "input expression Cast cast(concat(a#1, secret) as binary) (BinaryType is not supported)".
func (n *expressionNode) withoutArguments(reasons string) string {
	if !strings.Contains(reasons, "expression ") {
		return reasons
	}
	// The class is the reason's, since that of an argument on the bridge is only a guess.
	for _, m := range quotedClass().FindAllStringSubmatch(reasons, keptColumns+1) {
		for _, quoted := range append([]*expressionNode{n}, n.children[:min(len(n.children), keptColumns)]...) {
			isColumn := m[1] == columnClass || m[1] != literalClass && quoted.class == columnClass || quoted.sortsColumn()
			if !isColumn && quoted.text != "" {
				reasons = strings.ReplaceAll(reasons, m[0]+quoted.text+" ", m[0]+hidden+" ")
			}
		}
	}
	// A literal with a comma, or in a CASE, is no argument that the bridge's text gives.
	return quotedLiteral().ReplaceAllString(reasons, "${1}"+hidden+"$2")
}
