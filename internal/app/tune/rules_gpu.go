package tune

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

// gpuPool is the part of the GPU's memory that the plugin takes.
func (d *draft) gpuPool() int {
	share := d.now.Number(spark.KeyAllocFraction)
	if share <= 0 || share > 1 {
		return d.Node.GPUMemory
	}
	return int(float64(d.Node.GPUMemory) * share)
}

// cappedPool changes nothing: no log says whether other applications use the same GPU, and they would fail without the cap.
func cappedPool(d *draft) []report.Change {
	const most = 0.5
	if share := d.now.Number(spark.KeyAllocFraction); d.run.shortOfMemory && share > 0 && share <= most {
		d.note(fmt.Sprintf("First: the job was short of GPU memory, and %s=%s lets the plugin use only %s of it. "+
			"Unless another program shares the GPU, remove that and maxAllocFraction, and try that alone. The sizes below are for a GPU that is shared.",
			spark.KeyAllocFraction, d.now.Get(spark.KeyAllocFraction), human.Percent(100*share)))
	}
	return nil
}

// poolBesideTraining is for a job that gets the plugin, whose pool takes all of the GPU's memory as it starts.
func poolBesideTraining(d *draft) []report.Change {
	isNew := !d.ran.Lists(evidence.KeyPlugins, evidence.PluginClass)
	if d.run.hasLibrary && isNew && d.now.Get(spark.KeyGPUPool) == "" && d.now.Get(spark.KeyAllocFraction) == "" {
		d.askPerson(report.Chore{
			Reason: "The job trains a model, and the plugin takes all of the GPU's memory",
			Steps:  fix.Intro("If the training is to use the GPU too:", fix.Set(spark.KeyGPUPool, "NONE").Optional()),
		})
	}
	return nil
}

// choosesNoConcurrency is for the releases that do not adapt it. A number that is set may be the cure for an earlier run.
func choosesNoConcurrency(d *draft) bool {
	return d.pluginBefore("25.06") && d.now.Get(spark.KeyConcurrentTasks) == ""
}

func concurrentTasks(d *draft) []report.Change {
	tasks := sizeConcurrency(d.gpuPool(), cmp.Or(d.slots(), spark.MostConcurrentTasks))
	if tasks == d.concurrencyIn(d.now) || d.slots() == 1 {
		return nil
	}
	return byGuidance(spark.KeyConcurrentTasks, strconv.Itoa(tasks),
		fmt.Sprintf("One task for each %d MiB of the GPU's pool of %s. Release 25.06 and later choose this by themselves.", gpuMemoryPerTask, human.Mebibytes(d.gpuPool())))
}

// slots is how many tasks an executor will run once its task GPU amount suits its cores, or 0 if that is not known.
func (d *draft) slots() int {
	if d.run.trains {
		return d.shape().Slots()
	}
	return d.shape().CPUSlots()
}

func concurrencyWithinSlots(d *draft) []report.Change {
	if slots := d.slots(); slots > 0 && !d.now.Local() && int(d.now.Number(spark.KeyConcurrentTasks)) > slots {
		return byGuidance(spark.KeyConcurrentTasks, strconv.Itoa(min(slots, spark.MostConcurrentTasks)),
			"An executor runs no more than "+human.Count(slots, "task")+" at a time.")
	}
	return nil
}

func tooManyConcurrentTasks(d *draft) []report.Change {
	adapts := d.pluginSince("25.06") && !d.now.Is(spark.KeyDynamicTasks, "false")
	const most = 2 * spark.MostConcurrentTasks
	if adapts || d.concurrencyIn(d.now) <= most {
		return nil
	}
	tasks := spark.MostConcurrentTasks
	if d.Node.has(nodeGPUMemory) {
		tasks = sizeConcurrency(d.gpuPool(), tasks)
	}
	return byGuidance(spark.KeyConcurrentTasks, strconv.Itoa(tasks), "More tasks at once share the GPU's memory, and gain little of its time.")
}

// mayOutgrowGPU is also true of the default on a small card or a MIG instance, but that is no reason to ask for its size.
func mayOutgrowGPU(d *draft) bool {
	return d.Node.has(nodeGPUMemory) || d.sizeIn(d.now, spark.KeyBatchSize) > gib
}

func batchForGPU(d *draft) []report.Change {
	largest := max(largestBatch(d.gpuPool()), leastBatch)
	if d.sizeIn(d.now, spark.KeyBatchSize) <= max(d.gpuPool()/batchesPerGPU, largest) {
		return nil
	}
	return byGuidance(spark.KeyBatchSize, spark.Size(min(largest, gib)),
		fmt.Sprintf("The GPU's pool of %s should hold %d batches.", human.Mebibytes(d.gpuPool()), batchesPerGPU))
}

// leastBatch is below what the findings on memory halve a batch to.
const leastBatch = 128

func tinyBatch(d *draft) []report.Change {
	if d.sizeIn(d.now, spark.KeyBatchSize) >= leastBatch {
		return nil
	}
	size := gib / 2
	if d.Node.has(nodeGPUMemory) {
		size = min(max(largestBatch(d.gpuPool()), leastBatch), gib)
	}
	return byGuidance(spark.KeyBatchSize, spark.Size(size), "A GPU gains only on batches of hundreds of megabytes.")
}
