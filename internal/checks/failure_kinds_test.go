package checks_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/gpudoctor/gpudoctor/internal/report"
	lt "github.com/gpudoctor/gpudoctor/internal/testkit/logtest"
)

// The errors in the tests of kinds of failure are synthetic, but for the phrases by which the libraries name them.

const (
	inExecutor = "26/01/05 10:00:00 INFO CoarseGrainedExecutorBackend: Started daemon with process name: 7@node\n"
	fourSlots  = standalone + oneGPU + "spark.executor.cores 4\nspark.task.resource.gpu.amount 0.25\n"
	oneSlot    = standalone + oneGPU + "spark.executor.cores 4\nspark.task.resource.gpu.amount 1\n"
	inPlugin   = "\n\tat com.nvidia.spark.rapids.GpuFilterExec.next(basic.scala:1)"
)

// abortedBy is a driver's log in which a task fails, and its job with it.
func abortedBy(exception string) string {
	const lost = "Lost task 0.3 in stage 1.0 (TID 7) (node executor 0): "
	return "26/01/05 10:01:00 WARN TaskSetManager: " + lost + exception + "\n" +
		"26/01/05 10:01:00 ERROR TaskSetManager: Task 0 in stage 1.0 failed 4 times; aborting job\n" +
		"org.apache.spark.SparkException: Job aborted due to stage failure: Task 0 in stage 1.0 failed 4 times, most recent failure: " + lost + exception + "\n"
}

// raised is an error of Python's, as Spark reports it, from a file under site-packages.
func raised(file, message string) string {
	return "org.apache.spark.api.python.PythonException: Traceback (most recent call last):\n" +
		"  File \"/app/job.py\", line 3, in work\n  File \"/env/site-packages/" + file + "\", line 9, in call\n" + message
}

func aborted(name, properties, exception, want string, says ...string) scenario {
	return scenario{name: name, logs: logs(abortedBy(exception)), properties: properties, want: want, says: says}
}

func alarms(r *report.Report) string {
	var all []string
	for _, f := range r.Findings {
		if f.Severity != report.Info && f.CausedBy == "" {
			all = append(all, f.Code)
		}
	}
	return strings.Join(all, " ")
}

func TestAFailureHasOneCauseInEverySource(t *testing.T) {
	const overflow = "com.nvidia.spark.rapids.jni.CpuSplitAndRetryOOM: CPU OutOfMemory: could not split inputs and retry" + inPlugin +
		"\nCaused by: ai.rapids.cudf.CudfColumnSizeOverflowException: Size of output exceeds the column size limit"
	for _, test := range []struct{ want, exception string }{
		{"cuda-error", "java.lang.OutOfMemoryError: Could not allocate native memory: std::bad_alloc: CUDA error at: a.hpp:1: cudaErrorIllegalAddress"},
		{"cuda-error", raised("torch/distributed/a.py", "RuntimeError: NCCL error: CUDA error: an illegal memory access was encountered")},
		{"cudf-limit", overflow},
		{"gpu-oom", "ai.rapids.cudf.CudaException: CUDA error at: a.cu:1: 2 cudaErrorMemoryAllocation out of memory"},
		{"gpu-oom", oom + "\n\tat ml.dmlc.xgboost4j.scala.spark.XGBoost.train(XGBoost.scala:1)"},
		{"host-oom", "com.nvidia.spark.rapids.jni.CpuRetryOOM: CPU OutOfMemory"},
		{"job-failed", raised("torch/nn/a.py", "ValueError: too many values to unpack")},
		{"library-cpu-build", raised("torch/cuda/a.py", "AssertionError: Torch not compiled with CUDA enabled")},
		{"library-gpu-oom", raised("cuml/a.py", "MemoryError: std::bad_alloc: out_of_memory: CUDA error at: a.hpp:1: cudaErrorMemoryAllocation")},
		{"native-library-missing", raised("xgboost/core.py", "xgboost.core.XGBoostError: Failed to load NCCL from path\n  libnccl.so.2: cannot open shared object file")},
		{"nccl-failed", "ml.dmlc.xgboost4j.java.XGBoostError: result.cc:78:\n- [nccl_stub.cc:49]: NCCL failure: unhandled cuda error.  CUDA error:"},
		{"spark-version-unsupported", "java.lang.NoSuchMethodError: 'scala.Option org.apache.spark.sql.A.b(int, scala.Option)'" + inPlugin},
	} {
		failing := lt.GPUQuery(300)
		failing.Stages[0].Failures = []string{test.exception}
		failing.Stages[0].Aborted = true
		for source, log := range map[string]string{"text log": abortedBy(test.exception), "event log": lt.NewLog(lt.Loaded).Query(failing).End()} {
			if got := alarms(lt.Check(t, log)); got != test.want {
				t.Errorf("%s with %q: got %q, want %q", source, test.exception, got, test.want)
			}
		}
	}
}

