package checks

import (
	"cmp"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

var discoveryOverridesAmount = &Check{
	Code:     "discovery-overrides-amount",
	Title:    "A worker's discovery script finds more GPUs than its amount",
	Severity: "warning",
	Explanation: `spark.worker.resource.gpu.amount is a least number, not a limit. A standalone worker offers every address that its discovery script prints, and says nothing of the difference.

To use only some GPUs, the script must print only those: gpudoctor node --discovery --gpus 0,2 does. To limit one job and not the worker, set spark.cores.max to spark.executor.cores times the GPUs that it may have.`,
	Needs: needsConf,
	Run:   overriddenAmount,
	OnHost: func(h *evidence.Host) (found []Finding) {
		for _, d := range h.Discoveries {
			if d.Amount > 0 && len(d.Addresses) > d.Amount {
				message := fmt.Sprintf("The worker offers %s, not %d: its discovery script overrides the amount", human.Count(len(d.Addresses), "GPU"), d.Amount)
				found = append(found, newFinding(Warning, message, limitWorker(h.Program, d), printedBy(d), amountOf(d))...)
			}
		}
		return found
	},
}

func limitWorker(program string, d *evidence.Discovery) fix.Steps {
	script := path.Join(path.Dir(d.Script), "some-gpus.sh")
	key := "-Dspark.worker.resource." + d.Resource
	command := "exec " + safetext.ShellWord(program) + " node --discovery --gpus " + safetext.ShellWord(strings.Join(d.Addresses[:d.Amount], ","))
	if d.Resource != "gpu" {
		command += " --resource " + safetext.ShellWord(d.Resource)
	}
	writeScript := fmt.Sprintf(`printf '#!/bin/sh\n%%s\n' %s > %s && chmod +x %[2]s`, safetext.ShellWord(command), safetext.ShellWord(script))
	options := fmt.Sprintf("%s.amount=%d %[1]s.discoveryScript=%[3]s", key, d.Amount, script)
	restart := `"$SPARK_HOME"/sbin/stop-worker.sh; "$SPARK_HOME"/sbin/start-worker.sh ` + safetext.ShellWord(cmp.Or(d.Master, "spark://MASTER:7077"))
	return fix.Join(
		fix.Intro("Write a script that prints only the GPUs to use:", fix.Command(writeScript)),
		fix.Intro("Name it in spark-env.sh, with the matching amount:",
			fix.Command("export SPARK_WORKER_OPTS="+safetext.ShellWord(options))),
		fix.Intro("Restart the worker, which runs the script only as it starts:", fix.Command(restart)),
		fix.Action("To limit just one job, leave the worker as it is, and set spark.cores.max to spark.executor.cores times the GPUs that it may have."))
}

// limitGPUs says what does keep a worker to some of its host's GPUs.
func limitGPUs(resource string, wanted int) fix.Steps {
	addresses := `"0"`
	for i := 1; i < min(wanted, 16); i++ {
		addresses += `,"` + strconv.Itoa(i) + `"`
	}
	return fix.Join(
		fix.Action("The amount is only a minimum. Have the discovery script print just the GPUs to use (as `gpudoctor node --discovery --gpus 0` does; nvidia-smi ignores CUDA_VISIBLE_DEVICES), or point spark.worker.resourcesFile at a file with:"),
		fix.Action(fmt.Sprintf(`[{"id":{"componentName":"spark.worker","resourceName":%q},"addresses":[%s]}]`, resource, addresses)),
		fix.Action("To limit one application, set spark.cores.max to spark.executor.cores times its GPUs. "+noMemoryPerGPU))
}

// overriddenAmount is discovery-overrides-amount for a worker's configuration, beside its script, its master or an
// application's executors.
func overriddenAmount(a *verdict.Assessment) []Finding {
	c := a.App.Conf()
	if len(gpuResources(c, "worker")) == 0 {
		c = a.App.Intended
	}
	for _, name := range gpuResources(c, "worker") {
		key := spark.WorkerResourceKey(name, "amount")
		wanted := int(c.Number(key))
		if wanted < 1 || c.Get(spark.KeyWorkerResourcesFile) != "" {
			continue
		}
		switch found, fact := mostDiscovered(a.App, name); {
		case found == 0 && notYetStarted(a) && c.Get(spark.WorkerResourceKey(name, "discoveryScript")) != "":
			return newFinding(Info, "The worker will offer every GPU that its script finds, even beyond its amount of "+strconv.Itoa(wanted),
				fix.Intro("If the host has more, and they are not all for Spark:", limitGPUs(name, wanted)),
				c.Fact(key))
		case found > wanted:
			return newFinding(Warning, fmt.Sprintf("The worker's amount is %d, but it offers all %d GPUs that its script finds", wanted, found),
				limitGPUs(name, wanted),
				c.Fact(key), fact)
		}
	}
	return nil
}

func mostDiscovered(app *evidence.App, resource string) (most int, fact evidence.Fact) {
	if script, ok := scriptOf(app, spark.WorkerResourceKey(resource, "discoveryScript")); ok {
		most = script.Addresses
		fact = describeScript(script)
	}
	if app.Cluster != nil {
		for _, w := range liveWorkers(app.Cluster) {
			if n := w.Total.GPUs[resource]; n > most {
				most = n
				fact = describeWorker(w, "registered "+human.Count(n, "GPU"))
			}
		}
		return most, fact
	}
	for _, h := range gpuHosts(app) {
		if h.gpus > most {
			most = h.gpus
			fact = evidence.Fact{Text: "executors on " + h.name + " held " + human.Count(h.gpus, "GPU"), Origin: h.origin}
		}
	}
	return most, fact
}
