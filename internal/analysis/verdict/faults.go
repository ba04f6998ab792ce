package verdict

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// Standing says what came of an error.
type Standing uint8

// The standings, from the least grave.
const (
	// Noted is an error that was only logged, and that no work is known to have failed of.
	Noted Standing = iota
	// Overcome is a failure that the run got past.
	Overcome
	// Unsettled is a failure after which the record shows neither that the run went on, nor that it ended.
	Unsettled
	// Fatal is what the run, or its last work, failed of.
	Fatal
)

// A Fault is one cause of errors, with all its repeats in all sources.
type Fault struct {
	*evidence.Exception
	Standing Standing
	Actor    evidence.Actor
	Role     evidence.ErrorRole
	// Tasks counts the attempts of tasks that failed of it.
	Tasks int
	// First and Last are when it came, or zero.
	First, Last evidence.Millis
	// Entries and Stages are the work that it hit, which only Spark's own record tells.
	Entries []*Entry
	Stages  []*Stage
	// Occurrences are the repeats of its tasks' failures that Spark's own record has.
	Occurrences []evidence.Occurrence
	// IsLastWord says that it was only logged, at a lesser level, but that nothing shows its process to have gone on.
	IsLastWord bool
	// MayBeCaught says that its latest traceback may as well have been logged as have ended the program.
	MayBeCaught bool
	// Root is the fault of which this one is only a symptom, or nil.
	Root *Fault

	// tasks counts the failed attempts by who reported them, as the same attempt is in up to three sources.
	tasks        [evidence.InExecutor + 1]int
	seenByDriver bool
}

// symptom is how work fails when an executor, a Python worker or the JVM has died of something else.
var symptom = lazy.Regexp(`FetchFailed|Missing an output location|Python worker exited unexpectedly|^java\.io\.EOFException$|` +
	`Connection (?:refused|reset|from \S+ closed)|Failed to connect to|ExecutorDeadException|Py4JNetworkError|Py4JError: |Answer from Java side is empty|` +
	`SparkContext (?:was|has been) shut ?down|on a stopped SparkContext|Master removed our application|Max number of executor failures|` +
	`ChildFailedError|TorchDistributor failed during|Command \[.* failed with return code|Horovod detected that|XGBoostModel training failed|` +
	`finished with failed status|Stage failed because barrier task|^` + evidence.CutOff + `|` +
	`times; aborting job|SparkUserAppException|Could not initialize class|^org\.apache\.spark\.SparkException: Job aborted\.?$`)

// IsSymptom reports whether it is the kind of error that another one leaves behind.
func (f *Fault) IsSymptom() bool { return f.LostExecutor || symptom().MatchString(f.Cause.Text) }

// faultSet groups errors by their cause.
type faultSet struct {
	list  []*Fault
	byKey map[string]*Fault
}

func (s *faultSet) find(e *evidence.Exception) *Fault {
	return cmp.Or(s.byKey[e.Key()], s.byKey[e.PlaceKey()])
}

// add returns the fault of an exception, which keeps the fullest account of it.
func (s *faultSet) add(e *evidence.Exception, role evidence.ErrorRole, actor evidence.Actor, standing Standing) *Fault {
	f := s.find(e)
	if f == nil {
		f = &Fault{Exception: e}
		s.list = append(s.list, f)
	}
	s.byKey[e.Key()] = f
	s.byKey[e.PlaceKey()] = f
	if standing > f.Standing && len(e.Frames) > 0 || len(f.Frames) == 0 && (len(e.Frames) > 0 || len(e.Messages) > len(f.Messages)) {
		f.Exception = e
	}
	f.Role = max(f.Role, role)
	f.Actor = max(f.Actor, actor)
	f.Standing = max(f.Standing, standing)
	return f
}

func (f *Fault) noteTimes(first, last evidence.Millis) {
	if first != 0 {
		f.First = min(cmp.Or(f.First, first), first)
		f.Last = max(f.Last, last)
	}
}

// faults gathers the errors of the selected part. The ending says which of them the run died of.
func (a *Assessment) faults(logged []loggedError) []*Fault {
	s := &faultSet{byKey: map[string]*Fault{}}
	a.addFailedWork(s)
	a.addFailedTasks(s)
	a.addKilledPods(s)
	a.addLostExecutors(s)
	for _, ofExecutors := range []bool{false, true} {
		for _, e := range logged {
			if (e.log.Kind == evidence.ExecutorLog) == ofExecutors {
				a.addLoggedError(s, e)
			}
		}
	}
	for _, f := range s.list {
		f.Tasks = slices.Max(f.tasks[:])
	}
	a.blameExit(s.list)
	findRoots(s.list)
	slices.SortStableFunc(s.list, graverFirst)
	return s.list[:min(len(s.list), maxFaults)]
}

