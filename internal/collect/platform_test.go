package collect_test

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/gpudoctor/gpudoctor/internal/cluster"
	"github.com/gpudoctor/gpudoctor/internal/collect"
	"github.com/gpudoctor/gpudoctor/internal/collect/choice"
	"github.com/gpudoctor/gpudoctor/internal/collect/target"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/storage/location"
)

// syntheticScope is a place of many jobs.
type syntheticScope struct {
	listed []cluster.Listing
	job    func(id string) (*cluster.Job, error)
}

func (s syntheticScope) Jobs(context.Context) ([]cluster.Listing, error) { return s.listed, nil }

func (s syntheticScope) Job(_ context.Context, id string) (*cluster.Job, error) {
	if id == "" {
		return nil, cluster.ErrManyJobs
	}
	return s.job(id)
}

// usePlatform makes the scope that of every target that starts with test://. Its tests cannot run in parallel.
func usePlatform(t *testing.T, scope syntheticScope) {
	t.Helper()
	before := target.Platforms
	t.Cleanup(func() { target.Platforms = before })
	open := func(context.Context, cluster.Access, string) (cluster.Scope, error) { return scope, nil }
	target.Platforms = append(slices.Clip(before), cluster.Platform{Scheme: "test://", Open: open})
}

func streamOf(text string) location.File {
	open := func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(text)), nil }
	return location.File{Name: "test://place/driver", Size: int64(len(text)), Open: open}
}

const syntheticBanner = "26/12/25 10:00:00 INFO SparkContext: Running Spark version 3.5.5\n"

func TestAPlatformsJobIsEvidenceWithoutAnEventLog(t *testing.T) {
	missing := t.TempDir() + "/events"
	usePlatform(t, syntheticScope{
		listed: []cluster.Listing{{ID: "old", State: evidence.Finished}, {ID: "new", State: evidence.Running}},
		job: func(id string) (*cluster.Job, error) {
			return &cluster.Job{
				Submission: evidence.Submission{Name: id, State: evidence.Running},
				Conf:       evidence.NewConf(evidence.Origin{Source: "job"}, map[string]string{"spark.executor.cores": "4"}),
				Files:      []location.File{streamOf(syntheticBanner)},
				Logs:       []cluster.Log{{Address: missing, Kind: evidence.EventLog}},
				Sources:    []evidence.Source{evidence.FailedSource("the event log", evidence.EventLog, errors.New("turn it on"))},
			}, nil
		},
	})
	for want, targets := range map[string][]string{"new": {"test://place"}, "old": {"old", "TEST://place/"}} {
		app, err := collect.Collect(t.Context(), collect.Request{Targets: targets})
		if err != nil {
			t.Fatal(err)
		}
		if app.Name != want || app.SparkVersion != "3.5.5" || app.Conf().Get("spark.executor.cores") != "4" {
			t.Errorf("%q gave job %q on Spark %q with %v; want job %q with its log and its settings", targets, app.Name, app.SparkVersion, app.Conf(), want)
		}
		if !slices.ContainsFunc(app.Sources, func(s evidence.Source) bool { return slices.Contains(s.Notes, "turn it on") }) {
			t.Errorf("the sources are %v; want the step that supplies the event log", app.Sources)
		}
		if slices.ContainsFunc(app.Sources, func(s evidence.Source) bool { return s.Name == missing }) {
			t.Errorf("the sources are %v; want none for a log that does not exist", app.Sources)
		}
	}
}

func TestSeveralJobsOfAPlatformAskForAChoice(t *testing.T) {
	usePlatform(t, syntheticScope{listed: []cluster.Listing{{ID: "a", State: evidence.Waiting}, {ID: "b", State: evidence.Running}}})
	if _, err := collect.Collect(t.Context(), collect.Request{Targets: []string{"test://place"}}); !errors.Is(err, choice.ErrSeveral) {
		t.Errorf("got %v; want a choice of the two", err)
	}
}
