package program

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

type nodeKind uint8

const (
	nameNode nodeKind = iota + 1
	numberNode
	stringNode
	operatorNode
	groupNode
	// A string is made of text, and of the expressions in it.
	textPiece
	expressionPiece
)

// A node is a token, or a pair of brackets with all that is between them.
type node struct {
	kind nodeKind
	// text is a string's quote, and a group's opening bracket.
	text string
	// children are a group's nodes, or the pieces of a string.
	children []node
	line     int
	// startsLine is false after a backslash, which sets continued on the node before it.
	startsLine, continued bool
	indent                int
}

func (n node) is(texts ...string) bool {
	return (n.kind == nameNode || n.kind == operatorNode) && slices.Contains(texts, n.text)
}

func (n node) isGroup(bracket string) bool { return n.kind == groupNode && n.text == bracket }

// at returns a node, or the zero one past either end.
func at(nodes []node, i int) node {
	if i < 0 || i >= len(nodes) {
		return node{}
	}
	return nodes[i]
}

// index finds the first keyword or operator that is outside all brackets, or returns -1.
func index(nodes []node, texts ...string) int {
	for i, n := range nodes {
		if n.is(texts...) && !at(nodes, i-1).is(".") {
			return i
		}
	}
	return -1
}

// split cuts at each separator, and leaves out what is empty.
func split(nodes []node, separators ...string) (parts [][]node) {
	for len(nodes) > 0 {
		end := index(nodes, separators...)
		if end < 0 {
			return append(parts, nodes)
		}
		if end > 0 {
			parts = append(parts, nodes[:end])
		}
		nodes = nodes[end+1:]
	}
	return parts
}

type tokenizer struct {
	text     string
	language Language
	line     int
	// indent is that of the current line, and startsLine says that it has no token yet.
	indent     int
	startsLine bool
	unclosed   int
	tooDeep    bool
}

var (
	closers      = map[string]string{"(": ")", "[": "]", "{": "}"}
	operators    = []string{"**", "==", "!=", "<=", ">=", "+=", "-=", "*=", "/=", "%=", "|=", ":=", "->", "<-", "=>", "++=", "++"}
	stringPrefix = lazy.Regexp(`^(?i:[rbuft]{1,2})$`)
	// A quote in Scala may also start a symbol, which has no end.
	character = lazy.Regexp(`^'(?:\\.[^']{0,4}|[^'\\])'`)
)

