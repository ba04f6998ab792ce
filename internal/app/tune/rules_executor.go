package tune

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

// sizesExecutors needs GPUs to be scheduled. Otherwise only its size keeps a second executor off a GPU.
func sizesExecutors(d *draft) bool {
	return !d.now.Local() && !d.platformOwns(spark.KeyCores) && d.now.GPURequest("executor") != ""
}

// unsizedExecutors says which executors the other rules pass over.
func unsizedExecutors(d *draft) []report.Change {
	if !d.now.Local() && !d.platformOwns(spark.KeyCores) && !sizesExecutors(d) {
		d.note("Cores and heap are not sized: executors ask for no GPU, so smaller ones could come to share one. Set " +
			spark.ExecutorResourceKey("gpu", "amount") + " first.")
	}
	if slices.ContainsFunc(verdict.Shapes(d.a.App), func(s verdict.Shape) bool { return s.Profile != 0 && !s.TaskOnly }) {
		d.note("Only the default resource profile is sized. The job's code sizes the others, whose overhead must hold the pinned pool too.")
	}
	return nil
}

func (d *draft) memory() verdict.ExecutorMemory {
	return verdict.MemoryOf(d.now, d.now.Manager(), d.a.App.SparkVersion, d.release())
}

// limitsIn takes from a budget what is not sized here.
func (d *draft) limitsIn(budget int, m verdict.ExecutorMemory) executorLimits {
	r := executorLimits{budget: budget - m.OffHeap - m.Python, python: m.LoosePython, cores: d.shape().Cores, heapIsShort: d.run.garbage >= muchGarbage}
	if d.run.python && m.Python+m.LoosePython == 0 {
		r.python = max(pythonPerCore*r.cores, d.overheadOfPython())
	}
	return r
}

// overheadOfPython is what the run had beyond the JVM's own. With no pool to hold, that was there for Python.
func (d *draft) overheadOfPython() int {
	m := verdict.MemoryOf(d.ran, d.ran.Manager(), d.a.App.SparkVersion, d.release())
	if m.Outside() > 0 {
		return 0
	}
	return m.Overhead - verdict.JVMOverhead(m.Heap)
}

// budget is one executor's share of what the platform gives out of a node's memory.
func (d *draft) budget() int {
	const heldBackByHost = 10
	const heldBackByManager = 20
	heldBack := heldBackByHost
	if d.now.Manager().ReservesOverhead {
		heldBack = heldBackByManager
	}
	usable := d.Node.Memory * (100 - cmp.Or(d.now.Service().MemoryHeldBack, heldBack)) / 100
	if d.now.Local() {
		return usable
	}
	manager := d.now.Manager()
	step := max(manager.MemoryStep, 1)
	return (usable - manager.MasterMemory) / d.Node.GPUs / step * step
}

func memoryForNode(d *draft) []report.Change {
	if d.platformOwns(spark.KeyExecutorMemory) {
		return poolBesidePlatform(d)
	}
	m := d.memory()
	budget := d.budget()
	r := d.limitsIn(budget, m)
	r.fixedHeap = !sizesExecutors(d)
	if r.cores == 0 && !r.fixedHeap {
		d.result.NotSized = append(d.result.NotSized, report.NotSized{What: "host memory", Needs: []string{nodeCores}})
		return nil
	}
	changes, ok := fitMemory(d, m, r, "the "+human.Mebibytes(budget)+" that the node has for an executor")
	if !ok {
		d.note("Host memory is not sized: the " + human.Mebibytes(budget) + " that this node has for an executor cannot hold its heap, " +
			"Spark's off-heap memory, Python and the plugin.")
	}
	return changes
}

// poolBesidePlatform is for a platform that chooses the heap, and so what is left, only when the cluster starts.
func poolBesidePlatform(d *draft) []report.Change {
	const share = 16
	pool := roundDown(min(d.Node.Memory/d.Node.GPUs/share, mostPinned))
	if pool == 0 || d.now.Get(spark.KeyPinnedPool) != "" {
		return nil
	}
	return byGuidance(spark.KeyPinnedPool, spark.Size(pool), whyPinned+" It takes a sixteenth of the node, as the platform sizes the heap.")
}

const whyPinned = "Copies to and from the GPU are faster from pinned memory."

// poolInOverhead needs no node, as it stays within the container that the job has been granted.
func poolInOverhead(d *draft) []report.Change {
	m := d.memory()
	r := d.limitsIn(m.Container(), m)
	spare := m.Overhead - verdict.JVMOverhead(m.Heap) - r.python
	if d.Node.has(nodeMemory) || d.now.Get(spark.KeyPinnedPool) != "" || spare < 2*enoughPinned {
		return nil
	}
	return byGuidance(spark.KeyPinnedPool, spark.Size(roundDown(min(spare/2, mostPinned))),
		whyPinned+" It takes no more than half of the "+human.Mebibytes(spare)+" that the overhead has to spare.")
}

