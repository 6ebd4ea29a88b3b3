// Package gctune spares short work the garbage collections that would only slow it down.
package gctune

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
)

// StartLate puts the first collection off until the heap has 16 MB, four times Go's default. Most runs end before
// that. Later collections come as usual, so a large run needs no more memory for it.
func StartLate() {
	if os.Getenv("GOGC") != "" {
		return
	}
	const late = 400
	usual := debug.SetGCPercent(late)
	type garbage struct{ _ *int } // with a pointer, it has an allocation to itself
	runtime.AddCleanup(new(garbage), func(percent int) {
		if frugal.Load() == 0 {
			debug.SetGCPercent(percent)
		}
	}, usual)
}

// frugal counts the calls of Frugal that have not been undone.
var frugal atomic.Int32

// Frugal collects early until undo is called. It is for work that makes much garbage beside a small
// heap, as interpreted code does: a little more CPU then keeps the process some 10 MB smaller.
func Frugal() (undo func()) {
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	const early, usual = 35, 100
	frugal.Add(1)
	debug.SetGCPercent(early)
	return func() {
		if frugal.Add(-1) == 0 {
			debug.SetGCPercent(usual)
		}
	}
}

// FavourSpeed lets the heap grow to three times what is live, for work on a developer's machine that makes much garbage.
func FavourSpeed() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(200)
	}
}

// allocatedAtRest is how many bytes had been allocated, in all, when Rest last gave memory back.
var allocatedAtRest atomic.Uint64

// Rest gives memory back to the system before a long wait. That takes a whole collection,
// which costs as much as a quiet run, so it is left out until there is something to give.
func Rest() {
	const worthwhile = 4 << 20
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	allocated := sample[0].Value.Uint64()
	if allocated-allocatedAtRest.Load() >= worthwhile {
		allocatedAtRest.Store(allocated)
		debug.FreeOSMemory()
	}
}
