package kubernetes

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/spark"
)

// An operator runs Spark from objects of the kind SparkApplication.
type operator struct {
	resource Resource
	// olderVersions are tried if the cluster does not have the resource's own.
	olderVersions []string
	// label names, on a pod, the object that it was made for.
	label string
	// readStatus fills in what only the operator's own form of status tells.
	readStatus func(app *application, status json.RawMessage)
}

var operators = []operator{
	{resource: KubeflowApplications, label: spark.LabelKubeflowApp, readStatus: readKubeflowStatus},
	{
		resource:      ApacheApplications,
		olderVersions: []string{"v1beta1", "v1alpha1"},
		label:         spark.LabelApacheApp,
		readStatus:    readApacheStatus,
	},
}

type applicationRef struct {
	resource Resource
	name     string
}

// application is a SparkApplication, and its latest run.
type application struct {
	ref      applicationRef
	object   applicationObject
	operator *spark.Operator
	// id is Spark's, or "" while no run has been submitted.
	id           string
	began, ended time.Time
	// isOver says that the run has ended, and exit how, if that is known. exit has no origin yet.
	isOver bool
	exit   evidence.Exit
	// gaveUp says that the operator ended the run itself.
	gaveUp bool
}

type applicationObject struct {
	APIVersion string
	Metadata   Metadata
	Spec       map[string]any
	Status     json.RawMessage
}

func (o operator) read(object applicationObject) *application {
	app := &application{
		ref:      applicationRef{resource: o.resource, name: object.Metadata.Name},
		object:   object,
		operator: spark.OperatorOf(o.label),
		began:    object.Metadata.CreationTimestamp,
	}
	o.readStatus(app, object.Status)
	return app
}

// list returns none where the operator is not installed.
func (o operator) list(ctx context.Context, client *Client, namespace string, selector Selector) ([]*application, error) {
	resource := o.resource
	for _, version := range append([]string{resource.Version}, o.olderVersions...) {
		resource.Version = version
		objects, err := List[applicationObject](ctx, client, resource, namespace, selector)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) && client.Lacks(ctx, resource) {
			continue
		}
		var applications []*application
		for _, object := range objects {
			applications = append(applications, o.read(object))
		}
		return applications, err
	}
	return nil, nil
}

// isOf reports whether the status is about a run whose pods name this object. They may be left from an earlier run, or
// from an earlier object of the same name.
func (a *application) isOf(j *job) bool {
	if j.began().Before(a.object.Metadata.CreationTimestamp) {
		return false
	}
	// Apache's operator has the pods of only one run at a time, and Kubeflow's may not have seen the new driver yet.
	return a.id == j.id || a.id == "" && (a.ref.resource == ApacheApplications || !a.isOver)
}

func readKubeflowStatus(app *application, text json.RawMessage) {
	var status struct {
		SparkApplicationID                         string
		LastSubmissionAttemptTime, TerminationTime time.Time
		ApplicationState                           struct{ State, ErrorMessage string }
	}
	// What cannot be decoded stays unknown.
	_ = json.Unmarshal(text, &status)
	app.id = status.SparkApplicationID
	app.began = cmp.Or(status.LastSubmissionAttemptTime, app.began)
	switch state := status.ApplicationState; state.State {
	case "COMPLETED", "SUCCEEDING":
		app.exit.Text = "its operator lists it as completed"
	case "FAILED", "FAILING":
		app.exit = failedExit("its operator lists it as failed", state.ErrorMessage)
	case "SUBMISSION_FAILED":
		app.exit = failedExit("its operator could not submit it", state.ErrorMessage)
	default:
		return
	}
	app.isOver = true
	app.ended = status.TerminationTime
}

type apacheState struct {
	CurrentStateSummary, Message string
	LastTransitionTime           time.Time
}

// maxApacheID is the length above which that operator puts a hash into an id.
const maxApacheID = 46

func readApacheStatus(app *application, text json.RawMessage) {
	var status struct {
		CurrentState           apacheState
		StateTransitionHistory map[int]apacheState
		CurrentAttemptSummary  struct{ AttemptInfo struct{ ID int } }
	}
	// What cannot be decoded stays unknown.
	_ = json.Unmarshal(text, &status)
	// Its status has no id: it makes one of the name and the attempt, unless the job sets its own.
	if id := fmt.Sprintf("%s-%d", app.ref.name, status.CurrentAttemptSummary.AttemptInfo.ID); len(id) <= maxApacheID {
		app.id = id
	}
	if conf, ok := app.object.Spec["sparkConf"].(map[string]any); ok && conf["spark.app.id"] != nil {
		app.id = fmt.Sprint(conf["spark.app.id"])
	}
	// The last state says only that the pods have been dealt with. The one before it says how the run ended.
	state := status.CurrentState
	history := slices.Sorted(maps.Keys(status.StateTransitionHistory))
	for isCleanUp(state) {
		app.isOver = true
		if len(history) == 0 {
			return
		}
		state = status.StateTransitionHistory[history[len(history)-1]]
		history = history[:len(history)-1]
	}
	switch summary := state.CurrentStateSummary; {
	case summary == "Succeeded":
		app.exit.Text = "its operator lists it as succeeded"
	case summary == "Failed", summary == "DriverEvicted", summary == "SchedulingFailure", strings.HasSuffix(summary, "TimedOut"):
		app.exit = failedExit("its operator lists it as "+summary, state.Message)
		app.gaveUp = strings.HasSuffix(summary, "TimedOut")
	default:
		return
	}
	app.isOver = true
	app.ended = state.LastTransitionTime
}

func isCleanUp(state apacheState) bool {
	return state.CurrentStateSummary == "ResourceReleased" || state.CurrentStateSummary == "TerminatedWithoutReleaseResources"
}
