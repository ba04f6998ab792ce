// Package stacktrace finds the innermost cause of an error, through Java's chains, Py4J's messages and Python's
// tracebacks, which nest in one another. Event logs, the REST API and text logs all carry the same text.
package stacktrace

import (
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
)

// What is kept of one trace while it is read.
const (
	maxLineLength    = 4 << 10
	maxLinks         = 40
	maxFramesPerLink = 200
	maxMessages      = 40
)

// A Trace takes the lines of one error. Its text is raw until a Quoter makes an exception of it.
type Trace struct {
	links []*link
	// cause is the innermost link so far, and latest the one to which Java's frames now belong, if any.
	cause, latest *link
	// context is a link that says what the cause does not.
	context  *link
	messages []string

	// traceback has the frames of the one that is being read, and isIndented says that they have kept their indentation.
	traceback               []string
	inTraceback, isIndented bool
	// zippedCode counts the lines of code under the latest frame, and inZip says that this is Py4J's call, in a zip.
	zippedCode int
	inZip      bool
	// quotes says that a traceback has begun within a message, as that of traceback.format_exc() or of a callback does.
	quotes bool
	// joint is how the next traceback follows from the last.
	joint string
	// suppressed is one more than the indentation of a suppressed exception that is being passed over.
	suppressed int
	// afterFrame says that Java's frames have begun since the last link, so that its message is over.
	afterFrame bool

	// InJava says that it has a frame of Java's, and InPython one of Python's.
	InJava, InPython bool
	// FromTop says that a traceback starts at the top of a Python program, or of a notebook's cell.
	FromTop bool
	// Printed says that a traceback has a form that Python does not give to an exception which ends the program.
	Printed bool
	// Unhandled says that it has the form that Python gives to no other. Most have neither form.
	Unhandled bool
	// Trailing says that its last line may as well be other output as part of a message.
	Trailing bool
	// Actor is what its frames tell.
	Actor evidence.Actor
}

// A link is one exception of a chain.
type link struct {
	text   string
	line   int
	frames []string
	// lost says that the text is why an executor was lost, and python that it ends a traceback.
	lost, python bool
}

// Parse reads a whole message.
func Parse(message string) *Trace {
	t := &Trace{}
	for text := range strings.Lines(message) {
		t.Add(strings.TrimRight(text, "\r\n"), 0)
	}
	return t
}

// Introduce adds the log record that brought the exception.
func (t *Trace) Introduce(record string) {
	t.messages = slices.Insert(t.messages, 0, record[:min(len(record), maxLineLength)])
}

// Add takes the next line, without any prefix of a log's, and its number.
func (t *Trace) Add(text string, line int) {
	text = text[:min(len(text), maxLineLength)]
	// The JVM starts each line of a crash's report so.
	body := strings.TrimSpace(strings.TrimPrefix(text, "#"))
	if body == "" {
		return
	}
	t.Trailing = false
	if t.addFrame(body, text) || isElision(body) {
		return
	}
	indent := strings.Index(text, body)
	inner, isCause := strings.CutPrefix(body, CausedBy)
	switch {
	case strings.HasPrefix(body, "Suppressed: "):
		t.suppressed = indent + 1
		t.latest = nil
	case isCause && t.suppressed > 1 && indent+1 >= t.suppressed:
	case strings.HasPrefix(body, raisedFrom), strings.HasPrefix(body, raisedDuring):
		t.joint = body
	case strings.Contains(body, Traceback):
		t.startTraceback(inner, line)
	case t.inTraceback && t.endsTraceback(body, indent):
		t.endTraceback(body, line)
	case isCause:
		t.addLink(inner, line)
	case t.inTraceback:
		t.addCode(body)
	case strings.HasPrefix(body, evidence.DriverStack):
	case t.cause == nil, t.isInnerException(body):
		t.addLink(strings.TrimPrefix(body, ": "), line)
	default:
		t.addText(body)
		t.Trailing = !planLine().MatchString(text)
	}
}

