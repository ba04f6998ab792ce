package scan_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/gpudoctor/gpudoctor/internal/app/scan"
	"github.com/gpudoctor/gpudoctor/internal/report"
	lt "github.com/gpudoctor/gpudoctor/internal/testkit/logtest"
)

func TestCPUJobsAreRankedByWhatCouldMove(t *testing.T) {
	refused := lt.CPUQuery(50 * hour)
	refused.Plan = lt.Chain("WholeStageCodegen (1)", "Project|[soundex(name#1) AS sound#2]", "Range|(0, 100, step=1, splits=4)")
	runs := lt.Runs{}
	for day := range 3 {
		runs.Add("etl", lt.NewRun("daily-DATE", day, lt.Cluster).Query(lt.PlainQuery(hour)).End())
	}
	runs.Add("etl", lt.NewRun("once", 0, lt.Cluster).Query(lt.PlainQuery(2*hour)).Wait(2*hour).End())
	runs.Add("etl", lt.NewRun("waits", 0, lt.Cluster).Query(lt.PlainQuery(5*hour)).Wait(45*hour).End())
	runs.Add("etl", lt.NewRun("refused", 0, lt.Cluster).Query(refused).End())
	runs.Add("etl", lt.NewRun("rdd", 0, lt.Cluster).Job("", lt.Stage{Millis: 99 * hour}).End())
	runs.Add("etl", lt.NewRun("moved", 0, lt.Cluster).Query(lt.PlainQuery(99*hour)).End())
	runs.Add("etl", lt.NewRun("moved", 9, lt.Loaded).Query(lt.GPUQuery(hour)).End())
	dir := lt.Folder(t, runs)
	var got []string
	for _, c := range run(t, in(dir), scan.Options{}).Candidates {
		got = append(got, fmt.Sprintf("%s %t %.0f of %.0f %s", c.Name, c.Promising, c.MovableCoreHours, c.CoreHours, c.Obstacles))
	}
	equal(t, got, []string{"daily-* true 12 of 12 []", "once true 8 of 16 []", "refused false 200 of 200 [soundex(…)]", "waits false 20 of 200 []"})
	equal(t, len(run(t, in(dir), scan.Options{GPUOnly: true}).Candidates), 0)
}

func TestAnExplainOnlyJobIsACandidateByThePluginsOwnWord(t *testing.T) {
	recorded := lt.Recording(t, "explain-only-25.04")
	s := run(t, in(recorded), scan.Options{})
	checked := lt.Report(t, in(recorded))
	if len(s.Candidates) != 1 || len(s.BackToCPU) > 0 {
		t.Fatalf("got %+v and %+v, want one candidate and no job to go back", s.Candidates, s.BackToCPU)
	}
	c := s.Candidates[0]
	equal(t, []any{c.Predicted, c.Operators, c.PluginVersion}, []any{true, *checked.PredictedOperators, checked.Application.PluginVersion})
	if c.MovableCoreHours <= 0 || c.MovableCoreHours >= c.CoreHours || len(c.Obstacles) == 0 {
		t.Errorf("got %+v, want obstacles and a part of its core-hours", c)
	}

	summaries := summarize(t, recorded, scan.Options{})
	trial := summaries[slices.IndexFunc(summaries, func(s scan.Summary) bool { return s.ExplainOnly })]
	for _, isSameWork := range []bool{true, false} {
		later := trial
		later.ID = "later"
		later.Start += lt.Day
		later.Kind = scan.OnCPU
		later.ExplainOnly = false
		later.Preview = &scan.Preview{RunsOnSpark: true, Operators: report.Counts{Unknown: 9}}
		if !isSameWork {
			later.Work = nil
		}
		s, err := scan.Report([]scan.Summary{trial, later}, scan.Options{})
		lt.Must(t, err)
		equal(t, s.Candidates[0].Predicted, isSameWork)
	}
}

