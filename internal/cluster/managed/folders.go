package managed

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/cluster"
	"github.com/gpudoctor/gpudoctor/internal/storage/location"
	"github.com/gpudoctor/gpudoctor/internal/storage/store"
)

// List returns a folder's entries, which are the caller's own, and none if it does not exist.
func List(ctx context.Context, access cluster.Access, address string) (location.Place, []store.Entry, error) {
	opener := access.NewOpener()
	defer opener.Close() //nolint:errcheck // It has only listed.
	folder, err := opener.Find(address)
	if err != nil {
		return folder, nil, err
	}
	entries, err := cluster.Once(access.Scan, "entries of "+address, func() ([]store.Entry, error) { return folder.List(ctx) })
	if errors.Is(err, fs.ErrNotExist) {
		return folder, nil, nil
	}
	return folder, slices.Clone(entries), location.Cause(err)
}

// FilesIn lists the files under a folder, which are the caller's own, and none if it does not exist. With amongOthers,
// a scan lists the folder above it, once for all the jobs that have theirs there.
func FilesIn(ctx context.Context, access cluster.Access, address string, amongOthers bool) ([]location.File, error) {
	var own string
	if amongOthers && access.Scan != nil {
		at := strings.LastIndex(address, "/")
		own = address[at+1:]
		address = address[:at]
	}
	byFolder, err := cluster.Once(access.Scan, fmt.Sprint("files by folder ", own != "", address), func() (map[string][]location.File, error) {
		opener := access.NewOpener()
		defer opener.Close() //nolint:errcheck // It has only listed.
		place, err := opener.Find(address)
		if err != nil {
			return nil, err
		}
		files, err := place.Walk(ctx)
		if own == "" {
			return map[string][]location.File{"": files}, err
		}
		byFolder := map[string][]location.File{}
		for _, file := range files {
			folder, _, _ := strings.Cut(strings.TrimPrefix(file.Name, place.String()+"/"), "/")
			byFolder[folder] = append(byFolder[folder], file)
		}
		return byFolder, err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return slices.Clone(byFolder[own]), location.Cause(err)
}
