package checks

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/lists"
	"github.com/gpudoctor/gpudoctor/internal/text/phrases"
)

// failureKinds classifies faults. The first row that matches takes the fault, so a cause comes before what it can pass
// for: the plugin reports a column that is too large as a lack of memory, and NCCL wraps any error of CUDA's.
var failureKinds = []failureKind{
	barrierDynamicAllocation,
	sparkDiffersFromBuild,
	pythonDaemonFailed,
	libraryCPUBuild,
	nativeLibraryMissing,
	cudfLimit,
	libraryGPUOOM,
	ncclFailed,
	cudaError,
	hostOOM,
	poolFindsNoRoom,
}

// A symptom is one way in which a kind of failure shows, with its cure.
type symptom struct {
	// One of the words must be in a message of the exception. With no words, when decides alone.
	words []string
	// when, unless nil, must hold too.
	when    func(sighting) bool
	explain func(sighting) advice
}

// advice is what a finding says of a symptom.
type advice struct {
	message string
	steps   fix.Steps
	// facts are beside the line that shows the symptom.
	facts []evidence.Fact
}

// fixedAdvice is advice that depends on nothing.
func fixedAdvice(message string, steps ...fix.Steps) func(sighting) advice {
	return func(sighting) advice { return advice{message: message, steps: fix.Join(steps...)} }
}

// A sighting is a fault of an application, with the innermost line of it that shows a symptom.
type sighting struct {
	*verdict.Fault
	a    *verdict.Assessment
	line evidence.Fact
}

// symptoms are those of one kind, the most telling first.
type symptoms []symptom

// find returns the index of the first symptom that a fault shows, or -1.
func (all symptoms) find(a *verdict.Assessment, fault *verdict.Fault) (int, sighting) {
	for i, s := range all {
		seen := sighting{Fault: fault, a: a, line: fault.Cause}
		if s.words != nil {
			seen.line = lineWith(fault, s.words...)
		}
		if seen.line.Text != "" && (s.when == nil || s.when(seen)) {
			return i, seen
		}
	}
	return -1, sighting{}
}

func (all symptoms) matches(a *verdict.Assessment, fault *verdict.Fault) bool {
	i, _ := all.find(a, fault)
	return i >= 0
}

func (all symptoms) describe(a *verdict.Assessment, fault *verdict.Fault) (string, fix.Steps, []evidence.Fact) {
	i, seen := all.find(a, fault)
	d := all[i].explain(seen)
	return d.message, d.steps, lists.AppendNew([]evidence.Fact{seen.line}, d.facts...)
}

// logged is the finding for a sign whose line shows one of the symptoms, where no exception does. Only a job that failed
// makes it an error, and one that succeeded has got past it.
func (all symptoms) logged(a *verdict.Assessment, sign evidence.Sign) []Finding {
	s := loggedSighting(a, sign)
	if s == nil || a.Outcome == verdict.Succeeded || !all.matches(a, s.Fault) {
		return nil
	}
	message, steps, facts := all.describe(a, s.Fault)
	if a.Outcome == verdict.Failed {
		return newFinding(Error, message, steps, facts...)
	}
	return newFinding(Warning, message, steps, facts...)
}

// lineWith returns the innermost message that has any of the words. It is zero if none does.
func lineWith(fault *verdict.Fault, words ...string) evidence.Fact {
	if phrases.ContainsAny(fault.Cause.Text, words...) {
		return fault.Cause
	}
	for _, message := range slices.Backward(fault.Messages) {
		if phrases.ContainsAny(message, words...) {
			return evidence.Fact{Text: message, Origin: fault.Cause.Origin}
		}
	}
	return evidence.Fact{}
}

// says reports whether any message has any of the words.
func (s sighting) says(words ...string) bool { return lineWith(s.Fault, words...).Text != "" }

// passedThrough reports whether any frame has any of the words.
func (s sighting) passedThrough(words ...string) bool { return slices.ContainsFunc(words, s.HasFrame) }

// conf is never nil. Where there is none, its facts are ones that were not seen.
func (s sighting) conf() *evidence.Conf { return cmp.Or(s.a.App.Conf(), &evidence.Conf{}) }

// fromPlugin is true of an error of the plugin's own code or of its cuDF, even in a task that also trains.
func (s sighting) fromPlugin() bool {
	return phrases.ContainsAny(s.Cause.Text, "ai.rapids.cudf.", "com.nvidia.spark.rapids.", "Could not allocate native memory") ||
		s.says("Could not load cudf jni library") || isPluginFrame(s.thrower()) || s.whileStarting()
}

// whileStarting is true of an error in the start of an executor's plugin.
func (s sighting) whileStarting() bool {
	return s.HasFrame("RapidsExecutorPlugin.init") || s.says("Exception in the executor plugin", "Could not initialize RMM", "Unable to create executor due to")
}

// thrower is the first frame that is neither Java's nor Scala's own, or "".
func (s sighting) thrower() string {
	for _, frame := range s.Frames {
		if !hasAnyPrefix(frame, "java.", "jdk.", "sun.", "scala.") {
			return frame
		}
	}
	return ""
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// isPluginFrame knows that the plugin has classes inside Spark's packages too, and that NVIDIA's tools share those.
func isPluginFrame(frame string) bool {
	return hasAnyPrefix(frame, "com.nvidia.spark.", "ai.", "org.apache.spark.") && strings.Contains(frame, ".rapids.") && !strings.Contains(frame, ".rapids.tool.")
}

// inDriver is also true in local mode, where the driver is the executor.
func (s sighting) inDriver() bool { return s.Actor == evidence.InDriver || isLocal(s.a) }

// place names the hosts on which the cure is needed.
func (s sighting) place() string {
	switch {
	case isLocal(s.a):
		return "this host"
	case s.Actor == evidence.InDriver:
		return "the driver's host"
	case s.Actor == evidence.InExecutor:
		return "every executor's host"
	}
	return "every host that runs it"
}

// role is the word in the keys that configure the process.
func (s sighting) role() string {
	if s.inDriver() {
		return "driver"
	}
	return "executor"
}

// explainedElsewhere reports whether a line belongs to a fault that one of the table's own checks reports.
func explainedElsewhere(a *verdict.Assessment, line evidence.Fact) bool {
	// Two faults can start with the same words, so one that stands in the very line decides.
	faults := a.Faults
	if i := slices.IndexFunc(faults, func(fault *verdict.Fault) bool { return fault.Cause.Origin == line.Origin }); i >= 0 {
		faults = faults[i : i+1]
	}
	return slices.ContainsFunc(faults, func(fault *verdict.Fault) bool {
		if fault.Standing == verdict.Noted || !quotes(fault, line) {
			return false
		}
		kind := kindOf(a, fault)
		return kind != nil && !kind.extends
	})
}

// quotes reports whether a line is one of a fault's. Either can have lost the words that Spark put before it.
func quotes(fault *verdict.Fault, line evidence.Fact) bool {
	return fault.Cause.Origin == line.Origin || slices.ContainsFunc(fault.Messages, func(message string) bool {
		return strings.HasSuffix(line.Text, message) || strings.HasSuffix(message, line.Text)
	})
}
