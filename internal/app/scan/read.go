package scan

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/gpudoctor/gpudoctor/internal/collect"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/httpclient"
	"github.com/gpudoctor/gpudoctor/internal/storage/cache"
)

// clockSlack allows for a store whose clock, or whose idea of the time zone, is not the driver's.
const clockSlack = 24 * time.Hour

// waitersPerJob is how many items that mostly wait for a server are read in the place of one other.
const waitersPerJob = 4

// reader gets each item's summaries from the cache, or else from its files.
type reader struct {
	fleet   *collect.Fleet
	options Options
	// Many items are fetched ahead, which takes only waiting. Few are read, which takes a core and memory.
	fetching, reading *semaphore.Weighted
}

func readAll(ctx context.Context, fleet *collect.Fleet, options Options) ([]Summary, error) {
	r := reader{
		fleet:    fleet,
		options:  options,
		fetching: semaphore.NewWeighted(httpclient.ParallelToStore),
		reading:  semaphore.NewWeighted(int64(options.Jobs) * waitersPerJob),
	}
	workers := options.Jobs + httpclient.ParallelToStore
	items := slices.DeleteFunc(fleet.Items, func(item collect.Item) bool { return cache.IsOwnFile(item.Name) })
	owners, err := inParallel(ctx, items, workers, r.ownerOf)
	if err != nil {
		return nil, err
	}
	items = collect.PairDriverLogs(items, owners)
	progress := cmp.Or(options.Progress, &Progress{})
	progress.Total.Store(int64(len(items)))
	// With the largest first, the cores finish together.
	slices.SortStableFunc(items, func(a, b collect.Item) int { return cmp.Compare(b.Size, a.Size) })
	summaries, err := inParallel(ctx, items, workers, func(ctx context.Context, item collect.Item) []Summary {
		defer progress.Done.Add(1)
		return r.summariesOf(ctx, item)
	})
	return slices.Concat(summaries...), err
}

func (r reader) ownerOf(ctx context.Context, item collect.Item) collect.Owner {
	owner, known := item.KnownOwner()
	if known {
		return owner
	}
	key := cacheKey("owner", item)
	if r.options.Cache.Get(key, &owner) {
		return owner
	}
	var err error
	isRepeatable := r.withFetched(ctx, item, func(item collect.Item) { owner, err = item.ReadOwner(ctx) })
	if isRepeatable && err == nil {
		r.options.Cache.Put(key, owner)
	}
	return owner
}

func (r reader) summariesOf(ctx context.Context, item collect.Item) (summaries []Summary) {
	if !item.Until.IsZero() && item.Until.Before(r.options.Since.Add(-clockSlack)) {
		return []Summary{{Kind: Unopened}}
	}
	if item.NeedsLocating() {
		if r.fetching.Acquire(ctx, 1) != nil {
			return nil
		}
		item = r.fleet.Locate(ctx, item)
		r.fetching.Release(1)
	}
	what := "summaries"
	if r.options.GPUOnly {
		what = "summaries of GPU jobs"
	}
	key := cacheKey(what, item)
	if r.options.Cache.Get(key, &summaries) && r.allServe(summaries) {
		return summaries
	}
	isRepeatable := r.withFetched(ctx, item, func(item collect.Item) { summaries = Summarize(ctx, r.fleet, item, r.options) })
	if isRepeatable && r.allServe(summaries) {
		r.options.Cache.Put(key, summaries)
	}
	return summaries
}

func (r reader) allServe(summaries []Summary) bool {
	return !slices.ContainsFunc(summaries, func(s Summary) bool { return !s.Serves(r.options) })
}

// cacheKey is "" for an item that cannot be cached.
func cacheKey(what string, item collect.Item) string {
	fingerprint := item.Fingerprint()
	if fingerprint == "" {
		return ""
	}
	return what + "\n" + fingerprint
}

// withFetched calls read in its turn. It reports whether the same would come of that another time.
func (r reader) withFetched(ctx context.Context, item collect.Item, read func(collect.Item)) (isRepeatable bool) {
	load := int64(item.FetchLoad())
	if r.fetching.Acquire(ctx, load) != nil {
		return false
	}
	fetched := r.fleet.Fetch(ctx, item, r.options.skip())
	defer fetched.Close()
	share := int64(waitersPerJob)
	if fetched.StillWaits() {
		share = 1
	}
	err := r.reading.Acquire(ctx, share)
	r.fetching.Release(load)
	if err != nil {
		return false
	}
	defer r.reading.Release(share)
	read(fetched.Item)
	return fetched.IsRepeatable() && ctx.Err() == nil
}

// skip is nil where every log is read whole.
func (o Options) skip() func(start *evidence.App) bool {
	if o.GPUOnly {
		return cannotHoldGPU
	}
	return nil
}

// inParallel returns the results in the order of the items.
func inParallel[T any](ctx context.Context, items []collect.Item, workers int, read func(context.Context, collect.Item) T) ([]T, error) {
	results := make([]T, len(items))
	var group errgroup.Group
	// A goroutine for each item would spend more on growing its stack than on reading from the cache.
	var taken atomic.Int64
	for range min(workers, len(items)) {
		group.Go(func() error {
			for i := taken.Add(1) - 1; i < int64(len(items)) && ctx.Err() == nil; i = taken.Add(1) - 1 {
				results[i] = read(ctx, items[i])
			}
			return ctx.Err()
		})
	}
	return results, group.Wait()
}
