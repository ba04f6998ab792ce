package sparkconf

import (
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// An expansion builds the arguments that one word of a script expands to. What cannot be known stays as it was written.
// The shell library's own expansion cannot do that.
type expansion struct {
	*script
	words []word
	// inWord says that more text goes onto the last of the words.
	inWord             bool
	hasUnresolvedSpace bool
}

func (s *script) source(n syntax.Node) string {
	end := min(int(n.End().Offset()), len(s.text))
	return decodePlaceholders.Replace(s.text[min(int(n.Pos().Offset()), end):end])
}

var needsNoQuotes = lazy.Regexp(`^(?:[\w.,:/=@+-]|\$[\w@*]|\$\{[\w@*\[\]]+\})*$`)

// fields expands one word of a command. If it becomes several, each keeps the line on which its text was written.
func (s *script) fields(w *syntax.Word) []word {
	if w == nil {
		return nil
	}
	e := expansion{script: s}
	e.parts(w.Parts, false, true)
	source := strings.TrimSuffix(s.source(w), "\\\n")
	for i := range e.words {
		switch field := &e.words[i]; {
		case len(e.words) == 1 && !strings.Contains(source, "\n"):
			field.text = source
			field.at = s.at(w)
		case field.unresolved && !strings.Contains(source, `"`) && needsNoQuotes().MatchString(field.value):
			field.text = field.value
		default:
			field.text = shellWord(field.value, field.unresolved)
		}
	}
	return e.words
}

// expandAssignment expands the value of an assignment, which a shell does not split, and appends it to old. The result
// is not usable if it has a space inside an unresolved expansion such as $(ls *.jar), because splitting it later would
// go wrong.
func (s *script) expandAssignment(old word, w *syntax.Word) (value word, usable bool) {
	e := expansion{script: s}
	e.write(old)
	if w != nil {
		e.parts(w.Parts, false, false)
	}
	more := e.words[1:]
	e.words = e.words[:1:1]
	e.inWord = true
	for _, element := range more {
		e.write(word{value: " ", at: element.at})
		e.write(element)
	}
	return e.words[0], !e.hasUnresolvedSpace
}

var (
	escaped         = lazy.Regexp(`(?s)\\(.)`)
	escapedInQuotes = lazy.Regexp("\\\\([$`\"\\\\])")
)

func (e *expansion) write(w word) {
	if !e.inWord {
		e.words = append(e.words, word{at: w.at})
		e.inWord = true
	}
	last := &e.words[len(e.words)-1]
	if w.lineMarks == nil {
		w.lineMarks = []lineMark{{0, w.at.Line}}
	}
	for _, m := range w.lineMarks {
		if n := len(last.lineMarks); n == 0 || last.lineMarks[n-1].line != m.line {
			last.lineMarks = append(last.lineMarks, lineMark{len(last.value) + m.offset, m.line})
		}
	}
	// Appending copies the word so far, so a word of very many parts would take quadratic time.
	if e.budget -= len(last.value) / 64; e.budget < -4*MaxSize {
		e.err = fmt.Errorf("the word at line %d is made of too many parts", last.at.Line)
		return
	}
	last.value += w.value
	last.unresolved = last.unresolved || w.unresolved
}

// text writes literal text that starts at the place.
func (e *expansion) text(text string, at evidence.Origin, escapes lazy.Pattern) {
	for line := range strings.SplitAfterSeq(text, "\n") {
		if escapes != nil {
			line = escapes().ReplaceAllString(strings.TrimSuffix(line, "\\\n"), "$1")
		}
		restored := decodePlaceholders.Replace(line)
		e.write(word{value: restored, at: at, unresolved: restored != line})
		if e.evalLine == 0 {
			at.Line++
		}
	}
}

func (e *expansion) writeUnresolved(n syntax.Node) {
	e.hasUnresolvedSpace = e.hasUnresolvedSpace || strings.ContainsAny(e.source(n), " \t\n")
	e.write(word{value: e.source(n), at: e.at(n), unresolved: true})
}

func (e *expansion) parts(parts []syntax.WordPart, quoted, split bool) {
	for _, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit:
			escapes := escaped
			if quoted {
				escapes = escapedInQuotes
			}
			e.text(p.Value, e.at(p), escapes)
		case *syntax.SglQuoted:
			e.text(p.Value, e.at(p), nil)
		case *syntax.DblQuoted:
			if len(p.Parts) == 0 {
				e.write(word{at: e.at(p)})
			}
			e.parts(p.Parts, true, false)
		case *syntax.ParamExp:
			e.parameter(p, quoted, split)
		case *syntax.CmdSubst:
			// `# text` is how a comment is put between continued lines.
			if len(p.Stmts) > 0 && !e.joinedArray(p, split) {
				e.writeUnresolved(p)
			}
		default:
			e.writeUnresolved(part)
		}
	}
}

