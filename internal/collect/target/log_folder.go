package target

import (
	"context"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/cluster"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/storage/location"
	"github.com/gpudoctor/gpudoctor/internal/storage/store"
)

// logFolder is a folder of many applications' logs, as far as their names tell.
type logFolder struct {
	place location.Place
	// named has the entries that an id finds. ids are those of Spark's own forms, and unnamed the entries with none.
	named   map[string][]store.Entry
	ids     []string
	unnamed []store.Entry
}

// listLogFolder lists it once in a scan, which may be nil.
func listLogFolder(ctx context.Context, scan *cluster.Scan, opener *location.Opener, dir string) (*logFolder, error) {
	return cluster.Once(scan, "logs in "+dir, func() (*logFolder, error) {
		place, err := opener.Find(dir)
		if err != nil {
			return nil, err
		}
		entries, err := place.List(ctx)
		folder := &logFolder{place: place, named: map[string][]store.Entry{}}
		for _, entry := range entries {
			folder.add(entry)
		}
		return folder, err
	})
}

func (f *logFolder) add(entry store.Entry) {
	id := evidence.FindAppID(entry.Name)
	if id == "" {
		f.unnamed = append(f.unnamed, entry)
	} else {
		f.ids = append(f.ids, id)
		f.named[id] = append(f.named[id], entry)
	}
	// An operator or a user can give an application any id.
	stem := strings.TrimPrefix(entry.Name, "eventlog_v2_")
	for _, suffix := range []string{evidence.InProgress, ".lz4", ".lzf", ".snappy", ".zstd"} {
		stem = strings.TrimSuffix(stem, suffix)
	}
	if stem != id {
		f.named[stem] = append(f.named[stem], entry)
	}
}
