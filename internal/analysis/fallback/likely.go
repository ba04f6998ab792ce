package fallback

import (
	"iter"
	"slices"

	"github.com/gpudoctor/gpudoctor/internal/analysis/plan"
	"github.com/gpudoctor/gpudoctor/internal/analysis/support"
	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/lists"
)

// Grouping gathers reasons that were worked out from plans into causes, as the plugin's own would be.
type Grouping struct {
	Causes []*Cause
	byKey  map[string]*Cause
}

// Add takes the reasons of an operator that the plans have so many times. Frees counts them all.
func (g *Grouping) Add(operator string, reasons []evidence.Reason, times int) {
	if g.byKey == nil {
		g.byKey = map[string]*Cause{}
	}
	for _, c := range splitReasons(reasons) {
		known := g.byKey[c.key()]
		if known == nil {
			known = c
			g.byKey[c.key()] = c
			g.Causes = append(g.Causes, c)
		}
		known.addExpressions(c.Expressions)
		known.Operators = lists.AppendNew(known.Operators, withoutTable(operator))
		known.Frees += times
	}
}

// Guess is what likely keeps the operators of a Cause on the CPU.
type Guess struct {
	Causes []*Cause
	// Cure is nil where the causes are only what the plugin refuses in some cases.
	Cure fix.Steps
	// Unexplained are the entries in whose plans no cause shows.
	Unexplained []*verdict.Entry
}

// Guesser names likely causes where there is no explain output. They change no Cause, and so no gate.
type Guesser struct {
	a      *verdict.Assessment
	judge  *support.Judge
	walker plan.Walker
}

// NewGuesser goes by the tables that are nearest to the release that ran.
func NewGuesser(a *verdict.Assessment) *Guesser {
	return &Guesser{a: a, judge: support.NewJudge(a.App, support.Nearest(a.Plugin.Version, a.App.SparkVersion))}
}

// curedGuesses is for how many causes of one finding the cure is given.
const curedGuesses = 3

// Guess returns no causes where the plugin gave its own reasons, or an operator's name tells all.
func (g *Guesser) Guess(c *Cause) Guess {
	if len(c.Reasons) > 0 || c.Harmless != "" || c.Bridged || len(g.a.Explains()) > 0 {
		return Guess{}
	}
	var guess Guess
	found := likelyCauses{judge: g.judge, seen: map[*support.Ruling]bool{}}
	names := map[string]bool{}
	for _, name := range c.Operators {
		names[name] = true
	}
	for _, e := range c.Entries {
		explained := false
		for q, op := range g.operators(names, e) {
			explained = found.add(q, op.Node) || explained
		}
		if !explained {
			guess.Unexplained = append(guess.Unexplained, e)
		}
	}
	var cures []fix.Steps
	for _, each := range found.refused.Causes[:min(len(found.refused.Causes), curedGuesses)] {
		each.Entries = c.Entries
		cures = append(cures, each.Cure(g.a))
	}
	guess.Causes = slices.Concat(found.refused.Causes, found.suspected.Causes)
	guess.Cure = joinDistinct(cures)
	return guess
}

// likelyCauses gathers the rulings on the operators of one Cause.
type likelyCauses struct {
	judge              *support.Judge
	refused, suspected Grouping
	seen               map[*support.Ruling]bool
}

// add reports whether anything explains the operator.
func (l *likelyCauses) add(q *evidence.Query, n *evidence.Node) bool {
	name := plan.NodeName(n)
	ruling := l.judge.Rule(q, n)
	into := &l.refused
	reasons := ruling.Refusals
	// The operator's name tells all but which UDF it is, and has its own cure.
	hasCure := cureForOperator(name) != nil
	if hasCure {
		into = &l.suspected
		reasons = slices.DeleteFunc(slices.Clone(reasons), func(r evidence.Reason) bool { return support.Named(r) == "" })
	} else if reasons == nil {
		into = &l.suspected
		reasons = ruling.Suspects
	}
	if len(reasons) > 0 && !l.seen[ruling] {
		l.seen[ruling] = true
		into.Add(name, withOrigin(reasons, q.Origin), 1)
	}
	return hasCure || len(reasons) > 0
}

// operators yields those of an entry that are on the CPU, and have one of the names.
func (g *Guesser) operators(names map[string]bool, e *verdict.Entry) iter.Seq2[*evidence.Query, *plan.Operator] {
	return func(yield func(*evidence.Query, *plan.Operator) bool) {
		for _, q := range e.Distinct() {
			for _, op := range g.walker.Operators(q.Plan) {
				isAbout := op.Place == plan.CPU && g.a.Plugin.On(q) && names[plan.NodeName(op.Node)]
				if isAbout && !yield(q, op) {
					return
				}
			}
		}
	}
}

func withOrigin(reasons []evidence.Reason, origin evidence.Origin) []evidence.Reason {
	reasons = slices.Clone(reasons)
	for i := range reasons {
		reasons[i].Origin = origin
	}
	return reasons
}

// Calls returns the texts of the calls that have the cause.
func (c *Cause) Calls() (texts []string) {
	for _, call := range c.Expressions {
		texts = append(texts, call.Text)
	}
	return texts
}
