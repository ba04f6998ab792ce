// Package section describes the sections of an application's report, once for all formats. Text, Markdown, HTML and the
// live view each know how to draw a Content, and know no section by name. sections.go has the list.
//
// What surrounds the sections is each format's own: the headline, the ladder, the findings, the queries and the gates.
package section

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

// Formats is a set of the formats that draw sections. As a limit, the empty set leaves out none.
type Formats uint8

// The formats.
const (
	Text Formats = 1 << iota
	Markdown
	HTML
	// Live is the overview of `gpudoctor watch`.
	Live
)

func (only Formats) allow(format Formats) bool { return only == 0 || only&format != 0 }

// Position is where in a report a section stands.
type Position int

// The positions.
const (
	// Summary is between the ladder and the findings, on the first screen.
	Summary Position = iota
	// Body is after the findings.
	Body
	// Appendix is last, and HTML lets the reader fold it.
	Appendix
)

// Section is one part of a report.
type Section struct {
	// Title heads it wherever a format has headings. A Summary section without one is a footnote to the ladder.
	Title    string
	Position Position
	Only     Formats
	// Verbose keeps it for -v in text, and for the report in full in the live view. Markdown and HTML always have it.
	Verbose bool
	// Margin is for the text report. It may be left out.
	Margin   Margin
	Describe func(*report.Report) Content
}

// Margin says how the text report sets a section's labels.
type Margin struct {
	Indent, LabelWidth int
	DimLabels          bool
}

// Content is what a section says about one report, as plain text that each format escapes. It is drawn in the order of
// these fields, and a section with none of them is left out.
type Content struct {
	Note       string
	Figures    []Figure
	Breakdowns []Breakdown
	Lines      []Line
	Tables     []Table
	// Omitted says what text leaves out without -v.
	Omitted string
}

// Figure is a headline number. HTML has those of the Summary at the top of the page.
type Figure struct{ Name, Value, Note string }

// Priority says how soon a screen that is short of room leaves something out.
type Priority int

// The priorities. Markdown and HTML show them all.
const (
	Essential Priority = iota
	Useful
	Minor
	// VerboseOnly is for -v in text, and for the report in full in the live view.
	VerboseOnly
)

// PartFigures says which figures a terminal gives each part of a breakdown.
type PartFigures int

// The choices of figures.
const (
	AmountsAndShares PartFigures = iota
	Amounts
	Shares
)

// Breakdown is parts that add up to a whole: a line in text and Markdown, and a bar in HTML and the live view.
type Breakdown struct {
	// Label is written as in a sentence: "task time".
	Label string
	// Total is the whole in words. Note stands in for it in the live view's heading.
	Total, Note string
	Parts       []Part
	Figures     PartFigures
	// Uncounted, unless nil, is named beside the parts, and has no share.
	Uncounted *Part
	// Remark is on the last part.
	Remark   string
	Priority Priority
	// Bars take the place of the one bar in the live view, where periods are worth comparing.
	Bars []Bar
}

// Title is the label as a heading.
func (b Breakdown) Title() string { return human.Capitalized(b.Label) }

// WithoutSlivers leaves out the parts of less than one percent, but for the GPU's, which would read as none, and
// one that has a remark.
func (b Breakdown) WithoutSlivers() Breakdown {
	all := b.Parts
	b.Parts = nil
	for i, part := range all {
		if part.Share >= 1 || part.Color == Color(report.ClassGPU) || b.Remark != "" && i == len(all)-1 {
			b.Parts = append(b.Parts, part)
		}
	}
	return b
}

// Phrases words the breakdown for a line of text, which should break only between them.
func (b Breakdown) Phrases(figures PartFigures) []string {
	var phrases []string
	for _, part := range b.Parts {
		phrases = append(phrases, part.With(figures))
	}
	if b.Uncounted != nil {
		phrases = append(phrases, b.Uncounted.With(Amounts)+" (not counted)")
	}
	for i := range len(phrases) - 1 {
		phrases[i] += ","
	}
	if b.Total != "" && phrases != nil {
		phrases = slices.Insert(phrases, 0, b.Total+":")
	}
	if b.Remark != "" {
		phrases = append(phrases, strings.Fields("("+b.Remark+")")...)
	}
	return phrases
}

