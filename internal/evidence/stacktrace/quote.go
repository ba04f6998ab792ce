package stacktrace

import (
	"hash/maphash"
	"slices"
	"strings"
	"unicode"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

const (
	maxFrames = 60
	// Past maxWhole distinct exceptions, one keeps only its cause and briefFrames frames.
	maxWhole    = 1000
	briefFrames = 5
)

// A Quoter cleans traces. Cleaning is slow, and all executors fail alike, so it shares the text of equal ones.
type Quoter struct {
	// known has them by the hash of their text, and also by that of their cause and their text without its digits.
	known map[uint64]*evidence.Exception
}

// Exception returns the cleaned exception. It cites the origin, and there the cause's own line if that is known.
func (q *Quoter) Exception(t *Trace, origin evidence.Origin) *evidence.Exception {
	if t.cause == nil {
		return &evidence.Exception{Cause: evidence.Fact{Origin: origin}}
	}
	shared := q.quote(t)
	e := *shared
	e.Cause.Origin = origin
	if t.cause.line > 0 {
		e.Cause.Origin.Line = t.cause.line
	}
	return &e
}

var seed = maphash.MakeSeed()

func (q *Quoter) quote(t *Trace) *evidence.Exception {
	text := t.Text()
	exact := maphash.String(seed, t.Key()+text)
	alike := maphash.String(seed, t.cause.text+strings.Map(dropDigit, text))
	if known := q.known[exact]; known != nil {
		return known
	}
	if len(q.known) >= 2*maxWhole {
		// It then makes do with the chain of another task that failed alike.
		if known := q.known[alike]; known != nil {
			return known
		}
		return t.quote(false)
	}
	if q.known == nil {
		q.known = map[uint64]*evidence.Exception{}
	}
	e := t.quote(true)
	q.known[exact] = e
	q.known[alike] = e
	return e
}

func dropDigit(r rune) rune {
	if unicode.IsDigit(r) {
		return -1
	}
	return r
}

func (t *Trace) quote(whole bool) *evidence.Exception {
	e := &evidence.Exception{Cause: evidence.Fact{Text: Clean(t.cause.text)}, LostExecutor: t.cause.lost}
	if t.isCutOff() {
		e.Cause.Text = Clean(evidence.CutOff + " at " + t.traceback[len(t.traceback)-1])
	}
	if !whole {
		e.Messages = []string{e.Cause.Text}
		e.Frames = t.frames(briefFrames)
		return e
	}
	for _, message := range t.messages {
		e.Messages = append(e.Messages, Clean(message))
	}
	// Spark's words before a cause can leave too little room for it.
	if !slices.Contains(e.Messages, e.Cause.Text) {
		e.Messages = append(e.Messages, e.Cause.Text)
	}
	if t.context != nil && t.context != t.cause {
		e.Context = Clean(t.context.text)
	}
	e.Frames = t.frames(maxFrames)
	return e
}

func (t *Trace) isCutOff() bool {
	return len(t.traceback) > 0 && strings.Contains(t.cause.text, Traceback)
}

var runtimeFrames = []string{"java.", "scala.", "sun.", "jdk."}

// frames leaves out those of the languages' own libraries, but for the first few.
func (t *Trace) frames(limit int) (frames []string) {
	links := append(slices.Clone(t.links), t.cause)
	if t.isCutOff() {
		unfinished := slices.Clone(t.traceback)
		slices.Reverse(unfinished)
		links = append(links, &link{frames: unfinished})
	}
	for _, l := range slices.Backward(links) {
		for _, frame := range l.frames {
			isRuntime := slices.ContainsFunc(runtimeFrames, func(prefix string) bool { return strings.HasPrefix(frame, prefix) })
			if len(frames) < limit && (!isRuntime || len(frames) < briefFrames) && !slices.Contains(frames, frame) {
				frames = append(frames, frame)
			}
		}
	}
	for i, frame := range frames {
		if strings.ContainsFunc(frame, isNotInName) {
			frames[i] = safetext.Clean(frame)
		} else {
			frames[i] = strings.Clone(frame)
		}
	}
	return frames
}

// Native errors name their source file by its path on the machine that built it.
var buildPath = lazy.Regexp(` ?/\S+/(\w+\.(?:cpp|hpp|cuh?):\d+)`)

// Clean makes a line of an error fit to quote.
func Clean(text string) string {
	if strings.Contains(text, "pp:") || strings.Contains(text, ".cu") {
		text = buildPath().ReplaceAllString(text, " $1")
	}
	return safetext.CleanError(text)
}
