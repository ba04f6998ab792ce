package target

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/cluster"
	"github.com/gpudoctor/gpudoctor/internal/cluster/standalone"
	"github.com/gpudoctor/gpudoctor/internal/cluster/yarn"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/httpclient"
	"github.com/gpudoctor/gpudoctor/internal/sparkui"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// ManagerKinds are tried in this order at a web address where Spark's REST API does not answer.
var ManagerKinds = []cluster.Kind{
	standalone.Kind,
	yarn.Kind,
}

const sparkConnectScheme = "sc://"

var errSparkConnect = errors.New("sc:// is Spark Connect, which serves no monitoring data; name its server's UI, usually --ui http://HOST:4040")

// ErrManager is for a cluster manager that was named where event logs were expected.
var ErrManager = errors.New("it is a cluster manager, which keeps no event logs: name the history server, or try `gpudoctor cluster`")

// A server is a cluster.Manager or a restServer.
type server interface {
	// Apps lists its applications, oldest first.
	Apps(ctx context.Context) ([]*evidence.ClusterApp, error)
}

// restServer is a driver or a history server.
type restServer struct{ api sparkui.API }

func (s restServer) Apps(ctx context.Context) ([]*evidence.ClusterApp, error) {
	listed, err := s.api.Applications(ctx, 10_000)
	var apps []*evidence.ClusterApp
	for _, entry := range slices.Backward(listed) {
		app := &evidence.ClusterApp{ID: safetext.Clean(entry.ID), Name: safetext.Clean(entry.Name), State: evidence.Finished}
		if len(entry.Attempts) > 0 {
			newest := entry.Attempts[0]
			app.Age = newest.Age()
			if !newest.Completed {
				app.State = evidence.Running
			}
		}
		apps = append(apps, app)
	}
	return apps, err
}

// kindByScheme returns the kind of manager whose own scheme starts an address.
func kindByScheme(address string) (cluster.Kind, bool) {
	for _, kind := range ManagerKinds {
		if kind.Scheme != "" && strings.HasPrefix(address, kind.Scheme) {
			return kind, true
		}
	}
	return cluster.Kind{}, false
}

// serversAt returns the servers behind an address as the user wrote it. Masters that stand in for one another come as a list.
func (r *Resolver) serversAt(address string) ([]*url.URL, error) {
	if strings.HasPrefix(address, sparkConnectScheme) {
		return nil, errSparkConnect
	}
	if kind, ok := kindByScheme(address); ok {
		return kind.Servers(address, r.request.Getenv)
	}
	var servers []*url.URL
	for one := range strings.SplitSeq(address, ",") {
		server, err := httpclient.Parse(strings.TrimSpace(one))
		if err != nil {
			return nil, err
		}
		servers = append(servers, server)
	}
	return servers, nil
}

// CheckAddresses refuses at once what no wait could make an address.
func (r *Resolver) CheckAddresses() error {
	for _, address := range slices.Concat(r.request.Current, r.request.History) {
		if _, err := r.serversAt(address); err != nil && !IsOnPlatform(address) {
			return err
		}
	}
	return nil
}

// NameOf returns a server's address as it may be shown.
func (r *Resolver) NameOf(address string) string {
	if IsOnPlatform(address) {
		return safetext.Clean(address)
	}
	servers, err := r.serversAt(address)
	if err != nil {
		return "a server"
	}
	var names []string
	for _, server := range servers {
		names = append(names, baseOf(server))
	}
	return strings.Join(names, ",")
}

// baseOf returns the address of the server that has a page.
func baseOf(page *url.URL) string { return httpclient.Name(splitPage(page).server) }

