// Package run runs a job for `gpudoctor run`: it turns on the logs that a report needs, and gathers them afterwards.
// A command that is itself spark-submit is changed before it starts. Any other gets hooks, which change each
// spark-submit below it in the same way.
package run

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/collect"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/gpu/local"
	"github.com/gpudoctor/gpudoctor/internal/process/interrupt"
	"github.com/gpudoctor/gpudoctor/internal/storage/location"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

const pollInterval = 250 * time.Millisecond

// Job is a command, and how to run it.
type Job struct {
	Command []string
	// Predicted runs it in the plugin's explain-only mode, with PluginJar if that is not empty.
	Predicted bool
	PluginJar string
	// NoLines leaves a PySpark program's lines unrecorded.
	NoLines bool
	// LogsIn is the folder in which to make one for the logs, or is empty for the temporary one.
	LogsIn string
	// Request has the servers that the user named, and the environment.
	Request collect.Request

	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// OnTerminal says that Stdout is one, which a shell or a test runner is left to use as such.
	OnTerminal bool
	// Say tells the user what was changed, and what is being waited for.
	Say func(string)
}

// Result is what became of a job.
type Result struct {
	Status int
	// Logs is the folder that has what was recorded.
	Logs string
	// Apps are those that the command started. Where there are none, or some are lost, Missing says why.
	Apps    []*evidence.App
	Missing error
}

// run is a job under way.
type run struct {
	Job
	setup
	// own has the command's own output.
	own       *submission
	printed   map[string]bool
	followers map[string]*follower
	// askedForPod has when each submission's driver was last looked for by its label.
	askedForPod map[string]time.Time
	alerts      *alerts
	// watchers stop the watching of submissions in client mode.
	watchers map[string]context.CancelFunc
}

// Run runs the job to its end. It fails only if the job could not be started.
func Run(ctx context.Context, job Job) (result *Result, err error) {
	r := &run{
		Job:         job,
		printed:     map[string]bool{},
		followers:   map[string]*follower{},
		askedForPod: map[string]time.Time{},
		alerts:      newAlerts(job.Say),
		watchers:    map[string]context.CancelFunc{},
	}
	if r.setup, err = newSetup(job); err != nil {
		return nil, err
	}
	removeScratch := func() { _ = errors.Join(os.RemoveAll(r.Scratch), os.RemoveAll(r.Python)) } // They are temporary folders.
	defer removeScratch()
	cmd, captures, err := r.newCommand(ctx)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(r.Logs))
	}
	r.printNotes()
	stopSampling := r.sample(ctx)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	end, err := r.supervise(ctx, cmd, captures)
	samples := stopSampling()
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(r.Logs))
	}
	// From here on a signal ends only the waiting.
	waiting, done := interrupt.NotifyContext(ctx, removeScratch, interrupt.NotIgnored(os.Interrupt, syscall.SIGTERM)...)
	defer done()
	if end.stopped {
		var expire context.CancelFunc
		waiting, expire = context.WithTimeout(waiting, shutdownTimeOnStop)
		defer expire()
	}
	result = &Result{Status: end.status, Logs: r.Logs}
	result.Apps, result.Missing = r.gather(ctx, waiting.Done(), samples, end.status)
	r.alerts.stop()
	r.addExpressions(result.Apps)
	return result, nil
}

func newSetup(job Job) (u setup, err error) {
	u.Predicted = job.Predicted
	if job.Predicted && job.PluginJar != "" {
		if _, err := os.Stat(job.PluginJar); err != nil {
			return u, fmt.Errorf("the plugin's jar %s: %w", job.PluginJar, location.Cause(err))
		}
		if u.PluginJar, err = filepath.Abs(job.PluginJar); err != nil {
			return u, err
		}
	}
	if job.LogsIn != "" {
		err = os.MkdirAll(job.LogsIn, os.ModePerm)
	}
	if err == nil {
		u.Logs, err = os.MkdirTemp(job.LogsIn, "gpudoctor-run-")
	}
	if err == nil {
		u.Logs, err = filepath.Abs(u.Logs)
	}
	if err == nil {
		u.Scratch, err = os.MkdirTemp("", "gpudoctor-scratch-")
	}
	if err == nil {
		u.Python, err = newPythonDir(u.Scratch)
	}
	if err != nil {
		return u, fmt.Errorf("cannot make a folder for the logs: %w", err)
	}
	return u, nil
}

// newCommand returns what to execute, and the copies of its output.
func (r *run) newCommand(ctx context.Context) (cmd *exec.Cmd, captures []*capture, err error) {
	argv := r.Command
	getenv := r.Request.Getenv
	var variables []string
	r.own = &submission{Dir: r.Logs}
	command, direct := parseDirect(argv)
	if direct && command.StartsApplication() {
		argv, r.own, err = r.prepare(argv, command, getenv, 0)
	} else {
		variables, err = r.installBashHook(getenv)
	}
	if err == nil && (r.setup.Predicted || !r.NoLines && !r.own.Cluster) {
		var pythonPath string
		pythonPath, err = r.installPythonHook(getenv, !r.NoLines)
		variables = append(variables, pythonPath)
	}
	if err != nil {
		return nil, nil, err
	}
	stderr, err := newCapture(r.Stderr, r.own.path(stderrLog))
	if err != nil {
		return nil, nil, err
	}
	cmd = exec.CommandContext(ctx, argv[0], argv[1:]...)
	captures = []*capture{stderr}
	cmd.Env = append(os.Environ(), variables...)
	cmd.Stdin = r.Stdin
	cmd.Stdout = r.Stdout
	cmd.Stderr = stderr.in
	// spark-submit prints a Python traceback, which can be the only sign of a fault, on standard output.
	if !r.OnTerminal || direct && strings.HasSuffix(command.Program, "-submit") {
		stdout, err := newCapture(r.Stdout, r.own.path(stdoutLog))
		if err != nil {
			drain(captures, false, nil)
			return nil, nil, err
		}
		cmd.Stdout = stdout.in
		captures = append(captures, stdout)
	}
	return cmd, captures, nil
}

// supervise executes the command, and meanwhile passes on the hooks' notes, follows what runs on a cluster, and tells
// of errors.
func (r *run) supervise(ctx context.Context, cmd *exec.Cmd, captures []*capture) (end exitState, err error) {
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		end, err = execute(cmd, captures)
	}()
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	looking, stopLooking := context.WithCancel(ctx)
	defer stopLooking()
	for over := false; !over; {
		select {
		case <-ended:
			over = true
		case <-ticker.C:
		}
		r.printNotes()
		r.startFollowers(ctx, ended, over)
		if !over {
			r.startWatchers(looking)
		}
	}
	return end, err
}

// printNotes says each note once: a test suite makes the same changes to every session.
func (r *run) printNotes() {
	text, _ := os.ReadFile(r.notesFile()) // There is none before the first note.
	for note := range strings.Lines(string(text)) {
		if strings.HasSuffix(note, "\n") && note != "\n" && !r.printed[note] {
			r.printed[note] = true
			r.Say(safetext.Printable(strings.TrimSuffix(note, "\n")))
		}
	}
}

// sample records this host's GPUs. Its stop returns the recording, or nothing on a host that has none.
func (r *run) sample(ctx context.Context) (stop func() []string) {
	if r.setup.Predicted || r.own.Cluster {
		return func() []string { return nil }
	}
	name := filepath.Join(r.Logs, "gpu-samples.jsonl")
	stopRecording := local.RecordInBackground(ctx, r.Request.Getenv, name)
	return func() []string {
		if stopRecording() != nil {
			return nil
		}
		return []string{name}
	}
}
