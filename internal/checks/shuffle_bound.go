package checks

import (
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/analysis/timing"
	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/spark"
)

var shuffleBound = &Check{
	Code:     "shuffle-bound",
	Title:    "GPU stages spend their time shuffling",
	Severity: boundSeverity,
	Explanation: `A shuffle leaves the GPU: the CPU compresses each partition, writes it to a local disk, and sends it over the network. Spark's own shuffle manager does that on one thread for each task, and the plugin's on a pool of them.

The plugin's manager is loaded before the jars of --jars are, so the plugin's jar must be on the class paths of the driver and the executors.`,
	Needs: needsEvents,
	OnTime: func(a *verdict.Assessment, t *timing.Timing) []Finding {
		return boundByFinding(a, t, timing.Shuffle, "shuffling", func(worst *verdict.Stage) fix.Steps {
			less := fix.Rewrite("Shuffle less: filter and aggregate before a join, and broadcast its small side. Keep spark.local.dir on fast disks.")
			return fix.Join(shuffleFaster(a, worst), less)
		})
	},
}

func shuffleFaster(a *verdict.Assessment, s *verdict.Stage) fix.Steps {
	const defaultThreads = 20
	c := a.App.Conf()
	inUse := strings.Contains(c.Get(spark.KeyShuffleManager), "RapidsShuffleManager") ||
		s.Timers.Of(evidence.PluginShuffleWrite)+s.Timers.Of(evidence.PluginShuffleRead) > 0
	switch {
	// Until 22.12 the manager needed UCX by default. Any other manager is a shuffle service that the user chose.
	case olderThan(a, "22.12"), !inUse && c.Get(spark.KeyShuffleManager) != "" && !c.Is(spark.KeyShuffleManager, "sort"):
		return nil
	case !inUse:
		return usePluginShuffle(a)
	case c.Get(spark.KeyShuffleMode) != "" && !c.Is(spark.KeyShuffleMode, "MULTITHREADED"):
		return nil
	}
	enough := max(verdict.ShapeOf(verdict.Shapes(a.App), s.Profile).Cores*3/2, defaultThreads)
	more := fix.OneLine(raise(c, spark.KeyShuffleWriteThreads, defaultThreads, enough), raise(c, spark.KeyShuffleReadThreads, defaultThreads, enough))
	if more == nil {
		return nil
	}
	return fix.Intro("Give the shuffle more threads:", more)
}

func usePluginShuffle(a *verdict.Assessment) fix.Steps {
	c := a.App.Conf()
	class := spark.ShuffleManagerFor(a.App.SparkVersion, c.Get(spark.KeyDatabricksRuntime))
	if class == "" {
		return fix.Action("Use the plugin's shuffle manager. Its manual has the class for your platform's Spark.")
	}
	manager := fix.Set(spark.KeyShuffleManager, class)
	hasJar := func(key string) bool { return strings.Contains(c.Get(key), "rapids-4-spark") }
	if hasJar(spark.KeyDriverClassPath) && hasJar(spark.KeyExecutorClassPath) {
		return fix.Intro("Use the plugin's shuffle manager:", manager)
	}
	return fix.Intro("With the plugin's jar in both extraClassPath settings, use its shuffle manager:", manager.Optional())
}
