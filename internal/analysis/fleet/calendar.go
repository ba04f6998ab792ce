package fleet

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A calendar is a kind of word that may be a date, though its look does not show that: "mon" can be a monitor, and
// "01-16" the first part of sixteen.
type calendar struct {
	pattern string
	// isAt reports whether the word can stand for a day. It is nil for one with a year, of which only the work is in
	// doubt: q1-2026 can be a query. cycle has the words' starts in their order, or is nil.
	isAt  func(word string, day time.Time) bool
	cycle []string
	// lag is for how many days a run may be named for a day that has passed.
	lag int
}

var calendars = []*calendar{
	{
		pattern: weekdayName,
		isAt:    func(word string, day time.Time) bool { return strings.EqualFold(word[:3], day.Weekday().String()[:3]) },
		cycle:   strings.Fields("mon tue wed thu fri sat sun"),
		lag:     1,
	},
	{
		pattern: monthName,
		isAt:    func(word string, day time.Time) bool { return strings.EqualFold(word[:3], day.Month().String()[:3]) },
		cycle:   strings.Fields("jan feb mar apr may jun jul aug sep oct nov dec"),
		lag:     31,
	},
	{pattern: `(?:` + month + `[-_./]|` + period + `[-_./ ]?)` + year + `|` + year + `[-_. ]?` + period},
	{pattern: `\d\d[-_./]\d\d|\d\d?/\d\d?`, isAt: isMonthAndDay, lag: 1},
	{pattern: `w\d\d?`, isAt: isWeek, lag: 7},
}

func calendarForms() (forms []form) {
	for _, c := range calendars {
		end := endOfWord
		if c.cycle == nil {
			end = endOfNumbers
		}
		forms = append(forms, form{pattern: regexp.MustCompile(`^(?i:(` + c.pattern + `))` + end), slot: slot{doubtful: true, calendar: c}})
	}
	return forms
}

func isMonthAndDay(word string, day time.Time) bool {
	at := strings.IndexAny(word, "-_./")
	first, _ := strconv.Atoi(word[:at])
	second, _ := strconv.Atoi(word[at+1:])
	return first == int(day.Month()) && second == day.Day() || first == day.Day() && second == int(day.Month())
}

func isWeek(word string, day time.Time) bool {
	number, _ := strconv.Atoi(word[1:])
	_, week := day.ISOWeek()
	return number == week
}

// agrees allows for any time zone.
func (c *calendar) agrees(word string, run Run) bool {
	const ahead = 14 * time.Hour
	if c.isAt == nil {
		return true
	}
	latest := time.UnixMilli(int64(run.Start)).UTC().Add(ahead)
	for back := range c.lag + 2 {
		if c.isAt(word, latest.AddDate(0, 0, -back)) {
			return run.Start != 0
		}
	}
	return false
}

// key is the same for a word's spellings.
func (c *calendar) key(word string) string {
	if c.cycle == nil {
		return word
	}
	return strings.ToLower(word[:3])
}

// datesAmong returns the runs whose words are dates. Jobs that do other work on their day, as a weekly compaction
// does, are not among them.
func (c *calendar) datesAmong(runs []Run, family []word, besideDate bool) []word {
	latest := map[string]Run{}
	var keys []string
	for _, w := range family {
		key := c.key(w.text)
		if _, seen := latest[key]; !seen {
			keys = append(keys, key)
		}
		if run := runs[w.run]; len(run.Work) > 0 || len(latest[key].Work) == 0 {
			latest[key] = run
		}
	}
	var alike []string
	for _, key := range keys[max(len(keys)-12, 0):] {
		isUnlike := func(other string) bool { return IsOtherWork(latest[key], latest[other]) }
		if found := slices.DeleteFunc(slices.Clone(keys), isUnlike); len(latest[key].Work) > 0 && len(found) > len(alike) {
			alike = found
		}
	}
	if alike == nil {
		alike = keys
	}
	family = slices.DeleteFunc(family, func(w word) bool { return !slices.Contains(alike, c.key(w.text)) })
	agreeing := 0
	for _, w := range family {
		if c.agrees(w.text, runs[w.run]) {
			agreeing++
		}
	}
	isSeries := c.cycle != nil && len(alike) > 1 && (besideDate || len(alike) > 2 || c.areNeighbours(alike[0], alike[1]))
	if isSeries || len(alike) > 1 && 4*agreeing >= 3*len(family) {
		return family
	}
	return nil
}

func (c *calendar) areNeighbours(first, second string) bool {
	return c.cycle[(slices.Index(c.cycle, first)+1)%len(c.cycle)] == second
}

// IsOtherWork reports whether two runs are seen to work on other columns.
func IsOtherWork(a, b Run) bool { return len(a.Work) > 0 && len(b.Work) > 0 && !isLikeWork(a, b) }
