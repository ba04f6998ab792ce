package checks

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/spark"
)

var resourceNameMismatch = &Check{
	Code:     "resource-name-mismatch",
	Title:    "The names under which GPUs are asked for, offered and discovered differ",
	Severity: "error; warning where the job may not ask for a type that its client lacks; info where YARN does not know yarn.io/gpu, as on a cluster with no GPU isolation",
	Explanation: `A resource's name is only a string to Spark: gpu and nvidia/miggpu have nothing to do with each other, and an application that asks for the wrong one waits for ever. spark.yarn.resourceGpuDeviceName maps one to the other on YARN, and has no effect elsewhere.

The executor's keys, the task's, the discovery script and spark.rapids.gpu.resourceName must all have one name. YARN must have the type in yarn.resource-types, and any name but gpu needs spark.yarn.executor.resource.NAME.amount too. Without either the job runs, YARN reserves nothing, and executors share devices.`,
	Needs:  needsConfOrLog,
	Run:    mismatchedNames,
	OnHost: misnamedDiscovery,
	ForApp: true,
	OnCluster: forEachApp(func(c *evidence.Cluster, app *evidence.ClusterApp) []Finding {
		asked, offered := misnamed(c, app)
		// An autoscaler can add nodes with another type, and on Kubernetes a name has a vendor of its own.
		if asked == "" || c.Namespace != nil {
			return nil
		}
		steps := fix.Join(
			fix.Action("Replace "+asked+" in every spark.*.resource key, and tell the plugin:"),
			fix.Set(spark.ExecutorResourceKey(offered, "amount"), strconv.Itoa(app.Request.GPUs[asked])),
			fix.Set(evidence.KeyResourceName, offered))
		if key := c.Manager.GPUTypeKey; key != "" {
			steps = fix.Set(key, offered)
		}
		return newFinding(Error, fmt.Sprintf("%s asks for %q, but the workers call their GPUs %q", subject(app), asked, offered),
			steps,
			evidence.Fact{Text: "no live worker has a resource named " + asked, Origin: c.Origin})
	}),
}

// subject names an application at the start of a sentence.
func subject(app *evidence.ClusterApp) string {
	if app.Proposed {
		return "This job"
	}
	return app.ID
}

// misnamed returns a GPU resource that the application asks for and no worker has, and one that workers have instead.
func misnamed(c *evidence.Cluster, app *evidence.ClusterApp) (asked, offered string) {
	names := map[string]int{}
	for _, w := range liveWorkers(c) {
		maps.Copy(names, w.Total.GPUs)
	}
	for _, name := range slices.Sorted(maps.Keys(app.Request.GPUs)) {
		if app.State == evidence.Waiting && names[name] == 0 && len(names) > 0 {
			return name, slices.Min(slices.Collect(maps.Keys(names)))
		}
	}
	return "", ""
}

// misnamedDiscovery is resource-name-mismatch for a script that was run on this host.
func misnamedDiscovery(h *evidence.Host) (found []Finding) {
	for _, d := range h.Discoveries {
		if d.Ran && d.Failure == "" && d.Resource != "" && d.Name != d.Resource {
			found = append(found, newFinding(Error, fmt.Sprintf("The discovery script calls its resource %q, and a worker that expects %q stops on that", d.Name, d.Resource),
				fix.Action(fmt.Sprintf("Have the script print the name %q.", d.Resource)),
				printedBy(d), amountOf(d))...)
		}
	}
	return found
}

// mismatchedNames is the part of resource-name-mismatch that needs no cluster.
func mismatchedNames(a *verdict.Assessment) []Finding {
	name := defaultShape(a).Resource
	return slices.Concat(namesInConf(a, name), discoveredName(a, name), unknownToYARN(a, name), offeredUnderOtherName(a, name))
}

// namesInConf holds the other settings against the name that executors ask for.
func namesInConf(a *verdict.Assessment, name string) (found []Finding) {
	if name == "" {
		return nil
	}
	c := a.App.Conf()
	key := spark.ExecutorResourceKey(name, "amount")
	if task := c.GPURequest("task"); task != "" && c.Lacks(spark.ExecutorResourceKey(verdict.ResourceOf(task), "amount")) && notYetStarted(a) {
		other := verdict.ResourceOf(task)
		found = newFinding(Error, fmt.Sprintf("Executors ask for %q, and tasks for %q", name, other),
			autoFix(fix.Rename(task, spark.TaskAmountKey(name), c.Get(task))),
			c.Fact(key), c.Fact(task))
	}
	// Spark passes only these two on to YARN by itself.
	if c.Manager() == spark.YARN && name != "gpu" && name != "fpga" && c.Lacks(spark.YARNAmountKey(name)) {
		found = append(found, newFinding(Error, "YARN is not asked for "+name+", so it reserves none and executors can share a device",
			autoFix(fix.Set(spark.YARNAmountKey(name), c.Get(key))),
			c.Fact(key), c.Fact(spark.YARNAmountKey(name)))...)
	}
	if looksFor := cmp.Or(c.Get(evidence.KeyResourceName), "gpu"); pluginExecutes(a) && !slices.Contains(gpuResources(c, "executor"), looksFor) && !c.Unresolved(evidence.KeyResourceName) &&
		(c.Get(evidence.KeyResourceName) != "" || c.Lacks(evidence.KeyResourceName)) {
		found = append(found, newFinding(Error, fmt.Sprintf("The plugin looks for a resource named %q, and executors have %q, so it ignores the GPU that Spark assigns", looksFor, name),
			autoFix(fix.Set(evidence.KeyResourceName, name)),
			c.Fact(key), c.Fact(evidence.KeyResourceName))...)
	}
	if offered := gpuResources(c, "worker"); len(offered) > 0 && !slices.Contains(offered, name) && notYetStarted(a) && c.Manager().WorkersAssignGPUs {
		found = append(found, newFinding(Error, fmt.Sprintf("Executors ask for %q, but the workers call their GPUs %q", name, offered[0]),
			autoFix(renameResource(c, name, offered[0])),
			c.Fact(key), c.Fact(c.Keys("spark.worker.resource." + offered[0])[0]))...)
	}
	return found
}

