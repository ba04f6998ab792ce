package render_test

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/render"
	"github.com/gpudoctor/gpudoctor/internal/report"
	lt "github.com/gpudoctor/gpudoctor/internal/testkit/logtest"
)

func written(t *testing.T, format render.Format, r *report.Report) string {
	t.Helper()
	var out strings.Builder
	if err := render.Write(&out, format, r, render.TextOptions{Width: 100, Height: 40}); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// gated is a SYNTHETIC report of 200 seconds, with made-up gates and samples.
func gated(t *testing.T) *report.Report {
	t.Helper()
	r := lt.Check(t, lt.NewLog(lt.Loaded).Query(lt.GPUQuery(100_000)).Wait(50_000).Query(lt.CPUQuery(50_000)).End())
	timing := report.Timing{Name: "on the GPU", BaselineWall: 300_000, Wall: 100_000, WallFactor: new(3.0), TaskTime: 100_000, Pace: report.Faster}
	r.Gates = &report.Gates{
		Outcome: report.Failed, Changes: []string{"Spark was 3.5.4, and is 3.5.5."}, Vanished: []string{"totals"},
		Speedup: &report.Speedup{Matched: timing, Queries: []report.Timing{timing}, Notes: []string{"The baseline had 8 cores, and this run 4."}},
		Results: []report.Gate{
			{Name: report.GateBaseline, Title: "baseline", Outcome: report.Failed, Message: "1 query regressed", Causes: []report.Cause{{
				Subject: "query 1", Message: "1 operator left the GPU", Operators: []report.CauseOperator{{Message: "Filter left the GPU", Reasons: []string{"SoundEx"}}},
			}}},
			{Name: report.GateMinGPUTime, Title: "min-gpu-time 70", Outcome: report.Undecided, Message: "sample the GPUs"},
		},
	}
	start := evidence.Millis(lt.Start)
	r.Sampling = &report.Sampling{Sampled: 1, Executors: 1, Busy: 0.02, Idle: 0.01, GPUs: []report.GPU{{
		Host: "worker1", Label: "GPU 0", Model: "Made-up", Executor: "1", Origin: "process", Utilization: new(report.Percent(60)),
		MemoryBytes: new(int64(3 << 30)), History: []report.Activity{{From: start, To: start + 100_000, Percent: 80}, {From: start + 150_000, To: start + 200_000}},
	}}}
	return r
}

func TestGoldenMarkdownAndJUnit(t *testing.T) {
	lt.Golden(t, "testdata/report.md", written(t, render.AsMarkdown, gated(t)))
	lt.Golden(t, "testdata/junit.xml", written(t, render.AsJUnit, gated(t)))
}

func TestThePageHasGatesPlansAndATimeline(t *testing.T) {
	lt.Contains(t, written(t, render.AsHTML, gated(t)),
		"Spark was 3.5.4", "Filter left the GPU: SoundEx", "3.00×", "but not run: totals", "worker1 GPU 0",
		`<span class="tag">cpu</span><code>Filter</code>`, `<span style="left:15.00%">30s</span>`,
		`class="gpu" style="left:0.00%;width:50.00%"`, `class="cpu" style="left:75.00%;width:25.00%"`,
		// Idle time is known and empty; the time between the samples is neither.
		`<path class="known" d="M0.00 100V0H50.00V100ZM75.00 100V0H100.00V100Z"/><path class="gpu" d="M0.00 100V20H50.00V100Z"/>`)
}

func TestALargeRunStillFitsACommentAndATicket(t *testing.T) {
	log := lt.NewLog(lt.Loaded)
	for i := range 2000 {
		q := lt.CPUQuery(int64(1 + i))
		q.Description = fmt.Sprint("query", i, strings.Repeat("*", 400))
		log.Query(q)
	}
	r := lt.Check(t, log.End())
	cause := report.Cause{Subject: "a query"}
	for range 50 {
		cause.Operators = append(cause.Operators, report.CauseOperator{Message: strings.Repeat("<", 500)})
	}
	r.Gates = &report.Gates{Outcome: report.Failed, Results: []report.Gate{{Outcome: report.Failed}}}
	for range 50 {
		r.Gates.Results[0].Causes = append(r.Gates.Results[0].Causes, cause)
	}
	comment := written(t, render.AsMarkdown, r)
	lt.Contains(t, comment, "query1999", "- and 45 more", "### Findings")
	if len(comment) > 65_536 {
		t.Errorf("the comment has %d bytes, want at most 65,536", len(comment))
	}
	r.Gates.Results[0].Causes = make([]report.Cause, 207)
	r.Findings = make([]report.Finding, 209)
	page := written(t, render.AsHTML, r)
	if !regexp.MustCompile(`(?s)>7 more are left out.*>9 more are left out.*only the 1500 longest of 2000.*1800 more are left out`).MatchString(page) || len(page) > 2<<20 {
		t.Errorf("the page has %d bytes; want at most 2 MiB, and counts of the 7 causes, 9 findings, 500 bars and 1800 queries that it leaves out", len(page))
	}
}

func TestACommandIsWholeAndReadyToPaste(t *testing.T) {
	command := "nvidia-smi" + strings.Repeat(" --id 0", 20)
	findings := []report.Finding{{Code: "gpu-health", Severity: "error", Steps: fix.Intro("Look at it:", fix.Command(command))}}
	for format, want := range map[render.Format]string{render.AsText: "  %s\n", render.AsMarkdown: "```\n    %s\n", render.AsHTML: "<pre>%s</pre>"} {
		lt.Contains(t, written(t, format, &report.Report{Findings: findings}), fmt.Sprintf(want, command))
	}
}

func TestAFindingWhoseCauseIsSilencedIsStillShown(t *testing.T) {
	r := &report.Report{Findings: []report.Finding{{Code: "gpu-held-idle", Message: "held for nothing", CausedBy: "cuda-unavailable"}}}
	for _, format := range []render.Format{render.AsText, render.AsMarkdown, render.AsHTML, render.AsJUnit} {
		lt.Contains(t, written(t, format, r), "held for nothing")
	}
}

func TestFindingsAlone(t *testing.T) {
	findings := []report.Finding{{Code: "jar-missing", Severity: "error", Message: "no jar"}, {Code: "task-slots", Severity: "warning", Message: "1 slot"}}
	text := "\x1b[1m2 faults\x1b[0m\n```\n" + strings.Repeat("more\n", 300)
	var junit, markdown strings.Builder
	err := errors.Join(render.FindingsMarkdown(&markdown, "gpudoctor lint", text, findings, false),
		render.FindingsJUnit(&junit, render.Checkup{
			Command:  "gpudoctor lint",
			Findings: findings,
			Fails:    func(f report.Finding) bool { return f.Severity == "error" },
		}, text))
	if err != nil {
		t.Fatal(err)
	}
	lt.Contains(t, markdown.String(), "## gpudoctor lint", "**error: no jar** (`jar-missing`)", "\n\n````\n2 faults\n```\nmore\n", "And 102 more lines")
	lt.Contains(t, junit.String(), "<system-out>2 faults&#xA;", `tests="3" failures="1" errors="0"`, `<failure message="error: no jar"`, `<skipped message="warning: 1 slot"`)
}
