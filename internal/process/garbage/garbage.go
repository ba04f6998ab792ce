// Package garbage keeps the collector close to a heap of middle size. Go lets a heap double between two collections, which
// suits a small one. The evidence of a long log all stays, so that would double what the user has to have free.
package garbage

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
)

// A small heap may grow to its limit at once, since each collection goes through all of it. A larger one grows by a
// third, and near the peak by the allowance, which may keep the process within a container of 256 MB. A tiny heap needs
// no such care, and for a large one it would cost ever more time, so those two keep Go's own pace.
const (
	tinyHeap  = 20 << 20
	smallHeap = 80 << 20
	largeHeap = 200 << 20
	allowance = 12 << 20
)

var isLimited, isNearPeak atomic.Bool

// Limit has the pace of collection follow the heap from now on, unless the user has set GOGC.
var Limit = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" {
		isLimited.Store(true)
		afterNextCollection()
	}
})

// NearPeak says that the evidence is all there. What is then made of it adds about half.
func NearPeak() {
	isNearPeak.Store(true)
	if isLimited.Load() {
		setPace()
	}
}

func afterNextCollection() {
	runtime.AddCleanup(new(*byte), func(struct{}) {
		setPace()
		afterNextCollection()
	}, struct{}{})
}

func setPace() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(percentFor(live[0].Value.Uint64()))
}

func percentFor(liveBytes uint64) int {
	room := liveBytes / 3
	switch {
	case liveBytes < tinyHeap, liveBytes > largeHeap:
		return 100
	case isNearPeak.Load():
		room = allowance
	}
	room = max(room, smallHeap-min(liveBytes, smallHeap))
	return int(100 * room / liveBytes) //nolint:gosec // It is some hundred at most.
}
