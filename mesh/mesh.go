package mesh

import (
	"context"
	"errors"
	"time"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// Config says who this host is and how it finds the others.
type Config struct {
	Name       string   // the certname
	Dir        string   // a folder for the mesh's state alone; made if missing
	SecretFile string   // may appear after Open
	Bind       string   // "host:port"; port 0 picks a free one. Default 0.0.0.0:7946
	Advertise  string   // "host" or "host:port", if peers cannot use Bind
	Join       []string // addresses of any other hosts; this host's own is harmless
	Mode       Mode
	// Interval is the longest that this host means to go between runs. A host
	// that reports nothing for much longer stops looking healthy.
	Interval time.Duration
	// Facts returns all of this host's facts as JSON, when a peer asks. It may be nil.
	Facts func(context.Context) ([]byte, error)
	Log   diag.Log

	seams seams
}

// Mode is how long a Node stays, and what it may write.
type Mode int

// The modes.
const (
	// Daemon stays in the mesh. Once it is gone, its peers call it silent.
	Daemon Mode = iota
	// Timer joins for one run. Its peers call it silent when the next is overdue.
	Timer
	// Visitor joins for one command. It writes no state and publishes nothing about its host.
	Visitor
	// Observer is a Visitor that keeps its cache and pins, and may stay long: an operator's own machine.
	Observer
)

// isHost reports whether a Node in this mode has a name in the mesh, and records of its own.
func (m Mode) isHost() bool { return m == Daemon || m == Timer }

// ErrCold marks a query that a host cannot answer until it has synced with a warm peer.
var ErrCold = errors.New("this host has not yet synced with the mesh")

// Publication is what one compile tells the other hosts.
type Publication struct {
	Host        string // read by Offline only
	Environment string
	Commit      string           // not sent: it tells a change of code from exports that never settle
	Exports     []catalog.Export // in order of declaration; Host and Environment are ignored
	Classes     []string
	// Facts is $facts. It may be lazy: only os, kernel, networking and those that the policy names are read.
	Facts   *pcore.Hash
	Trusted *pcore.Hash // $trusted, or nil
}

// The states of a host. A host reports one of the first four; Silent is its peers' verdict.
const (
	OK     = "ok"
	Failed = "failed"
	Stale  = "stale"
	Paused = "paused"
	Silent = "silent"
)

// Status is how a host's last run went. Every host can read it.
type Status struct {
	State         string    `json:"state"`
	WantedCommit  string    `json:"wanted_commit"`
	AppliedCommit string    `json:"applied_commit"`
	Error         string    `json:"error"`
	Environment   string    `json:"environment"`
	Branch        string    `json:"branch"`          // as given to Rollout and HintCommit; default Environment
	Since         time.Time `json:"since,omitzero"`  // when State began, not when the last run ended
	Pause         string    `json:"pause,omitempty"` // why the host is paused
	Pin           string    `json:"pin,omitempty"`   // the commit that it is pinned to
	Held          bool      `json:"held,omitempty"`  // Rollout holds WantedCommit back
	Noop          bool      `json:"noop,omitempty"`  // it applies nothing, so it proves no commit

	// A release is a commit and, after a "+", a digest of its modules.
	WantedRelease  string `json:"wanted_release,omitempty"`
	AppliedRelease string `json:"applied_release,omitempty"`
	// Tip sums up the wanted commit and the branches that its modules follow. Sighted is when git was seen to be there.
	Tip     string    `json:"tip,omitempty"`
	Sighted time.Time `json:"sighted,omitzero"`
}

// Host is one row of the fleet.
type Host struct {
	Name string `json:"name"`
	Status
	LastState string    `json:"last_state,omitempty"` // what a silent host last reported
	Silence   string    `json:"silence,omitempty"`    // why it counts as silent
	Reported  time.Time `json:"reported,omitzero"`    // when it signed that status
	Timer     bool      `json:"timer,omitempty"`      // it has no daemon
	Away      bool      `json:"away,omitempty"`       // its daemon is out of reach
	Flapping  bool      `json:"flapping,omitempty"`   // its exports change on every run
	Wave      string    `json:"wave,omitempty"`
	Hold      *Decision `json:"hold,omitempty"` // whom it is waiting for
}

// Decision says whether a host may take a commit.
type Decision struct {
	Go      bool      `json:"go"`
	Wave    string    `json:"wave,omitempty"`    // the earlier wave that holds it
	Waiting []string  `json:"waiting,omitempty"` // that wave's hosts that have yet to succeed
	Until   time.Time `json:"until,omitzero"`    // the end of the soak, if nothing else holds it
	Reason  string    `json:"reason,omitempty"`  // all of the above, as a sentence
}

// Hint says that a peer saw a commit. It is only a reason to look at git sooner.
type Hint struct{ Branch, Commit string }

// Health is how the mesh looks from this host.
type Health struct {
	Warm    bool   `json:"warm"`
	Address string `json:"address,omitempty"` // where peers reach this host; empty while it is off the network
	Key     string `json:"key"`               // this host's fingerprint
	Members int    `json:"members"`           // hosts in reach, this one included
	Hosts   int    `json:"hosts"`             // hosts known, this one included
	Records int    `json:"records"`
	// Synced is when this host last compared its cache with a peer's; zero if never.
	Synced time.Time `json:"synced,omitzero"`
	// Dropped counts what was refused since Open, by reason.
	Dropped  map[string]uint64 `json:"dropped"`
	Problems []string          `json:"problems"`
}

// ViewOptions adjusts one compile's view.
type ViewOptions struct {
	// Environment is the one being compiled, for a policy that says "same". It defaults to the last published.
	Environment string
	// AllowCold answers from whatever this host holds, and lifts the shrink brake.
	AllowCold bool
	// Wait is how long a query that would fail with ErrCold first waits for the host to turn warm.
	Wait time.Duration
	// Log hears of skipped exports and of answers that came from memory.
	Log diag.Log
}
