package checks

import (
	"slices"

	"github.com/gpudoctor/gpudoctor/internal/analysis/fallback"
	"github.com/gpudoctor/gpudoctor/internal/analysis/support"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

// LikelyCause starts the end of a message that is worked out from the plan's text. No gate looks at that part.
const LikelyCause = "; the likely cause is "

// withGuess adds to a finding, and leaves its severity and its costs as they are.
func withGuess(f Finding, guess fallback.Guess) Finding {
	if len(guess.Causes) == 0 {
		return f
	}
	var names []string
	var facts []evidence.Fact
	for _, cause := range guess.Causes {
		reason := cause.Reasons[0]
		subject := human.List(cause.Operators, 2)
		if calls := cause.Calls(); calls != nil {
			subject = human.List(calls, 2)
			names = append(names, calls...)
		} else {
			names = append(names, "that "+support.Why(reason))
		}
		facts = append(facts, evidence.Fact{Text: "likely, by the plan's text: " + subject + ": " + support.Why(reason), Origin: reason.Origin})
		f.calls = append(f.calls, callsOf(cause)...)
	}
	f.Message += LikelyCause + human.List(slices.Compact(names), 2)
	f.Fallback.Name = guess.Name()
	f.Fallback.Likely = true
	facts = firstFacts(facts)
	if len(guess.Unexplained) > 0 {
		facts = append(facts, evidence.Fact{Text: "the plan's text shows no cause in " + nameEntries(guess.Unexplained), Origin: facts[0].Origin})
	}
	f.Evidence = slices.Concat(facts, f.Evidence)
	f.Steps = fix.Join(guess.Cure, f.Steps)
	return f
}
