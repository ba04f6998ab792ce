package checks

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/gpudoctor/gpudoctor/internal/analysis/timing"
	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

// There are too many executors if half would take under this percentage longer, and free this much GPU time and this
// percentage of it.
const (
	halfSlowdown                   = 15
	freedGPUTime   evidence.Millis = 60 * 1000
	freedGPUsShare                 = 10
)

var tooManyGPUs = &Check{
	Code:  "too-many-gpus",
	Title: "Half of the executors would do nearly as well",
	Severity: fmt.Sprintf("warning, where half would take under %d%% longer, and free %s and %d%% of the GPU-hours; info for a stream or a selected part. %s. %s",
		halfSlowdown, human.GPUTime(freedGPUTime), freedGPUsShare, belowThreshold, unlessUnfinished),
	Explanation: `The recorded stages are replayed on half of the executors. Where the time goes to starting, to the driver or to stages of few tasks, that takes hardly longer, and costs little more than half.

It is an estimate, for tasks that take as long as they did. The work on the GPUs must fit on half of them too, one task at a time; where the plugin did not measure it, that is all the time for which a GPU had a task. Cached data and shuffle files must fit as well, which it does not know: try it once.

Where another finding would put the idle executors to work, this one stands under it as the alternative.`,
	Needs:       needsEvents,
	FollowsFrom: []string{"task-imbalance", "few-tasks", "task-skew", "gpu-held-idle"},
	OnTime: func(a *verdict.Assessment, t *timing.Timing) []Finding {
		if a.Hours == nil || len(a.Hours.Holders) < 2 {
			return nil
		}
		found := onHalfTheExecutors(a, t)
		if found == nil && !mustExplainIdleTime(a) {
			return nil
		}
		if found == nil {
			found = minorUnless(false, executorsWithoutTasks(a))
		}
		found[0].costsOnlyGPUTime = true
		found[0].isAlternative = true
		return withIdle(found, t.Times[timing.GPU], t.Times[timing.Unknown])
	},
}

func onHalfTheExecutors(a *verdict.Assessment, t *timing.Timing) []Finding {
	scaling, _ := t.Scaling()
	if scaling == nil || scaling.Half == nil {
		return nil
	}
	half := scaling.Half.Executors
	// The replay knows slots, and not that an executor's tasks share one GPU.
	onFewerGPUs := mostGPUWork(a, t) / evidence.Millis(half)
	longer := max(scaling.Half.Wall-t.Wall.Total(), onFewerGPUs-t.Wall[timing.GPU]-t.Wall[timing.Unknown], 0)
	// Under dynamic allocation it may have had no more than half for most of the time.
	share := float64(a.Hours.Held) / float64(max(t.HeldDuring.Total(), 1))
	freed := a.Hours.Held - evidence.Millis(share*float64(a.Hours.Peak*half)/float64(scaling.Executors)*float64(a.Hours.Wall+longer))
	slowdown := percentOf(longer, t.Wall.Total())
	if slowdown >= halfSlowdown || freed < freedGPUTime || percentOf(freed, a.Hours.Held) < freedGPUsShare {
		return nil
	}
	severity := severityOfWaste(a, t)
	steps := fewerExecutors(a, half)
	if a.Selected || len(t.Streaming()) > 0 {
		severity = Info
		steps = fix.Intro("If the application's other work, and any stream's latency, allow it:", steps.Optional())
	}
	cost := "about " + human.Percent(slowdown) + " longer"
	if slowdown < 1 {
		cost = "about as long"
	}
	message := fmt.Sprintf("With %s instead of %d it would take %s, on %s fewer GPU-hours",
		human.Count(half, "executor"), scaling.Executors, cost, human.Percent(percentOf(freed, a.Hours.Held)))
	text := fmt.Sprintf("it took %s, and a replay on %s takes %s", human.Duration(t.Wall.Total()), human.Count(half, "executor"), human.Duration(t.Wall.Total()+longer))
	return newFinding(severity, message, steps, evidence.Fact{Text: text, Origin: a.Hours.Holders[0].Origin})
}

// mostGPUWork is the most time, summed over executors, for which their GPUs can have worked. One task can keep a GPU
// busy, so more at once may gain nothing.
func mostGPUWork(a *verdict.Assessment, t *timing.Timing) (sum evidence.Millis) {
	for _, s := range a.Stages {
		if part := timing.PartOf(s); part != timing.GPU && part != timing.Unknown {
			continue
		}
		work := cmp.Or(t.TaskPartsOf(s).Time[timing.GPUWork], s.Time())
		sum += min(work, timing.ExecutorTime(s))
	}
	return sum
}

// executorsWithoutTasks is all that can be said where no replay shows that half would do.
func executorsWithoutTasks(a *verdict.Assessment) []Finding {
	h := a.Hours
	fact := describeHeldGPUs(h.Holders[0])
	if h.Idlest != nil {
		fact = describeIdlest(h)
	}
	return newFinding(Info, "Some executors had no GPU work while others did",
		fix.Action("Give the narrow stages more tasks, run independent jobs at the same time, or try somewhat fewer executors."),
		fact)
}

func fewerExecutors(a *verdict.Assessment, count int) fix.Steps {
	c := a.App.Conf()
	value := strconv.Itoa(count)
	cores := defaultShape(a).Cores
	switch {
	case c.Service().ScalesByNodes:
		return fix.Action("Give the cluster half as many workers, for " + human.Count(count, "executor") + ".")
	case c.Is(spark.KeyDynamicAllocation, "true"):
		steps := fix.Set(spark.KeyMaxExecutors, value)
		// Spark does not start with any of these above the maximum.
		for _, key := range []string{spark.KeyMinExecutors, spark.KeyInitialExecutors, spark.KeyInstances} {
			if c.Number(key) > float64(count) {
				steps = fix.OneLine(steps, fix.Set(key, value))
			}
		}
		return steps
	case c.Manager().LimitsByCores:
		steps := fix.Set(spark.KeyMaxCores, strconv.Itoa(count*cores))
		// With no size of their own, as many executors would share those cores.
		if c.Get(spark.KeyCores) == "" {
			steps = fix.OneLine(steps, fix.Set(spark.KeyCores, strconv.Itoa(cores)))
		}
		return steps
	}
	return fix.Set(spark.KeyInstances, value)
}
