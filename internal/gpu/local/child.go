package local

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/gpu/proctable"
	"github.com/gpudoctor/gpudoctor/internal/gpu/sample"
	"github.com/gpudoctor/gpudoctor/internal/nvml"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// childName is the name under which a program starts itself as the child.
const childName = "gpudoctor-sampler"

// The child takes over before main, so that any program that can start one can also be one.
func init() {
	if len(os.Args) == 2 && os.Args[0] == childName {
		var options Options
		err := json.Unmarshal([]byte(os.Args[1]), &options)
		if err == nil {
			err = runChild(options)
		}
		fmt.Fprintln(os.Stderr, err)
		os.Exit(cannotSample)
	}
}

// cannotSample is the child's exit code where it has said why.
const cannotSample = 3

func runChild(options Options) error {
	// Ctrl-C is the parent's to handle. The child ends when its input does, even with a call stuck in the driver.
	signal.Ignore(os.Interrupt)
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(0)
	}()
	debug.SetGCPercent(40)
	host, err := openHost(options)
	var lines bytes.Buffer
	for beat := time.Tick(options.interval()); err == nil; <-beat {
		lines.Reset()
		if err = host.takeTick(time.Now()).Append(&lines); err == nil {
			_, err = os.Stdout.Write(lines.Bytes())
		}
	}
	return err
}

// host joins the driver's processes to the process table. Reading a process that is stuck in the driver can block
// too, so both are the child's work.
type host struct {
	poller    *nvml.Poller
	table     *proctable.Table
	name      string
	addresses []string
	// named says that the user gave the name.
	named bool
}

func openHost(options Options) (*host, error) {
	table, tableErr := proctable.New(options.ProcRoot())
	poller, err := nvml.Open(nvml.Options{Library: options.Library, InContainer: table.InContainer(), InWSL: table.InWSL()})
	return &host{
		poller:    poller,
		table:     table,
		name:      options.hostName(),
		named:     options.HostName != "",
		addresses: append(options.Addresses, ownAddresses()...),
	}, cmp.Or(err, tableErr)
}

func ownAddresses() (own []string) {
	const most = 8
	all, _ := net.InterfaceAddrs()
	for _, address := range all {
		if network, ok := address.(*net.IPNet); ok && network.IP.IsGlobalUnicast() && len(own) < most {
			own = append(own, network.IP.String())
		}
	}
	return own
}

func (h *host) takeTick(now time.Time) *sample.Tick {
	t := h.poller.Poll(now)
	t.Host = h.name
	t.Addresses = h.addresses
	cards := len(slices.DeleteFunc(slices.Clone(t.GPUs), func(g sample.GPU) bool { return g.MIG != nil }))
	if all := h.table.Cards(); all > cards && t.Problem == "" {
		t.Problem = fmt.Sprintf("only %d of the host's %s can be seen from here", cards, human.Count(all, "GPU"))
	}
	jvms := h.table.Scan()
	if !h.named {
		addSparksNames(t, jvms)
	}
	// That an executor is on no GPU is known only where everyone who is on one is.
	allKnown := t.Problem == ""
	onGPU := map[*proctable.JVM]bool{}
	for i := range t.Processes {
		var found *proctable.Process
		if !h.poller.ForeignPIDs() {
			found = h.table.Describe(t.Processes[i].PID)
		}
		allKnown = allKnown && found != nil
		if found != nil {
			attribute(&t.Processes[i], found)
			onGPU[found.Owner] = true
		}
	}
	for i := range t.GPUs {
		doubtUnderMPS(t, &t.GPUs[i])
		allKnown = allKnown && !t.GPUs[i].Unlisted
	}
	for _, jvm := range jvms {
		if jvm.Executor == "" || onGPU[jvm] {
			continue
		}
		// Where the user has named the host, an executor that gives another as its own may have GPUs that are not these.
		if found := h.table.Describe(jvm.PID); found != nil && (jvm.Host == "" || found.Container != "" || t.IsOn(jvm.Host)) {
			p := sample.Process{PID: jvm.PID}
			attribute(&p, found)
			if allKnown {
				p.Percent = new(0)
			}
			t.Processes = append(t.Processes, p)
		}
	}
	return t
}

// addSparksNames adds what the executors that run here call the host, as by SPARK_LOCAL_HOSTNAME or an alias in DNS.
func addSparksNames(t *sample.Tick, jvms []*proctable.JVM) {
	for _, jvm := range jvms {
		if name := safetext.Clean(jvm.Host); name != "" && !t.IsOn(name) {
			t.Addresses = append(slices.Clip(t.Addresses), name)
		}
	}
}

// doubtUnderMPS is for an MPS server whose clients the driver does not name. Its work may be anyone's. Where they are
// named no process has a figure, and the server is not alone.
func doubtUnderMPS(t *sample.Tick, g *sample.GPU) {
	var listed []*sample.Process
	for i := range t.Processes {
		if t.Processes[i].GPU == g.UUID {
			listed = append(listed, &t.Processes[i])
		}
	}
	worksForUnnamed := func(p *sample.Process) bool {
		if p.Percent == nil && len(listed) == 1 {
			return p.IsMPSServer() && (g.Percent == nil || *g.Percent > 0)
		}
		return p.IsMPSServer() && p.Percent != nil && *p.Percent > 0
	}
	if !slices.ContainsFunc(listed, worksForUnnamed) {
		return
	}
	g.Unlisted = true
	for _, p := range listed {
		if p.Percent != nil && *p.Percent == 0 {
			p.Percent = nil
		}
	}
}

func attribute(p *sample.Process, found *proctable.Process) {
	p.Program = found.Program
	p.User = found.User
	p.Container = found.Container
	if owner := found.Owner; owner != nil {
		p.App = owner.App
		p.Executor = owner.Executor
		p.Renumbered = owner.Renumbered
		if owner.App == "" && owner.Executor == evidence.DriverID {
			p.DriverPID = owner.PID
			p.Ports = owner.Ports
		}
	}
}
