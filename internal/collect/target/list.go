package target

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/collect/choice"
	"github.com/gpudoctor/gpudoctor/internal/collect/logfile"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/storage/location"
	"github.com/gpudoctor/gpudoctor/internal/storage/store"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// maxLogsOpened is how many of a folder's newest logs are opened for their applications' names.
const maxLogsOpened = 50

// Lister lists the applications in the places that a request names or, if it names none, in those of the user's Spark
// configuration.
type Lister struct {
	resolver      *Resolver
	dirs, servers []string
	// given are the applications of the event logs among the targets, newest first.
	given []choice.App
	// names are those that have been read from logs, by id.
	names map[string]string
	// onPlatform is a platform's last answer, which stands for as long as that wants between two questions.
	onPlatform struct {
		apps []choice.App
		err  error
		at   time.Time
	}
}

// NewLister fails with choice.ErrNoTarget if there is nowhere to look. The lister must be closed.
func NewLister(ctx context.Context, request Request) (*Lister, error) {
	request.Following = true
	request.AskDefaultMaster = false
	resolver, err := NewResolver(request)
	if err != nil {
		return nil, err
	}
	l := &Lister{resolver: resolver, names: map[string]string{}}
	if err := l.findPlaces(ctx); err != nil {
		return nil, errors.Join(err, resolver.Close())
	}
	logs := slices.Clone(resolver.targets.sources.EventLogs)
	slices.SortStableFunc(logs, func(a, b *logfile.EventLog) int { return cmp.Compare(b.Start, a.Start) })
	for _, log := range logs {
		l.given = append(l.given, choice.App{ID: log.ID, Name: log.AppName, State: stateOfLog(log.Name), Where: log.Name})
	}
	return l, nil
}

func (l *Lister) findPlaces(ctx context.Context) (err error) {
	r := l.resolver
	if err := r.CheckAddresses(); err != nil {
		return err
	}
	if r.targets, err = r.resolveTargets(ctx); err != nil {
		return err
	}
	l.dirs = r.request.LogDirs
	// Those that know best whether an application runs come first.
	l.servers = slices.Concat(r.current(), r.request.History)
	if len(r.request.Targets)+len(l.dirs)+len(l.servers) > 0 || r.targets.platform != nil {
		return nil
	}
	conf, _ := r.defaults()
	l.dirs, l.servers = r.useDefaults(conf)
	if len(l.dirs)+len(l.servers) == 0 {
		return choice.ErrNoTarget
	}
	return nil
}

// Close releases what the lister holds.
func (l *Lister) Close() {
	// Its files have only been read from.
	_ = l.resolver.Close()
}

// List returns the applications, those that run first and otherwise the newest, and how each place answered.
func (l *Lister) List(ctx context.Context) (apps []choice.App, places []evidence.Source) {
	record := func(name string, kind evidence.SourceKind, found []choice.App, err error) {
		apps = append(apps, found...)
		if err != nil {
			places = append(places, evidence.FailedSource(name, kind, location.Cause(err)))
		} else {
			places = append(places, evidence.Source{Name: name, Kind: kind, Status: evidence.Complete})
		}
	}
	if platform := l.resolver.targets.platform; platform != nil {
		if last := &l.onPlatform; time.Since(last.at) >= platform.minPause {
			last.apps, last.err = onPlatform(ctx, platform.OnPlatform)
			last.at = time.Now()
		}
		record(platform.Name, evidence.ClusterManager, l.onPlatform.apps, l.onPlatform.err)
	}
	for _, address := range l.servers {
		found, err := l.onServer(ctx, address)
		record(l.resolver.NameOf(address), evidence.SparkUI, found, err)
	}
	for _, dir := range l.dirs {
		name := safetext.Clean(dir)
		var found []choice.App
		folder, err := l.resolver.downloads.Find(dir)
		if err == nil {
			found, err = l.inFolder(ctx, folder, name)
		}
		record(name, evidence.EventLog, found, err)
	}
	for _, folder := range l.resolver.targets.folders {
		name := safetext.Clean(folder.String())
		found, err := l.inFolder(ctx, folder, name)
		record(name, evidence.EventLog, found, err)
	}
	return activeFirst(withoutDuplicates(append(apps, l.given...))), places
}

