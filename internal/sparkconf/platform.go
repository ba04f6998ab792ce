package sparkconf

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// Platform returns what lies under all the layers. A cluster's own definition, which is lowest, knows best.
func (l Layers) Platform() (p spark.Platform) {
	for _, d := range l {
		switch master := d.Platform.Defaults[evidence.KeyMaster]; {
		case p.Supplies == nil:
			p = d.Platform
		case master != "" && p.Defaults[evidence.KeyMaster] == "":
			p = p.With(evidence.KeyMaster, master)
		}
	}
	return p
}

func platformSettings(p spark.Platform) (settings []evidence.Setting) {
	at := evidence.Origin{Source: p.Service.Title + " by default"}
	for _, key := range slices.Sorted(maps.Keys(p.Defaults)) {
		settings = append(settings, evidence.Setting{Key: key, Value: p.Defaults[key], Origin: at})
	}
	return settings
}

// GuessPlatform tells a platform from settings in a form that is not its own, and says what showed it. It returns no
// reason if nothing does.
func (l Layers) GuessPlatform() (p spark.Platform, reason string) {
	c := l.Conf()
	if c.Get(spark.KeyDataprocAccelerator) != "" {
		return spark.OnDataprocServerlessGPU, "it sets " + spark.KeyDataprocAccelerator
	}
	top := l[len(l)-1]
	// Nobody names a cluster manager on Databricks, or types spark-submit.
	if c.Get(evidence.KeyMaster) != "" && !c.Local() || top.Kind == CommandLine || len(c.Keys("spark.worker."))+len(c.Keys("spark.yarn."))+len(c.Keys("spark.kubernetes.")) > 0 {
		return p, ""
	}
	for _, key := range c.Keys("spark.") {
		if strings.HasPrefix(key, "spark.databricks.") || onlyOnDatabricks().MatchString(c.Get(key)) {
			return spark.OnDatabricks, "it sets " + key + ", and names no cluster manager"
		}
	}
	if top.Kind == Properties && isDatabricksRecipe(c, filepath.ToSlash(top.Origin.Source)) {
		return spark.OnDatabricks, "it names no master, no jar and nothing of an executor"
	}
	return p, ""
}

// isDatabricksRecipe knows NVIDIA's, which has no key of Databricks' own. Nowhere else would it run as it stands.
func isDatabricksRecipe(c *evidence.Conf, path string) bool {
	isBare := c.Lacks(evidence.KeyMaster) && c.Lacks(spark.KeyJars) && c.Lacks(spark.KeyPackages) && len(c.Keys("spark.executor.")) == 0
	if !isBare || !c.Lists(evidence.KeyPlugins, evidence.PluginClass) || c.GPURequest("task") == "" {
		return false
	}
	// Databricks has no such file, but people save its settings under that name. One in conf is an installation's.
	if strings.HasSuffix(path, "spark-defaults.conf") {
		return c.Get(spark.KeyPinnedPool) != "" && c.Get(spark.KeyConcurrentTasks) != "" && !strings.HasSuffix(path, "conf/spark-defaults.conf")
	}
	return len(c.Keys("spark.rapids.")) > 0
}

var onlyOnDatabricks = lazy.Regexp(`daemon_databricks|(?:^|[:,])/(?:databricks|dbfs|local_disk0)/|\bdbfs:`)

// RunsOn reports whether a job may be meant for the cluster that another document defines.
func (d *Document) RunsOn(cluster *Document) bool {
	service := d.Platform.Service.Title
	return !d.IsCluster && cluster.IsCluster && d.Kind != SparkApplication &&
		(service == "" || service == cluster.Platform.Service.Title) && (d.cluster == "" || d.cluster == cluster.cluster)
}

// HasValues reports whether any of Spark's keys is given a value that can be checked.
func (l Layers) HasValues() bool {
	c := l.Conf()
	isKnown := func(e entry) bool {
		return e.Key != "" && e.option != impliedByKind && !c.Unresolved(e.Key) && strings.Contains(e.Key, "spark.")
	}
	// A platform that loads the plugin has settings of its own to check.
	return l.Platform().Defaults[evidence.KeyPlugins] != "" ||
		slices.ContainsFunc(l, func(d *Document) bool { return slices.ContainsFunc(d.entries, isKnown) })
}

var releasesFolder = lazy.Regexp(`/spark-(\d\.\d\.\d+)(?:-bin[\w.-]*)?/s?bin/`)

// sparkInPath returns the version in a launcher's path, as in /opt/spark-3.5.5-bin-hadoop3/bin/spark-submit, or "".
func sparkInPath(launcher string) string {
	if m := releasesFolder().FindStringSubmatch(launcher); m != nil {
		return m[1]
	}
	return ""
}
