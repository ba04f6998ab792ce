package sparklog

import (
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/phrases"
)

// A signature is a log message that is evidence for a Sign. Layouts and logger names vary, so only the message is
// matched.
type signature struct {
	sign evidence.Sign
	// text must be in the line, and be at least four bytes long. If there is a pattern, it must match too.
	text    string
	pattern lazy.Pattern
	// followedBy must be in one of the next lines. It is often a frame of the exception's stack.
	followedBy string
	// quoteNext says that the cause is on the next line, which is then the one to quote.
	quoteNext bool
}

// product is the plugin's name before and after its renaming in 2026.
const product = `(?:RAPIDS Accelerator|(?i:cuDF[ -](?:Spark|plugin)(?: for Apache Spark)?))`

const (
	executorFailure = "Exception in the executor plugin"
	contextFailure  = "Error initializing SparkContext"
	// PySpark's traceback is all that is left of an Error, which log4j does not print.
	pythonContextFailure = "while calling None.org.apache.spark.api.java.JavaSparkContext"
	pluginFrame          = "at com.nvidia.spark."
)

var banner = lazy.Regexp(product + ` (\d[\w.-]*) using cudf`)

var signatures = []signature{
	{sign: evidence.Banner, text: bannerWords, pattern: banner},
	{sign: evidence.Banner, text: "Installing extensions to enable rapids GPU SQL support"},
	// The "enabled" line says "disable" too, and the other way round.
	{sign: evidence.ModeEnabled, text: " is enabled, to disable GPU support"},
	{sign: evidence.ModeDisabled, text: " is disabled, to enable GPU support"},
	{sign: evidence.ModeExplainOnly, text: " is in explain only mode", pattern: lazy.Regexp(product + ` is in explain only`)},
	{sign: evidence.DriverPluginStarted, text: "Initialized driver component for plugin " + evidence.PluginClass},
	{sign: evidence.ExecutorPluginStarted, text: "Initialized executor component for plugin " + evidence.PluginClass},
	{sign: evidence.PlannerRan, text: "Plan conversion to the GPU took"},

	{sign: evidence.IsDriver, text: "Running Spark version"},
	{sign: evidence.IsDriver, text: nameWords},
	{sign: evidence.IsDriver, text: "DAGScheduler", pattern: lazy.Regexp(`DAGScheduler[\s:\]]`)},
	{sign: evidence.IsDriver, text: "TaskSchedulerImpl", pattern: lazy.Regexp(`TaskSchedulerImpl[\s:\]]`)},
	{sign: evidence.IsExecutor, text: executorCommand},
	{sign: evidence.IsExecutor, text: daemonStart, pattern: lazy.Regexp(`Executor`)},
	{sign: evidence.LocalMode, text: "Starting executor ID driver"},
	{sign: evidence.GPUAssigned, text: "-> [name: ", pattern: lazy.Regexp(`(?i)-> \[name: \S*gpu\S*, addresses: \w`)},
	{sign: evidence.GPUAssigned, text: "taskResourceAssignments", pattern: lazy.Regexp(`(?i)Map\(\S*gpu\S* -> `)},
	{sign: evidence.TaskBegan, text: " in stage ", pattern: lazy.Regexp(`(?:Starting|Running|Finished|Lost|Exception in) task \d`)},
	{sign: evidence.JobBegan, text: jobStarts},
	{sign: evidence.TasksQueued, text: "Adding task set "},
	{sign: evidence.ExecutorLost, text: "Lost executor "},
	{sign: evidence.ExecutorLost, text: "Lost an executor "},
	// YARN quotes the end of a failed executor's log in the driver's.
	{sign: evidence.ExecutorLost, text: "Last 4096 bytes of"},
	{sign: evidence.ContextFailed, text: contextFailure, quoteNext: true},
	{sign: evidence.ContextFailed, text: pythonContextFailure, quoteNext: true},
	{sign: evidence.DriverPluginFailed, text: contextFailure, followedBy: pluginFrame, quoteNext: true},
	{sign: evidence.DriverPluginFailed, text: pythonContextFailure, followedBy: pluginFrame, quoteNext: true},
	{sign: evidence.Stopped, text: "Successfully stopped SparkContext"},
	{sign: evidence.Stopped, text: "Shutdown hook called"},
	{sign: evidence.RunSucceeded, text: evidence.RunPrefix + evidence.CommandExited + "0"},
	{sign: evidence.DriverFailed, text: evidence.RunPrefix + evidence.CommandExited, pattern: lazy.Regexp(`status [1-9]`)},
	{sign: evidence.MainThrew, text: `Exception in thread "main"`},
	{sign: evidence.DriverFailed, text: "stopping with exitCode ", pattern: lazy.Regexp(`stopping with exitCode -?[1-9]`)},
	{sign: evidence.DriverFailed, text: "Final app status: FAILED"},
	{sign: evidence.DriverFailed, text: "final status: FAILED"},
	{sign: evidence.DriverFailed, text: "exited unexpectedly with state FAILED"},
	{sign: evidence.EventLogOverflowed, text: "Dropping event from queue eventLog"},
	{sign: evidence.EventLogOverflowed, text: " events from eventLog since"},
	{sign: evidence.StatusOverflowed, text: "Dropping event from queue appStatus"},
	{sign: evidence.StatusOverflowed, text: " events from appStatus since"},
	{sign: evidence.TaskFinished, text: "Finished task "},
	{sign: evidence.ExecutorPluginFailed, text: executorFailure, quoteNext: true},
	{sign: evidence.PluginClassMissingOnExecutor, text: "Unable to create executor due to " + evidence.PluginClass},

	{sign: evidence.XGBoostOnGPU, text: "Leveraging ", pattern: lazy.Regexp(`Leveraging (?:cuda:|gpu device )\d+ to train`)},
	{sign: evidence.XGBoostOnCPU, text: "Training on CPUs"},
	{sign: evidence.XGBoostOnCPU, text: "No visible GPU is found, setting device to CPU"},
	{sign: evidence.CuMLFit, text: fitEnds},
	{sign: evidence.TorchOnDriver, text: "Started local training with"},
}

