package scan

import (
	"cmp"
	"math"
	"slices"

	"github.com/gpudoctor/gpudoctor/internal/analysis/preview"
	"github.com/gpudoctor/gpudoctor/internal/analysis/support"
	"github.com/gpudoctor/gpudoctor/internal/analysis/timing"
	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

// Preview is what is kept of a report.Preview, or the like for an explain-only run.
type Preview struct {
	PluginVersion string `json:"plugin_version"`
	RunsOnSpark   bool   `json:"runs_on_spark"`
	// Predicted says that the plugin itself has placed the operators.
	Predicted bool            `json:"predicted,omitempty"`
	Operators report.Counts   `json:"operators"`
	Ceiling   *float64        `json:"ceiling,omitempty"`
	Movable   evidence.Millis `json:"movable"`
	Obstacles []string        `json:"obstacles,omitempty"`
}

func previewOf(p *report.Preview) *Preview {
	if p == nil {
		return nil
	}
	kept := &Preview{PluginVersion: p.PluginVersion, RunsOnSpark: p.RunsOnSpark, Operators: p.Operators, Ceiling: p.Ceiling, Movable: p.Movable}
	for _, cause := range p.CPU {
		kept.addObstacle(cause.Calls, cause.Operators)
	}
	return kept
}

func (p *Preview) addObstacle(calls, operators []string) {
	const mostObstacles = 3
	name := cmp.Or(human.List(calls, 1), human.List(operators, 2))
	if len(p.Obstacles) < mostObstacles && !slices.Contains(p.Obstacles, name) {
		p.Obstacles = append(p.Obstacles, name)
	}
}

// isExplainOnly is false of a run in which the plugin did anything more.
func isExplainOnly(a *verdict.Assessment, r *report.Report) bool {
	return a.Plugin.ExplainOnly.Origin.Seen() && r.Ladder.Loaded != report.No && r.Verdict != report.Accelerated && r.Verdict != report.Partial
}

func explainOnlyPreview(a *verdict.Assessment, r *report.Report) *Preview {
	version := r.Application.PluginVersion
	p, isPredicted := preview.OfExplainOnly(a, timing.Of(a), support.Nearest(version, a.App.SparkVersion))
	if p == nil {
		return nil
	}
	kept := &Preview{
		PluginVersion: string(p.Release),
		RunsOnSpark:   true,
		Predicted:     isPredicted,
		Operators:     report.Counts(p.Operators),
		Movable:       p.Movable,
	}
	if p.Ceiling != nil {
		// A bound is rounded up.
		kept.Ceiling = new(math.Ceil(*p.Ceiling*100) / 100)
	}
	for _, cause := range p.Refused {
		kept.addObstacle(cause.Calls(), cause.Operators)
	}
	if !isPredicted {
		return kept
	}
	kept.PluginVersion = cmp.Or(version, kept.PluginVersion)
	for _, f := range r.Findings {
		if f.Fallback != nil && f.CausedBy == "" {
			kept.addObstacle([]string{f.Fallback.Name}, nil)
		}
	}
	return kept
}
