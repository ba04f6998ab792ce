package verdict

import (
	"cmp"
	"fmt"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// Mark says in one character how good the news is.
type Mark string

// The marks.
const (
	Good      Mark = "✓"
	Qualified Mark = "~"
	Uncertain Mark = "?"
	Bad       Mark = "✗"
)

// idleLimit is the percentage of their hours from which idle GPUs cost a run its green mark.
const idleLimit = 50

// setMark sets the mark, and adds to the headline whatever spoils the news of where the work ran.
func (a *Assessment) setMark() {
	switch {
	case a.Outcome == Failed:
		a.Mark = Bad
		a.Headline, a.Summary = a.describeFailure()
	case a.IsTrial():
		a.Mark, a.Headline, a.Summary = a.describeTrial()
	case a.Verdict == Undecided:
		a.Mark = Uncertain
	case a.Verdict == Partial:
		a.Mark = Qualified
	case a.Verdict != Accelerated && a.Verdict != GPUOutsideSQL:
		a.Mark = Bad
	case a.Fatal != nil:
		a.Mark = Qualified
	default:
		a.Mark = Good
		if reservation := a.reservation(); reservation != "" {
			a.Mark = Qualified
			a.Headline += ", " + reservation
		}
	}
	if a.Fatal != nil && a.Outcome != Failed {
		a.Headline += "; " + a.Fatal.Short() + " failed"
	}
}

// reservation is empty where a run on the GPU deserves its green mark.
func (a *Assessment) reservation() string {
	switch {
	case a.Cancelled:
		return "until it was cancelled"
	case a.CutShort != nil:
		return "until it was shut down in " + a.CutShort.Short()
	case a.Traceback.Origin.Seen():
		return "but it may have died in Python"
	case a.App.HasEvents && !a.PartIsWhole() && (!a.upToDate() || a.App.Damaged):
		return "as far as its incomplete record shows"
	case a.Hours == nil || a.Hours.Held == 0:
		return ""
	}
	which := "which"
	if a.Verdict == GPUOutsideSQL {
		which = "but the GPU"
	}
	idle := 100 * float64(a.Hours.Idle()) / float64(a.Hours.Held)
	atMost := min(idle+100*float64(a.Hours.Unknown+a.idleWithinStages())/float64(a.Hours.Held), 100)
	switch {
	case idle >= idleLimit:
		return fmt.Sprintf("%s stood idle %s of the time", which, human.Percent(idle))
	case atMost >= idleLimit:
		return fmt.Sprintf("%s may have stood idle up to %s of the time", which, human.Percent(atMost))
	}
	return ""
}

// idleWithinStages is the most idle time that can hide in GPU stages read from the REST API, which does not say when an
// executor had its tasks. It was at work for at least their time over its slots.
func (a *Assessment) idleWithinStages() evidence.Millis {
	shapes := Shapes(a.App)
	var hidden evidence.Millis
	for _, s := range a.Stages {
		// What comes from an event log has a line.
		if s.Origin.Line > 0 || !s.HasGPUOperator() {
			continue
		}
		spanned := map[*evidence.Executor]evidence.Millis{}
		for span := range s.AllSpans {
			spanned[span.Executor] += span.To - span.From
		}
		for _, work := range s.ByExecutor {
			if e := a.App.Executors[work.ID]; e != nil {
				slots := max(cmp.Or(ShapeOf(shapes, s.Profile).Slots(), e.Cores), 1)
				busy := (work.TaskTime + work.RunningTime) / evidence.Millis(slots)
				hidden += max(spanned[e]-busy, 0) * evidence.Millis(len(e.GPUs))
			}
		}
	}
	return hidden
}

// Doubt says why an application whose record is whole is not known to have succeeded, or is empty.
func (e Ending) Doubt() string {
	switch {
	case e.Outcome == Failed:
		return ""
	case e.doubtOnRun != "":
		return e.doubtOnRun
	case e.Cancelled:
		return "the job was cancelled, so it may not have run all its queries"
	case e.Pending:
		return "Spark has stopped, but the job is still running and may yet fail: --follow waits for its end"
	case e.CutShort != nil:
		return "Spark was shut down in " + e.CutShort.String() + ", so the job may not have run all its queries"
	case e.Traceback.Origin.Seen():
		return fmt.Sprintf("the driver log shows no job after the Python traceback at %s (%s), so the program may have died of it: "+
			"its exit status would tell", e.Traceback.Origin.Short(), human.Shorten(e.Traceback.Text, causeInHeadline))
	}
	return ""
}

// describeFailure moves the headline into the summary, unless the new one says the same.
func (a *Assessment) describeFailure() (headline, summary string) {
	headline = "Failed"
	summary = a.Headline + ". " + a.Summary
	switch a.Verdict {
	case Accelerated, GPUOutsideSQL:
		headline = "Failed on the GPU"
		summary = a.Summary
	case Partial:
		headline = "Failed, partly on the GPU"
		summary = a.Summary
	case CPUOnly:
		headline = "Failed on the CPU"
		summary = a.Summary
	case NotStarted:
		if a.Fatal == nil {
			return "Failed: no task ever ran", a.Summary
		}
	case ScheduledOnly, Undecided:
	}
	return headline + ": " + a.WhyFailed(causeInHeadline), summary
}

const causeInHeadline = 60

// javaPackage is what stands before the name of a class that starts a text.
var javaPackage = lazy.Regexp(`^(?:Exception in thread "main" )?(?:[a-z]\w*\.)*([A-Z])`)

// WhyFailed names the root cause of a run that failed, or of its last work, with at most so much of the exception.
func (a *Assessment) WhyFailed(length int) string {
	e := a.Ending
	root := a.RootCause()
	switch {
	case e.Fatal != nil && root != nil && root.Entries == nil && root.Role != evidence.EndedProgram:
		return e.Fatal.Short() + " " + DescribeFailure(evidence.Thrown(root.Exception), length)
	case e.Fatal != nil:
		return e.Fatal.Short() + " " + DescribeFailure(e.Fatal.Failure, length)
	case root != nil:
		return root.Describe(length)
	}
	exit := human.Shorten(javaPackage().ReplaceAllString(e.Exit.Text, "$1"), length)
	switch {
	case e.CutShort != nil:
		return exit + ", in the middle of " + e.CutShort.Short()
	case e.Survived != nil:
		last := e.Survived[len(e.Survived)-1]
		return exit + ", after " + last.Short() + " " + DescribeFailure(last.Failure, length)
	case e.Traceback.Origin.Seen():
		return exit + ", after " + human.Shorten(e.Traceback.Text, length)
	}
	return exit
}

// DescribeFailure follows the name of the work that failed.
func DescribeFailure(f *evidence.Failure, length int) string {
	if f.Kind == evidence.OutOfGPUMemory {
		return "ran out of GPU memory"
	}
	cause := human.Shorten(javaPackage().ReplaceAllString(f.Cause.Text, "$1"), length)
	if f.Exception != nil && f.Exception.LostExecutor {
		return "lost its executor: " + cause
	}
	return "ended in " + cmp.Or(cause, "an error that is not on record")
}

// Describe says what the fault hit, with at most so much of the exception.
func (f *Fault) Describe(length int) string {
	cause := human.Shorten(javaPackage().ReplaceAllString(f.Cause.Text, "$1"), length)
	ended := " " + DescribeFailure(evidence.Thrown(f.Exception), length)
	switch {
	case f.LostExecutor && f.Standing != Fatal:
		return "an executor was lost: " + cause
	case f.Role == evidence.EndedProgram && f.Actor != evidence.InExecutor && (f.Standing == Overcome || f.MayBeCaught && f.Standing != Fatal):
		return "the program raised " + cause
	case f.Role == evidence.EndedProgram && f.Actor != evidence.InExecutor:
		return "the program" + ended
	case f.Role >= evidence.FailedJob:
		return "a job" + ended
	case f.Role == evidence.FailedTask:
		return human.Count(max(f.Tasks, 1), "task") + ended
	case f.Role == evidence.EndedExecutor, f.Standing == Fatal && f.Actor == evidence.InExecutor:
		return "an executor" + ended
	case f.Standing == Fatal:
		return "it" + ended
	case f.Actor == evidence.InExecutor:
		return "an executor's log has " + cause
	case f.Actor == evidence.InDriver:
		return "the driver's log has " + cause
	}
	return "the log has " + cause
}

// Short names the entry as "query 3".
func (e *Entry) Short() string {
	if e.Kind == StreamEntry || e.ID < 0 || e.Runs() > 1 {
		return e.String()
	}
	return fmt.Sprintf("%s %d", e.Kind, e.ID)
}
