package sparklog

import (
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/storage/lines"
)

// sharedText is how many bytes of lines are allocated at once.
const sharedText = 16 << 10

func newPlainScanner() lines.Decoder[scanned] {
	phrases := phraseIndex()
	var copies strings.Builder
	return func(l lines.Line, into *scanned) {
		*into = scanned{}
		if l.More || len(l.Text) > sharedText {
			return
		}
		if copies.Cap()-copies.Len() < len(l.Text) {
			copies.Reset()
			copies.Grow(sharedText)
		}
		start := copies.Len()
		copies.Write(l.Text)
		text := copies.String()[start:]
		into.isPlain = strings.IndexByte(text, '\r') < 0 && strings.IndexByte(text, '\x1b') < 0 && !mayBeRecord(text)
		if into.isPlain {
			phrases.scanInto(into, text)
		}
	}
}

func (t *phraseTable) scan(text string) *scanned {
	l := &scanned{}
	t.scanInto(l, text)
	return l
}

func (t *phraseTable) scanInto(l *scanned, text string) {
	if strings.TrimSpace(text) == "" {
		return
	}
	// A log that was copied from a web page has spaces that do not break.
	if strings.IndexByte(text, noBreakSpace[0]) >= 0 {
		text = strings.ReplaceAll(text, noBreakSpace, " ")
	}
	l.text = text
	l.explain = explainFormOf(text)
	// Between an explain line's mark and its verdict are only the user's expressions.
	if l.explain.endsWithVerdict(text) {
		text = text[:l.explain.mark]
	}
	t.find(l, text)
}

const noBreakSpace = "\u00a0"
