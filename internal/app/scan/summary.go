package scan

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/app/pipeline"
	"github.com/gpudoctor/gpudoctor/internal/collect"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// Kind says what came of reading a log.
type Kind string

// The kinds. Only OnGPU and OnCPU have measures.
const (
	// OnGPU held a GPU, asked for one, or named the plugin.
	OnGPU Kind = "gpu"
	OnCPU Kind = "cpu"
	// FailedAtStart has only a driver's log, and no measures but its findings.
	FailedAtStart Kind = "failed-at-start"
	// LeftEarly is a CPU job of which only the start was read.
	LeftEarly Kind = "left-early"
	// Unopened is a log that its store dates before --since.
	Unopened   Kind = "unopened"
	Unreadable Kind = "unreadable"
	OtherFile  Kind = "other-file"
)

// Summary is all that a scan keeps of one event log and its driver logs. It holds no secret, and the cache gives it
// back unchanged: so it has no empty list.
type Summary struct {
	Kind    Kind   `json:"kind"`
	Problem string `json:"problem,omitempty"`

	Source     string   `json:"source"`
	Archive    string   `json:"archive,omitempty"`
	DriverLogs []string `json:"driver_logs,omitempty"`
	report.Application
	// From is the instant from which it was measured, if that is after its start.
	From evidence.Millis `json:"from,omitempty"`
	// Complete is false where the log is cut off, damaged or still being written.
	Complete bool `json:"complete,omitempty"`
	// AtRest says that it is of a Databricks cluster, whose log often gets no end, and lacks nothing else.
	AtRest bool `json:"at_rest,omitempty"`
	// Over is set on one AtRest that is known to have no more work: by its platform or, among a job's runs, by the others.
	Over bool `json:"over,omitempty"`
	// Queries counts those, and the jobs outside of any.
	Queries int `json:"queries,omitempty"`
	// StillHeld counts the GPUs of the executors whose end is not on record.
	StillHeld int `json:"still_held,omitempty"`

	Verdict  report.Verdict    `json:"verdict,omitempty"`
	Outcome  report.JobOutcome `json:"outcome,omitempty"`
	Coverage *float64          `json:"coverage,omitempty"`
	GPUShare *float64          `json:"gpu_share,omitempty"`
	// Predicted is the coverage that an explain-only run predicts for all of its operators.
	Predicted *float64 `json:"predicted,omitempty"`
	// GPUTime is nil where Spark scheduled no GPU.
	GPUTime *GPUTime `json:"gpu_time,omitempty"`
	// Wall is its length, Busy that less the time with no job running, and CoreTime the time for which its executors held cores.
	Wall       evidence.Millis `json:"wall,omitempty"`
	Busy       evidence.Millis `json:"busy,omitempty"`
	CoreTime   evidence.Millis `json:"core_time,omitempty"`
	InputBytes int64           `json:"input_bytes,omitempty"`

	// JobName is the name by which it is compared with other runs, if there is one.
	JobName string `json:"job_name,omitempty"`
	// Work is a sample of what it computes, by which two runs can be told to be alike.
	Work evidence.Words `json:"work,omitempty"`
	// Settings are those that it started with, and SessionSettings those that it set later, as lines of KEY=VALUE.
	Settings        string        `json:"settings,omitempty"`
	SessionSettings string        `json:"session_settings,omitempty"`
	Loaded          report.Answer `json:"loaded,omitempty"`
	// Top is the main cause of its idle time.
	Top      *Finding  `json:"top,omitempty"`
	Findings []Finding `json:"findings,omitempty"`
	// Explained says that the plugin's explain output was read.
	Explained bool `json:"explained,omitempty"`
	// ExplainOnly says that the plugin did no more than that, so that the work ran on the CPU.
	ExplainOnly bool     `json:"explain_only,omitempty"`
	Preview     *Preview `json:"preview,omitempty"`
}

// GPUTime is report.GPUHours in GPU-milliseconds.
type GPUTime struct {
	Held    evidence.Millis `json:"held"`
	GPUWork evidence.Millis `json:"gpu_work"`
	CPUWork evidence.Millis `json:"cpu_work"`
	NoTask  evidence.Millis `json:"no_task"`
	Unknown evidence.Millis `json:"unknown"`
}

func (t *GPUTime) hours() *report.GPUHours {
	if t == nil {
		return nil
	}
	return &report.GPUHours{
		Held:    report.HoursOf(t.Held),
		GPUWork: report.HoursOf(t.GPUWork),
		CPUWork: report.HoursOf(t.CPUWork),
		NoTask:  report.HoursOf(t.NoTask),
		Unknown: report.HoursOf(t.Unknown),
		Idle:    report.HoursOf(t.CPUWork + t.NoTask),
	}
}

// Summarize reads an item, which is one log unless it is an archive. Of the options only Since and GPUOnly have any
// effect, and Serves says when they had none.
func Summarize(ctx context.Context, fleet *collect.Fleet, item collect.Item, options Options) []Summary {
	var summaries []Summary
	fleet.Read(ctx, item, options.skip(), func(r collect.Reading) {
		s := summaryOf(r, options.Since)
		s.DriverLogs = driverLogsOf(r, item)
		summaries = append(summaries, s)
	})
	return summaries
}

