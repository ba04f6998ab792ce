package collect

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/gpudoctor/gpudoctor/internal/collect/logfile"
	"github.com/gpudoctor/gpudoctor/internal/eventlog"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/sparklog"
	"github.com/gpudoctor/gpudoctor/internal/storage/location"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// mostRunsInFile limits the runs of a driver log that was appended to, as the whole file is read for each of them.
const mostRunsInFile = 50

// Owner says whose log an item is. It depends on the item's files alone, and is zero for what is no log.
type Owner struct {
	// Kind is evidence.EventLog, evidence.DriverLog or evidence.ExecutorLog.
	Kind evidence.SourceKind `json:"kind,omitempty"`
	// IDs are the applications that it says it belongs to.
	IDs []string `json:"ids,omitempty"`
	// HasStart says that a text log has the start of a driver, and so does not continue another file.
	HasStart bool `json:"has_start,omitempty"`
}

var (
	sparksLogName = lazy.Regexp(`(?:^|/)(?:eventlog_v2_)?(` + spark.AppIDPattern + `)(?:_\d+)?(?:\.(?:lz4|lzf|snappy|zstd))?(?:\.inprogress)?$`)
	// What a user adds to one name, for a run's event log and for its driver log.
	eventLogEnding  = lazy.Regexp(`(?:[._-]event(?:s|_?log))?(?:\.jsonl?)?(?:\.(?:lz4|lzf|snappy|zstd|zst|gz))?(?:\.inprogress)?$`)
	driverLogEnding = lazy.Regexp(`(?:[._-](?:driver|stderr))?(?:\.(?:log|txt|out|err))?(?:\.(?:gz|zstd|zst))?$`)
)

// KnownOwner answers without opening the item, where its name or its server tells.
func (item Item) KnownOwner() (owner Owner, known bool) {
	// A platform pairs its logs itself.
	if item.platform != nil {
		return Owner{}, true
	}
	if item.api != nil {
		return Owner{Kind: evidence.EventLog, IDs: []string{item.id}}, true
	}
	if m := sparksLogName().FindStringSubmatch(item.Name); m != nil {
		return Owner{Kind: evidence.EventLog, IDs: []string{m[1]}}, true
	}
	return Owner{}, logfile.IsNamedLikeNoLog(item.Name) && !item.files[0].Named
}

// ReadOwner opens an item that has no KnownOwner. What fails here fails again when the item is read, which reports it.
func (item Item) ReadOwner(ctx context.Context) (Owner, error) {
	if owner, known := item.KnownOwner(); known {
		return owner, nil
	}
	file := logfile.File{File: item.firstFile()}
	head, err := file.Head()
	if err != nil {
		return Owner{}, err
	}
	if eventlog.Recognize(head) || eventlog.PartOf(file.Name).Rolled {
		owner := Owner{Kind: evidence.EventLog}
		err = file.Peek(func(text io.Reader) error {
			if id := cmp.Or(eventlog.Identify(text).ID, evidence.FindAppID(path.Base(item.Name))); id != "" {
				owner.IDs = []string{id}
			}
			return nil
		})
		return owner, err
	}
	owner, err := ownerOfText(ctx, file.Name, bytes.NewReader(head))
	// `yarn logs` prints the containers in any order.
	mayHoldDriver := owner.Kind == evidence.DriverLog || owner.Kind == evidence.ExecutorLog && bytes.Contains(head, []byte("LogType:"))
	if err != nil || !mayHoldDriver || len(head) < logfile.HeadSize {
		return owner, err
	}
	if inPath := evidence.FindAppIDs(file.Name); len(owner.IDs) > 0 && slices.Contains(inPath, owner.IDs[0]) {
		owner.Kind = evidence.DriverLog
		return owner, nil
	}
	// A later run may have been appended.
	err = file.Read(new(atomic.Int64), func(text io.Reader) (err error) {
		owner, err = ownerOfText(ctx, file.Name, text)
		return err
	})
	return owner, err
}

func (item Item) firstFile() location.File {
	var parts []eventlog.Part
	for _, file := range item.files {
		parts = append(parts, eventlog.PartOf(file.Name))
	}
	name := eventlog.Order(parts)[0].File
	return item.files[slices.IndexFunc(item.files, func(file location.File) bool { return file.Name == name })]
}

func ownerOfText(ctx context.Context, name string, text io.Reader) (Owner, error) {
	logs, _, err := sparklog.Read(ctx, name, text)
	if errors.Is(err, sparklog.ErrForeign) {
		return Owner{}, nil
	}
	if err != nil {
		return Owner{}, err
	}
	owner := Owner{Kind: evidence.ExecutorLog, HasStart: startsAnew(logs[0])}
	for _, log := range logs {
		if log.Kind != evidence.ExecutorLog {
			owner.Kind = evidence.DriverLog
		}
		owner.IDs = append(owner.IDs, log.AppIDs...)
	}
	if owner.IDs == nil {
		owner.IDs = evidence.FindAppIDs(name)
	}
	slices.Sort(owner.IDs)
	owner.IDs = slices.Compact(owner.IDs)
	return owner, nil
}

