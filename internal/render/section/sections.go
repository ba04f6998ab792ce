package section

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

// All is the sections of an application's report, in their order.
var All = []*Section{
	now,
	// On a terminal the ladder has these figures.
	{Position: Summary, Only: Markdown | HTML, Describe: figures},
	{Title: "Where the time went", Position: Summary, Describe: timeSpent},
	speedup,
	rerun,
	gpuCost,
	{Position: Summary, Only: Text | Markdown | HTML, Describe: profiles},
	// The live view has panes of its own for the rest.
	speedupByQuery,
	preview,
	{Title: "GPUs", Position: Body, Only: Text | Markdown | HTML, Verbose: true, Margin: Margin{Indent: 4, LabelWidth: 13}, Describe: sampledGPUs},
	{Title: "Executors", Position: Appendix, Only: HTML, Verbose: true, Describe: executors},
	events,
	sources,
}

func figures(r *report.Report) Content {
	list := []Figure{planCoverage(r)}
	if r.PredictedCoverage != nil {
		ops := r.PredictedOperators
		list = append(list, Figure{Name: "Predicted coverage", Value: r.PredictedCoverage.Or(""), Note: wouldRun(ops) + notCovered(ops)})
	}
	if r.Trial {
		return Content{Figures: list[1:]}
	}
	list = append(list, gpuTimeShare(r))
	if h := r.GPUHours; h != nil && h.Held > 0 {
		list = append(list, Figure{Name: "Idle", Value: human.GPUTime(h.Idle.Millis()), Note: "of " + human.GPUTime(h.Held.Millis()) + " held"})
	}
	return Content{Figures: list}
}

func planCoverage(r *report.Report) Figure {
	ops := r.Operators
	f := Figure{
		Name:  "Plan coverage",
		Value: r.PlanCoverage.Or("none"),
		Note:  human.CountOf(ops.GPU, ops.GPU+ops.CPU, "operator") + " on the GPU",
	}
	if ops.Unknown > 0 {
		f.Value = r.PlanCoverage.Or("unknown")
		f.Note += fmt.Sprintf("; %d more unknown", ops.Unknown)
	} else if r.PlanCoverage == nil {
		f.Note = "no SQL operator is on record"
	}
	return f
}

func gpuTimeShare(r *report.Report) Figure {
	f := Figure{Name: "GPU time share", Value: r.GPUTimeShare.Or("unknown"), Note: "no task time is on record"}
	if r.GPUTimeShare != nil && r.GPUTimeShareMax != nil {
		f.Value += " to " + r.GPUTimeShareMax.Or("")
	}
	if counted := r.AllTaskTime().Counted(); counted > 0 {
		f.Note = "of " + human.Duration(counted) + " of task time"
	}
	return f
}

func wouldRun(predicted *report.Counts) string {
	return human.CountOf(predicted.GPU, predicted.GPU+predicted.CPU, "operator") + " would run on the GPU"
}

func notCovered(predicted *report.Counts) string {
	if predicted.Unknown == 0 {
		return ""
	}
	return fmt.Sprintf("; the driver log does not cover %d more", predicted.Unknown)
}

// profiles has the task slots of each resource profile. They are worth a terminal's first screen only if there are several.
func profiles(r *report.Report) Content {
	const shown = 5
	var c Content
	for i, p := range r.Profiles {
		line := Line{Label: fmt.Sprint("profile ", p.ID), Text: p.String(), Priority: Useful}
		if len(r.Profiles) == 1 || i >= shown {
			line.Priority = VerboseOnly
		}
		c.Lines = append(c.Lines, line)
	}
	if rest := len(r.Profiles) - shown; rest > 0 {
		c.Omitted = "-v shows " + human.Count(rest, "more profile") + "."
	}
	return c
}

func sampledGPUs(r *report.Report) Content {
	s := r.Sampling
	if s == nil {
		return Content{}
	}
	t := Table{Head: []string{"GPU", "Model", "Executor", "Utilisation", "Memory", "Measured by", "Other tenants"}}
	for _, g := range s.GPUs {
		memory := "unknown"
		if g.MemoryBytes != nil {
			memory = human.Bytes(*g.MemoryBytes)
			if g.MemoryTotalBytes != nil {
				memory += " of " + human.Bytes(*g.MemoryTotalBytes)
			}
		}
		t.Add(g.Name(), g.Model, g.Executor, g.Utilization.Or("unknown"), memory, g.Origin, human.List(g.Tenants, 3))
		t.Lines = append(t.Lines, gpuLine(g))
	}
	note := fmt.Sprintf("%s sampled: %s busy, %s idle.",
		human.CountOf(s.Sampled, s.Executors, "executor"), human.GPUTime(s.Busy.Millis()), human.GPUTime(s.Idle.Millis()))
	return Content{Note: note, Tables: []Table{t}}
}

