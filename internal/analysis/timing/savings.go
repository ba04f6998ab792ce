package timing

import (
	"cmp"
	"math"
	"slices"

	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
)

// SavedWithout is the most wall time that is saved if each stage loses so much task time. The record does not say
// which tasks had it, so it is taken from the longest, and the rest may then fill the last wave.
func (t *Timing) SavedWithout(cost func(*verdict.Stage) evidence.Millis) evidence.Millis {
	hasCost := func(s *verdict.Stage) bool { return cost(s) > 0 }
	costOf := func(s *recordedStage) float64 {
		return min(float64(cost(s.Stage))/float64(s.Merged.Count()), s.work())
	}
	shortened := func(s *recordedStage, _ int) []batch { return shorten(recordedTasks(s), costOf(s)) }
	packed := func(s *recordedStage, slots int) []batch { return pack(shortened(s, slots), slots) }
	return t.sumOverPhases(hasCost, func(p *phase) float64 {
		var whole float64
		for _, s := range p.stages {
			whole += costOf(s)
		}
		// Where the lengths of tasks are not on record, one of them may have had all of it.
		if slices.ContainsFunc(p.stages, func(s *recordedStage) bool { return s.TaskGroups == nil && hasCost(s.Stage) }) {
			return min(float64(p.busy), p.repeats*whole)
		}
		return min(max(p.saved(hasCost, shortened), p.saved(hasCost, packed)), p.repeats*whole)
	})
}

// SavedIfSplit is the most wall time that is saved if the work of each of the stages is divided evenly among all slots.
func (t *Timing) SavedIfSplit(is func(*verdict.Stage) bool) evidence.Millis {
	split := func(s *recordedStage, slots int) []batch { return []batch{evenTasks(s.work(), slots)} }
	return t.sumOverPhases(is, func(p *phase) float64 { return p.saved(is, split) })
}

// SavedIfSpread is the most wall time that is saved if the tasks of the stages, as they are, take any free slot.
func (t *Timing) SavedIfSpread(is func(*verdict.Stage) bool) evidence.Millis {
	return t.sumOverPhases(is, func(p *phase) float64 { return float64(p.busy) - p.repeats*p.replayed })
}

// SavedIfPunctual is the most wall time that is saved if no executor comes late for work that others have begun.
// Waits has the time before any had.
func (t *Timing) SavedIfPunctual() evidence.Millis {
	var end evidence.Millis
	for _, p := range t.phases() {
		end = max(end, p.last().end)
	}
	// A fixed pool's size is that at the end of the work. Its peak can include an executor beside its replacement.
	complete := map[int]step{}
	for profile, executors := range t.executors() {
		complete[profile] = executors.firstWith(executors.peakOver(evidence.Intervals{{From: end - 1, To: end}}))
	}
	return t.sumOverPhases(func(*verdict.Stage) bool { return true }, func(p *phase) float64 {
		full := complete[t.executorProfile(p.stages[0].Stage)]
		var slots capacity
		switch {
		case t.elastic:
			slots = capacity{{slots: p.pool.slots.peak()}}
		case p.stages[0].Merged == nil && p.stages[0].start < full.From:
			slots = p.pool.resized(func(float64) float64 { return float64(full.count) })
		default:
			return 0
		}
		return p.repeats * (p.replayed - p.replay(slots, recordedTasks))
	})
}

// sumOverPhases adds up the savings of the phases that have any of the stages.
func (t *Timing) sumOverPhases(is func(*verdict.Stage) bool, saved func(*phase) float64) evidence.Millis {
	var sum float64
	for _, p := range t.phases() {
		if slices.ContainsFunc(p.stages, func(s *recordedStage) bool { return is(s.Stage) }) {
			sum += max(saved(p), 0)
		}
	}
	// The phases of merged runs can overlap.
	return min(evidence.Millis(math.Round(sum)), t.WorkingTime())
}

// saved takes from the phase's real time the share that its replay loses. A replay knows nothing of scheduling or
// locality, and so this saves their share too, as a bound must.
func (p *phase) saved(is func(*verdict.Stage) bool, change func(s *recordedStage, slots int) []batch) float64 {
	if p.replayed == 0 {
		return 0
	}
	peak := p.pool.slots.peak()
	changed := p.replay(p.pool.slots, func(s *recordedStage) []batch {
		if is(s.Stage) {
			return change(s, peak)
		}
		return recordedTasks(s)
	})
	return float64(p.busy) * (1 - changed/p.replayed)
}

// WorkingTime is the wall time for which any task ran.
func (t *Timing) WorkingTime() evidence.Millis {
	return t.Wall[GPU] + t.Wall[Unknown] + t.Wall[CPU] + t.Wall[Setup]
}

// shorten cuts the longest tasks down to one length, at which they have lost so much in all.
func shorten(tasks []batch, cut float64) []batch {
	shortened := slices.Clone(tasks)
	slices.SortFunc(shortened, func(a, b batch) int { return cmp.Compare(b.length, a.length) })
	var count, total, limit float64
	for _, b := range shortened {
		if count > 0 && limit >= b.length {
			break
		}
		count += float64(b.count)
		total += float64(b.count) * b.length
		limit = max(total-cut, 0) / count
	}
	for i, b := range tasks {
		shortened[i] = batch{count: b.count, length: min(b.length, limit)}
	}
	return shortened
}

// pack makes tasks that end as soon as the given ones could in any order: with the longest, or when the slots have
// done all the work.
func pack(tasks []batch, slots int) []batch {
	if countOf(tasks) <= slots {
		return tasks
	}
	longest := longestOf(tasks)
	return []batch{{count: 1, length: longest}, evenTasks(max(totalOf(tasks)-longest, 0), slots)}
}

// evenTasks divides work into tasks so short that they fill whatever slots are free.
func evenTasks(work float64, slots int) batch {
	const piecesPerSlot = 256
	return batch{count: piecesPerSlot * slots, length: work / float64(piecesPerSlot*slots)}
}

func countOf(tasks []batch) (count int) {
	for _, b := range tasks {
		count += b.count
	}
	return count
}

func totalOf(tasks []batch) (total float64) {
	for _, b := range tasks {
		total += float64(b.count) * b.length
	}
	return total
}

func longestOf(tasks []batch) (longest float64) {
	for _, b := range tasks {
		longest = max(longest, b.length)
	}
	return longest
}
