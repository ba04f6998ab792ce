package collect

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/collect/logfile"
	"github.com/gpudoctor/gpudoctor/internal/eventlog"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/storage/location"
)

// tailer reads files as they grow.
type tailer struct {
	follow Follow
	// caughtUp, unless nil, is told each time that a file has been read to its present end, or could not be. A failure
	// is then waited out.
	caughtUp func(error)
}

// readFrom reads a file until Spark is done with it, and then each part that Spark rolls on to.
func (t *tailer) readFrom(ctx context.Context, first location.Place, read func(*logfile.File) error) error {
	for place := &first; place != nil; place, _ = nextPart(ctx, *place) {
		at := *place
		open := func() (io.ReadCloser, error) { return &growingFile{tailer: t, ctx: ctx, place: at}, nil }
		if err := read(&logfile.File{File: location.File{Name: at.String(), Place: &at, Open: open}}); err != nil {
			return err
		}
	}
	return nil
}

// nextPart looks for the part of a rolled log that comes after one, and whether the log is still being written.
func nextPart(ctx context.Context, place location.Place) (next *location.Place, active bool) {
	folder := place.Join("..")
	part := eventlog.PartOf(place.String())
	entries, err := folder.List(ctx)
	// A store that fails for a moment says nothing of the log's end.
	active = err != nil
	for _, entry := range entries {
		active = active || logfile.IsStatusFile(entry.Name) && strings.HasSuffix(entry.Name, evidence.InProgress)
		if other := eventlog.PartOf(folder.Join(entry.Name).String()); other.Log == part.Log && other.Number == part.Number+1 {
			next = new(folder.Join(entry.Name))
		}
	}
	return next, active
}

// growingFile is a reader that waits at the file's present end. It works below the codec, whose reader just waits for
// the rest of a block.
type growingFile struct {
	*tailer
	ctx   context.Context
	place location.Place

	offset int64
	body   io.ReadCloser
	// isLastLook says that the next end of the file is its real one.
	isLastLook bool
}

func (f *growingFile) Read(p []byte) (int, error) {
	for {
		if f.body == nil {
			if err := f.open(); err != nil && f.pauseToRetry(err) {
				continue
			} else if err != nil {
				return 0, err
			}
		}
		n, err := f.body.Read(p)
		f.offset += int64(n)
		if n > 0 {
			return n, nil
		} else if err == nil {
			continue
		}
		_ = f.Close()
		switch atEnd := errors.Is(err, io.EOF); {
		case !atEnd && f.pauseToRetry(err):
			continue
		case !atEnd, f.isLastLook:
			return 0, err
		case f.caughtUp != nil:
			f.caughtUp(nil)
		}
		// After a stop there is one more look, for what was written during the wait.
		f.isLastLook = !f.follow.wait(f.ctx)
	}
}

// pauseToRetry pauses after a failure, and reports whether to try again.
func (f *growingFile) pauseToRetry(err error) bool {
	if f.caughtUp == nil {
		return false
	}
	f.caughtUp(location.Cause(err))
	return f.follow.wait(f.ctx)
}

func (f *growingFile) open() error {
	// Asked before the read, so that nothing can be written between the two.
	f.isLastLook = f.isLastLook || f.hasRolled()
	body, err := f.place.OpenAt(f.ctx, f.offset)
	if name, wasOpen := strings.CutSuffix(path.Base(f.place.String()), evidence.InProgress); wasOpen && errors.Is(err, fs.ErrNotExist) {
		renamed := f.place.Join("../" + name)
		if body, err = renamed.OpenAt(f.ctx, f.offset); err == nil {
			f.place = renamed
			f.isLastLook = true
		}
	}
	if err == nil {
		f.body = body
	}
	return err
}

// hasRolled reports whether the file is a part of a rolled log that Spark is done with.
func (f *growingFile) hasRolled() bool {
	if eventlog.PartOf(f.place.String()).Number == 0 {
		return false
	}
	next, active := nextPart(f.ctx, f.place)
	return next != nil || !active
}

func (f *growingFile) Close() error {
	body := f.body
	f.body = nil
	if body == nil {
		return nil
	}
	return body.Close()
}
