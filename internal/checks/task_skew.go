package checks

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/gpudoctor/gpudoctor/internal/analysis/timing"
	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

// A stage waits for its longest task if that takes this many times the others' mean, and this percentage of the stage.
const (
	skewFactor = 3
	skewShare  = 33
)

var taskSkew = &Check{
	Code:     "task-skew",
	Title:    "A stage waits for a few long tasks",
	Severity: divisionSeverity,
	Explanation: fmt.Sprintf(`A stage ends with its last task. When one key or one file holds much of the data, its task runs on while the other GPUs have nothing to do.

A stage counts if its longest task takes %s, %d times the mean of the others, and %d%% of the stage's duration. What the others waited for the GPU is allowed for, as the last in a queue is long through no fault of its own. The log does not say whether the task had more data or a slower host: the Stages page of Spark's UI does.`,
		human.Duration(longTask), skewFactor, skewShare),
	Needs: needsEvents,
	OnTime: func(a *verdict.Assessment, t *timing.Timing) []Finding {
		stages := stagesWhere(a.Stages, func(s *verdict.Stage) bool { return isSkewed(s, t) })
		if stages == nil {
			return nil
		}
		worst := largest(stages, longestTasks)
		longest, others := taskLengths(worst)
		text := fmt.Sprintf("stage %d: the longest of %s took %s, and the rest %s on average, in %s", worst.ID,
			human.Count(tasksPerRun(worst), "task"), human.Duration(longest), human.Duration(others), placeOf(a, worst))
		found := newFinding(Info, "A few long tasks held up "+nameStages(stages),
			evenTasks(a, worst),
			evidence.Fact{Text: text, Origin: worst.Origin})
		return withDivision(found, a, t, stages)
	},
}

// longestTasks adds up the longest task of each of the stage's runs.
func longestTasks(s *verdict.Stage) (longest evidence.Millis) {
	for _, group := range s.TaskGroups {
		longest = max(longest, group.Longest)
	}
	return longest
}

// taskLengths are those of a mean run's longest task, and the mean of its others.
func taskLengths(s *verdict.Stage) (longest, others evidence.Millis) {
	runs := s.Merged.Count()
	return longestTasks(s) / evidence.Millis(runs), max(s.Time()-longestTasks(s), 0) / evidence.Millis(max(s.Started-runs, 1))
}

func isSkewed(s *verdict.Stage, t *timing.Timing) bool {
	longest, others := taskLengths(s)
	// Until all its tasks have begun, the first are slow for being the first.
	if longest < longTask || tasksPerRun(s) < 2 || s.Started < s.Width || s.OOM != nil || !canBeDivided(s, t) {
		return false
	}
	excused := t.Stall(s) / evidence.Millis(max(len(s.ByExecutor), 1))
	if s.Cost != nil {
		excused += 2 * s.Cost.SemaphoreWait / evidence.Millis(s.Started)
	}
	return longest-excused >= skewFactor*others && percentOf(longest, s.Busy.Length()) >= skewShare
}

func evenTasks(a *verdict.Assessment, s *verdict.Stage) fix.Steps {
	switch {
	case s.ScansFiles():
		return fix.Action("One task has a large file that cannot be split, or most of the rows that match. Store the data in files of like size, or repartition() after reading.")
	case s.HasScope("Join") || s.HasScope("WholeStageCodegen") && readsJoin(s):
		salt := fix.Rewrite("Find the join's commonest keys with groupBy(key).count(). Filter out null keys, broadcast the small side, or salt those keys.")
		return fix.Join(splitSkewedJoin(a, s), salt)
	}
	return fix.Rewrite("Find the commonest keys with groupBy(key).count(). Partition by more columns, or add a random salt to those keys and combine afterwards.")
}

// readsJoin is for a stage whose generated code hides its operators' names.
func readsJoin(s *verdict.Stage) bool {
	var has func(n *evidence.Node) bool
	has = func(n *evidence.Node) bool {
		return n != nil && (n.Name == "SortMergeJoin" || n.Name == "ShuffledHashJoin" || slices.ContainsFunc(n.Children, has))
	}
	return s.Query() != nil && has(s.Query().Plan)
}

// splitSkewedJoin is what keeps adaptive execution from splitting the partition, as far as a setting does.
func splitSkewedJoin(a *verdict.Assessment, s *verdict.Stage) fix.Steps {
	const (
		intro        = "Let adaptive execution split the large partitions:"
		keyThreshold = adaptive + "skewJoin.skewedPartitionThresholdInBytes"
		keySize      = spark.KeyAdvisorySize
	)
	c := a.App.Conf()
	var settings fix.Steps
	if !isAdaptive(a.App) {
		settings = fix.Set(spark.KeyAdaptive, "true")
	}
	if c.Is(adaptive+"skewJoin.enabled", "false") {
		settings = fix.OneLine(settings, fix.Set(adaptive+"skewJoin.enabled", "true"))
	}
	if s.Cost != nil {
		// A partition is split only above the threshold, and into pieces of the advisory size.
		partition := int(float64(s.Cost.InputBytes) * float64(longestTasks(s)) / float64(s.Time()) / float64(s.Merged.Count()))
		if piece := partition >> 20 / 4; piece > 0 && partition < bytesOf(c, keyThreshold, 256<<20) {
			settings = fix.OneLine(settings, fix.Set(keyThreshold, strconv.Itoa(piece)+"m"))
			if piece<<20 < bytesOf(c, keySize, 64<<20) {
				settings = fix.OneLine(settings, fix.Set(keySize, strconv.Itoa(piece)+"m").Optional())
			}
		}
	}
	if settings == nil || sparkOlderThan(a.App, "3.0") {
		return nil
	}
	return fix.Intro(intro, settings)
}

// isAdaptive goes by Spark's default, which has been on since 3.2.
func isAdaptive(app *evidence.App) bool {
	if c := app.Conf(); c.Get(spark.KeyAdaptive) != "" {
		return c.Is(spark.KeyAdaptive, "true")
	}
	return !sparkOlderThan(app, "3.2")
}
