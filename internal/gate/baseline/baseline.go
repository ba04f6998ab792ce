// Package baseline reads what a run is compared with: a baseline file, a JSON report or a log. It also words the file.
package baseline

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/storage/location"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

const (
	headSize = 16 << 10
	maxSize  = 256 << 20
)

var (
	startsFile = lazy.Regexp(`(?:^|[\r\n])[\s{]*"?` + marker + `"?\s*:`)
	// A tool such as jq may have sorted the report's keys.
	startsReport = lazy.Regexp(`^\s*\{\s*"(?:schema|application)"\s*:`)
)

var errTooLarge = fmt.Errorf("it is larger than the limit of %d MiB for a baseline file or a report", maxSize>>20)

// decoded takes the UTF-16 in which PowerShell saves a command's output.
func decoded(in io.Reader) io.Reader {
	return transform.NewReader(in, unicode.BOMOverride(encoding.Nop.NewDecoder()))
}

// LogReader returns the workload of a baseline that is a run's logs. The pipe is nil unless the name is that of a pipe
// whose start has been read already, and which cannot be opened again.
type LogReader func(pipe io.Reader) (*report.Workload, error)

// Read returns the workload of a baseline. What is neither a baseline file nor a report is left to fromLogs.
func Read(name string, fromLogs LogReader) (*report.Workload, error) {
	w, err := read(name, fromLogs)
	if err == nil {
		err = sanitize(w)
	}
	if err != nil {
		return nil, fmt.Errorf("--baseline %s: %s", name, strings.TrimPrefix(err.Error(), name+": "))
	}
	return w, nil
}

func read(name string, fromLogs LogReader) (*report.Workload, error) {
	info, err := os.Stat(name)
	_, isLocal := location.LocalPlace(name)
	switch {
	case name == "-":
		return nil, errors.New("standard input is for the run's own log; name a file or a pipe")
	case err == nil && !info.IsDir():
	case err == nil, strings.Contains(name, "://"), !isLocal, evidence.FindAppID(name) == name:
		return fromLogs(nil)
	case errors.Is(err, fs.ErrNotExist):
		return nil, errors.New("there is no such file; --update-baseline makes it")
	}
	opened, err := os.Open(name)
	if err != nil {
		return nil, location.Cause(err)
	}
	defer opened.Close()
	in := bufio.NewReaderSize(opened, headSize)
	raw, _ := in.Peek(headSize) // An error comes again with the next read.
	head, _ := io.ReadAll(decoded(bytes.NewReader(raw)))
	decode := decodeFile
	switch {
	case startsReport().Match(head):
		decode = decodeReport
	case startsFile().Match(head):
	case len(bytes.TrimSpace(head)) == 0:
		return nil, errors.New("it is empty; --update-baseline writes it")
	case !info.Mode().IsRegular():
		return fromLogs(in)
	default:
		return fromLogs(nil)
	}
	if info.Size() > maxSize {
		return nil, errTooLarge
	}
	text, err := io.ReadAll(io.LimitReader(decoded(in), maxSize+1))
	if err != nil {
		return nil, location.Cause(err)
	}
	if len(text) > maxSize {
		return nil, errTooLarge
	}
	return decode(text)
}

func decodeReport(text []byte) (*report.Workload, error) {
	var r struct {
		Schema   int
		Workload *report.Workload
	}
	switch err := json.Unmarshal(text, &r); {
	case err != nil:
		return nil, fmt.Errorf("the report is damaged: %w", err)
	case r.Schema > report.Schema:
		return nil, fmt.Errorf("it is a report of schema %d, and this release of gpudoctor reads %d", r.Schema, report.Schema)
	case r.Workload == nil:
		return nil, errors.New("this report has no workload: make it again with `gpudoctor check LOG --format json`, or give the log itself")
	}
	return r.Workload, nil
}

// sanitize refuses a workload that nothing can be compared with, and cleans the text that a report would show.
func sanitize(w *report.Workload) error {
	if len(w.Queries) == 0 {
		return errors.New("it has no SQL query to compare with")
	}
	if slices.ContainsFunc(w.Queries, func(q *report.QueryShape) bool {
		return q == nil || q.Repeats < 0 || q.Untimed > 1+q.Repeats || isDamaged(q.Times)
	}) {
		return errors.New("a query of it is damaged; --update-baseline writes it again")
	}
	if isDamaged(w.Times) {
		return errors.New("its times are damaged; --update-baseline writes it again")
	}
	w.SparkVersion = safetext.Clean(w.SparkVersion)
	w.PluginVersion = safetext.Clean(w.PluginVersion)
	w.Incomplete = safetext.Clean(w.Incomplete)
	for _, q := range w.Queries {
		q.Name = safetext.Printable(q.Name)
		for i, tag := range q.Tags {
			q.Tags[i] = safetext.Printable(tag)
		}
	}
	return nil
}

