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

type stagesPane struct{ table[stage] }

func newStagesPane() *stagesPane {
	id := func(s stage) int { return s.ID }
	return &stagesPane{table[stage]{
		key:   func(s stage) rowKey { return rowKey{number: s.ID} },
		empty: "No stage is on record.",
		stamp: func(s stage) rowStamp {
			return rowStamp{id: s.ID, tasks: s.Tasks, lasted: s.End - s.Start, taskTime: s.TaskTime, kind: string(shownClass(s.Stage)), state: s.state(), share: *cmp.Or(s.GPUUtilization, &noShare)}
		},
		columns: []column[stage]{
			{title: "stage", width: 6, right: true, cell: func(_ *view, s stage, _ int) string { return strconv.Itoa(s.ID) }, order: descending(id, id)},
			{
				title: "class", width: 9, cell: func(v *view, s stage, _ int) string { return v.className(s.Stage) },
				order: descending(func(s stage) int { return slices.Index(laneOrder, shownClass(s.Stage)) }, id),
			},
			{title: "query", width: 10, grow: 2, limit: 36, cell: func(_ *view, s stage, _ int) string { return s.name() }},
			{title: "call site", width: 16, grow: 1, limit: 44, from: 170, cell: func(v *view, s stage, _ int) string { return v.dim(s.ShownName()) }},
			{
				title: "took", width: 6, right: true, from: 126, cell: func(_ *view, s stage, _ int) string { return human.Duration(s.End - s.Start) },
				order: descending(func(s stage) evidence.Millis { return s.End - s.Start }, id),
			},
			{
				title: "task time", width: 10, right: true, from: 88, cell: func(_ *view, s stage, _ int) string { return human.Duration(s.TaskTime) },
				order: descending(func(s stage) evidence.Millis { return s.TaskTime }, id),
			},
			{
				title: "gpu use", width: 8, right: true, from: 116, cell: func(v *view, s stage, _ int) string { return v.utilization(s.GPUUtilization) },
				order: descending(func(s stage) float64 { return worstFirst(s.GPUUtilization) }, id),
			},
			{
				title: "median", width: 7, right: true, yields: 3, cell: func(v *view, s stage, _ int) string { return v.taskLength(s.MedianTask) },
				order: descending(func(s stage) evidence.Millis { return s.MedianTask }, id),
			},
			{
				title: "longest", width: 8, right: true, yields: 1, cell: func(v *view, s stage, _ int) string { return v.taskLength(s.LongestTask) },
				order: descending(func(s stage) evidence.Millis { return s.LongestTask }, id),
			},
			{
				title: "failed", width: 7, right: true, yields: 2, cell: func(v *view, s stage, _ int) string { return v.warning(unlessZero(s.failures(), strconv.Itoa)) },
				order: descending(stage.failures, id),
			},
			{
				title: "tasks", width: 15, grow: 1, limit: 26, chart: true, cell: func(v *view, s stage, width int) string { return v.progress(s.Stage, width) },
				words: stage.progressInWords, order: descending(func(s stage) int { return s.Tasks }, id),
			},
			{title: "by exec", width: 8, grow: 1, limit: 32, from: 98, picture: true, cell: (*view).executorChart},
		},
	}}
}

// name is what the user would know the stage by.
func (s stage) name() string { return cmp.Or(s.query.ShownDescription(), s.ShownName()) }

func (s stage) state() string {
	switch {
	case s.Running:
		return "running"
	case s.Failed:
		return "failed"
	case s.Unfinished:
		return "unfinished"
	}
	return "ended"
}

// failures leaves out the tasks that Spark killed, as it does the slower of two copies.
func (s stage) failures() int { return s.FailedTasks - s.KilledTasks }

func (v *view) taskLength(time evidence.Millis) string {
	if time == 0 {
		return v.dim("?")
	}
	return human.Duration(time)
}

func (s stage) tasksInWords() string {
	parts := []string{human.Number(s.Tasks-s.FailedTasks) + " done"}
	add := func(isKnown bool, text string) {
		if isKnown {
			parts = append(parts, text)
		}
	}
	add(s.RunningTasks > 0, human.Number(s.RunningTasks)+" running")
	add(s.failures() > 0, human.Number(s.failures())+" failed")
	add(s.KilledTasks > 0, human.Number(s.KilledTasks)+" killed")
	add(s.MedianTask > 0, "median "+human.Duration(s.MedianTask))
	add(s.LongestTask > 0, "longest "+human.Duration(s.LongestTask))
	add(s.LongestTask > 0 && s.LongestTask == s.LongestRunningTask, "which still runs")
	return strings.Join(parts, ", ")
}