// withoutDuplicates keeps the first listing of each application, and fills its gaps from the later ones.
func withoutDuplicates(listings []choice.App) (apps []choice.App) {
	index := map[string]int{}
	for _, app := range listings {
		if i, known := index[app.ID]; known {
			apps[i].Name = cmp.Or(apps[i].Name, app.Name)
			apps[i].Age = cmp.Or(apps[i].Age, app.Age)
		} else if app.ID != "" {
			index[app.ID] = len(apps)
			apps = append(apps, app)
		}
	}
	return apps
}

func activeFirst(apps []choice.App) []choice.App {
	var active, ended []choice.App
	for _, app := range apps {
		if app.State.Active() {
			active = append(active, app)
		} else {
			ended = append(ended, app)
		}
	}
	return append(active, ended...)
}

func (l *Lister) onServer(ctx context.Context, address string) (found []choice.App, err error) {
	apps, err := l.resolver.listApps(ctx, address)
	for _, app := range slices.Backward(apps) {
		found = append(found, choice.App{
			ID:    app.ID,
			Name:  app.Name,
			State: app.State,
			Age:   app.Age,
			GPUs:  app.GPUs,
			Where: l.resolver.NameOf(address),
		})
	}
	return found, err
}

func onPlatform(ctx context.Context, platform *OnPlatform) (found []choice.App, err error) {
	jobs, err := platform.Jobs(ctx)
	for _, job := range slices.Backward(jobs) {
		found = append(found, choice.App{ID: job.ID, Name: job.Name, State: job.State, Age: job.Age, GPUs: job.GPUs, Where: platform.Name})
	}
	return found, err
}

// namedEntry is a folder's entry that has an application's id in its name.
type namedEntry struct {
	store.Entry
	id string
}

// newestFirst goes by ids, which sort by time unless they are random. Of one application's logs, the last attempt's leads.
func newestFirst(all []store.Entry) (entries []namedEntry) {
	for _, entry := range all {
		if id := evidence.FindAppID(entry.Name); id != "" {
			entries = append(entries, namedEntry{Entry: entry, id: id})
		}
	}
	slices.SortFunc(entries, func(a, b namedEntry) int {
		var byTime int
		if spark.ManagerOfID(a.id).RandomIDs && spark.ManagerOfID(b.id).RandomIDs {
			byTime = b.Modified.Compare(a.Modified)
		}
		return cmp.Or(byTime, cmp.Compare(b.id, a.id), cmp.Compare(b.Name, a.Name))
	})
	return entries
}

func (l *Lister) inFolder(ctx context.Context, folder location.Place, where string) (found []choice.App, err error) {
	entries, err := folder.List(ctx)
	for i, entry := range newestFirst(entries) {
		id := entry.id
		app := choice.App{ID: id, State: stateOfLog(entry.Name), Where: where}
		if i < maxLogsOpened && entry.Folder {
			parts, _ := folder.Join(entry.Name).List(ctx)
			if slices.ContainsFunc(parts, func(part store.Entry) bool { return stateOfLog(part.Name).Active() }) {
				app.State = evidence.Running
			}
		}
		if name, read := l.names[id]; i < maxLogsOpened && (!read || name == "" && app.State.Active()) {
			l.names[id] = l.nameIn(ctx, folder, store.Entry{Name: entry.Name})
		}
		app.Name = l.names[id]
		found = append(found, app)
	}
	return found, err
}

func (l *Lister) nameIn(ctx context.Context, folder location.Place, entry store.Entry) string {
	opener := l.resolver.NewOpener()
	defer func() { _ = opener.Close() }()
	sorter := logfile.Sorter{Opener: opener, Following: true}
	var set logfile.Set
	if err := sorter.Sort(&set, readableFiles(ctx, opener, folder, []store.Entry{entry}), ""); err != nil || len(set.EventLogs) == 0 {
		return ""
	}
	return set.EventLogs[0].AppName
}

func stateOfLog(name string) evidence.AppState {
	if strings.HasSuffix(name, evidence.InProgress) {
		return evidence.Running
	}
	return evidence.Finished
}