func (t *Trace) addFrame(body, text string) bool {
	if method, at := javaFrame(text); at >= 0 && strings.HasPrefix(body, "at ") {
		t.InJava = true
		t.inTraceback = false
		t.afterFrame = true
		t.noteActor(method)
		if t.latest != nil && len(t.latest.frames) < maxFramesPerLink {
			t.latest.frames = append(t.latest.frames, method)
		}
		return true
	}
	frame := pythonFrameOf(body)
	if frame == "" {
		return false
	}
	// TensorFlow's message has the stack at which the failed node was defined.
	if !t.inTraceback && t.latest != nil && t.latest.python && t.Has(" defined at (most recent call last)") {
		return true
	}
	t.noteForm(frame)
	t.InPython = true
	t.inTraceback = true
	t.isIndented = text[0] == ' '
	t.noteActor(frame)
	// Deep recursion keeps its outermost frames, and its innermost.
	t.traceback = append(t.traceback[:min(len(t.traceback), maxFramesPerLink)], frame)
	return true
}

// zippedCall ends the frame through which PySpark calls the JVM, as spark-submit loads it.
const zippedCall = ".zip/py4j/java_gateway.py in __call__"

// noteForm takes the frame that follows another. Until 3.13, Python shows no code from a zip for an exception that ends the
// program, while its module traceback shows one line. From then on both show the whole call, which has more.
func (t *Trace) noteForm(frame string) {
	t.Printed = t.Printed || t.inZip && t.zippedCode == 1 && !t.quotes
	t.Unhandled = t.Unhandled || t.inZip && t.zippedCode == 0
	t.inZip = strings.HasSuffix(frame, zippedCall)
	t.zippedCode = 0
}

// addCode takes a line of a traceback that is no frame. Other output can come between its lines.
func (t *Trace) addCode(body string) {
	if strings.Contains(body, "get_return_value(") || strings.HasPrefix(body, "answer, self.") {
		t.zippedCode++
	}
}

var (
	executorFrames = []string{
		"org.apache.spark.executor.", "org.apache.spark.scheduler.Task.run", "com.nvidia.spark.rapids.RapidsExecutorPlugin.",
		"org.apache.spark.internal.plugin.ExecutorPluginContainer",
	}
	driverFrames = []string{
		"py4j.", "org.apache.spark.deploy.SparkSubmit", "org.apache.spark.scheduler.DAGScheduler", "org.apache.spark.sql.Dataset",
		"org.apache.spark.sql.execution.SQLExecution", "org.apache.spark.broadcast.TorrentBroadcast.writeBlocks",
		"org.apache.spark.sql.rapids.execution.SerializeConcatHostBuffersDeserializeBatch.writeObject",
		"com.nvidia.spark.rapids.RapidsDriverPlugin.",
	}
	workerFiles = []string{"pyspark/worker.py", "pyspark/daemon.py", "rapids/worker.py", "rapids/daemon"}
)

func isOfWorker(frame string) bool {
	return slices.ContainsFunc(workerFiles, func(file string) bool { return strings.Contains(frame, file) })
}

// noteActor lets an executor's frame outweigh the driver's, which passes an executor's exception on.
func (t *Trace) noteActor(frame string) {
	starts := func(prefix string) bool { return strings.HasPrefix(frame, prefix) }
	switch {
	case t.Actor == evidence.InExecutor:
	case slices.ContainsFunc(executorFrames, starts), t.inTraceback && isOfWorker(frame):
		t.Actor = evidence.InExecutor
	case t.Actor == 0 && slices.ContainsFunc(driverFrames, starts):
		t.Actor = evidence.InDriver
	}
}

func (t *Trace) startTraceback(body string, line int) {
	t.quotes = t.quotes || t.inTraceback || t.cause != nil && t.joint == ""
	// What wraps a traceback is the cause only until that has been read to its end.
	if t.cause == nil {
		t.addLink(body, line)
	}
	t.inTraceback = true
	t.traceback = nil
}

func (t *Trace) endsTraceback(body string, indent int) bool {
	return StartsWithException(body) || t.isIndented && indent == 0 && anyName().MatchString(body)
}

var topFrames = []string{" in <module>", "_run_module_as_main", "Cell In", "<command-", "<ipython-input-"}

