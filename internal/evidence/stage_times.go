package evidence

import (
	"math"
	"slices"
	"sort"
)

// Timer names one of the times that Spark or the plugin measures within tasks. Timers can overlap.
type Timer uint8

// The timers.
const (
	// Overhead is the time of successful tasks outside their run: launch, deserialisation and the return of results.
	Overhead Timer = iota
	// Input is the time spent listing, reading and buffering files.
	Input
	// Decode is the GPU's decoding of files.
	Decode
	// Operators is the "op time" of Gpu operators, and Transitions that of the moves between rows and the GPU.
	Operators
	Transitions
	// Spark times its side of a shuffle. The plugin's shuffle manager times the whole, Spark's side included.
	ShuffleWrite
	ShuffleRead
	PluginShuffleWrite
	PluginShuffleRead
	// WaitOfFailed and HeldOfFailed are the shares of failed tasks in GPUCost's SemaphoreWait and Held.
	WaitOfFailed
	HeldOfFailed
	timerCount
)

// Timers are sums over tasks. A nil one can be read, and has measured nothing.
type Timers struct {
	sums     [timerCount]Millis
	measured uint16
}

// EnsureTimers returns the stage's Timers, to be added to.
func (s *Stage) EnsureTimers() *Timers {
	if s.Timers == nil {
		s.Timers = &Timers{}
	}
	return s.Timers
}

// Add adds to one timer, which from then on counts as measured.
func (t *Timers) Add(timer Timer, time Millis) {
	t.sums[timer] += max(time, 0)
	t.measured |= 1 << timer
}

// AddAll adds the timers of other tasks.
func (t *Timers) AddAll(other *Timers) {
	for timer, time := range other.sums {
		t.sums[timer] += time
	}
	t.measured |= other.measured
}

// AddShare adds a fraction of the timers of other tasks.
func (t *Timers) AddShare(other *Timers, share float64) {
	for timer, time := range other.sums {
		t.sums[timer] += Millis(math.Round(share * float64(time)))
	}
	t.measured |= other.measured
}

// Of returns one timer's sum.
func (t *Timers) Of(timer Timer) Millis {
	if t == nil {
		return 0
	}
	return t.sums[timer]
}

// Measured tells a timer that reads zero from one that is not on record.
func (t *Timers) Measured(timer Timer) bool { return t != nil && t.measured&(1<<timer) != 0 }

// Shuffle is the time spent writing and reading shuffles, with none counted twice.
func (t *Timers) Shuffle() Millis {
	return max(t.Of(ShuffleWrite), t.Of(PluginShuffleWrite)) + max(t.Of(ShuffleRead), t.Of(PluginShuffleRead))
}

// TaskGroup stands for tasks with neighbouring indexes, which Spark launches at about the same time.
type TaskGroup struct {
	Count          int
	Total, Longest Millis
	// Attempt is how many of the stage's Pauses came before them. Each attempt but the first has one group.
	Attempt int
}

// SpanGap is the pause between two tasks of a stage that still counts as an executor's work: it is scheduling, and
// keeping it would mean a Span for every task.
const SpanGap Millis = 1000

// Limits on what a stage keeps of its tasks.
const (
	maxTaskGroups    = 16
	maxBusyIntervals = 32
	// schedulingGap is the pause between two tasks that is not told from work.
	schedulingGap Millis = 20
)

// AddTask notes when the task with an index ran, in Busy and TaskGroups.
func (s *Stage) AddTask(index int, launch, finish Millis) {
	s.addBusy(Interval{From: launch, To: finish})
	attempt := sort.Search(len(s.Pauses), func(i int) bool { return s.Pauses[i].To > launch })
	end := s.End
	if attempt < len(s.Pauses) {
		end = s.Pauses[attempt].From
	}
	// Nothing waits for a task that outlives its attempt, as the loser of a speculation can.
	if end != 0 {
		finish = max(min(finish, end), launch)
	}
	group := s.groupOf(index, attempt)
	group.Count++
	group.Total += finish - launch
	group.Longest = max(group.Longest, finish-launch)
}

func (s *Stage) groupOf(index, attempt int) *TaskGroup {
	width := min(max(s.Width, 1), math.MaxInt32)
	if s.TaskGroups == nil {
		s.TaskGroups = make([]TaskGroup, min(width, maxTaskGroups))
	}
	if attempt == 0 {
		return &s.TaskGroups[min(max(index, 0), width-1)*s.firstGroupOf(1)/width]
	}
	first := s.firstGroupOf(attempt)
	if first == s.firstGroupOf(attempt+1) {
		s.TaskGroups = slices.Insert(s.TaskGroups, first, TaskGroup{Attempt: attempt})
	}
	return &s.TaskGroups[first]
}

func (s *Stage) firstGroupOf(attempt int) int {
	if attempt > 0 && len(s.Pauses) == 0 {
		return len(s.TaskGroups)
	}
	return sort.Search(len(s.TaskGroups), func(i int) bool { return s.TaskGroups[i].Attempt >= attempt })
}

// GroupsOf returns the groups of one attempt.
func (s *Stage) GroupsOf(attempt int) []TaskGroup {
	return s.TaskGroups[s.firstGroupOf(attempt):s.firstGroupOf(attempt+1)]
}

// addBusy is quick where tasks come in the order in which they end.
func (s *Stage) addBusy(task Interval) {
	end := len(s.Busy)
	for end > 0 && s.Busy[end-1].From > task.To+schedulingGap {
		end--
	}
	start := end
	for start > 0 && s.Busy[start-1].To >= task.From-schedulingGap {
		start--
		task.From = min(task.From, s.Busy[start].From)
		task.To = max(task.To, s.Busy[start].To)
	}
	if end-start == 1 {
		s.Busy[start] = task
		return
	}
	s.Busy = slices.Replace(s.Busy, start, end, task)
	if len(s.Busy) > maxBusyIntervals {
		s.closeShortestGap()
	}
}

func (s *Stage) closeShortestGap() {
	gapBefore := func(i int) Millis { return s.Busy[i].From - s.Busy[i-1].To }
	shortest := 1
	for i := 2; i < len(s.Busy); i++ {
		if gapBefore(i) < gapBefore(shortest) {
			shortest = i
		}
	}
	s.Busy[shortest-1].To = s.Busy[shortest].To
	s.Busy = slices.Delete(s.Busy, shortest, shortest+1)
}

// BusyCount is the number of times that AllBusy yields.
func (s *Stage) BusyCount() int {
	if s.Merged == nil {
		return len(s.Busy)
	}
	return len(s.Busy) + s.Merged.Busy.Len()
}

// AllBusy yields the times at which the stage had a task running, in all its runs.
func (s *Stage) AllBusy(yield func(Interval) bool) {
	for _, interval := range s.Busy {
		if !yield(interval) {
			return
		}
	}
	if s.Merged == nil {
		return
	}
	for from, to := range s.Merged.Busy.All() {
		if !yield(Interval{From: from, To: to}) {
			return
		}
	}
}

// MeanOfMedians weighs the medians of two runs by their tasks. One that is not known has no weight.
func MeanOfMedians(a Millis, tasksOfA int, b Millis, tasksOfB int) Millis {
	if a == 0 || b == 0 || tasksOfA+tasksOfB == 0 {
		return max(a, b)
	}
	return Millis(math.Round((float64(a)*float64(tasksOfA) + float64(b)*float64(tasksOfB)) / float64(tasksOfA+tasksOfB)))
}