func (s stage) progressInWords() string {
	done := strconv.Itoa(s.Tasks - s.FailedTasks)
	switch {
	case s.Running:
		done += "/" + strconv.Itoa(s.TotalTasks)
	case s.Failed:
		done += " aborted"
	}
	return done + " " + s.state()
}

func (v *view) className(s *report.Stage) string {
	style, fill, name := v.kind(s)
	return style(fill + " " + name)
}

// progress has a gauge only while the stage runs, which sets it apart from the others.
func (v *view) progress(s *report.Stage, width int) string {
	const figures = 9
	done := s.Tasks - s.FailedTasks
	switch {
	case s.Failed:
		return fitRight(strconv.Itoa(done), figures-4) + v.bad(" ✗ aborted")
	case s.Unfinished:
		return fitRight(strconv.Itoa(done), figures-3) + v.warning(" ? no end")
	case !s.Running:
		return fitRight(strconv.Itoa(done), figures)
	case s.TotalTasks == 0, done > s.TotalTasks:
		return fit(fitRight(strconv.Itoa(done), figures)+v.accent(" running"), width)
	}
	count := fmt.Sprintf("%d/%d", done, s.TotalTasks)
	count = spaces(figures-len(count)) + count
	return count + " " + v.gauge(float64(done), float64(s.TotalTasks), v.accent, width-len(count)-1)
}

func (p *stagesPane) hints() []string { return []string{"enter executors", "z zoom"} }

func (p *stagesPane) open() *page {
	selected, ok := p.current()
	if !ok {
		return nil
	}
	return &page{title: fmt.Sprintf("Stage %d", selected.ID), write: func(v *view, width int) []string {
		at := slices.IndexFunc(v.stages, func(s stage) bool { return s.ID == selected.ID })
		if at < 0 {
			return []string{v.dim("  It is no longer in the report.")}
		}
		s := v.stages[at]
		return slices.Concat(v.aboutStage(s, width), []string{""}, v.byExecutor(s, width, len(v.Report.Executors)+len(s.Executors)))
	}}
}

func (v *view) aboutStage(s stage, width int) (lines []string) {
	fact := func(name, text string) {
		if text != "" {
			lines = append(lines, wrap("  "+v.dim(fit(name, 12)), text, v.plain, width)...)
		}
	}
	fact("part of", s.query.Label()+": "+s.query.ShownDescription())
	fact("call site", s.ShownName())
	class := string(s.Class)
	if s.Class == report.ClassCPU && s.Device != "" {
		class += " with Python code"
	}
	if s.Device == report.DeviceUnknown {
		class += ", on an unknown device"
	} else if s.Device != "" {
		class += ", on the " + strings.ToUpper(string(s.Device))
	}
	fact("class", class)
	fact("on the CPU", strings.Join(s.CPUOperators, ", "))
	fact("time", fmt.Sprintf("%s after %s, with %s of task time", s.state(), human.Duration(s.End-s.Start), human.Duration(s.TaskTime)))
	fact("tasks", s.tasksInWords())
	if s.Critical {
		fact("critical", "it is on the critical path: the run waited for it")
	}
	if s.Runs > 1 {
		fact("runs", strconv.Itoa(s.Runs))
	}
	if s.GPUUtilization != nil {
		fact("GPU use", s.GPUUtilization.Or("?"))
	}
	return lines
}

func (p *stagesPane) draw(v *view, width, height int) []string {
	p.set(v, v.stages)
	s, ok := p.current()
	if !ok {
		return append([]string{v.rule("Stages", "", width)}, p.table.draw(v, width, height-1)...)
	}
	const leastTimeline, mostTimeline = 8, 18
	// Two rules, and the timeline if there is room for it.
	rest := height - 2
	if height >= 18 {
		rest -= len(v.timeline(&s, width, max(height/5, leastTimeline)))
	}
	above := min(p.fullHeight(), max(rest*11/20, rest-len(v.Report.Executors)-2))
	var placement []string
	left := width * 2 / 3
	if width < 170 {
		placement = v.placement(s, width, rest-above)
	} else {
		about := v.aboutStage(s, width-left-gutter)
		placement = sideBySide(v.placement(s, left, rest-above), left, about[:min(len(about), rest-above)])
	}
	above = min(p.fullHeight()+1, rest-len(placement))
	lines := slices.Concat([]string{v.rule("Stages", p.position(), width)}, p.table.draw(v, width, above),
		[]string{v.rule(fmt.Sprintf("Stage %d", s.ID), human.Duration(s.TaskTime)+" of task time, by host and executor", width)}, placement)
	if above+len(placement) < rest {
		lines = append(lines, "")
	}
	if height < 18 {
		return lines
	}
	return append(lines, v.timeline(&s, width, min(height-len(lines), mostTimeline))...)
}

