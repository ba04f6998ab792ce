package prometheus

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/gpu/sample"
)

var counterNames = []string{sample.SeenSeconds, sample.KnownSeconds, sample.ActiveSeconds, sample.SpinSeconds, sample.BusySeconds}

// scrape has the counters of one executor on one GPU, in the order of counterNames.
type scrape struct {
	at      evidence.Millis
	seconds [5]float64
	found   int
}

type track struct {
	*evidence.GPUUsage
	last scrape
}

func (r reading) fromAgents(ctx context.Context) ([]*evidence.GPUUsage, error) {
	tracks := map[string]*track{}
	metrics := append([]string{sample.ExecutorLoad, sample.ExecutorMemory}, counterNames...)
	err := r.eachScrapeBatch(ctx, selectors(metrics, fmt.Sprintf("app_id=%q", r.subject.App)), func(all []series) {
		scrapes := map[*track]map[evidence.Millis]*scrape{}
		for _, s := range all {
			// Two jobs may scrape one agent. They see the same counters, and fill one track.
			key := s.Metric.key("host", "uuid", "executor_id")
			if tracks[key] == nil {
				tracks[key] = &track{GPUUsage: &evidence.GPUUsage{
					Executor: s.Metric["executor_id"], Device: evidence.Device{Host: s.Metric["host"], UUID: s.Metric["uuid"], Index: -1},
					Step: sample.Step, Renumbered: true, Faults: map[evidence.Fault]evidence.Sighting{}, Origin: evidence.Origin{Source: r.Base},
				}}
			}
			if scrapes[tracks[key]] == nil {
				scrapes[tracks[key]] = map[evidence.Millis]*scrape{}
			}
			tracks[key].note(s, scrapes[tracks[key]])
		}
		for k, byTime := range scrapes {
			for _, at := range slices.Sorted(maps.Keys(byTime)) {
				k.advance(*byTime[at])
			}
		}
	})
	if err != nil {
		return nil, err
	}
	var uses []*evidence.GPUUsage
	for _, k := range tracks {
		k.Method = cmp.Or(k.Method, evidence.ByExporter)
		if len(k.Points) > 0 {
			uses = append(uses, k.GPUUsage)
		}
	}
	return uses, r.describeDevices(ctx, uses)
}

func (k *track) note(s series, scrapes map[evidence.Millis]*scrape) {
	name := s.Metric["__name__"]
	counter := slices.Index(counterNames, name)
	for _, v := range s.Values {
		switch {
		case name == sample.ExecutorLoad:
			k.Method = k.Method.Coarser(evidence.Method(s.Metric["origin"]))
		case name == sample.ExecutorMemory:
			k.Memory = max(k.Memory, int64(v.n))
			k.Renumbered = s.Metric["renumbered"] != "false"
		case counter >= 0:
			scrapes[v.at] = cmp.Or(scrapes[v.at], &scrape{at: v.at})
			scrapes[v.at].seconds[counter] = v.n
			scrapes[v.at].found |= 1 << counter
		}
	}
}

// advance turns what the counters have gained into a point.
func (k *track) advance(now scrape) {
	// With a counter missing, work would read as none.
	if now.found != 1<<len(counterNames)-1 {
		return
	}
	last := k.last
	// Counters start at 0 with their executor, and again with their agent.
	if last.at == 0 || now.seconds[0] < last.seconds[0] {
		last = scrape{at: max(last.at, now.at-evidence.Millis(now.seconds[0]*1000))}
	}
	k.last = now
	// A scrape can catch one tick more than fits into the time since the last.
	whole := max(float64(now.at-last.at)/1000, now.seconds[0]-last.seconds[0])
	gained := func(counter int) float32 { return float32(max(now.seconds[counter]-last.seconds[counter], 0) / whole) }
	p := evidence.Point{From: last.at, To: now.at, Seen: gained(0), Known: gained(1), Active: gained(2), Spinning: gained(3)}
	if p.Known > 0 {
		p.Percent = min(100*gained(4)/p.Known, 100)
	}
	// The ticks of a scrape ended up to a step before it.
	p.From -= sample.Step / 2
	p.To -= sample.Step / 2
	k.Add(p)
}

