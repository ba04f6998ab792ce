package collect

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gpudoctor/gpudoctor/internal/cluster"
	"github.com/gpudoctor/gpudoctor/internal/collect/logfile"
	"github.com/gpudoctor/gpudoctor/internal/collect/target"
	"github.com/gpudoctor/gpudoctor/internal/eventlog"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/httpclient"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/sparkui"
	"github.com/gpudoctor/gpudoctor/internal/storage/cache"
	"github.com/gpudoctor/gpudoctor/internal/storage/location"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// Fleet is the event logs of many applications, found and not yet read. Its items can be read at the same time.
type Fleet struct {
	Items []Item

	request  Request
	resolver *target.Resolver
	// opener holds the archives that the items are in.
	opener *location.Opener
	scan   *cluster.Scan
}

// Item is one attempt's event log, or an archive of logs, or a file that will turn out to be neither.
type Item struct {
	Name string
	// Size is that as stored. Until is when it was last written, if it is known not to have been written since.
	Size  int64
	Until time.Time

	files []location.File
	// driverLogs are given by PairDriverLogs.
	driverLogs []location.File
	// isLoneDriverLog says that it has the start of a driver's log, for which PairDriverLogs found no event log.
	isLoneDriverLog bool
	// archive is the zip file that it is in.
	archive string
	// server is the address of the history server that has it, as the user wrote it.
	server, id, attempt string
	api                 *sparkui.API
	// updated is when that server last saw its log change.
	updated evidence.Millis
	// skipped is the start of its log, where Fetch went no further.
	skipped *evidence.App
	// platform, unless nil, has it under the id, and runs says that it has not ended there.
	platform *target.OnPlatform
	runs     bool
	// located are its applications, once Locate has found them. Its files are then theirs.
	located []target.Located
	// failure, unless nil, is why its platform would not tell of it, or of the jobs that it stands for.
	failure error
}

// listedPlace is what one of the places that the user named has.
type listedPlace struct {
	items []Item
	// ifEmpty is what to say if no place has an item, or "".
	ifEmpty string
	err     error
}

// OpenFleet lists what is in the request's Targets, which are folders, files, history servers or places on platforms,
// and on its History. The cache may be nil.
func OpenFleet(ctx context.Context, request Request, kept *cache.Cache) (*Fleet, error) {
	resolver, err := target.NewResolver(request.forResolver())
	if err != nil {
		return nil, err
	}
	f := &Fleet{request: request, resolver: resolver, opener: resolver.NewOpener(), scan: &cluster.Scan{Cache: kept}}
	var whyEmpty []string
	for _, list := range f.listPlaces(ctx) {
		if list.err != nil {
			return nil, errors.Join(list.err, f.Close())
		}
		f.Items = append(f.Items, list.items...)
		if list.ifEmpty != "" {
			whyEmpty = append(whyEmpty, list.ifEmpty)
		}
	}
	if len(f.Items) == 0 && whyEmpty != nil {
		return nil, errors.Join(errors.New(strings.Join(whyEmpty, "\n")), f.Close())
	}
	return f, nil
}

// listPlaces asks platforms side by side, as each cluster or run there is a target of its own.
func (f *Fleet) listPlaces(ctx context.Context) []listedPlace {
	places := slices.Concat(f.request.Targets, f.request.History)
	lists := make([]listedPlace, len(places))
	var group errgroup.Group
	group.SetLimit(httpclient.Parallel)
	for i, place := range places {
		switch {
		case target.IsOnPlatform(place):
			group.Go(func() error {
				lists[i] = f.listPlatform(ctx, place)
				return nil
			})
		case i >= len(f.request.Targets) || location.IsOnWeb(place):
			lists[i] = f.listServer(ctx, place)
		default:
			lists[i] = f.listFolder(ctx, place)
		}
	}
	// Each list has its own error.
	_ = group.Wait()
	return lists
}

// Close releases the fleet's connections and files.
func (f *Fleet) Close() error {
	return errors.Join(f.opener.Close(), f.resolver.Close())
}

func (f *Fleet) listFolder(ctx context.Context, name string) listedPlace {
	place, err := f.opener.Find(name)
	if err != nil {
		return listedPlace{err: err}
	}
	files, err := f.opener.Tree(ctx, place)
	if err == nil && len(files) == 1 && files[0].IsPipe {
		err = errors.New("a pipe holds one log: give it to `gpudoctor check`")
	}
	if err != nil {
		return listedPlace{err: fmt.Errorf("%s: %w", place, location.Cause(err))}
	}
	return listedPlace{items: itemsOf(files, safetext.Printable(place.String()))}
}

