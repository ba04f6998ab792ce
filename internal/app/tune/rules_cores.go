package tune

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

func executorCores(d *draft) []report.Change {
	manager := d.now.Manager()
	shape := d.shape()
	now := shape.Cores
	// With no number, a standalone executor takes its whole worker, and leaves none for the other GPUs.
	if d.now.Get(spark.KeyCores) == "" && manager.DefaultCores == 0 {
		now = d.Node.Cores
	}
	before := cmp.Or(shape.Cores, now)
	if before == 0 {
		d.note("The cores are not sized: " + spark.KeyCores + " or " + spark.KeyTaskCPUs + " is no number.")
		return nil
	}

	share := d.requestableCores()
	besides := ""
	if d.now.Get(manager.CoreRequestKey) != "" {
		share = d.Node.Cores / d.Node.GPUs
	} else if share < d.Node.Cores/d.Node.GPUs {
		besides = " " + manager.Title + " keeps one for itself."
	}
	m := d.memory()
	if fed := max(coresFed(d.budget()-m.OffHeap, (m.Python+m.LoosePython)/before), before); fed < min(share, mostCores) {
		share = fed
		besides = " The node's memory holds the tasks of no more."
	}

	cores := sizeCores(now, share, shape.TaskCPUs)
	if cores == 0 {
		d.note(fmt.Sprintf("The cores are not sized: %s=%d is more than this node has for each GPU.", spark.KeyTaskCPUs, shape.TaskCPUs))
		return nil
	}
	if cores == now && (d.now.Get(spark.KeyCores) != "" || shape.Cores == now) {
		return processorShare(d, cores, cores)
	}
	revokeStepsForOldCores(d, before, cores)
	changes := byGuidance(spark.KeyCores, strconv.Itoa(cores), fmt.Sprintf("One executor for each GPU, with its share of the node's %s, up to %d.%s",
		human.Count(d.Node.Cores, "core"), mostCores, besides))
	changes = append(changes, executorCount(d, before, cores)...)
	changes = append(changes, processorShare(d, before, cores)...)
	if python := d.now.Megabytes(spark.KeyPythonMemory); python > 0 && cores > before {
		changes = append(changes, byGuidance(spark.KeyPythonMemory, spark.Size(python*cores/before),
			"Spark divides it among the cores, and each Python worker keeps what it had.")...)
	}
	return changes
}

// requestableCores is how many cores the executor of each GPU can ask for, and still be placed.
func (d *draft) requestableCores() int {
	return max((d.Node.Cores-d.now.Manager().CoresHeldBack)/d.Node.GPUs, 1)
}

// revokeStepsForOldCores takes back what findings worked out for executors of another size.
func revokeStepsForOldCores(d *draft, before, cores int) {
	const why = "It is for executors of the old size."
	// The checks work the amount out afresh.
	d.revoke("task-slots", spark.TaskAmountKey(d.shape().Resource), why)
	if cores > before {
		d.revoke("tiny-tasks", spark.KeyShufflePartitions, why)
	}
	if cores < before {
		for _, key := range []string{spark.KeyInstances, spark.KeyMaxCores, spark.KeyMinExecutors, spark.KeyInitialExecutors, spark.KeyMaxExecutors} {
			d.revoke("too-many-gpus", key, why)
		}
	}
}

