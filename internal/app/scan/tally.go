package scan

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

// Report is a pure function of the summaries, in any order, and of the options' Since, Price and GPUOnly.
func Report(summaries []Summary, options Options) (*report.Scan, error) {
	t := newTally(options)
	for i := range summaries {
		t.add(&summaries[i])
	}
	return t.result()
}

// tally gathers summaries.
type tally struct {
	report.Scan
	since   time.Time
	gpuOnly bool
	best    map[identity]*Summary
	// failedAtStart are no event logs.
	failedAtStart []*Summary
}

// identity has the start because two standalone clusters can give out the same id.
type identity struct {
	id, attempt string
	start       evidence.Millis
}

func newTally(options Options) *tally {
	return &tally{
		Scan: report.Scan{
			Schema: report.Schema, Price: options.Price,
			Applications: []report.ScannedApp{}, Unended: []report.Unended{}, Unreadable: []report.Unreadable{}, OtherFiles: []string{},
		},
		since: options.Since, gpuOnly: options.GPUOnly, best: map[identity]*Summary{},
	}
}

func (t *tally) add(s *Summary) {
	switch s.Kind {
	case OtherFile:
		t.OtherFiles = append(t.OtherFiles, s.Source)
		return
	case FailedAtStart:
		if !s.endedBefore(t.since) {
			t.failedAtStart = append(t.failedAtStart, s)
		}
		return
	case Unreadable:
		t.Logs.Unreadable++
		t.Unreadable = append(t.Unreadable, report.Unreadable{Source: s.Source, Error: s.Problem})
	case Unopened:
		t.Logs.Older++
	case OnGPU, OnCPU, LeftEarly:
		key := identity{id: cmp.Or(s.ID, s.Source), attempt: s.Attempt, start: s.Start}
		known, isCopy := t.best[key]
		if isCopy {
			t.Logs.Copies++
		}
		if !isCopy || isMoreComplete(s, known) {
			t.best[key] = s
		}
	}
	t.Logs.Found++
}

// countApplications counts each application by its most complete log, once all are known, and returns their jobs.
func (t *tally) countApplications() (jobs []*job) {
	var runs []*Summary
	ids := map[string]bool{}
	for _, s := range t.best {
		ids[s.ID] = true
		switch {
		case s.Kind == LeftEarly:
			t.Logs.LeftEarly++
			t.Logs.WithoutGPU++
		case s.endedBefore(t.since):
			t.Logs.Older++
		case s.Kind == OnCPU:
			t.Logs.WithoutGPU++
			if !t.gpuOnly {
				runs = append(runs, s)
			}
		default:
			runs = append(runs, s)
		}
		if s.StillHeld > 0 {
			t.Unended = append(t.Unended, report.Unended{Application: s.Application, Source: s.Source, GPUs: s.StillHeld})
		}
	}
	slices.SortFunc(t.failedAtStart, func(a, b *Summary) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Source, b.Source))
	})
	isCopy := func(a, b *Summary) bool { return a.Start == b.Start && a.Name == b.Name && a.ID == b.ID }
	for _, s := range slices.CompactFunc(t.failedAtStart, isCopy) {
		// A platform may lack an event log that a folder has.
		if s.ID == "" || !ids[s.ID] {
			t.Logs.FailedAtStart++
			runs = append(runs, s)
		}
	}
	withUsers(runs)
	jobs = jobsOf(runs)
	for _, j := range jobs {
		for _, s := range j.runsWhere(func(s *Summary) bool { return s.Kind == OnGPU }) {
			t.Applications = append(t.Applications, rowOf(s, j.Name))
		}
	}
	slices.Sort(t.OtherFiles)
	slices.SortFunc(t.Unreadable, func(a, b report.Unreadable) int { return cmp.Compare(a.Source, b.Source) })
	slices.SortFunc(t.Unended, func(a, b report.Unended) int {
		return cmp.Or(cmp.Compare(b.LastEvent, a.LastEvent), cmp.Compare(a.Source, b.Source))
	})
	slices.SortFunc(t.Applications, func(a, b report.ScannedApp) int {
		return cmp.Or(moreIdle(hoursOr(a.GPUHours), hoursOr(b.GPUHours)), cmp.Compare(a.Source, b.Source))
	})
	return jobs
}

func rowOf(s *Summary, job string) report.ScannedApp {
	row := report.ScannedApp{
		Application:  s.Application,
		Source:       s.Source,
		Archive:      s.Archive,
		DriverLogs:   s.DriverLogs,
		Command:      s.command(),
		Job:          job,
		Complete:     s.Complete,
		Verdict:      s.Verdict,
		Outcome:      s.Outcome,
		PlanCoverage: (*report.Percent)(s.Coverage),
		GPUTimeShare: (*report.Percent)(s.GPUShare),
		GPUHours:     s.GPUTime.hours(),
	}
	if f := s.Top; f != nil {
		row.Cause = &report.IdleCause{Code: f.Code, Message: f.Message, Fix: f.Steps.String(), Steps: f.Steps}
	}
	return row
}

func isMoreComplete(a, b *Summary) bool {
	if a.Complete != b.Complete {
		return a.Complete
	}
	return cmp.Or(cmp.Compare(a.LastEvent, b.LastEvent), len(a.DriverLogs)-len(b.DriverLogs), cmp.Compare(b.Source, a.Source)) > 0
}

// hoursOr puts a row with no hours on record below one with none held.
func hoursOr(hours *report.GPUHours) report.GPUHours {
	return *cmp.Or(hours, &report.GPUHours{Held: -1})
}

