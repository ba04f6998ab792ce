package collect_test

import (
	"fmt"
	"strings"
	"testing"
	_ "time/tzdata" // The machine may have no zones.

	"github.com/gpudoctor/gpudoctor/internal/collect"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/report"
	lt "github.com/gpudoctor/gpudoctor/internal/testkit/logtest"
)

// The logs are SYNTHETIC.
const (
	dies   = "Traceback (most recent call last):\n  File \"/app/job.py\", line 9, in <module>\n    main()\nValueError: bad\n"
	plugin = " WARN RapidsPluginUtils: RAPIDS Accelerator is enabled, to disable GPU support set `spark.rapids.sql.enabled` to false.\n"
)

// runIn returns the event log of a run that begins at 26/01/05 10:00:00 UTC, and takes ten minutes.
func runIn(zone string) string {
	events := lt.NewLog(lt.Loaded).Query(lt.GPUQuery(600_000)).End()
	return strings.Replace(events, `"JVM Information"`, `"System Properties":{"user.timezone":"`+zone+`"},"JVM Information"`, 1)
}

func TestALogWithNoIDDecidesNothingOfAnotherRun(t *testing.T) {
	const (
		warns   = " WARN SparkConf: Note that spark.local.dir will be overridden\n"
		exits   = " INFO ShutdownHookManager: Shutdown hook called\n"
		noStart = "26/01/05 09:00:01 ERROR SparkContext: Error initializing SparkContext.\njava.lang.IllegalStateException: no\n" +
			"\tat org.apache.spark.SparkContext.<init>(SparkContext.scala:600)\n"
	)
	starts := func(version, name string) string {
		return fmt.Sprintf("26/01/05 09:00:00 INFO SparkContext: Running Spark version %s\n"+
			"26/01/05 09:00:01 INFO SparkContext: Submitted application: %s\n", version, name)
	}
	events := runIn("UTC")
	for name, c := range map[string]struct{ log, why string }{
		"another name":                      {starts("3.5.5", "synthetic-2") + dies, `its application is "synthetic-2"`},
		"another Spark":                     {starts("3.4.1", "synthetic") + dies, "it is of Spark 3.4.1"},
		"a vendor's suffix":                 {strings.ReplaceAll(starts("3.5.5-amzn-0", "synthetic"), " 09:", " 10:") + dies, ""},
		"a start some minutes before":       {"26/01/05 09:48:00" + plugin + dies, "Spark starts in it at 2026-01-05 09:48:00"},
		"a start after the end":             {"26/01/05 10:20:00" + plugin + dies, "Spark starts in it"},
		"its own start":                     {"26/01/05 10:00:03" + plugin + dies, ""},
		"the second context of a program":   {"26/01/05 09:48:00" + plugin + "26/01/05 10:00:03" + plugin + dies, ""},
		"yesterday's":                       {"26/01/04 10:00:03" + warns + dies, "it ends at 2026-01-04 10:00:03"},
		"tomorrow's":                        {"26/01/06 10:00:03" + warns + dies, "it ends at 2026-01-06 10:00:03"},
		"an old time in the job's data":     {"26/01/05 10:00:03" + warns + "|2019-03-01 08:00:00|\n" + dies, ""},
		"a failed start, an hour before":    {starts("3.5.5", "synthetic") + noStart, "died before Spark had started"},
		"the same at level WARN":            {noStart, "died before Spark had started"},
		"a failed start that was got past":  {noStart + "26/01/05 09:00:09" + warns + dies, ""},
		"a death before any context":        {dies + "26/01/05 09:55:00" + exits, "died before Spark had started"},
		"the last lines of its own program": {dies + "26/01/05 10:11:00" + exits, ""},
		"a bare traceback":                  {dies, ""},
	} {
		r := lt.Check(t, events, c.log)
		source := r.Sources[len(r.Sources)-1]
		if c.why == "" {
			if source.Status == evidence.Skipped || r.Outcome == report.JobSucceeded {
				t.Errorf("%s: got the outcome %s and %+v, want the log read and no success", name, r.Outcome, source)
			}
			continue
		}
		if source.Status != evidence.Skipped || r.Outcome != report.JobSucceeded || len(lt.Findings(r, "job-failed")) > 0 {
			t.Errorf("%s: got the outcome %s and %+v, want the log skipped and no failure", name, r.Outcome, source)
		}
		lt.Contains(t, fmt.Sprint(source.Notes), c.why, lt.AppID)
	}
}

