package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/report"
)

// column is one column of a table of T.
type column[T any] struct {
	title string
	// width is the least. Spare room is shared by grow, and a column that has a limit grows no wider.
	width, grow, limit int
	// fitTo, if set, widens it to the longest of these texts, up to the limit.
	fitTo func(T) string
	// from is the narrowest table that has this column. One as wide as until, if that is set, has it no more.
	from, until int
	right       bool
	// when, if set, says whether there is anything for it to show.
	when func(*view) bool
	// yields lets a table that is too wide leave it out. The highest goes first.
	yields int
	// picture says that its cells have nothing to read, so that the filter passes over them.
	picture bool
	// chart says that its cells are pictures, which the cursor's bar would spoil. That bar ends before the first.
	chart bool
	cell  func(v *view, row T, width int) string
	// words, if set, are those of a cell that also has a gauge.
	words func(T) string
	// order puts first what is of most interest. It is nil for a column that cannot be sorted by.
	order func(a, b T) int
}

// rowKey tells a row from the others, in one report and the next.
type rowKey struct {
	number int
	name   string
}

// rowStamp is what tells a row from all others, and from itself at another time.
type rowStamp struct {
	id, tasks        int
	lasted, taskTime evidence.Millis
	kind, state      string
	share, coverage  report.Percent
}

// noShare stands in a stamp for a percentage that is not known.
var noShare report.Percent = -1

// controls are what the keys do to a table, whatever its rows.
type controls interface {
	move(by int)
	nextOrder()
	reverse()
	filter() string
	setFilter(string)
	// isReading says that the filter has yet to see some rows, which arrange shows it.
	isReading() bool
	arrange()
}

// table draws only the rows in sight, and sorts and filters only when something has changed.
type table[T any] struct {
	columns []column[T]
	key     func(T) rowKey
	// stamp, if set, changes whenever a row's text does. It spares the filter reading ten thousand rows for each report.
	stamp func(T) rowStamp
	// empty is shown where there is no row at all.
	empty string

	all, rows []T
	// view is what the rows are drawn in, and texts has what each of all reads, once a filter has asked.
	view  *view
	texts []string
	// unread counts the first texts, which are yet to be filled in.
	unread int
	// stamped has the texts that were read before, at stampedWidth.
	stamped      map[rowStamp]string
	stampedWidth int
	// longest is, for each column, the longest text that it is to fit.
	longest map[int]int
	// sortBy is the place of a column, or -1 for the order in which the rows came.
	sortBy   int
	reversed bool
	words    string
	// cursor stays on the top row until it is moved, and then on the row that it was moved to.
	cursor, offset int
	moved          bool
	// width is that at which it was last drawn.
	width int
}

func (t *table[T]) controls() controls { return t }

// set takes new rows, unless they are the very same.
func (t *table[T]) set(v *view, all []T) {
	t.view = v
	if len(all) != len(t.all) || len(all) > 0 && &all[0] != &t.all[0] {
		t.all = all
		t.texts = nil
		t.unread = 0
		t.longest = map[int]int{}
		for i, c := range t.columns {
			for j := 0; c.fitTo != nil && j < len(all); j++ {
				t.longest[i] = max(t.longest[i], ansi.StringWidth(c.fitTo(all[j])))
			}
		}
		t.arrange()
	}
}

func (t *table[T]) arrange() {
	before, had := t.current()
	t.rows = t.matching()
	if t.sortBy >= 0 {
		slices.SortFunc(t.rows, t.columns[t.sortBy].order)
	}
	if t.reversed {
		slices.Reverse(t.rows)
	}
	t.cursor = 0
	if had && t.moved {
		key := t.key(before)
		t.cursor = max(slices.IndexFunc(t.rows, func(row T) bool { return t.key(row) == key }), 0)
	}
}

func (t *table[T]) current() (row T, ok bool) {
	if t.cursor >= len(t.rows) {
		return row, false
	}
	return t.rows[t.cursor], true
}

func (t *table[T]) move(by int) {
	t.cursor = max(min(t.cursor+by, len(t.rows)-1), 0)
	t.moved = t.cursor > 0
}

// nextOrder goes on to the next column that is in sight and can be sorted by.
func (t *table[T]) nextOrder() {
	for range t.columns {
		if t.sortBy = (t.sortBy + 1) % len(t.columns); t.columns[t.sortBy].order != nil && t.widths(t.width)[t.sortBy] > 0 {
			break
		}
	}
	t.reversed = false
	t.moved = false
	t.arrange()
}

func (t *table[T]) reverse() {
	t.reversed = !t.reversed
	t.moved = false
	t.arrange()
}

func (t *table[T]) filter() string { return t.words }

func (t *table[T]) setFilter(words string) {
	t.words = words
	t.arrange()
}

const (
	cursorWidth = 2
	columnGap   = 2
	// mostYielding is the highest yields of any column, and above that of any panel.
	mostYielding = 4
)

