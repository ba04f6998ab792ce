package collect

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
)

func TestAFetchedLogIsCompleteOnlyIfWhole(t *testing.T) {
	const line = "26/01/05 10:00:00 INFO Executor: Finished task 0.0 in stage 0.0 (TID 0)\n"
	const limit = executorLogSize
	var stored string
	// As the real ones do, both servers put a header before the bytes.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "==== Bytes ====\n", stored[:min(len(stored), limit)])
	}))
	defer server.Close()
	c, err := newCollector(Request{})
	if err != nil {
		t.Fatal(err)
	}
	defer c.client.Close()
	for _, page := range []string{"/logPage/?appId=a&executorId=0&logType=stderr", "/node/containerlogs/container_1/spark"} {
		for lines, want := range map[int]evidence.SourceStatus{10: evidence.Complete, limit/len(line) + 1: evidence.Partial} {
			for _, size := range []int{limit, -limit} {
				stored = strings.Repeat(line, lines)
				if _, source, err := c.fetchLog(t.Context(), server.URL+page, "0", size); err != nil || source.Status != want {
					t.Errorf("%s, %d lines, size %d: got %+v (%v), want %s", page, lines, size, source, err, want)
				}
			}
		}
	}
}
