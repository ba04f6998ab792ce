package sparklog

import (
	"cmp"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/phrases"
)

const (
	removalWords   = "to remove executor"
	starved        = "Initial job has not accepted any resources"
	discoveryFrame = "ResourceDiscoveryScriptPlugin"
	tooFewSlots    = " slots, but only "
	podRefused     = `" is forbidden: `
)

// isRoutine is true of most of a log's lines. A wrapper such as Airflow puts INFO before every line, so that alone
// does not tell.
func isRoutine(text string) bool {
	return strings.Contains(text, "INFO") && !phrases.ContainsAny(text, "WARN", "ERROR", "Exception", "Error", "FAILED")
}

var (
	lostExecutor    = lazy.Regexp(`Lost (?:an )?executor (\d{1,10})\b`)
	removedExecutor = lazy.Regexp(`Requesting driver to remove executor (\d{1,10}) `)
	podsAddress     = lazy.Regexp(`/namespaces/([a-z0-9-]{1,63})/pods`)
	// The shell's progress bar shows the tasks that have finished and that run.
	progressBar = lazy.Regexp(`\[Stage \d+:[^\]]*\((?:[1-9]\d* \+ \d+|0 \+ [1-9]\d*)\) /`)
)

// readScheduling tracks the warnings that Spark repeats while it waits for resources, and clears them once the wait is
// over.
func (p *process) readScheduling(l *line) {
	log := p.log
	text := l.text
	repeat := func(sign evidence.Sign) {
		log.Signs[sign] = l.rawFact(maxQuoted)
		log.Repeats[sign]++
		p.lastWarning = parseTime(text)
	}
	over := func(sign evidence.Sign) {
		delete(log.Signs, sign)
		delete(log.Repeats, sign)
	}
	if log.Has(evidence.PodRefused) && p.refusalsStopped(text) {
		over(evidence.PodRefused)
	}
	switch {
	case strings.Contains(text, starved):
		repeat(evidence.Starved)
	case strings.Contains(text, tooFewSlots):
		repeat(evidence.TooFewSlots)
	case strings.Contains(text, podRefused) && strings.Contains(text, `pods "`):
		p.readRefusal(l)
	case len(log.Repeats) > 0 && !log.Has(evidence.BarrierRefused) && strings.Contains(text, "tasks for barrier stage"):
		over(evidence.TooFewSlots)
	case len(log.Repeats) > 0 && (phrases.ContainsAny(text, "Registered executor ", "Starting task ", "Lost task ") || match(text, "[Stage ", progressBar) != nil):
		over(evidence.Starved)
	case len(log.Repeats) > 0 && !log.Has(evidence.JobBegan) && !log.Has(evidence.TasksQueued) && p.warningsStopped(text):
		over(evidence.Starved)
		if !log.Has(evidence.BarrierRefused) {
			over(evidence.TooFewSlots)
		}
	}
	if l.is(aboutScheduling) {
		p.readCrash(l)
	}
}

// readRefusal quotes a refusal from the pod's name on. The client puts a wrong guess about permissions before that.
func (p *process) readRefusal(l *line) {
	fact := l.rawFact(maxQuoted)
	if m := podsAddress().FindStringSubmatch(fact.Text); m != nil {
		p.log.Namespace = m[1]
	}
	fact.Text = fact.Text[max(strings.Index(fact.Text, `pods "`), 0):]
	fact.Text, _, _ = strings.Cut(fact.Text, " Received status: ")
	if fact.Text != p.log.Signs[evidence.PodRefused].Text || !strings.Contains(l.text, "Caused by: ") {
		p.log.Repeats[evidence.PodRefused]++
	}
	p.log.Signs[evidence.PodRefused] = fact
	p.lastRefusal = 0
}

// refusalsStopped relies on a driver's asking again within seconds, while it lacks a pod. An exception's line has no
// time, so that of the next line stands for it.
func (p *process) refusalsStopped(text string) bool {
	const manyTries = 60 * 1000
	if strings.Contains(text, "Registered executor ") {
		return true
	}
	at := parseTime(text)
	if at == 0 || isPythonLine(text) {
		return false
	}
	p.lastRefusal = cmp.Or(p.lastRefusal, at)
	return at-p.lastRefusal > manyTries
}

// warningsStopped reports whether Spark would have repeated its warning by this line's time. At level WARN, that is the
// only sign that the wait has ended. Python's lines do not count, as they can be in another time zone.
func (p *process) warningsStopped(text string) bool {
	const fourRepeats = 60 * 1000
	return p.lastWarning > 0 && !isPythonLine(text) && parseTime(text)-p.lastWarning > fourRepeats
}

func (p *process) readCrash(l *line) {
	m := match(l.text, "Lost ", lostExecutor)
	if m == nil {
		m = match(l.text, removalWords, removedExecutor)
	}
	switch {
	case m == nil, !evidence.IsCrash(l.text), !p.crashed.add(atoi(m[1])):
	case len(p.log.Crashes) == maxCrashes:
		p.log.MoreCrashes++
	default:
		crash := evidence.Crash{Line: l.rawFact(maxQuoted)}
		if p.submitted > 0 {
			crash.After = max(parseTime(l.text)-p.submitted, 0)
		}
		p.log.Crashes = append(p.log.Crashes, crash)
	}
}
