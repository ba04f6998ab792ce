package fleet

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

// A word is one that may be a run's own in a job's name, though its look does not show that.
type word struct {
	run  int
	text string
}

var (
	words = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\pL\d]+`) })
	// partsOfWork are followed by a number that says which work it is, and not which run.
	partsOfWork = []string{
		"shard", "part", "partition", "bucket", "chunk", "fold", "stage", "step", "phase", "task", "query", "q", "v", "version", "sf",
		"tenant", "customer", "client", "store", "region", "zone", "east", "west", "north", "south", "central",
	}
)

// joinByWork gives one name to jobs such as etl-17 and etl-18, where their runs show that they are one.
func joinByWork(runs []Run, jobs []string) {
	runsOf := map[string][]int{}
	for i, job := range jobs {
		runsOf[job] = append(runsOf[job], i)
	}
	families := map[string][]word{}
	for job, places := range runsOf {
		for name, text := range withOneWordOpen(job) {
			for _, i := range places {
				families[name] = append(families[name], word{run: i, text: text})
			}
		}
	}
	// Of two numbers in a name, the one with the longer series has the last word.
	shorterFirst := func(a, b string) int { return cmp.Or(len(families[a])-len(families[b]), cmp.Compare(a, b)) }
	for _, name := range slices.SortedFunc(maps.Keys(families), shorterFirst) {
		family := families[name]
		slices.SortFunc(family, func(a, b word) int { return a.run - b.run })
		ids := slices.DeleteFunc(slices.Clone(family), func(w word) bool { return !isNumber(w.text) && !looksRandom(w.text) })
		if succeedEachOther(runs, ids, strings.Count(name, Wildcard) > 1) {
			for _, w := range ids {
				jobs[w.run] = name
			}
		}
		for _, w := range family {
			if others := runsOf[name]; others != nil && len(runsOf[jobs[w.run]]) == 1 && isStrayOf(runs[others[len(others)-1]], runs[w.run]) {
				jobs[w.run] = name
			}
		}
	}
}

// withOneWordOpen returns the names that have a Wildcard for one of a name's last words, each with that word.
func withOneWordOpen(name string) map[string]string {
	const mostWords, shortestID = 4, 5
	open := map[string]string{}
	places := words().FindAllStringIndex(name, -1)
	for n := max(len(places)-mostWords, 0); n < len(places); n++ {
		before := name[:places[n][0]]
		text := name[places[n][0]:places[n][1]]
		after := name[places[n][1]:]
		namesPart := n > 0 && slices.Contains(partsOfWork, strings.ToLower(name[places[n-1][0]:places[n-1][1]]))
		isJobID := strings.HasSuffix(before, "job-") && strings.HasPrefix(after, "-run-")
		mayBeID := len(text) >= shortestID && !isNumber(text) || isNumber(text) && !namesPart && !isJobID
		if mayBeID && strings.ContainsFunc(before+after, unicode.IsLetter) {
			open[before+Wildcard+after] = text
		}
	}
	return open
}

func isNumber(text string) bool { return strings.Trim(text, "0123456789") == "" }

// succeedEachOther is true where nearly every run has its own word, and half of them or more follow the one before:
// they start after its end, do like work and, if the word is a number, count on from it. Names that
// have a date or an id besides must differ in that too, or they are the parts of one day's work.
func succeedEachOther(runs []Run, family []word, isDated bool) bool {
	distinct := map[string]bool{}
	for _, w := range family {
		distinct[w.text] = true
	}
	if len(distinct) < 2 || 4*len(distinct) < 3*len(family) {
		return false
	}
	worked := slices.DeleteFunc(slices.Clone(family), func(w word) bool { return len(runs[w.run].Work) == 0 })
	follow := 0
	for n := 1; n < len(worked); n++ {
		before := runs[worked[n-1].run]
		run := runs[worked[n].run]
		isSibling := isDated && lengthOfDifference(run.Name, before.Name) <= len(worked[n].text)
		if !isSibling && run.Start >= before.End && isLikeWork(before, run) && countsOn(worked[n-1].text, worked[n].text) {
			follow++
		}
	}
	return follow > 0 && 2*follow >= len(worked)-1
}

// lengthOfDifference is that of a text without the start and the end that it shares with another.
func lengthOfDifference(text, other string) int {
	for text != "" && other != "" && text[0] == other[0] {
		text = text[1:]
		other = other[1:]
	}
	for text != "" && other != "" && text[len(text)-1] == other[len(other)-1] {
		text = text[:len(text)-1]
		other = other[:len(other)-1]
	}
	return len(text)
}

// countsOn is false of sizes, which grow by leaps.
func countsOn(before, after string) bool {
	if !isNumber(before) || !isNumber(after) {
		return len(before) == len(after)
	}
	a, _ := strconv.Atoi(before)
	b, _ := strconv.Atoi(after)
	return b > a && b-a <= max(1, a/4)
}

func isLikeWork(a, b Run) bool { return a.Work.Similarity(b.Work) >= 0.5 }

// isStrayOf is true of a run whose random id happens not to look like one, given a run whose id does.
func isStrayOf(known, run Run) bool {
	if len(known.Name) != len(run.Name) || !isLikeWork(known, run) {
		return false
	}
	_, slots := parse(known.Name)
	return slices.ContainsFunc(slots, func(s slot) bool { return s.doubtful && s.calendar == nil && !s.isRelease && !isNumber(s.text) })
}
