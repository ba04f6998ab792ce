package checks

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

var podUnschedulable = &Check{
	Code:  "pod-unschedulable",
	Title: "Kubernetes has no node for a driver's or an executor's pod",
	Severity: "after " + human.Duration(waitTime) + ": error where no node could hold it even if it were empty; warning while other executors run, and for " +
		human.Duration(scaleUpTime) + " where room or nodes may yet come; nothing for that long while an autoscaler brings up a node",
	Explanation: `The driver's log says only that no resources were accepted, and the scheduler only counts the nodes that fail each of its tests. The finding holds the pod against the nodes that offer its GPUs, and names the one that comes closest: its taint, its labels, its size, or what other pods have taken. It also tells a cluster with no GPU from one with no device plugin, and from one whose GPUs have another name.

That needs permission to list nodes. Without it the finding quotes the scheduler, and lists what each of its reasons would need.`,
	Needs:     needsPods,
	Run:       onPodsOfApp(unplacedPods),
	OnCluster: onPodsOfCluster(unplacedPods),
}

var needsPods = Need{What: "a k8s:// target", Met: func(app *evidence.App) bool { return app.Cluster != nil && app.Cluster.Namespace != nil }}

func unplacedPods(job podJob) (found []Finding) {
	hasOwn := slices.ContainsFunc(job.pods, func(p *evidence.Pod) bool { return p.Phase == evidence.PodUnplaced && !p.IsGone })
	groups := groupPods(job.pods, func(pod *evidence.Pod) string {
		if pod.Phase != evidence.PodUnplaced || !job.matters(pod) || pod.IsGone && hasOwn {
			return ""
		}
		// An autoscaler may have room for only some of them.
		return strconv.FormatBool(pod.NodeComing)
	})
	for _, group := range groups {
		pod := group[0]
		placement := verdict.WhyUnplaced(job.cluster, pod)
		severity := job.severityOfWait(pod, placement)
		if severity == "" {
			continue
		}
		message := fmt.Sprintf("%s found no node in %s: %s", group.subject(), human.Duration(pod.Waited), placement.Reason)
		if !job.State.Active() {
			message = group.subject() + " never found a node: " + placement.Reason
		}
		var facts []evidence.Fact
		for _, words := range []string{pod.Unschedulable, pod.ScaleUp} {
			if words != "" && !strings.Contains(message, words) {
				facts = append(facts, evidence.Fact{Text: words, Origin: pod.Origin})
			}
		}
		if facts == nil {
			facts = []evidence.Fact{{Text: "it was given no node", Origin: pod.Origin}}
		}
		found = append(found, newFinding(severity, message, fix.Join(askAutoscaler(pod), job.makeRoom(pod, placement)), facts...)...)
	}
	return found
}

// severityOfWait is "" for a wait that is still an ordinary one.
func (j podJob) severityOfWait(pod *evidence.Pod, p verdict.Placement) Severity {
	isEarly := pod.Waited < scaleUpTime
	switch {
	case !j.State.Active() && p.Blocker != verdict.NotJudged && !pod.NodeComing:
		return Error
	case pod.Waited < waitTime, isEarly && (pod.NodeComing || p.Blocker == verdict.NotJudged):
		return ""
	// Dynamic allocation asks for all that its tasks could use.
	case j.othersRun(pod) && p.Blocker == verdict.Full && j.conf.Is(spark.KeyDynamicAllocation, "true"):
		return Info
	case j.othersRun(pod), pod.NodeComing, p.Blocker == verdict.NotJudged, isEarly && (!p.IsLasting() || j.nodesMayCome(pod, p)):
		return Warning
	}
	return Error
}

// nodesMayCome is true in a cloud whose autoscaler has not said no, and while a new node installs its driver.
func (j podJob) nodesMayCome(pod *evidence.Pod, p verdict.Placement) bool {
	isNew := func(w *evidence.Worker) bool { return isInCloud(w) && w.Node.Age < scaleUpTime }
	isSilent := pod.ScaleUp == "" && slices.ContainsFunc(j.cluster.Workers, isInCloud)
	return !j.cluster.Namespace.HasEvents || isSilent || slices.ContainsFunc(p.Bare, isNew)
}

func isInCloud(w *evidence.Worker) bool { return w.Node != nil && w.Node.InCloud }

