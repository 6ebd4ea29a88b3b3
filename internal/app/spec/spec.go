// Package spec runs a module's or a control repo's rspec-puppet suite on the built-in interpreter.
//
// RSpec and rspec-puppet's side of it are Ruby, in the folder ruby/. Go finds the files and the
// fixtures, compiles, keeps each distinct catalog, and writes the reports.
//
// Each worker has an interpreter of its own, and loads the whole suite into it, as one RSpec process
// would. The workers then take turns at the groups. A compile's Ruby runs on its worker's interpreter,
// so that it meets the example's stubs. Whatever pullet refuses makes an example NotRun, never Passed.
package spec

import (
	"context"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"example.com/pullet/internal/app/preview/fleet"
)

// Options say what to run.
type Options struct {
	// Targets are folders, files, FILE:LINE or FILE[ID]. None is the suite of the working folder.
	Targets []string
	// Descriptions keeps the examples whose full description has one of these texts.
	Descriptions []string
	// Tags are NAME or NAME:VALUE, with ~ in front to leave out.
	Tags []string
	// FailFast stops after so many failures, if it is not zero.
	FailFast int
	// Jobs is the most workers. Zero is one for each core.
	Jobs      int
	Workspace *fleet.Workspace
	// Print receives what the suite writes, and Each every example as it ends, in order. Neither is called concurrently.
	Print func(text string)
	Each  func(*Example)
}

// Status is how an example ended.
type Status string

// The statuses. All but NotRun are RSpec's.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Pending Status = "pending"
	NotRun  Status = "not_run"
)

// Example is the outcome of one example, with the fields of RSpec's JSON.
type Example struct {
	ID              string     `json:"id"`
	Description     string     `json:"description"`
	FullDescription string     `json:"full_description"`
	Status          Status     `json:"status"`
	File            string     `json:"file_path"`
	Line            int        `json:"line_number"`
	Seconds         float64    `json:"run_time"`
	PendingMessage  *string    `json:"pending_message"`
	Reason          string     `json:"reason,omitempty"` // why it was not run, with the position
	Exception       *Exception `json:"exception,omitempty"`

	Groups []string `json:"-"` // their descriptions, the outermost first
	places []place  // of its groups, and its own
}

type place struct {
	file string
	line int
}

// Exception is what made an example fail.
type Exception struct {
	Class     string   `json:"class"`
	Message   string   `json:"message"`
	Backtrace []string `json:"backtrace"`
}

// Report is a whole run.
type Report struct {
	Examples []*Example
	// Errors happened outside any example, as when a file does not load.
	Errors []string
	// LeftOut names the systems that on_supported_os had no facts for.
	LeftOut  []string
	MadeUp   bool // their facts were pullet's own, not FacterDB's
	Coverage *Coverage
	Compiles int
	Seconds  float64
}

// Count says how many examples ended in one way.
func (r *Report) Count(status Status) (n int) {
	for _, e := range r.Examples {
		if e.Status == status {
			n++
		}
	}
	return n
}

// Run runs a suite. Its error is for one that could not be started.
func Run(ctx context.Context, o Options) (*Report, error) {
	started := time.Now()
	s, err := openSuite(ctx, o)
	if err != nil {
		return nil, err
	}
	first, err := newWorker(ctx, s, true)
	if err != nil {
		return nil, err
	}
	defer first.close()

	report := &Report{}
	listed, unread := first.load(report)
	// As in RSpec, nothing runs if a file is broken: its shared examples and helpers would be missing.
	if report.Errors == nil {
		report.Errors = first.runHooks("before")
	}
	if report.Errors == nil {
		s.runAll(ctx, first, listed, report)
		report.Errors = append(report.Errors, first.runHooks("after")...)
	}
	for _, e := range slices.Concat(unread, s.coverage.finish(first, report)) {
		report.Examples = append(report.Examples, e)
		o.Each(e)
	}
	report.LeftOut, report.MadeUp = s.facts.leftOut(), s.facts.madeUp
	report.Compiles, report.Seconds = int(s.catalogs.compiles.Load()), time.Since(started).Seconds()
	return report, ctx.Err()
}