// ask puts a question to the server at an address. A manager is kept until it fails. A REST API is not: behind YARN's
// proxy it gives way to the ResourceManager when the application ends.
func (r *Resolver) ask(ctx context.Context, address string, question func(server) error) error {
	if manager, kept := r.managers[address]; kept {
		err := question(manager)
		if err == nil || errors.Is(err, cluster.ErrUnknownApp) {
			return err
		}
		delete(r.managers, address)
		// Another master of the list may have taken over.
		if servers, _ := r.serversAt(address); len(servers) == 1 {
			return err
		}
	}
	s, err := r.connect(ctx, address)
	if err != nil {
		return err
	}
	if manager, ok := s.(cluster.Manager); ok {
		r.managers[address] = manager
	}
	return question(s)
}

// connect finds out what kind of server is there, whichever flag named it. Of several masters it takes the active one.
func (r *Resolver) connect(ctx context.Context, address string) (server, error) {
	kind, hasScheme := kindByScheme(address)
	candidates, err := r.serversAt(address)
	var standby error
	for _, candidate := range candidates {
		var s server
		if hasScheme {
			s, err = r.connectToManager(ctx, baseOf(candidate), []cluster.Kind{kind})
		} else {
			s, err = r.connectToAny(ctx, baseOf(candidate))
		}
		if err == nil {
			return s, nil
		}
		if errors.Is(err, cluster.ErrStandby) {
			standby = err
		}
	}
	if standby == nil && kind.Hint != "" {
		return nil, fmt.Errorf("%w; %s", err, kind.Hint)
	}
	return nil, cmp.Or(standby, err)
}

func (r *Resolver) connectToAny(ctx context.Context, base string) (server, error) {
	api := sparkui.API{Client: r.client, Base: base}
	if _, err := api.Applications(ctx, 1); !isOtherKind(err) {
		return restServer{api: api}, err
	}
	return r.connectToManager(ctx, base, ManagerKinds)
}

func (r *Resolver) connectToManager(ctx context.Context, base string, kinds []cluster.Kind) (server, error) {
	for _, kind := range kinds {
		if manager, err := kind.Connect(ctx, r.client, base); !isOtherKind(err) {
			return manager, err
		}
	}
	known := []string{"Spark driver (port 4040)", "history server (18080)"}
	for _, kind := range ManagerKinds {
		known = append(known, kind.Description)
	}
	return nil, errors.New("it answers like no " + human.Or(known))
}

func isOtherKind(err error) bool {
	return errors.Is(err, httpclient.ErrNotJSON) || errors.Is(err, fs.ErrNotExist)
}

func (r *Resolver) listApps(ctx context.Context, address string) (apps []*evidence.ClusterApp, err error) {
	err = r.ask(ctx, address, func(s server) error {
		apps, err = s.Apps(ctx)
		return err
	})
	return apps, err
}

// HistoryServer returns the REST API at an address.
func (r *Resolver) HistoryServer(ctx context.Context, address string) (*sparkui.API, error) {
	s, err := r.connect(ctx, address)
	if err != nil {
		return nil, err
	}
	rest, ok := s.(restServer)
	if !ok {
		return nil, ErrManager
	}
	return &rest.api, nil
}

// Cluster reads the whole of the request's one Current server, or else of the master in the user's Spark configuration.
func (r *Resolver) Cluster(ctx context.Context) (whole *evidence.Cluster, err error) {
	addresses := r.request.Current
	if len(addresses) == 0 {
		addresses = r.defaultMaster()
	}
	if len(addresses) != 1 {
		return nil, errors.New("cluster needs the address of one master or ResourceManager, as in `gpudoctor cluster http://master:8080`")
	}
	if IsOnPlatform(addresses[0]) {
		return r.clusterOnPlatform(ctx, addresses[0])
	}
	err = r.ask(ctx, addresses[0], func(s server) error {
		manager, ok := s.(cluster.Manager)
		if !ok {
			return errors.New("it is a driver or a history server, which knows no workers; name the master, or give this to `gpudoctor check`")
		}
		whole, err = manager.Cluster(ctx)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.NameOf(addresses[0]), err)
	}
	return whole, nil
}
