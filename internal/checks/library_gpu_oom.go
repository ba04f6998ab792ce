package checks

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"

	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

var libraryGPUOOM = failureKind{
	code:  "library-gpu-oom",
	title: "A library ran out of GPU memory",
	explanation: `XGBoost, PyTorch, TensorFlow, CuPy and their like allocate GPU memory by themselves, and cannot spill. The plugin's pool takes nearly all of a GPU's memory as the executor starts, even with spark.rapids.sql.enabled=false, and never gives it back. So beside the plugin a library can fail on its first megabytes. The finding says what the pool holds.

Each task on a GPU also has a Python process of its own, with its own copy of the model. The plugin's own lack of memory is gpu-oom.`,
	symptoms: libraryOOMs,
	fromConf: func(a *verdict.Assessment) []Finding { return libraryOOMs.logged(a, evidence.LibraryAllocationFailed) },
}

var libraryOOMs = symptoms{
	{
		words: []string{
			"CUDA out of memory", "CUDA error: out of memory", "cuda runtime error (2)", "cudaErrorMemoryAllocation", "CUDA_ERROR_OUT_OF_MEMORY",
			"Out of memory allocating ", "Memory allocation error on worker", "bad_alloc: out_of_memory", "bad_alloc: CUDA error", "bad_alloc: RMM failure",
			"rmm::out_of_memory", "CUBLAS_STATUS_ALLOC_FAILED", "CUDNN_STATUS_ALLOC_FAILED", "CUDA failure 2:", "[CUDA] out of memory",
			"Cuda failure 'out of memory'", "Cuda failure 2 ", "Dst tensor is not initialized", "Status: out of memory", "Out of memory while trying to allocate",
			"cuda.OutOfMemoryError", "torch.OutOfMemoryError",
		},
		when:    isLibraryOOM,
		explain: explainLibraryOOM,
	},
	// These are said of the host's memory too.
	{
		words: []string{"OOM when allocating tensor", "Failed to allocate memory for requested buffer", ": out of memory", "ResourceExhaustedError"},
		when: func(s sighting) bool {
			onGPU := s.says("GPU", "gpu", "cuda", "CUDA", "thrust", ".cu:", ".cuh:") || s.library() == spark.ONNXRuntime && asksForGPU(s.a)
			return onGPU && isLibraryOOM(s) && s.library() != "" && !s.says("allocator cpu")
		},
		explain: explainLibraryOOM,
	},
}

// isLibraryOOM needs a sign of the library, since the plugin's native code has the same allocator and the same words.
func isLibraryOOM(s sighting) bool {
	inLibrary := s.library() != "" || s.inPython() && !s.fromPlugin()
	return inLibrary && s.cudaError() == "" && !s.says("cudaHostAlloc", "cudaMallocHost", "pinned_")
}

func explainLibraryOOM(s sighting) advice {
	d := advice{message: s.thrownBySubject() + " ran out of GPU memory", facts: []evidence.Fact{lineWith(s.Fault, "Free memory: ")}}
	if s.Actor == evidence.InDriver && !isLocal(s.a) {
		d.message += " in the driver"
		d.steps = fix.Join(
			fix.Action("See with nvidia-smi what else is on the driver's GPU: an executor on the same host can hold nearly all of it."),
			smallerLoad(s).Optional())
		return d
	}
	pool := poolOf(s.a)
	off := fix.Set(spark.KeyGPUPool, "NONE")
	rest := smallerLoad(s)
	if whole := wholeGPUPerTask(s.a); whole != nil {
		rest = fix.Join(fix.Intro("Each task on a GPU holds its own model and data. Give a task the whole GPU:", whole), rest)
	}
	switch {
	case pool.holds != "":
		d.message += ", of which the plugin's pool holds " + pool.holds
		d.facts = append(d.facts, pool.facts...)
		d.steps = fix.Join(fix.Intro("Have the plugin take only what it is using:", off), fix.Intro("If that is not enough:", rest.Optional()))
	case pool.unknown:
		d.steps = fix.Join(fix.Intro("If the job loads the RAPIDS plugin, its pool holds nearly all of that memory. Turn the pool off:", off.Optional()), rest)
	default:
		d.message += ", of which no pool of the plugin holds any"
		d.steps = rest
	}
	return d
}

// gpuPool is what the plugin keeps of each GPU's memory.
type gpuPool struct {
	// holds is the amount in words, or "" if there is no pool.
	holds string
	// unknown says that nothing shows whether the plugin was loaded.
	unknown bool
	facts   []evidence.Fact
}

var poolSize = regexp.MustCompile(`RMM (?:POOLED|ARENA|ASYNC).*?(\d+)(?:\.\d+)? MB`)

func poolOf(a *verdict.Assessment) gpuPool {
	c := a.App.Conf()
	if line, ok := a.App.Sign(evidence.GPUPoolMade); ok {
		m := poolSize.FindStringSubmatch(line.Text)
		if m == nil {
			return gpuPool{}
		}
		size, _ := strconv.Atoi(m[1])
		return gpuPool{holds: human.Mebibytes(size), facts: []evidence.Fact{line}}
	}
	switch {
	case !pluginLoaded(a) && !a.Plugin.Configured.Origin.Seen():
		return gpuPool{unknown: a.App.Env == nil}
	case a.Plugin.ExplainOnly.Origin.Seen(), c.Is(spark.KeyGPUPool, "NONE"), c.Is(spark.KeyOldGPUPooling, "false") && olderThan(a, "25"):
		return gpuPool{}
	case c == nil:
		return gpuPool{holds: "nearly all by default", facts: []evidence.Fact{a.Plugin.Proof}}
	}
	pool := gpuPool{holds: "nearly all", facts: []evidence.Fact{c.Fact(spark.KeyGPUPool), c.Fact(spark.KeyAllocFraction)}}
	if share := c.Number(spark.KeyAllocFraction); share > 0 && share < 1 {
		pool.holds = fmt.Sprintf("about %.0f%%", 100*share)
	}
	if c.Is(spark.KeyOldGPUPooling, "false") {
		old := c.Fact(spark.KeyOldGPUPooling)
		old.Text += ", which newer releases ignore"
		pool.facts = append(pool.facts, old)
	}
	return pool
}

// smallerLoad is each library's own way to need less.
func smallerLoad(s sighting) fix.Steps {
	const defaultRows = 10_000
	rows := cmp.Or(int(s.conf().Number(spark.KeyArrowBatchRows)), defaultRows)
	fewerRows := fix.Set(spark.KeyArrowBatchRows, strconv.Itoa(max(rows/4, 1))).Optional()
	switch library := s.library(); {
	case library == spark.CuML, s.HasFrame("spark_rapids_ml"):
		return fix.Intro("Each worker holds its whole share of the data. Raise num_workers, or let cuML use the host's memory too:",
			fix.Set("spark.rapids.ml.uvm.enabled", "true").Optional())
	case library == spark.XGBoost, library == spark.LightGBM:
		return fix.Rewrite("Each worker holds its whole share of the data. Train on more GPUs, with more workers, or lower max_bin and max_depth.")
	case library == spark.TensorFlow:
		return fix.Intro("Use a smaller batch. TensorFlow also takes all free memory at its start, unless it is told not to:",
			fix.Set(spark.ExecutorEnvKey("TF_FORCE_GPU_ALLOW_GROWTH"), "true").Optional())
	case library == spark.PyTorch, library == spark.ONNXRuntime:
		return fix.Rewrite("Give the model smaller batches, and load it once for each Python worker, not once for each batch.")
	}
	return fix.Intro("Work on less data at once. For a pandas UDF:", fewerRows)
}
