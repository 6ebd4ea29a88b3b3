//go:build lab

package web

import (
	"flag"
	"path/filepath"
	"strconv"
	"testing"

	"example.com/pullet/internal/browsertest"
)

var screenshots = flag.String("screenshots", "", "save pictures of a large fleet in `DIR`")

func TestAThousandHosts(t *testing.T) {
	s := serveFleet(t, 1000, Options{})
	b := browsertest.Start(t)
	b.Open(s.URL())
	b.Shows("of 1,000 hosts need attention")
	// Each host costs a tile and a name to find it by; only the first rows of the table are drawn.
	if nodes, _ := strconv.Atoi(b.Eval(`document.querySelectorAll("*").length`)); nodes == 0 || nodes > 4000 {
		t.Errorf("the page has %d elements", nodes)
	}
	if *screenshots != "" {
		b.Screenshot(filepath.Join(*screenshots, "thousand-light.png"))
		b.Screen(390, 1100, "dark")
		b.Screenshot(filepath.Join(*screenshots, "thousand-phone.png"))
	}
	b.Click("button", "Show more")
	b.Await(`document.querySelectorAll("tbody tr").length === 500`)
	b.Eval(`document.querySelector(".filter").focus()`)
	b.Type("web999.")
	b.Shows("1 of 1,000 hosts", "web999.dc0.example.test")
}

// BenchmarkThousandHosts times the page from a blank tab until the fleet has been drawn.
func BenchmarkThousandHosts(b *testing.B) {
	s := serveFleet(b, 1000, Options{})
	browser := browsertest.Start(b)
	var cpu float64
	for b.Loop() {
		browser.Open("about:blank")
		browser.Await(`!document.querySelector("tbody tr")`)
		browser.Call("Performance.disable", nil, nil)
		browser.Call("Performance.enable", map[string]any{"timeDomain": "threadTicks"}, nil)
		browser.Open(s.URL())
		browser.Await(`document.querySelector("tbody tr") && await new Promise(requestAnimationFrame)`)
		var spent struct {
			Metrics []struct {
				Name  string
				Value float64
			}
		}
		browser.Call("Performance.getMetrics", nil, &spent)
		for _, metric := range spent.Metrics {
			if metric.Name == "TaskDuration" {
				cpu += metric.Value
			}
		}
	}
	b.ReportMetric(1000*cpu/float64(b.N), "page-cpu-ms/op")
}
