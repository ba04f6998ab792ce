package merge

import (
	"testing"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
)

func TestWorkThatOutlastsItsQueryDoesNotKeepThatInMemory(t *testing.T) {
	m := New(&evidence.App{}, evidence.Retention{})
	q := &evidence.Query{Start: 1, End: 2}
	q.Root = q
	job := &evidence.Job{Labels: &evidence.Labels{}, Query: q}
	m.QueryEnded(q)
	m.StageEnded(&evidence.Stage{Job: job})
	m.JobEnded(job)
	if got := len(m.firsts.open); got != 0 {
		t.Errorf("%d queries are held as running, want none", got)
	}
}