func TestALibrarysJobIsToldNeitherToAddThePluginNorToShareAGPU(t *testing.T) {
	for _, log := range []string{
		abortedBy(raised("torch/cuda/a.py", "AssertionError: Torch not compiled with CUDA enabled")),
		abortedBy(raised("cupy/cuda/a.py", "cupy.cuda.memory.OutOfMemoryError: Out of memory allocating 1,024 bytes")),
		abortedBy(raised("xgboost/core.py", "xgboost.core.XGBoostError: label must be in [0,1]")),
		inExecutor + "UserWarning: WARNING: src/context.cc:43: No visible GPU is found, setting device to CPU.\n",
	} {
		request := lt.Request(log)
		request.PropertiesFile = lt.Folder(t, map[string]string{"c": oneSlot}) + "/c"
		for _, f := range lt.Report(t, request).Findings {
			if slices.Contains([]string{"task-slots", "plugin-not-configured"}, f.Code) || strings.Contains(f.Fix, "gpu.amount=0.") {
				t.Errorf("got %s (%s) for %q, want no such advice", f.Code, f.Fix, log)
			}
		}
	}
}

func TestCUDAErrors(t *testing.T) {
	const fatal = "ai.rapids.cudf.CudaFatalException: Fatal CUDA error encountered at: a.cu:1: "
	run(t, "cuda-error",
		aborted("an illegal address", plugin, fatal+"700 cudaErrorIllegalAddress\n\tat ai.rapids.cudf.Table.orderBy(Native Method)", "error",
			"cudaErrorIllegalAddress, in cuDF's Table.orderBy", "CUDA_LAUNCH_BLOCKING=1"),
		aborted("a fault of the card", plugin, fatal+"214 cudaErrorECCUncorrectable", "error", "hardware fault"),
		aborted("the plugin's invalid device is a bug", plugin, "ai.rapids.cudf.CudfException: parallel_for failed: cudaErrorInvalidDevice: invalid device ordinal", "error", "newest release"),
		aborted("a library's is a wrong number", "", raised("torch/a.py", "RuntimeError: CUDA error: invalid device ordinal"), "error", "Use device 0"),
		aborted("an assertion", "", raised("torch/a.py", "RuntimeError: CUDA error: device-side assert triggered"), "error", "index out of range"),
		aborted("exclusive mode", "", raised("torch/a.py", "RuntimeError: CUDA error: all CUDA-capable devices are busy or unavailable"), "error", "--compute-mode=DEFAULT"),
		aborted("no GPU was asked for", onYARN, raised("torch/a.py", "RuntimeError: No CUDA GPUs are available"), "error",
			"PyTorch found no GPU in an executor", "spark.task.resource.gpu.amount=1"),
		aborted("cuBLAS beside the pool", plugin, raised("torch/a.py", "RuntimeError: CUDA error: CUBLAS_STATUS_NOT_INITIALIZED"), "error", "gpu.pool=NONE"),
		logged("no asynchronous pool", executorFails+"ai.rapids.cudf.CudfException: CUDA error at: cuda_async_memory_resource.hpp:77: cudaErrorInvalidValue\n", "error", "gpu.pool=ARENA"),
		logged("TensorFlow's log", inExecutor+"E tensorflow/cuda_dnn.cc:1] Could not create cudnn handle: CUDNN_STATUS_INTERNAL_ERROR\n", "warning", "lack of GPU memory"),
		aborted("lack of memory", "", raised("torch/a.py", "RuntimeError: CUDA error: out of memory"), ""),
		scenario{name: "the plugin has no driver", logs: recorded(t, "start-failures/no-device.log")},
	)
}

