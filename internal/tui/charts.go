package tui

import (
	"math"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/render/section"
	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

// cellsOf is how much of a width a part takes. Some is never drawn as none, nor most as all.
func cellsOf(part, whole float64, width int) int {
	switch {
	case part <= 0 || whole <= 0:
		return 0
	case part >= whole:
		return width
	}
	return max(min(int(math.Round(float64(width)*part/whole)), width-1), min(1, width))
}

// gauge draws a part of a whole.
func (t *theme) gauge(part, whole float64, style styleFunc, width int) string {
	filled := cellsOf(part, whole, width)
	return style(repeat("■", filled)) + t.dim(repeat("─", width-filled))
}

// stacked draws parts side by side. Each gets at least a cell, at the cost of the widest.
func (t *theme) stacked(parts []section.Part, width int) string {
	cells := make([]int, len(parts))
	widest := 0
	used := 0
	for i, part := range parts {
		cells[i] = cellsOf(part.Share, 100, width)
		used += cells[i]
		if cells[i] > cells[widest] {
			widest = i
		}
	}
	var b strings.Builder
	for i, part := range parts {
		if i == widest {
			cells[i] += width - used
		}
		style, fill := t.color(part.Color)
		b.WriteString(style(repeat(fill, cells[i])))
	}
	return fit(b.String(), width)
}

// span is the time that a chart covers.
type span struct{ from, to evidence.Millis }

// cell is the one of a width in which an instant lies.
func (s span) cell(at evidence.Millis, width int) int {
	return max(min(int(float64(at-s.from)/float64(max(s.to-s.from, 1))*float64(width)), width-1), 0)
}

// unsampled stands for a utilisation where there is none. It must never be drawn as 0.
const unsampled = -1

// levels gives each cell of a width the mean of the histories, which are oldest first, over the time that they cover of it.
func (s span) levels(width int, histories ...[]report.Activity) []float64 {
	width = max(width, 0)
	// Times are multiplied by the width, so that a cell is a whole number of them long.
	scale := evidence.Millis(width)
	cell := max(s.to-s.from, 1)
	sums := make([]float64, width)
	times := make([]evidence.Millis, width)
	for _, history := range histories {
		i := 0
		for _, a := range history {
			for from, to := max(a.From-s.from, 0)*scale, min(a.To-s.from, cell)*scale; from < to; {
				end := evidence.Millis(i+1) * cell
				if from >= end {
					i++
					continue
				}
				covered := min(to, end) - from
				sums[i] += float64(covered) * float64(a.Percent)
				times[i] += covered
				from += covered
			}
		}
	}
	for i := range sums {
		sums[i] /= float64(times[i])
		if times[i] == 0 {
			sums[i] = unsampled
		}
	}
	return sums
}

var eighths = []string{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"}

// The glyphs of a chart's bottom row where it has no bar.
const (
	idleGlyph      = "_"
	unsampledGlyph = "·"
)

// columns draws percentages as bars of some rows' height.
func (t *theme) columns(levels []float64, style styleFunc, height int) []string {
	lines := make([]string, height)
	for row := range lines {
		floor := 8 * (height - 1 - row)
		var line styledLine
		for _, level := range levels {
			switch high := int(math.Ceil(level / 100 * float64(8*height))); {
			case floor == 0 && level < 0:
				line.add(unsampledGlyph, "unsampled", t.dim)
			case floor == 0 && high == 0:
				line.add(idleGlyph, "idle", t.plain)
			default:
				line.add(eighths[max(min(high-floor, 8), 0)], "bar", style)
			}
		}
		lines[row] = line.String()
	}
	return lines
}

// chartInset is the room for the labels to the left of a chart.
const chartInset = 11

// chart draws utilisation in some rows, with its scale, and the time axis under them.
func (v *view) chart(levels []float64, rows, width int) []string {
	lines := v.columns(levels, v.good, rows)
	for i := range lines {
		var label string
		switch {
		case i == rows-1:
			label = "GPU use"
		case i == 0:
			label = "100%"
		case i == rows/2 && rows >= 6:
			label = "50%"
		}
		lines[i] = v.dim(fit("  "+label, chartInset)) + lines[i]
	}
	return append(lines, spaces(chartInset)+v.axis(v.span(), v.whole.from, width-chartInset))
}

// sparkRow is one row of columns, which stop short of the top so that the rows of a table stay apart.
func (t *theme) sparkRow(levels []float64, style styleFunc) string {
	for i := range levels {
		levels[i] *= 7.0 / 8
	}
	return t.columns(levels, style, 1)[0]
}

func (t *theme) chartLegend() string {
	return t.good("▂▄▇") + t.dim(" busy  ") + idleGlyph + t.dim(" idle  "+unsampledGlyph+" not sampled")
}

// tickSteps are in seconds.
var tickSteps = []evidence.Millis{1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 2 * 3600, 6 * 3600, 12 * 3600, 24 * 3600}

// axis labels a span with round times since the application's start.
func (t *theme) axis(s span, start evidence.Millis, width int) string {
	const labelWidth = 12
	least := (s.to - s.from) * labelWidth / evidence.Millis(max(width, 1))
	day := 1000 * tickSteps[len(tickSteps)-1]
	step := (least/day + 1) * day
	if at := slices.IndexFunc(tickSteps, func(seconds evidence.Millis) bool { return 1000*seconds >= least }); at >= 0 {
		step = 1000 * tickSteps[at]
	}
	var line string
	for at := (s.from - start + step - 1) / step * step; start+at <= s.to; at += step {
		label := "└" + strings.NewReplacer("m00s", "m", "h00m", "h", ".0s", "s").Replace(human.Duration(at))
		if cell := s.cell(start+at, width); cell+len([]rune(label)) <= width {
			line = fit(line, cell) + label
		}
	}
	return t.dim(line)
}

// styledLine styles a line run by run, as styling each cell would be slow and long.
type styledLine struct {
	done, run strings.Builder
	kind      string
	style     styleFunc
}

func (p *styledLine) add(glyph, kind string, style styleFunc) {
	if kind != p.kind || p.style == nil {
		p.flush()
		p.kind = kind
		p.style = style
	}
	p.run.WriteString(glyph)
}

func (p *styledLine) flush() {
	if p.run.Len() > 0 {
		p.done.WriteString(p.style(p.run.String()))
		p.run.Reset()
	}
}

func (p *styledLine) String() string {
	p.flush()
	return p.done.String()
}
