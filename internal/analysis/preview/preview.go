// Package preview says from the log of a job without the plugin what the plugin would run, what not and why, and what
// cannot be told. It is a pure function of an assessment, and no verdict or gate depends on it.
package preview

import (
	"cmp"
	"slices"

	"github.com/gpudoctor/gpudoctor/internal/analysis/fallback"
	"github.com/gpudoctor/gpudoctor/internal/analysis/plan"
	"github.com/gpudoctor/gpudoctor/internal/analysis/support"
	"github.com/gpudoctor/gpudoctor/internal/analysis/timing"
	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
)

// Preview is where the selected part of an application would run.
type Preview struct {
	Release   support.Release
	Operators plan.Counts
	// Entries has the operators of each query or stream that has any.
	Entries []Entry
	// Refused are why operators would stay on the CPU, and Unsure why others cannot be told. Each cause's Frees is
	// how many operators have it, and the most come first.
	Refused, Unsure []*fallback.Cause
	// Movable is the most wall time that goes away if no stage takes any that has an operator which might run on the GPU.
	Movable evidence.Millis
	// Ceiling is how many times as fast it would then be. It is nil where the record cannot tell.
	Ceiling *float64
}

// Entry is the preview of one query or stream.
type Entry struct {
	*verdict.Entry
	Operators plan.Counts
}

// Of returns nil unless the application ran SQL without the plugin, and its plans' texts are on record. An empty
// release stands for the newest that runs on its Spark.
func Of(a *verdict.Assessment, t *timing.Timing, release support.Release) *Preview {
	if t == nil || a.Ladder.Loaded.Answer != verdict.No || a.Plugin.Proof.Origin.Seen() {
		return nil
	}
	return ofPlans(a, t, release)
}

func ofPlans(a *verdict.Assessment, t *timing.Timing, release support.Release) *Preview {
	p := &Preview{Release: cmp.Or(release, support.NewestFor(a.App.SparkVersion))}
	w := &walk{judge: support.NewJudge(a.App, p.Release), counts: map[*support.Ruling]*tally{}, stuck: map[*verdict.Stage]bool{}}
	for _, e := range a.Entries {
		if counts := w.entry(e); counts != (plan.Counts{}) {
			p.Entries = append(p.Entries, Entry{Entry: e, Operators: counts})
			p.Operators = p.Operators.Plus(counts)
		}
	}
	if !w.sawText {
		return nil
	}
	p.Refused, p.Unsure = w.causes()
	p.bound(a, t, w)
	return p
}

// bound sets Movable and Ceiling.
func (p *Preview) bound(a *verdict.Assessment, t *timing.Timing, w *walk) {
	p.Movable = t.SavedWithout(w.movable)
	if total := t.Wall.Total(); (a.Complete() || a.App.SubmittedWork() != nil && a.PartIsWhole()) && total > p.Movable {
		p.Ceiling = new(float64(total) / float64(total-p.Movable))
	}
}

// walk goes through the plans of one application.
type walk struct {
	judge   *support.Judge
	locator fallback.Locator
	walker  plan.Walker
	sawText bool
	tallies []*tally
	counts  map[*support.Ruling]*tally
	// stuck has the stages all of whose operators are sure to stay on the CPU.
	stuck map[*verdict.Stage]bool
}

// tally counts the operators that have one ruling.
type tally struct {
	*support.Ruling
	name      string
	operators int
}

func (w *walk) entry(e *verdict.Entry) (counts plan.Counts) {
	for _, q := range e.Distinct() {
		operators := w.walker.Operators(q.Plan)
		// The plugin leaves Delta Lake's own queries alone, and they are not the user's to change.
		if plan.IsDeltaMetadata(operators) {
			w.markStuck(q, e, operators, nil)
			continue
		}
		rulings := w.rule(q, operators)
		places := map[*plan.Operator]plan.Place{}
		var own plan.Counts
		for _, op := range operators {
			if ruling := rulings[op]; ruling != nil {
				places[op] = ruling.Place()
				own = own.Plus(oneOperator[ruling.Place()])
				w.count(ruling, op, e.Runs())
			}
		}
		if own.CPU > 0 {
			w.markStuck(q, e, operators, places)
		}
		counts = counts.Plus(own.Times(e.Runs()))
	}
	return counts
}

var oneOperator = map[plan.Place]plan.Counts{plan.GPU: {GPU: 1}, plan.CPU: {CPU: 1}, plan.Unknown: {Unknown: 1}}

func (w *walk) count(ruling *support.Ruling, op *plan.Operator, runs int) {
	if w.counts[ruling] == nil {
		w.counts[ruling] = &tally{Ruling: ruling, name: plan.NodeName(op.Node)}
		w.tallies = append(w.tallies, w.counts[ruling])
	}
	w.counts[ruling].operators += runs
}

// markStuck goes by a plan's fragments. One stage can fit several, and is stuck only if all of them are.
func (w *walk) markStuck(q *evidence.Query, e *verdict.Entry, operators []*plan.Operator, places map[*plan.Operator]plan.Place) {
	stages := slices.DeleteFunc(slices.Clone(e.Stages), func(s *verdict.Stage) bool { return s.Code == nil || s.Query() == nil })
	located := w.locator.Locate(q, operators, stages)
	mayMove := map[*fallback.StageGroup]bool{}
	for _, op := range operators {
		group := located.StagesOf(op)
		mayMove[group] = mayMove[group] || places[op] == plan.GPU || places[op] == plan.Unknown
	}
	stuck := map[*verdict.Stage]bool{}
	for group, moves := range mayMove {
		for _, stage := range group.Stages {
			before, seen := stuck[stage]
			stuck[stage] = (before || !seen) && !moves
		}
	}
	for stage, is := range stuck {
		w.stuck[stage] = is
	}
}

func (w *walk) movable(s *verdict.Stage) evidence.Millis {
	if s.Class != verdict.CPU && s.Class != verdict.Unclassified || w.stuck[s] {
		return 0
	}
	return s.Time()
}

func (w *walk) causes() (refused, unsure []*fallback.Cause) {
	var refusals, doubts fallback.Grouping
	for _, t := range w.tallies {
		if t.Place() == plan.CPU {
			refusals.Add(t.name, t.Refusals, t.operators)
			continue
		}
		doubts.Add(t.name, t.Suspects, t.operators)
		// What the text does not show is no matter of the operator's kind.
		for _, gap := range t.Gaps {
			doubts.Add(t.name, []evidence.Reason{{Text: gap.Text}}, t.operators)
		}
	}
	return ranked(refusals.Causes), ranked(doubts.Causes)
}

// ranked puts last the operators that only follow others.
func ranked(causes []*fallback.Cause) []*fallback.Cause {
	weight := func(c *fallback.Cause) int {
		if Follows(c) {
			return 0
		}
		return c.Frees
	}
	slices.SortStableFunc(causes, func(a, b *fallback.Cause) int { return cmp.Compare(weight(b), weight(a)) })
	return causes
}
