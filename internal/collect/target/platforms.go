package target

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/cluster"
	"github.com/gpudoctor/gpudoctor/internal/cluster/databricks"
	"github.com/gpudoctor/gpudoctor/internal/cluster/dataproc"
	"github.com/gpudoctor/gpudoctor/internal/cluster/emr"
	"github.com/gpudoctor/gpudoctor/internal/cluster/kubernetes"
	"github.com/gpudoctor/gpudoctor/internal/collect/choice"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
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

// Agents is that of a cluster.AgentFinder, and fails on a platform that is none.
func (p *OnPlatform) Agents(ctx context.Context, anywhere bool) ([]cluster.Agent, error) {
	finder, ok := p.scope.(cluster.AgentFinder)
	if !ok {
		return nil, errors.New("its platform does not list agents; give their port, or their addresses")
	}
	return finder.Agents(ctx, anywhere)
}
