package render_test

import (
	"strings"
	"testing"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/render"
	"github.com/gpudoctor/gpudoctor/internal/report"
	lt "github.com/gpudoctor/gpudoctor/internal/testkit/logtest"
)

var (
	wide        = render.TextOptions{Width: 300, Height: 100}
	wideVerbose = render.TextOptions{Width: 300, Verbose: true}
)

// timed is a SYNTHETIC report of 100 seconds: 10 of set-up, 20 of waiting, 40 of tasks and 30 of nothing.
func timed(t *testing.T, executors int) *report.Report {
	t.Helper()
	log := lt.NewLog(lt.Loaded).Event("SparkRapidsBuildInfoEvent", lt.Object{"sparkRapidsBuildInfo": lt.Object{"version": "25.04.0"}}).Executors(executors, 1)
	for range 10 {
		log.Job("", lt.Stage{Name: "parquet at job.py:3", Millis: 1000})
		log.Query(lt.Query{Description: "a view", Plan: lt.Node("Execute CreateViewCommand")})
	}
	tasks := 8 * executors
	q := lt.GPUQuery(0).WithStage(func(s *lt.Stage) {
		s.Delay = 20_000
		s.Tasks = lt.Tasks(tasks, 20_000)
		s.GPUWait = int64(tasks) * 4000
		s.Timers = []lt.Timer{
			{Operator: "GpuFilter", Metric: "op time", Millis: int64(tasks) * 1000},
			{Operator: "GpuScan parquet ", Metric: "buffer time", Millis: int64(tasks) * 10_000},
		}
	})
	return lt.Check(t, log.Query(q).Wait(30_000).End())
}

func TestEveryFormatSaysWhereTheTimeWent(t *testing.T) {
	r := timed(t, 2)
	lt.Contains(t, text(t, r, wide),
		"wall time  1m40s: GPU tasks 40s, file listing and schemas 10s, waiting for tasks to start 20s, no job running 30s\n",
		"SQL tasks  5m20s: reading input 50%, waiting for the GPU 20%, GPU work 5%, unexplained 25%\n")
	for _, format := range []render.Format{render.AsMarkdown, render.AsHTML} {
		lt.Contains(t, written(t, format, r), "waiting for tasks to start 20s (20%)", "reading input 2m40s (50%)",
			"unexplained 1m20s (25%)", "On half the executors (1)", "estimates")
	}
	r.TaskParts.Input = nil
	for _, format := range []render.Format{render.AsText, render.AsMarkdown, render.AsHTML} {
		lt.Contains(t, strings.Join(strings.Fields(written(t, format, r)), " "), "no metric for reading input")
	}
}

func TestWhatIfNamesTheExecutors(t *testing.T) {
	for executors, want := range map[int]string{
		1: "On twice the executors (2): about -20%. No number of executors gets it below about 1m16s.",
		2: "On half the executors (1): about +40%. On twice as many: about -20%.",
		3: "On 2 of the 3 executors: about +20%. On 6: about -20%.",
	} {
		lt.Contains(t, text(t, timed(t, executors), wide), want)
	}
}

func TestWhatTellsNothingIsLeftToVerbose(t *testing.T) {
	r := lt.Check(t, lt.NewLog(lt.Loaded).Query(lt.CPUQuery(1000)).End())
	r.WhatIf = &report.WhatIf{WhyNot: "local mode has no executors"}
	lt.Lacks(t, text(t, r, wide), "what if", "SQL tasks")
	lt.Contains(t, text(t, r, wideVerbose), "No estimate for other numbers of executors: local mode has no executors.",
		"unexplained 100% (no metric for CPU operators")
}

func TestEveryFormatSaysWhatAFindingSaves(t *testing.T) {
	r := &report.Report{Findings: []report.Finding{
		{Code: "cause", Severity: report.Warning, Message: "slow", SavesAtMost: new(evidence.Millis(250_000))},
		{Code: "effect", Severity: report.Warning, Message: "late", SavesAtMost: new(evidence.Millis(7000)), CausedBy: "cause"},
		{Code: "free", Severity: report.Info, Message: "small", SavesAtMost: new(evidence.Millis(0))},
	}}
	for _, format := range []render.Format{render.AsText, render.AsMarkdown, render.AsHTML, render.AsJUnit} {
		lt.Contains(t, written(t, format, r), "Saves at most 4m10s", "Saves at most 7.0s", "Saves no wall time")
		lt.Lacks(t, written(t, format, &report.Report{Findings: numberedFindings(report.Warning, 1)}), "Saves")
	}
}

func TestSetupIsOneRow(t *testing.T) {
	const row = "10 jobs for file listing and schemas, 10 commands with no task"
	r := timed(t, 2)
	verbose := text(t, r, wideVerbose)
	lt.Contains(t, verbose, row, "and 17 shorter ones", "wall time   1m00s: GPU tasks 40s, waiting for tasks to start 20s")
	lt.Lacks(t, verbose, "a view")
	lt.Contains(t, written(t, render.AsMarkdown, r), row, "Queries and jobs (2)")
	lt.Contains(t, written(t, render.AsHTML, r), row, "<td>a view</td>")

	r.Queries[1].Status = "failed"
	lt.Contains(t, text(t, r, wideVerbose), "a view (failed)", "9 commands")
}

func TestThePageHasOperatorTimesAndTheCriticalPath(t *testing.T) {
	page := written(t, render.AsHTML, timed(t, 2))
	lt.Contains(t, page, `<i style="width:100%"></i><b>2m40s</b>`, `<i style="width:10%"></i><b>16s</b>`, "own task time",
		`class="critical" style="left:10.00%;width:60.00%"`)
	lt.Lacks(t, written(t, render.AsHTML, gated(t)), `class="time"`, "own task time")
}

func TestOnlyStagesSideBySideAreMarked(t *testing.T) {
	r := timed(t, 2)
	lt.Lacks(t, text(t, r, wideVerbose), "*")
	q := &r.Queries[len(r.Queries)-1]
	q.Stages = append(q.Stages, report.Stage{ID: 11, Class: report.ClassGPU, TaskTime: 1000})
	lt.Contains(t, text(t, r, wideVerbose), "stage 10 *", "stage 11  ", "the critical path")
}

func TestOnlyTheGPUsSliverIsShownWithoutVerbose(t *testing.T) {
	r := lt.Check(t, lt.NewLog(lt.Loaded).Query(lt.GPUQuery(500)).Query(lt.CPUQuery(600)).Wait(600_000).End())
	lt.Contains(t, text(t, r, wide), "10m: GPU tasks 500ms, no job running 10m")
	lt.Contains(t, text(t, r, wideVerbose), "10m: GPU tasks 500ms, CPU tasks 600ms, no job running 10m")
}
