package checks

import (
	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/spark"
)

var cudaUnavailable = startFailure{
	code:  "cuda-unavailable",
	title: "An executor found no usable GPU or CUDA driver",
	explanation: `The plugin takes a GPU as each executor starts, and does not fall back to the CPU. "CUDA driver version is insufficient" is also what a host with no NVIDIA driver at all gives. A GPU on the host proves nothing about a container on it.

On a cluster the cause is only in the executor's stderr: the driver logs "Command exited with code 1" and starts another.`,
	signs:       []evidence.Sign{evidence.NoCUDA},
	unless:      []evidence.Sign{evidence.OtherProcessor},
	yields:      failsForOtherThanCUDA,
	followsFrom: []string{"native-library-missing"},
	fromConf:    podsWithNoGPUInConf,
	// Once there is an event log, the configuration says nothing more of this one.
	needs: Need{
		What: needsLog.What,
		Met:  func(app *evidence.App) bool { return needsLog.Met(app) || app.Env == nil && app.Intended != nil },
	},
	steps: func(a *verdict.Assessment, _ string) fix.Steps {
		skip := fix.Set(evidence.KeySkipDeviceCheck, "true")
		if a.Plugin.ExplainOnly.Origin.Seen() && !a.App.Conf().Is(evidence.KeySkipDeviceCheck, "true") {
			return fix.Intro("Explain-only mode needs no GPU, but the plugin looks for one unless you add:", skip)
		}
		return fix.Join(
			fix.Action("See that nvidia-smi, run where the executor runs (in its container too), shows a GPU and a recent driver."),
			fix.Intro("To try the job without a GPU:", fix.OneLine(fix.Set(evidence.KeyMode, "explainOnly"), skip).Optional()))
	},
}

// podsWithNoGPUInConf stays quiet where an executor can take a GPU of its host unasked.
func podsWithNoGPUInConf(a *verdict.Assessment) []Finding {
	c := a.App.Conf()
	if !c.Manager().HidesGPUs || !notYetStarted(a) || !pluginExecutes(a) || a.App.PodGPUs.Value != "" || len(gpuResources(c, "executor"))+len(gpuResources(c, "task")) > 0 ||
		!c.Lacks("spark.kubernetes.executor.podTemplateFile") || !c.Lacks("spark.executorEnv.NVIDIA_VISIBLE_DEVICES") {
		return nil
	}
	key := spark.ExecutorResourceKey("gpu", "amount")
	request := fix.OneLine(
		oneGPUEach(a),
		fix.Set(spark.ExecutorResourceKey("gpu", "vendor"), "nvidia.com"),
		fix.Set(spark.ExecutorResourceKey("gpu", "discoveryScript"), spark.BundledDiscoveryScript))
	return newFinding(Warning, "The executors' pods ask for no GPU, and the plugin stops without one",
		fix.Intro("Unless something else gives them one:", request),
		c.Fact(key))
}
