// Package render draws reports. It computes nothing.
package render

import (
	"io"
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"

	"github.com/gpudoctor/gpudoctor/internal/render/section"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
	"github.com/gpudoctor/gpudoctor/internal/text/layout"
)

// page gathers lines of text for one writer.
type page struct {
	strings.Builder
	// blankDue says that a blank line comes before the next one.
	blankDue                        bool
	width                           int
	good, bad, warning, strong, dim lipgloss.Style
}

// newPage colours only for a terminal, and not under NO_COLOR. The colours are the terminal's own basic ones, which
// suit light and dark themes alike and need no query of the terminal.
func newPage(w io.Writer, width int) *page {
	plain := lipgloss.NewRenderer(w).NewStyle()
	return &page{
		width: width, strong: plain.Bold(true), dim: plain.Faint(true),
		good: plain.Foreground(lipgloss.Color("2")), bad: plain.Foreground(lipgloss.Color("1")), warning: plain.Foreground(lipgloss.Color("3")),
	}
}

func (p *page) line(text string) {
	if p.blankDue {
		p.WriteString("\n")
		p.blankDue = false
	}
	p.WriteString(strings.TrimRight(text, " ") + "\n")
}

// block puts a blank line before what is drawn, if anything is.
func (p *page) block(draw func()) {
	p.blankDue = true
	draw()
	p.blankDue = false
}

// wrap writes text after a lead, and goes on under its own start.
func (p *page) wrap(lead, text string) { p.wrapPhrases(lead, strings.Fields(text)) }

func (p *page) wrapPhrases(lead string, phrases []string) {
	indent := ansi.StringWidth(lead)
	for _, line := range layout.WrapPhrases(phrases, p.width-indent) {
		p.line(lead + line)
		lead = strings.Repeat(" ", indent)
	}
}

// wrapWithNote is wrap, with a dim note at the right edge of the last line, or under it if there is no room.
func (p *page) wrapWithNote(lead, text, note string) {
	p.wrapPhrasesWithNote(lead, strings.Fields(text), note)
}

func (p *page) wrapPhrasesWithNote(lead string, phrases []string, note string) {
	scratch := page{width: p.width}
	scratch.wrapPhrases(lead, phrases)
	wrapped := strings.TrimSuffix(scratch.String(), "\n")
	gap := p.width - ansi.StringWidth(wrapped[strings.LastIndex(wrapped, "\n")+1:]) - ansi.StringWidth(note)
	if gap < 2 {
		wrapped += "\n"
		gap = max(p.width-ansi.StringWidth(note), 0)
	}
	p.line(wrapped + strings.Repeat(" ", gap) + p.dim.Render(note))
}

// columns draws a table whose first columns are numbers. A row of one cell is a note on the row above, and a line
// that is too wide loses its end.
func (p *page) columns(t section.Table, numbers int) {
	if len(t.Rows) == 0 {
		return
	}
	p.blankDue = true
	p.columnsBelow(t, numbers)
}

// columnsBelow is columns with no blank line above.
func (p *page) columnsBelow(t section.Table, numbers int) {
	rows := t.HeadAndRows()
	for i, line := range layout.Columns(rows, numbers) {
		line = ansi.Truncate(strings.TrimRight(line, " "), p.width, "…")
		if i == 0 || len(rows[i]) < len(t.Head) {
			line = p.dim.Render(line)
		}
		p.line(line)
	}
}

func (p *page) fits(t section.Table) bool {
	return ansi.StringWidth(layout.Columns(t.HeadAndRows(), 0)[0]) <= p.width
}

func (p *page) leftOut(n int) {
	if n > 0 {
		p.line("  " + p.dim.Render("and "+human.Number(n)+" more; -v shows all"))
	}
}

// rows counts what a terminal makes of the lines, as a command or a path that is too wide is left whole.
func (p *page) rows() (rows int) {
	for line := range strings.Lines(p.String()) {
		rows += 1 + max(ansi.StringWidth(line)-1, 0)/max(p.width, 1)
	}
	return rows
}

func (p *page) flush(w io.Writer) error {
	_, err := io.WriteString(w, p.String())
	return err
}
