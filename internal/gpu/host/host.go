// Package host gathers the evidence on this host: its GPUs, and what Spark's worker is told of them.
package host

import (
	"context"
	"os"
	"slices"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/gpu/local"
	"github.com/gpudoctor/gpudoctor/internal/gpu/sample"
)

const source = "NVML"

// Inspect reads the GPUs. Where there are none, the host's first source says why.
func Inspect(ctx context.Context, options local.Options) *evidence.Host {
	var t *sample.Tick
	for next := range local.Ticks(ctx, options) {
		// A MIG instance's utilisation is the difference between two looks.
		again := t == nil && slices.ContainsFunc(next.GPUs, func(g sample.GPU) bool { return g.MIG != nil })
		t = next
		if !again {
			break
		}
	}
	if t == nil {
		t = &sample.Tick{Problem: "the NVIDIA driver gave no answer"}
	}
	h := &evidence.Host{Name: t.Host, Driver: t.Driver, Listed: t.Problem == "", Origin: evidence.Origin{Source: source}}
	h.Program, _ = os.Executable()
	h.Sources = []evidence.Source{{Name: source, Kind: evidence.GPUSamples, Status: evidence.Complete}}
	if t.Problem != "" {
		h.Sources[0].Incomplete("%s", t.Problem)
		if len(t.GPUs) == 0 {
			h.Sources[0].Status = evidence.Failed
		}
	}
	holders := t.Holders()
	for i := range t.GPUs {
		h.GPUs = append(h.GPUs, describe(t, &t.GPUs[i], holders))
	}
	return h
}

func describe(t *sample.Tick, g *sample.GPU, holders []*sample.Holder) *evidence.HostGPU {
	gpu := &evidence.HostGPU{
		Device: t.Device(g), ComputeMode: g.ComputeMode, MIGMode: g.MIGMode, Percent: g.Percent, Watts: g.Watts, WattLimit: g.WattLimit,
		Celsius: g.Celsius, FreeMemory: g.MemoryFree, Unlisted: g.Unlisted, Faults: g.Faults,
	}
	if g.MIG != nil {
		gpu.Parent = g.MIG.Parent
	}
	for _, holder := range holders {
		if holder.GPU == g {
			gpu.Tenants = append(gpu.Tenants, holder.Tenant())
		}
	}
	return gpu
}