// itemsOf joins the parts of each log in a folder or an archive, by their names alone.
func itemsOf(files []location.File, holder string) []Item {
	var items []Item
	at := map[string]int{}
	// HDFS dates a file that is still open from its start, and nothing tells whether a rolled log's last part is.
	open := map[string]bool{}
	for _, file := range files {
		if folder, _, isStatus := strings.Cut(file.Name, "/appstatus_"); isStatus {
			open[folder] = strings.HasSuffix(file.Name, evidence.InProgress)
			continue
		}
		log := eventlog.PartOf(file.Name).Log
		if _, known := at[log]; !known {
			at[log] = len(items)
			items = append(items, Item{Name: safetext.Printable(log)})
		}
		item := &items[at[log]]
		if file.Place == nil {
			item.archive = holder
		}
		item.files = append(item.files, file)
		item.Size += file.Size
		if file.Modified.After(item.Until) {
			item.Until = file.Modified
		}
	}
	for log, i := range at {
		if open[log] || strings.HasSuffix(log, evidence.InProgress) {
			items[i].Until = time.Time{}
		}
	}
	return items
}

func (f *Fleet) listServer(ctx context.Context, address string) listedPlace {
	api, err := f.resolver.HistoryServer(ctx, address)
	if errors.Is(err, target.ErrManager) {
		err = errors.New("it is a cluster manager, which keeps no event logs: name the history server, or try `gpudoctor cluster`")
	}
	var apps []sparkui.Application
	if err == nil {
		apps, err = api.Applications(ctx, math.MaxInt32)
	}
	if err != nil {
		return listedPlace{err: fmt.Errorf("%s: %w", f.resolver.NameOf(address), err)}
	}
	list := listedPlace{ifEmpty: f.resolver.NameOf(address) + ": it lists no application; its spark.history.fs.logDirectory must be the jobs' spark.eventLog.dir"}
	for _, app := range apps {
		for _, attempt := range app.Attempts {
			item := Item{server: address, api: api, id: app.ID, attempt: attempt.ID, updated: evidence.Millis(attempt.Updated)}
			item.Name = safetext.Clean(strings.TrimSuffix(api.Base+"/history/"+app.ID+"/"+attempt.ID, "/"))
			if attempt.Completed && attempt.End > 0 {
				item.Until = time.UnixMilli(int64(attempt.End))
			}
			list.items = append(list.items, item)
		}
	}
	return list
}

// StartOfLog reads an event log of this host, in one file or rolled, up to its first work. It is nil for one that
// cannot be read.
func StartOfLog(ctx context.Context, name string) *evidence.App {
	var opener location.Opener
	defer func() { _ = opener.Close() }()
	place, err := opener.Find(name)
	if err != nil {
		return nil
	}
	files, _ := opener.Tree(ctx, place)
	for _, item := range itemsOf(files, name) {
		if start, _ := startOfFiles(ctx, item); start != nil {
			return start
		}
	}
	return nil
}

// ErrOtherFile is for a file that is no event log, and is not named like one.
var ErrOtherFile = errors.New("it is no event log")

var (
	errNoEvents = errors.New("it holds no Spark event")
	workBegins  = lazy.Regexp(`SparkListener(?:JobStart|SQLExecutionStart|Task)`)
	// Spark's own names for a log, which a text log named for its application does not have.
	likeEventLog = lazy.Regexp(`(?:^|/)(?:` + spark.AppIDPattern + `)(?:_\d+)?$|\.(?:lz4|lzf|snappy|zstd|inprogress|compact)$|(?i:event.?log)[^/.]*$`)
)

// Reading is the outcome for one log, which may be in an Archive. App has only the log's start where it was Skipped.
// Beside an Err it may have what a run with no event log has left.
type Reading struct {
	Name, Archive string
	App           *evidence.App
	Skipped       bool
	Err           error
	// LacksDriverLogs says that they were refused. They may show a death that the event log does not.
	LacksDriverLogs bool
	// Until is its item's. OnPlatform says that a platform has given that, and not a file's time.
	Until      time.Time
	OnPlatform bool
}

// Read reads an item's logs as Collect does, and gives each to use. It first shows the start of each to skip, unless
// that is nil, and reads no further if that says so.
func (f *Fleet) Read(ctx context.Context, item Item, skip func(start *evidence.App) bool, use func(Reading)) {
	if item.platform != nil {
		f.readOnPlatform(ctx, item, use)
		return
	}
	f.readNested(ctx, item, 0, skip, use)
}

