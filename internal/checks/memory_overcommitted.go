package checks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

var memoryOvercommitted = &Check{
	Code:  "memory-overcommitted",
	Title: "An executor is allowed more host memory than its container or its worker has",
	Severity: "error where the pinned pool alone outgrows a pod, and no task has run; info where a run ended with no spill, and only " +
		"its spill store is too large; otherwise warning",
	Explanation: `The plugin's pinned pool and spill store lie outside the Java heap, and Spark does not ask for them. On YARN and Kubernetes they must fit into the executor's overhead, or the container is killed once it fills. The pool is taken whole at the start. The spill store includes it, and grows only when the GPU spills. With spark.rapids.memory.host.offHeapLimit.enabled, that limit counts in their place. Only sizes that you set are counted, and only for the default resource profile.

The overhead is 10% of the heap unless it is set, and at least 384 MiB. The old name spark.yarn.executor.memoryOverhead counts too. On Kubernetes in cluster mode it is 40% for Python and R, which is also assumed where the language is not known. Spark adds its own off-heap memory and spark.executor.pyspark.memory to the container, but not the latter on Kubernetes in client mode.

A standalone master counts only heaps, and there is no container. With --master, all that the executors on one worker may take is held against the memory that it offers.`,
	Needs: needsConf,
	Run: func(a *verdict.Assessment) []Finding {
		c := a.App.Conf()
		m := memoryOf(a)
		switch {
		case !pluginExecutes(a) || c.Local() || !memoryIsKnown(c):
			return nil
		case m.Overhead > 0:
			return beyondContainer(a, m)
		}
		return beyondWorker(a, m)
	},
}

func memoryOf(a *verdict.Assessment) verdict.ExecutorMemory {
	release := cmp.Or(a.Plugin.Version, ReleaseOfJar(a.App))
	return verdict.MemoryOf(a.App.Conf(), managerOf(a), a.App.SparkVersion, release)
}

func memoryIsKnown(c *evidence.Conf) bool {
	overhead := verdict.OverheadKey(c)
	sizes := []string{
		spark.KeyExecutorMemory, overhead, spark.KeyOverheadFactor, c.Manager().OverheadFactorKey, spark.KeyLeastOverhead,
		spark.KeyHostLimitEnabled, spark.KeyHostLimit,
	}
	return !slices.ContainsFunc(sizes, c.Unresolved) && (c.Lacks(overhead) && !c.Supplied(spark.KeyExecutorMemory) || c.Megabytes(overhead) > 0)
}

func beyondContainer(a *verdict.Assessment, m verdict.ExecutorMemory) []Finding {
	c := a.App.Conf()
	if m.Outside() <= m.Overhead {
		return nil
	}
	manager := managerOf(a)
	severity := severityOfExcess(a, m, m.Overhead)
	if manager.AlwaysEnforces && m.Pinned > m.Container() && !verdict.RanAnything(a.App) {
		severity = Error
	}
	message := fmt.Sprintf("%s cannot fit into the %s that a %s of %s has beside the heap",
		describeOutside(m, m.Overhead), human.Mebibytes(m.Overhead), manager.Container, human.Mebibytes(m.Container()))
	if c.Supplied(spark.KeyExecutorMemory) {
		severity = Warning
		message = fmt.Sprintf("%s cannot fit into the %s that a %s has beside the heap", describeOutside(m, m.Overhead), human.Mebibytes(m.Overhead), manager.Container)
	}
	facts := append(factsOfOutside(c, m, m.Overhead), c.Fact(verdict.OverheadKey(c)), c.Fact(spark.KeyExecutorMemory))

	// A ceiling comes down at no cost until the job spills, where a larger container may fit no node.
	room := m.Overhead - verdict.JVMOverhead(m.Heap) - m.LoosePython
	mayLower := m.CeilingKey == spark.KeySpillStore && room >= max(m.Pinned, verdict.PageablePool)
	var lowered fix.Steps
	needed := m
	if least := m.Pinned + verdict.PageablePool; m.CeilingKey == spark.KeySpillStore && m.Ceiling > max(least, m.Overhead) && m.Pinned > 0 {
		needed.Ceiling = least
		lowered = fix.Set(spark.KeySpillStore, spark.Size(least))
	}
	steps := fix.Intro("Make room for it:", autoFix(moreOverhead(needed), lowered))
	if mayLower || !canGrant(a, m.Container()-m.Overhead+needed.EnoughOverhead()) {
		steps = shrinkPluginMemory(m, room)
	}
	return newFinding(severity, message, steps, facts...)
}

func beyondWorker(a *verdict.Assessment, m verdict.ExecutorMemory) []Finding {
	worker, count := tightestWorker(a)
	if worker == nil {
		return nil
	}
	room := worker.Total.MemoryMB/count - m.Heap - m.OffHeap
	if m.Outside() == 0 || m.Outside() <= room {
		return nil
	}
	message := fmt.Sprintf("%s cannot fit: %s may take %s of %s, which offers %s", describeOutside(m, room),
		human.Count(count, "executor"), human.Mebibytes(count*m.Footprint()), worker.Host, human.Mebibytes(worker.Total.MemoryMB))
	// A worker can be told to offer less than its host has.
	steps := fix.Intro("Unless the host has more memory than its worker offers:", shrinkPluginMemory(m, room-m.LoosePython))
	facts := append(factsOfOutside(a.App.Conf(), m, room), a.App.Conf().Fact(spark.KeyExecutorMemory))
	return newFinding(severityOfExcess(a, m, room), message, steps, facts...)
}

