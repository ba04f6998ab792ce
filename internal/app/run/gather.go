package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/collect"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

// shutdownTime is how long a JVM gets to close its event log. That of a Python program begins to only when Python exits.
const (
	shutdownTime       = 30 * time.Second
	shutdownTimeOnStop = time.Second
)

var errNoApplication = errors.New("no Spark application was seen to start. One is seen if it is started through spark-submit, " +
	"pyspark or a PySpark session, on this host; for any other, turn on its event log and use `gpudoctor check`")

var errNotFollowed = errors.New("the job was not followed, so nothing says how it ended: spark-submit printed no application's id, " +
	"which it logs at level INFO. Set rootLogger.level = info in its log4j2.properties, or name the job to `gpudoctor check --follow`")

// gather reads the applications of every submission or, with none, whatever the command's own output tells of.
func (r *run) gather(ctx context.Context, stopWaiting <-chan struct{}, samples []string, status int) (apps []*evidence.App, err error) {
	submissions := r.submissions()
	if submissions == nil {
		submissions = []*submission{r.own}
	}
	request := r.Request
	request.Sampling.Files = slices.Concat(request.Sampling.Files, samples)
	var last *submission
	tracebacks := r.uncaughtTracebacks()
	for _, s := range submissions {
		var found []*evidence.App
		var failure error
		f := r.followers[s.Dir]
		if f == nil {
			s.awaitShutdown(stopWaiting)
			s.keepTraceback(tracebacks[s.PID])
			found, failure = s.read(ctx, s.request(request))
		} else {
			if status != 0 {
				f.giveUp()
			}
			found, failure = f.wait(stopWaiting, r.Say)
		}
		// In cluster mode a success may be only that of handing the application over.
		switch {
		case status != 0, f != nil:
		case s.Cluster:
			failure = errNotFollowed
		default:
			s.noteExit(found, status)
		}
		if found != nil {
			last = s
		}
		apps = append(apps, found...)
		err = errors.Join(err, failure)
	}
	// A failure is put down to the last application.
	if status != 0 && last != nil {
		last.noteExit(apps[len(apps)-1:], status)
	}
	if apps == nil && err == nil {
		err = errNoApplication
	}
	return apps, err
}

// noteExit tells applications how the command ended, unless they know of a failure. It says so in their driver log too,
// so that a later check of the logs comes to the same outcome.
func (s *submission) noteExit(apps []*evidence.App, status int) {
	text := fmt.Sprintf("%s%d", evidence.CommandExited, status)
	// Only a submission that came through the hook has a pid, and its status is then that of a script around it.
	ofScript := s.PID != 0 && status == 0
	if ofScript {
		text += evidence.ByScript
	}
	for _, app := range apps {
		if !app.Exit.Failed {
			app.Exit = evidence.Exit{Failed: status != 0, OfScript: ofScript, Fact: evidence.Fact{Text: text, Origin: evidence.Origin{Source: "gpudoctor run"}}}
		}
	}
	// The report does not depend on this line, so a log that cannot take it is no error.
	if log, err := os.OpenFile(s.path(stderrLog), os.O_WRONLY|os.O_APPEND, 0); err == nil {
		fmt.Fprintf(log, "\n%s%s\n", evidence.RunPrefix, text)
		log.Close()
	}
}

// keepTraceback writes the one that a Python program died of among the submission's logs. A script may have sent it anywhere.
func (s *submission) keepTraceback(text string) {
	if text != "" && s.PID != 0 {
		_ = os.WriteFile(s.path(stdoutLog), []byte(text), privateFile) // The report then does without it.
	}
}

func (s *submission) awaitShutdown(stopWaiting <-chan struct{}) {
	inProgress := func(name string) bool {
		isOpen := func(name string) bool { return strings.HasSuffix(name, evidence.InProgress) }
		return isOpen(name) || slices.ContainsFunc(namesIn(filepath.Join(s.Events, name)), isOpen)
	}
	mayWriteMore := func(logs []string) bool { return len(logs) == 0 || slices.ContainsFunc(logs, inProgress) }
	for deadline := time.After(shutdownTime); isRunning(s.PID) && mayWriteMore(s.newEventLogs()); {
		select {
		case <-time.After(pollInterval):
		case <-deadline:
			return
		case <-stopWaiting:
			return
		}
	}
}

