// Package sparklog reads driver and executor logs, in any log4j layout or as JSON.
package sparklog

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/evidence/stacktrace"
	"github.com/gpudoctor/gpudoctor/internal/storage/lines"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// ErrForeign is for text that neither Spark nor the plugin wrote.
var ErrForeign = errors.New("it is neither a Spark event log nor a log with any line from Spark or the RAPIDS plugin")

// A Reader reads the logs of one application. They share one memory budget for explain output.
type Reader struct {
	// Application is the id that the caller is looking for, if any. It is kept however many ids a process names.
	Application string
	// Alone says that there is no record of Spark's own, with whose plans the explain output could be joined.
	Alone bool
	// explained is about how many bytes the explain output takes.
	explained int
	quoter    stacktrace.Quoter
}

// Read reads one log by itself.
func Read(ctx context.Context, name string, in io.Reader) ([]*evidence.Log, evidence.Source, error) {
	return new(Reader).Read(ctx, name, in)
}

// Read reads a decompressed log. It returns one Log for each process in it: `yarn logs` prints all of an
// application's containers in a row.
func (r *Reader) Read(ctx context.Context, name string, in io.Reader) ([]*evidence.Log, evidence.Source, error) {
	f := file{reader: r, phrases: phraseIndex(), current: line{at: evidence.Origin{Source: name}}}
	source := evidence.Source{Name: name, Status: evidence.Complete}
	f.startProcess("")
	err := f.read(ctx, in)
	f.finish()
	switch {
	case errors.Is(err, errTooManyProcesses):
		return nil, source, err
	case f.order.isReversed() && len(f.logs) > 0:
		return nil, source, errReversed
	case ctx.Err() != nil, err != nil && len(f.logs) == 0:
		return nil, source, err
	case len(f.logs) == 0:
		return nil, source, ErrForeign
	case err != nil:
		source.Incomplete("it is cut off or damaged: %s", safetext.Clean(err.Error()))
	}
	f.dropped.addNotes(&source)
	if f.runs.overlap.Seen() {
		return nil, source, errOverlap(f.runs.overlap.Line)
	}
	source.Kind = f.logs[0].Kind
	quotes := cleaner{}
	for _, log := range f.logs {
		log.Abridged = f.dropped != dropped{}
		quoteAll(log, quotes)
		if log.Kind != source.Kind {
			source.Kind = evidence.TextLog
		}
	}
	return f.logs, source, nil
}

// file splits one file into messages, and hands each to its process.
type file struct {
	processes
	reader    *Reader
	phrases   *phraseTable
	current   line
	process   *process
	container string
	// A very long line arrives in pieces. partialLine is the start of its current message, and skipping says that the
	// message is over the limit and its rest is ignored.
	partialLine []byte
	skipping    bool
	// partialRecord is the start of a line that Docker has split over several JSON records.
	partialRecord []byte
	order         timeOrder
	runs          runs
}

func (f *file) read(ctx context.Context, in io.Reader) error {
	rest, err := f.readArray(ctx, in)
	before := max(f.current.at.Line-1, 0)
	scanner := lines.NewScanner(ctx, rest)
	scanner.Piece = maxLine
	for piece, plain := range lines.Decoded(scanner, newPlainScanner) {
		f.current.at.Line = before + piece.Number
		if plain.isPlain && f.partialLine == nil && !f.skipping {
			f.take(plain)
		} else {
			f.readPiece(piece)
		}
		if f.size > maxFileMemory {
			return errTooManyProcesses
		}
	}
	if f.partialLine != nil {
		f.readMessage(string(f.partialLine))
	}
	return cmp.Or(err, scanner.Err())
}

// readPiece takes a line, or a part of a long one.
func (f *file) readPiece(l lines.Line) {
	// The shell's progress bar ends in a carriage return, and the next message follows on its line.
	for rest, more := l.Text, true; more; {
		var text []byte
		if end := bytes.IndexByte(rest, '\r'); end >= 0 {
			text = rest[:end]
			rest = rest[end+1:]
		} else {
			text = rest
			more = false
		}
		if f.partialLine != nil {
			text = append(f.partialLine, text...)
			f.partialLine = nil
		}
		continues := l.More && !more
		switch {
		case f.skipping:
			f.skipping = continues
		case len(text) >= maxLine:
			f.skipping = continues
			f.readLongLine(string(text[:maxLine]))
		case continues:
			f.partialLine = bytes.Clone(text)
		default:
			f.readMessage(string(text))
		}
	}
}

func (f *file) readLongLine(start string) {
	f.dropped.longLines++
	// JSON that is cut off is not taken apart, and may have held a block.
	f.take(f.phrases.scan(start))
	if f.process.explain.isInBlock() || strings.Contains(start, " run on GPU") {
		f.process.explain.discardBlock(f.current.at)
	}
}

// readMessage unwraps a line from any JSON records around it. A log shipper's record can contain one of Spark's own.
func (f *file) readMessage(text string) {
	text = safetext.StripEscapes(text)
	for range maxEnvelopes {
		r, ok := parseRecord(text)
		if !ok {
			break
		}
		if r.isPartial() && len(f.partialRecord) < maxLine {
			f.partialRecord = append(f.partialRecord, r.message...)
			return
		}
		text = safetext.StripEscapes(string(f.partialRecord) + r.plain())
		f.partialRecord = f.partialRecord[:0]
	}
	for part := range strings.SplitSeq(text, "\n") {
		f.take(f.phrases.scan(strings.TrimSuffix(part, "\r")))
	}
}

const (
	containerWords  = "Container: "
	executorCommand = "Spark Executor Command:"
	daemonStart     = "Started daemon with process name"
)

var containerHeader = lazy.Regexp(`^Container: (container_\w+) on `)

// take hands a line to its process.
func (f *file) take(next *scanned) {
	text := next.text
	if text == "" {
		f.process.explain.blankLine()
		return
	}
	f.current.scanned = next
	l := &f.current
	f.order.line(text)
	if l.is(aboutNewProcess) {
		if m := match(truncate(text, maxQuoted), containerWords, containerHeader); m != nil && m[1] != f.container {
			f.finish()
			f.startProcess(strings.Clone(m[1]))
		} else if f.container == "" && startsExecutor(text) && f.process.hasStarted() {
			// Logs joined end to end.
			f.finish()
			f.startProcess("")
		}
	}
	if l.is(aboutRun) && f.container == "" && !f.process.explain.isInLiteral() {
		f.followRuns(l)
	}
	f.process.line(l)
}

func startsExecutor(text string) bool {
	return strings.Contains(text, executorCommand) ||
		strings.Contains(text, daemonStart) && strings.Contains(text, "Executor")
}

func (f *file) startProcess(container string) {
	name := f.current.at.Source
	f.container = container
	f.process = newProcess(name, f.reader, &f.dropped)
	f.process.log.RunStart = f.runs.start
	// Where no container is named, the folders may say whose log this is.
	f.process.identifyByPath(name + "/" + container)
}

func (f *file) finish() {
	if log := f.process.finish(); log != nil {
		f.add(log, f.process.explain.store.size)
	}
}
