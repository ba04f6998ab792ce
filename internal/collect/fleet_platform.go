package collect

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/cluster"
	"github.com/gpudoctor/gpudoctor/internal/collect/target"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/storage/location"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

// listPlatform has an item for each job of a target on a platform that has started.
func (f *Fleet) listPlatform(ctx context.Context, name string) (list listedPlace) {
	opened, err := f.resolver.OpenForScan(ctx, name, f.scan)
	if err != nil {
		return listedPlace{err: err}
	}
	jobs, err := opened.Jobs(ctx)
	if errors.Is(err, cluster.ErrSomeUnlisted) {
		list.items = append(list.items, Item{Name: opened.Name, platform: opened, failure: err})
	} else if err != nil {
		return listedPlace{err: fmt.Errorf("%s: %w", opened.Name, err)}
	}
	added := map[*cluster.Listing]bool{}
	for _, job := range jobs {
		if job.State == evidence.Waiting || added[job.PartOf] {
			continue
		}
		// Only the whole job's output can show applications that the list lacks.
		if job.PartOf != nil {
			added[job.PartOf] = true
			job = *job.PartOf
		}
		list.items = append(list.items, Item{Name: opened.NameOf(job), Until: job.Ended, platform: opened, id: job.ID, runs: job.State.Active()})
	}
	list.ifEmpty = opened.Name + ": " + opened.IfEmpty
	if len(jobs) > 0 {
		list.ifEmpty = fmt.Sprintf("%s: it has %s, and none has started; `gpudoctor watch %[1]s` lists them", opened.Name, human.Count(len(jobs), "job"))
	}
	return list
}

// NeedsLocating reports whether Locate would ask a server.
func (item Item) NeedsLocating() bool {
	return item.platform != nil && item.failure == nil && !item.runs
}

// Locate returns a platform's job with its files, without which it has no Fingerprint and nothing to fetch.
func (f *Fleet) Locate(ctx context.Context, item Item) Item {
	item.located, item.failure = f.resolver.Locate(ctx, item.platform, item.id)
	seen := map[string]bool{}
	for _, app := range item.located {
		for _, file := range app.Files() {
			if !seen[file.Name] {
				seen[file.Name] = true
				item.files = append(item.files, file)
			}
		}
	}
	return item
}

// isInFiles is true of a platform's job for which no server but a store has to be asked any more.
func (item Item) isInFiles() bool {
	return item.located != nil && !slices.ContainsFunc(item.located, func(app target.Located) bool { return !app.IsInFiles() })
}

// readOnPlatform may find that a job has more applications than its platform has listed.
func (f *Fleet) readOnPlatform(ctx context.Context, item Item, use func(Reading)) {
	apps, err := f.applicationsOf(ctx, item)
	if err != nil {
		use(Reading{Name: item.Name, Err: err})
		return
	}
	for _, app := range apps {
		r := Reading{Name: item.Name, App: app, Until: item.Until, OnPlatform: true}
		if len(apps) > 1 {
			r.Name += " " + app.ID
		}
		if !app.HasEvents {
			r.Err = whyNoEvents(app)
		}
		use(r)
	}
}

func (f *Fleet) applicationsOf(ctx context.Context, item Item) (apps []*evidence.App, err error) {
	request := f.request
	request.Targets = nil
	request.History = nil
	request.onPlatform = item.platform
	request.ID = item.id
	switch {
	case item.failure != nil:
		return nil, item.failure
	case item.located == nil:
		return collectParts(ctx, request)
	}
	fetched := map[string]location.File{}
	for _, file := range item.files {
		fetched[file.Name] = file
	}
	asFetched := func(files []location.File) []location.File {
		files = slices.Clone(files)
		for i, file := range files {
			if found, ok := fetched[file.Name]; ok {
				files[i] = found
			}
		}
		return files
	}
	for _, located := range item.located {
		job := located.Job
		job.Files = asFetched(job.Files)
		job.Delivered = asFetched(job.Delivered)
		request.Files = asFetched(located.Stored)
		request.onPlatform = item.platform.Answering(job)
		app, err := Collect(ctx, request)
		if err != nil {
			return nil, err
		}
		apps = append(apps, app)
	}
	return apps, nil
}

// whyNoEvents gives the platform's reason, if it has one.
func whyNoEvents(app *evidence.App) error {
	for _, source := range app.Sources {
		if source.Kind == evidence.EventLog && source.Status == evidence.Failed {
			return errors.New(source.Name + ": " + strings.Join(source.Notes, "; "))
		}
	}
	return errNoEvents
}
