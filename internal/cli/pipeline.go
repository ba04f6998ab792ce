package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/gpudoctor/gpudoctor/internal/app/pipeline"
	"github.com/gpudoctor/gpudoctor/internal/collect"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/gate/policy"
	"github.com/gpudoctor/gpudoctor/internal/process/garbage"
	"github.com/gpudoctor/gpudoctor/internal/report"
)

const gatesHelp = `Gates are set by flags, by variables such as GPUDOCTOR_MIN_COVERAGE, or in .gpudoctor.yaml, in that
order of precedence. With any other gate, --fail-on is never unless it is given.

Exit codes: 0 passed; 1 a gate failed; 2 wrong usage, or input that cannot be read; 3 the evidence
cannot decide a gate.`

// predictedFromLogUsage is the help of --predicted where the job is not run by gpudoctor.
const predictedFromLogUsage = "gate on what an explain-only run says would be on the GPU; needs its driver log"

// pipelineFlags are those of a command that ends with a report and its gates.
type pipelineFlags struct {
	selection     selectionFlags
	output        outputFlags
	price         priceFlag
	pluginVersion pluginVersionFlag
	update        bool
}

func (f *pipelineFlags) register(cmd *cobra.Command, predictedUsage string) {
	f.selection.register(cmd)
	flags := cmd.Flags()
	flags.String(policy.MinCoverage, "", "fail unless `PCT` of the operators are on the GPU")
	flags.String(policy.MinGPUTime, "", "fail unless `PCT` of the task time is on the GPU")
	flags.String(policy.Require, "", "fail unless the `VERDICT` is this: accelerated, partial (or better), gpu-outside-sql")
	flags.String(policy.Baseline, "", "fail on a regression since this baseline `FILE`, JSON report or log; a CPU run says whether the GPU was worth it")
	flags.BoolVar(&f.update, "update-baseline", false, "write the baseline file, in the place of comparing with it")
	flags.Bool(policy.Predicted, false, predictedUsage)
	flags.String(policy.File, "", "read this policy `FILE`, not .gpudoctor.yaml; none reads no file")
	f.price.register(cmd)
	f.pluginVersion.register(cmd)
	f.output.register(cmd, "add each query and stage, every source, and all findings in full", reportFormats)
}

// prepare checks the flags and reads the policy, so that a mistake in them shows before any long wait.
func (f *pipelineFlags) prepare(cmd *cobra.Command, env Environment, request collect.Request) (*pipeline.Pipeline, error) {
	selection, err := f.selection.parse(cmd)
	if err != nil {
		return nil, err
	}
	if err := f.output.prepare(cmd, env, request.Targets...); err != nil {
		return nil, err
	}
	given := map[string]string{}
	for _, name := range append([]string{policy.File}, policy.Settings...) {
		if flag := cmd.Flags().Lookup(name); flag.Changed {
			given[name] = flag.Value.String()
		}
	}
	gates, err := policy.Resolve(given, env.Getenv, ".")
	if err != nil {
		return nil, err
	}
	if err := f.output.writer.Protect(gates.Baseline, gates.Rules.Policy); err != nil {
		return nil, err
	}
	garbage.Limit()
	gates.Rules.OmitWorkload = !f.output.writer.NeedsWorkload()
	options := pipeline.Options{Selection: selection, Detail: f.output.writer.NeedsDetail(), Price: f.price.value, PluginVersion: f.pluginVersion.value}
	return pipeline.New(cmd.Context(), request, options, gates, f.update)
}

// judge writes the report on applications that a command has collected by itself.
func (f *pipelineFlags) judge(stdout io.Writer, p *pipeline.Pipeline, apps ...*evidence.App) error {
	r, err := p.Judge(apps...)
	if err != nil {
		return err
	}
	return f.write(stdout, r)
}

// write writes a report, and returns errFailed or errUndecided unless its gates pass.
func (f *pipelineFlags) write(stdout io.Writer, r *report.Report) error {
	if err := f.output.writer.Report(stdout, r); err != nil {
		return err
	}
	return map[report.Outcome]error{report.Failed: errFailed, report.Undecided: errUndecided}[r.Gates.Outcome]
}
