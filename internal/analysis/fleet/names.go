// Package fleet compares the runs of many applications: which belong to one recurring job, at which run a measure of a
// job moved for good, and what was different about that run.
package fleet

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/spark"
)

// Wildcard stands for a date or an id in a job's name.
const Wildcard = "*"

// Patterns of the parts of a date.
const (
	year        = `(?:19[7-9]|20[0-9])\d`
	month       = `(?:0[1-9]|1[0-2])`
	day         = `(?:0[1-9]|[12]\d|3[01])`
	monthName   = `(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)`
	weekdayName = `(?:(?:mon|fri|sun)(?:day)?|tue(?:s|sday)?|wed(?:nesday)?|thu(?:rs?|rsday)?|sat(?:urday)?)`
	weekday     = `(?:` + weekdayName + `,?[ _-])?`
	zone        = `(?:z| ?[+-]\d\d:?\d\d| ?[ap]m| (?:utc|gmt|[cew]et|[a-z]{1,2}[sd]t))?`
	clock       = `(?:(?:[01]\d|2[0-3])(?:[-:_.h]?[0-5]\d){0,2}|\d(?::[0-5]\d){1,2}|\d ?[ap]m)(?:[.,]\d{1,9}|\d{3})?` + zone
	dayNumber   = `\d\d?(?:st|nd|rd|th)?`
	period      = `(?:w\d\d?|q[1-4]|h[12])`
	atClock     = `(?:[t _:.-]?` + clock + `)?`
)

// endOfWord follows a slot, and endOfNumbers one that could otherwise be the start of a date or of a release.
const (
	endOfWord    = `(?:[^\pL\d]|$)`
	endOfNumbers = `(?:$|[^\pL\d](?:\D|$))`
)

// A slot is a part of a name that may change from run to run.
type slot struct {
	// text is that of an id, and empty for a date, which never tells two jobs apart.
	text string
	// doubtful says that it may as well be a size or a model's name.
	doubtful bool
	// calendar is nil, and isRelease false, but for what only the runs can show to be a date or one program's release.
	calendar  *calendar
	isRelease bool
}

// A form is one way of writing a date or an id. What its pattern captures is the slot, and the rest only shows it.
type form struct {
	pattern *regexp.Regexp
	isDate  bool
	// slot has no text yet.
	slot
	// fits, unless nil, must be true of the slot too.
	fits func(string) bool
}

// forms are tried in turn at the start of each word. They are compiled on first use, which spares other commands the time.
var forms = sync.OnceValue(func() []form {
	whole := func(pattern string) *regexp.Regexp { return regexp.MustCompile(`^(?i:` + pattern + `)` + endOfWord) }
	date := func(pattern string) form { return form{pattern: whole(`(` + pattern + `)`), isDate: true} }
	dates := []form{
		// Airflow's id of a run says what started it. That of a manual one can end in eight random characters.
		date(`(?:scheduled|manual|backfill|(?:data|as)set_triggered)__` + year + `-\d\d-\d\d` + atClock + `(?:_[a-z\d]{8})?`),
		date(year + `(?:[-_./]\d\d?[-_./]\d\d?| ` + month + ` ` + day + `|[年년] ?\d\d?[月월](?: ?\d\d?[日일])?)` + atClock),
		date(year + month + day + atClock),
		date(`\d\d?[-_./]\d\d?[-_./]` + year + atClock),
		date(weekday + monthName + `[ _-]? ?` + dayNumber + `,?[ _-](?:` + clock + ` )?` + year + atClock),
		date(weekday + `(?:` + dayNumber + `(?:[ _.-]?|\. | of ))?` + monthName + `(?:,?[ _.-]?` + year + `|'\d\d)` + atClock),
		date(weekday + `(?:` + dayNumber + `(?:[ _-]?| of )` + monthName + `(?:[ _-]?\d\d)?|` + monthName + `[ _-]?` + dayNumber + `)` + atClock),
		date(year + `(?:[-_./]?(?:` + month + `|w\d\d?|q[1-4])|[-_./ ]?` + monthName + `(?:[-_./ ]?\d\d?)?)`),
		date(`fy[ _-]?(?:` + year + `|\d\d)(?:[ _-]?` + period + `)?|` + period + `[ _-]?fy(?:` + year + `|\d\d)|y` + year + `m\d\d?(?:d\d\d?)?`),
		date(`(?:\d\d?/\d\d?/\d\d|` + shortDate("-") + `|` + shortDate("_") + `|` + shortDate(`\.`) + `)` + atClock + `|\d\d?:\d\d(?::\d\d)?(?: ?[ap]m)?|\d\d?[ap]m|\d\dh\d\d`),
		// Seconds since 1970, and the id of a Databricks cluster.
		date(`1\d{9}\.\d+|` + month + day + `-\d{6}-[a-z\d]{8}`),
		{pattern: whole(`(?:year|quarter|month|day|week|wk|hour|hr|minute)[ _=:-]?(\d{1,4})`), isDate: true},
	}
	ids := []form{
		{pattern: whole(`(?:run|id|attempt|try|retry|build|exec|execution|livy-batch)(?:[ _-]?id)?[ _=:#-]*(\d+)`)},
		{pattern: whole(`(\d{6,}|` + year + `)`)},
		{pattern: whole(`([\da-f]{7,})`), fits: func(text string) bool { return len(text) > 7 || strings.ContainsAny(text, "0123456789") }},
		// The ids of EMR's clusters and steps.
		{pattern: regexp.MustCompile(`^([js]-[A-Z\d]{12,})` + endOfWord)},
		{pattern: whole(`(` + release + `)`), slot: slot{doubtful: true, isRelease: true}},
		{pattern: whole(`(\d{4,5})`), slot: slot{doubtful: true}},
		{pattern: whole(`([a-z\d]{5,})`), slot: slot{doubtful: true}, fits: looksRandom},
	}
	// These can start like a date.
	long := form{pattern: whole(`([\da-f]{8}(?:[-_][\da-f]{4}){3}[-_][\da-f]{12}|` + spark.AppIDPattern + `)`)}
	return slices.Concat([]form{long}, dates, calendarForms(), ids)
})

