package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

// Selection picks a part of an application. Its fields narrow one another; the zero Selection picks everything.
type Selection struct {
	// Since is an instant. Recent is the same as a time before the log's last event.
	Since  time.Time
	Recent time.Duration
	// Queries are ids, or text in a description or a stream's name. Any of them may match, as may any of the Tags.
	Queries, Tags []string
	// Users are those of Spark Connect, of whom any may match.
	Users []string
	// Last keeps only so many of the entries that did work.
	Last int
}

// Retention tells a reader what the selection needs kept apart.
func (s Selection) Retention() evidence.Retention {
	w := evidence.Retention{Recent: evidence.Millis(s.Recent.Milliseconds()), Last: s.Last, Queries: slices.Clone(s.Queries), Tags: slices.Clone(s.Tags)}
	if !s.Since.IsZero() {
		w.Since = evidence.Millis(s.Since.UnixMilli())
	}
	return w
}

// Part is the selected work.
type Part struct {
	// Selected is false where the part is the whole application. Scope then is empty.
	Selected bool
	Scope    string
	Entries  []*Entry
	Stages   []*Stage
	// Unmatched are the flags, as --query "totals", that match nothing though others do.
	Unmatched []string
	// AllStages are those of the whole application.
	AllStages []*Stage
	// all are the entries from which these were picked.
	all []*Entry
	// unplaced are those that began during a platform's run, and that are not known to be its own or another's.
	unplaced []*Entry
	// submitted says that some stage was due to run. A job over no partitions has none.
	submitted bool
	windows   evidence.Intervals
	since     evidence.Millis
	// from is the earliest time at which work could have been selected, and closed says that no later work could be.
	from   evidence.Millis
	closed bool
	// fromEnd says that it is counted back from the last event.
	fromEnd bool
	// untilEnd says that it is all that happened from some time on.
	untilEnd bool
}

// Windows are the times that were selected, in order.
func (p *Part) Windows() evidence.Intervals { return p.windows }

func (p *Part) anyStage(is func(*Stage) bool) bool { return slices.ContainsFunc(p.Stages, is) }

// StagesOf returns the part's stages of one class.
func (p *Part) StagesOf(class Class) []*Stage {
	return slices.DeleteFunc(slices.Clone(p.Stages), func(s *Stage) bool { return s.Class != class })
}

func (s Selection) apply(app *evidence.App, stages []*Stage) (Part, error) {
	part := Part{Scope: s.String(), AllStages: stages}
	run := sharingRun(app)
	if run != nil {
		part.Scope = strings.TrimSpace(run.Name + " " + part.Scope)
	}
	part.Selected = part.Scope != ""
	if part.Selected && !app.HasEvents {
		return s.ofTextLogs(app, part)
	}
	since := s.Retention().Since
	if s.Recent > 0 {
		since = app.LastEvent - s.Retention().Recent
	}
	if since > app.LastEvent {
		last := time.UnixMilli(int64(app.LastEvent)).In(s.Since.Location())
		return part, fmt.Errorf("--since is after the log's last event, which was at %s", last.Format(time.RFC3339))
	}
	if run != nil {
		part.Entries, part.unplaced = entriesOfRun(app, stages, since)
	} else {
		part.Entries = work{queries: app.Queries, jobs: app.Jobs, stages: stages}.entries(app, since)
	}
	part.windows = evidence.Intervals{{From: since, To: app.LastEvent}}
	part.since = since
	part.from = since
	part.fromEnd = s.Last > 0 || s.Recent > 0
	part.all = part.Entries
	part.untilEnd = len(s.Queries)+len(s.Tags)+len(s.Users)+s.Last == 0 && run == nil
	if !part.untilEnd {
		if err := s.narrow(&part, run); err != nil {
			return part, err
		}
	}
	if part.untilEnd {
		part.Stages = slices.Grow(part.Stages, len(stages))
	}
	for _, e := range part.Entries {
		part.Stages = append(part.Stages, e.Stages...)
		part.submitted = part.submitted || len(e.Stages) > 0 ||
			slices.ContainsFunc(e.Jobs, func(job *evidence.Job) bool { return len(job.Pending) > 0 })
	}
	slices.SortFunc(part.Stages, func(a, b *Stage) int { return a.ID - b.ID })
	return part, nil
}

// narrow keeps the entries that the selection names, and their times. The run may be nil.
func (s Selection) narrow(part *Part, run *evidence.SubmittedWork) (err error) {
	lastEvent := part.windows[0].To
	part.Unmatched = s.unmatched(part.Entries)
	// That a run has no work on record is a result, and no mistake of the user's.
	if run == nil || len(part.Entries) > 0 {
		if part.Entries, err = s.pick(part.Entries); err != nil {
			return err
		}
	}
	var windows evidence.Intervals
	for _, e := range part.Entries {
		for start, end := range e.Merged.Times(e.Start, e.End) {
			if end >= part.since {
				windows = append(windows, evidence.Interval{From: max(start, part.since), To: end})
			}
		}
	}
	part.windows = windows.Union()
	if part.closed = s.namesOnlyIDs(part.Entries); part.closed || s.Last > 0 && len(part.Entries) == s.Last {
		part.from = max(part.since, part.Entries[0].Start)
	}
	if run != nil && len(run.Times) > 0 {
		part.from = max(part.from, run.Times[0].From)
	}
	if len(part.windows) == 0 {
		at := min(part.from, lastEvent)
		part.windows = evidence.Intervals{{From: at, To: at}}
	}
	part.Scope += ": " + cmp.Or(NameEntries(part.Entries, 3), "no query or job")
	return nil
}

