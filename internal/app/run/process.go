package run

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/gpudoctor/gpudoctor/internal/process/interrupt"
	"github.com/gpudoctor/gpudoctor/internal/storage/location"
)

// exitState is how the command ended.
type exitState struct {
	// status is as a shell would give it.
	status int
	// stopped says that the user wants nothing more waited for.
	stopped bool
}

func asksToStop(sig os.Signal) bool { return sig == os.Interrupt || sig == syscall.SIGTERM }

// execute runs the command, and hands it the signals that this process gets.
func execute(cmd *exec.Cmd, captures []*capture) (end exitState, err error) {
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, interrupt.NotIgnored(append(userSignals(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGPIPE)...)...)
	defer signal.Stop(signals)
	defer func() { end.stopped = drain(captures, end.stopped, signals) }()
	probe := newSignalProbe()
	defer probe.stop()
	cmd.WaitDelay = drainTime
	if err := cmd.Start(); err != nil {
		if failure, ok := errors.AsType[*exec.Error](err); ok {
			err = failure.Err
		}
		return end, fmt.Errorf("cannot run %s: %w", cmd.Args[0], location.Cause(err))
	}
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()
	for asked := false; ; {
		select {
		case sig := <-signals:
			asked = asked || asksToStop(sig)
			// A second Ctrl-C can mean "do not clean up".
			has := (sig == os.Interrupt || sig == syscall.SIGQUIT) && probe.reachedJob(cmd.Process)
			if !has && sig != syscall.SIGPIPE {
				_ = cmd.Process.Signal(sig) // It fails only if the job has just ended.
			}
		case err := <-done:
			if cmd.ProcessState == nil {
				return end, err
			}
			end.status = cmd.ProcessState.ExitCode()
			if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
				end.status = 128 + int(status.Signal())
			}
			// In a Spark shell Ctrl-C only cancels a query.
			end.stopped = asked && end.status != 0 || end.status == 128+int(syscall.SIGINT)
			return end, nil
		}
	}
}