func TestCuDFsLimits(t *testing.T) {
	const tooLarge = "ai.rapids.cudf.CudfException: CUDF failure at: a.cuh:1: Size of output exceeds the column size limit\n\tat ai.rapids.cudf."
	run(t, "cudf-limit",
		aborted("in a scan", plugin+"spark.sql.files.maxPartitionBytes 2g", tooLarge+"ParquetChunkedReader.readChunk(Native Method)", "error", "maxPartitionBytes=512m"),
		aborted("in a join", plugin, tooLarge+"Table.gather(Native Method)", "error", "batchSizeBytes=512m", "shuffle.partitions=400"),
		aborted("a whole partition", plugin, "java.lang.IllegalStateException: A single batch is required for this operation, but cuDF only supports 2147483647 rows.", "error", "one key"),
		aborted("Spark's own limit", plugin, "java.lang.IllegalArgumentException: Cannot grow BufferHolder by size 5 because the size after growing exceeds size limitation", ""),
	)
}

func TestHostMemory(t *testing.T) {
	const (
		lost      = "ExecutorLostFailure (executor 0 exited caused by one of the running tasks) Reason: "
		allPinned = warns + "Off Heap Host Memory configured to be 9000.5 MiB pinned, 0.0 MiB non-pinned, and 60.0 MiB of untracked overhead.\n"
		overLimit = "com.nvidia.spark.rapids.jni.CpuRetryOOM: CPU OutOfMemory\n"
		pasted    = "org.apache.spark.SparkException: cannot read part-00052\n\tat org.apache.spark.util.Utils.read(Utils.scala:1)\nCaused by: java.lang.OutOfMemoryError: Java heap space\n"
		noPinning = "java.lang.OutOfMemoryError: Could not allocate native memory: std::bad_alloc: out_of_memory\n\tat ai.rapids.cudf.PinnedMemoryPool.<init>(PinnedMemoryPool.java:1)\n"
	)
	run(t, "host-oom",
		scenario{name: "recorded", logs: recorded(t, "dies-heap/*.zstd"), want: "error", says: []string{"spark.executor.memory=1200m"}},
		aborted("an executor's heap", standalone+"spark.executor.memory 6g", "java.lang.OutOfMemoryError: Java heap space", "error", "spark.executor.memory=12g"),
		aborted("local mode has only the driver's", "spark.master local[2]\nspark.driver.memory 2g", "java.lang.OutOfMemoryError: Java heap space", "error", "spark.driver.memory=4g"),
		logged("a number that is no exit status", pasted, "error", "A Java heap ran out"),
		aborted("a size that is not known", standalone, "java.lang.OutOfMemoryError: GC overhead limit exceeded", "error", "<twice its size>"),
		aborted("a container", plugin+onYARN+"spark.executor.memory 10g\nspark.rapids.memory.pinnedPool.size 4g",
			lost+"Container killed by YARN for exceeding physical memory limits. 11.2 GB of 11 GB physical memory used.", "error", "memoryOverhead=6g"),
		aborted("virtual memory", onYARN, lost+"Container killed by YARN for exceeding virtual memory limits.", "error", "vmem-check-enabled"),
		aborted("Python", "", raised("numpy/a.py", "numpy._core._exceptions._ArrayMemoryError: Unable to allocate 9 GiB"), "error", "outside the Java heap"),
		aborted("the plugin's limit", plugin+"spark.rapids.memory.host.offHeapLimit.size 8g", overLimit, "error", "offHeapLimit.size=16g"),
		logged("all of it is pinned", allPinned+executorFails+overLimit, "error", "pinnedPool.size=4g"),
		logged("the pool cannot be pinned", executorFails+noPinning, "error", "could not pin"),
		aborted("a kill for any reason", standalone, lost+"Command exited with code 137", ""),
		aborted("too many threads", "", "java.lang.OutOfMemoryError: unable to create new native thread", ""),
		aborted("the GPU's", plugin, nativeOOM, ""),
	)
	if got := alarms(lt.Check(t, executorFails+noPinning)); got != "host-oom" {
		t.Errorf("got %q, want host-oom alone", got)
	}
}

