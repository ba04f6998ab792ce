package kubernetes

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/cluster"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// settledJob is one of which a scan's list says all that the cluster will. unread is as for allJobs.
type settledJob struct {
	*job
	unread error
}

// isSettled is false for a while after a failure, in which events may tell more of it.
func (j *job) isSettled(namespace string, now time.Time) bool {
	state := j.state(j.exit(namespace))
	hasEnded := state == evidence.Finished || state == evidence.Aborted && now.Sub(j.ended()) > failedLately
	return hasEnded && !slices.ContainsFunc(j.pods(), func(pod *Pod) bool { return !sparkHasEnded(pod) })
}

// outline has only what a scan needs to tell whether it has read the job before, and takes no request if it has.
func (s *scope) outline(ctx context.Context, settled settledJob) *cluster.Job {
	// A pod's UID tells it from a later one with its name, and Spark makes its ConfigMap immutable.
	objects := []any{settled.pods(), settled.unread == nil, ownEndpoint(s.getenv)}
	if settled.application != nil {
		objects = append(objects, settled.application.object)
	}
	// They were decoded from JSON.
	version, _ := json.Marshal(objects)
	outline := &cluster.Job{ID: safetext.Clean(settled.id), Version: string(version)}
	t := s.trackOf(settled.handle())
	key := "folders of event logs\n" + outline.Version
	if !s.scan.Cache.Get(key, &outline.EventLogDirs) {
		outline.EventLogDirs = s.describe(ctx, t, settled.job).EventLogDirs
		if outline.EventLogDirs != nil {
			s.scan.Cache.Put(key, outline.EventLogDirs)
		}
	}
	outline.Complete = func(ctx context.Context) (job *cluster.Job, isRepeatable bool) {
		job = s.whole(ctx, t, settled)
		job.Version = outline.Version
		isRepeatable = t.settings.source.Status != evidence.Failed
		for _, log := range t.logs {
			// A kubelet that cannot get at a log answers with a line of its own, which is left out.
			isRepeatable = isRepeatable && log.err == nil && log.received > 0
		}
		return job, isRepeatable
	}
	return outline
}

// whole asks for no pod again.
func (s *scope) whole(ctx context.Context, t *track, settled settledJob) *cluster.Job {
	j := settled.job
	answer := s.describe(ctx, t, j)
	if view, ok := answer.Manager.(jobView); ok {
		for _, pod := range j.pods() {
			view.listed = append(view.listed, *pod)
		}
	}
	s.readLogs(ctx, t, j)
	for _, log := range t.logs {
		if s.wasReplaced(ctx, log) {
			log.podLog = &podLog{pod: log.pod, limits: log.limits}
			log.err = errors.New("a newer pod has taken its name")
		}
	}
	t.listLogs(j, answer)
	if j.application == nil && j.applicationRef().name != "" {
		noteUnread(answer, j, settled.unread)
	}
	return answer
}

// wasReplaced reports whether a log is that of a pod which has taken the name since the list was made.
func (s *scope) wasReplaced(ctx context.Context, log *trackedLog) bool {
	end := log.lastSeen.SparkStatus().State.Terminated
	if end == nil || !log.first.After(end.FinishedAt) {
		return false
	}
	var present Pod
	err := s.client.Get(ctx, Pods, s.namespace, log.pod, &present)
	return err != nil || present.Metadata.UID != log.lastSeen.Metadata.UID
}
