package collect

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/collect/target"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/process/crash"
)

// purpose is why an application is followed. It decides how long to wait, and for what.
type purpose int

const (
	// toReport is that of `check --follow`. It waits for the end of what it finds at once, and makes only the last snapshot.
	toReport purpose = iota
	// toWatch is that of `watch`.
	toWatch
	// toSupervise is that of `run`, for an application in cluster mode.
	toSupervise
)

// keepsTrying reports whether to wait for an application that has yet to appear, and for a source that fails to come back.
// What was last read must then stand in for it, so snapshots are made all along.
func (p purpose) keepsTrying() bool { return p != toReport }

// Times, in intervals.
const (
	// lateAfter is how late a source may be before it is stale.
	lateAfter = 4
	// surveyEvery is the pause between two looks at the cluster and the text logs.
	surveyEvery = 3
	// downloadEvery is that between two downloads from a history server, which looks at its folder every ten seconds.
	downloadEvery = 10
	// endGrace is the wait for a log's end once the cluster says that the application has ended.
	endGrace = 2 * downloadEvery

	// No pause is longer than these: the work may have run into a timeout, or the process have been suspended.
	maxPollPause  = 5
	maxBusyPause  = 10
	maxRetryPause = 30
	maxPause      = 120
)

// Whatever is costly is done less often: these are the least ratios of a pause to the time that the work took.
const (
	pollBackoff = 4
	workBackoff = 10
	idleBackoff = 200
)

// backoff returns the pause after some work, of at least so many intervals, and when the next result is due.
func (f Follow) backoff(began time.Time, intervals, ratio time.Duration) (pause time.Duration, due time.Time) {
	took := time.Since(began)
	pause = min(max(intervals*f.Interval, ratio*took), maxPause*f.Interval)
	return pause, time.Now().Add(pause + 2*took + lateAfter*f.Interval)
}

// update is what a source hands to the loop. Fields that are zero have not changed.
type update struct {
	// identified says that the targets have been resolved, to the application with this id.
	identified bool
	id         string

	survey      *survey
	log, driver *record
	cluster     *evidence.Cluster
	// answered is the number of the request for a survey that has now been met.
	answered int64
	// hasNews says that more than the clock has moved.
	hasNews bool
	// err ends the session.
	err error
}

// workers runs each source on a goroutine of its own, so that one that hangs holds up no other.
type workers struct {
	updates chan update
	running sync.WaitGroup
}

// start runs a source. Its panic becomes the session's error, so that a caller who has taken over the terminal can give
// it back.
func (w *workers) start(ctx context.Context, source func() error) {
	w.running.Go(func() {
		if err := crash.AsError(source); err != nil {
			w.send(ctx, update{err: err})
		}
	})
}

func (w *workers) send(ctx context.Context, u update) {
	select {
	case w.updates <- u:
	case <-ctx.Done():
	}
}

// finish cleans up once all sources have ended. It gives up on one that is blocked on a pipe, which nothing can stop.
func (w *workers) finish(cleanUp func()) {
	ended := make(chan struct{})
	go func() {
		w.running.Wait()
		cleanUp()
		close(ended)
	}()
	select {
	case <-ended:
	case <-time.After(time.Second):
	}
}

// follow runs the sources until the application is over, and then closes the session.
func (s *session) follow(ctx context.Context, purpose purpose, show func(Snapshot) error) error {
	ctx, cancel := context.WithCancel(ctx)
	sources := &workers{updates: make(chan update)}
	l := &loop{
		follow:   *s.request.Follow,
		purpose:  purpose,
		surveyor: newSurveyor(s, purpose, sources),
		samples:  newSampleSource(s.request, s.resolver),
		readings: s.newReadings(),
		health:   healthTracker{heard: map[string]time.Time{}},
	}
	l.readings.watched = purpose == toWatch
	defer func() {
		cancel()
		l.samples.close()
		// Its files have only been read from.
		sources.finish(func() { _ = s.resolver.Close() })
	}()
	sources.start(ctx, func() error { return l.surveyor.run(ctx) })
	return l.run(ctx, sources.updates, show)
}

// loop takes the sources' updates, makes snapshots of them, and decides when the application is over.
type loop struct {
	follow   Follow
	purpose  purpose
	surveyor *surveyor
	samples  *sampleSource

	readings readings
	// dirty says that there has been news since the last snapshot was composed, which took cost.
	dirty    bool
	composed time.Time
	cost     time.Duration
	snapshot Snapshot
	health   healthTracker

	// alive is when the application last showed a sign of life, and over since when it has seemed to be over.
	alive, over time.Time
	// requested is the number of the survey that was asked for then, and answered that of the last which has come.
	requested, answered int64
}

