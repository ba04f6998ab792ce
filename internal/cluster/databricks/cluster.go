package databricks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/cluster"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// clusterInfo is a cluster as the API has it, or only its definition in a run.
type clusterInfo struct {
	ID      string `json:"cluster_id"`
	Name    string `json:"cluster_name"`
	Source  string `json:"cluster_source"`
	Runtime string `json:"spark_version"`
	// EffectiveRuntime is what Databricks made of Runtime for the node type.
	EffectiveRuntime string            `json:"effective_spark_version"`
	Engine           string            `json:"runtime_engine"`
	NodeType         string            `json:"node_type_id"`
	SingleNode       bool              `json:"is_single_node"`
	SparkConf        map[string]string `json:"spark_conf"`
	// LogConf has one entry, under the kind of its store.
	LogConf map[string]struct{ Destination string } `json:"cluster_log_conf"`

	State     string `json:"state"`
	Context   id     `json:"spark_context_id"`
	LogStatus struct {
		Attempted evidence.Millis `json:"last_attempted"`
		Exception string          `json:"last_exception"`
	} `json:"cluster_log_status"`
	Terminated evidence.Millis             `json:"terminated_time"`
	Reason     struct{ Code, Type string } `json:"termination_reason"`
}

// getCluster fails with fs.ErrNotExist for one that the workspace does not have.
func (r *reader) getCluster(ctx context.Context, id string) (*clusterInfo, error) {
	return cluster.Once(r.scan, scheme+id, func() (*clusterInfo, error) { return r.askCluster(ctx, id) })
}

func (r *reader) askCluster(ctx context.Context, id string) (*clusterInfo, error) {
	var c clusterInfo
	err := r.api.Get(ctx, "2.1/clusters/get", url.Values{"cluster_id": {id}}, &c)
	c.ID = id
	if errors.Is(err, fs.ErrPermission) {
		err = fmt.Errorf("%w; the cluster's owner can grant CAN ATTACH TO with %s", err, r.api.Command("clusters update-permissions "+id+" --json "+permissionJSON("CAN_ATTACH_TO")))
	}
	return &c, err
}

func permissionJSON(level string) string {
	return `'{"access_control_list": [{"user_name": "USER", "permission_level": "` + level + `"}]}'`
}

// state is "" where it is not known.
func (c *clusterInfo) state() evidence.AppState {
	switch c.State {
	case "PENDING", "RESTARTING":
		return evidence.Waiting
	case "RUNNING", "RESIZING":
		return evidence.Running
	case "TERMINATING", "TERMINATED", "ERROR":
		return evidence.Finished
	}
	return ""
}

func (c *clusterInfo) runtime() string { return safetext.Clean(cmp.Or(c.EffectiveRuntime, c.Runtime)) }

// failure is "" unless the cluster ended through a fault, its own or its cloud's.
func (c *clusterInfo) failure() string {
	if c.state() != evidence.Finished || c.Reason.Type == "" || c.Reason.Type == "SUCCESS" {
		return ""
	}
	return "Databricks terminated the cluster for " + safetext.Clean(c.Reason.Code)
}

// clusterScope is a cluster, which has one application for each start of its driver.
type clusterScope struct {
	*reader
	id string
}

func (s *clusterScope) read(ctx context.Context) (*clusterInfo, error) {
	c, err := s.getCluster(ctx, s.id)
	next := s.api.Command("clusters list") + " shows the ids"
	if strings.Trim(s.id, "0123456789") == "" {
		next += "; for a run, write " + scheme + "run/" + s.id
	}
	return c, explainMissing(err, "cluster "+s.id, next)
}

// Job is the latest start for no id. An id is that of a Spark context or of an application.
func (s *clusterScope) Job(ctx context.Context, wanted string) (*cluster.Job, error) {
	c, err := s.read(ctx)
	if err != nil {
		return nil, err
	}
	app, err := s.pick(ctx, c, wanted)
	if err != nil {
		return nil, err
	}
	job := s.newJob(ctx, app, true)
	job.Submission.Name = safetext.Clean(c.Name)
	job.Submission.State = evidence.Finished
	if isLatest := app.context == c.Context || app.context == "" || c.Context == "" && wanted == ""; isLatest {
		job.Submission.State = c.state()
		job.Submission.LogsToCome = c.isDelivering(c.Terminated)
		job.Submission.IsDelivered = c.State == "TERMINATED" && c.failure() == "" && app.isDelivered(c.Terminated)
		// After a start that failed, the cluster may still name the Spark context of the one before.
		if failure := c.failure(); failure != "" && app.log == nil {
			job.Submission.Exit = evidence.Exit{Failed: true, Fact: evidence.Fact{Text: failure, Origin: s.origin()}}
		}
	}
	if app.amongOthers && wanted == "" {
		job.Sources[0].Notes = append(job.Sources[0].Notes, "this is its latest start; `gpudoctor scan "+s.name+"` has all")
	}
	s.addDriver(ctx, job, app)
	return job, nil
}

