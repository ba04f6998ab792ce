package scan_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/app/scan"
	"github.com/gpudoctor/gpudoctor/internal/report"
	lt "github.com/gpudoctor/gpudoctor/internal/testkit/logtest"
)

// daily scans one job, of which each letter of the days is a run.
func daily(t *testing.T, days string) *report.Scan {
	t.Helper()
	runs := lt.Runs{}
	for day, letter := range days {
		start := func(conf lt.Conf, plugin string) *lt.Log {
			// These differ in every run.
			conf = conf.With("spark.driver.port", fmt.Sprint(40000+day), "spark.jars", fmt.Sprintf("/staging/%08x/etl.jar", 0xa1b2c3d4+day))
			return lt.NewRun("etl-DATE", day, conf).WithPlugin(plugin)
		}
		usual := start(lt.Loaded, "25.04.0")
		work := func(hours float64, gigabytes int64) lt.Query {
			length := int64(hours * hour * (1 + 0.04*float64(day%3)))
			return lt.GPUQuery(0).WithStage(func(s *lt.Stage) {
				s.Tasks = []int64{length}
				s.InputBytes = gigabytes << 30
			})
		}
		broken := work(0.1, 1).Failing("java.io.IOException: synthetic")
		logs := map[rune]func() string{
			'.': func() string { return usual.Query(work(1, 10)).End() },
			's': func() string { return usual.Query(work(1.8, 10)).End() },
			'd': func() string { return usual.Query(work(1.8, 18)).End() },
			'q': func() string { return usual.Query(work(0.5, 10)).End() },
			'i': func() string { return usual.Query(work(1, 10)).Wait(hour / 5).End() },
			'x': func() string { return usual.Query(broken).End() },
			'X': func() string { return start(lt.Loaded, "25.06.0").Query(broken).End() },
			'c': func() string { return usual.Query(work(0.2, 2)).String() },
			'f': func() string { return usual.Query(work(1, 10)).Query(lt.SoundexQuery(1000)).End() },
			'F': func() string { return usual.Query(work(1, 10)).Query(lt.SoundexQuery(1000)).End() },
			'u': func() string { return start(lt.Loaded, "25.06.0").Query(work(1, 10)).End() },
			'p': func() string { return start(lt.Loaded, "25.06.0").Query(work(1.8, 10)).End() },
			'v': func() string { return strings.Replace(usual.Query(work(1.8, 10)).End(), "3.5.5", "3.5.6", 1) },
			'k': func() string {
				return start(lt.Loaded.With("spark.sql.shuffle.partitions", "9000"), "25.04.0").Query(work(1.8, 10)).End()
			},
			'o': func() string {
				q := lt.CPUQuery(hour)
				q.Settings = lt.Conf{"spark.rapids.sql.enabled": "false"}
				return usual.Query(q).End()
			},
			'O': func() string {
				q := work(1, 10)
				q.Settings = lt.Conf{"spark.rapids.sql.castStringToTimestamp.enabled": "true"}
				return usual.Query(q).End()
			},
			'n': func() string {
				conf := lt.Scheduled.With("spark.jars", "/staging/a0a0a0a0/etl.jar")
				return lt.NewRun("etl-DATE", day, conf).Query(lt.CPUQuery(hour)).End()
			},
			'C': func() string { return lt.NewRun("etl-DATE", day, lt.Cluster).Query(lt.PlainQuery(hour)).End() },
		}
		id := runs.Add("etl", logs[letter]())
		if letter == 'F' {
			runs[id+"_driver.log"] = lt.SoundexExplained
		}
	}
	s := run(t, in(lt.Folder(t, runs)), scan.Options{Price: new(2.0)})
	if len(s.Jobs) != 1 || len(s.Jobs[0].Runs) != len(days) {
		t.Fatalf("%s: got %+v, want one job with every run", days, s.Jobs)
	}
	return s
}

