// Package memlimit stops a piece of work that takes too much memory, before the kernel or
// Go's runtime ends the whole process for it. The work must heed its context.
package memlimit

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"
)

const (
	// Most is what one piece of work may hold on a host that can spare it.
	Most = 1 << 30
	// least is allowed on any host. Below it nothing is asked of the kernel, so small work costs only a timer.
	least = 64 << 20

	period = 10 * time.Millisecond
)

// Error is the cause of a context that Watch has ended.
type Error struct{ Limit uint64 }

func (e *Error) Error() string {
	return fmt.Sprintf("it holds more than the limit of %d MiB of memory", e.Limit>>20)
}

// watching counts the work in progress. All of it shares one heap, and so one allowance.
var watching atomic.Uint64

type watch struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	before uint64 // what the process held already
	spare  uint64 // what the host can give; 0 until that matters
}

// Watch gives a context that ends with an *Error when the process has grown by more than Most,
// or by more than half of what the host or its cgroup allows. The caller must call stop.
func Watch(ctx context.Context) (_ context.Context, stop func()) {
	w := &watch{before: read("/gc/heap/live:bytes")}
	w.ctx, w.cancel = context.WithCancelCause(ctx)
	watching.Add(1)
	first := time.AfterFunc(period, w.check)
	return w.ctx, func() {
		first.Stop() // most work ends before it, and need not wake a thread afterwards
		watching.Add(^uint64(0))
		w.cancel(nil)
	}
}

func (w *watch) check() {
	if w.ctx.Err() != nil {
		return
	}
	if limit, exceeded := w.exceeded(); exceeded {
		w.cancel(&Error{limit})
		// What the work held must not count as the starting point of the next, nor stay resident.
		time.AfterFunc(time.Second, debug.FreeOSMemory)
		return
	}
	time.AfterFunc(period, w.check)
}

func (w *watch) exceeded() (limit uint64, exceeded bool) {
	used := w.growth("/memory/classes/heap/objects:bytes")
	if used <= least {
		return 0, false
	}
	if w.spare == 0 {
		w.spare = max(least, allowed(used)/2)
	}
	limit = min(Most*max(1, watching.Load()), w.spare)
	// Garbage is in that figure. The margin keeps work that is near the limit from being collected at every check.
	if used <= limit+limit/8 {
		return limit, false
	}
	runtime.GC()
	return limit, w.growth("/gc/heap/live:bytes") > limit
}

func (w *watch) growth(heap string) uint64 {
	now := read(heap) + read("/memory/classes/heap/stacks:bytes")
	return now - min(now, w.before)
}

func read(metric string) uint64 {
	sample := []metrics.Sample{{Name: metric}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
