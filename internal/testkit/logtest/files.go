// Package logtest gives tests their logs: the recordings of real Spark, and synthetic ones made to order.
package logtest

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpudoctor/gpudoctor/internal/app/pipeline"
	"github.com/gpudoctor/gpudoctor/internal/collect"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/storage/codec"
	"github.com/gpudoctor/gpudoctor/internal/storage/location"
)

// Root is the repository's top folder.
func Root() string {
	return root
}

// The root is found before a test can change folder. A source file's own path would be lost under -trimpath.
var root = findRoot()

func findRoot() string {
	dir, err := os.Getwd()
	if err != nil {
		panic(err)
	}
	for dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

// Recording returns the one path under testdata/eventlogs that matches the pattern.
func Recording(tb testing.TB, pattern string) string {
	tb.Helper()
	paths, err := filepath.Glob(filepath.Join(Root(), "testdata", "eventlogs", pattern))
	if err != nil || len(paths) != 1 {
		tb.Fatalf("%s matches %q (%v), want one recording", pattern, paths, err)
	}
	return paths[0]
}

// Bytes returns a file as it is stored.
func Bytes(tb testing.TB, path string) []byte {
	tb.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

// Text returns a file decompressed.
func Text(tb testing.TB, path string) string {
	tb.Helper()
	decoded, err := codec.NewReader(strings.NewReader(string(Bytes(tb, path))))
	if err != nil {
		tb.Fatal(err)
	}
	defer decoded.Close()
	text, err := io.ReadAll(decoded)
	if err != nil {
		tb.Fatalf("%s: %v", path, err)
	}
	return string(text)
}

// Folder writes files, by their paths, into a temporary folder.
func Folder(tb testing.TB, files map[string]string) string {
	tb.Helper()
	dir := tb.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			tb.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			tb.Fatal(err)
		}
	}
	return dir
}

// Request asks for logs that are held in memory, named a, b, c and so on.
func Request(logs ...string) collect.Request {
	var request collect.Request
	for i, log := range logs {
		open := func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(log)), nil }
		request.Files = append(request.Files, location.File{Name: string(rune('a' + i)), Named: true, Open: open})
	}
	return request
}

// Collect reads an application, or fails the test.
func Collect(tb testing.TB, request collect.Request) *evidence.App {
	tb.Helper()
	app, err := collect.Collect(tb.Context(), request)
	if err != nil {
		tb.Fatal(err)
	}
	return app
}

// Report reads and judges an application in full detail, or fails the test.
func Report(tb testing.TB, request collect.Request) *report.Report {
	tb.Helper()
	r, err := pipeline.Report(Collect(tb, request), pipeline.Options{Detail: true})
	if err != nil {
		tb.Fatal(err)
	}
	return r
}

// Check is Report for logs held in memory.
func Check(tb testing.TB, logs ...string) *report.Report {
	tb.Helper()
	return Report(tb, Request(logs...))
}

// CheckPath is Report for files and folders.
func CheckPath(tb testing.TB, targets ...string) *report.Report {
	tb.Helper()
	return Report(tb, collect.Request{Targets: targets})
}

// Findings returns those of a report's findings that have the code.
func Findings(r *report.Report, code string) []report.Finding {
	var found []report.Finding
	for _, f := range r.Findings {
		if f.Code == code {
			found = append(found, f)
		}
	}
	return found
}
