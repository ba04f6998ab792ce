package checks

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

var discoveryInvalid = &Check{
	Code:     "discovery-invalid",
	Title:    "A discovery script is missing, fails, or gives an empty or a doubled address",
	Severity: "error; warning where it failed for some executor and tasks ran all the same, or where a command or a platform may supply it",
	Explanation: `A standalone worker, and an executor on YARN or Kubernetes, needs a script to tell it which GPUs it has, and does not start if that fails or finds fewer than its amount. On YARN an executor starts in a folder that has only what the job ships, so a relative path must be the exact name of one of its files, of an alias after #, or lie in one of its archives.

Spark believes whatever a worker's discovery script prints. Where nvidia-smi is missing or fails, the usual script prints one empty address, and the worker offers a GPU that does not exist. An address that is printed twice makes the worker seem to have more GPUs than it can hand out. gpudoctor node SCRIPT tries a script on its host.`,
	Needs:  needsConfOrLog,
	Run:    failedDiscovery,
	OnHost: invalidDiscovery,
	OnCluster: func(c *evidence.Cluster) (found []Finding) {
		for _, w := range liveWorkers(c) {
			fact := describeWorker(w, fmt.Sprintf("registered the addresses %q", w.Addresses))
			restart := fix.Action("Run the discovery script on that host, as the worker's user, until it prints each GPU once; then restart the worker.")
			switch {
			case slices.Contains(w.Addresses, ""):
				found = append(found, newFinding(Error, w.Host+" offers a GPU with no address: nvidia-smi is probably missing or failing there", restart, fact)...)
			case hasDuplicate(w.Addresses):
				found = append(found, newFinding(Error, w.Host+" lists one GPU twice", restart, fact)...)
			}
		}
		return found
	},
}

func printedBy(d *evidence.Discovery) evidence.Fact {
	return evidence.Fact{Text: fmt.Sprintf("it printed %q with the addresses %q", d.Name, d.Addresses), Origin: evidence.Origin{Source: d.Script}}
}

func amountOf(d *evidence.Discovery) evidence.Fact {
	return evidence.Fact{Text: fmt.Sprintf("spark.worker.resource.%s.amount=%d", d.Resource, d.Amount), Origin: d.Origin}
}

// invalidDiscovery is discovery-invalid for a script that was run on this host.
func invalidDiscovery(h *evidence.Host) (found []Finding) {
	repair := fix.Action(`It must print only {"name": "gpu", "addresses": ["0", "1"]}, as ` + "`gpudoctor node --discovery`" + ` does. Then restart the worker.`)
	for _, d := range h.Discoveries {
		unknown := slices.DeleteFunc(slices.Clone(d.Addresses), func(address string) bool { return !h.Listed || hasGPU(h, address) })
		var more []Finding
		switch {
		case !d.Ran:
		case d.Failure != "":
			more = newFinding(Error, "The discovery script fails, and a worker stops on that",
				repair,
				evidence.Fact{Text: d.Failure, Origin: evidence.Origin{Source: d.Script}})
		case len(d.Addresses) == 0, slices.Contains(d.Addresses, ""):
			more = newFinding(Error, "The discovery script finds no GPU: nvidia-smi is probably missing or failing", repair, printedBy(d))
		case hasDuplicate(d.Addresses):
			more = newFinding(Error, "The discovery script lists one GPU twice", repair, printedBy(d))
		case len(unknown) > 0:
			more = newFinding(Error, "The discovery script lists GPUs that this host does not have: "+human.List(unknown, 8),
				repair,
				printedBy(d))
		case len(d.Addresses) < d.Amount:
			key := spark.WorkerResourceKey(d.Resource, "amount")
			count := strconv.Itoa(len(d.Addresses))
			more = newFinding(Error, fmt.Sprintf("The discovery script finds %s, and a worker that wants %d stops on that", human.Count(len(d.Addresses), "GPU"), d.Amount),
				fix.Set(key, count).InWords("Set "+key+"="+count+", and restart the worker."),
				printedBy(d), amountOf(d))
		}
		if more != nil && !slices.ContainsFunc(found, func(f Finding) bool { return f.Message == more[0].Message }) {
			found = append(found, more...)
		}
	}
	return found
}

// hasGPU is true too of an address in a form that says nothing to NVML.
func hasGPU(h *evidence.Host, address string) bool {
	index, err := strconv.Atoi(address)
	if err != nil && (!strings.HasPrefix(address, "GPU-") && !strings.HasPrefix(address, "MIG-") || strings.Contains(address, "/")) {
		return true
	}
	// MIG instances are often numbered through, across their cards.
	instances := slices.DeleteFunc(slices.Clone(h.GPUs), func(g *evidence.HostGPU) bool { return g.Parent == "" })
	return err == nil && index >= 0 && index < len(instances) ||
		slices.ContainsFunc(h.GPUs, func(g *evidence.HostGPU) bool {
			return err == nil && index >= 0 && g.Index == index || strings.HasPrefix(g.UUID, address)
		})
}

