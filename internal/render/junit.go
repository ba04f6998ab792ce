package render

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/render/section"
	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	// Time is always 0, and there as some readers insist on it.
	Time int `xml:"time,attr"`
}

type junitSuite struct {
	junitCounts
	Skipped    int             `xml:"skipped,attr"`
	Properties []junitProperty `xml:"properties>property"`
	Cases      []junitCase     `xml:"testcase"`
}

type junitProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Time    int           `xml:"time,attr"`
	Skipped *junitProblem `xml:"skipped"`
	Error   *junitProblem `xml:"error"`
	Failure *junitProblem `xml:"failure"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// JUnit writes a report as test results: a failed gate is a failure, an undecided one an error, and a finding that
// fails nothing is skipped. The tests' names hold no id, so that CI can follow them from run to run.
func JUnit(w io.Writer, r *report.Report) error {
	var text strings.Builder
	if err := Text(&text, r, TextOptions{Width: 100, Height: 200}); err != nil {
		return err
	}
	suite := junitSuite{
		Properties: []junitProperty{
			{"application.id", r.Application.ID},
			{"application.name", r.Application.Name},
			{"verdict", string(r.Verdict)},
			{"outcome", string(r.Outcome)},
		},
		Cases: []junitCase{reportCase(text.String())},
	}
	measure := func(name string, value *report.Percent) {
		if value != nil {
			suite.Properties = append(suite.Properties, junitProperty{name, fmt.Sprintf("%.1f", *value)})
		}
	}
	measure("plan_coverage", r.PlanCoverage)
	measure("predicted_coverage", r.PredictedCoverage)
	measure("gpu_time_share", r.GPUTimeShare)
	gates := cmp.Or(r.Gates, &report.Gates{})
	var failing []report.Cause
	for _, result := range gates.Results {
		suite.Cases = append(suite.Cases, gateCase(result, gates.Changes))
		if result.Name == report.GateFailOn && result.Outcome == report.Failed {
			failing = result.Causes
		}
	}
	suite.addFindings(r.Findings, func(f report.Finding) bool {
		return slices.ContainsFunc(failing, func(c report.Cause) bool { return c.Subject == f.Code && strings.Contains(c.Message, f.Message) })
	})
	return suite.write(w)
}

// FindingsJUnit is JUnit for any other command, from its text report and its findings.
func FindingsJUnit(w io.Writer, c Checkup, text string) error {
	suite := junitSuite{Properties: []junitProperty{{"command", c.Command}}, Cases: []junitCase{reportCase(text)}}
	if c.Undecided != "" {
		gate := report.Gate{
			Name:    report.GateFailOn,
			Title:   report.GateFailOn,
			Outcome: report.Undecided,
			Message: c.Undecided,
		}
		suite.Cases = append(suite.Cases, gateCase(gate, nil))
	}
	suite.addFindings(c.Findings, c.Fails)
	return suite.write(w)
}

// reportCase drops the colours that CLICOLOR_FORCE gives any text. XML has no way to hold them.
func reportCase(text string) junitCase {
	return junitCase{Name: "report", Class: "gpudoctor", Output: safetext.StripEscapes(text)}
}

func gateCase(result report.Gate, changes []string) junitCase {
	lines := append(slices.Clone(changes), result.Message)
	for _, cause := range result.Causes {
		lines = append(lines, cause.Subject+": "+cause.Message)
		for _, op := range cause.Operators {
			lines = append(lines, "  "+causeLine(op))
		}
	}
	c := junitCase{Name: result.Title, Class: "gpudoctor.gates"}
	problem := &junitProblem{result.Message, result.Name, strings.Join(lines, "\n")}
	switch result.Outcome {
	case report.Failed:
		c.Failure = problem
	case report.Undecided:
		c.Error = problem
	case report.Passed:
		c.Output = problem.Text
	}
	return c
}

func (s *junitSuite) addFindings(findings []report.Finding, fails func(report.Finding) bool) {
	// GitLab keeps only one of the tests that have the same name.
	seen := map[string]int{}
	for _, f := range findings {
		c := junitCase{Name: f.Code, Class: "gpudoctor.findings"}
		seen[f.Code]++
		if seen[f.Code] > 1 {
			c.Name = fmt.Sprintf("%s (%d)", f.Code, seen[f.Code])
		}
		lines := []string{section.MessageWithSaving(&f)}
		if where := f.WhereInWords(); where != "" {
			lines = append(lines, where)
		}
		for _, fact := range f.Evidence {
			lines = append(lines, fact.Text+" ["+fact.Origin().Short()+"]")
		}
		message := string(f.Severity) + ": " + section.MessageWithSaving(&f)
		text := strings.Join(append(lines, "fix: "+f.Fix), "\n")
		if fails(f) {
			c.Failure = &junitProblem{message, f.Code, text}
		} else {
			c.Skipped = &junitProblem{Message: message}
			c.Output = text
		}
		s.Cases = append(s.Cases, c)
	}
}

func (s junitSuite) write(w io.Writer) error {
	s.Name = "gpudoctor"
	s.Tests = len(s.Cases)
	for _, c := range s.Cases {
		switch {
		case c.Failure != nil:
			s.Failures++
		case c.Error != nil:
			s.Errors++
		case c.Skipped != nil:
			s.Skipped++
		}
	}
	document, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		junitCounts
		Suite junitSuite `xml:"testsuite"`
	}{junitCounts: s.junitCounts, Suite: s}, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, document)
	}
	return err
}
