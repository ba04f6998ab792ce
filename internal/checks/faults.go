package checks

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

// A failureKind is a known cause of failures after the start, told by the exception in any source.
type failureKind struct {
	code        string
	title       string
	explanation string
	// severity, if set, takes the place of the usual words.
	severity    string
	followsFrom []string
	// extends says that the code is that of another check, which calls faultFindings itself.
	extends  bool
	symptoms symptoms
	// describe, unless nil, takes the place of what the symptoms say. It need not quote the innermost cause.
	describe func(*verdict.Assessment, *verdict.Fault) (message string, steps fix.Steps, facts []evidence.Fact)
	// evenIfNoted makes a warning of an error that was only logged.
	evenIfNoted bool
	// fromConf finds it where no fault shows it. It may be nil.
	fromConf func(*verdict.Assessment) []Finding
}

// failureChecks has a check for each kind that is not part of another.
func failureChecks() []*Check {
	var all []*Check
	for _, kind := range failureKinds {
		if kind.extends {
			continue
		}
		check := &Check{
			Code:        kind.code,
			Title:       kind.title,
			Severity:    cmp.Or(kind.severity, "error; warning for a failure that the job got past"),
			FollowsFrom: kind.followsFrom,
			Explanation: kind.explanation,
			Needs:       needsAny,
			Run:         kind.run,
		}
		if kind.fromConf != nil {
			check.Needs = needsConfOrLog
		}
		all = append(all, check)
	}
	return all
}

func (k failureKind) run(a *verdict.Assessment) []Finding {
	found := faultFindings(a, k.code)
	if found == nil && k.fromConf != nil {
		return k.fromConf(a)
	}
	return found
}

// kindOf is nil for a fault of no known kind.
func kindOf(a *verdict.Assessment, fault *verdict.Fault) *failureKind {
	for i := range failureKinds {
		if failureKinds[i].symptoms.matches(a, fault) {
			return &failureKinds[i]
		}
	}
	return nil
}

// faultFindings is one finding for all faults of a kind. It describes the gravest, and quotes the first few.
func faultFindings(a *verdict.Assessment, code string) []Finding {
	var found []Finding
	for _, fault := range a.Faults {
		kind := kindOf(a, fault)
		if kind == nil || kind.code != code || fault.Standing == verdict.Noted && !kind.evenIfNoted && !fault.IsLastWord {
			continue
		}
		if found == nil {
			found = kind.finding(a, fault)
		}
		f := &found[0]
		f.faults = append(f.faults, fault)
		if len(f.faults) <= failuresQuoted && !slices.Contains(f.Evidence, fault.Cause) {
			f.Evidence = append(f.Evidence, fault.Cause)
		}
	}
	return found
}

func (k failureKind) finding(a *verdict.Assessment, fault *verdict.Fault) []Finding {
	describe := k.describe
	if describe == nil {
		describe = k.symptoms.describe
	}
	message, steps, facts := describe(a, fault)
	severity := Error
	if fault.Standing < verdict.Unsettled {
		severity = Warning
	}
	if fault.Tasks > 1 {
		message += " (" + human.Count(fault.Tasks, "failed task") + ")"
	}
	facts = slices.DeleteFunc(slices.Compact(facts), func(f evidence.Fact) bool { return f.Text == fault.Cause.Text })
	found := newFinding(severity, message, steps, slices.Insert(facts, 0, fault.Cause)...)
	found[0].urgent = true
	found[0].entries = fault.Entries
	found[0].stages = fault.Stages
	return found
}

// explains reports whether a finding accounts for a fault: by its kind, or by quoting one of its lines.
func (f Finding) explains(fault *verdict.Fault) bool {
	quotes := func(fact evidence.Fact) bool {
		isLine := func(message string) bool {
			return strings.Contains(message, fact.Text) || len(message) >= shortestLine && strings.Contains(fact.Text, message)
		}
		return fact.Origin.Line > 0 && fact.Origin == fault.Cause.Origin || len(fact.Text) >= shortestLine && slices.ContainsFunc(fault.Messages, isLine)
	}
	switch {
	case f.Severity == Info:
		return false
	case slices.Contains(f.faults, fault), fault.Root != nil && f.explains(fault.Root):
		return true
	case f.Code == "gpu-oom":
		return evidence.Thrown(fault.Exception).Kind == evidence.OutOfGPUMemory
	// The driver sees only that an executor is gone, whatever kept it from starting.
	case f.Code == "executor-crash-loop" && fault.Role == evidence.EndedExecutor, fault.LostExecutor && slices.Contains(startFailureCodes(), f.Code):
		return true
	}
	return slices.ContainsFunc(f.Evidence, quotes)
}

// shortestLine is the least of a text that shows it to be a quote of another.
const shortestLine = 25
