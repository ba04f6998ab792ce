package timing

import (
	"slices"
	"sync"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
)

// A batch is tasks of one length, in milliseconds.
type batch struct {
	count  int
	length float64
}

// recordedTasks are shared by all replays, so none may be changed.
func recordedTasks(s *recordedStage) []batch { return s.tasks }

// batchesOf stands in for the tasks of one run: of each group the longest, amid the others at their mean.
func batchesOf(s *recordedStage) (tasks []batch) {
	runs := s.Merged.Count()
	groups := s.GroupsOf(s.attempt)
	if s.TaskGroups == nil && s.attempt == 0 {
		groups = []evidence.TaskGroup{{Count: s.Started, Total: s.Time()}}
	}
	tasks = make([]batch, 0, len(groups))
	for _, group := range groups {
		if group.Count == 0 {
			continue
		}
		count := max((group.Count+runs/2)/runs, 1)
		total := float64(group.Total) / float64(runs)
		if count == 1 || group.Longest == 0 {
			tasks = append(tasks, batch{count: count, length: total / float64(count)})
			continue
		}
		longest := float64(group.Longest) / float64(runs)
		mean := (total - longest) / float64(count-1)
		tasks = append(tasks, batch{count: count / 2, length: mean}, batch{count: 1, length: longest})
		if after := (count - 1) / 2; after > 0 {
			tasks = append(tasks, batch{count: after, length: mean})
		}
	}
	return tasks
}

// replay returns how long the phase takes if its stages have the given tasks, first come first served.
func (p *phase) replay(slots capacity, tasksOf func(*recordedStage) []batch) float64 {
	// Most phases of a long log are one stage, whose tasks all start at once.
	if len(p.nodes) == 1 && len(slots) == 1 {
		if tasks := tasksOf(p.stages[0]); countOf(tasks) <= slots[0].slots {
			return longestOf(tasks)
		}
	}
	r := schedulers.Get().(*scheduler)
	defer schedulers.Put(r)
	*r = scheduler{phase: p, peak: slots.peak(), states: slices.Grow(r.states[:0], len(p.nodes)), queue: r.queue[:0], events: r.events[:0]}
	for i, n := range p.nodes {
		r.states = append(r.states, nodeState{needs: n.needs})
		if n.needs == 0 {
			r.events.add(event{at: n.lag, node: i})
		}
	}
	for len(r.events) > 0 {
		if len(slots) > 0 && slots[0].from <= r.events[0].at {
			r.now = slots[0].from
			r.slots = slots[0].slots
			slots = slots[1:]
		} else {
			r.handle(r.events.takeEarliest(), tasksOf)
		}
		r.launch()
	}
	return r.now
}

// schedulers keep their lists from one replay to the next. A long log has a million short replays.
var schedulers = sync.Pool{New: func() any { return new(scheduler) }}

type scheduler struct {
	phase *phase
	// slots is how many there are now, and peak the most that there will be.
	slots, peak, taken int
	now                float64
	states             []nodeState
	// queue has the nodes that have started with tasks. Those from its head on still have some to launch.
	queue  []int
	head   int
	events events
}

type nodeState struct {
	needs int
	// waiting are the batches that are left. Of the first, some tasks may have been launched.
	waiting  []batch
	launched int
	running  int
}

// An event is the end of some of a node's tasks or, with no slots, its start.
type event struct {
	at          float64
	node, slots int
}

func (r *scheduler) handle(e event, tasksOf func(*recordedStage) []batch) {
	r.now = e.at
	r.taken -= e.slots
	state := &r.states[e.node]
	state.running -= e.slots
	if e.slots == 0 && e.node < len(r.phase.stages) {
		state.waiting = tasksOf(r.phase.stages[e.node])
	}
	switch {
	case len(state.waiting) > 0 && e.slots == 0:
		r.queue = append(r.queue, e.node)
	case len(state.waiting) == 0 && state.running == 0:
		for _, next := range r.phase.nodes[e.node].next {
			r.states[next].needs--
			if r.states[next].needs == 0 {
				r.events.add(event{at: r.now + r.phase.nodes[next].lag, node: next})
			}
		}
	}
}

func (r *scheduler) launch() {
	for r.taken < r.slots && r.head < len(r.queue) {
		node := r.queue[r.head]
		state := &r.states[node]
		tasks := state.waiting[0]
		left := tasks.count - state.launched
		slots := min(r.slots-r.taken, left)
		// Each slot takes many tasks in a row while plenty are left, so that a million cost a few dozen steps.
		inRow := max(left/r.peak/2, 1)
		r.events.add(event{at: r.now + float64(inRow)*tasks.length, node: node, slots: slots})
		r.taken += slots
		state.running += slots
		state.launched += slots * inRow
		if state.launched == tasks.count {
			state.waiting = state.waiting[1:]
			state.launched = 0
		}
		if len(state.waiting) == 0 {
			r.head++
		}
	}
}

// events is a heap, with the earliest on top. container/heap would allocate for each event, which doubles a replay's time.
type events []event

func (e event) isBefore(other event) bool {
	return e.at < other.at || e.at == other.at && e.node < other.node
}

func (e *events) add(next event) {
	*e = append(*e, next)
	heap := *e
	at := len(heap) - 1
	for ; at > 0 && next.isBefore(heap[(at-1)/2]); at = (at - 1) / 2 {
		heap[at] = heap[(at-1)/2]
	}
	heap[at] = next
}

func (e *events) takeEarliest() event {
	heap := *e
	earliest := heap[0]
	size := len(heap) - 1
	at := 0
	for child := 1; child < size; child = 2*at + 1 {
		if child+1 < size && heap[child+1].isBefore(heap[child]) {
			child++
		}
		if !heap[child].isBefore(heap[size]) {
			break
		}
		heap[at] = heap[child]
		at = child
	}
	heap[at] = heap[size]
	*e = heap[:size]
	return earliest
}
