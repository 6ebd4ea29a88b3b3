package release

import "time"

// Progress is a host's word on the rollout. It travels with the host's status.
// Releases are named by their Content, so that a revert stands where its like stood.
type Progress struct {
	Content string `json:"content,omitempty"` // of the release that the host is on
	Rank    uint64 `json:"rank,omitempty"`
	Wanted  string `json:"wanted,omitempty"` // the content of the branch's tip
	// Soaking says that it is well with Content so far. Until is its guess at the end, which only people read.
	Soaking bool      `json:"soaking,omitempty"`
	Until   time.Time `json:"until,omitzero"`
	// Note says what is amiss with Content, or what it still waits for.
	Note string `json:"note,omitempty"`
	// Stalled says that it cannot apply Content whole, for a reason that may last, so that no soak is coming.
	Stalled bool `json:"stalled,omitempty"`
	// WentBack says that it counts as failed only for a newer release that it gave up, which says nothing against Content.
	WentBack bool `json:"went_back,omitempty"`
	// Visiting says that its last run was under a pin to a branch. It stays on that one until its next, even with the pin gone.
	Visiting bool     `json:"visiting,omitempty"`
	Passed   []string `json:"passed,omitempty"`
	// Failed lists, by ID, the releases that did not compile there, did harm, or have had a setback.
	Failed []string `json:"failed,omitempty"`
}

// Terms are what a rollout asks of one host.
type Terms struct {
	// Active is false if the policy has nothing to say of the host's branch.
	Active bool
	// Gates says that later waves wait for this host, so that a soak ends with a further run.
	Gates    bool
	Soak     time.Duration
	Health   string
	Grace    time.Duration // how long Health may fail before that is a verdict
	Rollback bool
	// Promoted and Aborted are an operator's word on the release that the host is on.
	Promoted, Aborted bool
}

// Question asks which release a host is to be on.
type Question struct {
	Tip     Release
	Current Release // its Commit is empty on a new host
	// Had lists the contents that this host has been well with before, and may go back to at once.
	Had []string
	// Unusable lists, by ID, the releases that this host will not or cannot take in the tip's place.
	Unusable []string
}

// Choice answers a Question.
type Choice struct {
	Release Release // its Commit is empty if the host is to apply nothing
	// Hold says why that is not the tip, or is empty.
	Hold string
	// Unproven says that the host takes a release which the earlier waves have not passed, for want of any other.
	Unproven bool
}

// Order is an operator's word on a release.
type Order struct {
	Abort bool `json:"abort,omitempty"` // otherwise it promotes
	// Through is the last wave that a promotion passes the release for, or empty for all.
	Through string    `json:"through,omitempty"`
	Branch  string    `json:"branch"`
	Release string    `json:"release"`
	Content string    `json:"content"`
	By      string    `json:"by"`
	Reason  string    `json:"reason,omitempty"`
	Time    time.Time `json:"time"`
}

// OrderRequest asks for an Order. What it leaves empty is settled by the rollout that is under way.
type OrderRequest struct {
	Abort   bool   `json:"abort,omitempty"`
	All     bool   `json:"all,omitempty"` // promote through every wave
	Branch  string `json:"branch,omitempty"`
	Release string `json:"release,omitempty"` // whole or shortened
	By      string `json:"by"`
	Reason  string `json:"reason,omitempty"`
}

// The states of a wave, and of a rollout.
const (
	Held     = "held"     // an earlier wave has yet to pass the release
	Waiting  = "waiting"  // for some of the wave's own hosts
	Soaking  = "soaking"  // its hosts are well so far
	Failed   = "failed"   // on more hosts than it tolerates
	Passed   = "passed"   // the next wave may go
	Promoted = "promoted" // passed by an operator's order
	Aborted  = "aborted"
	Done     = "done" // every host that is heard from has it
)

// Rollout is how far a branch's newest release has got.
type Rollout struct {
	Branch  string `json:"branch"`
	Release string `json:"release"`
	Commit  string `json:"commit"`
	// State and Reason are those of the first wave that is not through.
	State  string `json:"state"`
	Reason string `json:"reason,omitempty"`
	Waves  []Wave `json:"waves"`
}

// Wave is one wave's part in a Rollout. The last is that of the hosts that no wave names.
type Wave struct {
	Name string `json:"name"`
	// Release is the one that it is busy with or waits for. On a busy branch that need not be the newest.
	Release string    `json:"release"`
	State   string    `json:"state"`
	Reason  string    `json:"reason,omitempty"`
	Until   time.Time `json:"until,omitzero"` // the end of the soak that it is in, or waits for
	Hosts   int       `json:"hosts"`
	Applied int       `json:"applied"` // hosts that are on Release
	Passed  int       `json:"passed"`
	Waiting []string  `json:"waiting,omitempty"` // the hosts that it waits for
}
