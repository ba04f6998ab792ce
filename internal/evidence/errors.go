package evidence

import "slices"

// Actor is the process in which an error arose. The zero Actor is for one that is not known.
type Actor uint8

// The actors.
const (
	InDriver Actor = iota + 1
	InExecutor
)

// ErrorRole says what an error did. A greater role says more.
type ErrorRole uint8

// The roles.
const (
	// OnlyLogged is an exception that some code caught and logged.
	OnlyLogged ErrorRole = iota
	// Uncaught is a trace with no log record: a thread died of it, a program printed it, or a person pasted it.
	Uncaught
	EndedExecutor
	FailedTask
	FailedJob
	EndedProgram
)

// Sequel is what a text log shows after an error.
type Sequel uint8

// The sequels.
const (
	// NothingFollows is for an error after which the log ends, or its process does.
	NothingFollows Sequel = iota
	// OutputFollows is for one after which the program may have gone on, though no work shows.
	OutputFollows
	WorkFollows
)

// Error is the repeats of one exception in one role, as one source has them.
type Error struct {
	*Exception
	Role  ErrorRole
	Actor Actor
	// Witness is who reported a task's failure. The driver and the executor both do.
	Witness Actor
	// Severe says that it was logged at level ERROR, or not caught at all, and Harmless that healthy jobs have it too.
	Severe, Harmless bool
	// MayBeCaught says that it is a traceback from the top of a program that the program printed itself, or that comes right
	// after its own log record.
	MayBeCaught bool
	// SameIfCaught says that it is a traceback which would read the same if the program had caught and printed it.
	SameIfCaught bool
	// FirstLine and LastLine are those of its first trace in a text log, and LatestLine the end of its latest.
	FirstLine, LastLine, LatestLine int
	Sequel                          Sequel
	// Next is the time of the first line after its latest trace that has one, or zero.
	Next Millis
	// Occurrences are in order.
	Occurrences []Occurrence
}

// NoStage is the stage of an error that is in none, or in one that is not known.
const NoStage = -1

// An Occurrence is the repeats of an error that came close together, in one stage. The times of a text log are by its
// own clock, and zero if it has none.
type Occurrence struct {
	First, Last  Millis
	Stage, Count int
}

// maxOccurrences is how many of an error's are told apart.
const maxOccurrences = 200

// Occur counts a repeat.
func (e *Error) Occur(at Millis, stage int) {
	const together = 1000
	if n := len(e.Occurrences); n > 0 {
		last := &e.Occurrences[n-1]
		if last.Stage == stage && (stage != NoStage || at-last.First <= together) {
			last.Last = max(last.Last, at)
			last.Count++
			return
		}
	}
	if len(e.Occurrences) == maxOccurrences {
		oldest := &e.Occurrences[0]
		oldest.Last = max(oldest.Last, e.Occurrences[1].Last)
		oldest.Count += e.Occurrences[1].Count
		e.Occurrences = slices.Delete(e.Occurrences, 1, 2)
	}
	e.Occurrences = append(e.Occurrences, Occurrence{First: at, Last: at, Stage: stage, Count: 1})
}

// Clone returns a copy that later repeats leave as it is.
func (e *Error) Clone() *Error {
	clone := *e
	clone.Occurrences = slices.Clone(e.Occurrences)
	return &clone
}
