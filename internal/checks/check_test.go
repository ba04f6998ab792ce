package checks_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gpudoctor/gpudoctor/internal/report"
	lt "github.com/gpudoctor/gpudoctor/internal/testkit/logtest"
)

// A scenario is synthetic logs, or real ones, and what one check should say of them.
type scenario struct {
	name string
	logs []string
	// properties is the content of a properties file.
	properties string
	// want is the severities of the check's findings, or "" for a near miss.
	want string
	// says must be somewhere in the findings, and omits nowhere.
	says  []string
	omits string
}

func logs(texts ...string) []string { return texts }

// asOwn makes any text log one of the synthetic application's, whatever its times and its name.
func asOwn(log string) string {
	return log + "\nINFO SingleEventLogFileWriter: Logging events to file:/events/" + lt.AppID + "\n"
}

func recorded(t *testing.T, patterns ...string) []string {
	t.Helper()
	var texts []string
	for _, pattern := range patterns {
		texts = append(texts, lt.Text(t, lt.Recording(t, pattern)))
	}
	return texts
}

// run insists that the scenarios have the check both fire and stay quiet.
func run(t *testing.T, code string, scenarios ...scenario) {
	t.Helper()
	fires := func(s scenario) bool { return s.want != "" }
	if !slices.ContainsFunc(scenarios, fires) || !slices.ContainsFunc(scenarios, func(s scenario) bool { return !fires(s) }) {
		t.Fatalf("%s needs a scenario that fires and a near miss", code)
	}
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			request := lt.Request(s.logs...)
			if s.properties != "" {
				request.PropertiesFile = filepath.Join(lt.Folder(t, map[string]string{"job.conf": s.properties}), "job.conf")
			}
			var severities []string
			var text strings.Builder
			r := lt.Report(t, request)
			checkSteps(t, r.Findings)
			for _, f := range lt.Findings(r, code) {
				severities = append(severities, string(f.Severity))
				fmt.Fprintln(&text, f.Message, f.Evidence, f.Fix)
				if f.Fix == "" || len(f.Evidence) == 0 || f.Evidence[0].Source == "" {
					t.Errorf("got %+v, want a fix, and evidence with a source", f)
				}
			}
			if got := strings.Join(severities, " "); got != s.want {
				t.Errorf("got %q, want %q:\n%s", got, s.want, &text)
			}
			lt.Contains(t, text.String(), s.says...)
			if s.omits != "" && strings.Contains(text.String(), s.omits) {
				t.Errorf("want no %q, got:\n%s", s.omits, &text)
			}
		})
	}
}

func codes(r *report.Report) string {
	var all []string
	for _, f := range r.Findings {
		all = append(all, strings.TrimSuffix(f.Code+"<"+f.CausedBy, "<"))
	}
	return strings.Join(all, " ")
}

func TestAHealthyJobHasNoFinding(t *testing.T) {
	if r := lt.CheckPath(t, lt.Recording(t, "synthetic-accelerated")); len(r.Findings) > 0 {
		t.Errorf("got %s, want no finding", codes(r))
	}
}

