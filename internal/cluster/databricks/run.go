package databricks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"net/url"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/login/workspace"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// task is one attempt at a task. A whole run has the same fields.
type task struct {
	ID      id              `json:"run_id"`
	Key     string          `json:"task_key"`
	Attempt int             `json:"attempt_number"`
	Start   evidence.Millis `json:"start_time"`
	End     evidence.Millis `json:"end_time"`
	// Cleanup is the last part of its time, in which its cluster is terminated.
	Cleanup  evidence.Millis `json:"cleanup_duration"`
	Instance instance        `json:"cluster_instance"`

	NewCluster    *clusterInfo `json:"new_cluster"`
	JobClusterKey string       `json:"job_cluster_key"`
	SharedCluster string       `json:"existing_cluster_id"`
	ForEach       *struct{}    `json:"for_each_task"`
	Condition     *struct{}    `json:"condition_task"`

	// State is the older form of Status. Replies have either, or both.
	State struct {
		LifeCycle string `json:"life_cycle_state"`
		Result    string `json:"result_state"`
		Message   string `json:"state_message"`
	}
	Status struct {
		State   string
		Details struct{ Code, Message string } `json:"termination_details"`
	}

	// isIteration says that it is one of a for-each task's, whose Key it has.
	isIteration bool
}

// instance is the start of a cluster on which a task ran.
type instance struct {
	Cluster string `json:"cluster_id"`
	Context id     `json:"spark_context_id"`
}

// run is a job's run, or that of one of its tasks.
type run struct {
	task
	workspace.Paged
	Name string `json:"run_name"`
	Job  id     `json:"job_id"`
	// JobRun is another than ID for a task's run.
	JobRun      id `json:"job_run_id"`
	Tasks       []task
	Iterations  []task
	JobClusters []struct {
		Key        string       `json:"job_cluster_key"`
		NewCluster *clusterInfo `json:"new_cluster"`
	} `json:"job_clusters"`
	Spec struct {
		NewCluster *clusterInfo `json:"new_cluster"`
	} `json:"cluster_spec"`
}

func (r *reader) getPages(ctx context.Context, runID id) (*run, error) {
	var whole *run
	err := workspace.Pages(ctx, r.api, "2.2/jobs/runs/get", url.Values{"run_id": {string(runID)}}, func(page run) error {
		switch {
		case whole == nil:
			whole = &page
		// Each page of iterations repeats their task.
		case len(whole.Iterations) > 0:
			whole.Iterations = append(whole.Iterations, page.Iterations...)
		default:
			whole.Tasks = append(whole.Tasks, page.Tasks...)
			whole.JobClusters = append(whole.JobClusters, page.JobClusters...)
		}
		return nil
	})
	if errors.Is(err, fs.ErrPermission) {
		return nil, fmt.Errorf("%w; the job's owner can grant CAN VIEW with %s", err, r.api.Command("jobs update-permissions JOB-ID --json "+permissionJSON("CAN_VIEW")))
	}
	return whole, explainMissing(err, "run "+string(runID), r.api.Command("jobs list-runs")+" shows the ids of the last 60 days, and a job's own id is none of them")
}

// getRun returns a run with every attempt at a task, and with the iterations of each for-each task.
func (r *reader) getRun(ctx context.Context, runID id) (*run, error) {
	whole, err := r.getPages(ctx, runID)
	if err != nil {
		return nil, err
	}
	whole.ID = runID
	if len(whole.Tasks) == 0 {
		whole.Tasks = []task{whole.task}
		whole.Tasks[0].NewCluster = whole.Spec.NewCluster
	}
	if len(whole.Tasks) == 1 {
		whole.Tasks[0].Instance = cmp.Or(whole.Tasks[0].Instance, whole.Instance)
	}
	var iterations []task
	for i := range whole.Tasks {
		t := &whole.Tasks[i]
		t.Key = safetext.Clean(t.Key)
		if t.ForEach == nil || t.Start == 0 {
			continue
		}
		loop, err := r.getPages(ctx, t.ID)
		if err != nil {
			return nil, err
		}
		for _, iteration := range loop.Iterations {
			iteration.Key = t.Key
			iteration.Attempt = t.Attempt
			iteration.isIteration = true
			iterations = append(iterations, iteration)
		}
	}
	whole.Tasks = append(whole.Tasks, iterations...)
	return whole, nil
}

