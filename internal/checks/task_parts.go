package checks

import (
	"fmt"

	"github.com/gpudoctor/gpudoctor/internal/analysis/timing"
	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

// A part binds the GPU stages from this percentage of their task time, and is a warning from this one of the wall time.
const (
	boundShare  = 40
	boundSaving = 20
)

var boundSeverity = fmt.Sprintf("from %d%% of the GPU stages' task time and %s of it: info; warning where it would save %d%% of the wall time and %s, but for a stream that keeps up. %s",
	boundShare, human.Duration(leastSaving), boundSaving, human.Duration(leastSaving), unlessUnfinished)

// boundByFinding finds that the GPU stages spend much of their task time on one part, which doing words.
func boundByFinding(a *verdict.Assessment, t *timing.Timing, part timing.TaskPart, doing string, cure func(worst *verdict.Stage) fix.Steps) []Finding {
	onGPU := stagesWhere(a.Stages, func(s *verdict.Stage) bool { return s.HasGPUOperator() })
	parts := t.TaskPartsOf(onGPU...)
	if !isWorthSaving(parts.Time[part], parts.Total(), boundShare) {
		return nil
	}
	cost := costOf(onGPU, func(s *verdict.Stage) evidence.Millis { return t.TaskPartsOf(s).Time[part] })
	worst := largest(onGPU, cost.lost)
	text := fmt.Sprintf("stage %d: %s of %s %s", worst.ID, human.Duration(cost.lost(worst)), human.Duration(worst.Time()), doing)
	message := fmt.Sprintf("GPU stages spent %s of their task time %s", human.Percent(percentOf(parts.Time[part], parts.Total())), doing)
	if parts.Known(timing.GPUWork) {
		message += ", and " + human.Percent(percentOf(parts.Time[timing.GPUWork], parts.Total())) + " on the GPU"
	}
	found := newFinding(Info, message, cure(worst), evidence.Fact{Text: text, Origin: worst.Origin})
	found[0].Share = new(a.Time.Share(parts.Time[part]))
	if _, known := cost.roughSaving(t); !known {
		return found
	}
	saves := cost.saving(t)
	if isWorthSaving(saves, t.Wall.Total(), boundSaving) && !t.IsPacedByStream() {
		found[0].Severity = severityOfWaste(a, t)
	}
	return withSaving(found, saves)
}
