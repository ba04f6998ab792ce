package kubernetes

import "time"

// These have the fields of Kubernetes' objects that are read, under their own names. Their text is as the server sent
// it, and must be cleaned before it enters the evidence.

// The labels that Spark puts on pods.
const (
	LabelAppID      = "spark-app-selector"
	LabelAppName    = "spark-app-name"
	LabelRole       = "spark-role"
	LabelExecutorID = "spark-exec-id"
)

// The values of LabelRole.
const (
	RoleDriver   = "driver"
	RoleExecutor = "executor"
)

// The phases of a pod.
const (
	PodPending   = "Pending"
	PodRunning   = "Running"
	PodSucceeded = "Succeeded"
	PodFailed    = "Failed"
)

// Metadata is what every object has.
type Metadata struct {
	Name, Namespace, UID                 string
	Labels                               map[string]string
	CreationTimestamp, DeletionTimestamp time.Time
	DeletionGracePeriodSeconds           int
	OwnerReferences                      []Reference
}

// Reference names another object.
type Reference struct{ Kind, Name, UID string }

// Quantities are amounts by the name of their resource, as in "memory": "4Gi".
type Quantities map[string]string

// Pod is a pod.
type Pod struct {
	Metadata Metadata
	Spec     PodSpec
	Status   PodStatus
}

// PodSpec is what a pod asks for.
type PodSpec struct {
	NodeName                   string
	NodeSelector               map[string]string
	Tolerations                []Toleration
	Containers, InitContainers []Container
	Volumes                    []Volume
	// Overhead is what its runtime class takes on top of its containers.
	Overhead Quantities
	Affinity struct{ NodeAffinity NodeAffinity }
}

// NodeAffinity has the terms of which a node must match one.
type NodeAffinity struct {
	Required struct {
		NodeSelectorTerms []struct{ MatchExpressions, MatchFields []Requirement }
	} `json:"requiredDuringSchedulingIgnoredDuringExecution"`
}

// Requirement is one condition on a node.
type Requirement struct {
	Key, Operator string
	Values        []string
}

// Toleration lets a pod onto nodes with a taint.
type Toleration struct{ Key, Operator, Value, Effect string }

// Container is one of a pod's.
type Container struct {
	Name, Image  string
	Env          []struct{ Name, Value string }
	Ports        []Port
	Resources    struct{ Requests Quantities }
	VolumeMounts []struct{ Name, MountPath string }
	// RestartPolicy is Always for a sidecar among the containers that start first.
	RestartPolicy string
}

// Port is a container's.
type Port struct {
	Name          string
	ContainerPort int
}

// Volume is one of a pod's. Of its sources, at most one is set.
type Volume struct {
	Name                  string
	ConfigMap             *struct{ Name string }
	PersistentVolumeClaim *struct{ ClaimName string }
	EmptyDir              *struct{}
}

// PodStatus is what became of a pod.
type PodStatus struct {
	Phase, Reason, Message                   string
	HostIP                                   string
	Conditions                               []Condition
	ContainerStatuses, InitContainerStatuses []ContainerStatus
}

// Condition is a pod's or a node's.
type Condition struct {
	Type, Status, Reason, Message string
	LastTransitionTime            time.Time
}

// ContainerStatus is what became of a container.
type ContainerStatus struct {
	Name  string
	State ContainerState
}

// ContainerState has at most one of its fields set.
type ContainerState struct {
	Waiting    *struct{ Reason, Message string }
	Running    *struct{ StartedAt time.Time }
	Terminated *Termination
}

// Termination is how a container ended.
type Termination struct {
	ExitCode              int
	Reason, Message       string
	StartedAt, FinishedAt time.Time
}

// Node is a node.
type Node struct {
	Metadata Metadata
	Spec     struct {
		Unschedulable bool
		ProviderID    string
		Taints        []Taint
	}
	Status struct {
		Allocatable Quantities
		Conditions  []Condition
	}
}

// Taint keeps pods off a node.
type Taint struct{ Key, Value, Effect string }

// Event is something that happened to an object. The scheduler sets only EventTime, and the kubelet only LastTimestamp.
type Event struct {
	Metadata                 Metadata
	InvolvedObject           Reference
	Reason, Message          string
	EventTime, LastTimestamp time.Time
	// Series has the latest repeat of an event that has an EventTime.
	Series struct{ LastObservedTime time.Time }
	// Either of these names who reported it.
	Source             struct{ Component string }
	ReportingComponent string
}

// ConfigMap is a set of files.
type ConfigMap struct{ Data map[string]string }

// ResourceQuota limits what the pods of a namespace may ask for together.
type ResourceQuota struct {
	Metadata Metadata
	Status   struct{ Hard, Used Quantities }
}

// SparkContainer returns the container that runs Spark, which is zero for a pod with none. Sidecars may come before
// it. A pod template may rename it, but Spark always gives it the application's id.
func (p *Pod) SparkContainer() Container {
	for _, container := range p.Spec.Containers {
		if container.Name == "spark-kubernetes-driver" || container.Name == "spark-kubernetes-executor" || container.Getenv("SPARK_APPLICATION_ID") != "" {
			return container
		}
	}
	if len(p.Spec.Containers) == 0 {
		return Container{}
	}
	return p.Spec.Containers[0]
}

// SparkStatus returns the status of the SparkContainer, which is zero until the pod has a node.
func (p *Pod) SparkStatus() ContainerStatus {
	name := p.SparkContainer().Name
	for _, status := range p.Status.ContainerStatuses {
		if status.Name == name {
			return status
		}
	}
	return ContainerStatus{}
}

// Getenv returns a variable's value, or "" if it is not set or comes from another object.
func (c Container) Getenv(name string) string {
	for _, variable := range c.Env {
		if variable.Name == name {
			return variable.Value
		}
	}
	return ""
}
