package exposition

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strconv"
	"time"
)

// summary is the kind of metric whose samples are quantiles in rising order, then a sum and a count.
const summary = "summary"

// AddRuntime adds the go_* metrics, under the names that dashboards for Go programs expect.
func (p *Page) AddRuntime() {
	threads, _ := runtime.ThreadCreateProfile(nil)
	p.Gauge("go_info", "The Go release that built the program.", 1, "version", runtime.Version())
	p.Gauge("go_goroutines", "Goroutines alive.", float64(runtime.NumGoroutine()))
	p.Gauge("go_threads", "Threads started.", float64(threads))
	p.Gauge("go_sched_gomaxprocs_threads", "Threads that may run Go code at once.", setting("/sched/gomaxprocs:threads"))
	p.Gauge("go_gc_gogc_percent", "How far the heap may grow before a collection.", setting("/gc/gogc:percent"))
	p.Gauge("go_gc_gomemlimit_bytes", "The collector's soft limit on memory.", setting("/gc/gomemlimit:bytes"))
	p.addPauses()
	p.addMemory()
}

func setting(name string) float64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return float64(sample[0].Value.Uint64())
}

func (p *Page) addPauses() {
	const name, quarters = "go_gc_duration_seconds", 4
	stats := debug.GCStats{PauseQuantiles: make([]time.Duration, quarters+1)}
	debug.ReadGCStats(&stats)

	pauses := p.family(name, summary, "How long collections have stopped the program.")
	for i, pause := range stats.PauseQuantiles {
		quantile := strconv.FormatFloat(float64(i)/quarters, 'g', -1, 64)
		pauses.add(name, pause.Seconds(), "quantile", quantile)
	}
	pauses.add(name+"_sum", stats.PauseTotal.Seconds())
	pauses.add(name+"_count", float64(stats.NumGC))
}

func (p *Page) addMemory() {
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	gauge := func(name, help string, value uint64) { p.Gauge("go_memstats_"+name, help, float64(value)) }
	counter := func(name, help string, value uint64) { p.Counter("go_memstats_"+name, help, float64(value)) }

	counter("alloc_bytes_total", "Heap ever allocated.", m.TotalAlloc)
	counter("mallocs_total", "Objects ever allocated.", m.Mallocs)
	counter("frees_total", "Objects ever freed.", m.Frees)

	gauge("alloc_bytes", "Heap that objects take, garbage included.", m.Alloc)
	gauge("heap_alloc_bytes", "Heap that objects take, garbage included.", m.HeapAlloc)
	gauge("heap_objects", "Objects on the heap, garbage included.", m.HeapObjects)
	gauge("heap_inuse_bytes", "Heap in spans that hold an object.", m.HeapInuse)
	gauge("heap_idle_bytes", "Heap in spans that hold none.", m.HeapIdle)
	gauge("heap_released_bytes", "Idle heap that the system has back.", m.HeapReleased)
	gauge("next_gc_bytes", "The size of heap that brings the next collection.", m.NextGC)
	p.Gauge("go_memstats_last_gc_time_seconds", "When the last collection ended.", time.Duration(m.LastGC).Seconds())

	gauge("stack_inuse_bytes", "Memory in use for stacks.", m.StackInuse)
	gauge("mspan_inuse_bytes", "Memory in use to describe spans.", m.MSpanInuse)
	gauge("mcache_inuse_bytes", "Memory in use for allocators' caches.", m.MCacheInuse)

	gauge("sys_bytes", "Memory reserved, in all.", m.Sys)
	gauge("heap_sys_bytes", "Memory reserved for the heap.", m.HeapSys)
	gauge("stack_sys_bytes", "Memory reserved for stacks.", m.StackSys)
	gauge("mspan_sys_bytes", "Memory reserved to describe spans.", m.MSpanSys)
	gauge("mcache_sys_bytes", "Memory reserved for allocators' caches.", m.MCacheSys)
	gauge("buck_hash_sys_bytes", "Memory reserved for profiles.", m.BuckHashSys)
	gauge("gc_sys_bytes", "Memory reserved for the collector.", m.GCSys)
	gauge("other_sys_bytes", "Memory reserved for the rest of the runtime.", m.OtherSys)
}
