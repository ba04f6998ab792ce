package checks_test

import (
	"testing"

	lt "github.com/gpudoctor/gpudoctor/internal/testkit/logtest"
)

func TestGPUOOM(t *testing.T) {
	failing := func(conf lt.Conf, exception string, aborted bool) string {
		query := lt.GPUQuery(9)
		query.Stages[0].Failures = []string{exception, exception}
		query.Stages[0].Aborted = aborted
		return lt.NewLog(conf).Query(query).End()
	}
	const lost = lt.Enabled + "WARN TaskSetManager: Lost task 3.0 in stage 5.0 (TID 9) (host executor 1): " + oom + "\n"
	const inExecutor = "ERROR Executor: Exception in task 0.0 in stage 0.0 (TID 0)\n" + oom + "\n"
	tuned := lt.Loaded.With("spark.rapids.sql.concurrentGpuTasks", "4", "spark.rapids.memory.gpu.allocFraction", "0.1")
	overflows := lt.GPUQuery(9)
	overflows.Stages[0].Failures = []string{oom + inPlugin + "\nCaused by: ai.rapids.cudf.CudfColumnSizeOverflowException: Size of output exceeds the column size limit"}
	runsOut := lt.GPUQuery(9)
	runsOut.Stages[0].Failures = []string{nativeOOM}
	startsAlike := lt.GPUQuery(9)
	startsAlike.Stages[0].Failures = []string{oom + inPlugin}
	run(t, "gpu-oom",
		logged("beside another cause with the same first line", lt.NewLog(lt.Loaded).Query(overflows).Query(startsAlike).End(), "warning", "1 task in stage 1 ran"),
		logged("beside a stage of another cause", lt.NewLog(lt.Loaded).Query(overflows).Query(runsOut).End(), "warning", "1 task in stage 1 ran"),
		scenario{name: "fatal", logs: logs(failing(tuned, oom, true)), want: "error", says: []string{"2 tasks in stage 0", "concurrentGpuTasks=2", "allocFraction=0.1"}},
		scenario{name: "retried", logs: logs(failing(lt.Loaded, oom, false), inExecutor), want: "warning", says: []string{"succeeded when retried"}, omits: "allocFraction"},
		scenario{name: "in a driver log", logs: logs(lost + "INFO TaskSetManager: Finished task 4.0 in stage 5.0 (TID 10)\n"), want: "error"},
		scenario{name: "retried in a driver log", logs: logs(lost + "INFO TaskSetManager: Finished task 3.1 in stage 5.0 (TID 10)\n"), want: "warning"},
		scenario{name: "a pasted exception", logs: logs(nativeOOM), want: "error"},
		scenario{name: "the host's memory", logs: logs(failing(lt.Loaded, "com.nvidia.spark.rapids.jni.CpuRetryOOM: CPU OutOfMemory", true))},
		scenario{name: "the heap", logs: logs(failing(lt.Loaded, "java.lang.OutOfMemoryError: Java heap space", true))},
		scenario{name: "handled inside the task", logs: logs("INFO RmmRapidsRetryIterator: retrying after " + oom + "\n")},
		scenario{name: "while starting", logs: logs(executorFails + nativeOOM)},
	)
}