func (l *loop) run(ctx context.Context, updates <-chan update, show func(Snapshot) error) error {
	var ticks <-chan time.Time
	var ticker *time.Ticker
	if l.purpose.keepsTrying() {
		ticker = time.NewTicker(l.follow.Interval)
		defer ticker.Stop()
		ticks = ticker.C
	}
	stop := l.follow.Stop
	exited := l.follow.SubmitExited
	for {
		ticked := false
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-stop:
			stop = nil
		case <-exited:
			exited = nil
		case <-ticks:
			ticked = true
			ticker.Reset(l.follow.Interval)
		case u := <-updates:
			if u.err != nil {
				return u.err
			}
			l.apply(ctx, u)
			if l.isUrgent(u) {
				ticked = true
				ticker.Reset(l.follow.Interval * 3 / 2)
			}
		}
		final := l.isFinished(time.Now())
		if l.purpose.keepsTrying() && l.isUnderWay() {
			l.samples.sampleHostThroughout(ctx, l.readings.id)
		}
		// Neither the first verdict nor the last waits for a tick.
		isFirst := l.purpose.keepsTrying() && l.snapshot.App == nil && l.readings.allTried()
		if !ticked && !isFirst && !final {
			continue
		}
		if err := l.showSnapshot(ctx, final, show); err != nil || final {
			return err
		}
	}
}

// isUrgent is true of a watched driver's answer, which must not age until the next tick.
func (l *loop) isUrgent(u update) bool {
	return l.purpose == toWatch && u.driver.hasApp() && u.driver.err == nil && l.snapshot.App != nil
}

func (l *loop) apply(ctx context.Context, u update) {
	r := &l.readings
	r.survey = cmp.Or(u.survey, r.survey)
	r.log = cmp.Or(u.log, r.log)
	r.driver = cmp.Or(u.driver, r.driver)
	if u.log.hasApp() {
		l.surveyor.loggedUntil.Store(int64(u.log.app.LastEvent))
	}
	if u.survey != nil {
		r.id = cmp.Or(r.id, u.survey.found.ID)
	}
	l.snapshot.Cluster = cmp.Or(u.cluster, l.snapshot.Cluster)
	l.answered = max(l.answered, u.answered)
	l.dirty = l.dirty || u.hasNews
	// The first search can last as long as the application, if it waits on a history server.
	if u.identified && !l.purpose.keepsTrying() {
		l.samples.sampleHostThroughout(ctx, u.id)
	}
}

// isUnderWay reports whether the application has been found and is not over, so that this host's GPUs may say something of it.
func (l *loop) isUnderWay() bool {
	return l.readings.allTried() && l.over.IsZero() && (l.readings.survey.missing == nil || l.snapshot.App != nil)
}

// showSnapshot composes the snapshot anew only if that is worth its cost. The sources' health is always new.
func (l *loop) showSnapshot(ctx context.Context, final bool, show func(Snapshot) error) error {
	began := time.Now()
	pause := min(l.cost*idleBackoff, maxPause*l.follow.Interval)
	if isSampled(l.snapshot.App) {
		pause = min(pause, maxBusyPause*l.follow.Interval)
	}
	fellSilent := l.snapshot.App != nil && l.snapshot.App.Following.DriverSilent != l.readings.driverIsSilent(began)
	if l.dirty || fellSilent || l.samples.feeds.HasNews() {
		pause = min(l.cost*workBackoff, maxBusyPause*l.follow.Interval)
	}
	renew := final || l.snapshot.App == nil || began.Sub(l.composed) >= pause
	l.snapshot.Final = final
	if renew {
		if err := l.renewSnapshot(ctx); err != nil {
			return err
		}
	}
	l.snapshot.Health = l.health.of(l.snapshot, l.readings, l.samples.health(l.follow.Interval))
	err := show(l.snapshot)
	if renew {
		// The caller's work on a new application counts too.
		l.composed = time.Now()
		l.cost = time.Since(began) - l.samples.waited
		l.dirty = isSampledBusy(l.snapshot.App)
	}
	return err
}

var errNoEventsYet = errors.New("its event log has no whole event yet")

