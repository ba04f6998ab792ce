package gate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/gpudoctor/gpudoctor/internal/analysis/fallback"
	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// pair says that so many runs of a group are runs of one of the baseline's queries. That is nil for a new query.
type pair struct {
	now    *group
	before *report.QueryShape
	runs   int
}

// matcher pairs runs one to one. Otherwise a query that regressed would hide behind another that always had that fallback.
type matcher struct {
	// left has the runs that are not paired yet, of either side.
	left   map[*report.QueryShape]int
	shapes map[*report.QueryShape]map[string]int
	// twin is the baseline's query that is the same as a group in every way.
	twin  map[*group]*report.QueryShape
	pairs []pair
}

// match pairs a run's queries with the baseline's, and returns those of the baseline that did not run.
func match(groups []*group, baseline []*report.QueryShape) (pairs []pair, vanished []*report.QueryShape) {
	m := matcher{left: map[*report.QueryShape]int{}, shapes: map[*report.QueryShape]map[string]int{}, twin: map[*group]*report.QueryShape{}}
	baseline = withoutLiterals(baseline, groups)
	byKey := map[string]*report.QueryShape{}
	for _, before := range baseline {
		m.addShape(before)
		byKey[keyOf(before)] = before
	}
	for _, now := range groups {
		m.addShape(now.QueryShape)
		if before := byKey[keyOf(now.QueryShape)]; before != nil {
			m.twin[now] = before
			m.pair(now, before)
		}
	}
	m.pairByName(groups, baseline)
	m.pairByLikeness(groups, baseline)
	for _, now := range groups {
		if m.left[now.QueryShape] > 0 {
			m.pairs = append(m.pairs, pair{now, m.repeated(now, baseline), 0})
		}
	}
	ran := map[*report.QueryShape]bool{}
	for _, p := range m.pairs {
		ran[p.before] = true
	}
	for _, before := range baseline {
		if !ran[before] {
			vanished = append(vanished, before)
		}
	}
	return m.pairs, vanished
}

func (m *matcher) addShape(s *report.QueryShape) {
	m.left[s] = 1 + s.Repeats
	m.shapes[s] = kindsOf(s)
}

// kindsOf counts a query's operators on any device.
func kindsOf(s *report.QueryShape) map[string]int {
	kinds := map[string]int{}
	for _, counts := range []map[string]int{s.GPU, s.CPU, s.Unknown} {
		for kind, n := range counts {
			kinds[kind] += n
		}
	}
	delete(kinds, fallback.ExchangeKind)
	return kinds
}

func (m *matcher) pair(now *group, before *report.QueryShape) {
	if runs := min(m.left[now.QueryShape], m.left[before]); runs > 0 {
		m.left[now.QueryShape] -= runs
		m.left[before] -= runs
		m.pairs = append(m.pairs, pair{now, before, runs})
	}
}

// pairByName settles the names that each side has once, which nothing could outrank. Beside a CPU run no query has a twin,
// and each would be rated against every other.
func (m *matcher) pairByName(groups []*group, baseline []*report.QueryShape) {
	byName := map[string][]*report.QueryShape{}
	for _, before := range baseline {
		byName[before.Name] = append(byName[before.Name], before)
	}
	for _, now := range groupBy(groups, func(g *group) string { return g.Name }) {
		if before := byName[now[0].Name]; len(now) == 1 && len(before) == 1 && isNamed(before[0]) {
			m.pair(now[0], before[0])
		}
	}
}

func (m *matcher) pairByLikeness(groups []*group, baseline []*report.QueryShape) {
	namesNow := map[string]bool{}
	namesBefore := map[string]bool{}
	for _, now := range groups {
		namesNow[now.Name] = true
	}
	for _, before := range baseline {
		namesBefore[before.Name] = true
	}
	// Thousands of queries can differ in nothing but a name that the other side lacks. One of them is rated for all.
	look := func(s *report.QueryShape, namesOpposite map[string]bool, hasTwin bool) string {
		switch {
		case m.left[s] == 0:
			return ""
		case namesOpposite[s.Name]:
			return fmt.Sprintf("%q %q %v %v %v %v %v", s.Name, s.Tags, m.shapes[s], s.CPU, s.Bridged, s.Python, hasTwin)
		}
		return fmt.Sprintf("%q %v %v", s.Tags, m.shapes[s], s.CPU)
	}
	type candidate struct {
		now      []*group
		before   []*report.QueryShape
		likeness float64
	}
	var candidates []candidate
	open := groupBy(baseline, func(s *report.QueryShape) string { return look(s, namesNow, false) })
	for _, now := range groupBy(groups, func(g *group) string { return look(g.QueryShape, namesBefore, m.twin[g] != nil) }) {
		for _, before := range open {
			if likeness := m.similarity(now[0], before[0]); likeness > 0 {
				candidates = append(candidates, candidate{now, before, likeness})
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.likeness, a.likeness) })
	for _, c := range candidates {
		for len(c.now) > 0 && len(c.before) > 0 {
			m.pair(c.now[0], c.before[0])
			if m.left[c.before[0]] == 0 {
				c.before = c.before[1:]
			} else {
				c.now = c.now[1:]
			}
		}
	}
}

