package report

import (
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

// JobID tells jobs apart. In its name a "*" stands for the dates and ids of its runs.
type JobID struct {
	Name string `json:"name"`
	User string `json:"user"`
}

// Job is a job that ran more than once.
type Job struct {
	JobID
	// Regressed says that one of its Changes made it worse, and that it has not recovered.
	Regressed bool `json:"regressed"`
	// GPUHours is nil where no run has any on record. Cost is that of the hours held.
	GPUHours *GPUHours `json:"gpu_hours"`
	Cost     *Money    `json:"cost,omitempty"`
	// Trends has each measure that two runs or more can be compared in.
	Trends []Move `json:"trends"`
	// Runs and Changes have the oldest first.
	Runs    []Run       `json:"runs"`
	Changes []JobChange `json:"changes"`
}

// Run is one attempt of one application of a Job.
type Run struct {
	ID            string          `json:"id"`
	Attempt       string          `json:"attempt,omitempty"`
	Name          string          `json:"name"`
	Start         evidence.Millis `json:"start_ms"`
	SparkVersion  string          `json:"spark_version,omitempty"`
	PluginVersion string          `json:"plugin_version,omitempty"`
	Verdict       Verdict         `json:"verdict"`
	Outcome       JobOutcome      `json:"outcome"`
	// Compared is false for a run that failed, or whose record may be only a part.
	Compared     bool     `json:"compared"`
	PlanCoverage *Percent `json:"plan_coverage"`
	// PredictedCoverage is that of an explain-only run.
	PredictedCoverage *Percent        `json:"predicted_coverage,omitempty"`
	Wall              evidence.Millis `json:"wall_ms"`
	// Idle and Held are nil where Spark scheduled no GPU.
	Idle *Hours `json:"idle_gpu_hours"`
	Held *Hours `json:"held_gpu_hours"`
	Cost *Money `json:"cost,omitempty"`
}

// Measure is a field of a Run that is followed over time.
type Measure string

// The measures.
const (
	CoverageMeasure  Measure = "plan_coverage"
	PredictedMeasure Measure = "predicted_coverage"
	WallMeasure      Measure = "wall_ms"
	IdleMeasure      Measure = "idle_gpu_hours"
	HeldMeasure      Measure = "held_gpu_hours"
	// CostMeasure follows HeldMeasure, and so is only a trend.
	CostMeasure Measure = "cost"
)

// IsCoverage is true of the percentages, of which more is better.
func (m Measure) IsCoverage() bool { return m == CoverageMeasure || m == PredictedMeasure }

// Value is false where the run lacks the measure.
func (r *Run) Value(measure Measure) (value float64, known bool) {
	switch measure {
	case CoverageMeasure:
		return valueOf(r.PlanCoverage)
	case PredictedMeasure:
		return valueOf(r.PredictedCoverage)
	case IdleMeasure:
		return valueOf(r.Idle)
	case HeldMeasure:
		return valueOf(r.Held)
	case CostMeasure:
		return valueOf(r.Cost)
	case WallMeasure:
	}
	return float64(r.Wall), true
}

func valueOf[T ~float64](value *T) (float64, bool) {
	if value == nil {
		return 0, false
	}
	return float64(*value), true
}

// Move is a measure's median in earlier runs and in later ones, in the measure's own unit.
type Move struct {
	Measure Measure `json:"measure"`
	Before  float64 `json:"before"`
	After   float64 `json:"after"`
}

// JobChange is the run from which a job behaved otherwise, or was set up otherwise.
type JobChange struct {
	// Run is its place among the job's Runs, from 0.
	Run   int             `json:"run"`
	ID    string          `json:"id"`
	Start evidence.Millis `json:"start_ms"`
	// Message has the Effects and the Differences in words.
	Message   string `json:"message"`
	Regressed bool   `json:"regressed"`
	// Fails says that this run failed, and every one since.
	Fails       bool         `json:"fails,omitempty"`
	Effects     []Move       `json:"effects"`
	Differences []Difference `json:"differences"`
	Command     string       `json:"command"`
}

// DifferenceKind says what a Difference is in.
type DifferenceKind string

// The kinds, in the order in which they are listed.
const (
	// VersionDifference is in the job's own, which its name has.
	VersionDifference  DifferenceKind = "version"
	PluginDifference   DifferenceKind = "plugin"
	SparkDifference    DifferenceKind = "spark"
	FallbackDifference DifferenceKind = "fallback"
	SettingDifference  DifferenceKind = "setting"
	InputDifference    DifferenceKind = "input"
)

// Difference is what a run has otherwise than the one before. A value is empty where that run lacks the thing.
type Difference struct {
	Kind DifferenceKind `json:"kind"`
	// Name is that of a setting or a fallback.
	Name   string `json:"name,omitempty"`
	Before string `json:"before"`
	After  string `json:"after"`
}

// Loss is what a cause took.
type Loss struct {
	Runs int `json:"runs"`
	// GPUHours is the most that a cure would have saved, and Cost their price. It is nil where no run tells.
	GPUHours *Hours `json:"gpu_hours"`
	Cost     *Money `json:"cost,omitempty"`
	// SavesAtMost is wall time.
	SavesAtMost *evidence.Millis `json:"saves_at_most_ms,omitempty"`
}

// Proof is a finding as check shows it for one run.
type Proof struct {
	Message string    `json:"message"`
	Fix     string    `json:"fix"`
	Steps   fix.Steps `json:"steps"`
	Command string    `json:"command"`
}

// FleetCause is one cause in all applications. Its Proof is that of its first job.
type FleetCause struct {
	Code string `json:"code"`
	// Name is a fallback's function or operator, or else the check's title.
	Name       string `json:"name"`
	IsFallback bool   `json:"fallback"`
	// Likely says that no driver log confirms a fallback's Name.
	Likely bool `json:"likely,omitempty"`
	Loss
	Proof
	// Jobs have the costliest first. A job may have run only once.
	Jobs []AffectedJob `json:"jobs"`
}

// AffectedJob is a cause in one job. Its Proof is that of the latest run that had it.
type AffectedJob struct {
	JobID
	Loss
	Proof
	// Ongoing is false where a later run succeeded without it.
	Ongoing bool `json:"ongoing"`
}

// Candidate is a job that runs on the CPU, judged by the preview of its latest run or by an explain-only one.
type Candidate struct {
	JobID
	Runs int `json:"runs"`
	// Promising is false where the preview speaks against the move. Message says why, either way.
	Promising bool   `json:"promising"`
	Message   string `json:"message"`
	// Predicted says that the Operators and the Obstacles are the plugin's own word, from an explain-only run.
	Predicted bool `json:"predicted,omitempty"`
	// CoreHours are those that its executors held. MovableCoreHours were held while work ran that might move.
	CoreHours        CoreHours `json:"core_hours"`
	MovableCoreHours CoreHours `json:"movable_core_hours"`
	// These three are as in a Preview.
	PluginVersion string   `json:"plugin_version"`
	Operators     Counts   `json:"operators"`
	Ceiling       *float64 `json:"ceiling"`
	// Obstacles are the main calls and operators that would stay on the CPU.
	Obstacles []string `json:"obstacles"`
	Command   string   `json:"command"`
}

// Misplaced is a job whose GPUs do not pay.
type Misplaced struct {
	JobID
	// Reason is GPUsUnused or SlowerOnGPU.
	Reason string `json:"reason"`
	// Loss is all that its GPU runs held.
	Loss
	Proof
}

// The reasons for a job to go back to the CPU.
const (
	GPUsUnused  = "unused"
	SlowerOnGPU = "slower"
)

// RegressedJobs counts them.
func (s *Scan) RegressedJobs() (count int) {
	for _, job := range s.Jobs {
		if job.Regressed {
			count++
		}
	}
	return count
}

// Title names a measure within a sentence.
func (m Measure) Title() string {
	return map[Measure]string{
		CoverageMeasure: "coverage", WallMeasure: "wall time", IdleMeasure: "idle GPU time", HeldMeasure: "GPU time held", CostMeasure: "cost",
		PredictedMeasure: "predicted coverage",
	}[m]
}

// Format writes a value of the measure.
func (m Measure) Format(value float64) string {
	switch m {
	case CoverageMeasure, PredictedMeasure:
		return human.Percent(value)
	case WallMeasure:
		return human.Duration(int64(value))
	case CostMeasure:
		return Money(value).String()
	case IdleMeasure, HeldMeasure:
	}
	return human.Duration(Hours(value).Millis())
}

func (m Move) String() string {
	return m.Measure.Format(m.Before) + " → " + m.Measure.Format(m.After)
}

// CoreHours are written as Hours are.
type CoreHours float64

// MarshalJSON implements json.Marshaler.
func (h CoreHours) MarshalJSON() ([]byte, error) { return Hours(h).MarshalJSON() }
