package collect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/cluster"
	"github.com/gpudoctor/gpudoctor/internal/errorkind"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
)

// readings is the latest from each source but the samples.
type readings struct {
	// targets are as the user wrote them. id is the application that is meant, or "" while only its logs can tell.
	targets []string
	id      string
	// intended is the configuration that the user gave, and intendedFrom its file.
	intended     *evidence.Conf
	intendedFrom []evidence.Source

	// watched says that they are renewed for someone to look at.
	watched bool

	// Each of these is nil until its source has been found.
	survey      *survey
	log, driver *record
}

// record is the latest from a source of Spark's own record: an event log, or a server's REST API. Once handed over, it
// does not change. Its methods can be called on nil.
type record struct {
	name string
	// app is nil until some of it has been read.
	app *evidence.App
	// logs are the executors' that were fetched with it. listed has their sources, and any that were given up.
	logs   []*evidence.Log
	listed []evidence.Source

	// heard is when it last answered, and due when it should have again.
	heard, due time.Time
	// grew is when an event log that is followed last did.
	grew time.Time
	// err is why the last tries failed, and failures how many in a row did.
	err      error
	failures int
	// tried says that the first reading is over, and closed that the last is.
	tried, closed bool
	// prompt is as evidence.Following.LogIsPrompt.
	prompt bool
}

// maxFailedPolls is how many polls in a row must fail before a driver counts as gone.
const maxFailedPolls = 3

func (r *record) hasApp() bool   { return r != nil && r.app != nil }
func (r *record) hasEnded() bool { return r.hasApp() && r.app.Ended }
func (r *record) isOpen() bool   { return r != nil && !r.closed }
func (r *record) isGone() bool   { return r != nil && r.failures >= maxFailedPolls }

func (r *record) clone() *record {
	if !r.hasApp() {
		return r
	}
	clone := *r
	clone.app = r.app.Clone()
	return &clone
}

// clone returns readings that compose can use up.
func (r readings) clone() readings {
	r.log = r.log.clone()
	r.driver = r.driver.clone()
	return r
}

// allTried reports whether each source that is known has had its first reading.
func (r readings) allTried() bool {
	return r.survey != nil && (r.log == nil || r.log.tried) && (r.driver == nil || r.driver.tried)
}

// appID prefers the id in Spark's own record to the one that was asked for.
func (r readings) appID() string {
	for _, record := range []*record{r.log, r.driver} {
		if record.hasApp() && record.app.ID != "" {
			return record.app.ID
		}
	}
	return r.id
}

// errNothingFound marks the error of readings that hold nothing to judge.
var errNothingFound = errors.New("nothing was found")

// compose puts the sources' evidence together. It builds on the records' applications in place, as a copy would double
// the memory for a large log: a caller that needs them again passes a clone. If final, it waits for all samples.
func compose(ctx context.Context, r readings, samples *sampleSource, final bool) (*evidence.App, error) {
	r.survey = cmp.Or(r.survey, &survey{})
	app, listed := r.joinRecords()
	for _, source := range r.survey.texts.unusable {
		listed = cluster.AddSource(listed, source)
	}
	pairing := pairing{app: app, id: r.id, attempt: r.survey.found.Attempt}
	texts := r.survey.texts
	if job := r.survey.found.Job; job != nil && job.AmongOthers {
		texts.amongOthers = true
	}
	if err := pairing.addAll(texts, r.survey.found.EventLogs); err != nil {
		return nil, err
	}
	noteGaps(app, r.survey.found.Job)
	if final || r.nothingFound(app, listed) == nil {
		sampled, err := samples.addTo(ctx, app, cmp.Or(app.ID, r.id), r.survey.found.Recordings, final)
		if err != nil {
			return nil, err
		}
		for _, source := range sampled {
			listed = cluster.AddSource(listed, source)
		}
	}
	if err := r.nothingFound(app, listed); err != nil {
		return nil, errorkind.Mark(err, errNothingFound)
	}
	app.Sources = append(app.Sources, listed...)
	if missing := r.survey.missing; missing != nil {
		// A failure at start-up leaves a driver log and no event log.
		app.Sources = append(app.Sources, evidence.FailedSource(r.id, evidence.EventLog, missing))
	}
	r.noteFollowing(app, time.Now(), final)
	addOutput(app, r.survey.output)
	app.MarkDroppedEvents()
	r.settlePlatformRun(app)
	return app, nil
}

