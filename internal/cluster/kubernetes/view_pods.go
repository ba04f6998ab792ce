package kubernetes

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

const (
	labelProfile = "spark-exec-resourceprofile-id"
	// maxMessage is for Karpenter, which lists every type of machine that it has weighed.
	maxMessage = 600
)

// missingSecret has a Secret's name, which would be masked as its value.
var missingSecret = lazy.Regexp(`secrets? ("[a-z0-9.-]+") not found`)

func cleanMessage(text string) string {
	text = missingSecret().ReplaceAllString(text, "$1 not found among the Secrets")
	return human.Shorten(safetext.Clean(strings.Join(strings.Fields(text), " ")), maxMessage)
}

func newStatus(reason, message string) evidence.PodStatus {
	return evidence.PodStatus{Reason: safetext.Clean(reason), Message: cleanMessage(message)}
}

func (q Quantities) parse() evidence.Resources {
	amounts := evidence.Resources{}
	for name, text := range q {
		amounts[safetext.Clean(name)] = spark.ParseQuantity(text)
	}
	return amounts
}

// request follows the scheduler's sum. Containers that start first count only while they run, unless they are sidecars.
func (p *Pod) request() evidence.Resources {
	sum := p.Spec.Overhead.parse()
	peak := evidence.Resources{}
	for i, container := range slices.Concat(p.Spec.InitContainers, p.Spec.Containers) {
		staysOn := i >= len(p.Spec.InitContainers) || container.RestartPolicy == "Always"
		for name, amount := range container.Resources.Requests.parse() {
			peak[name] = max(peak[name], sum[name]+amount)
			if staysOn {
				sum[name] += amount
			}
		}
	}
	maps.Copy(sum, peak)
	return sum
}

func (p *Pod) holdsRoom() bool {
	return p.Spec.NodeName != "" && p.Status.Phase != PodSucceeded && p.Status.Phase != PodFailed
}

func (p *Pod) condition(kind string) Condition {
	for _, condition := range p.Status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return Condition{}
}

func (r *reading) pod(p *Pod) *evidence.Pod {
	name := safetext.Clean(p.Metadata.Name)
	pod := &evidence.Pod{
		Name:        name,
		Executor:    executorOf(p),
		Node:        safetext.Clean(p.Spec.NodeName),
		NodeAddress: safetext.Clean(p.Status.HostIP),
		Request:     p.request(),
		Image:       safetext.Clean(p.SparkContainer().Image),
		Selector:    cleanLabels(p.Spec.NodeSelector),
		Affinity:    p.affinity(),
		Origin:      evidence.Origin{Source: "pod " + name},
	}
	pod.Profile, _ = strconv.Atoi(p.Metadata.Labels[labelProfile])
	for _, t := range p.Spec.Tolerations {
		taint := evidence.Taint{Key: t.Key, Value: t.Value, Effect: t.Effect}
		pod.Tolerations = append(pod.Tolerations, evidence.Toleration{Taint: taint, AnyValue: t.Operator == "Exists"})
	}
	// A name can have been an earlier pod's too.
	events := slices.DeleteFunc(slices.Clone(r.events[p.Metadata.Name]), func(e Event) bool {
		return e.InvolvedObject.UID != "" && e.InvolvedObject.UID != p.Metadata.UID
	})
	scheduled := p.condition("PodScheduled")
	state := p.SparkStatus().State
	switch {
	case sparkHasEnded(p):
		pod.Phase = evidence.PodEnded
		noteEnd(pod, p)
	case p.Spec.NodeName == "":
		noteScheduling(pod, events)
		pod.Waited = r.since(p.Metadata.CreationTimestamp)
		pod.Unschedulable = cmp.Or(schedulersWords(scheduled.Message), pod.Unschedulable)
	case p.Status.Phase == PodPending || state.Waiting != nil:
		pod.Phase = evidence.PodStarting
		pod.Waited = r.since(cmp.Or(scheduled.LastTransitionTime, p.Metadata.CreationTimestamp))
		pod.Trouble = p.trouble(events)
	default:
		pod.Phase = evidence.PodRunning
	}
	return pod
}

func cleanLabels(labels map[string]string) map[string]string {
	cleaned := map[string]string{}
	for key, value := range labels {
		cleaned[safetext.Printable(key)] = safetext.Printable(value)
	}
	return cleaned
}

func (p *Pod) affinity() (alternatives [][]evidence.LabelRule) {
	for _, term := range p.Spec.Affinity.NodeAffinity.Required.NodeSelectorTerms {
		var rules []evidence.LabelRule
		for _, rule := range slices.Concat(term.MatchExpressions, term.MatchFields) {
			cleaned := evidence.LabelRule{Key: safetext.Printable(rule.Key), Operator: safetext.Printable(rule.Operator)}
			for _, value := range rule.Values {
				cleaned.Values = append(cleaned.Values, safetext.Printable(value))
			}
			rules = append(rules, cleaned)
		}
		alternatives = append(alternatives, rules)
	}
	return alternatives
}

// schedulersWords leaves out what it tried afterwards, which only repeats the count of nodes.
func schedulersWords(message string) string {
	for _, rest := range []string{" no new claims to deallocate", " preemption: "} {
		message, _, _ = strings.Cut(message, rest)
	}
	return cleanMessage(strings.TrimRight(message, ".,"))
}

func (e Event) latest() time.Time {
	return cmp.Or(e.Series.LastObservedTime, e.LastTimestamp, e.EventTime, e.Metadata.CreationTimestamp)
}

