package cli

import (
	"github.com/spf13/cobra"

	"github.com/gpudoctor/gpudoctor/internal/analysis/support"
)

// pluginVersionFlag is --plugin-version. Its value is empty until it is given.
type pluginVersionFlag struct{ value support.Release }

func (f *pluginVersionFlag) register(cmd *cobra.Command) {
	cmd.Flags().Var(f, "plugin-version", "preview a job without the plugin for this `RELEASE` of it; default: the newest that fits its Spark")
}

func (f *pluginVersionFlag) Set(text string) (err error) {
	f.value, err = support.ParseRelease(text)
	return err
}

func (f *pluginVersionFlag) String() string { return string(f.value) }

func (*pluginVersionFlag) Type() string { return "release" }
