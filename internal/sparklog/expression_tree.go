package sparklog

import (
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

const (
	literalClass = "Literal"
	castClass    = "Cast"
	// maxExpressionDepth is how far the text of an expression is taken apart.
	maxExpressionDepth = 8
)

// expressionNode is an expression of explain output. Its text has literals, with no quotes.
type expressionNode struct {
	class, text string
	// multiline says that the text had newlines, which now are spaces.
	multiline bool
	// doubtful says that the text may be a literal's, whatever it looks like.
	doubtful bool
	// tried is the function, such as try_add, that the plugin's reason names for an operator.
	tried    string
	parent   *expressionNode
	children []*expressionNode
}

// expressionTrees returns a node for each of an operator's lines. isColumn says what else is known to be a column.
func expressionTrees(lines []explainLine, isColumn func(text string) bool) []expressionNode {
	nodes := make([]expressionNode, len(lines))
	var open []int
	for i := range lines {
		text, _ := lines[i].split()
		nodes[i] = expressionNode{class: lines[i].class, text: text, multiline: lines[i].multiline}
		for len(open) > 0 && lines[open[len(open)-1]].indent >= lines[i].indent {
			open = open[:len(open)-1]
		}
		if len(open) > 0 {
			parent := &nodes[open[len(open)-1]]
			nodes[i].parent = parent
			parent.children = append(parent.children, &nodes[i])
		}
		open = append(open, i)
	}
	var sure map[string]bool
	for i := range lines {
		if !isKnownByText(&lines[i], &nodes[i]) {
			continue
		}
		if sure == nil {
			sure = sureColumns(lines, nodes)
		}
		if nodes[i].parseChildren(0) {
			nodes[i].doubt(func(text string) bool { return sure[text] || isColumn(text) })
		}
	}
	return nodes
}

// isKnownByText is for an expression whose arguments have no lines: below one on the bridge, the plugin prints nothing
// of what runs on the GPU.
func isKnownByText(l *explainLine, n *expressionNode) bool {
	return l.mark == '^' || l.mark == '!' && n.children == nil && !l.isOperator()
}

var (
	callText    = lazy.Regexp(`^([A-Za-z_]\w*)\((.*)\)$`)
	castText    = lazy.Regexp(`^(?:try_|ansi_)?cast\((.*) as ([a-z][\w<>:, ]*(?:\(\d+(?:,\d+)?\))?)\)$`)
	columnText  = lazy.Regexp(`^([\pL_][\pL\d_]*)#\d+L?$`)
	someColumn  = lazy.Regexp(`(?:^|[( ])([\pL_][\pL\d_]*)#\d+L?(?:$|[ ,).\[])`)
	attributeID = lazy.Regexp(`#\d+L?$`)
	// settingsText is what Spark prints after a call's arguments: its type, its zone, and whether it fails on errors.
	settingsText = lazy.Regexp(`(?:, Timestamp(?:NTZ)?Type(?:, \w+)?)?, Some\([^()]*\)(?:, \w+)*$`)
)

// parseChildren takes the arguments from the text, and reports whether it had any.
func (n *expressionNode) parseChildren(depth int) bool {
	if depth == maxExpressionDepth || n.class == columnClass || n.class == literalClass {
		return false
	}
	var arguments []string
	if cast := castText().FindStringSubmatch(n.text); cast != nil {
		arguments = cast[1:2]
	} else if call := callText().FindStringSubmatch(attributeID().ReplaceAllString(n.text, "")); call != nil {
		arguments = splitArguments(n.class, n.withoutSettings(call[2]))
	} else {
		arguments = splitOperands(n.class, n.text)
	}
	if arguments == nil {
		return false
	}
	n.children = nil
	for _, text := range arguments {
		child := &expressionNode{class: guessClass(text), text: text, multiline: n.multiline, parent: n}
		child.parseChildren(depth + 1)
		n.children = append(n.children, child)
	}
	return true
}

// flaggedClasses print whether they fail on errors after their arguments, and optionalClasses None for one that is left out.
var (
	flaggedClasses  = []string{"ArrayInsert", "Elt", "MakeDate", "NextDay", "UnBase64"}
	optionalClasses = []string{"MakeTimestamp", "Sequence"}
)

// withoutSettings leaves the arguments of the text between a call's brackets.
func (n *expressionNode) withoutSettings(text string) string {
	text = settingsText().ReplaceAllString(text, "")
	switch {
	case n.unit() != "":
		_, text, _ = strings.Cut(text, ", ")
	case slices.Contains(flaggedClasses, n.class):
		text = strings.TrimSuffix(strings.TrimSuffix(text, ", true"), ", false")
	case slices.Contains(optionalClasses, n.class):
		text = strings.TrimSuffix(text, ", None")
	}
	return text
}

// guessClass can take all that reads no column for a literal, since Spark has folded it into one.
func guessClass(text string) string {
	switch {
	case text == hidden:
		return ""
	case columnText().MatchString(text):
		return columnClass
	case !someColumn().MatchString(text):
		return literalClass
	case strings.HasPrefix(text, "lambdafunction("):
		return "LambdaFunction"
	case castText().MatchString(text):
		return castClass
	}
	return ""
}

// splitArguments keeps a pattern whole, whose commas and brackets mean nothing. Where it cannot be told from the
// arguments after it, they are all hidden.
func splitArguments(class, text string) []string {
	following, hasPattern := argumentsAfterPattern(class)
	var arguments []string
	for text != "" {
		argument, rest := cutOutsideBrackets(text, ", ")
		arguments = append(arguments, argument)
		if hasPattern && rest != "" && !someColumn().MatchString(rest) {
			return append(arguments, splitAfterPattern(rest, following)...)
		}
		text = rest
	}
	return arguments
}

func splitAfterPattern(text string, following int) []string {
	parts := strings.Split(text, ", ")
	last := len(parts) - following
	// One argument after it is a number. Of two, the first is text that may have commas too.
	if last < 1 || following > 1 && last > 1 {
		return []string{hidden}
	}
	return append([]string{strings.Join(parts[:last], ", ")}, parts[last:]...)
}

func splitOperands(class, text string) []string {
	operator := infixOperator(class)
	if operator == "" {
		return nil
	}
	if inner, enclosed := strings.CutPrefix(text, "("); enclosed {
		text = strings.TrimSuffix(inner, ")")
	}
	left, right := cutOutsideBrackets(text, " "+operator+" ")
	if right == "" {
		return nil
	}
	return []string{left, right}
}

func cutOutsideBrackets(text, separator string) (before, after string) {
	depth := 0
	for i := range len(text) {
		switch {
		case text[i] == '(', text[i] == '[':
			depth++
		case text[i] == ')', text[i] == ']':
			depth--
		case depth == 0 && strings.HasPrefix(text[i:], separator):
			return text[:i], text[i+len(separator):]
		}
	}
	return text, ""
}
