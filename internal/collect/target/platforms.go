package target

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/cluster"
	"github.com/gpudoctor/gpudoctor/internal/cluster/databricks"
	"github.com/gpudoctor/gpudoctor/internal/cluster/dataproc"
	"github.com/gpudoctor/gpudoctor/internal/cluster/emr"
	"github.com/gpudoctor/gpudoctor/internal/cluster/kubernetes"
	"github.com/gpudoctor/gpudoctor/internal/collect/choice"
	"github.com/gpudoctor/gpudoctor/internal/collect/logfile"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/sparkui"
	"github.com/gpudoctor/gpudoctor/internal/storage/location"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// Platforms resolve the targets that start with their schemes.
var Platforms = []cluster.Platform{
	kubernetes.Platform,
	databricks.Platform,
	dataproc.Platform,
	emr.Platform,
}

func platformOf(target string) (cluster.Platform, bool) {
	for _, platform := range Platforms {
		if len(target) >= len(platform.Scheme) && strings.EqualFold(target[:len(platform.Scheme)], platform.Scheme) {
			return platform, true
		}
	}
	return cluster.Platform{}, false
}

// PlatformsHelp lists the forms of the platforms' targets, each on an indented line of its own.
func PlatformsHelp() string {
	var help strings.Builder
	for _, platform := range Platforms {
		help.WriteString("\n  " + platform.Forms)
	}
	return help.String()
}

// IsOnPlatform reports whether a target is one that a platform resolves.
func IsOnPlatform(target string) bool {
	_, ok := platformOf(target)
	return ok
}

// IsDelivered reports whether a target is on a platform that delivers its logs now and then.
func IsDelivered(target string) bool {
	platform, _ := platformOf(target)
	return platform.Delivers
}

// OnPlatform is a target that its platform has opened. Several goroutines may use it at once.
type OnPlatform struct {
	// Name is the target, fit to be shown. IfEmpty is its platform's.
	Name, IfEmpty string
	scope         cluster.Scope
	minPause      time.Duration
	// scan is nil outside of one. isAnswered says that Answering has made it.
	scan       *cluster.Scan
	isAnswered bool
}

// OpenOnPlatform opens a target of which IsOnPlatform is true. It can be used until the resolver is closed.
func (r *Resolver) OpenOnPlatform(ctx context.Context, target string) (*OnPlatform, error) {
	return r.OpenForScan(ctx, target, nil)
}

// OpenForScan is OpenOnPlatform for a target all of whose jobs will be asked about.
func (r *Resolver) OpenForScan(ctx context.Context, target string, scan *cluster.Scan) (*OnPlatform, error) {
	platform, _ := platformOf(target)
	access := cluster.Access{
		Client:    r.client,
		NewOpener: r.NewOpener,
		Getenv:    r.request.Getenv,
		Timeout:   cmp.Or(r.request.Timeout, DefaultTimeout),
		Flags:     r.request.PlatformFlags,
		Following: r.request.Following,
		Submitted: r.request.Intended,
		Scan:      scan,
	}
	rest := strings.TrimRight(strings.TrimSpace(target[len(platform.Scheme):]), "/")
	name := safetext.Clean(platform.Scheme + rest)
	scope, err := platform.Open(ctx, access, rest)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if closer, ok := scope.(interface{ Close() }); ok {
		r.scopesMu.Lock()
		defer r.scopesMu.Unlock()
		r.closeScopes = append(r.closeScopes, closer.Close)
	}
	return &OnPlatform{Name: name, IfEmpty: platform.IfEmpty, scope: scope, minPause: platform.MinPause, scan: scan}, nil
}

// NameOf returns what a user types to check one of its jobs.
func (p *OnPlatform) NameOf(job cluster.Listing) string { return cmp.Or(job.Target, p.Name+" "+job.ID) }

// Jobs lists the target's jobs, oldest first.
func (p *OnPlatform) Jobs(ctx context.Context) ([]cluster.Listing, error) { return p.scope.Jobs(ctx) }

