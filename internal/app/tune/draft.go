package tune

import (
	"cmp"
	"slices"

	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// draft is the configuration while it is being changed. Every change goes through propose, which settles conflicts.
type draft struct {
	Options
	a   *verdict.Assessment
	run measures
	// ran is the configuration of the run, and now has the changes so far.
	ran, now *evidence.Conf
	// jar is the plugin's jar that a finding asks for, or "".
	jar    string
	result *report.Tune
}

// propose makes a change unless it is barred. Of two for one key the earlier stands, unless the later is binding.
func (d *draft) propose(c report.Change, binding bool) {
	if c.To == d.now.Get(c.Key) {
		return
	}
	// A key that is only removed can be a misspelling of any other.
	c.From = safetext.HarmlessSetting(c.Key, d.ran.Get(c.Key))
	if d.ran.Get(c.Key) == "" {
		c.From = ""
	}
	r := d.result
	earlier := indexOf(r.Changes, c.Key)
	switch {
	case d.platformOwns(c.Key):
		d.overrule(c, d.ran.Service().Title+" sets it by itself.")
	case d.run.shortOfMemory && d.takesMoreGPUMemory(c):
		d.overrule(c, "It takes more GPU memory, of which this run had too little.")
	case d.run.barrier && c.Key == spark.KeyDynamicAllocation && c.To == "true":
		d.overrule(c, "Spark refuses this job's barrier stages under dynamic allocation.")
	case c.ChangesResults && !d.AllowResultChanges:
		if indexOf(r.Withheld, c.Key) < 0 {
			r.Withheld = append(r.Withheld, c)
		}
	case earlier >= 0 && !binding:
		d.overrule(c, "The change for "+r.Changes[earlier].Finding+" matters more.")
	default:
		if earlier >= 0 {
			d.withdraw(earlier, c.Reason)
		}
		d.apply(c)
	}
}

func (d *draft) apply(c report.Change) {
	d.now = d.now.With(c.Key, c.To)
	if c.To != d.ran.Get(c.Key) {
		d.result.Changes = append(d.result.Changes, c)
	}
}

func (d *draft) withdraw(i int, why string) {
	// A value that only followed from the old sizes is no advice that was lost.
	if c := d.result.Changes[i]; c.Basis == report.Measured {
		d.overrule(c, why)
	}
	d.result.Changes = slices.Delete(d.result.Changes, i, i+1)
}

// revoke puts a key back as it ran, if it was that finding which changed it.
func (d *draft) revoke(finding, key, why string) {
	if i := indexOf(d.result.Changes, key); i >= 0 && d.result.Changes[i].Finding == finding {
		d.withdraw(i, why)
		d.now = d.now.With(key, d.ran.Get(key))
	}
}

// overrule keeps a finding's step on record. General guidance that does not apply is not worth a line.
func (d *draft) overrule(c report.Change, why string) {
	known := func(o report.Overruled) bool { return o.Key == c.Key && o.To == c.To }
	if c.Finding != "" && !slices.ContainsFunc(d.result.Overruled, known) {
		d.result.Overruled = append(d.result.Overruled, report.Overruled{Change: c, Because: why})
	}
}

func indexOf(changes []report.Change, key string) int {
	return slices.IndexFunc(changes, func(c report.Change) bool { return c.Key == key })
}

func (d *draft) changed(key string) bool { return indexOf(d.result.Changes, key) >= 0 }

var executorKey = lazy.Regexp(`^spark\.(?:executor\.(?:cores|instances|memory\w*|resource\..*)|cores\.max|memory\.offHeap\..*|` +
	`dynamicAllocation\..*|scheduler\.m..Registered.*|driver\.memory|(?:driver|executor)\.extraClassPath)$`)

// platformOwns is for a service that runs one executor on each node, and sizes that itself.
func (d *draft) platformOwns(key string) bool {
	return d.ran.Service().SizesExecutors && executorKey().MatchString(key)
}

func (d *draft) takesMoreGPUMemory(c report.Change) bool {
	proposed := d.now.With(c.Key, c.To)
	switch c.Key {
	case spark.KeyBatchSize, spark.KeyScanPartitionSize, spark.KeyAdvisorySize, spark.KeyLeastPartitionSize:
		return d.sizeIn(proposed, c.Key) > d.sizeIn(d.ran, c.Key)
	case spark.KeyShufflePartitions, spark.KeyInitialPartitions:
		return cmp.Or(int(proposed.Number(c.Key)), defaultPartitions) < d.partitions()
	case spark.KeyConcurrentTasks:
		// Where the plugin chooses, the findings on memory know best where it started.
		started := d.concurrencyIn(d.ran)
		return started > 0 && d.concurrencyIn(proposed) > started
	}
	return false
}

const defaultPartitions = 200

// partitionsKey is the one that says into how many partitions a shuffle is written.
func (d *draft) partitionsKey() string {
	if d.ran.Number(spark.KeyInitialPartitions) > 0 && !d.now.Is(spark.KeyAdaptive, "false") {
		return spark.KeyInitialPartitions
	}
	return spark.KeyShufflePartitions
}

func (d *draft) partitions() int {
	return cmp.Or(int(d.ran.Number(d.partitionsKey())), defaultPartitions)
}

// sizeIn is the size in force under a configuration, in MiB.
func (d *draft) sizeIn(c *evidence.Conf, key string) int {
	defaults := map[string]int{spark.KeyBatchSize: gib, spark.KeyScanPartitionSize: 128, spark.KeyAdvisorySize: 64, spark.KeyLeastPartitionSize: 1}
	if d.pluginBefore("23.06") {
		defaults[spark.KeyBatchSize] = 2 * gib
	}
	return cmp.Or(int((c.Bytes(key)+1<<20-1)>>20), defaults[key])
}

// concurrencyIn is 0 where the plugin may choose by itself.
func (d *draft) concurrencyIn(c *evidence.Conf) int {
	switch set := int(c.Number(spark.KeyConcurrentTasks)); {
	case set > 0:
		return set
	case d.pluginBefore("23.06"):
		return 1
	case d.pluginBefore("25.06"):
		return 2
	}
	return 0
}

// release is that of the plugin with which the job will run next, or "".
func (d *draft) release() string {
	asked, _ := evidence.FindPluginJar(d.jar)
	release := cmp.Or(asked.Version, d.a.Plugin.Version)
	for _, key := range spark.JarKeys {
		named, _ := evidence.FindPluginJar(d.ran.Get(key))
		release = cmp.Or(release, named.Version)
	}
	return release
}

// pluginBefore and pluginSince are both false where neither the release nor Spark's version tells. Releases sort as text.
func (d *draft) pluginBefore(release string) bool {
	latest := cmp.Or(d.release(), spark.ReleasesFor(d.a.App.SparkVersion).Last)
	return latest != "" && latest < release
}

func (d *draft) pluginSince(release string) bool {
	return cmp.Or(d.release(), spark.ReleasesFor(d.a.App.SparkVersion).First) >= release
}

func (d *draft) usesPlugin() bool { return d.now.Lists(evidence.KeyPlugins, evidence.PluginClass) }

// shape is that of the default profile under the changes so far.
func (d *draft) shape() verdict.Shape {
	app := evidence.NewApp()
	app.Intended = d.now
	app.Executors = d.a.App.Executors
	return verdict.Shapes(app)[0]
}
