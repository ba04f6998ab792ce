// Package logfile tells event logs, text logs and recordings of samples apart by their content, and opens their text.
package logfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gpudoctor/gpudoctor/internal/storage/codec"
	"github.com/gpudoctor/gpudoctor/internal/storage/location"
)

// File is a file whose start can be looked at before it is read, even if it is a pipe.
type File struct {
	location.File
	// peeked is what has been taken from a pipe so far.
	peeked bytes.Buffer
}

// Peek shows the start of the file's text to look.
func (f *File) Peek(look func(io.Reader) error) error {
	return f.withText(func(raw io.Reader) io.Reader {
		if !f.IsPipe {
			return raw
		}
		return io.MultiReader(bytes.NewReader(f.peeked.Bytes()), io.TeeReader(raw, &f.peeked))
	}, look)
}

// Read gives the file's whole text to use, and adds its stored bytes to count as they are read.
func (f *File) Read(count *atomic.Int64, use func(io.Reader) error) error {
	return f.withText(func(raw io.Reader) io.Reader {
		return countingReader{Reader: io.MultiReader(&f.peeked, raw), count: count}
	}, use)
}

// Head returns the start of the file's text.
func (f *File) Head() (head []byte, err error) {
	err = f.Peek(func(text io.Reader) error {
		// An error further in is the reader's to report.
		head, _ = io.ReadAll(io.LimitReader(text, HeadSize))
		return nil
	})
	return head, err
}

// unpeeked returns the file as it is stored. A pipe starts with what has been taken from it.
func (f *File) unpeeked() location.File {
	file := f.File
	if file.IsPipe {
		file.Open = func() (io.ReadCloser, error) {
			rest, err := f.Open()
			return io.NopCloser(io.MultiReader(&f.peeked, rest)), err
		}
	}
	return file
}

func (f *File) withText(wrap func(io.Reader) io.Reader, use func(io.Reader) error) error {
	raw, err := f.Open()
	if err != nil {
		return location.Cause(err)
	}
	defer raw.Close()
	decoded, err := codec.NewReader(wrap(raw))
	if err != nil {
		return location.Cause(err)
	}
	defer decoded.Close()
	text := bufio.NewReader(decoded)
	switch first, err := text.Peek(1); {
	case errors.Is(err, io.EOF):
		return ErrEmpty
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("it is cut off inside its first compressed block")
	case err != nil:
		return fmt.Errorf("it cannot be decompressed: %w", err)
	case first[0] < utf8.RuneSelf:
		// No byte order mark starts so, and the text is spared two copies of every byte.
		return use(text)
	}
	return use(transform.NewReader(text, unicode.BOMOverride(transform.Nop)))
}

type countingReader struct {
	io.Reader
	count *atomic.Int64
}

func (r countingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.count.Add(int64(n))
	return n, err
}
