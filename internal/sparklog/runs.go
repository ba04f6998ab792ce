package sparklog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
)

const (
	contextStarts = "Running " + versionWords
	contextStops  = "Successfully stopped SparkContext"
	// The shells and PySpark print this once in a JVM, at any log level.
	jvmStarts = `Setting default log level to "`
	jvmExits  = "Shutdown hook called"
)

// modeWords are in the line that the plugin logs once for each context, at level WARN.
var modeWords = []string{" is enabled, to disable GPU support", " is disabled, to enable GPU support", " is in explain only mode, "}

func errOverlap(line int) error {
	return fmt.Errorf("it mixes the lines of two drivers that ran at the same time (line %d): give each a log of its own", line)
}

// runs finds where one driver's log ends and the next begins, in a file that was appended to. Several SparkContexts
// that one JVM starts in turn, as a test suite does, count as one run.
type runs struct {
	// start is the line at which the current run began, or zero in the first.
	start int
	// mode is the plugin's mode in the current run, and modePending says that the last context has not logged it yet.
	mode        string
	modePending bool
	// active says that a context is up, stopped that one has ended since the last began, and exited that the JVM has.
	active, stopped, exited bool
	// previousActive says that an earlier run was still active as this one began.
	previousActive bool
	// overlap is the line that shows that the earlier run went on.
	overlap evidence.Origin
}

func (f *file) followRuns(l *line) {
	r := &f.runs
	has := func(words string) bool { return strings.Contains(l.text, words) }
	mode := slices.IndexFunc(modeWords, has)
	switch {
	case has(jvmStarts):
		if len(f.process.log.Signs) > 0 {
			f.nextRun(l)
		}
	case has(contextStarts):
		// A JVM has one context at a time.
		if r.active || f.runHasDied() {
			f.nextRun(l)
		}
		f.process.noteContextStart(l)
		r.modePending = true
		r.stopped = false
	case mode >= 0:
		// At level WARN nothing else shows a start.
		if !r.modePending && r.mode != "" && (r.mode != modeWords[mode] || f.runHasDied()) {
			f.nextRun(l)
		}
		r.mode = modeWords[mode]
		r.modePending = false
		f.process.noteContextStart(l)
	case has(nameWords):
		f.process.noteContextStart(l)
		r.active = true
	case has(contextStops):
		if r.stopped && r.previousActive && !r.overlap.Seen() {
			r.overlap = l.at
		}
		r.active = false
		r.stopped = true
	case has(contextFailure), has(pythonContextFailure):
		r.active = false
	case has(jvmExits):
		r.exited = r.exited || f.process.isDriver()
	}
}

func (p *process) noteContextStart(l *line) {
	if at := parseTime(l.text); at != 0 {
		starts := &p.log.ContextStarts
		starts.From = min(cmp.Or(starts.From, at), at)
		starts.To = max(starts.To, at)
	}
}

// runHasDied reports whether the current run's JVM has ended. A failure of the executor plugin ends its JVM, which in
// local mode is also the driver's.
func (f *file) runHasDied() bool {
	log := f.process.log
	return f.runs.exited || log.Has(evidence.SubmitRefused) || f.process.isDriver() && log.Has(evidence.ExecutorPluginFailed)
}

func (f *file) nextRun(l *line) {
	// A JSON array can be all on one line.
	start := max(l.at.Line, f.runs.start+1)
	f.runs = runs{start: start, previousActive: f.runs.active && !f.runHasDied(), overlap: f.runs.overlap}
	f.finish()
	f.startProcess("")
}
