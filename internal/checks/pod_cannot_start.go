package checks

import (
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
	"github.com/gpudoctor/gpudoctor/internal/text/phrases"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// settleTime is how long a new node may take to attach a volume, or to bring up its network.
const settleTime evidence.Millis = 2 * 60 * 1000

var podCannotStart = &Check{
	Code:  "pod-cannot-start",
	Title: "An image, a volume, a runtime class or the device plugin stops a pod",
	Severity: "error; warning while other executors run. What often passes counts only after " + human.Duration(waitTime) +
		", and a volume or a network that is slow after " + human.Duration(settleTime),
	Explanation: `The pod has a node, which cannot start it. Spark waits for such an executor without a word, or replaces it with one that fares no better. The cause is in the pod's status and its events, which last about an hour.

The API server can also refuse to make the pod: for a runtime class that does not exist, a limit of the namespace, or a policy. That shows only in the driver's log, which is enough for this check.`,
	Needs:     needsConfOrLog,
	Run:       onPodsOfApp(stoppedPods),
	OnCluster: onPodsOfCluster(stoppedPods),
}

// A startTrouble is one thing that stops a pod on its node. The first row with any of its words in the status applies.
type startTrouble struct {
	words []string
	// what ends a sentence about the pod.
	what string
	// after is how long it may yet pass by itself.
	after evidence.Millis
	steps func(podJob, *evidence.Pod) fix.Steps
}

var startTroubles = []startTrouble{
	{
		words: []string{"UnexpectedAdmissionError", "OutOfnvidia"},
		what:  "the node's device plugin gave it no GPU",
		steps: func(_ podJob, pod *evidence.Pod) fix.Steps {
			return fix.Intro("A GPU there is unhealthy, or the plugin was restarting. Read the plugin's log, and cordon the node if it goes on:",
				fix.Command("kubectl get pods --all-namespaces --field-selector "+safetext.ShellWord("spec.nodeName="+pod.Node)))
		},
	},
	{
		words: []string{"no runtime for", "RuntimeHandler"},
		what:  "its node lacks the runtime that its runtime class names",
		steps: func(j podJob, pod *evidence.Pod) fix.Steps {
			return fix.Action("Install NVIDIA's Container Toolkit on that node. Where NVIDIA's runtime is the default one, remove " + j.podField(pod.Role(), "runtimeClassName") + " instead.")
		},
	},
	{
		words: []string{"nvidia-container-cli", "nvidia-container-runtime", "CDI devices"},
		what:  "NVIDIA's container runtime refused it",
		steps: func(podJob, *evidence.Pod) fix.Steps {
			return fix.Action("If it asks for a newer CUDA, use an older image or upgrade the node's driver. Otherwise see that nvidia-smi works on that node.")
		},
	},
	{words: []string{"InvalidImageName", "InspectFailed", "ErrImageNeverPull", "manifest unknown"}, what: cannotPull, steps: otherImage},
	{words: []string{"ImagePull", "Failed to pull"}, what: cannotPull, after: waitTime, steps: otherImage},
	{
		words: []string{"CreateContainerConfigError", `" not found`},
		what:  "a ConfigMap, a Secret or a setting that it needs is missing",
		// Spark makes a driver's ConfigMap only after its pod.
		after: waitTime,
		steps: func(j podJob, pod *evidence.Pod) fix.Steps {
			return fix.Action("Create what the line above names in the job's namespace, or take it out of the job's settings and of " + j.podField(pod.Role(), "volumes") + ".")
		},
	},
	{words: []string{"FailedMount", "FailedAttachVolume"}, what: "a volume cannot be mounted", after: settleTime, steps: describePod},
	{words: []string{"FailedCreatePodSandBox"}, what: "its node cannot set up its sandbox or its network", after: settleTime, steps: describePod},
	{words: []string{""}, what: "its node reports an error", after: waitTime, steps: describePod},
}

const cannotPull = "its image cannot be pulled"

func troubleOf(pod *evidence.Pod) startTrouble {
	text := pod.Trouble.String()
	return startTroubles[slices.IndexFunc(startTroubles, func(t startTrouble) bool { return phrases.ContainsAny(text, t.words...) })]
}

func otherImage(j podJob, pod *evidence.Pod) fix.Steps {
	key := spark.PodKey(pod.Role(), "container.image")
	if j.conf.Lacks(key) {
		key = spark.KeyPodImage
	}
	login := fix.Set(spark.KeyPodImage+".pullSecrets", "<secret>")
	if j.Operator != nil && j.Operator.Fields != nil {
		login = fix.Action("Name its Secret in spec.imagePullSecrets.")
	}
	return fix.Join(
		fix.Intro("Name an image that exists, with its registry and its tag:", fix.Set(key, "<image>")),
		fix.Intro("If the name is right, and the registry wants a login:", login))
}

func describePod(j podJob, pod *evidence.Pod) fix.Steps {
	events := fix.Command(j.kubectl() + "get events --field-selector " + safetext.ShellWord("involvedObject.name="+pod.Name))
	return fix.Intro("Mend what the line above names. The pod's events have the rest:", events)
}

func stoppedPods(job podJob) (found []Finding) {
	groups := groupPods(job.pods, func(pod *evidence.Pod) string {
		if pod.Trouble.Reason == "" || !job.matters(pod) {
			return ""
		}
		trouble := troubleOf(pod)
		// How long a pod that is gone was held up is not known.
		if pod.Phase == evidence.PodStarting && pod.Waited < trouble.after && (job.State.Active() || trouble.after > waitTime) {
			return ""
		}
		return trouble.what
	})
	for _, group := range groups {
		pod := group[0]
		trouble := troubleOf(pod)
		severity := Error
		if job.othersRun(pod) {
			severity = Warning
		}
		message := group.subject() + " cannot start: " + trouble.what
		if trouble.what == cannotPull && pod.Image != "" {
			message = group.subject() + " cannot start: the image " + pod.Image + " cannot be pulled"
		}
		fact := evidence.Fact{Text: pod.Trouble.String(), Origin: pod.Origin}
		found = append(found, newFinding(severity, message, trouble.steps(job, pod), fact)...)
	}
	return append(found, refusedPod(job)...)
}

// refusedPod is for a refusal by anything but a quota.
func refusedPod(job podJob) []Finding {
	_, why, _ := strings.Cut(job.refusal.Text, " is forbidden: ")
	role := job.refusedRole()
	message := "Kubernetes refuses to make the " + role + "'s pod: " + human.Shorten(strings.TrimSuffix(why, "."), causeInMessage)
	steps := fix.Action("Change what the line above names in the job or its pod template, or ask the cluster's administrator to allow it.")
	switch {
	case why == "", isOfQuota(why), job.succeeded, strings.HasPrefix(why, "User ") && !job.contextFailed:
		return nil
	case strings.HasPrefix(why, "User "):
		message = "The driver's account may not manage pods, and so cannot start executors"
		steps = fix.Intro("Run it under one that may:",
			fix.Command(job.kubectl()+"create serviceaccount spark"),
			fix.Command(job.kubectl()+"create rolebinding spark --clusterrole=edit --serviceaccount="+job.namespace()+":spark"),
			fix.Set(spark.KeyDriverAccount, "spark").Optional())
	case strings.Contains(why, "RuntimeClass"):
		steps = fix.Intro("Remove "+job.podField(role, "runtimeClassName")+", or name one of these:", fix.Command("kubectl get runtimeclasses"))
	case strings.Contains(why, " usage per "):
		steps = fix.Intro("Keep its memory with the overhead, its cores and its GPUs within the namespace's limits:", fix.Command(job.kubectl()+"describe limitrange"))
	}
	return newFinding(Error, message, steps, job.refusal)
}
