package checks

import (
	"regexp"
	"slices"

	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/phrases"
)

var cudaError = failureKind{
	code:  "cuda-error",
	title: "A CUDA call failed",
	explanation: `An illegal address or a failed launch is a bug in the code that ran on the GPU, or a fault of the card. It spoils all later CUDA calls of that process, so the plugin stops the executor, and the error often surfaces in a later call than the one to blame. That can be an allocation, whose std::bad_alloc then says nothing about memory.

An error that keeps to one host points to its GPU. One that follows the task from host to host points to the code, or the data.

A library that finds no GPU, or not the one that it asked for, is reported here too. For the plugin that is cuda-unavailable.`,
	symptoms: cudaErrors,
	fromConf: func(a *verdict.Assessment) []Finding { return cudaErrors.logged(a, evidence.LibraryHandleFailed) },
}

// fatalCUDAErrors spoil the process, so that whatever else fails then follows from them.
var fatalCUDAErrors = []string{
	"cudaErrorIllegalAddress", "cudaErrorIllegalInstruction", "cudaErrorMisalignedAddress", "cudaErrorLaunchFailure", "cudaErrorAssert",
	"cudaErrorECCUncorrectable", "cudaErrorNvlinkUncorrectable", "CUDA_ERROR_ILLEGAL_ADDRESS", "CUDA_ERROR_LAUNCH_FAILED",
}

var noDeviceWords = []string{
	"no CUDA-capable device is detected", "cudaErrorNoDevice", "CUDA_ERROR_NO_DEVICE", "No CUDA GPUs are available", "Found no NVIDIA driver",
	"torch.cuda.is_available() is False", "Must have at least one device", "No visible GPU is found for XGBoost", "no GPUs found",
	"No supported gpu backend found", "CudaSupportError", "you might not have a CUDA gpu",
}

var (
	noDriverWords    = []string{"InsufficientDriver", "driver version is insufficient", "forward compatibility was attempted"}
	outOfMemoryWords = []string{"out of memory", "OutOfMemory", "bad_alloc", "cudaErrorMemoryAllocation"}
	// noHandleWords are what becomes of a cuBLAS or cuDNN that could not start.
	noHandleWords = []string{"_STATUS_NOT_INITIALIZED", "_STATUS_INTERNAL_ERROR", "GEMM launch failed", "Failed to get convolution algorithm"}
)

var cudaErrors = symptoms{
	{when: isCUDAError("ECCUncorrectable", "NvlinkUncorrectable", "_UNCORRECTABLE", "HardwareStackError"), explain: faultyGPU},
	{
		words: noDeviceWords,
		when:  func(s sighting) bool { return !s.fromPlugin() },
		explain: func(s sighting) advice {
			return advice{message: s.thrownBySubject() + " found no GPU" + s.inProcess(), steps: makeGPUVisible(s)}
		},
	},
	{
		words: []string{"Cannot re-initialize CUDA in forked subprocess"},
		explain: fixedAdvice("PyTorch cannot use CUDA in a process that was forked after CUDA had started",
			fix.Rewrite(`Give a DataLoader num_workers=0 or multiprocessing_context="spawn", and touch the GPU only inside the task's function.`)),
	},
	{
		when: isCUDAError("DevicesUnavailable", "DEVICE_UNAVAILABLE"),
		explain: fixedAdvice("The GPU admits only one process, and another has it",
			fix.Action("The executor's JVM and each Python worker are processes of their own. On every host, let them share it, as root:"),
			fix.Command("nvidia-smi --compute-mode=DEFAULT")),
	},
	{
		when: isCUDAError("SystemDriverMismatch", "SYSTEM_DRIVER_MISMATCH"),
		explain: fixedAdvice("The libcuda.so that was loaded is not that of the running NVIDIA driver",
			fix.Action("Restart the host if its driver was upgraded. In a container, take /usr/local/cuda/compat off the library path.")),
	},
	{
		when: isCUDAError("SystemNotReady", "SYSTEM_NOT_READY"),
		explain: fixedAdvice("CUDA is not ready on the host",
			fix.Action("A host with NVSwitch needs the service nvidia-fabricmanager, in the same version as its driver. Start it.")),
	},
	{
		when: func(s sighting) bool {
			return isCUDAError("InvalidDevice", "INVALID_DEVICE")(s) && (s.whileStarting() || !s.fromPlugin())
		},
		explain: wrongOrdinal,
	},
	{
		words: []string{"New device ordinal is different from previous one"},
		explain: fixedAdvice("XGBoost's model and its data are on different GPUs",
			fix.Upgrade("It is a fault of some releases of XGBoost on hosts with several GPUs. Try its newest, or have each executor see only its own GPU.")),
	},
	{
		words: []string{"cuda_async_memory_resource", "cudaMallocAsync not supported"},
		when: func(s sighting) bool {
			return s.whileStarting() && !s.says(outOfMemoryWords...) && !s.says(noDriverWords...)
		},
		explain: fixedAdvice("This GPU or its driver cannot make the plugin's default pool, which needs cudaMallocAsync",
			fix.Set(spark.KeyGPUPool, "ARENA")),
	},
	{when: func(s sighting) bool { return s.fromPlugin() && s.hasOtherCUDAError() }, explain: pluginCUDAError},
	{when: func(s sighting) bool { return !s.fromPlugin() && s.hasOtherCUDAError() }, explain: libraryCUDAError},
}

