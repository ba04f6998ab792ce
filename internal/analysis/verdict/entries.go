package verdict

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gpudoctor/gpudoctor/internal/analysis/plan"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
)

// EntryKind says what an Entry is.
type EntryKind string

// The kinds of entry.
const (
	QueryEntry  EntryKind = "query"
	StreamEntry EntryKind = "stream"
	JobEntry    EntryKind = "job"
)

// Entry is one piece of work as its user thinks of it: a query with the executions nested in it, a stream with all
// its micro-batches, or a job outside SQL.
type Entry struct {
	Kind EntryKind
	// ID is that of the query, of the stream's first micro-batch, or of the job.
	ID int
	// Labels can be those of its first query or job, so they are replaced and never changed.
	*evidence.Labels
	Start, End evidence.Millis
	// Running says that its end is not in the log; End is then the last event.
	Running bool
	// HasBridge says that an operator of its plans evaluates a function over the CPU bridge.
	HasBridge bool
	// Failure is nil unless it, or a part of it, failed or was cancelled.
	Failure *evidence.Failure
	Batches int
	// Merged is nil unless it stands for several runs of a query or a job. Its lists are then those of one.
	Merged  *evidence.Merged
	Queries []*evidence.Query
	Jobs    []*evidence.Job
	Stages  []*Stage
	// Operators counts each distinct plan once in each run, so that a stream's coverage does not depend on how long it ran.
	Operators plan.Counts
	// outcomes has what is predicted for each first plan of a stream.
	outcomes map[*evidence.Node]string
}

// Runs is how many runs of a query or a job the entry stands for.
func (e *Entry) Runs() int { return e.Merged.Count() }

// Wall is the time that its runs took.
func (e *Entry) Wall() (sum evidence.Millis) {
	for start, end := range e.Merged.Times(e.Start, e.End) {
		sum += end - start
	}
	return sum
}

// Distinct returns the entry's queries, but only the first of those that share a plan, its prediction and the plugin's switch.
// It leaves out a command that only wraps other executions, as Spark's writes to tables and data sources do, and
// schema inference. The list must not be changed.
func (e *Entry) Distinct() []*evidence.Query {
	type key struct {
		plan    *evidence.Node
		enabled evidence.Toggle
		outcome string
	}
	if len(e.Queries) == 1 && e.Queries[0].Plan != nil && !e.onlyInfersSchema(e.Queries[0]) {
		return e.Queries
	}
	seen := map[key]bool{}
	var distinct []*evidence.Query
	for _, q := range e.Queries {
		if q.Plan == nil || e.Kind == QueryEntry && q.Root == q && len(e.Queries) > 1 && len(q.Plan.Children) == 0 {
			continue
		}
		if k := (key{q.Plan, q.Enabled, e.outcomes[q.FirstPlan]}); !seen[k] {
			seen[k] = true
			if !e.onlyInfersSchema(q) {
				distinct = append(distinct, q)
			}
		}
	}
	return distinct
}

// Counted returns those of the Distinct executions whose operators count in plan coverage. Delta Lake's metadata queries
// do not: the plugin leaves them on the CPU on purpose.
func (e *Entry) Counted() []*evidence.Query {
	return slices.DeleteFunc(slices.Clone(e.Distinct()), isDeltaMetadata)
}

func (e *Entry) countOperators(walker *plan.Walker) {
	for _, q := range e.Distinct() {
		operators := walker.Operators(q.Plan)
		e.HasBridge = e.HasBridge || slices.ContainsFunc(operators, func(op *plan.Operator) bool { return len(op.Bridged()) > 0 })
		if !plan.IsDeltaMetadata(operators) {
			e.Operators = e.Operators.Plus(plan.CountOf(operators).Times(e.Runs()))
		}
	}
}

func isDeltaMetadata(q *evidence.Query) bool { return plan.IsDeltaMetadata(plan.Operators(q.Plan)) }

// didWork is false for what the user would not think of as a piece of work: a catalog command, a file listing, or
// Delta Lake's bookkeeping.
func (e *Entry) didWork() bool {
	if queries := e.Distinct(); len(queries) == 1 && isDeltaMetadata(queries[0]) {
		return false
	}
	return e.Running || slices.ContainsFunc(e.Stages, func(s *Stage) bool { return s.Class != Setup })
}

type entryBuilder struct {
	app     *evidence.App
	since   evidence.Millis
	entries []*Entry
	// byQuery is by the root.
	byQuery  map[*evidence.Query]*Entry
	byJob    map[*evidence.Job]*Entry
	byStream map[string]*Entry
}

// work is that of an application, or with isPart some of that.
type work struct {
	queries []*evidence.Query
	jobs    []*evidence.Job
	stages  []*Stage
	isPart  bool
}

