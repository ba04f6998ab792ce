package tui

import (
	"slices"
	"strings"
)

// matching returns the rows that have the filter's words together, as "GPU 1", or if none has, those that have each.
func (t *table[T]) matching() []T {
	words := strings.Fields(strings.ToLower(t.words))
	if len(words) == 0 || len(t.all) == 0 {
		return slices.Clone(t.all)
	}
	if t.texts == nil {
		t.texts = make([]string, len(t.all))
		t.unread = len(t.all)
	}
	t.read()
	having := func(wanted ...string) (rows []T) {
		for i, text := range t.texts {
			if !slices.ContainsFunc(wanted, func(word string) bool { return !strings.Contains(text, word) }) {
				rows = append(rows, t.all[i])
			}
		}
		return rows
	}
	if rows := having(strings.Join(words, " ")); rows != nil {
		return rows
	}
	return having(words...)
}

// rowsPerFrame is how many rows one frame has the time to read.
const rowsPerFrame = 1500

// read fills in what the rows say, the last first. What it has no time for is left to the next frames.
func (t *table[T]) read() {
	plain := *t.view
	plain.theme = plainTheme
	widths := t.widths(t.width)
	if t.stamp != nil && (t.stamped == nil || t.stampedWidth != t.width || len(t.stamped) > 2*len(t.all)) {
		t.stamped = map[rowStamp]string{}
		t.stampedWidth = t.width
	}
	for left := rowsPerFrame; t.unread > 0 && left > 0; t.unread-- {
		i := t.unread - 1
		var stamp rowStamp
		if t.stamp != nil {
			stamp = t.stamp(t.all[i])
		}
		if t.texts[i] = t.stamped[stamp]; t.texts[i] != "" {
			continue
		}
		left--
		t.texts[i] = t.readRow(&plain, t.all[i], widths)
		if t.stamp != nil {
			t.stamped[stamp] = t.texts[i]
		}
	}
}

func (t *table[T]) isReading() bool { return t.unread > 0 && strings.TrimSpace(t.words) != "" }

// readRow returns a row's cells in lower case, and uncut. Words count even in a column for which there is no room, such
// as a finding's code. Figures out of sight would only match by chance.
func (t *table[T]) readRow(plain *view, row T, widths []int) string {
	const roomForWords = 100
	var text strings.Builder
	for i := range t.columns {
		switch c := &t.columns[i]; {
		case c.picture, c.right && widths[i] == 0:
			continue
		case c.words != nil:
			text.WriteString(c.words(row))
		case c.right:
			text.WriteString(c.cell(plain, row, widths[i]))
		default:
			text.WriteString(c.cell(plain, row, roomForWords))
		}
		text.WriteByte('\t')
	}
	return strings.ToLower(text.String())
}
