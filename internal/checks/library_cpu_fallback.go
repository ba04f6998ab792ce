package checks

import (
	"cmp"

	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
)

var libraryCPUFallback = &Check{
	Code:     "library-cpu-fallback",
	Title:    "A library said that it went on with the CPU",
	Severity: "error where it found no GPU in an executor that has one; warning where it chose the CPU; info where only a cluster's driver found none",
	Explanation: `A library that finds no GPU, or cannot use one for what it was asked, often prints one line and goes on. The job then succeeds slowly, and its GPUs stand idle. The line is in the executor's stderr, or in the driver's output for cuML.

This is for PyTorch and TensorFlow where CUDA does not start, cuML with a parameter that it lacks, XGBoost's predictions without cuDF, and models that were never moved to the GPU. A build for the CPU is library-cpu-build, and missing CUDA libraries are native-library-missing.`,
	Needs: needsLog,
	Run: func(a *verdict.Assessment) []Finding {
		return append(foundNoGPU(a), choseCPU(a)...)
	},
}

// foundNoGPU needs a GPU to have been scheduled: every job that imports TensorFlow on a host with none prints the same.
func foundNoGPU(a *verdict.Assessment) []Finding {
	s := loggedSighting(a, evidence.LibraryFoundNoGPU)
	if s == nil || !asksForGPU(a) || a.App.Shows(evidence.LibraryLacksCUDA) {
		return nil
	}
	return wentOnWithCPU(s, advice{message: s.thrownBySubject() + " could not start CUDA, and went on with the CPU", steps: makeGPUVisible(*s)})
}

func choseCPU(a *verdict.Assessment) []Finding {
	s := loggedSighting(a, evidence.LibraryChoseCPU)
	if s == nil || !cpuChoices.matches(a, s.Fault) {
		return nil
	}
	message, steps, facts := cpuChoices.describe(a, s.Fault)
	found := newFinding(Warning, message, steps, facts...)
	found[0].urgent = true
	return found
}

var cpuChoices = symptoms{
	{
		words: []string{"Falling back to CPU "},
		explain: fixedAdvice("cuML left a fit to Spark's MLlib, on the CPU",
			fix.Rewrite("Drop the parameter that cuML lacks. A warning before this one names it, as not supported on GPU.")),
	},
	{
		words: []string{"CUDF or Cupy is unavailable"},
		explain: fixedAdvice("XGBoost predicted on the CPU, since it could not import cuDF or CuPy",
			fix.Action("Install the Python packages cudf and cupy for the executors' CUDA, as cudf-cu12 and cupy-cuda12x, on every executor's host.")),
	},
	{
		words: []string{"fallback the inference on the CPUs"},
		explain: func(s sighting) advice {
			return advice{
				message: "XGBoost predicted on the CPU, since its task was given no GPU",
				steps: fix.Action("Have each task ask for a GPU, with spark.task.resource." + cmp.Or(defaultShape(s.a).Resource, "gpu") +
					".amount and the executor's amount."),
			}
		},
	},
	{
		words:   []string{"GPU available but not used"},
		explain: fixedAdvice("PyTorch Lightning had a GPU, and trained on the CPU", fix.Rewrite(`Give the Trainer accelerator="gpu".`)),
	},
	{
		words:   []string{"Model will be on CPU"},
		explain: fixedAdvice("A Transformers pipeline had a GPU, and ran on the CPU", fix.Rewrite("Give pipeline() the task's GPU, as its argument device.")),
	},
}