// startSignatures are failures of the plugin to start. None is in a routine line.
var startSignatures = []signature{
	{sign: evidence.PluginClassMissing, text: "ClassNotFoundException: " + evidence.PluginClass},
	// Spark loads these classes before the plugin's own.
	{sign: evidence.PluginClassMissing, text: "ClassNotFoundException: " + evidence.KryoRegistrator},
	{sign: evidence.PluginClassMissing, text: "ClassNotFoundException: com.nvidia.spark.ExclusiveModeGpuDiscoveryPlugin"},
	{sign: evidence.ShuffleClassMissing, text: "ClassNotFoundException: com.nvidia.spark.rapids.", pattern: lazy.Regexp(`\.RapidsShuffleManager\b`)},
	{sign: evidence.ExtensionMissing, text: "Cannot use " + evidence.PluginExtension + " to configure session"},
	{sign: evidence.InnerClassMissing, text: "ClassNotFoundException: com.nvidia.spark.rapids.Rapids"},
	{sign: evidence.InnerClassMissing, text: "Could not find properties file cudf-java-version-info"},
	{sign: evidence.NoShim, text: "Could not find Spark Shim Loader for"},
	{sign: evidence.NoShim, text: "does not support Spark build"},
	{sign: evidence.ScalaMismatch, text: "NoClassDefFoundError: scala/", followedBy: pluginFrame},
	{sign: evidence.ScalaMismatch, text: "NoSuchMethodError: ", pattern: lazy.Regexp(`NoSuchMethodError: (?:'\S+ )?scala\.`), followedBy: pluginFrame},
	// These two are also printed as mere warnings, without an exception.
	{sign: evidence.SeveralJars, text: " jars found in the classpath", pattern: lazy.Regexp(`Exception: .*Multiple`)},
	{sign: evidence.KryoUnregistered, text: "when used with Kryo needs to register", pattern: lazy.Regexp(`Exception: `)},
	{sign: evidence.ShuffleMismatch, text: "RapidsShuffleManager class mismatch"},
	{sign: evidence.ZoneMismatch, text: "Driver and executor timezone mismatch"},
	{sign: evidence.SeveralGPUs, text: "only supports 1 gpu per executor"},
	{sign: evidence.OtherProcessor, text: "Exception: Could not locate native dependency ", pattern: lazy.Regexp(`(?:aarch64|amd64)/Linux/lib(?:cudf|nvcomp)`)},
	{sign: evidence.NoCUDA, text: "Could not load cudf jni library", quoteNext: true},
	{sign: evidence.NoCUDA, text: "Exception", pattern: lazy.Regexp(`ai\.rapids\.cudf\..*(?:no CUDA-capable device is detected|cudaErrorNoDevice|` +
		`cudaErrorInsufficientDriver|CUDA driver version is insufficient|forward compatibility was attempted)`)},
	{sign: evidence.NoCUDA, text: "is unsupported. Minimum supported architecture"},
	{sign: evidence.MemoryTaken, text: " allocation of ", pattern: lazy.Regexp(`The (?:initial|pool) allocation of .* was less than`)},
	{sign: evidence.MemoryTaken, text: "is larger than free memory", followedBy: executorFailure},
	{sign: evidence.MemoryTaken, text: "is larger than free memory", followedBy: "Could not initialize RMM"},
	{sign: evidence.MemoryTaken, text: "Could not find a single GPU to use"},
}

