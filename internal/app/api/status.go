package api

import (
	"encoding/json"
	"time"

	"example.com/pullet/mesh"
)

// Status is how a host stands.
type Status struct {
	Version int    `json:"version"`
	Name    string `json:"name"`
	// State is ok, failed, stale or paused. Only a host that has lately applied
	// the release that it should, with no failure, is ok.
	State         string `json:"state"`
	WantedCommit  string `json:"wanted_commit"`
	AppliedCommit string `json:"applied_commit"`
	// A release is a commit and, after a "+", a digest of its modules. The wanted one is empty until they are known.
	WantedRelease  string `json:"wanted_release,omitempty"`
	AppliedRelease string `json:"applied_release,omitempty"`
	// Updating says that the host is stale only because it is on its way to a new release.
	Updating    bool      `json:"updating,omitempty"`
	Error       string    `json:"error"`
	Since       time.Time `json:"since,omitzero"`
	Environment string    `json:"environment"`
	Branch      string    `json:"branch"`
	Held        bool      `json:"held"` // by a rollout
	Noop        bool      `json:"noop"`
	Daemon      bool      `json:"daemon"`
	Running     bool      `json:"running"`
	Pause       *Hold     `json:"pause"`
	Pin         *Hold     `json:"pin"`
	LastRun     *Summary  `json:"last_run"`
	// Problems are faults that do not stop the host from enforcing.
	Problems []string     `json:"problems"`
	Mesh     *mesh.Health `json:"mesh,omitempty"`
	// CertifiedUntil is when the host's certificate, or its CA's, ends.
	CertifiedUntil time.Time `json:"certified_until,omitzero"`
}

// Hold is a pause or a pin: who asked for it, why, and until when.
type Hold struct {
	Version int       `json:"version"`
	By      string    `json:"by"`
	Signer  string    `json:"signer,omitempty"` // the key of the operator who ordered it from elsewhere
	Reason  string    `json:"reason,omitempty"`
	Since   time.Time `json:"since"`
	Until   time.Time `json:"until,omitzero"`
	// A pin has one of these. To ask for one, put either in Branch.
	Branch string `json:"branch,omitempty"`
	Commit string `json:"commit,omitempty"`
	// Release narrows Commit to one set of modules.
	Release string `json:"release,omitempty"`
}

func (h *Hold) String() string {
	text := "by " + h.By
	if !h.Until.IsZero() {
		text += " until " + h.Until.Local().Format("2006-01-02 15:04")
	}
	if h.Reason != "" {
		text += ": " + h.Reason
	}
	return text
}

// Survey is what this host knows of the others, with what may make that incomplete.
type Survey struct {
	Version  int           `json:"version"`
	Hosts    []mesh.Host   `json:"hosts,omitzero"`
	Members  []mesh.Member `json:"members,omitzero"`
	Exports  []mesh.Export `json:"exports,omitzero"`
	Problems []string      `json:"problems"`
	Mesh     *mesh.Health  `json:"mesh,omitempty"` // nil without a mesh
}

// HostFacts is one host's answer when asked for its facts.
type HostFacts struct {
	Name  string          `json:"name"`
	Facts json.RawMessage `json:"facts,omitempty"`
	Error string          `json:"error,omitempty"`
}
