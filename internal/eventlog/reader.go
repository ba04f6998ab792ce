// Package eventlog reads Spark's event logs into the evidence. It folds each task into its stage as it goes.
package eventlog

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/evidence/intake"
	"github.com/gpudoctor/gpudoctor/internal/evidence/merge"
	"github.com/gpudoctor/gpudoctor/internal/evidence/plantext"
	"github.com/gpudoctor/gpudoctor/internal/storage/lines"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
	"github.com/gpudoctor/gpudoctor/internal/text/quickjson"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// Reader reads the parts of one attempt's log, in order.
type Reader struct {
	planTexts plantext.Reader
	// InStep makes it safe for the stream to call Snapshot while it is being read.
	InStep bool

	app    *evidence.App
	source evidence.Source
	at     evidence.Origin

	queries byID[evidence.Query]
	jobs    map[int]*evidence.Job
	stages  byID[evidence.Stage]
	tasks   taskState
	metrics map[*evidence.Query]*intake.QueryMetrics
	unbuilt map[*evidence.Query]*unbuiltPlan
	ledger  *ledger
	intake  *intake.Intake
	merger  *merge.Merger

	// decoder is for the lines of which folding wants more.
	decoder                    *decoder
	startTemplate, endTemplate taskTemplate
	// sparePlan, unless nil, has been built, and is room for the next unbuilt one.
	sparePlan *unbuiltPlan
	// scopes is room for those of one stage.
	scopes []string
	// switches are those of the latest pluginSettings.
	pluginSettings map[string]string
	switches       evidence.Switches

	started   bool
	inGap     bool
	badLines  int
	firstBad  evidence.Origin
	unknown   int
	cutInLine bool

	nextRollover int
}

// NewReader returns a reader that writes to app, for the log of the given name.
func NewReader(app *evidence.App, name string, retention evidence.Retention) *Reader {
	return &Reader{
		app:     app,
		source:  evidence.Source{Name: name, Kind: evidence.EventLog, Status: evidence.Complete},
		jobs:    map[int]*evidence.Job{},
		tasks:   newTaskState(),
		metrics: map[*evidence.Query]*intake.QueryMetrics{},
		unbuilt: map[*evidence.Query]*unbuiltPlan{},
		ledger:  newLedger(false),
		intake:  intake.New(app),
		merger:  merge.New(app, retention),
		decoder: &decoder{},
	}
}

// The notes on a log that breaks off. That of a running application always has the first, and often the second.
const (
	NoteOfNoEnd     = "it stops before the application's end (still running, killed or cut off)"
	NoteOfHalfEvent = "it is cut off in the middle of an event"
)

// errSeveralApplications is for logs that were joined end to end.
var errSeveralApplications = errors.New("it holds the event logs of more than one application or attempt; give one at a time")

// errNoEvents is for a log in which no line could be read.
var errNoEvents = errors.New("no line of it is a whole Spark event (a log has one to a line; `jq -c .` undoes pretty-printing)")

// IsRefusal reports whether an error of Read condemns the whole log, where others cost only a part of it.
func IsRefusal(err error) bool {
	_, pastLimit := errors.AsType[quickjson.LimitError](err)
	return pastLimit || errors.Is(err, errSeveralApplications) || errors.Is(err, lines.ErrTooLong)
}

// Read reads one decompressed part. A part that breaks off is no error: the report says so.
func (r *Reader) Read(ctx context.Context, name string, in io.Reader) error {
	scanner := lines.NewScanner(ctx, in)
	scanner.InStep = r.InStep
	for line, e := range lines.Decoded(scanner, newLineDecoder) {
		r.at = evidence.Origin{Source: name, Line: line.Number}
		switch err := r.fold(*e); {
		case err == nil:
		case errors.Is(err, errSeveralApplications):
			return err
		case IsRefusal(err):
			return fmt.Errorf("the event in line %d: %w", line.Number, err)
		case line.Unterminated:
			r.cutInLine = true
		default:
			r.badLines++
			if r.badLines == 1 {
				r.firstBad = r.at
			}
		}
	}
	switch err := scanner.Err(); {
	case ctx.Err() != nil, errors.Is(err, lines.ErrTooLong):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		r.cutInLine = true
	case err != nil:
		r.Missing(name + " could not be read to its end: " + safetext.Clean(err.Error()))
	}
	return nil
}

