package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gpudoctor/gpudoctor/internal/app/lint"
	"github.com/gpudoctor/gpudoctor/internal/app/output"
	"github.com/gpudoctor/gpudoctor/internal/collect"
	"github.com/gpudoctor/gpudoctor/internal/collect/target"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/render"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

type lintOptions struct {
	servers        serverFlags
	output         outputFlags
	propertiesFile string
	sparkVersion   string
	platform       string
	reveal         bool
}

func newLint(env Environment) *cobra.Command {
	var options lintOptions
	cmd := &cobra.Command{
		Use:   "lint [FILE...] [-- COMMAND...]",
		Short: "Find the faults in a configuration before any GPU is paid for",
		Long: `Find the faults in a configuration, and print it corrected. Nothing is run.

A file is a shell script or pasted text with spark-submit, pyspark or spark-shell lines; a
spark-defaults.conf or spark-env.sh; a Kubernetes SparkApplication; YARN's yarn-site.xml or
resource-types.xml; a discovery script; a folder of configuration; or - for standard input.
So is the JSON, YAML or command of an EMR, Databricks or Dataproc cluster or job, a map of settings,
and a program or a notebook in Python, Scala or Java.
Files that are named together are read together. With --master or --yarn the report also says
whether that cluster can grant the request.

Of a configuration that may hold secrets only the lines to change are printed, unless --reveal is given.

Exit codes: 0 passed; 1 a finding reached --fail-on; 2 wrong usage, or input that cannot be read;
3 you set --fail-on, and no setting had a value to check.`,
		Example: `  gpudoctor lint submit.sh
  gpudoctor lint -- spark-submit --conf spark.task.resource.gpu.amount=1 job.py
  gpudoctor lint $SPARK_HOME/conf --master http://master:8080
  gpudoctor lint submit.sh resource-types.xml yarn-site.xml
  pbpaste | gpudoctor lint -`,
		RunE: func(cmd *cobra.Command, args []string) error {
			request := lint.Request{Files: args, SparkVersion: options.sparkVersion, Platform: options.platform, Stdin: env.Stdin, Getenv: env.Getenv}
			if dash := cmd.ArgsLenAtDash(); dash >= 0 && dash < len(args) {
				request.Files = args[:dash:dash]
				request.Command = args[dash:]
			}
			return options.run(cmd, env, request)
		},
	}
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		return fmt.Errorf("%w; a command to lint goes after --, as in `gpudoctor lint -- spark-submit ...`", err)
	})
	cmd.Flags().SortFlags = false
	cmd.Flags().StringVar(&options.propertiesFile, "properties-file", "", "read the defaults from this `FILE`, and not from SPARK_CONF_DIR or SPARK_HOME")
	cmd.Flags().StringVar(&options.sparkVersion, "spark-version", "", "hold the plugin's jar and shuffle manager against this `VERSION`, such as 3.5.5")
	cmd.Flags().StringVar(&options.platform, "platform", "", "the `SERVICE` that adds its own defaults, where the file does not show it: "+platformNames)
	cmd.Flags().BoolVar(&options.reveal, "reveal", false, "print the whole corrected configuration, with any secrets in it")
	options.servers.register(cmd)
	options.output.register(cmd, "list every source, and all evidence", checkupFormats)
	return cmd
}

var platformNames = strings.Join(slices.Sorted(maps.Keys(spark.Platforms)), ", ")

var sparkVersion = lazy.Regexp(`^(?:\d+\.\d+\.\d+[\w.-]*)?$`)

func (o *lintOptions) run(cmd *cobra.Command, env Environment, request lint.Request) error {
	if o.propertiesFile != "" {
		request.Files = append(request.Files, o.propertiesFile)
	}
	servers, err := o.servers.request(env)
	_, isPlatform := spark.Platforms[o.platform]
	switch {
	case err != nil:
		return err
	case len(request.Files)+len(request.Command) == 0:
		return errors.New("lint needs a file, - for standard input, or a command after --, as in `gpudoctor lint -- spark-submit ...`")
	case !sparkVersion().MatchString(o.sparkVersion):
		return fmt.Errorf("--spark-version takes an exact version such as 3.5.5, not %q", o.sparkVersion)
	case o.platform != "" && !isPlatform:
		return fmt.Errorf("--platform takes one of %s, not %q", platformNames, o.platform)
	case len(servers.Current) > 1:
		return errors.New("lint asks one cluster: give one --master or one --yarn")
	}
	if err := o.output.prepare(cmd, env, append(output.PlainFiles(request.Files), "-")...); err != nil {
		return err
	}
	for _, name := range request.Files {
		if !target.IsOnPlatform(name) {
			continue
		}
		documents, err := collect.Documents(cmd.Context(), servers, name)
		if err != nil {
			return err
		}
		request.Documents = append(request.Documents, documents...)
	}
	request.Files = slices.DeleteFunc(request.Files, target.IsOnPlatform)
	input, err := lint.Read(request)
	if err != nil {
		return err
	}
	var cluster *evidence.Cluster
	if len(servers.Current) > 0 {
		if cluster, err = collect.Cluster(cmd.Context(), servers); err != nil {
			return err
		}
	}
	result := input.Report(cluster, o.reveal)
	// Only now is it known which files the configuration led to.
	if err := o.output.writer.Protect(slices.Concat(input.Paths, output.FilesOfJob(request.Command))...); err != nil {
		return err
	}
	if result.NothingChecked {
		o.output.unchecked = result.Headline
	}
	return writeCheckup(cmd, &o.output, result, result.Findings, render.Lint)
}