// describeDevices adds each GPU's name, faults and other tenants.
func (r reading) describeDevices(ctx context.Context, uses []*evidence.GPUUsage) error {
	byUUID := map[string][]*evidence.GPUUsage{}
	for _, u := range uses {
		if u.Device.UUID != "" {
			byUUID[u.Device.UUID] = append(byUUID[u.Device.UUID], u)
		}
	}
	metrics := []string{sample.GPUInfo, sample.GPUMemory, sample.FaultSeconds, sample.HolderMemory}
	faults := map[string]value{}
	return r.scanGPUs(ctx, metrics, []string{"uuid"}, slices.Collect(maps.Keys(byUUID)), func(all []series) {
		for _, s := range all {
			key := s.Metric.key("uuid", "fault", "job", "instance")
			if s.Metric["__name__"] == sample.FaultSeconds {
				faults[key] = noteFault(byUUID[s.Metric["uuid"]], s, faults[key])
				continue
			}
			for _, u := range byUUID[s.Metric["uuid"]] {
				r.describe(u, s)
			}
		}
	})
}

// noteFault gives the uses of a GPU what a fault's counter gained while they were on it, and returns its last value.
func noteFault(uses []*evidence.GPUUsage, s series, last value) value {
	fault := evidence.Fault(s.Metric["fault"])
	for _, v := range s.Values {
		gained := v.n - last.n
		if gained < 0 {
			gained = v.n
		}
		time := evidence.Millis(gained * 1000)
		for _, u := range uses {
			until := u.Points[len(u.Points)-1].To + sample.Step
			if fault == evidence.Lost {
				until += sample.LossDelay
			}
			if time > 0 && v.at-time >= u.Points[0].From && v.at <= until {
				u.Faults[fault] = u.Faults[fault].Plus(min(v.at, u.Points[len(u.Points)-1].To), time)
			}
		}
		last = v
	}
	return last
}

func (r reading) describe(u *evidence.GPUUsage, s series) {
	l := s.Metric
	shared, most := overlapWith(u, s.Values)
	switch l["__name__"] {
	case sample.GPUInfo:
		u.Device.Label = l["gpu"]
		u.Device.Model = l["model"]
		u.Device.Share, _ = strconv.ParseFloat(l["share"], 64)
		if index, err := strconv.Atoi(strings.TrimPrefix(l["gpu"], "GPU ")); err == nil {
			u.Device.Index = index
		}
	case sample.GPUMemory:
		u.Device.Memory = int64(s.Values[0].n)
	case sample.HolderMemory:
		if shared.Time > 0 && (l["app_id"] != r.subject.App || l["executor_id"] != u.Executor) {
			tenant := evidence.Tenant{Name: sample.TenantName(l["app_id"], l["executor_id"], l["program"]), IsExecutor: sample.IsExecutor(l["executor_id"]), Memory: int64(most)}
			u.Tenants = sample.AddTenant(sample.AddTenant(u.Tenants, tenant, shared.First, 0), tenant, shared.Last, shared.Time)
		}
	}
}

// overlapWith returns for how long a series was there together with the use, and its highest value then. One scrape
// proves no time: it may have caught one executor leaving as another came.
func overlapWith(u *evidence.GPUUsage, values []value) (shared evidence.Sighting, most float64) {
	const whole = 0.9
	for i := 1; i < len(values); i++ {
		at, _ := slices.BinarySearchFunc(u.Points, values[i].at-sample.Step, func(p evidence.Point, t evidence.Millis) int { return cmp.Compare(p.To, t) })
		if at == len(u.Points) {
			break
		}
		if p := u.Points[at]; p.From < values[i].at && p.Seen > whole {
			shared = shared.Plus(values[i].at, min(values[i].at-values[i-1].at, p.To-p.From))
			most = max(most, values[i].n)
		}
	}
	return shared, most
}
