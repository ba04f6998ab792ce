package evidence

import (
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// Failure is why a query, a job or a stream did not finish. It does not change once it is made.
type Failure struct {
	Kind FailureKind
	// Cause is the innermost exception. Its text is empty where the record does not say.
	Cause Fact
	// Exception has the whole chain. It is nil for a failure that is only inferred.
	Exception *Exception
}

// FailureKind says what stopped the work. A greater kind explains a lesser one.
type FailureKind uint8

// The kinds of failure.
const (
	// Cancelled is work that the user, or adaptive execution, called off.
	Cancelled FailureKind = iota
	// ShutDown is work that was still running when the SparkContext stopped.
	ShutDown
	// GaveUp is a job that its query cancelled as it failed, which may have a cause of its own on record.
	GaveUp
	// Threw is work that ended in an exception of its own.
	Threw
	// OutOfGPUMemory is such work, where the exception says that GPU memory ran out.
	OutOfGPUMemory
)

// Thrown is the failure of work that ended in an exception.
func Thrown(e *Exception) *Failure {
	failure := &Failure{Kind: Threw, Cause: e.Cause, Exception: e}
	if slices.ContainsFunc(e.Messages, IsGPUOOM) {
		failure.Kind = OutOfGPUMemory
	}
	return failure
}

// IsError reports whether the work failed, as against finishing or being called off.
func (f *Failure) IsError() bool { return f != nil && f.Kind >= GaveUp }

// WorseFailure returns the failure that says more of why work ended, and else the first. Either may be nil.
func WorseFailure(first, second *Failure) *Failure {
	switch {
	case first == nil:
		return second
	case second == nil, second.onlyWraps(first):
		return first
	case first.onlyWraps(second):
		return second
	case second.Kind < first.Kind:
		return first
	case second.Kind > first.Kind, first.Cause.Text == "":
		return second
	}
	return first
}

var (
	bareWrapper = lazy.Regexp(`^(?:Exception thrown in awaitResult:|Job aborted\.)$`)
	byUser      = lazy.Regexp(`cancellation of all jobs|cancelled job (?:group|tag)|Web UI`)
)

// onlyWraps is true of the words with which a query passes on that the user cancelled a subquery or a write.
func (f *Failure) onlyWraps(other *Failure) bool {
	return other.Kind == Cancelled && bareWrapper().MatchString(f.Cause.Text) &&
		byUser().MatchString(other.Cause.Text) && !strings.Contains(other.Cause.Text, "broadcast")
}

// Fail records a failure of the query.
func (q *Query) Fail(f *Failure) { q.Failure = WorseFailure(q.Failure, f) }

// Fail records a failure of the job, which is one of its query too, unless the query was done with it.
func (j *Job) Fail(f *Failure) {
	j.Failure = f
	if q := j.Query; q != nil && (f.IsError() || q.Failure != nil || q.End == 0 || q.End >= j.End) {
		q.Fail(f)
	}
}

// StreamEnd is how a streaming query ended.
type StreamEnd struct {
	At Millis
	// Failure is nil for a stream that was stopped, or that ran out of input.
	Failure *Failure
}

// Exit is what a witness saw of the driver's end. The zero Exit is for one that nobody saw.
type Exit struct {
	Failed bool
	// OfScript says that the status is that of a script which started the driver, and need not be the driver's own.
	OfScript bool
	// Fact says what was seen, as "the driver exited with status 1".
	Fact
}

// The words with which `gpudoctor run` adds its command's exit status to a driver log.
const (
	RunPrefix     = "gpudoctor run: "
	CommandExited = "the command exited with status "
	ByScript      = ", after it had started Spark"
)

// Succeeded reports whether the driver was seen to end well.
func (e Exit) Succeeded() bool { return e.Origin.Seen() && !e.Failed }

// The words with which the message of an aborted job starts, and after which it repeats itself.
const (
	StageFailure = "Job aborted due to stage failure: "
	DriverStack  = "Driver stacktrace:"
)

var (
	// cancellation is how a job is called off, and what that throws in a thread that waits for it.
	cancellation = lazy.Regexp(`Job \d+ cancelled|OPERATION_CANCELED|\bjava\.[a-z.]+\.(?:Interrupted|InterruptedIO|ClosedByInterrupt|Cancellation)Exception`)
	shutdown     = lazy.Regexp(`SparkContext (?:was|has been) shut ?down|on a stopped SparkContext`)
)

// IsCancellation reports whether an innermost cause says only that work was called off.
func IsCancellation(cause string) bool {
	// The pattern is slow, and a log can have 100,000 failures.
	mayMatch := strings.Contains(cause, "ancel") || strings.Contains(cause, "CANCELED") || strings.Contains(cause, "Interrupt")
	return mayMatch && cancellation().MatchString(cause)
}

// IsShutdown reports whether an innermost cause says only that Spark was stopped under its work.
func IsShutdown(cause string) bool {
	return strings.Contains(cause, "SparkContext") && shutdown().MatchString(cause)
}

var blameless = lazy.Regexp(`^(?:TaskKilled|TaskCommitDenied|Resubmitted|another attempt succeeded|Stage cancelled|Stage finished)`)

// IsBlameless reports whether the message of a task that did not succeed says that Spark or the cluster took it away.
func IsBlameless(message string) bool {
	return blameless().MatchString(message) || strings.Contains(message, "unrelated to the running tasks") && !IsFailure(message)
}

var lostForCause = lazy.Regexp(`heartbeat timed out|for exceeding|OOMKilled|Remote RPC client disassociated`)

// IsFailure reports whether the reason for an executor's loss is other than that the cluster sent it away.
func IsFailure(reason string) bool { return IsCrash(reason) || lostForCause().MatchString(reason) }