// groupBy sorts items into lists by their keys, keeping their order. It leaves out those whose key is empty.
func groupBy[T any](items []T, key func(T) string) (lists [][]T) {
	at := map[string]int{}
	for _, item := range items {
		k := key(item)
		if k == "" {
			continue
		}
		if _, known := at[k]; !known {
			at[k] = len(lists)
			lists = append(lists, nil)
		}
		lists[at[k]] = append(lists[at[k]], item)
	}
	return lists
}

// repeated returns the baseline's query of which a group's unpaired runs are further runs, or nil. How often a loop goes
// round can depend on the data, and so can the plans of a stream's batches.
func (m *matcher) repeated(now *group, baseline []*report.QueryShape) *report.QueryShape {
	if m.twin[now] != nil {
		return m.twin[now]
	}
	if i := slices.IndexFunc(m.pairs, func(p pair) bool { return p.now == now }); i >= 0 {
		return m.pairs[i].before
	}
	var best *report.QueryShape
	for _, before := range baseline {
		if before.Name != now.Name || !slices.Equal(before.Tags, now.Tags) {
			continue
		}
		shape := m.shapes[now.QueryShape]
		fits := maps.Equal(shape, m.shapes[before]) || now.first.Kind == verdict.StreamEntry && isSubset(shape, m.shapes[before])
		if fits && (best == nil || overlap(now.CPU, before.CPU) > overlap(now.CPU, best.CPU)) {
			best = before
		}
	}
	return best
}

// How alike two shapes must be, from 0 to 1, to be taken for one query where no name or tag says so.
const (
	alikeAtOneCallSite = 0.4
	alikeElsewhere     = 0.6
)

// similarity ranks a description above a tag, and that above any shape. It is 0 for queries that are not the same.
func (m *matcher) similarity(now *group, before *report.QueryShape) float64 {
	const name, tag, site, places, lastResort = 8, 4, 0.2, 0.3, 0.01
	sameName := now.Name == before.Name
	shape := overlap(m.shapes[now.QueryShape], m.shapes[before])
	// Where shapes nearly tie, equal fallbacks tell two edited queries apart.
	likeness := shape + places*overlap(now.CPU, before.CPU)
	tagged := slices.ContainsFunc(now.Tags, func(t string) bool { return slices.Contains(before.Tags, t) })
	if tagged {
		likeness += tag + overlap(countEach(now.Tags), countEach(before.Tags))
	}
	switch {
	case m.twin[now] != nil && (!sameName || shape < 1):
		// These are further runs of a known query, unless another is missing that may have been edited into it. That
		// matters only where it brought a fallback, and any other claim on the missing one comes first.
		if sameName && shape >= alikeAtOneCallSite && now.hasFallback() && now.first.Kind != verdict.StreamEntry {
			return lastResort * shape
		}
		return 0
	case sameName && isNamed(before):
		return likeness + name
	case sameName && (tagged || shape >= alikeAtOneCallSite):
		return likeness + site
	case tagged, shape >= alikeElsewhere:
		return likeness
	}
	return 0
}

// overlap is the share of what is in either that is in both, and 1 for two that are empty.
func overlap(a, b map[string]int) float64 {
	both := 0
	either := 0
	for key, n := range a {
		both += min(n, b[key])
		either += n
	}
	for _, n := range b {
		either += n
	}
	if either == 0 {
		return 1
	}
	return float64(both) / float64(either-both)
}

func isSubset(a, b map[string]int) bool {
	for key, n := range a {
		if n > b[key] {
			return false
		}
	}
	return true
}

func countEach(list []string) map[string]int {
	counts := map[string]int{}
	for _, item := range list {
		counts[item]++
	}
	return counts
}

// withoutLiterals names a baseline's queries as the run's are named. A baseline can hold the literals and secrets that
// a description now hides, and the text of a request to Spark Connect.
// Its names are shortened, so they are first looked up by the run's own literals.
func withoutLiterals(baseline []*report.QueryShape, groups []*group) []*report.QueryShape {
	names := map[string]string{}
	for _, g := range groups {
		if g.first.WithLiterals != "" {
			names[safetext.Mask(stableName(g.first.WithLiterals))] = g.Name
		}
	}
	for _, g := range groups {
		names[safetext.Mask(g.Name)] = g.Name
	}
	renamed := make([]*report.QueryShape, len(baseline))
	for i, before := range baseline {
		name, known := names[safetext.Mask(before.Name)]
		if !known && evidence.IsConnectRequest(before.Name) {
			name = stableName(evidence.DescribeRequest(evidence.UserOfRequest(before.Name)))
		} else if !known {
			name = stableName(safetext.Description(before.Name))
		}
		renamed[i] = new(*before)
		renamed[i].Name = name
	}
	return renamed
}
