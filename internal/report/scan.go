package report

import (
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
)

// Scan is the result for many applications.
type Scan struct {
	Schema   int             `json:"schema"`
	Headline string          `json:"headline"`
	Summary  string          `json:"summary"`
	Since    evidence.Millis `json:"since_ms,omitempty"`
	// LastEvent is the latest of any log that was opened.
	LastEvent evidence.Millis `json:"last_event_ms,omitempty"`
	Price     *float64        `json:"gpu_hour_price,omitempty"`
	GPUHours  GPUHours        `json:"gpu_hours"`
	IdleCost  *Money          `json:"idle_cost,omitempty"`
	Logs      LogCounts       `json:"logs"`

	// Applications, ByCause and ByUser have the most idle GPU-hours first.
	Applications []ScannedApp `json:"applications"`
	ByCause      []Total      `json:"by_cause"`
	ByUser       []Total      `json:"by_user"`

	// Jobs have those that regressed first. Causes have the costliest first, and Fallbacks are a part of them.
	Jobs       []Job        `json:"jobs"`
	Causes     []FleetCause `json:"causes"`
	Fallbacks  []FleetCause `json:"fallbacks"`
	Candidates []Candidate  `json:"candidates"`
	BackToCPU  []Misplaced  `json:"back_to_cpu"`

	// Unended has the latest last event first.
	Unended    []Unended    `json:"unended"`
	Unreadable []Unreadable `json:"unreadable"`
	// OtherFiles are those that are no event logs.
	OtherFiles []string `json:"other_files"`
}

// LogCounts says what became of the event logs that were found. Found is the sum of the five after it.
type LogCounts struct {
	Found  int `json:"found"`
	Ranked int `json:"ranked"`
	// WithoutGPU neither held nor asked for a GPU, and did not name the plugin.
	WithoutGPU int `json:"without_gpu"`
	Older      int `json:"older"`
	Copies     int `json:"copies"`
	Unreadable int `json:"unreadable"`
	// LeftEarly are those of WithoutGPU of which only the start was read.
	LeftEarly int `json:"left_early"`
	// FailedAtStart are runs that died before they wrote an event log, and are not among Found.
	FailedAtStart int `json:"failed_at_start,omitempty"`
}

// ScannedApp is one attempt of one application.
type ScannedApp struct {
	Application
	Source string `json:"source"`
	// Archive is the zip file that Source is in, if it is in one.
	Archive    string   `json:"archive,omitempty"`
	DriverLogs []string `json:"driver_logs,omitempty"`
	// Command gives its whole report, and Job is the name of its job.
	Command string `json:"command,omitempty"`
	Job     string `json:"job,omitempty"`
	// Complete is false where the log is cut off, damaged or still being written. The hours are then of what it has.
	Complete     bool       `json:"complete"`
	Verdict      Verdict    `json:"verdict"`
	Outcome      JobOutcome `json:"outcome"`
	PlanCoverage *Percent   `json:"plan_coverage"`
	GPUTimeShare *Percent   `json:"gpu_time_share"`
	// GPUHours is nil where Spark scheduled no GPU, so that none is on record.
	GPUHours *GPUHours `json:"gpu_hours"`
	IdleCost *Money    `json:"idle_cost,omitempty"`
	// Cause is nil where nothing is known to have been idle, or too little for a finding.
	Cause *IdleCause `json:"cause"`
}

// IdleCause is the main reason for an application's idle GPU-hours.
type IdleCause struct {
	// Code is that of a finding which check shows.
	Code    string    `json:"code"`
	Message string    `json:"message"`
	Fix     string    `json:"fix,omitempty"`
	Steps   fix.Steps `json:"steps,omitempty"`
}

// Total adds up the applications of one cause or one user.
type Total struct {
	Name         string   `json:"name"`
	Applications int      `json:"applications"`
	GPUHours     GPUHours `json:"gpu_hours"`
	IdleCost     *Money   `json:"idle_cost,omitempty"`
}

// Unended is an application that held GPUs at the last event of a log with no end. An idle application writes no event,
// so it may hold them still; but a driver that was killed leaves the same log.
type Unended struct {
	Application
	Source string `json:"source"`
	GPUs   int    `json:"gpus"`
}

// Unreadable is a log that could not be read.
type Unreadable struct {
	Source string `json:"source"`
	Error  string `json:"error"`
}
