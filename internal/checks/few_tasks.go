package checks

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/gpudoctor/gpudoctor/internal/analysis/timing"
	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

var fewTasks = &Check{
	Code:     "few-tasks",
	Title:    "A stage has fewer tasks than there are GPUs",
	Severity: divisionSeverity,
	Explanation: `A task uses one GPU, so the others have nothing to do. The usual causes are coalesce(), a window with no partitionBy, a file that cannot be split, a JDBC table that is read through one connection, and adaptive execution that joins partitions by their bytes.

A stage counts if its tasks take ` + human.Duration(longTask) + ` each. Barrier stages and those of training libraries have the tasks that they were asked for, and are left out. The saving assumes that the work divides evenly among all slots.`,
	Needs: needsEvents,
	OnTime: func(a *verdict.Assessment, t *timing.Timing) []Finding {
		shapes := verdict.Shapes(a.App)
		executorsAt := executorCounter(a.App, shapes)
		executorsDuring := func(s *verdict.Stage) int { return executorsAt(s, (s.Busy[0].From+s.Busy[len(s.Busy)-1].To)/2) }
		gpusOf := func(s *verdict.Stage) int {
			gpus := int(verdict.ShapeOf(shapes, s.Profile).GPUs)
			// The plugin takes a GPU in each executor, scheduled or not.
			if s.HasGPUOperator() {
				gpus = 1
			}
			return gpus * executorsDuring(s)
		}
		stages := stagesWhere(a.Stages, func(s *verdict.Stage) bool {
			used := tasksPerRun(s) * max(int(math.Ceil(verdict.ShapeOf(shapes, s.Profile).TaskGPUs)), 1)
			areLong := s.Width > 0 && s.Time() >= longTask*evidence.Millis(s.Width)
			// show() and take() try one partition first, so as to read no more than they need.
			return areLong && canBeDivided(s, t) && used < gpusOf(s) && !isSkewed(s, t) && !s.HasScope("CollectLimit")
		})
		if stages == nil {
			return nil
		}
		worst := largest(stages, func(s *verdict.Stage) evidence.Millis { return s.Time() / evidence.Millis(tasksPerRun(s)) })
		slots := max(verdict.ShapeOf(shapes, worst.Profile).Slots()*executorsDuring(worst), gpusOf(worst))
		text := fmt.Sprintf("stage %d: %s of %s for %s, in %s", worst.ID, human.Count(tasksPerRun(worst), "task"),
			human.Duration(worst.Time()/evidence.Millis(worst.Width)), human.Count(gpusOf(worst), "GPU"), placeOf(a, worst))
		planned := worst.Start
		if q := worst.Query(); q != nil && worst.ScansFiles() {
			planned = q.Start
		}
		// Spark aims at a task for each core that it has when it plans, unless it is given another number.
		aim := cmp.Or(int(a.App.Conf().Number("spark.default.parallelism")), slots*executorsAt(worst, planned+1)/executorsDuring(worst))
		found := newFinding(Info, "There were fewer tasks than GPUs in "+nameStages(stages),
			moreTasks(a, worst, aim, slots),
			evidence.Fact{Text: text, Origin: worst.Origin})
		return withDivision(found, a, t, stages)
	},
}

func tasksPerRun(s *verdict.Stage) int { return max(s.Width/s.Merged.Count(), 1) }

// executorCounter returns a function that says how many executors a stage could use just before an instant.
func executorCounter(app *evidence.App, shapes []verdict.Shape) func(*verdict.Stage, evidence.Millis) int {
	added := map[int][]evidence.Millis{}
	removed := map[int][]evidence.Millis{}
	for _, e := range app.Executors {
		added[e.Profile] = append(added[e.Profile], e.Added)
		removed[e.Profile] = append(removed[e.Profile], cmp.Or(e.Removed, math.MaxInt64))
	}
	for profile := range added {
		slices.Sort(added[profile])
		slices.Sort(removed[profile])
	}
	return func(s *verdict.Stage, at evidence.Millis) int {
		profile := verdict.ShapeOf(shapes, s.Profile).ExecutorProfile()
		came, _ := slices.BinarySearch(added[profile], at)
		went, _ := slices.BinarySearch(removed[profile], at)
		return came - went
	}
}

