package tui

import (
	"cmp"
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

type clusterPane struct{ table[report.Worker] }

func gpuAmount(w report.Worker) (sum report.Amount) {
	for _, amount := range w.GPUs {
		sum = sum.Plus(amount)
	}
	return sum
}

func newClusterPane() *clusterPane {
	type row = report.Worker
	byHost := func(a, b row) int { return cmp.Or(compareNatural(a.Host, b.Host), cmp.Compare(a.ID, b.ID)) }
	byFree := func(amount func(row) report.Amount) func(a, b row) int {
		return func(a, b row) int { return cmp.Or(cmp.Compare(amount(b).Free, amount(a).Free), byHost(a, b)) }
	}
	// A dead worker stays listed, with everything free.
	alive := func(cell func(*view, row, int) string) func(*view, row, int) string {
		return func(v *view, w row, width int) string {
			if !w.Alive {
				return v.dim("not alive")
			}
			return cell(v, w, width)
		}
	}
	return &clusterPane{table[row]{
		key: func(w row) rowKey { return rowKey{name: w.ID} }, empty: "It has no worker.",
		columns: []column[row]{
			{title: "worker", width: 7, limit: 30, fitTo: func(w row) string { return w.Host }, cell: func(_ *view, w row, _ int) string { return w.Host }, order: byHost},
			{
				title: "cores free", width: 11, right: true, order: byFree(func(w row) report.Amount { return w.Cores }),
				cell: alive(func(_ *view, w row, _ int) string { return w.Cores.String() }),
			},
			{
				title: "gb free", width: 11, right: true, order: byFree(func(w row) report.Amount { return w.MemoryMB }),
				cell: alive(func(_ *view, w row, _ int) string { return w.MemoryMB.Scaled(1024, 0) }),
			},
			{title: "gpus free", width: 17, grow: 1, limit: 40, chart: true, order: byFree(gpuAmount), cell: alive((*view).slots)},
			{title: "held by", width: 8, grow: 3, cell: (*view).holders},
		},
	}}
}

func (v *view) slots(w report.Worker, width int) string {
	const figures = 9
	gpus := gpuAmount(w)
	if gpus.Total == 0 {
		return v.dim("none")
	}
	if gpus.Free == report.UnknownQuantity {
		return gpus.String()
	}
	cells := min(int(gpus.Total), width-figures)
	held := cellsOf(float64(gpus.Total-gpus.Free), float64(gpus.Total), cells)
	text := fit(gpus.String(), figures) + v.accent(repeat("■", held)) + v.good(repeat("□", cells-held))
	if names := slices.Sorted(maps.Keys(w.GPUs)); len(names) > 1 || path.Base(names[0]) != "gpu" {
		text += " " + v.dim(strings.Join(names, ", "))
	}
	return text
}

func (v *view) holders(w report.Worker, width int) string {
	const ownName = "this job"
	held := map[string][]string{}
	counts := map[string]int{}
	for _, h := range w.Holders {
		name := cmp.Or(h.Application, h.Pod)
		held[name] = append(held[name], h.Addresses...)
		counts[name] += max(h.GPUs, len(h.Addresses))
	}
	var parts []string
	for _, app := range slices.Sorted(maps.Keys(held)) {
		addresses := v.dim(": GPU " + strings.Join(held[app], ","))
		// A list that is cut short would read as fewer GPUs.
		if len(held[app]) == 0 || len(ownName)+ansi.StringWidth(addresses) > width || slices.ContainsFunc(held[app], func(address string) bool { return len(address) > 2 }) {
			addresses = v.dim(": " + human.Count(counts[app], "GPU"))
		}
		if app == v.Report.Application.ID {
			parts = slices.Insert(parts, 0, ownName+addresses)
		} else {
			parts = append(parts, app+addresses)
		}
	}
	return strings.Join(parts, "  ")
}

func (p *clusterPane) hints() []string { return []string{"enter in full"} }

func (p *clusterPane) open() *page {
	if p.all == nil {
		return nil
	}
	return &page{title: "The cluster's applications and findings", write: func(v *view, width int) []string {
		if v.Cluster == nil {
			return nil
		}
		apps := v.applications(width, len(v.Cluster.Applications))
		lines := apps.lines(apps.fullHeight())
		for _, f := range byCause(v.Cluster.Findings) {
			lines = slices.Concat(lines, []string{"", v.rule(f.Code, f.Subject, width)}, v.aboutFinding(f, width))
		}
		return lines
	}}
}

func (p *clusterPane) draw(v *view, width, height int) []string {
	c := v.Cluster
	if c == nil {
		const hint = "No cluster manager has told of this application. Add --master URL or --yarn URL to see each worker's GPUs, who holds them, and why an application waits."
		return append([]string{v.rule("Cluster", "", width)}, wrap("  ", hint, v.dim, width)...)
	}
	p.set(v, c.Workers)
	findings := v.findingsInBrief(byCause(c.Findings), width, height, math.MaxInt)
	lines := []string{v.rule(c.Headline, c.Manager+" "+c.Address, width)}
	lines = append(append(lines, p.table.draw(v, width, min(p.fullHeight(), height/2))...), fitRight(v.accent("■")+v.dim(" held  ")+v.good("□")+v.dim(" free  "+p.position()), width))
	return append(lines, v.stack([]panel{v.applications(width, height), findings}, width, height-len(lines))...)
}

func (v *view) applications(width, limit int) panel {
	s := panel{title: "Applications", minHeight: 3}
	for _, app := range firstOf(&s, v.Cluster.Applications, limit) {
		name := app.ID + "  " + app.Name
		if app.ID == v.Report.Application.ID {
			name = v.strong(name)
		}
		figures := fitRight(app.Held(), 8) + fitRight(human.Duration(app.Age), 7)
		s.add(leftAndRight("  "+fit(v.status(string(app.State)), 11)+name, figures, min(width, 110)))
		it := &s.items[len(s.items)-1]
		if app.WaitingReason != "" {
			it.full = append(it.full, wrap(spaces(13), app.WaitingReason, v.warning, width)...)
		}
	}
	return s
}