func (s *submission) newEventLogs() []string {
	if s.Events == "" {
		return nil
	}
	// An application that was running before may have ended, and so renamed its log, since.
	before := map[string]bool{}
	for _, name := range s.Before {
		before[strings.TrimSuffix(name, evidence.InProgress)] = true
	}
	return slices.DeleteFunc(namesIn(s.Events), func(name string) bool { return before[strings.TrimSuffix(name, evidence.InProgress)] })
}

// request returns the one for the submission's applications, which has what it printed and how it was configured.
func (s *submission) request(base collect.Request) collect.Request {
	base.Output = collect.NewOutput(
		collect.OutputFile{Name: s.path(stderrLog), MaxSize: maxCopy},
		collect.OutputFile{Name: s.path(stdoutLog), MaxSize: maxCopy},
		// Nothing but the plugin writes to this, at every level.
		collect.OutputFile{Name: s.path(explainLog), Whole: true},
	)
	base.Intended = nil
	if s.Conf != nil {
		base.Intended = evidence.NewConf(evidence.Origin{Source: "the job's configuration"}, s.Conf)
	}
	return base
}

// targets names the submission's applications, each by its event log or else by its id.
func (s *submission) targets(ids []string) ([]string, error) {
	names := s.newEventLogs()
	if s.Events != s.path(eventsDir) {
		// Other jobs write to the user's folder too.
		if ids == nil && len(names) > 1 {
			return nil, fmt.Errorf("the job's output names no application, and %s has several new ones: %s. Use `gpudoctor check` on the right one",
				s.Events, human.List(names, 5))
		}
		if ids != nil {
			names = ownLogs(s.Events, names, ids)
		}
	}
	var targets []string
	for _, name := range names {
		ids = slices.DeleteFunc(ids, func(id string) bool { return id == evidence.FindAppID(name) })
		targets = append(targets, filepath.Join(s.Events, name))
	}
	return append(targets, ids...), nil
}

// ownLogs picks a submission's logs out of a folder that others write to. Its output names some; a program that turns
// its log down names no later one, but all of one JVM's applications have the same time of submission.
func ownLogs(folder string, names, ids []string) []string {
	isNamed := func(name string) bool { return slices.Contains(ids, evidence.FindAppID(name)) }
	own := map[string]bool{}
	for _, name := range names {
		if isNamed(name) {
			own[submitTime(filepath.Join(folder, name))] = true
		}
	}
	delete(own, "")
	return slices.DeleteFunc(names, func(name string) bool { return !isNamed(name) && !own[submitTime(filepath.Join(folder, name))] })
}

// submitTime is empty for a log that cannot be read.
func submitTime(log string) string {
	if start := collect.StartOfLog(context.Background(), log); start != nil {
		return start.Env.Get("spark.app.submitTime")
	}
	return ""
}

// read returns the applications of a submission that has ended.
func (s *submission) read(ctx context.Context, request collect.Request) ([]*evidence.App, error) {
	printed, err := request.Output.App(ctx)
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, log := range printed.Logs {
		ids = append(ids, log.AppIDs...)
	}
	slices.Sort(ids)
	targets, err := s.targets(slices.Compact(ids))
	if err != nil {
		return nil, err
	}
	if targets == nil && printed.Logs != nil {
		// It did not get as far as an id.
		printed.Intended = request.Intended
		return []*evidence.App{printed}, nil
	}
	// Only an empty folder for its event log shows that a submission started no application.
	if targets == nil && s.Conf != nil && (s.Events == "" || isRunning(s.PID)) {
		return nil, fmt.Errorf("the Spark whose output is in %s named no application, and left no event log on this host", s.Dir)
	}
	var apps []*evidence.App
	for _, target := range targets {
		apps = append(apps, collectOrExplain(ctx, request, target))
	}
	return apps, ctx.Err()
}

// collectOrExplain reads an application as it is. If that fails, it returns what the job's output tells, and lists the failure.
func collectOrExplain(ctx context.Context, request collect.Request, target string) *evidence.App {
	request.Targets = []string{target}
	app, err := collect.Collect(ctx, request)
	if err == nil {
		return app
	}
	app, _ = request.Output.App(ctx) // It fails only with the context, which the caller knows of.
	app.ID = evidence.FindAppID(filepath.Base(target))
	app.Intended = request.Intended
	app.Sources = append(app.Sources, evidence.FailedSource(target, evidence.EventLog, err))
	return app
}
