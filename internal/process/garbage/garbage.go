// Package garbage keeps the collector close to a large heap. Go lets a heap double between two collections, which
// suits a small one. The evidence of a long log all stays, so that would double what the user has to have free.
package garbage

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// A tiny heap may double. A small one may grow to its limit at once, since each collection goes through all of it. From
// there it grows by the allowance, for as long as that can keep the process within a container of 256 MB. Past that,
// collections are kept rare, so that their time stays in proportion.
const (
	tinyHeap  = 20 << 20
	smallHeap = 96 << 20
	largeHeap = 200 << 20
	allowance = 16 << 20
)

// Limit has the pace of collection follow the heap from now on, unless the user has set GOGC.
var Limit = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" {
		afterNextCollection()
	}
})

func afterNextCollection() {
	runtime.AddCleanup(new(*byte), func(struct{}) {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		debug.SetGCPercent(percentFor(live[0].Value.Uint64()))
		afterNextCollection()
	}, struct{}{})
}

func percentFor(liveBytes uint64) int {
	switch {
	case liveBytes < tinyHeap:
		return 100
	case liveBytes > largeHeap:
		return 60
	}
	room := max(allowance, smallHeap-min(liveBytes, smallHeap))
	return int(100 * room / liveBytes) //nolint:gosec // It is some hundred at most.
}
