package collect

import (
	"slices"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/eventlog"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
)

// freshEvent is the age up to which a log's last event shows that its application is at work.
const freshEvent = time.Minute

// noteFollowing says how the joined record stands to the present.
func (r readings) noteFollowing(app *evidence.App, now time.Time, final bool) {
	app.Following.DriverSilent = !app.Ended && r.driverIsSilent(now)
	if r.watched && !final {
		app.Following.At = evidence.Millis(now.UnixMilli())
		app.Following.LogIsPrompt = r.log.isOpen() && r.log.prompt && r.log.err == nil
	}
	switch {
	case !app.MayRun():
	case app.Live, app.InCluster().State.Active():
		explainOpenEnd(app, "the application is still running")
	case app.Following.At != 0 && r.log.isOpen(), now.Sub(time.UnixMilli(int64(app.LastEvent))).Abs() < freshEvent:
		explainOpenEnd(app, "it has no end yet")
	}
}

func (r readings) driverIsSilent(now time.Time) bool {
	driver := r.driver
	if !driver.hasApp() || driver.err == nil && (driver.due.IsZero() || driver.closed || now.Before(driver.due)) {
		return false
	}
	// A driver that has gone may have written a little more. One that writes on is only out of reach.
	const lastWords = 10 * time.Second
	return r.log == nil || r.log.grew.Sub(driver.heard) < lastWords
}

// explainOpenEnd replaces the notes that suspect damage in an event log which is only still being written.
func explainOpenEnd(app *evidence.App, why string) {
	for i := range app.Sources {
		source := &app.Sources[i]
		if at := slices.Index(source.Notes, eventlog.NoteOfNoEnd); at >= 0 {
			source.Notes = slices.Clone(source.Notes)
			source.Notes[at] = why
			source.Notes = slices.DeleteFunc(source.Notes, func(note string) bool { return note == eventlog.NoteOfHalfEvent })
		}
	}
}
