package cli_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	lt "github.com/gpudoctor/gpudoctor/internal/testkit/logtest"
	"github.com/gpudoctor/gpudoctor/internal/testkit/tmuxtest"
)

func TestOnATerminal(t *testing.T) {
	program, err := lt.BuildProgram(t.Context(), t.TempDir())
	lt.Must(t, err)
	for name, test := range map[string]func(*testing.T, string){
		"no command questions it": silentTerminal, "keys": keys, "signals": signals, "the bare command": bareCommand,
		"a job that starts later": startsLater, "an ASCII locale, no colour and a pipe": asciiAndPipe,
		"the list, and the next job": listAndNext, "a driver that goes silent": silentDriver,
	} {
		t.Run(name, func(t *testing.T) { test(t, program) })
	}
}

// silentTerminal is a pseudo-terminal with no emulator behind it, which would never answer a question.
func silentTerminal(t *testing.T, program string) {
	t.Helper()
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	must(err)
	defer master.Close()
	must(unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(master.Fd()), unix.TIOCGPTN)
	must(err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	must(err)
	cmd := exec.CommandContext(t.Context(), program, "demo", "jar-missing")
	cmd.Stdin = terminal
	cmd.Stdout = terminal
	cmd.Stderr = terminal
	cmd.Env = []string{"TERM=xterm-256color"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	must(cmd.Start())
	terminal.Close()
	// Reading fails once the other end has closed.
	out, _ := io.ReadAll(master)
	must(cmd.Wait())
	// The colours show that TERM is what it was again.
	if text := string(out); strings.Contains(text, "\x1b]11;?") || strings.Contains(text, "\x1b[6n") || !strings.Contains(text, "\x1b[31m") {
		t.Errorf("got %q, want red, and no question to the terminal", text)
	}
}

func keys(t *testing.T, program string) {
	t.Helper()
	term := tmuxtest.Start(t, program, "watch", lt.Recording(t, "synthetic-partial"))
	term.Await(`■ ended[\s\S]*Ran partly on the GPU`)
	if mouse := term.Tmux("display-message", "-p", "#{mouse_any_flag}"); mouse != "0\n" {
		t.Errorf("the mouse is taken from the terminal: got %q, want 0", mouse)
	}
	term.Press("3", "/upper", "Enter", "Enter")
	term.Await(`CPU .*Project[\s\S]*cure: --conf spark.rapids.sql.expression.Upper=true`)
	term.Press("c")
	term.Await("Sent to the terminal's clipboard")
	if copied := term.Tmux("show-buffer"); copied != "--conf spark.rapids.sql.expression.Upper=true" {
		t.Errorf("copied %q, want the setting that enables Upper", copied)
	}
	term.Press("e")
	term.Await("Wrote gpudoctor-app-")
	if files, _ := filepath.Glob(filepath.Join(term.Dir, "gpudoctor-*")); len(files) != 2 {
		t.Errorf("exported %q, want 2 files", files)
	} else {
		lt.Contains(t, lt.Text(t, files[1]), `"verdict": "partial"`)
	}
	term.Press("1")
	term.Tmux("resize-window", "-x", "200", "-y", "60")
	term.Await(`Costliest queries[\s\S]*Timeline`)
	term.Press("q")
	lt.Contains(t, term.Exits(0), "Ran partly on the GPU", "✓ scheduled")
}

func signals(t *testing.T, program string) {
	t.Helper()
	for _, signal := range []os.Signal{nil, syscall.SIGTERM, syscall.SIGINT} {
		term := tmuxtest.Start(t, program, "demo", "--watch")
		term.Await(`SYNTHETIC.*replay`)
		if signal == nil {
			term.Press("C-c")
		} else {
			term.Signal(signal)
		}
		lt.Contains(t, term.Exits(0), "SYNTHETIC", "✓ scheduled")
	}
}

func bareCommand(t *testing.T, program string) {
	t.Helper()
	term := tmuxtest.Start(t, program)
	term.Await(`No spark-defaults.conf[\s\S]*jar-missing`)
	term.Press("/missing", "Enter", "Enter")
	term.Await("✗ loaded")
	term.Press("Escape")
	term.Await("Applications")
	term.Press("q")
	term.Exits(0)
}

func startsLater(t *testing.T, program string) {
	t.Helper()
	events := lt.Folder(t, map[string]string{"app-20200101000000-0000": "an old log"})
	conf := lt.Folder(t, map[string]string{"spark-defaults.conf": "spark.eventLog.dir " + events})
	term := tmuxtest.Start(t, "SPARK_CONF_DIR="+conf, program)
	term.Await(`Nothing is running[\s\S]*app-20200101000000-0000`)
	log := lt.NewLog(lt.Loaded).Query(lt.GPUQuery(9000))
	name := filepath.Join(events, lt.AppID+".inprogress")
	if err := os.WriteFile(name, []byte(log.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	term.Await(`end not seen[\s\S]*100% on GPU`)
	written := len(log.String())
	file, err := os.OpenFile(name, os.O_APPEND|os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	fmt.Fprint(file, log.Query(lt.CPUQuery(9000)).End()[written:])
	term.Await(`■ ended[\s\S]*50% on GPU`)
	term.Press("q")
	lt.Contains(t, term.Exits(0), "Ran partly on the GPU")
}

func listAndNext(t *testing.T, program string) {
	t.Helper()
	const nextID = "app-20260105110000-0002"
	first := lt.NewLog(lt.Loaded).Wait(30_000).Query(lt.GPUQuery(90_000))
	events := lt.Folder(t, map[string]string{lt.AppID + ".inprogress": first.String()})
	term := tmuxtest.Start(t, program, "watch", "--log-dir", events, "--interval", "200ms")
	term.Await(lt.AppID + ` .* 1 +\? +30s +. accelerated`)
	term.Press("Enter")
	term.Await(`end not seen`)
	term.Press("n")
	written := len(first.String())
	file, err := os.OpenFile(filepath.Join(events, lt.AppID+".inprogress"), os.O_APPEND|os.O_WRONLY, 0)
	lt.Must(t, err)
	defer file.Close()
	fmt.Fprint(file, first.End()[written:])
	term.Await(`■ ended[\s\S]*The next application opens by itself`)
	next := strings.ReplaceAll(lt.NewLog(lt.Loaded).Query(lt.CPUQuery(9000)).String(), lt.AppID, nextID)
	lt.Must(t, os.WriteFile(filepath.Join(events, nextID+".inprogress"), []byte(next), 0o600))
	term.Await(nextID + `.*end not seen`)
	term.Press("q")
	lt.Contains(t, term.Exits(0), nextID)
}

func silentDriver(t *testing.T, program string) {
	t.Helper()
	site := lt.NewSite("", lt.Loaded, "etl")
	var isSilent atomic.Bool
	base := lt.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		if isSilent.Load() {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		site.ServeHTTP(w, r)
	})
	term := tmuxtest.Start(t, program, "watch", "--ui", base+"/driver", "--interval", "200ms", "--save", "report.json", "--fail-on", "never")
	term.Await(`● running`)
	term.Press("7")
	isSilent.Store(true)
	term.Await(`\d\d:\d\d:\d\d +! The source 127.* went silent`)
	isSilent.Store(false)
	term.Await(`answers again`)
	term.Press("e")
	term.Await("Wrote gpudoctor-app-")
	term.Press("q")
	term.Exits(0)
	files, _ := filepath.Glob(filepath.Join(term.Dir, "gpudoctor-*"))
	for _, file := range append(files, filepath.Join(term.Dir, "report.json")) {
		lt.Contains(t, lt.Text(t, file), "went silent", "answers again")
	}
}

func asciiAndPipe(t *testing.T, program string) {
	t.Helper()
	term := tmuxtest.Start(t, "LC_ALL=C", "NO_COLOR=1", "sh", "-c", `cat "$1" | "$0" watch -`, program, lt.Recording(t, "mllib-scheduled/*"))
	term.Await(`# ended[\s\S]*x GPUs were only scheduled`)
	screen := term.Tmux("capture-pane", "-p", "-e")
	term.Press("q")
	if screen += term.Exits(0); strings.ContainsFunc(screen, func(r rune) bool { return r > '~' || r == '\x1b' }) {
		t.Errorf("got %q, want ASCII with no escape codes", screen)
	}
}
