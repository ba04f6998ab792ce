package cli

import (
	"errors"
	"slices"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/collect/target"

	"github.com/spf13/cobra"

	"github.com/gpudoctor/gpudoctor/internal/collect"
)

const localSampling = 5 * time.Second

// targetFlags say where to look for an application and for samples of its GPUs.
type targetFlags struct {
	history, logDirs, drivers []string
	attempt, propertiesFile   string
	servers                   serverFlags
	sampling                  collect.Sampling
}

func (f *targetFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.history, "history", nil, "look for the id on the history server at this `URL`")
	flags.StringArrayVar(&f.logDirs, "log-dir", nil, "look for the id in this `DIR` of event logs")
	flags.StringArrayVar(&f.drivers, "ui", nil, "ask the running driver at this `URL`")
	f.servers.register(cmd)
	flags.StringArrayVar(&f.sampling.Files, "samples", nil, "take GPU samples from this `FILE` of gpudoctor record, or a folder of such")
	flags.StringArrayVar(&f.sampling.Agents, "agent", nil, "take them from the agent at this `ADDRESS`, at this port of the executors' hosts, or of k8s://NAMESPACE")
	flags.StringArrayVar(&f.sampling.Prometheus, "prometheus", nil, "take them from the Prometheus server at this `URL`")
	flags.DurationVar(&f.sampling.Local, "sample-for", localSampling, "otherwise sample this host's GPUs for this `TIME` if the application runs on it")
	flags.StringVar(&f.attempt, "attempt", "", "read attempt `N`, not the newest")
	flags.StringVar(&f.propertiesFile, "properties-file", "", "the job's configuration, a `FILE` like spark-defaults.conf")
}

func (f *targetFlags) request(env Environment, targets []string) (collect.Request, error) {
	request, err := f.servers.request(env)
	if f.sampling.Local < 0 {
		return request, errors.New("--sample-for takes a time such as 30s, or 0 for none")
	}
	request.Targets = targets
	request.History = f.history
	request.LogDirs = f.logDirs
	request.Sampling = f.sampling
	request.Current = append(f.drivers, request.Current...)
	request.Attempt = f.attempt
	request.PropertiesFile = f.propertiesFile
	return request, err
}

// serverFlags name cluster managers, and say how to reach any server.
type serverFlags struct {
	// managers has the addresses given for each of target.ManagerKinds.
	managers [][]string
	timeout  time.Duration
	caFile   string
	// ofPlatforms has the values of the platforms' own flags, by name.
	ofPlatforms map[string]*string
}

func (f *serverFlags) register(cmd *cobra.Command) {
	f.managers = make([][]string, len(target.ManagerKinds))
	for i, kind := range target.ManagerKinds {
		if kind.Flag != "" {
			cmd.Flags().StringArrayVar(&f.managers[i], kind.Flag, nil, kind.FlagUsage)
		}
	}
	f.registerConnection(cmd)
}

// registerConnection is for a command that asks no cluster manager.
func (f *serverFlags) registerConnection(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.DurationVar(&f.timeout, "timeout", target.DefaultTimeout, "how long a server may be silent")
	flags.StringVar(&f.caFile, "ca-file", "", "also trust the certificate authorities in this PEM `FILE`")
	f.ofPlatforms = map[string]*string{}
	for _, platform := range target.Platforms {
		for _, flag := range platform.Flags {
			f.ofPlatforms[flag.Name] = flags.String(flag.Name, "", flag.Usage)
		}
	}
}

func (f *serverFlags) request(env Environment) (collect.Request, error) {
	if f.timeout <= 0 {
		return collect.Request{}, errors.New("--timeout takes a time above zero, such as 30s")
	}
	request := collect.Request{Current: slices.Concat(f.managers...), Timeout: f.timeout, CAFile: f.caFile, Stdin: env.Stdin, Getenv: env.Getenv}
	request.PlatformFlags = map[string]string{}
	for name, value := range f.ofPlatforms {
		request.PlatformFlags[name] = *value
	}
	return request, nil
}