// PairDriverLogs returns the items, of which each event log has been given the driver logs that belong to it. Those
// are then no items of their own. The owners are those of the items, in their order.
func PairDriverLogs(items []Item, owners []Owner) []Item {
	if !slices.ContainsFunc(owners, func(owner Owner) bool { return owner.Kind == evidence.DriverLog }) {
		return items
	}
	items = slices.Clone(items)
	owners = slices.Clone(owners)
	inheritOwners(items, owners)
	index := indexEventLogs(items, owners)
	var rest []int
	for i, item := range items {
		var eventLogs []int
		if owners[i].Kind == evidence.DriverLog {
			eventLogs = index.of(item, owners[i])
		}
		for _, at := range eventLogs {
			file := item.files[0]
			// One that turns out to be unusable must not take its event log with it.
			file.Named = false
			items[at].driverLogs = append(items[at].driverLogs, file)
			items[at].Size += file.Size
		}
		if eventLogs == nil {
			rest = append(rest, i)
			items[i].isLoneDriverLog = owners[i].Kind == evidence.DriverLog && owners[i].HasStart && !item.files[0].Named
		}
	}
	var paired []Item
	for _, i := range rest {
		paired = append(paired, items[i])
	}
	return paired
}

// HasDriverLog reports whether PairDriverLogs gave it a file of that name.
func (item Item) HasDriverLog(name string) bool {
	return slices.ContainsFunc(item.driverLogs, func(file location.File) bool { return safetext.Printable(file.Name) == name })
}

// inheritOwners gives a rotated log the applications of the file before it, as inheritIDs does once they are read.
func inheritOwners(items []Item, owners []Owner) {
	rotated := map[string][]int{}
	for i, item := range items {
		if kind := owners[i].Kind; kind == evidence.DriverLog || kind == evidence.ExecutorLog {
			name := unrotatedName(item.Name)
			rotated[name] = append(rotated[name], i)
		}
	}
	for _, files := range rotated {
		slices.SortStableFunc(files, func(a, b int) int { return cmp.Compare(rotationOrder(items[a].Name), rotationOrder(items[b].Name)) })
		for n, i := range files[1:] {
			if before := owners[files[n]]; !owners[i].HasStart && len(before.IDs) == 1 {
				owners[i] = before
			}
		}
	}
}

// eventLogIndex finds event logs, by their places among the items.
type eventLogIndex struct {
	byID, byStem map[string][]int
	folders      map[string]*folderOfLogs
}

// folderOfLogs is a folder with its subfolders.
type folderOfLogs struct {
	eventLogs []int
	// id is that of the first application that a log in it names, and several says that one names another.
	id      string
	several bool
	// starts counts the driver logs that name none.
	starts int
}

func indexEventLogs(items []Item, owners []Owner) eventLogIndex {
	index := eventLogIndex{byID: map[string][]int{}, byStem: map[string][]int{}, folders: map[string]*folderOfLogs{}}
	for i, owner := range owners {
		if owner.Kind == "" {
			continue
		}
		if owner.Kind == evidence.EventLog {
			stem := eventLogEnding().ReplaceAllString(items[i].Name, "")
			index.byStem[stem] = append(index.byStem[stem], i)
			for _, id := range owner.IDs {
				index.byID[id] = append(index.byID[id], i)
			}
		}
		for _, name := range foldersAbove(items[i].Name) {
			index.folders[name] = cmp.Or(index.folders[name], &folderOfLogs{})
			index.folders[name].add(i, owner)
		}
	}
	return index
}

func (f *folderOfLogs) add(item int, owner Owner) {
	if owner.Kind == evidence.EventLog {
		f.eventLogs = append(f.eventLogs, item)
		f.several = f.several || owner.IDs == nil && len(f.eventLogs) > 1
	}
	if owner.Kind == evidence.DriverLog && owner.HasStart && owner.IDs == nil {
		f.starts++
	}
	for _, id := range owner.IDs {
		f.id = cmp.Or(f.id, id)
		f.several = f.several || id != f.id
	}
}

// foldersAbove has the nearest first.
func foldersAbove(name string) []string {
	var folders []string
	for at := strings.LastIndex(name, "/"); at >= 0; at = strings.LastIndex(name[:at], "/") {
		folders = append(folders, name[:at+1])
	}
	return append(folders, "")
}

// of returns the event logs that a driver log belongs to. At level WARN it names no application, and only its own name
// or its place can tell.
func (x eventLogIndex) of(driverLog Item, owner Owner) []int {
	if len(owner.IDs) > mostRunsInFile {
		return nil
	}
	if owner.IDs != nil {
		var found []int
		for _, id := range owner.IDs {
			found = append(found, x.byID[id]...)
		}
		return found
	}
	if namesakes := x.byStem[driverLogEnding().ReplaceAllString(driverLog.Name, "")]; len(namesakes) == 1 {
		return namesakes
	}
	for _, name := range foldersAbove(driverLog.Name) {
		switch folder := x.folders[name]; {
		case folder.several, folder.starts > 1:
			return nil
		case folder.eventLogs != nil:
			return folder.eventLogs
		}
	}
	return nil
}
