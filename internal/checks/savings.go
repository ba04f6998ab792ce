package checks

import (
	"cmp"
	"slices"

	"github.com/gpudoctor/gpudoctor/internal/analysis/timing"
	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

const (
	// leastSaving is the wall time under which no saving raises a warning, so that a small test job has none.
	leastSaving evidence.Millis = 10 * 1000
	// shortRecord is the time for which a run that has not ended may still consist mostly of its start.
	shortRecord evidence.Millis = 10 * 60 * 1000
	// mostReplays limits the findings of one check that get a replay, each of which goes through all stages.
	mostReplays = 12
)

// unlessUnfinished is how severityOfWaste reads in a check's Severity.
var unlessUnfinished = "It is only info for a run that failed, or that is in its first " + human.Duration(shortRecord)

// A taskCost is the most task time that each of its stages would lose with a fault cured.
type taskCost struct {
	stages []*verdict.Stage
	lost   func(*verdict.Stage) evidence.Millis
}

func costOf(stages []*verdict.Stage, lost func(*verdict.Stage) evidence.Millis) taskCost {
	return taskCost{
		stages: stagesWhere(stages, func(s *verdict.Stage) bool { return min(lost(s), s.Time()) > 0 }),
		lost:   func(s *verdict.Stage) evidence.Millis { return min(lost(s), s.Time()) },
	}
}

// saving replays the stages without the cost.
func (c taskCost) saving(t *timing.Timing) evidence.Millis {
	stages := verdict.SetOf(c.stages)
	return t.SavedWithout(func(s *verdict.Stage) evidence.Millis {
		if !stages.Has(s) {
			return 0
		}
		return c.lost(s)
	})
}

// wholeStages is the cost of a fault whose part in its stages no metric tells.
func wholeStages(stages []*verdict.Stage) taskCost { return costOf(stages, (*verdict.Stage).Time) }

// withCost has a finding's saving worked out from its cost in task time.
func withCost(found []Finding, cost taskCost) []Finding {
	found[0].cost = cost
	return found
}

func withSaving(found []Finding, saves evidence.Millis) []Finding {
	found[0].Saves = &saves
	return found
}

// setSavings turns the costs of one check's findings into wall time, which can make warnings of them.
func setSavings(found []Finding, t *timing.Timing) {
	if t == nil {
		return
	}
	var costly []*Finding
	for i := range found {
		if saves, known := found[i].cost.roughSaving(t); known {
			found[i].Saves = &saves
			costly = append(costly, &found[i])
		}
	}
	slices.SortStableFunc(costly, func(a, b *Finding) int { return cmp.Compare(*b.Saves, *a.Saves) })
	for i, f := range costly {
		if i < mostReplays {
			f.Saves = new(f.cost.saving(t))
		}
		// A saving never lowers a severity: on test data, what takes no time can be most of the work in production.
		if f.warnsFrom > 0 && isWorthSaving(*f.Saves, t.WorkingTime(), f.warnsFrom) {
			f.Severity = Warning
			f.minor = false
		}
	}
}

// roughSaving is the time for which the stages had tasks running, which a record may not tell.
func (c taskCost) roughSaving(t *timing.Timing) (saves evidence.Millis, known bool) {
	if len(c.stages) == 0 || slices.ContainsFunc(c.stages, func(s *verdict.Stage) bool { return len(s.Busy) == 0 }) {
		return 0, false
	}
	return min(timing.BusyTimes(c.stages).Length(), t.WorkingTime()), true
}

func percentOf(part, whole evidence.Millis) float64 {
	return 100 * float64(part) / float64(max(whole, 1))
}

// isWorthSaving reports whether a time is long by itself, and at least a percentage of another.
func isWorthSaving(time, whole evidence.Millis, share float64) bool {
	return time >= leastSaving && percentOf(time, whole) >= share
}

// paysForGPUs is also true where the plugin takes a GPU that Spark did not schedule, as in local mode.
func paysForGPUs(a *verdict.Assessment, t *timing.Timing) bool {
	return a.Hours != nil || t.Wall[timing.GPU] > 0
}

// severityOfWaste is a warning where GPUs are paid for, and the run's shares of time are not those of a fragment.
func severityOfWaste(a *verdict.Assessment, t *timing.Timing) Severity {
	goesOn := !a.App.Ended && a.Outcome != verdict.Succeeded &&
		(!a.Selected || slices.ContainsFunc(a.Entries, func(e *verdict.Entry) bool { return e.Running }))
	isFragment := a.Outcome == verdict.Failed || a.Verdict == verdict.NotStarted || goesOn && t.Wall.Total() < shortRecord
	if isFragment || !paysForGPUs(a, t) {
		return Info
	}
	return Warning
}
