package kubernetes

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// ownMachines start the provider ids of clusters that make no nodes.
var ownMachines = []string{"", "kind", "k3s", "rke2", "k0s"}

// workers are the nodes or, where those were not read, the ones that the pods are on.
func (r *reading) workers() []*evidence.Worker {
	byName := map[string]*evidence.Worker{}
	for i := range r.nodes {
		byName[r.nodes[i].Metadata.Name] = r.worker(&r.nodes[i])
	}
	pods := r.pods
	if r.found.HasAllPods {
		pods = r.allPods
	}
	for i := range pods {
		pod := &pods[i]
		if !pod.holdsRoom() {
			continue
		}
		request := pod.request()
		if byName[pod.Spec.NodeName] == nil && !r.found.HasNodes && len(request.GPUNames()) > 0 {
			name := safetext.Clean(pod.Spec.NodeName)
			byName[pod.Spec.NodeName] = &evidence.Worker{ID: name, Host: name, Alive: true, Origin: r.origin}
			// Only the names of its GPUs are known.
			byName[pod.Spec.NodeName].Total.GPUs = map[string]int{request.GPUNames()[0]: 0}
		}
		if w := byName[pod.Spec.NodeName]; w != nil {
			reserve(w, pod, request)
		}
	}
	workers := slices.SortedFunc(maps.Values(byName), func(a, b *evidence.Worker) int { return cmp.Compare(a.ID, b.ID) })
	for _, w := range workers {
		if w.Node != nil {
			w.Free = w.Node.Free.Capacity()
		}
	}
	return workers
}

func (r *reading) worker(n *Node) *evidence.Worker {
	name := safetext.Clean(n.Metadata.Name)
	provider, _, _ := strings.Cut(n.Spec.ProviderID, ":")
	node := &evidence.ClusterNode{
		Labels:      cleanLabels(n.Metadata.Labels),
		Allocatable: n.Status.Allocatable.parse(),
		InCloud:     !slices.Contains(ownMachines, provider),
		Age:         r.since(n.Metadata.CreationTimestamp),
	}
	// An affinity's matchFields name the node by this.
	node.Labels["metadata.name"] = name
	if r.found.HasAllPods {
		node.Free = maps.Clone(node.Allocatable)
	}
	for _, t := range n.Spec.Taints {
		if t.Effect != "PreferNoSchedule" {
			node.Taints = append(node.Taints, evidence.Taint{Key: safetext.Printable(t.Key), Value: safetext.Printable(t.Value), Effect: safetext.Printable(t.Effect)})
		}
	}
	isReady := slices.ContainsFunc(n.Status.Conditions, func(c Condition) bool { return c.Type == "Ready" && c.Status == "True" })
	return &evidence.Worker{
		ID:     name,
		Host:   name,
		Alive:  isReady && !n.Spec.Unschedulable,
		Total:  node.Allocatable.Capacity(),
		Node:   node,
		Origin: evidence.Origin{Source: "node " + name},
	}
}

// reserve takes a pod's request out of its node's room.
func reserve(w *evidence.Worker, pod *Pod, request evidence.Resources) {
	if w.Node != nil && w.Node.Free != nil {
		for name, amount := range request {
			w.Node.Free[name] = max(w.Node.Free[name]-amount, 0)
		}
	}
	gpus := request.Capacity().GPUCount()
	if gpus == 0 {
		return
	}
	holding := evidence.Holding{Pod: safetext.Clean(pod.Metadata.Namespace + "/" + pod.Metadata.Name), GPUs: gpus}
	if id := pod.Metadata.Labels[LabelAppID]; id != "" {
		holding.App = safetext.Clean(id)
		holding.Executor = executorOf(pod)
	}
	w.Holdings = append(w.Holdings, holding)
}
