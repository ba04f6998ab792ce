package checks_test

import (
	"regexp"
	"strings"
	"testing"

	lt "github.com/gpudoctor/gpudoctor/internal/testkit/logtest"
)

func TestStartFailuresInTheConfiguration(t *testing.T) {
	const (
		kryo    = "spark.serializer org.apache.spark.serializer.KryoSerializer\n"
		shuffle = "spark.shuffle.manager com.nvidia.spark.rapids.spark351.RapidsShuffleManager\n"
		zone    = ".extraJavaOptions -Duser.timezone="
	)
	older := strings.Replace(newJar, "25.04", "24.12", 1)
	run(t, "jar-duplicate",
		configured("two releases", plugin+"spark.jars "+newJar+"\nspark.executor.extraClassPath "+older, "error", "25.04.0 and 24.12.0"),
		configured("cuDF too", plugin+"spark.jars /opt/cudf-22.04.0-cuda11.jar,"+newJar, "warning", "Remove cudf-22.04.0-cuda11.jar"),
		scenario{name: "recorded", logs: recorded(t, "wrong-jars/two-jars.log"), want: "error"},
		configured("one, twice", plugin+"spark.jars /opt/rapids-4-spark-tools_2.12-24.02.0.jar,"+newJar+"\nspark.executor.extraClassPath "+newJar, ""),
	)
	run(t, "spark-version-unsupported",
		configured("too old", plugin+"spark.jars "+older, "warning", "from 25.02.1 on", "rapids-4-spark_2.12-25.04.0.jar"),
		scenario{name: "too new", logs: logs(strings.Replace(spark355, "3.5.5", "3.1.2", 1)), properties: plugin + "spark.jars " + newJar, want: "warning", says: []string{"to 24.06"}},
		scenario{name: "recorded", logs: recorded(t, "wrong-jars/spark-version.log"), want: "error", says: []string{"from 25.02.1 on"}},
		scenario{name: "it loaded all the same", logs: logs(spark355 + lt.Enabled), properties: plugin + "spark.jars " + older},
		scenario{name: "a vendor's build", logs: logs(strings.Replace(spark355, "3.5.5", "3.5.5-amzn-0", 1)), properties: plugin + "spark.jars " + older},
		configured("a patch release brought it", plugin+"spark.jars "+strings.Replace(newJar, "25.04.0", "25.02.1", 1), ""),
		configured("the release before that patch", plugin+"spark.jars "+strings.Replace(newJar, "25.04.0", "25.02.0", 1), "warning"),
		configured("listed", plugin+"spark.jars "+newJar, ""),
	)
	run(t, "scala-mismatch",
		scenario{name: "Spark 4", logs: logs(strings.Replace(spark355, "3.5.5", "4.0.0", 1)), properties: plugin + "spark.jars " + newJar, want: "error", says: []string{"_2.13-25.04.0.jar"}},
		scenario{
			name: "Maven coordinates", logs: logs(strings.Replace(spark355, "3.5.5", "4.0.0", 1)),
			properties: plugin + "spark.jars.packages a:b:1,com.nvidia:rapids-4-spark_2.12:25.10.0", want: "error",
			says: []string{"--conf spark.jars.packages=a:b:1,com.nvidia:rapids-4-spark_2.13:25.10.0"}, omits: "--jars",
		},
		configured("Spark 3 has both", plugin+"spark.jars "+strings.Replace(newJar, "2.12", "2.13", 1), ""),
	)
	run(t, "shuffle-manager-mismatch",
		configured("another patch", plugin+shuffle, "error", "spark355"),
		configured("right", plugin+strings.Replace(shuffle, "351", "355", 1), ""),
	)
	run(t, "kryo-registrator",
		configured("none", plugin+kryo, "error"),
		configured("another", plugin+kryo+"spark.kryo.registrator a.B", "warning", "a.B,com.nvidia.spark.rapids.GpuKryoRegistrator"),
		configured("both", plugin+kryo+"spark.kryo.registrator a.B,com.nvidia.spark.rapids.GpuKryoRegistrator", ""),
		configured("no plugin", kryo, ""),
	)
	run(t, "timezone-mismatch",
		configured("two zones", plugin+"spark.driver"+zone+"UTC\nspark.executor"+zone+"Asia/Tokyo", "error", "spark.executor.extraJavaOptions=-Duser.timezone=UTC"),
		configured("one set", plugin+"spark.executor"+zone+"UTC", "warning", "spark.driver.extraJavaOptions=-Duser.timezone=UTC"),
		scenario{name: "recorded", logs: recorded(t, "time-zone/*/0/stderr"), want: "error"},
		scenario{name: "recorded, with no stderr", logs: recorded(t, "time-zone/*.inprogress"), want: "error"},
		logged("an offset, as the plugin records it", lt.NewLog(lt.Loaded.With("spark.rapids.driver.user.timezone", "+08:00", "spark.executor.extraJavaOptions", "-Duser.timezone=GMT+8")).End(), ""),
		configured("two names of UTC", plugin+"spark.driver"+zone+"GMT\nspark.executor"+zone+"Etc/UTC", ""),
		configured("local", plugin+"spark.master local\nspark.driver"+zone+"UTC", ""),
	)
	const pods = plugin + "spark.master k8s://k\n"
	run(t, "cuda-unavailable",
		configured("pods with no GPU", pods, "warning", "gpu.amount=1", "gpu.vendor=nvidia.com"),
		configured("pods with one", pods+oneGPU, ""),
		configured("a pod template", pods+"spark.kubernetes.executor.podTemplateFile t.yaml", ""),
		configured("pods that only explain", pods+"spark.rapids.sql.mode explainOnly", ""),
		configured("a host's own GPU", plugin+standalone, ""),
	)
	const four = "spark.executor.resource.gpu.amount 4\nspark.executor.cores 6\n"
	run(t, "multi-gpu-executor",
		configured("four", plugin+four, "error", "gpu.amount=1", "gpu.amount=0.1666"),
		logged("the script found two", lt.NewLog(lt.Loaded).ExecutorOn("2", "h", "0", "1").End(), "error", "executor 2 holds 0, 1"),
		scenario{name: "recorded", logs: recorded(t, "several-gpus/*/0/stderr"), want: "error"},
		configured("explain-only", plugin+four+"spark.rapids.sql.mode explainOnly", ""),
		configured("no plugin", four, ""),
	)
}

