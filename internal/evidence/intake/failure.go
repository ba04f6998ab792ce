package intake

import (
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/evidence/stacktrace"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// Failure reads the message with which a job, a query or a stream ended. It may hold stack traces, and may be empty.
func (in *Intake) Failure(message string, origin evidence.Origin) *evidence.Failure {
	failure := evidence.Thrown(in.quoter.Exception(stacktrace.Parse(message), origin))
	switch {
	case failure.Kind == evidence.OutOfGPUMemory, strings.Contains(message, evidence.StageFailure):
	case evidence.IsShutdown(failure.Cause.Text):
		failure.Kind = evidence.ShutDown
	case evidence.IsCancellation(failure.Cause.Text):
		failure.Kind = evidence.Cancelled
	}
	return failure
}

// maxTaskErrors is how many distinct errors of tasks are kept. A job that fails has its own on record besides.
const maxTaskErrors = 200

// TaskErrors groups the errors of failed tasks.
type TaskErrors struct {
	List  []*evidence.Error
	byKey map[string]*evidence.Error
}

// TaskError adds the message with which an attempt of a task ended, unless that was through no fault of its own.
func (in *Intake) TaskError(to *TaskErrors, message string, stage int, at evidence.Millis, origin evidence.Origin) {
	if message == "" || evidence.IsBlameless(message) {
		return
	}
	trace := stacktrace.Parse(message)
	key := trace.Key()
	e := to.byKey[key]
	if e == nil {
		if len(to.List) == maxTaskErrors {
			return
		}
		if to.byKey == nil {
			to.byKey = map[string]*evidence.Error{}
		}
		e = &evidence.Error{Exception: in.quoter.Exception(trace, origin), Role: evidence.FailedTask, Actor: evidence.InExecutor}
		to.byKey[strings.Clone(key)] = e
		to.List = append(to.List, e)
	}
	e.Occur(at, stage)
}

var broadcastGroup = lazy.Regexp(`^broadcast exchange \(runId ([0-9a-f-]+)\)`)

// JobFailure is Failure for a job. Spark cancels a broadcast by its own job group only when the query gives up on it, and
// before 3.4 it records nothing else of that failure.
func (in *Intake) JobFailure(job *evidence.Job, message string, origin evidence.Origin) *evidence.Failure {
	if m := broadcastGroup().FindStringSubmatch(job.Description); m != nil && strings.Contains(message, "cancelled job group "+m[1]) {
		return &evidence.Failure{
			Kind:  evidence.GaveUp,
			Cause: evidence.Fact{Text: "a cancelled broadcast, as after spark.sql.broadcastTimeout", Origin: origin},
		}
	}
	return in.Failure(message, origin)
}
