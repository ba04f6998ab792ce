// Package checks finds out why an application did not use its GPUs, and what to change. A check is a value in one
// table, which feeds the run, `gpudoctor explain` and docs/reference/checks.md. Checks report, and never print.
//
// Each check has a file that is named for its code. The other files hold what several of them share.
package checks

import (
	"cmp"
	"slices"
	"sync"

	"github.com/gpudoctor/gpudoctor/internal/analysis/timing"
	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
)

// Severity says how much a finding matters.
type Severity string

// The severities.
const (
	// Error is for a job that cannot start, fails, or cannot do what the user asked for.
	Error Severity = "error"
	// Warning is for measurable waste, or a likely failure.
	Warning Severity = "warning"
	// Info is worth knowing, and may be deliberate.
	Info Severity = "info"
)

// Compare puts the graver first.
func (s Severity) Compare(other Severity) int { return other.rank() - s.rank() }

func (s Severity) rank() int { return slices.Index([]Severity{Info, Warning, Error}, s) }

// Finding is one thing that a check found.
type Finding struct {
	Code     string
	Severity Severity
	// Message stands alone, in the user's terms and with their numbers.
	Message  string
	Evidence []evidence.Fact
	// Steps are the fix, with whatever would fail next.
	Steps fix.Steps
	// Expression is Catalyst's class of the function that it blames, as policies name it.
	Expression string
	// Fallback is nil unless it is about work that the plugin leaves on the CPU, and should not.
	Fallback *Fallback
	// Share is the percentage of task time that it concerns, where that is known.
	Share *float64
	// Saves is the most wall time that curing it gains, where a replay can tell.
	Saves *evidence.Millis
	// IdleGPUTime is the part of the idle GPU time that it explains, and no other finding does.
	IdleGPUTime evidence.Millis
	// Weight ranks it among those of its severity, the heaviest first.
	Weight evidence.Millis
	// Subject is the application that a finding on a cluster is about, if it is about one.
	Subject string
	// CausedBy is the code of the finding that this one follows from.
	CausedBy string
	// Where is set by locate.
	Where Where
	// follows, unless nil, picks its cause in the place of its check's FollowsFrom.
	follows func(cause Finding) bool

	// stages and entries are work that it is about, and calls the functions in it that it blames.
	stages  []*verdict.Stage
	entries []*verdict.Entry
	calls   []evidence.Call
	// faults are the errors that it accounts for.
	faults []*verdict.Fault

	// cost gives it its Saves. It becomes a warning if that is warnsFrom percent of the time for which tasks ran.
	cost      taskCost
	warnsFrom float64
	// gain, unless nil, is the percentage that ranks it in the place of Share.
	gain *float64
	// idleDuring are the times whose idle GPUs it explains. A minor finding is shown only for their sake.
	idleDuring []evidence.Intervals
	minor      bool
	// urgent says that more than time is at stake, and costsOnlyGPUTime that curing it need save no wall time.
	urgent, costsOnlyGPUTime bool
	// isAlternative says that its steps and those of its cause must not both be taken.
	isAlternative bool
	// onlyAlone says that it adds nothing to a finding that it follows from.
	onlyAlone bool
}

// Check looks for one kind of fault.
type Check struct {
	Code  string
	Title string
	// Severity says in words when a finding has which.
	Severity string
	// Explanation is plain text, with blank lines between its paragraphs.
	Explanation string
	Needs       Need
	// FollowsFrom lists the codes whose findings explain this one's.
	FollowsFrom []string
	// A check has any of Run or OnTime, OnCluster and OnHost. One on a cluster is part of an application's report too if it is ForApp.
	Run func(*verdict.Assessment) []Finding
	// OnTime is for a check that needs the events, and to know where the time went.
	OnTime    func(*verdict.Assessment, *timing.Timing) []Finding
	OnCluster func(*evidence.Cluster) []Finding
	ForApp    bool
	// OnHost is for `gpudoctor node`.
	OnHost func(*evidence.Host) []Finding
	// OnBaseline is for a run beside a CPU run.
	OnBaseline func(Comparison) []Finding
}

// Need is evidence without which a check is skipped.
type Need struct {
	What string
	Met  func(*evidence.App) bool
}

var (
	needsEvents    = Need{What: "the event log", Met: func(app *evidence.App) bool { return app.HasEvents }}
	needsConf      = Need{What: "the event log or --properties-file", Met: func(app *evidence.App) bool { return app.Conf() != nil }}
	needsEnv       = Need{What: "the event log", Met: func(app *evidence.App) bool { return app.Env != nil }}
	needsLog       = Need{What: "a driver or executor log", Met: func(app *evidence.App) bool { return len(app.Logs) > 0 }}
	needsCluster   = Need{What: "--master or --yarn", Met: func(app *evidence.App) bool { return app.Cluster != nil }}
	needsConfOrLog = Need{What: "any log, or --properties-file", Met: func(app *evidence.App) bool {
		return app.Conf() != nil || app.HasEvents || len(app.Logs) > 0 || app.Cluster != nil
	}}
	needsAny = Need{What: "any log", Met: func(app *evidence.App) bool { return app.HasEvents || len(app.Logs) > 0 || needsPods.Met(app) }}
)

