package sample

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
	"github.com/gpudoctor/gpudoctor/internal/text/quickjson"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// Limits of a recording, far above any host's needs.
const (
	maxLine      = 1 << 20
	maxProcesses = 10_000
	maxSpan      = 60_000
)

var tickKey = []byte(`"gpudoctor_samples"`)

// hasTickKey first searches without the opening quote, which is quicker in a line that is full of quotes.
func hasTickKey(line []byte) bool {
	return bytes.Contains(line, tickKey[1:]) && bytes.Contains(line, tickKey)
}

// Recognize reports whether the start of a file's text is that of a recording.
func Recognize(head []byte) bool {
	for line := range bytes.Lines(head) {
		if _, value, found := bytes.Cut(line, tickKey); found && bytes.Contains(value, []byte(`"span_ms"`)) {
			return true
		}
	}
	return false
}

// Append adds the tick's lines to a buffer.
func (t *Tick) Append(to *bytes.Buffer) error {
	t.Version = Version
	t.Count = len(t.Processes)
	if t.GPUs == nil {
		t.GPUs = []GPU{}
	}
	encoder := json.NewEncoder(to)
	err := encoder.Encode(t)
	for i := range t.Processes {
		t.Processes[i].Time = t.Time
		err = errors.Join(err, encoder.Encode(&t.Processes[i]))
	}
	return err
}

// ErrNewer is for a recording in a format that is yet to come.
var ErrNewer = errors.New("it was recorded by a newer gpudoctor, in a format that this one cannot read")

// Reader reads ticks. It drops one that has lost a line: with a process missing, another would seem to be alone.
type Reader struct {
	scanner *bufio.Scanner
	decoder quickjson.Decoder
	// Line is where the latest tick starts.
	Line        int
	line, whole int
	damaged     int
	err         error
	// plain has the texts of the latest ticks that needed no cleaning, by their place. Most come again in the next.
	plain []string
	// spare is room for the next tick's processes.
	spare []Process
}

// NewReader reads from a recording's text.
func NewReader(in io.Reader) *Reader {
	scanner := bufio.NewScanner(in)
	scanner.Buffer(make([]byte, 64<<10), maxLine)
	return &Reader{scanner: scanner}
}

// Next returns the next whole tick, or nil at the end.
func (r *Reader) Next() *Tick {
	var tick *Tick
	for r.err == nil && r.scanner.Scan() {
		r.line++
		// A container's log puts a time before each line.
		line := r.scanner.Bytes()
		line = line[max(bytes.IndexByte(line, '{'), 0):]
		switch {
		case hasTickKey(line):
			r.drop(tick)
			tick = r.head(line)
			r.Line = r.line
		case tick == nil, len(bytes.TrimSpace(line)) == 0:
		default:
			r.addProcess(tick, line)
		}
		if tick != nil && len(tick.Processes) == tick.Count {
			r.whole++
			return r.cleaned(tick)
		}
	}
	r.drop(tick)
	return nil
}

func (r *Reader) addProcess(tick *Tick, line []byte) {
	if tick.Processes == nil {
		const usual = 64
		tick.Processes = slices.Grow(r.spare[:0], min(tick.Count, usual))
		r.spare = nil
	}
	more := append(tick.Processes, Process{}) //nolint:gocritic // It is kept only if the line is good.
	if p := &more[len(more)-1]; r.decoder.Unmarshal(line, p) == nil && p.Time == tick.Time && p.PID > 0 {
		tick.Processes = more
	}
}

func (r *Reader) drop(unfinished *Tick) {
	if unfinished != nil {
		r.damaged++
	}
}

func (r *Reader) head(line []byte) *Tick {
	var t Tick
	err := r.decoder.Unmarshal(line, &t)
	if err != nil {
		// This finds the version even after a field whose type has changed.
		t = Tick{}
		err = json.Unmarshal(line, &t)
	}
	switch {
	case t.Version > Version:
		r.err = ErrNewer
	case err != nil, t.Version < 1, t.Time <= 0, t.Span < 0, t.Span > maxSpan, t.Count < 0, t.Count > maxProcesses:
		r.damaged++
	default:
		return &t
	}
	return nil
}

// Err says why the text could not be read as a recording. One that is only cut off or damaged has a Loss.
func (r *Reader) Err() error {
	switch err := r.scanner.Err(); {
	case r.err != nil:
		return r.err
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("line %d is longer than the limit of %d MiB", r.line+1, maxLine>>20)
	case err != nil && r.whole == 0:
		return err
	}
	return nil
}

// Loss says what was passed over, if anything.
func (r *Reader) Loss() string {
	if err := r.scanner.Err(); err != nil {
		return fmt.Sprintf("it breaks off after line %d: %s", r.line, safetext.Clean(err.Error()))
	}
	if r.damaged > 0 {
		return human.Count(r.damaged, "sample") + " cut off or damaged"
	}
	return ""
}

// ErrOrLoss is nil only if all of the text was read.
func (r *Reader) ErrOrLoss() error {
	if loss := r.Loss(); loss != "" && r.Err() == nil {
		return errors.New(loss)
	}
	return r.Err()
}

// cleaned makes the text fit to be shown, and figures that cannot be true unknown.
func (r *Reader) cleaned(t *Tick) *Tick {
	place := 0
	text := func(all ...*string) {
		for _, s := range all {
			if *s != "" {
				*s = r.cleanText(place, *s)
				place++
			}
		}
	}
	percent := func(n **int) {
		if *n != nil && (**n < 0 || **n > 100) {
			*n = nil
		}
	}
	text(&t.Host, &t.Driver, &t.Problem)
	for i := range t.GPUs {
		g := &t.GPUs[i]
		text(&g.UUID, &g.Model, &g.MIGMode, &g.ComputeMode)
		percent(&g.Percent)
		g.Faults = slices.DeleteFunc(g.Faults, func(f evidence.Fault) bool { return string(f) != safetext.Printable(string(f)) })
		if g.MIG != nil && (g.MIG.Share < 0 || g.MIG.Share > 1) {
			g.MIG.Share = 0
		}
	}
	for i := range t.Processes {
		p := &t.Processes[i]
		text(&p.GPU, &p.App, &p.Executor, &p.Program, &p.User, &p.Container)
		percent(&p.Percent)
	}
	return t
}

func (r *Reader) cleanText(place int, text string) string {
	if place == len(r.plain) {
		r.plain = append(r.plain, "")
	}
	if r.plain[place] == text {
		return text
	}
	clean := human.Shorten(safetext.Printable(text), 300)
	if clean == text {
		r.plain[place] = text
	}
	return clean
}
