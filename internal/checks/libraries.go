package checks

import (
	"cmp"
	"slices"

	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/phrases"
)

// library is the one that threw, or "". An error of the plugin has none, whatever called it.
func (s sighting) library() spark.Library {
	if s.fromPlugin() {
		return ""
	}
	for _, text := range slices.Concat([]string{s.Cause.Text, s.line.Text}, s.Frames, s.Messages) {
		if library := spark.LibraryIn(text); library != "" {
			return library
		}
	}
	return ""
}

// thrownBySubject names the code that failed, at the start of a sentence.
func (s sighting) thrownBySubject() string {
	if s.fromPlugin() {
		return "The plugin"
	}
	return cmp.Or(string(s.library()), "A library")
}

// thrownByObject is thrownBySubject, within a sentence.
func (s sighting) thrownByObject() string {
	if s.fromPlugin() {
		return "the plugin"
	}
	return cmp.Or(string(s.library()), "the library")
}

func (s sighting) inPython() bool {
	return s.passedThrough(".py in ", ".pyx in ") || s.says("Traceback (most", "PythonException", "ImportError", "OSError", "RuntimeError", "MemoryError: std", "UserWarning", "xgboost.core.")
}

var librarySigns = []evidence.Sign{
	evidence.LibraryIsCPUBuild, evidence.XGBoostLeftGPU, evidence.LibraryLacksCUDA, evidence.CuDNNAborted,
	evidence.LibraryFoundNoGPU, evidence.LibraryChoseCPU, evidence.NCCLGaveUp, evidence.LibraryAllocationFailed, evidence.LibraryHandleFailed,
}

// libraryInTrouble reports whether the job's errors or warnings are those of a library that uses GPUs by itself. The
// plugin's pool, or more tasks on a GPU, would only make things worse for it.
func libraryInTrouble(a *verdict.Assessment) bool {
	return a.App.Shows(librarySigns...) || slices.ContainsFunc(a.Faults, func(fault *verdict.Fault) bool {
		seen := sighting{Fault: fault, a: a}
		return seen.library() != "" || seen.says(ncclWords...) || seen.says(barrierRefusal...)
	})
}

// loggedSighting returns the line of a sign as if it were an error. It prefers an executor's, and is nil if no log has one.
func loggedSighting(a *verdict.Assessment, sign evidence.Sign) *sighting {
	var found *sighting
	for _, log := range a.App.Logs {
		if !log.Has(sign) || found != nil && log.Kind != evidence.ExecutorLog {
			continue
		}
		line := log.Signs[sign]
		fault := &verdict.Fault{Exception: &evidence.Exception{Cause: line, Messages: []string{line.Text}}}
		found = &sighting{Fault: fault, a: a, line: line}
		switch {
		case log.Kind == evidence.ExecutorLog:
			fault.Actor = evidence.InExecutor
			return found
		// The driver's log can quote that of an executor that it has lost.
		case log.Kind == evidence.DriverLog && !log.Has(evidence.ExecutorLost):
			fault.Actor = evidence.InDriver
		}
	}
	return found
}

// wentOnWithCPU is the finding for a library's warning. Its severity says how sure it is that the job's work is affected:
// a cluster's driver imports the library and loads the model too, and needs no GPU for that.
func wentOnWithCPU(s *sighting, d advice) []Finding {
	severity := Error
	switch {
	case s.Actor == evidence.InExecutor, isLocal(s.a), s.a.App.Shows(evidence.TorchOnDriver):
	case s.Actor == evidence.InDriver && s.conf().GPURequest("driver") == "" && managerOf(s.a) != (spark.Manager{}):
		severity = Info
		d.message += ", in the driver"
		d.steps = fix.Intro("That is harmless unless the driver trains or predicts. Add an executor's stderr to this check. If it says the same:", d.steps.Optional())
	default:
		severity = Warning
	}
	found := newFinding(severity, d.message, d.steps, slices.Insert(d.facts, 0, s.line)...)
	found[0].urgent = severity != Info
	return found
}

// makeGPUVisible is the cure for a library that found no device.
func makeGPUVisible(s sighting) fix.Steps {
	c := s.conf()
	look := fix.Action("See that nvidia-smi shows a GPU on " + s.place() + ", in the container too, and that CUDA_VISIBLE_DEVICES is not empty there.")
	switch {
	case isLocal(s.a):
		return look
	case s.Actor == evidence.InDriver:
		return fix.Join(fix.Rewrite("Move that code into a task, or have the driver load the model onto the CPU: a driver seldom has a GPU."), look)
	case c.Manager() != (spark.Manager{}) && c.GPURequest("executor") == "" && !c.Service().SizesExecutors:
		whole := fix.OneLine(fix.Set(spark.ExecutorResourceKey("gpu", "amount"), "1"), fix.Set(spark.TaskAmountKey("gpu"), "1"))
		return fix.Join(fix.Intro("The executors ask for no GPU. Give each one:", whole, findGPUs(c)), look)
	}
	return look
}

// wholeGPUPerTask is nil unless several tasks can run on one GPU.
func wholeGPUPerTask(a *verdict.Assessment) fix.Steps {
	shape := defaultShape(a)
	if shape.GPUs == 0 || shape.TaskGPUs >= 1 || shape.Cores > 0 && float64(shape.CPUSlots()) <= shape.GPUs {
		return nil
	}
	return fix.Set(spark.TaskAmountKey(shape.Resource), "1")
}

// asksForGPU reports whether the job is known to want one.
func asksForGPU(a *verdict.Assessment) bool {
	c := a.App.Conf()
	return a.Ladder.Scheduled.Answer == verdict.Yes || c.GPURequest("executor") != "" || phrases.ContainsAny(c.Get(spark.KeyJars)+c.Get(spark.KeyPackages), "-gpu", "_gpu")
}
