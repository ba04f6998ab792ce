package labtest_test

import (
	"context"
	"log"
	"os"
	"sync"
	"testing"

	lt "github.com/gpudoctor/gpudoctor/internal/testkit/logtest"
)

// buildProgram links gpudoctor once for all tests, as that takes seconds.
var buildProgram func() (string, error)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "gpudoctor-labtest-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir) //nolint:errcheck // It is temporary.
	buildProgram = sync.OnceValues(func() (string, error) { return lt.BuildProgram(context.Background(), dir) })
	m.Run()
}

func programPath(t *testing.T) string {
	t.Helper()
	program, err := buildProgram()
	lt.Must(t, err)
	return program
}
