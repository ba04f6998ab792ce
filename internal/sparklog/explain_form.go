package sparklog

import (
	"slices"
	"strings"
	"unicode"
)

// explainForm has the places of the parts of a line such as "  !Exec <ProjectExec> cannot run on GPU because …". It is zero
// for any other line.
type explainForm struct {
	mark, bracket, rest int32
	// verdictFrom and verdictTo are what findVerdict gives for the rest.
	verdictFrom, verdictTo int32
}

func (f explainForm) isExplain() bool { return f.rest > 0 }

func (f explainForm) endsWithVerdict(text string) bool {
	return f.isExplain() && f.verdictFrom >= 0 && int(f.rest+f.verdictTo) == len(text)
}

func explainFormOf(text string) explainForm {
	// Searching for one byte is several times as fast.
	bracket := strings.IndexByte(text, '<') - 1
	if bracket == -1 || bracket >= 0 && text[bracket] != ' ' {
		bracket = strings.Index(text, " <")
	}
	if bracket < 0 {
		return explainForm{}
	}
	// A log prefix may stand before the indentation, so the mark is found from the bracket.
	mark := bracket - 1
	for mark >= 0 && isInKind(text[mark]) {
		mark--
	}
	if mark < 0 || strings.IndexByte(marks, text[mark]) < 0 || !slices.Contains(kinds, text[mark+1:bracket]) {
		return explainForm{}
	}
	class := text[bracket+len(" <"):]
	end := strings.IndexByte(class, '>')
	if end < 0 || !isClass(class[:end]) {
		return explainForm{}
	}
	rest := class[end+1:]
	from, to := findVerdict(rest)
	//nolint:gosec // No line is longer than maxLine.
	return explainForm{mark: int32(mark), bracket: int32(bracket), rest: int32(len(text) - len(rest)), verdictFrom: int32(from), verdictTo: int32(to)}
}

// explainLine is for a line that has the form.
func (l *line) explainLine() explainLine {
	form := l.explain
	start := int(form.mark)
	for start > 0 && l.text[start-1] == ' ' {
		start--
	}
	// One space may be the end of a log prefix; a level is two.
	indent := (int(form.mark) - start) / 2
	return explainLine{
		prefix:      l.text[:int(form.mark)-2*indent],
		indent:      indent,
		mark:        l.text[form.mark],
		kind:        l.text[form.mark+1 : form.bracket],
		class:       l.text[int(form.bracket)+len(" <") : form.rest-1],
		rest:        l.text[form.rest:],
		origin:      l.at,
		verdictFrom: int(form.verdictFrom),
		verdictTo:   int(form.verdictTo),
	}
}

func isInKind(b byte) bool { return b == '_' || 'a' <= b|0x20 && b|0x20 <= 'z' }

// isClass reports whether name can be a Scala class name. Such a name is safe to show without cleaning.
func isClass(name string) bool {
	for _, r := range name {
		isPlainLetter := 'a' <= r|0x20 && r|0x20 <= 'z'
		if !isPlainLetter && r != '$' && r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return false
		}
	}
	return name != "" && len(name) <= maxName
}
