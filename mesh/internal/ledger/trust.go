package ledger

import (
	"iter"
	"slices"
	"time"

	"example.com/pullet/mesh/internal/policy"
	"example.com/pullet/mesh/internal/record"
)

// Pin ties a name to a key. Pins outlive the cache.
type Pin struct {
	Key       string    `json:"key,omitempty"`
	Approved  bool      `json:"approved,omitempty"` // by an operator, rather than on first use
	Retired   bool      `json:"retired,omitempty"`
	Published bool      `json:"published,omitempty"` // the key has signed exports
	Missing   time.Time `json:"missing,omitzero"`    // since when this host has held no record under the key
	OrderSeq  uint64    `json:"order_seq,omitempty"`
	Order     []byte    `json:"order,omitempty"` // kept here too, so that a tombstone survives the loss of every cache

	Certificate *Certificate `json:"certificate,omitempty"`
}

// Standing is what a host makes of one key that claims a name.
type Standing string

// The standings.
const (
	Trusted  Standing = "trusted"
	Waiting  Standing = "waiting"  // for approval
	Replaced Standing = "replaced" // gone, and older than the key that has the name
	Retired  Standing = "retired"
	Revoked  Standing = "revoked"
	Expired  Standing = "expired"
)

// Policy returns the policy in force.
func (l *Ledger) Policy() *policy.Policy { return l.policy }

// SetPolicy puts p in force. What a former operator ordered stays pinned, but is no longer relayed.
func (l *Ledger) SetPolicy(p *policy.Policy) {
	l.policy = p
	l.snapshot = nil
	for _, e := range slices.Collect(l.All()) {
		if e.Kind.ByOperator() && !l.IsOperator(e.Key) {
			l.remove(e)
		}
	}
	l.settleAll()
}

// IsOperator reports whether an SSH key may give orders.
func (l *Ledger) IsOperator(key string) bool {
	listed := key == l.founder || slices.Contains(l.policy.Mesh.Operators, policy.OperatorKey(key))
	return listed && !l.policy.Revoked(key)
}

// Warm reports whether the ledger holds all that a warm peer held.
func (l *Ledger) Warm() bool { return l.warm }

// SetWarm marks the ledger warm. From now on it pins keys on first use.
func (l *Ledger) SetWarm() {
	l.warm = true
	l.snapshot = nil
	l.settleAll()
}

// Complete reports whether every pinned host has its records here. A host that
// was warm and lost its cache is warm again then, even if all its peers lost theirs.
func (l *Ledger) Complete() bool {
	for name, pin := range l.pins {
		believed := pin.Key != "" && l.KeyOf(name) == pin.Key
		if !believed || !pin.Missing.IsZero() {
			continue
		}
		hasExports := l.Find(record.KindHost, name, pin.Key) != nil
		hasAllItSigned := !pin.Published && l.Find(record.KindStatus, name, pin.Key) != nil
		if !hasExports && !hasAllItSigned {
			return false
		}
	}
	return true
}

// KeyOf returns the key that speaks for a name, or "".
func (l *Ledger) KeyOf(name string) string {
	pin := l.pins[name]
	key := string(l.policy.Mesh.Hosts[name])
	listedAnew := key != "" && key != pin.Key // the repo outranks an operator's order
	pinCounts := pin.Approved || !l.policy.Mesh.Strict || l.holdsCertificate(pin)
	switch {
	case l.policy.Retired(name), pin.Retired && !listedAnew:
		return ""
	case key == "" && pinCounts:
		key = pin.Key
	}
	if l.policy.Revoked(key) || key == pin.Key && l.certificateRevoked(pin) {
		return ""
	}
	return key
}

// Served returns the record of one kind that this host believes for a name, or nil.
func (l *Ledger) Served(kind record.Kind, name string) *record.Record {
	if e := l.Find(kind, name, l.KeyOf(name)); e != nil && !e.Expired {
		return e.Record
	}
	return nil
}

// AllServed yields every believed record of one kind, in no order.
func (l *Ledger) AllServed(kind record.Kind) iter.Seq[*record.Record] {
	return func(yield func(*record.Record) bool) {
		for name := range l.names {
			if r := l.Served(kind, name); r != nil && !yield(r) {
				return
			}
		}
	}
}