func TestNativeLibraries(t *testing.T) {
	const (
		loader   = inExecutor + "26/01/05 10:00:01 ERROR NativeDepsLoader: Could not load cudf jni library...\n"
		inLoader = "\n\tat ai.rapids.cudf.NativeDepsLoader.loadNativeDeps(NativeDepsLoader.java:1)\n"
		noFile   = ": cannot open shared object file: No such file or directory"
		skipped  = "W tensorflow/gpu_device.cc:1] Cannot dlopen some GPU libraries.\n"
		noCuDNN  = "W tensorflow/dso_loader.cc:1] Could not load dynamic library 'libcudnn.so.8'; dlerror: libcudnn.so.8" + noFile + "\n"
	)
	readOnly := loader + "java.io.IOException: Read-only file system" + inLoader
	run(t, "native-library-missing",
		aborted("another CUDA", "", raised("cupy/a.py", "ImportError: libcublas.so.11"+noFile), "error", "CuPy cannot load libcublas.so.11", "CUDA 11", "nvidia-cublas-cu11"),
		aborted("the driver's file", "", raised("cupy/a.py", "ImportError: libcuda.so.1"+noFile), "error", "NVIDIA's driver"),
		aborted("a jar's dependency", "", "java.lang.UnsatisfiedLinkError: /tmp/libxgboost4j1.so: libgomp.so.1"+noFile, "error", "XGBoost cannot load libgomp.so.1"),
		aborted("an old libstdc++", "", "java.lang.UnsatisfiedLinkError: /tmp/a.so: version `GLIBCXX_3.4.26' not found", "error", "libstdc++ with GLIBCXX_3.4.26"),
		aborted("not in the jar", "", "java.io.FileNotFoundException: File /lib/cuda11.2/libxgboost4j.so was not found inside JAR.", "error", "XGBoost lacks /lib/cuda11.2/"),
		aborted("another card", "", raised("torch/a.py", "RuntimeError: CUDA error: no kernel image is available for execution on the device"), "error", "compute_cap"),
		aborted("an old driver", "", raised("torch/a.py", "RuntimeError: The NVIDIA driver on your system is too old (found version 11040)."), "error", "newer CUDA"),
		logged("ARM", loader+"java.io.FileNotFoundException: Could not locate native dependency aarch64/Linux/libcudf.so"+inLoader, "error", "for aarch64", "arm64.jar"),
		logged("a read-only /tmp", readOnly, "error", "java.io.tmpdir"),
		logged("TensorFlow goes on", inExecutor+noCuDNN+skipped, "error", "cuDNN 8, and went on with the CPU"),
		scenario{name: "in a cluster's driver", logs: logs(spark355 + noCuDNN + skipped), properties: standalone, want: "info", says: []string{"harmless unless"}},
		logged("a file that TensorFlow can do without", inExecutor+noCuDNN, ""),
		logged("Hadoop's optional library", spark355+"26/01/05 10:00:01 DEBUG NativeCodeLoader: Failed to load native-hadoop with error: java.lang.UnsatisfiedLinkError: no hadoop in java.library.path\n", ""),
		aborted("a Python module", "", raised("a.py", "ModuleNotFoundError: No module named 'torch'"), ""),
	)
	if got := codes(lt.Check(t, readOnly)); strings.Contains(got, "cuda-unavailable") {
		t.Errorf("got %s, want CUDA not blamed for a folder", got)
	}
}

