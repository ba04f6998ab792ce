package checks

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

var confMisspelled = &Check{
	Code:     "conf-misspelled",
	Title:    "A key or a value is a near miss of a GPU setting",
	Severity: "warning",
	Explanation: `Spark and the plugin accept any key, and ignore those that they do not know. Keys are case-sensitive. In a properties file, quotes and a # after the value are part of the value.

Only near misses of the common settings are reported, so a key of a newer release is never called wrong.`,
	Needs: needsConf,
	Run: func(a *verdict.Assessment) (found []Finding) {
		c := a.App.Conf()
		for _, key := range c.Keys("") {
			right := meantKey(key)
			// Dataproc takes this prefix off a cluster's properties, and leaves it on a job's.
			if strings.HasPrefix(key, "spark:spark.") && notYetStarted(a) {
				right = strings.TrimPrefix(key, "spark:")
			}
			value := meantValue(key, c.Get(key))
			switch {
			case perGPUKey.MatchString(key), strings.HasPrefix(key, "spark.rapids.memory.gpu.") && strings.Contains(c.Get(key), ","):
				found = append(found, newFinding(Warning, key+" cannot differ from GPU to GPU",
					fix.Action(noMemoryPerGPU+" Give one value, or keep the odd GPU out of the workers' discovery script."),
					c.Fact(key))...)
			case right != "" && c.Get(right) != "":
				found = append(found, newFinding(Warning, key+" is no setting, and has no effect beside "+right, autoFix(fix.Unset(key)), c.Fact(key))...)
			case right != "":
				found = append(found, newFinding(Warning, key+" is no setting; it should be "+right, autoFix(fix.Rename(key, right, c.Get(key))), c.Fact(key))...)
			case value != "" && !c.Unresolved(key):
				found = append(found, newFinding(Warning, key+" should be "+human.Shorten(value, 80), autoFix(fix.Set(key, value)), c.Fact(key))...)
			}
		}
		return found
	},
}

// knownKeys are the keys that people type to set GPUs up. No other key of Spark or of the plugin is near one of them.
var knownKeys = append([]string{
	evidence.KeyPlugins, evidence.KeyExtensions, evidence.KeyEnabled, evidence.KeyMode, spark.KeyConcurrentTasks, evidence.KeyResourceName, spark.KeyYARNDevice, evidence.KeyRegistrator,
	evidence.KeyExplain, spark.KeyBatchSize, "spark.rapids.sql.incompatibleOps.enabled",
	"spark.rapids.sql.udfCompiler.enabled", spark.KeyPythonOnGPU, spark.KeyFileThreads,
	spark.KeyReadBatchSize, "spark.rapids.sql.variableFloatAgg.enabled", "spark.rapids.sql.metrics.level",
	spark.KeyPinnedPool, spark.KeySpillStore, spark.KeyGPUPool,
	spark.KeyAllocFraction, "spark.rapids.memory.gpu.minAllocFraction", "spark.rapids.memory.gpu.maxAllocFraction",
	"spark.rapids.memory.gpu.reserve", spark.KeyShuffleMode, evidence.KeySkipDeviceCheck,
	spark.KeyCores, spark.KeyTaskCPUs, spark.KeyExecutorClassPath, spark.KeyDriverClassPath,
	spark.KeyDiscoveryPlugin, spark.KeyShuffleManager, spark.KeyCacheSerializer, spark.KeyWorkerResourcesFile,
}, resourceKeys()...)

// wrongKeys are wrong keys that are far from the right one in letters.
var wrongKeys = map[string]string{
	"spark.sql.plugins": evidence.KeyPlugins, "spark.rapids.plugins": evidence.KeyPlugins, "spark.task.cores": spark.KeyTaskCPUs,
	"spark.executor.gpus": "spark.executor.resource.gpu.amount", "spark.task.gpus": "spark.task.resource.gpu.amount",
	"spark.executor.resource.gpu": "spark.executor.resource.gpu.amount", "spark.task.resource.gpu": "spark.task.resource.gpu.amount",
	"spark.sql.rapids.enabled": evidence.KeyEnabled,
}

