package collect

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

const (
	minute evidence.Millis = 60 * 1000
	hour                   = 60 * minute
	// farApart is more than any time zone explains.
	farApart = 15 * hour
	// startTakes is how long after its start a context may take to log that, and clockSlack how far a line's time may be off.
	startTakes                 = 5 * minute
	clockSlack evidence.Millis = 10 * 1000
)

// oddZones are the time zones in use that are no whole hours from UTC, in minutes.
var oddZones = []evidence.Millis{-570, -210, -150, 210, 270, 330, 345, 390, 525, 570, 630, 765, 825}

// noteOnOtherRun is for the logs of a file that names no application, as that of a driver which died early or logs at level
// WARN. It says what shows them to be of another run than Spark's record, and is empty if nothing does.
func noteOnOtherRun(app *evidence.App, logs []*evidence.Log) string {
	if !isPairedByTime(app, logs) {
		return ""
	}
	for _, log := range logs {
		if why := whyOtherRun(app, log); why != "" {
			return "it is of another run or attempt: " + why + ". Give this run's log, which at level INFO names " + app.ID +
				". If this is it, put that id into its name"
		}
	}
	return ""
}

func isPairedByTime(app *evidence.App, logs []*evidence.Log) bool {
	return app.HasEvents && app.Start != 0 && !slices.ContainsFunc(logs, func(log *evidence.Log) bool { return log.AppIDs != nil })
}

// refuseDoubtfulDeath is for a log that fits the run only in a zone that is neither the driver's nor UTC. An earlier run of an
// hourly job looks just so, and so does a program that changed its JVM's zone. To read it or to skip it could each be the
// wrong outcome.
func refuseDoubtfulDeath(app *evidence.App, name string, logs []*evidence.Log) error {
	ahead, isKnown := driversOffset(app)
	if !isKnown || !isPairedByTime(app, logs) {
		return nil
	}
	for _, log := range logs {
		starts := log.ContextStarts
		// Other layouts can have the times of whatever carried the log.
		isInJVMsZone := log.Kind != evidence.ExecutorLog && log.Written.To != 0 && starts.From != 0
		if isInJVMsZone && programDied(log) && !startFits(app, starts, ahead) && !startFits(app, starts, 0) {
			return fmt.Errorf("%s shows a failure, and may be of another run: Spark starts in it at %s, and this run began at %s in its driver's zone, %s. "+
				"If it is this run's log, put %s into its name. If not, leave it out",
				name, clockTime(starts.From), clockTime(app.Start+ahead), app.JVMZone, app.ID)
		}
	}
	return nil
}

// driversOffset is how far the driver's clock was ahead of UTC as the run began.
func driversOffset(app *evidence.App) (ahead evidence.Millis, isKnown bool) {
	name := spark.NormalZone(app.JVMZone)
	zone, err := time.LoadLocation(name)
	// Java names a fixed offset in a way of its own.
	if fixed, parseErr := time.ParseInLocation("GMT-07:00", name, time.UTC); parseErr == nil {
		zone = fixed.Location()
	} else if err != nil || name == "" {
		return 0, false
	}
	_, seconds := time.UnixMilli(int64(app.Start)).In(zone).Zone()
	return evidence.Millis(seconds) * 1000, true
}

func programDied(log *evidence.Log) bool {
	return slices.ContainsFunc(log.Errors, func(e *evidence.Error) bool { return e.Role == evidence.EndedProgram })
}

func whyOtherRun(app *evidence.App, log *evidence.Log) string {
	written := log.Written
	switch {
	case written.To != 0 && (written.To < app.Start-farApart || app.Ended && written.From > app.LastEvent+farApart):
		return fmt.Sprintf("it ends at %s, and this run began at %s UTC", clockTime(written.To), clockTime(app.Start))
	// An executor can start at any time, and with another Spark than its driver.
	case log.Kind == evidence.ExecutorLog:
		return ""
	// A layout can put more after the message.
	case log.AppName != "" && app.Name != "" && !strings.HasPrefix(log.AppName+" ", app.Name+" "):
		return fmt.Sprintf("its application is %q, and this one is %q", log.AppName, app.Name)
	case log.Kind == evidence.DriverLog && releasesDiffer(log.SparkVersion, app.SparkVersion):
		return fmt.Sprintf("it is of Spark %s, and this run of Spark %s", log.SparkVersion, app.SparkVersion)
	case log.ContextStarts.From != 0 && !startFitsSomeZone(app, log.ContextStarts):
		return fmt.Sprintf("Spark starts in it at %s, which in no time zone is this run's start at %s UTC",
			clockTime(log.ContextStarts.From), clockTime(app.Start))
	// A context can fail just after it has put its start on record.
	case len(app.Jobs)+len(app.Queries) > 0 && (failedToStart(log) || diedBeforeContext(app, log)):
		return "its program died before Spark had started, and in this run Spark did work"
	}
	return ""
}

func clockTime(at evidence.Millis) string {
	return time.UnixMilli(int64(at)).UTC().Format(time.DateTime)
}

// release leaves out a vendor's suffix, which not every line has.
var release = lazy.Regexp(`^\d+\.\d+\.\d+`)

func releasesDiffer(a, b string) bool {
	a = release().FindString(a)
	b = release().FindString(b)
	return a != "" && b != "" && a != b
}

// startFitsSomeZone tries every zone, since a layout or a log shipper can have another than the JVM.
func startFitsSomeZone(app *evidence.App, starts evidence.Interval) bool {
	for ahead := -12 * hour; ahead <= 14*hour; ahead += hour {
		if startFits(app, starts, ahead) {
			return true
		}
	}
	return slices.ContainsFunc(oddZones, func(minutes evidence.Millis) bool { return startFits(app, starts, minutes*minute) })
}

func startFits(app *evidence.App, starts evidence.Interval, ahead evidence.Millis) bool {
	latest := app.Start + startTakes
	if app.Ended {
		latest = min(latest, app.LastEvent+clockSlack)
	}
	return starts.From-ahead <= latest && starts.To-ahead >= app.Start-clockSlack
}

// failedToStart is false if the program may have had another context, before or after the one that failed.
func failedToStart(log *evidence.Log) bool {
	isLater := func(e *evidence.Error) bool {
		return e.Role == evidence.EndedProgram && !e.Has("JavaSparkContext") && !e.HasFrame("SparkContext.<init>") && !e.HasFrame("pyspark/context.py")
	}
	switch {
	case len(log.Explains) > 0, log.Has(evidence.TaskBegan), log.Has(evidence.JobBegan):
		return false
	// At level INFO a context that had started would have logged its id.
	case log.AppName == "" && log.ContextStarts.From != log.ContextStarts.To:
		return false
	case log.Has(evidence.ContextFailed):
		return log.AppName != "" || !slices.ContainsFunc(log.Errors, isLater)
	}
	return log.Kind == evidence.TextLog && log.Has(evidence.SubmitRefused) && len(log.Errors) == 0
}

// diedBeforeContext is for a JVM that logs its own end, and so logs at level INFO, but has no line of a driver's. The last lines
// of a program that outlived its context look the same, so it must also have ended before the run began.
func diedBeforeContext(app *evidence.App, log *evidence.Log) bool {
	if !programDied(log) || log.Kind != evidence.TextLog || !log.Has(evidence.Stopped) || log.Written.To == 0 {
		return false
	}
	ahead, isKnown := driversOffset(app)
	return isKnown && log.Written.To-ahead < app.Start-clockSlack
}
