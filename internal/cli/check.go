package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/gpudoctor/gpudoctor/internal/app/output"
	"github.com/gpudoctor/gpudoctor/internal/app/pipeline"
	"github.com/gpudoctor/gpudoctor/internal/collect"
	"github.com/gpudoctor/gpudoctor/internal/collect/target"
	"github.com/gpudoctor/gpudoctor/internal/process/interrupt"
	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/storage/location"
)

type checkOptions struct {
	targets targetFlags
	follow  bool
	pipelineFlags
}

func newCheck(env Environment) *cobra.Command {
	var o checkOptions
	cmd := &cobra.Command{
		Use:   "check [TARGET...]",
		Short: "Give the verdict on one application",
		Long: `Give the verdict on one application: whether it ran on the GPU, the proof, and what to change.

A target is an application id, the address of a running driver or of any page about the
application, an event log (a file, a rolled folder or a zip), a driver or executor log, or a
folder of such logs. Files can be local, in ` + location.SchemesHelp() + `, at a web address, a pipe or -.
Spark's own record gives the verdict; the driver log adds the reason for each fallback.

An id is looked for where the flags say or, without any, where spark-defaults.conf does (in
SPARK_CONF_DIR or SPARK_HOME). With no target, the only running application is taken.

A job on a platform needs no other target, and is read with your login to that:` + target.PlatformsHelp() + `

` + gatesHelp,
		Example: `  gpudoctor check app-20261225115807-0000 --history http://history:18080
  gpudoctor check http://localhost:4040
  gpudoctor check --master spark://master:7077
  gpudoctor check application_1724877841851_0016 --yarn http://resourcemanager:8088
  gpudoctor check eventLogs-app-20261225115807-0000.zip driver.log
  gpudoctor check <(kubectl logs my-job-driver)
  gpudoctor check s3://logs/cluster-0105 --last 1     # did my last cell use the GPU?
  gpudoctor check logs/ --min-coverage 90 --baseline gpu-baseline.yaml
  gpudoctor check gpu-run.zstd --baseline cpu-run.zstd   # the speed-up`,
		RunE: func(cmd *cobra.Command, targets []string) error { return o.run(cmd, env, targets) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	o.targets.register(cmd)
	flags.BoolVar(&o.follow, "follow", false, "wait for the application's end; Ctrl-C reports on what has been read")
	o.register(cmd, predictedFromLogUsage)
	return cmd
}

func (o *checkOptions) run(cmd *cobra.Command, env Environment, targets []string) error {
	request, err := o.targets.request(env, targets)
	if err != nil {
		return err
	}
	p, err := o.prepare(cmd, env, request)
	if err != nil {
		return err
	}
	r, err := o.runPipeline(cmd.Context(), env, p)
	if err != nil {
		return err
	}
	return o.write(env.Stdout, r)
}

// runPipeline tells a terminal what it is waiting for.
func (o *checkOptions) runPipeline(ctx context.Context, env Environment, p *pipeline.Pipeline) (*report.Report, error) {
	if !o.follow {
		p.Request.Progress = &collect.Progress{}
		defer output.ShowProgress(env.Stderr, p.Request.Progress)()
		return p.Run(ctx)
	}
	if output.IsTerminal(env.Stderr) {
		fmt.Fprintln(env.Stderr, "Waiting for the application's end. Ctrl-C reports on what has been read.")
	}
	interrupted, done := interrupt.NotifyContext(ctx, nil, os.Interrupt)
	defer done()
	p.Request.Follow = &collect.Follow{Interval: collect.DefaultInterval, Stop: interrupted.Done()}
	return p.Run(ctx)
}
