package databricks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/cluster"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// jobSource is the cluster_source of a cluster that is made for one run.
const jobSource = "JOB"

// runScope is a job's run, or one attempt at a task.
type runScope struct {
	*reader
	id string
}

// selectedTasks is the tasks of a run that are asked about.
type selectedTasks struct {
	// run has all the attempts that are known, and knowsAll says that the job's run has no others.
	run      *run
	knowsAll bool
	// name is for a sentence. judged has the state and the result.
	name   string
	judged task
	tasks  []task
}

// part is those of the tasks that ran in one Spark application.
type part struct {
	instance
	tasks []task
}

// id is the one by which a user can ask for it.
func (p part) id() string { return cmp.Or(string(p.Context), safetext.Clean(p.Cluster)) }

func keysOf(tasks []task) (keys []string) {
	for _, t := range tasks {
		keys = append(keys, cmp.Or(t.Key, string(t.ID)))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func (s *runScope) read(ctx context.Context) (*selectedTasks, error) {
	named, err := s.getRun(ctx, id(s.id))
	if err != nil {
		return nil, err
	}
	asked := &selectedTasks{
		run:      named,
		knowsAll: named.JobRun == "" || named.JobRun == named.ID,
		name:     "run " + s.id,
		judged:   named.task,
		tasks:    latestAttempts(named.Tasks),
	}
	if !asked.knowsAll {
		// Without the job's run, the task is taken to share its cluster with anyone.
		if whole, err := s.getRun(ctx, named.JobRun); err == nil {
			asked.run = whole
			asked.knowsAll = true
		}
	}
	return asked, nil
}

// parts are in the order in which they began.
func (s *selectedTasks) parts() (parts []part) {
	tasks := slices.SortedStableFunc(slices.Values(s.tasks), func(a, b task) int { return cmp.Compare(a.Start, b.Start) })
	index := map[instance]int{}
	for _, t := range tasks {
		if t.Instance.Cluster == "" {
			continue
		}
		i, seen := index[t.Instance]
		if !seen {
			i = len(parts)
			index[t.Instance] = i
			parts = append(parts, part{instance: t.Instance})
		}
		parts[i].tasks = append(parts[i].tasks, t)
	}
	return parts
}

// narrow keeps the task with a key, and reports whether there is one.
func (s *selectedTasks) narrow(key string) bool {
	i := slices.IndexFunc(s.tasks, func(t task) bool { return t.Key == key })
	if i < 0 {
		return false
	}
	s.name = "task " + key + " of " + s.name
	s.judged = s.tasks[i]
	s.tasks = slices.DeleteFunc(s.tasks, func(t task) bool { return t.Key != key })
	return true
}

// Jobs lists the run's parts.
func (s *runScope) Jobs(ctx context.Context) (all []cluster.Listing, err error) {
	asked, err := s.read(ctx)
	if err != nil {
		return nil, err
	}
	for _, p := range asked.parts() {
		all = append(all, cluster.Listing{ID: p.id(), Name: human.List(keysOf(p.tasks), 3), State: asked.judged.state()})
	}
	if all == nil {
		return nil, errors.New(asked.whyNoCluster())
	}
	return all, nil
}

// Job is the run's latest part for no id. An id is a part's, a task's key, or both with a slash between.
func (s *runScope) Job(ctx context.Context, wanted string) (*cluster.Job, error) {
	asked, err := s.read(ctx)
	if err != nil {
		return nil, err
	}
	var prefix string
	if key, rest, _ := strings.Cut(wanted, "/"); key != "" && asked.narrow(key) {
		prefix = key + "/"
		wanted = rest
	}
	parts := asked.parts()
	if wanted == "" && len(parts) == 0 {
		return s.withoutCluster(ctx, asked)
	}
	i := slices.IndexFunc(parts, func(p part) bool { return p.id() == wanted })
	if wanted == "" {
		i = len(parts) - 1
		first := s.pinContext(parts[i].Context)
		if kept := slices.IndexFunc(parts, func(p part) bool { return p.Context == first }); kept >= 0 {
			i = kept
		}
	}
	if i < 0 {
		return nil, fmt.Errorf("the run has no task %s; it has %s", safetext.Clean(wanted), human.List(keysOf(asked.tasks), 20))
	}
	job, err := s.ofPart(ctx, asked, parts[i])
	if err != nil {
		return nil, err
	}
	work := job.Submission.Work
	if len(parts) > 1 {
		job.Submission.Name = human.Named("task", keysOf(parts[i].tasks), 3)
		work.Name = job.Submission.Name + " of run " + s.id
	}
	if wanted != "" {
		return job, nil
	}
	for _, p := range parts {
		job.Parts = append(job.Parts, prefix+p.id())
	}
	if len(parts) > 1 || parts[i].Context != s.pinContext("") {
		job.Submission.Doubt = "the run has work in other Spark applications too: `gpudoctor check " + s.name + "` judges all of it, and a task's key after the target picks one"
	}
	return job, nil
}

func (s *selectedTasks) whyNoCluster() string {
	if s.judged.state().Active() {
		return "the run has no cluster yet"
	}
	return "no task of the run ran on a cluster; serverless compute and SQL warehouses keep no Spark logs, and cannot load the plugin"
}

// withoutCluster is for a run that waits for its first, or has had none.
func (s *runScope) withoutCluster(ctx context.Context, asked *selectedTasks) (*cluster.Job, error) {
	job := &cluster.Job{}
	for _, t := range asked.tasks {
		c := asked.run.definitionOf(t)
		if t.SharedCluster != "" {
			// One that cannot be read has no settings.
			c, _ = s.getCluster(ctx, t.SharedCluster)
		}
		if c != nil && c.runtime() != "" && job.Conf == nil {
			job.Documents = []cluster.Document{c.document(s.name)}
			job.Conf = confOf(job.Documents[0])
		}
	}
	s.describe(ctx, job, asked)
	if job.Submission.Exit.Succeeded() {
		return nil, errors.New(asked.whyNoCluster())
	}
	job.Sources = append(job.Sources, evidence.FailedSource("the run's logs", evidence.EventLog, errors.New(asked.whyNoCluster())))
	return job, nil
}

// describe adds the run's state and result, and says which of its work is left out.
func (s *runScope) describe(ctx context.Context, job *cluster.Job, asked *selectedTasks) {
	submission := &job.Submission
	submission.Name = safetext.Clean(asked.run.Name)
	submission.Origin = s.origin()
	if submission.State = asked.judged.state(); !submission.State.Active() {
		submission.Exit = asked.judged.exit(s.origin())
		submission.Cancelled = strings.HasSuffix(asked.judged.result(), "CANCELED")
	}
	if i := slices.IndexFunc(asked.tasks, func(t task) bool { return t.result() == "FAILED" }); i >= 0 && submission.Exit.Failed {
		if cause := s.errorOf(ctx, asked.tasks[i]); cause != "" {
			submission.Exit.Text = "task " + keysOf(asked.tasks[i : i+1])[0] + " ended in " + cause
		}
	}
	job.Sources = append(job.Sources, evidence.Source{Name: s.name, Kind: evidence.ClusterManager, Status: evidence.Complete})
	leaveOut := func(name, why string) {
		job.Sources = append(job.Sources, evidence.Source{Name: name, Kind: evidence.EventLog, Status: evidence.Skipped, Notes: []string{why}})
	}
	elsewhere := slices.DeleteFunc(slices.Clone(asked.tasks), func(t task) bool {
		return t.Instance.Cluster != "" || t.ForEach != nil || t.Condition != nil || t.result() != "SUCCESS"
	})
	if len(elsewhere) > 0 {
		leaveOut(human.Named("task", keysOf(elsewhere), 5), "Databricks names no cluster for it, as for serverless compute, a pipeline or another job")
	}
	keys := keysOf(asked.tasks)
	var replaced []string
	for _, t := range asked.otherAttempts() {
		if _, isOwn := slices.BinarySearch(keys, t.Key); isOwn && !t.isIteration && asked.run.ID == id(s.id) {
			replaced = append(replaced, scheme+"run/"+string(t.ID))
		}
	}
	if replaced != nil {
		leaveOut(human.Count(len(replaced), "earlier attempt"), "a retry or a repair replaced it; see "+human.List(replaced, 3))
	}
}

// otherAttempts are the attempts that are not asked about.
func (s *selectedTasks) otherAttempts() []task {
	own := map[id]bool{}
	for _, t := range s.tasks {
		own[t.ID] = true
	}
	return slices.DeleteFunc(slices.Clone(s.run.Tasks), func(t task) bool { return own[t.ID] })
}

// clusterOf falls back on the run's definition of a cluster that has been deleted, or that the user may not see.
func (s *runScope) clusterOf(ctx context.Context, asked *selectedTasks, p part) (c *clusterInfo, lacking, err error) {
	c, err = s.getCluster(ctx, p.Cluster)
	if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
		return c, nil, err
	}
	if defined := asked.run.definitionOf(p.tasks[0]); defined != nil {
		c = new(*defined)
		c.ID = p.Cluster
		c.Source = jobSource
	}
	return c, explainMissing(err, "such cluster any more", "Databricks deletes one 30 days after its end"), nil
}

func (s *runScope) ofPart(ctx context.Context, asked *selectedTasks, p part) (*cluster.Job, error) {
	// The state of the delivery is read before the files are listed, so that it cannot speak of later ones.
	c, lacking, err := s.clusterOf(ctx, asked, p)
	if err != nil {
		return nil, err
	}
	work := asked.workOf(p, c)
	app := s.applicationOf(ctx, c, p, work)
	// On a shared cluster, only the event log's times tell the run's lines from those of others.
	job := s.newJob(ctx, app, app.log != nil || work.Alone || asked.judged.state() == evidence.Aborted)
	if lacking != nil {
		job.Sources[0] = evidence.FailedSource(job.Sources[0].Name, evidence.Configuration, lacking)
	}
	s.describe(ctx, job, asked)
	job.Submission.Work = work
	work.Delivered = app.isDelivered(work.Until)
	job.Submission.LogsToCome = app.unreadable == nil && !work.Delivered && c.isDelivering(work.Until)
	work.IfLacking = s.whyLacking(app, job)
	if submission := job.Submission; !submission.State.Active() && !submission.Exit.Origin.Seen() {
		job.Submission.Doubt = fmt.Sprintf("Databricks lists the run as %s, so it may not have run all its queries", cmp.Or(asked.judged.result(), "ended with no result"))
	}
	if !work.Exclusive && work.Until > 0 {
		if work.UnplacedRuns, err = s.notebookRuns(ctx, work.Times[0].From, work.Until); err != nil {
			job.Submission.Doubt = cmp.Or(job.Submission.Doubt, "the notebooks that the run may have called cannot be listed: "+safetext.Clean(err.Error()))
		}
	}
	// The logs tell runs apart better than the driver does.
	if !work.Delivered {
		s.addDriver(ctx, job, app)
	}
	return job, nil
}

// applicationOf goes by the time for a task that has run, and whose Spark context the API does not name.
func (s *runScope) applicationOf(ctx context.Context, c *clusterInfo, p part, work *evidence.SubmittedWork) *application {
	if p.Context != "" || work.Until == 0 {
		return s.find(ctx, c, p.Context)
	}
	logs, err := s.allLogs(ctx, c)
	app := &application{cluster: c, amongOthers: len(logs) > 0, unreadable: err}
	hasRun := work.Exclusive || p.tasks[0].result() == "SUCCESS"
	for _, log := range logs {
		if hasRun && log.identity.Start <= work.Until {
			app.context = log.context
			app.log = log
			app.amongOthers = len(logs) > 1
		}
	}
	return app
}

// workOf says how to tell the work of a part from that of others in its application.
func (s *selectedTasks) workOf(p part, c *clusterInfo) *evidence.SubmittedWork {
	work := &evidence.SubmittedWork{Name: s.name, Runs: []string{string(s.judged.ID)}}
	for _, t := range p.tasks {
		work.Runs = append(work.Runs, string(t.ID))
		work.Times = append(work.Times, t.times(s.run))
	}
	work.Times = work.Times.Union()
	if n := len(work.Times); n > 0 && work.Times[n-1].To != math.MaxInt64 && !s.judged.state().Active() {
		work.Until = work.Times[n-1].To
	}
	work.Exclusive = s.knowsAll && c.Source == jobSource && p.tasks[0].SharedCluster == ""
	work.Alone = work.Exclusive
	for _, t := range s.otherAttempts() {
		work.OtherRuns = append(work.OtherRuns, string(t.ID))
		if t.Instance.Cluster == p.Cluster && (t.Instance.Context == p.Context || p.Context == "") {
			work.Alone = false
			work.Exclusive = work.Exclusive && !work.Overlaps(t.times(s.run))
		}
	}
	return work
}

// whyLacking is what to say if Spark's record does not reach the run's end.
func (s *runScope) whyLacking(app *application, job *cluster.Job) string {
	c := app.cluster
	switch {
	case job.Submission.State.Active():
		return "the run has not ended: --follow waits for its end"
	case app.log == nil:
		return s.whyNoLog(app)
	case c.LogStatus.Exception != "":
		return "the log stops before the run's end, and " + c.whyUndelivered()
	case job.Submission.LogsToCome:
		return "the run's log has not been delivered in full yet: Databricks does that every five minutes, and --follow waits for it"
	}
	return "the delivered log is not known to reach the run's end: to judge what is there, pick its queries with --query ID"
}