// queue hands out examples a group at a time, and puts their outcomes back in order.
type queue struct {
	listed  []*Example
	batches [][]int // numbers in listed
	taken   atomic.Int64

	mu       sync.Mutex
	ended    map[int]bool
	order    []int // the numbers that are yet to be reported
	failures int
}

func (s *suite) runAll(ctx context.Context, first *worker, listed []*Example, report *Report) {
	q := &queue{listed: listed, ended: map[int]bool{}, order: s.choose(listed)}
	for i, number := range q.order {
		if i == 0 || groupOf(listed[number]) != groupOf(listed[q.order[i-1]]) {
			q.batches = append(q.batches, nil)
		}
		q.batches[len(q.batches)-1] = append(q.batches[len(q.batches)-1], number)
	}

	var workers sync.WaitGroup
	for range s.extraWorkers(len(q.batches)) {
		workers.Go(func() {
			w, err := newWorker(ctx, s, false)
			if err != nil {
				return // the first one met no such error, and does the work
			}
			defer w.close()
			// A suite that defines other examples each time it is loaded cannot be shared out.
			own, _ := w.load(&Report{})
			if slices.EqualFunc(own, listed, func(a, b *Example) bool { return a.ID == b.ID }) && w.runHooks("before") == nil {
				s.work(ctx, w, q, report)
			}
		})
	}
	s.work(ctx, first, q, report)
	workers.Wait()

	// After a stop there are gaps, which held back those behind them.
	for _, number := range q.order {
		if q.ended[number] {
			s.tell(listed[number], report)
		}
	}
}

// extraWorkers leaves cores idle for a small suite, since each worker has to load it all.
func (s *suite) extraWorkers(batches int) int {
	const batchesEach = 25
	most := s.Jobs
	if most <= 0 {
		most = runtime.GOMAXPROCS(0)
	}
	return min(most-1, batches/batchesEach)
}

func (s *suite) work(ctx context.Context, w *worker, q *queue, report *Report) {
	for next := int(q.taken.Add(1)) - 1; next < len(q.batches); next = int(q.taken.Add(1)) - 1 {
		for _, number := range q.batches[next] {
			if ctx.Err() != nil || q.hasFailed(s.FailFast) {
				break
			}
			w.run(number, q.listed[number])
			q.end(number, func(e *Example) { s.tell(e, report) })
		}
	}
	late := w.leaveGroups()
	q.mu.Lock()
	defer q.mu.Unlock()
	report.Errors = append(report.Errors, late...)
}

func (s *suite) tell(e *Example, report *Report) {
	s.output.Lock()
	defer s.output.Unlock()
	report.Examples = append(report.Examples, e)
	s.Each(e)
}

func (q *queue) hasFailed(times int) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return times > 0 && q.failures >= times
}

func (q *queue) end(number int, tell func(*Example)) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.ended[number] = true
	if q.listed[number].Status == Failed {
		q.failures++
	}
	for len(q.order) > 0 && q.ended[q.order[0]] {
		tell(q.listed[q.order[0]])
		q.order = q.order[1:]
	}
}

func groupOf(e *Example) string { return e.ID[:max(strings.LastIndex(e.ID, ":"), 0)] }

// choose gives the numbers of the examples that the command line asks for.
func (s *suite) choose(listed []*Example) (numbers []int) {
	var quoted []string
	for _, text := range s.Descriptions {
		quoted = append(quoted, regexp.QuoteMeta(strings.ToValidUTF8(text, "")))
	}
	described := regexp.MustCompile(strings.Join(quoted, "|"))
	starts := s.startsOfTargets(listed)
	for number, e := range listed {
		if described.MatchString(e.FullDescription) && s.isTargeted(e, starts) {
			numbers = append(numbers, number)
		}
	}
	return numbers
}
