package ask

import (
	"slices"
	"strings"
	"time"
)

// Window is how far a request's time may be from a host's, either way. A host
// remembers a request for as long, so there is no moment at which it can be served again.
const Window = 10 * time.Minute

// Bounds on that memory.
const (
	noncesPerSigner = 512
	mostSigners     = 20_000
)

// Seen is the requests that a host has served lately, by the signer's fingerprint.
type Seen map[string]Trail

// Trail is one signer's latest requests, oldest first.
type Trail struct {
	Served []Stamp `json:"served"`
	// Floor is the time of the newest request that made way for another. Nothing as old is served.
	Floor time.Time `json:"floor,omitzero"`
}

// Stamp identifies one request.
type Stamp struct {
	Nonce  string    `json:"nonce"`
	Issued time.Time `json:"issued"`
}

func (s Seen) has(r *signedRequest) bool {
	trail := s[r.signer]
	if !r.Issued.After(trail.Floor) {
		return true
	}
	return slices.ContainsFunc(trail.Served, func(stamp Stamp) bool { return stamp.Nonce == r.nonce })
}

func (s Seen) hasRoomFor(r *signedRequest) bool {
	_, known := s[r.signer]
	return known || len(s) < mostSigners
}

func (s Seen) add(r *signedRequest) {
	trail := s[r.signer]
	place, _ := slices.BinarySearchFunc(trail.Served, r.Issued, func(stamp Stamp, t time.Time) int { return stamp.Issued.Compare(t) })
	// The nonce is copied, or it would keep the whole request in memory.
	trail.Served = slices.Insert(trail.Served, place, Stamp{strings.Clone(r.nonce), r.Issued})
	if len(trail.Served) > noncesPerSigner {
		trail.Floor = trail.Served[0].Issued
		trail.Served = trail.Served[1:]
	}
	s[r.signer] = trail
}

// forget drops the requests that their age alone now bars. With keepFloors, a signer's
// floor rises in their place, which bars them even if the clock is later set back.
func (s Seen) forget(now time.Time, keepFloors bool) {
	for signer, trail := range s {
		for len(trail.Served) > 0 && now.Sub(trail.Served[0].Issued) > Window {
			trail.Floor = trail.Served[0].Issued
			trail.Served = trail.Served[1:]
		}
		s[signer] = trail
		if len(trail.Served) == 0 && !keepFloors {
			delete(s, signer)
		}
	}
}

func (s Seen) clone() Seen {
	copied := make(Seen, len(s))
	for signer, trail := range s {
		copied[signer] = Trail{slices.Clone(trail.Served), trail.Floor}
	}
	return copied
}
