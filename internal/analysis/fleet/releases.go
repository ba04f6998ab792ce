package fleet

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// release is a number such as 1.4.2 or v2.3. A bare v2 names another program, and 0.5 is as often a fraction.
const release = `(?:v\d+(?:\.\d+){1,3}|\d+(?:\.\d+){2,3})(?:[-.]?(?:snapshot|(?:rc|alpha|beta|dev)\.?\d*))?`

var anyRelease = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)` + release) })

// ReleasesIn returns those that a run's name has where its job's name has a Wildcard, or "".
func ReleasesIn(run, job string) string {
	if !anyRelease().MatchString(run) {
		return ""
	}
	var found []string
	_, slots := parse(run)
	for _, s := range slots {
		if s.isRelease && !strings.Contains(job, s.text) {
			found = append(found, s.text)
		}
	}
	return strings.Join(found, " ")
}

// releasesAmong returns the runs whose releases are those of one program: each gave way to the next, which did like
// work. Releases that run side by side are jobs of their own.
func releasesAmong(runs []Run, family []word) []word {
	var values []slot
	for _, w := range family {
		values = append(values, slot{text: w.text})
	}
	if tellsJobsApart(values) {
		return nil
	}
	// A run that failed early shows no work, and the latest releases matter most.
	first := 0
	var later *word
	for n, w := range slices.Backward(family) {
		if len(runs[w.run].Work) == 0 {
			continue
		}
		if later != nil && later.text != w.text && (!isLikeWork(runs[w.run], runs[later.run]) || runs[later.run].Start < runs[w.run].End) {
			first = n + 1 + slices.IndexFunc(family[n+1:], func(next word) bool { return next.text != w.text })
			break
		}
		later = &w
	}
	family = family[first:]
	if later == nil || !slices.ContainsFunc(family, func(w word) bool { return w.text != family[0].text }) {
		return nil
	}
	return family
}