// driverLogsOf names the files that were used. The logs that a platform serves come with its target.
func driverLogsOf(r collect.Reading, item collect.Item) (names []string) {
	if r.Err != nil {
		return nil
	}
	for _, log := range r.App.Logs {
		if (r.Archive != "" || item.HasDriverLog(log.Name)) && !slices.Contains(names, log.Name) {
			names = append(names, log.Name)
		}
	}
	return names
}

// Serves reports whether reading the same files again, with the same GPUOnly and these other options, would give the
// same summary. An error may pass.
func (s *Summary) Serves(options Options) bool {
	switch s.Kind {
	case OtherFile, LeftEarly, FailedAtStart:
		return true
	case OnGPU, OnCPU:
		return s.From == s.cutAt(options.Since)
	case Unopened, Unreadable:
	}
	return false
}

func (s *Summary) endedBefore(since time.Time) bool {
	return time.UnixMilli(int64(s.LastEvent)).Before(since)
}

// cutAt is zero unless the instant lies within the run.
func (s *Summary) cutAt(since time.Time) evidence.Millis {
	if s.endedBefore(since) || !time.UnixMilli(int64(s.Start)).Before(since) {
		return 0
	}
	return evidence.Millis(since.UnixMilli())
}

func summaryOf(r collect.Reading, since time.Time) Summary {
	if s, ok := failedAtStart(r); ok {
		return s
	}
	s := Summary{Kind: Unreadable, Source: r.Name, Archive: r.Archive}
	switch {
	case errors.Is(r.Err, collect.ErrOtherFile):
		s.Kind = OtherFile
		return s
	case r.Err != nil:
		s.Problem = safetext.Clean(strings.TrimPrefix(r.Err.Error(), r.Name+": "))
		return s
	case r.App.LastEvent == 0 && !r.Skipped:
		s.Problem = "it ends before the application's start"
		return s
	}
	s.Application = pipeline.Identify(r.App)
	// Each attempt has a summary of its own.
	s.OtherAttempts = nil
	s.Complete = r.App.Ended
	s.StillHeld = stillHeld(r.App)
	if r.Skipped {
		s.Kind = LeftEarly
		return s
	}
	var selection verdict.Selection
	if s.From = s.cutAt(since); s.From != 0 {
		selection.Since = since
	}
	a, err := verdict.Assess(r.App, selection)
	if err != nil {
		s.Problem = err.Error()
		return s
	}
	s.measure(a)
	if r.LacksDriverLogs && s.Outcome != report.JobFailed {
		s.Outcome = report.JobUnknown
		s.AtRest = false
	}
	return s
}

// measure fills in what check says.
func (s *Summary) measure(a *verdict.Assessment) {
	app := a.App
	s.Kind = OnGPU
	// A log that has lost its start may have had GPUs.
	if app.Env != nil && !wantsGPU(app) {
		s.Kind = OnCPU
	}
	r := pipeline.FromAssessment(a, pipeline.Options{})
	s.PluginVersion = r.Application.PluginVersion
	s.Complete = a.Complete()
	s.AtRest = isAtRest(a)
	s.Over = s.AtRest && app.Submission != nil && app.Submission.IsDelivered
	for _, e := range a.Entries {
		s.Queries += e.Runs()
	}
	s.Verdict = r.Verdict
	s.Outcome = r.Outcome
	s.Coverage = (*float64)(r.PlanCoverage)
	if a.IsTrial() && a.WhyNoPrediction() == "" {
		s.Predicted = (*float64)(r.PredictedCoverage)
	}
	s.GPUShare = (*float64)(r.GPUTimeShare)
	if h := a.Hours; h != nil {
		s.GPUTime = &GPUTime{Held: h.Held, GPUWork: h.GPUWork, CPUWork: h.CPUWork, NoTask: h.NoTask, Unknown: h.Unknown}
	} else if heldGPU(app) {
		// It gave its GPUs back before --since.
		s.GPUTime = &GPUTime{}
	}
	if top := topCause(r); top >= 0 {
		s.Top = new(findingOf(r.Findings[top]))
	}
	s.Findings = findingsOf(r, s.GPUTime)
	s.Explained = len(a.Explains()) > 0
	s.JobName = jobNameOf(app)
	s.Work = workOf(app)
	s.Settings = startSettings(app.Env)
	s.SessionSettings = sessionSettings(app.Queries)
	s.Loaded = r.Ladder.Loaded
	s.Wall = r.WallTime.Total()
	s.Busy = s.Wall - r.WallTime.Idle
	s.CoreTime = coreTime(app, s.From)
	for _, stage := range a.Stages {
		s.InputBytes += stage.InputBytes
	}
	if s.Kind == OnCPU {
		s.Preview = previewOf(r.Preview)
	} else if s.ExplainOnly = isExplainOnly(a, r); s.ExplainOnly {
		s.Preview = explainOnlyPreview(a, r)
	}
}
