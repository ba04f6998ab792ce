package tune

import (
	"path"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

var (
	resourceKey = lazy.Regexp(`^spark\.(?:(?:yarn\.)?(?:executor|task|driver)\.resource\..*|resources\.discoveryPlugin|yarn\.resourceGpuDeviceName)$`)
	sizeKey     = lazy.Regexp(`^spark\.(?:executor\.(?:cores|memory\w*|minMemoryOverhead|pyspark\.memory)|task\.cpus|` +
		`kubernetes\.(?:memoryOverheadFactor|executor\.(?:request|limit)\.cores)|yarn\.executor\.memoryOverhead\w*)$`)
	pluginKeys = []string{
		evidence.KeyPlugins, evidence.KeyRegistrator, spark.KeySerializer, spark.KeyCacheSerializer, spark.KeyLocalityWait,
		spark.KeyScanPartitionSize, spark.KeyShufflePartitions, spark.KeyAdaptive, spark.KeyAdvisorySize, spark.KeyInitialPartitions,
		spark.KeyLeastPartitionSize,
	}
	jarFaults       = []string{"jar-missing", "jar-duplicate", "scala-mismatch", "spark-version-unsupported", "processor-mismatch"}
	javaOptionsKeys = []string{spark.KeyDriverJavaOptions, spark.KeyExecutorJavaOptions}
)

// listSettings writes the configuration out: what was changed, and what stays of all that bears on the GPU.
func (d *draft) listSettings() {
	var hidden []string
	for _, key := range d.now.Keys("spark.") {
		value := d.now.Get(key)
		switch {
		case value == "" || !d.changed(key) && !d.belongsInProperties(key):
		case resourceKey().MatchString(key) && !d.usesPlugin():
			// On their own, GPU amounts without the plugin are what lint warns of.
		case strings.Contains(value, safetext.Masked) || !d.changed(key) && safetext.HarmlessSetting(key, value) != value:
			hidden = append(hidden, key)
		default:
			d.result.Settings = append(d.result.Settings, report.Setting{Key: key, Value: value})
		}
	}
	if hidden != nil {
		d.note("These may hold a secret and are left out, so keep your own values: " + strings.Join(hidden, ", ") + ".")
	}
}

func (d *draft) belongsInProperties(key string) bool {
	switch {
	case !d.usesPlugin():
		return false
	case resourceKey().MatchString(key):
		// Spark refuses a task's amount without the executor's.
		needed := !d.platformOwns(key) || key == d.now.GPURequest("executor") && d.now.GPURequest("task") != ""
		return needed && !d.now.Local()
	case d.platformOwns(key):
		return false
	case sizeKey().MatchString(key):
		return !d.now.Local()
	case slices.Contains(javaOptionsKeys, key):
		// The plugin stops unless both have the same zone.
		return spark.ZoneOf(d.now.Get(key)) != "" && slices.ContainsFunc(javaOptionsKeys, d.changed)
	case slices.Contains(spark.JarKeys, key):
		return d.keepsJar(key)
	case key == "spark.files", key == "spark.yarn.dist.files":
		script := d.now.Get(spark.ExecutorResourceKey(d.shape().Resource, "discoveryScript"))
		return script != "" && !path.IsAbs(script) && strings.Contains(d.now.Get(key), path.Base(script))
	case key == spark.KeyShuffleManager:
		return strings.Contains(d.now.Get(key), "Rapids")
	case strings.HasPrefix(key, "spark.rapids."):
		return key != spark.KeyDriverZone && !d.filledInByPlugin(key)
	}
	return slices.Contains(pluginKeys, key)
}

// keepsJar is for a jar with no fault, unless it is the copy that a driver's pod fetched for one run.
func (d *draft) keepsJar(key string) bool {
	fetched := d.now.Get(spark.KeyPodLanguage) != "" && key == spark.KeyJars && strings.Contains(d.now.Get(key), "file:")
	faultsIt := func(c report.Chore) bool { return slices.Contains(jarFaults, c.Finding) }
	return d.namesJar(key) && d.jar == "" && !slices.ContainsFunc(d.result.ByHand, faultsIt) && !fetched
}
