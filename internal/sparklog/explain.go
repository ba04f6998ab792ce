package sparklog

import (
	"slices"
	"strings"
	"unicode"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
)

const (
	// marks start a line: *, on the GPU; ! and $, on the CPU; @, held back; #, dropped; ^, over the CPU bridge.
	marks   = "*!$@#^"
	refusal = "Can't replace any part of this plan due to: "
	digits  = "0123456789"
)

var (
	// The kind is empty for a class that the plugin has no rule for.
	kinds    = []string{"Exec", "Expression", "Input", "Output", "Partitioning", "Command", "NOT_FOUND", ""}
	verdicts = []string{
		"cannot run on GPU because ", "will run on GPU via CPU bridge because ",
		"will run on GPU", "could run on GPU", "could not block GPU acceleration",
	}
)

// explainParser gathers the plugin's explain output. Each operator's line is followed by those of its scans,
// partitioning and expressions, and then by its children's, so the last operator seen owns any other line.
type explainParser struct {
	store *blockStore

	open []explainLine
	// size is that of the open block's text. Past its limits the block is spoilt, and only its last line is held.
	size   int
	spoilt bool
	// unfinished counts the lines of an expression whose verdict has not come yet, and literal joins them.
	unfinished int
	literal    strings.Builder
}

type explainLine struct {
	indent      int
	mark        byte
	kind, class string
	rest        string
	origin      evidence.Origin
}

func (l *explainLine) isOperator() bool {
	return l.kind == "Exec" || (l.kind == "" || l.kind == "NOT_FOUND") && strings.HasSuffix(l.class, "Exec")
}

// split returns the expression's text and the reasons after the verdict, if there is one yet.
func (l *explainLine) split() (text, reasons string) {
	for _, verdict := range verdicts {
		if text, reasons, ok := strings.Cut(l.rest, verdict); ok {
			return strings.TrimSpace(text), reasons
		}
	}
	return l.rest, ""
}

func (e *explainParser) isOpen() bool { return len(e.open) > 0 }

// line takes a line that is not blank, and reports whether it was explain output.
func (e *explainParser) line(l *line) bool {
	parsed, ok := parseExplainLine(l.text, l.at)
	var added string
	switch {
	case ok:
		if parsed.indent == 0 && parsed.isOperator() {
			e.close()
		}
		if e.spoilt {
			e.forget()
		}
		e.open, e.unfinished, added = append(e.open, parsed), 0, parsed.rest
	case e.unfinished > 0 && e.unfinished < maxLiteralLines && !layout().MatchString(head(l.text, maxTaskLine)):
		added = e.goOn(l.text)
	default:
		if e.close(); !l.is(aboutRefusal) {
			return false
		}
		_, reason, _ := strings.Cut(l.text, refusal)
		e.store.addRefusal(reason, l.at)
		return true
	}
	if e.size += len(l.text); e.size > maxBlockBytes || len(e.open) > maxBlockLines {
		e.lose(l.at)
	}
	if e.unfinished++; containsAny(added, verdicts) {
		e.unfinished = 0
	}
	return true
}

// goOn adds a line to the last expression's text, and returns the part of that in which a verdict can be new.
func (e *explainParser) goOn(text string) string {
	const longerThanVerdicts = 50
	if e.spoilt {
		return text
	}
	last := &e.open[len(e.open)-1]
	from := max(len(last.rest)-longerThanVerdicts, 0)
	if e.unfinished == 1 {
		e.literal.Reset()
		e.literal.WriteString(last.rest)
	}
	e.literal.WriteString(" " + text)
	last.rest = e.literal.String()
	return last.rest[from:]
}

// lose gives up the open block, or one that cannot be seen.
func (e *explainParser) lose(at evidence.Origin) {
	if !e.spoilt {
		e.store.lose(at)
	}
	e.spoilt = e.isOpen()
}

// close ends the open block.
func (e *explainParser) close() {
	if !e.isOpen() {
		return
	}
	if !e.spoilt {
		e.store.add(e.open)
	}
	e.forget()
	e.size, e.spoilt, e.unfinished = 0, false, 0
}

func (e *explainParser) forget() {
	clear(e.open)
	e.open = e.open[:0]
}

func parseExplainLine(text string, at evidence.Origin) (explainLine, bool) {
	// Searching for one byte is several times as fast.
	if strings.IndexByte(text, '<') < 0 {
		return explainLine{}, false
	}
	bracket := strings.Index(text, " <")
	if bracket < 0 {
		return explainLine{}, false
	}
	// A log prefix may stand before the indentation, so the mark is found from the bracket.
	markAt := strings.LastIndexAny(text[:bracket], marks)
	class, rest, closed := strings.Cut(text[bracket+2:], ">")
	if markAt < 0 || !closed || !slices.Contains(kinds, text[markAt+1:bracket]) || !isClass(class) {
		return explainLine{}, false
	}
	// One space may be the end of a log prefix; a level is two.
	indent := (markAt - len(strings.TrimRight(text[:markAt], " "))) / 2
	return explainLine{indent, text[markAt], text[markAt+1 : bracket], class, rest, at}, true
}

// isClass is true of what can be a Scala class's name. That needs no cleaning.
func isClass(name string) bool {
	return name != "" && len(name) <= maxName && !strings.ContainsFunc(name, func(r rune) bool {
		return r != '$' && r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
}
