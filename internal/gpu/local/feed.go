package local

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/gpu"
	"github.com/gpudoctor/gpudoctor/internal/gpu/sample"
)

const sourceName = "this host's GPUs"

// Feed is a gpu.Feed of what Run or RunFor have sampled. It can be fetched while they run.
type Feed struct {
	options Options

	mu    sync.Mutex
	ticks sample.Fold
}

// NewFeed returns a feed for one application or, if its id is not yet known, for any.
func NewFeed(options Options, app string) *Feed {
	return &Feed{options: options, ticks: sample.Fold{Only: app}}
}

// Run samples until the context ends.
func (f *Feed) Run(ctx context.Context) {
	f.sampleWhile(ctx, func(*sample.Tick) bool { return true })
}

// RunFor samples for some time, or until it is plain that the application is not on this host.
func (f *Feed) RunFor(ctx context.Context, left time.Duration) {
	// NVIDIA's driver takes a while to wake its GPUs, and one that hangs must not hold the report up.
	const wakeUp = 10 * time.Second
	ctx, cancel := context.WithTimeout(ctx, left+wakeUp)
	defer cancel()
	// The process of Spark's driver may say only later, by its port, whose it is.
	mayBeOurs := func(p sample.Process) bool { return p.App == f.ticks.Only || p.App == "" && p.Executor != "" }
	f.sampleWhile(ctx, func(t *sample.Tick) bool {
		left -= time.Duration(t.Span) * time.Millisecond
		return left > time.Second/10 && slices.ContainsFunc(t.Processes, mayBeOurs)
	})
}

// sampleWhile gives up at once on a host where there is nothing to sample.
func (f *Feed) sampleWhile(ctx context.Context, goOn func(*sample.Tick) bool) {
	sawGPU := false
	for t := range Ticks(ctx, f.options) {
		f.mu.Lock()
		f.ticks.Add(t, evidence.Origin{Source: sourceName})
		f.mu.Unlock()
		sawGPU = sawGPU || len(t.GPUs) > 0
		if !sawGPU || !goOn(t) {
			return
		}
	}
}

// Interval implements gpu.Feed.
func (*Feed) Interval() time.Duration { return 0 }

// Fetch implements gpu.Feed. It lists no source on a host that has nothing to do with the application, such as a laptop.
func (f *Feed) Fetch(_ context.Context, subject sample.Subject) (gpu.Result, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if uses := f.ticks.Uses(subject); len(uses) > 0 {
		result := gpu.NewResult(sourceName, uses)
		result.NoteGaps(&f.ticks)
		return result, nil
	}
	// What the library's loader said, in brackets, is for `gpudoctor node`.
	switch problem, _, _ := strings.Cut(f.ticks.Problem, " ("); {
	case f.ticks.Ticks == 0:
		return gpu.Result{Lacking: "on this host the NVIDIA driver has not answered"}, nil
	case problem != "":
		return gpu.Result{Lacking: "on this host " + problem}, nil
	}
	return gpu.Result{Lacking: "no process of the application was found on this host"}, nil
}
