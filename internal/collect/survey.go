package collect

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/cluster"
	"github.com/gpudoctor/gpudoctor/internal/collect/logfile"
	"github.com/gpudoctor/gpudoctor/internal/collect/target"
	"github.com/gpudoctor/gpudoctor/internal/errorkind"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/sparkui"
)

// survey is one look at all but Spark's own record: where the application is, what its cluster says, and its text logs.
type survey struct {
	found target.Sources
	// missing is why the application was not found.
	missing       error
	texts, output textLogs
	// at is when the survey was made, and due when the next should have been.
	at, due time.Time
}

// errWillNotAppear marks an application as missing with nowhere to look for it.
var errWillNotAppear = errors.New("waiting cannot help")

// state is the application's in its cluster, or "" if no manager has answered.
func (s *survey) state() evidence.AppState {
	switch {
	case s.found.Cluster != nil:
		return s.found.Cluster.Apps[0].State
	case s.found.Job != nil:
		return s.found.Job.Submission.State
	}
	return ""
}

// hasOnlyWholeTexts reports whether text logs are all that there will be, and none of them can grow.
func (s *survey) hasOnlyWholeTexts() bool {
	mayGrow := slices.ContainsFunc(s.texts.files, func(text *textLog) bool { return text.file.Place != nil })
	return len(s.texts.files) > 0 && !mayGrow && (s.missing == nil || errors.Is(s.missing, errWillNotAppear))
}

func (s *survey) hasFailures() bool {
	return s.missing != nil || slices.ContainsFunc(s.found.Listed, func(s evidence.Source) bool { return s.Status == evidence.Failed })
}

func (s *survey) differsFrom(before *survey) bool {
	return before == nil || !slices.Equal(s.texts.files, before.texts.files) || len(s.found.Listed) != len(before.found.Listed) ||
		s.state() != before.state()
}

// surveyor looks for an application that is followed, again and again. It starts the sources of the event log and of
// the driver when it finds them, and reads the text logs itself.
type surveyor struct {
	*session
	purpose purpose
	follow  Follow
	workers *workers
	texts   *textSource
	cluster clusterSource

	// requests counts those for another survey, and wake cuts the pause short for one.
	requests atomic.Int64
	wake     chan struct{}

	// jobEnded is closed once a report has waited for a job on a platform to end.
	jobEnded chan struct{}

	// last is nil until the first survey is over.
	last *survey
	// driver is nil until one is being polled.
	driver *restSource
	// loggedUntil is the event log's last event, or 0 while there is no log. The loop sets it.
	loggedUntil atomic.Int64
	// logSettled says that the event log has been read for good, or is being followed.
	logSettled bool
	// hasStored says that a record was read which cannot be followed. downloaded is the last one from a history server.
	hasStored  bool
	downloaded *logfile.EventLog
}

func newSurveyor(s *session, purpose purpose, workers *workers) *surveyor {
	texts := newTextSource(s.request.Progress, s.resolver)
	texts.mayBeYoung = purpose.keepsTrying()
	return &surveyor{
		session:  s,
		purpose:  purpose,
		follow:   *s.request.Follow,
		workers:  workers,
		texts:    texts,
		wake:     make(chan struct{}, 1),
		jobEnded: make(chan struct{}),
	}
}

// requestSurvey asks for a survey that begins after now, and returns the number with which it will be answered. Any goroutine
// may call it.
func (s *surveyor) requestSurvey() int64 {
	number := s.requests.Add(1)
	select {
	case s.wake <- struct{}{}:
	default:
	}
	return number
}

func (s *surveyor) run(ctx context.Context) error {
	for {
		began := time.Now()
		answered := s.requests.Load()
		result, err := s.look(ctx)
		if err != nil {
			return err
		}
		pause, due := s.follow.backoff(began, s.intervalsToNext(), workBackoff)
		if result.hasFailures() {
			pause = min(pause, maxRetryPause*s.follow.Interval)
		}
		result.at = time.Now()
		result.due = due.Add(s.follow.Interval)
		s.workers.send(ctx, update{survey: result, hasNews: result.differsFrom(s.last)})
		s.last = result
		if s.purpose == toWatch && result.found.Manager != nil && !s.follow.WithoutCluster {
			s.cluster.refresh(ctx, result.found.Manager, s.follow, s.workers)
		}
		s.workers.send(ctx, update{answered: answered})

		var next <-chan time.Time
		if s.purpose.keepsTrying() {
			// The next search downloads or unpacks anew whatever it needs.
			s.resolver.ReleaseDownloads()
			next = time.After(pause)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-s.wake:
		case <-next:
		}
	}
}

func (s *surveyor) intervalsToNext() time.Duration {
	switch {
	case s.logSettled || s.driver != nil:
		return surveyEvery
	case s.hasStored:
		return downloadEvery
	}
	return 1
}

func (s *surveyor) look(ctx context.Context) (result *survey, err error) {
	switch {
	case s.purpose.keepsTrying():
		result, err = s.search(ctx)
	case s.last == nil:
		result, err = s.awaitJob(ctx)
	default:
		result = s.searchAgain(ctx)
	}
	if err != nil {
		if s.purpose.keepsTrying() && s.resolver.MayAppear(err) {
			return &survey{missing: err}, nil
		}
		return nil, err
	}
	found := &result.found
	if isDriver(found.Poller) && s.driver == nil {
		s.startDriver(ctx, found.Poller)
	}
	if !s.logSettled {
		if err := s.takeEventLog(ctx, found); err != nil {
			return nil, err
		}
	}
	// What the server last gave stands, and the failure is listed beside it.
	if s.hasStored && result.missing != nil {
		found.Listed = cluster.AddSource(found.Listed, evidence.FailedSource(found.ID, evidence.EventLog, result.missing))
		result.missing = nil
	}
	if result.texts, err = s.texts.read(ctx, found.ID, found.TextLogs); err != nil {
		return nil, err
	}
	mayGrow := found.InFolders || slices.ContainsFunc(found.TextLogs, func(file *logfile.File) bool { return file.Place != nil })
	if s.purpose.keepsTrying() && found.ID == "" && len(found.EventLogs)+len(result.texts.files) == 0 && !mayGrow {
		result.missing = errorkind.Mark(noLogsIn(s.request.Targets, slices.Concat(found.Listed, result.texts.unusable)), errWillNotAppear)
	}
	result.output, err = s.request.Output.read(ctx)
	return result, err
}

