package applier

import (
	"cmp"
	"strings"
	"time"

	"example.com/pullet/applier/internal/host"
)

// ReportVersion is the format of a Report.
const ReportVersion = 1

// Report is what one transaction did. It holds no secret, and no checksum of one.
type Report struct {
	Version int       `json:"version"`
	Noop    bool      `json:"noop"`
	Started time.Time `json:"started"`
	Seconds float64   `json:"seconds"`
	// ExitCode is Puppet's detailed one: 2 for changes plus 4 for failures, or 1 with an Error.
	ExitCode int `json:"exit_code"`
	// Error is why the run ended early, if it did. It has been logged.
	Error string `json:"error,omitempty"`
	// Interrupted says that the run was cancelled before it reached every resource.
	Interrupted bool `json:"interrupted,omitempty"`
	// FailedToGenerate says that a purge, recursion or concat could not work out what to do.
	// As in Puppet, that is logged as an error but leaves the exit code alone.
	FailedToGenerate bool   `json:"failed_to_generate,omitempty"`
	Counts           Counts `json:"counts"`
	// Resources lists, in order, those that have events, wait, or were skipped for a failed dependency.
	Resources []ResourceReport `json:"resources,omitempty"`
	// Timings gives the seconds spent on each type.
	Timings map[string]float64 `json:"timings,omitempty"`
	// Owed lists the refreshes that the journal holds for the next run.
	Owed []string `json:"owed_refreshes,omitempty"`
	// Waiting lists the resources that the Gate held back. With any, the host does not match its catalog yet.
	Waiting []Wait `json:"waiting,omitempty"`
	// Partial says that only a part of the catalog was applied, so this says nothing of the rest.
	Partial bool `json:"partial,omitempty"`
}

// Counts are of resources, leaving out classes, stages and defined types.
type Counts struct {
	Total     int `json:"total"`
	Changed   int `json:"changed"`
	Failed    int `json:"failed"`
	Skipped   int `json:"skipped"`
	Refreshed int `json:"refreshed"`
	Pending   int `json:"pending"` // held back by noop
}

// ResourceReport is what happened to one resource.
type ResourceReport struct {
	Resource  string  `json:"resource"` // File[/etc/motd]
	Path      string  `json:"path"`     // /Stage[main]/Base/File[/etc/motd]
	File      string  `json:"file,omitempty"`
	Line      int     `json:"line,omitempty"`
	Exporter  string  `json:"exporter,omitempty"`
	Seconds   float64 `json:"seconds"`
	Changed   bool    `json:"changed,omitempty"`
	Failed    bool    `json:"failed,omitempty"`
	Skipped   bool    `json:"skipped,omitempty"`
	Refreshed bool    `json:"refreshed,omitempty"`
	// Waiting says why it was left for a later run: the Gate held back it, or something that it depends on.
	Waiting string `json:"waiting,omitempty"`
	// Files lists the paths that it writes into, where its type knows them.
	Files  []string `json:"files,omitempty"`
	Events []Event  `json:"events,omitempty"`
}

// Status is the outcome of an Event.
type Status string

// The outcomes, in Puppet's words.
const (
	StatusSuccess Status = "success"
	StatusFailure Status = "failure"
	StatusNoop    Status = "noop"
	StatusAudit   Status = "audit"
)

// Event is one change, refresh or failure.
type Event struct {
	Property string `json:"property,omitempty"` // empty for a refresh, or a failure of the whole resource
	Status   Status `json:"status"`
	Message  string `json:"message"`
	Diff     string `json:"diff,omitempty"` // only under ShowDiff
	// Output is the end of what a failed command printed, and Cause is the line of it that most likely says why.
	Output string `json:"output,omitempty"`
	Cause  string `json:"cause,omitempty"`
}

// Summary gives a failure on one line: its Cause, or else the start of its message.
func (e Event) Summary() string {
	first, _, _ := strings.Cut(e.Message, "\n")
	return cmp.Or(e.Cause, first)
}

// withOutput adds to a failure what the command behind it printed.
func (n *node) withOutput(e Event, err error) Event {
	const longestOutput, longestCause = 8 << 10, 300
	output, cause := host.OutputOf(err)
	// Secrets are hidden before anything is cut, since a part of one might not be recognised.
	e.Output, e.Cause = n.t.hide(output), n.t.hide(cause)
	if excess := len(e.Output) - longestOutput; excess > 0 {
		e.Output = "…" + strings.ToValidUTF8(e.Output[excess:], "")
	}
	if len(e.Cause) > longestCause {
		e.Cause = strings.ToValidUTF8(e.Cause[:longestCause], "") + "…"
	}
	return e
}

// record adds an event to the report of n.
func (n *node) record(e Event) {
	e.Message = n.t.hide(e.Message)
	r := n.entry()
	r.Events = append(r.Events, e)
	switch e.Status {
	case StatusSuccess:
		r.Changed = true
	case StatusFailure:
		r.Failed = true
		n.failed = true
	}
}

// entry gives the report of n. Most resources never need one.
func (n *node) entry() *ResourceReport {
	if n.report == nil {
		hide := n.t.options.Mask.Hide
		n.report = &ResourceReport{
			Resource: hide(n.String()), Path: hide(n.path()),
			File: n.At.File(), Line: int(n.At.Line), Exporter: n.Exporter,
		}
		for _, path := range n.edits() {
			n.report.Files = append(n.report.Files, hide(path))
		}
	}
	return n.report
}

// count adds a finished resource to the report.
func (r *Report) count(n *node, took time.Duration) {
	r.Counts.Total++
	r.Timings[n.Type] += took.Seconds()
	if n.skipped {
		r.Counts.Skipped++
	}
	e := n.report
	if e == nil {
		return
	}
	e.Seconds = took.Seconds()
	r.Resources = append(r.Resources, *e)
	if e.Changed {
		r.Counts.Changed++
		r.ExitCode |= 2
	}
	if e.Refreshed {
		r.Counts.Refreshed++
	}
	if n.failed {
		r.Counts.Failed++
		r.ExitCode |= 4
	}
	for _, event := range e.Events {
		if event.Status == StatusNoop {
			r.Counts.Pending++
			break
		}
	}
}