func TestAnExplainOnlyJobWithoutItsDriverLogIsJudgedByItsPlans(t *testing.T) {
	conf := lt.Loaded.With("spark.rapids.sql.mode", "explainOnly")
	s := run(t, in(lt.Folder(t, map[string]string{id(1): lt.NewLog(conf).Query(lt.PlainQuery(hour)).End()})), scan.Options{})
	equal(t, fmt.Sprint(len(s.Candidates), len(s.BackToCPU)), "1 0")
	equal(t, fmt.Sprint(s.Candidates[0].Promising, s.Candidates[0].Predicted), "true false")
	lt.Contains(t, s.Candidates[0].Message, "its driver log")
}

func TestWhichGPUJobsShouldGoBack(t *testing.T) {
	on := func(day int, conf lt.Conf) *lt.Log { return lt.NewRun("etl", day, conf) }
	rdd := lt.Stage{Millis: 20 * hour}
	cpu := on(0, lt.Cluster).Query(lt.CPUQuery(hour)).End()
	moreData := lt.GPUQuery(0).WithTasks(2 * hour).WithStage(func(s *lt.Stage) { s.InputBytes = 1 << 30 })
	switchedOff := lt.CPUQuery(20 * hour)
	switchedOff.Settings = lt.Conf{"spark.rapids.sql.enabled": "false"}
	onColumn := func(q lt.Query, filter, column string) lt.Query {
		q.Plan = lt.Chain(filter+"|("+column+"#0L > 5)", "Range")
		return q
	}
	cpuOnID := on(0, lt.Cluster).Query(onColumn(lt.PlainQuery(hour), "Filter", "id")).End()
	for name, test := range map[string]struct {
		logs []string
		want string
	}{
		"RDD code":                  {[]string{on(0, lt.Loaded).Query(lt.GPUQuery(hour)).Job("", rdd).End()}, "unused"},
		"slower than before":        {[]string{cpu, on(1, lt.Loaded).Query(lt.GPUQuery(2 * hour)).End()}, "slower"},
		"some GPU work":             {[]string{on(0, lt.Loaded).Query(lt.GPUQuery(5*hour)).Job("", rdd).End()}, ""},
		"GPU work on another day":   {[]string{on(0, lt.Loaded).Query(lt.GPUQuery(hour)).End(), on(1, lt.Loaded).Job("", rdd).End()}, ""},
		"Python that may use it":    {[]string{on(0, lt.Scheduled).Job("", lt.Stage{Python: true, Millis: hour}).End()}, ""},
		"the plugin was not tried":  {[]string{on(0, lt.Scheduled).Query(lt.CPUQuery(hour)).End()}, ""},
		"idle between GPU queries":  {[]string{on(0, lt.Loaded).Query(lt.GPUQuery(hour)).Wait(99 * hour).End()}, ""},
		"its GPU work may be later": {[]string{on(0, lt.Loaded).Job("", rdd).String()}, ""},
		"faster than before":        {[]string{cpu, on(1, lt.Loaded).Query(lt.GPUQuery(hour / 2)).End()}, ""},
		"slower on more data":       {[]string{cpu, on(1, lt.Loaded).Query(moreData).End()}, ""},
		"switched off, and idle":    {[]string{on(0, lt.Loaded).Query(lt.GPUQuery(hour)).Query(switchedOff).Wait(99 * hour).End()}, ""},
		"untried SQL and RDD code":  {[]string{on(0, lt.Scheduled).Query(lt.CPUQuery(9*hour)).Job("", rdd).End()}, ""},
		"slower by a wait":          {[]string{cpu, on(1, lt.Loaded).Query(lt.GPUQuery(hour / 2)).Wait(hour).End()}, ""},
		"slower by more queries":    {[]string{cpu, on(1, lt.Loaded).Query(lt.GPUQuery(hour)).Query(lt.GPUQuery(hour)).End()}, ""},
		"slower on other columns":   {[]string{cpuOnID, on(1, lt.Loaded).Query(onColumn(lt.GPUQuery(2*hour), "GpuFilter", "age")).End()}, ""},
		"slower on its columns":     {[]string{cpuOnID, on(1, lt.Loaded).Query(onColumn(lt.GPUQuery(2*hour), "GpuFilter", "id")).End()}, "slower"},
		"a little SQL and RDD code": {[]string{on(0, lt.Scheduled).Query(lt.CPUQuery(hour)).Job("", rdd).End()}, "unused"},
		"slower on fewer cores": {
			[]string{on(0, lt.Cluster).Executors(8, 0).Query(lt.CPUQuery(hour)).End(), on(1, lt.Loaded).Query(lt.GPUQuery(2 * hour)).End()}, "",
		},
	} {
		runs := lt.Runs{}
		for _, log := range test.logs {
			runs.Add("etl", log)
		}
		got := ""
		for _, job := range run(t, in(lt.Folder(t, runs)), scan.Options{}).BackToCPU {
			got = job.Reason
			lt.Contains(t, job.Fix, "Remove spark.executor.resource.gpu.amount, ", "spark.task.resource.gpu.amount.")
		}
		if got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestWhatAJobThatShouldGoBackIsTold(t *testing.T) {
	on := func(conf lt.Conf) *lt.Log { return lt.NewRun("etl", 1, conf) }
	rdd := lt.Stage{Millis: 20 * hour}
	const own = "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions"
	const added = ",com.nvidia.spark.rapids.SQLExecPlugin,com.nvidia.spark.udf.Plugin,com.nvidia.spark.DFUDFPlugin,com.nvidia.spark.rapids.optimizer.SQLOptimizerPlugin"
	const last = ",org.apache.sedona.sql.SedonaSqlExtensions"
	partly := lt.SoundexQuery(2 * hour)
	partly.Plan = lt.Chain("WholeStageCodegen (1)", "Filter", "GpuColumnarToRow", "GpuScan parquet ")
	for want, log := range map[string]*lt.Log{
		"Remove spark.executor.resource.gpu.amount, spark.plugins, spark.task.resource.gpu.amount.": on(lt.Loaded).Job("", rdd),

		"spark.sql.extensions=" + own + last:       on(lt.Loaded.With("spark.sql.extensions", own+added+last)).Job("", rdd),
		"GPUs did at most 5% of its work":          on(lt.Loaded).Job("", rdd).Job("", lt.Stage{Python: true, Millis: hour}),
		"Cure its fallback (Filter, Scan parquet)": on(lt.Loaded).Query(lt.CPUQuery(hour)).Wait(9 * hour),
		"tasks ran. Run it on nodes without GPUs":  on(lt.Loaded).Query(lt.CPUQuery(hour)).Job("", rdd),
		"core-hours. Cure its fallback (Filter)":   on(lt.Loaded).Query(partly),
		"Cure what the comparison finds, or else":  on(lt.Loaded).Query(lt.GPUQuery(2 * hour)),
	} {
		runs := lt.Runs{}
		runs.Add("etl", lt.NewRun("etl", 0, lt.Cluster).Query(lt.CPUQuery(hour)).End())
		runs.Add("etl", log.End())
		got := ""
		for _, job := range run(t, in(lt.Folder(t, runs)), scan.Options{}).BackToCPU {
			got += job.Message + ". " + job.Fix
		}
		lt.Contains(t, got, want)
	}
}

func TestABaselineThatNeedsItsIDIsSavedFirst(t *testing.T) {
	runs := lt.Runs{}
	id := runs.Add("etl", lt.NewRun("etl", 0, lt.Cluster).Query(lt.CPUQuery(hour)).End())
	runs.Add("etl", lt.NewRun("etl", 1, lt.Loaded).Query(lt.GPUQuery(2*hour)).End())
	summaries := summarize(t, lt.Folder(t, runs), scan.Options{})
	const then = " --format json -o cpu-run.json; gpudoctor check gpu --baseline cpu-run.json"
	for _, test := range []struct{ source, archive, want string }{
		{"my cpu", "", "gpu --baseline 'my cpu'"},
		{"emr://j-ABC " + id, "", "emr://j-ABC " + id + then},
		{"logs.zip/cpu", "logs.zip", "logs.zip " + id + then},
	} {
		for i, s := range summaries {
			summaries[i].Source = "gpu"
			if s.Kind == scan.OnCPU {
				summaries[i].Source = test.source
				summaries[i].Archive = test.archive
			}
		}
		s, err := scan.Report(summaries, scan.Options{})
		lt.Must(t, err)
		equal(t, s.BackToCPU[0].Command, "gpudoctor check "+test.want)
	}
}
