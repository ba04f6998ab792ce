package render

import (
	"io"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/report"
)

// Format is a way to write a result.
type Format string

// The formats. Not every result has them all.
const (
	AsText       Format = "text"
	AsJSON       Format = "json"
	AsMarkdown   Format = "markdown"
	AsJUnit      Format = "junit"
	AsHTML       Format = "html"
	AsSARIF      Format = "sarif"
	AsGitHub     Format = "github"
	AsCSV        Format = "csv"
	AsProperties Format = "properties"
	AsPrometheus Format = "prometheus"
)

// Write draws an application's report. Markdown and HTML want a detailed one. JSON leaves the detail out unless the
// options are verbose, so that it does not depend on which other formats were asked for.
func Write(w io.Writer, format Format, r *report.Report, options TextOptions) error {
	switch format {
	case AsJSON:
		if !options.Verbose {
			r = r.Brief()
		}
		return JSON(w, r)
	case AsMarkdown:
		return Markdown(w, r, options.Verbose)
	case AsJUnit:
		return JUnit(w, r)
	case AsHTML:
		return HTML(w, r, options.Verbose)
	case AsSARIF:
		return SARIF(w, r, options.Checkout)
	case AsGitHub:
		return GitHubAnnotations(w, r, options.Checkout)
	case AsText, AsCSV, AsProperties, AsPrometheus:
	}
	return Text(w, r, options)
}

// Checkup is the result of a command that has findings and no verdict: lint, cluster or node.
type Checkup struct {
	// Command is as "gpudoctor lint".
	Command string
	// Result is what JSON holds, and Text draws it for people.
	Result   any
	Text     func(io.Writer, TextOptions) error
	Findings []report.Finding
	// Fails tells the findings that JUnit counts as failures.
	Fails func(report.Finding) bool
	// Undecided says why the lack of such findings is no pass, or is empty.
	Undecided string
}

// WriteCheckup draws a checkup. Markdown and JUnit hold its findings, and its text for all that they do not say.
func WriteCheckup(w io.Writer, format Format, c Checkup, options TextOptions) error {
	switch format {
	case AsJSON:
		return JSON(w, c.Result)
	case AsText, AsHTML, AsCSV, AsProperties, AsPrometheus, AsSARIF, AsGitHub:
		return c.Text(w, options)
	case AsMarkdown, AsJUnit:
	}
	var text strings.Builder
	if err := c.Text(&text, options); err != nil {
		return err
	}
	if format == AsMarkdown {
		return FindingsMarkdown(w, c.Command, text.String(), c.Findings, options.Verbose)
	}
	return FindingsJUnit(w, c, text.String())
}
