package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/collect"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/human"
	"github.com/gpudoctor/gpudoctor/internal/live"
	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/verdict"
)

// Plain is the watch for a file or a pipe: a line on each change, until the application or ctx ends. It returns the
// last update. As nobody can choose, it takes the only application that runs, or waits for one.
func Plain(ctx context.Context, w io.Writer, options Options) (last live.Update, err error) {
	var said string
	say := func(u live.Update) {
		line := statusLine(u, options.Now())
		if last = u; !options.UTF8 {
			line = ASCII(line)
		}
		if line != said && line != "" {
			said = line
			fmt.Fprintln(w, options.Now().Format(time.TimeOnly), line)
		}
	}
	idle := func(places ...evidence.Source) {
		why := "no application is running"
		for _, place := range places {
			if place.Status == evidence.Failed {
				why += "; " + place.Name + ": " + strings.Join(place.Notes, "; ")
			}
		}
		say(live.Update{Waiting: why})
	}
	for {
		// A folder of logs is no target, but can be listed.
		if err = options.Source.Watch(ctx, "", say); errors.Is(err, collect.ErrNoTarget) {
			var id string
			if id, err = onlyRunning(ctx, options.Source, idle); err == nil {
				err = options.Source.Watch(ctx, id, say)
			}
		}
		if errors.Is(err, collect.ErrNoneRunning) {
			idle()
			select {
			case <-ctx.Done():
			case <-time.After(time.Second):
				continue
			}
		}
		if ctx.Err() != nil {
			return last, unreported(last)
		}
		return last, err
	}
}

// onlyRunning waits until the list has a running application.
func onlyRunning(ctx context.Context, source live.Source, idle func(...evidence.Source)) (id string, err error) {
	listing, stop := context.WithCancel(ctx)
	defer stop()
	ended := source.List(listing, func(l live.Listing) {
		var ids []string
		for _, app := range active(l.Apps) {
			ids = append(ids, app.ID)
		}
		switch {
		case len(l.Places) == 0:
			err = collect.ErrNoTarget
		case len(ids) == 1:
			id = ids[0]
		case len(ids) > 1:
			err = fmt.Errorf("%d applications are running; add the id of one to the command: %s", len(ids), human.List(ids, 10))
		default:
			idle(l.Places...)
			return
		}
		stop()
	})
	if id != "" {
		return id, nil
	}
	return "", cmp.Or(err, ended)
}

func statusLine(u live.Update, now time.Time) string {
	r := u.Report
	if r == nil && u.Waiting == "" {
		return ""
	} else if r == nil {
		return "waiting: " + strings.Join(strings.Fields(u.Waiting), " ")
	}
	parts := []string{string(r.Verdict)}
	if r.GPUTimeShare != nil && r.Verdict != verdict.GPUOutsideSQL {
		parts = append(parts, percentRange(r.GPUTimeShare, r.GPUTimeShareMax)+" of task time on the GPU")
	}
	var running []int
	ended := 0
	for _, q := range r.Queries {
		for _, s := range q.Stages {
			if ended += s.Runs; s.Running {
				running, ended = append(running, s.ID), ended-1
			}
		}
	}
	if parts = append(parts, human.Count(ended, "stage")+" ended"); running != nil {
		parts = append(parts, human.IDs("stage", running)+" running")
	}
	var codes []string
	for _, f := range r.Findings {
		codes = append(codes, f.Code)
	}
	if slices.Sort(codes); codes != nil {
		parts = append(parts, "findings: "+strings.Join(slices.Compact(codes), ", "))
	}
	if names := stale(u, now); names != nil {
		parts = append(parts, "stale: "+human.List(names, 3))
	}
	name, state := cmp.Or(r.Application.ID, "the application"), r.Application.State
	if u.Synthetic {
		name = "SYNTHETIC " + name
	}
	if state == report.AppUnknown {
		state = "end not seen"
	}
	return fmt.Sprintf("%s (%s): %s", name, state, strings.Join(parts, "; "))
}
