package logtest

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

var update = flag.Bool("update", false, "write the golden files, the schemas and docs/reference/checks.md again")

// Golden compares got with a golden file. With -update it writes the file instead.
func Golden(tb testing.TB, path, got string) {
	tb.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			tb.Fatal(err)
		}
	}
	if diff := cmp.Diff(string(Bytes(tb, path)), got); diff != "" {
		tb.Errorf("%s is stale; this package's `go test -update` writes it again:\n%s", path, diff)
	}
}

// Getenv lets a Conf stand in for the environment.
func (c Conf) Getenv(name string) string { return c[name] }

// Must ends the test on an error.
func Must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Contains fails the test unless the text has every one of the parts.
func Contains(tb testing.TB, text string, parts ...string) {
	tb.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			tb.Errorf("want %q in:\n%s", part, text)
		}
	}
}

// Lacks fails the test if the text has any of the parts.
func Lacks(tb testing.TB, text string, parts ...string) {
	tb.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			tb.Errorf("want no %q in:\n%s", part, text)
		}
	}
}

// BuildProgram builds gpudoctor into a folder, and returns its path.
func BuildProgram(ctx context.Context, dir string) (string, error) {
	program := filepath.Join(dir, "gpudoctor")
	build := exec.CommandContext(ctx, "go", "build", "-o", program, "./cmd/gpudoctor")
	build.Dir = Root()
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w: %s", err, out)
	}
	return program, nil
}

// SchemaPath returns the path of a published JSON Schema.
func SchemaPath(name string) string { return filepath.Join(Root(), "schema", name+".schema.json") }

// Schema returns a function that validates JSON against a published schema.
func Schema(tb testing.TB, name string) func(document string) error {
	tb.Helper()
	schema, err := jsonschema.NewCompiler().Compile(SchemaPath(name))
	if err != nil {
		tb.Fatal(err)
	}
	return func(document string) error {
		value, err := jsonschema.UnmarshalJSON(strings.NewReader(document))
		if err != nil {
			return err
		}
		return schema.Validate(value)
	}
}
