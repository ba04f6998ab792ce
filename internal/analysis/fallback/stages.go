package fallback

import (
	"hash/maphash"
	"slices"

	"github.com/gpudoctor/gpudoctor/internal/analysis/plan"
	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
)

// stagesOfPlan picks, from the stages of an entry, those that ran the query's plan. A plan with none of its own, such
// as a stream's that ends in foreachBatch, ran as part of the executions nested in it.
func stagesOfPlan(q *evidence.Query, stages []*verdict.Stage) []*verdict.Stage {
	if !slices.ContainsFunc(stages, func(s *verdict.Stage) bool { return s.Query().Plan != q.Plan }) {
		return stages
	}
	var own, nested []*verdict.Stage
	for _, s := range stages {
		if s.Query().Plan == q.Plan {
			own = append(own, s)
		} else if s.Query().Root.Plan == q.Plan {
			nested = append(nested, s)
		}
	}
	if own == nil {
		return nested
	}
	return own
}

// A StageGroup is the stages in which some operators ran. Thousands of like operators can share one, so what is asked of its
// stages is asked once.
type StageGroup struct {
	Stages []*verdict.Stage
	time   evidence.Millis
}

func newStageGroup(stages []*verdict.Stage) *StageGroup {
	return &StageGroup{Stages: stages, time: verdict.TimeOf(stages)}
}

func (g *StageGroup) add(other *StageGroup) {
	if g.Stages == nil {
		g.Stages = slices.Clip(other.Stages)
	} else {
		g.Stages = append(g.Stages, other.Stages...)
	}
	g.time += other.time
}

// A stageList has each stage of some groups once. Its zero value is ready.
type stageList struct {
	stages []*verdict.Stage
	seen   verdict.StageSet
	// large has the groups that cost more to add again than to look up.
	large map[*StageGroup]bool
}

func (l *stageList) add(groups []*StageGroup) {
	const fewStages = 8
	if l.seen == nil {
		l.seen = verdict.StageSet{}
		l.large = map[*StageGroup]bool{}
	}
	for _, group := range groups {
		if len(group.Stages) > fewStages {
			if l.large[group] {
				continue
			}
			l.large[group] = true
		}
		for _, s := range group.Stages {
			if l.seen.Add(s) {
				l.stages = append(l.stages, s)
			}
		}
	}
}

// A Locator finds the stages in which operators ran. Its zero value is ready.
type Locator struct {
	// layouts are by a hash of a plan's names and its stages' code, which thousands of queries can have alike.
	layouts map[uint64]*layout
}

// maxLayouts is how many a Locator keeps. Past it, it starts afresh.
const maxLayouts = 1000

// A layout says which fragments of a plan the stages of each code fit best.
type layout struct {
	fragments *plan.Fragments
	best      [][]int
}

// Located has the stages of each fragment of one plan, and then those that fit none.
type Located struct {
	fragments *plan.Fragments
	groups    []StageGroup
}

// Locate takes all the operators of a query's plan, and the stages of its entry. Each stage goes to the fragments of the
// plan that it fits best.
func (l *Locator) Locate(q *evidence.Query, operators []*plan.Operator, stages []*verdict.Stage) Located {
	byCode := groupByCode(stagesOfPlan(q, stages))
	layout := l.layoutOf(operators, byCode)
	groups := make([]StageGroup, layout.fragments.Len()+1)
	for i, best := range layout.best {
		if best == nil && byCode[i].Stages[0].Class != verdict.GPU {
			groups[len(groups)-1].add(&byCode[i])
		}
		for _, fragment := range best {
			groups[fragment].add(&byCode[i])
		}
	}
	return Located{fragments: layout.fragments, groups: groups}
}

// StagesOf returns the stages in which an operator ran. A fragment that no stage fits takes the stages with CPU work
// that fit no fragment.
func (l Located) StagesOf(op *plan.Operator) *StageGroup {
	if found := &l.groups[l.fragments.Of(op)]; found.Stages != nil {
		return found
	}
	return &l.groups[len(l.groups)-1]
}

var seed = maphash.MakeSeed()

func (l *Locator) layoutOf(operators []*plan.Operator, byCode []StageGroup) *layout {
	var key uint64
	add := func(hash uint64) { key = evidence.CombineHash(key, hash) }
	for _, op := range operators {
		add(maphash.String(seed, op.Name))
		add(uint64(len(op.Children)))
	}
	for _, alike := range byCode {
		add(maphash.Comparable(seed, alike.Stages[0].Code))
	}
	if known := l.layouts[key]; known != nil {
		return known
	}
	if l.layouts == nil || len(l.layouts) == maxLayouts {
		l.layouts = map[uint64]*layout{}
	}
	l.layouts[key] = newLayout(operators, byCode)
	return l.layouts[key]
}

func newLayout(operators []*plan.Operator, byCode []StageGroup) *layout {
	visible := map[string]bool{}
	for _, alike := range byCode {
		for _, scope := range alike.Stages[0].Code.Scopes {
			visible[scope] = true
		}
	}
	l := &layout{fragments: plan.NewFragments(operators, visible)}
	for _, alike := range byCode {
		l.best = append(l.best, l.fragments.Fitting(alike.Stages[0].Code.Scopes))
	}
	return l
}

func groupByCode(stages []*verdict.Stage) (groups []StageGroup) {
	at := map[*evidence.StageCode]int{}
	for i, stage := range stages {
		one := newStageGroup(stages[i : i+1 : i+1])
		if known, ok := at[stage.Code]; ok {
			groups[known].add(one)
			continue
		}
		at[stage.Code] = len(groups)
		groups = append(groups, *one)
	}
	return groups
}

// plannedStages are those of an entry's stages that the plugin had a say in. The list must not be changed.
func (f *finder) plannedStages(e *verdict.Entry) []*verdict.Stage {
	isOther := func(s *verdict.Stage) bool { return s.Code == nil || s.Query() == nil || !f.a.Plugin.On(s.Query()) }
	if !slices.ContainsFunc(e.Stages, isOther) {
		return e.Stages
	}
	return slices.DeleteFunc(slices.Clone(e.Stages), isOther)
}
