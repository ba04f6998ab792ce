package run

import (
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/goleak"

	lt "github.com/gpudoctor/gpudoctor/internal/testkit/logtest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestOnlyTheCopyOfTheOutputHasALimit(t *testing.T) {
	var screen strings.Builder
	name := filepath.Join(t.TempDir(), stderrLog)
	c, err := newCapture(&screen, name)
	if err != nil {
		t.Fatal(err)
	}
	c.remaining = 5
	for _, text := range []string{"one ", "two ", "three"} {
		if _, err := c.Write([]byte(text)); err != nil {
			t.Fatal(err)
		}
	}
	drain([]*capture{c}, false, nil)
	if kept := string(lt.Bytes(t, name)); kept != "one t" || screen.String() != "one two three" {
		t.Errorf("it kept %q of %q, want %q of %q", kept, &screen, "one t", "one two three")
	}
}
