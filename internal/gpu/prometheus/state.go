package prometheus

import (
	"cmp"
	"context"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/gpu/sample"
)

const (
	memoryFree = "DCGM_FI_DEV_FB_FREE"
	heat       = "DCGM_FI_DEV_GPU_TEMP"
)

var (
	agentGauges    = []string{sample.GPULoad, sample.GPUFreeMemory, sample.GPUPower, sample.GPUHeat, sample.HolderMemory, sample.GPUInfo}
	exporterGauges = []string{cardLoad, memoryFree, power, powerLimit, heat}
)

// addStates gives the devices of an application that still runs their state at the last scrape.
func (r reading) addStates(ctx context.Context, uses []*evidence.GPUUsage) error {
	// The reading reaches a minute past now.
	r.from = r.to - 2*minute
	byDevice := map[string][]*evidence.GPUUsage{}
	var ofAgents, ofExporters []string
	for _, u := range uses {
		card, _, _ := strings.Cut(u.Device.UUID, "/")
		switch {
		case card == "" || u.Points[len(u.Points)-1].To < r.from:
			continue
		case u.Step == dcgmStep:
			ofExporters = append(ofExporters, card)
		default:
			ofAgents = append(ofAgents, card)
		}
		byDevice[u.Device.UUID] = append(byDevice[u.Device.UUID], u)
	}
	last := map[string][]series{}
	keepLast := func(all []series) {
		for _, s := range all {
			device := s.Metric.device()
			s.Values = s.Values[len(s.Values)-1:]
			last[device] = append(last[device], s)
		}
	}
	err := cmp.Or(
		r.scanGPUs(ctx, agentGauges, []string{"uuid"}, ofAgents, keepLast),
		r.scanGPUs(ctx, exporterGauges, []string{"UUID", "uuid"}, ofExporters, keepLast))
	for device, on := range byDevice {
		for _, u := range on {
			u.Latest = r.stateOf(last[device], u)
		}
	}
	return err
}

func (r reading) stateOf(gauges []series, u *evidence.GPUUsage) *evidence.GPUState {
	// The exporter knows no processes.
	state := &evidence.GPUState{At: u.Points[len(u.Points)-1].To, Unlisted: u.Step == dcgmStep || gauges == nil}
	var newest evidence.Millis
	for _, s := range gauges {
		newest = max(newest, s.Values[0].at)
	}
	for _, s := range gauges {
		// A process that has gone is in earlier scrapes only.
		if s.Values[0].at == newest {
			r.noteGauge(state, s.Metric, s.Values[0].n)
		}
	}
	for fault, seen := range u.Faults {
		if seen.Last >= state.At {
			state.Faults = append(state.Faults, fault)
		}
	}
	return state
}

func (r reading) noteGauge(state *evidence.GPUState, l labels, n float64) {
	name := l["__name__"]
	if strings.HasPrefix(name, "DCGM_") && n > maxExported {
		return
	}
	rounded := new(int(n + 0.5))
	switch name {
	case sample.GPULoad:
		state.Percent = new(min(int(100*n+0.5), 100))
	case cardLoad:
		if l.isLoad() {
			state.Percent = new(min(*rounded, 100))
		}
	case sample.GPUFreeMemory:
		state.FreeMemory = new(int64(n))
	case memoryFree:
		state.FreeMemory = new(int64(n) << 20)
	case sample.GPUPower, power:
		state.Watts = rounded
	case powerLimit:
		state.WattLimit = rounded
	case sample.GPUHeat, heat:
		state.Celsius = rounded
	case sample.HolderMemory:
		p := evidence.GPUProcess{Program: l["program"], App: l["app_id"], Executor: l["executor_id"], Ours: l["app_id"] == r.subject.App}
		// The agent writes 0 where the driver does not say.
		if n > 0 {
			p.Memory = new(int64(n))
		}
		state.Processes = append(state.Processes, p)
	}
}
