// Package recording reads the files of `gpudoctor record` as a feed of samples.
package recording

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"sync/atomic"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/collect/logfile"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/gpu"
	"github.com/gpudoctor/gpudoctor/internal/gpu/sample"
	"github.com/gpudoctor/gpudoctor/internal/httpclient"
	"github.com/gpudoctor/gpudoctor/internal/storage/location"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// Feed is a gpu.Feed of recordings. It reads them all together, as one host's samples can lie in several files.
type Feed struct {
	// Names are the files and folders that the user gave for samples, with "-" for Stdin. Found lay among the logs.
	Names     []string
	Found     []location.File
	Stdin     io.Reader
	NewOpener func() *location.Opener

	// piped is the outcome of reading a pipe, which cannot be done again.
	piped    *gpu.Result
	pipedErr error
}

// Interval implements gpu.Feed.
func (*Feed) Interval() time.Duration { return 3 * time.Second }

// Fetch implements gpu.Feed.
func (f *Feed) Fetch(ctx context.Context, subject sample.Subject) (gpu.Result, error) {
	if f.piped != nil {
		return *f.piped, f.pipedErr
	}
	opener := f.NewOpener()
	defer opener.Close() //nolint:errcheck // It has only been read from.
	files := slices.Clone(f.Found)
	for _, name := range f.Names {
		more, err := f.list(ctx, opener, name)
		if err != nil {
			return gpu.Result{}, fmt.Errorf("--samples %s: %w", withoutSecrets(name), location.Cause(err))
		}
		files = append(files, more...)
	}
	result, err := readAll(ctx, files, subject)
	if len(f.Names) > 0 && err == nil && result.Source.Name == "" {
		err = fmt.Errorf("--samples %s: no recording of `gpudoctor record` is in it", withoutSecrets(f.Names[0]))
	}
	if slices.ContainsFunc(files, func(file location.File) bool { return file.IsPipe }) {
		f.piped = &result
		f.pipedErr = err
	}
	return result, err
}

// withoutSecrets leaves out an address's password and signature.
func withoutSecrets(name string) string {
	if u, ok := location.WebAddress(name); ok {
		return httpclient.Name(u)
	}
	return name
}

func (f *Feed) list(ctx context.Context, opener *location.Opener, name string) ([]location.File, error) {
	if name == "-" {
		return opener.Pipe("standard input", f.Stdin)
	}
	if location.IsOnWeb(name) {
		return opener.Download(ctx, withoutSecrets(name), name)
	}
	place, err := opener.Find(name)
	if err != nil {
		return nil, err
	}
	return opener.Files(ctx, place)
}

type recording struct {
	*logfile.File
	// first is the time of its first tick, and host that one's host.
	first evidence.Millis
	host  string
}

var errNoRecording = errors.New("it is no recording of `gpudoctor record`")

func open(file location.File) (r recording, err error) {
	r.File = &logfile.File{File: file}
	r.Name = safetext.Printable(r.Name)
	err = r.Peek(func(text io.Reader) error {
		reader := sample.NewReader(io.LimitReader(text, 4*logfile.HeadSize))
		switch t := reader.Next(); {
		case t != nil:
			r.first = t.Time
			r.host = t.Host
		case errors.Is(reader.Err(), sample.ErrNewer):
			return sample.ErrNewer
		case reader.Loss() == "" || reader.Err() != nil:
			return errNoRecording
		default:
			return errors.New("no whole sample is in it: it is cut off at its start, or is not one JSON object to a line as `gpudoctor record` wrote it")
		}
		return nil
	})
	return r, err
}

// slack is how long before its first event an application's processes can show in samples.
const slack evidence.Millis = 10 * 60 * 1000

// readAll returns a result with no name if none of the files is a recording.
func readAll(ctx context.Context, files []location.File, subject sample.Subject) (gpu.Result, error) {
	result := gpu.NewResult("", nil)
	var all []recording
	for _, file := range files {
		switch r, err := open(file); {
		case err == nil:
			all = append(all, r)
		case file.Named && len(files) == 1, file.Named && errors.Is(err, errNoRecording), errors.Is(err, sample.ErrNewer):
			return gpu.Result{}, fmt.Errorf("%s: %w", r.Name, err)
		case !errors.Is(err, errNoRecording) && !errors.Is(err, logfile.ErrEmpty):
			result.Source.Incomplete("%s: %s", path.Base(r.Name), safetext.Clean(err.Error()))
		}
	}
	if all == nil {
		return gpu.Result{}, nil
	}
	slices.SortStableFunc(all, func(a, b recording) int { return cmp.Or(cmp.Compare(a.host, b.host), cmp.Compare(a.first, b.first)) })
	result.Source.Name = all[0].Name
	if len(all) > 1 {
		result.Source.Name = fmt.Sprintf("%s and %s", all[0].Name, human.Count(len(all)-1, "more recording"))
	}
	fold := sample.Fold{Only: subject.App}
	for _, r := range all {
		// A cluster's folder holds days of samples.
		if len(all) > 1 && subject.To > 0 && r.first > subject.To+slack {
			continue
		}
		if err := r.foldInto(ctx, &fold); err != nil && len(result.Source.Notes) < 3 {
			result.Source.Incomplete("%s: %s", path.Base(r.Name), safetext.Clean(err.Error()))
		}
	}
	result.Uses = fold.Uses(subject)
	result.NoteGaps(&fold)
	return result, nil
}

func (r recording) foldInto(ctx context.Context, fold *sample.Fold) error {
	return r.Read(new(atomic.Int64), func(text io.Reader) error {
		reader := sample.NewReader(text)
		fold.AddAll(ctx, reader, r.Name)
		return reader.ErrOrLoss()
	})
}
