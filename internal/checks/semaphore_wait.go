package checks

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

// semaphoreShare is the percentage of task time from which an unexplained wait matters.
const semaphoreShare = 10

var semaphoreWait = &Check{
	Code:     "semaphore-wait",
	Title:    "Tasks wait for the GPU longer than their number explains",
	Severity: fmt.Sprintf("warning, where the excess is %d%% of task time", semaphoreShare),
	Explanation: `The plugin lets only a few of an executor's tasks onto the GPU at once, and the others queue. That is by design: with 16 slots and 4 permits, a wait of four times the work is expected, and only what exceeds it counts. Stages that run at the same time queue together, and are judged together.

More than that means that fewer tasks get in than were meant to. From 25.06 the plugin starts with one permit for each four batches that fit into its pool, from 1 to 4, and lowers their number by itself when tasks need much memory. Without samples, that start is estimated for a GPU of 24 GB.`,
	Needs:       needsEvents,
	FollowsFrom: []string{"gpu-oom", "gpu-spill"},
	Run: func(a *verdict.Assessment) []Finding {
		shapes := verdict.Shapes(a.App)
		allowed := permitsOf(a)
		unexplained := netOfOverlaps(a, func(s *verdict.Stage) evidence.Millis {
			slots := verdict.ShapeOf(shapes, s.Profile).Slots()
			work := cmp.Or(s.Cost.Held, max(s.Time()-s.Cost.SemaphoreWait, 0))
			switch n := allowed.in(s); {
			case slots == 0:
				return 0
			case slots > n:
				return s.Cost.SemaphoreWait - work*evidence.Millis(slots)/evidence.Millis(n)
			}
			return s.Cost.SemaphoreWait
		})
		stages, excess, worst := sumOverStages(a, func(s *verdict.Stage) evidence.Millis { return unexplained[s.Index] })
		share := a.Time.Share(excess)
		if share < semaphoreShare {
			return nil
		}
		slots := verdict.ShapeOf(shapes, worst.Profile).Slots()
		steps := fix.Intro("Let more tasks in, as long as nothing spills:", fix.Set(spark.KeyConcurrentTasks, strconv.Itoa(allowed.start+1)))
		if allowed.adapts || slots <= allowed.start {
			steps = fix.Intro("Have each task take less of the GPU, so that more fit:", fix.Set(spark.KeyBatchSize, smallerBatch(a)))
		}
		number := human.Count(allowed.in(worst), "permit")
		if allowed.estimated && worst.Cost.Permits == 0 {
			number = "an estimated " + number
		}
		text := fmt.Sprintf("stage %d: %s of %s waiting, with %s for %s", worst.ID, human.Duration(worst.Cost.SemaphoreWait), human.Duration(worst.Time()),
			number, human.Count(slots, "slot"))
		found := withShare(newFinding(Warning, "Tasks of "+nameStages(stages)+" queued for the GPU longer than their number explains",
			steps,
			evidence.Fact{Text: text, Origin: worst.Origin}), share)
		// More permits shorten the expected wait too.
		return withCost(found, costOf(stages, func(s *verdict.Stage) evidence.Millis { return s.Cost.SemaphoreWait }))
	},
}

// netOfOverlaps returns each stage's excess by its Index, less its part of what the stages that ran beside it had to spare.
func netOfOverlaps(a *verdict.Assessment, excessOf func(*verdict.Stage) evidence.Millis) []evidence.Millis {
	stages := stagesWhere(a.Stages, func(s *verdict.Stage) bool { return s.Cost != nil })
	slices.SortStableFunc(stages, func(x, y *verdict.Stage) int { return cmp.Compare(x.Start, y.Start) })
	net := make([]evidence.Millis, len(a.AllStages))
	for len(stages) > 0 {
		var end, over, sum evidence.Millis
		n := 0
		for ; n < len(stages) && (n == 0 || stages[n].Start < end); n++ {
			excess := excessOf(stages[n])
			net[stages[n].Index] = max(excess, 0)
			end = max(end, stageEnd(a.App, stages[n]))
			over += max(excess, 0)
			sum += excess
		}
		for _, s := range stages[:n] {
			net[s.Index] = evidence.Millis(float64(net[s.Index]) * float64(max(sum, 0)) / float64(max(over, 1)))
		}
		stages = stages[n:]
	}
	return net
}
