package spark

import (
	"strconv"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// Kubernetes' names for the resources that every pod has.
const (
	PodCPU    = "cpu"
	PodMemory = "memory"
)

// Settings of Spark on Kubernetes.
const (
	KeyPodImage      = "spark.kubernetes.container.image"
	KeyDriverAccount = "spark.kubernetes.authenticate.driver.serviceAccountName"
	KeyPodPrefix     = "spark.kubernetes.executor.podNamePrefix"
)

// LabelMark is the label by which `gpudoctor run` finds the driver's pod of its job, and KeyPodMark the setting that gives it.
const (
	LabelMark  = "gpudoctor-run"
	KeyPodMark = "spark.kubernetes.driver.label." + LabelMark
)

// PodKey is a setting for the pods of a role, which is "driver" or "executor".
func PodKey(role, name string) string { return "spark.kubernetes." + role + "." + name }

var (
	quantity      = lazy.Regexp(`^(\d*\.?\d+(?:[eE][+-]?\d{1,2})?)([a-zA-Z]*)$`)
	quantityUnits = map[string]float64{
		"n": 1e-9, "u": 1e-6, "m": 1e-3, "": 1, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "P": 1e15, "E": 1e18,
		"Ki": 1 << 10, "Mi": 1 << 20, "Gi": 1 << 30, "Ti": 1 << 40, "Pi": 1 << 50, "Ei": 1 << 60,
	}
	executorPod = lazy.Regexp(`^(.+)-exec-(\d+)$`)
)

// ParseQuantity reads an amount as Kubernetes writes it, such as 3500m or 4Gi. It is 0 for anything else.
func ParseQuantity(text string) float64 {
	m := quantity().FindStringSubmatch(strings.TrimSpace(text))
	if m == nil {
		return 0
	}
	number, _ := strconv.ParseFloat(m[1], 64)
	return number * quantityUnits[m[2]]
}

// ParsePodName takes apart the name that Spark gives an executor's pod. Both are "" for any other name.
func ParsePodName(name string) (prefix, executor string) {
	m := executorPod().FindStringSubmatch(name)
	if m == nil {
		return "", ""
	}
	return m[1], m[2]
}

// Operator is a program that submits a SparkApplication. The zero Operator stands for spark-submit.
type Operator struct {
	// PodLabel is on its pods, with the name of their SparkApplication.
	PodLabel string
	// PodSpec is the path to a pod's own fields, with %s for its role.
	PodSpec string
	// Fields are the paths that win over the same settings in sparkConf.
	Fields map[string]string
	// GPUField is the path with which it gives executors GPUs by itself, if it has one.
	GPUField string
}

// The PodLabel of each operator.
const (
	LabelKubeflowApp = "sparkoperator.k8s.io/app-name"
	LabelApacheApp   = "spark.operator/spark-app-name"
)

// Operators are Kubeflow's and Apache's.
var Operators = []*Operator{
	{
		PodLabel: LabelKubeflowApp,
		PodSpec:  "spec.%s",
		GPUField: "spec.executor.gpu",
		Fields: map[string]string{
			KeyCores:                            "spec.executor.cores",
			KeyExecutorMemory:                   "spec.executor.memory",
			KeyOverhead:                         "spec.executor.memoryOverhead",
			KeyDriverMemory:                     "spec.driver.memory",
			KeyPodImage:                         "spec.image",
			KeyInstances:                        "spec.executor.instances",
			"spark.driver.cores":                "spec.driver.cores",
			"spark.driver.memoryOverhead":       "spec.driver.memoryOverhead",
			PodKey("driver", "container.image"): "spec.driver.image",
			PodKey("driver", "request.cores"):   "spec.driver.coreRequest",
			PodKey("driver", "limit.cores"):     "spec.driver.coreLimit",

			KeyDriverAccount:                      "spec.driver.serviceAccount",
			PodKey("executor", "container.image"): "spec.executor.image",
			PodKey("executor", "request.cores"):   "spec.executor.coreRequest",
			PodKey("executor", "limit.cores"):     "spec.executor.coreLimit",
		},
	},
	{PodLabel: LabelApacheApp, PodSpec: "spec.%sSpec.podTemplateSpec.spec"},
}

// OperatorOf returns the one that puts a label on its pods, or nil.
func OperatorOf(podLabel string) *Operator {
	for _, operator := range Operators {
		if operator.PodLabel == podLabel {
			return operator
		}
	}
	return nil
}

// GPUNodeLabels are how the GPU Operator, Node Feature Discovery and the clouds mark a node that has an NVIDIA card.
var GPUNodeLabels = []string{
	"nvidia.com/gpu.present", "feature.node.kubernetes.io/pci-10de.present", "cloud.google.com/gke-accelerator",
	"k8s.amazonaws.com/accelerator", "karpenter.k8s.aws/instance-gpu-count", "kubernetes.azure.com/accelerator",
}

// IsPassingTaint reports whether Kubernetes or an autoscaler sets a taint for a node's state, which no pod should tolerate.
func IsPassingTaint(key string) bool {
	for _, prefix := range []string{"node.kubernetes.io/", "node.cloudprovider.", "karpenter.sh/", "ToBeDeletedByClusterAutoscaler"} {
		if strings.HasPrefix(key, prefix) {
			return true
		}
	}
	return strings.HasSuffix(key, "not-ready")
}