// latestAttempts leaves out those that a retry or a repair has replaced.
func latestAttempts(tasks []task) []task {
	latest := map[string]task{}
	for _, t := range tasks {
		if other, seen := latest[t.Key]; !t.isIteration && (!seen || cmp.Or(t.Attempt-other.Attempt, cmp.Compare(t.Start, other.Start)) >= 0) {
			latest[t.Key] = t
		}
	}
	return slices.DeleteFunc(slices.Clone(tasks), func(t task) bool {
		return t.Attempt != latest[t.Key].Attempt || !t.isIteration && t.ID != latest[t.Key].ID
	})
}

// definitionOf returns the cluster that the run asked for a task, or nil if that ran on a shared one.
func (r *run) definitionOf(t task) *clusterInfo {
	for _, c := range r.JobClusters {
		if c.Key == t.JobClusterKey {
			return c.NewCluster
		}
	}
	return t.NewCluster
}

// times ends with time itself while the task runs. It has the run's where the task has none.
func (t task) times(of *run) evidence.Interval {
	end := t.End - t.Cleanup
	if t.End == 0 && !of.state().Active() {
		end = of.End
	}
	return evidence.Interval{From: cmp.Or(t.Start, of.Start), To: cmp.Or(end, math.MaxInt64)}
}

func (t task) state() evidence.AppState {
	switch cmp.Or(t.Status.State, t.State.LifeCycle) {
	case "TERMINATED", "SKIPPED", "INTERNAL_ERROR":
		if t.exit(evidence.Origin{}).Failed {
			return evidence.Aborted
		}
		return evidence.Finished
	case "RUNNING", "TERMINATING":
		return evidence.Running
	}
	return evidence.Waiting
}

func (t task) result() string {
	if t.State.LifeCycle == "INTERNAL_ERROR" {
		return cmp.Or(t.State.Result, "FAILED")
	}
	return safetext.Clean(cmp.Or(t.State.Result, t.Status.Details.Code))
}

// The results that are neither a success nor a failure. Any other is a failure, since Databricks adds new kinds of those.
var cancelledResults = []string{
	"", "CANCELED", "USER_CANCELED", "UPSTREAM_CANCELED", "SKIPPED", "EXCLUDED", "DISABLED",
	"MAXIMUM_CONCURRENT_RUNS_REACHED", "MAX_CONCURRENT_RUNS_EXCEEDED", "MAX_JOB_QUEUE_SIZE_EXCEEDED",
}

// exit is zero for a run that was called off. It says nothing of one that has not ended.
func (t task) exit(origin evidence.Origin) evidence.Exit {
	result := t.result()
	if slices.Contains(cancelledResults, result) {
		return evidence.Exit{}
	}
	text := "Databricks lists the run as " + result
	if message := firstLine(cmp.Or(t.State.Message, t.Status.Details.Message)); message != "" {
		text += ": " + message
	}
	return evidence.Exit{Failed: result != "SUCCESS", Fact: evidence.Fact{Text: text, Origin: origin}}
}

// errorOf returns the error in which a task ended, or "" if that cannot be had. The run's own message only says to look there.
func (r *reader) errorOf(ctx context.Context, t task) string {
	var output struct{ Error string }
	if r.api.Get(ctx, "2.2/jobs/runs/get-output", url.Values{"run_id": {string(t.ID)}}, &output) != nil {
		return ""
	}
	return firstLine(output.Error)
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return human.Shorten(safetext.CleanError(line), 300)
}

// notebookRuns returns the runs that notebooks started with dbutils.notebook.run within some times. The API does not
// say which notebook did.
func (r *reader) notebookRuns(ctx context.Context, from, to evidence.Millis) (ids []string, err error) {
	type page struct {
		workspace.Paged
		Runs []struct {
			ID    id     `json:"run_id"`
			Type  string `json:"run_type"`
			Tasks []task
		}
	}
	const kind = "WORKFLOW_RUN"
	query := url.Values{"run_type": {kind}, "expand_tasks": {"true"}, "limit": {"25"}, "start_time_from": {fmt.Sprint(from)}, "start_time_to": {fmt.Sprint(to)}}
	err = workspace.Pages(ctx, r.api, "2.2/jobs/runs/list", query, func(p page) error {
		for _, listed := range p.Runs {
			if listed.Type != kind {
				continue
			}
			ids = append(ids, string(listed.ID))
			for _, t := range listed.Tasks {
				ids = append(ids, string(t.ID))
			}
		}
		return nil
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return ids, err
}