// noteScheduling takes the last words of the scheduler, and of the Cluster Autoscaler or Karpenter.
func noteScheduling(pod *evidence.Pod, events []Event) {
	for _, e := range events {
		ofKarpenter := cmp.Or(e.Source.Component, e.ReportingComponent) == "karpenter"
		switch {
		case e.Reason == "TriggeredScaleUp", e.Reason == "Nominated":
			pod.ScaleUp = cleanMessage(e.Message)
			pod.NodeComing = true
		// A group that has just been grown to its limit is reported as full, while its new node is on its way.
		case e.Reason == "NotTriggerScaleUp" && pod.NodeComing && !strings.Contains(e.Message, "backoff"):
		case e.Reason == "NotTriggerScaleUp", e.Reason == "FailedScaleUp", e.Reason == "FailedScheduling" && ofKarpenter:
			pod.ScaleUp = cleanMessage(e.Message)
			pod.NodeComing = false
		case e.Reason == "FailedScheduling":
			pod.Unschedulable = schedulersWords(e.Message)
		}
	}
}

// trouble prefers a container's state, which lasts. Of volumes and sandboxes only the events tell.
func (p *Pod) trouble(events []Event) evidence.PodStatus {
	fromEvents := troubleIn(events)
	for _, status := range slices.Concat(p.Status.InitContainerStatuses, p.Status.ContainerStatuses) {
		waiting := status.State.Waiting
		switch {
		case waiting == nil, waiting.Reason == "", waiting.Reason == "ContainerCreating", waiting.Reason == "PodInitializing":
		// The state names only the image, and the event says why.
		case waiting.Reason == "ImagePullBackOff" && strings.HasPrefix(fromEvents.Message, "Failed to pull"):
			return evidence.PodStatus{Reason: waiting.Reason, Message: fromEvents.Message}
		default:
			return newStatus(waiting.Reason, waiting.Message)
		}
	}
	return fromEvents
}

// troubleIn is the latest failure to start that nothing later has made good.
func troubleIn(events []Event) (trouble evidence.PodStatus) {
	for _, e := range events {
		switch e.Reason {
		case "FailedMount", "FailedAttachVolume", "FailedCreatePodSandBox", "UnexpectedAdmissionError", "InspectFailed", "ErrImageNeverPull":
			trouble = newStatus(e.Reason, e.Message)
		case "Failed":
			if e.Message != "Error: ErrImagePull" && e.Message != "Error: ImagePullBackOff" {
				trouble = newStatus(e.Reason, e.Message)
			}
		// Volumes and the sandbox come before the image.
		case "Pulling":
			if trouble.Reason != "Failed" {
				trouble = evidence.PodStatus{}
			}
		case "Pulled":
			if trouble.Reason != "Failed" || strings.HasPrefix(trouble.Message, "Failed to pull") {
				trouble = evidence.PodStatus{}
			}
		case "Started", "SuccessfulAttachVolume":
			trouble = evidence.PodStatus{}
		}
	}
	return trouble
}

// noteEnd tells a pod that ran and failed from one that its node refused, or could not start.
func noteEnd(pod *evidence.Pod, p *Pod) {
	own := p.SparkStatus().State.Terminated
	switch status := newStatus(p.Status.Reason, p.Status.Message); {
	case status.Reason == "UnexpectedAdmissionError", strings.HasPrefix(status.Reason, "OutOf"):
		pod.Trouble = status
	case status.Reason != "":
		pod.End = status
	case own == nil:
		for _, init := range p.Status.InitContainerStatuses {
			if end := init.State.Terminated; end != nil && end.ExitCode != 0 {
				pod.Trouble = newStatus("Init:"+end.Reason, fmt.Sprintf("container %s exited with %d. %s", init.Name, end.ExitCode, end.Message))
			}
		}
	case own.Reason == "StartError", own.Reason == "ContainerCannotRun":
		pod.Trouble = newStatus(own.Reason, own.Message)
	case own.ExitCode != 0:
		pod.End = newStatus(own.Reason, "exit code "+strconv.Itoa(own.ExitCode))
	}
}

// gonePods are the executors' that have events, and were not listed. Those of other applications are among them.
func (r *reading) gonePods() (gone []*evidence.Pod) {
	listed := map[string]bool{}
	for i := range r.pods {
		listed[r.pods[i].Metadata.Name] = true
	}
	for _, name := range slices.Sorted(maps.Keys(r.events)) {
		if _, executor := spark.ParsePodName(name); executor != "" && !listed[name] {
			gone = append(gone, gonePod(safetext.Clean(name), executor, r.events[name]))
		}
	}
	return gone
}

func gonePod(name, executor string, events []Event) *evidence.Pod {
	pod := &evidence.Pod{
		Name:     name,
		Executor: executor,
		IsGone:   true,
		Trouble:  troubleIn(events),
		Origin:   evidence.Origin{Source: "events of pod " + name},
	}
	noteScheduling(pod, events)
	for _, e := range events {
		if _, node, found := strings.Cut(e.Message, " to "); found && e.Reason == "Scheduled" {
			pod.Node = safetext.Clean(node)
		}
	}
	switch {
	case pod.Trouble.Reason != "":
		pod.Phase = evidence.PodStarting
	case pod.Node != "", pod.Unschedulable == "":
		pod.Phase = evidence.PodEnded
	}
	return pod
}
