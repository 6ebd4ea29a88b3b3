package notify

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"example.com/pullet/internal/release"
	"example.com/pullet/mesh"
)

// noURL is the note of a daemon that used to post events.
const noURL = "none"

// Withdraw tells the peers that this host no longer posts events, if it once told them that it did. node may be nil.
func Withdraw(node *mesh.Node, name string) {
	if node == nil {
		return
	}
	for _, note := range node.Notes(mesh.Notifiers) {
		if note.Name == name && string(note.Body) != noURL {
			_ = node.Post(mesh.Notifiers, []byte(noURL)) // it is small enough
		}
	}
}

// tag is enough to tell that two hosts share a URL, and far too little to test a guess at it.
func tag(url string) string { return fmt.Sprintf("%.2x", sha256.Sum256([]byte(url))) }

// watch follows the other hosts and the rollouts. Every daemon with a URL does, so that any can take over from the first.
func (n *Notifier) watch(ctx context.Context, node *mesh.Node) {
	own := tag(n.URL)
	_ = node.Post(mesh.Notifiers, []byte(own)) // it is small enough
	w := &watcher{self: n.Reporter}
	for pause := time.Second; ; {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
		view := fleetView{hosts: node.Fleet(), rollouts: rolloutEvents(node.Rollouts()), sharing: map[string]bool{n.Reporter: true}}
		for _, note := range node.Notes(mesh.Notifiers) {
			if string(note.Body) == own {
				view.sharing[note.Name] = true
			}
		}
		events := w.look(view, time.Now())
		unlock := n.lock()
		for _, event := range events {
			n.queue(event)
		}
		unlock()
		pause = 2*time.Second + time.Duration(len(view.hosts))*5*time.Millisecond // a look costs more in a large fleet
	}
}

// fleetView is the fleet at one moment.
type fleetView struct {
	hosts    []mesh.Host // by name
	rollouts []Event
	sharing  map[string]bool // the daemons that post to the same URL
}

// speaker names the daemon that posts for the fleet: the first that is in reach. On the
// small side of a partition there is none, or a host that is cut off would call all the others silent.
func (v fleetView) speaker() string {
	sharing := slices.DeleteFunc(slices.Clone(v.hosts), func(h mesh.Host) bool { return !v.sharing[h.Name] || h.Timer })
	inReach := slices.DeleteFunc(slices.Clone(sharing), func(h mesh.Host) bool { return h.Away })
	if len(inReach) == 0 || 2*len(inReach) < len(sharing) {
		return ""
	}
	return inReach[0].Name
}

// watcher turns views of the fleet into events.
type watcher struct {
	self     string
	looked   bool
	subjects map[string]*subject
}

type subject struct {
	settled standing
	next    standing // what it has seemed to be since then
	since   time.Time
}

// look returns the events that this host should post.
func (w *watcher) look(view fleetView, now time.Time) (events []Event) {
	speaks := view.speaker() == w.self
	last := w.subjects
	w.subjects = map[string]*subject{}
	// settle notes how something stands, and gives its state before if it has changed and stayed so.
	settle := func(e Event, lasting time.Duration) (previous string, changed bool) {
		s := last[e.subject()]
		if s == nil {
			s = &subject{settled: e.standing(), next: e.standing()}
			if w.looked && e.Event == RolloutEvent {
				s.settled = standing{} // the first rollout of a branch is news, and a host that joins is not
			}
		}
		w.subjects[e.subject()] = s
		if e.standing() != s.next {
			s.next, s.since = e.standing(), now
		}
		if s.next == s.settled || now.Sub(s.since) < lasting {
			return "", false
		}
		previous = s.settled.State
		s.settled = s.next
		return previous, true
	}
	for _, host := range view.hosts {
		event := hostEvent(host)
		if waitsItsTurn(host) {
			w.subjects[event.subject()] = last[event.subject()]
			continue
		}
		previous, changed := settle(event, lastingOf(host))
		speaksForItself := view.sharing[host.Name] && host.State != mesh.Silent && previous != mesh.Silent
		if changed && speaks && !speaksForItself {
			events = append(events, event.stamp(w.self, previous))
		}
	}
	for _, event := range view.rollouts {
		previous, changed := settle(event, 0)
		if changed && speaks {
			events = append(events, event.stamp(w.self, previous))
		}
	}
	w.looked = true
	return events
}

// lastingOf is how long another host's state must last to be news. A host is stale while
// it takes a new release, and silent while it restarts and until its first run has begun.
func lastingOf(host mesh.Host) time.Duration {
	switch {
	case host.Away:
		return 4 * time.Second
	case host.State == mesh.Silent, host.State == mesh.Stale:
		return 15 * time.Second
	}
	return 0
}

// waitsItsTurn is true of most hosts during each rollout, whose own events tell of that.
func waitsItsTurn(host mesh.Host) bool { return host.State == mesh.Stale && host.Held }

func hostEvent(host mesh.Host) Event {
	reason := cmp.Or(host.Silence, host.Error)
	if host.State == mesh.Paused {
		reason = host.Pause
	}
	return Event{Event: HostEvent, Host: host.Name, State: host.State, Reason: reason, Branch: host.Branch, Commit: host.AppliedCommit, Release: host.AppliedRelease, WantedCommit: host.WantedCommit}
}

func rolloutEvents(rollouts []release.Rollout) (events []Event) {
	for _, r := range rollouts {
		event := Event{Event: RolloutEvent, State: r.State, Reason: r.Reason, Branch: r.Branch, Commit: r.Commit, Release: r.Release}
		// A rollout's state is that of the first wave that is not through.
		reached := slices.IndexFunc(r.Waves, func(w release.Wave) bool { return w.State == r.State })
		if reached >= 0 && r.State != release.Done {
			event.Wave = r.Waves[reached].Name
		}
		events = append(events, event)
	}
	return events
}
