// Package location finds the files that a target names and opens them: a file, a folder, an archive or a pipe, on
// this machine, in a store or at a web address.
package location

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/httpclient"
	"github.com/gpudoctor/gpudoctor/internal/storage/store"
)

// File is one file, not yet opened.
type File struct {
	// Name is its path or address, with forward slashes.
	Name string
	// Size and Modified are zero where they are not known.
	Size     int64
	Modified time.Time
	// Version changes with its content, or is "".
	Version string
	// Named says that the user gave this very file, not a folder or an archive that holds it.
	Named bool
	// IsPipe says that it is a pipe: opening it again goes on where the last reader stopped.
	IsPipe bool
	Open   func() (io.ReadCloser, error)
	// Place is nil for a file that cannot grow, in an archive or a pipe.
	Place *Place
}

// Fingerprint changes with the file. It is "" where its listing would not show a change.
func (f File) Fingerprint() string {
	if f.Version == "" && (f.Place == nil || f.Modified.IsZero()) {
		return ""
	}
	return fmt.Sprintf("%q %t %d %d %q\n", f.Name, f.Named, f.Size, f.Modified.UnixNano(), f.Version)
}

// Place is a path in some store.
type Place struct {
	store store.Store
	// prefix is what stands before the path in its address.
	prefix, path string
}

func (p Place) String() string { return p.prefix + p.path }

// Join returns the place at a relative path.
func (p Place) Join(relative string) Place {
	return Place{store: p.store, prefix: p.prefix, path: path.Join(p.path, relative)}
}

// OpenAt opens the file from an offset up to its present end.
func (p Place) OpenAt(ctx context.Context, offset int64) (io.ReadCloser, error) {
	return p.store.Open(ctx, p.path, offset)
}

// List returns a folder's files and folders, but for hidden ones such as Hadoop's checksums, and for pipes and
// devices, which would block.
func (p Place) List(ctx context.Context) ([]store.Entry, error) {
	entries, err := p.store.List(ctx, p.path)
	return slices.DeleteFunc(entries, isHidden), err
}

// listDeep is List, but for a store.DeepLister, where it is that one's ListDeep.
func (p Place) listDeep(ctx context.Context) ([]store.Entry, error) {
	deep, ok := p.store.(store.DeepLister)
	if !ok {
		return p.List(ctx)
	}
	entries, err := deep.ListDeep(ctx, p.path)
	return slices.DeleteFunc(entries, isHidden), err
}

func isHidden(entry store.Entry) bool {
	for name := range strings.SplitSeq(entry.Name, "/") {
		if strings.HasPrefix(name, ".") || name == "" || name == "__MACOSX" {
			return true
		}
	}
	return entry.Special
}

// File returns the file that is listed at the place.
func (p Place) File(ctx context.Context, entry store.Entry) File {
	return File{
		Name:     p.String(),
		Size:     entry.Size,
		Modified: entry.Modified,
		Version:  entry.Version,
		Place:    &p,
		Open:     func() (io.ReadCloser, error) { return p.OpenAt(ctx, 0) },
	}
}

// Opener finds locations, and holds what their files need until it is closed.
type Opener struct {
	Client *httpclient.Client
	Getenv func(string) string
	// SparkSetting, unless nil, reads the Spark configuration that names the locations, which may name a store's endpoint too.
	SparkSetting func(key string) string
	// Stop, unless nil, ends each pipe once it has nothing ready, as if its writer had.
	Stop     <-chan struct{}
	cleanups []func() error
	// spooled is the size of all the copies on disk.
	spooled int64
}

// Close releases archives and removes temporary files.
func (o *Opener) Close() error {
	var errs []error
	for _, cleanup := range o.cleanups {
		errs = append(errs, cleanup())
	}
	return errors.Join(errs...)
}

// Files lists the file at a place, or those in the folder or the archive there.
func (o *Opener) Files(ctx context.Context, place Place) ([]File, error) {
	entry, err := place.store.Stat(ctx, place.path)
	if err != nil {
		return nil, err
	}
	if entry.Folder {
		return walk(ctx, place, Place.List, MaxFiles, errTooMany)
	}
	in, err := place.OpenAt(ctx, 0)
	if err != nil {
		return nil, err
	}
	if entry.Special {
		o.cleanups = append(o.cleanups, in.Close)
		return o.Pipe(place.String(), in)
	}
	file := place.File(ctx, entry)
	file.Named = true
	return o.unpack(file, in)
}

// Cause drops the operation and the path from a file error, for messages that name the file themselves.
func Cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
