package collect

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path"
	"strings"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/collect/logfile"
	"github.com/gpudoctor/gpudoctor/internal/eventlog"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/storage/location"
)

// eventLogSource reads one event log, in one file or many.
type eventLogSource struct {
	log       *logfile.EventLog
	retention evidence.Retention
	progress  *Progress
	// optional says that REST data can stand in for it, so that a log with no event is no error.
	optional bool
}

func (s eventLogSource) lastFile() *logfile.File {
	return s.log.Files[s.log.Steps[len(s.log.Steps)-1].File]
}

func (s eventLogSource) mayGrow() bool { return logfile.MayGrow(s.lastFile().File) }

// isPrompt is false for lz4 and lzf, of which Spark writes only whole blocks, and for stores, which show a file late.
func (s eventLogSource) isPrompt() bool {
	name := strings.TrimSuffix(s.lastFile().Name, evidence.InProgress)
	_, isLocal := location.LocalPlace(name)
	return isLocal && path.Ext(name) != ".lz4" && path.Ext(name) != ".lzf"
}

// read reads the log as it is now.
func (s eventLogSource) read(ctx context.Context) (*record, error) {
	app := evidence.NewApp()
	return s.readParts(ctx, app, eventlog.NewReader(app, s.log.Name, s.retention), nil)
}

// follow reads the log as it grows, and sends the whole. With keepTrying, it also sends a copy each time that it has caught
// up, and waits for a store that fails.
func (s eventLogSource) follow(ctx context.Context, follow Follow, keepTrying bool, send func(latest *record, hasNews bool)) error {
	app := evidence.NewApp()
	reader := eventlog.NewReader(app, s.log.Name, s.retention)
	tail := &tailer{follow: follow}
	if keepTrying {
		reader.InStep = true
		latest := record{name: s.log.Name, tried: true, prompt: s.isPrompt()}
		var bytesRead int64
		tail.caughtUp = func(err error) {
			hasGrown := bytesRead != s.progress.Read.Load()
			bytesRead = s.progress.Read.Load()
			if hasGrown {
				latest.grew = time.Now()
				reader.MergeBatches()
				if snapshot, err := reader.Snapshot(); err == nil {
					snapshot.ID = cmp.Or(snapshot.ID, s.log.ID)
					latest.app = snapshot
				}
			}
			latest.err = err
			if err == nil {
				latest.heard = time.Now()
				latest.due = latest.heard.Add((1 + lateAfter) * follow.Interval)
			}
			send(new(latest), hasGrown)
		}
	}
	whole, err := s.readParts(ctx, app, reader, tail)
	if err != nil {
		return err
	}
	send(whole, true)
	return nil
}

// readParts has the reader write the log's events to app. With a tailer, the last file is read until Spark is done with the log.
func (s eventLogSource) readParts(ctx context.Context, app *evidence.App, reader *eventlog.Reader, tail *tailer) (*record, error) {
	log := s.log
	for _, step := range log.Steps {
		s.progress.Total.Add(log.Files[step.File].Size)
	}
	readPart := func(part *logfile.File) error {
		err := part.Read(&s.progress.Read, func(text io.Reader) error { return reader.Read(ctx, part.Name, text) })
		switch {
		case err == nil:
		case len(log.Steps) == 1 && !app.HasEvents, ctx.Err() != nil, eventlog.IsRefusal(err):
			return fmt.Errorf("%s: %w", part.Name, err)
		default:
			reader.Missing(fmt.Sprintf("%s was skipped: %v", path.Base(part.Name), err))
		}
		return nil
	}
	for i, step := range log.Steps {
		if step.MissingBefore != "" {
			reader.Missing(step.MissingBefore)
		}
		var err error
		part := log.Files[step.File]
		if tail != nil && i == len(log.Steps)-1 {
			err = tail.readFrom(ctx, *part.Place, readPart)
		} else {
			err = readPart(part)
		}
		if err != nil {
			return nil, err
		}
		if step.MissingWithin != "" {
			reader.Missing(step.MissingWithin)
		}
	}

	whole := &record{name: log.Name, heard: time.Now(), tried: true, closed: true}
	switch source, err := reader.Finish(); {
	case err == nil:
		app.ID = cmp.Or(app.ID, log.ID)
		app.Sources = append(app.Sources, source)
		whole.app = app
	case s.optional:
		whole.listed = []evidence.Source{evidence.FailedSource(log.Name, evidence.EventLog, err)}
	default:
		return nil, fmt.Errorf("%s: %w", log.Name, err)
	}
	return whole, nil
}