func TestADeathFromWholeHoursAwayIsNeitherTakenNorSkipped(t *testing.T) {
	for name, c := range map[string]struct {
		zone, log string
		refused   bool
	}{
		"the run of an hour before":       {"UTC", "26/01/05 09:00:03" + plugin + dies, true},
		"the same in Tokyo":               {"Asia/Tokyo", "26/01/05 18:00:03" + plugin + dies, true},
		"its own in Kathmandu":            {"Asia/Kathmandu", "26/01/05 15:45:03" + plugin + dies, false},
		"its own in Honolulu":             {"Pacific/Honolulu", "26/01/05 00:00:03" + plugin + dies, false},
		"its own, with times in UTC":      {"Asia/Kathmandu", "26/01/05 10:00:03" + plugin + dies, false},
		"a zone that is not on record":    {"", "26/01/05 15:45:03" + plugin + dies, false},
		"its own at a fixed offset":       {"GMT+09:00", "26/01/05 19:00:03" + plugin + dies, false},
		"an hour before at that offset":   {"GMT+09:00", "26/01/05 18:00:03" + plugin + dies, true},
		"its own behind UTC":              {"GMT-03:30", "26/01/05 06:30:03" + plugin + dies, false},
		"its own in a zone of Etc":        {"Etc/GMT-8", "26/01/05 18:00:03" + plugin + dies, false},
		"a zone that nobody knows":        {"Mars/Olympus", "26/01/05 19:00:03" + plugin + dies, false},
		"the times of a log's carrier":    {"UTC", "2026-01-05T09:00:03" + plugin + dies, false},
		"an hour before, with no failure": {"UTC", "26/01/05 09:00:03" + plugin, false},
	} {
		app, err := collect.Collect(t.Context(), lt.Request(runIn(c.zone), c.log))
		switch {
		case c.refused:
			lt.Contains(t, fmt.Sprint(err), "may be of another run", c.zone, "put "+lt.AppID+" into its name")
		case err != nil:
			t.Errorf("%s: got the error %v, want none", name, err)
		case len(app.Logs) != 1:
			t.Errorf("%s: got %+v, want the log read", name, app.Sources)
		}
	}
}

func TestTheIDInItsNameSettlesADoubtfulLog(t *testing.T) {
	folder := lt.Folder(t, map[string]string{"events": runIn("UTC"), lt.AppID + ".log": "26/01/05 09:00:03" + plugin + dies})
	if r := lt.CheckPath(t, folder); r.Outcome != report.JobFailed {
		t.Errorf("got the outcome %s and %+v, want a failure", r.Outcome, r.Sources)
	}
}

func TestARecordedFailureToStartIsNotAGoodRuns(t *testing.T) {
	events := lt.Recording(t, "explain-only-25.04/local-*")
	for _, stale := range []string{"jar-missing/driver.log", "start-failures/kryo.log", "start-failures/no-device.log", "wrong-jars/two-jars.log"} {
		r := lt.CheckPath(t, events, lt.Recording(t, stale))
		if source := r.Sources[len(r.Sources)-1]; source.Status != evidence.Skipped || r.Outcome != report.JobSucceeded {
			t.Errorf("%s: got the outcome %s and %+v, want a success and the log skipped", stale, r.Outcome, source)
		}
	}
}
