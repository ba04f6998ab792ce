package checks

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/gpudoctor/gpudoctor/internal/analysis/timing"
	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

const (
	// Tasks have piled up from this many times an executor's share. That matters from this much time lost, if it is
	// also this percentage of the application's duration.
	pileFactor                 = 2
	pileTime   evidence.Millis = 2 * 1000
	pileShare                  = 5
	// pluginStartTime is how long after an executor has registered its plugin may still be setting up its pools.
	pluginStartTime evidence.Millis = 40 * 1000
)

var taskImbalance = &Check{
	Code:  "task-imbalance",
	Title: "A stage's tasks piled up on one executor while other GPUs stood idle",
	Severity: fmt.Sprintf("warning, where an executor ran %d times its share and an even spread would save %s and %d%% of the application's duration",
		pileFactor, human.Duration(pileTime), pileShare),
	Explanation: `Spark runs a task where its cached data or shuffle files are, and waits spark.locality.wait for that place anew after each task that got it. Data that was cached while few executors were up then keeps later stages on those.

Only executors that were up for the whole stage, and had no other work, count as idle. With the plugin, one is up from its first task, or ` + human.Duration(pluginStartTime) + ` after it registered. Locality ANY is not the fault: it marks the tasks that got away. The time lost assumes that tasks would take as long elsewhere, so moving very large data can cost some of it back.`,
	Needs: needsEvents,
	OnTime: func(a *verdict.Assessment, t *timing.Timing) []Finding {
		all := imbalances(a)
		if all == nil {
			return nil
		}
		worst := slices.MaxFunc(all, func(x, y imbalance) int { return cmp.Compare(x.lost, y.lost) })
		var stages []*verdict.Stage
		for _, p := range all {
			stages = append(stages, p.stage)
		}
		steps := fix.Intro("Let tasks move at once:", fix.Set(spark.KeyLocalityWait, "0"))
		if tasksMoveAtOnce(a.App.Conf()) {
			steps = fix.Action("Tasks are free to move already: see that spark.locality.wait.process and .node are unset, and that no executor is excluded.")
		}
		if worst.stage.Code != nil && worst.stage.Code.Cached {
			waitForAll := "spark.scheduler.minRegisteredResourcesRatio=1"
			// Without a limit, such a cluster expects no executor, and so waits for none.
			if c := a.App.Conf(); c.Manager().LimitsByCores && c.Get(spark.KeyMaxCores) == "" {
				waitForAll += " and " + spark.KeyMaxCores + ","
			}
			steps = fix.Join(
				steps,
				fix.Action("Or cache the data only once all executors are up, with "+waitForAll+" or after a repartition."))
		}
		text := fmt.Sprintf("executor %s on %s ran %d of the %d tasks of stage %d, beside %s with room; it took %s", worst.executor.ID, worst.executor.Host,
			worst.tasks, worst.stage.Started, worst.stage.ID, human.Count(worst.others, "GPU executor"), human.Duration(stageEnd(a.App, worst.stage)-worst.stage.Start))
		found := newFinding(Warning, "The tasks of "+nameStages(stages)+" piled up on one executor while GPUs stood idle",
			steps,
			evidence.Fact{Text: text, Origin: worst.stage.Origin})
		return withIdle(withSaving(found, savedIfSpread(t, all)), timing.BusyTimes(stages))
	},
}

func tasksMoveAtOnce(c *evidence.Conf) bool {
	return c.Get(spark.KeyLocalityWait) != "" && leadingNumber(c.Get(spark.KeyLocalityWait)) == 0
}

// An imbalance is a stage that one executor ran too much of.
type imbalance struct {
	stage         *verdict.Stage
	executor      *evidence.Executor
	tasks, others int
	lost          evidence.Millis
}

// savedIfSpread is never under what the stages lost by themselves, which is all that a record without tasks tells.
func savedIfSpread(t *timing.Timing, all []imbalance) evidence.Millis {
	var stages []*verdict.Stage
	var lost evidence.Millis
	for _, p := range all {
		stages = append(stages, p.stage)
		lost += p.lost
	}
	return max(t.SavedIfSpread(verdict.SetOf(stages).Has), min(lost, t.Wall.Total()))
}

