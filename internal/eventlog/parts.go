package eventlog

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

var (
	// Spark rolls into events_1_<id>, events_2_<id>, ... and compaction replaces parts 1 to n with one named for n.
	rolledPart = lazy.Regexp(`^events_(\d+)_(.+?)(?:\.(?:lz4|lzf|snappy|zstd))?(\.compact)?(?:\.gz)?$`)
	// Databricks writes to "eventlog", and moves what is there into a file with a date now and then.
	databricksPart = lazy.Regexp(`^eventlog(-\d{4}-\d\d-\d\d--[\d-]+)?(?:\.gz)?$`)
	// What starts an event anywhere in a line, so that a log with its head cut off is known too.
	eventKey = lazy.Regexp(`(?m)^\s*(?:\{.*)?"Event"\s*:\s*"(?:SparkListener|org\.apache\.spark|DBCEvent|com\.nvidia)`)
)

// Recognize reports whether decompressed content starts like an event log.
func Recognize(head []byte) bool { return eventKey().Match(head) }

// Part says where a file stands in a log.
type Part struct {
	File string
	// Log is the same for all the parts of one log, and names it.
	Log string
	// Rolled says that the file is named like one part of several.
	Rolled bool
	// Number is its place in a log that Spark rolled, from 1.
	Number    int
	date      string
	compacted bool
}

// PartOf reads a file's place in its log from its name.
func PartOf(file string) Part {
	dir, base := path.Split(file)
	if m := rolledPart().FindStringSubmatch(base); m != nil {
		number, _ := strconv.Atoi(m[1])
		if folder := "eventlog_v2_" + m[2]; path.Base(dir) != folder {
			dir += "events_*_" + m[2]
		}
		return Part{File: file, Log: strings.TrimSuffix(dir, "/"), Rolled: true, Number: number, compacted: m[3] != ""}
	}
	if m := databricksPart().FindStringSubmatch(base); m != nil {
		// The file with no date is the newest, and "~" sorts after every date.
		return Part{File: file, Log: dir + "eventlog*", Rolled: true, date: cmp.Or(m[1], "~")}
	}
	return Part{File: file, Log: file}
}

// Step is one file to read, and what is missing before and within it.
type Step struct {
	File                         string
	MissingBefore, MissingWithin string
}

// Order puts the parts of one log in the order in which to read them. It leaves out those that a compacted part
// replaces, which the history server deletes only later.
func Order(parts []Part) []Step {
	parts = slices.Clone(parts)
	slices.SortStableFunc(parts, func(a, b Part) int {
		return cmp.Or(cmp.Compare(a.Number, b.Number), cmp.Compare(a.date, b.date))
	})
	var steps []Step
	var previous Part
	for i, part := range parts {
		step := Step{File: part.File}
		switch {
		case part.compacted:
			step.MissingWithin = fmt.Sprintf("parts 1 to %d were compacted, which drops every finished query and task", part.Number)
			steps = nil
		case i > 0 && part.Number == previous.Number && part.date == previous.date:
			// A copy of the same part: compacted, or unpacked beside its original.
			continue
		case part.Number > previous.Number+1:
			step.MissingBefore = missingParts(previous.Number+1, part.Number-1)
		}
		steps = append(steps, step)
		previous = part
	}
	return steps
}

func missingParts(first, last int) string {
	if first == last {
		return fmt.Sprintf("part %d is missing", first)
	}
	return fmt.Sprintf("parts %d to %d are missing", first, last)
}
