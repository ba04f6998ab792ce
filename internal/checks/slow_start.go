package checks

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/analysis/timing"
	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

const (
	// startShare is the percentage of the wall time from which a slow start matters.
	startShare = 10
	// largePinnedPool is the size from which locking the pool's pages takes seconds.
	largePinnedPool = 4 << 30
)

var slowStart = &Check{
	Code:  "slow-start",
	Title: "Work waits for executors to come up and warm up",
	Severity: fmt.Sprintf("from %d%% of the wall time and %s: warning; info with no GPU, or where the wait is for a stage's own resource profile. %s. %s",
		startShare, human.Duration(leastSaving), belowThreshold, unlessUnfinished),
	Explanation: `Two things count. One is the wait for executors: the time for which a stage is submitted and no task runs, until a new executor takes one, and the time lost on the first few while others had yet to come. Spark records an executor before its plugin has started, and the plugin then unpacks its native libraries and allocates its memory pools.

The other is first tasks that take a second or more outside their run time, on an executor that has not finished such a stage before. They fetch jars and load classes; the event log does not say which took the time. One such task can hold up a whole query, however little task time it is.

Each executor pays this once, so it weighs most on short jobs.`,
	Needs:       needsEvents,
	FollowsFrom: append([]string{"resources-unsatisfiable", "executor-crash-loop", "barrier-slots"}, startFailureCodes()...),
	OnTime: func(a *verdict.Assessment, t *timing.Timing) []Finding {
		if a.Time.Started == 0 {
			return nil
		}
		waits, waiter := waitsForExecutors(a, t)
		stalled := stagesWhere(a.Stages, func(s *verdict.Stage) bool { return t.Stall(s) > 0 })
		var stalls evidence.Millis
		if stalled != nil {
			stalls = t.SavedWithout(t.Stall)
		}
		late := t.SavedIfPunctual()
		saves := waits.Length() + late + stalls
		if saves == 0 {
			return nil
		}
		var parts []string
		var facts []evidence.Fact
		var unregistered evidence.Millis
		severity := severityOfWaste(a, t)
		// What is under a tenth of the delay is not worth its words.
		if 10*waits.Length() >= saves {
			profile := verdict.ShapeOf(verdict.Shapes(a.App), waiter.Profile).ExecutorProfile()
			unregistered = waits.Without(registeredTimes(a.App, profile)).Length()
			// The job chose to have such executors come only when a stage needs them.
			if profile != 0 && 2*waits.Length() >= saves {
				severity = Info
			}
			parts = append(parts, "stages waited "+human.Duration(waits.Length())+" for executors")
			facts = append(facts, describeWait(waiter, waits, unregistered))
		}
		if 10*late >= saves {
			last := largest(executors(a.App), func(e *evidence.Executor) evidence.Millis { return e.Added })
			text := fmt.Sprintf("work on too few executors lost %s; executor %s came last, %s after the start", human.Duration(late), last.ID, human.Duration(max(last.Added-a.App.Start, 0)))
			facts = append(facts, evidence.Fact{Text: text, Origin: last.Origin})
			if parts == nil {
				parts = append(parts, "executors came after the work had begun")
			}
		}
		if 10*stalls >= saves {
			worst := largest(stalled, func(s *verdict.Stage) evidence.Millis { return t.Stall(s) / evidence.Millis(s.Succeeded) })
			parts = append(parts, "the first tasks of "+human.Count(len(stalled), "stage")+" stalled")
			text := fmt.Sprintf("stage %d: its %s took %s, of which %s went to starting and finishing, not to running", worst.ID,
				human.Count(worst.Succeeded, "task"), human.Duration(worst.Time()), human.Duration(t.Stall(worst)))
			facts = append(facts, evidence.Fact{Text: text, Origin: worst.Origin})
		}
		mostlyStalled := stagesWhere(stalled, func(s *verdict.Stage) bool { return 2*t.Stall(s) >= s.Time() })
		steps := startSooner(a, unregistered+late, waits.Length()-unregistered, stalls)
		found := newFinding(severity, "The start was slow: "+strings.Join(parts, ", and "), steps, facts...)
		found = withIdle(withSaving(found, saves), waits, timing.BusyTimes(mostlyStalled))
		return minorUnless(isWorthSaving(saves, t.Wall.Total(), startShare), found)
	},
}

// waitsForExecutors returns the waits that ended in an executor's first work, or have not ended, and the stage with the
// longest. Other waits are the scheduler's.
func waitsForExecutors(a *verdict.Assessment, t *timing.Timing) (waits evidence.Intervals, waiter *verdict.Stage) {
	if len(t.Waits) == 0 {
		return nil, nil
	}
	var longest evidence.Millis
	for _, run := range firstRuns(a) {
		own := t.Waits.Overlapping(run.From, run.To).Within(evidence.Intervals{run.Interval})
		if time := own.Length(); run.From > 0 && time > 0 {
			waits = append(waits, own...)
			if time > longest || time == longest && run.stage.ID < waiter.ID {
				longest = time
				waiter = run.stage
			}
		}
	}
	return waits.Union(), waiter
}

// A stageRun is a stage, or one of the runs that it stands for.
type stageRun struct {
	evidence.Interval
	stage *verdict.Stage
}