func askAutoscaler(pod *evidence.Pod) fix.Steps {
	switch {
	case pod.NodeComing:
		return fix.Action("An autoscaler has ordered a node, which is overdue. See whether the cloud has such machines and the quota for them, and whether the new node offers its GPUs.")
	case pod.ScaleUp != "":
		return fix.Action("The autoscaler adds no node for it, for the reason above. If a group of nodes is meant for this job, mend that first.")
	}
	return nil
}

const installPlugin = "Install NVIDIA's GPU Operator, or its driver and device plugin."

func (j podJob) makeRoom(pod *evidence.Pod, p verdict.Placement) fix.Steps {
	findPlugin := fix.Command("kubectl get pods --all-namespaces --output wide | grep -i device-plugin")
	switch p.Blocker {
	case verdict.NoGPUNode:
		return fix.Join(fix.Action("Add a node with a GPU. "+installPlugin), fix.Intro("If there is such a node, see whether the plugin runs on it:", findPlugin))
	case verdict.NoDevicePlugin:
		return fix.Join(fix.Action(installPlugin), fix.Intro("If it is installed, see whether it runs on "+p.Bare[0].Host+", and read its log:", findPlugin))
	case verdict.OtherGPUName:
		return j.askByName(pod, p.Asked, p.Offered)
	case verdict.Mismatch:
		return fix.Join(j.tolerate(pod.Role(), p.Closest.Taints), j.selectNode(pod, p.Closest), j.shrink(pod, p.Closest.TooBig))
	case verdict.NodeDown:
		return fix.Intro("See what ails it, or add a node:", fix.Command("kubectl describe node "+safetext.ShellWord(p.Closest.Worker.Host)))
	case verdict.Full:
		return j.findRoom(pod, p)
	case verdict.Unweighed:
		return j.followScheduler(pod)
	case verdict.NotJudged:
	}
	return fix.Intro("A queue may hold it back, or the scheduler that it names may not run:", fix.Command(j.kubectl()+"describe pod "+safetext.ShellWord(pod.Name)))
}

// askByName relies on Spark's asking Kubernetes for VENDOR/NAME.
func (j podJob) askByName(pod *evidence.Pod, asked, offered string) fix.Steps {
	_, old, _ := strings.Cut(asked, "/")
	vendor, name, _ := strings.Cut(offered, "/")
	key := func(field string) string { return spark.ResourceKey(pod.Role(), old, field) }
	switch {
	case j.Operator != nil && j.Operator.GPUField != "" && j.conf.Get(key("vendor")) == "":
		return fix.Action("Set " + j.Operator.GPUField + ".name to " + offered + ".")
	case name == old:
		return fix.Set(key("vendor"), vendor)
	// Spark ends a resource's name at its first dot.
	case strings.Contains(name, "."):
		return fix.Action("Spark cannot ask for a name with a dot, such as " + offered + ". Have the device plugin offer them as nvidia.com/gpu: " +
			"for MIG that is its strategy single, and for shared GPUs renameByDefault: false.")
	}
	return fix.Join(
		fix.Action("Replace "+old+" with "+name+" in every spark.*.resource key and in the discovery script, with the vendor "+vendor+", and tell the plugin:"),
		fix.Set(evidence.KeyResourceName, name).Optional())
}

// tolerate needs a template, as Spark has no setting for a toleration.
func (j podJob) tolerate(role string, taints []evidence.Taint) fix.Steps {
	if len(taints) == 0 {
		return nil
	}
	type toleration struct {
		Key      string `json:"key"`
		Operator string `json:"operator"`
		Value    string `json:"value,omitempty"`
		Effect   string `json:"effect"`
	}
	var all []toleration
	for _, taint := range taints {
		t := toleration{Key: taint.Key, Operator: "Exists", Effect: taint.Effect}
		// Any other taint's value may say whose the node is.
		if !evidence.IsGPUResource(taint.Key) && taint.Value != "" {
			t.Operator = "Equal"
			t.Value = taint.Value
		}
		all = append(all, t)
	}
	list, _ := json.Marshal(all) //nolint:errchkjson // It holds only strings.
	if j.Operator != nil || j.mayHaveTemplate(role) {
		return fix.Intro("Add to "+j.podField(role, "tolerations")+":", fix.Option(string(list)))
	}
	file := role + "-pod.json"
	template := `{"apiVersion":"v1","kind":"Pod","spec":{"tolerations":` + string(list) + `}}`
	return fix.Intro("Tolerate it in a pod template:",
		fix.Command("echo "+safetext.ShellWord(template)+" > "+file),
		fix.Set(spark.PodKey(role, "podTemplateFile"), file).Optional())
}

