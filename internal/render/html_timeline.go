package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/lists"
	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

// A track has only its longest bars, in so many lanes. More could not be told apart.
const trackBars, trackLanes, chartedGPUs = 1500, 10, 32

// timeline lays work and GPUs out along the run. Positions are percentages of its width.
type timeline struct {
	From, to evidence.Millis
	Ticks    []bar
	Tracks   []track
	Charts   []chart
	// Classes are those that its stages have, and Notes say what it leaves out.
	Classes, Notes []string
}

type track struct {
	Name  string
	Lanes [][]bar
}

type bar struct {
	from, to            evidence.Millis
	Left, Width         float64
	Class, Label, Title string
}

// chart is a quantity over time, as SVG paths in a box of 100 by 100. Known covers the time that was measured.
type chart struct {
	Name, Scale, Class string
	Known, Area        string
}

func newTimeline(r *report.Report) *timeline {
	t := &timeline{From: r.Application.Start, to: r.Application.LastEvent}
	var work, stages, critical []bar
	for i := range r.Queries {
		q := &r.Queries[i]
		if len(q.Stages) == 0 {
			continue
		}
		title := fmt.Sprintf("%s, %s: %s", q.Label(), human.Duration(q.Duration), human.Shorten(q.ShownDescription(), 100))
		class := "work"
		if q.IsSetup() {
			class = string(report.ClassSetup)
		}
		work = append(work, bar{from: q.Start, to: q.Start + q.Duration, Class: class, Label: cmp.Or(human.Shorten(q.ShownDescription(), 60), q.Label()), Title: title})
		for _, s := range q.Stages {
			title := fmt.Sprintf("stage %d of %s, %s, %s of task time: %s", s.ID, q.Label(), stageClass(s), human.Duration(s.TaskTime), describeStage(s))
			stages = append(stages, bar{from: s.Start, to: s.End, Class: string(s.Class), Label: fmt.Sprintf("%d %s", s.ID, s.Class), Title: title})
			if s.Critical {
				critical = append(critical, bar{from: s.Start, to: s.End, Class: "critical", Label: fmt.Sprint(s.ID), Title: title})
			}
			t.Classes = lists.AppendNew(t.Classes, string(s.Class))
		}
	}
	if r.Selection != "" && work != nil {
		t.From = 0
		t.to = 0
	}
	for _, b := range work {
		t.From = min(cmp.Or(t.From, b.from), cmp.Or(b.from, t.From))
		t.to = max(t.to, b.to)
	}
	if t.From <= 0 || t.to <= t.From {
		return nil
	}
	slices.Sort(t.Classes)
	t.addTicks()
	t.addTrack("Queries and jobs", work)
	t.addTrack("Stages", stages)
	t.addTrack("Critical path", critical)
	if critical != nil {
		t.Notes = append(t.Notes, "The critical path has the stages that the run waited for.")
	}
	t.addHeld(r.Executors)
	if r.Sampling != nil {
		t.addActivity(r.Sampling.GPUs)
	}
	if len(t.Tracks)+len(t.Charts) == 0 {
		return nil
	}
	return t
}

func (t *timeline) x(at evidence.Millis) float64 {
	return 100 * float64(min(max(at, t.From), t.to)-t.From) / float64(t.to-t.From)
}

func (t *timeline) addTicks() {
	const most = 8
	step := evidence.Millis(100)
	// From a tenth of a second over seconds, minutes and hours to days, which then double.
	for factors := []evidence.Millis{5, 2, 2, 0, 2, 3, 2, 2, 0, 2, 3, 2, 3, 2, 2, 2}; (t.to-t.From)/step >= most; {
		factor := evidence.Millis(2)
		if len(factors) > 0 {
			factor = factors[0]
			factors = factors[1:]
		}
		step = cmp.Or(step*factor, step*5/2)
	}
	for at := evidence.Millis(0); t.x(t.From+at) < 95; at += step {
		t.Ticks = append(t.Ticks, bar{Left: t.x(t.From + at), Label: human.Duration(at)})
	}
}

func (t *timeline) addTrack(name string, bars []bar) {
	bars = slices.DeleteFunc(bars, func(b bar) bool { return b.from <= 0 || b.to < b.from })
	if len(bars) > trackBars {
		t.Notes = append(t.Notes, fmt.Sprintf("%s: only the %d longest of %d are drawn.", name, trackBars, len(bars)))
		slices.SortStableFunc(bars, func(a, b bar) int { return cmp.Compare(b.to-b.from, a.to-a.from) })
		bars = bars[:trackBars]
	}
	slices.SortStableFunc(bars, func(a, b bar) int { return cmp.Compare(a.from, b.from) })
	var lanes [][]bar
	crowded := 0
	for _, b := range bars {
		b.Left = t.x(b.from)
		b.Width = t.x(b.to) - t.x(b.from)
		if b.Width < 3 {
			b.Label = ""
		}
		switch free := slices.IndexFunc(lanes, func(lane []bar) bool { return lane[len(lane)-1].to <= b.from }); {
		case free >= 0:
			lanes[free] = append(lanes[free], b)
		case len(lanes) < trackLanes:
			lanes = append(lanes, []bar{b})
		default:
			crowded++
		}
	}
	if crowded > 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("%s: %d that ran beside %d others are not drawn.", name, crowded, trackLanes))
	}
	if lanes != nil {
		t.Tracks = append(t.Tracks, track{name, lanes})
	}
}

func (t *timeline) box(path *strings.Builder, from, to evidence.Millis, height float64) {
	if left, right := t.x(from), t.x(to); right > left && height > 0 {
		fmt.Fprintf(path, "M%.2f 100V%.0fH%.2fV100Z", left, 100-height, right)
	}
}

func (t *timeline) addHeld(executors []report.Executor) {
	changes := map[evidence.Millis]int{}
	for _, e := range executors {
		changes[e.Added] += len(e.GPUs)
		changes[cmp.Or(e.Removed, max(t.to, e.Added))] -= len(e.GPUs)
	}
	times := slices.Sorted(maps.Keys(changes))
	levels := make([]int, len(times))
	level := 0
	peak := 0
	for i, at := range times {
		level += changes[at]
		levels[i] = level
		peak = max(peak, level)
	}
	if peak == 0 {
		return
	}
	var known, area strings.Builder
	t.box(&known, t.From, t.to, 100)
	for i := range len(times) - 1 {
		t.box(&area, times[i], times[i+1], 100*float64(levels[i])/float64(peak))
	}
	t.Charts = append(t.Charts, chart{
		Name:  "GPUs held",
		Scale: fmt.Sprintf("0 to %d", peak),
		Class: "held",
		Known: known.String(),
		Area:  area.String(),
	})
}

func (t *timeline) addActivity(gpus []report.GPU) {
	if len(gpus) > chartedGPUs {
		t.Notes = append(t.Notes, fmt.Sprintf("Only the first %d of %d GPUs are drawn.", chartedGPUs, len(gpus)))
		gpus = gpus[:chartedGPUs]
	}
	for _, g := range gpus {
		var known, area strings.Builder
		for _, a := range g.History {
			t.box(&known, a.From, a.To, 100)
			t.box(&area, a.From, a.To, float64(a.Percent))
		}
		t.Charts = append(t.Charts, chart{
			Name:  g.Name(),
			Scale: "executor " + g.Executor + ", 0 to 100% busy",
			Class: "gpu",
			Known: known.String(),
			Area:  area.String(),
		})
	}
	t.Notes = append(t.Notes, "Hatched time was not sampled.")
}
