package tui

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

const notSampled = "Utilisation is unknown, as Spark does not record it. Run `gpudoctor agent` on the GPU hosts and add --agent, or add --prometheus."

// gpuSummary is the GPUs for the overview, in the fullest form that shows them all in so many lines.
func (v *view) gpuSummary(width, limit int) panel {
	s := panel{title: "GPUs"}
	gpus := v.gpus
	if !v.isOver() {
		gpus = v.held
	}
	isSampled := v.Report.Sampling != nil
	switch {
	case len(gpus) == 0:
	case !isSampled && !v.knowsRunningTasks():
		s.note = human.Count(len(gpus), "GPU")
		s.yields = 3
		s.add(wrap("  ", notSampled, v.dim, width)...)
	case !isSampled:
		s.note = "their stages now; for their use, add --agent"
		v.addGPUCells(&s, gpus, width, limit, v.taskCell, v.taskGlyph)
	case len(gpus) <= limit:
		v.addGPURows(&s, gpus, width)
	case v.isOver():
		s.note = "mean use over the " + v.spanName()
		v.addGPUCells(&s, gpus, width, limit, v.useCell, v.useGlyph)
	default:
		s.note = "use now"
		v.addGPUCells(&s, gpus, width, limit, v.useCell, v.useGlyph)
	}
	s.minHeight = min(len(s.items), limit, smallGPURows)
	return s
}

// smallGPURows is what the GPUs get of the smallest overview.
const smallGPURows = 3

// knowsRunningTasks is false for an event log alone, to which Spark writes tasks late.
func (v *view) knowsRunningTasks() bool {
	isDriver := func(h evidence.SourceHealth) bool { return h.Kind == evidence.SparkUI && !h.Stale(v.now) }
	return !v.isOver() && (v.Replay || slices.ContainsFunc(v.Health, isDriver))
}

func (v *view) addGPURows(s *panel, gpus []*gpu, width int) {
	s.note = "use over the " + v.spanName()
	hosts := 0
	names := 0
	for _, g := range gpus {
		hosts = min(max(hosts, ansi.StringWidth(g.Host)), width/5)
		names = min(max(names, len(g.name())), 12)
	}
	for _, g := range gpus {
		lead := "  " + v.dim(fitHost(g.Host, hosts)) + " " + fit(g.name(), names) + " "
		figures := v.dim(" mean") + fitRight(v.utilization(v.mean(g)), 5)
		if !v.isOver() {
			lead += v.dim(" now") + fitRight(v.strong(v.use(g)), 5) + " "
			figures += "  " + v.memory(g, memoryFigures)
		}
		s.add(lead + " " + v.sparkline(g, width-ansi.StringWidth(lead+figures)-1) + figures)
	}
}

func (v *view) useCell(g *gpu) string {
	if v.isOver() {
		return fit(v.utilization(v.mean(g)), 4)
	}
	return fit(v.strong(v.use(g)), 4)
}

func (v *view) useGlyph(g *gpu) string {
	figure := v.presentOrBlank(g).Utilization
	if v.isOver() {
		figure = v.mean(g)
	}
	level := float64(unsampled)
	if figure != nil {
		level = float64(*figure)
	}
	return v.sparkRow([]float64{level}, v.good)
}

func (v *view) taskCell(g *gpu) string {
	if len(g.stages) == 0 {
		return v.warning("no task")
	}
	return fit(v.currentWork(g), len("no task"))
}

func (v *view) taskGlyph(g *gpu) string {
	if len(g.stages) == 0 {
		return idleGlyph
	}
	style, fill, _ := v.kind(g.stages[0].Stage)
	return style(fill)
}

// addGPUCells gives each GPU a few cells after its host's name or, if that takes too many lines, one glyph.
func (v *view) addGPUCells(s *panel, gpus []*gpu, width, limit int, cell, glyph func(*gpu) string) {
	// No cell is narrower than this, so that a thousand GPUs are not worded only to be thrown away.
	const narrowestCell = 12
	for _, hostPerLine := range []bool{true, false} {
		if len(gpus)*narrowestCell > limit*width {
			break
		}
		if lines := v.gpuCells(gpus, width, cell, hostPerLine); len(lines) <= limit {
			s.add(lines...)
			return
		}
	}
	s.note = human.Count(len(gpus), "GPU") + ": " + s.note
	if v.Report.Sampling != nil {
		s.note += "; " + idleGlyph + " is idle"
	}
	for some := range slices.Chunk(firstOf(s, gpus, limit*(width-2)), width-2) {
		var line strings.Builder
		for _, g := range some {
			line.WriteString(glyph(g))
		}
		s.add("  " + line.String())
	}
}

func (v *view) gpuCells(gpus []*gpu, width int, cell func(*gpu) string, hostPerLine bool) (lines []string) {
	const hostWidth = 16
	for i, g := range gpus {
		text := "  " + g.name() + " " + cell(g)
		host := "  " + v.dim(strings.TrimRight(fitHost(g.Host, hostWidth), " "))
		isNewHost := i == 0 || gpus[i-1].Host != g.Host
		if isNewHost {
			text = host + text
		}
		last := len(lines) - 1
		switch {
		case last >= 0 && ansi.StringWidth(lines[last]+text) <= width && (!isNewHost || !hostPerLine):
			lines[last] += text
		case isNewHost:
			lines = append(lines, text)
		default:
			lines = append(lines, host+text)
		}
	}
	return lines
}
