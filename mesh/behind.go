package mesh

import (
	"cmp"
	"errors"
	"fmt"

	"example.com/pullet/internal/release"
)

// Unheard says why what this host publishes can reach no peer, whoever is in reach, or returns nil.
// A host that has yet to be given a secret is unheard only if it has exports.
func (n *Node) Unheard(exports bool) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	switch {
	case n.mesh == "" && !exports:
		return nil
	case n.link == nil:
		return errors.New(cmp.Or(n.problems[linkProblem], "this host is off the mesh's network"))
	case !n.disk.keySaved:
		return errors.New("this host's key is not saved, so it signs nothing")
	case n.problems[signProblem] != "":
		return errors.New(n.problems[signProblem])
	}
	return nil
}

// CheckBehind makes the status of a host with no daemon stale, and reports true,
// if a peer has seen another release in git since that host last looked.
func (n *Node) CheckBehind(s *Status) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return sightingsOf(n.hosts()).mark(s)
}

// lastSightings holds, for each branch, the host that has the latest word from git.
type lastSightings map[string]Host

func sightingsOf(hosts []known) lastSightings {
	latest := lastSightings{}
	for _, h := range hosts {
		followsTip := h.State != Silent && h.Pin == "" && h.WantedCommit != ""
		if followsTip && h.Sighted.After(latest[h.Branch].Sighted) {
			latest[h.Branch] = h.Host
		}
	}
	return latest
}

func (latest lastSightings) mark(s *Status) bool {
	peer, found := latest[s.Branch]
	if !found || s.State != OK || s.Pin != "" || s.Sighted.IsZero() || !peer.Sighted.After(s.Sighted) {
		return false
	}
	modulesDiffer := peer.Tip != "" && s.Tip != "" && peer.Tip != s.Tip
	if peer.WantedCommit == s.WantedCommit && !modulesDiffer {
		return false
	}
	s.State, s.Since, s.WantedCommit, s.WantedRelease = Stale, peer.Sighted, peer.WantedCommit, peer.WantedRelease
	s.Error = fmt.Sprintf("it has no daemon, and its peers have seen %s since its last run", release.Short(cmp.Or(peer.WantedRelease, peer.WantedCommit)))
	return true
}
