package timing

import (
	"cmp"
	"slices"
	"sort"

	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
)

// A phase is stages whose times overlap, between two instants at which none ran. What follows it waited for all of it,
// so each phase is replayed by itself, and the time between phases stays as it was.
type phase struct {
	// stages are in the order in which they were submitted. nodes starts with one for each of them.
	stages []*recordedStage
	nodes  []node
	// busy is the selected time for which it had a task running.
	busy evidence.Millis
	// repeats is how many replays make up that time: more than one for merged runs, and less where a selection cuts it.
	repeats float64
	pool    *pool
	// replayed is the length of its replay with nothing changed.
	replayed float64
}

// recordedStage is one attempt of a stage, with the times of its first run.
type recordedStage struct {
	*verdict.Stage
	entry      *verdict.Entry
	attempt    int
	start, end evidence.Millis
	tasks      []batch
	// trigger is the stage at whose end it was submitted, or nil. lag is how long after that end, or after the
	// phase's first task began.
	trigger *recordedStage
	lag     float64
}

// A node is a stage in a replay, or a point at which stages join.
type node struct {
	// needs is how many nodes must end, and lag how much time must then pass, before it starts.
	needs int
	lag   float64
	next  []int
}

// loneNode is shared by the phases of one stage, which most are.
var loneNode = []node{{}}

func (t *Timing) findPhases() (phases []*phase) {
	var busy evidence.Intervals
	var pools pools
	for _, attempts := range t.attempts() {
		stages := make([]*recordedStage, len(attempts))
		for i := range attempts {
			stages[i] = &attempts[i]
		}
		slices.SortStableFunc(stages, func(a, b *recordedStage) int { return cmp.Compare(a.start, b.start) })
		phases = slices.Grow(phases, len(stages))
		for len(stages) > 0 {
			count := countOverlapping(stages)
			busy = busy[:0]
			for _, s := range stages[:count] {
				busy = s.appendBusy(busy)
			}
			if p := t.newPhase(stages[:count], busy.UnionInPlace(), &pools); p != nil {
				phases = append(phases, p)
			}
			stages = stages[count:]
		}
	}
	return phases
}

// attempts returns the lists that are cut into phases. The runs of merged work lie among those of other work, so each
// such query or job has a list of its own.
func (t *Timing) attempts() [][]recordedStage {
	lists := [][]recordedStage{make([]recordedStage, 0, len(t.assessment.Stages))}
	listOf := map[any]int{}
	for _, e := range t.assessment.Entries {
		for _, s := range e.Stages {
			if len(s.Busy) == 0 {
				continue
			}
			list := 0
			if s.Merged != nil {
				var key any = s.Job
				if q := s.Query(); q != nil {
					key = q.Root
				}
				if listOf[key] == 0 {
					listOf[key] = len(lists)
					lists = append(lists, nil)
				}
				list = listOf[key]
			}
			lists[list] = t.appendAttempts(lists[list], s, e)
		}
	}
	return lists
}

func (t *Timing) appendAttempts(list []recordedStage, s *verdict.Stage, e *verdict.Entry) []recordedStage {
	start, end := s.Merged.First(cmp.Or(s.Start, s.Busy[0].From), t.end(s))
	for attempt, pause := range s.Pauses {
		list = append(list, recordedStage{Stage: s, entry: e, attempt: attempt, start: start, end: pause.From})
		start = pause.To
	}
	return append(list, recordedStage{Stage: s, entry: e, attempt: len(s.Pauses), start: start, end: end})
}

// appendBusy leaves out the tasks of other attempts, and the time for which any outlived this one.
func (s *recordedStage) appendBusy(busy evidence.Intervals) evidence.Intervals {
	if s.Merged != nil {
		return slices.AppendSeq(slices.Grow(busy, s.BusyCount()), s.AllBusy)
	}
	for _, time := range s.Busy {
		if own := (evidence.Interval{From: max(time.From, s.start), To: min(time.To, s.end)}); own.From <= own.To {
			busy = append(busy, own)
		}
	}
	return busy
}

// work is the task time of the attempt, in one run.
func (s *recordedStage) work() float64 { return totalOf(recordedTasks(s)) }

func countOverlapping(stages []*recordedStage) int {
	end := stages[0].end
	count := 1
	for count < len(stages) && stages[count].start < end {
		end = max(end, stages[count].end)
		count++
	}
	return count
}