// imbalances returns the stages that piled up, if the time lost in all is worth a finding. A loop loses a little in
// each of many stages.
func imbalances(a *verdict.Assessment) (all []imbalance) {
	shapes := verdict.Shapes(a.App)
	withGPUs := slices.DeleteFunc(executors(a.App), func(e *evidence.Executor) bool { return len(e.GPUs) == 0 })
	if len(withGPUs) < 2 {
		return nil
	}
	var lost evidence.Millis
	start := a.App.Start
	end := a.App.LastEvent
	ready := readyTimes(a, withGPUs)
	if a.Selected {
		end = 0
	}
	for _, s := range a.Stages {
		end = max(end, stageEnd(a.App, s))
		if start == 0 || a.Selected && s == a.Stages[0] {
			start = s.Start
		}
		if p := imbalanceOf(a.App, s, verdict.ShapeOf(shapes, s.Profile), ready); p.lost > 0 {
			all = append(all, p)
			lost += p.lost
		}
	}
	if lost < pileTime || 100*lost < pileShare*(end-start) {
		return nil
	}
	return all
}

// readyTimes says from when each executor could surely take a task. Spark records one as added before its plugin starts.
func readyTimes(a *verdict.Assessment, all []*evidence.Executor) map[*evidence.Executor]evidence.Millis {
	ready := map[*evidence.Executor]evidence.Millis{}
	for _, e := range all {
		ready[e] = e.Added
		if pluginLoaded(a) {
			ready[e] += pluginStartTime
		}
	}
	for _, s := range a.App.Stages {
		for span := range s.AllSpans {
			if at, ok := ready[span.Executor]; ok {
				ready[span.Executor] = min(at, span.From)
			}
		}
	}
	return ready
}

func imbalanceOf(app *evidence.App, s *verdict.Stage, shape verdict.Shape, ready map[*evidence.Executor]evidence.Millis) imbalance {
	slots := evidence.Millis(shape.Slots())
	end := stageEnd(app, s)
	if len(s.ByExecutor) == 0 || slots == 0 || s.Class == verdict.Setup || s.Merged != nil {
		return imbalance{}
	}
	top := slices.MaxFunc(s.ByExecutor, func(x, y evidence.ExecutorWork) int { return cmp.Compare(x.Time(), y.Time()) })
	p := imbalance{stage: s, executor: app.Executors[top.ID], tasks: top.Started}
	if p.executor == nil || len(p.executor.GPUs) == 0 || evidence.Millis(top.Started) <= slots {
		return imbalance{}
	}
	others := slices.DeleteFunc(slices.Collect(maps.Keys(ready)), func(e *evidence.Executor) bool {
		return e == p.executor || e.Profile != p.executor.Profile || ready[e] > s.Start || e.Removed != 0 && e.Removed < end
	})
	// With two executors, twice the share is all; one task that got away must not hide that.
	piled := func() bool { return len(others) > 0 && (top.Started+1)*(len(others)+1) >= pileFactor*s.Started }
	if !piled() {
		return imbalance{}
	}
	elsewhere := otherWork(app, s.Stage, end)
	others = slices.DeleteFunc(others, func(e *evidence.Executor) bool { return 2*elsewhere[e] > end-s.Start })
	if !piled() {
		return imbalance{}
	}
	allSlots := slots * evidence.Millis(len(others)+1)
	tasks := evidence.Millis(s.Started)
	even := max(s.Longest, (tasks+allSlots-1)/allSlots*s.Time()/tasks)
	// A saving that is a small part of the stage is within the error of this estimate.
	if took := min(end-s.Start, top.Time()/slots); 4*(took-even) > took {
		p.others = len(others)
		p.lost = took - even
	}
	return p
}

// otherWork returns for how long each executor ran tasks of other stages while this one ran.
func otherWork(app *evidence.App, s *evidence.Stage, end evidence.Millis) map[*evidence.Executor]evidence.Millis {
	busy := map[*evidence.Executor]evidence.Millis{}
	for _, other := range app.Stages {
		if other == s || other.Start >= end || other.End != 0 && other.End <= s.Start {
			continue
		}
		for span := range other.AllSpans {
			busy[span.Executor] += max(min(span.To, end)-max(span.From, s.Start), 0)
		}
	}
	return busy
}