// shortDate has a year of two digits, first or last.
func shortDate(separator string) string {
	return `(?:` + strings.Join([]string{`\d\d`, month, `\d\d`}, separator) + `|` + strings.Join([]string{month, day, `\d\d`}, separator) + `)`
}

// looksRandom is true of text in which digits and letters alternate, and of what Kubernetes adds to a name: five
// characters with no vowel.
func looksRandom(text string) bool {
	turns := 0
	for i := 1; i < len(text); i++ {
		if unicode.IsDigit(rune(text[i])) != unicode.IsDigit(rune(text[i-1])) {
			turns++
		}
	}
	endsInVariant := turns == 2 && !unicode.IsDigit(rune(text[0])) && unicode.IsDigit(rune(text[len(text)-2])) && len(text) < 8
	return turns >= 2 && !endsInVariant || len(text) == 5 && strings.Trim(text, "bcdfghjklmnpqrstvwxz2456789") == ""
}

// slotMark stands for a slot in a skeleton. Names have been made printable, so none has it.
const slotMark = "\x00"

// parse returns a name with a mark in the place of each slot.
func parse(name string) (skeleton string, slots []slot) {
	var text strings.Builder
	done := 0
	before := ' '
	for at, r := range name {
		// A date can follow a word at once, as in etl20260105 and etlMonday.
		startsWord := !unicode.IsLetter(before) && !unicode.IsDigit(before)
		startsPart := unicode.IsDigit(r) && !unicode.IsDigit(before) || unicode.IsUpper(r) && unicode.IsLower(before)
		if at >= done && (startsWord || startsPart) && maySlotStart(name[at:]) {
			if from, to, found := slotAt(name[at:], startsWord, before == '#'); to > 0 {
				text.WriteString(name[done:at+from] + slotMark)
				slots = append(slots, found)
				done = at + to
			}
		}
		before = r
	}
	return text.String() + name[done:], slots
}

// maySlotStart spares most words the patterns: every form has a digit near its start, or is a word of these kinds.
func maySlotStart(text string) bool {
	word := text[:len(text)-len(strings.TrimLeftFunc(text, unicode.IsLetter))]
	if word == "" {
		return text[0] >= '0' && text[0] <= '9'
	}
	if rest := text[len(word):]; rest != "" && rest[0] >= '0' && rest[0] <= '9' {
		return true
	}
	return slotWord().MatchString(word)
}

var slotWord = sync.OnceValue(func() *regexp.Regexp {
	const labels = `year|quarter|month|day|week|wk|hour|hr|minute|fy|(?:run|id|attempt|try|retry|build|exec|execution)(?:id)?|livy|[js]`
	const starts = `scheduled|manual|backfill|dataset|asset|app|application|local|spark`
	return regexp.MustCompile(`^(?i:` + strings.Join([]string{weekdayName, monthName, labels, starts, `[a-f]{7,}|[b-df-hj-np-tv-xz]{5}`}, "|") + `)$`)
})