// widths is 0 for a column that is left out.
func (t *table[T]) widths(width int) []int {
	widths := make([]int, len(t.columns))
	spare := width - cursorWidth + columnGap
	for i, c := range t.columns {
		if c.from <= width && (c.until == 0 || width < c.until) && (c.when == nil || t.view != nil && c.when(t.view)) {
			widths[i] = max(c.width, min(t.longest[i], c.limit, c.width+width/6))
			spare -= widths[i] + columnGap
		}
	}
	for rank := mostYielding; rank > 0 && spare < 0; rank-- {
		if i := slices.IndexFunc(t.columns, func(c column[T]) bool { return c.yields == rank }); i >= 0 && widths[i] > 0 {
			spare += widths[i] + columnGap
			widths[i] = 0
		}
	}
	for grew := true; grew; {
		grew = false
		for i, c := range t.columns {
			if step := min(c.grow, spare); widths[i] > 0 && step > 0 && (c.limit == 0 || widths[i] < c.limit) {
				widths[i] += step
				spare -= step
				grew = true
			}
		}
	}
	return widths
}

// fullHeight is the height at which all of it is in sight.
func (t *table[T]) fullHeight() int { return 1 + max(len(t.rows), 1) }

// position says how many rows there are, and where the cursor is.
func (t *table[T]) position() string {
	if len(t.rows) == 0 {
		return ""
	} else if len(t.rows) < len(t.all) {
		return fmt.Sprintf("%d of %d that match, of %d", t.cursor+1, len(t.rows), len(t.all))
	}
	return fmt.Sprintf("%d of %d", t.cursor+1, len(t.rows))
}

func (t *table[T]) draw(v *view, width, height int) []string {
	t.width = width
	widths := t.widths(width)
	room := max(height-1, 1)
	lines := []string{t.header(v, widths)}
	switch {
	case len(t.all) == 0:
		lines = append(lines, wrap("  ", t.empty, v.dim, width)...)
	case len(t.rows) == 0 && t.isReading():
		lines = append(lines, v.dim("  Searching…"))
	case len(t.rows) == 0:
		lines = append(lines, v.dim("  Nothing matches the filter. Esc clears it."))
	}
	t.offset = max(min(t.offset, t.cursor, len(t.rows)-room), t.cursor-room+1, 0)
	for i := t.offset; i < min(len(t.rows), t.offset+room); i++ {
		lines = append(lines, t.row(v, t.rows[i], widths, i == t.cursor))
	}
	return fitHeight(lines, height)
}

func (t *table[T]) header(v *view, widths []int) string {
	var cells []string
	for i, c := range t.columns {
		title := strings.ToUpper(c.title)
		style := v.dim
		if i == t.sortBy && t.reversed {
			title += "▲"
			style = v.strong
		} else if i == t.sortBy {
			title += "▼"
			style = v.strong
		}
		if widths[i] > 0 {
			cells = append(cells, style(c.align(title, widths[i])))
		}
	}
	return spaces(cursorWidth) + strings.Join(cells, spaces(columnGap))
}

func (c *column[T]) align(text string, width int) string {
	if c.right {
		return fitRight(text, width)
	}
	return fit(text, width)
}

func (t *table[T]) row(v *view, row T, widths []int, atCursor bool) string {
	var cells []string
	barred := -1
	for i, c := range t.columns {
		if widths[i] == 0 {
			continue
		}
		if c.chart && barred < 0 {
			barred = len(cells)
		}
		cells = append(cells, c.align(c.cell(v, row, widths[i]), widths[i]))
	}
	gap := spaces(columnGap)
	if !atCursor {
		return spaces(cursorWidth) + strings.Join(cells, gap)
	}
	if barred < 0 {
		return v.highlight("▶ " + ansi.Strip(strings.Join(cells, gap)))
	}
	return v.highlight("▶ "+ansi.Strip(strings.Join(cells[:barred], gap))+" ") + " " + strings.Join(cells[barred:], gap)
}

// compareNatural puts node9 before node10.
func compareNatural(a, b string) int {
	prefix := func(name string) string { return strings.TrimRight(name, "0123456789") }
	return cmp.Or(strings.Compare(prefix(a), prefix(b)), evidence.CompareIDs(a, b))
}

// descending orders rows by a figure, the largest first, and then by another.
func descending[T any, N cmp.Ordered](figure func(T) N, tie func(T) int) func(a, b T) int {
	return func(a, b T) int {
		if by := cmp.Compare(figure(b), figure(a)); by != 0 {
			return by
		}
		return tie(b) - tie(a)
	}
}

// worstFirst is a figure for descending that puts the lowest share first, and the unknown last.
func worstFirst(p *report.Percent) float64 {
	if p == nil {
		return -101
	}
	return -float64(*p)
}