func TestFindingsComeBySeverityAndThenCost(t *testing.T) {
	failing := lt.CPUQuery(300)
	failing.Stages[0].Failures = []string{oom}
	failing.Stages[0].Aborted = true
	log := lt.NewLog(lt.Loaded).Query(lt.CPUQuery(300)).Job("", lt.Stage{Millis: 700}).Query(failing).End()
	if got, want := codes(lt.Check(t, log)), "job-failed<gpu-oom gpu-oom rdd-workload cpu-fallback"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAConsequenceNamesItsCause(t *testing.T) {
	r := lt.Check(t, lt.NewLog(lt.Loaded).Wait(3_600_000).End(), asOwn(recorded(t, "start-failures/no-device.log")[0]))
	if got, want := codes(r), "cuda-unavailable job-failed<cuda-unavailable gpu-held-idle<cuda-unavailable"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestChecksWithoutTheirEvidenceAreListed(t *testing.T) {
	r := lt.Check(t, lt.Enabled)
	if !slices.Contains(r.SkippedChecks, report.Skipped{Code: "rdd-workload", Needs: "the event log"}) {
		t.Errorf("got %+v, want rdd-workload skipped for lack of the event log", r.SkippedChecks)
	}
}

// These are the kinds of fault in public reports that a configuration and a line or two of a log can show.
func TestReportedFaultsGiveOneAlarm(t *testing.T) {
	const lost = "26/01/05 10:00:00 ERROR TaskSchedulerImpl: Lost an executor 0 (already removed): Unable to create executor due to com.nvidia.spark.SQLPlugin\n"
	for _, test := range []struct{ want, properties, log string }{
		{"barrier-stalled", plugin, "26/01/05 10:03:00 INFO BarrierTaskContext: Task 7 from Stage 2(Attempt 0) waiting under the global sync since 1767607200000, has been waiting for 180 seconds, current barrier epoch is 0.\n"},
		{"classpath-separator plugin-load-failed<classpath-separator", plugin + "spark.executor.extraClassPath /opt/a.jar," + newJar, lost},
		{"cpu-fallback", plugin, lt.Override + "*Exec <FilterExec> will run on GPU\n  !Exec <InMemoryTableScanExec> cannot run on GPU because ParquetCachedBatchSerializer is not being used\n"},
		{"native-library-missing cuda-unavailable<native-library-missing", plugin + onYARN, "26/01/05 10:00:00 ERROR NativeDepsLoader: Could not load cudf jni library...\njava.lang.UnsatisfiedLinkError: /tmp/x.so: libcudart.so.11.0: cannot open shared object file\n"},
		{"gpu-memory-taken", plugin, warns + "Initial RMM allocation (9000 MB) is larger than free memory (800 MB)\n" + executorFails},
		{"gpu-memory-taken", plugin + onYARN, executorFails + "java.lang.IllegalArgumentException: The initial allocation of 720 MB (...) was less than the minimum allocation of 4000\n"},
		{"gpu-oom", plugin + oneGPU + "spark.executor.cores 10\nspark.task.resource.gpu.amount 0.1\nspark.rapids.sql.concurrentGpuTasks 3", nativeOOM},
		{"jar-missing", plugin + "spark.master local\nspark.jars " + newJar, "java.lang.ClassNotFoundException: com.nvidia.spark.SQLPlugin\n"},
		{"job-failed kryo-registrator", plugin + "spark.serializer org.apache.spark.serializer.KryoSerializer\nspark.kryo.registrator a.B", "java.lang.NullPointerException\n\tat org.apache.spark.sql.rapids.execution.X.y(X.scala:1)\n"},
		{"local-mode-gpu-request", plugin + oneGPU + "spark.master local[8]\nspark.executor.cores 8\nspark.task.resource.gpu.amount 0.5", "[Stage 0:>      (0 + 0) / 4]\n"},
		{"multi-gpu-executor", plugin + standalone + "spark.executor.cores 2\nspark.executor.resource.gpu.amount 8\nspark.task.resource.gpu.amount 1", spark355},
		{"plugin-load-failed job-failed<plugin-load-failed", plugin, driverFails + "java.lang.ClassNotFoundException: com.nvidia.spark.rapids.RapidsDriverPlugin\n"},
		{"plugin-not-configured", standalone + oneGPU + "spark.task.resource.gpu.amount 1", warns + "The configuration of resource: gpu (exec = 1, task = 1, runnable tasks = 1) will result in wasted resources due to resource  limiting the number of runnable tasks per executor to: -1.\n"},
		{"profile-refused", plugin, "org.apache.spark.SparkException: ResourceProfiles are only supported on YARN and Kubernetes with dynamic allocation enabled.\n"},
		{"resources-unsatisfiable", plugin + standalone, starved},
		{"spark-version-unsupported", plugin + "spark.master local\nspark.rapids.sql.concurrentGpuTasks 2", "java.lang.IllegalArgumentException: Could not find Spark Shim Loader for 3.2.2\n"},
		{"training-shares-gpu", plugin + standalone + oneGPU + "spark.executor.cores 2\nspark.task.resource.gpu.amount 0.5\nspark.jars xgboost4j-spark-gpu_2.12-1.7.1.jar", spark355},
	} {
		request := lt.Request(test.log)
		request.PropertiesFile = lt.Folder(t, map[string]string{"c": test.properties}) + "/c"
		if got := codes(lt.Report(t, request)); got != test.want {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}