func (j podJob) selectNode(pod *evidence.Pod, fit verdict.NodeFit) (steps fix.Steps) {
	for _, rule := range fit.Labels {
		value := fit.Worker.Node.Labels[rule.Key]
		_, inSelector := pod.Selector[rule.Key]
		keys := slices.DeleteFunc([]string{spark.PodKey(pod.Role(), "node.selector."+rule.Key), "spark.kubernetes.node.selector." + rule.Key},
			func(key string) bool { return j.conf.Get(key) == "" })
		place := j.podField(pod.Role(), "nodeSelector")
		switch {
		// An operator turns its own fields into those settings.
		case j.Operator != nil:
			keys = nil
			place += ", or wherever else that selects it"
		case j.conf == nil:
			place = "the job's node.selector settings or its pod template"
		}
		switch {
		case !inSelector:
			steps = fix.Join(steps, fix.Action("Change the rule on "+rule.Key+" in "+j.podField(pod.Role(), "affinity")+"."))
		case len(keys) > 0:
			steps = fix.Join(steps, fix.Set(keys[0], value))
		case value == "":
			steps = fix.Join(steps, fix.Action("Remove "+rule.Key+" from "+place+"."))
		default:
			steps = fix.Join(steps, fix.Action("Change "+rule.Key+" to "+value+" in "+place+"."))
		}
	}
	if steps == nil {
		return nil
	}
	return fix.Intro("Add a node with those labels, or select "+fit.Worker.Host+":", steps)
}

// shrink leaves a node's own pods some of its cores and its memory.
func (j podJob) shrink(pod *evidence.Pod, shortages []verdict.PodShortage) (steps fix.Steps) {
	const usableMemory = 0.9
	const coresHeldBack = 0.5
	role := pod.Role()
	for _, short := range shortages {
		switch {
		case short.Resource == spark.PodMemory:
			steps = fix.OneLine(steps, j.lessMemory(role, short.Needs, usableMemory*short.Has))
		case short.Resource == spark.PodCPU && short.Has >= 1:
			steps = fix.OneLine(steps, j.fewerCores(role, max(math.Floor(short.Has-coresHeldBack), 1)))
		case evidence.IsGPUResource(short.Resource) && short.Has >= 1:
			steps = fix.OneLine(steps, j.fewerGPUs(role, short.Resource, int(short.Has)))
		default:
			steps = fix.Join(steps, fix.Action("Ask for at most "+verdict.PodAmount(short.Resource, short.Has)+" in "+j.podField(role, "containers")+"."))
		}
	}
	if steps == nil {
		return nil
	}
	return fix.Intro("Ask for no more than that node has, or add a larger one:", steps)
}

// lessMemory takes the pod's whole request, and the most that it may be, in bytes.
func (j podJob) lessMemory(role string, asked, most float64) fix.Steps {
	const defaultHeap = 1024
	key := "spark." + role + ".memory"
	heap := float64(j.conf.Megabytes(key))
	if heap == 0 && j.conf != nil {
		heap = defaultHeap
	}
	// The overhead shrinks with the heap, unless it or another part has a size of its own.
	smaller := heap * most / asked
	if j.conf.Get(key+"Overhead")+j.conf.Get(spark.KeyOffHeapSize)+j.conf.Get(spark.KeyPythonMemory) != "" {
		smaller = heap - (asked-most)/(1<<20)
	}
	if smaller < leastExecutorMB {
		return fix.Action("Keep " + key + " and its overhead within " + human.Bytes(int64(most)) + " together.")
	}
	return fix.Set(key, spark.Size(roundedDown(int(smaller))))
}

func (j podJob) fewerCores(role string, cores float64) fix.Steps {
	key := spark.PodKey(role, "request.cores")
	if j.conf.Lacks(key) && cores >= 1 {
		return fix.Set("spark."+role+".cores", strconv.Itoa(int(cores)))
	}
	return fix.Set(key, formatAmount(cores))
}

