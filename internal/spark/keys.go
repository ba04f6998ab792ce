// Package spark holds facts about Spark and the RAPIDS plugin as tables: the keys of settings, releases and platforms.
// It knows nothing of any one application.
package spark

// The keys of Spark's own settings.
const (
	KeyCores               = "spark.executor.cores"
	KeyExecutorMemory      = "spark.executor.memory"
	KeyTaskCPUs            = "spark.task.cpus"
	KeyLocalityWait        = "spark.locality.wait"
	KeyShuffleManager      = "spark.shuffle.manager"
	KeySerializer          = "spark.serializer"
	KeyCacheSerializer     = "spark.sql.cache.serializer"
	KeyJars                = "spark.jars"
	KeyPackages            = "spark.jars.packages"
	KeyDriverClassPath     = "spark.driver.extraClassPath"
	KeyExecutorClassPath   = "spark.executor.extraClassPath"
	KeyDriverJavaOptions   = "spark.driver.extraJavaOptions"
	KeyExecutorJavaOptions = "spark.executor.extraJavaOptions"
	KeyDeployMode          = "spark.submit.deployMode"
	KeyArrowBatchRows      = "spark.sql.execution.arrow.maxRecordsPerBatch"
	KeyDaemonModule        = "spark.python.daemon.module"
	KeyYARNDevice          = "spark.yarn.resourceGpuDeviceName"
	KeyDiscoveryPlugin     = "spark.resources.discoveryPlugin"
	KeyWorkerResourcesFile = "spark.worker.resourcesFile"
)

// The keys of the plugin's settings.
const (
	KeyAllocFraction   = "spark.rapids.memory.gpu.allocFraction"
	KeyPinnedPool      = "spark.rapids.memory.pinnedPool.size"
	KeyConcurrentTasks = "spark.rapids.sql.concurrentGpuTasks"
	KeyDynamicTasks    = "spark.rapids.sql.concurrentGpuTasks.dynamic"
	KeyBatchSize       = "spark.rapids.sql.batchSizeBytes"
	KeyReadBatchSize   = "spark.rapids.sql.reader.batchSizeBytes"
	KeyPythonOnGPU     = "spark.rapids.sql.python.gpu.enabled"
	KeyPythonPooling   = "spark.rapids.python.memory.gpu.pooling.enabled"
	KeyShimOverride    = "spark.rapids.shims-provider-override"
	KeyGPUPool         = "spark.rapids.memory.gpu.pool"
	// KeyOldGPUPooling is ignored by releases from 2025 on.
	KeyOldGPUPooling = "spark.rapids.memory.gpu.pooling.enabled"
	// KeyDriverZone is the plugin's own record.
	KeyDriverZone = "spark.rapids.driver.user.timezone"
)

// The keys that say how many executors a job has.
const (
	KeyInstances         = "spark.executor.instances"
	KeyMaxCores          = "spark.cores.max"
	KeyDynamicAllocation = "spark.dynamicAllocation.enabled"
	KeyMinExecutors      = "spark.dynamicAllocation.minExecutors"
	KeyInitialExecutors  = "spark.dynamicAllocation.initialExecutors"
	KeyMaxExecutors      = "spark.dynamicAllocation.maxExecutors"
)

// The keys that size an executor's memory on the host.
const (
	KeyOverhead          = "spark.executor.memoryOverhead"
	KeyOverheadFactor    = "spark.executor.memoryOverheadFactor"
	KeyLeastOverhead     = "spark.executor.minMemoryOverhead"
	KeyPodOverheadFactor = "spark.kubernetes.memoryOverheadFactor"
	KeyPythonMemory      = "spark.executor.pyspark.memory"
	KeyOffHeapEnabled    = "spark.memory.offHeap.enabled"
	KeyOffHeapSize       = "spark.memory.offHeap.size"
	KeyDriverMemory      = "spark.driver.memory"
	KeySpillStore        = "spark.rapids.memory.host.spillStorageSize"
	KeyHostLimitEnabled  = "spark.rapids.memory.host.offHeapLimit.enabled"
	KeyHostLimit         = "spark.rapids.memory.host.offHeapLimit.size"
	// KeyOldOverhead has been deprecated since Spark 2.3, and still counts where KeyOverhead is not set.
	KeyOldOverhead = "spark.yarn.executor.memoryOverhead"
	// KeyPodLanguage is "java", "python" or "r". Spark sets it on Kubernetes, and only in cluster mode.
	KeyPodLanguage = "spark.kubernetes.resource.type"
)

// The keys that size tasks and thread pools.
const (
	KeyScanPartitionSize   = "spark.sql.files.maxPartitionBytes"
	KeyShufflePartitions   = "spark.sql.shuffle.partitions"
	KeyAdaptive            = "spark.sql.adaptive.enabled"
	KeyAdvisorySize        = "spark.sql.adaptive.advisoryPartitionSizeInBytes"
	KeyInitialPartitions   = "spark.sql.adaptive.coalescePartitions.initialPartitionNum"
	KeyLeastPartitionSize  = "spark.sql.adaptive.coalescePartitions.minPartitionSize"
	KeyFileThreads         = "spark.rapids.sql.multiThreadedRead.numThreads"
	KeyShuffleMode         = "spark.rapids.shuffle.mode"
	KeyShuffleReadThreads  = "spark.rapids.shuffle.multiThreaded.reader.threads"
	KeyShuffleWriteThreads = "spark.rapids.shuffle.multiThreaded.writer.threads"
)

// BundledDiscoveryScript is the discovery script that comes with Spark, where its container images have it.
const BundledDiscoveryScript = "/opt/spark/examples/src/main/scripts/getGpusResources.sh"

// JarKeys are the keys whose values can name the plugin's jar.
var JarKeys = []string{KeyJars, KeyPackages, "spark.yarn.dist.jars", KeyDriverClassPath, KeyExecutorClassPath}

// ResourceKey builds a key such as spark.executor.resource.gpu.amount.
func ResourceKey(holder, resource, field string) string {
	return "spark." + holder + ".resource." + resource + "." + field
}

// ExecutorResourceKey builds a key such as spark.executor.resource.gpu.vendor.
func ExecutorResourceKey(resource, field string) string {
	return ResourceKey("executor", resource, field)
}

// WorkerResourceKey builds a key of a standalone worker, such as spark.worker.resource.gpu.amount.
func WorkerResourceKey(resource, field string) string { return ResourceKey("worker", resource, field) }

// TaskAmountKey is the key for how much of a resource each task takes.
func TaskAmountKey(resource string) string { return ResourceKey("task", resource, "amount") }

// YARNAmountKey is the key for how much of a resource YARN reserves for each executor.
func YARNAmountKey(resource string) string { return ResourceKey("yarn.executor", resource, "amount") }

// ExecutorEnvKey is the key that sets a variable in each executor's environment.
func ExecutorEnvKey(variable string) string { return "spark.executorEnv." + variable }
