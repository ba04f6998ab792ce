package kubernetes

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/cluster"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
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

// describeSettled asks for no pod again, and leaves the logs for later: a scan may have read them before.
func (s *scope) describeSettled(ctx context.Context, settled settledJob) *cluster.Job {
	j := settled.job
	t := s.trackOf(j.handle())
	answer := s.describe(ctx, t, j)
	if j.application == nil && j.applicationRef().name != "" {
		noteUnread(answer, j, settled.unread)
	}
	// A pod's UID tells it from a later one with its name.
	objects := []any{j.pods()}
	if j.application != nil {
		objects = append(objects, j.application.object)
	}
	// They were decoded from JSON.
	version, _ := json.Marshal(objects)
	answer.Version = string(version)
	if view, ok := answer.Manager.(jobView); ok {
		for _, pod := range j.pods() {
			view.listed = append(view.listed, *pod)
		}
	}
	answer.AddStreams = func(ctx context.Context, to *cluster.Job) (isWhole bool) {
		own := s.trackOf(j.handle())
		s.readLogs(ctx, own, j)
		isWhole = true
		for uid, log := range own.logs {
			if s.wasReplaced(ctx, log) {
				delete(own.logs, uid)
				isWhole = false
			}
			// A kubelet that cannot get at a log answers with a line of its own, which is left out.
			isWhole = isWhole && log.err == nil && log.received > 0
		}
		own.listLogs(j, to)
		return isWhole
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
