package api

import (
	"time"

	"example.com/pullet/applier"
)

// Request asks for a run. Noop, Environment and tags make it a one-off: it is kept in the history,
// but it publishes nothing, and the host's status and last good commit stay as they were.
type Request struct {
	Noop        bool     `json:"noop,omitempty"`
	Environment string   `json:"environment,omitempty"`
	Tags        []string `json:"tags,omitempty"`
	SkipTags    []string `json:"skip_tags,omitempty"`
	ShowDiff    bool     `json:"show_diff,omitempty"`
	AllowCold   bool     `json:"allow_cold,omitempty"`
	// ListClasses fills in Report.Classes.
	ListClasses bool `json:"list_classes,omitempty"`
}

// Summary is one line of a host's history.
type Summary struct {
	ID      int       `json:"id"`
	Started time.Time `json:"started"`
	Seconds float64   `json:"seconds"`
	Trigger string    `json:"trigger"`
	By      string    `json:"by,omitempty"` // who signed the order for it
	// Repeats counts the runs just before it that also changed nothing, and that it stands for.
	Repeats      int    `json:"repeats,omitempty"`
	Environment  string `json:"environment"`
	Commit       string `json:"commit"`            // the one applied, if any
	Release      string `json:"release,omitempty"` // the commit, with a digest of its modules
	Subject      string `json:"subject,omitempty"` // of the commit
	Author       string `json:"author,omitempty"`
	WantedCommit string `json:"wanted_commit"`
	State        string `json:"state"`
	Error        string `json:"error,omitempty"`
	// ExitCode is 2 for changes plus 4 for failures plus 8 when stale, or 1 if nothing could be applied.
	ExitCode int            `json:"exit_code"`
	Noop     bool           `json:"noop,omitempty"`
	OneOff   bool           `json:"one_off,omitempty"` // it left the host's status alone
	Partial  bool           `json:"partial,omitempty"` // it applied only what had drifted
	Counts   applier.Counts `json:"counts"`
}

// Ended is when the run finished.
func (s *Summary) Ended() time.Time {
	return s.Started.Add(time.Duration(s.Seconds * float64(time.Second)))
}

// Report is all that is kept of one run. It holds no secret.
type Report struct {
	Version int `json:"version"`
	Summary
	Timings   map[string]float64       `json:"timings"`                // seconds by phase
	Types     map[string]float64       `json:"type_timings,omitempty"` // seconds of the apply, by resource type
	Compile   *Compile                 `json:"compile,omitempty"`      // of the catalog that was applied; nil if none could be made
	Resources []applier.ResourceReport `json:"resources"`
	Warnings  []string                 `json:"warnings,omitempty"`
	Classes   []string                 `json:"classes,omitempty"` // of the catalog, if they were asked for
	// Causes says why each resource was changed, where the host can tell: CauseCommit, CauseData or CauseDrift.
	Causes map[string]string `json:"causes,omitempty"`
	// Truncated says that diffs, or then resources, were left out to bound the report's size.
	Truncated bool `json:"truncated,omitempty"`
}

// Compile says whether a run kept the last catalog, since none of its inputs had changed, and else why not.
type Compile struct {
	Skipped bool   `json:"skipped"`
	Because string `json:"because,omitempty"`
}

// LastChange is the run that last changed a resource.
type LastChange struct {
	Run    int       `json:"run"`
	Time   time.Time `json:"time"`
	Commit string    `json:"commit"`
}