// moreTasks takes the number of tasks at which Spark aimed by itself.
func moreTasks(a *verdict.Assessment, s *verdict.Stage, aim, slots int) fix.Steps {
	c := a.App.Conf()
	count := strconv.Itoa(slots)
	repartition := "repartition(" + count + ")"
	isCoalesce := func(scope string) bool { return scope == "Coalesce" || scope == "GpuCoalesce" || scope == "coalesce" }
	switch partitions := int(c.Number(spark.KeyShufflePartitions)); {
	case slices.ContainsFunc(s.Code.Scopes, isCoalesce):
		return fix.Rewrite("coalesce() narrows all the work before it. Remove it, or use repartition(), which narrows only what follows.")
	case s.HasScope("JDBCRelation"):
		return fix.Rewrite("Read the table in parallel, with partitionColumn, lowerBound, upperBound and numPartitions=" + count + ".")
	case s.HasScope("MicroBatchScan"):
		return fix.Rewrite("A stream has a task for each partition of its source. For Kafka, give the reader the option minPartitions=" + count + ".")
	case s.HasScope("BatchScan"):
		return fix.Rewrite("Lower the source's split size, such as Iceberg's read.split.target-size, or " + repartition + " after reading.")
	case s.ScansFiles():
		words := fix.Action("A gzip file or a Parquet row group cannot be split: store smaller ones, or " + repartition + " after reading.")
		if split := raise(c, "spark.sql.files.minPartitionNum", aim, slots); split != nil && !sparkOlderThan(a.App, "3.1") {
			return fix.Join(fix.Intro("Split the input further:", split), words)
		}
		return words
	case !s.Job.InSQL:
		return fix.Rewrite("Give the RDD " + count + " partitions where it is made, or with " + repartition + ".")
	case tasksPerRun(s) == 1 && s.HasScope("Window"):
		return fix.Rewrite("A window with no partitionBy brings all rows to one task. Partition it by a column with many values.")
	case partitions == tasksPerRun(s) && s.HasScope("Exchange", "ShuffleRead"):
		return fix.Intro("Shuffle into a partition for each slot:", fix.Set(spark.KeyShufflePartitions, count))
	case s.HasScope("ShuffleRead"):
		words := fix.Rewrite("Adaptive execution joins small partitions. If little data makes much work, " + repartition + " before that work.")
		if keep := joinFewerPartitions(c, aim, slots); keep != nil {
			return fix.Join(fix.Intro("Keep more partitions:", keep), words)
		}
		return words
	case tasksPerRun(s) == 1 && s.HasScope("Exchange"):
		return fix.Rewrite("repartition(1), a limit, or an aggregate with no groupBy brings all rows to one task. Do the heavy work before it, or " + repartition + " after it.")
	}
	return fix.Rewrite("Put " + repartition + " before the stage's work, in the place of any smaller number.")
}

// joinFewerPartitions is nil where adaptive execution aims at a partition for each slot already.
func joinFewerPartitions(c *evidence.Conf, aim, slots int) (steps fix.Steps) {
	const (
		keyParallelismFirst = adaptive + "coalescePartitions.parallelismFirst"
		// It is deprecated from Spark 3.2, and still overrides all else.
		keyLeastPartitions = adaptive + "coalescePartitions.minPartitionNum"
	)
	steps = raise(c, keyLeastPartitions, aim, slots)
	if steps == nil && c.Get(keyLeastPartitions) == "" && c.Is(keyParallelismFirst, "false") {
		steps = fix.Set(keyParallelismFirst, "true")
	}
	if c.Bytes(spark.KeyLeastPartitionSize) > 1<<20 {
		steps = fix.OneLine(steps, fix.Set(spark.KeyLeastPartitionSize, "1m"))
	}
	return steps
}