// joinRecords returns the application as Spark's own record and its cluster have it, and the sources that are to be
// listed after its text logs.
func (r readings) joinRecords() (app *evidence.App, listed []evidence.Source) {
	found := r.survey.found
	app = evidence.NewApp()
	listed = slices.Clone(found.Listed)
	logs := slices.Clone(found.Logs)
	if r.log.hasApp() {
		app = r.log.app
	}
	if r.log != nil {
		listed = append(listed, r.log.listed...)
	}
	if driver := r.driver; driver != nil {
		// The polls know better than an earlier search.
		listed = slices.DeleteFunc(listed, func(s evidence.Source) bool { return s.Name == driver.name })
		if !app.Ended {
			app = withDriver(app, driver)
			listed = append(listed, driverFailure(driver)...)
			for _, log := range driver.logs {
				logs = cluster.AddLog(logs, log)
			}
			for _, source := range driver.listed {
				listed = cluster.AddSource(listed, source)
			}
		}
	}
	app.Intended = r.intended
	if job := found.Job; job != nil {
		app.Intended = cmp.Or(r.intended, job.Conf)
		app.Submission = &job.Submission
		app.PodGPUs = job.PodGPUs
		if r.log.hasApp() {
			// It was found elsewhere than the platform expected.
			listed = slices.DeleteFunc(listed, job.IsMissingEventLog)
		}
	}
	app.OtherAttempts = slices.Clone(found.OtherAttempts)
	app.Cluster = found.Cluster
	app.NameHostsByNode()
	app.Logs = logs
	app.Sources = slices.Concat(r.intendedFrom, app.Sources)
	return app, listed
}

// withDriver returns the event log's application, which may be empty, brought up to the driver's last answer.
func withDriver(logged *evidence.App, driver *record) *evidence.App {
	if !driver.hasApp() {
		return logged
	}
	if driver.isGone() {
		driver.app.Live = false
	}
	if !logged.HasEvents {
		return driver.app
	}
	if driver.err != nil {
		leaveOutOvertaken(logged, driver.app)
	}
	overlay(logged, driver.app)
	return logged
}

// driverFailure lists a driver that has never answered, or has gone. One that has only missed a poll is not listed.
func driverFailure(driver *record) []evidence.Source {
	err := driver.err
	switch {
	case err == nil, driver.hasApp() && !driver.isGone():
		return nil
	case driver.hasApp():
		err = fmt.Errorf("the driver has gone (%w), so the report is of its last answer", err)
	}
	return []evidence.Source{evidence.FailedSource(driver.name, evidence.SparkUI, err)}
}

// nothingFound is nil if there is anything to judge.
func (r readings) nothingFound(app *evidence.App, listed []evidence.Source) error {
	hasOwnLog := slices.ContainsFunc(app.Logs, func(log *evidence.Log) bool { return slices.Contains(log.AppIDs, r.id) })
	switch {
	case r.survey.missing != nil && !hasOwnLog:
		return r.survey.missing
	case app.HasEvents || len(app.Logs) > 0 || app.Cluster != nil || app.Submission != nil:
		return nil
	}
	return noLogsIn(r.targets, listed)
}

// noLogsIn blames the first of the files that could not be used, if there is one.
func noLogsIn(targets []string, unusable []evidence.Source) error {
	if len(unusable) > 0 {
		return fmt.Errorf("%s: %s", unusable[0].Name, strings.Join(unusable[0].Notes, "; "))
	}
	return fmt.Errorf("%s: no Spark event log, driver log or executor log is in it", strings.Join(targets, ", "))
}
