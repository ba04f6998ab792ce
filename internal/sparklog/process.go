package sparklog

import (
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/phrases"
)

// followLines is how far after a message its cause or its stack is looked for.
const followLines = 12

// process gathers what one process wrote.
type process struct {
	log       *evidence.Log
	reader    *Reader
	dropped   *dropped
	explain   explainParser
	progress  progress
	seenCache [256]bool
	// fromSpark says that some line was Spark's.
	fromSpark bool
	// wasExplained says that the previous line was explain output.
	wasExplained bool
	// pending are the signatures that matched and need a later line.
	pending []pending
	// startFailure counts down the lines that still belong to a failure of the executor's plugin.
	startFailure int
	// failedTask is the task that the previous line reported as failed.
	failedTask string
	traces     traces
	written    timeSpan
	errors     errorSet
	// lastRecord is the last line of Spark's that followed an error.
	lastRecord int
	// submitted is when the application was submitted, and lastWarning when Spark last warned that it is waiting for
	// resources.
	submitted, lastWarning evidence.Millis
	// lastRefusal is when Kubernetes last refused it a pod.
	lastRefusal evidence.Millis
	// appIDs has the application ids seen so far, and crashed the executors that died.
	appIDs  recentSet[uint64]
	crashed recentSet[int]
}

type pending struct {
	*signature
	fact evidence.Fact
	age  int
}

func newProcess(name string, reader *Reader, dropped *dropped) *process {
	return &process{
		log:    &evidence.Log{Name: name, Signs: map[evidence.Sign]evidence.Fact{}, Repeats: map[evidence.Sign]int{}},
		reader: reader, dropped: dropped, explain: explainParser{store: newBlockStore(reader, dropped)},
	}
}

// line takes a line that is not blank.
func (p *process) line(l *line) {
	explained := p.explain.line(l)
	// A notebook's driver can start a second context after the first one failed, and then only the second counts.
	startsBlock := explained && !p.wasExplained
	p.wasExplained = explained
	if (startsBlock || l.is(aboutIdentity) && phrases.ContainsAny(l.text, bannerWords, contextStarts)) && p.log.Has(evidence.ContextFailed) {
		p.log.Signs = map[evidence.Sign]evidence.Fact{evidence.IsDriver: p.log.Signs[evidence.ContextFailed]}
		p.pending = nil
		p.closeTrace()
		p.errors.resume(l)
		clear(p.seenCache[:])
	}
	// Explain output quotes the user's literals, which could read like any message.
	if explained {
		p.closeTrace()
		p.errors.resume(l)
		return
	}
	p.readErrors(l)
	p.matchPending(l)
	p.fromSpark = p.fromSpark || isSparkLine(l.text)
	if strings.HasPrefix(l.text, "\tat ") {
		return
	}
	for _, i := range []byte(l.signatures) {
		if c := &phraseIndex().entries[i]; p.isNewSign(l, c) {
			p.recordSign(c.signature, l)
		}
	}
	if l.is(aboutIdentity) {
		p.identify(l.text)
	}
	p.readOutOfMemory(l)
	if len(p.log.Repeats) > 0 || l.is(aboutScheduling) && (!isRoutine(l.text) || strings.Contains(l.text, "Lost ")) {
		p.readScheduling(l)
	}
	p.progress.line(l)
}

// isNewSign reports whether the line matches the signature, and its sign has not been seen before. The cheap tests come
// first.
func (p *process) isNewSign(l *line, c *phraseEntry) bool {
	s := c.signature
	if p.seen(s.sign) || c.scope == inExecutors && !p.seen(evidence.IsExecutor) || c.scope == outsideRoutine && isRoutine(l.text) {
		return false
	}
	return s.pattern == nil || s.pattern().MatchString(l.text)
}

// seen is Log.Has with a cache. Some signatures match nearly every line, and a map lookup for each would be slow.
func (p *process) seen(sign evidence.Sign) bool {
	p.seenCache[sign] = p.seenCache[sign] || p.log.Has(sign)
	return p.seenCache[sign]
}

func (p *process) recordSign(s *signature, l *line) {
	fact := l.rawFact(maxQuoted)
	if s.followedBy == "" {
		p.log.Signs[s.sign] = fact
	}
	if s.followedBy != "" || s.quoteNext {
		p.pending = append(p.pending, pending{signature: s, fact: fact})
	}
	if s.sign == evidence.ExecutorPluginFailed {
		p.startFailure = followLines
	}
}

// matchPending checks a line against the signatures that have matched and still need their followedBy text.
func (p *process) matchPending(l *line) {
	still := p.pending[:0]
	for _, w := range p.pending {
		w.age++
		if w.age == 1 && w.quoteNext && exception().MatchString(truncate(l.text, maxQuoted)) {
			w.fact = l.rawFact(maxQuoted)
		}
		if strings.Contains(l.text, w.followedBy) {
			p.log.Signs[w.sign] = w.fact
		} else if w.age < followLines {
			still = append(still, w)
		}
	}
	p.pending = still
}

var exception = lazy.Regexp(`\w(?:Exception|Error|OOM)\b`)

func (p *process) isDriver() bool {
	return !p.log.Has(evidence.IsExecutor) && (p.explain.isOpen() || len(p.explain.store.blocks) > 0 || slices.ContainsFunc(driverSigns, p.log.Has))
}

// hasStarted reports whether this process is past its start-up, so that an executor's first line must belong to another
// process. The exception is a driver that has lost an executor, because it may be quoting that executor's log.
func (p *process) hasStarted() bool {
	if p.isDriver() {
		return !p.log.Has(evidence.ExecutorLost)
	}
	return p.log.Has(evidence.ExecutorPluginStarted) || p.log.Has(evidence.ExecutorPluginFailed)
}

// finish returns the log with its facts still raw, or nil if nothing in it was Spark's.
func (p *process) finish() *evidence.Log {
	p.explain.finish()
	p.closeTrace()
	log := p.log
	log.Submitted = p.submitted
	log.Written = evidence.Interval{From: parseTime(p.written.first), To: parseTime(p.written.last)}
	log.Garbled = p.explain.garbled
	log.Explains = p.explain.store.blocks
	log.Progress = p.progress.finish()
	p.dropped.tasks += p.progress.forgotten
	if !p.fromSpark && len(log.Signs) == 0 && len(log.Explains) == 0 && log.OOM == nil && !p.progress.atBarrier {
		return nil
	}
	switch {
	case p.isDriver():
		log.Kind = evidence.DriverLog
		log.Executor = ""
	case log.Has(evidence.IsExecutor), log.Has(evidence.ExecutorPluginFailed), log.Executor != "":
		log.Kind = evidence.ExecutorLog
	default:
		log.Kind = evidence.TextLog
	}
	p.finishErrors()
	return log
}
