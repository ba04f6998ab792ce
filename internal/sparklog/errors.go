package sparklog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/evidence/stacktrace"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/phrases"
)

// abortWords end the one line that a driver logs of an aborted job at level WARN.
const abortWords = " times; aborting job"

// masterGaveUp is all that a driver logs when a standalone master has seen too many of its executors die.
const masterGaveUp = "Master removed our application: FAILED"

// roles tells what an error did by the words of its record or of its first line. The first row that fits applies.
var roles = []struct {
	role    evidence.ErrorRole
	phrases []string
}{
	{evidence.EndedProgram, []string{`Exception in thread "main"`, "User class threw exception", "Error from Python:", "Final app status: FAILED"}},
	{evidence.FailedJob, []string{
		"Job aborted due to stage failure", "Creating new stage failed", "Aborting job", "terminated with error", "Error executing query",
		"Error running hive query", "Failed in [", "Error in query: ", masterGaveUp,
	}},
	{evidence.FailedTask, []string{"Lost task ", "Exception in task ", "ExecutorLostFailure ("}},
	{evidence.EndedExecutor, []string{
		"Lost executor ", "Lost an executor ", "to remove executor ", "Container killed by YARN", executorFailure, "Executor self-exiting",
		"Stopping the Executor", "SparkUncaughtExceptionHandler",
	}},
}

// harmless are the words of errors that healthy jobs log.
var harmless = []string{
	"winutils", "HADOOP_HOME and hadoop.home.dir are unset", "Exception ignored ", "--- Logging error ---", "ProcfsMetricsGetter",
	"Assume no metadata directory", "while deleting Spark temp dir", "Exception while deleting local spark dir",
	"Could not find CoarseGrainedScheduler", "RpcEnvStoppedException", "RpcEnv already stopped", "ClosedChannelException",
	"Connection reset by peer", "BrokenPipeError", "Broken pipe", "RejectedExecutionException", "TaskKilledException",
	"Kubernetes client has been closed", "too old resource version", "NoSuchObjectException", "api.AlreadyExistsException",
	"failed to compile", "grows beyond 64 KB", "EC2MetadataUtils", "Address already in use", "Retrying connect to server",
	"StandbyException", "threw an exception", "Error while invoking RpcHandler", "SparkContext has been shutdown",
	"AlreadyExistsException(message:", "load native-hadoop", "GPLNativeCodeLoader",
}

// harmlessAfter are the lines with which Python and log4j announce an error that they then pass over.
var harmlessAfter = []string{"Exception ignored ", "Error in atexit.", "--- Logging error ---", "log4j:ERROR", "log4j:WARN"}

var (
	// otherThread announces an exception that ends a thread, and not the program.
	otherThread = lazy.Regexp(`^Exception (?:in thread |(?:occurred|happened) during processing of request)`)
	// pythonRecord is the layout of Python's logging where nobody has chosen another.
	pythonRecord = lazy.Regexp(`^(?:ERROR|CRITICAL|WARNING):[\w.]+:`)
	// shellReport leads up to the signal that a script's command died of.
	shellReport = lazy.Regexp(`: line \d+: +\d+ $`)
)

// mayBringException is true of a record's message that an exception on the next line can belong to.
var mayBringException = lazy.Regexp(`(?i)exception|error|fail|could ?n.t|can.?n?o?t|unable|ignor|retry|problem|issue|abort|did not|:\s*$`)

type errorKey struct {
	cause   string
	role    evidence.ErrorRole
	witness evidence.Actor
}

// errorSet groups a process's errors, and follows what comes after them.
type errorSet struct {
	byKey map[errorKey]*loggedError
	// lastTask is the latest error of a task.
	lastTask *loggedError
	// resumed is the last line at which new work began, and finished the last at which a job ended well.
	resumed, finished int
	// latest is the last line of the latest error.
	latest int
	// stage is the highest that has been seen at work.
	stage int
	// stopping is the line from which the process was shutting down, and byHook says that its program had ended by then.
	stopping int
	byHook   bool
	// stopped is the line at which Spark had stopped.
	stopped int
	// succeeded says that the process has reported its program's success.
	succeeded bool
}

type loggedError struct {
	evidence.Error
	// task is its latest, as taskOf names it, until a retry succeeds.
	task     string
	trailing bool
}

