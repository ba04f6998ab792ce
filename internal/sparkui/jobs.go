package sparkui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

type jobData struct {
	JobID, NumCompletedStages      int
	NumFailedStages                int
	Description, JobGroup, Status  string
	JobTags                        []string
	SubmissionTime, CompletionTime moment
	StageIDs                       []int
}

type job struct {
	evidence.Job
	// stages has those that were skipped too, which the server drops first and at no loss.
	stages                        []int
	completedStages, failedStages int
	failed                        bool
	// root is the execution that its query is nested in, which only a tag of Spark 4 tells, or -1.
	root int
	// settled says that its stages have been fetched since it ended, and pageRead that its page has been asked for.
	settled, pageRead bool
}

// pollJobs notes until when jobs may be missing. The server drops those that ended first, so all that it has dropped had
// ended before any that it still gives.
func (p *Poller) pollJobs(ctx context.Context) error {
	unseen := func() int { return p.lastJob + 1 - len(p.jobs) - p.archive.jobs }
	before := unseen()
	var firstEnd moment
	err := p.fetchJobs(ctx, func(data jobData) {
		if p.jobs[data.JobID] != nil || data.JobID > p.archive.lastJob {
			p.addJob(data)
		}
		firstEnd = min(cmp.Or(firstEnd, data.CompletionTime), cmp.Or(data.CompletionTime, firstEnd))
	})
	if unseen() > before {
		p.jobsLostUntil = max(p.jobsLostUntil, cmp.Or(evidence.Millis(firstEnd), p.app.LastEvent))
	}
	return err
}

// fetchJobs takes the whole list only where it must, as that cannot be paged: at first, and when the server has
// dropped the last job seen, and so perhaps some that were not. Otherwise ids count up from that one.
func (p *Poller) fetchJobs(ctx context.Context, add func(jobData)) error {
	one := func(ctx context.Context, id int) (jobData, error) {
		return get[jobData](ctx, p, fmt.Sprintf("/jobs/%d", id))
	}
	var wanted []int
	for id, j := range p.jobs {
		if j.End == 0 || id == p.lastJob {
			wanted = append(wanted, id)
		}
	}
	updates, err := fetchAll(ctx, wanted, one)
	if err != nil {
		return err
	}
	_, caughtUp := updates[p.lastJob]
	path := "/jobs"
	if caughtUp {
		// A job that failed before it was submitted leaves a hole in the ids, which only a later job or its query shows.
		path += "?status=running"
	}
	listed, err := get[[]jobData](ctx, p, path)
	next := p.lastJob + 1
	for _, data := range slices.Concat(inOrder(updates), listed) {
		add(data)
	}
	if !caughtUp || err != nil {
		return err
	}
	for ; ; next++ {
		switch data, err := one(ctx, next); {
		case err == nil && data.JobID == next:
			add(data)
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return err
		case next > max(p.lastJob, p.lastNamedJob):
			return nil
		}
	}
}

var rootTag = lazy.Regexp(`execution-root-id-(\d+)$`)

func (p *Poller) addJob(data jobData) {
	j := cmp.Or(p.jobs[data.JobID], &job{})
	p.jobs[data.JobID] = j
	p.lastJob = max(p.lastJob, data.JobID)
	j.stages = slices.Sorted(slices.Values(data.StageIDs))
	j.completedStages = data.NumCompletedStages
	j.failedStages = data.NumFailedStages
	j.root = -1
	j.failed = data.Status == "FAILED"
	for _, tag := range data.JobTags {
		if m := rootTag().FindStringSubmatch(tag); m != nil {
			j.root, _ = strconv.Atoi(m[1])
		}
	}
	j.Job = evidence.Job{
		ID: data.JobID, Labels: p.intake.JobLabels(p.intake.Labels(data.Description, append(data.JobTags, data.JobGroup))),
		Start: p.noteTime(data.SubmissionTime), End: p.noteTime(data.CompletionTime),
	}
}

func (j *job) join(q *query, all map[int]*query) {
	j.InSQL = q != nil || j.root >= 0
	j.Query = nil
	if q == nil {
		return
	}
	j.Query = &q.Query
	if root := all[j.root]; root != nil {
		q.Root = &root.Query
	}
}

// failureOf tells a job that failed from one that was cancelled, which have the same status, by what ended its stages.
func (p *Poller) failureOf(j *job) *evidence.Failure {
	var last stageAttempt
	origin := p.origin(fmt.Sprintf("/jobs/%d", j.ID))
	for _, id := range j.stages {
		for _, a := range cmp.Or(p.stages[id], &stage{}).attempts {
			if a.FailureReason != "" && a.CompletionTime >= last.CompletionTime {
				last = a
				origin = p.origin(fmt.Sprintf("/stages/%d", id))
			}
		}
	}
	return p.intake.JobFailure(&j.Job, last.FailureReason, origin)
}
