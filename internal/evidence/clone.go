package evidence

import (
	"maps"
	"slices"
)

// Clone returns a copy that stays as it is while a source goes on writing the original. What no source changes once
// it is made is shared. The test beside this file lists that, and fails for a new field until it is copied or listed.
func (a *App) Clone() *App {
	c := cloner{
		executors: copies[Executor]{},
		queries:   copies[Query]{},
		jobs:      copies[Job]{},
		stages:    copies[Stage]{},
	}
	clone := *a
	clone.OtherAttempts = slices.Clone(a.OtherAttempts)
	clone.PluginJars = slices.Clone(a.PluginJars)
	clone.Profiles = maps.Clone(a.Profiles)
	clone.StreamNames = maps.Clone(a.StreamNames)
	clone.StreamEnds = maps.Clone(a.StreamEnds)
	clone.StreamProgress = maps.Clone(a.StreamProgress)
	clone.TaskErrors = cloneAll(a.TaskErrors, (*Error).Clone)
	clone.Logs = slices.Clone(a.Logs)
	clone.Sources = slices.Clone(a.Sources)
	for i := range clone.Sources {
		clone.Sources[i].Notes = slices.Clone(a.Sources[i].Notes)
	}
	clone.Executors = make(map[string]*Executor, len(a.Executors))
	for id, executor := range a.Executors {
		clone.Executors[id] = c.executor(executor)
	}
	clone.Queries = cloneAll(a.Queries, c.query)
	clone.Jobs = cloneAll(a.Jobs, c.job)
	clone.Stages = cloneAll(a.Stages, c.stage)
	return &clone
}

// copies maps originals to their copies, so that what pointed to one value still does.
type copies[T any] map[*T]*T

// of returns the copy of a value. A new one is shallow, and is given to deepen.
func (c copies[T]) of(original *T, deepen func(*T)) *T {
	if original == nil || c[original] != nil {
		return c[original]
	}
	clone := new(*original)
	c[original] = clone
	deepen(clone)
	return clone
}

func cloneAll[T any](list []*T, clone func(*T) *T) []*T {
	list = slices.Clone(list)
	for i, item := range list {
		list[i] = clone(item)
	}
	return list
}

// copyOf is shallow, and nil for nil.
func copyOf[T any](value *T) *T {
	if value == nil {
		return nil
	}
	return new(*value)
}

type cloner struct {
	executors copies[Executor]
	queries   copies[Query]
	jobs      copies[Job]
	stages    copies[Stage]
}

func (c cloner) executor(e *Executor) *Executor { return c.executors.of(e, func(*Executor) {}) }

func (c cloner) query(q *Query) *Query {
	return c.queries.of(q, func(q *Query) {
		q.Root = c.query(q.Root)
		q.Merged = c.merged(q.Merged)
	})
}

func (c cloner) job(j *Job) *Job {
	return c.jobs.of(j, func(j *Job) {
		j.Query = c.query(j.Query)
		j.Pending = cloneAll(j.Pending, c.stage)
		j.Merged = c.merged(j.Merged)
	})
}

func (c cloner) stage(s *Stage) *Stage {
	return c.stages.of(s, func(s *Stage) {
		s.Job = c.job(s.Job)
		s.ByExecutor = slices.Clone(s.ByExecutor)
		s.Pauses = slices.Clone(s.Pauses)
		s.Busy = slices.Clone(s.Busy)
		s.TaskGroups = slices.Clone(s.TaskGroups)
		s.AtBarrier = maps.Clone(s.AtBarrier)
		s.Spans = slices.Clone(s.Spans)
		for i := range s.Spans {
			s.Spans[i].Executor = c.executor(s.Spans[i].Executor)
		}
		s.Merged = c.merged(s.Merged)
		s.Timers = copyOf(s.Timers)
		s.Cost = copyOf(s.Cost)
		s.InFlight = copyOf(s.InFlight)
		if s.OOM != nil {
			s.OOM = new(*s.OOM)
			s.OOM.Unrecovered = maps.Clone(s.OOM.Unrecovered)
		}
	})
}

func (c cloner) merged(m *Merged) *Merged {
	if m == nil {
		return nil
	}
	clone := &Merged{Runs: m.Runs, Busy: m.Busy, Spans: make(map[*Executor]*Periods, len(m.Spans))}
	for executor, periods := range m.Spans {
		clone.Spans[c.executor(executor)] = new(*periods)
	}
	return clone
}
