package scan_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/app/scan"
	lt "github.com/gpudoctor/gpudoctor/internal/testkit/logtest"
)

// jarMissing is the SYNTHETIC log of a driver, three days after lt.Start by a clock in UTC.
const jarMissing = `26/01/08 10:00:00 INFO SparkContext: Running Spark version 3.5.5
26/01/08 10:00:00 INFO SparkContext: Submitted application: orders-2026-01-08
26/01/08 10:00:00 ERROR SparkContext: Error initializing SparkContext.
java.lang.ClassNotFoundException: com.nvidia.spark.SQLPlugin
	at java.base/java.net.URLClassLoader.findClass(URLClassLoader.java:445)
`

func TestARunThatDiedBeforeItsEventLogCounts(t *testing.T) {
	begun, _, _ := strings.Cut(jarMissing, "26/01/08 10:00:00 ERROR")
	died := time.UnixMilli(lt.Start + 3*lt.Day)
	for name, test := range map[string]struct {
		log     string
		written time.Time
		days    int
		want    string
	}{
		"as its job's latest run":        {jarMissing, died, 3, "1 cause, 1 regressed, 0 other"},
		"in another time zone":           {jarMissing, died.Add(-330 * time.Minute), 3, "1 cause, 1 regressed, 0 other"},
		"but a later run succeeded":      {jarMissing, died, 5, "1 cause, 0 regressed, 0 other"},
		"of no job, once it was copied":  {jarMissing, died.Add(99 * time.Hour), 3, "1 cause, 0 regressed, 0 other"},
		"not if it shows no failure":     {begun, died, 3, "0 cause, 0 regressed, 1 other"},
		"not if it names no application": {strings.Replace(jarMissing, "Submitted application", "Other", 1), died, 3, "0 cause, 0 regressed, 1 other"},
	} {
		t.Run(name, func(t *testing.T) {
			runs := lt.Runs{}
			for day := range test.days {
				runs.Add("etl", lt.NewRun("orders-DATE", day, lt.Loaded).WithPlugin("25.04.0").Query(lt.GPUQuery(hour)).End())
			}
			runs["orders.log"] = test.log
			dir := lt.Folder(t, runs)
			lt.Must(t, os.Chtimes(filepath.Join(dir, "orders.log"), test.written, test.written))
			options := scan.Options{Cache: newCache(t, t.TempDir())}
			s := run(t, in(dir), options)
			asWithoutCache(t, in(dir), options)
			equal(t, fmt.Sprintf("%d cause, %d regressed, %d other", len(s.Causes), s.RegressedJobs(), len(s.OtherFiles)), test.want)
			equal(t, []int{s.Logs.Found, s.Logs.FailedAtStart}, []int{test.days, len(s.Causes)})
			equal(t, run(t, in(dir, dir), scan.Options{}).Logs.FailedAtStart, len(s.Causes))
			if s.RegressedJobs() > 0 {
				lt.Contains(t, s.Jobs[0].Changes[0].Message, "It has failed ever since", "plugin 25.04.0 → not loaded")
				equal(t, s.Causes[0].Code, lt.Report(t, in(filepath.Join(dir, "orders.log"))).Findings[0].Code)
			}
			equal(t, run(t, in(dir, lt.Folder(t, lt.Fleet(1, 9))), scan.Options{Since: died.Add(time.Hour)}).Logs.FailedAtStart, 0)
		})
	}
}

func TestAPlatformsJobThatDiedBeforeItsEventLogIsACauseAndNotUnreadable(t *testing.T) {
	c := newCloud(t, platforms["EMR"], 1, idleLog(1))
	c.jobs++
	c.putLog(c.driverLog, 2, jarMissing)
	s := run(t, c.request, scan.Options{})
	equal(t, []int{s.Logs.FailedAtStart, s.Logs.Unreadable}, []int{1, 0})
}
