package checks_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/app/pipeline"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/report"
	lt "github.com/gpudoctor/gpudoctor/internal/testkit/logtest"
)

// failures is the outcome, and each job-failed finding with what it stands under and its first evidence.
func failures(r *report.Report) string {
	all := []string{string(r.Outcome)}
	for _, f := range lt.Findings(r, "job-failed") {
		all = append(all, strings.TrimSuffix(string(f.Severity)+"<"+f.CausedBy, "<")+" "+f.Evidence[0].Text)
	}
	return strings.Join(all, " | ")
}

var deaths = map[string]string{
	"dies-udf":         "failed | error ValueError: unknown order",
	"dies-heap":        "failed | error<host-oom java.lang.OutOfMemoryError: Java heap space",
	"dies-barrier":     "failed | error<barrier-dynamic-allocation org.apache.spark.scheduler.BarrierJobRunWithDynamicAllocationException: [SPARK-24942]",
	"dies-in-driver":   "failed | error KeyError: 7",
	"dies-in-analysis": "failed | error *AnalysisException: [UNRESOLVED_COLUMN",
}

// isOnly compares the start, in which * stands for any package, and the number of findings.
func isOnly(got, want string) bool {
	start := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(want), `\*`, `\S*`))
	return start.MatchString(got) && strings.Count(got, " | ") == strings.Count(want, " | ")
}

func TestRealFailuresInEachSource(t *testing.T) {
	for name, want := range deaths {
		sources := []string{name, name + "/driver.log"}
		if name == "dies-udf" || name == "dies-heap" {
			sources = append(sources, name+"/*.zstd")
		}
		for _, source := range sources {
			if got := failures(lt.CheckPath(t, lt.Recording(t, source))); !isOnly(got, want) {
				t.Errorf("%s: got %s, want %s", source, got, want)
			}
		}
	}
}

func TestAKilledExecutorIsOneWarning(t *testing.T) {
	for source, want := range map[string]string{"": "succeeded", "/*.zstd": "succeeded", "/driver.log": "unknown"} {
		r := lt.CheckPath(t, lt.Recording(t, "executor-killed"+source))
		if want += " | warning Command exited with code 137"; failures(r) != want {
			t.Errorf("executor-killed%s: got %s, want %s", source, failures(r), want)
		}
	}
}

func TestAnyPrefixGivesTheSameCause(t *testing.T) {
	clock := func(n int) string { return fmt.Sprintf("2026-01-05T10:%02d:%02d", n/60%60, n%60) }
	for carrier, wrap := range map[string]func(n int, line string) string{
		"kubectl": func(n int, line string) string { return fmt.Sprintf("%s.%dZ %s", clock(n), n*7919, line) },
		"Airflow": func(n int, line string) string {
			return "[" + clock(n) + "] {spark_submit.py:495} INFO - " + strings.TrimSpace(line)
		},
		"compose":    func(_ int, line string) string { return "spark-1  | " + line },
		"a quote":    func(_ int, line string) string { return "> " + line },
		"indented":   func(_ int, line string) string { return "    " + line },
		"unindented": func(_ int, line string) string { return strings.TrimSpace(line) },
		"spaces":     func(_ int, line string) string { return strings.ReplaceAll(line, "\t", "        ") + "\r" },
		"syslog": func(n int, line string) string {
			return fmt.Sprintf("Jan  5 10:00:%02d node spark[81]: %s", n%60, strings.ReplaceAll(line, "\t", "#011"))
		},
		"Docker": func(_ int, line string) string {
			record, _ := json.Marshal(map[string]string{"log": line + "\n"})
			return string(record)
		},
	} {
		for name, want := range deaths {
			lines := strings.Split(strings.TrimSpace(lt.Text(t, lt.Recording(t, name+"/driver.log"))), "\n")
			for i, line := range lines {
				lines[i] = wrap(i, line)
			}
			if got := failures(lt.Check(t, strings.Join(lines, "\n"))); !isOnly(got, want) {
				t.Errorf("%s as %s: got %s, want %s", name, carrier, got, want)
			}
		}
	}
}

