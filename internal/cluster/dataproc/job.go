package dataproc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/cluster"
	"github.com/gpudoctor/gpudoctor/internal/cluster/managed"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// Job implements cluster.Scope.
func (s *scope) Job(ctx context.Context, id string) (*cluster.Job, error) {
	key, appID, err := s.choose(ctx, id)
	if err != nil {
		return nil, err
	}
	w, err := s.sparkWorkload(ctx, key)
	if err != nil {
		return nil, err
	}
	job := &cluster.Job{}
	record := s.configure(ctx, job, w)
	name := s.targetOf(w)
	job.Submission = w.submission(job.Conf, evidence.Origin{Source: name})
	note := "the " + w.kind() + " is " + managed.StateInWords(w.state)
	if w.appState() == evidence.Aborted {
		note = "the " + w.kind() + " has failed"
	}
	if record != nil {
		job.Submission.Machine = record.machine()
		note += "; image " + cmp.Or(safetext.Clean(record.Config.SoftwareConfig.ImageVersion), "unknown")
		note += ", on " + cmp.Or(job.Submission.Machine.Type, "unknown machines")
	}
	job.Sources = append(job.Sources, evidence.Source{Name: name, Kind: evidence.ClusterManager, Status: evidence.Complete, Notes: []string{note}})
	if w.appState() == evidence.Waiting {
		managed.Lack(job, managed.TheEventLog, evidence.EventLog, "the "+w.kind()+" has not started, and so has none")
		return job, nil
	}

	s.addOutput(ctx, job, w)
	ids, err := s.appIDsOf(ctx, w, job.Files)
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		s.owners.Store(id, w.key())
	}
	if err := managed.Pick(job, ids, appID); err != nil {
		return nil, err
	}
	if job.Conf.Is(spark.KeyDeployMode, "cluster") && job.ID != "" {
		managed.Lack(job, "the driver's log", evidence.DriverLog, "in cluster mode only YARN has it. On the master node, `yarn logs -applicationId "+job.ID+
			"` prints it: add that as a target, for the reason for each fallback")
	}
	s.addEventLog(ctx, job, w, record)
	return job, nil
}

// choose returns the workload and the application that an id stands for. The latter may be "".
func (s *scope) choose(ctx context.Context, id string) (key, appID string, err error) {
	switch {
	case id == "" && s.id == "":
		return "", "", cluster.ErrManyJobs
	case id == "", s.id != "" && strings.TrimPrefix(id, batchPrefix) == strings.TrimPrefix(s.id, batchPrefix):
		return s.id, "", nil
	case s.id != "" && managed.IsAppID(id):
		return s.id, id, nil
	case s.id != "", !regexp.MustCompile(`^(?:` + batchPrefix + `)?` + idPattern + `$`).MatchString(id):
		return "", "", fmt.Errorf("%s is neither the id of its job nor that of an application", safetext.Clean(id))
	case !managed.IsAppID(id):
		return id, "", nil
	}
	if _, listed := s.owners.Load(id); !listed {
		if _, err := s.Jobs(ctx); err != nil {
			return "", "", err
		}
	}
	owner, ok := s.owners.Load(id)
	if !ok {
		return "", "", notFound("none of its jobs started " + id + "; " + s.gcloud("jobs list") + " lists them")
	}
	return owner.(string), id, nil
}

func (s *scope) sparkWorkload(ctx context.Context, key string) (*workload, error) {
	w, err := s.workload(ctx, key)
	if err == nil && !w.isSpark {
		return nil, errors.New("it is no Spark job; " + s.gcloud("jobs list") + " shows the type of each")
	}
	return w, err
}

// configure gives a job its settings. It returns the cluster's record, or nil for a batch and where that cannot be had.
func (s *scope) configure(ctx context.Context, job *cluster.Job, w *workload) *clusterRecord {
	own := w.document(s.targetOf(w))
	if w.isBatch {
		managed.Configure(s.access.Scan, job, own)
		return nil
	}
	name := s.clusterTarget(w.clusterName)
	record, err := s.clusterOf(ctx, w)
	if err == nil {
		managed.Configure(s.access.Scan, job, record.document(name), own)
		return record
	}
	managed.Configure(s.access.Scan, job, own)
	if errors.Is(err, errDeleted) {
		note := "it has been deleted, and with it the record of its machines"
		job.Sources = append(job.Sources, evidence.Source{Name: name, Kind: evidence.ClusterWorker, Status: evidence.Skipped, Notes: []string{note}})
	} else {
		managed.Lack(job, name, evidence.ClusterWorker, err.Error())
	}
	return nil
}
