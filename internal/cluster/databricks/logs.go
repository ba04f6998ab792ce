package databricks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gpudoctor/gpudoctor/internal/cluster"
	"github.com/gpudoctor/gpudoctor/internal/eventlog"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/httpclient"
	"github.com/gpudoctor/gpudoctor/internal/process/crash"
	"github.com/gpudoctor/gpudoctor/internal/storage/codec"
	"github.com/gpudoctor/gpudoctor/internal/storage/location"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// inStore keeps a reply from naming a file of this machine.
var inStore = lazy.Regexp(`^(?:dbfs|s3[an]?|gs|abfss?|wasbs?):/`)

// deliveredLog is the event log of one Spark context. It lies in eventlog/CLUSTER-ID_ADDRESS/CONTEXT-ID.
type deliveredLog struct {
	context  id
	folder   location.Place
	files    []location.File
	identity eventlog.Identity
}

// id is the one by which a user can ask for it.
func (l *deliveredLog) id() string { return cmp.Or(l.identity.ID, string(l.context)) }

// isDelivered reports whether its log has all that was written up to an instant.
func (a *application) isDelivered(until evidence.Millis) bool {
	if a.log == nil || until == 0 {
		return false
	}
	c := a.cluster
	// There is none between the deliveries of a part that was rolled and of the one after it.
	newest := slices.IndexFunc(a.log.files, func(file location.File) bool { return path.Base(file.Name) == "eventlog" })
	if a.context == c.Context || c.Context == "" && !a.amongOthers {
		return c.hasDelivered(until) && (newest >= 0 || c.hasSettled())
	}
	// What the cluster reports is of a later start. This one's driver may have died before its next delivery.
	return newest >= 0 && a.log.files[newest].Modified.UnixMilli() >= int64(until+deliveryLength)
}

// list returns the files in a folder, and none if that does not exist.
func (r *reader) list(ctx context.Context, address string) ([]location.File, error) {
	opener := r.newOpener()
	defer opener.Close() //nolint:errcheck // It has only listed a folder.
	folder, err := opener.Find(address)
	if err != nil {
		return nil, err
	}
	files, err := cluster.Once(r.scan, "files at "+address, func() ([]location.File, error) { return folder.Walk(ctx) })
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	// A folder that could not be listed stands among the files, and fails to open.
	if i := slices.IndexFunc(files, func(file location.File) bool { return file.Place == nil }); i >= 0 {
		_, err = files[i].Open()
	}
	return slices.Clone(files), location.Cause(err)
}

// logsIn groups the files under an address by their folders.
func (r *reader) logsIn(ctx context.Context, address string) ([]*deliveredLog, error) {
	files, err := r.list(ctx, address)
	if err != nil {
		return nil, err
	}
	var logs []*deliveredLog
	byFolder := map[string]*deliveredLog{}
	for _, file := range files {
		if file.Place == nil || !eventlog.PartOf(file.Name).Rolled {
			continue
		}
		folder := file.Place.Join("..")
		log := byFolder[folder.String()]
		if log == nil {
			log = &deliveredLog{context: id(safetext.Printable(path.Base(folder.String()))), folder: folder}
			byFolder[folder.String()] = log
			logs = append(logs, log)
		}
		log.files = append(log.files, file)
	}
	return logs, nil
}

// allLogs returns those of every start of a cluster, oldest first.
func (r *reader) allLogs(ctx context.Context, c *clusterInfo) ([]*deliveredLog, error) {
	if c.logFolder() == "" {
		return nil, nil
	}
	logs, err := r.logsIn(ctx, c.logFolder()+"/eventlog")
	var group errgroup.Group
	group.SetLimit(httpclient.ParallelToStore)
	for _, log := range logs {
		group.Go(func() error {
			return crash.AsError(func() error {
				r.identify(log)
				return nil
			})
		})
	}
	err = cmp.Or(err, group.Wait())
	for _, log := range logs {
		r.folders.Store(log.context, knownFolder{address: log.folder.String(), amongOthers: len(logs) > 1, listed: log})
		r.contexts.Store(log.id(), log.context)
	}
	slices.SortStableFunc(logs, func(a, b *deliveredLog) int { return cmp.Compare(a.identity.Start, b.identity.Start) })
	return logs, err
}

// knownFolder is where a Spark context's log was found.
type knownFolder struct {
	address     string
	amongOthers bool
	// listed is the log as it was then, or nil. Only a scan goes by that.
	listed *deliveredLog
}

// find looks for the log of one Spark context, and opens no other.
func (r *reader) find(ctx context.Context, c *clusterInfo, context id) *application {
	app := &application{cluster: c, context: context}
	if c.logFolder() == "" {
		return app
	}
	folder := knownFolder{address: c.logFolder() + "/eventlog"}
	if known, ok := r.folders.Load(context); ok {
		folder = known.(knownFolder)
	}
	var logs []*deliveredLog
	if r.scan != nil && folder.listed != nil {
		logs = append(logs, new(*folder.listed))
	} else {
		logs, app.unreadable = r.logsIn(ctx, folder.address)
	}
	hasRestarted := c.Context != "" && context != c.Context
	app.amongOthers = folder.amongOthers || hasRestarted || slices.ContainsFunc(logs, func(log *deliveredLog) bool { return log.context != context })
	for _, log := range logs {
		if log.context == context {
			r.identify(log)
			r.folders.Store(context, knownFolder{address: log.folder.String(), amongOthers: app.amongOthers})
			app.log = log
		}
	}
	return app
}

