package sparkconf

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// word is one argument, or a variable's value.
type word struct {
	// value is the word after expansion, in which unresolved expansions stay as they were written. text is the word
	// quoted for a shell.
	value, text string
	at          evidence.Origin
	// unresolved says that value has such an expansion.
	unresolved bool
	// lineMarks say on which line each part of a variable's value was written.
	lineMarks []lineMark
}

type lineMark struct{ offset, line int }

func literal(value string, at evidence.Origin) word {
	return word{value: value, text: shellWord(value, false), at: at}
}

// textWord is an argument that no shell reads, though some other tool may fill it in.
func textWord(value string, at evidence.Origin) word {
	return word{at: at, unresolved: isPlaceholder(value)}.with(value)
}

// with returns the word with another value.
func (w word) with(value string) word {
	return word{value: value, text: shellWord(value, w.unresolved), at: w.at, unresolved: w.unresolved}
}

// from returns the rest of the word, with its variables as they were written if that can be cut at the same place.
func (w word) from(offset int) word {
	rest := w.with(w.value[offset:])
	if text, ok := strings.CutPrefix(w.text, w.value[:offset]); ok && strings.Contains(text, "$") && needsNoQuotes().MatchString(text) {
		rest.text = text
	}
	return rest
}

// tail is the word from an offset on, with the lines that its parts were written on.
func (w word) tail(offset int) word {
	rest := word{value: w.value[offset:], text: w.text, at: w.origin(offset), unresolved: w.unresolved}
	for _, m := range w.lineMarks {
		rest.lineMarks = append(rest.lineMarks, lineMark{max(m.offset-offset, 0), m.line})
	}
	return rest
}

func (w word) join(between string, next word) word {
	return word{value: w.value + between + next.value, text: w.text + strings.ReplaceAll(between, " ", `\ `) + next.text, at: w.at, unresolved: w.unresolved || next.unresolved}
}

func (w word) equal(other word) bool {
	return w.value == other.value && w.unresolved == other.unresolved
}

// origin returns the place where the byte at the offset was written.
func (w word) origin(offset int) evidence.Origin {
	at := w.at
	if i, _ := slices.BinarySearchFunc(w.lineMarks, offset+1, func(m lineMark, offset int) int { return m.offset - offset }); i > 0 {
		at.Line = w.lineMarks[i-1].line
	}
	return at
}

var (
	unquotedField = lazy.Regexp(`[^ \t\n]+`)
	inQuotes      = strings.NewReplacer(`"`, `\"`, `\`, `\\`)
)

// split returns the fields of an unquoted value.
func (w word) split() (fields []word) {
	for _, span := range unquotedField().FindAllStringIndex(w.value, -1) {
		value := w.value[span[0]:span[1]]
		fields = append(fields, word{value: value, at: w.origin(span[0]), unresolved: w.unresolved && strings.ContainsAny(value, "$`<{")})
	}
	return fields
}

// shellWord quotes a value as one shell word. If the value is unresolved, it uses double quotes so that the shell still
// expands it.
func shellWord(value string, unresolved bool) string {
	if !unresolved || value == "" {
		return safetext.ShellWord(value)
	}
	parsed, err := syntax.NewParser().Document(strings.NewReader(value))
	if err != nil || parsed == nil {
		return safetext.ShellWord(value)
	}
	var quoted strings.Builder
	done := 0
	for _, part := range parsed.Parts {
		start := int(part.Pos().Offset())
		end := int(part.End().Offset())
		if _, plain := part.(*syntax.Lit); !plain && done <= start && start <= end && end <= len(value) {
			quoted.WriteString(inQuotes.Replace(value[done:start]) + value[start:end])
			done = end
		}
	}
	return `"` + quoted.String() + inQuotes.Replace(value[done:]) + `"`
}
