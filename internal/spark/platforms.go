package spark

import (
	"regexp"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// A platform is a cluster manager, and perhaps a vendor's service on top of it. The two vary apart: EMR runs on YARN or
// on Kubernetes, and Databricks on a standalone master or in local mode. Code asks a trait, and compares a manager by
// name only in a rule on that one's own mechanism, such as YARN's resource types.

// Manager is a cluster manager. The zero Manager stands for local mode, or for one that is not known.
type Manager struct {
	// Name is the one in reports, and Title the one in a sentence.
	Name, Title string

	// MasterPrefix starts a spark.master that is meant for it, and MasterPattern matches the start of a valid one.
	MasterPrefix, MasterPattern string
	// IDPrefix starts the ids of its applications, and IDPattern matches the rest.
	IDPrefix, IDPattern string
	// RandomIDs says that its ids do not sort by time.
	RandomIDs bool

	// DefaultCores is what an executor has with spark.executor.cores unset. 0 is all of its worker's.
	DefaultCores int
	// ReservesOverhead says that it is asked for an executor's memory overhead on top of the heap.
	ReservesOverhead bool
	// Container is its word for what holds an executor, and AlwaysEnforces says that no setting lets that outgrow its memory.
	Container      string
	AlwaysEnforces bool
	// OverheadFactorKey is its own setting for the overhead's share of the heap.
	OverheadFactorKey string
	// SizesByLanguage says that in cluster mode a job's language decides its overhead, and whether Python's memory is added.
	SizesByLanguage bool
	// MasterMemory is what an application's master takes on some node, and MemoryStep what a container is rounded up to, in MiB.
	MasterMemory, MemoryStep int
	// CoresHeldBack is how many of a node's cores no executor can ask for.
	CoresHeldBack int
	// CoreRequestKey and CoreLimitKey give an executor a share of the processor other than its number of cores.
	CoreRequestKey, CoreLimitKey string
	// LimitsByCores says that it goes by spark.cores.max, and pays no heed to spark.executor.instances.
	LimitsByCores bool
	// MayAddNodes says that its clusters often bring up a node only once an executor asks for one.
	MayAddNodes bool

	// WorkersAssignGPUs says that a worker discovers its host's GPUs and hands out their addresses, which thus tell
	// them apart. Elsewhere each executor discovers its own, and sees it as 0.
	WorkersAssignGPUs bool
	// HidesGPUs says that an executor that asks for no GPU cannot take one of its host's.
	HidesGPUs bool
	// NeedsVendor says that it refuses a resource's amount without a vendor.
	NeedsVendor bool
	// GPUType is its own name for Spark's resource gpu, if it has one, and GPUTypeKey the setting that changes that.
	GPUType, GPUTypeKey string
	// DiscoveryScript is where an executor finds Spark's own, and ShipScript the option that brings it there, if it needs one.
	DiscoveryScript, ShipScript string

	// WaitKey is the setting that, when false, lets spark-submit exit while the application runs in cluster mode.
	WaitKey string
	// HidesAppID says that in cluster mode spark-submit learns neither the application's id nor its end.
	HidesAppID bool
}

// The cluster managers.
var (
	Standalone = Manager{
		Name:              "standalone",
		Title:             "a standalone cluster",
		MasterPrefix:      "spark://",
		MasterPattern:     `spark://`,
		IDPrefix:          "app-",
		IDPattern:         `\d{14}-\d{4,}`,
		LimitsByCores:     true,
		WorkersAssignGPUs: true,
		// It gives only the driver's id. A submission over REST returns at once, whatever
		// spark.standalone.submit.waitAppCompletion says.
		HidesAppID: true,
	}
	YARN = Manager{
		Name:             "yarn",
		Title:            "YARN",
		MasterPrefix:     "yarn",
		MasterPattern:    `yarn$`,
		IDPrefix:         "application_",
		IDPattern:        `\d{13}_\d{4,}`,
		DefaultCores:     1,
		ReservesOverhead: true,
		MayAddNodes:      true,
		Container:        "container",
		// Only EMR's build of Spark has it.
		OverheadFactorKey: "spark.yarn.executor.memoryOverheadFactor",
		MasterMemory:      1024,
		MemoryStep:        1024,
		GPUType:           "yarn.io/gpu",
		GPUTypeKey:        KeyYARNDevice,
		DiscoveryScript:   "./getGpusResources.sh",
		ShipScript:        `--files "$SPARK_HOME/examples/src/main/scripts/getGpusResources.sh"`,
		WaitKey:           "spark.yarn.submit.waitAppCompletion",
	}
	Kubernetes = Manager{
		Name:              "kubernetes",
		Title:             "Kubernetes",
		MasterPrefix:      "k8s",
		MasterPattern:     `k8s://`,
		IDPrefix:          "spark-",
		IDPattern:         `[0-9a-f]{32}|application-\d{13}`,
		RandomIDs:         true,
		DefaultCores:      1,
		ReservesOverhead:  true,
		MayAddNodes:       true,
		Container:         "pod",
		AlwaysEnforces:    true,
		OverheadFactorKey: KeyPodOverheadFactor,
		SizesByLanguage:   true,
		CoresHeldBack:     1,
		CoreRequestKey:    "spark.kubernetes.executor.request.cores",
		CoreLimitKey:      "spark.kubernetes.executor.limit.cores",
		HidesGPUs:         true,
		NeedsVendor:       true,
		DiscoveryScript:   BundledDiscoveryScript,
		WaitKey:           "spark.kubernetes.submission.waitAppCompletion",
	}

	Managers = []Manager{Standalone, YARN, Kubernetes}
)

// Service is a vendor's managed Spark. The zero Service stands for a cluster that the user runs.
type Service struct {
	Title string
	// KeyPrefixes start the keys of settings that it adds to every application.
	KeyPrefixes []string

	// MemoryHeldBack is the percentage of a node's memory that it does not give to executors, as NVIDIA's AutoTuner has it.
	MemoryHeldBack int
	// AllocatesDynamically says that its defaults turn dynamic allocation on.
	AllocatesDynamically bool
	// ScalesByNodes says that executors come and go with their nodes, whatever dynamic allocation is set to.
	ScalesByNodes bool
	// SizesExecutors says that it chooses their number, their cores, their memory and their class path.
	SizesExecutors bool
	// KeepsShuffleManager says that the plugin does not put its own in place there, as it does elsewhere from 26.08.
	KeepsShuffleManager bool

	// ReleaseIdle is how to give idle nodes back, where it ScalesByNodes.
	ReleaseIdle string
	// InstallPlugin is how to load the plugin, where the options of spark-submit do not serve.
	InstallPlugin string
	// OwnJar is how to get the plugin's jar, where its Spark runs only with its own build of that.
	OwnJar string
}

// The services.
var (
	Databricks = Service{
		Title: "Databricks",
		// Delta Lake's own keys start with spark.databricks anywhere.
		KeyPrefixes: []string{"spark.databricks.clusterUsageTags."},
		// That is on AWS. On Azure it is 30.
		MemoryHeldBack: 35,
		ScalesByNodes:  true,
		SizesExecutors: true,
		ReleaseIdle:    "Turn on autoscaling and a short auto-termination for the cluster.",
		InstallPlugin: "Use a GPU runtime without Photon. Install the plugin's jar with an init script, and set spark.plugins to " +
			"com.nvidia.spark.SQLPlugin in the cluster's Spark config.",
	}
	Dataproc = Service{
		Title:                "Dataproc",
		KeyPrefixes:          []string{"spark.dataproc."},
		MemoryHeldBack:       20,
		KeepsShuffleManager:  true,
		AllocatesDynamically: true,
	}
	EMR = Service{
		Title:                "EMR",
		KeyPrefixes:          []string{"spark.emr.", "spark.sql.emr."},
		MemoryHeldBack:       30,
		AllocatesDynamically: true,
		OwnJar:               "Use EMR's own build of the plugin: create the cluster with enableSparkRapids in its spark classification.",
	}

	// Services are tried in this order.
	Services = []Service{Databricks, Dataproc, EMR}
)

// ManagerOf returns the manager that a value of spark.master is meant for.
func ManagerOf(master string) Manager {
	for _, m := range Managers {
		if strings.HasPrefix(master, m.MasterPrefix) {
			return m
		}
	}
	return Manager{}
}

// ManagerOfID returns the manager that gave out an application's id.
func ManagerOfID(id string) Manager {
	for _, m := range Managers {
		if strings.HasPrefix(id, m.IDPrefix) {
			return m
		}
	}
	return Manager{}
}

// IsLocal reports whether a value of spark.master is local mode, which local-cluster is not.
func IsLocal(master string) bool { return master == "local" || strings.HasPrefix(master, "local[") }

var validMaster = lazy.Regexp(`^(?:` + anyManager(func(m Manager) string { return m.MasterPattern }) + `)`)

// IsMaster reports whether spark-submit would take a value for --master.
func IsMaster(value string) bool { return IsLocal(value) || validMaster().MatchString(value) }

// AppIDPattern matches the application ids of every manager, and of local mode. It has no group that captures.
var AppIDPattern = anyManager(func(m Manager) string { return regexp.QuoteMeta(m.IDPrefix) + `(?:` + m.IDPattern + `)` }) + `|local-\d{13}`

// anyManager joins a pattern for each manager as alternatives.
func anyManager(pattern func(Manager) string) string {
	var patterns []string
	for _, m := range Managers {
		patterns = append(patterns, pattern(m))
	}
	return strings.Join(patterns, "|")
}