func (s *clusterScope) pick(ctx context.Context, c *clusterInfo, wanted string) (*application, error) {
	if wanted == "" && (c.Context != "" || c.state() == evidence.Waiting) {
		context := c.Context
		if c.state() == evidence.Waiting {
			context = ""
		}
		return s.find(ctx, c, s.pinContext(context)), nil
	}
	// A scan asks for each start in turn, and must not list all of them each time.
	if context, known := s.contexts.Load(wanted); known {
		return s.find(ctx, c, context.(id)), nil
	}
	logs, err := s.allLogs(ctx, c)
	app := &application{cluster: c, amongOthers: len(logs) > 1, unreadable: err}
	var ids []string
	for _, log := range slices.Backward(logs) {
		if wanted == "" || wanted == string(log.context) || wanted == log.identity.ID {
			app.context = log.context
			app.log = log
			return app, nil
		}
		ids = append(ids, log.id())
	}
	if wanted == "" || wanted == string(c.Context) {
		app.context = c.Context
		app.amongOthers = len(logs) > 0
		return app, nil
	}
	return nil, cmp.Or(err, fmt.Errorf("the cluster has delivered no log of %s; it has %s", safetext.Clean(wanted), cmp.Or(human.List(ids, 10), "none")))
}

// Jobs lists the starts that have delivered a log, and the one that runs.
func (s *clusterScope) Jobs(ctx context.Context) ([]cluster.Listing, error) {
	c, err := s.read(ctx)
	if err != nil {
		return nil, err
	}
	logs, err := s.allLogs(ctx, c)
	if err != nil {
		return nil, err
	}
	name := safetext.Clean(c.Name)
	var all []cluster.Listing
	for _, log := range logs {
		all = append(all, cluster.Listing{ID: log.id(), Name: name, State: evidence.Finished})
	}
	switch i := slices.IndexFunc(logs, func(log *deliveredLog) bool { return log.context == c.Context }); {
	case c.state() == evidence.Running && i >= 0:
		all[i].State = evidence.Running
	case c.state() == evidence.Running && c.Context != "":
		all = append(all, cluster.Listing{ID: string(c.Context), Name: name, State: evidence.Running})
	case all == nil:
		return nil, errors.New(s.whyNoLog(&application{cluster: c}))
	}
	return all, nil
}

// logFolder is the address of the folder to which the cluster's logs are delivered, or "".
func (c *clusterInfo) logFolder() string {
	for _, kind := range slices.Sorted(maps.Keys(c.LogConf)) {
		folder := strings.TrimRight(c.LogConf[kind].Destination, "/")
		if strings.HasPrefix(folder, "/") {
			folder = "dbfs:" + folder
		}
		if inStore().MatchString(folder) {
			return folder + "/" + c.ID
		}
	}
	return ""
}

const (
	// deliveryPeriod is Databricks' own.
	deliveryPeriod = evidence.Millis(5 * time.Minute / time.Millisecond)
	// deliveryLength is allowed for one delivery, as the API does not say whether its time is that of the start or the end.
	deliveryLength = deliveryPeriod / 5
	// deliveryPatience is for how long one is waited for.
	deliveryPatience = 3 * deliveryPeriod
)

func nowMillis() evidence.Millis { return evidence.Millis(time.Now().UnixMilli()) }

// hasDelivered reports whether Databricks has copied all that was logged up to an instant. It promises that much for a
// cluster that it has terminated itself, and cannot keep that promise where the machines were lost.
func (c *clusterInfo) hasDelivered(until evidence.Millis) bool {
	status := c.LogStatus
	switch {
	case until == 0, status.Exception != "", c.logFolder() == "":
		return false
	case status.Attempted >= until+deliveryLength:
		return true
	}
	return c.hasSettled() && (status.Attempted == 0 && c.failure() == "" || status.Attempted >= until)
}

// hasSettled reports whether the cluster terminated so long ago that nothing more will be delivered.
func (c *clusterInfo) hasSettled() bool {
	return c.State == "TERMINATED" && c.Terminated > 0 && nowMillis() >= c.Terminated+deliveryPeriod
}

// isDelivering reports whether the logs up to an instant are worth waiting for.
func (c *clusterInfo) isDelivering(until evidence.Millis) bool {
	return c.logFolder() != "" && !c.hasDelivered(until) && !c.hasSettled() && nowMillis() < until+deliveryPatience
}
