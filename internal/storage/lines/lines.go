// Package lines streams the lines of a log. Reading and decompression run ahead on a goroutine of their own, and the
// decoding of lines on others, so the caller has a whole core for what must be done in order.
package lines

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
)

// MaxLength is the longest line that is read. The plans of very wide queries pass 20 MB.
const MaxLength = 256 << 20

// chunkSize is how much is read at once.
const chunkSize = 512 << 10

// ErrTooLong ends a scan at a line longer than MaxLength.
var ErrTooLong = fmt.Errorf("a line is longer than the limit of %d MiB", MaxLength>>20)

// Line is one line, without its line ending. Text is valid only until the next line.
type Line struct {
	Text   []byte
	Number int
	// Unterminated marks a last line with no line ending, which may be only the start of one.
	Unterminated bool
	// More says that the line goes on in the next one, which has the same Number.
	More bool
}

// Scanner reads a stream once.
type Scanner struct {
	// InStep turns reading ahead off: the stream is then read on the caller's goroutine, and only when every whole line
	// so far has been yielded. It is for a stream that waits for more.
	InStep bool
	// Piece, unless zero, is the length from which a line is yielded in pieces, and so has no limit.
	Piece int

	ctx context.Context
	in  io.Reader
	// carried is the start of the line after the latest block.
	carried []byte
	err     error
}

// NewScanner returns a scanner that stops early when ctx ends.
func NewScanner(ctx context.Context, in io.Reader) *Scanner { return &Scanner{ctx: ctx, in: in} }

// Err is why the lines stopped before the end of the stream, or nil.
func (s *Scanner) Err() error { return s.err }

// A Decoder writes what it makes of a line over a value. That is zero or what any decoder made of a line that has been
// yielded, whose room it may use again. It is for one goroutine.
type Decoder[T any] func(line Line, into *T)

// Decoded yields the lines in order, including those before a read error, each with what a decoder made of it. Several
// decoders work ahead, each on any of the lines, whose Number they are not told. Their results may point into the Text,
// and are valid as long as that is.
func Decoded[T any](s *Scanner, newDecoder func() Decoder[T]) iter.Seq2[Line, *T] {
	return func(yield func(Line, *T) bool) { scan(s, newDecoder, yield) }
}

func scan[T any](s *Scanner, newDecoder func() Decoder[T], yield func(Line, *T) bool) {
	blocks := blocksAhead(s, newDecoder)
	if s.InStep {
		blocks = blocksInStep[T](s)
	}
	decode := newDecoder()
	value := new(T)
	number := 1
	for b := range blocks {
		for i := range b.decoded {
			ahead := &b.decoded[i]
			if !yield(Line{Text: b.text[ahead.from:ahead.to], Number: number}, &ahead.value) {
				return
			}
			number++
		}
		for rest := b.rest; len(rest) > 0; {
			var line Line
			line, rest = b.cut(rest)
			decode(line, value)
			line.Number = number
			if !yield(line, value) {
				return
			}
			if !line.More {
				number++
			}
		}
		switch {
		case errors.Is(b.err, ErrTooLong):
			s.err = fmt.Errorf("line %d: %w", number, b.err)
		case !errors.Is(b.err, io.EOF):
			s.err = b.err
		}
	}
}

// A stretch is lines of the stream. All are whole, unless the last is a piece or the stream ends in it.
type stretch struct {
	text        []byte
	endsInPiece bool
	// err is why no stretch follows.
	err error
}

// cut takes the first line off what is left of the text.
func (s *stretch) cut(text []byte) (line Line, rest []byte) {
	end := bytes.IndexByte(text, '\n')
	switch {
	case end >= 0:
		return Line{Text: bytes.TrimSuffix(text[:end], []byte("\r"))}, text[end+1:]
	case s.endsInPiece:
		return Line{Text: text, More: true}, nil
	}
	return Line{Text: bytes.TrimSuffix(text, []byte("\r")), Unterminated: true}, nil
}

// next reads into the buffer until that has a whole line.
func (s *Scanner) next(ctx context.Context, buffer []byte) stretch {
	text := buffer[:0]
	text = append(text, s.carried...)
	for {
		from := len(text)
		if cap(text)-from < chunkSize {
			// Doubling, where append would add a quarter and copy a long line dozens of times.
			text = slices.Grow(text, chunkSize+max(min(from, MaxLength-from), chunkSize/4))
		}
		n, err := s.read(ctx, text[from:from+chunkSize])
		text = text[:from+n]
		if len(text) > MaxLength && bytes.IndexByte(text[:MaxLength+1], '\n') < 0 {
			return stretch{err: ErrTooLong}
		}
		whole := 0
		// The search from the end is slow, and a long line has many chunks with nothing to find.
		if bytes.IndexByte(text[from:], '\n') >= 0 {
			whole = bytes.LastIndexByte(text, '\n') + 1
		}
		isPiece := s.Piece > 0 && len(text)-whole >= s.Piece
		if isPiece || err != nil {
			whole = len(text)
		}
		if whole > 0 || err != nil {
			s.carried = append(s.carried[:0], text[whole:]...)
			return stretch{text: text[:whole], endsInPiece: isPiece, err: err}
		}
	}
}

// read is io.ReadFull, but keeps a decoder's io.ErrUnexpectedEOF apart from a clean end. In step, it takes what comes.
func (s *Scanner) read(ctx context.Context, chunk []byte) (n int, err error) {
	err = ctx.Err()
	for n < len(chunk) && err == nil {
		var read int
		read, err = s.in.Read(chunk[n:])
		n += read
		if s.InStep {
			break
		}
	}
	return n, err
}
