package logfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/eventlog"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/gpu/sample"
	"github.com/gpudoctor/gpudoctor/internal/storage/location"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// MaxNesting is how deep archives may lie in one another. It also ends an archive that holds itself.
const MaxNesting = 3

// EventLog is one attempt's event log, in one file or many.
type EventLog struct {
	// ID, AppName, Attempt and Start are the application's, as far as the start of the log tells.
	ID, AppName, Attempt string
	Start                evidence.Millis

	// Name is its path or address.
	Name  string
	Steps []eventlog.Step
	// Files has the file of each step, by its name.
	Files map[string]*File
	// Copied says that it is a history server's copy, which does not grow.
	Copied bool
}

// IsOf reports whether the log is that application's. Every log is if the id is "".
func (l *EventLog) IsOf(id string) bool { return id == "" || l.ID == id }

// Set is files whose kinds are known.
type Set struct {
	EventLogs  []*EventLog
	TextLogs   []*File
	Recordings []location.File
	// Unusable lists the files that may be logs, and cannot be read.
	Unusable []evidence.Source
}

// Sorter puts files into sets, and remembers which it has seen.
type Sorter struct {
	// Opener unpacks the archives among the files.
	Opener *location.Opener
	// Following takes a file that MayGrow for an event log, even if nothing of it can be read yet.
	Following bool

	// recognized has the names of the files whose kind is known, and rejected the size of each that was of none.
	recognized map[string]bool
	rejected   map[string]int64
}

// HasSeen is true of a file whose kind is known, and of one that was of no kind and has not changed since.
func (s *Sorter) HasSeen(file location.File) bool {
	size, rejected := s.rejected[file.Name]
	return s.recognized[file.Name] || rejected && size == file.Size
}

// HasSeenAny reports whether any file has been opened.
func (s *Sorter) HasSeenAny() bool { return len(s.recognized)+len(s.rejected) > 0 }

// Sort adds each file to the set by its content. A file that the user named must be of use; others may be anything.
// Archives are opened only while the set has no event log of the application with the id.
func (s *Sorter) Sort(set *Set, files []location.File, id string) error {
	if s.recognized == nil {
		s.recognized = map[string]bool{}
		s.rejected = map[string]int64{}
	}
	for depth := 0; ; depth++ {
		archives, err := s.sortPlainFiles(set, files)
		// Beside the event log, an archive is a copy of it or the job's own code.
		hasEventLog := slices.ContainsFunc(set.EventLogs, func(log *EventLog) bool { return log.IsOf(id) })
		if err != nil || hasEventLog || len(archives) == 0 || depth == MaxNesting {
			return err
		}
		files = s.unpack(set, archives)
	}
}

// sortPlainFiles returns the archives among the files, unopened.
func (s *Sorter) sortPlainFiles(set *Set, files []location.File) (archives []location.File, err error) {
	var eventFiles []*File
	for _, stored := range files {
		if IsInnerArchive(stored) {
			archives = append(archives, stored)
			continue
		}
		if !stored.Named && IsNamedLikeNoLog(stored.Name) {
			continue
		}
		file := &File{File: stored}
		file.Name = safetext.Printable(file.Name)
		content, err := s.contentOf(file)
		if err != nil {
			s.rejected[stored.Name] = stored.Size
			if file.Named {
				return nil, fmt.Errorf("%s: %w", file.Name, err)
			}
			if !errors.Is(err, ErrEmpty) && !errors.Is(err, errBinary) && !errors.Is(err, errOwnReport) {
				set.Unusable = append(set.Unusable, evidence.FailedSource(file.Name, evidence.TextLog, err))
			}
			continue
		}
		s.recognized[stored.Name] = true
		switch {
		case content == EventLogContent:
			eventFiles = append(eventFiles, file)
		case content == TextLogContent:
			set.TextLogs = append(set.TextLogs, file)
		case !slices.ContainsFunc(set.Recordings, func(known location.File) bool { return known.Name == file.Name }):
			set.Recordings = append(set.Recordings, file.unpeeked())
		}
	}
	set.EventLogs = append(set.EventLogs, joinParts(eventFiles)...)
	return archives, nil
}

// contentOf tells an event log, a recording and a text log apart, or says why the file is none of them.
func (s *Sorter) contentOf(file *File) (Content, error) {
	head, err := file.Head()
	// The reader of a rolled log says best what is wrong with one of its parts.
	isPart := eventlog.PartOf(file.Name).Rolled && !file.Named && !errors.Is(err, ErrEmpty)
	switch {
	case location.IsTar(head):
		return NoEvidence, errTar
	case eventArray().Match(head):
		return NoEvidence, errRewritten
	case err == nil && eventlog.Recognize(head), isPart, s.Following && MayGrow(file.File):
		return EventLogContent, nil
	case err != nil:
		return NoEvidence, err
	case sample.Recognize(head):
		return RecordingContent, nil
	}
	return TextLogContent, whyNoTextLog(head)
}

// unpack returns the files of the archives. Beside text logs, only an archive that may hold the event log is of use.
func (s *Sorter) unpack(set *Set, archives []location.File) (files []location.File) {
	mayHoldEventLog := func(file location.File) bool { return IsInnerArchive(file) || contentOf(file) == EventLogContent }
	for _, archive := range archives {
		inner, err := s.Opener.Unpack(archive)
		if err != nil {
			s.rejected[archive.Name] = archive.Size
			set.Unusable = append(set.Unusable, evidence.FailedSource(safetext.Printable(archive.Name), evidence.EventLog, location.Cause(err)))
			continue
		}
		s.recognized[archive.Name] = true
		if len(set.TextLogs) == 0 || slices.ContainsFunc(inner, mayHoldEventLog) {
			files = append(files, inner...)
		}
	}
	return files
}

// joinParts joins the parts of each event log, and finds out whose log it is.
func joinParts(files []*File) (logs []*EventLog) {
	var names []string
	parts := map[string][]eventlog.Part{}
	byName := map[string]*File{}
	for _, file := range files {
		part := eventlog.PartOf(file.Name)
		if parts[part.Log] == nil {
			names = append(names, part.Log)
		}
		parts[part.Log] = append(parts[part.Log], part)
		byName[file.Name] = file
	}
	for _, name := range names {
		log := &EventLog{Name: name, Steps: eventlog.Order(parts[name]), Files: byName}
		first := byName[log.Steps[0].File]
		if len(log.Steps) == 1 && strings.Contains(name, "*") {
			log.Name = first.Name
		}
		var identity eventlog.Identity
		// A part that cannot be opened is reported when it is read.
		_ = first.Peek(func(text io.Reader) error {
			identity = eventlog.Identify(text)
			return nil
		})
		log.ID = cmp.Or(identity.ID, evidence.FindAppID(path.Base(name)))
		log.AppName = identity.Name
		log.Attempt = identity.Attempt
		log.Start = identity.Start
		logs = append(logs, log)
	}
	return logs
}
