package program

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// A session is a table as it was when Spark started with it, and what was set afterwards.
type session struct {
	table
	changes []change
}

// A change is a setting made on a running session.
type change struct {
	pair
	// isFromStart says that it is sure to be made, and before any work.
	isFromStart bool
}

func (r *reader) start(t *table) value {
	s := &session{table: *t}
	s.path = r.path().with(t.path)
	r.steps -= copyCost * len(t.pairs)
	r.sessions = append(r.sessions, s)
	r.worked = false
	t.uses++
	return value{kind: sessionValue}
}

func (r *reader) change(key, v value, line int, form Form) {
	c := change{pair: r.newPair(key, v, line, form)}
	c.isChange = true
	c.isFromStart = !r.worked && len(r.branches) == 0
	r.steps -= copyCost
	switch {
	case !key.isLiteral() || !c.isSparks():
	case len(r.sessions) > 0:
		last := r.sessions[len(r.sessions)-1]
		last.changes = append(last.changes, c)
	default:
		r.changes = append(r.changes, c)
	}
}

// sentence tells a dictionary that describes settings from one that makes them.
var sentence = lazy.Regexp(`^\pL+(?: [\pL,']+){2}`)

// escapes reports whether a table has settings that go somewhere out of sight, such as to another module.
func (t *table) escapes() bool {
	describes := func(p pair) bool {
		return p.isSparks() && p.key != "spark.app.name" && sentence().MatchString(p.value.text)
	}
	return t.uses == 0 && slices.ContainsFunc(t.pairs, pair.isSparks) && (t.isConf || !slices.ContainsFunc(t.pairs, describes))
}

func (r *reader) jobs() (jobs []Job) {
	sessions := r.sessions
	for _, t := range r.tables {
		if t.escapes() {
			sessions = append(sessions, &session{table: *t})
		}
	}
	slices.SortStableFunc(sessions, func(a, b *session) int { return a.line - b.line })
	// A notebook is often handed its session.
	if r.changes != nil {
		if len(sessions) != 1 {
			sessions = append(sessions, &session{table: table{line: r.changes[0].line}})
		}
		last := sessions[len(sessions)-1]
		last.changes = append(r.changes, last.changes...)
	}
	switched := switchedKeys(sessions)
	seen := map[string]bool{}
	for _, s := range sessions {
		for _, way := range s.branchPaths() {
			if r.steps -= copyCost * (len(s.pairs) + len(s.changes)); r.steps < 0 {
				return nil
			}
			job := s.job(way, switched)
			identity := fmt.Sprint(job.Settings, job.Late)
			if len(job.Settings)+len(job.Late) > 0 && !seen[identity] {
				seen[identity] = true
				jobs = append(jobs, job)
			}
		}
	}
	return jobs
}

// switchedKeys returns those of the plugin's switches that the program turns while it works, as it does to time a query
// on both the CPU and the GPU. None of their values is that of the whole job.
func switchedKeys(sessions []*session) map[string]bool {
	switched := map[string]bool{}
	for _, s := range sessions {
		// Work that is out of sight, as in another module, shows only by a second value.
		earlier := map[string]string{}
		for _, c := range s.changes {
			value, wasSet := earlier[c.key]
			earlier[c.key] = c.value.String()
			if (c.key == evidence.KeyEnabled || c.key == evidence.KeyMode) && (!c.isFromStart || wasSet && value != earlier[c.key]) {
				switched[c.key] = true
			}
		}
	}
	return switched
}

// maxWays bounds the jobs that one session makes. Past it, all that its branches set is unknown.
const maxWays = 8

// branchPaths returns the paths through the innermost branches that set something.
func (s *session) branchPaths() []path {
	ways := []path{s.path}
	for _, p := range s.pairs {
		if !p.isSparks() || !p.value.isLiteral() || s.path.excludes(p.path) {
			continue
		}
		way := s.path.with(p.path)
		if !slices.ContainsFunc(ways, func(known path) bool { return known.contains(way) }) {
			ways = append(slices.DeleteFunc(ways, way.contains), way)
		}
		if len(ways) > maxWays {
			return []path{s.path}
		}
	}
	return ways
}

func (p pair) setting() Setting {
	form := p.form
	key, hasPrefix := strings.CutPrefix(p.key, clusterPrefix)
	if hasPrefix {
		form.Before += clusterPrefix
	}
	return Setting{Key: key, Value: p.value.String(), Line: p.line, Form: form, IsChange: p.isChange}
}

func (s *session) job(way path, switched map[string]bool) Job {
	job := Job{Line: s.lineOf(way), ComputedKeys: s.computedKeys}
	var keys []string
	values := map[string][]pair{}
	set := func(p pair) {
		earlier, found := values[p.key]
		if !found {
			keys = append(keys, p.key)
		}
		if switched[p.key] {
			p.value = value{}
		}
		if found && !isAccidentalOverride(earlier[len(earlier)-1], p) {
			earlier = nil
		}
		values[p.key] = append(earlier, p)
	}
	for _, p := range s.pairs {
		if !p.isSparks() || way.excludes(p.path) || p.isDefault && values[p.key] != nil {
			continue
		}
		if !way.contains(p.path) || p.value.fromConstant && way.isOnConstant() {
			p.value = value{}
		}
		set(p)
	}
	for _, c := range s.changes {
		earlier := values[c.key]
		switch {
		case way.excludes(c.path):
		case !spark.IsReadAtStart(c.key):
			set(c.pair)
		case earlier == nil || earlier[len(earlier)-1].value.String() != c.value.String():
			job.Late = append(job.Late, c.setting())
		}
	}
	for _, key := range keys {
		for _, p := range values[key] {
			job.Settings = append(job.Settings, p.setting())
		}
	}
	return job
}

// lineOf names each way of several by the branch that is its own.
func (s *session) lineOf(way path) int {
	isOwn := func(p pair) bool { return way.contains(p.path) && s.path.with(p.path).contains(way) }
	if i := slices.IndexFunc(s.pairs, isOwn); i >= 0 && !s.path.contains(way) {
		return s.pairs[i].line
	}
	return s.line
}

// isAccidentalOverride reports whether a key's second value is one that its author is unlikely to have meant as an override.
func isAccidentalOverride(first, second pair) bool {
	return first.run == second.run && first.run.table != nil && slices.Equal(first.path, second.path) &&
		first.value.isLiteral() && second.value.isLiteral()
}
