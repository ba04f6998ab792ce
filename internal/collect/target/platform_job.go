package target

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/cluster"
	"github.com/gpudoctor/gpudoctor/internal/collect/logfile"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/sparkui"
	"github.com/gpudoctor/gpudoctor/internal/storage/location"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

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
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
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
