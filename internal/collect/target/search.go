package target

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/gpudoctor/gpudoctor/internal/cluster"
	"github.com/gpudoctor/gpudoctor/internal/collect/logfile"
	"github.com/gpudoctor/gpudoctor/internal/errorkind"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/storage/location"
	"github.com/gpudoctor/gpudoctor/internal/storage/store"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// SearchOptions are those of one search.
type SearchOptions struct {
	// Wait pauses, and reports whether to go on waiting for an application to end on a history server, whose copy of a
	// log does not grow. If it is nil, the copy is taken as it is.
	Wait func(context.Context) bool
	// SkipDriver leaves the server of the sources' Poller to its polls, as a driver that hangs would hold up the search.
	SkipDriver bool
}

// search is one look for an application on servers and in folders of logs.
type search struct {
	resolver *Resolver
	options  SearchOptions
	sorter   *logfile.Sorter
	found    Sources

	// These are for the message if it is not found: a line for each place, the ids that were there, and what to try.
	searched, otherIDs, hints []string
	// failed are the places that could not be asked.
	failed []evidence.Source
}

func (r *Resolver) newSearch(from Sources, options SearchOptions) *search {
	return &search{
		resolver: r,
		options:  options,
		sorter:   &logfile.Sorter{Opener: r.downloads, Following: r.request.Following},
		found:    from,
	}
}

// Search adds what the servers and the folders of logs have of the application, if its id is known. The error says
// where it was not found and what was there instead; the sources are good all the same.
func (r *Resolver) Search(ctx context.Context, from Sources, options SearchOptions) (Sources, error) {
	if from.ID == "" {
		return from, nil
	}
	s := r.newSearch(from, options)
	for _, log := range from.EventLogs {
		s.otherIDs = append(s.otherIDs, log.ID)
	}
	if len(from.EventLogs)+len(from.TextLogs) > 0 {
		s.searched = append(s.searched, "the files given: "+human.Count(len(from.EventLogs), "other event log"))
	}
	for _, address := range r.current() {
		if !options.SkipDriver || from.Poller == nil || r.NameOf(address) != from.Poller.Name() {
			s.visitServer(ctx, address, "")
		}
	}
	if from.Job != nil {
		s.visitPlatform(ctx)
	}
	s.visitArchives(ctx, s.found.Poller == nil)
	if !s.found.hasEventLog() && s.found.Poller == nil && s.found.Cluster == nil && from.Job == nil {
		return s.found, s.notFound()
	}
	s.found.Listed = slices.Concat(s.found.Listed, s.failed)
	return s.found, nil
}

// SearchArchives looks for the event log of an application whose driver has gone.
func (r *Resolver) SearchArchives(ctx context.Context, from Sources, options SearchOptions) Sources {
	s := r.newSearch(from, options)
	s.visitArchives(ctx, true)
	return s.found
}

// visitArchives looks for the event log where the flags say or, without any, where the user's Spark configuration keeps it.
func (s *search) visitArchives(ctx context.Context, useDefaults bool) {
	dirs := s.resolver.request.LogDirs
	servers := s.resolver.request.History
	var origin string
	// This host's configuration says nothing of a job on a platform, unless the job was submitted from here.
	useDefaults = useDefaults && (s.found.Job == nil || s.resolver.request.Intended != nil)
	if len(dirs)+len(servers) == 0 && useDefaults && !s.found.hasEventLog() {
		dirs, servers, origin = s.defaultArchives()
	}
	for _, dir := range dirs {
		if !s.found.hasEventLog() {
			others, err := s.lookInFolder(ctx, dir)
			s.record(safetext.Clean(dir)+origin, evidence.EventLog, others, err)
		}
	}
	for _, address := range servers {
		if !s.found.hasEventLog() {
			s.visitServer(ctx, address, origin)
		}
	}
	if s.found.Job != nil && s.found.ID != "" {
		s.visitPlatformArchives(ctx)
		if s.found.hasEventLog() {
			// It may have been found elsewhere than the platform expected.
			s.found.Listed = slices.DeleteFunc(slices.Clone(s.found.Listed), s.found.Job.IsMissingEventLog)
		}
	}
}

// defaultArchives also returns what is added to their names, to say where they are from.
func (s *search) defaultArchives() (dirs, servers []string, origin string) {
	const hint = "Say where it is: --history URL or --log-dir DIR if it has ended; --ui, --master or --yarn while it runs."
	conf, err := s.resolver.defaults()
	if err != nil {
		s.hints = []string{err.Error(), hint}
		return nil, nil, ""
	}
	dirs, servers = s.resolver.useDefaults(conf)
	if len(dirs)+len(servers) == 0 {
		s.hints = []string{conf.Origin.Source + " names no spark.eventLog.dir and no server."}
	}
	s.hints = append(s.hints, hint)
	return dirs, servers, " (from " + conf.Origin.Source + ")"
}

