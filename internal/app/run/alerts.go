package run

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/analysis/timing"
	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/checks"
	"github.com/gpudoctor/gpudoctor/internal/collect"
	"github.com/gpudoctor/gpudoctor/internal/collect/target"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

const (
	// alertAfter is how long an error must stand before it is printed. Sources lag behind one another, and a job that is
	// about to end gets its report instead.
	alertAfter = 3 * time.Second
	// The job comes first: reading its output again takes at most one part in lookBackoff of the time.
	lookBackoff = 20
	// quoteLength is how much of a finding's evidence is printed.
	quoteLength = 300
)

// alerts prints each error finding once, while the job runs.
type alerts struct {
	say func(string)
	now func() time.Time

	mu      sync.Mutex
	printed map[string]bool
	// over says that the report is about to be written.
	over bool
}

func newAlerts(say func(string)) *alerts {
	return &alerts{say: say, now: time.Now, printed: map[string]bool{}}
}

func (a *alerts) stop() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.over = true
}

func (a *alerts) print(f checks.Finding) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.over || a.printed[f.Code] {
		return
	}
	a.printed[f.Code] = true
	for _, line := range findingLines(f, true) {
		a.say(line)
	}
}

// findingLines words a finding for the job's own terminal.
func findingLines(f checks.Finding, withEvidence bool) []string {
	lines := []string{fmt.Sprintf("%s: %s (%s)", f.Severity, f.Message, f.Code)}
	if withEvidence && len(f.Evidence) > 0 {
		fact := f.Evidence[0]
		lines = append(lines, fmt.Sprintf("  %s [%s]", human.Shorten(fact.Text, quoteLength), fact.Origin.Short()))
	}
	for _, line := range f.Steps.Lines() {
		lines = append(lines, "  fix: "+line.String())
	}
	return lines
}

// snapshotHandler returns the function that takes each new look at one submission's application.
func (a *alerts) snapshotHandler(s *submission) func(*evidence.App) {
	var last *evidence.App
	var standing []checks.Finding
	since := map[string]time.Time{}
	return func(app *evidence.App) {
		if app != last && app != nil {
			last = app
			standing = errorsOf(app)
		}
		now := a.now()
		still := map[string]time.Time{}
		for _, f := range standing {
			still[f.Code] = now
			if first, seen := since[f.Code]; seen {
				still[f.Code] = first
			}
			if now.Sub(still[f.Code]) >= alertAfter && !slices.Contains(s.Linted, f.Code) {
				a.print(f)
			}
		}
		since = still
	}
}

// errorsOf leaves out what follows from another error, and a failure that Spark may yet make good.
func errorsOf(app *evidence.App) []checks.Finding {
	a, err := verdict.Assess(app, verdict.Selection{})
	if err != nil {
		return nil
	}
	found, _ := checks.Run(a, timing.Of(a))
	found = slices.DeleteFunc(found, func(f checks.Finding) bool {
		return f.Severity != checks.Error || f.Code == "job-failed" && a.RootCause() == nil
	})
	all := slices.Clone(found)
	return slices.DeleteFunc(found, func(f checks.Finding) bool {
		return slices.ContainsFunc(all, func(cause checks.Finding) bool { return cause.Code == f.CausedBy })
	})
}

// watchSubmission watches a submission whose driver is on this host, until the context ends or its JVM does.
func (r *run) watchSubmission(ctx context.Context, s *submission) {
	look := r.alerts.snapshotHandler(s)
	output := &outputReader{request: s.request(r.Request)}
	id := ""
	for id == "" || !hasPlaceToAsk(output.request) {
		select {
		case <-ctx.Done():
			return
		case <-time.After(followInterval):
		}
		printed := output.app(ctx)
		look(printed)
		id = s.runningID(printed)
	}
	request := s.request(r.Request)
	// The run has a recording of its own.
	request.Sampling = collect.Sampling{}
	request.Targets = []string{target.OfSubmitted(request.Intended, id)}
	request.Follow = &collect.Follow{Interval: followInterval, GiveUp: lagTime, SubmitExited: ctx.Done()}
	// The report at the end says what could not be read.
	_, _ = collect.Supervise(ctx, request, func(app *evidence.App) {
		if app == nil {
			app = output.app(ctx)
		}
		look(app)
	})
}

// An outputReader gives the application as a job's output alone tells of it.
type outputReader struct {
	request collect.Request
	last    *evidence.App
	// next is when the output may be read again.
	next time.Time
}

func (o *outputReader) app(ctx context.Context) *evidence.App {
	began := time.Now()
	if began.After(o.next) {
		o.last, _ = o.request.Output.App(ctx) // It fails only with the context, and then has no logs.
		o.last.Intended = o.request.Intended
		o.next = time.Now().Add(lookBackoff * time.Since(began))
	}
	return o.last
}

// runningID is that of the submission's latest application, or "". At level WARN only its event log's name has it.
func (s *submission) runningID(printed *evidence.App) (id string) {
	if s.Events == s.path(eventsDir) {
		for _, name := range s.newEventLogs() {
			id = evidence.FindAppID(name)
		}
	}
	for _, log := range printed.Logs {
		for _, named := range log.AppIDs {
			id = named
		}
	}
	return id
}

// startWatchers gives each new submission in client mode its own, and ends those whose JVM has gone.
func (r *run) startWatchers(ctx context.Context) {
	for _, s := range r.submissions() {
		stop, started := r.watchers[s.Dir]
		switch {
		case s.Cluster:
		case !started:
			looking, stop := context.WithCancel(ctx)
			r.watchers[s.Dir] = stop
			go r.watchSubmission(looking, s)
		case s.PID != 0 && !isRunning(s.PID):
			stop()
		}
	}
}
