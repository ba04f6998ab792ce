package report_test

import (
	"slices"
	"testing"

	"github.com/gpudoctor/gpudoctor/internal/report"
)

func TestThreadsKeepApplicationsApart(t *testing.T) {
	var got []string
	for _, thread := range report.Threads([]report.Finding{
		{Code: "cause", Subject: "a"},
		{Code: "effect", Subject: "b", CausedBy: "cause"},
		{Code: "cause", Subject: "b"},
		{Code: "effect", Subject: "a", CausedBy: "cause"},
		{Code: "orphan", Subject: "a", CausedBy: "gone"},
	}) {
		text := thread.Code + " " + thread.Subject
		for _, f := range thread.Consequences {
			text += ", so " + f.Code + " " + f.Subject
		}
		got = append(got, text)
	}
	if want := []string{"cause a, so effect a", "cause b, so effect b", "orphan a"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