func (j podJob) fewerGPUs(role, resource string, most int) fix.Steps {
	_, name, _ := strings.Cut(resource, "/")
	// The plugin takes one for each executor.
	if j.conf == nil || j.conf.Lists(evidence.KeyPlugins, evidence.PluginClass) {
		most = 1
	}
	steps := fix.Set(spark.ResourceKey(role, name, "amount"), strconv.Itoa(most))
	if key := spark.TaskAmountKey(name); j.conf.Number(key) > float64(most) {
		steps = fix.OneLine(steps, fix.Set(key, strconv.Itoa(most)))
	}
	if j.Operator != nil && j.Operator.GPUField != "" && role == "executor" {
		steps = fix.Join(steps, fix.Action("Have "+j.Operator.GPUField+".quantity say the same, if it is set."))
	}
	return steps
}

func (j podJob) findRoom(pod *evidence.Pod, p verdict.Placement) (steps fix.Steps) {
	if p.Spare.Worker != nil {
		intro := "If " + p.Spare.Worker.Host + " is meant for this job, only its taint keeps the pod off it."
		steps = fix.Intro(intro, j.tolerate(pod.Role(), p.Spare.Taints))
	}
	lacksGPUs := slices.ContainsFunc(p.Closest.Taken, func(s verdict.PodShortage) bool { return evidence.IsGPUResource(s.Resource) })
	if smaller := j.shrink(pod, p.Closest.Taken); !lacksGPUs && smaller != nil {
		smaller[0].Intro = "To fit beside the pods that are there, ask for less:"
		steps = fix.Join(steps, smaller.Optional())
	}
	if j.othersRun(pod) && !j.conf.Is(spark.KeyDynamicAllocation, "true") {
		steps = fix.Join(steps, fix.Intro("To ask for only those that run:", fix.Set(spark.KeyInstances, strconv.Itoa(j.runningExecutors())).Optional()))
	}
	return fix.Join(steps, fix.Intro("Add a node, or wait for the pods that hold the room:", fix.Command("gpudoctor cluster "+safetext.ShellWord(j.cluster.Origin.Source))))
}

// schedulersReasons are the words of its tests, each with what would pass it.
var schedulersReasons = []struct{ words, advice string }{
	{"olume", "A volume does not fit: see that its claim exists, and that it is in the zone of a GPU node."},
	{"Too many pods", "Some nodes have as many pods as they take."},
	{"affinity rules", "Loosen the rules on which pods may share a node."},
	{"topology spread", "Loosen its topologySpreadConstraints."},
	{"free ports", "Remove its hostPort, or hostNetwork."},
	{"Insufficient nvidia.com/", "If the GPU nodes are among those with too few: free some GPUs, ask for fewer in each pod, or see that the device plugin runs."},
	{"Insufficient memory", "If the GPU nodes are among those with too little memory: lower the heap or its overhead."},
	{"Insufficient cpu", "If the GPU nodes are among those with too few cores: ask for fewer."},
	{"node affinity/selector", "If the GPU nodes are among those that it does not select: correct its node selector or its affinity."},
	{"were unschedulable", "Some nodes are cordoned."},
}

// followScheduler cannot tell which of the scheduler's reasons is that of the GPU nodes.
func (j podJob) followScheduler(pod *evidence.Pod) (steps fix.Steps) {
	for _, reason := range schedulersReasons {
		if strings.Contains(pod.Unschedulable, reason.words) {
			steps = fix.Join(steps, fix.Action(reason.advice))
		}
	}
	usual := evidence.Taint{Key: "nvidia.com/gpu", Effect: "NoSchedule"}
	isTolerated := slices.ContainsFunc(pod.Tolerations, func(t evidence.Toleration) bool { return t.Key == usual.Key })
	switch {
	case !strings.Contains(pod.Unschedulable, "taint"), j.cluster.Namespace.HasNodes && !pod.IsGone:
	case isTolerated, pod.IsDriver():
		steps = fix.Join(steps, fix.Action("If its nodes are among the tainted ones: add their taint to "+j.podField(pod.Role(), "tolerations")+"."))
	default:
		steps = fix.Join(steps, fix.Intro("If the GPU nodes are among the tainted ones, their taint is most often nvidia.com/gpu.", j.tolerate(pod.Role(), []evidence.Taint{usual})))
	}
	switch {
	case pod.IsGone:
		return fix.Join(steps, fix.Action("Its pod has been deleted. A check while it waits would tell which reason counts."))
	case !j.cluster.Namespace.HasNodes:
		return fix.Join(steps, fix.Action("With permission to list nodes, this check would tell which reason counts."))
	}
	return fix.Join(steps, fix.Command(j.kubectl()+"describe pod "+safetext.ShellWord(pod.Name)))
}
