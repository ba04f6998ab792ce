package checks

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/spark"
)

// renameResource moves every key of a resource to another name.
func renameResource(c *evidence.Conf, from, to string) (steps fix.Steps) {
	for _, key := range c.Keys("spark.") {
		if right := strings.Replace(key, ".resource."+from+".", ".resource."+to+".", 1); right != key && c.Get(right) == "" && !strings.HasPrefix(key, "spark.worker.") {
			steps = fix.Join(steps, fix.Rename(key, right, c.Get(key)))
		}
	}
	return steps
}

// autoFix is a fix that is sure enough for lint to make it in the user's file.
func autoFix(parts ...fix.Steps) fix.Steps { return fix.Edits(parts...).AutoFix() }

// taskAmount is the share of a GPU with which so many GPUs allow so many tasks. Spark rounds 1/amount down, so the
// amount must be rounded down too: 0.167 gives five slots, not six.
func taskAmount(gpus float64, slots int) string {
	return formatAmount(max(math.Floor(10000/math.Ceil(float64(slots)/gpus)), 1) / 10000)
}

// oneGPUEach asks for one GPU for each executor, shared so that every core can run a task.
func oneGPUEach(a *verdict.Assessment) fix.Steps {
	shape := defaultShape(a)
	if shape.Resource == "" {
		shape.Resource = "gpu"
	}
	c := a.App.Conf()
	steps := fix.Set(spark.ExecutorResourceKey(shape.Resource, "amount"), "1")
	if key := spark.YARNAmountKey(shape.Resource); c.Get(key) != "" {
		steps = fix.OneLine(steps, fix.Set(key, "1"))
	}
	switch {
	case libraryInTrouble(a), shape.CPUSlots() <= 0 && shape.TaskGPUs > 1:
		return fix.OneLine(steps, fix.Set(spark.TaskAmountKey(shape.Resource), "1"))
	case shape.CPUSlots() > 0:
		return fix.OneLine(steps, fix.Set(spark.TaskAmountKey(shape.Resource), taskAmount(1, shape.CPUSlots())))
	}
	return steps
}

// withPlugin is spark.plugins with the plugin added.
func withPlugin(c *evidence.Conf) string {
	plugins := cmp.Or(meantValue(evidence.KeyPlugins, c.Get(evidence.KeyPlugins)), c.Get(evidence.KeyPlugins))
	if evidence.ListHas(plugins, evidence.PluginClass) {
		return plugins
	}
	return strings.TrimPrefix(plugins+","+evidence.PluginClass, ",")
}

// loadPlugin is the fix that loads the plugin, with whatever would fail next.
func loadPlugin(a *verdict.Assessment) fix.Steps {
	load := fix.Set(evidence.KeyPlugins, withPlugin(a.App.Conf()))
	if version := a.App.SparkVersion; strings.HasPrefix(version, "2.") {
		return fix.Join(fix.Upgrade("Move to Spark 3 or later: Spark "+version+" cannot load the plugin."), load.Implied().Optional())
	}
	if install := a.App.Conf().Service().InstallPlugin; install != "" {
		return fix.Join(fix.Action(install), runtimesJar(a.App.Conf()), load.Implied())
	}
	if c := a.App.Conf(); pluginJars(a.App) == nil && (c == nil || !c.Platform.HasJar) {
		load = fix.OneLine(load, jarOption(a))
	}
	return fix.Join(load, enablePlugin(a))
}

// enablePlugin is the settings that make a loaded plugin execute, with whatever would fail next.
func enablePlugin(a *verdict.Assessment) fix.Steps {
	c := a.App.Conf()
	var steps fix.Steps
	if a.Plugin.Disabled.Origin.Seen() {
		steps = fix.Join(steps, fix.Set(evidence.KeyEnabled, "true"))
	}
	if a.Plugin.ExplainOnly.Origin.Seen() {
		steps = fix.Join(steps, fix.Set(evidence.KeyMode, "executeOnGPU"))
	}
	if usesKryo(c) && c.Get(evidence.KeyRegistrator) == "" {
		steps = fix.Join(steps, fix.Set(evidence.KeyRegistrator, evidence.KryoRegistrator))
	}
	switch key := c.GPURequest("executor"); {
	case c == nil:
	case c.Local():
		steps = fix.Join(steps, fix.Action("Run it on a host with an NVIDIA GPU, or the plugin will not start."))
	case c.Supplied(spark.ExecutorResourceKey("gpu", "amount")):
	case key == "" && a.Ladder.Scheduled.Answer != verdict.Yes:
		steps = fix.Join(steps, oneGPUEach(a), findGPUs(c))
	case c.Number(key) > 1:
		steps = fix.Join(steps, oneGPUEach(a), fix.Action("(The plugin takes one GPU per executor, so run more executors.)"))
	case a.Hours != nil && slices.ContainsFunc(a.Hours.Holders, func(e *evidence.Executor) bool { return len(e.GPUs) > 1 }):
		steps = fix.Join(
			steps,
			fix.Action("Ask for one GPU per executor in every resource profile: the plugin stops an executor that has more."))
	}
	return steps
}

// findGPUs is what each cluster manager needs to hand GPUs out.
func findGPUs(c *evidence.Conf) fix.Steps {
	if script := c.Platform.DiscoveryScript; script != "" && c.Manager() == spark.YARN {
		return fix.Set(spark.ExecutorResourceKey("gpu", "discoveryScript"), script)
	}
	manager := c.Manager()
	if manager.DiscoveryScript == "" {
		return fix.Action("The workers must offer GPUs, with spark.worker.resource.gpu.amount and a discovery script.")
	}
	steps := fix.Set(spark.ExecutorResourceKey("gpu", "discoveryScript"), manager.DiscoveryScript)
	if manager.NeedsVendor {
		steps = fix.OneLine(steps, fix.Set(spark.ExecutorResourceKey("gpu", "vendor"), "nvidia.com"))
	}
	if manager.ShipScript != "" {
		steps = fix.OneLine(steps, fix.Option(manager.ShipScript))
	}
	return steps
}
