package sparklog

import (
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
)

const (
	// marks start a line: *, on the GPU; ! and $, on the CPU; @, held back; #, dropped; ^, over the CPU bridge.
	marks   = "*!$@#^"
	refusal = "Can't replace any part of this plan due to: "
	// explainLogger logs each block as one message, whose first line is empty.
	explainLogger = "GpuOverrides"
	digits        = "0123456789"
)

var (
	// The kind is empty for a class that the plugin has no rule for.
	kinds    = []string{"Exec", "Expression", "Input", "Output", "Partitioning", "Command", "NOT_FOUND", ""}
	verdicts = []string{
		"cannot run on GPU because ", "will run on GPU via CPU bridge because ",
		// These are for Python's functions, and the operators that call them.
		"blocks running on GPU because ", "cannot run even partially on the GPU because ",
		"will run on GPU", "could run on GPU", "will partially run on GPU", "could partially run on GPU",
		"will not block GPU acceleration", "could not block GPU acceleration", "NOT EVALUATED FOR GPU YET",
	}
)

// explainParser collects the plugin's explain output into blocks, one for each plan. An operator's line is followed by
// the lines of its scans, partitioning and expressions, and then by its children. So every line that is not an operator
// belongs to the last operator seen.
type explainParser struct {
	store *blockStore

	open []explainLine
	// size is the length of the open block's text. Once the block is over a limit it is discarded, and only its last
	// line is kept, to see where it ends.
	size      int
	discarded bool
	// An expression spans several lines if a literal in it has newlines. literalLines counts them until the verdict
	// ("will run on GPU") arrives, and literal joins them.
	literalLines int
	literal      strings.Builder
	// interrupted and afterBlank say what has come since the last line of explain output.
	interrupted, afterBlank bool
	// inBatch says that a batch was running as the open block began. A block is closed only by the next.
	batches openBatches
	inBatch bool

	layoutCheck
	wraps wrapCheck
}

type explainLine struct {
	// prefix is what a scheduler or kubectl has put before the indentation.
	prefix      string
	indent      int
	mark        byte
	kind, class string
	rest        string
	origin      evidence.Origin
	// multiline says that rest was joined from several lines.
	multiline bool
	// verdictFrom and verdictTo are what findVerdict gives for rest, or both 0 where that has not been asked.
	verdictFrom, verdictTo int
}

func (l *explainLine) setRest(rest string) {
	l.rest = rest
	l.verdictFrom = 0
	l.verdictTo = 0
}

// verdict returns where in rest the verdict is. from is negative if there is none.
func (l *explainLine) verdict() (from, to int) {
	if l.verdictFrom == 0 && l.verdictTo == 0 {
		l.verdictFrom, l.verdictTo = findVerdict(l.rest)
	}
	return l.verdictFrom, l.verdictTo
}

func (l *explainLine) isOperator() bool {
	return l.kind == "Exec" || (l.kind == "" || l.kind == "NOT_FOUND") && strings.HasSuffix(l.class, "Exec")
}

// split returns the expression's text and the reasons after the verdict, if there is one yet.
func (l *explainLine) split() (text, reasons string) {
	from, to := l.verdict()
	if from < 0 {
		return l.rest, ""
	}
	return strings.TrimSpace(l.rest[:from]), l.rest[to:]
}

// verdictWord is in every verdict, once.
const verdictWord = "GPU"

// wordInVerdicts is where each of the verdicts has the verdictWord.
var wordInVerdicts = func() (offsets []int) {
	for _, verdict := range verdicts {
		offsets = append(offsets, strings.Index(verdict, verdictWord))
	}
	return offsets
}()

// findVerdict returns where a text has the first of the verdicts that it has at all, or -1.
func findVerdict(text string) (from, to int) {
	from = -1
	better := verdicts
	for at := 0; len(better) > 0; at += len(verdictWord) {
		next := strings.Index(text[at:], verdictWord)
		if next < 0 {
			break
		}
		at += next
		for i, verdict := range better {
			if start := at - wordInVerdicts[i]; start >= 0 && text[start] == verdict[0] && strings.HasPrefix(text[start:], verdict) {
				from = start
				to = start + len(verdict)
				better = better[:i]
				break
			}
		}
	}
	return from, to
}

func (e *explainParser) isOpen() bool { return len(e.open) > 0 }

func (e *explainParser) last() *explainLine { return &e.open[len(e.open)-1] }

func (e *explainParser) isInBlock() bool { return e.isOpen() && !e.interrupted }

func (e *explainParser) isInLiteral() bool { return e.literalLines > 0 }