func TestCPUBuilds(t *testing.T) {
	const left = "UserWarning: WARNING: src/context.cc:207: Device is changed from GPU to CPU as we couldn't find any available GPU on the system.\n"
	run(t, "library-cpu-build",
		aborted("XGBoost", "", raised("xgboost/core.py", "xgboost.core.XGBoostError: XGBoost version not compiled with GPU support."), "error", "py-xgboost-gpu"),
		aborted("its jar", "", "ml.dmlc.xgboost4j.java.XGBoostError: XGBoost version not compiled with GPU support.", "error", "xgboost4j-spark-gpu"),
		aborted("LightGBM", "", raised("lightgbm/basic.py", "lightgbm.basic.LightGBMError: CUDA Tree Learner was not enabled in this build."), "error", "USE_CUDA=ON"),
		aborted("PyTorch", "", raised("torch/a.py", "RuntimeError: Distributed package doesn't have NCCL built in"), "error", "torch.version.cuda"),
		logged("ONNX Runtime goes on", inExecutor+"UserWarning: Specified provider 'CUDAExecutionProvider' is not in available provider names.\n", "error", "only onnxruntime-gpu"),
		scenario{name: "recorded", logs: recorded(t, "xgboost-cpu/*/0/stderr"), want: "error", says: []string{"can use only the CPU"}},
		logged("XGBoost goes on", inExecutor+left, "error", "build_info", "nvidia-smi"),
		scenario{name: "a cluster's driver loads the model", logs: logs(spark355 + left), properties: standalone, want: "info"},
		scenario{name: "in local mode it trains", logs: logs(spark355 + left), properties: "spark.master local[2]", want: "error"},
		logged("it was asked for the CPU", inExecutor+"INFO XGBoost-PySpark: Training on CPUs\n", ""),
	)
}

func TestLibrariesThatGoOnWithTheCPU(t *testing.T) {
	const noCUDA = inExecutor + "E tensorflow/cuda_driver.cc:1] failed call to cuInit: CUDA_ERROR_NO_DEVICE\n"
	run(t, "library-cpu-fallback",
		scenario{name: "TensorFlow was given a GPU", logs: logs(noCUDA), properties: oneSlot, want: "error", says: []string{"TensorFlow could not start CUDA"}},
		logged("cuML", spark355+"spark_rapids_ml.KMeans - WARNING - Falling back to CPU estimator fit().\n", "warning", "MLlib"),
		logged("XGBoost's predictions", inExecutor+"INFO XGBoost-PySpark: CUDF or Cupy is unavailable, fallback the inference on the CPUs\n", "warning", "cupy-cuda12x"),
		scenario{name: "a job for the CPU", logs: logs(noCUDA), properties: standalone},
	)
}

func TestALibraryOutOfGPUMemory(t *testing.T) {
	torch := raised("torch/a.py", "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB")
	const pool = inExecutor + "26/01/05 10:00:01 INFO GpuDeviceManager: Initializing RMM ASYNC pool size = 14336.5 MB on gpuId 0\n"
	run(t, "library-gpu-oom",
		aborted("beside the pool", plugin+fourSlots, torch, "error", "pool holds nearly all", "gpu.pool=NONE", "gpu.amount=1"),
		aborted("a smaller pool", plugin+"spark.rapids.memory.gpu.allocFraction 0.6", torch, "error", "about 60%"),
		scenario{name: "its logged size", logs: logs(abortedBy(torch), pool), want: "error", says: []string{"holds 14"}},
		scenario{name: "no pool", logs: logs(abortedBy(torch)), properties: plugin + oneSlot + "spark.rapids.memory.gpu.pool NONE", want: "error", omits: "--conf"},
		aborted("TensorFlow", "", raised("tensorflow/a.py", "ResourceExhaustedError: OOM when allocating tensor on /device:GPU:0"), "error", "If the job loads", "ALLOW_GROWTH"),
		aborted("XGBoost", plugin, "ml.dmlc.xgboost4j.java.XGBoostError: Memory allocation error on worker 0: Caching allocator\n- Free memory: 5MB", "error", "Free memory: 5MB", "max_bin"),
		logged("TensorFlow's log", inExecutor+"E tensorflow/cuda_driver.cc:1] failed to allocate 9G from device: CUDA_ERROR_OUT_OF_MEMORY\n", "warning"),
		aborted("native code that may be the plugin's", plugin, "java.lang.RuntimeException: std::bad_alloc: out_of_memory", ""),
		aborted("TensorFlow on the host", "", raised("tensorflow/a.py", "ResourceExhaustedError: OOM when allocating tensor on /device:CPU:0 by allocator cpu"), ""),
		aborted("the plugin's own", plugin, nativeOOM, ""),
	)
}

