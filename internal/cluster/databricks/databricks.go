// Package databricks resolves a cluster or a job run of a Databricks workspace into its settings, its running driver and
// its delivered logs.
package databricks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/cluster"
	"github.com/gpudoctor/gpudoctor/internal/eventlog"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/login/workspace"
	"github.com/gpudoctor/gpudoctor/internal/storage/location"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

const (
	scheme = "databricks://"
	forms  = scheme + "CLUSTER-ID or " + scheme + "run/RUN-ID"
)

// Platform is Databricks. Its login is in the help of the store dbfs.
var Platform = cluster.Platform{
	Scheme:   scheme,
	Forms:    scheme + "CLUSTER-ID, " + scheme + "run/RUN-ID",
	MinPause: 5 * time.Second,
	Delivers: true,
	Open:     open,
}

var (
	clusterID = lazy.Regexp(`^[\w-]+$`)
	runName   = lazy.Regexp(`^(?i:runs?)/(\d{1,19})$`)
)

func open(_ context.Context, access cluster.Access, name string) (cluster.Scope, error) {
	run := runName().FindStringSubmatch(name)
	if run == nil && (!clusterID().MatchString(name) || strings.EqualFold(name, "run")) {
		return nil, errors.New("write " + forms + "; `databricks clusters list` and `databricks jobs list-runs` show the ids")
	}
	api, err := workspace.New(access.Client, access.Getenv)
	if err != nil {
		return nil, err
	}
	r := &reader{api: api, newOpener: access.NewOpener, scan: access.Scan, name: scheme + name}
	if run != nil {
		return &runScope{reader: r, id: run[1]}, nil
	}
	return &clusterScope{reader: r, id: name}, nil
}

// reader asks the workspace and the store of logs, and remembers what cannot change.
type reader struct {
	api       *workspace.Client
	newOpener func() *location.Opener
	scan      *cluster.Scan
	// name is the target.
	name string

	// nodes has an evidence.Machine for each type, and folders a knownFolder for each Spark context's id. identities has an
	// eventlog.Identity for each such folder's address, and contexts the Spark context's id for each application's.
	nodes, folders, identities, contexts sync.Map
	// first is the Spark context of the first answer that had one. A watch keeps to it when the target moves on.
	first     id
	firstLock sync.Mutex
}

func (r *reader) origin() evidence.Origin { return evidence.Origin{Source: r.name} }

// pinContext returns the first of the Spark contexts that it was ever given.
func (r *reader) pinContext(context id) id {
	r.firstLock.Lock()
	defer r.firstLock.Unlock()
	r.first = cmp.Or(r.first, context)
	return r.first
}

// id is a number that the API writes now as one and now as a string. It is too long for a float.
type id string

// UnmarshalJSON implements json.Unmarshaler.
func (i *id) UnmarshalJSON(text []byte) error {
	if value := strings.Trim(string(text), `"`); value != "null" && value != "0" {
		*i = id(safetext.Printable(value))
	}
	return nil
}

// application is one start of a cluster's driver.
type application struct {
	cluster *clusterInfo
	// context is "" if the driver has not started.
	context id
	// log is nil unless some of its event log has been delivered.
	log *deliveredLog
	// amongOthers says that the cluster's folder has the logs of other starts too.
	amongOthers bool
	// unreadable is why the folder cannot be listed, or nil.
	unreadable error
}

func (a *application) identity() eventlog.Identity {
	if a.log == nil {
		return eventlog.Identity{}
	}
	return a.log.identity
}

// runsNow reports whether its driver is the one that the cluster has now.
func (a *application) runsNow() bool {
	return a.cluster.state() == evidence.Running && a.context == a.cluster.Context
}

// explainMissing rewords a mistake in an id, which a watch does not wait out.
func explainMissing(err error, what, next string) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the workspace has no %s: %s", what, next)
	}
	return err
}
