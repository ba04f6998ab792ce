package run

import (
	"context"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/collect"
	"github.com/gpudoctor/gpudoctor/internal/collect/target"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

const (
	followInterval = 2 * time.Second
	// lagTime is how long after an application's end its event log is waited for. A history server looks every ten seconds.
	lagTime = 25 * time.Second
	// startTime is how long after spark-submit's exit a driver gets to start its application.
	startTime = 2 * time.Minute
	// podTime is how long one look for a driver's pod may hold up the notes and the report.
	podTime = 10 * time.Second
	// idWithin is how far into the output an id is looked for, again and again.
	idWithin = 4 << 20
)

// submitted finds the id in what spark-submit prints for YARN and for Kubernetes. The addresses beside it are not
// followed: only the user and the user's configuration name servers.
var submitted = lazy.Regexp(`(?:Submitt(?:ed|ing) application |Application report for |spark-app-selector -> |application ID |Application status for )(` +
	spark.AppIDPattern + `)`)

// follower reads an application in cluster mode while it runs: without an event log, that is the only time at which it
// can be read.
type follower struct {
	// stop ends all waiting, and giveUp only the search for the application's id.
	stop, giveUp context.CancelFunc
	done         chan struct{}
	app          *evidence.App
	err          error
}

func (r *run) startFollowers(ctx context.Context, exited <-chan struct{}, isLast bool) {
	for _, s := range r.submissions() {
		if !s.Cluster || r.followers[s.Dir] != nil {
			continue
		}
		id := s.printedID()
		if id == "" {
			id = r.idOfMarkedPod(ctx, s, isLast)
		}
		if id != "" || s.Mark != "" {
			r.followers[s.Dir] = r.follow(ctx, s, id, exited)
		}
	}
}

// idOfMarkedPod is for a spark-submit that logs at WARN, and so prints no id.
func (r *run) idOfMarkedPod(ctx context.Context, s *submission, isLast bool) string {
	if s.Conf[spark.KeyPodMark] == "" || !isLast && time.Since(r.askedForPod[s.Dir]) < followInterval {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, podTime)
	defer cancel()
	id := collect.FindSubmitted(ctx, s.request(r.Request))
	r.askedForPod[s.Dir] = time.Now()
	return id
}

func (s *submission) printedID() string {
	for _, name := range []string{stderrLog, stdoutLog} {
		text, _ := readStart(s.path(name), idWithin) // It may not be there yet.
		if m := submitted().FindSubmatch(text); m != nil {
			return string(m[1])
		}
	}
	return ""
}

// follow looks for the application by its mark if the id is empty.
func (r *run) follow(ctx context.Context, s *submission, id string, exited <-chan struct{}) *follower {
	waiting, stop := context.WithCancel(ctx)
	searching, giveUp := context.WithCancel(waiting)
	f := &follower{stop: stop, giveUp: giveUp, done: make(chan struct{})}
	request := s.request(r.Request)
	go func() {
		defer close(f.done)
		defer stop()
		if id == "" {
			go delayAfter(exited, startTime, giveUp)
			search := collect.Follow{Interval: followInterval, Stop: searching.Done()}
			if id, f.err = collect.FindBySetting(ctx, request, search, keyMark, s.Mark); f.err != nil {
				return
			}
		}
		r.Say("following " + id)
		if !s.Detached {
			// The log of a driver that was killed never ends.
			go delayAfter(exited, lagTime, stop)
		}
		if hasPlaceToAsk(request) {
			following := request
			following.Targets = []string{target.OfSubmitted(request.Intended, id)}
			following.Follow = &collect.Follow{Interval: followInterval, Stop: waiting.Done(), GiveUp: lagTime, SubmitExited: exited}
			if app, err := collect.Supervise(ctx, following, r.alerts.snapshotHandler(s)); err == nil {
				f.app = app
				return
			}
		}
		// One plain look passes over what cannot be followed, such as a log that stayed empty.
		<-exited
		f.app = collectOrExplain(ctx, request, id)
	}()
	return f
}

func delayAfter(event <-chan struct{}, delay time.Duration, do func()) {
	<-event
	time.AfterFunc(delay, do)
}

func hasPlaceToAsk(request collect.Request) bool {
	return len(request.Current)+len(request.History)+len(request.LogDirs) > 0 || target.NamesPlace(request.Intended)
}

func (f *follower) wait(stopWaiting <-chan struct{}, say func(string)) ([]*evidence.App, error) {
	for slow := time.After(followInterval); ; {
		select {
		case <-f.done:
			if f.app == nil {
				return nil, f.err
			}
			return []*evidence.App{f.app}, nil
		case <-slow:
			say("waiting for the application's end to be on record; Ctrl-C reports on what has been read")
		case <-stopWaiting:
			f.stop()
			stopWaiting = nil
		}
	}
}
