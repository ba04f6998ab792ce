package evidence

import (
	"cmp"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// The plugin's classes.
const (
	PluginClass     = "com.nvidia.spark.SQLPlugin"
	PluginExtension = "com.nvidia.spark.rapids.SQLExecPlugin"
	KryoRegistrator = "com.nvidia.spark.rapids.GpuKryoRegistrator"
)

// The keys that several packages need.
const (
	KeyMaster          = "spark.master"
	KeyPlugins         = "spark.plugins"
	KeyExtensions      = "spark.sql.extensions"
	KeyRegistrator     = "spark.kryo.registrator"
	KeyEnabled         = "spark.rapids.sql.enabled"
	KeyMode            = "spark.rapids.sql.mode"
	KeyExplain         = "spark.rapids.sql.explain"
	KeyResourceName    = "spark.rapids.gpu.resourceName"
	KeySkipDeviceCheck = "spark.rapids.skipGpuArchitectureCheck"
	KeyEventLog        = "spark.eventLog.enabled"
	KeyEventLogDir     = "spark.eventLog.dir"
	KeyHistoryDir      = "spark.history.fs.logDirectory"
	KeyHistoryServer   = "spark.yarn.historyServer.address"
	// KeyResourceTypes is one of YARN's own files.
	KeyResourceTypes = "yarn.resource-types"
)

const (
	// DefaultEventLogDir is Spark's own, which it does not make.
	DefaultEventLogDir = "/tmp/spark-events"
	// InProgress ends the name of an event log, or of a rolled one's status file, until the application ends.
	InProgress = ".inprogress"
)

var appID = lazy.Regexp(spark.AppIDPattern)

// FindAppID returns the first application id in the text, or "".
func FindAppID(text string) string { return appID().FindString(text) }

// FindAppIDs returns them all.
func FindAppIDs(text string) []string { return appID().FindAllString(text, -1) }

// CompareIDs puts executor 2 before executor 10.
func CompareIDs(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) }

// The Scala version must follow at once: rapids-4-spark-tools and rapids-4-spark-sql are not the plugin.
var pluginJar = lazy.Regexp(`(?:rapids-4-spark|cudf-spark)_(2\.\d+)[-:](\d+\.\d+\.\d+)[\w.-]*`)

// PluginJar is a plugin jar's file name, or its Maven coordinates, taken apart.
type PluginJar struct{ Name, Scala, Version string }

// FindPluginJar returns the first plugin jar that the text names.
func FindPluginJar(text string) (PluginJar, bool) {
	if !strings.Contains(text, "-spark_") {
		return PluginJar{}, false
	}
	m := pluginJar().FindStringSubmatch(text)
	if m == nil {
		return PluginJar{}, false
	}
	return PluginJar{m[0], m[1], m[2]}, true
}
