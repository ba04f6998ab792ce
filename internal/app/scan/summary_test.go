package scan_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/app/scan"
	"github.com/gpudoctor/gpudoctor/internal/collect"
	lt "github.com/gpudoctor/gpudoctor/internal/testkit/logtest"
)

func summarize(tb testing.TB, folder string, options scan.Options) (summaries []scan.Summary) {
	tb.Helper()
	fleet, err := collect.OpenFleet(tb.Context(), in(folder), nil)
	if err != nil {
		tb.Fatal(err)
	}
	defer func() { _ = fleet.Close() }()
	var owners []collect.Owner
	for _, item := range fleet.Items {
		owner, _ := item.ReadOwner(tb.Context())
		owners = append(owners, owner)
	}
	for _, item := range collect.PairDriverLogs(fleet.Items, owners) {
		summaries = append(summaries, scan.Summarize(tb.Context(), fleet, item, options)...)
	}
	return summaries
}

func TestTheCacheGivesASummaryBackUnchanged(t *testing.T) {
	odd := strings.Replace(lt.NewLog(lt.Scheduled.With("spark.sql.x", "\xff<")).Query(lt.CPUQuery(hour)).End(), `"App Name":"`, "\"App Name\":\"\xff\\u2028", 1)
	folders := []string{lt.Recording(t, "."), lt.Folder(t, map[string]string{"odd": odd})}
	if corpus := os.Getenv("GPUDOCTOR_CORPUS"); corpus != "" {
		folders = append(folders, corpus)
	}
	for _, folder := range folders {
		summaries := summarize(t, folder, scan.Options{})
		kept := newCache(t, t.TempDir())
		kept.Put("key", summaries)
		var back []scan.Summary
		kept.Get("key", &back)
		equal(t, back, summaries)
	}
}

func TestASummaryServesJustTheOptionsThatWouldGiveIt(t *testing.T) {
	start := time.UnixMilli(lt.Start)
	all := []scan.Options{
		{}, {Price: new(2.0)}, {Since: start}, {Since: start.Add(time.Hour)}, {Since: start.Add(2 * time.Hour)}, {Since: start.Add(99 * time.Hour)},
	}
	for _, conf := range []lt.Conf{lt.Scheduled, lt.Cluster} {
		dir := lt.Folder(t, map[string]string{"log": lt.NewLog(conf).Query(lt.CPUQuery(9 * hour)).End()})
		for _, before := range all {
			kept := summarize(t, dir, before)[0]
			for _, now := range all {
				keptText, _ := json.Marshal(kept)
				freshText, _ := json.Marshal(summarize(t, dir, now)[0])
				if got, want := kept.Serves(now), string(keptText) == string(freshText); got != want {
					t.Errorf("made with %+v, it serves %+v: got %t, want %t", before, now, got, want)
				}
			}
		}
	}
}