// cudaError names the innermost error of CUDA's that is not a lack of memory, or is "".
func (s sighting) cudaError() string {
	name := spark.CUDAErrorIn(s.Cause.Text)
	for _, message := range slices.Backward(s.Messages) {
		if name == "" {
			name = spark.CUDAErrorIn(message)
		}
	}
	return name
}

func isCUDAError(names ...string) func(sighting) bool {
	return func(s sighting) bool { return phrases.ContainsAny(s.cudaError(), names...) }
}

// hasOtherCUDAError leaves out what cuda-unavailable and the checks of memory report.
func (s sighting) hasOtherCUDAError() bool {
	if s.says(noDeviceWords...) || s.says(noDriverWords...) {
		return false
	}
	unnamed := s.says("CUDA error", "CUDA unknown error", "CUDA failure", "cuda runtime error", "cuDNN error", "CudaFatalException", "CudaException") ||
		s.says(noHandleWords...)
	return s.cudaError() != "" || unnamed && !s.says(outOfMemoryWords...)
}

func (s sighting) inProcess() string {
	switch {
	case isLocal(s.a):
		return ""
	case s.Actor == evidence.InDriver:
		return " in the driver"
	case s.Actor == evidence.InExecutor:
		return " in an executor"
	}
	return ""
}

var findXid = fix.Action("If it keeps to one host, suspect that GPU: run `gpudoctor node` there, and look for Xid in dmesg.")

func faultyGPU(s sighting) advice {
	return advice{
		message: "A GPU reported a hardware fault: " + s.cudaError(),
		steps: fix.Join(
			fix.Action("Take that host out of the cluster, and restart it. `gpudoctor node` there shows the GPU's errors; if they come back, replace it."),
			fix.Intro("Until then, have Spark avoid a host on which tasks fail:", fix.Set("spark.excludeOnFailure.enabled", "true").Optional())),
	}
}

func wrongOrdinal(s sighting) advice {
	steps := fix.Rewrite("Use device 0 wherever CUDA_VISIBLE_DEVICES or the container shows the process only one GPU. Spark's address for it can be the host's number.")
	if s.whileStarting() || s.library() == spark.XGBoost || s.library() == spark.CuML {
		steps = fix.Action("Have the discovery script print the numbers that CUDA has where the executor runs. They start at 0 under CUDA_VISIBLE_DEVICES, and in a container.")
	}
	return advice{message: s.thrownBySubject() + " asked for a GPU by a number that its process does not have: " + s.cudaError(), steps: steps}
}

var (
	cudfCall       = regexp.MustCompile(`^ai\.rapids\.cudf\.((?:Table|Column\w+|\w+Reader)\.\w+)`)
	launchBlocking = fix.Intro("The stack can show a later call than the one to blame. For the right one, run it once with:",
		fix.Set(spark.ExecutorEnvKey("CUDA_LAUNCH_BLOCKING"), "1").Optional())
)

func withName(name string) string {
	if name == "" {
		return ""
	}
	return " with " + name
}

func pluginCUDAError(s sighting) advice {
	message := "A CUDA call of the plugin failed" + withName(s.cudaError())
	if s.whileStarting() {
		return advice{
			message: message + " as the executor started",
			steps:   fix.Action("Run `gpudoctor node` on that host, and nvidia-smi in the executor's container. If the driver has changed since the host started, restart it."),
		}
	}
	if m := cudfCall.FindStringSubmatch(s.thrower()); m != nil {
		message += ", in cuDF's " + m[1]
	}
	return advice{
		message: message,
		steps: fix.Join(
			findXid,
			fix.Upgrade("Otherwise it is a bug in the plugin or in a native UDF. Try the newest release for your Spark, and report it to NVIDIA if it stays."),
			launchBlocking,
			fix.Intro("To get the query through, leave it to the CPU:", fix.Set(evidence.KeyEnabled, "false").Optional())),
	}
}

func libraryCUDAError(s sighting) advice {
	name := s.cudaError()
	d := advice{message: "A CUDA call failed" + withName(name)}
	if library := s.library(); library != "" {
		d.message = "A CUDA call of " + string(library) + " failed" + withName(name)
	}
	switch pool := poolOf(s.a); {
	case name == "cudaErrorAssert":
		d.steps = fix.Rewrite("Look for an index out of range, such as a label that is not below the number of classes, or a text longer than the model takes.")
	case s.says(noHandleWords...) && pool.holds != "":
		d.facts = pool.facts
		d.steps = fix.Intro("It often stands for a lack of GPU memory, of which the plugin's pool holds "+pool.holds+". Try it with no pool:",
			fix.Set(spark.KeyGPUPool, "NONE").Optional())
	case s.says(noHandleWords...):
		d.steps = fix.Action("It often stands for a lack of GPU memory. See with nvidia-smi what else is on the GPU, and try a smaller batch.")
	default:
		d.steps = fix.Join(findXid, fix.Upgrade("Otherwise try the newest release of "+s.thrownByObject()+"."))
	}
	d.steps = fix.Join(d.steps, launchBlocking)
	return d
}