// These lines are synthetic.
func record(minute int, text string) string {
	return fmt.Sprintf("26/01/05 10:%02d:00 %s\n", minute, text)
}

const (
	ownFrame      = "\tat com.example.Job.run(Job.scala:3)\n"
	pythonDies    = "Traceback (most recent call last):\n  File \"job.py\", line 9, in <module>\n"
	pythonCatches = "Traceback (most recent call last):\n  File \"job.py\", line 3, in load\nKeyError: 1\n"
	startsAJob    = "INFO SparkContext: Starting job: count at job.py:1"
	stopsSpark    = "INFO SparkContext: Successfully stopped SparkContext"
	losesATask    = "WARN TaskSetManager: Lost task 0.0 in stage 1.0 (TID 1) (h executor 1): "
	abortsAJob    = "ERROR TaskSetManager: Task 0 in stage 1.0 failed 4 times; aborting job"
	executorOne   = "26/01/05 10:00:00 INFO CoarseGrainedExecutorBackend: Started daemon with process name: 1@h\n"
)

func TestWhatFollowsAnErrorDecidesItsWeight(t *testing.T) {
	const cause = "java.io.IOException: disk full"
	begins := spark355 + record(1, startsAJob)
	lostTask := record(1, losesATask+cause) + ownFrame
	lostExecutor := record(1, "ERROR TaskSchedulerImpl: Lost executor 1 on h: ")
	logged := func(text string) string { return record(1, text) + cause + "\n" + ownFrame }
	for name, test := range map[string]struct {
		logs []string
		want string
	}{
		"a pasted exception":       {logs("org.apache.spark.SparkException: Job aborted.\n" + ownFrame + "Caused by: " + cause), "unknown | error " + cause},
		"a pasted abort":           {logs("org.apache.spark.SparkException: Job aborted due to stage failure: no room"), "failed | error no room"},
		"an abort at level WARN":   {logs(lostTask + record(1, abortsAJob)), "failed | error " + cause},
		"a shell went on":          {logs(lostTask + record(1, abortsAJob) + "[Stage 2:>    (0 + 2) / 2]\r"), "unknown | warning " + cause},
		"a task, and no more":      {logs(begins + lostTask), "unknown | warning " + cause},
		"a task was killed":        {logs(begins + record(1, losesATask+"TaskKilled (another attempt succeeded)")), "unknown"},
		"a job was cancelled":      {logs(begins + "org.apache.spark.SparkException: Job 1 cancelled part of cancelled job group g\n" + ownFrame), "unknown"},
		"main threw":               {logs(begins + `Exception in thread "main" a.OuterException: x` + "\n" + ownFrame + "Caused by: " + cause), "failed | error " + cause},
		"on YARN":                  {logs(begins + logged("ERROR ApplicationMaster: User class threw exception: ")), "failed | error " + cause},
		"a stream died":            {logs(begins + logged("ERROR MicroBatchExecution: Query s terminated with error")), "failed | error " + cause},
		"a warning's exception":    {logs(begins + logged("WARN DataStreamer: Caught exception")), "unknown"},
		"an error, and more work":  {logs(begins + logged("ERROR Listener: It failed") + record(2, startsAJob)), "unknown"},
		"an error at the shutdown": {logs(begins + record(1, stopsSpark) + logged("ERROR Utils: Uncaught exception in thread x")), "unknown"},
		"an error at the end":      {logs(begins + logged("ERROR Job: It failed")), "unknown | warning " + cause},
		"a harmless error":         {logs(spark355 + logged("ERROR Shell: Failed to locate the winutils binary")), "unknown"},
		"a word in a table":        {logs(begins + "|  1| " + cause + "|\n"), "unknown"},
		"a word in a record":       {logs(begins + record(1, "INFO Client: will retry on "+cause)), "unknown"},
		"an executor was sent off": {logs(begins + lostExecutor + "Executor decommission.\n"), "unknown"},
		"a pod died":               {logs(begins + lostExecutor + "The executor with id 1 exited with exit code 1.\n"), "unknown | warning The executor with id 1 exited with exit code 1."},
		"an executor says why": {
			logs(
				begins+record(1, losesATask+"ExecutorLostFailure (executor 1 exited caused by one of the running tasks) Reason: Command exited with code 134")+record(1, abortsAJob),
				executorOne+"terminate called after throwing an instance of 'x'\n  what():  broken\n"),
			"failed | error terminate called after throwing an instance of 'x' what(): broken",
		},
		"a barrier task": {
			logs("org.apache.spark.SparkException: Job aborted due to stage failure: Most recent failure reason: Stage failed because barrier task T finished unsuccessfully.\n" +
				"org.apache.spark.api.python.PythonException: " + pythonDies + "KeyError: 1\n"),
			"failed | error KeyError: 1",
		},
		"a trainer's worker": {
			logs(begins + strings.ReplaceAll("\n"+pythonDies, "\n", "\n[rank0]: ") + "KeyError: 1\n" + pythonDies + "RuntimeError: TorchDistributor failed during training.\n"),
			"failed | error KeyError: 1",
		},
		"a traceback is cut off": {logs(begins + pythonDies), "unknown | error a traceback that is cut off at job.py in <module>"},
		"tasks are killed late": {
			logs(begins + record(1, "INFO Executor: Executor killed task 1.0 in stage 1.0 (TID 2), reason: Stage cancelled: Job aborted due to stage failure: x")),
			"unknown",
		},
		"the driver went on": {
			logs(begins+lostTask+record(2, startsAJob), executorOne+logged("ERROR Executor: Exception in task 0.0 in stage 1.0 (TID 1)")),
			"unknown | warning " + cause,
		},
		"YARN saw it succeed": {
			logs(begins + record(2, "INFO ApplicationMaster: Final app status: SUCCEEDED, exitCode: 0") + record(2, stopsSpark) + "LogType:stdout\n" + pythonDies + "KeyError: 1\n"),
			"unknown | warning KeyError: 1",
		},
		"YARN's client": {
			logs(record(1, "INFO Client: ") + "\t diagnostics: User class threw exception: " + cause + "\n" + ownFrame + "\t final status: FAILED\n" +
				"Exception in thread \"main\" org.apache.spark.SparkException: Application application_1_1 finished with failed status\n" + ownFrame),
			"failed | error " + cause,
		},
		"the JVM crashed": {
			logs(begins + "#\n# A fatal error has been detected by the Java Runtime Environment:\n#\n#  SIGSEGV (0xb) at pc=0x1\n#\n"),
			"unknown | error A fatal error has been detected by the Java Runtime Environment: SIGSEGV (0xb) at pc=0x1",
		},
		"another thread died":      {logs(begins + `Exception in thread "push" ` + cause + "\n" + ownFrame), "unknown | warning " + cause},
		"a Python thread died":     {logs(begins + "Exception in thread Thread-3:\n" + pythonCatches), "unknown | warning KeyError: 1"},
		"an exit handler threw":    {logs(begins + "Error in atexit._run_exitfuncs:\n" + pythonCatches), "unknown"},
		"log4j has no file":        {logs("log4j:ERROR setFile(null,true) call failed.\n" + cause + "\n" + ownFrame + spark355), "unknown"},
		"Python logged a warning":  {logs(begins + "WARNING:root:no such table\n" + pythonCatches), "unknown"},
		"Python logged an error":   {logs(begins + "ERROR:root:no such table\n" + pythonDies + "KeyError: 1\n"), "unknown | warning KeyError: 1"},
		"it printed the traceback": {logs(begins + throughPy4J(callStarts)), "unknown | warning KeyError: 1"},
		"Python 3.12 printed it":   {logs(begins + throughPy4J("")), "failed | error KeyError: 1"},
		"Python 3.13 printed it":   {logs(begins + throughPy4J(callStarts+"        answer, self.gateway_client, self.target_id, self.name)\n")), "failed | error KeyError: 1"},
		"Py4J is in no zip":        {logs(begins + strings.Replace(throughPy4J(callStarts), ".zip", "", 1)), "failed | error KeyError: 1"},
		"it printed, and raised":   {logs(begins + throughPy4J(callStarts) + throughPy4J("")), "failed | error KeyError: 1"},
		"its error quotes one":     {logs(begins + pythonDies + "RuntimeError: step failed: " + throughPy4J(callStarts)), "failed | error KeyError: 1"},
		"it quotes one below":      {logs(begins + pythonDies + "RuntimeError: step failed:\n" + throughPy4J(callStarts)), "failed | error KeyError: 1"},
		"it quotes one unasked":    {logs(begins + pythonDies + "RuntimeError: step failed\n" + throughPy4J(callStarts)), "failed | error RuntimeError: step failed | warning KeyError: 1"},
		"it logged, and went on":   {logs(begins + "ERROR:root:no such table\n" + pythonDies + "KeyError: 1\n" + record(2, startsAJob)), "unknown"},
		"it logged, and raised":    {logs(begins + "ERROR:root:no such table\n" + strings.Repeat(pythonDies+"KeyError: 1\n", 2)), "failed | error KeyError: 1"},
		"it warned, and then died": {logs(begins + "2026-01-05 10:01:00,1 - etl - WARNING - could not cache\n" + pythonDies + "KeyError: 1\n"), "failed | error KeyError: 1"},
		"it may have died after its work": {
			logs(lt.NewLog(lt.Loaded).Query(lt.GPUQuery(1)).End(), begins+"2026-01-05 10:01:00,1 - etl - ERROR - failed\n"+pythonDies+"KeyError: 1\n"),
			"unknown | warning KeyError: 1",
		},
		"the output exists": {logs(begins + record(1, "ERROR Job: It failed") + "a.FileAlreadyExistsException: x\n" + ownFrame), "unknown | warning a.FileAlreadyExistsException: x"},
		"the master gave up": {
			logs(begins + record(1, "ERROR StandaloneSchedulerBackend: Application has been killed. Reason: Master removed our application: FAILED")),
			"failed | error Master removed our application: FAILED",
		},
		"only two words":       {logs(begins + "Job aborted.\n"), "unknown | error Job aborted."},
		"the shell saw a kill": {logs(begins + "run.sh: line 3:  42 Killed          spark-submit\n"), "unknown | error Killed spark-submit"},
		"a table counts kills": {logs(begins + "Killed          3\n"), "unknown"},
		"a gap under a prefix": {logs(begins + "[ci] NoSuchFieldError: x\n[ci] \n[ci] " + ownFrame), "unknown | error NoSuchFieldError: x"},
		"a time before all":    {logs(begins + "[10:01:00] NoSuchFieldError: x\n[10:01:00] \n[10:01:00] " + ownFrame[1:]), "unknown | error NoSuchFieldError: x"},
		"TensorFlow quotes a stack": {
			logs(pythonDies + "a.UnknownError: no graph\nDetected at node 'n' defined at (most recent call last):\n  File \"m.py\", line 1, in f\nNode: 'n'\n"),
			"unknown | error a.UnknownError: no graph",
		},
		"the run succeeded": {logs(lt.NewLog(lt.Loaded).Query(lt.GPUQuery(1)).End(), begins+logged("ERROR Job: It failed")), "succeeded"},
	} {
		if got := failures(lt.Check(t, test.logs...)); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func TestOtherWordsForTheHostsMemory(t *testing.T) {
	const tensor = "tensorflow.errors.ResourceExhaustedError: OOM when allocating tensor with shape[9] on "
	run(t, "host-oom",
		logged("the JVM exits for it", spark355+"Terminating due to java.lang.OutOfMemoryError: Java heap space\n", "error"),
		logged("a tensor on the host", pythonDies+tensor+"CPU:0 by allocator cpu\n", "error"),
		logged("a tensor on the GPU", pythonDies+tensor+"GPU:0 by allocator GPU_0_bfc\n", ""),
	)
}

func TestHadoopDoesWithoutItsNativeLibraries(t *testing.T) {
	const missing = "java.lang.UnsatisfiedLinkError: no x in java.library.path\n" + ownFrame
	run(t, "native-library-missing",
		logged("LZO", spark355+record(1, "ERROR GPLNativeCodeLoader: Could not load native gpl library")+missing, ""),
		logged("its own", spark355+record(1, "WARN NativeCodeLoader: Failed to load native-hadoop with error: "+missing), ""),
		logged("another", spark355+record(1, "ERROR Job: Could not load it")+missing, "error"),
	)
}

func TestRepeatsAreOneFinding(t *testing.T) {
	var log strings.Builder
	for i := range 300 {
		log.WriteString(record(1, fmt.Sprintf("%sa.BadRowException: row %d has '%c'", losesATask, i, 'a'+i%26)) + ownFrame)
	}
	found := lt.Findings(lt.Check(t, spark355+log.String()+record(2, startsAJob)), "job-failed")
	if len(found) != 1 || !strings.HasPrefix(found[0].Message, "300 tasks ended in BadRowException") {
		t.Errorf("got %+v, want one finding on 300 tasks", found)
	}
}

func TestTheDriverNeedsNoGPU(t *testing.T) {
	noCUDA := record(1, "ERROR NativeDepsLoader: Could not load cudf jni library...") + "java.lang.UnsatisfiedLinkError: libcuda.so.1: cannot open shared object file\n"
	const inBroadcast = "\tat org.apache.spark.broadcast.TorrentBroadcast.writeBlocks(TorrentBroadcast.scala:1)\n"
	const inPlugin = "\tat com.nvidia.spark.rapids.RapidsExecutorPlugin.init(Plugin.scala:1)\n"
	run(t, "cuda-unavailable",
		logged("by its stack", spark355+noCUDA+inBroadcast, ""),
		logged("by the work that followed", spark355+noCUDA+ownFrame+record(2, startsAJob), ""),
		logged("in local mode", spark355+noCUDA+inPlugin, "error"),
		logged("in an executor", executorOne+noCUDA+ownFrame, "error"),
	)
}

func TestASelectionAppliesToATextLogsErrors(t *testing.T) {
	const early, late = "warning a.EarlyException: x", "warning a.LateException: y"
	text := spark355 + record(1, startsAJob) + record(2, losesATask+"a.EarlyException: x") + record(30, startsAJob) +
		record(31, losesATask+"a.LateException: y") + record(50, startsAJob)
	tokyo := time.FixedZone("", 9*3600)
	for _, test := range []struct {
		selection verdict.Selection
		want      string
	}{
		{verdict.Selection{}, "unknown | " + early + " | " + late},
		{verdict.Selection{Recent: 25 * time.Minute}, "unknown | " + late},
		{verdict.Selection{Since: time.Date(2026, 1, 5, 10, 10, 0, 0, tokyo)}, "unknown | " + late},
		{verdict.Selection{Last: 2}, "unknown | " + late},
		{verdict.Selection{Last: 1}, "unknown"},
	} {
		r, err := pipeline.Report(lt.Collect(t, lt.Request(text)), pipeline.Options{Selection: test.selection})
		lt.Must(t, err)
		if got := failures(r); got != test.want {
			t.Errorf("%s: got %s, want %s", test.selection, got, test.want)
		}
	}
}

func TestATextLogInAnotherZoneIsLinedUpWithTheEventLog(t *testing.T) {
	const minute = 60_000
	events := lt.NewLog(lt.Loaded).Query(lt.GPUQuery(5 * minute)).Query(lt.GPUQuery(5 * minute)).End()
	text := spark355 + record(0, "INFO SparkContext: Submitted application: synthetic") + record(2, "ERROR TaskSchedulerImpl: Lost executor 7 on h: worker lost")
	app := lt.Collect(t, lt.Request(events, strings.ReplaceAll(text, " 10:", " 19:")))
	for last, want := range map[int]string{1: "succeeded", 2: "succeeded | warning worker lost"} {
		r, err := pipeline.Report(app, pipeline.Options{Selection: verdict.Selection{Last: last}})
		lt.Must(t, err)
		if got := failures(r); got != want {
			t.Errorf("--last %d: got %s, want %s", last, got, want)
		}
	}
}

func TestAnEndWithNoStartAndNoMessageDecidesNothing(t *testing.T) {
	log := lt.NewLog(lt.Loaded).Query(lt.GPUQuery(1000)).Event("SQLExecutionEnd", lt.Object{"executionId": 1, "time": lt.Start + 1000})
	r := lt.Check(t, log.End())
	if r.Outcome == report.JobFailed || r.Sources[0].Status != "partial" {
		t.Errorf("got %s from %+v, want a partial log and no failure", r.Outcome, r.Sources)
	}
}

func TestAKnownErrorThatEndsALogIsAWarningAtAnyLevel(t *testing.T) {
	log := record(1, "INFO RmmRapidsRetryIterator: got a throwable:") + "ai.rapids.cudf.CudfException: Size of output exceeds column size limit\n" + ownFrame
	run(t, "cudf-limit", logged("at the end", log, "warning"), logged("before more work", log+record(2, startsAJob), ""))
}

func TestACancelledSubqueryOrWriteHasNotFailed(t *testing.T) {
	for _, name := range []string{"planned-25.04", "planned-26.08", "profile-too-large"} {
		if got := failures(lt.CheckPath(t, lt.Recording(t, name))); got != "unknown" {
			t.Errorf("%s: got %s, want an unknown outcome and no failure", name, got)
		}
	}
}

func TestExplainOnlyModeIsToldToSkipTheDevice(t *testing.T) {
	const mode = "26/01/05 10:00:00 WARN RapidsPluginUtils: RAPIDS Accelerator is in explain only mode, to disable set `spark.rapids.sql.enabled` to false.\n"
	const failure = "26/01/05 10:00:01 ERROR RapidsExecutorPlugin: Exception in the executor plugin, shutting down!\n" +
		"ai.rapids.cudf.CudaFatalException: 35 cudaErrorInsufficientDriver CUDA driver version is insufficient for CUDA runtime version\n"
	for log, want := range map[string]string{mode + failure: "Explain-only mode needs no GPU", failure: "See that nvidia-smi"} {
		found := lt.Findings(lt.Check(t, spark355+log), "cuda-unavailable")
		if len(found) != 1 || !strings.HasPrefix(found[0].Fix, want) {
			t.Errorf("got %+v, want one fix that starts with %q", found, want)
		}
	}
}

// Python prints the same bytes for these whether the program dies of the error or prints it with traceback.print_exc().
func TestAFailureThatMayHaveBeenCaughtSaysWhatWouldTell(t *testing.T) {
	const wholeCall = "    return_value = get_return_value(\n        answer, self.gateway_client, self.target_id, self.name)\n"
	const pure = pythonDies + "ValueError: bad\n"
	for name, c := range map[string]struct {
		end  string
		hint bool
	}{
		"an error of Python's own":      {pure, true},
		"Spark's, on Python 3.13":       {throughPy4J(wholeCall), true},
		"Spark's, uncaught before 3.13": {throughPy4J(""), false},
		"with its exit status":          {pure + evidence.RunPrefix + evidence.CommandExited + "1\n", false},
		"with a script's exit status":   {pure + evidence.RunPrefix + evidence.CommandExited + "0" + evidence.ByScript + "\n", false},
	} {
		r := lt.Check(t, record(0, "WARN SparkConf: Note that spark.local.dir will be overridden")+c.end)
		found := fmt.Sprint(lt.Findings(r, "job-failed"))
		if hint := strings.Contains(found, "only its exit status can tell"); r.Outcome != report.JobFailed || hint != c.hint {
			t.Errorf("%s: got the outcome %s and %s, want a failure, with the hint: %t", name, r.Outcome, found, c.hint)
		}
	}
}

const callStarts = "    return_value = get_return_value(\n                   ^^^^^^^^^^^^^^^^^\n"

// throughPy4J is a traceback with so much code under Py4J's frame.
func throughPy4J(code string) string {
	return pythonDies + "  File \"/spark/python/lib/py4j-0.10.9.7-src.zip/py4j/java_gateway.py\", line 1322, in __call__\n" + code +
		"  File \"/spark/python/lib/pyspark.zip/pyspark/errors/exceptions/captured.py\", line 185, in deco\nKeyError: 1\n"
}