func (s Selection) pick(all []*Entry) ([]*Entry, error) {
	picked := slices.DeleteFunc(slices.Clone(all), func(e *Entry) bool {
		return len(s.Queries) > 0 && !slices.ContainsFunc(s.Queries, e.isNamed) ||
			len(s.Tags) > 0 && !slices.ContainsFunc(s.Tags, func(tag string) bool { return slices.Contains(e.Tags, tag) }) ||
			len(s.Users) > 0 && !slices.Contains(s.Users, e.User) ||
			s.Last > 0 && !e.didWork()
	})
	if s.Last > 0 {
		picked = picked[max(len(picked)-s.Last, 0):]
	}
	if len(picked) > 0 {
		return picked, nil
	}
	if users := usersOf(all); len(s.Users) > 0 && len(users) == 0 {
		return nil, fmt.Errorf("nothing matches %s: no work came from a user of Spark Connect", s)
	} else if len(s.Users) > 0 && !slices.ContainsFunc(s.Users, func(user string) bool { return slices.Contains(users, user) }) {
		return nil, fmt.Errorf("nothing matches %s; the users are %s", s, human.List(users, 20))
	}
	if len(s.Tags) > 0 {
		var tags []string
		for _, e := range all {
			tags = append(tags, e.Tags...)
		}
		slices.Sort(tags)
		if len(tags) == 0 {
			return nil, fmt.Errorf("nothing matches %s: no work has a tag or a job group", s)
		}
		return nil, fmt.Errorf("nothing matches %s; the tags are %s", s, human.List(slices.Compact(tags), 20))
	}
	latest := slices.DeleteFunc(slices.Clone(all), func(e *Entry) bool { return !e.didWork() })
	slices.Reverse(latest)
	if len(latest) == 0 {
		return nil, fmt.Errorf("nothing matches %s: no query or job ran", s)
	}
	return nil, fmt.Errorf("nothing matches %s; the latest are %s", s, NameEntries(latest, 8))
}

func (s Selection) unmatched(all []*Entry) []string {
	var flags []string
	for _, name := range s.Queries {
		if !slices.ContainsFunc(all, func(e *Entry) bool { return e.isNamed(name) }) {
			flags = append(flags, Selection{Queries: []string{name}}.String())
		}
	}
	for _, tag := range s.Tags {
		if !slices.ContainsFunc(all, func(e *Entry) bool { return slices.Contains(e.Tags, tag) }) {
			flags = append(flags, Selection{Tags: []string{tag}}.String())
		}
	}
	for _, user := range s.Users {
		if !slices.ContainsFunc(all, func(e *Entry) bool { return e.User == user }) {
			flags = append(flags, Selection{Users: []string{user}}.String())
		}
	}
	return flags
}

func usersOf(entries []*Entry) (users []string) {
	for _, e := range entries {
		if e.User != "" {
			users = append(users, e.User)
		}
	}
	slices.Sort(users)
	return slices.Compact(users)
}

// namesOnlyIDs reports whether the selection is a list of ids, each of a query among the picked. A stream can go on.
func (s Selection) namesOnlyIDs(picked []*Entry) bool {
	return len(s.Queries) > 0 && !slices.ContainsFunc(s.Queries, func(name string) bool {
		_, err := strconv.Atoi(name)
		return err != nil || !slices.ContainsFunc(picked, func(e *Entry) bool { return e.Kind == QueryEntry && e.isNamed(name) })
	})
}

func (e *Entry) isNamed(name string) bool {
	if id, err := strconv.Atoi(name); err == nil {
		return slices.ContainsFunc(e.Queries, func(q *evidence.Query) bool { return q.ID == id })
	}
	return name == e.Stream || strings.Contains(strings.ToLower(e.Searchable()), strings.ToLower(name))
}

// String names the entry as "query 3 (nightly totals)".
func (e *Entry) String() string {
	description := human.Shorten(e.title(), 40)
	// All of a user's requests have one description.
	if evidence.IsConnectRequest(e.WithLiterals) && len(e.Tags) > 0 {
		description += " #" + human.Shorten(strings.Join(e.Tags, " #"), 40)
	}
	switch {
	case e.Kind == StreamEntry:
		return "stream " + description
	case e.ID < 0:
		return description
	case e.Runs() > 1:
		return fmt.Sprintf("%s %d (%s)", e.Kind, e.ID, strings.TrimPrefix(description+", "+human.Count(e.Runs(), "run"), ", "))
	case description == "":
		return fmt.Sprintf("%s %d", e.Kind, e.ID)
	}
	return fmt.Sprintf("%s %d (%s)", e.Kind, e.ID, description)
}

// NameEntries names the first few entries, and counts the rest.
func NameEntries(entries []*Entry, limit int) string {
	names := make([]string, len(entries))
	for i, e := range entries[:min(limit, len(entries))] {
		names[i] = e.String()
	}
	return human.List(names, limit)
}

// String writes the selection as its flags.
func (s Selection) String() string {
	var flags []string
	if s.Recent > 0 {
		flags = append(flags, "--since "+human.Duration(s.Recent.Milliseconds()))
	} else if !s.Since.IsZero() {
		flags = append(flags, "--since "+s.Since.Format(time.RFC3339))
	}
	for _, query := range s.Queries {
		flags = append(flags, fmt.Sprintf("--query %q", query))
	}
	for _, tag := range s.Tags {
		flags = append(flags, fmt.Sprintf("--tag %q", tag))
	}
	for _, user := range s.Users {
		flags = append(flags, fmt.Sprintf("--user %q", user))
	}
	if s.Last > 0 {
		flags = append(flags, fmt.Sprintf("--last %d", s.Last))
	}
	return strings.Join(flags, " ")
}
