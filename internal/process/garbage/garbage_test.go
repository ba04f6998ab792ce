package garbage_test

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/process/garbage"
)

func awaitPercent(t *testing.T, want uint64) {
	t.Helper()
	percent := []metrics.Sample{{Name: "/gc/gogc:percent"}}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		runtime.GC()
		metrics.Read(percent)
		if percent[0].Value.Uint64() == want {
			return
		}
	}
	t.Fatalf("got GOGC=%d, want %d", percent[0].Value.Uint64(), want)
}

func TestThePaceFollowsTheHeap(t *testing.T) {
	t.Setenv("GOGC", "")
	garbage.Limit()
	large := make([]byte, 160<<20)
	awaitPercent(t, 33)
	garbage.NearPeak()
	awaitPercent(t, 7)
	larger := make([]byte, 100<<20)
	awaitPercent(t, 100)
	runtime.KeepAlive(large)
	runtime.KeepAlive(larger)
}
