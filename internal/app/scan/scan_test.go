package scan_test

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/gpudoctor/gpudoctor/internal/app/scan"
	"github.com/gpudoctor/gpudoctor/internal/collect"
	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/testkit/cloudtest"
	lt "github.com/gpudoctor/gpudoctor/internal/testkit/logtest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(cloudtest.Guard(m)) }

const hour = 3_600_000

// as gives a SYNTHETIC log another id, by its last digits, and a user.
func as(number int, user, log string) string {
	return strings.Replace(log, `"App ID":"`+lt.AppID+`"`, fmt.Sprintf(`"App ID":%q,"User":%q`, id(number), user), 1)
}

func id(number int) string { return fmt.Sprintf("app-20260105100000-%04d", number) }

func run(tb testing.TB, request collect.Request, options scan.Options) *report.Scan {
	tb.Helper()
	options.Jobs = max(options.Jobs, 3)
	s, err := scan.Run(tb.Context(), request, options)
	if err != nil {
		tb.Fatal(err)
	}
	return s
}

func in(folders ...string) collect.Request { return collect.Request{Targets: folders} }

func ranking(s *report.Scan) (lines []string) {
	for _, app := range s.Applications {
		line := app.ID[len(app.ID)-1:]
		if app.GPUHours != nil {
			line += fmt.Sprintf(" %.1f of %.1f", app.GPUHours.Idle, app.GPUHours.Held)
		}
		if app.Cause != nil {
			line += " " + app.Cause.Code
		}
		lines = append(lines, line)
	}
	return lines
}

func totals(list []report.Total) (lines []string) {
	for _, t := range list {
		lines = append(lines, fmt.Sprintf("%s %d %.1f %s", t.Name, t.Applications, t.GPUHours.Idle, t.IdleCost))
	}
	return lines
}

