package tune

import (
	"slices"

	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/checks"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
)

// measures are what the run shows about the size of its tasks. A stage is nil where there is none of its kind.
type measures struct {
	// shortOfMemory says that tasks failed or spilled for lack of GPU memory.
	shortOfMemory bool
	// shortScan and shortShuffle are the costliest stages in which they did, by where their input came from.
	shortScan, shortShuffle *verdict.Stage
	// fullestScan and fullestShuffle have the most input for each task, and widestScan the most tasks.
	fullestScan, fullestShuffle, widestScan *verdict.Stage

	// scans and shuffles are true too where no work is on record.
	scans, shuffles bool
	python, barrier bool
	// hasLibrary says that a library trained, and trains that it did so with the default profile's task amounts.
	hasLibrary, trains bool
	// onlyRDDs says that nearly all of the work was RDD code, which the plugin leaves on the CPU.
	onlyRDDs bool

	// scanned is the bytes that were read from files, and scanningQueries counts the queries that read them.
	scanned         int64
	scanningQueries int
	// garbage is the percentage of the task time on the GPU that went to collecting it.
	garbage float64
}

// nearlyAll is a percentage of task time.
const nearlyAll = 95

func measure(a *verdict.Assessment, findings []checks.Finding) measures {
	spills := hasFinding(findings, "gpu-spill")
	m := measures{shortOfMemory: spills || hasFinding(findings, "gpu-oom"), scans: len(a.Stages) == 0, shuffles: len(a.Stages) == 0}
	taskTime := func(s *verdict.Stage) int64 { return int64(s.Time()) }
	queries := map[*evidence.Query]int{}
	for _, s := range a.Stages {
		m.hasLibrary = m.hasLibrary || s.Class == verdict.Library
		m.trains = m.trains || s.Class == verdict.Library && s.Profile == 0
		m.barrier = m.barrier || s.IsBarrier()
		if s.Code == nil || s.Class == verdict.Setup {
			continue
		}
		m.python = m.python || s.Code.Python
		m.shuffles = m.shuffles || s.HasScope("Exchange", "Shuffle")
		short := s.OOM != nil || spills && s.Cost != nil && s.Cost.Spill+s.Cost.Retry > 0
		switch {
		case scansFiles(s):
			m.scans = true
			m.scanned += s.InputBytes
			queries[s.Query()] = s.Merged.Count()
			m.fullestScan = greater(m.fullestScan, s, scannedPerTask)
			m.widestScan = greater(m.widestScan, s, tasksPerRun)
			if short {
				m.shortScan = greater(m.shortScan, s, taskTime)
			}
		case shuffledPerTask(s) > 0:
			m.fullestShuffle = greater(m.fullestShuffle, s, shuffledPerTask)
			if short {
				m.shortShuffle = greater(m.shortShuffle, s, taskTime)
			}
		}
	}
	for _, runs := range queries {
		m.scanningQueries += runs
	}
	m.onlyRDDs = a.Complete() && a.Time.Share(verdict.TimeOf(a.StagesOf(verdict.RDD))) >= nearlyAll
	m.garbage = garbageShare(a)
	return m
}

// garbageShare is 0 for a run too short to tell, whose JVMs are still growing their heaps.
func garbageShare(a *verdict.Assessment) float64 {
	const enough evidence.Millis = 60 * 1000
	var collecting, all evidence.Millis
	for _, s := range a.Stages {
		if s.Cost != nil {
			collecting += s.GCTime
			all += s.TaskTime
		}
	}
	if all < enough {
		return 0
	}
	return 100 * float64(min(collecting, all)) / float64(all)
}

func hasFinding(findings []checks.Finding, code string) bool {
	return slices.ContainsFunc(findings, func(f checks.Finding) bool { return f.Code == code })
}

func greater(best, s *verdict.Stage, by func(*verdict.Stage) int64) *verdict.Stage {
	if best == nil || by(s) > by(best) {
		return s
	}
	return best
}

// scansFiles leaves out RDDs, caches and databases, whose partitions no setting sizes.
func scansFiles(s *verdict.Stage) bool {
	return s.HasScope("Scan parquet", "Scan orc", "Scan csv", "Scan json", "Scan avro", "Scan text", "BatchScan") && !s.HasScope("MicroBatchScan") ||
		s.HasScope("Photon") && s.InputBytes > 0
}

func tasksPerRun(s *verdict.Stage) int64 { return int64(max(s.Width, s.Succeeded/s.Merged.Count())) }

func scannedPerTask(s *verdict.Stage) int64 { return s.InputBytes / int64(max(s.Ended, 1)) }

// shuffledPerTask is known only for the plugin's stages.
func shuffledPerTask(s *verdict.Stage) int64 {
	if s.Cost == nil {
		return 0
	}
	return (s.Cost.InputBytes - s.InputBytes) / int64(max(s.Ended, 1))
}

// isSkewed goes by time. More partitions do not split the one key that makes a task long.
func isSkewed(s *verdict.Stage) bool {
	const timesTheMean = 3
	return s.Ended > 0 && int64(s.Longest) > timesTheMean*int64(s.TaskTime)/int64(s.Ended)
}
