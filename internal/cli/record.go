package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/gpudoctor/gpudoctor/internal/gpu/local"
	"github.com/gpudoctor/gpudoctor/internal/gpu/sample"
	"github.com/gpudoctor/gpudoctor/internal/process/interrupt"
	"github.com/gpudoctor/gpudoctor/internal/storage/outfile"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

type recordOptions struct {
	duration time.Duration
	wait     bool
	files    local.Files
}

func newRecord(env Environment) *cobra.Command {
	var o recordOptions
	cmd := &cobra.Command{
		Use:   "record",
		Short: "Write this host's GPU samples to a file",
		Long: `Sample this host's GPUs once a second, with each process's application and executor, and write
them as JSON Lines until Ctrl-C or --duration. ` + "`gpudoctor check --samples`" + ` reads them back.

Exit codes: 0 recorded; 2 wrong usage, or the GPUs cannot be sampled.`,
		Example: `  gpudoctor record --duration 10m --output samples.jsonl
  gpudoctor record --output /var/log/gpu-samples --rotate 10m --keep 144`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd.Context(), env) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.DurationVar(&o.duration, "duration", 0, "stop after this `TIME`")
	flags.StringVarP(&o.files.Name, "output", "o", "-", "the `FILE` to write, or with --rotate the folder")
	flags.DurationVar(&o.files.Every, "rotate", 0, "begin a new file, named for the host and the time, after each `TIME`")
	flags.IntVar(&o.files.Keep, "keep", 0, "with --rotate, delete all but this host's last `N` files")
	flags.BoolVar(&o.wait, "wait", false, "keep trying where there is no driver yet")
	return cmd
}

func (o *recordOptions) validate() error {
	switch info, err := os.Stat(o.files.Name); {
	case o.duration < 0, o.files.Keep < 0, o.files.Every != 0 && o.files.Every < time.Second:
		return errors.New("--duration and --keep cannot be negative, and --rotate takes a time from 1s up")
	case o.files.Every > 0 && o.files.Name == "-":
		return errors.New("--rotate needs a folder in --output")
	case o.files.Every == 0 && o.files.Keep > 0:
		return errors.New("--keep goes with --rotate")
	case o.files.Every == 0 && err == nil && info.IsDir():
		return fmt.Errorf("%s is a folder: name a file in it, or add --rotate 10m", o.files.Name)
	case o.files.Name != "-" && err == nil && info.Size() > 0 && !info.IsDir() && !outfile.IsStream(o.files.Name):
		return fmt.Errorf("%s is there already, and a recording replaces nothing: name another file, or a folder with --rotate 10m", o.files.Name)
	}
	return nil
}

func (o *recordOptions) run(ctx context.Context, env Environment) error {
	if err := o.validate(); err != nil {
		return err
	}
	ctx, done := interrupt.NotifyContext(ctx, nil, os.Interrupt, syscall.SIGTERM)
	defer done()
	if o.duration > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, o.duration)
		defer cancel()
	}
	o.files.Options = local.FromEnvironment(env.Getenv)
	recorder := local.Recorder{Options: o.files.Options, To: &o.files, Persist: o.wait, Seen: announcer(env.Stderr)}
	if o.files.Name == "-" {
		recorder.To = env.Stdout
	}
	err := recorder.Run(ctx)
	if problem, noGPU := errors.AsType[local.Problem](err); noGPU {
		err = fmt.Errorf("%w\nTo wait for a driver that is yet to come, add --wait", local.NoGPUError(string(problem)))
	}
	return errors.Join(err, o.files.Close())
}

// announcer says what is being sampled, and again whenever that changes.
func announcer(w io.Writer) func(*sample.Tick) {
	var last string
	return func(t *sample.Tick) {
		state := strings.TrimSuffix(fmt.Sprintf("sampling %s on %s; %s", human.Count(len(t.GPUs), "GPU"), t.Host, t.Problem), "; ")
		if len(t.GPUs) == 0 {
			state = t.Problem + "; trying again"
		}
		if state != last {
			fmt.Fprintln(w, "gpudoctor:", state)
		}
		last = state
	}
}