func isDamaged(t report.Times) bool {
	times := []evidence.Millis{t.Wall, t.TaskTime, t.Shared, t.OutsideSQL}
	times = slices.AppendSeq(times, maps.Values(t.WallParts))
	times = slices.AppendSeq(times, maps.Values(t.TaskParts))
	return slices.Min(times) < 0 || t.Untimed < 0 || t.Read != nil && min(t.Read.Rows, t.Read.Bytes) < 0
}

const (
	version = 1
	marker  = "gpudoctor_baseline"
	header  = "# Where each query's operators run. `gpudoctor check --update-baseline` writes this file.\n"
)

// file is what --update-baseline writes.
type file struct {
	Version         int `yaml:"gpudoctor_baseline"`
	report.Workload `yaml:",inline"`
}

// Encode returns the text of a baseline file: JSON if its name says so, and otherwise YAML. Only the times of a CPU run are
// ever compared, so no others are written.
func Encode(name string, w *report.Workload) ([]byte, error) {
	if w.Predicted || !w.IsCPURun() {
		w = w.Timeless()
	}
	text := bytes.NewBufferString(header)
	encoder := yaml.NewEncoder(text)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(file{version, *w}), encoder.Close()); err != nil || !strings.EqualFold(filepath.Ext(name), ".json") {
		return text.Bytes(), err
	}
	var fields map[string]any
	if err := yaml.Unmarshal(text.Bytes(), &fields); err != nil {
		return nil, err
	}
	asJSON, err := json.MarshalIndent(fields, "", "  ")
	return append(asJSON, '\n'), err
}

// DiffersOnlyInTimes reports whether a file has the same queries as a CPU run, with times of its own. No two runs have the
// same times, so such a file is better left as it is.
func DiffersOnlyInTimes(name string, w *report.Workload) bool {
	stored, err := Read(name, func(io.Reader) (*report.Workload, error) { return nil, fs.ErrInvalid })
	if err != nil || !stored.HasTimes() {
		return false
	}
	before, errBefore := Encode(name, stored.Timeless())
	now, errNow := Encode(name, w.Timeless())
	return errBefore == nil && errNow == nil && bytes.Equal(before, now)
}

// CheckReplaceable refuses a name under which a baseline cannot be written, or which is that of anything but a baseline
// file: --baseline also takes logs and reports, which may be the only copy.
func CheckReplaceable(name string) error {
	if _, isLocal := location.LocalPlace(name); !isLocal || strings.Contains(name, "://") || name == "-" {
		return fmt.Errorf("--update-baseline writes a local file, not %s", name)
	}
	existing, err := os.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Stat(filepath.Dir(name)); err != nil {
			return fmt.Errorf("cannot write %s: %w", name, location.Cause(err))
		}
		return nil
	} else if err != nil {
		return fmt.Errorf("%s: %w", name, location.Cause(err))
	}
	defer existing.Close()
	head, err := io.ReadAll(io.LimitReader(decoded(existing), headSize))
	if err != nil || len(bytes.TrimSpace(head)) > 0 && !startsFile().Match(head) {
		return fmt.Errorf("%s is not a baseline file, so --update-baseline leaves it alone: name another", name)
	}
	return nil
}

func decodeFile(text []byte) (*report.Workload, error) {
	// JSON has escapes that YAML lacks, and other tools write them: for a slash, and in pairs for an emoji.
	if fields := map[string]any{}; json.Unmarshal(text, &fields) == nil {
		text, _ = json.MarshalIndent(fields, "", "  ") // It was JSON.
	}
	var versioned struct {
		Version int `yaml:"gpudoctor_baseline"`
	}
	if yaml.Unmarshal(text, &versioned) == nil && versioned.Version != version {
		return nil, fmt.Errorf("it is a baseline of version %d, and this release of gpudoctor reads version %d", versioned.Version, version)
	}
	var f file
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&f); err != nil {
		cause := strings.TrimPrefix(err.Error(), "yaml: ")
		if wrongType, ok := errors.AsType[*yaml.TypeError](err); ok {
			cause, _, _ = strings.Cut(wrongType.Errors[0], " in type ")
		}
		return nil, fmt.Errorf("the baseline is damaged (%s); --update-baseline writes it again", cause)
	}
	return &f.Workload, nil
}
