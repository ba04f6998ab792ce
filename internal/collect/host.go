package collect

import (
	"cmp"
	"context"

	"github.com/gpudoctor/gpudoctor/internal/collect/target"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/gpu/host"
	"github.com/gpudoctor/gpudoctor/internal/gpu/local"
	"github.com/gpudoctor/gpudoctor/internal/sparkconf"
)

// Host reads this machine. The discovery script and the worker's properties file can be left out.
func Host(ctx context.Context, script, propertiesFile string, getenv func(string) string) (*evidence.Host, error) {
	defaults, err := target.ReadProperties(cmp.Or(propertiesFile, sparkconf.DefaultsPath(getenv)))
	if err != nil && propertiesFile != "" {
		return nil, err
	}
	options := local.FromEnvironment(getenv)
	machine := host.Inspect(ctx, options)
	if len(machine.GPUs) == 0 && script == "" {
		return nil, local.NoGPUError(machine.Sources[0].Notes[0])
	}
	machine.Discoveries = host.Discover(ctx, options.ProcRoot(), defaults, script)
	return machine, nil
}