// slotAt returns where the slot lies that the text starts with. It ends at 0 if there is none.
func slotAt(text string, startsWord, isNumbered bool) (from, to int, found slot) {
	if digits := len(text) - len(strings.TrimLeft(text, "0123456789")); isNumbered && digits > 0 {
		return 0, digits, slot{text: text[:digits]}
	}
	for _, f := range forms() {
		if !startsWord && !f.isDate && (f.calendar == nil || f.calendar.cycle == nil) {
			continue
		}
		m := f.pattern.FindStringSubmatchIndex(text)
		switch {
		case m == nil, f.fits != nil && !f.fits(text[m[2]:m[3]]):
		case f.isDate:
			return m[2], m[3], slot{}
		default:
			found = f.slot
			found.text = text[m[2]:m[3]]
			return m[2], m[3], found
		}
	}
	return 0, 0, slot{}
}

// Run is what tells which job a run is of.
type Run struct {
	Name       string
	Start, End evidence.Millis
	// Work is a sample of what it computes, and empty if it did not get that far.
	Work evidence.Words
}

// JobNames returns the job of each run, given in the order in which they began. Runs whose names differ only in dates
// and ids have the same job, in whose name a Wildcard stands for what differs.
func JobNames(runs []Run) []string {
	jobs := bySlots(runs)
	joinByWork(runs, jobs)
	return jobs
}

func bySlots(all []Run) []string {
	runsOf := map[string][]int{}
	slots := make([][]slot, len(all))
	jobs := make([]string, len(all))
	for i, run := range all {
		var skeleton string
		skeleton, slots[i] = parse(run.Name)
		runsOf[skeleton] = append(runsOf[skeleton], i)
		jobs[i] = run.Name
	}
	for skeleton, runs := range runsOf {
		// A name that is all id says nothing of its job.
		if !strings.ContainsFunc(skeleton, unicode.IsLetter) {
			continue
		}
		between := strings.Split(skeleton, slotMark)
		for _, i := range runs {
			jobs[i] = between[0]
		}
		for place, after := range between[1:] {
			// Databricks names a job's cluster job-ID-run-ID.
			isJobID := strings.HasSuffix(between[place], "job-") && after == "-run-"
			varies := varyingAt(all, slots, runs, place)
			for _, i := range runs {
				if text := slots[i][place].text; text != "" && (isJobID || !varies[i]) {
					jobs[i] += text + after
				} else {
					jobs[i] += Wildcard + after
				}
			}
		}
	}
	return jobs
}

// varyingAt says of some runs with one skeleton whether the slot at a place is the run's own, and no part of its job's name.
func varyingAt(all []Run, slots [][]slot, runs []int, place int) map[int]bool {
	var values []slot
	var others, releases []word
	dated := map[*calendar][]word{}
	besideDate := false
	for _, i := range runs {
		s := slots[i][place]
		w := word{run: i, text: s.text}
		switch {
		case s.calendar != nil:
			dated[s.calendar] = append(dated[s.calendar], w)
			besideDate = besideDate || slices.Contains(slots[i], slot{})
		case s.isRelease:
			releases = append(releases, w)
		default:
			others = append(others, w)
			values = append(values, s)
		}
	}
	if tellsJobsApart(values) {
		others = nil
	}
	others = append(others, releasesAmong(all, releases)...)
	for c, family := range dated {
		others = append(others, c.datesAmong(all, family, besideDate)...)
	}
	varies := make(map[int]bool, len(others))
	for _, w := range others {
		varies[w.run] = true
	}
	return varies
}

// tellsJobsApart reports whether a slot is a part of its jobs' names, as a customer's number is. Its values then take
// turns, whereas that of a run or of a release gives way to the next for good.
func tellsJobsApart(values []slot) bool {
	const fewestDoubtful = 3
	seen := map[string]bool{}
	returns := 0
	allDoubtful := true
	for i, value := range values {
		if value.text != "" && seen[value.text] && values[i-1].text != value.text {
			returns++
		}
		seen[value.text] = true
		allDoubtful = allDoubtful && value.doubtful
	}
	if allDoubtful {
		return len(seen) < fewestDoubtful || 4*len(seen) < 3*len(values)
	}
	// A release that was rolled back returns once, and so does the id of a run that was repeated.
	takeTurns := 4*returns >= len(values) || returns > 2 && returns >= len(seen)
	return takeTurns || len(seen) == 1 && len(values) > 1
}

// Skeleton is the same for all names that can be of one job by their dates, ids and releases.
func Skeleton(name string) string {
	skeleton, _ := parse(name)
	return skeleton
}

// WithoutDates returns a text with a Wildcard for each date and each sure id.
func WithoutDates(text string) string {
	skeleton, slots := parse(text)
	for _, s := range slots {
		if s.doubtful {
			skeleton = strings.Replace(skeleton, slotMark, s.text, 1)
		} else {
			skeleton = strings.Replace(skeleton, slotMark, Wildcard, 1)
		}
	}
	return skeleton
}
