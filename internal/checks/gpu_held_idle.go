package checks

import (
	"fmt"
	"slices"

	"github.com/gpudoctor/gpudoctor/internal/analysis/timing"
	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

// GPUs are held idle from this long with no task, if that is also this percentage of their hours.
const (
	idleTime  evidence.Millis = 10 * 60 * 1000
	idleShare                 = 50
)

var gpuHeldIdle = &Check{
	Code:     "gpu-held-idle",
	Title:    "GPUs are held while no task runs",
	Severity: fmt.Sprintf("warning, where an executor had no task for %s in all and that is the case for %d%% of the GPU-hours", human.Duration(idleTime), idleShare),
	Explanation: `An executor keeps its GPU until it ends, whether or not it has work. A notebook can be fully accelerated and still hold eight GPUs all day for twenty minutes of queries.

Spark lets idle executors go only with dynamic allocation, and even then keeps the minimum number, those with cached data, and those whose shuffle files may still be needed. Time for which the log has no record of tasks is never counted as idle.`,
	Needs:       needsEvents,
	FollowsFrom: startFailureCodes(),
	OnTime: func(a *verdict.Assessment, t *timing.Timing) []Finding {
		h := a.Hours
		if h == nil || h.LongestNoTask < idleTime || 100*h.NoTask < idleShare*h.Held {
			return nil
		}
		obstacle, steps := releaseObstacle(a.App)
		message := fmt.Sprintf("GPUs were held with no task running for %s, %s of their time",
			human.GPUTime(h.NoTask), human.Percent(percentOf(h.NoTask, h.Held)))
		found := newFinding(Warning, message,
			steps,
			obstacle, describeIdlest(h))
		found[0].costsOnlyGPUTime = true
		// Where other executors had tasks for most of that time, what kept those from spreading is the cause.
		if allIdle := t.HeldDuring[timing.Waiting] + t.HeldDuring[timing.Driver] + t.HeldDuring[timing.Idle]; 2*allIdle < h.NoTask {
			causes := append([]string{taskImbalance.Code, fewTasks.Code, taskSkew.Code}, startFailureCodes()...)
			found[0].follows = func(cause Finding) bool { return cause.Severity != Info && slices.Contains(causes, cause.Code) }
		}
		return withIdle(found, t.Times[timing.Waiting], t.Times[timing.Driver], t.Times[timing.Idle])
	},
}

// releaseObstacle says what keeps Spark from releasing idle executors, and lifts it with whatever would do so next.
func releaseObstacle(app *evidence.App) (evidence.Fact, fix.Steps) {
	c := app.Conf()
	if c == nil {
		return evidence.Fact{}, fix.Action("Stop the session when the work is done, or turn on dynamic allocation.")
	}
	if service := c.Service(); service.ScalesByNodes {
		return evidence.Fact{Text: service.Title + " keeps executors as long as their nodes", Origin: c.Origin}, fix.Action(service.ReleaseIdle)
	}
	var obstacle []string
	var steps fix.Steps
	lift := func(why, key, value string) {
		obstacle = append(obstacle, why)
		steps = fix.Join(steps, fix.Set(dynamicAllocation+key, value))
	}
	external := c.Is("spark.shuffle.service.enabled", "true")
	if !c.Is(spark.KeyDynamicAllocation, "true") {
		lift("dynamic allocation is off, so executors stay until the application ends", "enabled", "true")
		if !external {
			steps = fix.Join(steps, fix.Set(dynamicAllocation+"shuffleTracking.enabled", "true"))
		}
	}
	if c.Number(spark.KeyMinExecutors) > 0 {
		lift(c.Fact(spark.KeyMinExecutors).Text+" keeps that many", "minExecutors", "0")
	}
	cached := slices.ContainsFunc(app.Stages, func(s *evidence.Stage) bool { return s.Code != nil && s.Code.Cached })
	if cached && c.Get(dynamicAllocation+"cachedExecutorIdleTimeout") == "" {
		lift("executors with cached data are never released", "cachedExecutorIdleTimeout", "10min")
	}
	if !external && c.Get(dynamicAllocation+"shuffleTracking.timeout") == "" {
		lift("executors with shuffle files are kept until the driver's garbage collection frees those", "shuffleTracking.timeout", "10min")
	}
	if obstacle == nil {
		lift("only the timeouts keep them; "+c.Fact(dynamicAllocation+"executorIdleTimeout").Text, "executorIdleTimeout", "60s")
	}
	// Spark refuses a barrier stage under dynamic allocation.
	if slices.ContainsFunc(app.Stages, (*evidence.Stage).IsBarrier) {
		steps = steps.Optional()
	}
	return evidence.Fact{Text: obstacle[0], Origin: c.Origin}, fix.Intro("Stop the session when the work is done, or let Spark release them:", steps)
}
