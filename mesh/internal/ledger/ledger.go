// Package ledger owns what a host knows of the mesh: the records that it holds,
// and which of them it believes.
//
// The two are kept apart. Any well-signed record is stored and relayed, the newest
// of each kind, name and key, so hosts agree on the store whatever each trusts.
// Pins, operators' orders and the repo's policy then choose one key for each name.
//
// A Ledger has no lock or disk of its own.
package ledger

import (
	"errors"
	"iter"
	"maps"
	"slices"
	"time"

	"example.com/pullet/mesh/internal/frame"
	"example.com/pullet/mesh/internal/policy"
	"example.com/pullet/mesh/internal/record"
)

// The life of a host's record, counted from its signed issue time, so that relaying cannot refresh it.
const (
	Renewal   = 24 * time.Hour
	Lifetime  = 7 * Renewal
	retention = 21 * Renewal
	MaxAhead  = 10 * time.Minute
)

// Bounds on the store.
const (
	maxRecords = 100_000
	maxBytes   = 256 << 20
	maxPerName = 32
)

// Why a well-signed record is not stored.
var (
	ErrKnown        = errors.New("known") // not a fault: hints and syncs overlap
	ErrReplayed     = errors.New("replayed")
	ErrFuture       = errors.New("future_dated")
	ErrTooOld       = errors.New("expired")
	ErrUnauthorized = errors.New("unauthorized")
	ErrFull         = errors.New("store_full")
)

// Now is the present, as far as this host's clock and its peers' agree on it.
type Now struct{ Earliest, Latest time.Time }

// Ledger is one host's knowledge.
type Ledger struct {
	// Now is the time by which certificates are judged.
	Now func() time.Time

	founder string
	policy  *policy.Policy
	warm    bool

	tree  tree
	names map[string][]*Entry
	pins  map[string]Pin

	unsaved     map[record.Sum]struct{}
	unsavedPins bool
	snapshot    *Snapshot // nil after a change that a query could see
}

// New makes an empty, cold Ledger. founder is the fingerprint of the mesh's first operator.
func New(founder string, p *policy.Policy, pins map[string]Pin) *Ledger {
	l := &Ledger{Now: time.Now, founder: founder, policy: p, names: map[string][]*Entry{}, pins: map[string]Pin{}, unsaved: map[record.Sum]struct{}{}}
	maps.Copy(l.pins, pins)
	for _, pin := range pins {
		if order, err := record.Decode(string(pin.Order)); err == nil && order.Order != nil {
			l.Restore(Entry{Record: order})
		}
	}
	return l
}

// Restore puts back an entry from this host's own disk.
func (l *Ledger) Restore(e Entry) {
	old := l.tree.get(e.Slot)
	newer := old == nil || e.Version().After(old.Version())
	authorized := !e.Kind.ByOperator() || l.IsOperator(e.Key)
	if newer && authorized {
		l.put(old, &e)
		l.settle(e.Name)
	}
}

// Add stores a record whose signature holds. offer is what its sender makes of it.
func (l *Ledger) Add(r *record.Record, offer frame.Offer, now Now) error {
	old := l.tree.get(r.Slot)
	age := now.Earliest.Sub(r.Issued)
	mortal := !r.Kind.ByOperator()
	switch {
	case old != nil && old.Hash == r.Hash:
		return ErrKnown
	case old != nil && !r.Version().After(old.Version()):
		return ErrReplayed
	case !mortal && !l.IsOperator(r.Key), r.Kind == record.KindFacts:
		return ErrUnauthorized
	case mortal && r.Issued.Sub(now.Latest) > MaxAhead:
		return ErrFuture
	case mortal && age > retention:
		return ErrTooOld
	case mortal && !l.hasRoom(old, r):
		return ErrFull
	}
	e := &Entry{Record: r, Expired: mortal && offer.Expired && age > Lifetime, vouched: offer.Certified && !l.warm}
	l.put(old, e)
	// A cold host takes its peer's word for who owns a name, since it cannot know who came first.
	if mortal && offer.Trusted && !e.Expired && l.free(r.Name) {
		l.claim(r.Name, r.Key)
	}
	l.settle(r.Name)
	return nil
}

