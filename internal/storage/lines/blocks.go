package lines

import (
	"context"
	"iter"
	"runtime"
	"slices"
	"sync"

	"github.com/gpudoctor/gpudoctor/internal/process/crash"
)

// Limits on what is ahead of the caller.
const (
	// maxDecoders is enough to keep up with decompression.
	maxDecoders = 4
	maxBlocks   = 8
	// maxBytes can be passed by one block, since a line is never split.
	maxBytes = 16 << 20
	// maxPairBytes is up to where one block has a second beside it, so that two long lines are decoded at once.
	maxPairBytes = 64 << 20
	// maxDecoded is for each block, and is reached only by very short lines.
	maxDecoded = 8192
)

// A block is a stretch, of which the first lines may have been decoded.
type block[T any] struct {
	stretch
	decoded []decodedLine[T]
	// rest is the text after those.
	rest []byte
	// decoding is waited on by the caller.
	decoding sync.WaitGroup
}

// A decodedLine is whole, and lies between two places in its block's text.
type decodedLine[T any] struct {
	from, to int32
	value    T
}

func blocksInStep[T any](s *Scanner) iter.Seq[*block[T]] {
	return func(yield func(*block[T]) bool) {
		for b := new(block[T]); b.err == nil; {
			b.stretch = s.next(s.ctx, b.text)
			b.rest = b.text
			if !yield(b) {
				return
			}
		}
	}
}

// blocksAhead returns only once nothing reads the stream, so that it can be closed.
func blocksAhead[T any](s *Scanner, newDecoder func() Decoder[T]) iter.Seq[*block[T]] {
	return func(yield func(*block[T]) bool) {
		inOrder := make(chan *block[T], maxBlocks)
		toDecode := make(chan *block[T], maxBlocks)
		pool := blockPool[T]{returned: make(chan *block[T], maxBlocks)}
		ctx, stop := context.WithCancel(s.ctx)
		var running sync.WaitGroup
		defer running.Wait()
		defer close(pool.returned)
		defer stop()

		running.Go(func() {
			defer close(inOrder)
			defer close(toDecode)
			for b := pool.take(); b != nil; b = pool.take() {
				err := b.fill(ctx, s)
				pool.bytes += cap(b.text)
				b.decoding.Add(1)
				toDecode <- b
				inOrder <- b
				if err != nil {
					return
				}
			}
		})
		for range min(runtime.GOMAXPROCS(0), maxDecoders) {
			running.Go(func() {
				decode := newDecoder()
				for b := range toDecode {
					b.decode(decode)
				}
			})
		}
		for b := range inOrder {
			b.decoding.Wait()
			if !yield(b) {
				return
			}
			pool.returned <- b
		}
	}
}

func (b *block[T]) fill(ctx context.Context, s *Scanner) error {
	buffer := b.text
	b.stretch = stretch{}
	b.err = crash.AsError(func() error {
		b.stretch = s.next(ctx, buffer)
		return b.err
	})
	return b.err
}

// decode leaves to the caller a line that is not whole, and one that makes it panic, which can be dealt with on that goroutine.
func (b *block[T]) decode(decode Decoder[T]) {
	defer b.decoding.Done()
	// Blocks lie side by side, so to write to this one for each line would slow the cores that read the others.
	own := b.stretch
	decoded := b.decoded
	done := 0
	from := 0
	_ = crash.AsError(func() error {
		for from < len(own.text) && done < maxDecoded {
			line, rest := own.cut(own.text[from:])
			if line.More || line.Unterminated {
				break
			}
			if done == len(decoded) {
				decoded = append(decoded, decodedLine[T]{})
			}
			next := &decoded[done]
			next.from = int32(from)                //nolint:gosec // A block is little longer than MaxLength.
			next.to = int32(from + len(line.Text)) //nolint:gosec // The same.
			decode(line, &next.value)
			done++
			from = len(own.text) - len(rest)
		}
		return nil
	})
	b.decoded = slices.Delete(decoded, done, len(decoded))
	b.rest = own.text[from:]
}

// A blockPool holds back the goroutine that reads.
type blockPool[T any] struct {
	returned chan *block[T]
	// blocks and bytes count those that are filled, until they are taken again.
	blocks, bytes int
}

func (p *blockPool[T]) hasRoom() bool {
	return p.blocks < maxBlocks && p.bytes < maxBytes || p.blocks == 1 && p.bytes < maxPairBytes
}

// take waits for room. It returns nil if the caller wants no more.
func (p *blockPool[T]) take() *block[T] {
	for !p.hasRoom() {
		b, open := <-p.returned
		if !open {
			return nil
		}
		// A buffer that one long line has left large must not keep the room from others for good.
		isInTheWay := p.bytes >= maxBytes && len(b.text) < cap(b.text)/4
		p.bytes -= cap(b.text)
		p.blocks--
		if p.hasRoom() && !isInTheWay {
			p.blocks++
			return b
		}
	}
	p.blocks++
	return new(block[T])
}