func TestNCCL(t *testing.T) {
	const (
		system = "ml.dmlc.xgboost4j.java.XGBoostError: NCCL failure :unhandled system error"
		noRoom = inExecutor + "node:1:2 [0] misc/shmutils.cc:1 NCCL WARN Error while creating shared memory segment /dev/shm/nccl-a\n"
	)
	run(t, "nccl-failed",
		aborted("no reason", "", system, "error", "NCCL_SOCKET_IFNAME", "NCCL_DEBUG=INFO"),
		scenario{name: "the reason is in an executor's log", logs: logs(abortedBy(system), noRoom), want: "error", says: []string{"medium Memory"}, omits: "IFNAME"},
		logged("that log alone", noRoom, "warning", "shared memory"),
		aborted("two on a GPU", fourSlots, raised("torch/a.py", "torch.distributed.DistBackendError: NCCL error in: a.cpp:1\nLast error:\nDuplicate GPU detected"), "error", "gpu.amount=1"),
		aborted("a worker is gone", "", raised("torch/a.py", "RuntimeError: NCCL communicator was aborted on rank 1"), "error", "another worker"),
		logged("a warning that it gets past", inExecutor+"node:1:2 [0] misc/ibvwrap.cc:1 NCCL WARN Failed to open libibverbs.so[.1]\n", ""),
	)
}

func TestThePythonDaemon(t *testing.T) {
	const onGPU = plugin + "spark.rapids.sql.python.gpu.enabled true\n"
	inDaemon := func(file, function, message string) string {
		return inExecutor + "Traceback (most recent call last):\n  File \"/opt/plugin.jar/rapids/" + file + "\", line 9, in " + function + "\n" + message + "\n"
	}
	run(t, "python-daemon-failed",
		logged("no rmm", inDaemon("worker.py", "initialize_gpu_mem", "ModuleNotFoundError: No module named 'rmm'"), "error", "pooling.enabled=false"),
		logged("the wrong daemon", inDaemon("daemon.py", "manager", "TypeError: worker() missing 1 required positional argument: 'executor_username'"), "error", "daemon_databricks"),
		aborted("not on the path", onGPU+"spark.jars "+newJar, "org.apache.spark.SparkException:\nError from python worker:\n"+
			"  /usr/bin/python3: Error while finding module specification for 'rapids.daemon' (ModuleNotFoundError: No module named 'rapids')", "error",
			"PYTHONPATH=<folder>/rapids-4-spark_2.12-25.04.0.jar"),
		aborted("another module", onGPU, "java.lang.IllegalArgumentException: Python daemon module config conflicts.", "error", "Remove spark.python.daemon.module"),
		aborted("a UDF lacks cuDF", onGPU, raised("a.py", "ModuleNotFoundError: No module named 'cudf'"), ""),
		logged("a connection broke", inDaemon("daemon.py", "manager", "BrokenPipeError: [Errno 32] Broken pipe"), ""),
	)
}

