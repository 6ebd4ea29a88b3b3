// Package gctune spares short work the garbage collections that would only slow it down.
package gctune

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// usual is Go's own setting: a collection comes when the heap has doubled.
const usual = 100

// StartLate puts the first collection off until the heap has 32 MB, eight times Go's default. Most runs end before
// that. Later collections come as usual, so a large run needs no more memory for it.
func StartLate() { postpone(800) }

// postponements counts the calls of postpone, so that only the last one is undone.
var postponements atomic.Uint64

// postpone lets the heap grow by percent before the next collection, and that one alone.
func postpone(percent int) {
	if os.Getenv("GOGC") != "" || frugal.Load() > 0 {
		return
	}
	this := postponements.Add(1)
	debug.SetGCPercent(percent)
	type garbage struct{ _ *int } // with a pointer, it has an allocation to itself
	runtime.AddCleanup(new(garbage), func(this uint64) {
		if frugal.Load() == 0 && postponements.Load() == this {
			debug.SetGCPercent(usual)
		}
	}, this)
}

// frugal counts the calls of Frugal that have not been undone.
var frugal atomic.Int32

// Frugal collects early until undo is called. It is for work that makes much garbage beside a small
// heap, as interpreted code does: a little more CPU then keeps the process some 10 MB smaller.
func Frugal() (undo func()) {
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	const early = 35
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

// OneCore holds a daemon to one core at a time. It makes one run at a time anyway, and
// waking further threads for the collector and for each timer costs a quiet run a twentieth.
func OneCore() {
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(1)
	}
}

// allocatedAtRest is how many bytes had been allocated, in all, when Rest last gave memory back.
var allocatedAtRest atomic.Uint64

// Rest gives memory back to the system before a long wait. That takes a whole collection,
// which costs a third of a quiet run, so it is left out until there is something to give.
func Rest() {
	const worthwhile = 4 << 20
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	allocated := sample[0].Value.Uint64()
	if allocated-allocatedAtRest.Load() < worthwhile {
		return
	}
	allocatedAtRest.Store(allocated)
	debug.FreeOSMemory()
	// With more than a small heap, Go would collect on its own just before the next time here.
	const small = 3 << 20
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	if live[0].Value.Uint64() > small {
		postpone(200)
	}
}

// Roomy is for a command that compiles a whole fleet, which leaves gigabytes of garbage and little else.
// It makes for few collections, and asks for the heap's next addresses to be backed by huge pages.
func Roomy() {
	if os.Getenv("GOGC") != "" {
		return
	}
	const percent, addresses = 400, 256 << 20
	debug.SetGCPercent(percent)
	// The block is never touched, so it takes no memory. Once it is collected, the heap grows into it.
	_ = unix.Madvise(make([]byte, addresses), unix.MADV_HUGEPAGE) // a kernel without them is only slower
	runtime.GC()
}