// setupSignatures are faults of the command line and of scheduling. None is in a routine line.
var setupSignatures = []signature{
	// A JVM says the same of its own options, without "Error: ".
	{sign: evidence.SubmitRefused, text: "Error: Unrecognized option: -"},
	{sign: evidence.SubmitRefused, text: "Invalid argument to --conf: "},
	{sign: evidence.SubmitRefused, text: "Missing application resource"},
	{sign: evidence.SubmitRefused, text: "Local jar ", pattern: lazy.Regexp(`Local jar \S+, does not exist`)},
	{sign: evidence.AmountRefused, text: "must be either <= ", pattern: lazy.Regexp(`The resource amount \S+ must be either`)},
	{sign: evidence.AmountRefused, text: "specified for the following task configs"},
	{sign: evidence.AmountRefused, text: "needs to be >= the task resource request amount"},
	{sign: evidence.AmountRefused, text: "Only tasks support fractional resources"},
	{sign: evidence.AmountRefused, text: "You must specify an amount for "},
	{sign: evidence.AmountRefused, text: "was requested, but vendor was not specified"},
	{sign: evidence.AmountRefused, text: "NumberFormatException: ", followedBy: "ResourceUtils$.parseResourceRequest"},
	{sign: evidence.ProfileRefused, text: "ResourceProfiles ", pattern: lazy.Regexp(`ResourceProfiles (?:are only supported|specified in the RDDs)`)},
	{sign: evidence.SlotsLimitedByGPU, text: "The configuration of cores", pattern: lazy.Regexp(`due to resource \S*(?:gpu|mig)\S* limiting .* to: \d`)},
	{sign: evidence.NoWorkerFits, text: "requires more resource than any of Workers could have"},
	{sign: evidence.YARNRefused, text: "Requested resource type=["},
	{sign: evidence.UnknownToYARN, text: "YARN doesn't know about resource "},
	{sign: evidence.UnknownToClient, text: "Got unknown resource type: "},
	{sign: evidence.DiscoveryFailed, text: "is less than what the user requested"},
	{sign: evidence.DiscoveryFailed, text: "but didn't specify a discovery script"},
	{sign: evidence.DiscoveryFailed, text: "Resource script: ", pattern: lazy.Regexp(`doesn't exist`)},
	{sign: evidence.DiscoveryFailed, text: "Error parsing JSON into ResourceInformation"},
	{sign: evidence.DiscoveryFailed, text: "Cannot run program", pattern: lazy.Regexp(`Exception: `), followedBy: discoveryFrame},
	{sign: evidence.DiscoveryFailed, text: "Exception: ", pattern: lazy.Regexp(`Process .* exited with code`), followedBy: discoveryFrame},
	{sign: evidence.DiscoveredOtherName, text: "script returned resource name "},
	{sign: evidence.SeveralMIGs, text: "Allocating more than 1 GPU per container"},
	{sign: evidence.TooManyFailures, text: "Max number of executor failures"},
	{sign: evidence.BarrierRefused, text: "requires more slots than the total number of slots"},
	{sign: evidence.BarrierTimedOut, text: "didn't get all barrier sync requests"},
	{sign: evidence.SharedDevice, text: "within communication group running on same CUDA device"},
	{sign: evidence.SharedDevice, text: "Duplicate GPU detected"},
}

