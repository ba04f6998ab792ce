package checks

import (
	"slices"

	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/spark"
)

var ncclFailed = failureKind{
	code:     "nccl-failed",
	title:    "NCCL, which joins the GPUs of a training job, failed",
	severity: "error; warning for a failure that the job got past, or where only a line of NCCL's own shows it",
	explanation: `XGBoost, cuML and PyTorch exchange data between GPUs through NCCL. Its exceptions say little, such as "unhandled system error". With NCCL_DEBUG=INFO it prints the reason in each executor's stderr, and this check reads that.

The usual reasons are a network interface that the other hosts cannot reach, such as Docker's bridge; a container's /dev/shm of 64 MB; two tasks on one GPU; and another worker that has died or fallen behind.`,
	symptoms: ncclFailures,
	fromConf: func(a *verdict.Assessment) []Finding { return ncclFailures.logged(a, evidence.NCCLGaveUp) },
}

var ncclWords = []string{
	"NCCL failure", "NCCL error", "NCCL Error", "NCCL_ERROR_", "NcclError", "ncclSystemError", "ncclInternalError", "ncclUnhandledCudaError",
	"ncclInvalidUsage", "ncclInvalidArgument", "ncclRemoteError", "ncclCommInitRank failed", "ncclAllReduce failed", "NCCL communicator was aborted",
	"Watchdog caught collective operation timeout", "NCCL timeout", "NCCL WARN", "NCCL operation", "running on same CUDA device", "Duplicate GPU detected",
}

var ncclFailures = symptoms{{
	words:   ncclWords,
	when:    func(s sighting) bool { return !slices.Contains(fatalCUDAErrors, s.cudaError()) },
	explain: explainNCCLFailure,
}}

var ncclDebug = fix.Intro("For NCCL's own account, run it with this, and add an executor's stderr to this check:",
	fix.Set(spark.ExecutorEnvKey("NCCL_DEBUG"), "INFO").Optional())

// ncclReasons are looked for in the exception and in NCCL's own line together.
var ncclReasons = symptoms{
	{words: []string{"running on same CUDA device", "Duplicate GPU detected"}, when: noExecutorLost, explain: ranksShareGPU},
	{
		words: []string{"/dev/shm", "shared memory segment"},
		explain: fixedAdvice("NCCL could not get shared memory",
			fix.Action("Give each executor's container 1 GB or more of /dev/shm: in a pod, an emptyDir with medium Memory; in Docker, --shm-size."),
			fix.Intro("Or do without it, more slowly:", fix.Set(spark.ExecutorEnvKey("NCCL_SHM_DISABLE"), "1").Optional())),
	},
	{
		words: []string{"interface found", "onnect to ", "No route to host", "Network is unreachable"},
		explain: func(s sighting) advice {
			return advice{message: "NCCL could not connect the workers", steps: rightInterface(s)}
		},
	},
	{
		words:   []string{"operation timeout", "NCCL timeout", "timed out", "ncclRemoteError", "remote process exited", "was aborted", "closed by remote peer", "same CUDA device"},
		explain: lostWorker,
	},
	{words: []string{"unhandled cuda error", "ncclUnhandledCudaError", "Cuda failure"}, explain: cudaUnderNCCL},
	{
		words: []string{"unhandled system error", "ncclSystemError", "NCCL_ERROR_SYSTEM_ERROR"},
		explain: func(s sighting) advice {
			return advice{
				message: "NCCL failed in a call to the system, most often for the network or for shared memory",
				steps:   fix.Join(rightInterface(s), fix.Action("In a container, also see that /dev/shm has 1 GB or more."), ncclDebug),
			}
		},
	},
	{
		words: []string{"invalid usage", "ncclInvalidUsage"},
		explain: func(s sighting) advice {
			return advice{message: "NCCL refused how it was called, most often for two workers on one GPU", steps: fix.Join(ranksShareGPU(s).steps, ncclDebug)}
		},
	},
}

func explainNCCLFailure(s sighting) advice {
	own := s.a.App.FirstSign(evidence.NCCLGaveUp)
	both := &verdict.Fault{Exception: &evidence.Exception{Cause: s.Cause, Messages: append(slices.Clone(s.Messages), own.Text)}}
	i, seen := ncclReasons.find(s.a, both)
	if i < 0 {
		return advice{message: "NCCL failed", steps: ncclDebug, facts: []evidence.Fact{own}}
	}
	d := ncclReasons[i].explain(seen)
	if seen.line.Text != own.Text {
		d.facts = append(d.facts, seen.line)
	}
	d.facts = append(d.facts, own)
	return d
}

// noExecutorLost rules out that a task was run again beside another, after its own executor had died.
func noExecutorLost(s sighting) bool { return !s.a.App.Shows(evidence.ExecutorLost) }

func lostWorker(s sighting) advice {
	if line, ok := s.a.App.Sign(evidence.ExecutorLost); ok {
		return advice{
			message: "NCCL failed, and an executor was lost: training cannot go on without a worker",
			steps:   fix.Action("Find out why that executor died, from the end of its stderr. Train on nodes that cannot be taken away, and not on spot instances."),
			facts:   []evidence.Fact{line},
		}
	}
	return advice{
		message: "NCCL lost a worker, or gave up waiting for one",
		steps: fix.Join(
			fix.Action("The cause is the first error of another worker: add every executor's stderr to this check."),
			fix.Rewrite("If none has one, see that every worker makes the same calls. A partition that is empty, or has fewer batches, leaves the others waiting.")),
	}
}

func ranksShareGPU(s sighting) advice {
	steps := fix.Rewrite("Train with no more workers than there are GPUs, and have each use the GPU that TaskContext.resources() names.")
	if whole := wholeGPUPerTask(s.a); whole != nil {
		steps = fix.Intro("Give each task a whole GPU, and train with no more workers than there are GPUs:", whole)
	}
	return advice{message: "NCCL refused two workers on one GPU", steps: steps}
}

func rightInterface(s sighting) fix.Steps {
	key := spark.ExecutorEnvKey("NCCL_SOCKET_IFNAME")
	if name := s.conf().Get(key); name != "" {
		return fix.Action("NCCL_SOCKET_IFNAME is " + name + ". See with `ip -br addr` that every host has that interface, and that the hosts reach each other on all its ports.")
	}
	return fix.Intro("NCCL can pick a bridge that other hosts do not reach. Name the real interface, as `ip -br addr` shows it, such as eth or ens:",
		fix.Set(key, "<interface>"))
}

func cudaUnderNCCL(s sighting) advice {
	d := advice{message: "A CUDA call failed inside NCCL"}
	if pool := poolOf(s.a); pool.holds != "" {
		d.facts = pool.facts
		d.steps = fix.Intro("NCCL needs GPU memory, of which the plugin's pool holds "+pool.holds+". Try it with no pool:", fix.Set(spark.KeyGPUPool, "NONE").Optional())
	}
	d.steps = fix.Join(
		d.steps,
		fix.Intro("Between GPUs in separate containers, or that cannot reach each other's memory, try:",
			fix.Set(spark.ExecutorEnvKey("NCCL_P2P_DISABLE"), "1").Optional()),
		ncclDebug)
	return d
}
