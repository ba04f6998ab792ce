package lines_test

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/gpudoctor/gpudoctor/internal/storage/lines"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func all(s *lines.Scanner) (texts []string, unterminated bool) {
	for line := range lines.Decoded(s, newCopier) {
		texts = append(texts, string(line.Text))
		unterminated = line.Unterminated
	}
	return texts, unterminated
}

func TestLines(t *testing.T) {
	long := strings.Repeat("x", 3<<20)
	scanner := lines.NewScanner(t.Context(), iotest.HalfReader(strings.NewReader("a\r\n\n"+long+"\r\nlast")))
	got, unterminated := all(scanner)
	if !cmp.Equal(got, []string{"a", "", long, "last"}) || !unterminated || scanner.Err() != nil {
		t.Errorf("got %d lines, unterminated %v (%v); want the 4 lines, the last unterminated", len(got), unterminated, scanner.Err())
	}
}

func TestLinesBeforeAnErrorAreKept(t *testing.T) {
	scanner := lines.NewScanner(t.Context(), io.MultiReader(strings.NewReader("a\nb"), iotest.ErrReader(io.ErrUnexpectedEOF)))
	if got, _ := all(scanner); !cmp.Equal(got, []string{"a", "b"}) || !errors.Is(scanner.Err(), io.ErrUnexpectedEOF) {
		t.Errorf("got %q (%v), want a, b and an unexpected EOF", got, scanner.Err())
	}
}

type endless byte

func (e endless) Read(p []byte) (int, error) {
	p[0] = byte(e)
	for n := 1; n < len(p); n *= 2 {
		copy(p[n:], p[:n])
	}
	return len(p), nil
}

func TestEndlessLineIsRefused(t *testing.T) {
	scanner := lines.NewScanner(t.Context(), endless('x'))
	if got, _ := all(scanner); got != nil || !errors.Is(scanner.Err(), lines.ErrTooLong) {
		t.Errorf("got %d lines (%v), want none and %v", len(got), scanner.Err(), lines.ErrTooLong)
	}
}

func TestCancellingStopsAnEndlessStream(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	scanner := lines.NewScanner(ctx, endless('\n'))
	for range lines.Decoded(scanner, newCopier) {
		cancel()
	}
	if !errors.Is(scanner.Err(), context.Canceled) {
		t.Errorf("got %v, want %v", scanner.Err(), context.Canceled)
	}
}

type brokenDecoder struct{}

func (brokenDecoder) Read([]byte) (int, error) { panic("index out of range") }

func TestAPanicWhileReadingAheadIsAnError(t *testing.T) {
	s := lines.NewScanner(t.Context(), brokenDecoder{})
	if texts, _ := all(s); texts != nil || s.Err() == nil || !strings.Contains(s.Err().Error(), "index out of range") {
		t.Errorf("got %q (%v), want no line and the panic as an error", texts, s.Err())
	}
}

func TestALongLineInPieces(t *testing.T) {
	long := strings.Repeat("x", 3<<20)
	scanner := lines.NewScanner(t.Context(), strings.NewReader("a\n"+long+"y\nb\n"))
	scanner.Piece = 1 << 20
	byNumber := map[int]string{}
	pieces := 0
	for line := range lines.Decoded(scanner, newCopier) {
		byNumber[line.Number] += string(line.Text)
		if line.More {
			pieces++
		}
	}
	if pieces != 2 || !cmp.Equal(byNumber, map[int]string{1: "a", 2: long + "y", 3: "b"}) {
		t.Errorf("got %d lines and %d pieces that go on, want the 3 lines and 2", len(byNumber), pieces)
	}
}

func newCopier() lines.Decoder[string] {
	return func(line lines.Line, into *string) { *into = string(line.Text) }
}

func TestDecodedLinesComeInOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	// There are more short lines than are decoded ahead, and a long one that takes all the room.
	want := append(make([]string, 10_000), strings.Repeat("x", 17<<20))
	for i := range 3000 {
		want = append(want, strings.Repeat(string(rune('a'+i%26)), random.IntN(1<<random.IntN(18))))
	}
	text := strings.Join(want, "\n") + "\n"
	for _, inStep := range []bool{false, true} {
		scanner := lines.NewScanner(t.Context(), iotest.HalfReader(strings.NewReader(text)))
		scanner.InStep = inStep
		count := 0
		for line, decoded := range lines.Decoded(scanner, newCopier) {
			if line.Number != count+1 || *decoded != want[count] || string(line.Text) != *decoded {
				t.Fatalf("in step %v: got line %d as %.20q, want line %d as %.20q", inStep, line.Number, *decoded, count+1, want[count])
			}
			count++
		}
		if count != len(want) || scanner.Err() != nil {
			t.Errorf("in step %v: got %d lines (%v), want %d", inStep, count, scanner.Err(), len(want))
		}
	}
}

func TestAValueIsWrittenOverOnlyOnceItHasBeenYielded(t *testing.T) {
	type value struct{ isWaiting bool }
	var early atomic.Int64
	newDecoder := func() lines.Decoder[value] {
		return func(_ lines.Line, into *value) {
			if into.isWaiting {
				early.Add(1)
			}
			into.isWaiting = true
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	var text strings.Builder
	// Blocks come round several times, with more lines and with fewer.
	for text.Len() < 16<<20 {
		text.WriteString(strings.Repeat("x", random.IntN(1<<random.IntN(18))) + "\n")
	}
	for line, decoded := range lines.Decoded(lines.NewScanner(t.Context(), strings.NewReader(text.String())), newDecoder) {
		if !decoded.isWaiting {
			t.Fatalf("line %d has a value that was yielded before, want its own", line.Number)
		}
		decoded.isWaiting = false
	}
	if early.Load() > 0 {
		t.Errorf("%d values were written over before they were yielded, want none", early.Load())
	}
}

// linesOf is an endless stream of lines of one length.
type linesOf struct {
	length int64
	read   atomic.Int64
}

func (l *linesOf) Read(p []byte) (int, error) {
	left := l.length - l.read.Load()%l.length
	n, _ := endless('x').Read(p[:min(int64(len(p)), left)])
	if int64(n) == left {
		p[n-1] = '\n'
	}
	l.read.Add(int64(n))
	return n, nil
}

func TestReadingAheadIsBounded(t *testing.T) {
	for length, most := range map[int64]int64{1000: 5 << 20, 5 << 20: 22 << 20, 20 << 20: 41 << 20, 70 << 20: 71 << 20} {
		synctest.Test(t, func(t *testing.T) {
			in := &linesOf{length: length}
			for range lines.Decoded(lines.NewScanner(t.Context(), in), newCopier) {
				synctest.Wait()
				break
			}
			if read := in.read.Load(); read > most {
				t.Errorf("with lines of %d bytes, %d were read before the first was taken; want at most %d", length, read, most)
			}
		})
	}
}

func TestInStepALineIsYieldedBeforeMoreIsRead(t *testing.T) {
	in := &linesOf{length: 10}
	scanner := lines.NewScanner(t.Context(), in)
	scanner.InStep = true
	for line := range lines.Decoded(scanner, newCopier) {
		if read := in.read.Load(); read != int64(10*line.Number) {
			t.Errorf("at line %d, %d bytes were read; want %d", line.Number, read, 10*line.Number)
		}
		if line.Number == 3 {
			break
		}
	}
}

func TestADecodersPanicIsTheCallers(t *testing.T) {
	defer func() {
		if got := recover(); got != "a bug" {
			t.Errorf("recovered %v, want the decoder's panic", got)
		}
	}()
	newDecoder := func() lines.Decoder[int] { return func(lines.Line, *int) { panic("a bug") } }
	for range lines.Decoded(lines.NewScanner(t.Context(), strings.NewReader("a\n")), newDecoder) {
		t.Error("got a line, want none")
	}
}
