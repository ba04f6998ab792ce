package evidence

// Stage is one stage, with all its attempts and their tasks folded in.
type Stage struct {
	ID int
	// Job is nil if its record is missing, and Code if the stage's own is.
	Job  *Job
	Code *StageCode
	// Profile is the id of its resource profile, and Width the number of its tasks.
	Profile, Width int
	// Final says that this is the result stage of its job.
	Final bool
	// Done says that it completed without failure.
	Done       bool
	Start, End Millis
	// Pauses are the times between its attempts. A later job can run a stage again, hours after the first.
	Pauses Intervals

	// Started counts the tasks that began, Ended those that finished in any way, Succeeded those that did so well.
	Started, Ended, Succeeded int
	// Killed counts the ended tasks that Spark called off, as it does the loser of a speculation.
	Killed int
	// TaskTime is that of ended tasks. RunningTime is that of the others, up to the last event.
	TaskTime, RunningTime Millis
	// ByExecutor splits those among the executors that ran tasks.
	ByExecutor []ExecutorWork
	// Longest is the time of its longest task that has ended, and Median that of the middle one of those that succeeded.
	// Each is 0 where the source does not tell. Of merged runs, Median is the mean of theirs.
	Longest, Median Millis
	// InFlight is nil once the stage has ended.
	InFlight *InFlight
	// FailedTime is the part of TaskTime that went to tasks that failed or were killed.
	FailedTime Millis
	// Busy are the times at which it had a task running, in order. AllBusy has those of merged runs too.
	Busy Intervals
	// TaskGroups sum up its tasks, in the order of their indexes. It is nil where the source does not tell the longest.
	// Of merged runs there is one group, whose Longest is the sum of each run's.
	TaskGroups []TaskGroup
	// Timers are read when an attempt ends. They are nil while none is on record.
	Timers *Timers
	// InputRows and InputBytes are what its tasks read from sources and caches, shuffles aside. They are read as Timers are.
	InputRows, InputBytes int64
	// GCTime is the part of its tasks' time for which their JVMs were collecting garbage.
	GCTime Millis
	// Cost is nil unless the plugin's metrics were read for it.
	Cost *GPUCost
	// Spans are the times at which it had tasks on executors that hold GPUs. AllSpans has those of merged runs too.
	Spans []Span
	// AtBarrier says, for the executors of a running barrier stage, whether a task of theirs waits for the others.
	AtBarrier map[string]bool
	// OOM is nil unless a task ran out of GPU memory.
	OOM    *OOM
	Origin Origin
	Merged *Merged
}

// Time is the stage's task time, running tasks included.
func (s *Stage) Time() Millis { return s.TaskTime + s.RunningTime }

// IsBarrier reports whether the stage is known to be a barrier stage.
func (s *Stage) IsBarrier() bool { return s.Code != nil && s.Code.Barrier }

// Query is the stage's SQL execution, or nil.
func (s *Stage) Query() *Query {
	if s.Job == nil {
		return nil
	}
	return s.Job.Query
}

// StageCode says what a stage runs. Stages that run the same code share one.
type StageCode struct {
	// Name is the call site, as "collect at job.py:12".
	Name string
	// Site is the line of the user's code behind Name.
	Site CallSite
	// Scopes are the distinct names of its RDD scopes, which for SQL are plan node names.
	Scopes []string
	// Guessed says that they could not be read, and are the names in its query's whole plan.
	Guessed bool
	// Caller is the library whose code started the stage.
	Caller Library
	// Estimator is the MLlib class being fitted, if one is on the stack.
	Estimator string
	Barrier   bool
	Python    bool
	// Cached says that one of its RDDs is persisted.
	Cached bool
}

// IsLibrary reports whether it is a barrier stage, or was started by a library that may train on a GPU.
func (c *StageCode) IsLibrary() bool {
	return c != nil && (c.Barrier || c.Caller != "" && c.Caller != MLlib)
}

// Library names a machine-learning library.
type Library string

// The libraries that are told apart.
const (
	CuML    Library = "cuML"
	XGBoost Library = "XGBoost"
	PyTorch Library = "PyTorch"
	MLlib   Library = "MLlib"
)

// Span is a time during which one executor ran tasks.
type Span struct {
	Executor *Executor
	From, To Millis
}

// OOM gathers failures for lack of GPU memory.
type OOM struct {
	First    Fact
	Failures int
	// Unrecovered holds a key for each failed task that no later attempt made good.
	Unrecovered map[string]struct{}
}

// Add records a failure of the task, and returns the OOM, which it makes if o is nil.
func (o *OOM) Add(task string, fact Fact) *OOM {
	if o == nil {
		o = &OOM{First: fact, Unrecovered: map[string]struct{}{}}
	}
	o.Failures++
	o.Unrecovered[task] = struct{}{}
	return o
}

// ExecutorWork is what one executor did of one stage.
type ExecutorWork struct {
	// ID is the executor's key in App.Executors, where its record may be missing.
	ID string
	// Started counts the tasks that began, and Ended those that finished in any way.
	Started, Ended int
	// TaskTime is that of ended tasks. RunningTime is that of the others, up to the last event.
	TaskTime, RunningTime Millis
}

// Running counts the tasks whose end is not on record.
func (w ExecutorWork) Running() int { return w.Started - w.Ended }

// Time is the task time, running tasks included.
func (w ExecutorWork) Time() Millis { return w.TaskTime + w.RunningTime }

// GPUCost is what the plugin's task metrics add up to in a stage. The times overlap, and are not wall time.
type GPUCost struct {
	// SemaphoreWait is the time that tasks waited for their turn on the GPU, and Held the time that they had it.
	// Releases before 25.02 do not record Held.
	SemaphoreWait, Held Millis
	// Spill is the time spent moving data off the GPU and back, and Retry the time lost to attempts that found no memory.
	Spill, Retry Millis
	Retries      int
	// Permits is the most tasks that were on one GPU at once, which releases from 25.10 record.
	Permits int
	// InputBytes is what the tasks read, from files and from shuffles.
	InputBytes int64
}

// Add adds the cost of another run.
func (c *GPUCost) Add(o *GPUCost) {
	*c = GPUCost{
		SemaphoreWait: c.SemaphoreWait + o.SemaphoreWait,
		Held:          c.Held + o.Held,
		Spill:         c.Spill + o.Spill,
		Retry:         c.Retry + o.Retry,
		Retries:       c.Retries + o.Retries,
		Permits:       max(c.Permits, o.Permits),
		InputBytes:    c.InputBytes + o.InputBytes,
	}
}
