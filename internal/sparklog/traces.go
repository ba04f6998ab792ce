package sparklog

import (
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/evidence/stacktrace"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

const (
	// Other threads' lines can come between those of a trace, above all those of a traceback.
	maxInterruption          = 5
	maxTracebackInterruption = 100
	// headLength is how far into a line the start of an error is looked for.
	headLength = 1 << 10
)

// errorWords are the phrases of which the first line of an error has one.
var errorWords = []string{
	"Exception", "Error", "OOM:", "Throwable", "CheckFailed", stacktrace.Traceback, stacktrace.CausedBy, "\tat ", `File "`, abortWords,
}

// bareErrors start an error that names no exception.
var bareErrors = []string{
	"Lost task ", "Lost executor ", "Lost an executor ", "Requesting driver to remove executor ", "Job aborted due to stage failure", "ExecutorLostFailure (",
	"terminate called ", "A fatal error has been detected by the Java Runtime", "There is insufficient memory for the Java Runtime",
	"Fatal Python error: ", "Container killed by YARN", "Error in query: ", "Segmentation fault", "Job aborted.", masterGaveUp,
	"Terminating due to java.lang.",
}

// shellSignals are errors only in a shell's report of a command, as a table can have them too.
var shellSignals = []string{"Killed      ", "Aborted      "}

// rankPrefix is how PyTorch and MPI mark the output of their workers.
var rankPrefix = lazy.Regexp(`\[rank\d+\]:|\[\d+,\d+\]<std(?:err|out)>:`)

// An openTrace is an error whose lines are being read.
type openTrace struct {
	stacktrace.Trace
	// lead is what its first line has before the error, and previous the line before that.
	lead, previous string
	// forwarded says that a worker of a training library printed it.
	forwarded bool
	// head is the rest of its first line.
	head   string
	origin evidence.Origin
	last   int
	timed  string
	// next is the first line with a time that has come since its last.
	next      string
	interrupt int
}

// traces cuts a process's lines into errors.
type traces struct {
	open   *openTrace
	prefix prefix
	// previous is the last line, earlier the one before it, and timed the last that had a time.
	previous, earlier, timed string
}

func (p *process) readErrors(l *line) {
	if p.readTrace(l) {
		return
	}
	if l.is(aboutWork | aboutStopping) {
		p.readWork(l)
	}
	if !p.seen(evidence.JobBegan) && (p.traces.open != nil || p.errors.byKey != nil) && hasTime(l.text) {
		p.lastRecord = l.at.Line
	}
}

// readTrace reports whether the line is part of an error.
func (p *process) readTrace(l *line) bool {
	t := &p.traces
	if hasTime(l.text) {
		t.timed = l.text
		p.written.line(l.text)
	}
	taken := (t.open != nil || l.is(aboutError)) && (p.continueTrace(l) || p.startTrace(l))
	t.earlier = t.previous
	t.previous = l.text
	if t.open == nil || taken {
		return taken
	}
	t.open.interrupt++
	if t.open.next == "" && hasTime(l.text) {
		t.open.next = l.text
	}
	if t.open.interrupt > maxInterruption && !t.open.InTraceback() || t.open.interrupt > maxTracebackInterruption {
		p.closeTrace()
	}
	return false
}

func (p *process) continueTrace(l *line) bool {
	t := &p.traces
	open := t.open
	if open == nil {
		return false
	}
	text := truncate(l.text, maxQuoted)
	isFrame := t.learn(text)
	if shared := sharedPrefix(open.lead, text); !isFrame && t.prefix == "" && shared != "" && !isRecord(text) {
		t.prefix = shared
	}
	text = strings.Replace(t.prefix.strip(text), "#011", "\t", 1)
	// Until a frame has shown the prefix, these show it too.
	if at := strings.Index(text, stacktrace.CausedBy); at > 0 && !open.InJava && stacktrace.FindException(text) == at+len(stacktrace.CausedBy) {
		text = text[at:]
	}
	if !isFrame && (isRecord(text) || !open.Takes(text, open.interrupt == 0)) {
		return false
	}
	open.Add(text, l.at.Line)
	open.last = l.at.Line
	open.interrupt = 0
	open.next = ""
	return true
}

// learn takes the prefix from a frame, and reports whether the line is one.
func (t *traces) learn(text string) bool {
	at := stacktrace.FindFrame(text)
	if at >= 0 && (t.prefix != "" || at > 1) && strings.TrimSpace(t.prefix.strip(text[:at])) != "" {
		t.prefix = learnPrefix(text[:at])
	}
	return at >= 0
}

func isRecord(text string) bool {
	body := strings.TrimPrefix(strings.TrimSpace(text), ": ")
	if strings.HasPrefix(body, stacktrace.CausedBy) || stacktrace.StartsWithException(truncate(body, maxName)) {
		return false
	}
	return strings.HasPrefix(body, "[Stage ") || strings.HasPrefix(body, evidence.RunPrefix) ||
		levelOf(text) != "" && (hasTime(text) || logPrefix().MatchString(truncate(text, maxName)))
}

func (p *process) startTrace(l *line) bool {
	if !l.is(aboutError) {
		return false
	}
	t := &p.traces
	text := truncate(l.text, maxQuoted)
	if strings.Contains(text, abortWords) {
		p.closeTrace()
		p.abortTask(l)
		return false
	}
	if t.learn(text) {
		// Its first line had no name that is known as an exception's, or was cut away.
		p.openTrace(l, "", "")
		if before, back := t.lastText(); !isRecord(before) {
			t.open.previous = ""
			t.open.Add(before, l.at.Line-back)
		}
		return p.continueTrace(l)
	}
	text = t.prefix.strip(text)
	at := errorStart(truncate(text, headLength))
	if at < 0 {
		return false
	}
	p.openTrace(l, text[:at], text[at:])
	t.open.Add(text[at:], l.at.Line)
	return true
}

// lastText passes over a line that is blank but for its prefix. It also returns how many lines back the text is.
func (t *traces) lastText() (text string, back int) {
	if text = t.prefix.strip(truncate(t.previous, maxQuoted)); strings.TrimSpace(text) != "" {
		return text, 1
	}
	return t.prefix.strip(truncate(t.earlier, maxQuoted)), 2
}

func (p *process) openTrace(l *line, lead, head string) {
	p.closeTrace()
	t := &p.traces
	t.open = &openTrace{
		lead:      lead,
		previous:  truncate(t.previous, maxQuoted),
		head:      head,
		forwarded: rankPrefix().MatchString(truncate(l.text, maxName)),
		origin:    l.at,
		last:      l.at.Line,
		timed:     t.timed,
	}
}

// timePrefix is what a CI server or kubectl puts before each line.
var timePrefix = lazy.Regexp(`^\[?\d[\d:.,T/+-]{7,}Z?\]?\s+`)

// errorStart returns where an error starts in a line, or -1.
func errorStart(text string) int {
	body := strings.TrimLeft(text, " \t:")
	body = body[len(timePrefix().FindString(body)):]
	if stacktrace.StartsWithException(body) {
		return len(text) - len(body)
	}
	first := stacktrace.FindException(text)
	consider := func(words string) {
		if at := strings.Index(text, words); at >= 0 && (first < 0 || at < first) {
			first = at
		}
	}
	consider(stacktrace.Traceback)
	consider(`Exception in thread "`)
	consider("Py4JJavaError: ")
	for _, words := range bareErrors {
		consider(words)
	}
	for _, words := range shellSignals {
		if lead, _, found := strings.Cut(text, words); found && shellReport().MatchString(lead) {
			consider(words)
		}
	}
	return first
}