// closeTrace files the error that has been read.
func (p *process) closeTrace() {
	t := p.traces.open
	if t == nil {
		return
	}
	p.traces.open = nil
	p.errors.latest = t.last
	t.lead = p.traces.prefix.strip(t.lead)
	record := p.recordOf(t)
	role := p.roleOf(t, record)
	inShutdown := p.errors.stopping > 0 && p.errors.stopping < t.origin.Line
	if isNoError(t, role, levelOf(record), inShutdown) || strings.Contains(t.head, "[duplicate ") && p.repeatTask(t) {
		return
	}
	if record != "" {
		t.Introduce(messageOf(record))
	}
	e := p.weigh(t, role, record, inShutdown)
	e.LatestLine = t.last
	e.Next = parseTime(t.next)
	e.trailing = t.Trailing
	stage := evidence.NoStage
	if m := taskInStage().FindStringSubmatch(record + truncate(t.head, headLength)); m != nil {
		stage = atoi(m[2])
		e.task = m[2] + "/" + m[1]
		p.errors.stage = max(p.errors.stage, stage)
	}
	e.Occur(parseTime(t.timed), stage)
	if role == evidence.FailedTask {
		p.errors.lastTask = e
	}
	p.fromSpark = p.fromSpark || t.FromTop || e.HasFrame("spark")
}

// weigh returns the group of a trace, with how grave its surroundings make it.
func (p *process) weigh(t *openTrace, role evidence.ErrorRole, record string, inShutdown bool) *loggedError {
	level := levelOf(record)
	inOtherThread := role == evidence.Uncaught && p.isOfOtherThread(t)
	// Python prints the same for an error that a program logs and then raises again, as for one that it only logs.
	mayBeCaught := role == evidence.OnlyLogged && t.FromTop && isSevere(level) && p.mayBeProgram(t)
	switch {
	case inOtherThread:
		role = evidence.OnlyLogged
	case mayBeCaught:
		role = evidence.EndedProgram
	}
	e := p.errorOf(t, role, strings.HasPrefix(t.head, "Lost task "))
	isHarmless := slices.ContainsFunc(harmless, t.Has) || phrases.ContainsAny(record, harmless...) || phrases.ContainsAny(t.previous, harmlessAfter...)
	e.Severe = e.Severe || isSevere(level) || role == evidence.Uncaught || inOtherThread
	e.MayBeCaught = mayBeCaught || role == evidence.EndedProgram && t.Printed
	e.SameIfCaught = strings.HasPrefix(t.head, stacktrace.Traceback) && !t.Unhandled
	e.Harmless = (e.Harmless || e.Occurrences == nil) && (isHarmless || inShutdown && record != "")
	return e
}

func (p *process) isOfOtherThread(t *openTrace) bool {
	if t.InPython && !t.InJava {
		return otherThread().MatchString(p.traces.prefix.strip(t.previous))
	}
	return otherThread().MatchString(t.head) && !strings.Contains(t.head, `thread "Driver"`)
}

// mayBeProgram is false of a traceback that an executor, or a trainer's worker, printed.
func (p *process) mayBeProgram(t *openTrace) bool {
	return !p.seen(evidence.IsExecutor) && !t.forwarded && !phrases.ContainsAny(t.head, taskFailures...)
}

func isNoError(t *openTrace, role evidence.ErrorRole, level string, inShutdown bool) bool {
	switch {
	case t.Cause() == "", isCalledOff(t, role):
		return true
	case t.InJava, t.InPython, shellReport().MatchString(t.lead):
		return false
	case role == evidence.EndedExecutor && strings.Contains(t.head, "xecutor "):
		return inShutdown || !isLossByFailure(t.Text(), level)
	}
	// Such a line only speaks of an exception.
	return role <= evidence.Uncaught && strings.Trim(t.lead, " \t:#") != "" && !isSevere(level) && level != "WARN"
}

// isLossByFailure relies on Spark's logging at level ERROR only the executors that it did not expect to lose.
func isLossByFailure(reason, level string) bool {
	return evidence.IsFailure(reason) || isSevere(level) && !evidence.IsSentAway(reason)
}

func isCalledOff(t *openTrace, role evidence.ErrorRole) bool {
	// The other tasks of an aborted job are killed with its message, which may be after the next job has begun.
	if phrases.ContainsAny(t.lead, "Stage cancelled", "Killing all running tasks", "kill task", "killed task") {
		return true
	}
	if _, reason, found := strings.Cut(t.head, "): "); found && role == evidence.FailedTask && evidence.IsBlameless(reason) {
		return true
	}
	return role != evidence.EndedProgram && !t.Has(evidence.StageFailure) && (evidence.IsCancellation(t.Cause()) || evidence.IsShutdown(t.Cause()))
}

// recordOf returns the log record that brought an error, or "" for a trace that stands alone.
func (p *process) recordOf(t *openTrace) string {
	if levelOf(t.lead) != "" {
		return t.lead
	}
	previous := p.traces.prefix.strip(t.previous)
	if strings.HasPrefix(t.head, stacktrace.Traceback) {
		return recordOfTraceback(t, previous)
	}
	switch {
	case !isRecord(previous), strings.HasPrefix(t.head, "Exception in thread"), strings.Contains(previous, "native-hadoop library"):
	case isSevere(levelOf(previous)), mayBringException().MatchString(messageOf(previous)):
		return previous
	}
	return ""
}