// Job returns the job that the target names or, with an id, that one of its jobs. Of a place with many and no id it
// takes the only one that runs. It also returns the id by which to ask for the same job again.
func (p *OnPlatform) Job(ctx context.Context, id string) (job *cluster.Job, chosen string, err error) {
	job, err = p.scope.Job(ctx, id)
	if errors.Is(err, cluster.ErrManyJobs) {
		if id, err = p.onlyRunningJob(ctx); err == nil {
			job, err = p.scope.Job(ctx, id)
		}
	}
	if err != nil {
		return nil, "", fmt.Errorf("%s: %w", p.Name, err)
	}
	return job, id, nil
}

func (p *OnPlatform) onlyRunningJob(ctx context.Context) (id string, err error) {
	jobs, unlisted := p.scope.Jobs(ctx)
	if unlisted != nil && !errors.Is(unlisted, cluster.ErrSomeUnlisted) {
		return "", unlisted
	}
	var running, ended []string
	for _, job := range slices.Backward(jobs) {
		if job.State.Active() {
			running = append(running, appLabel(job.ID, job.Name))
			id = job.ID
		} else {
			ended = append(ended, appLabel(job.ID, job.Name))
		}
	}
	if err := chooseAmong(running, ended); err != nil {
		return "", errors.Join(err, unlisted)
	}
	return id, nil
}

// chooseAmong is nil if exactly one application runs.
func chooseAmong(running, ended []string) error {
	switch {
	case len(running) > 1:
		return Candidates(choice.ErrSeveral, fmt.Sprintf("%d applications are running", len(running)), running)
	case len(running) == 1:
		return nil
	case len(ended) > 0:
		return Candidates(choice.ErrNoneRunning, "no application is running, and these have ended", ended)
	}
	return choice.ErrNoneRunning
}

// followedJob is the job on a platform that a request names.
type followedJob struct {
	*OnPlatform
	// id is the one by which the platform is asked.
	id string
	// latest is nil until the platform has answered, which it last did at asked.
	latest *cluster.Job
	asked  time.Time
	// failures is how many times in a row it has failed since.
	failures int
	// hasParts says that the job was asked about as a whole, and has been seen to have several applications.
	hasParts bool
}

// PlatformPace returns the pause that the request's platform wants between two looks, and how many in a row have failed.
func (r *Resolver) PlatformPace() (pause time.Duration, failures int) {
	p := r.targets.platform
	return p.minPause, p.failures
}

// openPlatform opens the one target on a platform that the request has, if any.
func (r *Resolver) openPlatform(ctx context.Context) (*followedJob, error) {
	if opened := r.request.OnPlatform; opened != nil {
		return &followedJob{OnPlatform: opened}, nil
	}
	names := slices.DeleteFunc(slices.Concat(r.request.Targets, r.request.Current), func(name string) bool { return !IsOnPlatform(name) })
	switch names = slices.Compact(names); len(names) {
	case 0:
		return nil, nil //nolint:nilnil // Most requests name no platform.
	case 1:
		opened, err := r.OpenOnPlatform(ctx, names[0])
		return &followedJob{OnPlatform: opened}, err
	}
	return nil, fmt.Errorf("%s and %s are two targets on platforms; check one at a time", safetext.Clean(names[0]), safetext.Clean(names[1]))
}