// firstRuns are those in which an executor had its first task, and those that still wait for one.
func firstRuns(a *verdict.Assessment) (runs []stageRun) {
	type firstTask struct {
		at    evidence.Millis
		stage *verdict.Stage
	}
	firstOf := map[string]firstTask{}
	note := func(executor string, at evidence.Millis, s *verdict.Stage) {
		if first, ok := firstOf[executor]; !ok || at < first.at {
			firstOf[executor] = firstTask{at: at, stage: s}
		}
	}
	for _, s := range a.AllStages {
		switch {
		case s.Started == 0 && s.End == 0:
			runs = append(runs, stageRun{Interval: evidence.Interval{From: s.Start, To: a.App.LastEvent}, stage: s})
		case s.Merged != nil:
			for span := range s.AllSpans {
				note(span.Executor.ID, span.From, s)
			}
		case len(s.Busy) > 0:
			for _, work := range s.ByExecutor {
				note(work.ID, s.Busy[0].From, s)
			}
		}
	}
	instants := map[*verdict.Stage][]evidence.Millis{}
	for _, first := range firstOf {
		instants[first.stage] = append(instants[first.stage], first.at)
	}
	for s, firsts := range instants {
		slices.Sort(firsts)
		for start, end := range s.Merged.Times(s.Start, stageEnd(a.App, s)) {
			if i, _ := slices.BinarySearch(firsts, start); i < len(firsts) && firsts[i] <= end {
				runs = append(runs, stageRun{Interval: evidence.Interval{From: start, To: end}, stage: s})
			}
		}
	}
	return runs
}

// registeredTimes are those at which Spark knew of an executor of a profile.
func registeredTimes(app *evidence.App, profile int) (times evidence.Intervals) {
	for _, e := range app.Executors {
		if e.Profile == profile {
			times = append(times, evidence.Interval{From: e.Added, To: cmp.Or(e.Removed, app.LastEvent)})
		}
	}
	return times.Union()
}

func describeWait(waiter *verdict.Stage, waits evidence.Intervals, unregistered evidence.Millis) evidence.Fact {
	when := fmt.Sprintf("for %s of that no executor had registered", human.Duration(unregistered))
	if unregistered == 0 {
		when = "the executors had registered, but were still starting"
	}
	text := fmt.Sprintf("no task ran for %s, longest in stage %d; %s", human.Duration(waits.Length()), waiter.ID, when)
	return evidence.Fact{Text: text, Origin: waiter.Origin}
}

// startSooner has a step for each part of the delay that is a quarter of it or more.
func startSooner(a *verdict.Assessment, unregistered, starting, stalls evidence.Millis) fix.Steps {
	c := a.App.Conf()
	matters := func(part evidence.Millis) bool { return 4*part >= unregistered+starting+stalls }
	steps := fix.Action("Pay for it once: run more work in one application, or in a session that stays up.")
	if matters(unregistered) {
		steps = fix.Join(steps, getExecutorsSooner(a))
	}
	if matters(starting) && pluginLoaded(a) && pluginExecutes(a) {
		advice := "The plugin unpacks its libraries as it starts: keep the executors' java.io.tmpdir on a fast local disk."
		if pool := c.Bytes(spark.KeyPinnedPool); pool >= largePinnedPool {
			advice = "The plugin unpacks libraries and pins " + human.Bytes(pool) + " as it starts: try a fast java.io.tmpdir and a smaller pinned pool."
		}
		steps = fix.Join(steps, fix.Action(advice))
	}
	if matters(stalls) {
		steps = fix.Join(steps, fix.Action("To warm executors early, run a small query on all of them while the driver prepares."))
	}
	isShipped := func(jar string) bool { return jar != "" && !strings.HasPrefix(strings.TrimSpace(jar), "local:") }
	if matters(starting+stalls) && !c.Local() && slices.ContainsFunc(strings.Split(c.Get(spark.KeyJars), ","), isShipped) {
		steps = fix.Join(steps, fix.Action("Each executor downloads spark.jars: install those on the nodes, and name them with local:."))
	}
	return steps
}

func getExecutorsSooner(a *verdict.Assessment) fix.Steps {
	c := a.App.Conf()
	if !c.Is(spark.KeyDynamicAllocation, "true") || c.Service().ScalesByNodes {
		return fix.Action("Have nodes free when it is submitted, with the image and the jars already on them.")
	}
	initial := max(c.Number(spark.KeyInitialExecutors), c.Number(spark.KeyMinExecutors), c.Number(spark.KeyInstances))
	if initial > 0 {
		advice := "Have nodes free when it asks for executors."
		// Where none was released, driver-bound and gpu-held-idle may ask for a shorter timeout.
		if cameAfterRelease(a.App) {
			advice += " To keep them between queries, at the price of idle GPUs, raise " + dynamicAllocation + "executorIdleTimeout."
		}
		return fix.Action(advice)
	}
	changes := map[evidence.Millis]int{}
	for _, e := range a.App.Executors {
		changes[e.Added]++
		if e.Removed != 0 {
			changes[e.Removed]--
		}
	}
	// It trades GPU-hours for wall time, which only the user can weigh.
	return fix.Intro("Ask for executors before the first stage needs them:",
		fix.Set(spark.KeyInitialExecutors, strconv.Itoa(max(verdict.Peak(changes), 1))).Optional())
}

// cameAfterRelease reports whether an executor was added after another had gone.
func cameAfterRelease(app *evidence.App) bool {
	all := executors(app)
	if len(all) == 0 {
		return false
	}
	last := largest(all, func(e *evidence.Executor) evidence.Millis { return e.Added })
	return slices.ContainsFunc(all, func(e *evidence.Executor) bool { return e.Removed != 0 && e.Removed <= last.Added })
}
