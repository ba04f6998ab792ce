package section

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

var preview = &Section{
	Title:    "Preview with the plugin",
	Position: Body,
	Only:     Text | Markdown | HTML,
	Margin:   Margin{Indent: 2, LabelWidth: 9},
	Describe: describePreview,
}

// causePriority is by a cause's rank.
func causePriority(rank int, first Priority) Priority {
	const shown = 3
	switch {
	case rank == 0:
		return first
	case rank < shown:
		return Minor
	}
	return VerboseOnly
}

func describePreview(r *report.Report) Content {
	p := r.Preview
	if p == nil {
		return Content{}
	}
	c := Content{Lines: []Line{{Label: "preview", Text: previewCounts(p, r.Application.SparkVersion)}}}
	for i, cause := range p.CPU {
		c.Lines = append(c.Lines, Line{Label: "CPU", Text: previewCause(cause), Priority: causePriority(i, Useful)})
		if cause.Steps != nil {
			c.Lines = append(c.Lines, Line{Label: "fix", Text: previewFix(cause), Priority: VerboseOnly})
		}
	}
	for i, cause := range p.Unknown {
		c.Lines = append(c.Lines, Line{Label: "unknown", Text: previewCause(cause), Priority: causePriority(i, Minor)})
	}
	c.Lines = append(c.Lines,
		Line{Label: "ceiling", Text: ceiling(p), Priority: Useful},
		Line{Label: "to know", Text: "ask the plugin, with no GPU: gpudoctor run --predicted -- COMMAND", Priority: Useful})
	if len(p.CPU)+len(p.Unknown) > 0 {
		c.Omitted = "-v shows every cause, and any fix."
	}
	return c
}

func previewCounts(p *report.Preview, sparkVersion string) string {
	ops := p.Operators
	text := fmt.Sprintf("with plugin %s, %s would run on the GPU", p.PluginVersion, human.CountOf(ops.GPU, ops.GPU+ops.CPU+ops.Unknown, "operator"))
	if ops.CPU > 0 {
		text += "; " + human.Number(ops.CPU) + " would not"
	}
	if ops.Unknown > 0 {
		text += "; " + human.Number(ops.Unknown) + " cannot be told"
	}
	if !p.RunsOnSpark {
		text += ". That release does not run on Spark " + sparkVersion
	}
	return text
}

func previewCause(c report.PreviewCause) string {
	subject := cmp.Or(human.List(c.Calls, 2), human.List(c.Operators, 3))
	return fmt.Sprintf("%s: %s (%s)", subject, c.Reason, human.Count(c.Count, "operator"))
}

// previewFix is one line, in which quotes set apart what is to be pasted.
func previewFix(c report.PreviewCause) string {
	var parts []string
	for _, line := range c.Steps.Lines() {
		parts = append(parts, cmp.Or(line.Words, "`"+line.ToPaste()+"`"))
	}
	return strings.Join(parts, " ")
}

func ceiling(p *report.Preview) string {
	if p.Ceiling == nil {
		return "not known: the record does not cover the whole run"
	}
	return fmt.Sprintf("%.2f×, if all that could move (%s) took no time. It is no forecast: a GPU can be slower", *p.Ceiling, human.Duration(p.Movable))
}