// All returns every check, causes before their consequences.
func All() []*Check {
	ofConfiguration := []*Check{
		submitSyntax,
		optionAfterApplication,
		confMisspelled,
		classpathSeparator,
	}
	others := []*Check{
		pluginNotConfigured,
		pluginNotLoaded,
		pluginDisabled,
		pluginExplainOnly,
		photonEnabled,
		confOverridden,
		resourceNameMismatch,
		invalidGPUAmount,
		localModeGPURequest,
		discoveryInvalid,
		migMultiple,
		profileRefused,
		quotaExceeded,
		podCannotStart,
		podUnschedulable,
		executorCrashLoop,
		resourcesUnsatisfiable,
		memoryOvercommitted,
		taskSlots,
		profileNotEnforced,
		gpuStranded,
		barrierSlots,
		trainingSharesGPU,
		barrierStalled,
		taskImbalance,
		clusterUnbalanced,
		slowStart,
		fileListing,
		fewTasks,
		taskSkew,
		gpuOOM,
		gpuSpill,
		semaphoreWait,
		inputBound,
		shuffleBound,
		tinyTasks,
		tableFormatUnsupported,
		cpuFallback,
		cpuBridge,
		transitionChurn,
		rddWorkload,
		libraryCPUFallback,
		libraryGPUPossible,
		gpuHeldIdle,
		driverBound,
		tooManyGPUs,
		cpuBound,
		gpuSlower,
		gpuHealth,
		gpuWrongDevice,
		gpuDoubleBooked,
		gpuIdle,
		discoveryOverridesAmount,
	}
	return slices.Concat(ofConfiguration, startFailures(setupFailures), failureChecks(), startFailures(deviceFailures), others, []*Check{jobFailed})
}

// Find returns the check with a code, or nil.
func Find(code string) *Check {
	for _, check := range All() {
		if check.Code == code {
			return check
		}
	}
	return nil
}

// Skipped is a check that lacked its evidence.
type Skipped struct {
	Code  string `json:"code"`
	Needs string `json:"needs"`
}

// Run runs the checks on an application. The findings come gravest first, and then by wall time. The timing is nil
// where there are no events.
func Run(a *verdict.Assessment, t *timing.Timing) (findings []Finding, skipped []Skipped) {
	var due []*Check
	for _, check := range All() {
		switch {
		case check.Run == nil && check.OnTime == nil && !check.ForApp:
		case !check.Needs.Met(a.App):
			skipped = append(skipped, Skipped{Code: check.Code, Needs: check.Needs.What})
		default:
			due = append(due, check)
		}
	}
	var minor []Finding
	for i, found := range runSideBySide(due, a, t) {
		check := due[i]
		for _, f := range found {
			if f.minor {
				f.Code = check.Code
				minor = append(minor, f)
			}
		}
		findings = check.add(findings, slices.DeleteFunc(found, func(f Finding) bool { return f.minor }))
	}
	findings = ranked(explainIdleTime(a, findings, minor), a, t)
	locate(findings, a)
	return inSubmittedForm(findings, a.App.InCluster()), skipped
}

// runSideBySide returns each check's findings. A check only reads the assessment and the timing.
func runSideBySide(due []*Check, a *verdict.Assessment, t *timing.Timing) [][]Finding {
	found := make([][]Finding, len(due))
	run := func(i int) {
		found[i] = due[i].onApp(a, t)
		setSavings(found[i], t)
	}
	panicked := make([]bool, len(due))
	var running sync.WaitGroup
	for i := range due {
		running.Go(func() {
			defer func() { panicked[i] = recover() != nil }()
			run(i)
		})
	}
	running.Wait()
	// A panic belongs on the caller's goroutine, where the terminal can be given back.
	for i := range due {
		if panicked[i] {
			run(i)
		}
	}
	return found
}

// onApp prefers what the cluster says, which is more exact than the application's own account of the same fault.
func (c *Check) onApp(a *verdict.Assessment, t *timing.Timing) (found []Finding) {
	if c.ForApp && a.App.Cluster != nil {
		found = c.OnCluster(a.App.Cluster)
	}
	if found == nil && c.Run != nil {
		found = c.Run(a)
	}
	if found == nil && c.OnTime != nil {
		found = c.OnTime(a, t)
	}
	return found
}

// RunOnCluster runs the checks on a cluster and its applications.
func RunOnCluster(c *evidence.Cluster) (findings []Finding) {
	for _, check := range All() {
		if check.OnCluster != nil {
			findings = check.add(findings, check.OnCluster(c))
		}
	}
	return ranked(findings, nil, nil)
}

// RunOnHost runs the checks on one machine.
func RunOnHost(h *evidence.Host) (findings []Finding) {
	for _, check := range All() {
		if check.OnHost != nil {
			findings = check.add(findings, check.OnHost(h))
		}
	}
	return ranked(findings, nil, nil)
}

// add appends the check's findings to the earlier ones, among which it looks for their causes.
func (c *Check) add(earlier, found []Finding) []Finding {
	for i := range found {
		f := &found[i]
		f.Code = c.Code
		for _, cause := range earlier {
			// Folding a finding under a mere note would hide it.
			explains := slices.Contains(c.FollowsFrom, cause.Code) && (cause.Severity != Info || f.Severity == Info)
			if f.follows != nil {
				explains = f.follows(cause)
			}
			if f.CausedBy == "" && explains && (cause.Subject == "" || cause.Subject == f.Subject) {
				f.CausedBy = cmp.Or(cause.CausedBy, cause.Code)
			}
		}
		if f.isAlternative && f.CausedBy != "" {
			f.Steps = fix.Intro("Or else pay for fewer GPUs:", f.Steps.Optional())
		}
	}
	return append(earlier, slices.DeleteFunc(found, func(f Finding) bool { return f.onlyAlone && f.CausedBy != "" })...)
}

// newFinding is a check's result of a single finding. It drops evidence that was not seen.
func newFinding(severity Severity, message string, steps fix.Steps, facts ...evidence.Fact) []Finding {
	facts = slices.DeleteFunc(facts, func(f evidence.Fact) bool { return !f.Origin.Seen() })
	return []Finding{{Severity: severity, Message: message, Steps: steps, Evidence: facts}}
}
