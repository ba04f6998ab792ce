// Package garbage keeps the collector close to a large heap. Go lets a heap double between two collections, which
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

// A tiny heap may double. A small one may grow to its limit at once, since each collection goes through all of it, and
// a larger one by a third. Near the peak it grows only by the allowance, where that may keep the process within a
// container of 256 MB.
const (
	tinyHeap  = 20 << 20
	smallHeap = 92 << 20
	largeHeap = 200 << 20
	allowance = 16 << 20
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
	case liveBytes < tinyHeap:
		return 100
	case liveBytes < largeHeap && isNearPeak.Load():
		room = allowance
	}
	room = max(room, smallHeap-min(liveBytes, smallHeap))
	return int(100 * room / liveBytes) //nolint:gosec // It is some hundred at most.
}
