package dataproc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/cluster"
	"github.com/gpudoctor/gpudoctor/internal/cluster/managed"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// workload is a job on a cluster, or a batch, which brings its own.
type workload struct {
	id      string
	isBatch bool
	// isSpark is false of a job for Hive, Flink and their like.
	isSpark bool
	// name is its application's, where Dataproc says.
	name string
	// state is Dataproc's word, and details what it says of that.
	state, details string
	start, end     time.Time
	// clusterName is "" for a batch. uuid names its folders in the buckets: that of a job's cluster, or the batch's own.
	clusterName, uuid string
	// output is what the names of its driver's output start with.
	output string
	appIDs []string
	// settings is a part of its record, for package sparkconf.
	settings map[string]any
}

type status struct {
	State, Details string
	StateStartTime time.Time
}

// program is what a job and a batch say of the Spark that they run. Its arguments are left out, as they may be secret.
type program struct {
	Properties     map[string]string `json:"properties"`
	JarFileURIs    []string          `json:"jarFileUris,omitempty"`
	FileURIs       []string          `json:"fileUris,omitempty"`
	ArchiveURIs    []string          `json:"archiveUris,omitempty"`
	PythonFileURIs []string          `json:"pythonFileUris,omitempty"`
}

type jobRecord struct {
	Reference                                    struct{ JobID string }
	Placement                                    struct{ ClusterName, ClusterUUID string }
	Status                                       status
	StatusHistory                                []status
	YarnApplications                             []struct{ Name, TrackingURL string }
	DriverOutputResourceURI                      string
	SparkJob, PysparkJob, SparkSQLJob, SparkRJob *program
}

func (r jobRecord) workload() *workload {
	w := &workload{
		id:          r.Reference.JobID,
		state:       r.Status.State,
		details:     r.Status.Details,
		clusterName: r.Placement.ClusterName,
		uuid:        r.Placement.ClusterUUID,
		output:      r.DriverOutputResourceURI,
	}
	// A record need not have it, and the staging bucket has a folder for each.
	if _, rest, ok := strings.Cut(w.output, "/google-cloud-dataproc-metainfo/"); ok && w.uuid == "" {
		w.uuid, _, _ = strings.Cut(rest, "/")
	}
	w.setTimes(append(r.StatusHistory, r.Status))
	if spark := cmp.Or(r.SparkJob, r.PysparkJob, r.SparkSQLJob, r.SparkRJob); spark != nil {
		w.isSpark = true
		if spark.Properties == nil {
			spark.Properties = map[string]string{}
		}
		w.settings = map[string]any{"sparkJob": spark}
	}
	names := map[string]string{}
	for _, app := range r.YarnApplications {
		id := evidence.FindAppID(app.TrackingURL)
		w.appIDs = managed.AddIDs(w.appIDs, id)
		names[id] = app.Name
	}
	w.appIDs = inOrder(w.appIDs)
	if last := len(w.appIDs) - 1; last >= 0 {
		w.name = safetext.Clean(names[w.appIDs[last]])
		// Of a job that was restarted, the output and the outcome are the last attempt's.
		if slices.ContainsFunc(r.StatusHistory, func(s status) bool { return s.State == "ATTEMPT_FAILURE" }) {
			w.appIDs = nil
		}
	}
	return w
}

// inOrder has each application of some lists once. YARN numbers them as they come.
func inOrder(lists ...[]string) []string {
	ids := slices.Concat(lists...)
	slices.SortFunc(ids, evidence.CompareIDs)
	return slices.Compact(ids)
}

type batchRecord struct {
	Name, UUID          string
	State, StateMessage string
	StateTime           time.Time
	StateHistory        []status
	RuntimeInfo         struct{ OutputURI string }
	RuntimeConfig       struct{ Properties map[string]string }
}

func (r batchRecord) workload() *workload {
	w := &workload{
		id:      r.Name[strings.LastIndex(r.Name, "/")+1:],
		isBatch: true,
		isSpark: true,
		state:   r.State,
		details: r.StateMessage,
		uuid:    r.UUID,
		output:  r.RuntimeInfo.OutputURI,
	}
	w.setTimes(append(r.StateHistory, status{State: r.State, StateStartTime: r.StateTime}))
	properties := map[string]string{}
	for key, value := range r.RuntimeConfig.Properties {
		// Those for other files, as dataproc:dataproc.tier, are not Spark's.
		if strings.HasPrefix(key, "spark:") || !strings.Contains(key, ":") {
			properties[strings.TrimPrefix(key, "spark:")] = value
		}
	}
	w.settings = map[string]any{"runtimeConfig": map[string]any{"properties": properties}}
	return w
}

