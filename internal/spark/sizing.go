package spark

import (
	"strconv"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// MostConcurrentTasks is the most tasks that the plugin starts with on one GPU when it chooses by itself.
const MostConcurrentTasks = 4

// Size writes MiB as a setting's value, in a form that means the same for every key.
func Size(mib int) string {
	if mib > 0 && mib%1024 == 0 {
		return strconv.Itoa(mib/1024) + "g"
	}
	return strconv.Itoa(mib) + "m"
}

// KeyDatabricksRuntime has a value such as 13.3.x-gpu-ml-scala2.12.
const KeyDatabricksRuntime = "spark.databricks.clusterUsageTags.sparkVersion"

// databricksShims are by the runtime's version, as the plugin's jars name them.
var databricksShims = map[string]string{
	"10.4": "321db", "11.3": "330db", "12.2": "332db", "13.3": "341db", "14.3": "350db143", "17.3": "400db173",
}

// EMR's builds take the classes of the Apache version that they come from.
var shimmedVersion = lazy.Regexp(`^(\d)\.(\d+)\.(\d+)(?:-amzn-[\d.]+)?$`)

// ShuffleManagerFor returns the class of the plugin's shuffle manager, or "" for a build whose class is not known.
// The runtime is "" outside Databricks.
func ShuffleManagerFor(sparkVersion, databricksRuntime string) string {
	shim := ""
	if m := shimmedVersion().FindStringSubmatch(sparkVersion); m != nil {
		shim = m[1] + m[2] + m[3]
	}
	if databricksRuntime != "" {
		version, _, _ := strings.Cut(databricksRuntime, ".x")
		shim = databricksShims[version]
	}
	if shim == "" {
		return ""
	}
	return "com.nvidia.spark.rapids.spark" + shim + ".RapidsShuffleManager"
}
