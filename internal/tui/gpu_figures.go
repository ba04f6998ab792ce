package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/report"
)

// present is the GPU's latest sample, or nil if that is too old to stand for now.
func (v *view) present(g *gpu) *report.GPUNow {
	now := v.whole.to
	// Where an event log is silent and the samples have stopped, only the clock shows that they are old.
	if !v.Made.IsZero() {
		now = max(now, evidence.Millis(v.Made.UnixMilli()), evidence.Millis(v.now.UnixMilli()))
	}
	if g.Now == nil || v.isOver() || now > g.Now.Expires {
		return nil
	}
	return g.Now
}

// presentOrBlank has no figure at all where present is nil.
func (v *view) presentOrBlank(g *gpu) *report.GPUNow { return cmp.Or(v.present(g), &report.GPUNow{}) }

// mean is that of the GPU's chart.
func (v *view) mean(g *gpu) *report.Percent {
	if v.zoomed {
		return g.zoomedMean
	}
	return g.wholeMean
}

func (v *view) utilization(p *report.Percent) string {
	switch {
	case p == nil:
		return v.dim("?")
	case *p == 0:
		return v.warning("idle")
	}
	return p.Or("?")
}

// use is the executor's utilisation now.
func (v *view) use(g *gpu) string {
	switch now := v.presentOrBlank(g); {
	case g.released:
		return v.dim("-")
	case now.ExecutorLeft:
		return v.warning("gone")
	default:
		return v.utilization(now.Utilization)
	}
}

func (v *view) sparkline(g *gpu, width int) string {
	return v.sparkRow(v.span().levels(width, g.History), v.good)
}

func (v *view) currentWork(g *gpu) string {
	switch {
	case g.released:
		return v.dim("released")
	case len(g.stages) == 0:
		return v.dim("-")
	}
	style, _, name := v.kind(g.stages[0].Stage)
	text := strconv.Itoa(g.stages[0].ID) + " " + style(name)
	if len(g.stages) > 1 {
		text += fmt.Sprintf(" +%d", len(g.stages)-1)
	}
	return text
}

// gibibytes never shows a little as none: a process that has only opened the GPU holds a few hundred MiB.
func gibibytes(bytes *int64, decimals int) string {
	if bytes == nil {
		return "?"
	}
	size := float64(*bytes) / (1 << 30)
	if size > 0 {
		size = max(size, 0.1)
	}
	if size >= 99.95 {
		decimals = 0
	}
	return strconv.FormatFloat(size, 'f', decimals, 64)
}

// memoryBytes is what is in use on the card now or, once the application has ended, the most that the executor held.
func (v *view) memoryBytes(g *gpu) *int64 {
	if v.isOver() {
		return g.MemoryBytes
	}
	return v.presentOrBlank(g).UsedBytes
}

const memoryFigures = 8

func (v *view) memory(g *gpu, width int) string {
	used := v.memoryBytes(g)
	switch {
	case g.released && !v.isOver():
		return fitRight(v.dim("-"), memoryFigures)
	case used == nil:
		return fitRight(v.dim("?"), memoryFigures)
	}
	text := fitRight(gibibytes(used, 1)+"/"+gibibytes(g.MemoryTotalBytes, 0)+"G", memoryFigures)
	if g.MemoryTotalBytes == nil || width < memoryFigures+5 {
		return text
	}
	return text + " " + v.memoryGauge(g, width-memoryFigures-1)
}

const othersGlyph = "▒"

// memoryGauge needs the memory in use and the card's size. It sets the neighbours' part apart.
func (v *view) memoryGauge(g *gpu, width int) string {
	size := float64(*g.MemoryTotalBytes)
	used := cellsOf(float64(*v.memoryBytes(g)), size, width)
	others := min(cellsOf(float64(*cmp.Or(v.presentOrBlank(g).OthersBytes, new(int64))), size, width), used)
	return v.blue(repeat("■", used-others)) + v.warning(repeat(othersGlyph, others)) + v.dim(repeat("─", width-used))
}

func (v *view) withUnit(figure *int, unit string) string {
	if figure == nil {
		return v.dim("?")
	}
	return strconv.Itoa(*figure) + unit
}

func (v *view) power(g *gpu, width int) string {
	now := v.presentOrBlank(g)
	if now.Watts != nil && now.WattLimit != nil && width >= len("1000/1000") {
		return fmt.Sprintf("%d/%dW", *now.Watts, *now.WattLimit)
	}
	return v.withUnit(now.Watts, "W")
}

// neighbours names the others on the GPU now or, once the application has ended, all that there were.
func (v *view) neighbours(g *gpu) []string {
	if v.isOver() {
		return g.Tenants
	}
	var names []string
	for _, p := range v.presentOrBlank(g).Processes {
		if name := cmp.Or(p.Application, p.Program, "a process"); p.Neighbour && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// faults are those that the GPU has now, and those that outlast the moment in which they showed.
func (v *view) faults(g *gpu) (names []string) {
	for _, fault := range g.Faults {
		if v.isOver() || !fault.Throttles() || slices.Contains(v.presentOrBlank(g).Faults, fault) {
			names = append(names, fault.InWords())
		}
	}
	return names
}

// remarks has a GPU's faults and its neighbours, which it counts where there is no room for their names.
func (v *view) remarks(g *gpu, width int) string {
	var parts []string
	faults := v.faults(g)
	others := v.neighbours(g)
	isNarrow := width < 12
	switch {
	case len(faults) > 0 && isNarrow && len(others) > 0:
		parts = append(parts, v.bad("!"))
	case len(faults) > 0 && isNarrow:
		parts = append(parts, v.bad("! fault"))
	case len(faults) > 0:
		parts = append(parts, v.bad("! "+strings.Join(faults, ", ")))
	}
	switch {
	case len(others) > 0 && isNarrow:
		parts = append(parts, v.warning("+"+strconv.Itoa(len(others))))
	case len(others) > 0:
		parts = append(parts, v.warning("+ "+strings.Join(others, ", ")))
	}
	return strings.Join(parts, " ")
}
