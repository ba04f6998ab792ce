package merge

import "github.com/gpudoctor/gpudoctor/internal/evidence"

// head is where the times of whole runs are kept.
func (r *run) head() **evidence.Merged {
	if len(r.queries) > 0 {
		return &r.queries[0].Merged
	}
	return &r.jobs[0].Merged
}

// absorb adds a later run of the same key to this one.
func (r *run) absorb(other *run, app *evidence.App) {
	*r.head() = withRuns(*r.head(), r.start, r.end, *other.head(), other.start, other.end)
	r.end = max(r.end, other.end)
	r.absorbed = true
	other.size = 0
	for i, q := range r.queries {
		q.End = max(q.End, other.queries[i].End)
		q.NodeTimes = evidence.AddNodeTimes(q.NodeTimes, other.queries[i].NodeTimes)
	}
	for i, j := range r.jobs {
		j.End = max(j.End, other.jobs[i].End)
		for k, s := range j.stages {
			s.absorb(other.jobs[i].stages[k].Stage, app)
		}
	}
}

func withRuns(m *evidence.Merged, start, end evidence.Millis, other *evidence.Merged, otherStart, otherEnd evidence.Millis) *evidence.Merged {
	if m == nil {
		m = &evidence.Merged{}
		m.Runs.Add(start, end)
	}
	for from, to := range other.Times(otherStart, otherEnd) {
		m.Runs.Add(from, to)
	}
	return m
}

func (s *stage) absorb(other *evidence.Stage, app *evidence.App) {
	own := *s.Stage
	s.Merged = withRuns(s.Merged, s.Start, s.End, other.Merged, other.Start, other.End)
	if own.Merged == nil {
		s.Merged.Spans = map[*evidence.Executor]*evidence.Periods{}
		s.addSpansWithoutGPU(&own, app)
	}
	if other.Merged == nil {
		s.addSpansWithoutGPU(other, app)
	}
	for span := range other.AllSpans {
		s.addSpan(span.Executor, span.From, span.To)
	}
	for busy := range other.AllBusy {
		s.Merged.Busy.Add(busy.From, busy.To)
	}
	s.TaskGroups = []evidence.TaskGroup{addGroups(s.TaskGroups, other.TaskGroups)}
	if other.Timers != nil {
		s.EnsureTimers().AddAll(other.Timers)
	}
	s.addWork(other.ByExecutor)
	s.Start = min(s.Start, other.Start)
	s.End = max(s.End, other.End)
	s.Longest = max(s.Longest, other.Longest)
	s.Median = evidence.MeanOfMedians(s.Median, s.Succeeded, other.Median, other.Succeeded)
	s.Width += other.Width
	s.Started += other.Started
	s.Ended += other.Ended
	s.Succeeded += other.Succeeded
	s.Killed += other.Killed
	s.TaskTime += other.TaskTime
	s.FailedTime += other.FailedTime
	s.InputRows += other.InputRows
	s.InputBytes += other.InputBytes
	s.GCTime += other.GCTime
	if s.Cost != nil {
		s.Cost.Add(other.Cost)
	}
}

// addGroups makes one group of the tasks of several runs. Their longest tasks add up, as one run follows another.
func addGroups(runs ...[]evidence.TaskGroup) (sum evidence.TaskGroup) {
	for _, groups := range runs {
		var longest evidence.Millis
		for _, group := range groups {
			sum.Count += group.Count
			sum.Total += group.Total
			longest = max(longest, group.Longest)
		}
		sum.Longest += longest
	}
	return sum
}

// addSpansWithoutGPU keeps which runs such an executor had a part in. When within a run is never known.
func (s *stage) addSpansWithoutGPU(run *evidence.Stage, app *evidence.App) {
	for _, work := range run.ByExecutor {
		if e := app.Executors[work.ID]; e != nil && len(e.GPUs) == 0 {
			s.addSpan(e, run.Start, run.End)
		}
	}
}

func (s *stage) addSpan(e *evidence.Executor, from, to evidence.Millis) {
	if s.Merged.Spans[e] == nil {
		s.Merged.Spans[e] = &evidence.Periods{}
	}
	s.Merged.Spans[e].Add(from, to)
}

func (s *stage) addWork(all []evidence.ExecutorWork) {
	if s.places == nil {
		s.places = map[string]int{}
		for i, work := range s.ByExecutor {
			s.places[work.ID] = i
		}
	}
	for _, work := range all {
		i, known := s.places[work.ID]
		if !known {
			i = len(s.ByExecutor)
			s.ByExecutor = append(s.ByExecutor, evidence.ExecutorWork{ID: work.ID})
			s.places[work.ID] = i
		}
		sum := &s.ByExecutor[i]
		sum.Started += work.Started
		sum.Ended += work.Ended
		sum.TaskTime += work.TaskTime
	}
}