// tightestWorker is the one with the least memory for each of the executors that it can hold, and their number.
func tightestWorker(a *verdict.Assessment) (tightest *evidence.Worker, count int) {
	if a.App.Cluster == nil {
		return nil, 0
	}
	c := a.App.Conf()
	request := verdict.RequestOf(c, defaultShape(a), managerOf(a))
	for _, w := range liveWorkers(a.App.Cluster) {
		n := verdict.Fitting(request, w.Total)
		if most := int(c.Number(spark.KeyMaxCores)); most > 0 && request.Cores > 0 {
			n = min(n, most/request.Cores)
		}
		if n > 0 && (tightest == nil || w.Total.MemoryMB/n < tightest.Total.MemoryMB/count) {
			tightest = w
			count = n
		}
	}
	return tightest, count
}

func severityOfExcess(a *verdict.Assessment, m verdict.ExecutorMemory, room int) Severity {
	spilled := func(s *evidence.Stage) bool { return s.Cost != nil && s.Cost.Spill > 0 }
	// Earlier releases do not record their spills.
	if m.Pinned+m.LoosePython <= room && a.Outcome == verdict.Succeeded && !olderThan(a, "23.04") && !slices.ContainsFunc(a.App.Stages, spilled) {
		return Info
	}
	return Warning
}

// canGrant is false only for a container that is known to be too large.
func canGrant(a *verdict.Assessment, container int) bool {
	if most := int(a.App.Site.Number("yarn.scheduler.maximum-allocation-mb")); most > 0 && container > most {
		return false
	}
	if a.App.Cluster == nil || len(a.App.Cluster.Workers) == 0 || !a.App.Cluster.KnowsSizes() {
		return true
	}
	return slices.ContainsFunc(a.App.Cluster.Workers, func(w *evidence.Worker) bool { return w.Total.MemoryMB >= container })
}

func moreOverhead(m verdict.ExecutorMemory) fix.Steps {
	steps := fix.Set(spark.KeyOverhead, spark.Size(m.EnoughOverhead()))
	// A limit with no size would take all of the new overhead too.
	if m.CeilingKey == spark.KeyHostLimitEnabled {
		return fix.OneLine(steps, fix.Set(spark.KeyHostLimit, spark.Size(m.Ceiling)))
	}
	return steps
}

// shrinkPluginMemory fits the plugin into a room.
func shrinkPluginMemory(m verdict.ExecutorMemory, room int) fix.Steps {
	room = roundedDown(max(room, 0))
	var steps fix.Steps
	if m.Pinned > room {
		steps = fix.Set(spark.KeyPinnedPool, spark.Size(room/2))
	}
	switch {
	case m.Ceiling <= room:
	case room == 0:
		steps = fix.Join(steps, fix.Unset(m.CeilingKey))
	case m.CeilingKey == spark.KeySpillStore:
		steps = fix.Join(steps, fix.Set(spark.KeySpillStore, spark.Size(room)))
	default:
		steps = fix.Join(steps, fix.Set(spark.KeyHostLimit, spark.Size(room)))
	}
	if room == 0 {
		return fix.Join(autoFix(steps), fix.Action("Give the executor a smaller heap, or Python less: they leave the plugin nothing."))
	}
	return autoFix(steps)
}

// pinnedPoolFor adds a pool with the overhead that it needs. It is nil where there is known to be no room for one.
func pinnedPoolFor(a *verdict.Assessment, size int) fix.Steps {
	m := memoryOf(a)
	m.Pinned = size
	steps := fix.Set(spark.KeyPinnedPool, spark.Size(size))
	switch worker, count := tightestWorker(a); {
	case m.Overhead == 0 && worker != nil && count*m.Footprint() > worker.Total.MemoryMB:
		return nil
	case m.Overhead == 0 || m.Overhead >= verdict.JVMOverhead(m.Heap)+m.Pinned+m.LoosePython:
		return steps
	case !canGrant(a, m.Container()-m.Overhead+m.EnoughOverhead()):
		return nil
	}
	return fix.OneLine(steps, moreOverhead(m))
}

// describeOutside names what is too large for a room.
func describeOutside(m verdict.ExecutorMemory, room int) string {
	var parts []string
	switch {
	case m.Ceiling > m.Pinned && m.Pinned <= room && m.CeilingKey == spark.KeySpillStore:
		parts = append(parts, "a spill store of "+human.Mebibytes(m.Ceiling))
	case m.Ceiling > m.Pinned && m.Pinned <= room:
		parts = append(parts, "an off-heap limit of "+human.Mebibytes(m.Ceiling))
	case m.Pinned > 0:
		parts = append(parts, "a pinned pool of "+human.Mebibytes(m.Pinned))
	}
	if m.LoosePython > 0 {
		parts = append(parts, "the "+human.Mebibytes(m.LoosePython)+" for Python")
	}
	return human.Capitalized(strings.Join(parts, " and "))
}

func factsOfOutside(c *evidence.Conf, m verdict.ExecutorMemory, room int) (facts []evidence.Fact) {
	if m.Pinned > 0 && (m.Pinned > room || m.Pinned >= m.Ceiling) {
		facts = append(facts, c.Fact(spark.KeyPinnedPool))
	}
	if m.Ceiling > m.Pinned {
		facts = append(facts, c.Fact(m.CeilingKey))
	}
	if m.LoosePython > 0 {
		facts = append(facts, c.Fact(spark.KeyPythonMemory))
	}
	return facts
}
