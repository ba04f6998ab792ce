package eventlog

import (
	"strconv"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// A ledger holds what a log's events say of one another, to find those that are missing. Spark drops events under load,
// and writes nothing of that in the log.
type ledger struct {
	queries, jobs, stages, tasks numbering
	// openQueries, openJobs and openStages have begun, and must end before a whole log does.
	openQueries map[int]*evidence.Query
	openJobs    map[int]*evidence.Job
	openStages  map[int]*evidence.Stage
	// lastTaskAt is the latest time at which a task is known to have been running.
	lastTaskAt evidence.Millis
	// shortStages counts those that completed with fewer tasks than they have, the last of them at shortAt.
	shortStages int
	shortAt     evidence.Millis
	// strayTasks counts those that ended on an executor that was never added, the last of them at strayAt.
	strayTasks int
	strayAt    evidence.Millis
	// afterGap says that the ledger starts where events are known to be missing, so that earlier ids prove nothing.
	afterGap bool
}

func newLedger(afterGap bool) *ledger {
	return &ledger{
		openQueries: map[int]*evidence.Query{},
		openJobs:    map[int]*evidence.Job{},
		openStages:  map[int]*evidence.Stage{},
		afterGap:    afterGap,
	}
}

// reconcile marks the source as partial if the log does not add up.
func (r *Reader) reconcile() {
	missing, before := r.ledger.losses(r.app)
	r.app.GapUntil = max(r.app.GapUntil, before)
	if r.started && r.app.Env == nil && len(r.app.Jobs) > 0 {
		missing = append(missing, "the configuration")
	}
	if missing != nil {
		r.source.Incomplete("events are missing from it: %s", strings.Join(missing, ", "))
	}
}

// losses says what is missing, as "the start of 2 queries", and the time before which all of it came.
func (l *ledger) losses(app *evidence.App) (missing []string, before evidence.Millis) {
	add := func(part string, count int, noun string, at evidence.Millis) {
		if count > 0 {
			missing = append(missing, part+" "+human.Count(count, noun))
			before = max(before, at)
		}
	}
	// The ids of queries go on from one SparkContext of a process to the next.
	firstQuery := l.from(&l.queries, l.queries.seen.first())
	firstJob := l.from(&l.jobs, 0)
	firstStage := l.from(&l.stages, 0)
	firstTask := l.from(&l.tasks, 0)
	add("the start of", l.queries.missingStarts(firstQuery), "query", l.queries.doubtAt)
	add("the start of", l.jobs.missingStarts(firstJob), "job", l.jobs.doubtAt)
	add("the job of", l.stages.missingStarts(firstStage), "stage", l.stages.doubtAt)
	add("tasks of", l.shortStages, "completed stage", l.shortAt)
	add("all of", l.tasks.skipped(firstTask), "task", l.tasks.doubtAt)
	add("the executor of", l.strayTasks, "task", l.strayAt)
	// A log can be set to leave out all starts of tasks, whose ends say the same.
	if len(l.tasks.begun) > 0 {
		add("the start of", l.tasks.missingStarts(firstTask), "task", l.tasks.doubtAt)
	}
	// A job that Spark refuses to run uses up its own id, and none of a stage.
	if l.stages.skipped(firstStage) > 0 {
		add("all of", l.jobs.skipped(firstJob), "job", l.jobs.doubtAt)
	}
	// A query has its id before it is planned, and so can begin long after a later one.
	if app.Ended {
		add("all of", l.queries.skipped(firstQuery), "query", l.queries.doubtAt)
		add("the end of", l.unendedQueries(), "query", app.LastEvent)
		add("the end of", l.unendedJobs(), "job", app.LastEvent)
		add("the end of", l.unendedStages(), "stage", app.LastEvent)
	}
	return missing, before
}

// from is the first id that the ledger answers for.
func (l *ledger) from(n *numbering, usual int) int {
	if l.afterGap {
		return n.begun.first()
	}
	return usual
}

// unendedQueries leaves out those that Spark's shutdown overtook: the log is closed before their threads notice.
func (l *ledger) unendedQueries() int {
	overtaken := map[*evidence.Query]bool{}
	for _, q := range l.openQueries {
		if q.Failure != nil || q.OfStream() != "" {
			overtaken[q.Root] = true
		}
	}
	for _, job := range l.openJobs {
		if job.Query != nil && l.isWaiting(job) {
			overtaken[job.Query.Root] = true
		}
	}
	count := 0
	for _, q := range l.openQueries {
		if !overtaken[q.Root] {
			count++
		}
	}
	return count
}

func (l *ledger) unendedJobs() int {
	count := 0
	for _, job := range l.openJobs {
		if !l.isWaiting(job) {
			count++
		}
	}
	return count
}

// isWaiting is true of a job since whose start nothing has run. A driver that is killed may not get to cancel it.
func (l *ledger) isWaiting(job *evidence.Job) bool {
	return l.lastTaskAt <= job.Start && (job.Query == nil || job.Query.End == 0)
}

func (l *ledger) taskStarted(id int, at evidence.Millis) {
	l.tasks.begin(id, at)
	l.lastTaskAt = max(l.lastTaskAt, at+1)
}

func (l *ledger) taskEnded(id int, executor *evidence.Executor, at evidence.Millis) {
	l.tasks.mention(id, at)
	l.lastTaskAt = max(l.lastTaskAt, at)
	if executor == nil && !l.afterGap {
		l.strayTasks++
		l.strayAt = at
	}
}

// unsentTask names a task that used up an id, and has no event.
var unsentTask = lazy.Regexp(`Failed to serialize task (\d+),`)

func (l *ledger) jobEnded(id int, failure string, at evidence.Millis) {
	l.jobs.mention(id, at)
	delete(l.openJobs, id)
	if failure == "" {
		return
	}
	if m := unsentTask().FindStringSubmatch(failure); m != nil {
		task, _ := strconv.Atoi(m[1])
		l.tasks.begin(task, at)
	}
}

// unendedStages leaves out those of a job that failed, as Spark cannot always stop them.
func (l *ledger) unendedStages() int {
	count := 0
	for _, stage := range l.openStages {
		if stage.Job != nil && stage.Job.End > 0 && stage.Job.Failure == nil {
			count++
		}
	}
	return count
}

// stageSubmitted expects an end only of a first attempt. A later one is dropped in silence if its job can do without.
func (l *ledger) stageSubmitted(stage *evidence.Stage, state *stageState) {
	l.stages.mention(stage.ID, state.Start)
	if state.Attempt == 0 {
		l.openStages[stage.ID] = stage
	}
}

func (l *ledger) stageCompleted(stage *evidence.Stage, state *stageState) {
	l.stages.mention(stage.ID, state.End)
	delete(l.openStages, stage.ID)
	if !state.failed() && stage.Succeeded < state.Width && (!l.afterGap || l.stages.begun.has(stage.ID)) {
		l.shortStages++
		l.shortAt = state.End
	}
}
