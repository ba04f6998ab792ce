package evidence

import (
	"fmt"
	"slices"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// SourceKind says what a source is.
type SourceKind string

// The kinds of source.
const (
	EventLog       SourceKind = "event-log"
	DriverLog      SourceKind = "driver-log"
	ExecutorLog    SourceKind = "executor-log"
	TextLog        SourceKind = "log"
	SparkUI        SourceKind = "spark-ui"
	ClusterManager SourceKind = "cluster-manager"
	ClusterWorker  SourceKind = "worker"
	Configuration  SourceKind = "configuration"
	GPUSamples     SourceKind = "gpu-samples"
)

// SourceStatus says how much of a source was read.
type SourceStatus string

// The states of a source.
const (
	Complete SourceStatus = "complete"
	Partial  SourceStatus = "partial"
	Failed   SourceStatus = "failed"
	// Skipped is for a log that lies beside the others but is not known to be this application's.
	Skipped SourceStatus = "skipped"
)

// Source is one input and how reading it went.
type Source struct {
	Name   string       `json:"name"`
	Kind   SourceKind   `json:"kind"`
	Status SourceStatus `json:"status"`
	Notes  []string     `json:"notes,omitempty"`
}

// FailedSource is a source of which nothing could be read.
func FailedSource(name string, kind SourceKind, err error) Source {
	return Source{Name: name, Kind: kind, Status: Failed, Notes: []string{safetext.CleanAdvice(err.Error())}}
}

// Incomplete marks the source as read only in part.
func (s *Source) Incomplete(format string, args ...any) {
	s.Status = Partial
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

// MarkDroppedEvents marks Spark's record as partial where the driver's log says that events never reached it. The log
// does not say which, so any may be missing.
func (a *App) MarkDroppedEvents() {
	for i := range a.Sources {
		source := &a.Sources[i]
		sign := EventLogOverflowed
		if source.Kind == SparkUI && a.Live {
			sign = StatusOverflowed
		}
		fact, dropped := a.Sign(sign)
		if !dropped || source.Status == Failed || source.Kind != EventLog && source.Kind != SparkUI {
			continue
		}
		note := "Spark dropped events (" + fact.Origin.Short() + "): raise spark.scheduler.listenerbus.eventqueue.capacity"
		// The cause comes before what it left missing.
		if !slices.Contains(source.Notes, note) {
			source.Status = Partial
			source.Notes = slices.Concat([]string{note}, source.Notes)
		}
		a.GapUntil = a.LastEvent
	}
}

// SourceHealth says how fresh a source is.
type SourceHealth struct {
	Source
	// Heard is when it last answered, and Due when it should have again. Due is zero where no more is expected.
	Heard, Due time.Time
}

// Stale reports whether the source has stopped answering.
func (h SourceHealth) Stale(now time.Time) bool {
	return !h.Heard.IsZero() && (h.Status == Failed || !h.Due.IsZero() && now.After(h.Due))
}
