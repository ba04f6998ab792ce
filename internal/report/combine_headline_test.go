package report_test

import (
	"fmt"
	"testing"

	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/verdict"
)

func TestCombinedHeadline(t *testing.T) {
	const differ = "The applications' verdicts differ"
	for _, test := range []struct {
		verdicts []verdict.Verdict
		want     string
	}{
		{[]verdict.Verdict{verdict.CPUOnly, verdict.CPUOnly}, "Every application is cpu only"},
		{[]verdict.Verdict{verdict.Accelerated, verdict.Partial}, differ},
		{[]verdict.Verdict{verdict.Accelerated, verdict.Partial, verdict.Undecided}, differ},
		{[]verdict.Verdict{verdict.Undecided, verdict.Accelerated, verdict.Undecided}, differ},
	} {
		var reports []*report.Report
		for i, v := range test.verdicts {
			reports = append(reports, &report.Report{Verdict: v, Headline: fmt.Sprint("headline ", i)})
		}
		if got := report.Combine(reports).Headline; got != test.want {
			t.Errorf("%v: got %q, want %q", test.verdicts, got, test.want)
		}
	}
}
