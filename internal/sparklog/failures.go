package sparklog

import (
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/phrases"
)

// unknownTask is the key for a failure whose task is not known, so that no retry can be matched to it.
const unknownTask = ""

var (
	taskFailures = []string{"Lost task ", "Exception in task "}
	taskInStage  = lazy.Regexp(`task (\d{1,10})\.\d+ in stage (\d{1,10})\.`)
	quietRecord  = lazy.Regexp(`\b(?:INFO|DEBUG|TRACE)\b`)
)

// readOutOfMemory tracks the tasks that ran out of GPU memory, and whether a retry succeeded.
func (p *process) readOutOfMemory(l *line) {
	task := p.failedTask
	oom := p.log.OOM
	p.failedTask = ""
	if l.is(aboutMemory) && phrases.ContainsAny(l.text, taskFailures...) {
		if m := taskInStage().FindStringSubmatch(l.text); m != nil {
			task = m[2] + "/" + m[1]
			p.failedTask = task
		}
	}
	p.startFailure = max(p.startFailure-1, 0)
	switch {
	case !l.is(aboutMemory) || !evidence.IsGPUOOM(l.text):
		if oom != nil && len(oom.Unrecovered) > 0 {
			if m := match(l.text, "Finished task ", taskInStage); m != nil {
				delete(oom.Unrecovered, m[2]+"/"+m[1])
			}
		}
	case p.startFailure > 0:
		// The same words while the plugin starts mean that its pool found no room.
		if !p.seen(evidence.MemoryTaken) {
			p.log.Signs[evidence.MemoryTaken] = l.rawFact(maxQuoted)
		}
	case task != "":
		if oom != nil && len(oom.Unrecovered) >= maxUnrecovered {
			task = unknownTask
			p.dropped.failedTasks++
		}
		p.log.OOM = oom.Add(task, l.rawFact(maxQuoted))
	case oom == nil && !quietRecord().MatchString(truncate(l.text, maxQuoted)):
		// A pasted exception names no task. After a task's failure, such lines only repeat it.
		p.log.OOM = oom.Add(unknownTask, l.rawFact(maxQuoted))
	}
}
