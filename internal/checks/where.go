package checks

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
)

// Where is the user's own code behind a finding.
type Where struct {
	Uses []CallUse
	// Actions are the lines that started the work, those of the most task time first.
	Actions []evidence.CallSite
}

// CallUse is a function that a finding blames, with every line at which it may have been written.
type CallUse struct {
	evidence.Call
	Lines []evidence.CallSite
}

// mostActions limits a finding's actions: one on a test suite can have thousands.
const mostActions = 20

// citesBystanders reports whether a check cites work only to say when something happened. No line of it is at fault.
func citesBystanders(code string) bool {
	bystanders := []*Check{pluginNotConfigured, pluginNotLoaded, resourcesUnsatisfiable, slowStart, driverBound, gpuHeldIdle, tooManyGPUs}
	return slices.ContainsFunc(bystanders, func(c *Check) bool { return c.Code == code })
}

// locate sets the Where of findings. A finding is about the work that it names, that it has a cost in, or that its
// evidence cites, so a check needs no code for this.
func locate(findings []Finding, a *verdict.Assessment) {
	cited := citedWork(findings, a)
	byFunction := map[string][]evidence.ExpressionSite{}
	for _, e := range a.App.ExpressionSites {
		name := strings.ToLower(e.Function)
		byFunction[name] = append(byFunction[name], e)
	}
	for i := range findings {
		f := &findings[i]
		if citesBystanders(f.Code) {
			continue
		}
		w := work{stages: slices.Concat(f.stages, f.cost.stages), entries: slices.Clone(f.entries)}
		for _, fact := range f.Evidence {
			w.stages = append(w.stages, cited[fact.Origin].stages...)
			w.entries = append(w.entries, cited[fact.Origin].entries...)
		}
		f.Where = Where{Actions: w.actions()}
		end := w.end()
		for _, call := range f.calls {
			f.Where.Uses = append(f.Where.Uses, CallUse{Call: call, Lines: linesOf(call, byFunction, end)})
		}
	}
}

// work is what a finding is about. Its lists may repeat an item.
type work struct {
	stages  []*verdict.Stage
	entries []*verdict.Entry
}

// citedWork returns the work at each origin that the findings' evidence has.
func citedWork(findings []Finding, a *verdict.Assessment) map[evidence.Origin]work {
	cited := map[evidence.Origin]work{}
	for _, f := range findings {
		for _, fact := range f.Evidence {
			if fact.Origin.Seen() {
				cited[fact.Origin] = work{}
			}
		}
	}
	note := func(origin evidence.Origin, w work) {
		if _, isCited := cited[origin]; isCited {
			cited[origin] = w
		}
	}
	for i, e := range a.Entries {
		for _, q := range e.Queries {
			note(q.Origin, work{entries: a.Entries[i : i+1]})
		}
		if e.Failure != nil {
			note(e.Failure.Cause.Origin, work{entries: a.Entries[i : i+1]})
		}
	}
	for i, s := range a.Stages {
		note(s.Origin, work{stages: a.Stages[i : i+1]})
	}
	return cited
}

func (w work) actions() []evidence.CallSite {
	timeAt := map[evidence.CallSite]evidence.Millis{}
	counted := verdict.StageSet{}
	count := func(stages []*verdict.Stage) {
		for _, s := range stages {
			if counted.Add(s) {
				timeAt[actionOf(s)] += s.Time()
			}
		}
	}
	count(w.stages)
	for _, e := range w.entries {
		// A stream can have several actions, of which the stages tell the right ones.
		if slices.ContainsFunc(e.Stages, counted.Has) {
			continue
		}
		count(e.Stages)
		if len(e.Stages) == 0 && len(e.Queries) > 0 {
			timeAt[e.Queries[0].Action.Value()] += 0
		}
	}
	delete(timeAt, evidence.CallSite{})
	sites := slices.SortedFunc(maps.Keys(timeAt), func(a, b evidence.CallSite) int {
		return cmp.Or(cmp.Compare(timeAt[b], timeAt[a]), compareSites(a, b))
	})
	return firstOfEachLine(sites, mostActions)
}

// actionOf gives an RDD's stage the line of its own transformation, and any other that of its action.
func actionOf(s *verdict.Stage) evidence.CallSite {
	var own, ofJob, ofQuery evidence.CallSite
	if s.Code != nil {
		own = s.Code.Site
	}
	if s.Job != nil {
		ofJob = s.Job.Action.Value()
	}
	if q := s.Query(); q != nil {
		ofQuery = cmp.Or(q.Action, q.Root.Action).Value()
		return cmp.Or(ofJob, ofQuery, own)
	}
	return cmp.Or(own, ofJob)
}

// end is 0 where the work is not known.
func (w work) end() (end evidence.Millis) {
	for _, e := range w.entries {
		end = max(end, e.End)
	}
	return end
}

// linesOf returns the lines that use a function, but for those that first ran after the work's end.
func linesOf(call evidence.Call, byFunction map[string][]evidence.ExpressionSite, end evidence.Millis) []evidence.CallSite {
	var candidates []evidence.ExpressionSite
	for _, name := range append([]string{call.Function}, call.Aliases...) {
		candidates = append(candidates, byFunction[strings.ToLower(name)]...)
	}
	candidates = slices.DeleteFunc(candidates, func(e evidence.ExpressionSite) bool { return end > 0 && e.First > end })
	sharesColumn := func(e evidence.ExpressionSite) bool {
		return slices.ContainsFunc(e.Columns, func(column string) bool {
			return slices.ContainsFunc(call.Columns, func(other string) bool { return strings.EqualFold(column, other) })
		})
	}
	switch {
	case call.Function == "cast":
		// Spark adds casts of its own, which no line has.
		candidates = slices.DeleteFunc(candidates, func(e evidence.ExpressionSite) bool { return !sharesColumn(e) })
	case slices.ContainsFunc(candidates, sharesColumn):
		// The optimizer replaces a column by its definition, so where no line names one of the plan's, any may be meant.
		candidates = slices.DeleteFunc(candidates, func(e evidence.ExpressionSite) bool { return len(e.Columns) > 0 && !sharesColumn(e) })
	}
	var sites []evidence.CallSite
	for _, e := range candidates {
		sites = append(sites, e.CallSite)
	}
	slices.SortFunc(sites, compareSites)
	return firstOfEachLine(sites, len(sites))
}

func compareSites(a, b evidence.CallSite) int {
	return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Function, b.Function))
}

func firstOfEachLine(sites []evidence.CallSite, limit int) (kept []evidence.CallSite) {
	seen := map[evidence.CallSite]bool{}
	for _, site := range sites {
		if !seen[site.Place()] && len(kept) < limit {
			seen[site.Place()] = true
			kept = append(kept, site)
		}
	}
	return kept
}
