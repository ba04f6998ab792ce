package databricks

import (
	"bytes"
	"cmp"
	"context"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/cluster"
	"github.com/gpudoctor/gpudoctor/internal/cluster/managed"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/sparkconf"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// newJob returns what a start of a cluster has but for its driver. Its first source is the cluster.
func (r *reader) newJob(ctx context.Context, app *application, withTextLogs bool) *cluster.Job {
	c := app.cluster
	source := evidence.Source{Name: safetext.Clean(scheme + c.ID), Kind: evidence.Configuration, Status: evidence.Complete}
	source.Notes = []string{c.describe()}
	if failure := c.failure(); failure != "" {
		source.Notes = append(source.Notes, failure)
	}
	job := &cluster.Job{ID: app.identity().ID, Sources: []evidence.Source{source}}
	job.Submission = evidence.Submission{Machine: r.node(ctx, c.NodeType), Origin: r.origin()}
	job.Submission.MachinesAreGone = c.State == "TERMINATED" || c.Context != "" && app.context != "" && app.context != c.Context
	if c.runtime() != "" {
		document := c.document(source.Name)
		job.Documents = []cluster.Document{document}
		// A shared cluster may have been edited since it last ran, and its settings would then be held against that run.
		if app.log == nil && (app.context == "" || c.Context == "" || app.context == c.Context) || app.runsNow() || c.Source == jobSource {
			job.Conf = confOf(document)
		}
	}
	r.addLogs(ctx, job, app, withTextLogs)
	return job
}

func (c *clusterInfo) describe() string {
	text := "runtime " + cmp.Or(c.runtime(), "unknown") + " on " + cmp.Or(safetext.Clean(c.NodeType), "nodes of an unknown type")
	if spark.IsPhoton(c.Engine, c.runtime()) {
		return text + ", with Photon"
	}
	return text + ", without Photon"
}

// document has only what lint needs. The rest of a cluster, such as its variables, may hold secrets.
func (c *clusterInfo) document(name string) cluster.Document {
	fields := map[string]any{"spark_version": c.runtime(), "node_type_id": c.NodeType, "is_single_node": c.SingleNode}
	if c.Engine != "" {
		fields["runtime_engine"] = c.Engine
	}
	if c.SparkConf != nil {
		fields["spark_conf"] = c.SparkConf
	}
	return managed.Document(name, fields)
}

// confOf is nil for a document that cannot be read, which lint reports.
func confOf(document cluster.Document) *evidence.Conf {
	file, err := sparkconf.ReadFile(document.Name, bytes.NewReader(document.Text))
	if err != nil || len(file.Jobs) == 0 {
		return nil
	}
	conf := sparkconf.Layers{file.Jobs[0]}.Conf()
	conf.IsNextStart = true
	return conf
}

// node has only the type where neither the workspace nor the table of machines knows that.
func (r *reader) node(ctx context.Context, nodeType string) evidence.Machine {
	if known, ok := r.nodes.Load(nodeType); ok {
		return known.(evidence.Machine)
	}
	type nodeTypes struct {
		Types []struct {
			ID       string  `json:"node_type_id"`
			Cores    float64 `json:"num_cores"`
			MemoryMB int     `json:"memory_mb"`
			GPUs     int     `json:"num_gpus"`
		} `json:"node_types"`
	}
	// Without the list, the table serves.
	reply, _ := cluster.Once(r.scan, scheme+"node types", func() (*nodeTypes, error) {
		reply := &nodeTypes{}
		return reply, r.api.Get(ctx, "2.1/clusters/list-node-types", nil, reply)
	})
	node := managed.Machine(nodeType)
	for _, listed := range reply.Types {
		if strings.EqualFold(listed.ID, nodeType) {
			node.Cores = int(listed.Cores)
			node.MemoryMB = listed.MemoryMB
			node.GPUs = listed.GPUs
		}
	}
	r.nodes.Store(nodeType, node)
	return node
}
