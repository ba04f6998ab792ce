package target

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/gpudoctor/gpudoctor/internal/cluster"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/storage/location"
)

// Located is one application of a platform's job in a scan. Its files have been listed, and none has been opened.
type Located struct {
	// Job has no Logs left: their files are among its Files.
	Job cluster.Job
	// Stored are the files that are named for it in one of the job's EventLogDirs.
	Stored []location.File
}

// Locate asks a platform about each application of a job. Several goroutines may call it at once.
func (r *Resolver) Locate(ctx context.Context, p *OnPlatform, id string) ([]Located, error) {
	whole, _, err := p.Job(ctx, id)
	if err != nil {
		return nil, err
	}
	if len(whole.Parts) < 2 {
		return []Located{r.listFiles(ctx, p.scan, *whole)}, nil
	}
	var all []Located
	for _, part := range whole.Parts {
		job, _, err := p.Job(ctx, part)
		if err != nil {
			return nil, err
		}
		all = append(all, r.listFiles(ctx, p.scan, *job))
	}
	return all, nil
}

func (r *Resolver) listFiles(ctx context.Context, scan *cluster.Scan, job cluster.Job) Located {
	opener := r.NewOpener()
	defer opener.Close() //nolint:errcheck // It has only listed.
	if !job.Submission.Exit.Failed {
		job.Logs = slices.DeleteFunc(slices.Clone(job.Logs), func(log cluster.Log) bool { return log.Kind == evidence.ExecutorLog })
	}
	files, lacking := filesOf(&job, opener, func(place location.Place) ([]location.File, error) {
		return cluster.Once(scan, "files at "+place.String(), func() ([]location.File, error) { return place.Unopened(ctx) })
	})
	job.Files = files
	job.Sources = slices.Concat(job.Sources, lacking)
	job.Logs = nil
	located := Located{Job: job}
	if len(job.EventLogDirs) > 0 && job.ID != "" {
		// The search reports what fails here.
		located.Stored, _ = storedIn(ctx, scan, opener, job.EventLogDirs[0], job.ID)
	}
	return located
}

func storedIn(ctx context.Context, scan *cluster.Scan, opener *location.Opener, dir, id string) (files []location.File, err error) {
	if _, namesServer := location.WebAddress(dir); namesServer {
		return nil, nil
	}
	folder, err := listLogFolder(ctx, scan, opener, dir)
	if err != nil {
		return nil, err
	}
	for _, entry := range folder.named[id] {
		place := folder.place.Join(entry.Name)
		if !entry.Folder {
			files = append(files, place.File(ctx, entry))
			continue
		}
		parts, err := place.Walk(ctx)
		if err != nil {
			return nil, err
		}
		files = append(files, parts...)
	}
	return files, nil
}

// Files returns them all.
func (l Located) Files() []location.File {
	return slices.Concat(l.Stored, l.Job.Delivered, l.Job.Files)
}

// IsInFiles reports whether reading it asks no server but for the content of its files.
func (l Located) IsInFiles() bool {
	job := l.Job
	hasEventLog := len(l.Stored)+len(job.Delivered) > 0 || job.EventLogDirs == nil
	return hasEventLog && job.Driver == "" && job.Servers == nil && (job.Manager == nil || job.Version != "")
}

// Fingerprint changes with what the platform says of it, and does not cover its files.
func (l Located) Fingerprint() string {
	job := l.Job
	settings := map[string]string{}
	for _, key := range job.Conf.Keys("") {
		settings[key] = job.Conf.Get(key)
	}
	sources := slices.Clone(job.Sources)
	for i, source := range sources {
		// Such a note says how the cluster is at present.
		if source.Status == evidence.Complete {
			sources[i].Notes = nil
		}
	}
	// All of these can be written.
	text, _ := json.Marshal([]any{job.ID, job.Version, job.Submission, job.Conf, settings, job.PodGPUs, job.NotBefore, job.Gaps, job.AmongOthers, sources})
	return string(text)
}

// Answering returns the target with one answer to any question about a job.
func (p *OnPlatform) Answering(job cluster.Job) *OnPlatform {
	return &OnPlatform{Name: p.Name, scope: answeredScope{Scope: p.scope, job: &job}, scan: p.scan, isAnswered: true}
}

type answeredScope struct {
	cluster.Scope
	job *cluster.Job
}

func (s answeredScope) Job(context.Context, string) (*cluster.Job, error) { return s.job, nil }
