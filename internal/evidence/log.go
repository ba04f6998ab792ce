package evidence

import (
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/spark"
)

// Log is what one process wrote to one text log.
type Log struct {
	Name string
	// Kind is DriverLog or ExecutorLog, or TextLog where nothing says whose it is.
	Kind SourceKind
	// AppIDs are the applications that the process says it belongs to; Attempt is YARN's.
	AppIDs                     []string
	Attempt, Executor, AppName string
	SparkVersion               string
	PluginVersion              string
	// Namespace is the one in which Kubernetes refused it a pod.
	Namespace string
	// RunStart is the line at which its driver's run starts, in a file that has an earlier run. Otherwise it is zero.
	RunStart int
	// Signs holds the first line that showed each sign.
	Signs map[Sign]Fact
	// Repeats counts the lines of a sign that stands for a wait. Signs then has the last, and neither has one that is over.
	Repeats map[Sign]int
	// Explains are the distinct blocks of the plugin's explain output, in order.
	Explains []*Explain
	// Garbled is the first place at which that is not as the plugin prints it at level ALL, and how.
	Garbled Fact
	OOM     *OOM
	// Crashes are the first executors that died, and MoreCrashes counts the rest.
	Crashes     []Crash
	MoreCrashes int
	Progress    Progress
	// Errors are in the order of their latest repeats.
	Errors []*Error
	// JobStarts are the times of its latest jobs, and End that of its last line, by its own clock. Zero is for none.
	JobStarts []Millis
	End       Millis
	// Submitted is when its application began, by the same clock.
	Submitted Millis
	// Written spans its lines in Spark's default layout, which no time in a job's data is taken for, and ContextStarts those that
	// a context logs as it starts. Both are by that clock too.
	Written, ContextStarts Interval
	// Alike counts further executors in the same file that showed the same signs, and for which this one stands.
	Alike int
	// Abridged says that detail was dropped from its file, whose Source has notes on what.
	Abridged bool
}

// Has reports whether the log shows the sign.
func (l *Log) Has(sign Sign) bool { return l.Signs[sign].Origin.Seen() }

// Sign returns the first line, of all logs, that shows the sign.
func (a *App) Sign(sign Sign) (Fact, bool) {
	for _, log := range a.Logs {
		if log.Has(sign) {
			return log.Signs[sign], true
		}
	}
	return Fact{}, false
}

// Sign is something that a log line can show.
type Sign uint8

// The signs. Package sparklog has the lines that show them.
const (
	_ Sign = iota

	Banner
	ModeEnabled
	ModeDisabled
	ModeExplainOnly
	DriverPluginStarted
	ExecutorPluginStarted
	PlannerRan

	IsDriver
	IsExecutor
	LocalMode
	GPUAssigned
	// TasksQueued shows that the log's level is one at which a task's start would be logged too.
	TasksQueued
	TaskBegan
	ExecutorLost
	ContextFailed
	DriverPluginFailed
	ExecutorPluginFailed
	// FirstError is any error at all, for an executor that died of no known cause.
	FirstError
	// LaunchFailed is for a JVM that died before it was an executor.
	LaunchFailed
	// ExecutorInfo shows that an executor logs at a level at which TaskFinished would be seen.
	ExecutorInfo
	TaskFinished
	// JobBegan shows that a driver logs at level INFO.
	JobBegan
	// Stopped shows the end of the SparkContext, or of the process.
	Stopped
	// DriverFailed is a report of the driver's exit status, or of the application's, that is not a success.
	DriverFailed
	// RunSucceeded is the line of `gpudoctor run` for an exit status of 0.
	RunSucceeded
	MainThrew
	// EventLogOverflowed and StatusOverflowed show events dropped on their way to the event log, and to the REST API.
	EventLogOverflowed
	StatusOverflowed

	PluginClassMissing
	PluginClassMissingOnExecutor
	ShuffleClassMissing
	ExtensionMissing
	InnerClassMissing
	NoShim
	ScalaMismatch
	SeveralJars
	KryoUnregistered
	ShuffleMismatch
	ZoneMismatch
	SeveralGPUs
	OtherProcessor
	NoCUDA
	MemoryTaken

	SubmitRefused
	AmountRefused
	ProfileRefused
	SlotsLimitedByGPU
	Starved
	NoWorkerFits
	YARNRefused
	// PodRefused is Kubernetes' refusal of a pod, which a driver repeats with each try.
	PodRefused
	UnknownToYARN
	// UnknownToClient is logged for every type that the cluster has and the client's files lack, asked for or not.
	UnknownToClient
	DiscoveryFailed
	DiscoveredOtherName
	SeveralMIGs
	TooManyFailures
	TooFewSlots
	BarrierRefused
	BarrierTimedOut
	SharedDevice

	XGBoostOnGPU
	XGBoostOnCPU
	CuMLFit
	TorchOnDriver

	// These are a library's warnings, after which it goes on with the CPU.
	LibraryIsCPUBuild
	XGBoostLeftGPU
	LibraryLacksCUDA
	LibraryFoundNoGPU
	LibraryChoseCPU
	// CUDAFileMissing is no fault alone: libraries try several names, and some of the files are optional.
	CUDAFileMissing
	CuDNNAborted
	NCCLGaveUp
	// TensorFlow logs these, and may or may not get past them.
	LibraryAllocationFailed
	LibraryHandleFailed
	GPUPoolMade
	AllHostMemoryPinned
)

