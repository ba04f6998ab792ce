package checks

import (
	"cmp"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/phrases"
)

var pythonDaemonFailed = failureKind{
	code:  "python-daemon-failed",
	title: "The plugin's Python daemon did not start",
	explanation: `With spark.rapids.sql.python.gpu.enabled=true, Python workers start from the module rapids.daemon, which is inside the plugin's jar. So the jar must be on the executors' PYTHONPATH, and must fit their PySpark. Unless its pooling is off, the daemon also imports cudf or rmm, to give each worker a pool of GPU memory.

Only UDFs that use cuDF need any of this. PyTorch, TensorFlow and XGBoost reach the GPU without the setting. Spark itself says only that a Python worker exited; the reason is in the executor's stderr.`,
	symptoms:    daemonFailures,
	evenIfNoted: true,
}

var daemonFailures = symptoms{
	{
		words: []string{"Python daemon module config conflicts", "Python worker module config conflicts"},
		explain: func(s sighting) advice {
			key := spark.KeyDaemonModule
			if s.says("worker module") {
				key = "spark.python.worker.module"
			}
			return advice{
				message: "The plugin refuses the Python module that " + key + " names",
				steps:   fix.Join(fix.Unset(key), fix.Intro("If the platform needs its own module, do without the plugin's:", fix.Set(spark.KeyPythonOnGPU, "false").Optional())),
			}
		},
	},
	{
		words:   []string{"No module named 'rapids'", "No module named rapids", "No module named 'rapids."},
		explain: daemonNotFound,
	},
	{
		when: func(s sighting) bool {
			return s.HasFrame("initialize_gpu_mem") || s.inDaemon() && s.says("'cudf'", "'rmm'")
		},
		explain: daemonHasNoPool,
	},
	{when: sighting.inDaemon, explain: daemonDoesNotFit},
	{
		when: func(s sighting) bool {
			starting := s.HasFrame("PythonWorkerFactory.startDaemon") || s.says("No port number in", "reading the port number from")
			return starting && (s.says("rapids.daemon") || s.conf().Is(spark.KeyPythonOnGPU, "true") && !s.says("pyspark.daemon"))
		},
		explain: func(s sighting) advice {
			return advice{
				message: "The plugin's Python daemon did not start",
				steps:   fix.Join(fix.Action("The reason is in the executor's stderr: add that to this check."), orWithoutDaemon(s)),
			}
		},
	},
}

// inDaemon is not true of a UDF's own error, nor of a connection that broke, which only pass through the daemon.
func (s sighting) inDaemon() bool {
	inOwnCode := len(s.Frames) > 0 && phrases.ContainsAny(s.Frames[0], "rapids/daemon", "rapids/worker.py")
	return inOwnCode && !s.says("BrokenPipeError", "ConnectionResetError", "EOFError", "KeyboardInterrupt", "SystemExit")
}

func orWithoutDaemon(s sighting) fix.Steps {
	steps := fix.Set(spark.KeyPythonOnGPU, "false")
	if s.conf().Get(spark.KeyDaemonModule) != "" {
		steps = fix.Join(steps, fix.Unset(spark.KeyDaemonModule))
	}
	return fix.Intro("Or, unless your UDFs use cuDF, do without the daemon:", steps.Optional())
}

func daemonNotFound(s sighting) advice {
	jar := "<the plugin's jar>"
	if jars := pluginJars(s.a.App); jars != nil {
		jar = "<folder>/" + jars[0].Name
	}
	key := spark.ExecutorEnvKey("PYTHONPATH")
	if path := s.conf().Get(key); path != "" {
		jar += ":" + path
	}
	return advice{
		message: "Python cannot find the plugin's daemon, which is in its jar",
		facts:   []evidence.Fact{s.conf().Fact(key)},
		steps:   fix.Join(fix.Intro("Name the jar as it lies on the executors:", fix.Set(key, jar)), orWithoutDaemon(s)),
	}
}

func daemonHasNoPool(s sighting) advice {
	d := advice{
		message: "The plugin's Python daemon could not make its pool of GPU memory",
		facts:   []evidence.Fact{s.conf().Fact(spark.KeyPythonOnGPU)},
		steps:   fix.Intro("Have it make no pool:", fix.Set(spark.KeyPythonPooling, "false")),
	}
	if s.says("No module named", "ImportError") {
		d.message = "The plugin's Python daemon cannot import what it needs for its pool of GPU memory"
		d.steps = fix.Join(d.steps, fix.Action("If your UDFs use cuDF, install it instead, as cudf-cu12, for the Python on every executor's host."))
	}
	return d
}

func daemonDoesNotFit(s sighting) advice {
	const forDatabricks = "rapids.daemon_databricks"
	steps := fix.Upgrade("Use a release of the plugin that lists Spark " + cmp.Or(s.a.App.SparkVersion, "in your exact version") + ", and the same version of PySpark.")
	if (s.HasFrame("/databricks/") || s.says("executor_username")) && !s.HasFrame("daemon_databricks") {
		steps = fix.Intro("Databricks needs the other daemon:", fix.Set(spark.KeyDaemonModule, forDatabricks))
	}
	return advice{message: "The plugin's Python daemon does not fit this PySpark", steps: fix.Join(steps, orWithoutDaemon(s))}
}