func TestTheRunAtWhichAJobChanged(t *testing.T) {
	for name, test := range map[string]struct{ days, changes, words string }{
		"a new plugin":              {".....ppp", "5!", "Wall time 1h02m → 1h52m, GPU time held 1h02m → 1h52m. What changed: plugin 25.04.0 → 25.06.0"},
		"a new Spark":               {".....vvv", "5!", "What changed: Spark 3.5.5 → 3.5.6"},
		"a setting":                 {"...k", "3!", "in one run so far. What changed: spark.sql.shuffle.partitions unset → 9000"},
		"a setting in the program":  {"...oo", "3!", "spark.rapids.sql.enabled unset → false"},
		"a new fallback":            {".F", "1!", "Coverage 100% → 75%, in one run so far. What changed: a new fallback (soundex)"},
		"one with no driver log":    {"...ff", "3!", "a new fallback (soundex)"},
		"the plugin is gone":        {"...n", "3!", "What changed: plugin 25.04.0 → not loaded; spark.plugins"},
		"more idle time":            {".....iii", "5!", "Idle GPU time 0s → 12m"},
		"no known cause":            {".....sss", "5!", "The logs show no change"},
		"among failed and cut runs": {"..x.c..xpxpcp", "8!", "plugin 25.04.0 → 25.06.0"},
		"failing twice":             {"....xx", "4!", "It has failed ever since"},
		"failing on a new plugin":   {"....X", "4!", "It has failed ever since. The job failed: query 0 (on the GPU) ended in IOException: synthetic. What changed: plugin"},

		"steady":                      {"..........", "", ""},
		"one slow run":                {".....s....", "", ""},
		"one failed run":              {".......x", "", ""},
		"failed before a setting":     {"OOOOx", "", ""},
		"cut off at the end":          {".....ccc", "", ""},
		"driver logs that were kept":  {"fffFFF", "", ""},
		"a fallback every other day":  {".f.f.f.f", "", ""},
		"an upgrade that did no harm": {"....uuu", "4", "No measure clearly moved. What changed: plugin"},
		"an upgrade that was undone":  {"....pp..", "4 6", ""},
		"a fallback that was cured":   {"FFF...", "3", "a fallback is gone (soundex)"},
		"more data":                   {".....ddd", "5", "it reads 1.8× the input"},
		"faster":                      {".....qqq", "5", ""},
		"a lull":                      {".....qqq....", "5 8", ""},
		"back to the CPU":             {"....CC", "4", "spark.plugins com.nvidia.spark.SQLPlugin → unset"},
	} {
		job := daily(t, test.days).Jobs[0]
		var changes, messages []string
		for _, c := range job.Changes {
			changes = append(changes, fmt.Sprint(c.Run)+map[bool]string{true: "!"}[c.Regressed])
			messages = append(messages, c.Message)
		}
		if strings.Join(changes, " ") != test.changes || job.Regressed != strings.Contains(test.changes, "!") || !strings.Contains(fmt.Sprint(messages), test.words) {
			t.Errorf("%s: got %v %q, want [%s] with %q", name, changes, messages, test.changes, test.words)
		}
	}
}

func TestTrendsLeaveOutRunsThatFailedOrArePartial(t *testing.T) {
	job := daily(t, ".xcp").Jobs[0]
	equal(t, fmt.Sprint(job.Name, job.Trends), "etl-*[100% → 100% 1h00m → 1h48m 0s → 0s 1h00m → 1h48m 2.00 → 3.60]")
}

func TestRunsThatAreNoRecurringJob(t *testing.T) {
	twice := func(name string, conf lt.Conf, users ...string) lt.Runs {
		runs := lt.Runs{}
		for day, user := range users {
			runs.Add(user, lt.NewRun(name, day, conf).Query(lt.GPUQuery(hour)).End())
		}
		return runs
	}
	attempt := func(number string) string {
		return strings.Replace(lt.NewLog(lt.Loaded).Wait(hour).End(), `"App ID"`, `"App Attempt ID":"`+number+`","App ID"`, 1)
	}
	const cluster = "spark.databricks.clusterUsageTags.clusterName"
	for name, test := range map[string]struct {
		runs lt.Runs
		want int
	}{
		"two users":        {twice("main.py", lt.Loaded, "a", "b"), 0},
		"one user":         {twice("main.py", lt.Loaded, "a", "a"), 1},
		"a shell":          {twice("Spark shell", lt.Loaded, "a", "a"), 0},
		"no name":          {twice("pyspark-shell", lt.Loaded, "a", "a"), 0},
		"two attempts":     {lt.Runs{"1": attempt("1"), "2": attempt("2")}, 0},
		"a Databricks job": {twice("Databricks Shell", lt.Loaded.With(cluster, "job-123456-run-654321"), "a", "a"), 1},
	} {
		if got := run(t, in(lt.Folder(t, test.runs)), scan.Options{}).Jobs; len(got) != test.want {
			t.Errorf("%s: got %+v, want %d jobs", name, got, test.want)
		}
	}
}

func TestARunThatSinceCutsIsNotCompared(t *testing.T) {
	s := run(t, in(lt.Folder(t, lt.Fleet(1, 3))), scan.Options{Since: time.UnixMilli(lt.Start + 60_000)})
	runs := s.Jobs[0].Runs
	equal(t, fmt.Sprint(runs[0].Compared, runs[1].Compared), "false true")
}

func TestNoSecretIsKeptOrShownAsASettingThatChanged(t *testing.T) {
	runs := lt.Runs{}
	for day, secret := range []string{"hunter2one", "hunter2two"} {
		conf := lt.Loaded.With("spark.sql.catalog.db.password", secret, "spark.sql.catalog.db.uri", "jdbc:x://h?k="+secret,
			"spark.executor.extraJavaOptions", "-Dapi="+secret, "spark.jars", "https://me:"+secret+"@host/a.jar?sig="+secret, "spark.executor.cores", fmt.Sprint(4+day))
		runs.Add("etl", lt.NewRun("etl", day, conf).Query(lt.GPUQuery(hour)).End())
	}
	dir := lt.Folder(t, runs)
	text, _ := json.Marshal([]any{summarize(t, dir, scan.Options{}), run(t, in(dir), scan.Options{})})
	if strings.Contains(string(text), "hunter2") || !strings.Contains(string(text), "spark.executor.cores 4 → 5") {
		t.Errorf("got %s, want the change of cores and no secret", text)
	}
}