func equal(t *testing.T, got any, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestRankingCausesAndTotals(t *testing.T) {
	noPlugin := as(1, "etl", lt.NewLog(lt.Scheduled.With("spark.executor.resource.gpu.amount", "4")).Query(lt.CPUQuery(2*hour)).End())
	dir := lt.Folder(t, map[string]string{
		"a":                 noPlugin,
		"copy/a.inprogress": lt.Without(noPlugin, "ApplicationEnd"),
		"b":                 as(2, "notebooks", lt.NewLog(lt.Loaded).Query(lt.GPUQuery(hour)).Wait(5*hour).End()),
		"c":                 as(3, "etl", lt.NewLog(lt.Loaded).Query(lt.GPUQuery(hour)).Query(lt.CPUQuery(3*hour)).End()),
		"d":                 as(4, "etl", lt.NewLog(lt.Loaded).Query(lt.GPUQuery(hour)).Job("score", lt.Stage{Millis: 2 * hour}).End()),
		"e":                 as(5, "ml", lt.NewLog(lt.Scheduled).Job("train", lt.Stage{Millis: 50 * hour, Barrier: true}).End()),
		"f":                 as(6, "etl", lt.NewLog(lt.Loaded).Query(lt.GPUQuery(9*hour)).Wait(hour/2).End()),
		"g":                 as(7, "etl", lt.NewLog(lt.Loaded.With("spark.executor.resource.gpu.amount", "0")).Query(lt.GPUQuery(hour)).End()),
		"h":                 as(8, "etl", lt.NewLog(lt.Cluster).Query(lt.CPUQuery(hour)).End()),
		id(9):               "\x00\x01 damaged",
		"x.zstd":            "\x28\xb5\x2f\xfd\x00",
		id(1) + ".log":      lt.Enabled + "26/01/05 10:00:01 INFO AsyncEventQueue: Process of event SparkListenerJobStart(0) took 2s.\n",
		id(10) + ".log":     lt.Enabled + "26/01/05 10:00:01 INFO AsyncEventQueue: Process of event SparkListenerJobStart(0) took 2s.\n",
	})
	s := run(t, in(dir), scan.Options{Price: new(2.5), GPUOnly: true})
	equal(t, ranking(s), []string{
		"1 8.0 of 8.0 plugin-not-configured", "2 5.0 of 6.0 gpu-held-idle", "3 3.0 of 4.0 cpu-fallback", "4 2.0 of 3.0 rdd-workload",
		"6 0.5 of 9.5", "5 0.0 of 50.0", "7",
	})
	equal(t, totals(s.ByUser), []string{"etl 4 13.5 33.75", "notebooks 1 5.0 12.50", "ml 1 0.0 0.00"})
	equal(t, totals(s.ByCause)[:2], []string{"plugin-not-configured 1 8.0 20.00", "gpu-held-idle 1 5.0 12.50"})
	equal(t, s.Logs, report.LogCounts{Found: 11, Ranked: 7, WithoutGPU: 1, LeftEarly: 1, Copies: 1, Unreadable: 2})
	equal(t, s.GPUHours, report.GPUHours{Held: 80.5, GPUWork: 12, CPUWork: 13, NoTask: 5.5, Unknown: 50, Idle: 18.5})
	equal(t, s.OtherFiles, []string{dir + "/" + id(10) + ".log"})
	lt.Contains(t, fmt.Sprint(s.Unreadable, s.Summary, s.IdleCost), "holds no Spark event", "x.zstd it is cut off", "50.0 GPU-hours is unknown", "46.25")
	if !s.Applications[0].Complete {
		t.Error("of two copies, the one that is cut off was taken, want the whole one")
	}
}

func TestALogIsLeftOnlyIfNoGPUCanComeLater(t *testing.T) {
	late := func(conf lt.Conf, gpus int) string {
		log := lt.NewLog(conf)
		for range 3000 {
			log.Query(lt.CPUQuery(1))
		}
		return log.Executor("2", "gpu", gpus).Wait(hour).End()
	}
	elastic := lt.Cluster.With("spark.dynamicAllocation.enabled", "TRUE")
	for name, test := range map[string]struct {
		log  string
		want report.LogCounts
	}{
		"fixed executors":        {late(lt.Cluster, 0), report.LogCounts{WithoutGPU: 1, LeftEarly: 1}},
		"a later GPU profile":    {late(elastic, 1), report.LogCounts{Ranked: 1}},
		"no later GPU profile":   {late(elastic, 0), report.LogCounts{WithoutGPU: 1}},
		"Spark 2":                {strings.Replace(late(elastic, 0), "3.5.5", "2.4.8", 1), report.LogCounts{WithoutGPU: 1, LeftEarly: 1}},
		"GPUs asked of YARN":     {lt.NewLog(lt.Cluster.With("spark.yarn.executor.resource.yarn.io/gpu.amount", "1")).End(), report.LogCounts{Ranked: 1}},
		"an environment is lost": {lt.Without(lt.NewLog(lt.Cluster).End(), "EnvironmentUpdate"), report.LogCounts{Ranked: 1}},
	} {
		request := in(lt.Folder(t, map[string]string{"log": test.log}))
		request.Progress = &collect.Progress{}
		test.want.Found = 1
		got := run(t, request, scan.Options{GPUOnly: true}).Logs
		if read := request.Progress.Read.Load(); got != test.want || (read == 0) != (got.LeftEarly == 1) {
			t.Errorf("%s: got %+v after %d bytes, want %+v, with no bytes counted just if it was left early", name, got, read, test.want)
		}
	}
}

// Each log that holds GPUs must have the figures that check gives it, and so must not have been left.
func TestScanAgreesWithCheck(t *testing.T) {
	folders := []string{lt.Recording(t, ".")}
	if corpus := os.Getenv("GPUDOCTOR_CORPUS"); corpus != "" {
		folders = append(folders, corpus)
	}
	s := run(t, in(folders...), scan.Options{GPUOnly: true})
	rows := map[string]report.ScannedApp{}
	compared := 0
	for _, app := range s.Applications {
		rows[app.ID] = app
	}
	for _, folder := range folders {
		flat, _ := filepath.Glob(folder + "/*.zstd")
		nested, _ := filepath.Glob(folder + "/*/app-*.*")
		for _, path := range append(flat, nested...) {
			want := lt.CheckPath(t, path)
			got := rows[want.Application.ID]
			equal(t, got.GPUHours, want.GPUHours)
			if want.GPUHours != nil {
				equal(t, got.Verdict, want.Verdict)
				compared++
			}
		}
	}
	if compared < 5 || s.Logs.LeftEarly < 5 || len(s.Unreadable) > 0 {
		t.Errorf("%d compared; %+v; %v; want 5 or more compared and left early, and none unreadable", compared, s.Logs, s.Unreadable)
	}
}

func TestSinceCountsOnlyLaterHours(t *testing.T) {
	start := time.UnixMilli(lt.Start)
	long := lt.NewLog(lt.Scheduled).Query(lt.CPUQuery(100 * hour)).End()
	rolled := "eventlog_v2_" + id(5) + "/"
	dir := lt.Folder(t, map[string]string{
		"short": as(1, "etl", lt.NewLog(lt.Scheduled).Wait(hour).End()), "long": as(2, "etl", long),
		"unopened.zstd": "damaged", "open.inprogress": as(4, "etl", long),
		rolled + "events_1_" + id(5): as(5, "etl", long), rolled + "appstatus_" + id(5) + ".inprogress": "",
	})
	for _, name := range []string{"unopened.zstd", "open.inprogress", rolled + "events_1_" + id(5)} {
		if err := os.Chtimes(filepath.Join(dir, name), start, start); err != nil {
			t.Fatal(err)
		}
	}
	s := run(t, in(dir), scan.Options{Since: start.Add(90 * time.Hour)})
	equal(t, s.Logs, report.LogCounts{Found: 5, Ranked: 3, Older: 2})
	if math.Abs(float64(s.GPUHours.Idle)-30) > 1e-9 {
		t.Errorf("got %+v, want 30 idle hours", s.GPUHours)
	}
}

func TestFindingNothingIsAnError(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"there is nothing there":   {},
		"notes.txt":                {"notes.txt": "hello"},
		"1 log could not be read":  {id(1): ""},
		"no application ran after": {"a": lt.NewLog(lt.Scheduled).End()},
	} {
		_, err := scan.Run(t.Context(), in(lt.Folder(t, files)), scan.Options{Jobs: 1, Since: time.UnixMilli(lt.Start + hour)})
		lt.Contains(t, fmt.Sprint(err), want)
	}
	if _, err := scan.Run(t.Context(), in(t.TempDir()+"/none"), scan.Options{Jobs: 1}); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing folder gives %v, want %v", err, os.ErrNotExist)
	}
}
