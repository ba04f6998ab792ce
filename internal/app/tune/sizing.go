package tune

import (
	"math/bits"

	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/spark"
)

// This file is arithmetic alone. Each function leaves a value as it is if that lies in a sound range, and its own result
// always does, so that sizing twice changes nothing more. Sizes are in MiB.
const (
	gib = 1 << 10

	mostCores = 16

	heapPerCore      = 2 * gib
	leastHeapPerCore = gib
	// leastBudget is the least in which a heap and a pool are worth sizing.
	leastBudget = 3 * gib
	// pluginsDue is what a heap should leave to the plugin, which derives no smaller limit for itself.
	pluginsDue    = 4 * gib
	mostPinned    = 8 * gib
	enoughPinned  = 2 * gib
	pythonPerCore = 256

	// gpuMemoryPerTask is what NVIDIA's AutoTuner allows a task on the GPU.
	gpuMemoryPerTask = 7500
	batchesPerGPU    = 8
)

// sizeCores gives an executor its share of the cores, in whole tasks. It is 0 where that holds no task.
func sizeCores(now, share, taskCPUs int) int {
	best := min(share, max(mostCores, taskCPUs)) / taskCPUs * taskCPUs
	if best > 0 && now <= share && 4*now >= 3*best && now >= taskCPUs {
		return now
	}
	return best
}

// coresFed is how many cores a budget has the least heap for, each with a Python worker of some size.
func coresFed(budget, python int) int { return budget / (leastHeapPerCore*10/6 + python) }

// hostMemory is the part of an executor's memory that is sized here.
type hostMemory struct {
	heap, overhead, pinned int
	// ceiling is the plugin's spill store or off-heap limit, or 0 where none is set.
	ceiling int
	// isLimit says that it is the latter, which the plugin does not let its pool pass.
	isLimit bool
}

// executorLimits is what an executor may have.
type executorLimits struct {
	// budget is for the heap and the overhead together, and python the part of the overhead that is not the plugin's.
	budget, python int
	cores          int
	// fixedHeap says that the heap is not to be changed.
	fixedHeap bool
	// heapIsShort says that the run has shown a heap below the usual size to be too small.
	heapIsShort bool
}

// sizeMemory fits an executor into its room. The plugin's part goes half to the pinned pool and half to pageable
// buffers. It fails where the room is too small.
func sizeMemory(now hostMemory, r executorLimits) (sized hostMemory, ok bool) {
	usable := r.budget - r.python
	sized = now
	if !r.fixedHeap {
		sized.heap = sizeHeap(now.heap, r)
	}
	others := verdict.JVMOverhead(sized.heap) + r.python
	plugin := r.budget - sized.heap - others
	if usable < leastBudget || plugin < gib/2 {
		return now, false
	}

	best := roundDown(min(plugin/2, mostPinned))
	if now.isLimit {
		best = min(best, roundDown(now.ceiling/2))
	}
	pageable := min(plugin/2, verdict.PageablePool)
	if now.pinned < min(best, enoughPinned) || now.pinned > plugin-pageable {
		sized.pinned = best
	}
	if now.overhead < others+sized.pinned+pageable || now.overhead > r.budget-sized.heap {
		wanted := others + max(2*sized.pinned, sized.pinned+pageable, now.ceiling)
		sized.overhead = min(roundUp(wanted), r.budget-sized.heap)
	}
	if most := sized.overhead - others; now.ceiling > most {
		sized.ceiling = max(roundDown(most), sized.pinned)
	}
	return sized, true
}

func sizeHeap(now int, r executorLimits) int {
	usable := r.budget - r.python
	best := roundDown(min(r.cores*heapPerCore, usable*6/10))
	least := min(best, r.cores*leastHeapPerCore)
	if r.heapIsShort {
		least = best
	}
	leavesEnough := now+verdict.JVMOverhead(now)+pluginsDue <= usable
	if now >= least && (now <= best || leavesEnough) {
		return now
	}
	if now < best {
		return best
	}
	// A job may need its large heap, which is cut only so far that the largest pool fits.
	return max(best, roundDown((usable-2*mostPinned)*10/11))
}

// sizeConcurrency is how many tasks a pool of GPU memory has room for.
func sizeConcurrency(pool, slots int) int {
	return max(min(pool/gpuMemoryPerTask, spark.MostConcurrentTasks, slots), 1)
}

// largestBatch is the largest power of two of which a pool holds enough for the plugin to work on.
func largestBatch(pool int) int { return powerOfTwo(pool / batchesPerGPU) }

// powerOfTwo rounds down, to no less than 1.
func powerOfTwo(n int) int { return 1 << (bits.Len(uint(max(n, 1))) - 1) }

// stepOf keeps sizes round.
func stepOf(size int) int {
	if size >= 4*gib {
		return gib
	}
	return gib / 4
}

func roundDown(size int) int { return size / stepOf(size) * stepOf(size) }

func roundUp(size int) int { return (size + stepOf(size) - 1) / stepOf(size) * stepOf(size) }
