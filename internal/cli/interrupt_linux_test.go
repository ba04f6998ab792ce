package cli_test

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/gpudoctor/gpudoctor/internal/testkit/labtest"
	lt "github.com/gpudoctor/gpudoctor/internal/testkit/logtest"
	"github.com/gpudoctor/gpudoctor/internal/testkit/tmuxtest"
)

// process is the real command, in a session of its own.
type process struct {
	*exec.Cmd
	t     *testing.T
	input io.WriteCloser
}

// startShell runs a line in a folder that has a pipe named fifo, and takes the output in a file named out.
func startShell(t *testing.T, env lt.Conf, line string) *process {
	t.Helper()
	p := &process{Cmd: exec.CommandContext(t.Context(), "sh", "-c", "exec >out 2>&1; exec "+line), t: t}
	p.Dir = t.TempDir()
	p.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	p.Env = []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + p.Dir}
	for name, value := range env {
		p.Env = append(p.Env, name+"="+value)
	}
	var err error
	p.input, err = p.StdinPipe()
	lt.Must(t, err)
	lt.Must(t, syscall.Mkfifo(filepath.Join(p.Dir, "fifo"), 0o600))
	lt.Must(t, p.Start())
	return p
}

func (p *process) output() string {
	text, _ := os.ReadFile(filepath.Join(p.Dir, "out")) // It may not be there yet.
	return string(text)
}

// await is no test of speed: what it waits for would otherwise never come.
func (p *process) await(what string, happened func() bool) {
	p.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !happened(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Fatalf("no %s, after:\n%s", what, p.output())
		}
	}
}

func (p *process) awaitOutput(text string) {
	p.t.Helper()
	p.await(text, func() bool { return strings.Contains(p.output(), text) })
}

// stop sends SIGINT to the command alone. Nothing of its session may be left, and it must end as one of the states says.
func (p *process) stop(states ...string) {
	p.t.Helper()
	lt.Must(p.t, p.Process.Signal(os.Interrupt))
	p.await("end", func() bool {
		all, _ := procfs.AllProcs()
		return !slices.ContainsFunc(all, func(other procfs.Proc) bool {
			stat, err := other.Stat()
			return err == nil && stat.Session == p.Process.Pid && stat.State != "Z"
		})
	})
	_ = p.Wait()
	if !slices.Contains(states, p.ProcessState.String()) {
		p.t.Errorf("it ended with %s, want %q:\n%s", p.ProcessState, states, p.output())
	}
}

const (
	bySignal = "signal: interrupt"
	noReport = "exit status 2"
	passes   = "exit status 0"
)

// together runs the cases at once, however few cores there are: they only wait.
func together(t *testing.T, lines []string, test func(t *testing.T, line string)) {
	t.Helper()
	var all sync.WaitGroup
	for _, line := range lines {
		all.Go(func() { t.Run(line, func(t *testing.T) { test(t, line) }) })
	}
	all.Wait()
}

func TestCtrlCStopsAReadOfAPipe(t *testing.T) {
	t.Parallel()
	log := lt.NewLog(lt.Loaded)
	for range 400 {
		log.Query(lt.GPUQuery(1))
	}
	together(t, []string{"check -", "check --follow -", "watch -", "lint -", "check --baseline /dev/stdin x"}, func(t *testing.T, line string) {
		t.Helper()
		p := startShell(t, noDriver(t), "gpudoctor "+line)
		// It is more than a pipe holds, so the command is reading when this returns.
		fmt.Fprint(p.input, log)
		p.stop(bySignal, noReport, passes)
	})
}

func TestCtrlCStopsAWaitForAFIFO(t *testing.T) {
	t.Parallel()
	env := noDriver(t).With("LOG", lt.Recording(t, "mllib-scheduled/*"))
	together(t, []string{
		"check fifo", "check --follow fifo", "watch fifo", "lint fifo", "scan fifo", "check $LOG -o fifo", "check $LOG --follow --samples fifo",
	}, func(t *testing.T, line string) {
		t.Helper()
		p := startShell(t, env, "gpudoctor "+line)
		// Nothing shows when it blocks, and at any earlier moment it must stop too.
		time.Sleep(time.Second)
		p.stop(bySignal, noReport)
	})
}

