package sparklog

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
)

const timeLength = len("26/01/05 10:00:00")

// findTime returns the time near the start of a line, or "".
func findTime(text string) string {
	const near = 80
	for text = truncate(text, near); len(text) >= timeLength; text = text[1:] {
		colon := strings.IndexByte(text[timeLength-3:len(text)-2], ':')
		if colon < 0 {
			break
		}
		if text = text[colon:]; isTimestamp(text) {
			return text[:timeLength]
		}
	}
	return ""
}

func hasTime(text string) bool { return startsWithTime(text) || findTime(text) != "" }

// startsWithTime is true of most lines.
func startsWithTime(text string) bool { return len(text) >= timeLength && isTimestamp(text) }

// parseTime reads the time near the start of a line, as if it were UTC.
func parseTime(text string) evidence.Millis {
	if text = findTime(text); text == "" {
		return 0
	}
	at, err := time.Parse("060102 15:04:05", text[0:2]+text[3:5]+text[6:8]+" "+text[9:])
	if err != nil {
		return 0
	}
	return evidence.Millis(at.UnixMilli())
}

// isTimestamp reports whether text starts like 26/01/05 10:00:00 or 26-01-05T10:00:00.
func isTimestamp(text string) bool {
	for i := 0; i < timeLength; i += 3 {
		if !isDigit(text[i]) || !isDigit(text[i+1]) {
			return false
		}
	}
	isDate := (text[2] == '/' || text[2] == '-') && (text[5] == '/' || text[5] == '-')
	return isDate && (text[8] == ' ' || text[8] == 'T') && text[11] == ':' && text[14] == ':'
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

// A timeSpan keeps the first and the last line that starts as those of Spark's default layout do. It takes lines that have a time.
type timeSpan struct{ first, last string }

func (s *timeSpan) line(text string) {
	if text[2] == '/' && isTimestamp(text) {
		s.first = cmp.Or(s.first, text)
		s.last = text
	}
}

// A clock corrects the times of a log that mixes two time zones, so that they never run backwards. The plugin wants the
// JVM set to UTC, but the Python workers that share its stderr log in the host's zone.
type clock struct {
	last evidence.Millis
	// shift is the correction for the JVM's lines (0) and for Python's (1).
	shift [2]evidence.Millis
}

func isPythonLine(text string) bool {
	return !strings.Contains(truncate(text, 8), "/") && strings.Contains(text, " - ")
}

func (c *clock) read(text string) evidence.Millis {
	const zoneStep = 15 * 60 * 1000
	at := parseTime(text)
	if at == 0 {
		return 0
	}
	shift := &c.shift[0]
	if isPythonLine(text) {
		shift = &c.shift[1]
	}
	if behind := c.last - at - *shift; behind > zoneStep/2 {
		*shift += (behind + zoneStep/2) / zoneStep * zoneStep
	}
	c.last = at + *shift
	return c.last
}

// errReversed is for a log as Cloud Logging, Splunk and Kibana export it by default. What a line means depends on
// those before it.
var errReversed = errors.New("its lines run from the newest to the oldest: export it oldest first, as with `gcloud logging read --order=asc`, or turn it round with `tac`")

// timeOrder decides from the first timestamps of a file whether it runs backwards. A few steps back are normal: they
// happen where two logs are joined, or where Python and the JVM use different time zones.
type timeOrder struct {
	last               evidence.Millis
	lines              int
	forward, backwards int
}

func (o *timeOrder) line(text string) {
	const enoughLines, enoughSteps = 20_000, 50
	if o.lines == enoughLines || o.forward+o.backwards == enoughSteps {
		return
	}
	o.lines++
	at := parseTime(text)
	switch {
	// The times in a table that the job prints are data.
	case at == 0, at == o.last, !logPrefix().MatchString(truncate(text, maxTaskLine)):
		return
	case o.last == 0:
	case at > o.last:
		o.forward++
	default:
		o.backwards++
	}
	o.last = at
}

func (o *timeOrder) isReversed() bool { return o.backwards >= 3 && o.backwards > 4*o.forward }