var arrayJoin = lazy.Regexp(`^\$\(\s*IFS=["']?([^"'\s])["']?\s*;\s*echo "\$\{(\w+)\[\*\]\}"\s*\)$`)

// joinedArray expands $(IFS=,; echo "${NAME[*]}"), the shell's way to make a list of an array, and reports whether it could.
func (e *expansion) joinedArray(command *syntax.CmdSubst, split bool) bool {
	m := arrayJoin().FindStringSubmatch(e.source(command))
	if m == nil || e.variables[m[2]] == nil || e.budget < 0 {
		return false
	}
	for i, item := range e.variables[m[2]] {
		if i > 0 {
			e.write(word{value: m[1], at: item.at})
		}
		e.budget -= len(item.value) + 16*(len(item.lineMarks)+1)
		e.value(item, split)
	}
	return true
}

func (e *expansion) parameter(p *syntax.ParamExp, quoted, split bool) {
	if !e.canFollow(p) {
		e.writeUnresolved(p)
		return
	}
	values, known := e.variables[p.Param.Value]
	isNull := len(values) == 0 || len(values) == 1 && values[0].value == ""
	for _, value := range values {
		e.budget -= len(value.value) + 16*(len(value.lineMarks)+1)
	}
	switch {
	// If the script has set the variable to something unknown, its default does not apply.
	case e.budget < 0, !known && e.assigned[p.Param.Value]:
		e.writeUnresolved(p)
	case p.Exp != nil && len(p.Exp.Word.Parts) > 0 && (!known || isNull && p.Exp.Op == syntax.DefaultUnsetOrNull):
		e.expandDefault(p.Exp.Word, quoted, split)
	case !known:
		e.writeUnresolved(p)
	default:
		for i, value := range values {
			e.inWord = e.inWord && i == 0
			e.value(value, split)
		}
	}
}

// canFollow reports whether p can be resolved: it must be a whole variable or array, with or without a default, and not
// one of the script's arguments.
func (e *expansion) canFollow(p *syntax.ParamExp) bool {
	if p.Param == nil || !syntax.ValidName(p.Param.Value) || p.Length || p.Excl || p.Slice != nil || p.Repl != nil {
		return false
	}
	isDefault := p.Exp != nil && p.Exp.Word != nil && (p.Exp.Op == syntax.DefaultUnset || p.Exp.Op == syntax.DefaultUnsetOrNull)
	return (p.Exp == nil || isDefault) && (p.Index == nil || strings.ContainsAny(e.source(p.Index), "@*"))
}

// expandDefault expands the default in ${NAME:-default}, which is split like a variable unless it has quotes of its own.
func (e *expansion) expandDefault(w *syntax.Word, quoted, split bool) {
	if split && !strings.ContainsAny(e.source(w), `"'`) {
		if value, usable := e.expandAssignment(word{at: e.at(w)}, w); usable {
			e.value(value, true)
			return
		}
	}
	e.parts(w.Parts, quoted, split)
}

func (e *expansion) value(w word, split bool) {
	if !split {
		e.write(w)
		return
	}
	for i, field := range w.split() {
		e.inWord = e.inWord && i == 0 && strings.HasPrefix(w.value, field.value)
		e.write(field)
	}
	e.inWord = e.inWord && strings.TrimRight(w.value, " \t\n") == w.value
}