var otherName = regexp.MustCompile(`returned resource name (\S+) and we were expecting ([\w/-]+)`)

func discoveredName(a *verdict.Assessment, name string) []Finding {
	finding := func(printed, expected string, facts ...evidence.Fact) []Finding {
		return newFinding(Error, fmt.Sprintf("The discovery script prints the name %q, and Spark expects %q", printed, expected),
			fix.Action(fmt.Sprintf(`Have it print {"name": %q, "addresses": [...]}: the name in Spark's keys, whatever YARN calls the device.`, expected)),
			facts...)
	}
	line := findError(a.App, evidence.DiscoveredOtherName, "script returned resource name")
	if m := otherName.FindStringSubmatch(line.Text); m != nil {
		return finding(m[1], m[2], evidence.Fact{Text: "the script " + m[0], Origin: line.Origin})
	}
	c := a.App.Conf()
	keys := map[string]string{}
	if name != "" && !c.Manager().WorkersAssignGPUs {
		keys[name] = spark.ExecutorResourceKey(name, "discoveryScript")
	}
	for _, offered := range gpuResources(c, "worker") {
		keys[offered] = spark.WorkerResourceKey(offered, "discoveryScript")
	}
	for _, expected := range slices.Sorted(maps.Keys(keys)) {
		if script, ok := scriptOf(a.App, keys[expected]); ok && script.Resource != expected {
			return finding(script.Resource, expected, evidence.Fact{Text: script.File + " prints the name " + script.Resource, Origin: script.Origin}, c.Fact(keys[expected]))
		}
	}
	return nil
}

var unknownType = regexp.MustCompile(`(?:about resource|resource type:) ([\w./-]*\w)`)

func unknownToYARN(a *verdict.Assessment, name string) []Finding {
	c := a.App.Conf()
	site := a.App.Site
	asked := ""
	fact := evidence.Fact{}
	severity := Error
	line, isAskedFor := a.App.Sign(evidence.UnknownToYARN)
	if !isAskedFor {
		line, _ = a.App.Sign(evidence.UnknownToClient)
	}
	if m := unknownType.FindStringSubmatch(line.Text); m != nil && evidence.IsGPUResource(m[1]) {
		switch {
		case isAskedFor, name != "" && verdict.ResourceType(c, spark.YARN, name) == m[1], c.Number(spark.YARNAmountKey(m[1])) > 0:
			asked = m[1]
			fact = line
		case a.App.Env == nil && name == "":
			asked = m[1]
			fact = line
			severity = Warning
		}
	}
	// Either of YARN's files can declare the types, so one that does not proves nothing.
	if wanted := verdict.ResourceType(c, spark.YARN, name); name != "" && c.Manager() == spark.YARN && site.Get(evidence.KeyResourceTypes) != "" && !site.Lists(evidence.KeyResourceTypes, wanted) && !c.Unresolved(spark.KeyYARNDevice) {
		asked = wanted
		fact = site.Fact(evidence.KeyResourceTypes)
	}
	if asked == "" {
		return nil
	}
	message := "YARN has no resource type " + asked + ", so it reserves none and executors can share a device"
	if severity == Warning {
		message = "This client of YARN has no resource type " + asked + ", so none is reserved if the job asks for one"
	}
	for declared := range strings.SplitSeq(site.Get(evidence.KeyResourceTypes), ",") {
		if declared = strings.TrimSpace(declared); evidence.IsGPUResource(declared) && name == "gpu" {
			return newFinding(Error, message, autoFix(fix.Set(spark.KeyYARNDevice, declared)), fact)
		}
	}
	advice := "Add " + asked + " to yarn.resource-types in resource-types.xml, on the ResourceManager, the nodes and this client."
	if asked == spark.YARN.GPUType {
		return newFinding(Info, message, fix.Action("That is expected on a cluster with no GPU isolation. Otherwise: "+advice), fact)
	}
	return newFinding(severity, message, fix.Action(advice), fact)
}
