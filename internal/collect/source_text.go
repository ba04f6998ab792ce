package collect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/collect/logfile"
	"github.com/gpudoctor/gpudoctor/internal/collect/target"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/sparklog"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// textLog is one text file, read. It has a Log for each process in it.
type textLog struct {
	file   *logfile.File
	source evidence.Source
	logs   []*evidence.Log
}

// textLogs is one reading of some text files.
type textLogs struct {
	// files are the same values as in the reading before, unless they have changed.
	files    []*textLog
	unusable []evidence.Source
	// amongOthers says that files were left unread because their paths name other applications.
	amongOthers bool
}

// showDriverStop reports whether one of the logs shows the application's driver at its end.
func (t textLogs) showDriverStop(id string) bool {
	return slices.ContainsFunc(t.files, func(text *textLog) bool {
		last := text.logs[len(text.logs)-1]
		stopped := last.Has(evidence.Stopped) && last.Kind == evidence.DriverLog || last.Has(evidence.ContextFailed)
		return stopped && (id == "" || slices.Contains(last.AppIDs, id))
	})
}

// textSource reads driver and executor logs, and remembers each as it was last read. One that has grown is read again
// from its start: what a line means depends on those before it.
type textSource struct {
	progress *Progress
	// sizeOf returns a file's present size, or false if that cannot be told.
	sizeOf func(context.Context, *logfile.File) (int64, bool)
	// mayBeYoung excuses a single, short file that has no line of Spark's yet.
	mayBeYoung bool
	// alone is as in sparklog.Reader.
	alone bool
	known map[string]knownText
}

// knownText has neither a text nor an error for a file that is no log of Spark's.
type knownText struct {
	size int64
	text *textLog
	err  error
}

func newTextSource(progress *Progress, resolver *target.Resolver) *textSource {
	sizeOf := func(ctx context.Context, file *logfile.File) (int64, bool) {
		if file.Place == nil {
			// A platform lists such a file anew as it grows.
			return file.Size, true
		}
		opener := resolver.NewOpener()
		defer opener.Close() //nolint:errcheck // It has only been read from.
		if now, _ := opener.Files(ctx, *file.Place); len(now) == 1 {
			return now[0].Size, true
		}
		return 0, false
	}
	return &textSource{progress: progress, sizeOf: sizeOf, known: map[string]knownText{}}
}

// read returns the logs that may be the application's, the files of a rotated log oldest first. The id may be "".
func (s *textSource) read(ctx context.Context, id string, files []*logfile.File) (textLogs, error) {
	// A cluster's folder can hold terabytes of other applications' logs.
	wanted := slices.DeleteFunc(slices.Clone(files), func(file *logfile.File) bool {
		inPath := evidence.FindAppIDs(file.Name)
		return !file.Named && id != "" && inPath != nil && !slices.Contains(inPath, id)
	})
	slices.SortStableFunc(wanted, func(a, b *logfile.File) int {
		return cmp.Or(cmp.Compare(unrotatedName(a.Name), unrotatedName(b.Name)), cmp.Compare(rotationOrder(a.Name), rotationOrder(b.Name)))
	})
	texts, err := s.readAll(ctx, id, wanted)
	texts.amongOthers = len(wanted) < len(files)
	return texts, err
}

func (s *textSource) readAll(ctx context.Context, id string, files []*logfile.File) (texts textLogs, err error) {
	before := s.known
	s.known = maps.Clone(before)
	changed := map[*logfile.File]int64{}
	for _, file := range files {
		if size, hasChanged := s.hasChanged(ctx, file); hasChanged {
			changed[file] = size
			s.progress.Total.Add(size)
		}
	}
	// One reader keeps the explain output of all files within one limit.
	reader := &sparklog.Reader{Application: id, Alone: s.alone}
	for _, file := range files {
		known, wasKnown := before[file.Name]
		if size, hasChanged := changed[file]; hasChanged {
			text, err := s.readFile(ctx, reader, file)
			isExcused := wasKnown || s.mayBeYoung && file.Place != nil && len(files) == 1 && size <= logfile.HeadSize
			known.size = size
			switch {
			case err == nil:
				known = knownText{size: size, text: text}
			case ctx.Err() != nil, file.Named && !isExcused:
				return textLogs{}, refusal(file, err)
			case file.Named, known.text != nil:
				// What was read of it before stands.
			case !errors.Is(err, sparklog.ErrForeign):
				known.err = err
			}
			s.known[file.Name] = known
		}
		if known.text != nil {
			texts.files = append(texts.files, known.text)
		} else if known.err != nil {
			texts.unusable = append(texts.unusable, evidence.FailedSource(file.Name, evidence.TextLog, known.err))
		}
	}
	return texts, nil
}

func (s *textSource) hasChanged(ctx context.Context, file *logfile.File) (size int64, changed bool) {
	known, isKnown := s.known[file.Name]
	if !isKnown {
		return file.Size, true
	}
	size, ok := s.sizeOf(ctx, file)
	return size, ok && size != known.size
}

func (s *textSource) readFile(ctx context.Context, reader *sparklog.Reader, file *logfile.File) (*textLog, error) {
	text := &textLog{file: file}
	err := file.Read(&s.progress.Read, func(content io.Reader) (err error) {
		text.logs, text.source, err = reader.Read(ctx, file.Name, content)
		return err
	})
	return text, err
}

func refusal(file *logfile.File, err error) error {
	if suffix := path.Ext(file.Name); errors.Is(err, sparklog.ErrForeign) && (suffix == ".conf" || suffix == ".properties") {
		return fmt.Errorf("%s: it is no log; give configuration with --properties-file, beside a log", file.Name)
	}
	return fmt.Errorf("%s: %w", file.Name, err)
}

// rotation is what is added to a log's name as it is rotated: a date or a number, or "-active" for the newest.
var rotation = lazy.Regexp(`[-.]+\d{4}-\d\d-\d\d[\d-]*|-active|\.\d+$`)

// unrotatedName is the same for the files into which one log was rotated: stderr and stderr--2026-01-05--10-00.gz, or
// log4j-active.log and log4j-2026-01-05-10.log.gz.
func unrotatedName(name string) string {
	return path.Join(path.Dir(name), rotation().ReplaceAllString(strings.TrimSuffix(path.Base(name), ".gz"), ""))
}

// rotationOrder sorts the files of one log by their dates, and the one with no date last.
func rotationOrder(name string) string {
	return cmp.Or(strings.TrimLeft(rotation().FindString(strings.TrimSuffix(path.Base(name), ".gz")), "-."), "newest")
}

func addLogs(app *evidence.App, logs []*evidence.Log) {
	for _, log := range logs {
		app.Logs = append(app.Logs, log)
		app.Name = cmp.Or(app.Name, log.AppName)
		app.SparkVersion = cmp.Or(app.SparkVersion, log.SparkVersion)
	}
}
