package checks

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

var gpuWrongDevice = &Check{
	Code:     "gpu-wrong-device",
	Title:    "A process uses a GPU other than the one that Spark assigned",
	Severity: "warning, from " + human.Duration(overlapTime),
	Explanation: `Spark only tells a task which GPU is its own. Code that ignores this takes GPU 0, so all of a host's executors pile onto one card while the others idle. And CUDA counts the fastest card first, where nvidia-smi counts by bus.

An address that is a UUID is always checked. A number is checked only in standalone mode, outside containers, and where the sampler can see that the executor does not run under CUDA_VISIBLE_DEVICES, which takes its own user or root: anywhere else it may count GPUs its own way. A pile-up then shows as gpu-double-booked.`,
	Needs: needsSamples,
	Run: func(a *verdict.Assessment) []Finding {
		var facts []evidence.Fact
		numberedByHost := a.App.Conf().Manager().WorkersAssignGPUs
		for _, u := range sampledUses(a) {
			e := a.App.Executors[u.Executor]
			if e == nil || len(e.GPUs) == 0 || !u.HasContext() || u.Overall.Seen < overlapTime {
				continue
			}
			if !slices.ContainsFunc(e.GPUs, func(address string) bool { return mayBeDevice(address, u.Device, numberedByHost && !u.Renumbered) }) {
				text := fmt.Sprintf("executor %s was given GPU %s, and was on %s for %s", e.ID, human.List(e.GPUs, 4), nameDevice(u.Device), human.Duration(u.Overall.Seen))
				facts = append(facts, evidence.Fact{Text: text, Origin: u.Origin})
			}
		}
		if facts == nil {
			return nil
		}
		return newFinding(Warning, "Work went to a GPU that Spark had not assigned to it",
			fix.Join(
				fix.Rewrite(`In your own code, take the device from TaskContext.get().resources()["gpu"].addresses[0], not cuda:0. On a host with unlike cards:`),
				fix.Set("spark.executorEnv.CUDA_DEVICE_ORDER", "PCI_BUS_ID")),
			firstFacts(facts)...)
	},
}

// mayBeDevice is false only where Spark's address is known to stand for another device.
func mayBeDevice(address string, d evidence.Device, numbersHold bool) bool {
	if index, err := strconv.Atoi(address); err == nil {
		return !numbersHold || d.Index < 0 || index == d.Index
	}
	// CUDA takes the start of a UUID too. A MIG instance has two forms of name, and lies on a card.
	alike := len(address) > 4 && len(d.UUID) > 4 && address[:4] == d.UUID[:4] && strings.Contains(address, "/") == strings.Contains(d.UUID, "/")
	return !alike || strings.HasPrefix(d.UUID, address)
}
