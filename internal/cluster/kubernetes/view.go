package kubernetes

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/cluster"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/sparklog"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

const (
	// failedLately is about as long as events last.
	failedLately = time.Hour
	// maxNodesToWeigh is the largest cluster all of whose pods are read to explain one application's wait.
	maxNodesToWeigh = 100
	// maxRecentLogs is how many drivers are asked whether a quota refuses their executors.
	maxRecentLogs = 20
)

// View is a cluster.Manager for one namespace. Only its pods must be readable: any other refusal costs that evidence.
type View struct {
	client    *Client
	namespace string
	// listed, unless nil, are the pods of the one job that will be asked about.
	listed []Pod
}

// NewView asks nothing yet.
func NewView(client *Client, namespace string) *View {
	return &View{client: client, namespace: namespace}
}

// Apps implements cluster.Manager.
func (v *View) Apps(ctx context.Context) ([]*evidence.ClusterApp, error) {
	r, err := v.readPods(ctx, LabelAppID)
	if err != nil {
		return nil, err
	}
	return r.applications(), nil
}

// App implements cluster.Manager. Of a job that is doing well it reads only the pods and the quotas.
func (v *View) App(ctx context.Context, id string) (cluster.App, error) {
	r, err := v.readPods(ctx, LabelAppID+"="+id)
	if err != nil {
		return cluster.App{}, err
	}
	apps := r.applications()
	if len(apps) == 0 {
		return cluster.App{}, cluster.ErrUnknownApp
	}
	pods := apps[0].Pods
	lacksExecutors := !slices.ContainsFunc(pods, isRunningExecutor) || slices.ContainsFunc(pods, (*evidence.Pod).IsPending)
	if lacksExecutors && r.isOfInterest(apps[0]) {
		r.readEvents(ctx)
	}
	if slices.ContainsFunc(pods, func(p *evidence.Pod) bool { return p.Phase == evidence.PodUnplaced }) {
		r.readNodes(ctx)
		if r.found.HasNodes && len(r.nodes) <= maxNodesToWeigh {
			r.readAllPods(ctx)
		}
	}
	apps = r.applications()
	if apps[0].State.Active() {
		r.readQuotas(ctx, apps)
	}
	return cluster.App{Cluster: r.cluster(apps)}, nil
}

// Cluster implements cluster.Manager.
func (v *View) Cluster(ctx context.Context) (*evidence.Cluster, error) {
	r, err := v.readPods(ctx, "")
	if err != nil {
		return nil, err
	}
	// A list of a namespace that does not exist is merely empty.
	if len(r.pods) == 0 && errors.Is(v.client.Get(ctx, Namespaces, "", v.namespace, new(struct{})), fs.ErrNotExist) {
		return nil, errors.New("there is no such namespace; `kubectl get namespaces` lists them")
	}
	r.readNodes(ctx)
	r.readAllPods(ctx)
	if slices.ContainsFunc(r.pods, func(p Pod) bool { return p.Status.Phase == PodPending }) {
		r.readEvents(ctx)
	}
	apps := slices.DeleteFunc(r.applications(), func(app *evidence.ClusterApp) bool { return !r.isOfInterest(app) })
	r.readQuotas(ctx, apps)
	return r.cluster(apps), nil
}

// reading is one look at a namespace.
type reading struct {
	*View
	now     time.Time
	origin  evidence.Origin
	found   evidence.Namespace
	sources []evidence.Source

	// pods are of the namespace, and allPods those of the cluster that have not ended.
	pods, allPods []Pod
	nodes         []Node
	// events are by their pods' names, oldest first.
	events map[string][]Event
	// ended has when each application's driver did.
	ended map[string]time.Time
}

func (v *View) readPods(ctx context.Context, labels string) (*reading, error) {
	if v.listed != nil {
		return v.newReading(v.listed), nil
	}
	pods, err := List[Pod](ctx, v.client, Pods, v.namespace, Selector{Labels: labels})
	if err != nil {
		return nil, err
	}
	return v.newReading(pods), nil
}

func (v *View) newReading(pods []Pod) *reading {
	namespace := safetext.Clean(v.namespace)
	r := &reading{
		View:   v,
		now:    time.Now(),
		origin: evidence.Origin{Source: "k8s://" + namespace},
		found:  evidence.Namespace{Name: namespace},
		pods:   pods,
		ended:  map[string]time.Time{},
	}
	r.note("pods in "+namespace, nil)
	return r
}

// isOfInterest is true of an application that runs, waits, or has failed lately.
func (r *reading) isOfInterest(app *evidence.ClusterApp) bool {
	return app.State.Active() || app.State == evidence.Aborted && r.now.Sub(r.ended[app.ID]) <= failedLately
}

