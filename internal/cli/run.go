package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/gpudoctor/gpudoctor/internal/app/output"
	"github.com/gpudoctor/gpudoctor/internal/app/pipeline"
	"github.com/gpudoctor/gpudoctor/internal/app/run"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

type runOptions struct {
	targets                 targetFlags
	pluginJar, logsIn, hook string
	noLines                 bool
	pipelineFlags
}

func newRun(env Environment) *cobra.Command {
	var o runOptions
	cmd := &cobra.Command{
		Use:   "run [flags] -- COMMAND...",
		Short: "Run a job, and end with the verdict on it",
		Long: `Run a job with the logs that a verdict needs, and end with check's report and gates.

It lints a spark-submit line, turns on the event log and the plugin's explain output unless you have
chosen otherwise, prints each change, and samples this host's GPUs. Output and signals pass through.
The command can also be a script, a Python program or a test suite that starts Spark. In cluster
deploy mode the application is followed by its id, where the flags or Spark's configuration say.

With --predicted no GPU is needed: the job runs on the CPU in the plugin's explain-only mode, and the
gates judge what the plugin says would be on the GPU, over every application that the command starts.

` + gatesHelp + ` A job that fails gives its own status.`,
		Example: `  gpudoctor run -- spark-submit --master spark://master:7077 etl.py
  gpudoctor run --yarn http://rm:8088 -- spark-submit --master yarn --deploy-mode cluster etl.py
  gpudoctor run --predicted --plugin-jar rapids-4-spark.jar --baseline gpu-baseline.yaml -- pytest`,
		RunE: func(cmd *cobra.Command, command []string) error { return o.run(cmd, env, command) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	// The job's own options must never be taken for these, even where -- is left out.
	flags.SetInterspersed(false)
	o.register(cmd, "run in explain-only mode, with no GPU, and gate on what would be on the GPU")
	flags.StringVar(&o.pluginJar, "plugin-jar", "", "the plugin's `JAR` for --predicted (default $GPUDOCTOR_PLUGIN_JAR, or the job's own)")
	flags.StringVar(&o.logsIn, "logs", "", "keep the logs in a new folder of this `DIR`, not of the temporary one")
	flags.BoolVar(&o.noLines, "no-lines", false, "do not record the lines of a PySpark program")
	o.targets.register(cmd)
	flags.StringVar(&o.hook, "hook", "", "")
	// The job's line says which configuration it has, and its newest attempt is the one that ended it.
	for _, name := range []string{"hook", "properties-file", "attempt"} {
		flags.Lookup(name).Hidden = true
	}
	return cmd
}

func (o *runOptions) run(cmd *cobra.Command, env Environment, command []string) error {
	if o.hook != "" {
		words, err := run.Hook(o.hook, command, env.Getenv)
		fmt.Fprint(env.Stdout, words)
		return err
	}
	if len(command) == 0 {
		return errors.New("run needs a command, as in `gpudoctor run -- spark-submit job.py`")
	}
	if o.targets.propertiesFile != "" {
		return errors.New("--properties-file is spark-submit's: put it after spark-submit")
	}
	request, err := o.targets.request(env, nil)
	if err != nil {
		return err
	}
	p, err := o.prepare(cmd, env, request)
	if err != nil {
		return err
	}
	if err := o.output.writer.Protect(output.FilesOfJob(command)...); err != nil {
		return err
	}
	say := func(text string) { fmt.Fprintln(env.Stderr, "gpudoctor: "+text) }
	result, err := run.Run(cmd.Context(), run.Job{
		Command: command, Predicted: p.Rules.Predicted, PluginJar: cmp.Or(o.pluginJar, env.Getenv("GPUDOCTOR_PLUGIN_JAR")), LogsIn: o.logsIn,
		Request: p.Request, Stdin: env.Stdin, Stdout: env.Stdout, Stderr: env.Stderr, OnTerminal: output.IsTerminal(env.Stdout), Say: say,
		NoLines: o.noLines,
	})
	if err != nil {
		return err
	}
	say("the logs are in " + safetext.Printable(result.Logs))
	return o.reportResult(env, p, result)
}

// reportResult reports on whatever there is, but only a job that succeeded and is all on record can pass.
func (o *runOptions) reportResult(env Environment, p *pipeline.Pipeline, result *run.Result) error {
	switch {
	case result.Status != 0:
		p.Rules.Unfinished = jobFailedError(result.Status).Error()
	case result.Missing != nil:
		p.Rules.Unfinished = "not every application that the command started could be read"
	}
	if result.Missing != nil {
		printError(env, result.Missing)
	}
	err := errUndecided
	if result.Apps != nil {
		err = o.judge(env.Stdout, p, result.Apps...)
	} else if !p.Rules.Gated() {
		err = errReported
	}
	if result.Status == 0 {
		return err
	}
	if err != nil && !errors.Is(err, errFailed) && !errors.Is(err, errUndecided) && !errors.Is(err, errReported) {
		printError(env, err)
	}
	printError(env, jobFailedError(result.Status))
	return jobFailedError(result.Status)
}
