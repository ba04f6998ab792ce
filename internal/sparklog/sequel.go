package sparklog

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/phrases"
)

const (
	jobStarts    = "Starting job: "
	jobFinishes  = " finished: "
	barWords     = "[Stage "
	hookStopping = "Invoking stop() from shutdown hook"
	// yarnSucceeded is the word of YARN's master, which in cluster mode is the driver.
	yarnSucceeded = "Final app status: SUCCEEDED"
	// quietFor is how long after an error a log that shows no job must go on, to show that its program did.
	quietFor evidence.Millis = 2 * 60 * 1000
)

var (
	finishedJob = lazy.Regexp(`Job \d+ finished: `)
	stageInBar  = lazy.Regexp(`\[Stage (\d{1,10}):`)
)

// readWork notes the lines that show a process going on, or ending.
func (p *process) readWork(l *line) {
	s := &p.errors
	switch {
	case strings.Contains(l.text, jobStarts):
		s.resume(l)
		if len(p.log.JobStarts) == 2*maxJobStarts {
			p.log.JobStarts = slices.Delete(p.log.JobStarts, 0, maxJobStarts)
		}
		p.log.JobStarts = append(p.log.JobStarts, parseTime(l.text))
	case strings.Contains(l.text, yarnSucceeded):
		s.succeeded = true
	case l.is(aboutStopping), strings.Contains(l.text, contextStops):
		if s.stopping == 0 && !phrases.ContainsAny(l.text, "kill task", "Killing all") {
			s.stopping = l.at.Line
			s.byHook = strings.Contains(l.text, hookStopping)
		}
		if strings.Contains(l.text, contextStops) {
			s.stopped = l.at.Line
		}
	case s.byKey == nil && p.traces.open == nil:
	case match(l.text, jobFinishes, finishedJob) != nil:
		s.finished = l.at.Line
	default:
		p.readLaterTask(l)
	}
}

func (s *errorSet) resume(l *line) {
	s.resumed = l.at.Line
	s.stopping = 0
}

// readLaterTask finds a retry that succeeded, and a stage beyond those of the errors so far.
func (p *process) readLaterTask(l *line) {
	s := &p.errors
	if m := match(l.text, barWords, stageInBar); m != nil {
		p.closeTrace()
		if stage := atoi(m[1]); stage > s.stage {
			s.stage = stage
			s.resume(l)
		}
	}
	// One more finished task tells nothing new, and a log has millions.
	if p.traces.open == nil && s.finished > s.latest {
		return
	}
	m := match(l.text, "Finished task ", taskInStage)
	if m == nil {
		return
	}
	if p.traces.open != nil && !p.traces.open.InTraceback() {
		p.closeTrace()
	}
	if stage := atoi(m[2]); stage > s.stage {
		s.stage = stage
		s.finished = l.at.Line
		return
	}
	task := m[2] + "/" + m[1]
	for _, e := range s.byKey {
		if e.task == task && e.Role == evidence.FailedTask {
			s.finished = l.at.Line
		}
	}
}

// finishErrors says of each error what followed it, and whose it is.
func (p *process) finishErrors() {
	log := p.log
	log.End = parseTime(p.traces.timed)
	byLine := func(a, b *loggedError) int { return cmp.Or(a.LatestLine-b.LatestLine, cmp.Compare(a.Role, b.Role)) }
	for _, e := range slices.SortedFunc(maps.Values(p.errors.byKey), byLine) {
		e.Sequel = p.sequelOf(e)
		switch {
		case e.Actor != 0:
		case log.Kind == evidence.ExecutorLog:
			e.Actor = evidence.InExecutor
		case e.Role == evidence.EndedProgram:
			e.Actor = evidence.InDriver
		// An executor's start-up has no task after it, so it cannot be one that was pasted beside the driver's lines.
		case log.Kind == evidence.DriverLog && e.Sequel == evidence.WorkFollows && !log.Has(evidence.ExecutorLost) && !log.Has(evidence.LocalMode):
			e.Actor = evidence.InDriver
		}
		log.Errors = append(log.Errors, &e.Error)
	}
	p.dropDriversMissingGPU()
}

func (p *process) sequelOf(e *loggedError) evidence.Sequel {
	s := &p.errors
	showsJobs := p.log.Has(evidence.JobBegan)
	at := e.Occurrences[len(e.Occurrences)-1].Last
	// A traceback has no time of its own, and can come long after the last line that had one.
	lingers := !showsJobs && at > 0 && p.log.End-at > quietFor
	switch {
	// YARN lists standard output last, whenever it was written.
	case s.succeeded, s.resumed > e.LatestLine, e.Role < evidence.FailedJob && (s.finished > e.LatestLine || lingers):
		return evidence.WorkFollows
	case e.Role == evidence.FailedJob && lingers:
		return evidence.OutputFollows
	case e.Role != evidence.EndedProgram:
		return evidence.NothingFollows
	case e.MayBeCaught:
		return evidence.OutputFollows
	case s.programStoppedSparkAfter(e), !showsJobs && s.stopping == 0 && (e.trailing || p.lastRecord > e.LatestLine):
		return evidence.OutputFollows
	}
	return evidence.NothingFollows
}

// programStoppedSparkAfter shows that a program outlived an error.
func (s *errorSet) programStoppedSparkAfter(e *loggedError) bool {
	if s.stopping == 0 || s.byHook {
		return false
	}
	// The JVM copies Python's output into the log a moment late, and Python prints nothing while it waits in stop().
	cameLate := s.stopped > e.LatestLine && !evidence.IsShutdown(e.Cause.Text)
	return s.stopping > e.LatestLine || cameLate
}

// dropDriversMissingGPU takes back the sign of a missing GPU where it is the driver's, which needs none. Old plugins try to load
// their native library there too, log that they cannot, and go on.
func (p *process) dropDriversMissingGPU() {
	log := p.log
	line := log.Signs[evidence.NoCUDA].Origin.Line
	inExecutor := func(e *evidence.Error) bool { return e.Actor == evidence.InExecutor && e.HasFrame("ai.rapids.cudf.") }
	if line == 0 || log.Has(evidence.ExecutorPluginFailed) || slices.ContainsFunc(log.Errors, inExecutor) {
		return
	}
	for _, e := range log.Errors {
		if e.Actor == evidence.InDriver && e.FirstLine <= line && line <= e.LastLine {
			delete(log.Signs, evidence.NoCUDA)
			e.Harmless = e.Harmless || e.Role == evidence.OnlyLogged
		}
	}
}
