package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gpudoctor/gpudoctor/internal/app/pipeline"
	"github.com/gpudoctor/gpudoctor/internal/collect"
	"github.com/gpudoctor/gpudoctor/internal/gpu/host"
	"github.com/gpudoctor/gpudoctor/internal/gpu/local"
	"github.com/gpudoctor/gpudoctor/internal/render"
)

type nodeOptions struct {
	discovery                bool
	gpus                     []string
	resource, propertiesFile string
	output                   outputFlags
}

func newNode(env Environment) *cobra.Command {
	var o nodeOptions
	cmd := &cobra.Command{
		Use:   "node [DISCOVERY-SCRIPT]",
		Short: "Check this host's GPUs, and what Spark's worker is told of them",
		Long: `Show this host's driver, GPUs, MIG instances, health, and who holds their memory.

Given a discovery script, run it, and hold its answer against the GPUs and against the amount of
the worker that runs here or, with none running, the amount in spark-defaults.conf.

With --discovery, be a discovery script: print Spark's JSON for the GPUs, or just those of --gpus.

Exit codes: 0 passed; 1 a finding reached --fail-on; 2 wrong usage, or nothing could be read.`,
		Example: `  gpudoctor node
  gpudoctor node /opt/spark/getGpusResources.sh
  gpudoctor node --discovery --gpus 0,2`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case o.discovery && len(args) > 0:
				return errors.New("--discovery prints an answer of its own, and takes no script; to check a script, leave it out")
			case o.discovery:
				return o.printResources(cmd, env)
			case cmd.Flags().Changed("gpus"), cmd.Flags().Changed("resource"):
				return errors.New("--gpus and --resource go with --discovery")
			}
			return o.checkHost(cmd, env, strings.Join(args, ""))
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.BoolVar(&o.discovery, "discovery", false, "print the JSON that Spark wants of a discovery script")
	flags.StringSliceVar(&o.gpus, "gpus", nil, "only for this `LIST`: indices, MIG instances such as 0:1, or UUIDs")
	flags.StringVar(&o.resource, "resource", "gpu", "the resource's `NAME` in that JSON")
	flags.StringVar(&o.propertiesFile, "properties-file", "", "the worker's configuration, a `FILE` like spark-defaults.conf")
	o.output.register(cmd, "add UUIDs, every source, and all evidence", checkupFormats)
	return cmd
}

func (o *nodeOptions) printResources(cmd *cobra.Command, env Environment) error {
	if cmd.Flags().Changed("gpus") && len(o.gpus) == 0 {
		return errors.New("--gpus takes a list such as 0,2")
	}
	machine := host.Inspect(cmd.Context(), local.FromEnvironment(env.Getenv))
	if len(machine.GPUs) == 0 {
		return local.NoGPUError(machine.Sources[0].Notes[0])
	}
	addresses, err := host.Addresses(machine, o.gpus)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(addresses, func(address string) bool { return strings.HasPrefix(address, "MIG-") }) {
		fmt.Fprintln(env.Stderr, "gpudoctor: these UUIDs suit libraries. The RAPIDS plugin takes only a number: for it, run a worker for each instance, "+
			"under CUDA_VISIBLE_DEVICES=UUID and with the one address 0.")
	}
	return json.NewEncoder(env.Stdout).Encode(host.Resources{Name: o.resource, Addresses: addresses})
}

func (o *nodeOptions) checkHost(cmd *cobra.Command, env Environment, script string) error {
	if err := o.output.prepare(cmd, env, script); err != nil {
		return err
	}
	host, err := collect.Host(cmd.Context(), script, o.propertiesFile, env.Getenv)
	if err != nil {
		return err
	}
	result := pipeline.Host(host)
	return writeCheckup(cmd, &o.output, result, result.Findings, render.Host)
}
