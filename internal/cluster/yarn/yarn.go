// Package yarn reads from a YARN ResourceManager and its NodeManagers.
package yarn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/cluster"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/httpclient"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// Kind is the ResourceManager.
var Kind = cluster.Kind{
	Manager:     spark.YARN,
	Description: "YARN ResourceManager (8088)",
	Flag:        "yarn",
	FlagUsage:   "ask the YARN ResourceManager at this `URL`",
	AddressKey:  "spark.hadoop.yarn.resourcemanager.webapp.address",
	FindAddress: siteAddress,
	Connect:     connect,
	FetchLog:    fetchLog,
}

type resourceManager struct {
	client *httpclient.Client
	base   string
}

func connect(ctx context.Context, client *httpclient.Client, base string) (cluster.Manager, error) {
	// The proxy's page of an application that has ended has no API, but its ResourceManager knows where that went.
	base, _, _ = strings.Cut(base, "/proxy/application_")
	rm := &resourceManager{client: client, base: base}
	var reply struct{ ClusterInfo *struct{} }
	if err := rm.get(ctx, "/info", &reply); err != nil {
		return nil, err
	}
	if reply.ClusterInfo == nil {
		return nil, httpclient.ErrNotJSON
	}
	return rm, nil
}

func (rm *resourceManager) get(ctx context.Context, path string, into any) error {
	return rm.client.JSON(ctx, rm.base+"/ws/v1/cluster"+path, into)
}

func (rm *resourceManager) Apps(ctx context.Context) ([]*evidence.ClusterApp, error) {
	return rm.listApps(ctx, "limit=10000&deSelects=resourceRequests")
}

func (rm *resourceManager) App(ctx context.Context, id string) (cluster.App, error) {
	var reply struct{ App appData }
	err := rm.get(ctx, "/apps/"+url.PathEscape(id), &reply)
	status, isStatus := errors.AsType[*httpclient.StatusError](err)
	// An id of another cluster manager is malformed to YARN.
	if errors.Is(err, fs.ErrNotExist) || isStatus && status.Code == http.StatusBadRequest {
		return cluster.App{}, cluster.ErrUnknownApp
	} else if err != nil {
		return cluster.App{}, err
	}
	app := rm.app(&reply.App)
	var found cluster.App
	// Without the nodes, the application's own state is still worth having.
	found.Cluster, _ = rm.nodes(ctx)
	found.Cluster.Apps = []*evidence.ClusterApp{app}
	// In cluster mode the application master's log is the driver's. A NodeManager keeps it only for a while.
	log, source, err := cluster.ReadLog(ctx, rm.client, fetchLog, cluster.LogRequest{Page: reply.App.AMContainerLogs, Size: cluster.DriverLogSize})
	if err == nil && log.Kind == evidence.DriverLog {
		found.Logs = []*evidence.Log{log}
		found.Sources = []evidence.Source{source}
	}
	if !app.NeverRan {
		found.UI = rm.reachable(reply.App.TrackingURL)
	}
	return found, nil
}

func (rm *resourceManager) Cluster(ctx context.Context) (*evidence.Cluster, error) {
	whole, err := rm.nodes(ctx)
	if err != nil {
		return whole, err
	}
	whole.Apps, err = rm.listApps(ctx, "states=NEW,NEW_SAVING,SUBMITTED,ACCEPTED,RUNNING")
	return whole, err
}

func (rm *resourceManager) listApps(ctx context.Context, query string) ([]*evidence.ClusterApp, error) {
	var reply struct{ Apps struct{ App []appData } }
	err := rm.get(ctx, "/apps?applicationTypes=SPARK&"+query, &reply)
	var apps []*evidence.ClusterApp
	for i := range reply.Apps.App {
		apps = append(apps, rm.app(&reply.Apps.App[i]))
	}
	slices.SortFunc(apps, func(a, b *evidence.ClusterApp) int { return cmp.Compare(a.ID, b.ID) })
	return apps, err
}

type appData struct {
	ID, Name, State, FinalStatus, Diagnostics, TrackingURL, AMContainerLogs string
	ElapsedTime                                                             evidence.Millis
	RunningContainers                                                       int
	ResourceInfo                                                            struct {
		ResourceUsagesByPartition []struct{ Used resources }
	}
	ResourceRequests []struct {
		Capability    resources
		NumContainers int
	}
}

var refusal = lazy.Regexp(`(?s)Requested resource type=\[([^\]]*)\], Requested resource=(<[^>]*>), maximum allowed allocation=(<[^>]*>)`)

func (rm *resourceManager) app(data *appData) *evidence.ClusterApp {
	app := &evidence.ClusterApp{
		ID:          safetext.Clean(data.ID),
		Name:        safetext.Clean(data.Name),
		State:       evidence.Waiting,
		Age:         data.ElapsedTime,
		Diagnostics: safetext.Clean(data.Diagnostics),
		Origin:      evidence.Origin{Source: rm.base},
	}
	if m := refusal().FindStringSubmatch(data.Diagnostics); m != nil {
		app.Refusal = safetext.Clean(fmt.Sprintf("too much %s: it asked for %s, and the most allowed is %s", m[1], m[2], m[3]))
	}
	for _, usage := range data.ResourceInfo.ResourceUsagesByPartition {
		app.GPUs += usage.Used.capacity().GPUCount()
	}
	pending := false
	for _, request := range data.ResourceRequests {
		if request.NumContainers > 0 {
			app.Request = request.Capability.capacity()
			pending = true
		}
	}
	switch {
	// An application that failed by itself is FINISHED to YARN.
	case data.FinalStatus == "FAILED" || data.State == "FAILED":
		app.State = evidence.Aborted
	case data.State == "FINISHED" || data.State == "KILLED":
		app.State = evidence.Finished
	// The first container is the application master's.
	case data.State == "RUNNING" && (data.RunningContainers > 1 || !pending):
		app.State = evidence.Running
	}
	app.Succeeded = data.FinalStatus == "SUCCEEDED"
	app.NeverRan = app.State == evidence.Waiting && data.State != "RUNNING"
	return app
}

// reachable rewrites a tracking URL. YARN names itself in it as it is configured, which may not be how it was reached.
func (rm *resourceManager) reachable(tracking string) string {
	if _, path, proxied := strings.Cut(tracking, "/proxy/"); proxied && samePort(tracking, rm.base) {
		return rm.base + "/proxy/" + path
	}
	return tracking
}

// samePort tells the ResourceManager's own proxy from one that runs apart.
func samePort(a, b string) bool {
	first, errFirst := url.Parse(a)
	second, errSecond := url.Parse(b)
	return errFirst == nil && errSecond == nil && (first.Port() == second.Port() || first.Port() == "8088")
}