// Explain is one block of the plugin's explain output: a plan, or the parts of it that stay on the CPU.
type Explain struct {
	// Operators are in the order printed: each before its children.
	Operators []*ExplainOp
	// Refusal is the reason for leaving a whole plan on the CPU; there are then no operators.
	Refusal string
	// Lost stands for blocks past a limit, of which nothing is known. There are then no operators either.
	Lost bool
	// InBatch says that it was printed while a stream ran a micro-batch, which only a log at level INFO shows.
	InBatch bool
	Origin  Origin
}

// AnyLost reports whether explain output was lost. No block can then be tied to a plan, whose own may be missing.
func AnyLost(blocks []*Explain) bool {
	return slices.ContainsFunc(blocks, func(block *Explain) bool { return block.Lost })
}

// ExplainOp is one operator in explain output, with its expressions folded in.
type ExplainOp struct {
	// Class is the CPU operator's class, as "ProjectExec".
	Class string
	Depth int
	// Mark is '*' for the GPU, '!' or '$' for the CPU, and '#' for an operator that is dropped.
	Mark byte
	// Words are those of all its expressions. Computed leaves out plain columns and literals, which the plugin
	// prints only under an operator that stays on the CPU.
	Words, Computed Words
	// Defines is a hash of the columns that it makes, with their ids. It is 0 for none.
	Defines ColumnID
	// Terms are those of what is computed.
	Terms Terms
	// Reasons keep it on the CPU; Bridges send one of its expressions there.
	Reasons, Bridges []Reason
	// Alike counts further blocks, with the same operators, marks and reasons, for which its block stands. Their
	// expressions differ from its own only in numbers and attribute ids, unless Loosely is set.
	Alike   int
	Loosely bool
}

// Reason is one reason that the plugin gives.
type Reason struct {
	// Subject is the class of the expression, scan or operator that it is about.
	Subject string
	Text    string
	Origin  Origin
	// Expressions are the calls in the operator that it is given for. It has none if it is about the operator itself.
	Expressions []*Expression
}

// Early releases of cuDF had no exception of their own for a lack of memory.
const (
	cudfException = "ai.rapids.cudf.CudfException"
	cudaException = "ai.rapids.cudf.CudaException"
)

// GPUOOMPhrases are the words of which IsGPUOOM needs one.
var GPUOOMPhrases = []string{
	"jni.GpuSplitAndRetryOOM", "jni.GpuRetryOOM", "jni.GpuOOM", "jni.SplitAndRetryOOM", "jni.RetryOOM",
	"GPU OutOfMemory", "Could not allocate native memory", cudfException, cudaException,
}

// IsGPUOOM reports whether an exception's class or message says that the plugin ran out of GPU memory. The host's memory
// has exceptions of nearly the same names, and after a fatal CUDA error every allocation fails.
func IsGPUOOM(text string) bool {
	has := func(phrase string) bool { return strings.Contains(text, phrase) }
	lacksMemory := has("OOM") || has("OutOfMemory") || has("bad_alloc") || has("cudaErrorMemoryAllocation") || has("Maximum pool size exceeded")
	ofHost := has("CPU OutOfMemory") || has("pinned_")
	return lacksMemory && !ofHost && slices.ContainsFunc(GPUOOMPhrases, has) && spark.CUDAErrorIn(text) == ""
}

// FirstSign returns the line of the first of the signs that any log shows. It is zero if none does.
func (a *App) FirstSign(signs ...Sign) Fact {
	for _, sign := range signs {
		if fact, ok := a.Sign(sign); ok {
			return fact
		}
	}
	return Fact{}
}

// Shows reports whether any log shows any of the signs.
func (a *App) Shows(signs ...Sign) bool { return a.FirstSign(signs...).Origin.Seen() }
