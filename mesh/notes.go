package mesh

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"example.com/pullet/mesh/internal/record"
)

// NoteKind is a kind of signed record that the mesh stores and spreads without reading it.
type NoteKind record.Kind

// The kinds of note. Hosts post those with odd numbers, and operators sign the others.
const (
	RolloutOrders = NoteKind(record.KindRolloutOrder) // operators promote or abort a release
	Sightings     = NoteKind(record.KindSighting)     // a relay's word on the tips of branches
	HoldOrders    = NoteKind(record.KindHoldOrder)    // operators pause or pin hosts
	TurnNotes     = NoteKind(record.KindTurns)        // a host waits for a place, or has given one back
	Notifiers     = NoteKind(record.KindNotifier)     // a host posts events to a URL
)

// Note is one record whose signature holds.
type Note struct {
	Name   string // the host that posted it, or the name that the operator gave it
	Signer string // a fingerprint
	Seq    uint64 // rises with each note of one kind and name, whatever the clocks say
	Issued time.Time
	Body   []byte
}

// maxNote leaves room for a record's header.
const maxNote = 1<<20 - 4096

func checkNote(kind NoteKind, byOperator bool, body []byte) error {
	switch {
	case !record.Kind(kind).IsNote() || record.Kind(kind).ByOperator() != byOperator:
		return fmt.Errorf("a record of kind %d cannot be signed that way", kind)
	case len(body) == 0 || len(body) > maxNote:
		return fmt.Errorf("a note must hold between 1 byte and %d KiB, and this one has %d bytes", maxNote>>10, len(body))
	}
	return nil
}

// Post replaces this host's note of one kind, if the body differs. The note is
// renewed while the Node is open, and expires seven days after that.
func (n *Node) Post(kind NoteKind, body []byte) error {
	if err := checkNote(kind, false, body); err != nil {
		return err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.own.notes == nil {
		n.own.notes = map[record.Kind]string{}
	}
	n.own.notes[record.Kind(kind)] = string(body)
	n.refresh()
	return nil
}

// PrepareNote drafts a note for an operator to sign and Submit. It replaces that operator's
// last note of this kind and name. Such notes never expire, so use few names.
func (n *Node) PrepareNote(kind NoteKind, name string, body []byte) (Order, error) {
	if err := checkNote(kind, true, body); err != nil {
		return Order{}, err
	}
	if !record.ValidName(name) {
		return Order{}, fmt.Errorf("%q cannot be the name of a note", name)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if !n.ledger.Warm() {
		return Order{}, fmt.Errorf("%w: %s", ErrCold, n.coldReason())
	}
	var lastSeq uint64
	if last := n.ledger.Latest(record.Kind(kind), name); last != nil {
		lastSeq = last.Seq
	}
	now := n.clock.now()
	return Order{Mesh: n.mesh, Kind: uint64(kind), Name: name, Seq: nextSeq(lastSeq, now), Issued: now, Body: string(body)}, nil
}

// Notes returns the believed notes of one kind, by name and then oldest first: one
// for each believed host or, of an operators' kind, one for each name and operator.
func (n *Node) Notes(kind NoteKind) []Note {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.notes(kind)
}

// notes is Notes for a caller that holds mu.
func (n *Node) notes(kind NoteKind) (notes []Note) {
	for e := range n.ledger.All() {
		if e.Kind != record.Kind(kind) || e.Expired {
			continue
		}
		// The ledger holds an operator's record only while the key is an operator's.
		if e.Kind.ByOperator() || n.ledger.KeyOf(e.Name) == e.Key {
			notes = append(notes, noteOf(e.Record))
		}
	}
	slices.SortFunc(notes, func(a, b Note) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Seq, b.Seq), cmp.Compare(a.Signer, b.Signer))
	})
	return notes
}

func noteOf(r *record.Record) Note {
	return Note{Name: r.Name, Signer: r.Key, Seq: r.Seq, Issued: r.Issued.UTC(), Body: []byte(r.Body)}
}

// NotesChanged signals that a note of one kind has arrived. Each call makes a new channel, which lasts as long as the Node.
func (n *Node) NotesChanged(kind NoteKind) <-chan struct{} {
	n.mu.Lock()
	defer n.mu.Unlock()
	listener := noteListener{record.Kind(kind), make(signal, 1)}
	n.noteListeners = append(n.noteListeners, listener)
	return listener.arrived
}

type noteListener struct {
	kind    record.Kind
	arrived signal
}

// noteArrived is called, under mu, for each record that the ledger takes from a peer or an operator.
func (n *Node) noteArrived(kind record.Kind) {
	for _, listener := range n.noteListeners {
		if listener.kind == kind {
			listener.arrived.send()
		}
	}
}
