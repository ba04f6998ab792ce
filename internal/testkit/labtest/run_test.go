package labtest_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/testkit/labtest"
	lt "github.com/gpudoctor/gpudoctor/internal/testkit/logtest"
)

// runner runs `gpudoctor run` as a process of its own, which its hooks call back.
type runner struct {
	*labtest.Lab
	program, dir string
}

func newRunner(t *testing.T, args ...string) runner {
	t.Helper()
	r := runner{Lab: labtest.Start(t, args...), dir: t.TempDir()}
	r.program = programPath(t)
	return r
}

// run returns the report, and all that was printed.
func (r runner) run(t *testing.T, want int, flags []string, command ...string) (*report.Report, string) {
	t.Helper()
	args := append(append([]string{"run", "--logs", "logs", "--save", "report.json"}, flags...), "--")
	cmd := exec.CommandContext(t.Context(), r.program, append(args, command...)...)
	var printed bytes.Buffer
	cmd.Dir = r.dir
	cmd.Env = os.Environ()
	cmd.Stdout = &printed
	cmd.Stderr = &printed
	for key, value := range r.Env {
		cmd.Env = append(cmd.Env, key+"="+value)
	}
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) || cmd.ProcessState.ExitCode() != want {
		t.Fatalf("%q: %v, want exit code %d:\n%s", command, err, want, printed.Bytes()[max(printed.Len()-4000, 0):])
	}
	var result report.Report
	lt.Must(t, json.Unmarshal(lt.Bytes(t, filepath.Join(r.dir, "report.json")), &result))
	return &result, printed.String()
}

func (r runner) submit(args ...string) []string {
	return append([]string{filepath.Join(r.SparkHome, "bin", "spark-submit")}, args...)
}

func job(name string) string { return filepath.Join(lt.Root(), "lab", "jobs", name) }

// With these settings a local job never starts a task, if it starts at all.
const production = `spark.executor.resource.gpu.amount 1
spark.task.resource.gpu.amount 0.25
spark.shuffle.manager com.nvidia.spark.rapids.spark341.RapidsShuffleManager
spark.serializer org.apache.spark.serializer.KryoSerializer
spark.sql.shuffle.partitions 2
spark.ui.enabled false
`

func TestRunGatesOnAPrediction(t *testing.T) {
	for release, want := range map[string]string{
		"3.5": "Project would leave the GPU because of soundex(",
		"4.1": "Project would now evaluate soundex(",
	} {
		t.Run(release, func(t *testing.T) {
			r := newRunner(t, "--spark", release, "local")
			lt.Must(t, os.WriteFile(filepath.Join(r.dir, "production.conf"), []byte(production), 0o600))
			gated := func(function, limit string) []string {
				return r.submit("--master", "local[1]", "--properties-file", "production.conf", job("gated.py"), function, limit)
			}
			predict := []string{"--predicted", "--plugin-jar", r.PluginJar}
			compare := append([]string{"--baseline", "baseline.yaml"}, predict...)

			_, printed := r.run(t, 0, append([]string{"--update-baseline"}, compare...), gated("upper", "500")...)
			lt.Contains(t, printed, "dropped spark.task.resource.gpu.amount=0.25", "wrote 2 queries")
			_, printed = r.run(t, 1, compare, gated("soundex", "500")...)
			lt.Contains(t, printed, "1 of 2 queries regressed", "(names)", want)

			proveLines(t, r)

			// The later plugin takes twice as long to start, and the rest does not depend on the release.
			if release == "3.5" {
				// Its ids, its literals and its join all differ.
				_, printed = r.run(t, 0, compare, gated("upper", "701")...)
				lt.Contains(t, printed, "no regression in 2 queries\n")

				suite, printed := r.run(t, 1, append([]string{"--min-coverage", "100"}, predict...), "python3", job("suite.py"))
				lt.Contains(t, printed, "ignored spark.task.resource.gpu.amount")
				lt.Contains(t, fmt.Sprint(suite.Gates.Results), "3 of 4 operators", "second: query 1", "because of soundex(")
				if len(suite.Applications) != 2 || suite.Application.State != "ended" {
					t.Errorf("got %+v, want 2 applications that have ended", suite.Applications)
				}

				_, printed = r.run(t, 0, predict, r.submit("--master", "local[1]", job("two_sinks.py"))...)
				lt.Contains(t, printed, "The plugin would take 5 of 9", "soundex(")
			}
		})
	}
}

func TestRunFollowsClusterMode(t *testing.T) {
	r := newRunner(t, "hadoop")
	var options []string
	for key, value := range onYARN(t, r.Lab, "cluster", "1").With("spark.executor.memory", "600m", "spark.eventLog.dir", r.HDFS+"/events") {
		options = append(options, "--conf", key+"="+value)
	}
	result, printed := r.run(t, 0, []string{"--yarn", r.YARN, "--log-dir", r.WebHDFS + "/events"}, r.submit(append(options, job("count.py"), "1", "2")...)...)
	lt.Contains(t, printed, "set spark.eventLog.enabled=true", "following "+result.Application.ID)
	if result.Verdict != report.ScheduledOnly || result.Application.State != "ended" || len(result.Caveats) > 0 {
		t.Errorf("got %+v, want an ended application, scheduled-only, with no caveat", result)
	}
}
