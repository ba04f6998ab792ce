// Package merge bounds the memory that a long application takes. Past a budget it keeps the latest and the costliest
// queries and jobs as they are, and makes one of each set of others that ran the same work. No total changes.
package merge

import (
	"cmp"
	"slices"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
)

// defaultBudget is the bytes of queries, jobs and stages from which they are merged: about 25,000 micro-batches.
const defaultBudget = 32 << 20

// windowSteps is the number of parts that a time before the last event is kept in. Where it starts is known only at the
// log's end, and so may be inside one of them.
const windowSteps = 200

// Merger watches one application grow.
type Merger struct {
	app       *evidence.App
	retention evidence.Retention
	budget    int
	// held estimates the bytes of what has ended, and limit is how many start the next pass.
	held, limit int
	firsts      firsts
	// newBatches counts the micro-batches that have ended since MergeBatches made a pass.
	newBatches int
}

// New returns a merger for the application.
func New(app *evidence.App, retention evidence.Retention) *Merger {
	budget := cmp.Or(retention.Budget, defaultBudget)
	return &Merger{app: app, retention: retention, budget: budget, limit: budget, firsts: newFirsts(retention)}
}

// Retired are the records that a pass has merged, or merged others into. Nothing more may be written to them.
type Retired struct {
	Queries []*evidence.Query
	Stages  []*evidence.Stage
}

// QueryEnded counts a query.
func (m *Merger) QueryEnded(q *evidence.Query) {
	bytes := querySize(q)
	if q.Root != q {
		m.count(q, bytes)
		return
	}
	m.held += bytes
	m.firsts.settle(q, bytes)
	if q.Stream != "" {
		m.newBatches++
	}
}

// JobEnded counts a job.
func (m *Merger) JobEnded(j *evidence.Job) { m.count(j.Query, jobSize) }

// StageEnded counts a stage.
func (m *Merger) StageEnded(s *evidence.Stage) { m.count(s.Query(), stageSize(s)) }

// count takes the bytes of some work, whose query may be nil.
func (m *Merger) count(q *evidence.Query, bytes int) {
	m.held += bytes
	m.firsts.count(q, bytes)
}

// IsDue reports whether the budget is spent, and a pass might win back an eighth of it.
func (m *Merger) IsDue() bool { return m.held >= m.limit && m.held-m.firsts.bytes >= m.budget/8 }

// Merge makes a pass if one is due.
func (m *Merger) Merge() Retired {
	if !m.IsDue() {
		return Retired{}
	}
	runs := runsOf(m.app)
	return m.pass(runs, m.pastBudget(m.mergeable(runs)), windowSteps)
}

// pass merges those of the runs that are candidates, which come oldest first.
func (m *Merger) pass(runs, candidates []*run, recentSteps evidence.Millis) (retired Retired) {
	groups := map[uint64]*run{}
	var absorbed []*run
	for _, r := range m.withKeys(candidates) {
		group := groups[r.key]
		if group == nil || !m.mayJoin(group, r, recentSteps) {
			groups[r.key] = r
			continue
		}
		if !group.absorbed {
			group.retire(&retired)
		}
		m.app.MergedUntil = max(m.app.MergedUntil, r.end)
		group.absorb(r, m.app)
		r.retire(&retired)
		absorbed = append(absorbed, r)
	}
	removeAbsorbed(m.app, absorbed)

	m.held = 0
	for _, r := range runs {
		m.held += r.size
	}
	// Work that is all unlike must not make every event start a pass.
	m.limit = max(m.budget, m.held+m.held/2)
	return retired
}

func (m *Merger) mergeable(runs []*run) []*run {
	return slices.DeleteFunc(slices.Clone(runs), func(r *run) bool {
		return !r.mergeable() || r.dependsOnExplain(m.retention) || r.start < m.retention.Since && m.retention.Since <= r.end
	})
}

func byStart(a, b *run) int { return cmp.Compare(a.start, b.start) }

// pastBudget leaves out the latest and the costliest, and returns the rest oldest first.
func (m *Merger) pastBudget(runs []*run) []*run {
	spare := func(bytes int, order func(a, b *run) int) {
		slices.SortStableFunc(runs, order)
		for len(runs) > 0 && bytes > 0 {
			bytes -= runs[len(runs)-1].size
			runs = runs[:len(runs)-1]
		}
	}
	spare(m.budget/4, byStart)
	spare(m.budget/8, func(a, b *run) int { return cmp.Compare(a.cost, b.cost) })
	slices.SortStableFunc(runs, byStart)
	return runs
}

// withKeys gives the runs their keys, and leaves out those that may be picked as the last.
func (m *Merger) withKeys(runs []*run) []*run {
	keys := newKeys(m.retention)
	later := map[uint64]int{}
	for i, r := range slices.Backward(runs) {
		// Whether a run counts among the last is the same for all that have one key.
		r.key = keys.of(r)
		if m.retention.Last <= 0 {
			continue
		}
		later[r.key]++
		if later[r.key] <= m.retention.Last {
			runs[i] = nil
		}
	}
	return slices.DeleteFunc(runs, func(r *run) bool { return r == nil })
}

func (m *Merger) mayJoin(group, r *run, recentSteps evidence.Millis) bool {
	end := max(group.end, r.end)
	blurs := func(recent, steps evidence.Millis) bool {
		return end >= m.app.LastEvent-recent && end-group.start > recent/steps
	}
	return !blurs(m.retention.Recent, windowSteps) && !blurs(evidence.RecentWindow, recentSteps)
}
