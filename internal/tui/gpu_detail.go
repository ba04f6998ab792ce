package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

var origins = map[evidence.Method]string{
	evidence.ByProcess:  "its own processes",
	evidence.ByInstance: "the whole MIG instance",
	evidence.ByDevice:   "the whole device",
	evidence.ByExporter: "an exporter's figures for the whole device",
	evidence.Unmeasured: "none, as no figure could be tied to it",
}

// aboutGPU has the chart over the facts, in about the height. The page in full leaves out none.
func (v *view) aboutGPU(g *gpu, width, height int, inFull bool) (lines []string) {
	fact := func(name, text string, style styleFunc) {
		if text != "" {
			lines = append(lines, wrap("  "+v.dim(fit(name, chartInset-2)), text, style, width)...)
		}
	}
	isRoomy := inFull || height >= 16
	for _, s := range g.stages {
		if isRoomy || !g.sampled {
			fact("runs", fmt.Sprintf("stage %d (%s): %s", s.ID, s.Class, s.name()), v.plain)
		}
	}
	if !g.sampled {
		return append(lines, wrap("  ", notSampled, v.dim, width)...)
	}
	now := v.present(g)
	fact("use", v.useInWords(g), v.plain)
	fact("faults", strings.Join(v.faults(g), ", "), v.bad)
	if now != nil {
		fact("memory", memoryInWords(g, now), v.plain)
	} else {
		fact("others", human.List(g.Tenants, 10), v.warning)
	}
	if g.MemoryBytes != nil && (isRoomy || now == nil) {
		fact("peak", v.peakInWords(g), v.plain)
	}
	if isRoomy {
		fact("samples", cmp.Or(origins[evidence.Method(g.Origin)], g.Origin), v.plain)
		fact("uuid", g.UUID, v.plain)
	}
	const leastChart, chartInFull = 3, 8
	if now != nil && inFull {
		lines = append(lines, v.processes(now, width, len(now.Processes))...)
	} else if now != nil {
		lines = append(lines, v.processes(now, width, max(height-len(lines)-leastChart, 2))...)
	}
	rows := height - len(lines) - 1
	if inFull {
		rows = max(rows, chartInFull)
	}
	if rows <= 0 {
		return lines
	}
	return append(v.chart(v.span().levels(width-chartInset, g.History), rows, width), lines...)
}

func (v *view) useInWords(g *gpu) string {
	var parts []string
	switch now := v.present(g); {
	case now == nil:
	case now.ExecutorLeft:
		parts = append(parts, "it has left the GPU")
	case now.DeviceUtilization != nil && now.DeviceUtilization.Or("") != now.Utilization.Or(""):
		parts = append(parts, now.Utilization.Or("unknown")+" now (the card: "+now.DeviceUtilization.Or("")+")")
	default:
		parts = append(parts, now.Utilization.Or("unknown")+" now")
	}
	parts = append(parts, "mean "+v.mean(g).Or("unknown")+" over the "+v.spanName())
	if g.Utilization != nil {
		parts = append(parts, g.Utilization.Or("")+" in its tasks")
	}
	return strings.Join(parts, "; ")
}

func memoryInWords(g *gpu, now *report.GPUNow) string {
	var parts []string
	add := func(bytes *int64, what string) {
		if bytes != nil {
			parts = append(parts, gibibytes(bytes, 1)+" "+what)
		}
	}
	add(now.OwnBytes, "ours")
	add(now.OthersBytes, "others'")
	add(now.FreeBytes, "free")
	if parts == nil {
		return ""
	}
	return strings.Join(parts, ", ") + ", of " + gibibytes(g.MemoryTotalBytes, 1) + " GiB"
}

func (v *view) peakInWords(g *gpu) string {
	text := "it held at most " + human.Bytes(*g.MemoryBytes)
	if v.Report.Ladder.Loaded == report.Yes {
		text += "; the plugin holds its pool, busy or not"
	}
	return text
}

// cardInWords is for the rule above a GPU's chart.
func (v *view) cardInWords(g *gpu) string {
	parts := []string{strings.TrimPrefix(g.Model, "NVIDIA ")}
	now := v.presentOrBlank(g)
	switch {
	case now.Watts != nil && now.WattLimit != nil:
		parts = append(parts, fmt.Sprintf("%d of %d W", *now.Watts, *now.WattLimit))
	case now.Watts != nil:
		parts = append(parts, fmt.Sprintf("%d W", *now.Watts))
	}
	if now.Celsius != nil {
		parts = append(parts, fmt.Sprintf("%d°C", *now.Celsius))
	}
	// The model gives way first on a narrow screen.
	slices.Reverse(parts)
	return strings.TrimSuffix(strings.Join(parts, ", "), ", ")
}

// processes lists those on a GPU in at most so many lines, and says if there may be more.
func (v *view) processes(now *report.GPUNow, width, limit int) (lines []string) {
	shown := now.Processes
	if len(shown) > limit {
		shown = shown[:limit-1]
	}
	lead := v.dim(fit("  on it", chartInset))
	for _, p := range shown {
		lines = append(lines, fit(lead+v.process(p), width))
		lead = spaces(chartInset)
	}
	if rest := len(now.Processes) - len(shown); rest > 0 {
		lines = append(lines, lead+v.dim(human.Count(rest, "more process")+"; Enter lists them"))
	} else if now.Unlisted {
		lines = append(lines, lead+v.dim("these samples may not show all processes"))
	}
	return lines
}

func (v *view) process(p report.GPUProcess) string {
	pid := ""
	if p.PID > 0 {
		pid = strconv.Itoa(p.PID)
	}
	owner := p.Owner()
	if p.Neighbour {
		owner = v.warning(owner)
	}
	if p.User != "" {
		owner += v.dim(" (" + p.User + ")")
	}
	return fit(pid, 8) + fit(p.Program, 10) + fitRight(v.utilization(p.Utilization), 5) + fitRight(gibibytes(p.MemoryBytes, 1)+" GiB", 10) + "  " + owner
}
