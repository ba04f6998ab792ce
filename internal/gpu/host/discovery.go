package host

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/gpu/proctable"
	"github.com/gpudoctor/gpudoctor/internal/process/interrupt"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// Resources is what a discovery script prints.
type Resources struct {
	Name      string   `json:"name"`
	Addresses []string `json:"addresses"`
}

const (
	scriptPatience = time.Minute
	longestOutput  = 64 << 10
)

// Discover finds the workers' settings, in their processes or else in defaults, and runs the script if one is given.
// It never runs the one that a worker names: any user can start a process that looks like a worker.
func Discover(ctx context.Context, procRoot string, defaults *evidence.Conf, script string) []*evidence.Discovery {
	var all []*evidence.Discovery
	if table, err := proctable.New(procRoot); err == nil {
		for _, jvm := range table.Scan() {
			if jvm.Executor != "" {
				continue
			}
			own := evidence.NewConf(evidence.Origin{Source: fmt.Sprint("the worker with pid ", jvm.PID)}, jvm.Settings)
			for _, d := range settings(own, defaults) {
				all = append(all, d)
				d.Worker = jvm.PID
				d.Master = safetext.Clean(jvm.Master)
			}
		}
	}
	if all == nil {
		all = settings(defaults)
	}
	if script == "" {
		return all
	}
	script, _ = filepath.Abs(script)
	// A script that no worker uses yet is meant for any of them.
	users := slices.DeleteFunc(slices.Clone(all), func(d *evidence.Discovery) bool { return !sameFile(d.Script, script) })
	if all == nil {
		all = []*evidence.Discovery{{}}
	}
	if len(users) == 0 {
		users = all
	}
	printed, err := run(ctx, script)
	for _, d := range users {
		d.Script = safetext.Printable(script)
		d.Ran = true
		d.Name = printed.Name
		d.Addresses = printed.Addresses
		if err != nil {
			d.Failure = safetext.Clean(err.Error())
		}
	}
	return all
}

// settings returns the GPU resources of the first configuration that has any.
func settings(confs ...*evidence.Conf) (found []*evidence.Discovery) {
	const prefix = "spark.worker.resource."
	for _, c := range confs {
		for _, key := range c.Keys(prefix) {
			if name, ok := strings.CutSuffix(key[len(prefix):], ".amount"); ok && evidence.IsGPUResource(name) {
				found = append(found, &evidence.Discovery{Resource: name, Amount: int(c.Number(key)), Script: c.Get(prefix + name + ".discoveryScript"), Origin: c.Origin})
			}
		}
		if found != nil {
			break
		}
	}
	return found
}

func sameFile(a, b string) bool {
	x, errA := os.Stat(a)
	y, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(x, y)
}

// run runs a script as Spark does: by itself, with no arguments, and all of its standard output as the answer.
func run(ctx context.Context, script string) (r Resources, err error) {
	ctx, cancel := context.WithTimeout(ctx, scriptPatience)
	defer cancel()
	var output []byte
	err = interrupt.RunWithCleanup(ctx, func(ctx context.Context) (err error) {
		// Java, like a shell, gives a file with no #! line to sh.
		if output, err = outputOf(ctx, script); errors.Is(err, syscall.ENOEXEC) {
			output, err = outputOf(ctx, "/bin/sh", script)
		}
		return err
	})
	switch _, statErr := os.Stat(script); {
	case statErr != nil:
		return r, errors.New("it does not exist")
	case ctx.Err() != nil:
		return r, fmt.Errorf("it did not end in %s", scriptPatience)
	case errors.Is(err, fs.ErrPermission):
		return r, errors.New("it may not be executed: chmod +x it")
	case errors.Is(err, fs.ErrNotExist):
		return r, errors.New("its #! line names no program, as when its lines end in CRLF")
	case err != nil:
		return r, err
	case json.Unmarshal(output, &r) != nil || r.Name == "":
		return Resources{}, fmt.Errorf("it printed %q, which is not that JSON alone", human.Shorten(strings.TrimSpace(string(output)), 120))
	}
	for i, address := range r.Addresses {
		r.Addresses[i] = safetext.Printable(address)
	}
	return r, nil
}

func outputOf(ctx context.Context, program string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.WaitDelay = time.Second
	endWithChildren(cmd)
	stdout, err := cmd.StdoutPipe()
	if err = cmp.Or(err, cmd.Start()); err != nil {
		return nil, err
	}
	// A child of the script can keep the pipe open.
	defer context.AfterFunc(ctx, func() { stdout.Close() })()
	output, _ := io.ReadAll(io.LimitReader(stdout, longestOutput))
	stdout.Close()
	if err := cmd.Wait(); err != nil {
		return nil, fmt.Errorf("it ended with %w", err)
	}
	return output, nil
}
