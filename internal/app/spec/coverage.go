package spec

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/ruby"
)

// Coverage says which of a module's resources some example has looked at.
type Coverage struct {
	Total     int      `json:"total"`
	Touched   int      `json:"touched"`
	Percent   float64  `json:"percent"`
	Untouched []string `json:"untouched"`
}

// coverage gathers that from all workers.
type coverage struct {
	mu      sync.Mutex
	touched map[catalog.Ref]bool
	ignored map[catalog.Ref]bool
	asked   bool
	least   float64
	at      place // where the report was asked for
}

func newCoverage() *coverage {
	c := &coverage{touched: map[catalog.Ref]bool{}, ignored: map[catalog.Ref]bool{}}
	for _, always := range []string{"Stage[main]", "Class[Settings]", "Class[main]", "Node[default]"} {
		c.ignore(always)
	}
	return c
}

func (c *coverage) ignore(reference string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if ref, wellFormed := catalog.ParseRef(reference); wellFormed {
		c.ignored[ref] = true
	}
}

// noteCoverable is Native.note_coverable(catalog, name, reference), for the class or define under test.
// Only its module's resources count, and not the one that the example itself declares.
func (w *worker) noteCoverable(call *ruby.Call) ruby.Value {
	made, c := compiledOf(call), w.coverage
	module, _, _ := strings.Cut(call.Text(1), "::")
	if _, seen := made.coverable.LoadOrStore(call.Text(2), true); seen {
		return nil
	}
	c.ignore(call.Text(2))
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, r := range made.catalog.Resources {
		if _, known := c.touched[r.Ref]; !known && belongsTo(r, module) {
			c.touched[r.Ref] = false
		}
	}
	return nil
}

func belongsTo(r *catalog.Resource, module string) bool {
	if r.Type == "Class" {
		owner, _, _ := strings.Cut(r.Title, "::")
		return module == "" || strings.EqualFold(owner, module)
	}
	return module == "" || strings.Contains(r.At.File(), "/"+module+"/manifests/")
}

func (w *worker) cover(call *ruby.Call) ruby.Value {
	ref, c := compiledOf(call).catalog.Resources[call.Int(1)].Ref, w.coverage
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, counts := c.touched[ref]; counts {
		c.touched[ref] = true
	}
	return nil
}

func (w *worker) ignoreInCoverage(call *ruby.Call) ruby.Value {
	w.coverage.ignore(call.Text(0))
	return nil
}

func (w *worker) reportCoverage(call *ruby.Call) ruby.Value {
	c := w.coverage
	c.mu.Lock()
	defer c.mu.Unlock()
	c.asked, c.least = true, max(c.least, float64(call.Args[0].(ruby.Float)))
	c.at = place{w.relative(call.Pos().File()), int(call.Pos().Line)}
	return nil
}

// finish adds the coverage to a report, if the suite asked for it, and gives the example that judges it. The workers have ended.
func (c *coverage) finish(w *worker, report *Report) []*Example {
	if !c.asked {
		return nil
	}
	total := &Coverage{Percent: 100, Untouched: []string{}}
	for ref, touched := range c.touched {
		if c.ignored[ref] || w.ignoresByPattern(ref) {
			continue
		}
		total.Total++
		if touched {
			total.Touched++
		} else {
			total.Untouched = append(total.Untouched, ref.String())
		}
	}
	slices.Sort(total.Untouched)
	if total.Total > 0 {
		total.Percent = 100 * float64(total.Touched) / float64(total.Total)
	}
	report.Coverage = total

	text := fmt.Sprintf("must cover at least %g%% of resources", c.least)
	e := &Example{
		ID: "coverage[1:1]", Description: text, FullDescription: "Code coverage " + text, Groups: []string{"Code coverage"},
		Status: Passed, File: c.at.file, Line: c.at.line,
	}
	if total.Percent < c.least {
		e.Status = Failed
		e.Exception = &Exception{Class: "RSpec::Expectations::ExpectationNotMetError", Message: fmt.Sprintf("only %.2f%% are covered", total.Percent), Backtrace: []string{}}
	}
	return []*Example{e}
}

func (w *worker) ignoresByPattern(ref catalog.Ref) (ignored bool) {
	// A filter that fails leaves the resource in.
	_ = w.in.Protect(func() {
		ignored = ruby.Truthy(w.in.Send(w.constant("RSpec::Puppet::Coverage"), "ignores?", ruby.Str(ref.Type), ruby.Str(ref.Title)))
	})
	return ignored
}
