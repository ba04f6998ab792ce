// Package program finds Spark's settings in Python, Scala and Java. It runs nothing: it follows literals and constants
// as far as the text tells, and all else is unknown.
//
// One tokenizer serves the three languages. The parsers that Go has for them need cgo, or stop at Python 3.4.
package program

import (
	"cmp"
	"errors"
	"strings"
)

// Language is that of a program, or of a notebook's cell.
type Language string

// The languages.
const (
	Python Language = "Python"
	Scala  Language = "Scala"
	Java   Language = "Java"
)

// Source is a file, or one cell of a notebook.
type Source struct {
	Text     string
	Language Language
	// Line is the number of its first line.
	Line int
}

// Program is what the sources configure.
type Program struct {
	Jobs     []Job
	Commands []Command
	// Unclosed is the line of a bracket or a string that has no end, or 0.
	Unclosed int
}

// Job is the settings of one session, on one way through the program's branches.
type Job struct {
	Line int
	// Settings are in the order in which they are made. A key is there twice only if that looks like a slip.
	Settings []Setting
	// Late are made on the running session, though Spark reads them only as it starts.
	Late []Setting
	// ComputedKeys is the line of a call that sets keys which cannot be told, or 0.
	ComputedKeys int
}

// Setting is one key with its value.
type Setting struct {
	// Value has evidence.Computed for each part that is computed.
	Key, Value string
	Line       int
	Form       Form
	// IsChange says that it is made on the running session.
	IsChange bool
}

// Command is text that the program hands to a shell or to spark-submit.
type Command struct {
	Kind CommandKind
	// Text has evidence.Computed for each part that is computed.
	Text string
	Line int
}

// CommandKind says who reads a command.
type CommandKind int

// The kinds of command.
const (
	Shell CommandKind = iota + 1
	Options
	// SubmitArguments is PYSPARK_SUBMIT_ARGS, which lies under the program's own settings.
	SubmitArguments
)

// Form is how a setting is written, so that a correction can be written the same way.
type Form struct {
	// Before, Between and After surround the key and the value, and have their quotes.
	Before, Between, After string
	// End parts it from what comes next, as a comma does.
	End string
	// Named says that the key is implied, as in .master("yarn"). Between then parts the items of a list.
	Named bool
}

var escapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `'`, `\'`)

// Write writes a setting in the form.
func (f Form) Write(key, value string) string {
	value = escapes.Replace(value)
	switch {
	case !f.Named:
		return f.Before + escapes.Replace(key) + f.Between + value + f.After
	case f.Between != "":
		return f.Before + strings.ReplaceAll(value, ",", f.Between) + f.After
	}
	return f.Before + value + f.After
}

// ErrTooComplex is for code whose nesting, or whose loops and calls, go past all that people write.
var ErrTooComplex = errors.New("its code is nested or repeated too deeply to follow")

const (
	maxDepth = 200
	// maxSteps bounds the tokens that are evaluated and the settings that are copied.
	maxSteps = 20_000_000
)

// Read reads the sources as one program, in their order.
func Read(sources ...Source) (Program, error) {
	r := &reader{scope: newScope(nil), steps: maxSteps}
	for _, source := range sources {
		// A web page has a no-break space where code needs a plain one.
		text := strings.ReplaceAll(source.Text, "\u00a0", " ")
		t := tokenizer{text: text, language: source.Language, line: source.Line, startsLine: true}
		nodes := t.nodes("", 0)
		if t.tooDeep {
			return Program{}, ErrTooComplex
		}
		r.program.Unclosed = cmp.Or(r.program.Unclosed, t.unclosed)
		r.language = source.Language
		r.block(nodes)
	}
	r.readUncalled()
	r.program.Jobs = r.jobs()
	if r.steps < 0 {
		return Program{}, ErrTooComplex
	}
	return r.program, nil
}
