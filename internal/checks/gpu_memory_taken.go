package checks

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

var gpuMemoryTaken = startFailure{
	code:        "gpu-memory-taken",
	title:       "Another process holds the GPU's memory",
	explanation: `Each executor reserves nearly all of its GPU's free memory as it starts, and stops if too little is free. The holder is most often another executor: without GPU scheduling, several can land on one GPU.`,
	signs:       []evidence.Sign{evidence.MemoryTaken},
	yields:      explainedElsewhere,
	facts:       memoryHolders,
	steps:       freeGPUMemory,
}

// poolFindsNoRoom is the exception that goes with it.
var poolFindsNoRoom = failureKind{
	code:     "gpu-memory-taken",
	extends:  true,
	symptoms: noRoomForPool,
}

var noRoomForPool = symptoms{{
	words: append([]string{"Initial pool size exceeds the maximum pool size"}, outOfMemoryWords...),
	when: func(s sighting) bool {
		return s.whileStarting() && s.says("RMM", "rmm", "CUDA", "cuda", "native memory")
	},
	explain: func(s sighting) advice {
		return advice{message: "The plugin found too little of the GPU's memory free", steps: freeGPUMemory(s.a, ""), facts: memoryHolders(s.a)}
	},
}}

func freeGPUMemory(a *verdict.Assessment, _ string) fix.Steps {
	holder := "`gpudoctor node` or nvidia-smi on that host names the holder."
	if memoryHolders(a) != nil {
		holder = "The holder is named above."
	}
	if c := a.App.Conf(); c.Local() || c.GPURequest("executor") != "" {
		return fix.Action(holder + " Stop it, or keep it off the GPUs that Spark hands out.")
	}
	return fix.Intro(holder+" If it is another executor, have Spark give each its own GPU:", oneGPUEach(a).Optional())
}

// memoryHolders names those who held the most on the GPUs of the executors that failed or, if the logs do not say
// which did, of any.
func memoryHolders(a *verdict.Assessment) (facts []evidence.Fact) {
	if a.App.Samples == nil {
		return nil
	}
	var failed []string
	for _, log := range a.App.Logs {
		if log.Has(evidence.MemoryTaken) && log.Executor != "" {
			failed = append(failed, log.Executor)
		}
	}
	type holder struct {
		evidence.Tenant
		beside *evidence.GPUUsage
	}
	var holders []holder
	for _, u := range a.App.Samples.Uses {
		for _, tenant := range u.Tenants {
			if tenant.Memory > 0 && (failed == nil || slices.Contains(failed, u.Executor)) {
				holders = append(holders, holder{Tenant: tenant, beside: u})
			}
		}
	}
	// An executor that got as far as a context shows which GPU it wanted.
	if slices.ContainsFunc(holders, func(h holder) bool { return h.beside.OnDevice() }) {
		holders = slices.DeleteFunc(holders, func(h holder) bool { return !h.beside.OnDevice() })
	}
	slices.SortStableFunc(holders, func(x, y holder) int { return cmp.Compare(y.Memory, x.Memory) })
	for _, h := range holders {
		text := fmt.Sprintf("%s held %s of %s on %s", h.Name, human.Bytes(h.Memory), cmp.Or(h.GPU, h.beside.Device.Label), h.beside.Device.Host)
		if len(facts) < factsShown && !slices.ContainsFunc(facts, func(f evidence.Fact) bool { return f.Text == text }) {
			facts = append(facts, evidence.Fact{Text: text, Origin: h.beside.Origin})
		}
	}
	return facts
}