func (f *Fleet) readNested(ctx context.Context, item Item, depth int, skip func(*evidence.App) bool, use func(Reading)) {
	if item.api != nil || !logfile.IsInnerArchive(item.files[0]) || depth == logfile.MaxNesting {
		f.readOrSplit(ctx, item, skip, use)
		return
	}
	opener := f.resolver.NewOpener()
	defer func() { _ = opener.Close() }()
	files, err := opener.Unpack(item.files[0])
	if err != nil {
		use(Reading{Name: item.Name, Err: location.Cause(err)})
	}
	// It is the outermost archive that a user can name.
	items := itemsOf(files, cmp.Or(item.archive, item.Name))
	owners := make([]Owner, len(items))
	for i, inner := range items {
		owners[i], _ = inner.ReadOwner(ctx)
	}
	for _, inner := range PairDriverLogs(items, owners) {
		f.readNested(ctx, inner, depth+1, skip, use)
	}
}

// readOrSplit keeps a driver log that Collect refuses from taking its event log with it: the error is then a reading of its own.
func (f *Fleet) readOrSplit(ctx context.Context, item Item, skip func(*evidence.App) bool, use func(Reading)) {
	r := f.read(ctx, item, skip)
	if r.Err != nil && len(item.driverLogs) > 0 {
		name := safetext.Printable(item.driverLogs[0].Name)
		item.driverLogs = nil
		if alone := f.read(ctx, item, skip); alone.Err == nil {
			use(Reading{Name: name, Archive: r.Archive, Err: r.Err})
			r = alone
			r.LacksDriverLogs = true
		}
	}
	use(r)
}

func (f *Fleet) read(ctx context.Context, item Item, skip func(*evidence.App) bool) Reading {
	r := Reading{Name: item.Name, Archive: item.archive, Until: item.Until}
	request := Request{Files: slices.Concat(item.files, item.driverLogs), Progress: f.request.Progress, Retention: f.request.Retention}
	if item.isLoneDriverLog && item.archive == "" {
		// One that cannot be read is only another file.
		r.App, _ = Collect(ctx, request)
		r.Err = ErrOtherFile
		return r
	}
	if item.api != nil {
		request = f.request
		request.Targets = []string{item.api.Base + "/history/" + item.id}
		request.History = []string{item.server}
		request.Attempt = item.attempt
		request.Files = item.driverLogs
		r.App = item.skipped
	} else if r.App, r.Err = startOfFiles(ctx, item); r.Err != nil {
		return r
	}
	if r.Skipped = r.App != nil && skip != nil && skip(r.App); !r.Skipped {
		r.App, r.Err = Collect(ctx, request)
	}
	if r.Err == nil && !r.App.HasEvents {
		r.Err = errNoEvents
	}
	return r
}

// startOfFiles returns nil for a log that has lost its first part.
func startOfFiles(ctx context.Context, item Item) (start *evidence.App, err error) {
	first := item.firstFile()
	if eventlog.PartOf(first.Name).Rolled {
		// The reader says best what is wrong with a part.
		start, _ = startOf(ctx, first)
		return start, nil
	}
	if !first.Named && logfile.IsNamedLikeNoLog(first.Name) {
		return nil, ErrOtherFile
	}
	start, err = startOf(ctx, first)
	if (errors.Is(err, errNoEvents) || errors.Is(err, logfile.ErrEmpty)) && !first.Named && !likeEventLog().MatchString(first.Name) {
		return nil, ErrOtherFile
	}
	return start, err
}

// startOfDownload looks at the archive as it arrives, and hangs up. Asking for the environment would make the server
// replay the whole log. It returns nil where anything but the start of the log comes first.
func (f *Fleet) startOfDownload(ctx context.Context, item Item) *evidence.App {
	reply, err := f.resolver.Client().Open(httpclient.AnyRedirect.In(ctx), item.api.EventLog(item.id, item.attempt))
	if err != nil {
		return nil
	}
	defer reply.Body.Close()
	for name, content := range location.Arriving(reply.Body) {
		if strings.HasSuffix(name, "/") || logfile.IsStatusFile(name) {
			continue
		}
		start, _ := startOf(ctx, location.File{Name: name, Open: func() (io.ReadCloser, error) { return io.NopCloser(content), nil }})
		return start
	}
	return nil
}

// startOf reads a log up to its first work, by when Spark has written its configuration and its first executors.
func startOf(ctx context.Context, file location.File) (*evidence.App, error) {
	app := evidence.NewApp()
	in := logfile.File{File: file}
	return app, in.Peek(func(text io.Reader) error {
		var start []byte
		lines := bufio.NewReader(io.LimitReader(text, eventlog.IdentityWithin))
		for recognized := false; ; {
			line, err := lines.ReadBytes('\n')
			start = append(start, line...)
			recognized = recognized || eventlog.Recognize(line)
			if !recognized && (err != nil || len(start) > logfile.HeadSize) {
				return errNoEvents
			}
			if err != nil || recognized && workBegins().Match(line[:min(len(line), 100)]) {
				return eventlog.NewReader(app, file.Name, evidence.Retention{}).Read(ctx, file.Name, bytes.NewReader(start))
			}
		}
	})
}
