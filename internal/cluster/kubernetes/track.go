package kubernetes

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/gpudoctor/gpudoctor/internal/cluster"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/httpclient"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

const (
	// maxLiveLogs is how many running executors have their logs read, and maxEndedLogs how many that have ended.
	maxLiveLogs  = 8
	maxEndedLogs = 8
)

// track is what is remembered of a job from one look to the next, since Spark and its operators delete what has ended.
type track struct {
	mu sync.Mutex
	// last is nil until the job has been found.
	last     *job
	settings settings
	// logs are by the UID of their pods.
	logs map[string]*trackedLog
}

type trackedLog struct {
	*podLog
	// lastSeen is the pod, which may have been deleted since.
	lastSeen *Pod
	err      error
}

// look finds a job by its name. From then on it keeps to that run, even if a new one takes the name.
func (s *scope) look(ctx context.Context, t *track, name string) (j *job, unread, err error) {
	last := t.last
	if last == nil || last.id == "" {
		return s.find(ctx, name)
	}
	if j, unread, err = s.byID(ctx, last.id, last.applicationRef()); err != nil {
		return nil, nil, err
	}
	driver := cmp.Or(last.driver, last.lostDriver)
	// Apache's operator gives a run the id of an earlier one, if its object is made again.
	if j == nil || driver != nil && j.driver != nil && j.driver.Metadata.UID != driver.Metadata.UID {
		j = &job{id: last.id}
	}
	if j.driver == nil {
		j.lostDriver = driver
	}
	if app := last.application; app != nil && app.isOver {
		j.application = app
	} else if app != nil && j.application == nil && unread == nil && len(j.pods()) == 0 {
		deleted := *app
		deleted.isOver = true
		j.application = &deleted
	}
	return j, unread, nil
}

// readLogs reads the logs of the driver and of some executors.
func (s *scope) readLogs(ctx context.Context, t *track, j *job) {
	var reading errgroup.Group
	reading.SetLimit(httpclient.Parallel)
	present := map[string]bool{}
	for _, pod := range t.choose(j) {
		log := t.logs[pod.Metadata.UID]
		if log == nil {
			log = &trackedLog{podLog: &podLog{client: s.client, namespace: s.namespace, pod: pod.Metadata.Name, limits: executorLimits}}
			if pod == j.driver {
				log.limits = driverLimits
			}
			t.logs[pod.Metadata.UID] = log
		}
		log.lastSeen = pod
		present[pod.Metadata.UID] = true
		reading.Go(func() error {
			log.err = log.update(ctx, s.following, pod)
			return nil
		})
	}
	for uid, log := range t.logs {
		if !present[uid] {
			reading.Go(func() error {
				log.stop()
				return nil
			})
		}
	}
	// Each log has its own error.
	_ = reading.Wait()
	t.forgetOldLogs(present)
}

// choose returns the pods whose logs are to be read: the driver, executors that have failed, and some that run. It keeps
// to those that it has begun with.
func (t *track) choose(j *job) []*Pod {
	var chosen []*Pod
	if j.driver != nil && hasLog(j.driver) {
		chosen = append(chosen, j.driver)
	}
	rank := func(pod *Pod) int {
		end := pod.SparkStatus().State.Terminated
		switch {
		case end != nil && end.ExitCode != 0:
			return 0
		case t.logs[pod.Metadata.UID] != nil:
			return 1
		}
		return 2
	}
	executors := slices.Clone(j.executors)
	slices.SortFunc(executors, func(a, b *Pod) int {
		return cmp.Or(rank(a)-rank(b), evidence.CompareIDs(b.Metadata.Labels[LabelExecutorID], a.Metadata.Labels[LabelExecutorID]))
	})
	room := map[bool]int{false: maxLiveLogs, true: maxEndedLogs}
	for _, pod := range executors {
		if hasLog(pod) && room[sparkHasEnded(pod)] > 0 {
			room[sparkHasEnded(pod)]--
			chosen = append(chosen, pod)
		}
	}
	return chosen
}

func hasLog(pod *Pod) bool {
	state := pod.SparkStatus().State
	return state.Running != nil || state.Terminated != nil
}

// forgetOldLogs bounds the memory for a job whose executors come and go. It keeps those of the last that were deleted.
func (t *track) forgetOldLogs(present map[string]bool) {
	gone := slices.DeleteFunc(t.sortedLogs(), func(log *trackedLog) bool {
		return present[log.lastSeen.Metadata.UID] || log.limits == driverLimits
	})
	for _, log := range gone[:max(len(gone)-maxEndedLogs, 0)] {
		delete(t.logs, log.lastSeen.Metadata.UID)
	}
}

// sortedLogs has the driver's first, and then the executors' by their ids.
func (t *track) sortedLogs() []*trackedLog {
	return slices.SortedFunc(maps.Values(t.logs), func(a, b *trackedLog) int {
		return evidence.CompareIDs(a.lastSeen.Metadata.Labels[LabelExecutorID], b.lastSeen.Metadata.Labels[LabelExecutorID])
	})
}

// listLogs adds what has been read to an answer.
func (t *track) listLogs(j *job, answer *cluster.Job) {
	if j.driver != nil && answer.Submission.Exit.Failed {
		// A container that never got as far as Spark has its reason nowhere else.
		if log := t.logs[j.driver.Metadata.UID]; log != nil && log.onlyLine() != "" {
			answer.Submission.Exit.Text += ", after printing: " + human.Shorten(safetext.Clean(log.onlyLine()), maxReason)
		}
	}
	answer.Gaps = map[string]string{}
	refused := false
	for _, log := range t.sortedLogs() {
		kind := evidence.ExecutorLog
		if log.limits == driverLimits {
			kind = evidence.DriverLog
		}
		// The id in its name says whose it is, which Spark's own lines on Kubernetes may not.
		file, gap := log.file(safetext.Clean(j.id + "/" + log.pod + ".log"))
		switch {
		case file.Size > 0:
			answer.Files = append(answer.Files, file)
			if log.err != nil && (kind == evidence.DriverLog || !errors.Is(log.err, fs.ErrNotExist)) {
				gap = "its end could not be read: " + safetext.Clean(log.err.Error())
			}
			if gap != "" {
				answer.Gaps[file.Name] = gap
			}
		// Spark may have deleted an executor since it was listed, and one refusal stands for all.
		case log.err == nil, kind == evidence.ExecutorLog && (refused || errors.Is(log.err, fs.ErrNotExist)):
		default:
			answer.Sources = append(answer.Sources, evidence.FailedSource(file.Name, kind, log.err))
			refused = errors.Is(log.err, fs.ErrPermission)
		}
	}
}