// askPlatform brings the sources up to what the platform says now. Once it has answered, a failure costs only the news.
func (t *targets) askPlatform(ctx context.Context, sources Sources) (Sources, error) {
	p := t.platform
	job, id, err := p.Job(ctx, p.id)
	p.hasParts = p.hasParts || err == nil && len(job.Parts) > 1
	if err == nil && t.sorter.Following && sources.ID != job.ID && slices.Contains(job.Parts, sources.ID) {
		// The job has gone on to another application, and the one that is being read stays.
		job, id, err = p.Job(ctx, sources.ID)
	}
	if err != nil && p.latest == nil {
		return sources, err
	}
	p.asked = time.Now()
	if err != nil {
		p.failures++
		sources.Listed = cluster.AddSource(sources.Listed, evidence.FailedSource(p.Name, evidence.ClusterManager, err))
		return sources, nil
	}
	if p.hasParts && job.Submission.Doubt == "" {
		job.Submission.Doubt = "the job has other Spark applications too: `gpudoctor check " + p.Name + "` judges all of them, and an id after the target picks one"
	}
	sources = t.withDelivered(sources, job)
	p.failures = 0
	p.id = id
	p.latest = job
	sources.ID = cmp.Or(job.ID, sources.ID)
	sources.Job = job

	opener := t.sorter.Opener
	files, listed := filesOf(job, opener, func(place location.Place) ([]location.File, error) { return opener.Files(ctx, place) })
	// What the platform lacked at the last look may be there now.
	sources.Listed = slices.DeleteFunc(slices.Clone(sources.Listed), func(s evidence.Source) bool {
		return s.Name == p.Name || slices.ContainsFunc(t.listedByPlatform, func(old evidence.Source) bool { return old.Name == s.Name })
	})
	t.listedByPlatform = slices.Concat(job.Sources, listed)
	sources.Listed = addSources(sources.Listed, t.listedByPlatform)
	return sources.withGrown(files).withFiles(t.sorter, slices.DeleteFunc(files, t.sorter.HasSeen))
}

// withDelivered returns the sources with a delivered event log in the place of the one before, if its files have changed.
func (t *targets) withDelivered(sources Sources, job *cluster.Job) Sources {
	isSame := func(a, b location.File) bool {
		return a.Name == b.Name && a.Size == b.Size && a.Modified.Equal(b.Modified)
	}
	if last := t.platform.latest; job.Delivered == nil || last != nil && slices.EqualFunc(last.Delivered, job.Delivered, isSame) {
		return sources
	}
	var set logfile.Set
	sorter := logfile.Sorter{Opener: t.sorter.Opener}
	// It fails only for a file that the user named.
	_ = sorter.Sort(&set, job.Delivered, "")
	for _, log := range set.EventLogs {
		log.Copied = true
	}
	isCopy := func(log *logfile.EventLog) bool { return log.Copied }
	sources.EventLogs = append(slices.DeleteFunc(slices.Clone(sources.EventLogs), isCopy), set.EventLogs...)
	return sources
}

// PicksRun reports whether the platform's last answer has the work of one run picked out of its application.
func (r *Resolver) PicksRun() bool {
	return r.targets != nil && r.targets.sources.Job != nil && r.targets.sources.Job.Submission.Work != nil
}

// filesOf lists a job's logs, and those that cannot be had.
func filesOf(job *cluster.Job, opener *location.Opener, list func(location.Place) ([]location.File, error)) (files []location.File, lacking []evidence.Source) {
	files = slices.Clone(job.Files)
	for _, log := range job.Logs {
		var found []location.File
		place, err := opener.Find(log.Address)
		if err == nil {
			found, err = list(place)
		}
		if errors.Is(err, fs.ErrNotExist) || err == nil && len(found) == 0 {
			if log.IfMissing == "" {
				continue
			}
			err = errors.New(log.IfMissing)
		}
		if err != nil {
			lacking = append(lacking, evidence.FailedSource(safetext.Clean(log.Address), log.Kind, location.Cause(err)))
		}
		files = append(files, found...)
	}
	for i := range files {
		files[i].Named = false
	}
	return files, lacking
}

