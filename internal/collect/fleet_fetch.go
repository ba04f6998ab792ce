package collect

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gpudoctor/gpudoctor/internal/collect/logfile"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/httpclient"
	"github.com/gpudoctor/gpudoctor/internal/storage/location"
)

const (
	// mostFetched is how many of an item's files are fetched ahead.
	mostFetched = httpclient.ParallelToStore / 4
	// downloadLoad is in requests to a store. A history server has to pack each log that it sends.
	downloadLoad = 4
	// streamLoad is the same for the logs that a platform streams, which are held in memory whole.
	streamLoad = 2
)

// Fingerprint changes with anything that the item is read from. It is "" where a change could go unseen.
func (item Item) Fingerprint() string {
	var text strings.Builder
	switch {
	case item.api != nil && !item.Until.IsZero():
		fmt.Fprintln(&text, item.Name, item.Until.UnixMilli(), item.updated)
	case item.files == nil, item.platform != nil && !item.isInFiles():
		return ""
	case item.platform != nil:
		fmt.Fprintln(&text, item.Name)
		for _, app := range item.located {
			fmt.Fprintln(&text, app.Fingerprint())
		}
	}
	for i, file := range slices.Concat(item.files, item.driverLogs) {
		// HDFS lists a file that is still open with its first size and time.
		mayBeOpen := i < len(item.files) && item.Until.IsZero() && item.platform == nil
		fingerprint := file.Fingerprint()
		if fingerprint == "" || file.Version == "" && mayBeOpen {
			return ""
		}
		text.WriteString(fingerprint)
	}
	return text.String()
}

// FetchLoad is how many requests Fetch makes at once, or the like of that.
func (item Item) FetchLoad() int {
	load := 0
	for _, file := range slices.Concat(item.files, item.driverLogs) {
		if file.IsRemote() {
			load++
		}
	}
	if item.api != nil {
		load += downloadLoad
	}
	for _, app := range item.located {
		if app.Job.Complete != nil {
			load += streamLoad
		}
	}
	return min(load, mostFetched)
}

// Fetched is an item that can be read with little or no waiting for a server, unless it StillWaits.
type Fetched struct {
	Item
	// incidental is set where what was read could differ the next time, though nothing has changed.
	incidental *atomic.Bool
	releases   []func()
}

// IsRepeatable reports, once the item has been read, whether its Fingerprint alone decided what came of that.
func (f *Fetched) IsRepeatable() bool { return !f.incidental.Load() }

// StillWaits reports whether reading it takes a series of requests, of which none could be made ahead.
func (f *Fetched) StillWaits() bool {
	return f.platform != nil && !f.isInFiles() || f.api != nil && f.skipped == nil
}

// Close drops what was fetched.
func (f *Fetched) Close() {
	for _, release := range f.releases {
		release()
	}
}

// Fetch does the waiting that reading an item would begin with, so that it can be done for many while few are read.
// skip is that of Read, and may be nil.
func (f *Fleet) Fetch(ctx context.Context, item Item, skip func(start *evidence.App) bool) *Fetched {
	fetched := &Fetched{Item: item, incidental: new(atomic.Bool)}
	files := slices.Concat(item.files, item.driverLogs)
	releases := make([]func(), len(files))
	var group sync.WaitGroup
	remote := 0
	for i, file := range files {
		if file.IsRemote() && remote < mostFetched && !isPassedOver(file) {
			remote++
			group.Go(func() { files[i], releases[i] = file.Prefetch(ctx) })
		}
	}
	fetched.located = slices.Clone(item.located)
	for i, app := range item.located {
		if app.Job.Complete == nil {
			continue
		}
		job, isRepeatable := app.Job.Complete(ctx)
		fetched.located[i].Job = *job
		if !isRepeatable {
			fetched.incidental.Store(true)
		}
	}
	group.Wait()
	for i, file := range files {
		files[i] = file.Watched(fetched.incidental)
		if releases[i] != nil {
			fetched.releases = append(fetched.releases, releases[i])
		}
	}
	fetched.files = files[:len(item.files):len(item.files)]
	fetched.driverLogs = files[len(item.files):]
	if item.api != nil {
		f.download(ctx, fetched, skip)
	}
	return fetched
}

// download makes files of a history server's log. Where it cannot, Read asks the server as check would.
func (f *Fleet) download(ctx context.Context, item *Fetched, skip func(*evidence.App) bool) {
	if skip != nil {
		if start := f.startOfDownload(ctx, item.Item); start != nil && skip(start) {
			item.skipped = start
			return
		}
	}
	if !item.Until.IsZero() {
		opener := f.resolver.NewOpener()
		item.releases = append(item.releases, func() { _ = opener.Close() })
		_, host, _ := strings.Cut(item.api.Base, "://")
		files, err := opener.Download(ctx, host, item.api.EventLog(item.id, item.attempt))
		if logs := itemsOf(files, ""); err == nil && len(logs) == 1 && !files[0].IsPipe {
			item.files = logs[0].files
			item.api = nil
			return
		}
	}
	item.incidental.Store(true)
}

// isPassedOver is true of a file that its name shows to be neither a log nor an archive of them.
func isPassedOver(file location.File) bool {
	return !file.Named && logfile.IsNamedLikeNoLog(file.Name) && !logfile.IsInnerArchive(file)
}
