package tui

import (
	"slices"
	"strings"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/app/watch"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
)

// sourcesShown bounds the work of a frame: a folder can hold the logs of a thousand executors.
const sourcesShown = 200

// stale lists the sources that have stopped answering.
func stale(u watch.Update, now time.Time) (names []string) {
	for _, p := range u.Health {
		if p.Stale(now) && !u.Final {
			names = append(names, evidence.Origin{Source: p.Name}.Short())
		}
	}
	return names
}

func (v *view) isTroubled(p evidence.SourceHealth) bool {
	return p.Stale(v.now) || p.Status == evidence.Failed
}

// foldedSources is one line, unless a source is in trouble.
func (v *view) foldedSources(width int) panel {
	if slices.ContainsFunc(v.Health, v.isTroubled) {
		s := v.sources(width)
		s.minHeight = 1
		return s
	}
	var states []string
	for _, p := range v.Health[:min(len(v.Health), sourcesShown)] {
		state, _ := v.sourceHealth(p)
		if state += " " + v.dim(string(p.Kind)); !slices.Contains(states, state) {
			states = append(states, state)
		}
	}
	var s panel
	if states != nil {
		s.add(fit(v.heading("Sources")+" "+strings.Join(states, "  "), width))
	}
	return s
}

func (v *view) sources(width int) panel {
	troubledFirst := slices.Concat(
		slices.DeleteFunc(slices.Clone(v.Health), func(p evidence.SourceHealth) bool { return !v.isTroubled(p) }),
		slices.DeleteFunc(slices.Clone(v.Health), v.isTroubled))
	s := panel{title: "Sources", minHeight: 2}
	for _, p := range firstOf(&s, troubledFirst, sourcesShown) {
		state, ago := v.sourceHealth(p)
		name := "  " + fit(state, 11) + v.dim(fit(string(p.Kind), 16)) + evidence.Origin{Source: p.Name}.Short()
		notes := strings.Join(p.Notes, "; ")
		it := item{brief: leftAndRight(name, v.dim(ago), width)}
		it.full = []string{it.brief}
		if notes != "" {
			it.full = append(it.full, wrap(spaces(13), notes, v.dim, width)...)
		}
		if v.isTroubled(p) {
			it.brief = leftAndRight(name+v.dim(" "+notes), v.dim(ago), width)
		}
		s.items = append(s.items, it)
	}
	return s
}

// sourceHealth words a source's state and its age.
func (v *view) sourceHealth(p evidence.SourceHealth) (state, ago string) {
	if !p.Heard.IsZero() && !v.Final {
		ago = age(v.now.Sub(p.Heard)) + " ago"
	}
	switch {
	case p.Stale(v.now) && !v.Final:
		return v.warning("! stale"), ago
	case p.Status == evidence.Failed:
		return v.bad("✗ failed"), ago
	case p.Status == evidence.Skipped:
		return v.dim("○ skipped"), ""
	case !p.Heard.IsZero() && !v.Final && (!p.Due.IsZero() || p.Kind == evidence.GPUSamples):
		return v.good("●") + " live", ago
	case p.Status == evidence.Partial:
		return v.warning("~") + " partial", ago
	}
	return v.good("✓") + " read", ago
}
