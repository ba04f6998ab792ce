package labtest_test

import (
	"strings"
	"testing"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/testkit/labtest"
	lt "github.com/gpudoctor/gpudoctor/internal/testkit/logtest"
)

func endsAs(t *testing.T, r *report.Report, outcome report.JobOutcome, severity string, causes ...string) {
	t.Helper()
	f := find(r.Findings, "job-failed")
	if r.Outcome != outcome || f == nil || string(f.Severity) != severity {
		t.Fatalf("got %s with %+v, want %s with a job-failed %s", r.Outcome, f, outcome, severity)
	}
	says(t, r.Findings, "job-failed", causes...)
}

func TestOutcomes(t *testing.T) {
	for _, spark := range []string{"3.5", "4.1"} {
		t.Run(spark, func(t *testing.T) {
			lab := labtest.Start(t, "local", "--spark", spark)
			submit := func(t *testing.T, conf lt.Conf, steps ...string) (*labtest.Job, error) {
				t.Helper()
				job := lab.Submit(t, conf.With("spark.master", "local[2]"), "failing.py", steps...)
				return job, job.Wait()
			}
			gate := func(job *labtest.Job, logs ...string) int {
				_, _, code := gpudoctor(t, nil, append([]string{"check", job.ID, "--log-dir", lab.Events, "--min-coverage", "0"}, logs...)...)
				return code
			}

			t.Run("it fails, and cleans up", func(t *testing.T) {
				job, err := submit(t, nil, "work", "udf?", "catalog", "exit")
				endsAs(t, check(t, nil, job.ID, "--log-dir", lab.Events), report.JobFailed, "error", "ValueError: cannot parse order")
				if code := gate(job); err == nil || code != 1 {
					t.Errorf("the job ended with %v and its gate exited %d, want a failure and 1", err, code)
				}
			})
			t.Run("it gets past its failures", func(t *testing.T) {
				job, err := submit(t, nil, "divide?", "rdd?", "overwrite?", "stream?", "work", "cancel?")
				r := check(t, nil, job.ID, "--log-dir", lab.Events, job.Log)
				endsAs(t, r, report.JobSucceeded, "warning", "DIVIDE_BY_ZERO", "ValueError", "PATH_ALREADY_EXISTS", "and 1 more")
				if code := gate(job, job.Log); err != nil || code != 0 {
					t.Errorf("the job ended with %v and its gate exited %d, want no error and 0", err, code)
				}
			})
			t.Run("Spark drops events", func(t *testing.T) {
				job, err := submit(t, lt.Conf{"spark.scheduler.listenerbus.eventqueue.eventLog.capacity": "50"}, "flood")
				lt.Must(t, err)
				alone := check(t, nil, job.ID, "--log-dir", lab.Events).Sources[0]
				if alone.Status != evidence.Partial || !strings.Contains(strings.Join(alone.Notes, ";"), "events are missing") {
					t.Errorf("got %+v, want a partial source with events missing", alone)
				}
				if notes := check(t, nil, job.ID, "--log-dir", lab.Events, job.Log).Sources[0].Notes; len(notes) == 0 || !strings.Contains(notes[0], "Spark dropped events") {
					t.Errorf("got the notes %q, want the driver's word on the dropped events first", notes)
				}
				if code := gate(job); code != 3 {
					t.Errorf("the gate exited %d, want 3", code)
				}
			})
		})
	}
}

// outcomesOnYARN has jobs whose event logs mislead, or of which YARN does.
func outcomesOnYARN(t *testing.T, lab *labtest.Lab) {
	t.Helper()
	ended := func(mode string, steps ...string) *report.Report {
		job := lab.Submit(t, onYARN(t, lab, mode, "1"), "failing.py", steps...)
		_ = job.Wait()
		return checkEnded(t, lab.Env, job.ID, "--yarn", lab.YARN, "--log-dir", lab.Events)
	}
	endsAs(t, ended("cluster", "work", "exit"), report.JobFailed, "error", "exited with status 3")
	endsAs(t, ended("cluster", "divide?"), report.JobSucceeded, "warning", "DIVIDE_BY_ZERO")
	endsAs(t, ended("client", "divide"), report.JobFailed, "error", "DIVIDE_BY_ZERO")
}