// Missing records that events are missing up to this point of the log.
func (r *Reader) Missing(why string) {
	r.source.Incomplete("%s", why)
	r.inGap = true
	r.ledger = newLedger(true)
}

// Finish completes the evidence after the last part, and returns how reading went.
func (r *Reader) Finish() (evidence.Source, error) {
	if !r.app.HasEvents {
		return r.source, errNoEvents
	}
	r.settleOpenWork()
	r.finishTasks()
	if r.badLines > 0 {
		r.app.Damaged = true
		r.source.Incomplete("%s skipped as unreadable, from line %d", human.Count(r.badLines, "line"), r.firstBad.Line)
	}
	if r.cutInLine {
		r.source.Incomplete(NoteOfHalfEvent)
	}
	if !r.started {
		r.source.Incomplete("the application's start is not in it")
	}
	if !r.app.Ended {
		r.source.Incomplete(NoteOfNoEnd)
	}
	r.reconcile()
	if r.unknown > 0 {
		r.source.Notes = append(r.source.Notes, human.Count(r.unknown, "event")+noteOfUnknown)
	}
	return r.source, nil
}

const noteOfUnknown = " of unknown kinds passed over"

// IsNoteOfLoss reports whether a note on an event log says that some of it is missing.
func IsNoteOfLoss(note string) bool { return !strings.HasSuffix(note, noteOfUnknown) }

func (r *Reader) fold(e event) error {
	switch {
	case e.err != nil, e.handler == nil:
		return e.err
	case e.handler == unknownEvent:
		r.unknown++
		return nil
	case e.handler != uselessEvent:
		if err := e.handler.fold(r, e); err != nil {
			return err
		}
	}
	r.app.HasEvents = true
	return nil
}

// settleOpenWork brings up to date what would cost too much to renew with each stage.
func (r *Reader) settleOpenWork() {
	r.buildPlans()
	for q, metrics := range r.metrics {
		q.NodeTimes = metrics.NodeTimes()
	}
	for _, job := range r.app.Jobs {
		job.Pending = slices.DeleteFunc(job.Pending, func(s *evidence.Stage) bool { return s.Origin.Seen() })
	}
}

func (r *Reader) mergeOldWork() {
	if r.merger.IsDue() {
		r.buildPlans()
		r.forget(r.merger.Merge())
	}
}

// forget is for what the merger retires, so that a stage which Spark runs again counts as a new one.
func (r *Reader) forget(retired merge.Retired) {
	for _, q := range retired.Queries {
		r.queries.forget(q.ID, q)
	}
	for _, stage := range retired.Stages {
		r.tasks.forget(stage)
		r.stages.forget(stage.ID, stage)
	}
}

// noteTime moves the application's clock to an event's time, and returns it.
func (r *Reader) noteTime(t evidence.Millis) evidence.Millis {
	if t <= 0 {
		return r.app.LastEvent
	}
	if r.inGap {
		r.app.GapUntil = t
		r.inGap = false
	}
	r.app.LastEvent = max(r.app.LastEvent, t)
	return t
}

// Snapshot returns what Finish would make of the log if it ended here, with its source listed, and leaves the reader
// able to go on.
func (r *Reader) Snapshot() (*evidence.App, error) {
	r.settleOpenWork()
	twin := *r
	twin.metrics = nil
	twin.app = r.app.Clone()
	twin.source.Notes = slices.Clone(r.source.Notes)

	stages := map[*evidence.Stage]*evidence.Stage{}
	for i, stage := range r.app.Stages {
		stages[stage] = twin.app.Stages[i]
	}
	executors := map[*evidence.Executor]*evidence.Executor{}
	for id, executor := range r.app.Executors {
		executors[executor] = twin.app.Executors[id]
	}
	twin.tasks = newTaskState()
	for stage, state := range r.tasks.stages {
		if stage.End == 0 {
			twin.tasks.stages[stages[stage]] = state
		}
	}
	for id, task := range r.tasks.running {
		task.stage = stages[task.stage]
		task.executor = executors[task.executor]
		twin.tasks.running[id] = task
	}

	source, err := twin.Finish()
	twin.app.Sources = append(twin.app.Sources, source)
	return twin.app, err
}