// maxFaults is how many are classified, from the gravest.
const maxFaults = 500

func graverFirst(x, y *Fault) int {
	rank := func(f *Fault) int {
		if f.IsSymptom() {
			return 0
		}
		return 1
	}
	return cmp.Or(cmp.Compare(y.Standing, x.Standing), rank(y)-rank(x), cmp.Compare(y.Role, x.Role))
}

func (a *Assessment) addFailedWork(s *faultSet) {
	add := func(e *Entry, failure *evidence.Failure, standing Standing) {
		if failure.Exception == nil || failure.Cause.Text == "" {
			return
		}
		var actor evidence.Actor
		if failure.Exception.Has("ost recent failure") {
			actor = evidence.InExecutor
		}
		f := s.add(failure.Exception, evidence.FailedJob, actor, standing)
		f.Entries = append(f.Entries, e)
		f.noteTimes(e.End, e.End)
	}
	if a.Fatal != nil {
		add(a.Fatal.Entry, a.Fatal.Failure, Fatal)
	}
	for _, e := range a.Survived {
		add(e, e.Failure, Overcome)
	}
}

// addFailedTasks takes a task's failure as overcome, unless its stage was left undone by the work that the run died in.
func (a *Assessment) addFailedTasks(s *faultSet) {
	errors := a.App.TaskErrors
	if len(errors) == 0 {
		return
	}
	stages := map[int]*Stage{}
	for _, stage := range a.Stages {
		stages[stage.ID] = stage
	}
	undone := map[*Stage]bool{}
	if a.Fatal != nil {
		for _, stage := range a.Fatal.Stages {
			undone[stage] = !stage.Done
		}
	}
	for _, e := range errors {
		for _, o := range e.Occurrences {
			stage := stages[o.Stage]
			if a.Selected && (stage == nil || o.Last < a.since) {
				continue
			}
			standing := Overcome
			if undone[stage] {
				standing = Unsettled
			}
			f := s.add(e.Exception, e.Role, e.Actor, standing)
			f.tasks[0] += o.Count
			f.Occurrences = append(f.Occurrences, o)
			f.noteTimes(o.First, o.Last)
			if stage != nil && !slices.Contains(f.Stages, stage) {
				f.Stages = append(f.Stages, stage)
			}
		}
	}
}

func (a *Assessment) addLostExecutors(s *faultSet) {
	var lost []*evidence.Executor
	for e := range maps.Values(a.App.Executors) {
		if e.Loss.Text != "" && evidence.IsFailure(e.Loss.Text) && a.covers(e.Removed, e.Removed) {
			lost = append(lost, e)
		}
	}
	slices.SortFunc(lost, func(x, y *evidence.Executor) int {
		return cmp.Or(cmp.Compare(x.Removed, y.Removed), cmp.Compare(x.ID, y.ID))
	})
	for _, e := range lost {
		exception := &evidence.Exception{Cause: e.Loss, Messages: []string{e.Loss.Text}, LostExecutor: !javaException().MatchString(e.Loss.Text)}
		s.add(exception, evidence.EndedExecutor, evidence.InExecutor, Overcome).noteTimes(e.Removed, e.Removed)
	}
}

var javaException = lazy.Regexp(`^[\w.$]+(?:Exception|Error): `)

func (a *Assessment) addLoggedError(s *faultSet, e loggedError) {
	standing := a.standingOf(e)
	known := s.find(e.Exception)
	ofWork := e.Role == evidence.FailedJob || e.Role == evidence.FailedTask
	// Other work ran at the same time, and the record shows that this was not the selected work's.
	if known == nil && ofWork && a.App.HasEvents && a.Selected && a.PartIsWhole() {
		return
	}
	if known != nil && standing != Fatal && a.isBetterKnown(known, e.log) {
		standing = min(standing, known.Standing)
	}
	f := s.add(e.Exception, e.Role, e.Actor, standing)
	f.seenByDriver = f.seenByDriver || e.log.Kind == evidence.DriverLog && standing > Noted
	f.MayBeCaught = e.MayBeCaught
	f.IsLastWord = f.IsLastWord || standing == Noted && !e.Harmless && !a.wentOn(e)
	if e.Role == evidence.FailedTask {
		f.tasks[e.Witness] += e.count * (1 + e.log.Alike)
	}
	if known == nil || !a.App.HasEvents {
		f.noteTimes(e.first, e.last)
	}
}

// isBetterKnown reports whether another source has the last word on a fault: Spark's own record over any text log, and
// the driver's log over an executor's.
func (a *Assessment) isBetterKnown(f *Fault, log *evidence.Log) bool {
	return a.App.HasEvents && (a.Complete() || a.App.Live) || f.seenByDriver && log.Kind == evidence.ExecutorLog
}

