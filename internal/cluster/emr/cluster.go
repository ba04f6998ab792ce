package emr

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"

	"github.com/gpudoctor/gpudoctor/internal/cluster"
	"github.com/gpudoctor/gpudoctor/internal/cluster/managed"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
)

// description is a cluster with its machines.
type description struct {
	*types.Cluster
	groups []group
	// groupsErr is why there are no groups.
	groupsErr error
}

// group is an instance group, or one type of an instance fleet.
type group struct {
	isPrimary      bool
	machine        evidence.Machine
	configurations []types.Configuration
}

func newGroup(isPrimary bool, instanceType *string, configurations []types.Configuration) group {
	return group{isPrimary: isPrimary, machine: managed.Machine(aws.ToString(instanceType)), configurations: configurations}
}

func (s *scope) describe(ctx context.Context) (*description, error) {
	reply, err := s.api.DescribeCluster(ctx, &sdk.DescribeClusterInput{ClusterId: &s.clusterID})
	if err != nil {
		return nil, s.explain(err, "DescribeCluster", fmt.Sprintf("EMR has no cluster %s in %s; `aws emr list-clusters --region %[2]s` lists those of "+
			"the last two months. AWS_REGION names another region, and AWS_PROFILE another account", s.clusterID, s.region))
	}
	if reply.Cluster == nil || reply.Cluster.Status == nil {
		return nil, errors.New("EMR's answer describes no cluster")
	}
	d := &description{Cluster: reply.Cluster}
	if d.InstanceCollectionType == types.InstanceCollectionTypeInstanceFleet {
		d.groups, d.groupsErr = s.fleets(ctx)
	} else {
		d.groups, d.groupsErr = s.groups(ctx)
	}
	return d, nil
}

// groups reads one page, which holds the 50 that a cluster can have.
func (s *scope) groups(ctx context.Context) (groups []group, err error) {
	reply, err := s.api.ListInstanceGroups(ctx, &sdk.ListInstanceGroupsInput{ClusterId: &s.clusterID})
	if err != nil {
		return nil, s.explain(err, "ListInstanceGroups", "")
	}
	for _, g := range reply.InstanceGroups {
		groups = append(groups, newGroup(g.InstanceGroupType == types.InstanceGroupTypeMaster, g.InstanceType, g.Configurations))
	}
	return groups, nil
}

func (s *scope) fleets(ctx context.Context) (groups []group, err error) {
	reply, err := s.api.ListInstanceFleets(ctx, &sdk.ListInstanceFleetsInput{ClusterId: &s.clusterID})
	if err != nil {
		return nil, s.explain(err, "ListInstanceFleets", "")
	}
	for _, fleet := range reply.InstanceFleets {
		for _, specification := range fleet.InstanceTypeSpecifications {
			groups = append(groups, newGroup(fleet.InstanceFleetType == types.InstanceFleetTypeMaster, specification.InstanceType, specification.Configurations))
		}
	}
	return groups, nil
}

// machine is that of the workers or, in a cluster of one node, of the primary.
func (d *description) machine() evidence.Machine {
	hasWorkers := slices.ContainsFunc(d.groups, func(g group) bool { return !g.isPrimary })
	var workers []evidence.Machine
	for _, g := range d.groups {
		if !g.isPrimary || !hasWorkers {
			workers = append(workers, g.machine)
		}
	}
	return managed.OneMachine(workers)
}

func (d *description) hasEnded() bool { return strings.HasPrefix(string(d.Status.State), "TERMINAT") }

// classification is a types.Configuration as users write it.
type classification struct {
	Classification string
	Properties     map[string]string
}

// document has the settings in effect: Spark's on the primary node, where steps run, and YARN's on the nodes with GPUs.
// It leaves out the other classifications, which hold the passwords of other programs.
func (d *description) document(name string) cluster.Document {
	all := []classification{{Classification: "spark"}, {Classification: "spark-defaults"}, {Classification: "yarn-site"}}
	for i := range all {
		c := &all[i]
		c.Properties = map[string]string{}
		layers := slices.Clone(d.Configurations)
		for _, g := range d.groups {
			if g.isPrimary || g.machine.GPUs > 0 && c.Classification != "spark-defaults" {
				layers = append(layers, g.configurations...)
			}
		}
		for _, layer := range layers {
			if aws.ToString(layer.Classification) == c.Classification {
				maps.Copy(c.Properties, layer.Properties)
			}
		}
	}
	return managed.Document(name, all)
}

// Documents implements cluster.Configured.
func (s *scope) Documents(ctx context.Context) ([]cluster.Document, error) {
	d, err := s.description.Get(ctx)
	if err != nil {
		return nil, err
	}
	// A group can have settings of its own, so any could be wrongly called missing.
	if d.groupsErr != nil {
		return nil, d.groupsErr
	}
	documents := []cluster.Document{d.document(s.clusterName())}
	if s.stepID != "" {
		step, err := s.step(ctx, s.stepID)
		if err != nil {
			return nil, err
		}
		documents = append(documents, step.document(s.stepName(s.stepID)))
	}
	var job cluster.Job
	managed.Configure(s.access.Scan, &job, documents...)
	return job.Documents, nil
}
