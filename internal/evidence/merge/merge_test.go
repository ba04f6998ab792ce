package merge_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/app/pipeline"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/gate"
	"github.com/gpudoctor/gpudoctor/internal/report"
	lt "github.com/gpudoctor/gpudoctor/internal/testkit/logtest"
)

const smallBudget = 100 << 10

var busy = sync.OnceValues(func() (string, int64) { return makeBusyLog(1, 1200) })

func read(t *testing.T, log string, wanted evidence.Retention, budget int) *evidence.App {
	t.Helper()
	request := lt.Request(log)
	request.Retention = wanted
	request.Retention.Budget = budget
	return lt.Collect(t, request)
}

func judge(t *testing.T, app *evidence.App, selection verdict.Selection, rules gate.Rules) *report.Report {
	t.Helper()
	a, err := verdict.Assess(app, selection)
	if err != nil {
		t.Fatal(err)
	}
	r := pipeline.FromAssessment(a, pipeline.Options{Detail: true})
	if err := gate.Judge(r, rules, a); err != nil {
		t.Fatal(err)
	}
	return r
}

// totals are all of a report that merging must not change.
func totals(r *report.Report) map[string]any {
	var findings, gates []string
	for _, f := range r.Findings {
		share := report.Percent(-1)
		if f.TaskTimeShare != nil {
			share = *f.TaskTimeShare
		}
		// Its fix needs a replay, which runs that were merged while they ran side by side do not allow.
		if f.Code == "too-many-gpus" {
			f.Fix = ""
		}
		findings = append(findings, fmt.Sprint(f.Code, f.Severity, f.Fix, share))
	}
	for _, g := range r.Gates.Results {
		gates = append(gates, fmt.Sprint(g.Outcome, g.Message))
	}
	var runs, batches, stages int
	for _, q := range r.Queries {
		runs += max(q.Runs, 1)
		batches += q.Batches
		for _, s := range q.Stages {
			stages += s.Runs
		}
	}
	return map[string]any{
		"verdict": []any{r.Verdict, r.Headline, r.Summary, r.Ladder, r.LadderDetails}, "operators": r.Operators, "tasks": r.Tasks,
		"time": r.TaskTime, "hours": r.GPUHours, "executors": r.Executors, "findings": findings, "gates": gates,
		"counts": []int{runs, batches, stages}, "sampling": r.Sampling,
	}
}

func dropsDetail(r *report.Report) bool {
	return slices.ContainsFunc(r.Caveats, func(caveat string) bool { return strings.Contains(caveat, "Detail was dropped") })
}