// newPhase takes the times at which the stages had tasks running. It returns nil if those are none of the selected time.
func (t *Timing) newPhase(stages []*recordedStage, busy evidence.Intervals, pools *pools) *phase {
	var work float64
	for _, s := range stages {
		s.tasks = batchesOf(s)
		work += s.work() * float64(s.Merged.Count())
	}
	if len(busy) == 0 {
		return nil
	}
	windows := t.windows.Overlapping(busy[0].From, busy[len(busy)-1].To)
	p := &phase{stages: stages, busy: evidence.LengthWithin(windows, busy)}
	if p.busy <= 0 {
		return nil
	}
	p.repeats = float64(stages[0].Merged.Count()) * float64(p.busy) / float64(busy.Length())
	p.pool = pools.share(t.poolOf(stages, busy, work, pools.room[:0]))
	p.link(busy[0].From)
	p.replayed = p.replay(p.pool.slots, recordedTasks)
	return p
}

// A join is a node that ends when some stages have, of which last ended last.
type join struct {
	node int
	last *recordedStage
}

// link makes each stage wait for those of its own query that had ended when it was submitted, and a query's first
// stages for the query that it followed. The record has no better: a broadcast, and each step of an adaptive plan,
// is a job of its own.
func (p *phase) link(firstLaunch evidence.Millis) {
	if len(p.stages) == 1 {
		p.nodes = loneNode
		return
	}
	p.nodes = make([]node, len(p.stages))
	byEnd := make([]int, len(p.stages))
	left := map[*verdict.Entry]int{}
	for i, s := range p.stages {
		byEnd[i] = i
		left[s.entry]++
	}
	sort.SliceStable(byEnd, func(a, b int) bool { return p.stages[byEnd[a]].end < p.stages[byEnd[b]].end })

	// waitsFor has what each query's next stage waits for.
	waitsFor := map[*verdict.Entry]join{}
	var threads freeThreads
	for i, s := range p.stages {
		for len(byEnd) > 0 && byEnd[0] < i && p.stages[byEnd[0]].end <= s.start {
			entry := p.stages[byEnd[0]].entry
			waitsFor[entry] = p.joinWith(waitsFor[entry], byEnd[0])
			left[entry]--
			if left[entry] == 0 {
				threads.ends = append(threads.ends, waitsFor[entry])
			}
			byEnd = byEnd[1:]
		}
		after, seen := waitsFor[s.entry]
		if !seen {
			after = threads.take(s.entry)
			waitsFor[s.entry] = after
		}
		since := firstLaunch
		if after.last != nil {
			p.connect(after.node, i)
			s.trigger = after.last
			since = after.last.end
		}
		s.lag = float64(max(s.start-since, 0))
		p.nodes[i].lag = s.lag
	}
}

// joinWith adds a stage that has ended to those of a join.
func (p *phase) joinWith(before join, stage int) join {
	both := join{node: stage, last: p.stages[stage]}
	if before.last != nil {
		both.node = len(p.nodes)
		p.nodes = append(p.nodes, node{})
		p.connect(before.node, both.node)
		p.connect(stage, both.node)
	}
	return both
}

// freeThreads guesses which query another followed, as the log does not name the driver's threads.
type freeThreads struct {
	// ends are those of the queries that none has followed yet, in order. taken is the last that one did follow.
	ends  []join
	taken join
}

// take returns the end of the last such query to have ended when this one began. Where there is none, one thread
// has begun several.
func (f *freeThreads) take(query *verdict.Entry) join {
	for i, end := range slices.Backward(f.ends) {
		if end.last.entry.End <= query.Start {
			f.taken = end
			f.ends = slices.Delete(f.ends, i, i+1)
			break
		}
	}
	return f.taken
}

func (p *phase) connect(from, to int) {
	p.nodes[from].next = append(p.nodes[from].next, to)
	p.nodes[to].needs++
}

// CriticalPath returns the stages that the wall time waited for: the last to end of those that ran side by side, the
// one at whose end it was submitted, and so on.
func (t *Timing) CriticalPath() map[*verdict.Stage]bool {
	path := map[*verdict.Stage]bool{}
	for _, p := range t.phases() {
		for s := p.last(); s != nil; s = s.trigger {
			path[s.Stage] = true
		}
	}
	return path
}

func (p *phase) last() *recordedStage {
	return slices.MaxFunc(p.stages, func(a, b *recordedStage) int { return cmp.Compare(a.end, b.end) })
}
