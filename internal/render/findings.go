package render

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/render/section"
	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
	"github.com/gpudoctor/gpudoctor/internal/text/layout"
)

const (
	factLength   = 200
	findingInset = "           "
)

// findingDetail says how much of the findings to show: the titles of so many, and of the first of those the fix too, with so many
// facts. Errors always have their titles. Verbose shows every fact, whole.
type findingDetail struct {
	titles, inFull, facts int
	// consequences shows those of the findings in full that are no errors too.
	consequences bool
	verbose      bool
}

func allFindings(findings []report.Finding, verbose bool) findingDetail {
	return findingDetail{inFull: len(findings), facts: 2, consequences: true, verbose: verbose}
}

func (p *page) findings(findings []report.Finding, d findingDetail) {
	if len(findings) == 0 {
		return
	}
	p.line("")
	isError := func(f *report.Finding) bool { return f.Severity == report.Error }
	var hidden []*report.Finding
	shortened := false
	for i, thread := range report.Threads(findings) {
		inFull := i < d.inFull
		if !inFull && i >= d.titles && !isError(thread.Finding) && !slices.ContainsFunc(thread.Consequences, isError) {
			hidden = append(append(hidden, thread.Finding), thread.Consequences...)
			continue
		}
		p.title(thread.Finding)
		if inFull {
			p.body(thread.Finding, d)
		}
		shortened = shortened || !inFull
		for _, f := range thread.Consequences {
			if isError(f) || inFull && d.consequences {
				p.consequence(f, d)
			} else {
				hidden = append(hidden, f)
			}
		}
	}
	p.leftToVerbose(hidden, shortened)
}

// leftToVerbose names as many of the hidden findings as one line holds.
func (p *page) leftToVerbose(hidden []*report.Finding, shortened bool) {
	var shows []string
	if shortened {
		shows = append(shows, "every fix")
	}
	if hidden != nil {
		shows = append(shows, human.Count(len(hidden), "more finding"))
	}
	if shows == nil {
		return
	}
	text := "  -v shows " + strings.Join(shows, ", and ")
	var codes []string
	end := "."
	for _, f := range hidden {
		if slices.Contains(codes, f.Code) {
			continue
		}
		codes = append(codes, f.Code)
		if len(text+": "+strings.Join(codes, ", ")+", …") > p.width {
			if len(codes) > 1 {
				end += ", …"
			}
			break
		}
		end = ": " + strings.Join(codes, ", ")
	}
	p.line(p.dim.Render(text + end))
}

func (p *page) title(f *report.Finding) {
	style := p.dim
	switch f.Severity {
	case report.Error:
		style = p.bad
	case report.Warning:
		style = p.warning
	case report.Info:
	}
	p.message("  "+style.Render(layout.Pad(string(f.Severity), 9)), f)
}

// message keeps what the finding saves on one line.
func (p *page) message(lead string, f *report.Finding) {
	saving := section.Saving(f)
	phrases := strings.Fields(strings.TrimSuffix(section.MessageWithSaving(f), saving))
	if saving != "" {
		phrases = append(phrases, saving)
	}
	p.wrapPhrasesWithNote(lead, phrases, f.Code)
}

func (p *page) body(f *report.Finding, detail findingDetail) {
	if where := f.WhereInWords(); where != "" {
		p.wrap(findingInset, where)
	}
	for i, fact := range f.Evidence {
		origin := fact.Origin()
		switch {
		case detail.verbose:
			p.wrap(findingInset, fact.Text+" "+p.dim.Render("["+origin.String()+"]"))
		case i >= detail.facts:
		case i > 0 && origin == f.Evidence[i-1].Origin():
			p.wrap(findingInset, human.Shorten(fact.Text, factLength))
		default:
			p.wrap(findingInset, human.Shorten(fact.Text, factLength)+" "+p.dim.Render("["+origin.Short()+"]"))
		}
	}
	p.steps(findingInset, f.Steps)
}

func (p *page) steps(inset string, steps fix.Steps) {
	lead := inset + p.strong.Render("fix:") + " "
	for _, line := range steps.Lines() {
		switch {
		case line.Options != nil:
			p.options(lead, line)
		case line.Command != "":
			p.line(lead + line.Command)
		default:
			p.wrap(lead, line.Words)
		}
		lead = inset + "     "
	}
}

// options breaks a line of spark-submit's options only between two options.
func (p *page) options(lead string, line fix.Line) {
	if ansi.StringWidth(lead)+len(line.ToPaste()) <= p.width {
		p.line(lead + line.ToPaste())
		return
	}
	for _, option := range line.Options {
		p.line(lead + option)
		lead = strings.Repeat(" ", ansi.StringWidth(lead))
	}
}

// consequence folds what follows from a finding under it.
func (p *page) consequence(f *report.Finding, d findingDetail) {
	p.message(findingInset+"so:  ", f)
	if d.verbose {
		p.body(f, d)
	}
}
