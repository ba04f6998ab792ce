package timing

import (
	"math"
	"slices"

	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
)

// Scaling estimates the wall time on other numbers of executors of the same shape, if each task has as much to do as it had.
type Scaling struct {
	// Executors is the most that there were at once. Half is nil where that was one.
	Executors int
	Half      *Estimate
	Twice     Estimate
	// Floor is the time below which no number of executors gets.
	Floor evidence.Millis
}

// Estimate is the wall time on a number of executors.
type Estimate struct {
	Executors int
	Wall      evidence.Millis
}

// Scaling returns nil, and why, where the record does not allow an estimate.
func (t *Timing) Scaling() (scaling *Scaling, whyNot string) { return t.scaling() }

func (t *Timing) estimateScaling() (scaling *Scaling, whyNot string) {
	if whyNot = t.whyNoScaling(); whyNot != "" {
		return nil, whyNot
	}
	executors := t.executorsOf(t.executorProfile(t.phases()[0].stages[0].Stage)).peakOver(t.windows)
	if executors == 0 {
		return nil, "the record of its executors is missing"
	}
	scaling = &Scaling{Executors: executors, Twice: t.estimate(executors, 2*executors)}
	if half := (executors + 1) / 2; half < executors {
		scaling.Half = new(t.estimate(executors, half))
	}
	floor := float64(t.Wall.Total())
	for _, p := range t.phases() {
		floor -= min(max(float64(p.busy), p.repeats*p.replayed)-p.repeats*t.shortest(p), float64(p.busy))
	}
	scaling.Floor = min(evidence.Millis(max(math.Round(floor), 0)), scaling.Twice.Wall)
	return scaling, ""
}

// shortest is the length of the phase's critical path with a slot and a GPU for every task. Other stages are left out,
// as the record does not prove that what followed had to wait for them.
func (t *Timing) shortest(p *phase) (length float64) {
	for s := p.last(); s != nil; s = s.trigger {
		length += s.lag + t.longestAlone(s)
	}
	return length
}

// estimate adds to each phase's real time what its replay gains or loses if the most executors are another number.
func (t *Timing) estimate(peak, other int) Estimate {
	resize := func(executors float64) float64 {
		// An elastic pool that stayed below its limit had all that it asked for, or that it could get so soon.
		if t.elastic && math.Round(executors) < float64(peak) {
			return min(executors, float64(other))
		}
		return executors * float64(other) / float64(peak)
	}
	wall := float64(t.Wall.Total())
	var latest *pool
	var slots capacity
	for _, p := range t.phases() {
		if p.pool != latest {
			latest = p.pool
			slots = p.pool.resized(resize)
		}
		change := p.repeats * (p.replay(slots, t.tasksOn(peak, other)) - p.replayed)
		least := t.gpuWork(p, peak) / float64(other)
		wall += max(change, least-float64(p.busy))
	}
	return Estimate{Executors: other, Wall: evidence.Millis(max(math.Round(wall), 0))}
}

// negligibleShare is the percentage of the time up to which work that a replay cannot model is overlooked.
const negligibleShare = 5

func (t *Timing) whyNoScaling() string {
	a := t.assessment
	var busy, all, unsummarised evidence.Millis
	profiles := map[int]bool{}
	for _, p := range t.phases() {
		busy += p.busy
		for _, s := range p.stages {
			switch {
			case s.IsBarrier():
				return "a barrier stage divides its work by the number of its tasks, which must all run at once"
			case t.slotsPerExecutor(s.Stage) == 0:
				return "the number of tasks that an executor runs at once is not on record"
			case s.TaskGroups == nil && s.Started > 1:
				unsummarised += s.Time()
			}
			all += s.Time()
			profiles[s.Profile] = true
		}
	}
	switch {
	case len(profiles) == 0:
		return "no task ran"
	case a.App.Conf().Local():
		return "local mode has no executors"
	case a.Outcome == verdict.Failed:
		return "it failed before all its work was done"
	case len(t.windows) > 0 && a.App.GapUntil > t.windows[0].From, a.App.UnrecordedExecutors:
		return "the record has lost events"
	case len(profiles) > 1:
		return "its stages have several resource profiles"
	case 100*unsummarised > negligibleShare*all:
		return "the lengths of its tasks are not on record; the event log has them"
	case 100*busy > (100+negligibleShare)*t.WorkingTime():
		return "work that ran side by side is kept only as sums"
	case 100*t.busyWithOtherWork() > negligibleShare*t.Wall.Total():
		return "work that is not selected shared its executors"
	}
	return ""
}

func (t *Timing) busyWithOtherWork() evidence.Millis {
	a := t.assessment
	if len(a.Stages) == len(a.AllStages) {
		return 0
	}
	others := slices.DeleteFunc(slices.Clone(a.AllStages), verdict.SetOf(a.Stages).Has)
	return BusyTimes(others).Within(t.windows).Length()
}