// A scan from the cache is little more than this.
func BenchmarkReportOf2000Summaries(b *testing.B) {
	summaries := summarize(b, lt.Folder(b, lt.Fleet(100, 20)), scan.Options{})
	for b.Loop() {
		_, err := scan.Report(summaries, scan.Options{})
		lt.Must(b, err)
	}
}

func TestADatabricksRunWithNoEndIsComparedOnceItIsAtRest(t *testing.T) {
	runs := lt.Runs{}
	for day, hours := range []int64{1, 1, 1, 1, 1, 3, 3, 3, 3} {
		conf := lt.Loaded.With("spark.databricks.clusterUsageTags.clusterName", fmt.Sprint("job-123456-run-90000", day))
		query := lt.GPUQuery(hours * hour)
		if day == 2 {
			query = query.Failing("java.io.IOException: synthetic")
		}
		log := lt.NewRun("Databricks Shell", day, conf).Query(query).String()
		if day == 3 {
			log = log[:strings.LastIndex(strings.TrimSpace(log), "\n")+1]
		}
		runs.Add("root", log)
	}
	job := run(t, in(lt.Folder(t, runs)), scan.Options{}).Jobs[0]
	var compared []bool
	for _, run := range job.Runs {
		compared = append(compared, run.Compared)
	}
	equal(t, compared, []bool{true, true, false, false, true, true, true, true, true})
	if !job.Regressed || job.Changes[0].Run != 5 {
		t.Errorf("got %+v, want a regression at run 5", job.Changes)
	}
}

func TestTheLatestDatabricksRunIsComparedIfItHasDoneAsMuchAsThoseBefore(t *testing.T) {
	for queries, want := range map[int]string{1: "false false", 2: "true true", 3: "true true"} {
		runs := lt.Runs{}
		for day := range 6 {
			log := lt.NewRun("Databricks Shell", day, lt.Loaded.With("spark.databricks.clusterUsageTags.clusterName", fmt.Sprint("job-123456-run-90000", day)))
			if day < 5 {
				log.Query(lt.GPUQuery(hour)).Query(lt.GPUQuery(hour))
			}
			for n := 0; day == 5 && n < queries; n++ {
				log.Query(lt.SoundexQuery(hour))
			}
			runs.Add("root", log.String())
		}
		job := run(t, in(lt.Folder(t, runs)), scan.Options{}).Jobs[0]
		equal(t, fmt.Sprint(job.Runs[5].Compared, job.Regressed), want)
	}
}

func TestAChangeNamesTheJobsOwnVersion(t *testing.T) {
	runs := lt.Runs{}
	for day, version := range []string{"1.4.2", "1.4.2", "1.4.2", "1.5.0"} {
		query := lt.PlainQuery(hour * int64(1+day/3))
		runs.Add("etl", lt.NewRun("orders-"+version+"-DATE", day, lt.Cluster).Query(query).End())
	}
	job := run(t, in(lt.Folder(t, runs)), scan.Options{}).Jobs[0]
	equal(t, fmt.Sprint(job.Name, " ", job.Regressed), "orders-*-* true")
	lt.Contains(t, job.Changes[0].Message, "What changed: its version 1.4.2 → 1.5.0")
}

func TestAnExplainOnlyJobRegressesByItsPrediction(t *testing.T) {
	summaries := summarize(t, lt.Recording(t, "explain-only-25.04"), scan.Options{})
	first := summaries[slices.IndexFunc(summaries, func(s scan.Summary) bool { return s.Kind == scan.OnGPU })]
	if first.Predicted == nil {
		t.Fatalf("got %+v, want a prediction", first)
	}
	later := first
	later.ID = "later"
	later.Start += lt.Day
	later.Predicted = new(*first.Predicted - 10)
	later.PluginVersion = "25.06.0"
	s, err := scan.Report([]scan.Summary{first, later}, scan.Options{})
	lt.Must(t, err)
	equal(t, s.RegressedJobs(), 1)
	lt.Contains(t, s.Jobs[0].Changes[0].Message, "Predicted coverage ")
}

func TestPlansTellACounterFromTheNumberOfAQuery(t *testing.T) {
	runs := lt.Runs{}
	for day, columns := range [][2]string{{"price", "store"}, {"price", "item"}} {
		for name, column := range map[string]string{"etl": columns[0], "tpcds": columns[1]} {
			query := lt.CPUQuery(hour)
			query.Plan = lt.Chain(fmt.Sprintf("Filter|(%s#%dL > %[2]d)", column, day), "Range|(0, 100, step=1, splits=4)")
			runs.Add("etl", lt.NewRun(fmt.Sprint(name, "-", 17+day), day, lt.Cluster).Query(query).End())
		}
	}
	if jobs := run(t, in(lt.Folder(t, runs)), scan.Options{}).Jobs; len(jobs) != 1 || jobs[0].Name != "etl-*" {
		t.Errorf("got %+v, want etl-* alone", jobs)
	}
}
