package verdict

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

func (a *Assessment) caveats() []string {
	caveats := append([]string{a.extent()}, a.merging()...)
	if a.Unmatched != nil {
		caveats = append(caveats, "Nothing matches "+strings.Join(a.Unmatched, " or ")+".")
	}
	if last := a.FatalOutside; last != nil {
		caveats = append(caveats, "Outside this part the application failed: "+last.String()+" "+DescribeFailure(last.Failure, causeInHeadline)+".")
	}
	if doubt := a.Doubt(); doubt != "" {
		caveats = append(caveats, human.Capitalized(doubt)+".")
	}
	if slices.ContainsFunc(a.App.Logs, func(log *evidence.Log) bool { return log.Abridged }) {
		caveats = append(caveats, "Detail of a text log was dropped to save memory: -v lists the sources, and what each lost.")
	}
	if a.FoldsPlans() {
		caveats = append(caveats, "Detail was dropped to save memory: a stream has too many plans of one shape, and the later ones count as one, with the first one's reasons.")
	}
	for _, s := range a.Stages {
		if len(s.AtBarrier) > 0 {
			caveats = append(caveats, describeBarrier(s))
		}
	}
	return slices.DeleteFunc(caveats, func(caveat string) bool { return caveat == "" })
}

// describeBarrier is an observation of one moment, which cannot say how long the wait has been.
func describeBarrier(s *Stage) string {
	var waiting, others []string
	for _, id := range slices.Sorted(maps.Keys(s.AtBarrier)) {
		if s.AtBarrier[id] {
			waiting = append(waiting, id)
		} else {
			others = append(others, id)
		}
	}
	if waiting == nil || others == nil {
		return ""
	}
	return fmt.Sprintf("Stage %d is waiting at its barrier, on %s, for %s.", s.ID, human.Named("executor", waiting, 4), human.Named("executor", others, 4))
}

// merging says what detail the part has lost to bound memory.
func (a *Assessment) merging() []string {
	var all []*evidence.Merged
	add := func(m *evidence.Merged) {
		if m != nil {
			all = append(all, m)
		}
	}
	for _, e := range a.Entries {
		for _, q := range e.Queries {
			add(q.Merged)
		}
		for _, job := range e.Jobs {
			add(job.Merged)
		}
	}
	runs := 0
	for _, m := range all {
		runs += m.Count()
	}
	for _, s := range a.Stages {
		add(s.Merged)
	}
	var early evidence.Millis
	for _, m := range all {
		for start, end := range m.Times(a.since, a.since) {
			if end < a.since {
				early = max(early, a.since-start)
			}
		}
	}
	if runs == 0 {
		return nil
	}
	caveats := []string{"Detail was dropped to save memory: " + human.Count(runs, "earlier run") + " of repeated work are kept only as sums. " +
		"Totals are exact, but pile-ups of tasks are not looked for in them."}
	if early > 0 {
		caveats = append(caveats, "Some sums reach back up to "+human.Duration(early)+" before --since; given as a date and time, it is exact.")
	}
	return caveats
}
