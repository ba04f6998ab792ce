package prometheus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/gpu/sample"
)

const (
	cardLoad     = "DCGM_FI_DEV_GPU_UTIL"
	instanceLoad = "DCGM_FI_PROF_GR_ENGINE_ACTIVE"
	// memoryUsed is there for every device, also for one whose load is not exported.
	memoryUsed = "DCGM_FI_DEV_FB_USED"
	memoryLoad = "DCGM_FI_DEV_MEM_COPY_UTIL"
	power      = "DCGM_FI_DEV_POWER_USAGE"
	powerLimit = "DCGM_FI_DEV_POWER_MGMT_LIMIT"
	// dcgmStep is how often the exporter measures by default, however often it is scraped.
	dcgmStep evidence.Millis = 30 * 1000
	// maxExported is above any real figure. DCGM writes "not available" as a number near 2^31 or 2^63.
	maxExported = 1e6
	// startUp is how long before its first executor registers an application can itself be at work on a host.
	startUp = 2 * minute
)

// The workload's pod is exported_pod where the exporter's own took the label.
func (l labels) pod() string { return cmp.Or(l["exported_pod"], l["pod_name"], l["pod"]) }

// device is a card's UUID, with the id of a MIG instance after a slash.
func (l labels) device() string { return strings.TrimSuffix(l.get("UUID")+"/"+l.get("GPU_I_ID"), "/") }

func (l labels) host() string {
	instance, _, _ := net.SplitHostPort(l["instance"])
	return cmp.Or(l.get("Hostname"), instance)
}

func (l labels) isOn(host string) bool {
	instance, _, _ := net.SplitHostPort(l["instance"])
	return evidence.SameHost(host, l.host()) || evidence.SameHost(host, instance)
}

// isLoad is for the series that measures a device. On MIG the card's figure is absent or a false 0.
func (l labels) isLoad() bool {
	if l.get("GPU_I_ID") != "" {
		return l["__name__"] == instanceLoad
	}
	return l["__name__"] == cardLoad
}

// claim is the devices that an executor may have used. The exporter knows no processes.
type claim struct {
	*evidence.GPUUsage
	executor evidence.Executor
	devices  map[string]labels
	// pod is empty unless the exporter names it. holdsHost then says whether the application had all the GPUs of the host.
	pod       string
	holdsHost bool
	// arrival is when the application came to the host. inherited says that work from before then has not paused yet.
	arrival   evidence.Millis
	inherited bool
}

var errShared = errors.New("dcgm-exporter knows no processes, and the busy GPUs of some hosts were not all this application's, or were busy before it came; `gpudoctor agent` would tell whose work it was")

func (r reading) fromDCGM(ctx context.Context, wanted func(evidence.Executor) bool) ([]*evidence.GPUUsage, error) {
	// Earlier readings show whether a GPU was busy without the application.
	r.from -= startUp
	fleet, err := r.allSeries(ctx, cardLoad, instanceLoad, memoryUsed)
	if err != nil {
		return nil, err
	}
	idLabels := slices.DeleteFunc([]string{"UUID", "uuid"}, func(name string) bool {
		return !slices.ContainsFunc(fleet, func(l labels) bool { return l[name] != "" })
	})
	claims := slices.DeleteFunc(r.claims(fleet), func(c *claim) bool { return !wanted(c.executor) })
	// A host's GPUs must come in one reply.
	byHost := map[string][]*claim{}
	for _, c := range claims {
		byHost[c.Device.Host] = append(byHost[c.Device.Host], c)
	}
	var uses []*evidence.GPUUsage
	var shared error
	for _, onHost := range byHost {
		var uuids []string
		for _, c := range onHost {
			for _, l := range c.devices {
				uuids = append(uuids, l.get("UUID"))
			}
		}
		err := r.scanGPUs(ctx, []string{cardLoad, instanceLoad, memoryLoad, power, powerLimit}, idLabels, uuids, func(all []series) {
			readings := gather(all)
			for _, at := range slices.Sorted(maps.Keys(readings)) {
				for _, c := range onHost {
					if !c.add(at, readings[at]) {
						shared = errShared
					}
				}
			}
		})
		if err != nil {
			return nil, err
		}
		for _, c := range onHost {
			if len(c.Points) > 0 {
				uses = append(uses, c.GPUUsage)
			}
		}
	}
	return uses, shared
}

