package tui

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/gpudoctor/gpudoctor/internal/report"
)

// gpu is one executor's GPU, sampled or not.
type gpu struct {
	report.GPU
	// place is its place in the order by host, and stages are those of which its executor runs tasks.
	place   int
	stages  []stage
	sampled bool
	// released says that its executor has gone.
	released bool
	// wholeMean and zoomedMean are those of its charts.
	wholeMean, zoomedMean *report.Percent
}

// gpusOf lists the GPUs that were sampled, and those that Spark gave to executors that were not.
func gpusOf(r *report.Report, running []stage) (gpus []*gpu) {
	sampled := map[string]bool{}
	released := map[string]bool{}
	stages := map[string][]stage{}
	if r.Sampling != nil {
		for _, g := range r.Sampling.GPUs {
			gpus = append(gpus, &gpu{GPU: g, sampled: true})
			sampled[g.Executor] = true
		}
	}
	for _, e := range r.Executors {
		released[e.ID] = e.Removed != 0
		for _, address := range e.GPUs {
			if !strings.HasPrefix(address, "MIG-") && !strings.HasPrefix(address, "GPU-") {
				address = "GPU " + address
			}
			if !sampled[e.ID] {
				gpus = append(gpus, &gpu{GPU: report.GPU{Host: e.Host, Label: address, Executor: e.ID}})
			}
		}
	}
	for _, s := range running {
		for _, e := range s.Executors {
			if e.RunningTasks > 0 {
				stages[e.ID] = append(stages[e.ID], s)
			}
		}
	}
	for _, g := range gpus {
		g.stages = stages[g.Executor]
		g.released = released[g.Executor]
	}
	last := map[bool]int{true: 1}
	slices.SortStableFunc(gpus, func(a, b *gpu) int {
		return cmp.Or(last[a.released]-last[b.released], compareNatural(a.Host, b.Host), compareNatural(a.Label, b.Label))
	})
	for i, g := range gpus {
		g.place = i
	}
	return gpus
}

func (g *gpu) name() string { return cmp.Or(g.Label, "none open") }

func (g *gpu) title() string {
	return fmt.Sprintf("%s on %s, executor %s", g.name(), g.Host, g.Executor)
}

type gpusPane struct {
	table[*gpu]
	// running and over are its columns while the application runs, and afterwards.
	running, over []column[*gpu]
}

func newGPUsPane(shown *view) *gpusPane {
	p := &gpusPane{running: gpuColumns(shown, false), over: gpuColumns(shown, true)}
	p.table = table[*gpu]{
		key:     func(g *gpu) rowKey { return rowKey{name: g.Executor + " " + g.Label} },
		empty:   "No executor holds a GPU, and none was seen on one.",
		columns: p.running,
	}
	return p
}

