package spark

import (
	"maps"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// Platform is what a service puts under the settings that its user writes. The zero Platform adds nothing.
type Platform struct {
	Service Service
	// Defaults are the values that are known, and Supplies the keys that it may set to a value that is not.
	Defaults map[string]string
	Supplies []string
	// HasJar says that the plugin's jar may be on every node with no setting that names it.
	HasJar bool
	// DiscoveryScript is the one that its nodes have.
	DiscoveryScript string
}

// With returns the platform with one more default.
func (p Platform) With(key, value string) Platform {
	defaults := map[string]string{}
	maps.Copy(defaults, p.Defaults)
	defaults[key] = value
	p.Defaults = defaults
	return p
}

// WithJar returns the platform with the plugin's jar installed.
func (p Platform) WithJar() Platform {
	p.HasJar = true
	return p
}

const nodesDiscoveryScript = "/usr/lib/spark/scripts/gpu/getGpusResources.sh"

var (
	keyExecutorGPUs = ExecutorResourceKey("gpu", "amount")
	keyDiscovery    = ExecutorResourceKey("gpu", "discoveryScript")

	// Every service sizes executors for its nodes.
	sizingKeys = []string{KeyCores, KeyExecutorMemory, KeyInstances, KeyDriverClassPath, KeyExecutorClassPath}
	gpuKeys    = []string{keyExecutorGPUs, keyDiscovery, TaskAmountKey("gpu")}
)

// The platforms, as their vendors' and NVIDIA's guides describe them.
var (
	// OnDatabricks schedules a node's GPUs by itself. The jar comes from an init script.
	OnDatabricks = Platform{Service: Databricks, Supplies: slices.Concat(sizingKeys, gpuKeys), HasJar: true}

	// OnEMR is a cluster on EC2. enableSparkRapids installs the jar and the script, and sets none of Spark's keys for them.
	OnEMR = Platform{
		Service:         EMR,
		Defaults:        map[string]string{"spark.master": "yarn", YARN.OverheadFactorKey: "0.1875"},
		Supplies:        sizingKeys,
		DiscoveryScript: nodesDiscoveryScript,
	}
	// OnEMRUnseen is such a cluster whose own settings were not read.
	OnEMRUnseen = withUnseenCluster(OnEMR)
	// OnEMRContainers is EMR on EKS or EMR Serverless, where the release's image may have the jar and name a script.
	OnEMRContainers = Platform{Service: EMR, Supplies: slices.Concat(sizingKeys, []string{keyDiscovery}), HasJar: true}

	// OnDataproc is a cluster with a stock image and no initialization action.
	OnDataproc = Platform{Service: Dataproc, Defaults: map[string]string{"spark.master": "yarn"}, Supplies: sizingKeys}
	// OnDataprocUnseen is a cluster whose image or initialization actions may have set GPUs up.
	OnDataprocUnseen = withUnseenCluster(OnDataproc)
	// OnDataprocRAPIDS is one with Google's initialization action for the plugin, whose task amount differs by version.
	OnDataprocRAPIDS = withPlugin(OnDataprocUnseen).With(keyDiscovery, nodesDiscoveryScript)
	// OnDataprocServerless is a batch or a session, and OnDataprocServerlessGPU one that sets KeyDataprocAccelerator.
	OnDataprocServerless    = Platform{Service: Dataproc, Supplies: sizingKeys}
	OnDataprocServerlessGPU = withPlugin(Platform{Service: Dataproc, Supplies: slices.Concat(sizingKeys, gpuKeys, []string{KeyOverhead})})

	// Platforms are those that a user can name.
	Platforms = map[string]Platform{"databricks": OnDatabricks, "emr": OnEMRUnseen, "dataproc": OnDataprocUnseen, "none": {}}
)

// KeyDataprocAccelerator gives the executors of a serverless batch a GPU.
const KeyDataprocAccelerator = "spark.dataproc.executor.resource.accelerator.type"

func withUnseenCluster(p Platform) Platform {
	p.Supplies = slices.Concat(p.Supplies, gpuKeys, []string{"spark.plugins", KeyOverhead})
	p.DiscoveryScript = nodesDiscoveryScript
	return p.WithJar()
}

func withPlugin(p Platform) Platform {
	return p.With("spark.plugins", "com.nvidia.spark.SQLPlugin").With(keyExecutorGPUs, "1").WithJar()
}

var (
	oneGPUNode = lazy.Regexp(`^(?:g(?:4dn|5|6e?)\.(?:|2|4|8|16)xlarge|p3\.2xlarge|g2-standard-(?:4|8|12|16|32)|a2-\w+gpu-1g` +
		`|Standard_(?:NC(?:4|8|16)as_T4_v3|NC6s_v3|NC24ads_A100_v4|NV36adm?s_A10_v5))$`)
	severalGPUsNode = lazy.Regexp(`^(?:g(?:4dn|5|6e?)\.(?:12|24|48)xlarge|p3\.(?:8|16)xlarge|p4de?\.24xlarge|p5\.48xlarge|g2-standard-(?:24|48|96)` +
		`|a2-\w+gpu-(?:2|4|8|16)g|Standard_(?:NC64as_T4_v3|NC(?:12|24)s_v3|NC(?:48|96)ads_A100_v4|NV72ads_A10_v5))$`)
)

// HasOneGPU and HasSeveralGPUs are both false for a cloud's node type that is not known.
func HasOneGPU(nodeType string) bool { return oneGPUNode().MatchString(nodeType) }

// HasSeveralGPUs is the counterpart of HasOneGPU.
func HasSeveralGPUs(nodeType string) bool { return severalGPUsNode().MatchString(nodeType) }

// databricksReleases has a release of the plugin for each runtime that its download pages have listed.
var databricksReleases = map[string]string{
	"10.4": "23.12.1", "11.3": "25.04.0", "12.2": "25.04.0", "13.3": "25.04.0", "14.3": newestRelease, "17.3": newestRelease,
}

// DatabricksJar returns the Scala version and the plugin's release for a runtime such as 13.3.x-gpu-ml-scala2.12. The
// release is "" if none is known to support it.
func DatabricksJar(runtime string) (scala, release string) {
	number, _, _ := strings.Cut(runtime, ".x")
	_, scala, _ = strings.Cut(runtime, "-scala")
	return scala, databricksReleases[number]
}

// dataprocSpark has the Spark of each image. Its patch version rises with the image's own.
var dataprocSpark = map[string]string{"2.0": "3.1.3", "2.1": "3.3.2", "2.2": "3.5.3", "2.3": "3.5.3"}

// OfDataprocImage returns the likely version of Spark on an image such as 2.2-debian12, or "".
func OfDataprocImage(image string) string { return dataprocSpark[image[:min(len(image), 3)]] }
