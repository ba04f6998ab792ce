package cli

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/gpudoctor/gpudoctor/internal/app/demo"
	"github.com/gpudoctor/gpudoctor/internal/app/output"
	"github.com/gpudoctor/gpudoctor/internal/app/pipeline"
	"github.com/gpudoctor/gpudoctor/internal/app/watch"
	"github.com/gpudoctor/gpudoctor/internal/collect"
	"github.com/gpudoctor/gpudoctor/internal/collect/choice"
	"github.com/gpudoctor/gpudoctor/internal/tui"
)

type watchOptions struct {
	targets  targetFlags
	interval time.Duration
	next     bool
	pipelineFlags
}

// addWatch adds the command, and has the root run it on a terminal.
func addWatch(root *cobra.Command, env Environment) {
	var o watchOptions
	cmd := &cobra.Command{
		Use:   "watch [TARGET...]",
		Short: "Watch an application live",
		Long: `Watch an application live: its verdict, GPUs, queries, stages, findings, cluster and events. ? lists the keys.

It takes the targets and flags of check, and waits for an application that has yet to start. With no
target it lists the applications where the flags say or, without any, where spark-defaults.conf does,
with each one's GPUs, their use, their idle time and its verdict.
Quitting prints check's report on what has been seen, and exits with its code.

With no terminal it prints a line on each change, until the application ends.`,
		Example: `  gpudoctor watch http://localhost:4040
  gpudoctor watch --master spark://master:7077 --log-dir /var/spark-events
  gpudoctor watch application_1724877841851_0016 --yarn http://resourcemanager:8088
  gpudoctor watch http://localhost:4040 driver.log     # with the reason for each fallback
  gpudoctor demo --watch                               # with no Spark and no GPU`,
		RunE: func(cmd *cobra.Command, targets []string) error { return o.run(cmd, env, targets) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	o.targets.register(cmd)
	flags.DurationVar(&o.interval, "interval", collect.DefaultInterval, "how often to look again")
	flags.BoolVar(&o.next, "next", false, "when the application ends, open the next one that starts")
	// So that any command line of check's can be watched.
	flags.Bool("follow", true, "")
	flags.Lookup("follow").Hidden = true
	o.register(cmd, predictedFromLogUsage)
	root.AddCommand(cmd)

	root.RunE = func(*cobra.Command, []string) error {
		if !output.CanDraw(env.Stdout, env.Getenv) || env.Stdin != os.Stdin || !output.IsTerminal(os.Stdin) {
			return root.Help()
		}
		cmd.SetContext(root.Context())
		return o.run(cmd, env, nil)
	}
}

func (o *watchOptions) run(cmd *cobra.Command, env Environment, targets []string) error {
	request, err := o.targets.request(env, targets)
	if err != nil {
		return err
	}
	if o.interval < 100*time.Millisecond {
		return errors.New("--interval takes a time of 100ms or more, such as 2s")
	}
	p, err := o.prepare(cmd, env, request)
	if err != nil {
		return err
	}
	p.Request.Follow = &collect.Follow{Interval: o.interval}
	watcher := pipeline.Watcher{Request: p.Request, Selection: p.Options.Selection, Price: p.Options.Price, Silenced: p.Rules.Silenced}
	if !output.CanDraw(env.Stdout, env.Getenv) {
		// Nobody is there to see that the driver has gone, and to quit.
		p.Request.Follow.GiveUp = request.Timeout
	}
	// What programs read stays apart from the status lines.
	status := env.Stdout
	if !o.output.writer.IsText() && o.output.writer.UsesStdout() {
		status = env.Stderr
	}
	screen := o.screen(watcher, output.CanDraw(env.Stdout, env.Getenv))
	screen.Choose = len(targets)+len(o.targets.drivers) == 0
	last, err := output.Live(cmd.Context(), env.Stdout, status, env.Getenv, screen)
	switch {
	case errors.Is(err, choice.ErrNoTarget):
		return errors.New("watch needs a target, or " + whereToLook + "\nSee `gpudoctor watch --help`, or try `gpudoctor demo --watch`")
	case err != nil, last.Report == nil:
		return err
	case last.Replay:
		return printReplayed(env, last, false)
	case o.output.writer.IsText():
		env.Stdout = output.ForLocale(env.Stdout, env.Getenv)
	}
	p.Options.Events = last.Silences
	return o.judge(env.Stdout, p, last.Evidence)
}

// screen has the source. On a terminal a key can ask for the next application at any time.
func (o *watchOptions) screen(watcher pipeline.Watcher, canDraw bool) tui.Options {
	shown := &watcherOrDemo{Watcher: watcher}
	shown.Summarize = canDraw
	if !canDraw && !o.next {
		return tui.Options{Source: shown}
	}
	next := new(atomic.Bool)
	next.Store(o.next)
	return tui.Options{Source: watch.Series{Source: shown, Lister: watcher, Enabled: next}, Next: next}
}

const whereToLook = "a place to look: --master, --yarn, --ui, --history or --log-dir"

// watcherOrDemo offers the built-in recordings where there is no place to look for applications.
type watcherOrDemo struct{ pipeline.Watcher }

func (s *watcherOrDemo) List(ctx context.Context, send func(watch.Listing)) error {
	if slices.Contains(s.Request.Targets, "-") {
		return errors.New("standard input holds several applications; add the id of one to the command")
	}
	err := s.Watcher.List(ctx, send)
	if !errors.Is(err, choice.ErrNoTarget) {
		return err
	}
	return demo.Player{Note: "No spark-defaults.conf says where your applications are. Name one, as in `gpudoctor watch http://localhost:4040`, " +
		"or " + whereToLook + ".\n\nMeanwhile, these recordings show what you would see."}.List(ctx, send)
}

func (s *watcherOrDemo) Watch(ctx context.Context, id string, send func(watch.Update)) error {
	if _, isRecording := demo.Find(id); isRecording {
		return demo.Player{}.Watch(ctx, id, send)
	}
	return s.Watcher.Watch(ctx, id, send)
}