// nodes reads up to the closing bracket.
func (t *tokenizer) nodes(closer string, depth int) (nodes []node) {
	opened := t.line
	for t.text != "" {
		if t.skipSpace() {
			continue
		}
		if rest, ok := strings.CutPrefix(t.text, `\`); ok {
			t.text = strings.TrimLeft(rest, " \t")
			if strings.HasPrefix(t.text, "\n") && nodes != nil {
				t.advance(1)
				nodes[len(nodes)-1].continued = true
			}
			continue
		}
		n := node{line: t.line, startsLine: t.startsLine, indent: t.indent}
		t.startsLine = false
		t.token(&n)
		switch {
		case n.is(closer):
			return nodes
		case n.is("(", "[", "{") && depth == maxDepth:
			t.tooDeep = true
			t.text = ""
		case n.is("(", "[", "{"):
			n.kind = groupNode
			n.children = t.nodes(closers[n.text], depth+1)
		}
		nodes = append(nodes, n)
	}
	if closer != "" {
		t.unclosed = cmp.Or(t.unclosed, opened)
	}
	return nodes
}

func (t *tokenizer) advance(n int) string {
	taken := t.text[:min(n, len(t.text))]
	t.text = t.text[len(taken):]
	t.line += strings.Count(taken, "\n")
	return taken
}

// until returns the length of the text before the end, which is all of it if there is none.
func (t *tokenizer) until(end string) int {
	before, _, _ := strings.Cut(t.text, end)
	return len(before)
}

// skipSpace passes over one space or comment, and reports whether there was one.
func (t *tokenizer) skipSpace() bool {
	switch {
	case t.text[0] == '\n':
		t.advance(1)
		t.startsLine = true
		t.indent = 0
	case t.text[0] <= ' ':
		t.advance(1)
		if t.startsLine {
			t.indent++
		}
	case t.language == Python && t.text[0] == '#', t.language != Python && strings.HasPrefix(t.text, "//"):
		t.advance(t.until("\n"))
	case t.language != Python && strings.HasPrefix(t.text, "/*"):
		t.advance(t.until("*/") + 2)
	default:
		return false
	}
	return true
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isNameStart(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c >= 0x80 }

func wordLength(text string, dots bool) (n int) {
	for n < len(text) && (isNameStart(text[n]) || isDigit(text[n]) || dots && text[n] == '.' && (n+1 == len(text) || !isNameStart(text[n+1]))) {
		n++
	}
	return n
}

func (t *tokenizer) atQuote() bool {
	return strings.HasPrefix(t.text, `"`) || t.language == Python && strings.HasPrefix(t.text, "'")
}

func (t *tokenizer) token(n *node) {
	switch c := t.text[0]; {
	case t.atQuote():
		t.quoted(n, "")
	case isDigit(c), c == '.' && len(t.text) > 1 && isDigit(t.text[1]):
		n.kind = numberNode
		n.text = t.advance(wordLength(t.text, true))
	case isNameStart(c):
		n.kind = nameNode
		n.text = t.advance(wordLength(t.text, false))
		if t.atQuote() && (t.language == Scala || stringPrefix().MatchString(n.text)) {
			t.quoted(n, strings.ToLower(n.text))
		}
	case c == '\'':
		n.kind = operatorNode
		n.text = t.advance(max(len(character().FindString(t.text[:min(len(t.text), 10)])), 1))
	default:
		length := 1
		for _, operator := range operators {
			if strings.HasPrefix(t.text, operator) {
				length = max(length, len(operator))
			}
		}
		n.kind = operatorNode
		n.text = t.advance(length)
	}
}

var escaped = map[string]string{`\n`: "\n", `\t`: "\t", `\\`: `\`, `\"`: `"`, `\'`: `'`, "\\\n": ""}

// quoted reads a string, whose prefix has been read.
func (t *tokenizer) quoted(n *node, prefix string) {
	n.kind = stringNode
	n.text = t.text[:1]
	end := n.text
	if triple := strings.Repeat(end, 3); strings.HasPrefix(t.text, triple) {
		end = triple
	}
	t.advance(len(end))
	hasEscapes := t.language != Scala || len(end) == 1
	var text strings.Builder
	for t.text != "" && !strings.HasPrefix(t.text, end) && (len(end) > 1 || t.text[0] != '\n') {
		if t.text[0] == '\\' && hasEscapes {
			sequence := t.advance(2)
			if meant, known := escaped[sequence]; known && !strings.Contains(prefix, "r") {
				sequence = meant
			}
			text.WriteString(sequence)
		} else if expression, found := t.interpolation(prefix); found {
			n.children = append(n.children, node{kind: textPiece, text: text.String()}, node{kind: expressionPiece, text: expression})
			text.Reset()
		} else {
			text.WriteString(t.advance(1))
		}
	}
	n.children = append(n.children, node{kind: textPiece, text: text.String()})
	if !strings.HasPrefix(t.text, end) {
		t.unclosed = cmp.Or(t.unclosed, n.line)
		return
	}
	// In Scala, quotes just before the last three are the string's own.
	for t.language == Scala && len(end) > 1 && strings.HasPrefix(t.text[1:], end) {
		t.advance(1)
	}
	t.advance(len(end))
}

// interpolation reads Python's {expression}, or Scala's $name or ${expression}, if one starts here. Of a doubled sign it
// reads the first half.
func (t *tokenizer) interpolation(prefix string) (expression string, found bool) {
	inPython := t.language == Python && strings.ContainsAny(prefix, "ft")
	inScala := t.language == Scala && prefix != ""
	switch {
	case inPython && (strings.HasPrefix(t.text, "{{") || strings.HasPrefix(t.text, "}}")), inScala && strings.HasPrefix(t.text, "$$"):
		t.advance(1)
		return "", false
	case inScala && t.text[0] == '$':
		t.advance(1)
		if !strings.HasPrefix(t.text, "{") {
			return t.advance(wordLength(t.text, false)), true
		}
	case !inPython || t.text[0] != '{':
		return "", false
	}
	length := 1
	for open := 1; open > 0 && length < len(t.text); length++ {
		switch t.text[length] {
		case '{':
			open++
		case '}':
			open--
		}
	}
	return strings.Trim(t.advance(length), "{} "), true
}
