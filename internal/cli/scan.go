package cli

import (
	"errors"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"github.com/gpudoctor/gpudoctor/internal/app/output"
	"github.com/gpudoctor/gpudoctor/internal/app/scan"
	"github.com/gpudoctor/gpudoctor/internal/collect"
	"github.com/gpudoctor/gpudoctor/internal/collect/target"
	"github.com/gpudoctor/gpudoctor/internal/storage/location"
)

type scanOptions struct {
	history          []string
	selection        selectionFlags
	price            priceFlag
	failOnRegression bool
	gpuOnly          bool
	jobs             int
	cache            string
	servers          serverFlags
	output           formatFlags
}

func newScan(env Environment) *cobra.Command {
	var o scanOptions
	cmd := &cobra.Command{
		Use:   "scan [DIR...]",
		Short: "Find the jobs that got worse, and what costs a fleet most",
		Long: `Say of many applications which recurring job got worse and what changed, which causes cost the
most GPU-hours, which CPU jobs could move to the GPU, and which GPU jobs should go back.

It reads every event log in a folder and its subfolders, here or in ` + location.SchemesHelp() + `, or on a
history server. Hours in which it cannot tell what ran are never counted as idle.
It also takes the jobs of a place on a platform:` + target.PlatformsHelp() + `

Exit codes: 0 scanned, even if some logs were unreadable; 1 a job regressed, but only with
--fail-on-regression; 2 wrong usage, or no log could be read.`,
		Example: `  gpudoctor scan /var/log/spark-events
  gpudoctor scan --history http://history:18080 --since 7d --gpu-hour-price 2.50
  gpudoctor scan s3://logs/spark --save fleet.html --save fleet.csv
  gpudoctor scan s3://logs/spark --since 30d --fail-on-regression --save fleet.prom`,
		RunE: func(cmd *cobra.Command, folders []string) error { return o.run(cmd, env, folders) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&o.history, "history", nil, "scan the history server at this `URL`")
	flags.StringVar(&o.selection.since, "since", "", "count only the `TIME` up to now (12h, 7d), or all after one (2026-12-01)")
	o.price.register(cmd)
	flags.BoolVar(&o.failOnRegression, "fail-on-regression", false, "exit 1 if a recurring job got worse, and has not recovered")
	flags.BoolVar(&o.gpuOnly, "gpu-only", false, "read only the start of a CPU job's log: faster, but such jobs are no candidates")
	flags.IntVar(&o.jobs, "jobs", runtime.GOMAXPROCS(0), "read `N` logs at once")
	flags.StringVar(&o.cache, "cache", "", "keep what is learned of each log in this `DIR`, or none (default: the user's cache folder)")
	o.servers.registerConnection(cmd)
	o.output.register(cmd, "list every job, cause, application and file", scanFormats)
	return cmd
}

func (o *scanOptions) options(cmd *cobra.Command) (scan.Options, error) {
	selection, err := o.selection.parse(cmd)
	options := scan.Options{Since: selection.Since, Price: o.price.value, GPUOnly: o.gpuOnly, Jobs: o.jobs, Progress: &scan.Progress{}}
	if selection.Recent > 0 {
		options.Since = time.Now().Add(-selection.Recent).Truncate(time.Second)
	}
	if o.jobs < 1 {
		return options, errors.New("--jobs takes a number from 1 up")
	}
	return options, err
}

func (o *scanOptions) run(cmd *cobra.Command, env Environment, folders []string) error {
	if len(folders)+len(o.history) == 0 {
		return errors.New("scan needs a folder of event logs, or --history URL\nSee `gpudoctor scan --help`")
	}
	options, err := o.options(cmd)
	if err != nil {
		return err
	}
	// Of a folder it reads only the event logs, which are never replaced.
	writer, err := o.output.writer(cmd, env, output.PlainFiles(folders)...)
	if err != nil {
		return err
	}
	request, err := o.servers.request(env)
	if err != nil {
		return err
	}
	request.Targets = folders
	request.History = o.history
	request.Progress = &collect.Progress{}
	if options.Cache, err = o.openCache(env); err != nil {
		return err
	}
	defer func() { warnOfCache(env, options.Cache.Close()) }()
	hide := output.ShowScanProgress(env.Stderr, &options.Progress.Done, &options.Progress.Total, request.Progress)
	result, err := scan.Run(cmd.Context(), request, options)
	hide()
	if err != nil {
		return err
	}
	if err := writer.Scan(env.Stdout, result); err != nil {
		return err
	}
	if o.failOnRegression && result.RegressedJobs() > 0 {
		return errFailed
	}
	return nil
}
