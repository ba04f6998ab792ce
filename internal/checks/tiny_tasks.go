package checks

import (
	"fmt"
	"strconv"

	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

// Tasks are tiny in a stage of at least this many, with less than this input and this time each. That is a warning
// from this percentage of the time for which tasks ran.
const (
	tinyCount                 = 200
	tinyMB                    = 16
	tinyTime  evidence.Millis = 2 * 1000
	tinyShare                 = 20
)

var tinyTasks = &Check{
	Code:  "tiny-tasks",
	Title: "GPU tasks are too small to keep a GPU busy",
	Severity: fmt.Sprintf("for stages of %d tasks or more, with under %d MB and %s of work each: warning where they take %d%% of the time for which tasks ran, and %s; otherwise info",
		tinyCount, tinyMB, human.Duration(tinyTime), tinyShare, human.Duration(leastSaving)),
	Explanation: `Each task pays to be scheduled, to queue for the GPU and to launch its kernels, so a GPU gains only on batches of hundreds of megabytes. Spark's defaults, made for CPUs, give it far less.

A stream's micro-batches are small on purpose, and are left out.`,
	Needs: needsEvents,
	Run: func(a *verdict.Assessment) []Finding {
		stages, sum, worst := sumOverStages(a, func(s *verdict.Stage) evidence.Millis {
			tasks := int64(s.Ended)
			streams := s.Job == nil || s.Job.Stream != "" || s.Query() != nil && s.Query().OfStream() != ""
			if streams || tasks < tinyCount*int64(s.Merged.Count()) || s.Cost.InputBytes == 0 || s.Cost.InputBytes/tasks >= tinyMB<<20 || (s.TaskTime-s.Cost.SemaphoreWait)/evidence.Millis(tasks) >= tinyTime {
				return 0
			}
			return s.Time()
		})
		if stages == nil {
			return nil
		}
		text := fmt.Sprintf("stage %d: %s that read %.3g MB each", worst.ID, human.Count(worst.Ended, "task"), max(float64(worst.Cost.InputBytes)/float64(worst.Ended)/(1<<20), 0.001))
		found := withShare(newFinding(Info, "The GPU tasks of "+nameStages(stages)+" have too little input each",
			largerTasks(a, worst),
			evidence.Fact{Text: text, Origin: worst.Origin}), a.Time.Share(sum))
		found[0].warnsFrom = tinyShare
		return withCost(found, wholeStages(stages))
	},
}

func largerTasks(a *verdict.Assessment, s *verdict.Stage) fix.Steps {
	const (
		key    = spark.KeyScanPartitionSize
		goodMB = 512
		mostMB = 4096
	)
	c := a.App.Conf()
	if !s.HasScope("Scan") {
		partitions := max(int(s.Cost.InputBytes>>20)/s.Merged.Count()/128, verdict.ShapeOf(verdict.Shapes(a.App), s.Profile).Slots()*len(s.ByExecutor), 1)
		if partitions < s.Ended/s.Merged.Count() {
			return fix.Intro("Shuffle into fewer partitions:", fix.Set(spark.KeyShufflePartitions, strconv.Itoa(partitions)))
		}
		return fix.Action("There are no more tasks than slots: the job is too small for this many executors.")
	}
	now := bytesOf(c, key, 128<<20)
	if now >= mostMB<<20 {
		return fix.Action("Few of each file's columns or rows are read, or the files are small. Compact them, or use fewer executors.")
	}
	if now >= goodMB<<20 {
		return fix.Intro("Few of each file's columns or rows are read, or the files are small. Compact them, or pack more into a task:",
			fix.Set(key, strconv.Itoa(min(now>>19, mostMB))+"m"))
	}
	return fix.Set(key, strconv.Itoa(goodMB)+"m")
}
