package ledger

import (
	"encoding/binary"
	"iter"
	"slices"

	"example.com/pullet/mesh/internal/frame"
	"example.com/pullet/mesh/internal/record"
)

// Entry is a stored record.
type Entry struct {
	*record.Record
	Expired bool // latched, so that a pause in expiry brings nothing back

	verdict  *verdict       // of a certificate's record
	vouched  bool           // the peer from which a cold host took that record believed it
	judged   *record.Record // of a host's record: as snapshots hold it,
	judgedBy *Certificate   // and by which certificate
}

// Item names the entry's version.
func (e *Entry) Item() frame.Item { return frame.Item{Slot: e.Slot, Version: e.Version()} }

// tree holds every entry, and is the 16-way hash tree by which two hosts find
// where they differ. A range's hash is the sum of its records' hashes, so a change costs one addition.
type tree struct {
	buckets [256][]*Entry // by the slot's first byte
	sums    [256]record.Sum
	count   int
	bytes   int
}

func (t *tree) get(slot record.Sum) *Entry {
	for _, e := range t.buckets[slot[0]] {
		if e.Slot == slot {
			return e
		}
	}
	return nil
}

func (t *tree) add(e *Entry) {
	b := e.Slot[0]
	t.buckets[b] = append(t.buckets[b], e)
	t.sums[b] = Plus(t.sums[b], e.Hash)
	t.count++
	t.bytes += len(e.Raw)
}

func (t *tree) remove(e *Entry) {
	b := e.Slot[0]
	t.buckets[b] = slices.DeleteFunc(t.buckets[b], func(other *Entry) bool { return other == e })
	t.sums[b] = combine(t.sums[b], e.Hash, func(a, b uint64) uint64 { return a - b })
	t.count--
	t.bytes -= len(e.Raw)
}

// Plus adds a record's hash to a range's.
func Plus(a, b record.Sum) record.Sum {
	return combine(a, b, func(a, b uint64) uint64 { return a + b })
}

func combine(a, b record.Sum, op func(a, b uint64) uint64) (sum record.Sum) {
	for i := 0; i < len(sum); i += 8 {
		binary.BigEndian.PutUint64(sum[i:], op(binary.BigEndian.Uint64(a[i:]), binary.BigEndian.Uint64(b[i:])))
	}
	return sum
}

// span returns the buckets that hold a range.
func span(r frame.Range) (first, end int) {
	shift := 16 - 4*int(r.Depth)
	return int(r.Prefix) << shift >> 8, ((int(r.Prefix)+1)<<shift + 0xff) >> 8
}

func (t *tree) within(r frame.Range) iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		first, end := span(r)
		for _, bucket := range t.buckets[first:end] {
			for _, e := range bucket {
				inRange := binary.BigEndian.Uint16(e.Slot[:])>>(16-4*r.Depth) == r.Prefix
				if inRange && !yield(e) {
					return
				}
			}
		}
	}
}

// summarize returns r with this tree's sum, and how many records that covers.
func (t *tree) summarize(r frame.Range) (_ frame.Range, count int) {
	r.Sum = record.Sum{}
	if r.Depth > 2 {
		for e := range t.within(r) {
			r.Sum = Plus(r.Sum, e.Hash)
			count++
		}
		return r, count
	}
	for b, end := span(r); b < end; b++ {
		r.Sum = Plus(r.Sum, t.sums[b])
		count += len(t.buckets[b])
	}
	return r, count
}

// Root returns the range of all slots, with its sum.
func (l *Ledger) Root() frame.Range {
	root, _ := l.tree.summarize(frame.Range{})
	return root
}

// Compare answers a peer's ranges: for each that differs, its children or, if it is small, its items.
func (l *Ledger) Compare(theirs []frame.Range) *frame.Frame {
	const small = 16
	reply := &frame.Frame{}
	for _, r := range theirs {
		ours, count := l.tree.summarize(r)
		peerHasNone := r.Sum == record.Sum{}
		switch {
		case ours == r:
		case count <= small || r.Depth == frame.MaxDepth || peerHasNone:
			if len(reply.Items)+count > frame.MaxItems {
				return reply // only overlapping ranges come to so many
			}
			reply.Listed = append(reply.Listed, ours)
			for e := range l.tree.within(r) {
				reply.Items = append(reply.Items, e.Item())
			}
		default:
			for digit := range uint16(16) {
				child, _ := l.tree.summarize(frame.Range{Depth: r.Depth + 1, Prefix: r.Prefix<<4 | digit})
				reply.Ranges = append(reply.Ranges, child)
			}
		}
	}
	return reply
}

// Difference reads the reply to a Compare: the ranges to ask about next, the
// records to fetch, and those that the peer lacks.
func (l *Ledger) Difference(reply *frame.Frame) (deeper []frame.Range, want, give []frame.Item) {
	for _, r := range reply.Ranges {
		if ours, _ := l.tree.summarize(r); ours != r {
			deeper = append(deeper, ours)
		}
	}
	theirs := make(map[record.Sum]record.Version, len(reply.Items))
	for _, item := range reply.Items {
		theirs[item.Slot] = item.Version
		if l.Lacks(item) {
			want = append(want, item)
		}
	}
	for _, r := range reply.Listed {
		for e := range l.tree.within(r) {
			if e.Version().After(theirs[e.Slot]) {
				give = append(give, e.Item())
				theirs[e.Slot] = e.Version() // so that ranges which overlap give it once
			}
		}
	}
	return deeper, want, give
}

// Lacks reports whether item is newer than what its slot holds.
func (l *Ledger) Lacks(item frame.Item) bool {
	e := l.tree.get(item.Slot)
	return e == nil || item.After(e.Version())
}

// Offers returns the records of the first items, up to a few MiB, and how many items that served.
func (l *Ledger) Offers(items []frame.Item) (offers []frame.Offer, served int) {
	const batchBytes, batchCount = 1 << 20, 1024
	for size := 0; served < len(items) && size < batchBytes && len(offers) < batchCount; served++ {
		if e := l.tree.get(items[served].Slot); e != nil {
			pinned := l.pins[e.Name].Key == e.Key
			certified := pinned && e.Kind == record.KindCertificate && l.Certified(e.Name)
			offers = append(offers, frame.Offer{Raw: e.Raw, Trusted: pinned, Expired: e.Expired, Certified: certified})
			size += len(e.Raw)
		}
	}
	return offers, served
}
