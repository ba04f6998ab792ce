package tui

import (
	"io"
	"strings"

	"github.com/charmbracelet/lipgloss"

	"github.com/gpudoctor/gpudoctor/internal/render/section"
	"github.com/gpudoctor/gpudoctor/internal/report"
)

// styleFunc styles a piece of text.
type styleFunc func(string) string

// newStyleFunc has Lip Gloss work a style out once, which it would do for each of a frame's thousand pieces.
func newStyleFunc(style lipgloss.Style) styleFunc {
	const text = "|"
	before, after, _ := strings.Cut(style.Render(text), text)
	return func(text string) string {
		if text == "" {
			return ""
		}
		return before + text + after
	}
}

// theme has only the terminal's own basic colours, which suit light and dark backgrounds alike. Whatever a colour
// says, a word or a shape says too.
type theme struct {
	good, bad, warning, accent, magenta, blue styleFunc
	plain, strong, dim, heading               styleFunc
	highlight, banner, alarm                  styleFunc
}

func newTheme(renderer *lipgloss.Renderer) *theme {
	base := renderer.NewStyle()
	colour := func(number string) lipgloss.Style { return base.Foreground(lipgloss.Color(number)) }
	return &theme{
		bad: newStyleFunc(colour("1")), good: newStyleFunc(colour("2")), warning: newStyleFunc(colour("3")),
		blue: newStyleFunc(colour("4")), magenta: newStyleFunc(colour("5")), accent: newStyleFunc(colour("6")),
		plain: newStyleFunc(base), strong: newStyleFunc(base.Bold(true)), dim: newStyleFunc(base.Faint(true)), heading: newStyleFunc(colour("6").Bold(true)),
		highlight: newStyleFunc(base.Reverse(true)), banner: newStyleFunc(colour("6").Reverse(true).Bold(true)), alarm: newStyleFunc(colour("5").Reverse(true).Bold(true)),
	}
}

// plainTheme styles nothing.
var plainTheme = newTheme(lipgloss.NewRenderer(io.Discard))

func (t *theme) bold(style styleFunc) styleFunc {
	return func(text string) string { return t.strong(style(text)) }
}

// class returns the style and the fill of a stage's class.
func (t *theme) class(class report.Class) (styleFunc, string) {
	switch class {
	case report.ClassGPU:
		return t.good, "█"
	case report.ClassMixed:
		return t.warning, "▓"
	case report.ClassCPU:
		return t.bad, "▒"
	case report.ClassRDD:
		return t.magenta, "░"
	case report.ClassLibrary, ownCodeLane:
		return t.blue, "▚"
	case report.ClassSetup:
		return t.dim, "═"
	case report.ClassUnknown:
	}
	return t.dim, "?"
}

// kind is class for one stage, with its name.
func (t *theme) kind(s *report.Stage) (style styleFunc, fill, name string) {
	style, fill = t.class(shownClass(s))
	return style, fill, string(shownClass(s))
}

func shownClass(s *report.Stage) report.Class {
	if s.IsOwnCodeOnGPU() {
		return ownCodeLane
	}
	return s.Class
}

// color returns the style and the fill of a part of a bar.
func (t *theme) color(color section.Color) (styleFunc, string) {
	switch color {
	case section.Idle:
		return t.dim, "░"
	case section.Waiting:
		return t.warning, "▓"
	case section.Driver, section.Input:
		return t.blue, "▚"
	case section.Shuffle:
		return t.magenta, "░"
	case section.Conversion:
		return t.accent, "≈"
	case section.Overhead:
		return t.dim, "═"
	case section.Failed:
		return t.bad, "▒"
	case section.Unexplained:
		return t.dim, "·"
	}
	return t.class(report.Class(color))
}

func (t *theme) mark(m report.Mark) (styleFunc, string) {
	switch m {
	case report.MarkGood:
		return t.good, string(m)
	case report.MarkBad:
		return t.bad, string(m)
	case report.MarkQualified, report.MarkUncertain:
	}
	return t.warning, string(m)
}

func (t *theme) answer(a report.Answer) string {
	switch a {
	case report.Yes:
		return t.good("✓")
	case report.No:
		return t.bad("✗")
	case report.AnswerUnknown:
	}
	return t.warning("?")
}

func (t *theme) severity(s report.Severity) string {
	switch s {
	case report.Error:
		return t.bad(string(s))
	case report.Warning:
		return t.warning(string(s))
	case report.Info:
	}
	return t.dim(string(s))
}

func (t *theme) status(status string) string {
	switch status {
	case "running":
		return t.accent("● running")
	case "waiting":
		return t.warning("○ waiting")
	case "failed":
		return t.bad("✗ failed")
	case "unknown":
		return t.warning("? unknown")
	}
	return t.dim("  " + status)
}