var (
	anyResourceKey = regexp.MustCompile(`^spark\.(?:yarn\.)?(?:executor|task|driver|worker|am)\.resource\.\S+\.(?:amount|discoveryScript|vendor)$`)
	perGPUKey      = regexp.MustCompile(`^spark\.rapids\.memory\.gpu\.?\d+\.`)
)

const noMemoryPerGPU = "GPU memory settings hold for every executor alike, and cannot be given per GPU."

// isNearMiss allows one typo in a short word, and two in a long one. Two letters that are swapped count as one.
func isNearMiss(written, right string) bool {
	const long = 26
	if max(len(written)-len(right), len(right)-len(written)) > 2 {
		return false
	}
	written = strings.ToLower(written)
	right = strings.ToLower(right)
	distance := levenshtein.ComputeDistance(written, right)
	swapped := func() bool {
		return slices.Equal(slices.Sorted(slices.Values([]byte(written))), slices.Sorted(slices.Values([]byte(right))))
	}
	return distance <= 1 || distance == 2 && (len(right) >= long || swapped())
}

// resourceKeys are the keys of the usual GPU resources.
func resourceKeys() (keys []string) {
	for _, name := range []string{"gpu", "nvidia/miggpu"} {
		keys = append(keys, spark.TaskAmountKey(name), spark.YARNAmountKey(name), spark.ExecutorResourceKey(name, "vendor"))
		for _, holder := range []string{"executor", "driver", "worker"} {
			keys = append(keys, spark.ResourceKey(holder, name, "amount"), spark.ResourceKey(holder, name, "discoveryScript"))
		}
	}
	return keys
}

// shortened finds a key by how it reads, in lower case, with the part that is most often forgotten left out.
var shortened = func() map[string]string {
	keys := map[string]string{}
	shorten := strings.NewReplacer("rapids.sql.", "rapids.", ".resource.", ".")
	for _, key := range knownKeys {
		keys[strings.ToLower(shorten.Replace(key))] = key
	}
	return keys
}()

func meantKey(key string) string {
	if slices.Contains(knownKeys, key) || wrongKeys[key] != "" || strings.Contains(key, ".resource.") && anyResourceKey.MatchString(key) {
		return wrongKeys[key]
	}
	if i := slices.IndexFunc(knownKeys, func(right string) bool { return isNearMiss(key, right) }); i >= 0 {
		return knownKeys[i]
	}
	return shortened[strings.ToLower(key)]
}

var (
	choices = map[string][]string{
		evidence.KeyEnabled: {"true", "false"}, evidence.KeyMode: {"executeOnGPU", "explainOnly"}, evidence.KeyExplain: {"NONE", "ALL", "NOT_ON_GPU"},
		spark.KeyGPUPool: {"ASYNC", "ARENA", "DEFAULT", "NONE"},
	}
	wholeNumbers = []string{spark.KeyCores, spark.KeyTaskCPUs, spark.KeyConcurrentTasks}
	classes      = map[string]string{evidence.KeyPlugins: evidence.PluginClass, evidence.KeyExtensions: evidence.PluginExtension, evidence.KeyRegistrator: evidence.KryoRegistrator}
)

// meantValue returns "" for a value that is right, or too far off to guess.
func meantValue(key, value string) string {
	bare, _, _ := strings.Cut(value, " #")
	bare = strings.Trim(bare, `"' `)
	for _, choice := range choices[key] {
		if !strings.EqualFold(value, choice) && isNearMiss(bare, choice) {
			return choice
		}
	}
	if slices.Contains(wholeNumbers, key) {
		if _, err := strconv.Atoi(value); err != nil && leadingNumber(bare) >= 1 && leadingNumber(bare) == math.Floor(leadingNumber(bare)) && strings.Trim(bare, "0123456789.") == "" {
			return formatAmount(leadingNumber(bare))
		}
	}
	class := classes[key]
	if class == "" || evidence.ListHas(value, class) {
		return ""
	}
	items := strings.Split(bare, ",")
	for i, item := range items {
		item = strings.TrimSpace(item)
		mixedUp := key == evidence.KeyPlugins && (item == evidence.PluginExtension || item == "com.nvidia.spark.rapids.SQLPlugin")
		if isNearMiss(item, class) || mixedUp {
			items[i] = class
			return strings.Join(items, ",")
		}
	}
	return ""
}