func fitMemory(d *draft, m verdict.ExecutorMemory, r executorLimits, within string) (changes []report.Change, ok bool) {
	now := hostMemory{heap: m.Heap, overhead: m.Overhead, pinned: m.Pinned, ceiling: m.Ceiling, isLimit: m.CeilingKey != spark.KeySpillStore}
	// With no container, all that the heap leaves is there to use.
	if m.Overhead == 0 {
		now.overhead = r.budget - now.heap
		if !r.fixedHeap {
			now.overhead = r.budget - sizeHeap(now.heap, r)
		}
	}
	sized, ok := sizeMemory(now, r)
	add := func(key string, from, to int, reason string) {
		if from != to {
			changes = append(changes, byGuidance(key, spark.Size(to), reason)...)
		}
	}
	whyHeap := "2 GiB for each core, up to three fifths of " + within + "."
	if sized.heap < now.heap {
		whyHeap = "The heap must leave room for the plugin, within " + within + "."
	}
	add(spark.KeyExecutorMemory, now.heap, sized.heap, whyHeap)
	if r.heapIsShort && sized.heap > now.heap {
		changes[0].Reason = describeGarbage(d) + ". " + changes[0].Reason
		changes[0].Basis = report.Measured
	}
	if m.Overhead > 0 {
		// One that is not set would move with the heap.
		if sized.heap != now.heap && d.now.Get(verdict.OverheadKey(d.now)) == "" {
			now.overhead = 0
		}
		add(spark.KeyOverhead, now.overhead, sized.overhead, "It holds the JVM's own memory, Python, the pinned pool and spills, within "+within+".")
	}
	add(spark.KeyPinnedPool, now.pinned, sized.pinned, whyPinned+" It takes half of what is left of "+within+", up to 8 GiB.")
	ceilingKey := spark.KeyHostLimit
	if !now.isLimit {
		ceilingKey = spark.KeySpillStore
	}
	// A limit with no size would follow the new overhead.
	if m.CeilingKey == spark.KeyHostLimitEnabled && sized.overhead != now.overhead {
		now.ceiling = 0
	}
	add(ceilingKey, now.ceiling, sized.ceiling, "The plugin must not outgrow "+within+".")
	return changes, ok
}

// muchGarbage is a percentage of task time.
const muchGarbage = 15

func describeGarbage(d *draft) string {
	return "The GPU stages spent " + human.Percent(d.run.garbage) + " of task time collecting garbage"
}

// garbageCollection speaks where the heap has not been made larger.
func garbageCollection(d *draft) []report.Change {
	if d.run.garbage >= muchGarbage && d.now.Megabytes(spark.KeyExecutorMemory) <= d.ran.Megabytes(spark.KeyExecutorMemory) {
		d.askPerson(report.Chore{
			Reason: describeGarbage(d),
			Steps:  fix.Action("Give each core more heap, or keep less on it: cached data, broadcasts, and operators on the CPU."),
		})
	}
	return nil
}

func localityWait(d *draft) []report.Change {
	if d.now.Local() || d.now.Get(spark.KeyLocalityWait) != "" {
		return nil
	}
	return byGuidance(spark.KeyLocalityWait, "0", "A GPU should not stand idle for 3 seconds while a task waits for the host that has its data.")
}

// taskShareOnPlatform is for a platform that will add the executor's amount itself, without which Spark refuses a task's.
func taskShareOnPlatform(d *draft) []report.Change {
	if d.platformOwns(spark.KeyCores) && !d.now.Local() && d.now.GPURequest("executor") == "" && d.a.Ladder.Loaded.Answer != verdict.Yes && !d.run.trains {
		d.askPerson(report.Chore{
			Reason: "Every core should be able to run a task",
			Steps:  fix.Intro("Once the cluster's nodes have GPUs:", fix.Set(spark.TaskAmountKey("gpu"), "0.001").Optional()),
		})
	}
	return nil
}

// newerRelease speaks of a release that is more than a year behind.
func newerRelease(d *draft) []report.Change {
	suggested := spark.ReleasesFor(d.a.App.SparkVersion).Suggested
	year, month, _ := strings.Cut(suggested, ".")
	number, _ := strconv.Atoi(year)
	if d.jar == "" && suggested != "" && d.release() != "" && d.release() < strconv.Itoa(number-1)+"."+month {
		d.askPerson(report.Chore{
			Reason: "The plugin is release " + d.release() + ", and later ones keep more work on the GPU",
			Steps:  fix.Upgrade("Release " + suggested + " runs on Spark " + d.a.App.SparkVersion + " too."),
		})
	}
	return nil
}
