package sparklog

import (
	"strings"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
)

// timeOf reads the time near the start of a line, as if it were UTC.
func timeOf(text string) evidence.Millis {
	const near, length = 80, len("26/01/05 10:00:00")
	for text = head(text, near); len(text) >= length; text = text[1:] {
		if isStamp(text[:length]) {
			at, err := time.Parse("060102 15:04:05", text[0:2]+text[3:5]+text[6:8]+" "+text[9:length])
			if err != nil {
				return 0
			}
			return evidence.Millis(at.UnixMilli())
		}
	}
	return 0
}

// isStamp is true of six pairs of digits that are parted as in 26/01/05 10:00:00 or 26-01-05T10:00:00.
func isStamp(text string) bool {
	for i, allowed := range []string{"/-", "/-", " T", ":", ":"} {
		if strings.IndexByte(allowed, text[3*i+2]) < 0 {
			return false
		}
	}
	for i := range len(text) {
		if i%3 != 2 && !isDigit(text[i]) {
			return false
		}
	}
	return true
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

// clock keeps a log's time from running backwards. A JVM that is set to UTC, as the plugin likes, shares its stderr
// with Python workers in the host's zone.
type clock struct {
	last evidence.Millis
	// shift is added to the times of the lines with Python's layout, and of the others.
	shift [2]evidence.Millis
}

func isPythons(text string) bool {
	return !strings.Contains(head(text, 8), "/") && strings.Contains(text, " - ")
}

func (c *clock) read(text string) evidence.Millis {
	const zoneStep = 15 * 60 * 1000
	at := timeOf(text)
	if at == 0 {
		return 0
	}
	shift := &c.shift[0]
	if isPythons(text) {
		shift = &c.shift[1]
	}
	if behind := c.last - at - *shift; behind > zoneStep/2 {
		*shift += (behind + zoneStep/2) / zoneStep * zoneStep
	}
	c.last = at + *shift
	return c.last
}
