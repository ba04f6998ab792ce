package checks

import (
	"cmp"
	"math"
	"slices"

	"github.com/gpudoctor/gpudoctor/internal/analysis/timing"
	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
)

// unmeasured ranks a finding with no figure above the others: it concerns the whole application, or may.
const unmeasured evidence.Millis = math.MaxInt64

// sideNoteWeight is the weight of a finding that comes after all others of its severity.
const sideNoteWeight evidence.Millis = -1

// ranked puts the gravest findings first, and among equals those that cost the most wall time. The assessment and the
// timing are nil where there is no application, or no events.
func ranked(findings []Finding, a *verdict.Assessment, t *timing.Timing) []Finding {
	for i := range findings {
		findings[i].Weight = findings[i].weigh(a, t)
	}
	share := func(f Finding) float64 { return *cmp.Or(f.gain, f.Share, new(float64)) }
	slices.SortStableFunc(findings, func(x, y Finding) int {
		return cmp.Or(x.Severity.Compare(y.Severity), cmp.Compare(y.Weight, x.Weight), cmp.Compare(share(y), share(x)))
	})
	return findings
}

func (f *Finding) weigh(a *verdict.Assessment, t *timing.Timing) evidence.Millis {
	switch {
	case f.isSideNote(a):
		return sideNoteWeight
	case t == nil, f.urgent && f.Severity != Error:
		return unmeasured
	case f.Saves != nil:
		return *f.Saves
	case f.gain != nil, f.Share != nil:
		return evidence.Millis(*cmp.Or(f.gain, f.Share) / 100 * float64(t.WorkingTime()))
	case f.costsOnlyGPUTime && a.Hours != nil:
		// It is the wall time in which all the GPUs together would have cost as much.
		return evidence.Millis(percentOf(f.IdleGPUTime, a.Hours.Held) / 100 * float64(a.Hours.Wall))
	}
	return unmeasured
}

// isSideNote reports whether a finding is a mere note beside a prediction, which is read for what would stay on the CPU.
func (f *Finding) isSideNote(a *verdict.Assessment) bool {
	return a != nil && f.Severity == Info && a.IsTrial() && !f.isOnFallback()
}