// failedDiscovery is the part of discovery-invalid that needs no cluster.
func failedDiscovery(a *verdict.Assessment) (found []Finding) {
	if line := findError(a.App, evidence.DiscoveryFailed, "less than what the user requested"); line.Origin.Seen() {
		return newFinding(unlessItRan(a.App), "GPU discovery failed",
			fix.Action(`Run the script where the executor runs, as its user. It must be there, be executable, and print nothing but {"name": ..., "addresses": [...]}, with at least as many as the amount.`),
			line)
	}
	for _, e := range executors(a.App) {
		if slices.Contains(e.GPUs, "") {
			return newFinding(Error, "Executor "+e.ID+" holds a GPU with no address: nvidia-smi is probably missing or failing on "+e.Host,
				fix.Action("Run the discovery script on that host until it prints each GPU once."),
				evidence.Fact{Text: fmt.Sprintf("it registered the addresses %q", e.GPUs), Origin: e.Origin})
		}
	}
	if !notYetStarted(a) {
		return nil
	}
	c := a.App.Conf()
	name := defaultShape(a).Resource
	noPlugin := c.Lacks(spark.KeyDiscoveryPlugin)
	if key := spark.ExecutorResourceKey(name, "discoveryScript"); name != "" && noPlugin && c.Lacks(key) {
		const message = "Executors ask for a GPU, and have no discovery script to find it"
		request := c.Fact(spark.ExecutorResourceKey(name, "amount"))
		switch manager := c.Manager(); {
		case manager.DiscoveryScript != "" && manager.ShipScript == "":
			found = newFinding(Error, message,
				fix.Intro("If the image has Spark's own:", autoFix(fix.Set(key, manager.DiscoveryScript))),
				request, c.Fact(key))
		case c.Platform.DiscoveryScript != "" && name == "gpu":
			// AWS's guide calls the setting required, yet some published clusters do without it.
			found = newFinding(Warning, message,
				fix.Intro("Unless the cluster's spark-defaults.conf names one:", autoFix(findGPUs(c))),
				request, c.Fact(key))
		case manager.ShipScript != "":
			steps := fix.Intro("Unless the cluster's spark-defaults.conf names one, ship Spark's own:", findGPUs(c).Optional())
			if name != "gpu" {
				steps = fix.Action("Ship one that prints the name " + name + " with --files, and name it in " + key + ".")
			}
			found = newFinding(Error, message, steps, request, c.Fact(key))
		}
	}
	return slices.Concat(found, unshippedScripts(c, name), workersDiscovery(a))
}

// workersDiscovery holds a standalone worker's amount against its script.
func workersDiscovery(a *verdict.Assessment) (found []Finding) {
	c := a.App.Conf()
	noPlugin := c.Lacks(spark.KeyDiscoveryPlugin)
	for _, name := range gpuResources(c, "worker") {
		count := spark.WorkerResourceKey(name, "amount")
		script := spark.WorkerResourceKey(name, "discoveryScript")
		switch read, ok := scriptOf(a.App, script); {
		case c.Lacks(count):
			found = append(found, newFinding(Error, "The worker has a discovery script and no amount, and will not start",
				autoFix(fix.Set(count, "1")),
				c.Fact(script))...)
		case noPlugin && c.Lacks(script) && c.Lacks(spark.KeyWorkerResourcesFile):
			found = append(found, newFinding(Error, "The worker has a GPU amount and no discovery script, and will not start",
				fix.Action("Add -D"+script+"=$SPARK_HOME/examples/src/main/scripts/getGpusResources.sh to SPARK_WORKER_OPTS."),
				c.Fact(count))...)
		case ok && read.Addresses > 0 && float64(read.Addresses) < c.Number(count):
			found = append(found, newFinding(Error, "The worker's script finds fewer GPUs than its amount, and it will not start",
				autoFix(fix.Set(count, strconv.Itoa(read.Addresses))),
				c.Fact(count), describeScript(read))...)
		}
	}
	return found
}

// unlessItRan is the severity of a fault that stops an executor, where others may have done the work.
func unlessItRan(app *evidence.App) Severity {
	if verdict.RanAnything(app) {
		return Warning
	}
	return Error
}

func hasDuplicate(addresses []string) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(addresses)))) < len(addresses)
}

// scriptOf returns the discovery script that a key names, if its text was read.
func scriptOf(app *evidence.App, key string) (evidence.Script, bool) {
	i := slices.IndexFunc(app.Scripts, func(s evidence.Script) bool { return s.File == path.Base(app.Conf().Get(key)) })
	if i < 0 {
		return evidence.Script{}, false
	}
	return app.Scripts[i], true
}
