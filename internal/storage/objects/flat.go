package objects

import (
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/storage/store"
)

// FlatBucket is a Bucket that can also list all the keys under a prefix, at any depth.
type FlatBucket interface {
	ListFlat(ctx context.Context, prefix string) iter.Seq2[store.Entry, error]
}

type flatStore struct {
	objectStore
	flat FlatBucket
}

// ListDeep implements store.DeepLister.
func (s flatStore) ListDeep(ctx context.Context, at string) ([]store.Entry, error) {
	prefix := prefixOf(at)
	entries, err := entriesOf(prefix, s.flat.ListFlat(ctx, prefix))
	hasContent := map[string]bool{}
	for _, entry := range entries {
		for name := entry.Name; strings.Contains(name, "/"); {
			name = name[:strings.LastIndex(name, "/")]
			hasContent[name] = true
		}
	}
	// What only marks such a folder is left out.
	return slices.DeleteFunc(entries, func(e store.Entry) bool { return e.Size == 0 && hasContent[e.Name] }), err
}