func TestCtrlCStopsAWaitForASilentServer(t *testing.T) {
	t.Parallel()
	together(t, []string{
		"check $URL", "check --follow $URL", "watch $URL", "cluster $URL", "scan --history $URL", "check $URL/events.zstd",
		"lint --master $URL submit.sh", "check --follow s3://logs/events",
	}, func(t *testing.T, line string) {
		t.Helper()
		asked := make(chan struct{}, 100)
		server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			asked <- struct{}{}
			<-r.Context().Done()
		}))
		t.Cleanup(server.Close)
		line = strings.Replace(line, "submit.sh", "'"+executable(t, "spark-submit job.py")+"'", 1)
		p := startShell(t, lt.Conf{"URL": server.URL, "AWS_ENDPOINT_URL": server.URL, "AWS_REGION": "here"}, "gpudoctor "+line+" --timeout 1h")
		p.await("request", func() bool { return len(asked) > 0 })
		p.stop(bySignal, noReport)
	})
}

func TestCtrlCLeavesNoChild(t *testing.T) {
	t.Parallel()
	env := gpuHost(t, "gpu uuid=GPU-a").With("SCRIPT", executable(t, "#!/bin/sh\nsleep 1000 &\necho sampling >>out\nwait"))
	states := map[string]string{
		"record -o samples": passes, "agent --listen 127.0.0.1:0": passes, `node "$SCRIPT"`: bySignal,
		"run -- sh -c 'echo sampling; exec sleep 1000'": "exit status 130",
		// What the job writes is taken by nobody.
		"run -- sh -c 'echo sampling >&2; exec yes' 1<>fifo": "exit status 130",
	}
	together(t, slices.Collect(maps.Keys(states)), func(t *testing.T, line string) {
		t.Helper()
		p := startShell(t, env, "gpudoctor "+line)
		p.awaitOutput("sampling")
		// A machine that is very busy can miss the time in which a command may wind up.
		p.stop(states[line], bySignal)
		if left, _ := filepath.Glob(filepath.Join(p.Dir, "gpudoctor-scratch-*")); left != nil {
			t.Errorf("%s is left, want it removed", left)
		}
	})
}

// shellsOf returns the ids of a process's children that are shells.
func shellsOf(parent int) (shells []int) {
	all, _ := procfs.AllProcs()
	for _, other := range all {
		if stat, err := other.Stat(); err == nil && stat.PPID == parent && stat.Comm == "sh" {
			shells = append(shells, other.PID)
		}
	}
	return shells
}

func TestAJobOnATerminalGetsEachInterruptOnce(t *testing.T) {
	t.Parallel()
	program, err := exec.LookPath("gpudoctor")
	lt.Must(t, err)
	// It is no file, since one that was just written cannot be run while another test's fork holds it open.
	const job = `n=0
trap 'n=$((n+1)); echo "got $n"' INT
trap 'exit $((10+n))' TERM
echo ready
while :; do sleep 0.05; done`
	term := tmuxtest.Start(t, "GPUDOCTOR_NVML_LIBRARY=none", "TMPDIR="+t.TempDir(), program, "run", "--", "sh", "-c", job)
	term.Await("^ready")
	term.Signal(os.Interrupt)
	term.Await("got 1")
	before := shellsOf(term.PID())
	term.Press("C-c")
	term.Await("got 2")
	// The job had that one from the terminal, so gpudoctor may not have seen its own yet, and the next could overtake it.
	// Once it has, it starts a new shell as its probe for signals.
	labtest.Eventually(t, "a new probe", func() bool {
		return slices.ContainsFunc(shellsOf(term.PID()), func(pid int) bool { return !slices.Contains(before, pid) })
	})
	term.Signal(syscall.SIGTERM)
	term.Exits(12)
}