// entries groups what was still running at the given time, or began later, in the order in which it began.
func (w work) entries(app *evidence.App, since evidence.Millis) []*Entry {
	b := entryBuilder{
		app:      app,
		since:    since,
		entries:  slices.Grow([]*Entry(nil), len(w.queries)),
		byQuery:  make(map[*evidence.Query]*Entry, len(w.queries)),
		byJob:    map[*evidence.Job]*Entry{},
		byStream: map[string]*Entry{},
	}
	for _, q := range w.queries {
		if b.inTime(q.End) {
			e := b.forQuery(q)
			b.extend(e, &q.Labels, q.Start, q.End)
			e.Queries = append(e.Queries, q)
			if q.Root == q && e.Kind == StreamEntry {
				e.Batches += q.Merged.Count()
			}
		}
	}
	for _, job := range w.jobs {
		if b.inTime(job.End) {
			e := b.forJob(job)
			b.extend(e, job.Labels, job.Start, job.End)
			e.Jobs = append(e.Jobs, job)
		}
	}
	for _, s := range w.stages {
		if b.inTime(s.End) {
			e := b.forJob(s.Job)
			b.extend(e, &noLabels, s.Start, cmp.Or(s.End, e.End))
			e.Stages = append(e.Stages, s)
		}
	}
	// A stream can fail between two micro-batches, or before its first.
	for _, stream := range slices.Sorted(maps.Keys(app.StreamEnds)) {
		if end := app.StreamEnds[stream]; end.Failure.IsError() && b.inTime(end.At) && !w.isPart {
			b.extend(b.forStream(stream, -1), &noLabels, end.At, end.At)
		}
	}
	var walker plan.Walker
	for _, e := range b.entries {
		e.Failure = e.failure(app)
		e.countOperators(&walker)
		if e.Kind == JobEntry && e.Description == "" && len(e.Stages) > 0 && e.Stages[len(e.Stages)-1].Code != nil {
			e.Labels = new(*e.Labels)
			e.Description = e.Stages[len(e.Stages)-1].Code.Name
		}
	}
	slices.SortStableFunc(b.entries, func(a, b *Entry) int { return cmp.Compare(a.Start, b.Start) })
	return b.entries
}

func (b *entryBuilder) inTime(end evidence.Millis) bool { return end == 0 || end >= b.since }

func (b *entryBuilder) forQuery(q *evidence.Query) *Entry {
	root := q.Root
	if stream := q.OfStream(); stream != "" {
		return b.forStream(stream, root.ID)
	}
	e := b.byQuery[root]
	if e == nil {
		e = b.add(&Entry{Kind: QueryEntry, ID: root.ID, Merged: root.Merged, Labels: &root.Labels})
		b.byQuery[root] = e
	}
	return e
}

func (b *entryBuilder) forStream(stream string, id int) *Entry {
	e := b.byStream[stream]
	if e == nil {
		labels := &evidence.Labels{Description: cmp.Or(b.app.StreamNames[stream], stream), Stream: stream}
		e = b.add(&Entry{Kind: StreamEntry, ID: id, Labels: labels})
		b.byStream[stream] = e
	}
	return e
}

func (b *entryBuilder) forJob(job *evidence.Job) *Entry {
	switch {
	case job != nil && job.Query != nil:
		return b.forQuery(job.Query)
	case job != nil && job.Stream != "":
		return b.forStream(job.Stream, job.ID)
	case b.byJob[job] != nil:
	case job == nil:
		b.byJob[job] = b.add(&Entry{Kind: JobEntry, ID: -1, Labels: &evidence.Labels{Description: "stages whose job is not in the log"}})
	default:
		b.byJob[job] = b.add(&Entry{Kind: JobEntry, ID: job.ID, Merged: job.Merged, Labels: job.Labels})
	}
	return b.byJob[job]
}

var noLabels evidence.Labels

func (b *entryBuilder) add(e *Entry) *Entry {
	b.entries = append(b.entries, e)
	return e
}

func (b *entryBuilder) extend(e *Entry, labels *evidence.Labels, start, end evidence.Millis) {
	if end == 0 {
		end = b.app.LastEvent
		e.Running = e.Running || !b.app.Ended
	}
	e.Start = min(cmp.Or(e.Start, start), start)
	e.End = max(e.End, end)
	if e.User == "" && labels.User != "" {
		e.Labels = new(*e.Labels)
		e.User = labels.User
	}
	for _, tag := range labels.Tags {
		if !slices.Contains(e.Tags, tag) {
			e.Labels = new(*e.Labels)
			e.Tags = append(slices.Clip(e.Tags), tag)
		}
	}
}
