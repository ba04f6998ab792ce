package collect

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/collect/target"
	"github.com/gpudoctor/gpudoctor/internal/eventlog"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
)

// Applications is Collect for a target that may be a run of several applications.
func Applications(ctx context.Context, request Request) ([]*evidence.App, error) {
	if !slices.ContainsFunc(request.Targets, target.IsDelivered) {
		app, err := Collect(ctx, request)
		return []*evidence.App{app}, err
	}
	follow := request.Follow
	request.Follow = nil
	if follow == nil {
		return collectParts(ctx, request)
	}
	// Logs that are replaced every few minutes cannot be followed, so they are read once the job is over.
	if err := awaitEnd(ctx, request, *follow); err != nil {
		return nil, err
	}
	for {
		began := time.Now()
		apps, err := collectParts(ctx, request)
		if err != nil || !slices.ContainsFunc(apps, isWorthWaitingFor) {
			return apps, err
		}
		if pause, _ := follow.backoff(began, downloadEvery, workBackoff); !follow.sleep(ctx, pause) {
			return apps, ctx.Err()
		}
	}
}

// awaitEnd also returns once the platform has long been silent, and leaves it to the reading to say why.
func awaitEnd(ctx context.Context, request Request, follow Follow) error {
	resolver, err := target.NewResolver(request.forResolver())
	if err != nil {
		return err
	}
	defer resolver.Close() //nolint:errcheck // Its files have only been read from.
	var last target.Sources
	heard := time.Now()
	for time.Since(heard) < maxPause*max(follow.Interval, DefaultInterval) {
		found, err := resolver.Identify(ctx)
		if err != nil || !found.Job.Submission.State.Active() || !follow.wait(ctx) {
			return err
		}
		if found.Job != last.Job {
			heard = time.Now()
		}
		last = found
	}
	return nil
}

func isWorthWaitingFor(app *evidence.App) bool {
	return app.Submission.State.Active() || app.Submission.LogsToCome && !runIsKnown(app)
}

// runIsKnown reports whether more logs could tell nothing more of a platform's run. The application may be nil.
func runIsKnown(app *evidence.App) bool {
	if app == nil || app.SubmittedWork() == nil {
		return false
	}
	// A driver does not say whose a job is that has a group of its own.
	isUnlabelled := func(job *evidence.Job) bool { return job.Run.Value().ID == "" }
	return app.SubmittedWork().OnRecord && (!app.Live || !slices.ContainsFunc(app.Jobs, isUnlabelled))
}

// collectParts reads each application of a job as it is now.
func collectParts(ctx context.Context, request Request) (apps []*evidence.App, err error) {
	s, err := newSession(request, request.forResolver())
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.resolver.Close()) }()
	found, err := s.resolver.Identify(ctx)
	if err != nil {
		return nil, err
	}
	if len(found.Job.Parts) < 2 {
		app, err := s.readOnce(ctx)
		return []*evidence.App{app}, err
	}
	for _, part := range found.Job.Parts {
		request.part = part
		app, err := Collect(ctx, request)
		if err != nil {
			return nil, err
		}
		apps = append(apps, app)
	}
	return apps, nil
}

// pollMargin is for a watch, whose last answer from the driver may be older than the platform's word on the run's end.
const pollMargin evidence.Millis = 10_000

// settlePlatformRun settles whether a platform's run is on record, though its application's log may have no end.
func (r readings) settlePlatformRun(app *evidence.App) {
	if app.SubmittedWork() == nil || !app.HasEvents {
		return
	}
	work := *app.Submission.Work
	submission := *app.Submission
	submission.Work = &work
	app.Submission = &submission
	app.Name = cmp.Or(submission.Name, app.Name)

	i := slices.IndexFunc(app.Sources, func(s evidence.Source) bool { return s.Kind == evidence.EventLog && s.Status == evidence.Partial })
	lacksOnlyEnd := i >= 0 && app.Sources[i].Notes[0] == eventlog.NoteOfNoEnd && !slices.ContainsFunc(app.Sources[i].Notes[1:], eventlog.IsNoteOfLoss)
	reachesEnd := app.Ended || app.Live || app.LastEvent >= work.Until
	if r.watched && r.driver.hasApp() {
		reachesEnd = app.Ended || app.LastEvent >= work.Until+pollMargin
	}
	work.OnRecord = work.Until > 0 && (reachesEnd || work.Delivered && lacksOnlyEnd)
	if !work.OnRecord || !lacksOnlyEnd || work.Alone && hasOpenWork(app) {
		return
	}
	source := &app.Sources[i]
	source.Status = evidence.Complete
	source.Notes = source.Notes[1:]
	if work.Alone {
		// The cluster goes with its run, and has held its GPUs until then.
		app.Ended = true
		app.Live = false
		app.LastEvent = max(app.LastEvent, work.Until)
	}
}

func hasOpenWork(app *evidence.App) bool {
	return runsAJob(app) || slices.ContainsFunc(app.Queries, func(q *evidence.Query) bool { return q.End == 0 })
}
