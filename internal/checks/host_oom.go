package checks

import (
	"cmp"
	"regexp"
	"strconv"

	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/spark"
)

var hostOOM = failureKind{
	code:  "host-oom",
	title: "The host's memory ran out, not the GPU's",
	explanation: `An executor has several kinds of host memory, and each has its own setting. The Java heap is spark.executor.memory. The plugin's pinned pool, its buffers and the Python workers lie outside the heap, so on YARN and Kubernetes they must fit into spark.executor.memoryOverhead, and a larger heap does not help them. "CPU OutOfMemory" is the plugin's own limit on that memory.

The finding says which one ran out. The sizes in its fix are a next step from the present ones, since no log says how much would have been enough.`,
	symptoms: hostOOMs,
}

// executorHeapWords are said only of an executor. Spark ends one whose heap is full with status 52.
var executorHeapWords = []string{"SparkOutOfMemoryError", "exited with code 52", "exit code 52", "Exit status: 52", "(JVM OOM)"}

var hostOOMs = symptoms{
	{
		words:   []string{"CPU OutOfMemory", "jni.CpuRetryOOM", "jni.CpuSplitAndRetryOOM", "jni.OffHeapOOM", "Could not complete allocation after"},
		explain: beyondHostLimit,
	},
	{
		words: []string{"OutOfMemoryError", "out of memory", "bad_alloc", "cudaErrorMemoryAllocation"},
		when: func(s sighting) bool {
			return s.says("pinned memory pool", "cudaHostAlloc", "cudaMallocHost", "pinned_") || s.passedThrough("PinnedMemoryPool.", "Cuda.hostAllocPinned")
		},
		explain: noPinnedMemory,
	},
	{
		words: []string{"beyond virtual memory limits", "exceeding virtual memory limits", "'VIRTUAL' memory limit", "virtual memory used. Consider"},
		explain: fixedAdvice("YARN killed a container for its virtual memory",
			fix.Action("CUDA reserves far more addresses than it uses. In yarn-site.xml on every node, set yarn.nodemanager.vmem-check-enabled to false.")),
	},
	{
		words:   []string{"exceeding memory limits", "physical memory limit", "'PHYSICAL' memory limit", "OOMKilled", "was low on resource: memory"},
		explain: containerKilled("was killed for taking more memory than its container has"),
	},
	{
		words:   append([]string{"Java heap space", "GC overhead limit exceeded", "Not enough memory to build and broadcast"}, executorHeapWords...),
		explain: heapFull,
	},
	{
		words:   []string{"Container killed on request. Exit code is 137", "possible container OOM"},
		explain: containerKilled("was killed with SIGKILL, which in a container is most often for its memory"),
	},
	{
		words: []string{"irect buffer memory", "OutOfDirectMemoryError"},
		explain: func(s sighting) advice {
			return advice{
				message: s.process() + " ran out of direct buffers, which Java limits to the size of its heap",
				steps:   fix.Join(fix.Action("Raise -XX:MaxDirectMemorySize in spark."+s.role()+".extraJavaOptions."), moreOutsideHeap(s)),
			}
		},
	},
	{
		words: []string{"insufficient memory for the Java Runtime", "Cannot allocate memory", "DefaultCPUAllocator: ", "by allocator cpu", "MemoryError"},
		when: func(s sighting) bool {
			// Java's OutOfMemoryError is also for threads, arrays and the GPU, and Python's MemoryError for cuDF's allocator.
			inJava := s.says("OutOfMemoryError") && !s.HasFrame("Unsafe.allocateMemory")
			return !inJava && !s.says("bad_alloc", "CUDA")
		},
		explain: func(s sighting) advice {
			return advice{message: s.process() + " could not get memory outside the Java heap", steps: moreOutsideHeap(s), facts: s.sizes()}
		},
	},
}

// process names the one that failed, at the start of a sentence.
func (s sighting) process() string {
	switch {
	case s.inDriver():
		return "The driver"
	case s.Actor == evidence.InExecutor:
		return "An executor"
	}
	return "A process"
}

// sizes cites the settings that share a container.
func (s sighting) sizes() (facts []evidence.Fact) {
	c := s.conf()
	for _, key := range []string{verdict.OverheadKey(c), spark.KeyPinnedPool, spark.KeyHostLimit, spark.KeyPythonMemory} {
		if c.Get(key) != "" && !s.inDriver() {
			facts = append(facts, c.Fact(key))
		}
	}
	return facts
}

// doubleSize offers twice the present size. That is a guess which may not fit the node, so no program is to apply it.
func doubleSize(s sighting, key string, otherwise int) fix.Steps {
	c := s.conf()
	now := c.Megabytes(key)
	// A properties file is seldom all of a job's settings.
	if now == 0 && s.a.App.Env != nil {
		now = otherwise
	}
	if now == 0 {
		return fix.Set(key, "<twice its size>")
	}
	return fix.Set(key, spark.Size(2*now)).Optional()
}