// visitPlatform asks the manager and the driver that the platform has given.
func (s *search) visitPlatform(ctx context.Context) {
	job := s.found.Job
	if job.Manager != nil {
		name := s.resolver.targets.platform.Name
		if err := s.lookOnManager(ctx, job.Manager, name); err != nil {
			s.cannotUse(name, evidence.ClusterManager, err)
		}
	}
	for _, address := range job.Servers {
		if !s.found.hasEventLog() && s.found.Poller == nil {
			s.visitServer(ctx, address, "")
		}
	}
	if job.Driver == "" || s.found.Poller != nil {
		return
	}
	api := sparkui.API{Client: cmp.Or(job.DriverClient, s.resolver.client), Base: job.Driver, Proxied: job.DriverClient != nil}
	if err := s.lookOnAPI(ctx, api); err != nil {
		s.cannotUse(safetext.Clean(job.Driver), evidence.SparkUI, err)
	}
}

// visitPlatformArchives looks for the event log where the platform keeps those of all its applications.
func (s *search) visitPlatformArchives(ctx context.Context) {
	for _, dir := range s.found.Job.EventLogDirs {
		if s.found.hasEventLog() {
			return
		}
		// Whoever may submit a job must not get to choose a server that another user's host asks.
		if _, namesServer := location.WebAddress(dir); namesServer {
			why := fmt.Errorf("a server that only the job's settings name is not asked; add --log-dir %s", safetext.ShellWord(safetext.Clean(dir)))
			s.cannotUse(safetext.Clean(dir), evidence.EventLog, why)
			continue
		}
		before := s.found
		_, err := s.lookInFolder(ctx, dir)
		if s.found.hasEventLog() {
			return
		}
		s.found = before
		if err == nil || errors.Is(err, fs.ErrNotExist) {
			err = fmt.Errorf("it has no event log of %s; if that is kept elsewhere, add --log-dir or --history", s.found.ID)
			if s.found.Job.Submission.State.Active() {
				err = fmt.Errorf("it has no event log of %s yet: a store may show that only at the job's end", s.found.ID)
			}
		}
		s.cannotUse(safetext.Clean(dir), evidence.EventLog, location.Cause(err))
	}
}

// dropMendedLacks leaves out a platform's word on a missing event log, once that has been found elsewhere.
func (s *search) dropMendedLacks() {
	if !s.found.hasEventLog() {
		return
	}
	s.found.Listed = slices.DeleteFunc(slices.Clone(s.found.Listed), func(listed evidence.Source) bool {
		isSame := func(own evidence.Source) bool { return own.Name == listed.Name && own.Kind == listed.Kind }
		return listed.Kind == evidence.EventLog && listed.Status == evidence.Failed && slices.ContainsFunc(s.found.Job.Sources, isSame)
	})
}

// Documents returns the configuration of a job on a platform.
func (r *Resolver) Documents(ctx context.Context, target string) ([]cluster.Document, error) {
	opened, err := r.OpenOnPlatform(ctx, target)
	if err != nil {
		return nil, err
	}
	if configured, ok := opened.scope.(cluster.Configured); ok {
		documents, err := configured.Documents(ctx)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", opened.Name, err)
		}
		return documents, nil
	}
	job, _, err := opened.Job(ctx, "")
	if err != nil {
		return nil, err
	}
	if len(job.Documents) > 0 {
		return job.Documents, nil
	}
	message := opened.Name + ": its configuration cannot be read"
	for _, source := range job.Sources {
		if source.Kind == evidence.Configuration && source.Status == evidence.Failed {
			message += ": " + strings.Join(source.Notes, "; ")
		}
	}
	return nil, errors.New(message)
}

// clusterOnPlatform reads the whole cluster that a target names.
func (r *Resolver) clusterOnPlatform(ctx context.Context, target string) (*evidence.Cluster, error) {
	opened, err := r.OpenOnPlatform(ctx, target)
	if err != nil {
		return nil, err
	}
	manager, ok := opened.scope.(interface {
		Cluster(ctx context.Context) (*evidence.Cluster, error)
	})
	if !ok {
		return nil, fmt.Errorf("%s: its platform does not say who holds its GPUs; `gpudoctor watch %[1]s` lists its jobs", opened.Name)
	}
	whole, err := manager.Cluster(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", opened.Name, err)
	}
	return whole, nil
}
