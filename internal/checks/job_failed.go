package checks

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

var jobFailed = &Check{
	Code:     "job-failed",
	Title:    "The job, or a part of it, failed",
	Severity: "error; warning for a failure that the job got past",
	Explanation: `A job has failed if its driver exited with a status other than 0, if its last query or job ended in an exception, or if its log ends in one that the program did not catch. Work that was cancelled has not failed. The finding quotes the innermost exception, from the event log, the REST API or a text log. Where another finding explains that, as gpu-oom can, it stands under that one.

A notebook or a test suite goes on after a failed query, and Spark tries a failed task again. That is a warning, and the outcome is still succeeded. An exception that was only logged, and after which work went on, is not reported.`,
	Needs: needsConfOrLog,
	Run: func(a *verdict.Assessment) []Finding {
		return slices.Concat(fatalFailure(a), survivedFailures(a), otherFaults(a))
	},
}

// How much of a failure is shown.
const (
	causeInMessage = 200
	failuresQuoted = 3
)

func fatalFailure(a *verdict.Assessment) []Finding {
	var found []Finding
	var exit evidence.Fact
	if a.Exit.Failed {
		exit = a.Exit.Fact
	}
	root := a.RootCause()
	switch {
	case a.Fatal != nil:
		what := a.Fatal.String() + strings.TrimPrefix(a.WhyFailed(causeInMessage), a.Fatal.Short())
		message := "The job failed: " + what
		if a.Outcome != verdict.Failed {
			message = "The last work on record failed: " + what
		}
		steps := fixFailure(a, a.Fatal.Entry, a.Fatal.Failure)
		if root != nil && root.IsSymptom() {
			steps = fixFault(a, root)
		}
		found = newFinding(Error, message, fix.Join(steps, caughtFailureHint(a)), quoteFatal(a, causeOf(a.Fatal.Failure), exit)...)
	case root != nil:
		steps := fix.Join(fixFault(a, root), caughtFailureHint(a))
		found = newFinding(Error, "The job failed: "+a.WhyFailed(causeInMessage), steps, quoteFatal(a, exit)...)
	case a.Exit.Failed:
		found = newFinding(Error, "The job failed: "+a.WhyFailed(causeInMessage), fix.Action(exitAdvice(a)), exit, a.Traceback)
	default:
		return nil
	}
	found[0].follows = func(cause Finding) bool {
		if a.Verdict == verdict.NotStarted {
			return cause.Severity == Error
		}
		return root != nil && cause.explains(root)
	}
	return found
}

// quoteFatal has the root cause first, then what it led to and what else the last work failed of.
func quoteFatal(a *verdict.Assessment, others ...evidence.Fact) (facts []evidence.Fact) {
	for _, fault := range a.Faults {
		if fault.Standing == verdict.Fatal && len(facts) < failuresQuoted {
			facts = append(facts, quoteFault(fault)...)
		}
	}
	for _, fact := range others {
		if !slices.ContainsFunc(facts, func(f evidence.Fact) bool { return f.Text == fact.Text || f.Origin == fact.Origin }) {
			facts = append(facts, fact)
		}
	}
	return facts
}

func quoteFault(fault *verdict.Fault) []evidence.Fact {
	if fault.Context == "" {
		return []evidence.Fact{fault.Cause}
	}
	return []evidence.Fact{fault.Cause, {Text: "in the same chain: " + fault.Context, Origin: fault.Cause.Origin}}
}

// caughtFailureHint is for a failure that only the last work, or the log's end, shows.
func caughtFailureHint(a *verdict.Assessment) fix.Steps {
	if a.Exit.Failed || a.Outcome != verdict.Failed {
		return nil
	}
	if death := a.Death; death != nil && death.Role == evidence.EndedProgram {
		wasUnderRun := a.App.Exit.Succeeded() || a.App.Shows(evidence.RunSucceeded)
		if !death.SameIfCaught || wasUnderRun {
			return nil
		}
	}
	return fix.Action("If the program caught this and ended well, only its exit status can tell: start it with `gpudoctor run`.")
}

// otherFaults reports the errors that no failed query or job stands for, and that no other finding explains.
func otherFaults(a *verdict.Assessment) (found []Finding) {
	died := a.RootCause() != nil
	for _, fault := range a.Faults {
		switch {
		case len(found) == failuresQuoted:
			return found
		case fault.Standing == verdict.Noted, fault.Standing == verdict.Fatal, fault.Entries != nil, fault.Root != nil:
		// A failure makes much noise.
		case died && fault.Standing == verdict.Unsettled && (fault.Role <= evidence.Uncaught || fault.IsSymptom()):
		case kindOf(a, fault) == nil:
			found = append(found, otherFault(a, fault)...)
		}
	}
	return found
}

func otherFault(a *verdict.Assessment, fault *verdict.Fault) []Finding {
	what := fault.Describe(causeInMessage)
	steps := fixFault(a, fault)
	severity := Warning
	message := "Part of the job failed: " + what
	switch {
	case fault.Standing == verdict.Overcome && fault.Role < evidence.FailedJob:
		message = human.Capitalized(what) + "; the job went on"
	case fault.Standing == verdict.Overcome:
		steps = fix.Join(fix.Action(ifExpected), steps)
	case a.Outcome != verdict.Failed:
		message = "The job may have failed: " + what
		steps = fix.Join(steps, fix.Action("Nothing shows how the job ended. The rest of the driver's output would, or its exit status."))
		// Spark tries a task again, and replaces an executor.
		mayRecover := fault.Role == evidence.OnlyLogged || fault.MayBeCaught || fault.Role == evidence.FailedTask || fault.LostExecutor
		if !mayRecover && !a.Complete() {
			severity = Error
		}
	}
	found := newFinding(severity, message, steps, quoteFault(fault)...)
	found[0].urgent = true
	found[0].stages = fault.Stages
	found[0].onlyAlone = true
	found[0].follows = func(cause Finding) bool {
		return cause.explains(fault) || a.Verdict == verdict.NotStarted && cause.Severity == Error
	}
	return found
}

