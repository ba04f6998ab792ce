package sparklog

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/phrases"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

const (
	taskID       = "(TID "
	globalSync   = "global sync"
	syncEpoch    = "Barrier sync epoch"
	syncProgress = "current progress"
	fitBegins    = "Invoking cuml fit"
	fitEnds      = "Cuml fit complete"
)

// progress tracks the running tasks, to diagnose a stalled barrier stage. Most logs have no barrier, so lines are
// parsed in full only after one appears.
type progress struct {
	evidence.Progress
	running map[int]*runningTask
	step    evidence.Fact
	last    string
	clock   clock
	// atBarrier says that a barrier has appeared, and stopped that the tasks have since been killed.
	atBarrier, stopped bool
	// forgotten counts the tasks that made room for later ones.
	forgotten int
}

type runningTask struct {
	evidence.LoggedTask
	start   string
	arrived evidence.Millis
}

var (
	taskStart = lazy.Regexp(`in stage (\d+)\.\d+ \(TID \d+[,)] ?\(?(?:([^,\s]+), executor (\w+))?`)
	inBarrier = lazy.Regexp(`Task (\d+) from Stage (\d+) ?\(Attempt \d+\),? (has entered|waiting under|finished|failed to perform)`)
	waitedFor = lazy.Regexp(`(?:waiting|waited) for (\d+) (seconds|ms)`)
	syncs     = lazy.Regexp(`from Stage (\d+) \(Attempt \d+\) received update from Task (\d+), current progress: (\d+)/(\d+)`)
	// These say nothing of a task's work.
	housekeeping = []string{"BlockManager", "ContextCleaner", "eartbeat", "CredentialRenewer", "\tat "}
	stopping     = []string{
		"Executor is trying to kill task", "Driver commanded a shutdown", "RECEIVED SIGNAL", "Executor self-exiting",
		"Killing all running tasks", "Invoking stop() from shutdown hook", "Shutdown hook called", "SparkContext is stopping",
	}
)

func atoi(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func (p *progress) line(l *line) {
	text := l.text
	if l.is(aboutTask) {
		before, after, _ := strings.Cut(text, taskID)
		p.task(before, atoi(after[:max(strings.IndexAny(after, ",)"), 0)]), l)
	}
	if p.stopped {
		return
	}
	p.last = text
	p.atBarrier = p.atBarrier || l.is(aboutBarrier) && phrases.ContainsAny(text, globalSync, syncEpoch, fitBegins)
	now := evidence.Millis(0)
	if p.atBarrier {
		now = p.clock.read(text)
		p.Until = max(p.Until, now)
		if l.is(aboutBarrier) {
			p.barrier(l, now)
		}
	}
	switch {
	case len(p.running) == 0 && !p.atBarrier:
	case l.is(aboutStopping):
		p.stopped = true
		p.Until = max(p.Until, p.clock.read(text))
	case !l.is(aboutHousekeeping):
		p.step = evidence.Fact{Text: text, Origin: l.at}
		p.StepAt = now
	}
}

func (p *progress) task(before string, id int, l *line) {
	switch {
	case strings.Contains(before, "Running task "), strings.Contains(before, "Starting task "):
		if p.stopped {
			*p = progress{clock: p.clock}
		}
		// In local mode both the driver's and the executor's line come.
		if p.running[id] == nil {
			p.begin(id).start = l.rawFact(maxTaskLine).Text
		}
	case p.stopped:
	case strings.Contains(before, "Finished task "), phrases.ContainsAny(before, taskFailures...):
		// When one task of a barrier stage ends, whether it succeeded or failed, the stage is no longer waiting.
		if task := p.running[id]; task != nil && (task.Waiting || task.Passed) {
			p.Sync = nil
			p.Fitting = false
		}
		delete(p.running, id)
	}
}

// begin adds a running task. At the limit it forgets the earlier half of the tasks, because a stalled barrier is at the
// end of a log.
func (p *progress) begin(id int) *runningTask {
	if p.running == nil {
		p.running = map[int]*runningTask{}
	}
	if len(p.running) == maxRunningTasks {
		for _, early := range slices.Sorted(maps.Keys(p.running))[:maxRunningTasks/2] {
			delete(p.running, early)
			p.forgotten++
		}
	}
	task := &runningTask{LoggedTask: evidence.LoggedTask{ID: id}}
	p.running[id] = task
	return task
}

func (p *progress) taskOf(id, stage string) *runningTask {
	task := p.running[atoi(id)]
	if task == nil {
		task = p.begin(atoi(id))
	}
	task.Stage = atoi(stage)
	return task
}

func (p *progress) barrier(l *line, now evidence.Millis) {
	text := l.text
	if m := match(text, globalSync, inBarrier); m != nil {
		task := p.taskOf(m[1], m[2])
		task.Passed = m[3] == "finished"
		task.Waiting = m[3] != "finished"
		task.Waited = 0
		task.Line = l.rawFact(maxTaskLine)
		if m[3] == "has entered" {
			task.arrived = now
		} else if w := waitedFor().FindStringSubmatch(text); w != nil && task.Waiting {
			task.Waited = evidence.Millis(atoi(w[1]))
			if w[2] == "seconds" {
				task.Waited *= 1000
			}
		}
	} else if m := match(text, syncProgress, syncs); m != nil {
		p.arrive(p.taskOf(m[2], m[1]), &evidence.Sync{Stage: atoi(m[1]), Arrived: atoi(m[3]), Of: atoi(m[4]), Since: now, Line: l.rawFact(maxTaskLine)})
	}
	p.Fitting = (p.Fitting || strings.Contains(text, fitBegins)) && !strings.Contains(text, fitEnds)
}

func (p *progress) arrive(task *runningTask, sync *evidence.Sync) {
	task.Waiting = true
	task.Passed = false
	task.arrived = sync.Since
	task.Line = sync.Line
	if last := p.Sync; last != nil && last.Stage == sync.Stage && last.Arrived < sync.Arrived {
		sync.Since = last.Since
	}
	p.Sync = sync
	if sync.Arrived < sync.Of {
		return
	}
	for _, t := range p.running {
		if t.Waiting && t.Stage == sync.Stage {
			t.Waiting = false
			t.Passed = true
		}
	}
}

func (p *progress) finish() evidence.Progress {
	if p.step.Origin.Seen() {
		p.Step = (evidence.Fact{Text: strings.Clone(truncate(p.step.Text, maxQuoted)), Origin: p.step.Origin})
		if !p.atBarrier {
			p.StepAt = p.clock.read(p.step.Text)
		}
		p.Until = max(p.Until, p.StepAt)
	}
	if !p.atBarrier {
		p.Until = max(p.Until, parseTime(p.last))
	}
	for _, id := range slices.Sorted(maps.Keys(p.running)) {
		task := p.running[id]
		if m := taskStart().FindStringSubmatch(task.start); m != nil {
			task.Stage = atoi(m[1])
			task.Host = safetext.Clean(m[2])
			task.Executor = strings.Clone(truncate(m[3], maxName))
			task.Began = parseTime(task.start)
		}
		if task.Waiting && task.arrived > 0 {
			task.Waited = max(task.Waited, p.Until-task.arrived)
		}
		p.Tasks = append(p.Tasks, new(task.LoggedTask))
	}
	return p.Progress
}