func (w *workload) setTimes(history []status) {
	if i := slices.IndexFunc(history, func(s status) bool { return s.State == "RUNNING" }); i >= 0 {
		w.start = history[i].StateStartTime
	}
	if w.hasEnded() {
		w.end = history[len(history)-1].StateStartTime
	}
}

func (w *workload) appState() evidence.AppState {
	switch w.state {
	case "PENDING", "SETUP_DONE":
		return evidence.Waiting
	case "RUNNING", "CANCEL_PENDING", "CANCEL_STARTED", "CANCELLING", "ATTEMPT_FAILURE":
		return evidence.Running
	case "DONE", "SUCCEEDED", "CANCELLED":
		return evidence.Finished
	case "ERROR", "FAILED":
		return evidence.Aborted
	}
	return ""
}

func (w *workload) hasEnded() bool {
	return w.appState() == evidence.Finished || w.appState() == evidence.Aborted
}

func (w *workload) kind() string {
	if w.isBatch {
		return "batch"
	}
	return "job"
}

// key is its id, told from that of one of the other kind.
func (w *workload) key() string {
	if w.isBatch {
		return batchPrefix + w.id
	}
	return w.id
}

func (s *scope) targetOf(w *workload) string {
	if w.isBatch {
		return safetext.Clean(s.nameOf("batches/" + w.id))
	}
	return safetext.Clean(s.nameOf(w.id))
}

func (w *workload) submission(conf *evidence.Conf, origin evidence.Origin) evidence.Submission {
	submission := evidence.Submission{Name: cmp.Or(w.name, safetext.Clean(w.id)), State: w.appState(), Cancelled: w.state == "CANCELLED", Origin: origin}
	switch {
	case submission.State == evidence.Aborted:
		// After its cause, a failure's text says at length where the driver's output is.
		cause := regexp.MustCompile(`(?s)\s*(?:Additional details can be found|For more information|Driver output can be found).*`).ReplaceAllString(w.details, "")
		submission.Exit = managed.Failure("Dataproc lists the "+w.kind()+" as failed", cause, origin)
	case submission.State != evidence.Finished, submission.Cancelled:
	case managed.WaitsForSpark(conf):
		submission.Exit = evidence.Exit{Fact: evidence.Fact{Text: "Dataproc lists the " + w.kind() + " as " + managed.StateInWords(w.state), Origin: origin}}
	default:
		submission.State = ""
	}
	return submission
}

// workload returns the job with an id or, if there is none, the batch.
func (s *scope) workload(ctx context.Context, key string) (*workload, error) {
	if ended, ok := s.ended.Load(key); ok {
		return ended.(*workload), nil
	}
	id, isBatch := strings.CutPrefix(key, batchPrefix)
	if !isBatch {
		var record jobRecord
		if err := s.get(ctx, "jobs", id, nil, &record); !errors.Is(err, fs.ErrNotExist) {
			return s.remember(record.workload(), err)
		}
	}
	var record batchRecord
	err := s.get(ctx, "batches", id, nil, &record)
	// A login that may read only jobs, and an id that no batch can have, leave it a job that is missing.
	if errors.Is(err, fs.ErrNotExist) || err != nil && !isBatch && ctx.Err() == nil {
		what := "job or batch"
		if isBatch {
			what = "batch"
		} else if !errors.Is(err, fs.ErrNotExist) {
			what = "job"
		}
		return nil, notFound(fmt.Sprintf("Dataproc has no %s %s in that project and region; %s and %s list them",
			what, safetext.Clean(id), s.gcloud("jobs list"), s.gcloud("batches list")))
	}
	return s.remember(record.workload(), err)
}

// remember spares a scan a call for each workload that has ended.
func (s *scope) remember(w *workload, err error) (*workload, error) {
	switch {
	case err != nil:
		return nil, err
	case w.id == "" || w.state == "":
		return nil, errors.New("Dataproc's answer describes no " + w.kind())
	case w.hasEnded():
		s.ended.Store(w.key(), w)
	}
	return w, nil
}

func (w *workload) document(name string) cluster.Document { return managed.Document(name, w.settings) }
