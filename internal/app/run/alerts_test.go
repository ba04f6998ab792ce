package run

import (
	"strings"
	"testing"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	lt "github.com/gpudoctor/gpudoctor/internal/testkit/logtest"
)

func TestEachErrorIsPrintedOnce(t *testing.T) {
	recorded := func(pattern string) *evidence.App {
		return lt.Collect(t, lt.Request(lt.Text(t, lt.Recording(t, pattern))))
	}
	doomed := recorded("no-device/app-*/0/stderr")
	healthy := lt.Collect(t, lt.Request(lt.Enabled))
	retrying := lt.Collect(t, lt.Request("26/01/05 10:00:00 WARN TaskSetManager: Lost task 0.0 in stage 1.0 (TID 1) (h executor 1): a.BException: x\n"))
	for name, test := range map[string]struct {
		looks  []*evidence.App
		linted []string
		want   int
	}{
		"it stands":           {[]*evidence.App{healthy, doomed, doomed, doomed, recorded("no-device/app-*/0/stderr")}, nil, 1},
		"it passes":           {[]*evidence.App{doomed, healthy, doomed, healthy}, nil, 0},
		"lint has said it":    {[]*evidence.App{doomed, doomed}, []string{"cuda-unavailable"}, 0},
		"Spark tries again":   {[]*evidence.App{retrying, retrying}, nil, 0},
		"it has consequences": {[]*evidence.App{recorded("dies-heap/driver.log"), recorded("dies-heap/driver.log")}, nil, 1},
	} {
		var said strings.Builder
		a := newAlerts(func(line string) { said.WriteString("\n" + line) })
		var now time.Time
		a.now = func() time.Time { return now }
		look := a.snapshotHandler(&submission{Linted: test.linted})
		for _, app := range test.looks {
			look(app)
			now = now.Add(alertAfter)
		}
		if got := strings.Count(said.String(), "\nerror: "); got != test.want || got > 0 && !strings.Contains(said.String(), "fix: ") {
			t.Errorf("%s: got %d errors, want %d, each with its fix:%s", name, got, test.want, &said)
		}
	}
}