func TestBarriersUnderDynamicAllocation(t *testing.T) {
	const (
		dynamic = "spark.dynamicAllocation.enabled true\n"
		xgboost = "spark.jars.packages ml.dmlc:xgboost4j-spark-gpu_2.12:"
		refused = "26/01/05 10:00:09 WARN DAGScheduler: Creating new stage failed due to exception - job: 0\n" +
			"org.apache.spark.scheduler.BarrierJobRunWithDynamicAllocationException: Barrier execution mode does not support dynamic resource allocation for now.\n"
	)
	run(t, "barrier-dynamic-allocation",
		scenario{name: "recorded", logs: recorded(t, "dies-barrier/driver.log"), want: "error"},
		logged("refused", refused, "error", "spark.dynamicAllocation.enabled=false"),
		configured("XGBoost", onYARN+dynamic+xgboost+"2.1.0", "error", "spark.executor.instances"),
		configured("cuML", standalone+dynamic+"spark.rapids.ml.uvm.enabled true", "error"),
		configured("EMR's default", onYARN+"spark.emr.default.executor.cores 4\n"+xgboost+"2.1.0", "warning", "EMR turns that on"),
		configured("an XGBoost with no barrier", onYARN+dynamic+xgboost+"1.5.2", ""),
		configured("fixed executors", onYARN+xgboost+"2.1.0", ""),
		configured("local mode ignores it", "spark.master local[2]\n"+dynamic+xgboost+"2.1.0", ""),
		configured("no such library", onYARN+dynamic, ""),
		logged("it only predicted", ran(lt.Loaded.With("spark.dynamicAllocation.enabled", "true", "spark.rapids.ml.uvm.enabled", "true")), ""),
	)
}

func TestASparkThatDiffersFromThePluginsBuild(t *testing.T) {
	const missing = "java.lang.NoSuchMethodError: org.apache.spark.sql.A.b()V"
	const databricks = "spark.databricks.clusterUsageTags.sparkVersion 13.3.x-gpu-ml-scala2.12"
	with := func(release string) string {
		return spark355 + warns + "RAPIDS Accelerator " + release + " using cudf " + release + ".\n"
	}
	run(t, "spark-version-unsupported",
		logged("an older release", with("24.12.0")+abortedBy(missing+inPlugin), "error", "NoSuchMethodError", "rapids-4-spark_2.12-25.04.0.jar"),
		scenario{name: "one that lists it", logs: logs(with("25.04.0") + abortedBy(missing+inPlugin)), want: "error", says: []string{"a vendor's"}, omits: "--jars"},
		aborted("Databricks", plugin+databricks, "java.lang.NoSuchFieldError: limit"+inPlugin, "error", "patches a runtime"),
		aborted("the search for a vendor", plugin, "java.lang.NoClassDefFoundError: org/apache/spark/BuildInfo$\n\tat com.nvidia.spark.rapids.DatabricksShimServiceProvider$.matches(A.scala:1)", ""),
		aborted("the job's own call", plugin, missing+"\n\tat com.example.Job.run(Job.scala:1)"+inPlugin, ""),
		aborted("not Spark's class", plugin, "java.lang.NoSuchMethodError: com.example.A.b(Lorg/apache/spark/sql/Row;)V"+inPlugin, ""),
	)
}

func TestYARNsRefusals(t *testing.T) {
	refusal := func(resource, most string) string {
		return spark355 + "26/01/05 10:00:09 ERROR YarnClientSchedulerBackend: Diagnostics message: Requested resource type=[" + resource +
			"], Requested resource=<memory:984, vCores:4, " + resource + ": 4>, maximum allowed allocation=<memory:8192, vCores:8" + most + ">\n"
	}
	const twoMIGs = ", nvidia/miggpu: 2"
	run(t, "resource-name-mismatch",
		logged("the nodes have MIG devices", refusal("yarn.io/gpu", twoMIGs), "error", "spark.yarn.resourceGpuDeviceName=nvidia/miggpu"),
		logged("they have whole GPUs", refusal("nvidia/miggpu", ", yarn.io/gpu: 4"), "error", "Replace nvidia/miggpu with yarn.io/gpu"),
		logged("too many", refusal("nvidia/miggpu", twoMIGs+", yarn.io/gpu: 2"), ""),
		logged("they have none", refusal("yarn.io/gpu", ""), ""),
	)
	run(t, "resources-unsatisfiable",
		logged("too many", refusal("nvidia/miggpu", twoMIGs), "error", "4 of nvidia/miggpu, and the most allowed is 2"),
		logged("they have none", refusal("yarn.io/gpu", ""), "error", "no node offers yarn.io/gpu"),
		logged("no refusal", spark355, ""),
	)
	if got := lt.Check(t, refusal("nvidia/miggpu", twoMIGs)).Verdict; got != report.NotStarted {
		t.Errorf("got %s, want %s", got, report.NotStarted)
	}
}
