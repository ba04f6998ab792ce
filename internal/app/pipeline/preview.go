package pipeline

import (
	"cmp"
	"math"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/analysis/fallback"
	"github.com/gpudoctor/gpudoctor/internal/analysis/preview"
	"github.com/gpudoctor/gpudoctor/internal/analysis/support"
	"github.com/gpudoctor/gpudoctor/internal/analysis/timing"
	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/checks"
	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/spark"
)

// previewedCauses is how many causes of either sort a report has.
const previewedCauses = 100

func previewOf(a *verdict.Assessment, t *timing.Timing, options Options) *report.Preview {
	// A job that has the plugin's jar would load that release. One that the tables do not cover is left empty.
	own, _ := support.ParseRelease(checks.ReleaseOfJar(a.App))
	p := preview.Of(a, t, cmp.Or(options.PluginVersion, own))
	if p == nil {
		return nil
	}
	r := &report.Preview{
		PluginVersion: string(p.Release),
		RunsOnSpark:   runsOn(p.Release, a.App.SparkVersion),
		Operators:     report.Counts(p.Operators),
		Movable:       p.Movable,
		CPU:           []report.PreviewCause{},
		Unknown:       []report.PreviewCause{},
	}
	if p.Ceiling != nil {
		// A bound is rounded up.
		r.Ceiling = new(math.Ceil(*p.Ceiling*100) / 100)
	}
	for _, cause := range p.Refused[:min(len(p.Refused), previewedCauses)] {
		c := previewCause(cause)
		if !preview.Follows(cause) {
			c.Steps = cause.Cure(a)
		}
		r.CPU = append(r.CPU, c)
	}
	for _, cause := range p.Unsure[:min(len(p.Unsure), previewedCauses)] {
		r.Unknown = append(r.Unknown, previewCause(cause))
	}
	if options.Detail {
		for _, e := range p.Entries {
			r.Queries = append(r.Queries, report.PreviewQuery{ID: e.ID, Description: e.Description, Operators: report.Counts(e.Operators)})
		}
	}
	return r
}

// runsOn gives a vendor's Spark, and one that is newer than the list of releases, the benefit of the doubt.
func runsOn(release support.Release, sparkVersion string) bool {
	releases := spark.ReleasesFor(sparkVersion)
	if releases.First == "" {
		return !strings.HasPrefix(sparkVersion, "2.")
	}
	// The first can be a patch of the release.
	return releases.Contain(string(release) + ".9")
}

func previewCause(cause *fallback.Cause) report.PreviewCause {
	c := report.PreviewCause{Calls: cause.Calls(), Reason: support.Why(cause.Reasons[0]), Operators: cause.Operators, Count: cause.Frees}
	if len(cause.Expressions) > 0 {
		c.Expression = cause.Expressions[0].Class
	}
	return c
}
