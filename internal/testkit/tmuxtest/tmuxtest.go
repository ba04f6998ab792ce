// Package tmuxtest runs a program in a real terminal, for tests to press keys in and to look at.
package tmuxtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/testkit/logtest"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// Terminal is one window of a tmux server of its own.
type Terminal struct {
	// Dir is the program's working folder.
	Dir string
	t   *testing.T
}

// script notes the program's process id, and whether it left the terminal's modes as it found them.
const script = `trap : INT
before=$(stty -g)
sh -c 'echo $$ >pid; exec "$@"' sh "$@"
code=$?
[ "$before" = "$(stty -g)" ] && modes=kept
echo "exited with $code, modes ${modes:-changed}"
read -r _`

// exited is the script's last line. Spark's reason for the loss of an executor starts with the same words.
var exited = regexp.MustCompile(`exited with \d+, modes`)

// Start runs a command, before which variables may be set, in a terminal of 100x30. It skips the test without tmux.
func Start(t *testing.T, command ...string) *Terminal {
	t.Helper()
	if _, err := exec.LookPath("tmux"); err != nil {
		t.Skip("needs tmux")
	}
	// A socket's path must be short, which one named for the test is not.
	dir, err := os.MkdirTemp("", "tmux")
	if err != nil {
		t.Fatal(err)
	}
	term := &Terminal{dir, t}
	t.Cleanup(func() {
		defer os.RemoveAll(dir) //nolint:errcheck // It is temporary.
		term.Tmux("kill-server")
	})
	term.Tmux(append([]string{
		"new-session", "-d", "-x", "100", "-y", "30", "-c", dir, "sh", "-c", script, "sh",
		"env", "-u", "CI", "-u", "NO_COLOR", "-u", "SPARK_HOME", "-u", "SPARK_CONF_DIR", "LC_ALL=C.UTF-8",
	}, command...)...)
	return term
}

// Tmux runs one of tmux's commands, and returns its output.
func (term *Terminal) Tmux(args ...string) string {
	term.t.Helper()
	//nolint:noctx // It also runs after the test's context has ended.
	out, err := exec.Command("tmux", append([]string{"-u", "-f", os.DevNull, "-S", filepath.Join(term.Dir, "socket")}, args...)...).CombinedOutput()
	if err != nil {
		term.t.Fatalf("tmux %s: %v: %s", args[0], err, safetext.Printable(string(out)))
	}
	return string(out)
}

// Press sends keys, by tmux's names for them.
func (term *Terminal) Press(keys ...string) {
	term.t.Helper()
	term.Tmux(append([]string{"send-keys"}, keys...)...)
}

// Await waits until the screen, or what has scrolled off it, matches a pattern. It returns all of that.
func (term *Terminal) Await(pattern string) string {
	term.t.Helper()
	wanted := regexp.MustCompile("(?m)" + pattern)
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(100 * time.Millisecond) {
		screen := term.Tmux("capture-pane", "-p", "-S", "-")
		if wanted.MatchString(screen) {
			return screen
		} else if time.Now().After(deadline) || exited.MatchString(screen) {
			term.t.Fatalf("want %q in:\n%s", pattern, screen)
		}
	}
}

// PID is the program's process id.
func (term *Terminal) PID() int {
	term.t.Helper()
	pid, err := strconv.Atoi(strings.TrimSpace(logtest.Text(term.t, filepath.Join(term.Dir, "pid"))))
	logtest.Must(term.t, err)
	return pid
}

// Signal sends a signal to the program.
func (term *Terminal) Signal(signal os.Signal) {
	term.t.Helper()
	process, err := os.FindProcess(term.PID())
	logtest.Must(term.t, err)
	logtest.Must(term.t, process.Signal(signal))
}

// Exits waits for the program's end, and checks its code and that it gave the terminal back. It returns the scrollback.
func (term *Terminal) Exits(code int) string {
	term.t.Helper()
	screen := term.Await(exited.String())
	state := strings.TrimSpace(term.Tmux("display-message", "-p", "alternate=#{alternate_on} cursor=#{cursor_flag}"))
	if !strings.Contains(screen, "exited with "+strconv.Itoa(code)+", modes kept") || state != "alternate=0 cursor=1" {
		term.t.Errorf("want code %d and the terminal as it was; it has %s after:\n%s", code, state, screen)
	}
	return screen
}
