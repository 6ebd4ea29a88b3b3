// Package notify posts an event to a URL when a host or a rollout changes state.
//
// A host speaks for itself. Of the daemons that share a URL, the first by name also
// speaks for the rollouts and for the hosts that cannot or do not, so that each change is posted once.
package notify

import (
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"example.com/pullet/internal/release"
)

const format = 1

// The kinds of event.
const (
	HostEvent    = "host"
	RolloutEvent = "rollout"
)

// Event is the JSON that is posted. docs/fleet.md describes it.
type Event struct {
	Version  int       `json:"version"`
	ID       string    `json:"id"` // the same on each retry
	Event    string    `json:"event"`
	Time     time.Time `json:"time"`
	Reporter string    `json:"reporter"`
	// Text is all of it as a sentence, under the name that chat services show.
	Text string `json:"text"`

	Host          string `json:"host,omitempty"`
	Wave          string `json:"wave,omitempty"`
	State         string `json:"state"`
	PreviousState string `json:"previous_state"`
	Reason        string `json:"reason,omitempty"`
	Branch        string `json:"branch,omitempty"`
	Commit        string `json:"commit,omitempty"`
	Release       string `json:"release,omitempty"`
	WantedCommit  string `json:"wanted_commit,omitempty"`
}

// subject names what an event is about. Each subject has one state at a time.
func (e Event) subject() string {
	if e.Event == HostEvent {
		return HostEvent + " " + e.Host
	}
	return RolloutEvent + " " + e.Branch
}

// standing is what must differ for there to be news. A rollout is news in any state if it has another release or wave.
type standing struct{ State, Release, Wave string }

func (e Event) standing() standing {
	if e.Event == HostEvent {
		return standing{State: e.State}
	}
	return standing{State: e.State, Release: e.Release, Wave: e.Wave}
}

// stamp makes an event of how something stands.
func (e Event) stamp(reporter, previous string) Event {
	e.Version = format
	e.ID = strings.ToLower(rand.Text())
	e.Time = time.Now().UTC().Truncate(time.Millisecond)
	e.Reporter = reporter
	e.PreviousState = previous
	e.Text = fmt.Sprintf("%s is %s", e.Host, e.State)
	if e.Event == RolloutEvent {
		e.Text = fmt.Sprintf("The rollout of %s on %s is %s", release.Short(e.Release), e.Branch, e.State)
	}
	if e.Wave != "" {
		e.Text += " at " + e.Wave
	}
	if e.Reason != "" {
		e.Text += ": " + e.Reason
	}
	// Chat services read <...> as a link or a mention, and an error can quote anything.
	e.Text = strings.NewReplacer("<", "‹", ">", "›").Replace(e.Text)
	return e
}