// executorCount never asks for more GPUs than the job had. One that had none keeps its cores, on fewer executors.
func executorCount(d *draft, before, cores int) (changes []report.Change) {
	gpusEach := int(d.ran.Number(d.ran.GPURequest("executor")))
	resized := func(count int) int {
		if gpusEach > 0 {
			return count * gpusEach
		}
		return min(count, (count*before+cores-1)/cores)
	}
	reason := "The job keeps its number of GPUs."
	switch {
	case gpusEach == 0 && cores > before:
		reason = "The job keeps its number of cores, on fewer executors, as each takes a GPU."
	case gpusEach == 0:
		reason = "The job keeps its number of executors."
	}
	if cores*max(gpusEach, 1) < before {
		d.note(fmt.Sprintf("An executor goes from %d cores to %d. Work that stays on the CPU takes longer, unless you add executors.", before, cores))
	}

	for _, key := range []string{spark.KeyInstances, spark.KeyMinExecutors, spark.KeyInitialExecutors, spark.KeyMaxExecutors} {
		counts := d.now.Is(spark.KeyDynamicAllocation, "true") || key == spark.KeyInstances && !d.now.Manager().LimitsByCores
		if count := int(d.now.Number(key)); count > 0 && counts {
			changes = append(changes, byGuidance(key, strconv.Itoa(min(resized(count), math.MaxInt32)), reason)...)
		}
	}
	if most := int(d.now.Number(spark.KeyMaxCores)); most > 0 && d.now.Manager().LimitsByCores {
		executors := resized(max(most/before, 1))
		changes = append(changes, byGuidance(spark.KeyMaxCores, strconv.Itoa(min(executors*cores, math.MaxInt32)), reason)...)
	}
	return changes
}

// processorShare keeps a pod's request and limit in step with its cores.
func processorShare(d *draft, before, cores int) (changes []report.Change) {
	manager := d.now.Manager()
	request := milliCores(d.now, manager.CoreRequestKey)
	if scaled := min(request*cores/before, d.requestableCores()*milli); scaled != request {
		request = scaled
		changes = byGuidance(manager.CoreRequestKey, formatMilliCores(request), "A pod's request follows its cores, within what the node can give.")
	}
	if limit := milliCores(d.now, manager.CoreLimitKey); limit > 0 && before != cores && limit < max(cores*milli, request) {
		changes = append(changes, byGuidance(manager.CoreLimitKey, formatMilliCores(max(cores*milli, request)), "A pod's limit must cover its cores.")...)
	}
	return changes
}

const milli = 1000

// milliCores reads a quantity of Kubernetes, such as 3.5 or 3500m. It is 0 for anything else.
func milliCores(c *evidence.Conf, key string) int {
	if digits, ok := strings.CutSuffix(c.Get(key), "m"); ok {
		n, _ := strconv.ParseUint(digits, 10, 31)
		return int(n)
	}
	return max(int(math.Round(c.Number(key)*milli)), 0)
}

func formatMilliCores(n int) string {
	if n%milli == 0 {
		return strconv.Itoa(n / milli)
	}
	return strconv.Itoa(n) + "m"
}

// boundedAllocation is for a job that a finding moves to dynamic allocation, which has no upper bound by itself.
func boundedAllocation(d *draft) []report.Change {
	count := int(d.now.Number(spark.KeyInstances))
	if !d.changed(spark.KeyDynamicAllocation) || !d.now.Is(spark.KeyDynamicAllocation, "true") || count == 0 || d.now.Manager().LimitsByCores {
		return nil
	}
	// Spark does not start with either of these above the maximum.
	count = max(count, int(d.now.Number(spark.KeyMinExecutors)), int(d.now.Number(spark.KeyInitialExecutors)))
	if int(d.now.Number(spark.KeyMaxExecutors)) == count {
		return nil
	}
	return byGuidance(spark.KeyMaxExecutors, strconv.Itoa(count), "With dynamic allocation the job should take no more GPUs than it had.")
}

// coresForTraining leaves the number of tasks on a GPU as it is.
func coresForTraining(d *draft) []report.Change {
	shape := d.shape()
	if !d.run.trains || shape.GPUSlots() == 0 || shape.GPUSlots() >= shape.CPUSlots() {
		return nil
	}
	cpus := shape.Cores/(shape.GPUSlots()+1) + 1
	if even := shape.Cores / shape.GPUSlots(); even > cpus {
		cpus = even
	}
	if shape.Cores/cpus != shape.GPUSlots() {
		return nil
	}
	return byGuidance(spark.KeyTaskCPUs, strconv.Itoa(cpus),
		"The job trains with "+human.Count(shape.GPUSlots(), "task")+" on an executor, whose other cores would sit idle.")
}
