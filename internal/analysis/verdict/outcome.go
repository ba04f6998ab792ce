package verdict

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/analysis/plan"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
)

// JobOutcome says whether the application worked, wherever it ran.
type JobOutcome string

// The outcomes.
const (
	Succeeded      JobOutcome = "succeeded"
	Running        JobOutcome = "running"
	OutcomeUnknown JobOutcome = "unknown"
	Failed         JobOutcome = "failed"
)

// Ending is how the selected part ended.
type Ending struct {
	Outcome JobOutcome
	// Exit is what was seen of the driver's end.
	Exit evidence.Exit
	// Fatal is the last work, where that failed and nothing shows that the application went on.
	Fatal *Attempt
	// FatalOutside is such work that ended the application, but is not in the selected part.
	FatalOutside *Attempt
	// CutShort is the last work, where Spark was shut down under it.
	CutShort *Entry
	// Death is the error in which a driver's log shows its program, or its last job, to have ended.
	Death *evidence.Error
	// Traceback is one after which the driver log has more output, but no job. The program may have died of it, or only printed it.
	Traceback evidence.Fact
	// Cancelled says that its platform stopped the job, and Pending that it has yet to see the end of one whose log has ended.
	Cancelled, Pending bool
	// Survived is the other work that failed.
	Survived []*Entry
	// doubtOnRun says why the selected work may not be all of a platform's run.
	doubtOnRun string
}

// An Attempt is the latest run of an entry.
type Attempt struct {
	*Entry
	Failure    *evidence.Failure
	start, end evidence.Millis
}

// witnessedEnding has the driver's exit, and what the job's platform says.
func (a *Assessment) witnessedEnding() Ending {
	end := Ending{Exit: a.exit()}
	if job := a.App.Submission; job != nil {
		end.Cancelled = job.Cancelled
		end.doubtOnRun = job.Doubt
		end.Pending = job.State.Active() && a.App.Ended && !end.Exit.Succeeded()
	}
	return end
}

func (a *Assessment) ending(logged []loggedError) Ending {
	end := a.witnessedEnding()
	// A script can hide how its program ended, as a pipe to tee does.
	death := a.death(logged)
	if death != nil && (!end.Exit.Succeeded() || end.Exit.OfScript && death.Role == evidence.EndedProgram) {
		end.Death = death
		if end.Exit.Succeeded() {
			end.Exit = evidence.Exit{}
		}
	}
	last := a.lastWork(a.Entries)
	switch {
	case last.Failure == nil, end.Exit.Succeeded():
	case last.Failure.IsError():
		end.Fatal = &last
	case last.Failure.Kind == evidence.ShutDown:
		end.CutShort = last.Entry
	}
	for _, e := range a.Entries {
		if e.Failure.IsError() && (end.Fatal == nil || end.Fatal.Entry != e) {
			end.Survived = append(end.Survived, e)
		}
	}
	switch {
	case end.Exit.Succeeded(), end.Fatal != nil, end.Death != nil:
	case !a.Selected:
		end.Traceback = doubtful(logged)
	case a.App.Ended:
		if ofAll := a.lastWork(a.all); ofAll.Failure.IsError() {
			end.FatalOutside = &ofAll
		}
	}
	end.Outcome = a.outcome(end, last.start)
	if a.App.SubmittedWork() != nil {
		end.Outcome = outcomeOfRun(a.App.Submission)
		end.doubtOnRun = cmp.Or(end.doubtOnRun, a.lackOfRun())
	}
	return end
}

func (a *Assessment) outcome(end Ending, lastStart evidence.Millis) JobOutcome {
	app := a.App
	// Where events are missing after it, the last work on record may not be the last.
	settled := a.PartIsWhole() || app.Ended && !app.Damaged && app.GapUntil <= lastStart
	switch {
	case end.Exit.Failed, end.Fatal != nil && settled, end.Death != nil && !app.InCluster().State.Active():
		return Failed
	case end.Exit.Succeeded(), settled && end.Doubt() == "" && a.Verdict != NotStarted:
		return Succeeded
	case end.Pending, !app.Ended && (app.Live || app.InCluster().State.Active()):
		return Running
	}
	return OutcomeUnknown
}

// exit weighs the witnesses of the driver's end. One that saw a failure outweighs the others, as a script can hide it.
func (a *Assessment) exit() evidence.Exit {
	app := a.App
	if app.SubmittedWork() != nil {
		return app.Submission.Exit
	}
	if app.Exit.Failed {
		return app.Exit
	}
	inCluster := a.exitInCluster()
	if inCluster.Failed {
		return inCluster
	}
	if fact := a.startFailure(); fact.Origin.Seen() {
		return evidence.Exit{Failed: true, Fact: fact}
	}
	// A log can hold an earlier attempt too, which YARN's word on the last one outweighs.
	return cmp.Or(inCluster, a.loggedFailure(), app.Exit, a.loggedSuccess())
}

func (a *Assessment) exitInCluster() evidence.Exit {
	app := a.App
	inCluster := a.App.InCluster()
	isLater := func(attempt string) bool { return evidence.CompareIDs(attempt, app.Attempt) > 0 }
	switch {
	case app.Submission != nil && app.Submission.Exit.Origin.Seen():
		return app.Submission.Exit
	case inCluster.State == evidence.Aborted:
		text := "its cluster manager lists it as failed"
		if inCluster.Diagnostics != "" {
			text += ": " + inCluster.Diagnostics
		}
		return evidence.Exit{Failed: true, Fact: evidence.Fact{Text: text, Origin: inCluster.Origin}}
	// In client mode YARN does not see the driver, and reports a success however that ends.
	case inCluster.Succeeded && app.Conf().Is("spark.submit.deployMode", "cluster") && !slices.ContainsFunc(app.OtherAttempts, isLater):
		return evidence.Exit{Fact: evidence.Fact{Text: "YARN lists it as succeeded", Origin: inCluster.Origin}}
	}
	return evidence.Exit{}
}

