package intake_test

import (
	"testing"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/evidence/intake"
)

// The messages are SYNTHETIC, in the shapes that Spark 3.5 and 4.1 write.
func TestAFailureIsItsInnermostCause(t *testing.T) {
	const aborted = "Job aborted due to stage failure: Task 1 in stage 0.0 failed 4 times, most recent failure: " +
		"Lost task 1.3 in stage 0.0 (TID 7) (worker.example executor 2): "
	const frame = "\n\tat com.example.Job.run(Job.scala:12)"
	for name, test := range map[string]struct {
		message, cause string
		kind           evidence.FailureKind
	}{
		"no message": {"", "", evidence.Threw},
		"a task's":   {aborted + "java.io.IOException: disk full" + frame, "java.io.IOException: disk full", evidence.Threw},
		"a chain": {
			aborted + "org.apache.spark.SparkException: [TASK_WRITE_FAILED] Task failed" + frame +
				"\nCaused by: java.lang.RuntimeException: outer" + frame + "\r\nCaused by: java.io.EOFException: inner\r" + frame +
				"\n\tSuppressed: java.lang.IllegalStateException: closing\n\tCaused by: java.lang.Error: aside\n\nDriver stacktrace:",
			"java.io.EOFException: inner", evidence.Threw,
		},
		"Python's": {
			aborted + "org.apache.spark.api.python.PythonException: Traceback (most recent call last):\n" +
				"  File \"job.py\", line 3, in parse\n    raise BadOrder(7)\nBadOrder: 7\nwith a second line\n" + frame,
			"BadOrder: 7", evidence.Threw,
		},
		"an error class with its SQL": {"[DIVIDE_BY_ZERO] Division by zero.\n== SQL ==\n1 / id\n^^^^^^", "[DIVIDE_BY_ZERO] Division by zero.", evidence.Threw},
		"a secret":                    {"java.sql.SQLException: jdbc:x://db?password=hunter2", "java.sql.SQLException: jdbc:x://db?password=***", evidence.Threw},
		"the GPU's memory": {
			aborted + "com.nvidia.spark.rapids.jni.GpuRetryOOM: GPU OutOfMemory", "com.nvidia.spark.rapids.jni.GpuRetryOOM: GPU OutOfMemory", evidence.OutOfGPUMemory,
		},
		"the host's memory":   {aborted + "java.lang.OutOfMemoryError: Java heap space", "java.lang.OutOfMemoryError: Java heap space", evidence.Threw},
		"an interrupted task": {aborted + "java.lang.InterruptedException", "java.lang.InterruptedException", evidence.Threw},
		"a stopped stream":    {"java.lang.InterruptedException", "java.lang.InterruptedException", evidence.Cancelled},
		"a cancelled write": {
			"org.apache.spark.SparkException: Job aborted." + frame + "\nCaused by: org.apache.spark.SparkException: Job 3 cancelled part of cancelled job group g",
			"org.apache.spark.SparkException: Job 3 cancelled part of cancelled job group g", evidence.Cancelled,
		},
		"the shutdown": {"Job 9 cancelled because SparkContext was shut down", "Job 9 cancelled because SparkContext was shut down", evidence.ShutDown},
	} {
		got := intake.New(evidence.NewApp()).Failure(test.message, evidence.Origin{Source: "log"})
		if got.Kind != test.kind || got.Cause.Text != test.cause {
			t.Errorf("%s: got %+v, want kind %d and %q", name, got, test.kind, test.cause)
		}
	}
}

func TestABroadcastThatTimedOutHasFailed(t *testing.T) {
	job := &evidence.Job{Labels: &evidence.Labels{Description: "broadcast exchange (runId d569eb7b-b89d)"}}
	for message, want := range map[string]bool{
		"Job 1 cancelled part of cancelled job group d569eb7b-b89d": true,
		"Job 1 cancelled part of cancelled job group nightly":       false,
		"Job 1 cancelled as part of cancellation of all jobs":       false,
	} {
		if got := intake.New(evidence.NewApp()).JobFailure(job, message, evidence.Origin{}).IsError(); got != want {
			t.Errorf("%s: got an error: %t, want %t", message, got, want)
		}
	}
}
