package checks

import (
	"fmt"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/analysis/fallback"
	"github.com/gpudoctor/gpudoctor/internal/analysis/plan"
	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

// An operator on the CPU matters from this percentage of task time, or this one of the time for which tasks ran.
const (
	fallbackShare     = 5
	fallbackWallShare = 10
)

// Fallback tells one cause from another, across applications.
type Fallback struct {
	Name      string
	Operators []string
	// Likely says that the Name is worked out from the plan's text.
	Likely bool
}

var cpuFallback = &Check{
	Code:     "cpu-fallback",
	Title:    "An operator stays on the CPU",
	Severity: fallbackSeverity,
	Explanation: `The plugin leaves on the CPU any operator that it cannot run, and copies the data there and back. One unsupported expression is enough to keep its whole operator there, and often its neighbours.

There is one finding for each cause. It names the function and its columns, and gives the setting, the rewrite or the release of the plugin that cures it, if one is known. The cause comes from the plugin's explain output, which is only in the driver log. Without that, the finding names the likely cause, from the plan's text and the plugin's tables of what it supports.

Findings are ranked by what curing one alone gains, which leaves out operators that have another cause too. That is the wall time of their stages, and the most that it can have cost: the stages do other work too. In explain-only mode it is plan coverage.

Delta Lake's metadata queries and its own code stay on the CPU on purpose, and raise no warning. The header read of a CSV file, the limit of a show() and catalog commands are not reported at all.`,
	Needs: needsAny,
	Run:   func(a *verdict.Assessment) []Finding { return fallbackFindings(a, fallback.Causes(a)) },
}

var fallbackSeverity = fmt.Sprintf("warning where its stages take %d%% of task time, or %d%% of the time for which tasks ran and %s, "+
	"or the cost is unknown and it is not a harmless kind; otherwise info. Always info in explain-only mode",
	fallbackShare, fallbackWallShare, human.Duration(leastSaving))

func fallbackFindings(a *verdict.Assessment, causes []*fallback.Cause) []Finding {
	var findings []Finding
	guesser := fallback.NewGuesser(a)
	for _, cause := range causes {
		findings = append(findings, withGuess(fallbackFinding(a, cause), guesser.Guess(cause)))
	}
	return findings
}

func fallbackFinding(a *verdict.Assessment, cause *fallback.Cause) Finding {
	explainOnly := a.Plugin.ExplainOnly.Origin.Seen()
	f := Finding{Severity: Info, Message: describeFallback(cause, explainOnly), Evidence: fallbackFacts(cause), Steps: cause.Cure(a)}
	if a.Hours != nil {
		f.idleDuring = []evidence.Intervals{onCPUOnly(cause.Stages)}
	}
	if cause.Harmless == "" {
		f.Fallback = &Fallback{Name: cause.Name(), Operators: cause.Operators}
	}
	f.entries = cause.Entries
	f.calls = callsOf(cause)
	if n := len(cause.Expressions); n > 0 {
		f.Expression = cause.Expressions[n-1].Class
	}
	if cause.Measured {
		measured := withShareOfStages([]Finding{f}, a, cause.Stages)[0]
		f.Share = measured.Share
		if !explainOnly {
			f.Message = measured.Message
		}
	}
	if explainOnly {
		return withCoverageGain(f, a.Predicted, cause)
	}
	if cause.Harmless != "" {
		return f
	}
	if f.Share != nil && *f.Share >= fallbackShare || f.Share == nil && !cause.ByDesign() {
		f.Severity = Warning
	}
	if len(cause.Stages) > 0 && len(cause.FreedStages) == 0 {
		f.gain = new(0.0)
	}
	f.cost = wholeStages(cause.FreedStages)
	f.warnsFrom = fallbackWallShare
	return f
}

func callsOf(cause *fallback.Cause) (calls []evidence.Call) {
	for _, call := range cause.Expressions {
		calls = append(calls, evidence.Call{Function: call.Function, Aliases: spark.AliasesOf(call.Function), Columns: call.Columns})
	}
	return calls
}

// withCoverageGain ranks a predicted fallback by plan coverage. The times of such a run are mostly the JVM warming up.
func withCoverageGain(f Finding, predicted *verdict.Predicted, cause *fallback.Cause) Finding {
	f.gain = new(0.0)
	if predicted == nil || predicted.Coverage() == nil || cause.Frees == 0 || cause.Harmless != "" {
		return f
	}
	cured := predicted.Counts
	freed := min(cause.Frees, cured.CPU)
	cured.GPU += freed
	cured.CPU -= freed
	f.gain = new(*cured.Coverage() - *predicted.Coverage())
	// The driver log alone does not show which operators would follow.
	if predicted.Queries != nil {
		f.Message += fmt.Sprintf(" (coverage %s, or %s once cured)", human.Percent(*predicted.Coverage()), human.Percent(*cured.Coverage()))
	}
	return f
}

func describeFallback(cause *fallback.Cause, would bool) string {
	verb := func(singular, plural string, subjects []string) string {
		switch {
		case would:
			return "would " + plural
		case len(subjects) > 1:
			return plural
		}
		return singular
	}
	subject := human.List(cause.Operators, 3)
	var calls []string
	for _, call := range cause.Expressions {
		calls = append(calls, call.Text)
	}
	switch {
	case cause.Harmless != "":
		return cause.Harmless + " on the CPU, as intended"
	case cause.Bridged:
		return fmt.Sprintf("%s %s %s on the CPU", subject, verb("evaluates", "evaluate", cause.Operators), human.List(bridgedNames(cause, calls), 2))
	case len(calls) > 0:
		named := human.List(calls, 2)
		// A UDF may have the name of a built-in function.
		if cause.Expressions[0].Class == "PythonUDF" {
			named = "The UDF " + named
		}
		return fmt.Sprintf("%s %s %s on the CPU", named, verb("keeps", "keep", calls), strings.Replace(subject, "An operator", "an operator", 1))
	}
	return fmt.Sprintf("%s %s on the CPU", subject, verb("stays", "stay", cause.Operators))
}

func bridgedNames(cause *fallback.Cause, calls []string) []string {
	switch {
	case len(calls) > 0:
		return calls
	case len(cause.Functions) > 0:
		return cause.Functions
	}
	return []string{"an expression"}
}

func fallbackFacts(cause *fallback.Cause) []evidence.Fact {
	var facts []evidence.Fact
	for _, reason := range cause.Reasons {
		facts = append(facts, evidence.Fact{Text: plan.ShortReason(reason), Origin: reason.Origin})
	}
	if len(cause.Shared) > 0 && len(facts) > 0 {
		shared := human.List(cause.Shared, 3) + " will stay on the CPU until the other causes there are cured too"
		facts = append(facts, evidence.Fact{Text: shared, Origin: facts[0].Origin})
	}
	if len(cause.Entries) > 0 {
		where := "in " + nameEntries(cause.Entries)
		if len(cause.Stages) > 0 {
			where += ", " + nameStages(cause.Stages)
		}
		facts = append(facts, evidence.Fact{Text: where, Origin: cause.Origin})
	}
	return facts
}

// isOnFallback reports whether the finding is about work that the plugin leaves on the CPU.
func (f Finding) isOnFallback() bool {
	return f.Code == cpuFallback.Code || f.Code == cpuBridge.Code || f.Code == tableFormatUnsupported.Code
}

// FirstFallback is the first work in which the finding's operators were on the CPU. It is nil for a finding on anything
// else, and for one that only a text log shows.
func (f Finding) FirstFallback() *verdict.Entry {
	if !f.isOnFallback() || len(f.entries) == 0 {
		return nil
	}
	return f.entries[0]
}