// shares lists a stage's executors by host. Those that were there and got no task are what makes a pile-up one.
func (v *view) shares(s stage) []report.StageExecutor {
	if v.sharesCache[s.Stage] != nil {
		return v.sharesCache[s.Stage]
	}
	shares := make([]report.StageExecutor, len(v.executors))
	for i, e := range v.executors {
		if e.Added < s.End && (e.Removed == 0 || e.Removed > s.Start) {
			shares[i] = report.StageExecutor{ID: e.ID, Host: e.Host}
		}
	}
	for _, e := range s.Executors {
		if i, recorded := v.executorAt[e.ID]; recorded {
			shares[i] = e
		} else {
			shares = append(shares, e)
		}
	}
	// Enough for a screen, so that scrolling through them all does not fill the memory.
	if len(v.sharesCache) > 200 {
		clear(v.sharesCache)
	}
	v.sharesCache[s.Stage] = slices.DeleteFunc(shares, func(e report.StageExecutor) bool { return e.ID == "" })
	return v.sharesCache[s.Stage]
}

func mostTasks(shares []report.StageExecutor) (most int) {
	for _, e := range shares {
		most = max(most, e.Tasks)
	}
	return most
}

// tasksChart draws a bar for each executor or, if they are too many, the highest of each few.
func (v *view) tasksChart(shares []report.StageExecutor, most, width int) string {
	if width <= 0 {
		return ""
	}
	levels := make([]float64, min(len(shares), width))
	for i, e := range shares {
		at := i * len(levels) / len(shares)
		levels[at] = max(levels[at], 100*float64(e.Tasks)/float64(max(most, 1)))
	}
	return v.sparkRow(levels, v.accent)
}

func (v *view) executorChart(s stage, width int) string {
	shares := v.shares(s)
	return v.tasksChart(shares, mostTasks(shares), width)
}

// placement shows each executor if there is room, and otherwise each host, the busiest first.
func (v *view) placement(s stage, width, height int) []string {
	shares := v.shares(s)
	if len(shares) <= height {
		return v.byExecutor(s, width, height)
	}
	type host struct {
		report.StageExecutor
		executors []report.StageExecutor
	}
	var hosts []*host
	for _, e := range shares {
		if len(hosts) == 0 || hosts[len(hosts)-1].Host != e.Host {
			hosts = append(hosts, &host{StageExecutor: report.StageExecutor{Host: e.Host}})
		}
		h := hosts[len(hosts)-1]
		h.Tasks += e.Tasks
		h.RunningTasks += e.RunningTasks
		h.TaskTime += e.TaskTime
		h.executors = append(h.executors, e)
	}
	slices.SortStableFunc(hosts, func(a, b *host) int { return b.Tasks - a.Tasks })
	var lines []string
	most := mostTasks(shares)
	for i, h := range hosts {
		if len(lines) >= height-1 && i < len(hosts)-1 {
			return append(lines, v.dim("  "+human.Count(len(hosts)-i, "more host")+"; Enter lists every executor"))
		}
		lines = append(lines, v.shareLine(h.Host, v.tasksChart(h.executors, most, 20), h.StageExecutor, hosts[0].Tasks, width))
	}
	return lines
}

func (v *view) byExecutor(s stage, width, height int) (lines []string) {
	shares := v.shares(s)
	if len(shares) == 0 {
		return []string{v.dim("  No executor is on record for it.")}
	}
	held := map[string][]string{}
	for _, g := range v.gpus {
		held[g.Executor] = append(held[g.Executor], g.name())
	}
	most := mostTasks(shares)
	for i, e := range shares[:min(len(shares), height)] {
		host := cmp.Or(e.Host, "?")
		if i > 0 && shares[i-1].Host == e.Host {
			host = ""
		}
		lines = append(lines, v.shareLine(host, fit("exec "+e.ID, 8)+" "+v.dim(strings.Join(held[e.ID], ", ")), e, most, width))
	}
	return lines
}

func (v *view) shareLine(host, who string, share report.StageExecutor, most, width int) string {
	figures := fitRight(human.Count(share.Tasks, "task"), 12) + fitRight(human.Duration(share.TaskTime), 7)
	if share.Tasks == 0 {
		figures = v.dim(fit(fitRight("no task", 12), 19))
	}
	if width >= 100 {
		running := ""
		if share.RunningTasks > 0 {
			running = fmt.Sprintf("%d running", share.RunningTasks)
		}
		figures += v.accent(fitRight(running, 13))
		width -= 13
	}
	hostWidth := min(max(width/7, 10), 20)
	return "  " + fitHost(host, hostWidth) + " " + fit(who, 20) + " " + v.gauge(float64(share.Tasks), float64(most), v.accent, min(width-hostWidth-43, 80)) + figures
}
