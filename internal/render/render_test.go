package render_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpudoctor/gpudoctor/internal/checks"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/render"
	"github.com/gpudoctor/gpudoctor/internal/report"
	lt "github.com/gpudoctor/gpudoctor/internal/testkit/logtest"
)

func text(t *testing.T, r *report.Report, options render.TextOptions) string {
	t.Helper()
	var out strings.Builder
	if err := render.Text(&out, r, options); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// Golden files are of synthetic logs, so that recording again does not change them.
func TestGoldenReports(t *testing.T) {
	r := lt.Check(t, lt.NewLog(lt.Loaded).Job("", lt.Stage{Name: "parquet at job.py:3", Millis: 4000}).
		Query(lt.GPUQuery(90_000)).Query(lt.CPUQuery(60_000)).Job("score", lt.Stage{Millis: 50_000}).Wait(3_000_000).String()+
		fmt.Sprintf(`{"Event":"SparkListenerExecutorRemoved","Executor ID":"1","Timestamp":%d}`, lt.Start+3_204_000))
	lt.Golden(t, "testdata/screen.txt", text(t, r, render.TextOptions{Width: 80, Height: 32}))
	lt.Golden(t, "testdata/verbose.txt", text(t, r, render.TextOptions{Width: 100, Verbose: true}))
	var out strings.Builder
	if err := render.JSON(&out, r); err != nil {
		t.Fatal(err)
	}
	lt.Golden(t, "testdata/report.json", out.String())
}

func TestManualOfChecksIsCurrent(t *testing.T) {
	lt.Golden(t, filepath.Join(lt.Root(), "docs", "reference", "checks.md"), checkManual(checks.All()))
}

func TestAConsequenceIsFoldedUnderItsCause(t *testing.T) {
	r := lt.CheckPath(t, lt.Folder(t, map[string]string{
		"events":          lt.NewLog(lt.Loaded).Wait(3_600_000).End(),
		lt.AppID + ".log": lt.Text(t, lt.Recording(t, "start-failures/no-device.log")),
	}))
	screen := text(t, r, render.TextOptions{Width: 120, Height: 40})
	lt.Contains(t, screen, "so:  GPUs were held")
	if strings.Contains(screen, "warning") {
		t.Errorf("got the consequence as a warning of its own, want it only under its cause:\n%s", screen)
	}
}

// checkManual returns docs/reference/checks.md.
func checkManual(all []*checks.Check) string {
	escape := strings.NewReplacer("*", `\*`, "_", `\_`, "<", `\<`).Replace
	var b strings.Builder
	b.WriteString("# Checks\n\n<!-- Generated from internal/checks by `go test ./internal/render -update`. -->\n\n" +
		"`gpudoctor explain CODE` prints the same text. An error means that the job cannot start, fails, or cannot do what\n" +
		"you asked for; a warning, measurable waste or a likely failure; info, something that may be deliberate.\n\n" +
		"| Code | Finding |\n|---|---|\n")
	for _, check := range all {
		fmt.Fprintf(&b, "| [`%s`](#%[1]s) | %s |\n", check.Code, check.Title)
	}
	for _, check := range all {
		fmt.Fprintf(&b, "\n## %s\n\n%s\n\n- Severity: %s.\n- Needs: %s.\n", check.Code, escape(check.Explanation), escape(check.Severity), check.Needs.What)
	}
	return b.String()
}

func TestWorkWithNoJobHasNoID(t *testing.T) {
	r := lt.Check(t, lt.NewLog(lt.Scheduled).End())
	r.Queries = []report.Query{{Kind: report.KindJob, ID: -1, Description: "orphans", Status: "ended"}}
	got := text(t, r, render.TextOptions{Width: 100, Verbose: true})
	lt.Contains(t, got, "orphans")
	if strings.Contains(got, "job -1") {
		t.Errorf("got \"job -1\", want no id:\n%s", got)
	}
}

func TestOptionsAreNotBrokenWithinQuotes(t *testing.T) {
	const quoted = `--conf 'spark.executor.extraJavaOptions=-Dname='\''a --b'\'' --add-opens=java.base/java.nio=ALL-UNNAMED'`
	r := lt.Check(t, lt.Enabled)
	r.Findings = []report.Finding{{Severity: report.Error, Steps: fix.OneLine(fix.Option(quoted), fix.Option(`--files "a --b"`), fix.Set("c", "d"))}}
	lt.Contains(t, text(t, r, render.TextOptions{Width: 80, Verbose: true}), " "+quoted+"\n", ` --files "a --b"`+"\n", " --conf c=d\n")
}
