package tui

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/app/watch"
	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

// Plain is the watch for a file or a pipe: a line on each change, until the application or ctx ends. It returns the
// last update.
func Plain(ctx context.Context, w io.Writer, options Options) (last watch.Update, err error) {
	write := func(line string) {
		if !options.UTF8 {
			line = ASCII(line)
		}
		fmt.Fprintln(w, options.Now().Format(time.TimeOnly), line)
	}
	var said string
	var named report.Now
	say := func(u watch.Update) {
		last = u
		if line := statusLine(u, options.Now()); line != said && line != "" {
			said = line
			write(line)
		}
		if u.Report == nil || u.Report.Now == nil {
			return
		}
		// Its times and counts change by the second, and are no news.
		if now := *u.Report.Now; now.Cause != named.Cause || now.Subject != named.Subject {
			named = now
			write("Now  " + now.Text)
		}
	}
	err = watch.Unattended(ctx, options.Source, say)
	if ctx.Err() != nil {
		return last, unreported(last)
	}
	return last, err
}

func statusLine(u watch.Update, now time.Time) string {
	r := u.Report
	if r == nil && u.Waiting == "" {
		return ""
	} else if r == nil {
		return "waiting: " + strings.Join(strings.Fields(u.Waiting), " ")
	}
	parts := []string{string(r.Verdict)}
	if r.Outcome == report.JobFailed {
		parts = append(parts, "the job failed")
	}
	if r.GPUTimeShare != nil && r.Verdict != report.GPUOutsideSQL {
		parts = append(parts, report.PercentRange(r.GPUTimeShare, r.GPUTimeShareMax)+" of task time on the GPU")
	}
	var running []int
	ended := 0
	for _, q := range r.Queries {
		for _, s := range q.Stages {
			ended += s.Runs
			if s.Running {
				running = append(running, s.ID)
				ended--
			}
		}
	}
	parts = append(parts, human.Count(ended, "stage")+" ended")
	if running != nil {
		parts = append(parts, human.IDs("stage", running)+" running")
	}
	var codes []string
	for _, f := range r.Findings {
		codes = append(codes, f.Code)
	}
	slices.Sort(codes)
	if codes != nil {
		parts = append(parts, "findings: "+strings.Join(slices.Compact(codes), ", "))
	}
	if names := stale(u, now); names != nil {
		parts = append(parts, "stale: "+human.List(names, 3))
	}
	name := cmp.Or(r.Application.ID, "the application")
	state := r.Application.State
	if u.Synthetic {
		name = "SYNTHETIC " + name
	}
	if state == report.AppUnknown {
		state = "end not seen"
	}
	return fmt.Sprintf("%s (%s): %s", name, state, strings.Join(parts, "; "))
}
