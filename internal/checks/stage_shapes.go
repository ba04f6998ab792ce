package checks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/analysis/timing"
	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

// A stage's division into tasks matters from this percentage of the time, if a task takes this long.
const (
	divisionShare                 = 10
	longTask      evidence.Millis = 2 * 1000
)

var divisionSeverity = fmt.Sprintf("warning where it would save %d%% of the wall time and %s; info from %s and %d%% of the time for which tasks ran; neither for a stream that keeps up. %s. %s",
	divisionShare, human.Duration(leastSaving), human.Duration(longTask), divisionShare, belowThreshold, unlessUnfinished)

// canBeDivided is false where a library fixes the number of tasks, and where they are long for a cause with a finding of its own.
func canBeDivided(s *verdict.Stage, t *timing.Timing) bool {
	isOwnWork := s.Class != verdict.Library && s.Class != verdict.Setup && s.Class != verdict.Unclassified
	return isOwnWork && len(s.Busy) > 0 && !t.HasLostEnd(s) && 2*(t.Stall(s)+s.FailedTime) < s.Time()
}

// withDivision grades a finding on stages that would be quicker with other tasks.
func withDivision(found []Finding, a *verdict.Assessment, t *timing.Timing, stages []*verdict.Stage) []Finding {
	saves := t.SavedIfSplit(verdict.SetOf(stages).Has)
	if saves == 0 {
		return nil
	}
	found = withIdle(withSaving(found, saves), timing.BusyTimes(stages))
	if t.IsPacedByStream() {
		return minorUnless(false, found)
	}
	isMuch := isWorthSaving(saves, t.Wall.Total(), divisionShare)
	if isMuch {
		found[0].Severity = severityOfWaste(a, t)
	}
	isNotable := paysForGPUs(a, t) && saves >= longTask && percentOf(saves, t.WorkingTime()) >= divisionShare
	return minorUnless(isMuch || isNotable, found)
}

// placeOf names a stage's query or job, and its line of code. PySpark's writes and SQL commands have only one of Java's.
func placeOf(a *verdict.Assessment, s *verdict.Stage) string {
	i := slices.IndexFunc(a.Entries, func(e *verdict.Entry) bool { return slices.Contains(e.Stages, s) })
	if i < 0 {
		return spark.ShownCall(s.Code.Name)
	}
	entry := a.Entries[i]
	if s.Code.Name == "" || s.Code.Name == entry.Description || strings.HasSuffix(s.Code.Name, ":0") {
		return entry.String()
	}
	return entry.String() + ", " + s.Code.Name
}
