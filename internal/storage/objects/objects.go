// Package objects makes a store of a bucket. It has what S3, Google Cloud Storage and Azure's blobs have in common:
// folders that are only prefixes or markers, listings in pages, and reads that outlast a dropped connection.
package objects

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/errorkind"
	"github.com/gpudoctor/gpudoctor/internal/storage/store"
)

// Bucket is one vendor's calls. A key has no leading slash. An object that is not there is fs.ErrNotExist, a bucket that
// is not there is some other error, and a refusal is marked by Refused.
type Bucket interface {
	Head(ctx context.Context, key string) (Head, error)
	// List yields what lies directly under a prefix, named by its whole key. A pageSize of 0 leaves that to the server.
	List(ctx context.Context, prefix string, pageSize int) iter.Seq2[store.Entry, error]
	// Get gives ErrPastEnd for an offset at which the object has no byte.
	Get(ctx context.Context, key string, offset int64) (Download, error)
	// ListCommand is the vendor's command that shows what lies under a prefix.
	ListCommand(prefix string) string
}

// Head is what a bucket says of one key.
type Head struct {
	store.Entry
	// IsFile says that the store has real folders, and that this is none.
	IsFile bool
}

// Refused marks an error as fs.ErrPermission, and leaves its text as it is.
func Refused(err error) error { return errorkind.Mark(err, fs.ErrPermission) }

// NewStore returns the store of a bucket.
func NewStore(bucket Bucket) store.Store {
	if flat, ok := bucket.(FlatBucket); ok {
		return flatStore{objectStore: objectStore{bucket: bucket}, flat: flat}
	}
	return objectStore{bucket: bucket}
}

type objectStore struct{ bucket Bucket }

// prefixOf returns what the keys in a folder start with.
func prefixOf(folder string) string {
	return strings.TrimPrefix(strings.TrimSuffix(folder, "/")+"/", "/")
}

// Stat asks for an object, and else for what lies under its key. Some stores answer for a folder as for an empty
// file, and a policy for PREFIX/* refuses to say anything of PREFIX itself.
func (s objectStore) Stat(ctx context.Context, at string) (store.Entry, error) {
	if at == "/" {
		return store.Entry{Folder: true}, nil
	}
	key := at[1:]
	head, headErr := s.bucket.Head(ctx, key)
	absent := errors.Is(headErr, fs.ErrNotExist)
	if head.Size > 0 || head.Folder || head.IsFile || headErr != nil && !absent && !errors.Is(headErr, fs.ErrPermission) {
		return head.Entry, headErr
	}
	for _, err := range s.bucket.List(ctx, prefixOf(at), 1) {
		if err == nil {
			return store.Entry{Folder: true}, nil
		}
		// An empty file may be readable by one who may list nothing.
		if headErr != nil || !errors.Is(err, fs.ErrPermission) {
			return store.Entry{}, err
		}
	}
	if absent {
		folder := key[:strings.LastIndex(key, "/")+1]
		return store.Entry{}, fmt.Errorf("%w; `%s` shows what is there", fs.ErrNotExist, s.bucket.ListCommand(folder))
	}
	return head.Entry, headErr
}

// hadoopMarker ends the empty object by which EMR's and Hadoop's older connectors note a folder.
const hadoopMarker = "_$folder$"

func (s objectStore) List(ctx context.Context, at string) ([]store.Entry, error) {
	return entriesOf(prefixOf(at), s.bucket.List(ctx, prefixOf(at), 0))
}

// entriesOf turns the keys under a prefix into files and folders.
func entriesOf(prefix string, keys iter.Seq2[store.Entry, error]) ([]store.Entry, error) {
	var entries []store.Entry
	folders := map[string]bool{}
	listed := 0
	for entry, err := range keys {
		if err != nil {
			return nil, err
		}
		listed++
		if listed > store.MaxListed {
			return nil, store.ErrTooManyListed
		}
		name, isUnder := strings.CutPrefix(entry.Name, prefix)
		name, isPrefix := strings.CutSuffix(name, "/")
		switch {
		case !isUnder, name == "", entry.Size == 0 && strings.HasSuffix(name, hadoopMarker):
		case !isPrefix && !entry.Folder:
			entry.Name = name
			entries = append(entries, entry)
		case !folders[name]:
			folders[name] = true
			entries = append(entries, store.Entry{Name: name, Folder: true})
		}
	}
	entries = slices.DeleteFunc(entries, func(e store.Entry) bool { return !e.Folder && e.Size == 0 && folders[e.Name] })
	// Each page has its objects apart from its prefixes, so the order would depend on where the pages end.
	slices.SortStableFunc(entries, func(a, b store.Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries, nil
}