// Logs that are not recordings are synthetic.
func TestStartFailures(t *testing.T) {
	failure := func(name string) string { return recorded(t, "start-failures/"+name+".log")[0] }
	const severalJars = "Multiple rapids-4-spark jars found in the classpath:\n"
	const tooLarge = warns + "Initial RMM allocation (14652 MB) is larger than free memory (13986 MB)\n"
	const noLibrary = "26/01/05 10:00:00 ERROR NativeDepsLoader: Could not load cudf jni library...\njava.io.IOException: Error loading dependencies\n"
	const notInJar = "Caused by: java.io.FileNotFoundException: Could not locate native dependency "
	for _, test := range []struct{ code, fires, says, nearMiss string }{
		{"jar-missing", recorded(t, "jar-missing/driver.log")[0], "--jars rapids-4-spark_2.12-", failure("scala")},
		{
			"jar-missing", driverFails + "Caused by: java.lang.ClassNotFoundException: com.nvidia.spark.rapids.spark355.RapidsShuffleManager\n",
			"spark.executor.extraClassPath", failure("shuffle-manager"),
		},
		{
			"jar-missing", "WARN SparkSession: Cannot use com.nvidia.spark.rapids.SQLExecPlugin to configure session extensions.\n", "spark.plugins=com.nvidia.spark.SQLPlugin --jars rapids-4-spark_<scala>",
			driverFails + "java.lang.ClassNotFoundException: com.nvidia.spark.rapids.RapidsDriverPlugin\n",
		},
		{
			"spark-version-unsupported", "Caused by: java.lang.IllegalArgumentException: Could not find Spark Shim Loader for 3.0.2\n", "3.0.2",
			"INFO ShimLoader: Loading shim for Spark version: 3.0.2\n",
		},
		{"scala-mismatch", failure("scala"), "rapids-4-spark_2.12-", driverFails + "java.lang.NoClassDefFoundError: scala/Product$class\n\tat com.example.Job.main(Job.scala:1)\n"},
		{"processor-mismatch", noLibrary + notInJar + "aarch64/Linux/libcudf.so\n", "-cuda12-arm64.jar", noLibrary},
		{"processor-mismatch", noLibrary + notInJar + "amd64/Linux/libnvcomp.so\n", "<version>.jar", lt.Banner + notInJar + "amd64/Linux/libmyudf.so\n"},
		{"jar-duplicate", driverFails + "java.lang.IllegalArgumentException: requirement failed: " + severalJars, "Remove all but one", warns + severalJars},
		{"kryo-registrator", failure("kryo"), "--conf spark.kryo.registrator=", warns + "The RAPIDS Accelerator when used with Kryo needs to register some serializers.\n"},
		{"shuffle-manager-mismatch", failure("shuffle-manager"), "manager=com.nvidia.spark.rapids.spark355.", warns + "Rapids Shuffle Plugin enabled.\n"},
		{
			"timezone-mismatch", executorFails + "java.lang.RuntimeException: Driver and executor timezone mismatch. Driver timezone is Asia/Tokyo and executor timezone is Z.\n",
			"-Duser.timezone=Asia/Tokyo", failure("no-device"),
		},
		{"multi-gpu-executor", executorFails + "java.lang.IllegalArgumentException: Spark GPU Plugin only supports 1 gpu per executor\n", "gpu.amount=1", failure("no-device")},
		{"cuda-unavailable", failure("no-device"), "CudaJni.cpp:216: 35 cudaErrorInsufficientDriver", lt.Banner + "ai.rapids.cudf.CudaFatalException: 700 cudaErrorIllegalAddress\n"},
		{"gpu-memory-taken", tooLarge + executorFails, "larger than free memory", tooLarge},
		{"gpu-memory-taken", executorFails + nativeOOM, "nvidia-smi", lt.Banner + nativeOOM},
		{"plugin-load-failed", executorFails + "java.lang.IllegalStateException: something new\n", "something new", failure("no-device")},
		{
			"plugin-load-failed", driverFails + "java.lang.IllegalStateException: odd\n\tat com.nvidia.spark.rapids.RapidsDriverPlugin.init(Plugin.scala:1)\n", "odd",
			driverFails + "java.net.BindException: in use\n\tat org.apache.spark.SparkContext.<init>(SparkContext.scala:1)\n",
		},
	} {
		run(t, test.code,
			scenario{name: test.code, logs: logs(test.fires), want: "error", says: []string{test.says}},
			scenario{name: test.code + " near miss", logs: logs(test.nearMiss)},
			scenario{name: test.code + " survived", logs: logs(asOwn(test.fires), lt.NewLog(lt.Loaded).Query(lt.GPUQuery(1)).End()), want: "warning"},
		)
		if got := codes(lt.Check(t, test.fires)); regexp.MustCompile(` \S+<`+test.code).ReplaceAllString(got, "") != test.code {
			t.Errorf("one cause gave %q, want only %s", got, test.code)
		}
	}
}
