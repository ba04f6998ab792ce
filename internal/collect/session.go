// Package collect reads the sources on one application, and puts their evidence together.
//
// A session is one such reading. Each source (source_*.go) owns its state and hands over values; compose turns the
// latest of each into a snapshot. For an application as it is, the session asks each source once. To follow one, it
// runs them side by side (follow.go). Watch shows every snapshot, and Collect returns the last.
package collect

import (
	"cmp"
	"context"
	"errors"

	"github.com/gpudoctor/gpudoctor/internal/collect/logfile"
	"github.com/gpudoctor/gpudoctor/internal/collect/target"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/sparkui"
)

// Snapshot is an application at one moment. Nothing in it changes afterwards.
type Snapshot struct {
	// App is nil until there is something to judge, and Waiting then says why, if the search is over. While nothing
	// changes it may be the same value as before.
	App     *evidence.App
	Waiting error
	// Cluster is all of the cluster that knows the application, or nil.
	Cluster *evidence.Cluster
	Health  []evidence.SourceHealth
	// Final marks the last snapshot.
	Final bool
}

// Collect reads everything that there is about one application: as it is now or, with request.Follow, at its end.
func Collect(ctx context.Context, request Request) (app *evidence.App, err error) {
	s, err := newSession(request, request.forResolver())
	if err != nil {
		return nil, err
	}
	if request.Follow == nil {
		app, err = s.readOnce(ctx)
		return app, errors.Join(err, s.resolver.Close())
	}
	purpose := toReport
	if request.Follow.SubmitExited != nil {
		purpose = toSupervise
	}
	err = s.follow(ctx, purpose, func(snapshot Snapshot) error {
		app = snapshot.App
		return nil
	})
	if err != nil {
		return nil, err
	}
	return app, nil
}

// Watch waits for an application, and shows it again and again until it has ended or ctx has. The request must have a
// Follow. A source that fails is tried again. An error from show ends the watch.
func Watch(ctx context.Context, request Request, show func(Snapshot) error) error {
	request.Retention.MergeBatches = true
	where := request.forResolver()
	where.AskDefaultMaster = true
	s, err := newSession(request, where)
	if err != nil {
		return err
	}
	if err := s.resolver.CheckAddresses(); err != nil {
		return errors.Join(err, s.resolver.Close())
	}
	return s.follow(ctx, toWatch, show)
}

// NewLister returns a lister for the places that the request names. It must be closed.
func NewLister(ctx context.Context, request Request) (*target.Lister, error) {
	return target.NewLister(ctx, request.forResolver())
}

// session is what the sources on one application share. It holds no evidence, and does not change.
type session struct {
	request  Request
	resolver *target.Resolver
}

func newSession(request Request, where target.Request) (*session, error) {
	request.Progress = cmp.Or(request.Progress, &Progress{})
	if request.Getenv == nil {
		request.Getenv = func(string) string { return "" }
	}
	resolver, err := target.NewResolver(where)
	if err != nil {
		return nil, err
	}
	return &session{request: request, resolver: resolver}, nil
}

// newReadings returns those from before any source has answered.
func (s *session) newReadings() readings {
	r := readings{targets: s.request.Targets}
	r.intended, r.intendedFrom = s.resolver.Intended()
	return r
}

// readOnce asks each source in turn.
func (s *session) readOnce(ctx context.Context) (*evidence.App, error) {
	samples := newSampleSource(s.request, s.resolver)
	defer samples.close()

	found, err := s.resolver.Identify(ctx)
	if err != nil {
		return nil, err
	}
	found, missing := s.resolver.Search(ctx, found, target.SearchOptions{})
	log, otherAttempts, err := found.EventLog()
	if err != nil {
		return nil, err
	}
	found.OtherAttempts = otherAttempts

	r := s.newReadings()
	r.id = found.ID
	r.survey = &survey{found: found, missing: missing}
	if r.log, err = s.readStored(ctx, log, found.Poller); err != nil {
		return nil, err
	}
	if isDriver(found.Poller) && !r.log.hasEnded() {
		// Sampled first, so that the driver's answer covers the samples' time.
		samples.sampleHostBriefly(ctx, found.ID)
		driver := newRESTSource(s.resolver, found.Poller)
		r.driver = driver.poll(ctx)
		if r.driver.hasApp() {
			joined, _ := r.clone().joinRecords()
			r.driver = driver.fetchExecutorLogs(ctx, joined)
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}

	texts := newTextSource(s.request.Progress, s.resolver)
	texts.alone = !r.log.hasApp() && !r.driver.hasApp()
	if r.survey.texts, err = texts.read(ctx, r.appID(), found.TextLogs); err != nil {
		return nil, err
	}
	if r.survey.output, err = s.request.Output.read(ctx); err != nil {
		return nil, err
	}
	return compose(ctx, r, samples, true)
}

func isDriver(poller *sparkui.Poller) bool { return poller != nil && poller.Live() }

func (s *session) newEventLogSource(log *logfile.EventLog, poller *sparkui.Poller) eventLogSource {
	retention := s.request.Retention
	retention.ByRun = s.resolver.PicksRun()
	return eventLogSource{log: log, retention: retention, progress: s.request.Progress, optional: poller != nil}
}

// readStored reads an event log as it is now or, if that gives nothing, a history server's REST data. Both the log and
// the poller may be nil.
func (s *session) readStored(ctx context.Context, log *logfile.EventLog, poller *sparkui.Poller) (stored *record, err error) {
	stored = &record{tried: true}
	if log != nil {
		if stored, err = s.newEventLogSource(log, poller).read(ctx); err != nil {
			return nil, err
		}
	}
	if stored.hasApp() || poller == nil || poller.Live() {
		return stored, nil
	}
	answer := newRESTSource(s.resolver, poller).poll(ctx)
	answer.listed = stored.listed
	if answer.err != nil {
		answer.listed = append(answer.listed, evidence.FailedSource(answer.name, evidence.SparkUI, answer.err))
	}
	return answer, ctx.Err()
}