// Standing judges a key that claims a name.
func (l *Ledger) Standing(name, key string) Standing {
	pin := l.pins[name]
	live, held := l.records(name, key)
	switch {
	case l.policy.Revoked(key), key == pin.Key && l.certificateRevoked(pin):
		return Revoked
	case l.policy.Retired(name), pin.Retired && pin.Key == key:
		return Retired
	case held && !live:
		return Expired
	case l.KeyOf(name) == key:
		return Trusted
	}
	return Waiting
}

// IsRetired reports whether an operator or the repo has retired a name.
func (l *Ledger) IsRetired(name string) bool {
	return l.KeyOf(name) == "" && (l.pins[name].Retired || l.policy.Retired(name))
}

// Pin returns a name's pin.
func (l *Ledger) Pin(name string) Pin { return l.pins[name] }

func (l *Ledger) records(name, key string) (live, held bool) {
	for _, e := range l.names[name] {
		if e.Key == key {
			held = true
			live = live || !e.Expired
		}
	}
	return live, held
}

func (l *Ledger) free(name string) bool {
	pin := l.pins[name]
	return pin.Key == "" && !pin.Retired && !l.policy.Mesh.Strict && !l.reservedByCertificate(pin)
}

func (l *Ledger) claim(name, key string) {
	pin := l.pins[name]
	l.setPin(name, Pin{Key: key, OrderSeq: pin.OrderSeq, Order: pin.Order})
}

func (l *Ledger) setPin(name string, pin Pin) {
	l.pins[name] = pin
	if pin.Key == "" && pin.OrderSeq == 0 && pin.Certificate == nil {
		delete(l.pins, name)
	}
	l.unsavedPins = true
	l.snapshot = nil
}

func (l *Ledger) settleAll() {
	for name := range l.names {
		l.settle(name)
	}
}

// settle brings a name's pin up to date with its records, its order and the policy.
func (l *Ledger) settle(name string) {
	if order := l.Latest(record.KindOrder, name); order != nil && order.Seq > l.pins[name].OrderSeq {
		retire := order.Order.Retire
		l.setPin(name, Pin{
			Key: order.Order.Key, Retired: retire, Approved: !retire,
			Missing: order.Issued, OrderSeq: order.Seq, Order: []byte(order.Raw),
		})
	}
	if listed := string(l.policy.Mesh.Hosts[name]); listed != "" && listed != l.pins[name].Key {
		l.claim(name, listed)
	}
	if l.warm && l.free(name) {
		var first *Entry
		for _, e := range l.names[name] {
			mayClaim := !e.Kind.ByOperator() && !e.Expired && !l.policy.Revoked(e.Key)
			if mayClaim && (first == nil || e.Issued.Before(first.Issued)) {
				first = e
			}
		}
		if first != nil {
			l.claim(name, first.Key)
		}
	}
	l.settleCertificate(name)
	pin := l.pins[name]
	_, held := l.records(name, pin.Key)
	published := pin.Published || l.Find(record.KindHost, name, pin.Key) != nil
	if held && (published != pin.Published || !pin.Missing.IsZero()) {
		pin.Published = published
		pin.Missing = time.Time{}
		l.setPin(name, pin)
	}
}

// lapse frees a name whose records have expired, or have been missing for as long.
func (l *Ledger) lapse(name string, now time.Time) {
	pin := l.pins[name]
	live, held := l.records(name, pin.Key)
	reserved := pin.Retired || l.policy.Mesh.Hosts[name] != "" || pin.Approved && l.policy.Mesh.Strict
	longMissing := !pin.Missing.IsZero() && now.Sub(pin.Missing) > Lifetime
	switch {
	case pin.Key == "", live, reserved:
	case held, longMissing:
		l.setPin(name, Pin{OrderSeq: pin.OrderSeq, Order: pin.Order, Certificate: pin.Certificate})
		l.settle(name)
	case pin.Missing.IsZero():
		pin.Missing = now
		l.setPin(name, pin)
	}
}
