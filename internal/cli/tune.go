package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/app/output"
	"github.com/gpudoctor/gpudoctor/internal/app/tune"
	"github.com/gpudoctor/gpudoctor/internal/collect"
	"github.com/gpudoctor/gpudoctor/internal/collect/choice"
	"github.com/gpudoctor/gpudoctor/internal/gate"
	"github.com/gpudoctor/gpudoctor/internal/render"
)

var tuneFormats = []render.Format{render.AsText, render.AsProperties, render.AsJSON}

var errNothingToTune = errors.New("tune needs a run of the job: its event log, or its application id\n" +
	"See `gpudoctor tune --help`; a configuration alone is for `gpudoctor lint`")

type tuneOptions struct {
	targets   targetFlags
	selection selectionFlags
	formats   formatFlags
	node      []string
	tune      tune.Options
}

func newTune(env Environment) *cobra.Command {
	var o tuneOptions
	cmd := &cobra.Command{
		Use:   "tune [TARGET...]",
		Short: "Give one configuration to run a job with",
		Long: `Give one configuration to run a job with: the settings of all findings, and sizes for its node.
From the log of a CPU job it makes a first GPU configuration. Targets are those of check.

Each change has its reason, and says whether this run's measures or only general guidance stand
behind it. No GPU has tested what the advice gains, so compare a new run with the old one.

--node is the size of one worker machine; gpu-memory is that of one GPU. A target on a platform
brings its own. What needs a size that is not known is left as it is.

Exit codes: 0 advice was given, or none is needed; 2 wrong usage, or input that cannot be read.`,
		Example: `  gpudoctor tune app-20261225115807-0000 --history http://history:18080
  gpudoctor tune events.zstd driver.log --node ` + tune.NodeExample + `
  gpudoctor tune events.zstd --node cores=64,memory=256g,gpus=4 --format properties -o gpu.conf`,
		RunE: func(cmd *cobra.Command, targets []string) error { return o.run(cmd, env, targets) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&o.node, "node", nil, "size the job for workers of this `SIZE`, as "+tune.NodeExample)
	flags.BoolVar(&o.tune.AllowResultChanges, "allow-result-changes", false, "take in the settings that can change what a query returns")
	o.targets.register(cmd)
	o.selection.register(cmd)
	o.formats.register(cmd, "add the GPU settings that stay", tuneFormats)
	return cmd
}

func (o *tuneOptions) run(cmd *cobra.Command, env Environment, targets []string) (err error) {
	if cmd.Flags().Changed("node") {
		if o.tune.Node, err = tune.ParseNode(strings.Join(o.node, ",")); err != nil {
			return fmt.Errorf("--node: %w", err)
		}
	}
	for _, target := range targets {
		if tune.IsPartOfNode(target) {
			return fmt.Errorf("%q looks like a part of --node; write its value with no spaces, as %s", target, tune.NodeExample)
		}
	}
	selection, err := o.selection.parse(cmd)
	if err != nil {
		return err
	}
	request, err := o.targets.request(env, targets)
	if err != nil {
		return err
	}
	writer, err := o.formats.writer(cmd, env, targets...)
	if err != nil {
		return err
	}
	request.Retention = (&gate.Rules{}).Retention(selection, false)
	request.Progress = &collect.Progress{}
	stopProgress := output.ShowProgress(env.Stderr, request.Progress)
	app, err := collect.Collect(cmd.Context(), request)
	stopProgress()
	if errors.Is(err, choice.ErrNoTarget) {
		return errNothingToTune
	}
	if err != nil {
		return err
	}
	a, err := verdict.Assess(app, selection)
	if err != nil {
		return err
	}
	return writer.Tune(env.Stdout, tune.Tune(a, o.tune))
}
