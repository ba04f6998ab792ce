package render

import (
	"encoding/json"
	"io"

	"github.com/gpudoctor/gpudoctor/internal/report"
)

// Format is a way to write a result.
type Format string

// The formats. Not every result has them all.
const (
	AsText     Format = "text"
	AsJSON     Format = "json"
	AsMarkdown Format = "markdown"
	AsJUnit    Format = "junit"
	AsHTML     Format = "html"
	AsCSV      Format = "csv"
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
	case AsText, AsCSV:
	}
	return Text(w, r, options)
}

// JSON writes a report for programs.
func JSON(w io.Writer, r any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(r)
}
