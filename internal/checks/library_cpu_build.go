package checks

import (
	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/spark"
)

var libraryCPUBuild = failureKind{
	code:     "library-cpu-build",
	title:    "A library is built without GPU support",
	severity: warnedSeverity,
	explanation: `XGBoost, LightGBM, PyTorch, TensorFlow and ONNX Runtime each come in a build for the CPU alone, and an installer can pick that one without a word. No setting of Spark's makes up for it, and neither does the plugin.

Some then fail. Others print one warning in the executor's stderr and go on with the CPU, while the GPUs stand idle. XGBoost's warning is the same for such a build as for a host where it sees no GPU, so the fix says how to tell them apart.`,
	symptoms: cpuBuilds,
	fromConf: warnedOfCPUBuild,
}

const warnedSeverity = "error; warning for a failure that the job got past, or where it is not known whose log has the library's warning; " +
	"info where only a cluster's driver printed that"

var cpuBuilds = symptoms{{
	words: []string{
		"not compiled with GPU support", "not compiled with CUDA", "not compiled with NCCL", "Unknown tree updater grow_gpu_hist",
		"Tree Learner was not enabled in this build", "not linked with support for cuda devices", "doesn't have NCCL built in",
		"Cannot initialize CUDA without ATen_cuda", "appears to be a GPU, but CUDA is not enabled",
		"CUDA execution provider is not enabled in this build", "'CUDAExecutionProvider' is not in available provider",
	},
	explain: func(s sighting) advice {
		return advice{message: s.thrownBySubject() + " is built without GPU support", steps: gpuBuild(s)}
	},
}}

func warnedOfCPUBuild(a *verdict.Assessment) []Finding {
	if s := loggedSighting(a, evidence.LibraryIsCPUBuild); s != nil {
		found := wentOnWithCPU(s, advice{message: s.thrownBySubject() + " is built without GPU support, and can use only the CPU", steps: gpuBuild(*s)})
		// The executors most often have the driver's packages.
		if found[0].Severity == Info {
			found[0].Severity = Warning
		}
		return found
	}
	s := loggedSighting(a, evidence.XGBoostLeftGPU)
	if s == nil {
		return nil
	}
	return wentOnWithCPU(s, advice{
		message: "XGBoost was asked for a GPU and went on with the CPU: it is built without GPU support, or sees no GPU",
		steps: fix.Join(
			fix.Intro("On "+s.place()+", this prints False for a build without GPU support:",
				fix.Command(`python -c 'import xgboost; print(xgboost.build_info()["USE_CUDA"])'`)),
			fix.Intro("If it does:", gpuBuild(*s)),
			fix.Intro("Otherwise:", makeGPUVisible(*s).Optional())),
	})
}

// gpuBuild says where each library's build for the GPU is to be had.
func gpuBuild(s sighting) fix.Steps {
	inJVM := s.says("xgboost4j", "ai.onnxruntime", "ai.djl", "org.tensorflow", "synapse.ml", "com.microsoft.ml") ||
		s.passedThrough("ml.dmlc.", "ai.onnxruntime.", "ai.djl.", "org.tensorflow.", "com.microsoft.")
	if s.passedThrough("com.johnsnowlabs.") {
		return fix.Upgrade("Use the package spark-nlp-gpu in the place of spark-nlp, and keep only that one on the class path.")
	}
	install := func(how string) fix.Steps { return fix.Upgrade("On " + s.place() + ", " + how) }
	switch library := s.library(); {
	case library == spark.XGBoost && inJVM:
		return fix.Upgrade("Use the jar xgboost4j-spark-gpu, with xgboost4j-gpu before XGBoost 3, and take the jars without -gpu off the class path.")
	case library == spark.XGBoost:
		return fix.Join(
			install("remove xgboost and xgboost-cpu, and install PyPI's xgboost or conda-forge's py-xgboost-gpu."),
			fix.Action("From XGBoost 2.1, pip takes the GPU build only with glibc 2.28 or later and a recent pip. On ARM, use conda-forge's."))
	case library == spark.LightGBM && inJVM:
		return fix.Rewrite("SynapseML ships LightGBM for the CPU alone. Remove the device type from its parameters, or train with XGBoost on the GPU.")
	case library == spark.LightGBM && s.says("CUDA Tree Learner"):
		return fix.Intro("Build it for CUDA on "+s.place()+":",
			fix.Command("pip install --force-reinstall lightgbm --no-binary lightgbm --config-settings=cmake.define.USE_CUDA=ON"))
	case library == spark.LightGBM:
		return fix.Intro("Build it for OpenCL, which device=gpu uses, on "+s.place()+":",
			fix.Command("pip install --force-reinstall lightgbm --no-binary lightgbm --config-settings=cmake.define.USE_GPU=ON"))
	case library == spark.ONNXRuntime && inJVM:
		return fix.Upgrade("Use the jar com.microsoft.onnxruntime:onnxruntime_gpu, and take onnxruntime off the class path.")
	case library == spark.ONNXRuntime:
		return install("remove both onnxruntime and onnxruntime-gpu, which overwrite each other, and install only onnxruntime-gpu.")
	case library == spark.PyTorch && !inJVM:
		return install("install a torch that is built for CUDA: torch.version.cuda must not be None. Remove any +cpu version, cpuonly package or /whl/cpu index.")
	case library == spark.TensorFlow && !inJVM:
		return install("remove tensorflow-cpu, and install tensorflow[and-cuda].")
	case library == spark.JAX:
		return install("install jax[cuda12], or jax[cuda13].")
	}
	return install("install the build of " + s.thrownByObject() + " that has CUDA support.")
}