func gpuLine(g report.GPU) Line {
	line := Line{
		Label: "executor " + g.Executor,
		Text:  fmt.Sprintf("%s of %s: %s utilisation in its tasks (%s)", g.Label, g.Host, g.Utilization.Or("unknown"), g.Origin),
	}
	if g.Executor == evidence.DriverID {
		line.Label = "driver"
	}
	if g.Label == "" {
		line.Text = "opened no GPU of " + g.Host
	}
	if g.MemoryBytes != nil {
		line.Text += ", " + human.Bytes(*g.MemoryBytes)
	}
	if len(g.Tenants) > 0 {
		line.Text += "; beside " + human.List(g.Tenants, 4)
	}
	return line
}

func executors(r *report.Report) Content {
	t := Table{Head: []string{"Executor", "Host", "Cores", "GPUs", "Tasks", "Task time"}, Long: true}
	for _, e := range r.Executors {
		gpus := cmp.Or(strings.Join(e.GPUs, ", "), "none")
		t.Add(e.ID, e.Host, strconv.Itoa(e.Cores), gpus, strconv.Itoa(e.Tasks), human.Duration(e.TaskTime))
	}
	return Content{Tables: []Table{t}}
}

var sources = &Section{
	Title:    "Sources",
	Position: Appendix,
	Only:     Text | Markdown | HTML,
	Margin:   Margin{Indent: 2, LabelWidth: 9, DimLabels: true},
	Describe: func(r *report.Report) Content {
		c := describeSources(r.Sources)
		c.Tables = append(c.Tables, skippedChecks(r))
		return c
	},
}

// Sources is that section for a result that is not about an application.
func Sources(list []evidence.Source) Filled {
	return Filled{Section: sources, Content: describeSources(list)}
}

// describeSources leaves text without -v only the first few of those that were not read whole.
func describeSources(list []evidence.Source) Content {
	const shown = 3
	t := Table{Head: []string{"Source", "Kind", "Read", "Notes"}}
	incomplete := 0
	for _, source := range list {
		notes := strings.Join(source.Notes, "; ")
		t.Add(source.Name, string(source.Kind), string(source.Status), notes)
		if source.Notes != nil {
			notes = ": " + notes
		}
		if source.Status != evidence.Complete {
			incomplete++
		}
		line := Line{
			Label: string(source.Status),
			Text:  source.Name + " (" + string(source.Kind) + ")" + notes,
			Brief: evidence.Origin{Source: source.Name}.Short() + notes,
		}
		if source.Status == evidence.Complete || incomplete > shown {
			line.Priority = VerboseOnly
		}
		t.Lines = append(t.Lines, line)
	}
	c := Content{Tables: []Table{t}}
	if incomplete > shown {
		c.Omitted = fmt.Sprintf("%d more were not read whole; -v lists them", incomplete-shown)
	}
	return c
}

func skippedChecks(r *report.Report) Table {
	t := Table{Head: []string{"For lack of", "These checks did not run"}}
	for _, group := range r.SkippedByNeed() {
		codes := strings.Join(group.Codes, ", ")
		t.Add(group.Needs, codes)
		t.Lines = append(t.Lines, Line{Label: "not run", Text: "for lack of " + group.Needs + ": " + codes, Priority: VerboseOnly})
	}
	return t
}

// WhyLadderStops is the reason of the first rung that says no above the last that says yes. Without such a rung it is
// that of a lower one that says no, or empty.
func WhyLadderStops(r *report.Report) (reason string) {
	stopped := false
	for _, rung := range r.Rungs() {
		if rung.Answer == report.Yes {
			stopped = false
		} else if rung.Answer == report.No && !stopped {
			stopped = true
			reason = "not " + rung.Name + ": " + rung.Detail
		}
	}
	return reason
}
