package stacktrace

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// The words that give a trace its form.
const (
	CausedBy  = "Caused by: "
	Traceback = "Traceback (most recent call last)"
	// Python prints the first exception of a chain first, and one of these before the next.
	raisedFrom   = "The above exception was the direct cause of"
	raisedDuring = "During handling of the above exception"
)

var (
	classEndings = []string{"Exception", "Error", "OOM", "Throwable", "CheckFailed", "Interrupt"}
	className    = `(?:` + strings.Join(classEndings, "|") + `)(?:\$[\w$]+)?`

	header = lazy.Regexp(`^(?:[a-z_]\w*\.)*(?:[A-Z_][\w$]*)?` + className + `(?::|$)`)
	// Within a line, only a name with its package is sure to be a class.
	inlineHeader = lazy.Regexp(`(?:^|[\s:(\['"])((?:[a-z_]\w*\.)+[A-Z][\w$]*` + className + `)(?::|$)`)
	anyName      = lazy.Regexp(`^[A-Za-z_][\w.<>]*(?:: |:?$)`)

	pythonFrame = lazy.Regexp(`File "([^"]+)", line \d+(?:, in (\S+))?`)
	// IPython and Databricks have forms of their own.
	notebookFrame = lazy.Regexp(`^(?:File (\S+?)(?::|, line )\d+(?:, in ([\w.<>]+))?|(Cell In) ?\[|(\S+\.pyx?|<[\w-]+>) in ([\w<>]+))`)
)

// StartsWithException reports whether a text starts with an exception's class, as "KeyError: 'day'" does.
func StartsWithException(text string) bool {
	m := header().FindString(text)
	// "Error: " starts many a line that is no exception.
	return m != "" && strings.TrimSuffix(m, ":") != "Error"
}

// FindException returns where a line names an exception with its package, or -1.
func FindException(text string) int {
	first := len(text)
	for _, ending := range classEndings {
		if at := strings.Index(text, ending); at >= 0 {
			first = min(first, at)
		}
	}
	if first == len(text) {
		return -1
	}
	// The pattern is slow, so it starts at the first word that can match.
	from := strings.LastIndexByte(text[:first], ' ') + 1
	if m := inlineHeader().FindStringSubmatchIndex(text[from:]); m != nil {
		return from + m[2]
	}
	return -1
}

// javaFrame returns the method of a frame that may follow a prefix, and where the frame starts. That is -1 if the line
// is no frame. Most lines of a failed job's log are frames, so this uses no regular expression.
func javaFrame(text string) (method string, at int) {
	for from := 0; ; from = at + 1 {
		i := strings.Index(text[from:], "at ")
		if i < 0 {
			return "", -1
		}
		at = from + i
		rest := text[at+len("at "):]
		end := 0
		for end < len(rest) && inName[rest[end]] {
			end++
		}
		name := rest[:end]
		// Spark's JSON layout has frames with no file.
		isWhole := isSource(rest[end:]) || end == len(rest) && text[:at] == "\t"
		if isWhole && strings.Contains(name, ".") && (at == 0 || !isLetter(text[at-1])) {
			// A module or a class loader can come first.
			return name[strings.LastIndexByte(name, '/')+1:], at
		}
	}
}

// isSource reports whether a text starts as "(Job.scala:12)" does, and is no sentence that goes on from there.
func isSource(text string) bool {
	_, after, closed := strings.Cut(text, ")")
	after = strings.TrimSpace(after)
	return strings.HasPrefix(text, "(") && (!closed || after == "" || after[0] == '~' || after[0] == '[')
}

func isLetter(b byte) bool { return 'a' <= b|0x20 && b|0x20 <= 'z' }

// inName has the bytes of a frame's method.
var inName = func() (is [256]bool) {
	for b := range byte(utf8.RuneSelf) {
		is[b] = isLetter(b) || '0' <= b && b <= '9' || strings.IndexByte("._$/<>@-", b) >= 0
	}
	return is
}()

func isNotInName(r rune) bool { return r >= utf8.RuneSelf || !inName[r] }

// pythonFrameOf returns a frame as "job.py in main", or "".
func pythonFrameOf(body string) string {
	if !strings.HasPrefix(body, "File ") && !strings.HasPrefix(body, "Cell In") && !strings.Contains(body, " in ") {
		return ""
	}
	m := notebookFrame().FindStringSubmatch(body)
	if strings.HasPrefix(body, `File "`) {
		m = pythonFrame().FindStringSubmatch(body)
	}
	if m == nil {
		return ""
	}
	var parts []string
	for _, part := range m[1:] {
		if part != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, " in ")
}

// FindFrame returns where a frame of Java's or Python's starts in a line, or -1. What is before it, but for its
// indentation, was added by whatever carried the log.
func FindFrame(text string) int {
	if _, at := javaFrame(text); at >= 0 {
		return at
	}
	if at := strings.Index(text, `File "`); at >= 0 && pythonFrame().MatchString(text[at:]) {
		return at
	}
	return -1
}

func isElision(body string) bool {
	return strings.HasPrefix(body, "...") || strings.HasPrefix(body, "[bt] ") || strings.HasPrefix(body, "frame #")
}

// planLine matches the plan that follows the message of an AnalysisException.
var planLine = lazy.Regexp(`^(?:[\s:+'!=-]|[A-Z]\w+ .*[\[#(])`)

var (
	// Spark's own words before the exception of a task that it gave up on.
	jobAborted = lazy.Regexp(`^.*?Job aborted due to stage failure:\s*(?:.*?[Mm]ost recent failure(?: reason)?:\s*)?`)
	lostTask   = lazy.Regexp(`^Lost task .*?\(TID \d+[^)]*\)(?: \([^)]*\))?:\s*`)
	lostWith   = lazy.Regexp(`^(?:ExecutorLostFailure \([^)]*\)(?: Reason:|$)|Lost (?:an )?executor \d+(?: on \S+| \([^)]*\)):|` +
		`Requesting driver to remove executor \d+ for reason)\s*`)
	inThread = lazy.Regexp(`^Exception in thread "[^"]*" `)
	// An exception that is made from another has that one's text as its message.
	outerClass = lazy.Regexp(`^(?:[a-z_]\w*\.)+[A-Z][\w$]*: ((?:[a-z_]\w*\.)+[A-Z][\w$]*` + className + `: )`)
)

// unwrap takes away what only passes an exception on. It reports whether the rest is why an executor was lost.
func unwrap(text string) (rest string, lost bool) {
	cut := func(hint string, pattern *regexp.Regexp) bool {
		if !strings.Contains(text, hint) {
			return false
		}
		m := pattern.FindString(text)
		text = text[len(m):]
		return m != ""
	}
	cut("Exception in thread", inThread())
	cut("Job aborted", jobAborted())
	cut("Lost task", lostTask())
	lost = cut("xecutor", lostWith())
	for m := outerClass().FindStringSubmatchIndex(text); m != nil; m = outerClass().FindStringSubmatchIndex(text) {
		text = text[m[2]:]
	}
	return text, lost
}