// startFailure is what kept Spark from starting. One that only kills executors is final once the application has ended.
func (a *Assessment) startFailure() evidence.Fact {
	if a.Verdict != NotStarted {
		return evidence.Fact{}
	}
	if fact, failed := a.App.Sign(evidence.ContextFailed); failed {
		return cmp.Or(a.Plugin.Failure, fact)
	}
	if a.App.Ended || a.App.Shows(evidence.Stopped) && !a.App.Live {
		return a.Plugin.Failure
	}
	return evidence.Fact{}
}

func (a *Assessment) loggedSuccess() evidence.Exit {
	fact, _ := a.App.Sign(evidence.RunSucceeded)
	return evidence.Exit{Fact: fact, OfScript: strings.HasSuffix(fact.Text, evidence.ByScript)}
}

func (a *Assessment) loggedFailure() evidence.Exit {
	for _, log := range a.App.Logs {
		if log.Kind == evidence.ExecutorLog {
			continue
		}
		fact := log.Signs[evidence.DriverFailed]
		// A driver quotes the log of an executor that it has lost. spark-submit dies of a refusal of the driver's pod.
		if !log.Has(evidence.ExecutorLost) && (log.Kind == evidence.DriverLog || log.Has(evidence.PodRefused)) {
			fact = cmp.Or(log.Signs[evidence.MainThrew], fact)
		}
		if fact.Origin.Seen() && !a.App.Live {
			fact.Text = strings.TrimPrefix(fact.Text, evidence.RunPrefix)
			return evidence.Exit{Failed: true, Fact: fact}
		}
	}
	return evidence.Exit{}
}

// lastWork is the last to begin, but for work that was called off while other work failed. It is zero if there is none.
func (a *Assessment) lastWork(entries []*Entry) Attempt {
	var last, calledOff Attempt
	// Going backwards, the plans of few entries need a look.
	for _, e := range slices.Backward(entries) {
		run := a.lastAttempt(e)
		latest := &last
		if run.Failure != nil && !run.Failure.IsError() {
			latest = &calledOff
		}
		if (latest.Entry == nil || run.start > latest.start) && !e.isHousekeeping() {
			*latest = run
		}
	}
	if calledOff.Entry == nil || calledOff.start < last.start || last.Failure != nil && calledOff.start < last.end {
		return last
	}
	return calledOff
}

func (a *Assessment) lastAttempt(e *Entry) Attempt {
	run := Attempt{Entry: e, Failure: e.Failure}
	run.start, run.end = e.Merged.Last(e.Start, e.End)
	if e.Kind != StreamEntry {
		return run
	}
	// A stream runs beside other work, so its failure counts from when it came.
	if run.Failure = a.streamFailure(e); run.Failure != nil {
		run.start = e.End
	}
	return run
}

// streamFailure is nil for a stream that was stopped, which is how streams end, or that was started again.
func (a *Assessment) streamFailure(e *Entry) *evidence.Failure {
	var latest evidence.Millis
	var failure *evidence.Failure
	for _, q := range e.Queries {
		if start, _ := q.Merged.Last(q.Start, q.End); q.Root == q && start >= latest {
			latest = start
			failure = q.Failure
		}
	}
	if end, ended := a.App.StreamEnds[e.Stream]; ended && (end.Failure == nil || !failure.IsError()) {
		failure = end.Failure
	}
	if !failure.IsError() {
		return nil
	}
	return failure
}

// isHousekeeping is true of a catalog command and of Delta Lake's bookkeeping. Programs clean up after a failure too.
func (e *Entry) isHousekeeping() bool {
	queries := e.Distinct()
	// A command that wraps others is not among those, and can fail after only a catalog command has run in it.
	if e.Failure != nil {
		queries = e.Queries
	}
	if e.Kind != QueryEntry || len(queries) == 0 {
		return false
	}
	return !slices.ContainsFunc(queries, func(q *evidence.Query) bool {
		return q.Plan == nil || !plan.IsCatalogCommand(q.Plan) && (e.Failure != nil || !plan.IsDeltaMetadata(plan.Operators(q.Plan)))
	})
}

// failure prefers a job's account, which has the task's whole exception.
func (e *Entry) failure(app *evidence.App) *evidence.Failure {
	var failure *evidence.Failure
	for _, job := range e.Jobs {
		if job.Failure.IsError() || e.Kind == JobEntry {
			failure = evidence.WorseFailure(failure, job.Failure)
		}
		if app.Ended && job.End == 0 && (job.Query == nil || job.Query.End == 0) {
			failure = evidence.WorseFailure(failure, &evidence.Failure{Kind: evidence.ShutDown})
		}
	}
	for _, q := range e.Queries {
		failure = evidence.WorseFailure(failure, q.Failure)
	}
	if e.Kind != StreamEntry {
		return failure
	}
	if failure = evidence.WorseFailure(failure, app.StreamEnds[e.Stream].Failure); failure.IsError() {
		return failure
	}
	return nil
}
