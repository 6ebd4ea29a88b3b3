package ledger

import (
	"cmp"
	"slices"

	"example.com/pullet/mesh/internal/policy"
	"example.com/pullet/mesh/internal/record"
)

// Snapshot is the exports and inventory that a host believes at one moment. It is immutable.
type Snapshot struct {
	Policy *policy.Policy
	Warm   bool
	Hosts  []*record.Record // by name
	absent map[string]absence
}

type absence struct {
	key  string // the key that speaks for the name now
	fate Fate
}

// Fate is what became of a record that a host once collected from.
type Fate int

// The fates.
const (
	Lapsed     Fate = iota // it expired, or the policy no longer admits its key
	Current                // it is here, or a newer one is
	Superseded             // an operator or the repo retired its host, or gave the name to another key
	Lost                   // nothing explains why it is not here
)

// Snapshot returns what the ledger believes now. It is the same pointer until that changes.
func (l *Ledger) Snapshot() *Snapshot {
	if l.snapshot != nil {
		return l.snapshot
	}
	s := &Snapshot{Policy: l.policy, Warm: l.warm, absent: map[string]absence{}}
	s.Hosts = slices.SortedFunc(l.AllServed(record.KindHost), func(a, b *record.Record) int { return cmp.Compare(a.Name, b.Name) })
	for i, r := range s.Hosts {
		s.Hosts[i] = l.judged(r)
	}
	for name, pin := range l.pins {
		switch key := l.KeyOf(name); {
		case l.IsRetired(name), l.policy.Revoked(pin.Key), l.certificateRevoked(pin):
			s.absent[name] = absence{fate: Superseded}
		case key == "":
			s.absent[name] = absence{fate: Lapsed}
		case l.Find(record.KindHost, name, key) == nil:
			s.absent[name] = absence{key, Lost}
		}
	}
	l.snapshot = s
	return s
}

// Host returns the record believed for a name, or nil.
func (s *Snapshot) Host(name string) *record.Record {
	i, found := slices.BinarySearchFunc(s.Hosts, name, func(r *record.Record, name string) int { return cmp.Compare(r.Name, name) })
	if found {
		return s.Hosts[i]
	}
	return nil
}

// Fate says what became of a host's record of this key and sequence.
func (s *Snapshot) Fate(name, key string, seq uint64) Fate {
	r := s.Host(name)
	a, known := s.absent[name]
	hasAnotherKey := r != nil && r.Key != key || a.key != "" && a.key != key
	switch {
	case hasAnotherKey, s.Policy.Retired(name), s.Policy.Revoked(key):
		return Superseded
	case r != nil && r.Seq >= seq:
		return Current
	case r != nil, !known && !s.Warm:
		return Lost
	}
	return a.fate
}
