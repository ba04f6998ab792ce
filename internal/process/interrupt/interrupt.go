// Package interrupt lets a command clean up after Ctrl-C, without letting it keep the user waiting for long.
package interrupt

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"
)

// grace is how long a command may take to finish after a signal. One that is blocked on a pipe or a server would never
// finish.
const grace = 2 * time.Second

// NotIgnored leaves out the signals that nohup or a shell has set to be ignored. A child inherits that only while this
// process does not ask for them.
func NotIgnored(signals ...os.Signal) []os.Signal { return slices.DeleteFunc(signals, signal.Ignored) }

// NotifyContext returns a context that ends with the first of the signals, so that the command can report on what it has.
// Unless done is called soon after, or if another comes, the signal ends the process. Abandon runs before that, and may
// be nil.
func NotifyContext(ctx context.Context, abandon func(), signals ...os.Signal) (_ context.Context, done func() os.Signal) {
	ctx, cancel := context.WithCancel(ctx)
	caught := make(chan os.Signal, 2)
	finished := make(chan struct{})
	first := make(chan os.Signal, 1)
	// With no signal named, Notify would take them all.
	if len(signals) > 0 {
		signal.Notify(caught, signals...)
	}
	go func() {
		defer close(first)
		sig, open := <-caught
		if !open {
			return
		}
		first <- sig
		cancel()
		select {
		case <-finished:
			return
		case _, again := <-caught:
			if !again {
				return
			}
		case <-time.After(grace):
		}
		if abandon != nil {
			abandon()
		}
		die(sig)
	}()
	return ctx, func() os.Signal {
		signal.Stop(caught)
		close(finished)
		close(caught)
		cancel()
		return <-first
	}
}

// RunWithCleanup runs work that would leave a file or a child behind. A signal ends its context, and then the process.
func RunWithCleanup(ctx context.Context, work func(context.Context) error) error {
	ctx, done := NotifyContext(ctx, nil, NotIgnored(os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)...)
	err := work(ctx)
	if sig := done(); sig != nil {
		die(sig)
	}
	return err
}

// die ends the process by the signal itself, as only that also stops the loop of a shell that runs it.
func die(sig os.Signal) {
	signal.Reset(sig)
	if self, err := os.FindProcess(os.Getpid()); err == nil && self.Signal(sig) == nil {
		time.Sleep(100 * time.Millisecond)
	}
	// Windows has no such signal to send, and process 1 of a container is spared it.
	number, _ := sig.(syscall.Signal)
	os.Exit(128 + int(number))
}
