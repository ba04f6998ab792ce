package evidence

import (
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// Progress is where a process stood at the end of its log or, if it was stopped, just before. Its instants are by
// the log's own clock, whose time zone is not known; zero is for a line with no time.
type Progress struct {
	// Tasks are those that began and did not finish, in order.
	Tasks []*LoggedTask
	// Sync is the driver's last word on a barrier, or nil.
	Sync *Sync
	// Step is the last line that shows work, and StepAt its time.
	Step   Fact
	StepAt Millis
	// Until is the time of the last line, or that at which the tasks were killed.
	Until Millis
	// Fitting says that a cuML fit began and did not complete.
	Fitting bool
}

// LoggedTask is a task that a log shows as running.
type LoggedTask struct {
	ID, Stage int
	// Executor and Host are only in a driver's log.
	Executor, Host string
	Began          Millis
	// Waiting says that it is at a barrier, where it has Waited so long; Passed that it has come through one.
	Waiting, Passed bool
	Waited          Millis
	// Line is its last word on the barrier.
	Line Fact
}

// Sync is how many of a stage's tasks have reached its current barrier.
type Sync struct {
	Stage, Arrived, Of int
	// Since is when the first arrived.
	Since Millis
	Line  Fact
}

// Crash is an executor that a driver's log reports as dead.
type Crash struct {
	Line Fact
	// After is the time since the application was submitted, or 0 if the log does not say.
	After Millis
}

// IsCrash tells an executor that died from one that was sent away, by Spark's reason for its removal.
func IsCrash(reason string) bool {
	lower := strings.ToLower(reason)
	has := func(phrase string) bool { return strings.Contains(lower, phrase) }
	if IsSentAway(reason) {
		return false
	}
	return exited().MatchString(lower) || has("unable to create executor") || (has("exception: ") || has("error: ")) && threw().MatchString(lower)
}

// IsSentAway reports whether the reason for an executor's removal is that the driver or the cluster wanted it gone.
func IsSentAway(reason string) bool {
	lower := strings.ToLower(reason)
	has := func(phrase string) bool { return strings.Contains(lower, phrase) }
	return has("preempt") || has("decommission") || has("killed by driver") || has("deleted by a user") ||
		has("143") && terminated().MatchString(lower) && !strings.Contains(reason, "memory")
}

var (
	exited = lazy.Regexp(`exit(?:ed with (?:exit )?code| (?:status|code):?) [1-9]`)
	threw  = lazy.Regexp(`\w(?:exception|error): `)
	// 143 is SIGTERM: a node that is drained or taken back, or YARN's answer to too much memory.
	terminated = lazy.Regexp(`(?:status|code):? 143\b`)
)
