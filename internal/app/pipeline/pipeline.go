// Package pipeline is the one way from a target to a finished report: collect, assess, check, report, gate.
//
// check runs all of a Pipeline. run and watch collect in their own time, and hand the evidence to Judge. What has no
// gates (demo, scan, the frames of a watch) stops at Report. lint, cluster and node have only Findings to take from it.
package pipeline

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/gpudoctor/gpudoctor/internal/analysis/events"
	"github.com/gpudoctor/gpudoctor/internal/analysis/support"
	"github.com/gpudoctor/gpudoctor/internal/analysis/timing"
	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/checks"
	"github.com/gpudoctor/gpudoctor/internal/collect"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/gate"
	"github.com/gpudoctor/gpudoctor/internal/gate/baseline"
	"github.com/gpudoctor/gpudoctor/internal/gate/policy"
	"github.com/gpudoctor/gpudoctor/internal/process/crash"
	"github.com/gpudoctor/gpudoctor/internal/process/garbage"
	"github.com/gpudoctor/gpudoctor/internal/report"
)

// Options say what a report covers.
type Options struct {
	Selection verdict.Selection
	// Detail adds each query with its plans and stages, and each executor.
	Detail bool
	// Price is that of a GPU-hour, or nil.
	Price *float64
	// PluginVersion is the release to preview a job without the plugin for, or empty.
	PluginVersion support.Release
	// Events are what a watch saw of its sources.
	Events []events.Event
}

// Report assesses an application, runs the checks, and puts the results together.
func Report(app *evidence.App, options Options) (*report.Report, error) {
	a, err := verdict.Assess(app, options.Selection)
	if err != nil {
		return nil, err
	}
	return FromAssessment(a, options), nil
}

// FromAssessment is Report for an application whose selected part has been assessed already.
func FromAssessment(a *verdict.Assessment, options Options) *report.Report {
	t := timing.Of(a)
	var estimating sync.WaitGroup
	defer estimating.Wait()
	if t != nil {
		// The timing keeps this estimate, or its panic, for the report. So it is worked out beside the checks.
		estimating.Go(func() {
			_ = crash.AsError(func() error {
				whatIf(t)
				return nil
			})
		})
	}
	preview := previewOf(a, t, options)
	if preview != nil {
		a.Previewed = preview.PluginVersion
	}
	findings, skipped := checks.Run(a, t)
	r := applicationReport(a, t, findings, skipped, options.Detail)
	noteOwnCodeOnGPU(r, a)
	addEvents(r, slices.Concat(eventsOf(a, findings), options.Events))
	r.Preview = preview
	r.SetPrice(options.Price)
	return r
}

// Pipeline is what to read, what to report on, and what to hold it to.
type Pipeline struct {
	Request collect.Request
	Options Options
	Rules   gate.Rules
}

// New reads the baseline, so that a mistake in it shows before any long wait, and tells the request what the selection and
// the rules need kept apart. With updateBaseline, the policy's baseline is written in the place of being read.
func New(ctx context.Context, request collect.Request, options Options, gates *policy.Policy, updateBaseline bool) (*Pipeline, error) {
	p := &Pipeline{Request: request, Options: options, Rules: gates.Rules}
	p.Request.Retention = p.Rules.Retention(options.Selection, gates.Baseline != "")
	var err error
	switch {
	case updateBaseline && gates.Baseline == "":
		err = errors.New("--update-baseline needs the file's name: add --baseline gpu-baseline.yaml, or set baseline in .gpudoctor.yaml")
	case updateBaseline:
		p.Rules.NewBaseline = gates.Baseline
		err = baseline.CheckReplaceable(gates.Baseline)
	case gates.Baseline != "":
		p.Rules.Baseline, err = ReadBaseline(ctx, gates.Baseline, p.Request, p.Rules.Predicted)
	}
	if err != nil {
		return nil, err
	}
	return p, p.Rules.Validate()
}

// Run collects the evidence, and judges it.
func (p *Pipeline) Run(ctx context.Context) (*report.Report, error) {
	apps, err := collect.Applications(ctx, p.Request)
	if err != nil {
		return nil, err
	}
	return p.Judge(apps...)
}

// Judge makes one report on the applications of a run, with the outcome of its gates. It writes the new baseline, if one
// was asked for and the run is fit for it.
func (p *Pipeline) Judge(apps ...*evidence.App) (*report.Report, error) {
	garbage.NearPeak()
	assessments, err := verdict.AssessEach(apps, p.Options.Selection)
	if err != nil {
		return nil, err
	}
	var reports []*report.Report
	for _, a := range assessments {
		r := FromAssessment(a, p.Options)
		if p.Rules.Predicted {
			r.Findings = slices.DeleteFunc(r.Findings, func(f report.Finding) bool {
				return checks.OnlyStatesTheMode(f.Code, checks.Severity(f.Severity))
			})
		}
		reports = append(reports, r)
	}
	r := Combine(reports)
	leadWithPrediction(r, assessments)
	r.SetPrice(p.Options.Price)
	rules := p.Rules
	rules.AfterBaseline = addComparison
	if err := gate.Judge(r, rules, assessments...); err != nil {
		return nil, err
	}
	if p.Rules.NewBaseline != "" {
		if err := writeBaseline(p.Rules.NewBaseline, r); err != nil {
			return nil, err
		}
	}
	return r, nil
}
