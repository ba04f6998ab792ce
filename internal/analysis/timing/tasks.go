package timing

import (
	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
)

// TaskPart is what a task of a SQL stage spent time on. Metrics overlap, so each part, in this order, gets no more of a
// stage's time than the parts before it have left.
type TaskPart int

// The parts of the task time.
const (
	Failed TaskPart = iota
	// Overhead is launch, deserialisation and the return of results.
	Overhead
	GPUWait
	GPUWork
	Transitions
	Input
	Shuffle
	// Other is what no metric explains, such as CPU operators, and tasks of a stage that still runs.
	Other
	taskPartCount
)

// TaskParts splits the task time of SQL stages, with nothing counted twice.
type TaskParts struct {
	Time [taskPartCount]evidence.Millis
	// needed has the parts that some stage must have had, and measured those of which some stage has a metric.
	needed, measured [taskPartCount]bool
}

// Known is false for a part that the metrics cannot give. Its time is then in Other.
func (p *TaskParts) Known(part TaskPart) bool { return p.measured[part] || !p.needed[part] }

// Total adds the parts up.
func (p *TaskParts) Total() (sum evidence.Millis) {
	for _, time := range p.Time {
		sum += time
	}
	return sum
}

// Plus adds the parts of other stages.
func (p TaskParts) Plus(other TaskParts) TaskParts {
	for part := range taskPartCount {
		p.Time[part] += other.Time[part]
		p.needed[part] = p.needed[part] || other.needed[part]
		p.measured[part] = p.measured[part] || other.measured[part]
	}
	return p
}

// TaskPartsOf passes over stages outside SQL, and set-up.
func (t *Timing) TaskPartsOf(stages ...*verdict.Stage) (sum TaskParts) {
	for _, s := range stages {
		if s.Job != nil && s.Job.InSQL && s.Class != verdict.Setup {
			sum = sum.Plus(t.splitStage(s))
		}
	}
	return sum
}

func (t *Timing) splitStage(s *verdict.Stage) (p TaskParts) {
	left := s.Time()
	give := func(part TaskPart, time evidence.Millis, measured bool) {
		p.Time[part] = min(max(time, 0), left)
		p.needed[part] = true
		p.measured[part] = measured
		left -= p.Time[part]
	}
	timers := s.Timers
	give(Failed, s.FailedTime, true)
	give(Overhead, timers.Of(evidence.Overhead), timers.Measured(evidence.Overhead))
	if s.HasGPUOperator() {
		var cost evidence.GPUCost
		if s.Cost != nil {
			cost = *s.Cost
		}
		release := t.assessment.Plugin.Version
		// A wait of zero is not recorded.
		give(GPUWait, cost.SemaphoreWait-timers.Of(evidence.WaitOfFailed), cost.SemaphoreWait > 0 || s.Cost != nil && release >= "23.04")
		if release >= "25.10" || release == "" && cost.Held > 0 {
			// From 25.10 "op time" includes waiting and I/O, so the time for which tasks held the GPU stands in for it.
			give(GPUWork, cost.Held-timers.Of(evidence.HeldOfFailed), cost.Held > 0)
			give(Transitions, 0, false)
		} else {
			timed := timers.Measured(evidence.Operators) || timers.Measured(evidence.Transitions) || timers.Measured(evidence.Decode)
			give(GPUWork, timers.Of(evidence.Operators)+timers.Of(evidence.Decode), timed)
			give(Transitions, timers.Of(evidence.Transitions), timed)
		}
	}
	if timers.Measured(evidence.Input) || s.ScansFiles() {
		give(Input, timers.Of(evidence.Input), timers.Measured(evidence.Input))
	}
	shuffleTimed := timers.Measured(evidence.ShuffleWrite) || timers.Measured(evidence.ShuffleRead) || timers.Shuffle() > 0
	if shuffleTimed || !s.Final {
		give(Shuffle, timers.Shuffle(), shuffleTimed)
	}
	give(Other, left, true)
	return p
}

// ordinaryOverhead is about the most that a task takes outside its run on a warm executor, and shortestStall the
// least that each of a stage's first tasks must take beyond that to have stalled.
const (
	ordinaryOverhead evidence.Millis = 100
	shortestStall    evidence.Millis = 1000
)

// Stall is the task time that a stage lost outside its tasks' runs on executors that were not yet warm.
func (t *Timing) Stall(s *verdict.Stage) evidence.Millis {
	stall := s.Timers.Of(evidence.Overhead) - ordinaryOverhead*evidence.Millis(s.Succeeded)
	firstTasks := min(s.Succeeded, max(t.slotsPerExecutor(s), 1)*len(s.ByExecutor))
	if firstTasks == 0 || stall < shortestStall*evidence.Millis(firstTasks) || !t.warming()[s] {
		return 0
	}
	return min(stall, s.TaskTime)
}

// findWarming returns the stages that began before one of their executors had finished any stage or, for a stage with a
// Gpu operator, any such stage.
func (t *Timing) findWarming() map[*verdict.Stage]bool {
	type kind struct {
		executor string
		onGPU    bool
	}
	warmFrom := map[kind]evidence.Millis{}
	for _, s := range t.assessment.AllStages {
		for _, work := range s.ByExecutor {
			for _, k := range []kind{{executor: work.ID}, {executor: work.ID, onGPU: s.HasGPUOperator()}} {
				if from, ok := warmFrom[k]; !ok || t.end(s) < from {
					warmFrom[k] = t.end(s)
				}
			}
		}
	}
	warming := map[*verdict.Stage]bool{}
	for _, s := range t.assessment.Stages {
		for _, work := range s.ByExecutor {
			if s.Merged == nil && s.Start < warmFrom[kind{executor: work.ID, onGPU: s.HasGPUOperator()}] {
				warming[s] = true
			}
		}
	}
	return warming
}