func TestDriverLogsGoToTheirOwnEventLogs(t *testing.T) {
	events := func(number int) string { return as(number, "etl", lt.NewLog(lt.Loaded).Query(lt.CPUQuery(hour)).End()) }
	named := func(number int) string {
		return "26/01/05 10:00:00 INFO SparkContext: Running Spark version 3.5.5\n" +
			"26/01/05 10:00:01 INFO StandaloneSchedulerBackend: Connected to Spark cluster with app ID " + id(number) + "\n" + lt.Enabled
	}
	const later = "26/01/05 11:00:00 INFO DAGScheduler: Got job 9 (count at a.py:1) with 1 output partitions\n"
	const executor = "26/01/05 10:00:02 INFO Executor: Starting executor ID 1 on host a\n"
	for name, test := range map[string]struct {
		files map[string]string
		want  string
	}{
		"by the id in it":       {map[string]string{id(1): events(1), id(2): events(2), "logs/x.log": named(2), "logs/y.log": named(3)}, "2:logs/x.log"},
		"by the id in its name": {map[string]string{"a": events(1), "b": events(2), id(1) + "_driver.log": lt.Enabled}, "1:" + id(1) + "_driver.log"},
		"by the same name":      {map[string]string{"a.zstd": events(1), "a2": events(2), "a-driver.log": lt.Enabled}, "1:a-driver.log"},
		"alone in a folder":     {map[string]string{"a/events/e": events(1), "a/logs/out": lt.Enabled, "b/e": events(2)}, "1:a/logs/out"},
		"rotated":               {map[string]string{"a": events(1), "b": events(2), "log4j-2026-01-05-10.log": named(1), "log4j-active.log": later}, "1:log4j-2026-01-05-10.log 1:log4j-active.log"},
		"appended to":           {map[string]string{"a": events(1), "b": events(2), "x.log": named(1) + strings.Repeat(later, 4000) + strings.ReplaceAll(named(2), "01/05", "01/06")}, "1:x.log 2:x.log"},
		"nameless among many":   {map[string]string{"a": events(1), "b": events(2), "driver.log": lt.Enabled}, ""},
		"one of two nameless":   {map[string]string{"a": events(1), "mon.log": lt.Enabled, "tue.log": lt.Enabled}, ""},
		"beside another's":      {map[string]string{"a": events(1), "x.log": named(2), "y.log": lt.Enabled}, ""},
		"the next day's":        {map[string]string{"a": events(1), "b": events(2), "d-2026-01-05.log": named(1), "d-2026-01-06.log": lt.Enabled}, "1:d-2026-01-05.log"},
		"an executor's":         {map[string]string{"a": events(1), id(1) + "/1/stderr": executor}, ""},
	} {
		dir := lt.Folder(t, test.files)
		var got []string
		for _, s := range summarize(t, dir, scan.Options{}) {
			for _, log := range s.DriverLogs {
				got = append(got, s.ID[len(s.ID)-1:]+":"+strings.TrimPrefix(log, dir+"/"))
			}
		}
		if strings.Join(got, " ") != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestARunKeepsItsHoursBesideADriverLogThatMayBeAnothers(t *testing.T) {
	const dies = " WARN RapidsPluginUtils: RAPIDS Accelerator is enabled, to disable GPU support set `spark.rapids.sql.enabled` to false.\n" +
		"Traceback (most recent call last):\n  File \"job.py\", line 9, in <module>\nKeyError: 'region'\n"
	good := lt.GPUQuery(1)
	for name, test := range map[string]struct {
		query            lt.Query
		file, time, want string
	}{
		"an hour early":             {good, "driver.log", "09:00:03", "unknown 1.00 [driver.log]"},
		"the event log has a death": {lt.GPUQuery(1).Failing("java.io.IOException: synthetic"), "driver.log", "09:00:03", "failed 1.00 [driver.log]"},
		"named for the run":         {good, lt.AppID + ".log", "09:00:03", "failed 1.00 []"},
		"on time":                   {good, "driver.log", "10:00:03", "failed 1.00 []"},
	} {
		events := strings.Replace(lt.NewLog(lt.Loaded).Query(lt.GPUQuery(hour)).Query(test.query).End(), `"JVM Information"`, `"System Properties":{"user.timezone":"UTC"},"JVM Information"`, 1)
		dir := lt.Folder(t, map[string]string{"events": events, test.file: "26/01/05 " + test.time + dies})
		s := run(t, in(dir), scan.Options{})
		var refused []string
		for _, log := range s.Unreadable {
			refused = append(refused, strings.TrimPrefix(log.Source, dir+"/"))
			lt.Contains(t, log.Error, "put "+lt.AppID+" into its name")
		}
		if len(s.Applications) != 1 {
			t.Fatalf("%s: got %+v, want one application", name, s.Applications)
		}
		app := s.Applications[0]
		if got := fmt.Sprintf("%s %.2f %s", app.Outcome, app.GPUHours.Held, refused); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
