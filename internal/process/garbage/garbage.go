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

// A heap of under tinyHeap bytes may double. A larger one may grow to smallHeap at once, since each collection goes through
// all of it. Past that it may grow by allowance bytes between two, but by no less than leastPercent, so that they stay rare.
const (
	tinyHeap     = 20 << 20
	smallHeap    = 96 << 20
	allowance    = 20 << 20
	leastPercent = 10
	goPercent    = 100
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
	if liveBytes < tinyHeap {
		return goPercent
	}
	room := max(allowance, smallHeap-min(liveBytes, smallHeap))
	return int(max(100*room/liveBytes, leastPercent)) //nolint:gosec // It is some hundred at most.
}
