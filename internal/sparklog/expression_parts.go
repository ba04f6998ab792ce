package sparklog

import (
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/phrases"
)

// This file reads what a rewrite needs to know of a call besides its arguments. None of it is the user's data.

var (
	unitText = lazy.Regexp(`^timestamp(?:diff|add)\(([A-Za-z]+), `)
	// zoneText is the session's time zone, which Spark prints after a call's arguments.
	zoneText = lazy.Regexp(`, Some\(([\w/:+-]+)\)(?:, \w+)*\)$`)
	// tryReason names a function that Spark prints as a plain operator.
	tryReason = lazy.Regexp(`\b(try_(?:add|subtract|multiply|divide|mod)) is not supported`)
	anyID     = lazy.Regexp(`#\d+L?`)
)

// trivialLiterals say nothing of the data.
var trivialLiterals = []string{"1", "-1", "%", "UTF-8"}

// naturalOrder is how Spark prints the comparator of an array_sort that was given none, without its ids.
const naturalOrder = "lambdafunction(if ((isnull(lambda left) AND isnull(lambda right))) 0 else if (isnull(lambda left)) 1 " +
	"else if (isnull(lambda right)) -1 else if ((lambda left < lambda right)) -1 else if ((lambda left > lambda right)) 1 else 0, "

func (n *expressionNode) unit() string {
	if m := unitText().FindStringSubmatch(n.text); m != nil && strings.HasPrefix(n.class, "Timestamp") {
		return strings.ToUpper(m[1])
	}
	return ""
}

// zone passes over the classes that end in an optional argument of the user's.
func (n *expressionNode) zone() string {
	if m := zoneText().FindStringSubmatch(n.text); m != nil && !strings.HasPrefix(n.class, "StringTrim") {
		return strings.Clone(m[1])
	}
	return ""
}

func (n *expressionNode) trivial() string {
	switch {
	case n.class == "LambdaFunction" && strings.HasPrefix(anyID().ReplaceAllString(n.text, ""), naturalOrder):
		return evidence.NaturalOrder
	case n.class != literalClass:
		return ""
	// The plugin's own line for a literal does not show the spaces at its ends.
	case !strings.Contains(n.parent.text, " "+n.text+",") && !strings.Contains(n.parent.text, "("+n.text+",") &&
		!strings.HasSuffix(n.parent.text, ", "+n.text+")"):
		return ""
	case n.text == "" && !strings.Contains(n.parent.text, "  ,"):
		return "''"
	}
	if i := slices.Index(trivialLiterals, strings.ToUpper(n.text)); i >= 0 {
		return trivialLiterals[i]
	}
	return ""
}

func (n *expressionNode) isConcat() bool {
	return n.class == "Concat" || n.class == "" && strings.HasPrefix(n.text, "concat(")
}

// setContext says in what kind of aggregate a call is, if in any. An operator's keys come before its aggregates.
func (n *expressionNode) setContext(e *evidence.Expression) {
	aggregate := n.parent
	if aggregate == nil || aggregate.class != "AggregateExpression" {
		return
	}
	e.Qualified = phrases.ContainsAny(aggregate.text, "(distinct ", ") FILTER (")
	switch above := aggregate.parent; {
	case above == nil:
	case above.class == "WindowExpression":
		e.Windowed = true
		e.Ordered = phrases.ContainsAny(above.text, " ASC NULLS ", " DESC NULLS ")
	default:
		e.Ungrouped = above.children[0].class == aggregate.class
	}
}
