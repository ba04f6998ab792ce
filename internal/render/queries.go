package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/lists"
	"github.com/gpudoctor/gpudoctor/internal/render/section"
	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

func (p *page) queries(queries []report.Query) {
	if len(queries) == 0 {
		return
	}
	p.line("")
	p.line(p.dim.Render(p.row("", "on the GPU", "wall time", "task time", "")))
	rows, setup := section.FoldSetup(queries)
	marked := false
	for _, q := range rows {
		p.line(p.strong.Render(p.row(q.Label(), coverage(*q), human.Duration(q.Wall()), human.Duration(q.TaskTime), describeQuery(*q))))
		if q.Kind == section.KindSetup {
			p.longestSetup(setup)
		}
		for _, b := range section.QueryTime(q) {
			p.breakdown(b, underQuery)
		}
		// Where all of a query's stages are on the path, a mark would tell nothing.
		mark := slices.ContainsFunc(q.Stages, func(s report.Stage) bool { return !s.Critical && s.TaskTime > 0 })
		for _, s := range q.Stages {
			name := fmt.Sprintf("  stage %d", s.ID)
			if mark && s.Critical {
				name += " *"
				marked = true
			}
			p.line(p.row(name, stageClass(s), stageWall(s), human.Duration(s.TaskTime), describeStage(s)))
		}
	}
	if marked {
		p.wrap("  ", p.dim.Render("* Of stages that ran side by side, those that the run waited for: the critical path."))
	}
}

var underQuery = section.Margin{Indent: 4, LabelWidth: 12, DimLabels: true}

func (p *page) longestSetup(longestFirst []*report.Query) {
	const shown = 3
	for _, q := range longestFirst[:min(shown, len(longestFirst))] {
		p.line(p.row("  "+q.Label(), "setup", human.Duration(q.Wall()), human.Duration(q.TaskTime), describeQuery(*q)))
	}
	if rest := len(longestFirst) - shown; rest > 0 {
		p.line(p.dim.Render("    and " + human.Count(rest, "shorter one")))
	}
}

func (p *page) row(what, where, wallTime, taskTime, description string) string {
	line := fmt.Sprintf("  %-13s %-14s %9s  %9s  %s", what, where, wallTime, taskTime, description)
	return strings.TrimRight(ansi.Truncate(line, p.width, "…"), " ")
}

// stageWall is not known for several runs, whose start and end are those of the first and the last.
func stageWall(s report.Stage) string {
	if s.Runs > 1 || s.Start == 0 {
		return "-"
	}
	return human.Duration(max(s.End-s.Start, 0))
}

func coverage(q report.Query) string {
	ops := q.Operators
	switch {
	case q.Predicted != nil:
		return human.Percent(float64(*q.Predicted)) + " predicted"
	case ops.Unknown > 0:
		return fmt.Sprintf("%d of %d, %d ?", ops.GPU, ops.GPU+ops.CPU, ops.Unknown)
	case q.PlanCoverage != nil:
		return fmt.Sprintf("%d of %d", ops.GPU, ops.GPU+ops.CPU)
	}
	return "-"
}

func describeQuery(q report.Query) string {
	var notes []string
	if q.Status != "ended" {
		notes = append(notes, q.Status)
	}
	if q.Repeats() != "" {
		notes = append(notes, q.Repeats())
	}
	if q.User != "" && !strings.HasPrefix(q.Description, q.User) {
		notes = append(notes, q.User)
	}
	for _, tag := range q.Tags {
		notes = append(notes, "#"+tag)
	}
	if notes == nil {
		return q.ShownDescription()
	}
	return human.Shorten(q.ShownDescription(), 30) + " (" + strings.Join(notes, ", ") + ")"
}

func stageClass(s report.Stage) string {
	if s.Device == "" {
		return string(s.Class)
	}
	code := string(s.Class)
	// Of a SQL stage, only the Python code has a device of its own.
	if s.Class == report.ClassCPU {
		code = "python"
	}
	return code + ": " + strings.Replace(string(s.Device), string(report.DeviceUnknown), "?", 1)
}

func describeStage(s report.Stage) string {
	text := human.Count(s.Tasks, "task")
	if s.Runs > 1 {
		text += " in " + human.Count(s.Runs, "run")
	}
	if len(s.CPUOperators) > 0 {
		return text + "; on the CPU: " + strings.Join(s.CPUOperators, ", ")
	}
	return text + "; " + s.ShownName()
}

// costliest has the most task time first, and all set-up in one row at the end. It also returns what that row stands for.
func costliest(queries []report.Query) (rows, setup []*report.Query) {
	rows, setup = section.FoldSetup(queries)
	cost := func(q *report.Query) evidence.Millis {
		if q.IsSetup() {
			return -1
		}
		return q.TaskTime
	}
	slices.SortStableFunc(rows, func(a, b *report.Query) int { return cmp.Compare(cost(b), cost(a)) })
	return rows, setup
}

// operatorsOffGPU names a query's operators that are not wholly on the GPU, each with what keeps it off.
func operatorsOffGPU(q *report.Query) []string {
	var names []string
	for op := range q.AllOperators() {
		if op.Place != report.OnCPU && op.Place != report.Bridged {
			continue
		}
		name := op.Name
		causes := slices.Clone(op.Functions)
		for _, reason := range op.Reasons {
			if reason.Expression != "" && op.Place == report.OnCPU {
				causes = append(causes, reason.Expression)
			}
		}
		if causes != nil {
			name += " (" + human.List(slices.Compact(causes), 2) + ")"
		}
		names = lists.AppendNew(names, name)
	}
	return names
}

func stagesTable(stages []report.Stage) section.Table {
	t := section.Table{Head: []string{"Stage", "Class", "Wall time", "Critical path", "Task time", "Work", "Tasks by executor"}}
	for _, s := range stages {
		busiest := slices.SortedStableFunc(slices.Values(s.Executors), func(a, b report.StageExecutor) int { return b.Tasks - a.Tasks })
		var shares []string
		for _, e := range busiest {
			shares = append(shares, strings.TrimSuffix(fmt.Sprintf("%d on %s (%s)", e.Tasks, e.ID, e.Host), " ()"))
		}
		class := stageClass(s)
		if s.GPUUtilization != nil {
			class += ", " + s.GPUUtilization.Or("") + " busy"
		}
		var critical string
		if s.Critical {
			critical = "yes"
		}
		t.Add(fmt.Sprint(s.ID), class, stageWall(s), critical, human.Duration(s.TaskTime), describeStage(s), human.List(shares, 4))
	}
	return t
}

func setupTable(setup []*report.Query) section.Table {
	t := section.Table{Head: []string{"Work", "Wall time", "Task time", "Description"}}
	for _, q := range setup {
		t.Add(q.Label(), human.Duration(q.Wall()), human.Duration(q.TaskTime), human.Shorten(describeQuery(*q), 100))
	}
	return t
}
