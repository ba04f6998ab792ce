package sparklog_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/gpudoctor/gpudoctor/internal/app/pipeline"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/sparklog"
	lt "github.com/gpudoctor/gpudoctor/internal/testkit/logtest"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// addExcerpts seeds a fuzzer with a few lines from the first place at which a recording has each of the words.
func addExcerpts(f *testing.F, recording string, lines int, words ...string) {
	f.Helper()
	all := strings.SplitAfter(lt.Text(f, lt.Recording(f, recording)), "\n")
	for _, word := range words {
		at := slices.IndexFunc(all, func(line string) bool { return strings.Contains(line, word) })
		if at < 0 {
			f.Fatalf("%s lacks %q", recording, word)
		}
		f.Add(strings.Join(all[at:min(at+lines, len(all))], ""))
	}
}

// judge reports on the application as if the logs were its own.
func judge(t *testing.T, app *evidence.App, logs []*evidence.Log) *report.Report {
	t.Helper()
	app = app.Clone()
	app.Logs = logs
	r, err := pipeline.Report(app, pipeline.Options{Detail: true})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// textsOf returns all the text that a log holds.
func textsOf(log *evidence.Log) []string {
	texts := slices.Concat(log.AppIDs, []string{log.AppName, log.Attempt, log.Executor, log.SparkVersion, log.PluginVersion, log.Progress.Step.Text})
	for _, fact := range log.Signs {
		texts = append(texts, fact.Text)
	}
	for _, crash := range log.Crashes {
		texts = append(texts, crash.Line.Text)
	}
	for _, task := range log.Progress.Tasks {
		texts = append(texts, task.Host, task.Executor, task.Line.Text)
	}
	if log.OOM != nil {
		texts = append(texts, log.OOM.First.Text)
	}
	if log.Progress.Sync != nil {
		texts = append(texts, log.Progress.Sync.Line.Text)
	}
	for _, block := range log.Explains {
		texts = append(texts, block.Refusal)
		for _, op := range block.Operators {
			texts = append(texts, op.Class)
			for _, reason := range slices.Concat(op.Reasons, op.Bridges) {
				texts = append(texts, reason.Subject, reason.Text)
			}
		}
	}
	return texts
}

// readCleanly returns nil for a text that is refused.
func readCleanly(t *testing.T, text string) []*evidence.Log {
	t.Helper()
	logs, _, _ := sparklog.Read(t.Context(), "log", strings.NewReader(text))
	for _, log := range logs {
		for _, kept := range textsOf(log) {
			if kept != safetext.Printable(kept) || len([]rune(kept)) > 501 {
				t.Errorf("got %q, want printable text of at most 501 characters", kept)
			}
		}
	}
	return logs
}

func FuzzLog(f *testing.F) {
	addExcerpts(f, "unbalanced/hung/driver.log", 5, "Running Spark version", "Submitted application", "Starting task", "Barrier sync epoch")
	addExcerpts(f, "unbalanced/hung/app-*/0/stderr", 4, "Spark Executor Command", "Running task", "global sync")
	addExcerpts(f, "no-device/app-*/0/stderr", 4, "Exception in the executor plugin", "using cudf")
	addExcerpts(f, "jar-missing/driver.log", 4, "Error initializing")
	addExcerpts(f, "explain-only-26.08/driver.log", 1, `"exception"`, "Starting task", "Logging events to")
	f.Add(yarnContainer("01_000002", "ApplicationAttemptId: appattempt_1767607200000_0007_000001\n[Stage 0:> (0 + 1) / 1]\r"+lt.Banner))
	f.Add("26/01/05 10:00:00 WARN TaskSchedulerImpl: Initial job has not accepted any resources\nERROR Lost executor 1 on h: Command exited with code 1\n")
	f.Add("WARN TaskSetManager: Lost task 0.0 in stage 1.0 (TID 1): jni.GpuRetryOOM: \x1b[31m\a\nFinished task 0.1 in stage 1.0 (TID 2)\nInvoking cuml fit\n")
	f.Add("INFO SparkContext: Logging events to app-20260105100000-" + strings.Repeat("1", 600))
	f.Fuzz(func(t *testing.T, text string) {
		// Text logs have no record of stages.
		if r := judge(t, evidence.NewApp(), readCleanly(t, text)); r.Verdict != "unknown" && r.Verdict != "not-started" {
			t.Errorf("got the verdict %s, want unknown or not-started", r.Verdict)
		}
	})
}

func FuzzExplain(f *testing.F) {
	addExcerpts(f, "explain-only-25.04/driver.log", 12, "*Exec <HashAggregateExec>", "!Exec <ProjectExec>", "#Exec", "<SoundEx>")
	addExcerpts(f, "explain-only-26.08/driver.log", 1, "CPU bridge")
	f.Add(batch(1, "soundex", "a", true))
	f.Add(batch(1, "upper", "a", false) + "Can't replace any part of this plan due to: Delta Lake metadata queries\n")
	f.Add("  @Expression <Literal> two\nlines could run on GPU\n")
	f.Add("!Exec <Sort\aExec> cannot run on GPU because odd\n")
	withEvents := lt.Collect(f, lt.Request(explainOnlyRun(batchQuery(1, "soundex", "a"), batchQuery(2, "upper", "a"))))
	f.Fuzz(func(t *testing.T, text string) {
		logs := readCleanly(t, explainOnly+text)
		judge(t, evidence.NewApp(), logs)
		if c := judge(t, withEvents, logs).PredictedOperators; c != nil && c.GPU+c.CPU+c.Unknown > 4 {
			t.Errorf("got the prediction %+v, want at most 4 operators", c)
		}
	})
}
