package exposition

import (
	"math"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"pgregory.net/rapid"
)

// clientText gives what Prometheus's own client serves for these collectors.
func clientText(t rapid.TB, from ...prometheus.Collector) string {
	registry := prometheus.NewRegistry()
	registry.MustRegister(from...)
	families, err := registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	for _, f := range families {
		if _, err := expfmt.MetricFamilyToText(&text, f); err != nil {
			t.Fatal(err)
		}
	}
	return text.String()
}

func parse(t rapid.TB, text string) map[string]*dto.MetricFamily {
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(text))
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return families
}

func TestAPageIsWhatTheClientWrites(t *testing.T) {
	awkward := rapid.StringOf(rapid.SampledFrom([]rune("ab é\"\\\n\r{},=#")))
	rapid.Check(t, func(t *rapid.T) {
		help := "About " + awkward.Draw(t, "help")
		zone, host := awkward.Draw(t, "zone"), awkward.Draw(t, "host")
		value := rapid.SampledFrom([]float64{0, 1, -1, 0.25, 1e6, 1798703115, 1e21, 1e-7, math.Inf(1), math.Inf(-1), math.NaN()}).Draw(t, "value")

		var page Page
		page.Counter("runs_total", help, 2, "state", "stale")
		page.Gauge("info", help, value, "zone", zone, "host", host)
		page.Counter("runs_total", help, 1, "state", "ok")
		page.Gauge("bare", help, value)

		runs := prometheus.NewDesc("runs_total", help, []string{"state"}, nil)
		info := prometheus.NewDesc("info", help, []string{"zone", "host"}, nil)
		want := clientText(t, prometheus.CollectorFunc(func(metrics chan<- prometheus.Metric) {
			metrics <- prometheus.MustNewConstMetric(runs, prometheus.CounterValue, 2, "stale")
			metrics <- prometheus.MustNewConstMetric(info, prometheus.GaugeValue, value, zone, host)
			metrics <- prometheus.MustNewConstMetric(runs, prometheus.CounterValue, 1, "ok")
			metrics <- prometheus.MustNewConstMetric(prometheus.NewDesc("bare", help, nil, nil), prometheus.GaugeValue, value)
		}))
		if got := page.String(); got != want {
			t.Errorf("got:\n%s\nwant:\n%s", got, want)
		}
	})
}

func TestALabelThatIsNotUTF8LeavesThePageReadable(t *testing.T) {
	var page Page
	page.Gauge("info", "A branch.", 1, "environment", "caf\xe9")
	got := parse(t, page.String())["info"].GetMetric()[0].GetLabel()[0].GetValue()
	if got != "caf\uFFFD" {
		t.Errorf("got %q", got)
	}
}

// figures gives every number of a metric that has one sample.
func figures(f *dto.MetricFamily) []float64 {
	m := f.GetMetric()[0]
	all := []float64{m.GetGauge().GetValue(), m.GetCounter().GetValue(), m.GetSummary().GetSampleSum(), float64(m.GetSummary().GetSampleCount())}
	for _, q := range m.GetSummary().GetQuantile() {
		all = append(all, q.GetQuantile(), q.GetValue())
	}
	return all
}

func TestTheProgramsOwnMetricsAreTheClients(t *testing.T) {
	// With the collector still, most figures only grow, so ours must lie between two of the client's readings.
	runtime.GC()
	defer debug.SetGCPercent(debug.SetGCPercent(1 << 20))
	client := []prometheus.Collector{collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{})}
	// These go up and down as the client works, by this much at most.
	slack := map[string]float64{
		"go_goroutines": 8, "go_threads": 1, "process_open_fds": 2, "process_resident_memory_bytes": 2 << 20,
		"go_memstats_heap_idle_bytes": 4 << 20, "go_memstats_heap_released_bytes": 4 << 20, "go_memstats_heap_sys_bytes": 1 << 20,
		"go_memstats_stack_inuse_bytes": 1 << 20, "go_memstats_stack_sys_bytes": 1 << 20, "go_memstats_other_sys_bytes": 1 << 19,
		"go_memstats_mspan_inuse_bytes": 4 << 10, "go_memstats_last_gc_time_seconds": 0.001,
	}

	var page Page
	first := clientText(t, client...)
	page.AddRuntime()
	page.AddProcess()
	last := clientText(t, client...)

	before, ours, after := parse(t, first), parse(t, page.String()), parse(t, last)
	if len(ours) != len(before) {
		t.Errorf("the page has %d metrics, and the client %d", len(ours), len(before))
	}
	for name, want := range before {
		got := ours[name]
		if got == nil || got.GetType() != want.GetType() || len(figures(got)) != len(figures(want)) {
			t.Errorf("got %v, want one like %v", got, want)
			continue
		}
		for i, value := range figures(got) {
			a, b := figures(want)[i], figures(after[name])[i]
			if value < min(a, b)-slack[name] || value > max(a, b)+slack[name] {
				t.Errorf("%s is %v, where the client read %v and then %v", name, value, a, b)
			}
		}
	}
	if line := `go_info{version="` + runtime.Version() + `"} 1`; !strings.Contains(page.String(), line) {
		t.Errorf("the page lacks %s", line)
	}
}
