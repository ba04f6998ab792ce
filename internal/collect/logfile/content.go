package logfile

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/eventlog"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/gpu/sample"
	"github.com/gpudoctor/gpudoctor/internal/storage/location"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// Content is what a file would be read as, if it lay in a folder of logs.
type Content string

// The kinds of content, as a sentence names them.
const (
	NoEvidence       Content = ""
	EventLogContent  Content = "an event log"
	RecordingContent Content = "a recording of GPU samples"
	ArchiveContent   Content = "an archive"
	TextLogContent   Content = "a text log"
)

// HeadSize is how much of a file's content decides its kind. It is more than an environment event, in which a log
// that has lost its head can start.
const HeadSize = 256 << 10

// ErrEmpty is for a file with no text.
var ErrEmpty = errors.New("it is empty")

var (
	errBinary    = errors.New("it is not a Spark log: its content is binary, in none of the codecs lz4, lzf, snappy, zstd and gzip as Spark writes them")
	errOwnReport = errors.New("it is a report of gpudoctor's, not a Spark log")
	errTar       = errors.New("it is a tar archive: name it, if it is plain or gzipped, or else unpack it")
	errRewritten = errors.New("it is an event log that a tool has rewritten as one JSON array; `jq -c '.[]'` gives Spark's one event a line again")

	notALog = lazy.Regexp(`(?i)\.(?:py|ipynb|scala|java|sql|sh|go|jar|class|md|html?|xml|ya?ml|conf|properties|csv|parquet|orc|avro|pdf|png|zip|tar|tgz)$`)
	// As one pattern, these two would take a hundred times as long.
	ownJSON    = lazy.Regexp(`^\{\s*"schema": ?\d`)
	ownText    = lazy.Regexp(`\n  [✓✗?] scheduled `)
	eventArray = lazy.Regexp(`^\s*\[\s*\{(?s:.*?)"Event"\s*:\s*"(?:SparkListener|DBCEvent)`)
)

// IsNamedLikeNoLog is true of code, data and documents. They can quote log lines, so in a folder they are passed over.
func IsNamedLikeNoLog(name string) bool { return notALog().MatchString(name) }

// IsStatusFile is true of the empty file whose name says whether a rolled log is still being written.
func IsStatusFile(name string) bool { return strings.HasPrefix(path.Base(name), "appstatus_") }

// MayGrow reports whether a file's name makes it an event log that Spark may still write to.
func MayGrow(file location.File) bool {
	if file.Place == nil {
		return false
	}
	inProgress := strings.HasSuffix(file.Name, evidence.InProgress) && !IsStatusFile(file.Name)
	return inProgress || eventlog.PartOf(file.Name).Number > 0
}

// IsInnerArchive is true of an archive among other files that is worth a look. A tar in a folder is more likely data or
// an environment, and has to be unpacked whole to see.
func IsInnerArchive(file location.File) bool {
	if file.Named || !location.IsNamedLikeArchive(file.Name) {
		return false
	}
	return file.Place == nil || strings.EqualFold(path.Ext(file.Name), ".zip")
}

// whyNoTextLog is nil for the start of a file that may be a driver's or an executor's log.
func whyNoTextLog(head []byte) error {
	switch {
	case len(bytes.TrimSpace(head)) == 0:
		return ErrEmpty
	case bytes.IndexByte(head[:min(len(head), 1024)], 0) >= 0:
		return errBinary
	case ownJSON().Match(head), ownText().Match(head):
		return errOwnReport
	}
	return nil
}

// ContentOf looks at the start of a plain file of this host.
func ContentOf(name string) Content {
	return contentOf(location.File{Name: filepath.ToSlash(name), Open: func() (io.ReadCloser, error) { return os.Open(name) }})
}

func contentOf(file location.File) Content {
	if location.IsNamedLikeArchive(file.Name) {
		return ArchiveContent
	}
	if IsNamedLikeNoLog(file.Name) {
		return NoEvidence
	}
	head, err := (&File{File: file}).Head()
	switch {
	case errors.Is(err, ErrEmpty):
		return NoEvidence
	case eventlog.Recognize(head), eventArray().Match(head), eventlog.PartOf(file.Name).Rolled:
		return EventLogContent
	case sample.Recognize(head):
		return RecordingContent
	case err == nil && whyNoTextLog(head) == nil:
		return TextLogContent
	}
	return NoEvidence
}