// gpuColumns has the same columns either way, so that an order outlasts the application's end.
func gpuColumns(shown *view, isOver bool) []column[*gpu] {
	first := func(g *gpu) int { return -g.place }
	highest := func(figure func(*report.GPUNow) *int) func(a, b *gpu) int {
		return descending(func(g *gpu) int { return *cmp.Or(figure(shown.presentOrBlank(g)), new(-1)) }, first)
	}
	present := 0
	mean := 100
	memory := "memory"
	if isOver {
		present = math.MaxInt
		mean = 0
		memory = "peak"
	}
	return []column[*gpu]{
		{
			title: "host", width: 5, limit: 30, fitTo: func(g *gpu) string { return g.Host },
			words: func(g *gpu) string { return g.Host },
			cell:  func(_ *view, g *gpu, width int) string { return fitHost(g.Host, width) }, order: func(a, b *gpu) int { return a.place - b.place },
		},
		{title: "gpu", width: 5, limit: 12, fitTo: (*gpu).name, cell: func(_ *view, g *gpu, _ int) string { return g.name() }},
		{title: "model", width: 16, from: 140, cell: func(v *view, g *gpu, _ int) string { return v.dim(strings.TrimPrefix(g.Model, "NVIDIA ")) }},
		{
			title: "exec", width: 5, limit: 6, fitTo: func(g *gpu) string { return g.Executor }, right: true, cell: func(_ *view, g *gpu, _ int) string { return g.Executor },
			order: func(a, b *gpu) int { return cmp.Or(compareNatural(a.Executor, b.Executor), a.place-b.place) },
		},
		{title: "stage", width: 8, grow: 1, limit: 14, cell: func(v *view, g *gpu, _ int) string { return v.currentWork(g) }},
		{
			title: "now", width: 4, right: true, from: present, cell: func(v *view, g *gpu, _ int) string { return v.use(g) },
			order: descending(func(g *gpu) float64 { return worstFirst(shown.presentOrBlank(g).Utilization) }, first),
		},
		{
			title: "mean", width: 5, right: true, from: mean, cell: func(v *view, g *gpu, _ int) string { return v.utilization(v.mean(g)) },
			order: descending(func(g *gpu) float64 { return worstFirst(shown.mean(g)) }, first),
		},
		{title: "chart", width: 5, grow: 8, yields: 1, picture: true, chart: true, cell: (*view).sparkline},
		{
			title: memory, width: memoryFigures, grow: 1, limit: 20, cell: (*view).memory,
			words: func(g *gpu) string { return ansi.Strip(shown.memory(g, memoryFigures)) },
			order: descending(func(g *gpu) int64 { return *cmp.Or(shown.memoryBytes(g), new(int64)) }, first),
		},
		{
			title: "watt", width: 5, grow: 1, limit: 9, right: true, from: present, yields: 3, cell: (*view).power,
			order: highest(func(now *report.GPUNow) *int { return now.Watts }),
		},
		{
			title: "temp", width: 5, right: true, from: present, yields: 4, cell: func(v *view, g *gpu, _ int) string { return v.withUnit(v.presentOrBlank(g).Celsius, "°C") },
			order: highest(func(now *report.GPUNow) *int { return now.Celsius }),
		},
		{
			title: "others", width: 7, grow: 2, limit: 40, yields: 2, cell: (*view).remarks,
			order: descending(func(g *gpu) int { return len(shown.faults(g)) + len(shown.neighbours(g)) }, first),
		},
	}
}

func (p *gpusPane) hints() []string { return []string{"enter more", "z zoom"} }

func (p *gpusPane) open() *page {
	selected, ok := p.current()
	if !ok {
		return nil
	}
	return &page{title: selected.title(), write: func(v *view, width int) []string {
		at := slices.IndexFunc(v.gpus, func(g *gpu) bool { return p.key(g) == p.key(selected) })
		if at < 0 {
			return []string{v.dim("  It is no longer in the report.")}
		}
		card := wrap(v.dim(fit("  card", chartInset)), v.cardInWords(v.gpus[at]), v.plain, width)
		return append(v.aboutGPU(v.gpus[at], width, 19, true), card...)
	}}
}

func (p *gpusPane) draw(v *view, width, height int) []string {
	p.columns = p.running
	if v.isOver() {
		p.columns = p.over
	}
	p.set(v, v.gpus)
	above := min(p.fullHeight(), max(height/2, height-20))
	if len(p.rows) == 0 {
		above = height - 1
	}
	lines := append([]string{v.rule("GPUs", p.position(), width)}, p.table.draw(v, width, above)...)
	g, ok := p.current()
	if !ok {
		return lines
	}
	legend := v.warning("+") + v.dim(" neighbour  ") + v.bad("!") + v.dim(" fault  ") + v.chartLegend() + v.dim("  "+v.spanName())
	lines = append(lines, fitRight(legend, width), v.rule(g.title(), v.cardInWords(g), width))
	return append(lines, v.aboutGPU(g, width, min(height-len(lines), 24), false)...)
}
