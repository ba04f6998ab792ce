package gate

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/analysis/fallback"
	"github.com/gpudoctor/gpudoctor/internal/analysis/plan"
	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// group is the queries of a run that have the same name, shape and places. The first speaks for all.
type group struct {
	*report.QueryShape
	first     *query
	operators []*fallback.Operator
	queries   []*query
}

func (g *group) hasFallback() bool { return len(g.CPU)+len(g.Bridged)+len(g.Python) > 0 }

// Describe returns the workload of applications that are to be a baseline.
func Describe(predicted bool, assessments ...*verdict.Assessment) *report.Workload {
	j := newJudge(Rules{Predicted: predicted}, assessments)
	j.isBaseline = true
	return j.workload()
}

// group sorts by content alone, so that the order in which queries ran does not show in a baseline file.
func (j *judge) group() []*group {
	byKey := map[string]*group{}
	for _, q := range j.queries {
		plans := q.plans
		// Which plans a stream has depends on its data, so each stands alone.
		if q.Kind != verdict.StreamEntry && len(plans) > 1 {
			plans = [][]*fallback.Operator{slices.Concat(plans...)}
		}
		for _, operators := range plans {
			shape := shapeOf(q, operators)
			key := keyOf(shape)
			if byKey[key] == nil {
				byKey[key] = &group{QueryShape: shape, first: q, operators: operators}
			} else {
				byKey[key].Repeats++
				keepMost(byKey[key].Calls, shape.Calls)
			}
			byKey[key].Repeats += q.Runs() - 1
			byKey[key].queries = append(byKey[key].queries, q)
		}
	}
	var groups []*group
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		groups = append(groups, byKey[key])
	}
	return groups
}

func keepMost(counts, other map[string]int) {
	for name, n := range other {
		counts[name] = max(counts[name], n)
	}
}

// keyOf starts with the name. It leaves out the calls, which earlier baselines lack.
func keyOf(shape *report.QueryShape) string {
	timeless := *shape
	timeless.Repeats = 0
	timeless.Calls = nil
	timeless.Times = report.Times{}
	key, _ := json.Marshal(timeless) // Strings and numbers cannot fail.
	return string(key)
}

func shapeOf(q *query, operators []*fallback.Operator) *report.QueryShape {
	s := &report.QueryShape{
		Name: stableName(q.Description), GPU: map[string]int{}, CPU: map[string]int{}, Unknown: map[string]int{},
		Because: map[string][]string{}, Bridged: map[string]int{}, Python: map[string]int{}, CPUStages: map[string]int{},
	}
	for _, tag := range q.Tags {
		if tag = stableName(tag); strings.Trim(tag, "*-_:. ") != "" {
			s.Tags = append(s.Tags, tag)
		}
	}
	s.Tags = sortedSet(s.Tags)
	s.Calls = countCalls(operators)
	maps.DeleteFunc(s.Calls, func(_ string, n int) bool { return n == 1 })
	for _, op := range operators {
		times := op.Weight() + op.Reuses
		for _, function := range op.Functions {
			s.Bridged[function] += times
		}
		for _, function := range op.Python {
			s.Python[function] += times
		}
		switch {
		case op.ComesWithJoin():
		case op.Place == plan.Unknown:
			s.Unknown[op.Kind] += times
		case op.FallsBack():
			s.CPU[op.Kind] += times
			if op.Blamed() != nil {
				s.Because[op.Kind] = sortedSet(append(s.Because[op.Kind], op.Blamed()...))
			}
		case op.Kind != fallback.ExchangeKind:
			s.GPU[op.Kind] += times
		}
	}
	if len(s.Unknown) > 0 && !q.app.predicted && q.Kind == verdict.QueryEntry {
		countCPUStages(s.CPUStages, q.Stages)
	}
	return s
}

func countCalls(operators []*fallback.Operator) map[string]int {
	counts := map[string]int{}
	for _, op := range operators {
		for class, calls := range op.Calls() {
			counts[class] += len(calls)
		}
	}
	return counts
}

func countCPUStages(counts map[string]int, stages []*verdict.Stage) {
	for _, stage := range stages {
		if stage.Code != nil {
			for _, scope := range plan.CPUScopes(stage.Code.Scopes) {
				counts[fallback.KindOf(scope)]++
			}
		}
	}
}

func sortedSet(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }

// What changes in a description from run to run, or with any edit above the line that it names.
var (
	lineNumber = lazy.Regexp(`^(\S+ at \S+):\d+$`)
	variable   = lazy.Regexp(strings.Join([]string{
		`'[^']*'`, `\b[a-z][a-z0-9]*:/\S+`, `\B/[^\s/]\S*`, spark.AppIDPattern,
		`[0-9a-fA-F]{8}(?:[-_][0-9a-fA-F]{4}){3}[-_][0-9a-fA-F]{12}`, `\b[0-9a-f]{12,}\b`,
		`\d{4}[-/_]\d\d[-/_]\d\d(?:[T _]\d\d:\d\d(?::\d\d(?:\.\d+)?)?Z?)?`, `\d\d:\d\d(?::\d\d(?:\.\d+)?)?`, `\d{6,}`,
	}, "|"))
	compared = lazy.Regexp(`([=<>] ?)-?\d+(?:\.\d+)?\b`)
	callSite = lazy.Regexp(`^\S+ at \S+$`)
)

// stableName drops the ids, times, paths and literals from a description or a tag.
func stableName(description string) string {
	const longest = 120
	name := description
	if mayVary(name) {
		name = variable().ReplaceAllString(lineNumber().ReplaceAllString(name, "$1"), "*")
		name = compared().ReplaceAllString(name, "$1*")
	}
	return human.Shorten(strings.Join(strings.Fields(name), " "), longest)
}

// mayVary spares plain words the patterns, each of which needs a digit, a quote, a slash or an id in hexadecimal.
func mayVary(description string) bool {
	const shortestID = 12
	isNotHex := func(r rune) bool { return r|0x20 < 'a' || r|0x20 > 'f' }
	for letters := range strings.FieldsFuncSeq(description, isNotHex) {
		if len(letters) >= shortestID {
			return true
		}
	}
	return strings.ContainsAny(description, "0123456789'/")
}

// isNamed is false for the description that Spark makes up, which many queries share.
func isNamed(s *report.QueryShape) bool {
	return strings.Trim(s.Name, "* ") != "" && !callSite().MatchString(s.Name)
}

func (j *judge) workload() *report.Workload {
	w := &report.Workload{Predicted: j.Predicted, Incomplete: cmp.Or(j.failure(), j.missing()), Queries: []*report.QueryShape{}}
	for _, g := range j.groups {
		w.Queries = append(w.Queries, g.QueryShape)
	}
	for _, app := range j.apps {
		w.SparkVersion = cmp.Or(w.SparkVersion, app.App.SparkVersion)
		w.PluginVersion = cmp.Or(w.PluginVersion, app.Plugin.Version)
		w.Executors = max(w.Executors, verdict.MostAtOnce(app.App))
		w.Cores = max(w.Cores, verdict.PeakOf(app.App, func(e *evidence.Executor) int { return e.Cores }))
		w.GPUs = max(w.GPUs, verdict.PeakOf(app.App, func(e *evidence.Executor) int { return len(e.GPUs) }))
	}
	j.measure(w)
	return w
}