// wentOn judges an error of a text log by what followed it there, and by what else is known of the run's end.
func (a *Assessment) wentOn(e loggedError) bool {
	// An executor cannot tell whether another made good its task. Its driver can.
	ofExecutor := e.log.Kind == evidence.ExecutorLog || e.Role == evidence.FailedTask || e.Role == evidence.EndedExecutor
	madeGood := ofExecutor && a.Outcome != Failed && a.driverEnded
	return e.followed == evidence.WorkFollows || a.Outcome == Succeeded || a.App.Live || madeGood
}

func (a *Assessment) standingOf(e loggedError) Standing {
	wentOn := a.wentOn(e)
	switch {
	case a.Death != nil && e.Error == a.Death:
		return Fatal
	case evidence.IsCancellation(e.Cause.Text) && !e.Has(evidence.StageFailure):
		return Noted
	case e.Role <= evidence.Uncaught && (wentOn || !e.Severe || e.Harmless), e.MayBeCaught && wentOn:
		return Noted
	case wentOn:
		return Overcome
	}
	return Unsettled
}

// blameExit gives a driver that is only known to have failed the last error that nothing settled.
func (a *Assessment) blameExit(faults []*Fault) {
	if a.Outcome != Failed || slices.ContainsFunc(faults, func(f *Fault) bool { return f.Standing == Fatal }) {
		return
	}
	var blamed *Fault
	for _, f := range faults {
		if f.Standing == Unsettled && (f.Role > evidence.Uncaught || f.Actor != evidence.InExecutor) && (blamed == nil || f.Role >= blamed.Role) {
			blamed = f
		}
	}
	if blamed != nil {
		blamed.Standing = Fatal
	}
}

// findRoots puts each symptom down to the error that an executor, or else the driver, died of beside it.
func findRoots(faults []*Fault) {
	var overcome, unsettled *Fault
	for _, f := range faults {
		switch {
		case !f.canBeRoot():
		case f.Standing == Overcome:
			overcome = likelierRoot(overcome, f)
		default:
			unsettled = likelierRoot(unsettled, f)
		}
	}
	for _, f := range faults {
		if f.Standing == Noted || !f.IsSymptom() {
			continue
		}
		// One executor's loss does not explain another's.
		if root := f.rootAmong(overcome, unsettled); root != nil && (!f.LostExecutor || !root.LostExecutor) {
			f.Root = root
		}
	}
	for _, f := range faults {
		if f.Root != nil {
			f.Root.Standing = max(f.Root.Standing, f.Standing)
		}
	}
}

// canBeRoot is true of what ends a process. A task's exception does not, unless it is the JVM's own.
func (f *Fault) canBeRoot() bool {
	if f.Standing == Noted || f.IsSymptom() {
		// An executor's loss is in turn the root of what failed for lack of it.
		return f.Standing != Noted && f.LostExecutor
	}
	return f.Role != evidence.FailedTask && f.Role != evidence.FailedJob || f.Has("SparkUncaughtExceptionHandler") || deadly().MatchString(f.Cause.Text)
}

// likelierRoot prefers an exception to a mere loss, and then the greater role. The first may be nil.
func likelierRoot(first, second *Fault) *Fault {
	if first == nil || first.LostExecutor && !second.LostExecutor || first.LostExecutor == second.LostExecutor && second.Role > first.Role {
		return second
	}
	return first
}

// rootAmong picks for a symptom between the root that the run got past and the one that it did not. Either may be nil.
func (f *Fault) rootAmong(overcome, unsettled *Fault) *Fault {
	switch {
	case f.Standing > Overcome && unsettled == nil && lostData().MatchString(f.Cause.Text):
		return overcome
	case f.Standing > Overcome:
		return unsettled
	// An executor that died of what then failed the job was lost before the job was.
	case f.LostExecutor && (overcome == nil || overcome.LostExecutor) && unsettled != nil && unsettled.First <= f.Last:
		return unsettled
	}
	return overcome
}

var (
	deadly   = lazy.Regexp(`OutOfMemoryError|CudaFatalException|UnsatisfiedLinkError|ExceptionInInitializerError|StackOverflowError`)
	lostData = lazy.Regexp(`FetchFailed|Missing an output location|ExecutorDeadException|Max number of executor failures`)
)

// RootCause is the fault that the run failed of, or nil.
func (a *Assessment) RootCause() *Fault {
	if len(a.Faults) > 0 && a.Faults[0].Standing == Fatal {
		return a.Faults[0]
	}
	return nil
}
