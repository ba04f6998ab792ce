package yarn

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/gpudoctor/gpudoctor/internal/cluster"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/httpclient"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

type resources struct {
	Memory, VCores       int
	ResourceInformations struct{ ResourceInformation []resource }
}

type resource struct {
	Name  string
	Value int
}

func (r *resources) capacity() evidence.Capacity {
	c := evidence.Capacity{Cores: r.VCores, MemoryMB: r.Memory, GPUs: map[string]int{}}
	for _, resource := range r.ResourceInformations.ResourceInformation {
		if resource.Value > 0 && evidence.IsGPUResource(resource.Name) {
			c.GPUs[safetext.Clean(resource.Name)] = resource.Value
		}
	}
	return c
}

// plus adds by name. An amount may be negative, as what is available is on a node that has shrunk.
func (r *resources) plus(other *resources) *resources {
	var amounts []resource
	for _, next := range slices.Concat(r.ResourceInformations.ResourceInformation, other.ResourceInformations.ResourceInformation) {
		if i := slices.IndexFunc(amounts, func(known resource) bool { return known.Name == next.Name }); i >= 0 {
			amounts[i].Value += next.Value
		} else {
			amounts = append(amounts, next)
		}
	}
	sum := &resources{Memory: r.Memory + other.Memory, VCores: r.VCores + other.VCores}
	sum.ResourceInformations.ResourceInformation = amounts
	return sum
}

type nodeData struct {
	ID, NodeHostName, State string
	// TotalResource came with Hadoop 3.3.
	TotalResource, UsedResource, AvailableResource *resources
	// The oldest releases have only these, and know no GPUs.
	UsedMemoryMB, AvailMemoryMB, UsedVirtualCores, AvailableVirtualCores int
}

func (n *nodeData) available() *resources {
	return cmp.Or(n.AvailableResource, &resources{Memory: n.AvailMemoryMB, VCores: n.AvailableVirtualCores})
}

func (n *nodeData) total() *resources {
	if n.TotalResource != nil {
		return n.TotalResource
	}
	used := cmp.Or(n.UsedResource, &resources{Memory: n.UsedMemoryMB, VCores: n.UsedVirtualCores})
	return used.plus(n.available())
}

// nodes returns a cluster with no application, even beside an error.
func (rm *resourceManager) nodes(ctx context.Context) (*evidence.Cluster, error) {
	var reply struct{ Nodes struct{ Node []nodeData } }
	err := rm.get(ctx, "/nodes", &reply)
	origin := evidence.Origin{Source: rm.base}
	whole := &evidence.Cluster{
		Manager: spark.YARN,
		Origin:  origin,
		Sources: []evidence.Source{{Name: rm.base, Kind: evidence.ClusterManager, Status: evidence.Complete}},
	}
	if err != nil {
		whole.Sources[0] = evidence.FailedSource(rm.base+"/ws/v1/cluster/nodes", evidence.ClusterManager, err)
	}
	for _, node := range reply.Nodes.Node {
		total := node.total()
		for _, resource := range total.ResourceInformations.ResourceInformation {
			if name := safetext.Clean(resource.Name); !slices.Contains(whole.Types, name) {
				whole.Types = append(whole.Types, name)
			}
		}
		whole.Workers = append(whole.Workers, &evidence.Worker{
			ID:     safetext.Clean(node.ID),
			Host:   safetext.Clean(node.NodeHostName),
			Alive:  node.State == "RUNNING",
			Total:  total.capacity(),
			Free:   node.available().capacity(),
			Origin: origin,
		})
	}
	slices.SortFunc(whole.Workers, func(a, b *evidence.Worker) int { return cmp.Compare(a.ID, b.ID) })
	return whole, err
}

var logPage = lazy.Regexp(`^(https?://[^/]+)/node/containerlogs/(container_\w+)`)

// fetchLog reads from a NodeManager's REST API what its page of a container's logs shows.
func fetchLog(ctx context.Context, client *httpclient.Client, request cluster.LogRequest) (text, folder string, err error) {
	m := logPage().FindStringSubmatch(request.Page)
	if m == nil {
		return "", "", cluster.ErrOtherPage
	}
	node := m[1]
	container := m[2]
	size := request.Size
	if request.Tail {
		size = -size
	}
	text, _, err = client.Page(ctx, fmt.Sprintf("%s/ws/v1/node/containers/%s/logs/stderr?size=%d", node, container, size))
	return text, container, err
}