// Part is one part of a whole.
type Part struct {
	Name, Amount string
	// Share is a percentage.
	Share float64
	Color Color
}

func (p Part) String() string { return p.With(AmountsAndShares) }

// With is its name with some figures.
func (p Part) With(figures PartFigures) string {
	switch figures {
	case Amounts:
		return p.Name + " " + p.Amount
	case Shares:
		return p.Name + " " + human.Percent(p.Share)
	case AmountsAndShares:
	}
	return fmt.Sprintf("%s %s (%s)", p.Name, p.Amount, human.Percent(p.Share))
}

// Color is a class of stage, whose colour and fill a part takes, or one of those below.
type Color report.Class

// The colours of the parts that are no class of stage. Each is also a class of the HTML page's style sheet.
const (
	Idle        Color = "none"
	Waiting     Color = "waiting"
	Driver      Color = "driver"
	Input       Color = "input"
	Shuffle     Color = "shuffle"
	Conversion  Color = "conversion"
	Overhead    Color = "overhead"
	Failed      Color = "failed"
	Unexplained Color = "unexplained"
)

// Bar is the parts of one period, with a figure at its right edge.
type Bar struct {
	Label string
	Parts []Part
	// Empty stands in the place of a bar with no parts.
	Empty           string
	Figure, Caption string
}

// Line is a labelled line.
type Line struct {
	// Label is written as in a sentence: "profile 1".
	Label, Text string
	Only        Formats
	Priority    Priority
	// Brief, unless empty, is what a terminal says where it does not show everything.
	Brief string
}

// TextUpTo is what a terminal says that shows all up to a priority. It is empty where the line is left out.
func (l Line) TextUpTo(lowest Priority) string {
	switch {
	case lowest == VerboseOnly:
		return l.Text
	case l.Priority > lowest:
		return ""
	}
	return cmp.Or(l.Brief, l.Text)
}

// Title is the label at the start of a sentence.
func (l Line) Title() string { return human.Capitalized(l.Label) }

// Table is rows of cells under a head.
type Table struct {
	Head []string
	Rows [][]string
	// Lines, unless nil, say the same in words, for a terminal that is too narrow for the columns.
	Lines []Line
	// Long says that it grows with the application, so that HTML shows only its start without -v.
	Long bool
}

// Add adds a row.
func (t *Table) Add(cells ...string) { t.Rows = append(t.Rows, cells) }

// HeadAndRows is the whole table, for setting in columns.
func (t Table) HeadAndRows() [][]string { return append([][]string{t.Head}, t.Rows...) }

// Filled is a section with what it says about one report.
type Filled struct {
	*Section
	Content
}

// Fill describes a report for one format. It leaves out the sections that have nothing to say there.
func Fill(sections []*Section, r *report.Report, format Formats) []Filled {
	var filled []Filled
	for _, s := range sections {
		if !s.Only.allow(format) {
			continue
		}
		content := s.Describe(r)
		content.Lines = slices.DeleteFunc(content.Lines, func(line Line) bool { return !line.Only.allow(format) })
		if !content.isEmpty(format) {
			filled = append(filled, Filled{Section: s, Content: content})
		}
	}
	return filled
}

func (c Content) isEmpty(format Formats) bool {
	hasParts := func(b Breakdown) bool { return len(b.Parts) > 0 || format == Text && b.Uncounted != nil }
	hasRows := func(t Table) bool { return len(t.Rows) > 0 }
	return c.Note == "" && len(c.Figures) == 0 && len(c.Lines) == 0 &&
		!slices.ContainsFunc(c.Breakdowns, hasParts) && !slices.ContainsFunc(c.Tables, hasRows)
}

// At returns the sections at any of the positions.
func At(sections []Filled, positions ...Position) []Filled {
	return slices.DeleteFunc(slices.Clone(sections), func(s Filled) bool { return !slices.Contains(positions, s.Position) })
}
