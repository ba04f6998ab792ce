package scan

import (
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/report"
)

// isPluginCode reports whether a finding says that the plugin was not at work.
func isPluginCode(code string) bool { return strings.HasPrefix(code, "plugin-") }

// topCause returns the place of the finding that explains most of the idle time, or -1.
func topCause(r *report.Report) int {
	h := r.GPUHours
	if h == nil || h.Idle == 0 {
		return -1
	}
	// No plugin helps with RDD code.
	mostlyRDD := r.AllTaskTime().RDD > r.AllTaskTime().CPU
	ofPlugin := func(f report.Finding) bool {
		return !mostlyRDD && f.CausedBy == "" && isPluginCode(f.Code)
	}
	// Where the GPUs could do nothing at all, how their time passed is beside the point.
	i := slices.IndexFunc(r.Findings, func(f report.Finding) bool {
		stopped := f.CausedBy == "" && f.Severity == report.Error && r.Verdict == report.NotStarted
		unused := h.GPUWork+h.Unknown == 0 || r.Verdict == report.ScheduledOnly
		return unused && (stopped || ofPlugin(f) && f.Severity.AtLeast(report.Warning))
	})
	if i < 0 {
		return mostIdle(r)
	}
	return i
}

// mostIdle returns the place of the finding with the most idle hours, or -1 if more than that have no finding and
// under a third of the hours are idle. A note yields to a warning that explains a quarter of the hours.
func mostIdle(r *report.Report) int {
	top := -1
	unexplained := r.GPUHours.Idle
	for i, f := range r.Findings {
		unexplained -= f.IdleGPUHours
		yields := top >= 0 && f.Severity == report.Info && r.Findings[top].Severity != report.Info && 4*r.Findings[top].IdleGPUHours >= r.GPUHours.Idle
		if top < 0 || f.IdleGPUHours > r.Findings[top].IdleGPUHours && !yields {
			top = i
		}
	}
	if top < 0 || r.Findings[top].IdleGPUHours == 0 || r.Findings[top].IdleGPUHours < unexplained && 3*r.GPUHours.Idle < r.GPUHours.Held {
		return -1
	}
	return top
}