// identify leaves the identity zero if the log's start cannot be read, which its reader reports.
func (r *reader) identify(log *deliveredLog) {
	if known, ok := r.identities.Load(log.folder.String()); ok {
		log.identity = known.(eventlog.Identity)
		return
	}
	var parts []eventlog.Part
	for _, file := range log.files {
		parts = append(parts, eventlog.PartOf(file.Name))
	}
	first := eventlog.Order(parts)[0].File
	file := log.files[slices.IndexFunc(log.files, func(file location.File) bool { return file.Name == first })]
	if log.identity, _ = cluster.Learn(r.scan, "identity", file, readIdentity); log.identity.ID != "" {
		r.identities.Store(log.folder.String(), log.identity)
	}
}

func readIdentity(file location.File) (eventlog.Identity, error) {
	stored, err := file.Open()
	if err != nil {
		return eventlog.Identity{}, err
	}
	defer stored.Close()
	text, err := codec.NewReader(stored)
	if err != nil {
		return eventlog.Identity{}, err
	}
	defer text.Close()
	identity := eventlog.Identify(text)
	// Nothing here needs it, and it has not been cleaned.
	identity.User = ""
	return identity, nil
}

// addLogs adds the application's own files of the cluster's folder, or says why there are none.
func (r *reader) addLogs(ctx context.Context, job *cluster.Job, app *application, withTextLogs bool) {
	folder := app.cluster.logFolder()
	if app.log == nil {
		name := "the cluster's logs"
		if folder != "" {
			name = safetext.Clean(folder) + "/eventlog"
		}
		job.Sources = append(job.Sources, evidence.FailedSource(name, evidence.EventLog, errors.New(r.whyNoLog(app))))
	} else {
		job.Delivered = app.log.files
	}
	start := app.identity()
	// With no application's id, nothing tells this start's text logs from those of another.
	if folder == "" || app.unreadable != nil || !withTextLogs || start.ID == "" && app.amongOthers {
		return
	}
	job.AmongOthers = app.amongOthers
	job.Logs = []cluster.Log{
		{Address: folder + "/executor/" + start.ID, Kind: evidence.ExecutorLog},
		{Address: folder + "/gpu-samples", Kind: evidence.GPUSamples},
	}
	files, err := r.list(ctx, folder+"/driver")
	if err != nil {
		job.Sources = append(job.Sources, evidence.FailedSource(safetext.Clean(folder)+"/driver", evidence.DriverLog, err))
	}
	job.Files = files
	if app.amongOthers {
		job.Files = app.log.concurrentFiles(files, !app.runsNow())
	}
}

// concurrentFiles spares reading the driver logs of all the cluster's other starts. The last of its own may have been put away
// only by the next start, however much later that came.
func (l *deliveredLog) concurrentFiles(files []location.File, isOver bool) []location.File {
	byTime := func(a, b location.File) int { return a.Modified.Compare(b.Modified) }
	start := time.UnixMilli(int64(l.identity.Start))
	end := slices.MaxFunc(l.files, byTime).Modified.Add(time.Hour)
	if later := slices.DeleteFunc(slices.Clone(files), func(file location.File) bool { return !file.Modified.After(end) }); len(later) > 0 {
		end = slices.MinFunc(later, byTime).Modified.Add(time.Hour)
	}
	return slices.DeleteFunc(files, func(file location.File) bool {
		return !file.Modified.IsZero() && (file.Modified.Before(start) || isOver && file.Modified.After(end))
	})
}

func (r *reader) whyNoLog(app *application) string {
	c := app.cluster
	switch {
	case app.unreadable != nil:
		return app.unreadable.Error()
	case c.logFolder() == "":
		return r.howToDeliver(c)
	case c.LogStatus.Exception != "":
		return c.whyUndelivered()
	case app.context == "":
		return "the cluster's driver has not started, so there is no event log"
	case c.hasSettled():
		return "no event log of this start of the cluster is there: log delivery may have been off then, or the log has been deleted"
	}
	return "no event log of this start of the cluster has been delivered yet: Databricks does that every five minutes"
}

// whyUndelivered is for a cluster whose last delivery failed.
func (c *clusterInfo) whyUndelivered() string {
	return fmt.Sprintf("the cluster's log delivery fails (%s): let the cluster write to %s",
		firstLine(c.LogStatus.Exception), safetext.Clean(c.logFolder()))
}

func (r *reader) howToDeliver(c *clusterInfo) string {
	const setting = `"cluster_log_conf": {"volumes": {"destination": "/Volumes/CATALOG/SCHEMA/VOLUME"}}`
	switch {
	case c.runtime() == "" && c.State == "":
		return "only the cluster's own record says where they are delivered: name that folder in the run's place, as dbfs:/PATH/" + safetext.Clean(c.ID)
	case c.Source == jobSource:
		return "log delivery is off: add " + setting + " to the job's cluster, and run the job again"
	}
	return "log delivery is off: turn it on with " + r.api.Command("clusters update "+safetext.ShellWord(c.ID)+` cluster_log_conf --json '{"cluster": {`+setting+`}}'`) +
		", which restarts a running cluster"
}
