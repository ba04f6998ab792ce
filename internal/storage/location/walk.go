package location

import (
	"context"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/gpudoctor/gpudoctor/internal/httpclient"
	"github.com/gpudoctor/gpudoctor/internal/process/crash"
	"github.com/gpudoctor/gpudoctor/internal/storage/store"
)

// Tree is Files for a folder of many applications. It allows more files, and sorts them by name.
func (o *Opener) Tree(ctx context.Context, root Place) ([]File, error) {
	if entry, err := root.store.Stat(ctx, root.path); err != nil || !entry.Folder {
		return o.Files(ctx, root)
	}
	return root.Walk(ctx)
}

// Walk is Tree for what is known to be a folder, and so takes fewer requests.
func (p Place) Walk(ctx context.Context) ([]File, error) {
	files, err := walk(ctx, p, Place.listDeep, store.MaxListed, store.ErrTooManyListed)
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Name, b.Name) })
	return files, err
}

// Unopened lists the file at a place, or those in the folder there, and looks into no archive.
func (p Place) Unopened(ctx context.Context) ([]File, error) {
	entry, err := p.store.Stat(ctx, p.path)
	switch {
	case err != nil:
		return nil, err
	case entry.Folder:
		return walk(ctx, p, Place.List, MaxFiles, errTooMany)
	}
	return []File{p.File(ctx, entry)}, nil
}

// LocalTree returns the files that Tree would find in a folder of this machine. It opens none, and is empty for a name
// that is no such folder.
func LocalTree(name string) []File {
	root, ok := LocalPlace(name)
	if !ok {
		return nil
	}
	ctx := context.Background()
	// To list a pipe is to open it, which can block.
	if entry, _ := root.store.Stat(ctx, root.path); !entry.Folder {
		return nil
	}
	files, _ := walk(ctx, root, Place.List, store.MaxListed, store.ErrTooManyListed)
	return files
}

// Folder lists the files of a file system that is built in, or is an archive.
func Folder(folder fs.FS, name string) ([]File, error) {
	root := Place{store: fsStore{FS: folder}, prefix: name + "/", path: "."}
	files, err := walk(context.Background(), root, Place.List, MaxFiles, errTooMany)
	for i := range files {
		files[i].Place = nil
	}
	return files, err
}

type lister func(Place, context.Context) ([]store.Entry, error)

// listing is one folder's part of a walk.
type listing struct {
	folder  Place
	entries []store.Entry
	err     error
	// subfolders are in the order of their entries.
	subfolders []*listing
}

// walk lists the files under a folder, and fails with errLimit past so many files and folders. It lists many folders at
// once, as a store that keeps rolled logs has one for each application.
func walk(ctx context.Context, root Place, list lister, limit int64, errLimit error) ([]File, error) {
	top := &listing{folder: root}
	var seen atomic.Int64
	level := []*listing{top}
	for depth := 0; len(level) > 0; depth++ {
		if depth > maxDepth {
			return nil, errTooDeep
		}
		var group errgroup.Group
		group.SetLimit(httpclient.ParallelToStore)
		for _, l := range level {
			group.Go(func() error {
				if seen.Load() <= limit {
					l.fill(ctx, list)
					seen.Add(int64(len(l.entries)))
				}
				return nil
			})
		}
		_ = group.Wait()
		if seen.Load() > limit {
			return nil, errLimit
		}
		var next []*listing
		for _, l := range level {
			next = append(next, l.subfolders...)
		}
		level = next
	}
	if top.err != nil {
		return nil, top.err
	}
	return top.appendFiles(ctx, nil), nil
}

func (l *listing) fill(ctx context.Context, list lister) {
	l.err = crash.AsError(func() (err error) {
		l.entries, err = list(l.folder, ctx)
		return err
	})
	for _, entry := range l.entries {
		if entry.Folder {
			l.subfolders = append(l.subfolders, &listing{folder: l.folder.Join(entry.Name)})
		}
	}
}

// appendFiles makes a folder that could not be listed a file that fails to open, so that the rest can still be used.
func (l *listing) appendFiles(ctx context.Context, files []File) []File {
	if err := l.err; err != nil {
		files = append(files, File{Name: l.folder.String(), Open: func() (io.ReadCloser, error) { return nil, err }})
	}
	subfolders := l.subfolders
	for _, entry := range l.entries {
		if entry.Folder {
			files = subfolders[0].appendFiles(ctx, files)
			subfolders = subfolders[1:]
		} else {
			files = append(files, l.folder.Join(entry.Name).File(ctx, entry))
		}
	}
	return files
}