// executorSignatures could be any program's, so they are looked for only in what is known to be an executor's log.
var executorSignatures = []signature{
	{sign: evidence.FirstError, text: "ERROR", pattern: lazy.Regexp(`\bERROR\b`), quoteNext: true},
	{sign: evidence.LaunchFailed, text: "Error", pattern: lazy.Regexp(`^Error(?:: | occurred during initialization| opening zip)`)},
	{sign: evidence.LaunchFailed, text: `Exception in thread "main"`},
	{sign: evidence.ExecutorInfo, text: daemonStart},
}

// driverSigns are printed only by a driver.
var driverSigns = []evidence.Sign{
	evidence.IsDriver, evidence.LocalMode, evidence.ModeEnabled, evidence.ModeDisabled, evidence.ModeExplainOnly,
	evidence.DriverPluginStarted, evidence.PlannerRan, evidence.ContextFailed, evidence.ExecutorLost,
}

var (
	defaultLayout = lazy.Regexp(`^\s*\d\d/\d\d/\d\d \d\d:\d\d:\d\d (?:INFO|WARN|ERROR) \w+: `)
	// sparkNames are Spark's packages and loggers. They count in a log record, a stack's frame or an exception, and
	// not, say, in a configuration.
	sparkNames = []string{
		"org.apache.spark.", "com.nvidia.spark.", "ai.rapids.cudf.", "pyspark.", "py4j.", "SparkContext", "SparkEnv",
		"SparkSession", "SparkUI", "SparkSubmit", "SparkConf", "DAGScheduler", "TaskSetManager", "TaskSchedulerImpl",
		"ExecutorBackend", "SchedulerBackend", "BlockManager", "BarrierTaskContext", "ResourceProfile", "ResourceUtils",
		"YarnAllocator", "YarnScheduler", "MemoryStore", "CodeGenerator", "ShimLoader", "Rapids", " Gpu", ".Gpu", " Executor:",
		"com.johnsnowlabs.", "ml.dmlc.xgboost4j.", ".synapse.ml.", "spark_rapids_ml",
	}
	logged = lazy.Regexp(`\b(?:INFO|WARN|WARNING|ERROR|DEBUG)\b|\bat [a-z][\w.$]+\.|\w(?:Exception|Error)\b`)
)

// isSparkLine reports whether Spark or the plugin wrote a line, also one that shows no sign.
func isSparkLine(line string) bool {
	return defaultLayout().MatchString(truncate(line, maxQuoted)) || strings.Contains(line, "[Stage ") && strings.Contains(line, ") / ") ||
		phrases.ContainsAny(line, sparkNames...) && logged().MatchString(line)
}