func moreIdle(a, b report.GPUHours) int {
	return cmp.Or(cmp.Compare(b.Idle, a.Idle), cmp.Compare(b.Held, a.Held))
}

func (t *tally) result() (*report.Scan, error) {
	jobs := t.countApplications()
	if len(t.Applications)+t.Logs.WithoutGPU+len(t.Unended) == 0 {
		return nil, t.nothingFound()
	}
	for i, row := range t.Applications {
		if row.GPUHours != nil {
			t.GPUHours = t.GPUHours.Plus(*row.GPUHours)
			t.Applications[i].IdleCost = row.GPUHours.Idle.Cost(t.Price)
		}
	}
	t.IdleCost = t.GPUHours.Idle.Cost(t.Price)
	t.Logs.Ranked = len(t.Applications)
	t.ByUser = t.totals(func(row report.ScannedApp) (string, bool) { return row.User, row.GPUHours != nil })
	t.ByCause = t.totals(func(row report.ScannedApp) (string, bool) {
		return cmp.Or(row.Cause, &report.IdleCause{}).Code, row.Cause != nil
	})
	t.Jobs = recurringJobs(jobs, t.Price)
	t.Causes, t.Fallbacks = causesOf(jobs, t.Price)
	t.Candidates = candidatesOf(jobs)
	t.BackToCPU = misplacedOf(jobs, t.Price)
	for _, s := range t.best {
		t.LastEvent = max(t.LastEvent, s.LastEvent)
	}
	if !t.since.IsZero() {
		t.Since = evidence.Millis(t.since.UnixMilli())
	}
	t.describe()
	return &t.Scan, nil
}

func (t *tally) totals(nameOf func(report.ScannedApp) (name string, counts bool)) []report.Total {
	byName := map[string]report.Total{}
	for _, row := range t.Applications {
		if name, counts := nameOf(row); counts {
			hours := byName[name].GPUHours.Plus(*row.GPUHours)
			byName[name] = report.Total{Name: name, Applications: byName[name].Applications + 1, GPUHours: hours, IdleCost: hours.Idle.Cost(t.Price)}
		}
	}
	totals := slices.AppendSeq([]report.Total{}, maps.Values(byName))
	slices.SortFunc(totals, func(a, b report.Total) int {
		return cmp.Or(moreIdle(a.GPUHours, b.GPUHours), cmp.Compare(a.Name, b.Name))
	})
	return totals
}

func (t *tally) describe() {
	h := t.GPUHours
	t.Headline = "No GPU is on record as held"
	if h.Held > 0 {
		t.Headline = fmt.Sprintf("%s idle, of %s held (%s)", human.GPUTime(h.Idle.Millis()), human.GPUTime(h.Held.Millis()), human.Percent(float64(100*h.Idle/h.Held)))
	}
	var parts []string
	count := func(n int, what string) {
		if n > 0 {
			parts = append(parts, human.Number(n)+" "+what)
		}
	}
	count(t.Logs.Ranked, "ranked")
	count(t.Logs.WithoutGPU, "without a GPU or the plugin")
	count(t.Logs.Older, "older than --since")
	count(t.Logs.Copies, "found twice")
	count(t.Logs.Unreadable, "unreadable")
	t.Summary = human.Count(t.Logs.Found, "event log") + ": " + strings.Join(parts, ", ") + "."
	if t.Logs.FailedAtStart > 0 {
		t.Summary += " " + human.Count(t.Logs.FailedAtStart, "run") + " failed before writing one."
	}
	if len(t.Jobs) > 0 {
		t.Summary += " " + human.CountOf(t.RegressedJobs(), len(t.Jobs), "recurring job") + " regressed."
	}
	if h.Unknown > 0 {
		t.Summary += " What ran in " + human.GPUTime(h.Unknown.Millis()) + " is unknown, and that is not counted as idle."
	}
	if len(t.Unended) > 0 {
		gpus := 0
		for _, app := range t.Unended {
			gpus += app.GPUs
		}
		t.Summary += fmt.Sprintf(" %s with no end on record may still hold %s; no time after a log's last event is counted.",
			human.Count(len(t.Unended), "application"), human.Count(gpus, "GPU"))
	}
}

func (t *tally) nothingFound() error {
	const shown = 10
	var lines []string
	if t.Logs.Older > 0 {
		lines = append(lines, fmt.Sprintf("no application ran after %s; %s ended before", t.since.Format(time.RFC3339), human.Count(t.Logs.Older, "log")))
	}
	if len(t.Unreadable) > 0 {
		lines = append(lines, human.Count(len(t.Unreadable), "log")+" could not be read:")
	}
	for _, log := range t.Unreadable[:min(shown, len(t.Unreadable))] {
		lines = append(lines, "  "+log.Source+": "+log.Error)
	}
	others := t.OtherFiles
	if t.Logs.FailedAtStart > 0 {
		others = append(others, "the driver's log of "+human.Count(t.Logs.FailedAtStart, "run")+" that died before writing one (`"+t.failedAtStart[0].command()+"`)")
	}
	switch {
	case lines != nil:
	case len(others) > 0:
		lines = []string{"no Spark event log was found, only " + human.List(others, 3), "Name the folder that spark.eventLog.dir names"}
	default:
		lines = []string{"no Spark event log was found: there is nothing there", "Applications write one only with spark.eventLog.enabled=true"}
	}
	return errors.New(strings.Join(lines, "\n"))
}
