package tui

import (
	"slices"
	"strconv"

	"github.com/gpudoctor/gpudoctor/internal/report"
)

const criticalGlyph = "━"

// ownCodeLane is no class of a report's. It has the stages whose Python or RDD code samples show on the GPU.
const ownCodeLane report.Class = "own gpu"

var laneOrder = []report.Class{report.ClassGPU, ownCodeLane, report.ClassMixed, report.ClassCPU, report.ClassLibrary, report.ClassRDD, report.ClassUnknown, report.ClassSetup}

// timeline draws when each class of stage ran, over what the GPUs did meanwhile. selected may be nil. It takes no more
// than the height, and less if it has no samples to show.
func (v *view) timeline(selected *stage, width, height int) []string {
	cells := max(width-chartInset, 1)
	shown := v.span()
	plotted := v.plot(shown, cells)
	lanes := plotted.lanes
	levels := plotted.levels
	rows := 1
	lines := []string{v.rule("Timeline", "stages over GPU activity, "+v.spanName(), width)}
	for _, class := range laneOrder {
		if lanes[class] != nil && len(lines) < height-2 {
			style, fill := v.class(class)
			lines = append(lines, fit("  "+string(class), chartInset)+v.lane(lanes[class], style, fill))
		}
	}
	if plotted.critical != nil && len(lines) < height-3 {
		lines = append(lines, fit("  critical", chartInset)+v.lane(plotted.critical, v.strong, criticalGlyph))
	}
	if selected != nil && selected.End >= shown.from && len(lines) < height-2 {
		from := shown.cell(selected.Start, cells)
		to := shown.cell(selected.End, cells)
		lines = append(lines, v.accent(fit("  stage "+strconv.Itoa(selected.ID), chartInset)+spaces(from)+repeat("▲", to-from+1)))
	}
	if slices.ContainsFunc(levels, func(level float64) bool { return level != unsampled }) {
		rows = max(height-len(lines)-1, 1)
	}
	chart := v.chart(levels, rows, width)
	if v.Report.Sampling == nil {
		chart[0] = v.dim(fit("  GPU use", chartInset) + fit("not sampled "+repeat(unsampledGlyph, cells-12), cells))
	}
	return append(lines, chart...)
}

// lane starts each stage that has the room with its id.
func (v *view) lane(cells []int, style styleFunc, fill string) string {
	var line styledLine
	for at := 0; at < len(cells); {
		length := 1
		for at+length < len(cells) && cells[at+length] == cells[at] {
			length++
		}
		if cells[at] == 0 {
			line.add(spaces(length), "gap", v.plain)
		} else if id := strconv.Itoa(v.stages[cells[at]-1].ID); length >= len(id)+2 {
			line.add(id+repeat(fill, length-len(id)), "stage", style)
		} else {
			line.add(repeat(fill, length), "stage", style)
		}
		at += length
	}
	return line.String()
}

// plot is a timeline, cell by cell.
type plot struct {
	span
	// lanes have in each cell the last stage of their class to run in it, counted from 1.
	lanes map[report.Class][]int
	// critical is such a lane of the stages on the critical path, or nil.
	critical []int
	// levels are the mean utilisation of the GPUs that were sampled.
	levels []float64
}

func (x *index) plot(shown span, cells int) plot {
	if x.plotted.span == shown && len(x.plotted.levels) == cells {
		return x.plotted
	}
	lanes := map[report.Class][]int{}
	var critical []int
	for i, s := range x.stages {
		end := s.End
		if s.Running {
			end = shown.to
		}
		if end < shown.from || s.Start == 0 {
			continue
		}
		class := shownClass(s.Stage)
		lane := lanes[class]
		if lane == nil {
			lane = make([]int, cells)
			lanes[class] = lane
		}
		if s.Critical && critical == nil {
			critical = make([]int, cells)
		}
		for at, last := shown.cell(s.Start, cells), shown.cell(end, cells); at <= last; at++ {
			lane[at] = i + 1
			if s.Critical {
				critical[at] = i + 1
			}
		}
	}
	var histories [][]report.Activity
	for _, g := range x.gpus {
		histories = append(histories, g.History)
	}
	x.plotted = plot{span: shown, lanes: lanes, critical: critical, levels: shown.levels(cells, histories...)}
	return x.plotted
}