// recordOfTraceback relies on a caught exception's traceback starting at the function that caught it.
func recordOfTraceback(t *openTrace, previous string) string {
	level := levelOf(previous)
	// The JVM's loggers print no traceback.
	isPythons := pythonRecord().MatchString(previous) || isRecord(previous) && !isSparkLine(previous)
	if isPythons && (isSevere(level) || level == "WARN" && !t.FromTop) {
		return previous
	}
	return ""
}

func (p *process) roleOf(t *openTrace, record string) evidence.ErrorRole {
	inExecutor := p.seen(evidence.IsExecutor)
	if t.FromTop && record == "" && p.mayBeProgram(t) {
		return evidence.EndedProgram
	}
	words := t.lead + record + truncate(t.head, headLength)
	for _, row := range roles {
		switch {
		case !phrases.ContainsAny(words, row.phrases...):
		// A driver quotes the log of an executor that it has lost.
		case row.role == evidence.EndedProgram && (inExecutor || t.Actor != evidence.InDriver && !t.Has(evidence.StageFailure) && p.seen(evidence.ExecutorLost)):
			return evidence.EndedExecutor
		default:
			return row.role
		}
	}
	switch {
	case t.Has(evidence.StageFailure):
		return evidence.FailedJob
	// PySpark 4 logs a query's error even where the program then catches it.
	case record != "":
		return evidence.OnlyLogged
	case strings.Contains(words, "Py4JJavaError"):
		return evidence.FailedJob
	}
	return evidence.Uncaught
}

// errorOf returns the group of a trace. Past maxErrors, a new one takes the place of the oldest that says least.
func (p *process) errorOf(t *openTrace, role evidence.ErrorRole, byDriver bool) *loggedError {
	key := errorKey{cause: t.Key(), role: role, witness: evidence.InExecutor}
	if byDriver {
		key.witness = evidence.InDriver
	}
	if e := p.errors.byKey[key]; e != nil {
		return e
	}
	e := &loggedError{Error: evidence.Error{
		Exception: p.reader.quoter.Exception(&t.Trace, t.origin),
		Role:      role,
		Actor:     t.Actor,
		Witness:   key.witness,
		FirstLine: t.origin.Line - 1,
		LastLine:  t.last,
	}}
	if role == evidence.FailedTask || role == evidence.EndedExecutor || t.Has("ost recent failure") || t.forwarded && !p.seen(evidence.TorchOnDriver) {
		e.Actor = evidence.InExecutor
	}
	p.errors.add(key, e, p.dropped)
	return e
}

func (s *errorSet) add(key errorKey, e *loggedError, dropped *dropped) {
	if s.byKey == nil {
		s.byKey = map[errorKey]*loggedError{}
	}
	if len(s.byKey) >= maxErrors {
		var least errorKey
		var found *loggedError
		for k, other := range s.byKey {
			if found == nil || cmp.Or(cmp.Compare(other.Role, found.Role), other.LatestLine-found.LatestLine) < 0 {
				least = k
				found = other
			}
		}
		delete(s.byKey, least)
		dropped.errors++
	}
	s.byKey[key] = e
}

// repeatTask counts a line such as "Lost task ... [duplicate 2]", which has no trace. It reports whether it could.
func (p *process) repeatTask(t *openTrace) bool {
	e := p.errors.lastTask
	m := taskInStage().FindStringSubmatch(t.head)
	if e == nil || m == nil {
		return false
	}
	e.task = m[2] + "/" + m[1]
	e.LatestLine = t.last
	e.Occur(parseTime(t.timed), atoi(m[2]))
	return true
}

// abortTask puts an aborted job down to the latest error of a task.
func (p *process) abortTask(l *line) {
	exception := &evidence.Exception{Cause: evidence.Fact{Text: stacktrace.Clean(messageOf(truncate(l.text, headLength))), Origin: l.at}}
	exception.Messages = []string{exception.Cause.Text}
	if task := p.errors.lastTask; task != nil {
		exception = task.Exception
	}
	key := errorKey{cause: exception.PlaceKey(), role: evidence.FailedJob, witness: evidence.InDriver}
	e := p.errors.byKey[key]
	if e == nil {
		e = &loggedError{Error: evidence.Error{Exception: exception, Role: evidence.FailedJob, Actor: evidence.InExecutor}}
		p.errors.add(key, e, p.dropped)
	}
	e.LatestLine = l.at.Line
	e.Occur(parseTime(p.traces.timed), evidence.NoStage)
}