func (r reading) claims(fleet []labels) (claims []*claim) {
	mapped := map[string]bool{}
	for _, l := range fleet {
		mapped[l.pod()] = true
	}
	for _, e := range r.subject.Executors {
		c := &claim{executor: e, devices: map[string]labels{}}
		if r.subject.PodPrefix != "" {
			c.pod = r.subject.PodPrefix + "-exec-" + e.ID
		}
		// Where the exporter does not name the pod, its node can still show that it was idle.
		if !mapped[c.pod] {
			c.pod = ""
		}
		var first labels
		for _, l := range fleet {
			if c.pod != "" && l.pod() == c.pod || c.pod == "" && l.isOn(e.Host) {
				c.devices[l.device()] = l
				first = l
			}
		}
		if first == nil {
			continue
		}
		// Pods that each hold a GPU may share one by time-slicing.
		c.holdsHost = r.subject.PodPrefix == "" && len(e.GPUs) > 0 && r.heldBeside(e) >= len(c.devices)
		c.arrival = r.firstAddedOn(e) - startUp
		c.GPUUsage = &evidence.GPUUsage{Executor: e.ID, Method: evidence.ByExporter, Step: dcgmStep, Renumbered: true, Origin: evidence.Origin{Source: r.Base}}
		c.Device = evidence.Device{Host: first.host(), Label: fmt.Sprintf("%d GPUs", len(c.devices)), Model: first.get("modelName"), Index: -1}
		if len(c.devices) == 1 {
			c.Device.Label = strings.TrimSuffix("GPU "+first["gpu"]+" MIG "+first.get("GPU_I_ID"), " MIG ")
			c.Device.UUID = first.device()
		}
		claims = append(claims, c)
	}
	return claims
}

// firstAddedOn is when the first executor on this one's host registered.
func (r reading) firstAddedOn(e evidence.Executor) evidence.Millis {
	first := e.Added
	for _, other := range r.subject.Executors {
		if other.Host == e.Host {
			first = min(first, other.Added)
		}
	}
	return first
}

// heldBeside counts the GPUs that the application held on an executor's host for all of that one's life.
func (r reading) heldBeside(e evidence.Executor) (held int) {
	for _, other := range r.subject.Executors {
		if other.Host == e.Host && other.Added <= e.Added+dcgmStep && cmp.Or(other.Removed, r.to) >= cmp.Or(e.Removed, r.to)-dcgmStep {
			held += len(other.GPUs)
		}
	}
	return held
}

// deviceState is one device at one scrape.
type deviceState struct {
	percent, memoryPercent, watts, wattLimit *int
	pods                                     []string
}

func gather(all []series) map[evidence.Millis]map[string]*deviceState {
	readings := map[evidence.Millis]map[string]*deviceState{}
	for _, s := range all {
		l := s.Metric
		for _, v := range s.Values {
			if readings[v.at] == nil {
				readings[v.at] = map[string]*deviceState{}
			}
			d := cmp.Or(readings[v.at][l.device()], &deviceState{})
			readings[v.at][l.device()] = d
			d.note(l, v.n)
		}
	}
	return readings
}

func (d *deviceState) note(l labels, n float64) {
	if l["__name__"] == instanceLoad {
		n *= 100
	}
	figure := new(int(n + 0.5))
	switch name := l["__name__"]; {
	case n > maxExported:
	case l.isLoad() && *figure <= 100:
		// A shared GPU has a series for each pod, which can be the whole device's or the pod's share.
		if d.percent == nil || *figure > *d.percent {
			d.percent = figure
		}
		if pod := l.pod(); pod != "" && !slices.Contains(d.pods, pod) {
			d.pods = append(d.pods, pod)
		}
	case name == memoryLoad:
		d.memoryPercent = figure
	case name == power:
		d.watts = figure
	case name == powerLimit:
		d.wattLimit = figure
	}
}

// spins needs a percent. The power limit is not among the default series, and full load that touches no memory is doubt enough.
func (d *deviceState) spins() bool {
	return sample.Spinning(*d.percent, d.memoryPercent, d.watts, d.wattLimit) ||
		d.wattLimit == nil && *d.percent == 100 && d.memoryPercent != nil && *d.memoryPercent == 0
}

// add makes a point of one scrape. It reports false where there was work that may be another's.
func (c *claim) add(at evidence.Millis, devices map[string]*deviceState) (attributed bool) {
	if c.executor.Removed > 0 && at > c.executor.Removed {
		return true
	}
	sum := 0
	working := 0
	spinning := true
	own := c.pod != "" || c.holdsHost
	for id := range c.devices {
		d := devices[id]
		if d == nil || d.percent == nil {
			return true
		}
		sum += *d.percent
		spinning = spinning && (d.spins() || *d.percent == 0)
		working += min(*d.percent, 1)
		own = own && (c.pod == "" || slices.Equal(d.pods, []string{c.pod}))
	}
	c.inherited = sum > 0 && (c.inherited || at < c.arrival && c.pod == "")
	if at < c.executor.Added {
		return true
	}
	p := evidence.Point{From: at - 2*dcgmStep, To: at, Seen: 1, Known: 1, Percent: float32(sum) / float32(len(c.devices))}
	if len(c.Points) == 0 {
		p.From = at - dcgmStep
	}
	switch {
	case sum == 0:
	case !own, c.inherited:
		p.Known = 0
		p.Percent = 0
	case spinning:
		p.Spinning = float32(working) / float32(len(c.devices))
	default:
		p.Active = float32(working) / float32(len(c.devices))
	}
	c.Add(p)
	return p.Known > 0
}