// note lists a source, and reports whether it was read.
func (r *reading) note(name string, err error) bool {
	source := evidence.Source{Name: name, Kind: evidence.ClusterManager, Status: evidence.Complete}
	if err != nil {
		source = evidence.FailedSource(name, evidence.ClusterManager, err)
	}
	r.sources = append(r.sources, source)
	return err == nil
}

func (r *reading) readNodes(ctx context.Context) {
	nodes, err := List[Node](ctx, r.client, Nodes, "", Selector{})
	r.nodes = nodes
	r.found.HasNodes = r.note("nodes", err)
}

func (r *reading) readAllPods(ctx context.Context) {
	pods, err := List[Pod](ctx, r.client, Pods, "", Selector{Fields: "status.phase!=" + PodSucceeded + ",status.phase!=" + PodFailed})
	r.allPods = pods
	r.found.HasAllPods = r.note("pods in other namespaces", err)
}

func (r *reading) readEvents(ctx context.Context) {
	events, err := List[Event](ctx, r.client, Events, r.namespace, Selector{Fields: "involvedObject.kind=Pod"})
	r.found.HasEvents = r.note("events in "+r.found.Name, err)
	slices.SortStableFunc(events, func(a, b Event) int { return a.latest().Compare(b.latest()) })
	r.events = map[string][]Event{}
	for _, event := range events {
		r.events[event.InvolvedObject.Name] = append(r.events[event.InvolvedObject.Name], event)
	}
}

// readQuotas also reads what the drivers last logged, since a quota leaves neither a pod nor an event.
func (r *reading) readQuotas(ctx context.Context, apps []*evidence.ClusterApp) {
	apps = slices.DeleteFunc(slices.Clone(apps), func(app *evidence.ClusterApp) bool {
		return !app.Pods[0].IsDriver() || app.Pods[0].Phase != evidence.PodRunning
	})
	quotas, err := List[ResourceQuota](ctx, r.client, ResourceQuotas, r.namespace, Selector{})
	r.note("quotas in "+r.found.Name, err)
	for _, quota := range quotas {
		r.found.Quotas = append(r.found.Quotas, evidence.Quota{
			Name:   safetext.Clean(quota.Metadata.Name),
			Limits: quota.Status.Hard.parse(),
			Used:   quota.Status.Used.parse(),
		})
	}
	if len(quotas) == 0 {
		return
	}
	slices.SortStableFunc(apps, func(a, b *evidence.ClusterApp) int { return cmp.Compare(len(a.Pods), len(b.Pods)) })
	for _, app := range apps[:min(len(apps), maxRecentLogs)] {
		driver := app.Pods[0]
		if app.RecentLog, err = r.recentLog(ctx, driver); err != nil {
			r.note("the last minute of "+driver.Name+"'s log", err)
		}
		if app.RecentLog != nil && app.RecentLog.Has(evidence.PodRefused) && !slices.ContainsFunc(app.Pods, isRunningExecutor) {
			app.State = evidence.Waiting
		}
	}
}

func (r *reading) recentLog(ctx context.Context, driver *evidence.Pod) (*evidence.Log, error) {
	ctx, cancel := context.WithTimeout(ctx, cluster.OptionalTimeout)
	defer cancel()
	options := LogOptions{Since: r.now.Add(-time.Minute), LimitBytes: cluster.ExecutorLogSize}
	for i := range r.pods {
		if r.pods[i].Metadata.Name == driver.Name {
			options.Container = r.pods[i].SparkContainer().Name
		}
	}
	text, err := r.client.Log(ctx, r.namespace, driver.Name, options)
	if err != nil {
		return nil, err
	}
	defer text.Close()
	// A quiet minute is no log of Spark's, and no fault either.
	logs, _, _ := sparklog.Read(ctx, "the last minute of "+driver.Name, text)
	if len(logs) == 0 {
		return &evidence.Log{}, ctx.Err()
	}
	return logs[0], nil
}

func (r *reading) cluster(apps []*evidence.ClusterApp) *evidence.Cluster {
	r.found.Gone = r.gonePods()
	return &evidence.Cluster{
		Manager:   spark.Kubernetes,
		Origin:    r.origin,
		Workers:   r.workers(),
		Apps:      apps,
		Sources:   r.sources,
		Namespace: &r.found,
	}
}

func (r *reading) since(t time.Time) evidence.Millis {
	if t.IsZero() {
		return 0
	}
	return evidence.Millis(max(r.now.Sub(t).Milliseconds(), 0))
}
