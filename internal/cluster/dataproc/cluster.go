package dataproc

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/cluster"
	"github.com/gpudoctor/gpudoctor/internal/cluster/managed"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

type clusterRecord struct {
	ClusterUUID string
	Config      struct {
		TempBucket                                        string
		MasterConfig, WorkerConfig, SecondaryWorkerConfig *instanceGroup
		SoftwareConfig                                    struct {
			ImageVersion string
			Properties   map[string]string
		}
		InitializationActions []struct{ ExecutableFile string }
	}
}

type instanceGroup struct {
	MachineTypeURI, ImageURI string
	Accelerators             []struct {
		AcceleratorTypeURI string
		AcceleratorCount   int
	}
}

var errDeleted = errors.New("the cluster has been deleted")

// clusterOf fails with errDeleted also where a newer cluster has taken the name.
func (s *scope) clusterOf(ctx context.Context, w *workload) (*clusterRecord, error) {
	key := w.clusterName + "/" + w.uuid
	known, ok := s.clusters.Load(key)
	if !ok {
		record, err := cluster.Once(s.access.Scan, s.clusterTarget(w.clusterName), func() (*clusterRecord, error) {
			record := &clusterRecord{}
			return record, s.get(ctx, "clusters", w.clusterName, nil, record)
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		known = record
		s.clusters.Store(key, record)
	}
	record := known.(*clusterRecord)
	if record.ClusterUUID == "" || record.ClusterUUID != w.uuid {
		return nil, errDeleted
	}
	return record, nil
}

// machine is that of the workers or, in a cluster of one node, of the master.
func (c *clusterRecord) machine() evidence.Machine {
	var workers []evidence.Machine
	for _, group := range []*instanceGroup{c.Config.WorkerConfig, c.Config.SecondaryWorkerConfig} {
		if group != nil && group.MachineTypeURI != "" {
			workers = append(workers, group.machine())
		}
	}
	if master := c.Config.MasterConfig; master != nil && c.Config.WorkerConfig == nil && workers == nil {
		return master.machine()
	}
	return managed.OneMachine(workers)
}

func (g *instanceGroup) machine() evidence.Machine {
	m := managed.Machine(path.Base(g.MachineTypeURI))
	if m.GPUs == 0 && len(g.Accelerators) == 1 {
		model := path.Base(g.Accelerators[0].AcceleratorTypeURI)
		m.GPUs = max(g.Accelerators[0].AcceleratorCount, 0)
		m.GPUMemoryMB = spark.AcceleratorMemory(model)
		m.Type += fmt.Sprintf(" with %d %s", m.GPUs, safetext.Clean(model))
	}
	return m
}

// document leaves out the properties of other programs, which hold their passwords.
func (c *clusterRecord) document(name string) cluster.Document {
	properties := map[string]string{}
	for key, value := range c.Config.SoftwareConfig.Properties {
		if strings.HasPrefix(key, "spark:") {
			properties[key] = value
		}
	}
	var actions []map[string]string
	for _, action := range c.Config.InitializationActions {
		actions = append(actions, map[string]string{"executableFile": action.ExecutableFile})
	}
	config := map[string]any{"softwareConfig": map[string]any{"imageVersion": c.Config.SoftwareConfig.ImageVersion, "properties": properties}}
	if actions != nil {
		config["initializationActions"] = actions
	}
	// Dataproc names the image of every cluster, and only one of the user's own may have more set up.
	if master := c.Config.MasterConfig; master != nil && master.ImageURI != "" && !strings.Contains(master.ImageURI, "projects/cloud-dataproc/") {
		config["masterConfig"] = map[string]string{"imageUri": master.ImageURI}
	}
	return managed.Document(name, config)
}

func (s *scope) clusterTarget(name string) string {
	return safetext.Clean(s.nameOf("clusters/" + name))
}

// Documents implements cluster.Configured.
func (s *scope) Documents(ctx context.Context) ([]cluster.Document, error) {
	if s.clusterName != "" {
		var record clusterRecord
		err := s.get(ctx, "clusters", s.clusterName, nil, &record)
		if errors.Is(err, fs.ErrNotExist) {
			err = errors.New("Dataproc has no such cluster; " + s.gcloud("clusters list") + " lists them")
		}
		return []cluster.Document{record.document(s.clusterTarget(s.clusterName))}, err
	}
	if s.id == "" {
		return nil, errors.New("a region has no configuration: add /JOB-ID, or /clusters/NAME")
	}
	w, err := s.sparkWorkload(ctx, s.id)
	if err != nil {
		return nil, err
	}
	job := &cluster.Job{}
	s.configure(ctx, job, w)
	return job.Documents, nil
}
