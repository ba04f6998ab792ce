package emr

import (
	"cmp"
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/emr/types"

	"github.com/gpudoctor/gpudoctor/internal/cluster"
	"github.com/gpudoctor/gpudoctor/internal/cluster/managed"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// Job implements cluster.Scope.
func (s *scope) Job(ctx context.Context, id string) (*cluster.Job, error) {
	d, err := s.description.Get(ctx)
	if err != nil {
		return nil, err
	}
	stepID, appID, err := s.choose(ctx, id)
	if err != nil {
		return nil, err
	}
	job := &cluster.Job{ID: appID}
	managed.Configure(s.access.Scan, job, d.document(s.clusterName()))
	job.Submission = evidence.Submission{Origin: evidence.Origin{Source: s.clusterName()}}
	if d.hasEnded() {
		job.Submission.State = evidence.Finished
	}
	var of *step
	if stepID != "" {
		if of, err = s.step(ctx, stepID); err != nil {
			return nil, err
		}
		if err := s.addStep(ctx, job, d, of); err != nil {
			return nil, err
		}
	}
	job.Submission.Machine = d.machine()
	job.Submission.MachinesAreGone = d.hasEnded()
	job.Sources = append(job.Sources, d.source(job.Submission.Origin.Source, of))
	if d.groupsErr != nil {
		managed.Lack(job, "the cluster's machines", evidence.ClusterWorker, d.groupsErr.Error())
		job.Conf.Unread = evidence.Fact{Text: "The settings of the instance groups could not be read", Origin: job.Submission.Origin}
	}
	s.addContainers(ctx, job, d, of)
	s.addEventLog(ctx, job, d)
	return job, nil
}

// choose returns the step and the application that an id stands for. Either may be "".
func (s *scope) choose(ctx context.Context, id string) (stepID, appID string, err error) {
	named := canonicalID("s", id)
	switch {
	case id == "" && s.stepID == "":
		return "", "", cluster.ErrManyJobs
	case id == "", named != "" && (s.stepID == "" || s.stepID == named):
		return cmp.Or(named, s.stepID), "", nil
	case !managed.IsAppID(id):
		return "", "", fmt.Errorf("%s is neither the id of its step nor that of an application", safetext.Clean(id))
	case s.stepID != "":
		return s.stepID, id, nil
	}
	if _, listed := s.owners.Load(id); !listed {
		if _, err := s.Jobs(ctx); err != nil {
			return "", "", err
		}
	}
	owner, _ := s.owners.LoadOrStore(id, "")
	return owner.(string), id, nil
}

// addStep narrows a job on the cluster to a step's application, which is job.ID if that is set.
func (s *scope) addStep(ctx context.Context, job *cluster.Job, d *description, of *step) error {
	name := s.stepName(of.id)
	job.Documents = nil
	managed.Configure(s.access.Scan, job, d.document(s.clusterName()), of.document(name))
	job.Submission = of.submission(job.Conf, evidence.Origin{Source: name})
	if !of.runsSpark() {
		job.Conf.Unread = evidence.Fact{Text: "The step's script may set more", Origin: job.Submission.Origin}
	}
	if of.start.IsZero() && len(of.appIDs) == 0 && (of.state() == evidence.Waiting || job.Submission.Cancelled) {
		managed.Lack(job, managed.TheEventLog, evidence.EventLog, "the step has not started, and so has none")
		return nil
	}
	output := s.outputOf(ctx, d, of)
	job.Files = output.files
	job.Sources = append(job.Sources, output.lacking...)
	ids, err := s.appIDsOf(ctx, of, output)
	if err != nil {
		return err
	}
	if err := managed.Pick(job, ids, job.ID); err != nil {
		return err
	}
	job.Submission.LogsToCome = !of.state().Active() && of.mayDeliverMore() && d.logFolder() != "" && (job.ID == "" || len(output.files) == 0)
	if len(ids) > 0 && job.ID == ids[len(ids)-1] && of.mayNameMore(job.Conf, output) {
		job.Submission.LogsToCome = true
		job.Submission.Doubt = "the end of the step's output has not reached S3, and may name more applications: " +
			"EMR copies logs every five minutes, and --follow waits for that"
	}
	// The step's stdout has the traceback of the last application.
	if len(ids) > 1 && job.ID != ids[len(ids)-1] {
		job.Files = job.Files[:min(len(job.Files), 1)]
	}
	if job.ID != "" {
		return nil
	}
	why := "the step's output names no Spark application"
	if len(output.files) == 0 {
		why = "only the step's stderr would say which application is its own"
		if len(output.lacking) > 0 {
			why += ", and " + output.lacking[0].Notes[0]
		}
	}
	managed.Lack(job, managed.TheEventLog, evidence.EventLog, why+"; if you know the application's id, add it to the command")
	return nil
}

// source says what EMR lists. The step may be nil.
func (d *description) source(name string, of *step) evidence.Source {
	note := fmt.Sprintf("%s, %s", cmp.Or(text(d.ReleaseLabel), "a cluster"), managed.StateInWords(string(d.Status.State)))
	if reason := d.Status.StateChangeReason; d.Status.State == types.ClusterStateTerminatedWithErrors && reason != nil {
		note += " (" + text(reason.Message) + ")"
	}
	if machine := d.machine().Type; machine != "" {
		note += ", on " + machine
	}
	if of != nil {
		note = "the step is " + managed.StateInWords(string(of.status.State)) + "; " + note
	}
	return evidence.Source{Name: name, Kind: evidence.ClusterManager, Status: evidence.Complete, Notes: []string{note}}
}