func (l *Ledger) hasRoom(old *Entry, r *record.Record) bool {
	if old != nil {
		return len(r.Raw) <= len(old.Raw)+1024 || l.tree.bytes+len(r.Raw) <= maxBytes
	}
	// Other keys that claim a name must not crowd out the exports and status of the key that has it.
	essential := r.Key == l.KeyOf(r.Name) && r.Kind <= record.KindStatus
	if len(l.names[r.Name]) >= maxPerName && !essential && !l.provesItself(r) {
		return false
	}
	return l.tree.count < maxRecords && l.tree.bytes+len(r.Raw) <= maxBytes
}

func (l *Ledger) put(old, e *Entry) {
	snapshot := l.snapshot
	if old != nil {
		l.remove(old)
	}
	l.tree.add(e)
	l.names[e.Name] = append(l.names[e.Name], e)
	l.unsaved[e.Slot] = struct{}{}
	// Only exports and inventory are in a snapshot, so any other record leaves it standing.
	l.snapshot = snapshot
	if e.Kind == record.KindHost {
		l.snapshot = nil
	}
}

func (l *Ledger) remove(e *Entry) {
	l.tree.remove(e)
	l.names[e.Name] = slices.DeleteFunc(l.names[e.Name], func(other *Entry) bool { return other == e })
	if len(l.names[e.Name]) == 0 {
		delete(l.names, e.Name)
	}
	l.unsaved[e.Slot] = struct{}{}
	l.snapshot = nil
}

// Find returns the entry of one kind, name and key, believed or not, or nil.
func (l *Ledger) Find(kind record.Kind, name, key string) *Entry {
	for _, e := range l.names[name] {
		if e.Kind == kind && e.Key == key {
			return e
		}
	}
	return nil
}

// Latest returns the operators' newest record of one kind and name, or nil.
func (l *Ledger) Latest(kind record.Kind, name string) *record.Record {
	var latest *record.Record
	for _, e := range l.names[name] {
		if e.Kind == kind && (latest == nil || e.Version().After(latest.Version())) {
			latest = e.Record
		}
	}
	return latest
}

// All yields every entry.
func (l *Ledger) All() iter.Seq[*Entry] { return l.tree.within(frame.Range{}) }

// Len counts the records.
func (l *Ledger) Len() int { return l.tree.count }

// Expire hides the records that have outlived their time, and frees the names
// that they held. The caller first makes sure that it is neither cut off nor wrong about the time.
func (l *Ledger) Expire(now time.Time) {
	for _, e := range slices.Collect(l.All()) {
		switch age := now.Sub(e.Issued); {
		case e.Kind.ByOperator():
		case age > retention && e.Expired:
			l.remove(e)
		case age > Lifetime && !e.Expired:
			e.Expired = true
			l.unsaved[e.Slot] = struct{}{}
			l.snapshot = nil
		}
	}
	for name := range l.pins {
		l.lapse(name, now)
		l.settleCertificate(name) // one may have become valid
	}
}

// Unsaved returns the slots that changed since the last call, each with its entry or, if removed, none.
func (l *Ledger) Unsaved() map[record.Sum]Entry {
	changes := make(map[record.Sum]Entry, len(l.unsaved))
	for slot := range l.unsaved {
		changes[slot] = Entry{}
		if e := l.tree.get(slot); e != nil {
			changes[slot] = *e
		}
	}
	l.unsaved = map[record.Sum]struct{}{}
	return changes
}

// UnsavedPins reports whether the pins changed since the last call.
func (l *Ledger) UnsavedPins() bool {
	changed := l.unsavedPins
	l.unsavedPins = false
	return changed
}

// Pins returns a copy of the pins.
func (l *Ledger) Pins() map[string]Pin { return maps.Clone(l.pins) }