func (t *Trace) endTraceback(body string, line int) {
	frames := t.traceback
	isTop := func(mark string) bool { return strings.Contains(frames[0], mark) }
	t.FromTop = t.FromTop || frames != nil && slices.ContainsFunc(topFrames, isTop) && !slices.ContainsFunc(frames, isOfWorker)
	slices.Reverse(frames)
	earlier := t.cause
	t.addLink(body, line)
	t.latest.python = true
	if t.latest.frames == nil {
		t.latest.frames = frames
	}
	switch {
	case t.joint == "" || earlier == nil || earlier == t.cause:
	// An exception that was being handled need not be a cause, unless it is the JVM's, which PySpark only converts.
	case strings.HasPrefix(t.joint, raisedFrom), !earlier.python:
		t.context = t.cause
		t.cause = earlier
	default:
		t.context = earlier
	}
	t.joint = ""
	t.traceback = nil
}

// isInnerException is true of the line with which Py4J brings the JVM's exception, and of one within a message.
func (t *Trace) isInnerException(body string) bool {
	body, fromPy4J := strings.CutPrefix(body, ": ")
	return FindException(body) == 0 || fromPy4J && anyName().MatchString(body)
}

func (t *Trace) addLink(body string, line int) {
	t.inTraceback = false
	t.afterFrame = false
	t.suppressed = 0
	t.addMessage(body)
	text, lost := unwrap(body)
	// Spark repeats a task's chain under the driver's stack, where an excerpt can end at any link.
	if i := slices.IndexFunc(t.links, func(l *link) bool { return l.text == text }); i >= 0 {
		t.latest = t.links[i]
		return
	}
	t.latest = &link{text: text, line: line, lost: lost}
	t.links = append(t.links[:min(len(t.links), maxLinks)], t.latest)
	// An EOFException with no message says less than what was thrown for it.
	if !strings.Contains(text, " ") && t.cause != nil && !strings.Contains(t.cause.text, Traceback) {
		t.context = t.cause
	}
	t.cause = t.latest
}

// addText takes a further line of a message. A first line that only leads up to it is joined to it.
func (t *Trace) addText(body string) {
	t.addMessage(body)
	l := t.latest
	if l != nil && !t.afterFrame && len(l.text) < maxLineLength && (l.text == "" || strings.HasSuffix(l.text, ":") || strings.HasPrefix(body, "what():")) {
		l.text = strings.TrimSpace(l.text + " " + body)
	}
}

func (t *Trace) addMessage(body string) {
	if !slices.Contains(t.messages, body) {
		t.messages = append(t.messages[:min(len(t.messages), maxMessages)], body)
	}
}

// Takes reports whether a line that is no log record belongs to this error, and starts no other. A line that does not
// come right after the last must show that by its form.
func (t *Trace) Takes(text string, adjacent bool) bool {
	body := strings.TrimSpace(text)
	inMessage := adjacent && !t.afterFrame
	starts := func(words string) bool { return strings.HasPrefix(body, words) }
	switch {
	case FindFrame(text) >= 0, slices.ContainsFunc(continuations, starts):
		return true
	case strings.Contains(body, Traceback) && FindException(body) != 0:
		return t.joint != "" || inMessage && t.announcesTraceback()
	case t.inTraceback:
		return true
	case inThread().MatchString(body):
		return false
	case StartsWithException(body):
		return inMessage && (t.latest == nil || !t.latest.python)
	}
	return inMessage || adjacent && starts(": ")
}

var continuations = []string{CausedBy, "Suppressed: ", "... ", evidence.DriverStack, raisedFrom, raisedDuring}

func (t *Trace) announcesTraceback() bool {
	if t.latest == nil {
		return false
	}
	last := t.messages[len(t.messages)-1]
	return strings.HasSuffix(last, ":") || strings.Contains(last, " below") || strings.HasPrefix(last, "-----")
}

// InTraceback reports whether a traceback has yet to come to its exception.
func (t *Trace) InTraceback() bool { return t.inTraceback }

// Has reports whether any line that is no frame has the text.
func (t *Trace) Has(text string) bool {
	return slices.ContainsFunc(t.messages, func(message string) bool { return strings.Contains(message, text) })
}

// Text is all its lines that are no frames.
func (t *Trace) Text() string { return strings.Join(t.messages, "\n") }

// Cause is the raw first line of the innermost cause.
func (t *Trace) Cause() string {
	if t.cause == nil {
		return ""
	}
	return t.cause.text
}

// Key is the same for the repeats of an error.
func (t *Trace) Key() string {
	if t.cause == nil {
		return ""
	}
	e := evidence.Exception{Cause: evidence.Fact{Text: t.cause.text}, Frames: t.cause.frames, LostExecutor: t.cause.lost}
	return e.PlaceKey()
}
