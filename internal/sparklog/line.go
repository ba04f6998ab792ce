package sparklog

import (
	"slices"
	"strings"
	"sync"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/phrases"
)

// A topic is a kind of line that some part of this package parses. Nearly all lines of a log have no topic, and are
// skipped.
type topic uint16

const (
	aboutNewProcess topic = 1 << iota
	aboutIdentity
	aboutRun
	aboutExplain
	aboutVerdict
	aboutRefusal
	aboutMemory
	aboutScheduling
	aboutTask
	aboutBarrier
	aboutStopping
	aboutHousekeeping
	aboutError
	aboutWork
	aboutBatch
)

// phrasesOf lists the phrases that give a line its topic. Code that parses a new phrase must add it here, or it never
// sees the line.
var phrasesOf = map[topic][]string{
	aboutNewProcess:   {containerWords, executorCommand, daemonStart},
	aboutIdentity:     slices.Concat(ownIDAfter, []string{attemptWords, executorWords, versionWords, bannerWords, nameWords}),
	aboutRun:          slices.Concat(modeWords, []string{contextStarts, contextStops, nameWords, contextFailure, pythonContextFailure, jvmStarts, jvmExits}),
	aboutExplain:      {explainLogger},
	aboutVerdict:      {"will run on GPU", "could run on GPU", "cannot run on GPU because"},
	aboutRefusal:      {refusal},
	aboutMemory:       slices.Concat(evidence.GPUOOMPhrases, taskFailures),
	aboutScheduling:   {starved, tooFewSlots, podRefused, "Lost executor ", "Lost an executor ", removalWords},
	aboutTask:         {taskID},
	aboutBarrier:      {globalSync, syncEpoch, syncProgress, fitBegins, fitEnds},
	aboutStopping:     stopping,
	aboutHousekeeping: housekeeping,
	aboutError:        slices.Concat(errorWords, bareErrors, shellSignals),
	aboutWork:         {jobStarts, jobFinishes, contextStops, yarnSucceeded, barWords, "Finished task "},
	aboutBatch:        {batchBegins, batchEnds, streamDies, streamStops},
}

// A line is a line of a log. Its scanned part is valid only until the next.
type line struct {
	*scanned
	at evidence.Origin
}

// scanned is what can be told of a line without those before it.
type scanned struct {
	// text is empty for a blank line.
	text string
	// signatures has a byte for each one whose text is in the line, which is its place in the phraseTable. They are in order.
	signatures string
	explain    explainForm
	topics     topic
	// isPlain says that it is one message as it stands: whole, and with no JSON, escape sequence or carriage return to take
	// apart. Nearly all lines are, and only they are scanned ahead.
	isPlain bool
}

func (l *line) is(about topic) bool { return l.topics&about != 0 }

// A phraseEntry is a phrase to search for, with the topic or the signature that it belongs to.
type phraseEntry struct {
	phrase    string
	topic     topic
	signature *signature
	scope     scope
}

// scope says in which lines a signature counts.
type scope uint8

const (
	anywhere scope = iota
	outsideRoutine
	inExecutors
)

// A phraseTable has all phrases, with the signatures first.
type phraseTable struct {
	entries []phraseEntry
	set     *phrases.Set
}

var phraseIndex = sync.OnceValue(func() *phraseTable {
	t := &phraseTable{}
	byScope := [][]signature{
		anywhere:       slices.Concat(signatures, librarySignatures),
		outsideRoutine: slices.Concat(startSignatures, setupSignatures),
		inExecutors:    executorSignatures,
	}
	for where, table := range byScope {
		for i := range table {
			t.entries = append(t.entries, phraseEntry{phrase: table[i].text, signature: &table[i], scope: scope(where)})
		}
	}
	for topic, phrases := range phrasesOf {
		for _, phrase := range phrases {
			t.entries = append(t.entries, phraseEntry{phrase: phrase, topic: topic})
		}
	}
	var texts []string
	for _, entry := range t.entries {
		texts = append(texts, entry.phrase)
	}
	t.set = phrases.NewSet(texts)
	return t
})

// find sets the topics and the signatures that some of a line's text has.
func (t *phraseTable) find(l *scanned, text string) {
	var room [16]int
	var signatureRoom [8]byte
	signatures := signatureRoom[:0]
	for _, i := range t.set.AppendFound(room[:0], text) {
		l.topics |= t.entries[i].topic
		if t.entries[i].signature != nil {
			signatures = append(signatures, byte(i)) //nolint:gosec // A test holds that they fit.
		}
	}
	if len(signatures) > 1 {
		slices.Sort(signatures)
		signatures = slices.Compact(signatures)
	}
	if len(signatures) > 0 {
		l.signatures = string(signatures)
	}
}

// match is FindStringSubmatch, after a cheap test for some text that every match has.
func match(line, text string, p lazy.Pattern) []string {
	if !strings.Contains(line, text) {
		return nil
	}
	return p().FindStringSubmatch(line)
}