func heapFull(s sighting) advice {
	const defaultHeap = 1024
	inDriver := s.inDriver() || s.says("build and broadcast")
	if !inDriver && s.Actor == 0 && !s.says(executorHeapWords...) {
		return advice{
			message: "A Java heap ran out",
			steps: fix.Join(
				fix.Intro("If this is an executor's error:", doubleSize(s, spark.KeyExecutorMemory, defaultHeap).Optional()),
				fix.Intro("If it is the driver's:", doubleSize(s, spark.KeyDriverMemory, defaultHeap).Optional())),
		}
	}
	if !inDriver {
		return advice{
			message: "An executor's Java heap ran out",
			facts:   []evidence.Fact{s.conf().Fact(spark.KeyExecutorMemory)},
			steps: fix.Join(
				fix.Intro("Give it more:", doubleSize(s, spark.KeyExecutorMemory, defaultHeap)),
				fix.Action("Or give each task less: raise spark.sql.shuffle.partitions, or lower spark.sql.files.maxPartitionBytes.")),
		}
	}
	less := fix.Rewrite("Or bring less to it: collect(), toPandas() and broadcasts all pass through the driver.")
	if s.says("broadcast") {
		less = fix.Intro("Or broadcast no table:", fix.Set("spark.sql.autoBroadcastJoinThreshold", "-1").Optional())
	}
	return advice{
		message: "The driver's Java heap ran out",
		facts:   []evidence.Fact{s.conf().Fact(spark.KeyDriverMemory)},
		steps:   fix.Join(fix.Intro("Give it more, before its JVM starts:", doubleSize(s, spark.KeyDriverMemory, defaultHeap)), less),
	}
}

func containerKilled(how string) func(sighting) advice {
	return func(s sighting) advice {
		return advice{message: s.process() + " " + how, steps: moreOutsideHeap(s), facts: s.sizes()}
	}
}

// moreOutsideHeap makes room for the plugin's buffers and for Python.
func moreOutsideHeap(s sighting) fix.Steps {
	const leastStep = 2048
	const intro = "The plugin's buffers and Python lie outside the heap. Make room for them:"
	c := s.conf()
	m := memoryOf(s.a)
	switch {
	case isLocal(s.a), managerOf(s.a) == spark.Standalone:
		return fix.Action("Leave more of the host's memory free: lower the heap, the pinned pool or the number of tasks at once, or use a larger host.")
	case s.Actor == evidence.InDriver:
		return fix.Intro("Give its container more beside the heap:", doubleSize(s, "spark.driver.memoryOverhead", leastStep/2))
	case m.Overhead == 0, s.a.App.Env == nil && c.Get(spark.KeyExecutorMemory)+c.Get(verdict.OverheadKey(c)) == "":
		return fix.Intro(intro, doubleSize(s, spark.KeyOverhead, 0))
	}
	overhead := max(2*m.Overhead, m.Overhead+leastStep, m.EnoughOverhead())
	return fix.Intro(intro, fix.Set(spark.KeyOverhead, spark.Size((overhead+1023)/1024*1024)))
}

var pinnedSize = regexp.MustCompile(`(\d+)(?:\.\d+)? MiB pinned`)

func beyondHostLimit(s sighting) advice {
	c := s.conf()
	line := s.a.App.FirstSign(evidence.AllHostMemoryPinned)
	if m := pinnedSize.FindStringSubmatch(line.Text); m != nil {
		limit, _ := strconv.Atoi(m[1])
		return advice{
			message: "The pinned pool takes all of the host memory that the plugin may use",
			facts:   []evidence.Fact{line, c.Fact(spark.KeyPinnedPool)},
			steps: fix.Join(
				fix.Intro("Leave half of it for the rest:", fix.Set(spark.KeyPinnedPool, spark.Size(cmp.Or(limit/2048*1024, limit/2)))),
				fix.Action("Or raise "+spark.KeyHostLimit+" above the pool, if the host has the memory.")),
		}
	}
	raise := doubleSize(s, spark.KeyHostLimit, 0)
	if m := memoryOf(s.a); m.Overhead > 0 && m.CeilingKey == spark.KeyHostLimit {
		m.Ceiling *= 2
		raise = fix.OneLine(raise, fix.Set(spark.KeyOverhead, spark.Size(max(m.Overhead, m.EnoughOverhead()))))
	}
	return advice{
		message: "The plugin ran out of the host memory that it may use",
		facts:   s.sizes(),
		steps: fix.Join(
			fix.Intro("Raise its limit, within what the container or the host has:", raise),
			fix.Intro("Or hold less at once:", fix.Set(spark.KeyBatchSize, smallerBatch(s.a)).Optional())),
	}
}

func noPinnedMemory(s sighting) advice {
	c := s.conf()
	smaller := fix.Set(spark.KeyPinnedPool, "<half its size>")
	if size := int(c.Bytes(spark.KeyPinnedPool) >> 20); size > 1 {
		smaller = fix.Set(spark.KeyPinnedPool, spark.Size(size/2))
	}
	return advice{
		message: "The host could not pin as much memory as " + s.thrownByObject() + " asked for",
		facts:   []evidence.Fact{c.Fact(spark.KeyPinnedPool)},
		steps:   fix.Intro("Pinned memory cannot be swapped, and each executor on a host takes its own. Ask for less:", smaller),
	}
}
