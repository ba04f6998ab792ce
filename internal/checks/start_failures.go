package checks

import (
	"cmp"
	"slices"

	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
)

// A startFailure is a way in which the plugin fails to start, told by a line in a log.
type startFailure struct {
	code        string
	title       string
	explanation string
	signs       []evidence.Sign
	// genericSigns count only where no other row of the table has a cause.
	genericSigns []evidence.Sign
	// unless has the signs of another cause, which prints this one's lines too.
	unless []evidence.Sign
	// yields, unless nil, says that its line belongs to a fault that another check tells more of.
	yields func(*verdict.Assessment, evidence.Fact) bool
	steps  func(a *verdict.Assessment, line string) fix.Steps
	// facts adds to the line what other evidence shows. It may be nil.
	facts func(*verdict.Assessment) []evidence.Fact
	// fromConf finds it in a configuration with the plugin, where no log shows it. It may be nil.
	fromConf func(*verdict.Assessment) []Finding
	// needs, if set, takes the place of the usual evidence.
	needs       Need
	followsFrom []string
}

// constantFix is a fix that depends on nothing.
func constantFix(steps fix.Steps) func(*verdict.Assessment, string) fix.Steps {
	return func(*verdict.Assessment, string) fix.Steps { return steps }
}

// startFailureTable is in the order in which the checks run.
var startFailureTable = slices.Concat(setupFailures, deviceFailures)

var setupFailures = []startFailure{
	jarMissing,
	sparkVersionUnsupported,
	scalaMismatch,
	processorMismatch,
	jarDuplicate,
	kryoRegistrator,
	shuffleManagerMismatch,
	timezoneMismatch,
	multiGPUExecutor,
}

// deviceFailures are told by lines that a failureKind can explain.
var deviceFailures = []startFailure{
	cudaUnavailable,
	gpuMemoryTaken,
	pluginLoadFailed,
}

func startFailures(table []startFailure) []*Check {
	var all []*Check
	for _, failure := range table {
		check := &Check{
			Code:        failure.code,
			Title:       failure.title,
			Explanation: failure.explanation,
			Needs:       needsLog,
			Run:         failure.run,
			FollowsFrom: failure.followsFrom,
			Severity:    "error; warning where the plugin loaded and tasks ran all the same",
		}
		if failure.fromConf != nil {
			check.Needs = needsConfOrLog
			check.Severity += ", or where only the configuration shows that it may happen"
		}
		if failure.needs.Met != nil {
			check.Needs = failure.needs
		}
		all = append(all, check)
	}
	return all
}

func startFailureCodes() []string {
	var codes []string
	for _, failure := range startFailureTable {
		codes = append(codes, failure.code)
	}
	return codes
}

func (f startFailure) run(a *verdict.Assessment) []Finding {
	if a.App.Shows(f.unless...) {
		return nil
	}
	line := a.App.FirstSign(f.signs...)
	if !slices.ContainsFunc(startFailureTable, func(other startFailure) bool { return a.App.Shows(other.signs...) }) {
		line = cmp.Or(line, a.App.FirstSign(f.genericSigns...))
	}
	if a.Verdict != verdict.NotStarted && a.IsOutsidePart(line) {
		return nil
	}
	if !line.Origin.Seen() {
		if found := faultFindings(a, f.code); found != nil {
			return found
		}
		if f.fromConf != nil && a.Plugin.Configured.Origin.Seen() {
			return f.fromConf(a)
		}
		return nil
	}
	if f.yields != nil && f.yields(a, line) {
		return nil
	}
	facts := []evidence.Fact{line}
	if f.facts != nil {
		facts = append(facts, f.facts(a)...)
	}
	return newFinding(severityOfFailedStart(a), f.title, f.steps(a, line.Text), facts...)
}

// severityOfFailedStart allows for executors on which the plugin did start.
func severityOfFailedStart(a *verdict.Assessment) Severity {
	if pluginLoaded(a) && verdict.RanAnything(a.App) {
		return Warning
	}
	return Error
}