// searchOptions has a search wait for the end on a history server, unless someone watches. That is far cheaper than
// downloading the log again and again.
func (s *surveyor) searchOptions() target.SearchOptions {
	options := target.SearchOptions{SkipDriver: s.driverAnswers()}
	if s.purpose != toWatch {
		options.Wait = s.follow.wait
	}
	return options
}

func (s *surveyor) driverAnswers() bool { return s.driver != nil && !s.driver.gone.Load() }
func (s *surveyor) driverIsGone() bool  { return s.driver != nil && s.driver.gone.Load() }

// search looks everywhere, as for an application that is not followed.
func (s *surveyor) search(ctx context.Context) (*survey, error) {
	found, err := s.resolver.Identify(ctx)
	if err != nil {
		return nil, err
	}
	if s.last == nil {
		s.workers.send(ctx, update{identified: true, id: found.ID})
	}
	if s.driver != nil {
		found.Poller = s.driver.poller
	}
	// While the driver answers, a newer download would add nothing.
	if s.downloaded != nil && s.driverAnswers() {
		found.EventLogs = append(slices.Clip(found.EventLogs), s.downloaded)
	}
	found, missing := s.resolver.Search(ctx, found, s.searchOptions())
	if missing != nil && !errors.Is(missing, target.ErrNotYet) {
		missing = errorkind.Mark(missing, errWillNotAppear)
	}
	if s.driverIsGone() {
		found = s.resolver.SearchArchives(ctx, found, s.searchOptions())
	}
	return &survey{found: found, missing: missing}, nil
}

// searchAgain asks only for what the application's end has changed.
func (s *surveyor) searchAgain(ctx context.Context) *survey {
	found := s.last.found
	if s.driverIsGone() {
		found = s.resolver.SearchArchives(ctx, found, s.searchOptions())
	}
	return &survey{found: s.awaitOutcome(ctx, found), missing: s.last.missing}
}

func (s *surveyor) startDriver(ctx context.Context, poller *sparkui.Poller) {
	driver := newRESTSource(s.resolver, poller)
	s.driver = driver
	driver.afterPoll = func() {
		// A sum of runs cannot be joined to a log that has only some of them.
		poller.MergeBatches(s.request.Retention, evidence.Millis(cmp.Or(s.loggedUntil.Load(), math.MaxInt64)))
	}
	s.workers.send(ctx, update{driver: &record{name: poller.Name()}})
	s.workers.start(ctx, func() error {
		driver.follow(ctx, s.follow, s.purpose.keepsTrying(), func(latest *record, hasNews bool) {
			s.workers.send(ctx, update{driver: latest, hasNews: hasNews})
		})
		return nil
	})
}

// takeEventLog starts to follow the log if it can grow. Otherwise it reads the log, or what a history server has so far.
func (s *surveyor) takeEventLog(ctx context.Context, found *target.Sources) error {
	began := time.Now()
	log, otherAttempts, err := found.EventLog()
	found.OtherAttempts = otherAttempts
	if err != nil || log != nil && log == s.downloaded {
		return err
	}
	if log == nil || log.Copied {
		s.downloaded = cmp.Or(log, s.downloaded)
	} else {
		found.ID = cmp.Or(found.ID, log.ID)
		s.keepLog(*found)
		// awaitJob has waited for all that such a log will have.
		isAwaited := s.purpose == toReport && found.Job != nil && found.Job.Submission.State != "" && !isDriver(found.Poller)
		if source := s.newEventLogSource(log, found.Poller); source.mayGrow() && !isAwaited {
			s.startEventLog(ctx, source)
			return nil
		}
	}
	stored, err := s.readStored(ctx, log, found.Poller)
	if err != nil {
		return err
	}
	if !stored.hasApp() {
		for _, source := range stored.listed {
			found.Listed = cluster.AddSource(found.Listed, source)
		}
		return nil
	}
	s.hasStored = true
	if stored.hasEnded() || !s.purpose.keepsTrying() {
		s.keepLog(*found)
	}
	// But in a watch, the search has waited for all that the history server will have.
	stored.closed = s.logSettled || s.purpose != toWatch
	if !stored.closed && s.driver == nil {
		_, stored.due = s.follow.backoff(began, downloadEvery, workBackoff)
	}
	s.workers.send(ctx, update{log: stored, hasNews: true})
	return nil
}

func (s *surveyor) keepLog(found target.Sources) {
	s.logSettled = true
	s.resolver.Keep(found)
}

func (s *surveyor) startEventLog(ctx context.Context, source eventLogSource) {
	s.workers.send(ctx, update{log: &record{name: source.log.Name}})
	follow := s.untilJobEnds(ctx)
	s.workers.start(ctx, func() error {
		return source.follow(ctx, follow, s.purpose.keepsTrying(), func(latest *record, hasNews bool) {
			s.workers.send(ctx, update{log: latest, hasNews: hasNews})
		})
	})
}