func (e *explainParser) blankLine() { e.afterBlank = true }

// line takes a line that is not blank, and reports whether it was explain output.
func (e *explainParser) line(l *line) bool {
	defer e.wraps.measure(l.text)
	var verdictAt int
	switch {
	case l.explain.isExplain():
		parsed := l.explainLine()
		verdictAt, _ = parsed.verdict()
		e.add(&parsed)
	case e.isInBlock() && e.last().prefix != "" && strings.TrimSpace(withoutPrefix(l.text+" ", e.last().prefix)) == "":
		e.blankLine()
		return true
	case e.isInLiteral() && e.literalLines < maxLiteralLines && !l.is(aboutExplain) && !logPrefix().MatchString(truncate(l.text, maxTaskLine)):
		verdictAt, _ = findVerdict(e.continueLiteral(withoutPrefix(l.text, e.last().prefix)))
	case l.is(aboutRefusal):
		e.closeBlock()
		e.pendingHeader = evidence.Origin{}
		_, reason, _ := strings.Cut(l.text, refusal)
		e.store.addRefusal(reason, l.at)
		return true
	default:
		e.otherLine(l)
		return false
	}
	e.interrupted = false
	e.afterBlank = false
	if e.size += len(l.text); e.size > maxBlockBytes || len(e.open) > maxBlockLines {
		e.discardBlock(l.at)
	}
	e.literalLines++
	if verdictAt >= 0 {
		e.literalLines = 0
	}
	return true
}

func (e *explainParser) add(l *explainLine) {
	e.checkLine(l)
	if l.indent == 0 && l.isOperator() || e.interrupted && !e.resumes(l) {
		e.closeBlock()
	}
	if e.discarded {
		e.clearLines()
	}
	if !e.isOpen() {
		e.inBatch = e.batches > 0
	}
	e.open = append(e.open, *l)
	e.pendingHeader = evidence.Origin{}
}

// resumes reports whether a line can go on with a block that other text has interrupted: the rest of a reason, or
// another process's output.
func (e *explainParser) resumes(l *explainLine) bool {
	return e.isOpen() && l.indent > e.open[0].indent && l.indent <= e.last().indent+1
}

func (e *explainParser) otherLine(l *line) {
	e.endLiteral()
	if e.isInBlock() && !e.afterBlank && !logPrefix().MatchString(truncate(l.text, maxTaskLine)) {
		e.wraps.addBreak(e.last(), withoutPrefix(l.text, e.last().prefix))
	}
	e.interrupted = true
	e.sinceHeader++
	if l.is(aboutBatch) {
		e.batches.line(l.text)
	}
	if l.is(aboutVerdict) {
		e.markGarbled(brokenLine, l.at)
	}
	if l.is(aboutExplain) {
		e.closeBlock()
		e.checkHeader(l)
	}
}

// finish is called at the end of the log, where the last line may be only half written.
func (e *explainParser) finish() {
	e.closeBlock()
	if e.pendingHeader.Seen() && e.sinceHeader > 0 {
		e.markGarbled(linesMissing, e.pendingHeader)
	}
	if at := e.wraps.wrappedAt(); at.Seen() {
		e.garbled = evidence.Fact{Text: brokenLine, Origin: at}
	}
}

// continueLiteral appends a line to the last expression's text. It returns only the end of that text, since a verdict
// that was not there before can only appear there.
func (e *explainParser) continueLiteral(text string) string {
	const longerThanVerdicts = 50
	if e.discarded {
		return text
	}
	last := e.last()
	e.wraps.addBreak(last, text)
	from := max(len(last.rest)-longerThanVerdicts, 0)
	if e.literalLines == 1 {
		e.literal.Reset()
		e.literal.WriteString(last.rest)
	}
	e.literal.WriteString(" " + text)
	last.setRest(e.literal.String())
	last.multiline = true
	return last.rest[from:]
}

// discardBlock records that a block is lost: the open one, or one inside a line that was too long to read.
func (e *explainParser) discardBlock(at evidence.Origin) {
	if !e.discarded {
		e.store.markLost(at)
	}
	e.discarded = e.isOpen()
}

// closeBlock ends the open block.
func (e *explainParser) closeBlock() {
	if !e.isOpen() {
		return
	}
	if !e.discarded {
		e.checkTree(e.open)
		e.store.add(e.open, e.inBatch)
	}
	e.clearLines()
	e.size = 0
	e.discarded = false
	e.literalLines = 0
}

func (e *explainParser) clearLines() {
	clear(e.open)
	e.open = e.open[:0]
}
