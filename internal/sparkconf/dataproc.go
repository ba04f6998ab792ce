package sparkconf

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// sparkPrefix sends one of a cluster's properties to spark-defaults.conf.
const sparkPrefix = "spark:"

var (
	// Others of Google's actions set GPUs up too, in ways that differ by version. rapids.sh may install Dask instead.
	rapidsAction = lazy.Regexp(`goog-dataproc-initialization-actions[^,]*/spark-rapids/spark-rapids\.sh`)
	// Such an image comes with the plugin.
	machineLearningImage = lazy.Regexp(`-ml\b`)
)

// setDataprocCluster takes the platform from a cluster's image, its initialization actions and whatever else may
// change its nodes.
func (d *Document) setDataprocCluster(image, actions string, isCustom bool) {
	d.IsCluster = true
	d.keyPrefix = sparkPrefix
	d.LikelySpark = spark.OfDataprocImage(image)
	switch {
	case rapidsAction().MatchString(actions):
		d.Platform = spark.OnDataprocRAPIDS
	case actions != "", isCustom, isPlaceholder(image), machineLearningImage().MatchString(image):
		d.Platform = spark.OnDataprocUnseen
	default:
		d.Platform = spark.OnDataproc
	}
}

// setDataprocServerless is for a batch or a session, which brings its own cluster.
func (d *Document) setDataprocServerless() {
	d.IsCluster = true
	d.Platform = spark.OnDataprocServerless
	if d.sets(spark.KeyDataprocAccelerator) {
		d.Platform = spark.OnDataprocServerlessGPU
	}
}

// shipFields are a job's lists of files, by the names of the API and of gcloud.
var shipFields = []struct{ field, flag, key, spare string }{
	{field: "jarFileUris", flag: "--jars", key: spark.KeyJars, spare: "spark.yarn.dist.jars"},
	{field: "fileUris", flag: "--files", key: "spark.files", spare: "spark.yarn.dist.files"},
	{field: "archiveUris", flag: "--archives", key: "spark.archives", spare: "spark.yarn.dist.archives"},
	{field: "pythonFileUris", flag: "--py-files", key: "spark.submit.pyFiles", spare: "spark.yarn.dist.pyFiles"},
}

// freeKey returns the first of two keys with one effect that no property sets, as Dataproc ships both lists.
func (d *Document) freeKey(key, spare string) string {
	if d.sets(key) {
		return spare
	}
	return key
}

// withoutPrefix returns Spark's key for one of a cluster's properties, or "" for one that is for another file.
func withoutPrefix(key string) string {
	if key, ok := strings.CutPrefix(key, sparkPrefix); ok {
		return key
	}
	return ""
}

var dataprocJobs = []string{"sparkJob", "pysparkJob", "sparkSqlJob", "sparkRJob"}

// dataproc reads a cluster, a job or a batch as its API, an export or a workflow template has it.
func (r *treeReader) dataproc(p *position) bool {
	d := &Document{Kind: DataprocProperties, Origin: r.at(p.Node), heading: "properties", inJSON: isJSON(p.Node)}
	switch {
	case has(p.Node, "softwareConfig"):
		var actions []string
		for _, action := range field(p.Node, "initializationActions").Content {
			actions = append(actions, cmp.Or(valueOf(field(resolved(action), "executableFile")), evidence.Computed))
		}
		image := field(p.Node, "softwareConfig.imageVersion").Value
		d.setDataprocCluster(image, strings.Join(actions, ","), has(p.Node, "workerConfig.imageUri") || has(p.Node, "masterConfig.imageUri"))
		r.putMap(d, field(p.Node, "softwareConfig.properties"), withoutPrefix)
	case has(p.Node, "runtimeConfig.properties"):
		r.putMap(d, field(p.Node, "runtimeConfig.properties"), func(key string) string { return strings.TrimPrefix(key, sparkPrefix) })
		d.setDataprocServerless()
	case slices.ContainsFunc(dataprocJobs, func(name string) bool { return sameName(p.name(), name) }) && has(p.Node, "properties"):
		d.Platform = spark.OnDataprocUnseen
		r.putMap(d, field(p.Node, "properties"), unchanged)
		for _, ship := range shipFields {
			if list := field(p.Node, ship.field); listOf(list) != "" {
				d.put(d.freeKey(ship.key, ship.spare), listOf(list), r.at(list)).option = ship.field
			}
		}
	default:
		return false
	}
	r.add(d)
	return true
}