const ifExpected = "If the program expects this, as a test or a retry does, nothing is wrong. Otherwise its results lack that work."

// fixFault says where to look, for an error of no known kind.
func fixFault(a *verdict.Assessment, fault *verdict.Fault) fix.Steps {
	switch {
	case fault.LostExecutor:
		return fix.Action("The cause is at the end of that executor's stderr: add it to this check. If that shows none, the executor was killed from " +
			"outside, as for its memory: see its host's kernel log, or its pod's last state.")
	case fault.IsSymptom():
		return fix.Action("This error only follows from another, in an executor or a Python worker that died first. Add the executors' logs to this check.")
	}
	steps := fix.Action(cameThrough(fault.Exception) + "The whole stack is at " + fault.Cause.Origin.Short() + ".")
	if !fault.HasFrame("com.nvidia.spark.") && !fault.HasFrame("ai.rapids.cudf.") || a.Verdict == verdict.NotStarted {
		return steps
	}
	const intro = "The plugin's code is on that stack. To tell a fault of the plugin from one of the job, run it once without:"
	return fix.Join(steps, fix.Intro(intro, fix.Set(evidence.KeyEnabled, "false").Optional()))
}

// libraryFrame is a frame of Spark, of a language, or of an installed package.
var libraryFrame = regexp.MustCompile(`^(?:org\.apache|java|javax|jdk|sun|scala|py4j|io\.netty|com\.(?:nvidia|google|databricks|amazonaws)|ai\.rapids)\.|` +
	`-packages/|pyspark|py4j|/lib/python|^<|\.pyx|\.jar/`)

// cameThrough is a sentence on the innermost frame that may be the user's own, or "".
func cameThrough(e *evidence.Exception) string {
	if e == nil {
		return ""
	}
	for _, frame := range e.Frames {
		if !libraryFrame.MatchString(frame) {
			return "It came through " + path.Base(frame) + ". "
		}
	}
	return ""
}

// exitAdvice is for a driver that failed, though its last work did not.
func exitAdvice(a *verdict.Assessment) string {
	const read = "Read the exception at the end of the driver's output."
	switch {
	case a.CutShort != nil:
		return "Spark was stopped under its work. Look for what ended it: a time limit, an eviction, Ctrl-C, or the program's main thread."
	case a.Survived != nil:
		return "Work went on after that failure, as in a `finally` block, so it may or may not be the cause. " + read
	case a.App.SubmittedWork() != nil:
		return "No query or job on record is the cause. Read the task's output, on the run's page."
	case a.App.HasEvents:
		return "Spark's record shows no query or job that this came from. " + read + " With none, it was killed: 143 is SIGTERM, and 137 SIGKILL."
	}
	return read
}

func survivedFailures(a *verdict.Assessment) []Finding {
	if a.Survived == nil {
		return nil
	}
	first := a.Survived[0]
	what := first.String() + " " + verdict.DescribeFailure(first.Failure, causeInMessage)
	message := "Part of the job failed: " + what
	steps := fixFailure(a, first, first.Failure)
	if a.Outcome != verdict.Failed {
		steps = fix.Join(fix.Action(ifExpected), steps)
	}
	if others := a.Survived[1:]; len(others) > 0 {
		message += fmt.Sprintf("; %s failed as well", verdict.NameEntries(others, failuresQuoted-1))
	}
	var causes []evidence.Fact
	for _, e := range a.Survived[:min(len(a.Survived), failuresQuoted)] {
		causes = append(causes, causeOf(e.Failure))
	}
	found := newFinding(Warning, message, steps, causes...)
	// Its results may lack that work.
	found[0].urgent = true
	found[0].follows = func(cause Finding) bool {
		return !slices.ContainsFunc(a.Faults, func(f *verdict.Fault) bool {
			return f.Standing == verdict.Overcome && f.Entries != nil && !cause.explains(f)
		}) && slices.ContainsFunc(a.Faults, func(f *verdict.Fault) bool { return slices.Contains(f.Entries, first) && cause.explains(f) })
	}
	var runs evidence.Intervals
	for _, e := range a.Survived {
		for start, end := range e.Merged.Times(e.Start, e.End) {
			runs = append(runs, evidence.Interval{From: start, To: end})
		}
	}
	if lost := runs.Union().Within(a.Windows()).Length(); lost > 0 {
		return withSaving(found, lost)
	}
	return found
}

// causeOf is a fact that was not seen, where the record gives no cause.
func causeOf(f *evidence.Failure) evidence.Fact {
	if f.Cause.Text == "" {
		return evidence.Fact{}
	}
	return f.Cause
}

// fixFailure asks the one question that the exception cannot answer: whether the plugin is to blame.
func fixFailure(a *verdict.Assessment, e *verdict.Entry, failure *evidence.Failure) fix.Steps {
	stack := cameThrough(failure.Exception) + "The driver's log has the exception's whole stack."
	if e.Operators.GPU == 0 || a.Verdict == verdict.NotStarted {
		return fix.Action(stack)
	}
	intro := fmt.Sprintf("%s %s has operators on the GPU. To tell a fault of the plugin from one of the job, run it once without them:",
		stack, human.Capitalized(e.Short()))
	return fix.Intro(intro, fix.Set(evidence.KeyEnabled, "false").Optional())
}