func (l *loop) renewSnapshot(ctx context.Context) error {
	r := l.readings
	// Before that, a verdict would say that something is missing which is only still being read.
	if !r.allTried() && !r.log.hasApp() && !r.driver.hasApp() {
		l.snapshot.Waiting = nil
		return nil
	}
	// After the last snapshot nothing needs the log's record. The driver's source still compares its next answer with this one.
	if !l.snapshot.Final {
		r.log = r.log.clone()
	}
	r.driver = r.driver.clone()
	app, err := compose(ctx, r, l.samples, l.snapshot.Final)
	l.health.lost = nil
	switch {
	case err == nil:
		l.snapshot.App = app
		l.snapshot.Waiting = nil
		// Another application's logs may come to lie beside this one's.
		l.readings.id = cmp.Or(r.id, app.ID)
	case !errors.Is(err, errNothingFound):
		return err
	case l.snapshot.App != nil:
		// Its only source has failed, and what that last said stands.
		l.health.lost = err
	case l.snapshot.Final, errors.Is(err, errWillNotAppear):
		return err
	case r.log != nil:
		l.snapshot.Waiting = cmp.Or(r.log.err, errNoEventsYet)
	default:
		l.snapshot.Waiting = err
	}
	return nil
}

func isSampled(app *evidence.App) bool {
	return app != nil && app.Samples != nil && app.Samples.Lacking == ""
}

// isSampledBusy says that there will be news even if Spark stays silent, as an event log does while tasks run.
func isSampledBusy(app *evidence.App) bool {
	return isSampled(app) && (runsAJob(app) || app.Following.DriverSilent)
}

func runsAJob(app *evidence.App) bool {
	return slices.ContainsFunc(app.Jobs, func(j *evidence.Job) bool { return j.End == 0 })
}

// isFinished is true once the application is over, and still is after one more survey. That brings the text logs and
// the cluster up to date, and may find the event log of a driver that has gone.
func (l *loop) isFinished(now time.Time) bool {
	if l.alive.IsZero() || l.mayBeRunning() {
		l.alive = now
	}
	if !l.isOver(now.Sub(l.alive)) {
		l.over = time.Time{}
		return false
	}
	if l.over.IsZero() {
		l.over = now
		l.requested = l.surveyor.requestSurvey()
	}
	// Someone who watches is not kept waiting by a server that hangs.
	return l.answered >= l.requested || l.purpose == toWatch && now.Sub(l.over) > endGrace*l.follow.Interval
}

// mayBeRunning reports whether anything says that the application is running, or is yet to.
func (l *loop) mayBeRunning() bool {
	r := l.readings
	if !r.allTried() || l.isSubmitting() {
		return true
	}
	if job := r.survey.found.Job; job != nil && job.Submission.LogsToCome && !runIsKnown(l.snapshot.App) {
		return true
	}
	state := r.survey.state()
	driverAnswers := r.driver.isOpen() && r.driver.err == nil
	if l.purpose == toSupervise {
		return state.Active() || driverAnswers || r.log.isOpen() && r.log.err == nil && !jobHasEnded(r.survey.found)
	}
	// A driver that was killed leaves its log open for ever, so the cluster's word counts for more.
	return state.Active() || state == "" && (driverAnswers || r.driver == nil || r.log.isOpen())
}

func (l *loop) isSubmitting() bool {
	return l.follow.SubmitExited != nil && !isClosed(l.follow.SubmitExited)
}

// endRecordTimeout is how long a submitter waits for the record of the end. A log that a killed driver has left open gets none.
func (l *loop) endRecordTimeout() time.Duration {
	if r := l.readings; r.log.isOpen() && r.log.hasApp() && jobHasFailed(r.survey.found) {
		return min(l.follow.GiveUp, lateAfter*l.follow.Interval)
	}
	return l.follow.GiveUp
}

// isOver reports whether the application has ended or been given up. It has shown no sign of life for the silence.
func (l *loop) isOver(silence time.Duration) bool {
	r := l.readings
	stopped := isClosed(l.follow.Stop)
	switch {
	case r.survey == nil, l.isSubmitting() && !stopped:
		return false
	case r.log.hasEnded():
		// A platform learns the outcome after the log has ended. For a report, the last survey waits for that.
		return stopped || l.purpose == toReport || !jobIsActive(r.survey.found)
	case !r.allTried():
		return false
	case stopped, l.purpose == toReport:
		return !r.log.isOpen() && !r.driver.isOpen()
	case l.purpose == toSupervise:
		return silence > l.endRecordTimeout()
	// A platform that delivers logs says itself whether more are to come.
	case r.survey.state() != "" && slices.ContainsFunc(r.targets, target.IsDelivered):
		return silence > 0
	case r.survey.state() != "":
		return silence > endGrace*l.follow.Interval
	case r.log.isOpen():
		return false
	case r.driver != nil:
		return r.driver.isGone() && (r.survey.texts.showDriverStop(r.id) || l.follow.GiveUp > 0 && silence > l.follow.GiveUp)
	case r.log != nil:
		return true
	}
	return r.survey.texts.showDriverStop(r.id) || r.survey.hasOnlyWholeTexts()
}