func (s *search) visitServer(ctx context.Context, address, origin string) {
	var others []string
	err := s.resolver.ask(ctx, address, func(server server) error {
		err := s.lookOnServer(ctx, server, address)
		if !errors.Is(err, cluster.ErrUnknownApp) {
			return err
		}
		apps, err := server.Apps(ctx)
		for _, app := range apps {
			others = append(others, app.ID)
		}
		return err
	})
	s.record(s.resolver.NameOf(address)+origin, evidence.SparkUI, others, err)
}

// record notes how a place answered: with the ids of its other applications, or with an error.
func (s *search) record(name string, kind evidence.SourceKind, others []string, err error) {
	if err != nil {
		source := evidence.FailedSource(name, kind, location.Cause(err))
		s.failed = append(s.failed, source)
		s.searched = append(s.searched, name+": "+source.Notes[0])
		return
	}
	s.searched = append(s.searched, name+": "+human.Count(len(others), "other application"))
	s.otherIDs = append(s.otherIDs, others...)
}

func (s *search) cannotUse(name string, kind evidence.SourceKind, err error) {
	s.found.Listed = cluster.AddSource(s.found.Listed, evidence.FailedSource(name, kind, err))
}

// lookInFolder looks at names first: a history folder can hold a hundred thousand logs, named for their applications.
func (s *search) lookInFolder(ctx context.Context, dir string) (others []string, err error) {
	// The list that a scan shares may be older than the log of a job that runs.
	var scan *cluster.Scan
	if opened := s.resolver.request.OnPlatform; opened != nil && opened.isAnswered {
		scan = opened.scan
	}
	folder, err := listLogFolder(ctx, scan, s.sorter.Opener, dir)
	if err != nil {
		return nil, err
	}
	if named := folder.named[s.found.ID]; named != nil {
		files, err := filesNamedForApp(ctx, s.sorter.Opener, folder.place, named)
		if err != nil {
			return nil, err
		}
		s.found, err = s.found.withFiles(s.sorter, files)
		return nil, err
	}
	// Platforms and people name logs otherwise, and then only the content tells.
	before := s.found
	s.found, err = s.found.withFiles(s.sorter, readableFiles(ctx, s.sorter.Opener, folder.place, folder.unnamed))
	others = slices.Clone(folder.ids)
	for _, log := range s.found.EventLogs[len(before.EventLogs):] {
		others = append(others, log.ID)
	}
	if !s.found.hasEventLog() {
		s.found.TextLogs = before.TextLogs
	}
	slices.Sort(others)
	return slices.Compact(others), err
}

// filesNamedForApp lists the files of a folder's entries. They must be readable, and a single one counts as named by the user.
func filesNamedForApp(ctx context.Context, opener *location.Opener, folder location.Place, entries []store.Entry) ([]location.File, error) {
	var files []location.File
	for _, entry := range entries {
		found, err := opener.Files(ctx, folder.Join(entry.Name))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", entry.Name, location.Cause(err))
		}
		for _, file := range found {
			file.Named = file.Named && len(entries) == 1
			files = append(files, file)
		}
	}
	return files, nil
}

// readableFiles lists the files of a folder's entries, which may be anything.
func readableFiles(ctx context.Context, opener *location.Opener, folder location.Place, entries []store.Entry) []location.File {
	var files []location.File
	for _, entry := range entries {
		found, _ := opener.Files(ctx, folder.Join(entry.Name))
		for _, file := range found {
			file.Named = false
			files = append(files, file)
		}
	}
	return files
}

func (s *search) notFound() error {
	message := "application " + s.found.ID + " was not found"
	if s.searched != nil {
		message += ". Searched:\n  " + strings.Join(s.searched, "\n  ")
	}
	if nearest := nearestIDs(s.found.ID, s.otherIDs); len(nearest) > 0 {
		message += "\nNearest ids:\n  " + strings.Join(nearest, "\n  ")
	}
	err := errors.New(strings.Join(append([]string{message}, s.hints...), "\n"))
	// With nowhere to look, waiting cannot help.
	if s.searched == nil {
		return err
	}
	return errorkind.Mark(err, ErrNotYet)
}

func nearestIDs(id string, ids []string) []string {
	const shown = 3
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	ids = slices.DeleteFunc(ids, func(other string) bool { return other == "" })
	distance := make(map[string]int, len(ids))
	for _, other := range ids {
		distance[other] = levenshtein.ComputeDistance(id, other)
	}
	// Of two that are as near, the newer comes first.
	slices.SortFunc(ids, func(a, b string) int { return cmp.Or(distance[a]-distance[b], cmp.Compare(b, a)) })
	return ids[:min(shown, len(ids))]
}
