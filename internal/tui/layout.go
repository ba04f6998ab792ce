package tui

import (
	"net"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/gpudoctor/gpudoctor/internal/text/layout"
)

// Text is laid out in the terminal's cells, of which a character can take two.

func spaces(n int) string { return repeat(" ", n) }

func repeat(glyph string, n int) string { return strings.Repeat(glyph, max(n, 0)) }

// fit cuts or pads text to a width.
func fit(text string, width int) string {
	has := ansi.StringWidth(text)
	if has > width {
		text = ansi.Truncate(text, max(width, 0), "…")
		has = ansi.StringWidth(text)
	}
	return text + spaces(width-has)
}

func fitRight(text string, width int) string {
	return fit(spaces(width-ansi.StringWidth(text))+text, width)
}

// fitEnd keeps the end of a text, in which ids differ.
func fitEnd(text string, width int) string {
	if over := ansi.StringWidth(text) - width; over > 0 {
		text = ansi.TruncateLeft(text, over+1, "…")
	}
	return fit(text, width)
}

// fitHost gives up a long name's domain and then its start, as a cluster's hosts differ in the end of the first label.
func fitHost(host string, width int) string {
	if ansi.StringWidth(host) > width && net.ParseIP(host) == nil {
		host, _, _ = strings.Cut(host, ".")
	}
	return fitEnd(host, width)
}

// leftAndRight puts two texts at the ends of a line. The left one gives way.
func leftAndRight(left, right string, width int) string {
	if right == "" {
		return fit(left, width)
	}
	return fit(left, width-ansi.StringWidth(right)-2) + "  " + right
}

// wrap writes plain text after a lead, and goes on under its own start.
func wrap(lead, text string, style styleFunc, width int) []string {
	indent := ansi.StringWidth(lead)
	room := max(width-indent, 8)
	lines := layout.Wrap(layout.SplitLongWords(text, room), room)
	for i, line := range lines {
		lines[i] = lead + style(line)
		lead = spaces(indent)
	}
	return lines
}

// sideBySide joins two columns, of which the left has the given width.
func sideBySide(left []string, width int, right []string) []string {
	lines := make([]string, max(len(left), len(right)))
	for i := range lines {
		if i < len(left) {
			lines[i] = left[i]
		}
		lines[i] = fit(lines[i], width)
		if i < len(right) {
			lines[i] += spaces(gutter) + right[i]
		}
	}
	return lines
}

// gutter is the space between two columns.
const gutter = 3

// fitHeight cuts or pads lines to a height.
func fitHeight(lines []string, height int) []string {
	height = max(height, 0)
	return append(lines[:min(len(lines), height):min(len(lines), height)], make([]string, max(height-len(lines), 0))...)
}
