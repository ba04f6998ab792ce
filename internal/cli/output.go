package cli

import (
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gpudoctor/gpudoctor/internal/app/output"
	"github.com/gpudoctor/gpudoctor/internal/gate"
	"github.com/gpudoctor/gpudoctor/internal/render"
	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/sparkconf"
	"github.com/gpudoctor/gpudoctor/internal/storage/location"
)

// The formats of each kind of result.
var (
	reportFormats  = []render.Format{render.AsText, render.AsJSON, render.AsMarkdown, render.AsJUnit, render.AsHTML, render.AsSARIF, render.AsGitHub}
	checkupFormats = []render.Format{render.AsText, render.AsJSON, render.AsMarkdown, render.AsJUnit}
	scanFormats    = []render.Format{render.AsText, render.AsJSON, render.AsCSV, render.AsHTML, render.AsPrometheus}
)

// formatFlags say in which formats to write a result, and where.
type formatFlags struct{ options output.Options }

func (f *formatFlags) register(cmd *cobra.Command, verboseUsage string, offered []render.Format) {
	f.options.Offered = offered
	flags := cmd.Flags()
	flags.BoolVarP(&f.options.Verbose, "verbose", "v", false, verboseUsage)
	flags.StringVar(&f.options.Format, "format", "text", "`FORMAT` of the report: "+output.Choices(offered))
	flags.StringVarP(&f.options.File, "output", "o", "", "write the report to this `FILE`")
	flags.StringArrayVar(&f.options.Saves, "save", nil, "also write it to this `FILE`, in the format of its extension, or FORMAT=FILE; repeatable")
}

// writer takes the inputs that no flag names.
func (f *formatFlags) writer(cmd *cobra.Command, env Environment, inputs ...string) (*output.Writer, error) {
	options := f.options
	options.FormatGiven = cmd.Flags().Changed("format")
	options.Stdin = cmd.InOrStdin()
	options.Stderr = cmd.ErrOrStderr()
	return output.New(options, slices.Concat(inputs, inputsOf(cmd, env.Getenv))...)
}

// outputFlags are formatFlags for a result with findings, which can fail the command.
type outputFlags struct {
	formats formatFlags
	failOn  string

	// prepare sets these.
	writer *output.Writer
	level  gate.FailOn

	// unchecked says why no finding could have been made, or is empty.
	unchecked string
}

func (f *outputFlags) register(cmd *cobra.Command, verboseUsage string, offered []render.Format) {
	f.formats.register(cmd, verboseUsage, offered)
	cmd.Flags().StringVar(&f.failOn, "fail-on", "error", "exit 1 on a finding of this `SEVERITY` or worse: error, warning or never")
}

func (f *outputFlags) prepare(cmd *cobra.Command, env Environment, inputs ...string) (err error) {
	if f.writer, err = f.formats.writer(cmd, env, inputs...); err != nil {
		return err
	}
	if f.level, err = gate.ParseFailOn(f.failOn); err != nil {
		return fmt.Errorf("--fail-on %w", err)
	}
	return nil
}

// writeCheckup writes the result of lint, cluster or node, and returns errFailed if its findings do not pass.
// A --fail-on that the user set is a gate, as in check, and does not pass on what was not checked.
func writeCheckup[R any](cmd *cobra.Command, f *outputFlags, result R, findings []report.Finding, text func(io.Writer, R, render.TextOptions) error) error {
	checkup := render.Checkup{
		Command:  cmd.CommandPath(),
		Result:   result,
		Text:     func(w io.Writer, options render.TextOptions) error { return text(w, result, options) },
		Findings: findings,
		Fails:    f.level.Reaches,
	}
	if cmd.Flags().Changed("fail-on") && f.level != gate.Never {
		checkup.Undecided = f.unchecked
	}
	switch err := f.writer.Checkup(cmd.OutOrStdout(), checkup); {
	case err != nil:
		return err
	case slices.ContainsFunc(findings, f.level.Reaches):
		return errFailed
	case checkup.Undecided != "":
		return errUndecided
	}
	return nil
}

var (
	outputFlagNames = []string{"output", "save", "logs"}
	// pathVariables name files that any command may read.
	pathVariables = []string{
		"GPUDOCTOR_CA_FILE", "GPUDOCTOR_CLIENT_CERT", "GPUDOCTOR_CLIENT_KEY", "GPUDOCTOR_PLUGIN_JAR", "NETRC", "KRB5_CONFIG",
	}
)

// inputsOf returns the files and folders that a command's flags and its environment name.
func inputsOf(cmd *cobra.Command, getenv func(string) string) (names []string) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		takes, _ := pflag.UnquoteUsage(flag)
		if !slices.Contains([]string{"FILE", "DIR", "JAR"}, takes) || slices.Contains(outputFlagNames, flag.Name) {
			return
		}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			names = append(names, list.GetSlice()...)
		} else {
			names = append(names, flag.Value.String())
		}
	})
	if getenv == nil {
		return names
	}
	for _, variable := range slices.Concat(pathVariables, location.FileVariables()) {
		names = append(names, getenv(variable))
	}
	return append(names, sparkconf.DefaultsPath(getenv))
}
