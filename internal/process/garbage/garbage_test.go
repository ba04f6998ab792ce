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
	for megabytes, percent := range map[int]uint64{150: 10, 300: 60} {
		large := make([]byte, megabytes<<20)
		awaitPercent(t, percent)
		runtime.KeepAlive(large)
	}
	awaitPercent(t, 100)
}