func TestNoTotalChangesInAnySelection(t *testing.T) {
	log, end := busy()
	whole := read(t, log, evidence.Retention{}, 0)
	rules := gate.Rules{
		Thresholds: gate.Thresholds{MinCoverage: new(90.0), MinGPUTime: new(50.0)},
		Allowed:    []*gate.Allowance{{Scope: gate.Scope{Query: "Tenant 2", Tag: "shard-0"}, Operator: "Project"}},
	}
	for name, selection := range map[string]verdict.Selection{
		"all":                {},
		"since an instant":   {Since: time.UnixMilli((lt.Start + end) / 2)},
		"a name":             {Queries: []string{"TENANT 1"}},
		"a literal":          {Queries: []string{"'xxx'"}},
		"a job's name":       {Queries: []string{"iteration 1"}},
		"ids":                {Queries: []string{"300", "301", "302", "303", "640"}},
		"a stream":           {Queries: []string{"ticks"}},
		"a tag":              {Tags: []string{"shard-1"}},
		"the last few":       {Last: 3},
		"many of the last":   {Last: 70, Queries: []string{"iteration"}},
		"a tag since a time": {Tags: []string{"shard-0"}, Since: time.UnixMilli((2*lt.Start + end) / 3)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			merged := read(t, log, rules.Retention(selection, false), smallBudget)
			if merged.MergedUntil == 0 {
				t.Fatal("nothing was merged; want some runs merged")
			}
			if diff := cmp.Diff(totals(judge(t, whole, selection, rules)), totals(judge(t, merged.Clone(), selection, rules))); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestSamplesMeetTheSameTimes(t *testing.T) {
	log, end := busy()
	samples := &evidence.Samples{}
	for _, executor := range []string{"1", "3"} {
		use := &evidence.GPUUsage{Executor: executor, Method: evidence.ByProcess, Step: 1000}
		for at := evidence.Millis(lt.Start); at < evidence.Millis(end); at += 1000 {
			busy := float32(at / 1000 % 3 / 2)
			use.Points = append(use.Points, evidence.Point{From: at, To: at + 1000, Seen: 1, Known: 1, Active: busy, Percent: 64 * busy})
		}
		samples.Uses = append(samples.Uses, use)
	}
	whole := read(t, log, evidence.Retention{}, 0)
	merged := read(t, log, evidence.Retention{}, smallBudget)
	whole.Samples = samples
	merged.Samples = samples
	want := judge(t, whole, verdict.Selection{}, gate.Rules{})
	if diff := cmp.Diff(totals(want), totals(judge(t, merged, verdict.Selection{}, gate.Rules{}))); diff != "" || want.Ladder.Busy != report.Yes {
		t.Error(want.Ladder.Busy, diff)
	}
}

func TestABaselineIsTheSame(t *testing.T) {
	log, _ := busy()
	wanted := gate.Rules{}.Retention(verdict.Selection{}, true)
	workload := func(budget int) *report.Workload {
		return judge(t, read(t, log, wanted, budget), verdict.Selection{}, gate.Rules{}).Workload
	}
	if diff := cmp.Diff(workload(0), workload(smallBudget)); diff != "" {
		t.Error(diff)
	}
}

func TestTheReportSaysWhenDetailWasDropped(t *testing.T) {
	log, _ := busy()
	merged := read(t, log, evidence.Retention{}, smallBudget)
	if !dropsDetail(judge(t, merged, verdict.Selection{}, gate.Rules{})) {
		t.Error("no caveat; want one that detail was dropped")
	}
	if dropsDetail(judge(t, read(t, log, evidence.Retention{}, 0), verdict.Selection{}, gate.Rules{})) {
		t.Error("detail is said to be dropped within the budget; want no such caveat")
	}
	if dropsDetail(judge(t, merged, verdict.Selection{Recent: 10 * time.Second}, gate.Rules{})) {
		t.Error("detail of the latest work is said to be dropped; want no such caveat")
	}
}

func TestARecentTimeIsOffByLittleAndSaysSo(t *testing.T) {
	log, _ := busy()
	whole := read(t, log, evidence.Retention{}, 0)
	said := 0
	for minutes := 40; minutes < 50; minutes += 2 {
		selection := verdict.Selection{Recent: time.Duration(minutes) * time.Minute}
		want := judge(t, whole, selection, gate.Rules{})
		got := judge(t, read(t, log, selection.Retention(), smallBudget), selection, gate.Rules{})
		says := strings.Contains(strings.Join(got.Caveats, ""), "before --since")
		if extra := got.Tasks - want.Tasks; extra < 0 || extra > want.Tasks/100 || extra > 0 && !says {
			t.Errorf("%d minutes: %d tasks for %d, and the caveats are %q", minutes, got.Tasks, want.Tasks, got.Caveats)
		}
		if says {
			said++
		}
	}
	if said == 0 {
		t.Error("no cut fell within merged runs; want at least one")
	}
}

func TestRecordsDoNotGrowWithTheLog(t *testing.T) {
	records := func(runs int) int {
		log, _ := makeBusyLog(2, runs)
		app := read(t, log, evidence.Retention{}, smallBudget)
		return len(app.Queries) + len(app.Jobs) + len(app.Stages)
	}
	if short, long := records(600), records(3000); long > short*3/2 {
		t.Errorf("%d records for 600 runs, and %d for 3,000; want at most half as many more", short, long)
	}
}

func TestWhatAFindingNeedsIsKept(t *testing.T) {
	const oom = "com.nvidia.spark.rapids.jni.GpuSplitAndRetryOOM: GPU OutOfMemory"
	log := lt.NewLog(lt.Loaded)
	failing := lt.GPUQuery(10)
	failing.Stages[0].Failures = []string{oom}
	for i := range 400 {
		log.Query(lt.GPUQuery(10)).Wait(5000)
		switch i {
		case 20:
			log.Query(lt.GPUQuery(900))
		case 30, 31:
			log.Query(failing).Job("train", lt.Stage{Barrier: true, Millis: 1})
		}
	}
	app := read(t, log.End(), evidence.Retention{}, smallBudget)
	var kept []string
	for _, s := range app.Stages {
		if s.Merged == nil && (s.TaskTime == 900 || s.OOM != nil || s.Code.Barrier) {
			kept = append(kept, fmt.Sprint(s.TaskTime))
		}
	}
	if got := strings.Join(kept, " "); got != "900 11 1 11 1" || app.MergedUntil == 0 {
		t.Errorf("kept %s, and merged until %d; want 900 11 1 11 1 kept, and others merged", got, app.MergedUntil)
	}
}

func TestPlansThatDifferInAFunctionStayApart(t *testing.T) {
	log := lt.NewLog(lt.Loaded)
	for i := range 400 {
		q := lt.CPUQuery(10)
		q.Plan = lt.Chain(fmt.Sprintf("Project|[%s(x#%d, %[2]d)]", []string{"kurtosis", "soundex"}[i%2], i), "Scan parquet ")
		log.Query(q).Wait(60_000)
	}
	runs := map[uint32]int{}
	app := read(t, log.End(), evidence.Retention{}, smallBudget)
	for _, q := range app.Queries {
		runs[q.Plan.ShapeHash] += q.Merged.Count()
	}
	if len(runs) != 2 || runs[app.Queries[0].Plan.ShapeHash] != 200 || len(app.Queries) > 200 {
		t.Errorf("%d queries are left, with the runs %v; want at most 200, for two plans of 200 runs each", len(app.Queries), runs)
	}
}

// The plugin runs conv from base 16, and not from base 2. Only its explain output tells the two apart.
func TestQueriesStayApartWhereTheirExplainOutputCounts(t *testing.T) {
	for name, c := range map[string]struct {
		mode    string
		allowed gate.Allowance
		silence gate.Silence
		merges  bool
	}{
		"a prediction":          {mode: "explainOnly"},
		"an allowed expression": {mode: "executeOnGPU", allowed: gate.Allowance{Expression: "Conv"}},
		"an allowed operator":   {mode: "executeOnGPU", allowed: gate.Allowance{Operator: "Project"}, merges: true},
		"a silenced message":    {mode: "executeOnGPU", silence: gate.Silence{Code: "cpu-fallback", Message: "Conv"}},
		"a silenced code":       {mode: "executeOnGPU", silence: gate.Silence{Code: "cpu-fallback"}, merges: true},
	} {
		log := lt.NewLog(lt.Loaded.With("spark.rapids.sql.mode", c.mode))
		for i := range 400 {
			q := lt.CPUQuery(10)
			q.Plan = lt.Chain(fmt.Sprintf("Project|[conv(s#%d, %d, 10)]", i, []int{16, 2}[i%2]), "Scan parquet ")
			log.Query(q).Wait(60_000)
		}
		wanted := gate.Rules{Allowed: []*gate.Allowance{&c.allowed}, Silenced: []*gate.Silence{&c.silence}}.Retention(verdict.Selection{}, false)
		if left := len(read(t, log.End(), wanted, smallBudget).Queries); left < 400 != c.merges {
			t.Errorf("%s: %d of 400 queries are left; want merging: %t", name, left, c.merges)
		}
	}
}

func TestMessagesCountMergedRuns(t *testing.T) {
	log := lt.NewLog(lt.Loaded).Query(lt.GPUQuery(10))
	off := lt.CPUQuery(10)
	off.Settings = lt.Conf{"spark.rapids.sql.enabled": "false"}
	for range 400 {
		log.Query(off).Wait(60_000)
	}
	rules := gate.Rules{Overrides: []*gate.Override{{Scope: gate.Scope{Query: "on the"}, Thresholds: gate.Thresholds{MinCoverage: new(90.0)}}}}
	r := judge(t, read(t, log.End(), rules.Retention(verdict.Selection{}, false), smallBudget), verdict.Selection{}, rules)
	lt.Contains(t, fmt.Sprint(r.Findings, r.Gates), "switched off for 400 queries", "1 of 401 queries met")
	if !dropsDetail(r) {
		t.Error("nothing was merged; want some runs merged")
	}
}

func TestQueriesThatAreAllUnlikeHideNoRepeats(t *testing.T) {
	queriesLeft := func(repeats int) int {
		log := lt.NewLog(lt.Loaded)
		for i := range 400 {
			q := lt.GPUQuery(10)
			q.Description = "load " + strings.Repeat("x", i)
			log.Query(q).Wait(60_000)
			if i < repeats {
				log.Query(lt.GPUQuery(10)).Wait(60_000)
			}
		}
		return len(read(t, log.End(), evidence.Retention{}, smallBudget).Queries)
	}
	if got := queriesLeft(3); got != 403 {
		t.Errorf("%d queries are left of 403, want all, as a pass would gain next to nothing", got)
	}
	if got := queriesLeft(400); got > 600 {
		t.Errorf("%d queries are left of 400 unlike and 400 like ones, want at most 600", got)
	}
}

func TestQueriesThatABaselineTakesForOneAreMerged(t *testing.T) {
	log := lt.NewLog(lt.Loaded)
	for i := range 400 {
		q := lt.GPUQuery(10)
		q.Description = "load /tenants/" + strings.Repeat("x", i)
		log.Query(q).Wait(60_000)
	}
	withoutPath := func(name string) string { return strings.Fields(name)[0] }
	if got := len(read(t, log.End(), evidence.Retention{Name: withoutPath}, smallBudget).Queries); got > 200 {
		t.Errorf("%d of 400 like queries are left, want at most 200", got)
	}
}
