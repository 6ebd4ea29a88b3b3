// Package frame owns the messages that hosts send each other through memberlist.
package frame

import (
	"encoding/binary"
	"net/netip"
	"time"

	"example.com/pullet/mesh/internal/record"
	"example.com/pullet/mesh/internal/wire"
)

const version = 1

// Limits on one frame.
const (
	MaxSize   = 8 << 20
	MaxRanges = 256 // in a request; a reply may hold sixteen times as many
	MaxItems  = 1 << 17
	MaxDepth  = 3
	maxOffers = 1 << 14
	maxText   = 512
)

// Kind is a frame's verb. A host ignores those it does not know.
type Kind uint64

// The kinds. The first two are single packets; the others are streams, and each request gets a Reply.
const (
	Have    Kind = 1 // Items: the sender holds these new records; with none, too many to list
	Commit  Kind = 2 // Branch, Commit: the sender saw or heard of a commit
	Reply   Kind = 3
	Compare Kind = 4 // Ranges → the children of those that differ, or Listed with their Items
	Want    Kind = 5 // Items → Offers, for the first Served of them
	Push    Kind = 6 // Offers → nothing
	Facts   Kind = 7 // release 1's request → one Offer, or an Error
	Ask     Kind = 8 // Body, a signed request → Body, a signed answer
)

// Frame is one message. Its kind says which fields count.
type Frame struct {
	Kind Kind
	ID   uint64 // ties a reply to its request
	From netip.AddrPort
	Now  time.Time // the sender's clock
	Warm bool

	Ranges, Listed []Range
	Items          []Item
	Offers         []Offer
	Served         uint64
	Branch, Commit string
	Error          string
	Body           string
}

// Range is the slots whose first Depth hex digits are Prefix, and the sum of their records' hashes.
type Range struct {
	Depth  uint8
	Prefix uint16
	Sum    record.Sum
}

// Item names one version of a record.
type Item struct {
	Slot record.Sum
	record.Version
}

// Offer is a record, with what its sender makes of it.
type Offer struct {
	Raw       string
	Trusted   bool // the sender has pinned this key
	Expired   bool
	Certified bool // the sender believes this key's certificate
}

// Encode returns f's bytes.
func (f *Frame) Encode() []byte {
	w := wire.Writer{version}
	w.Uint(1, uint64(f.Kind))
	w.Uint(2, f.ID)
	w.Text(3, f.From.String())
	w.Uint(4, uint64(f.Now.UnixMilli()))
	w.Bool(5, f.Warm)
	w.Text(6, packRanges(f.Ranges))
	w.Text(7, packRanges(f.Listed))
	w.Text(8, packItems(f.Items))
	for _, o := range f.Offers {
		var offer wire.Writer
		offer.Text(1, o.Raw)
		offer.Bool(2, o.Trusted)
		offer.Bool(3, o.Expired)
		offer.Bool(4, o.Certified)
		w.Text(9, string(offer))
	}
	w.Uint(10, f.Served)
	w.Text(11, f.Branch)
	w.Text(12, f.Commit)
	w.Text(13, f.Error[:min(len(f.Error), maxText)])
	w.Text(14, f.Body)
	return w
}

// Decode undoes Encode. The frame shares data's memory.
func Decode(data string) (*Frame, error) {
	switch {
	case len(data) > MaxSize:
		return nil, record.ErrOversized
	case data == "" || data[0] == 0:
		return nil, wire.ErrMalformed
	case data[0] > version:
		return nil, record.ErrNewer
	}
	f := &Frame{Now: time.UnixMilli(0)}
	err := wire.Read(data[1:], f.read)
	if err != nil || f.Kind == 0 || !f.From.IsValid() {
		return nil, wire.ErrMalformed
	}
	longText := max(len(f.Branch), len(f.Commit), len(f.Error)) > maxText
	longList := len(f.Offers) > maxOffers || len(f.Items) > MaxItems
	asksTooMuch := f.Kind != Reply && len(f.Ranges) > MaxRanges
	if longText || longList || asksTooMuch {
		return nil, record.ErrOversized
	}
	return f, nil
}

func (f *Frame) read(field wire.Field) (err error) {
	switch field.Tag {
	case 1:
		f.Kind = Kind(field.Uint)
	case 2:
		f.ID = field.Uint
	case 3:
		f.From, err = netip.ParseAddrPort(field.Text)
	case 4:
		f.Now = time.UnixMilli(int64(field.Uint))
	case 5:
		f.Warm = field.Uint != 0
	case 6:
		f.Ranges, err = unpackRanges(field.Text)
	case 7:
		f.Listed, err = unpackRanges(field.Text)
	case 8:
		f.Items, err = unpackItems(field.Text)
	case 9:
		if len(f.Offers) <= maxOffers {
			f.Offers = append(f.Offers, Offer{})
			err = wire.Read(field.Text, f.Offers[len(f.Offers)-1].read)
		}
	case 10:
		f.Served = field.Uint
	case 11:
		f.Branch = field.Text
	case 12:
		f.Commit = field.Text
	case 13:
		f.Error = field.Text
	case 14:
		f.Body = field.Text
	}
	return err
}

func (o *Offer) read(field wire.Field) error {
	switch field.Tag {
	case 1:
		o.Raw = field.Text
	case 2:
		o.Trusted = field.Uint != 0
	case 3:
		o.Expired = field.Uint != 0
	case 4:
		o.Certified = field.Uint != 0
	}
	return nil
}

const (
	rangeSize = 1 + 2 + len(record.Sum{})
	itemSize  = 8 + 2*len(record.Sum{})
)

func packRanges(ranges []Range) string {
	b := make([]byte, 0, len(ranges)*rangeSize)
	for _, r := range ranges {
		b = append(b, r.Depth)
		b = binary.BigEndian.AppendUint16(b, r.Prefix)
		b = append(b, r.Sum[:]...)
	}
	return string(b)
}

func unpackRanges(s string) (ranges []Range, err error) {
	if len(s)%rangeSize != 0 || len(s) > 16*MaxRanges*rangeSize {
		return nil, wire.ErrMalformed
	}
	for b := []byte(s); len(b) > 0; b = b[rangeSize:] {
		r := Range{b[0], binary.BigEndian.Uint16(b[1:]), record.Sum(b[3:])}
		if r.Depth > MaxDepth || r.Prefix>>(4*r.Depth) != 0 {
			return nil, wire.ErrMalformed
		}
		ranges = append(ranges, r)
	}
	return ranges, nil
}

func packItems(items []Item) string {
	b := make([]byte, 0, len(items)*itemSize)
	for _, item := range items {
		b = append(b, item.Slot[:]...)
		b = binary.BigEndian.AppendUint64(b, item.Seq)
		b = append(b, item.Hash[:]...)
	}
	return string(b)
}

func unpackItems(s string) (items []Item, err error) {
	if len(s)%itemSize != 0 {
		return nil, wire.ErrMalformed
	}
	for b := []byte(s); len(b) > 0; b = b[itemSize:] {
		items = append(items, Item{record.Sum(b), record.Version{Seq: binary.BigEndian.Uint64(b[16:]), Hash: record.Sum(b[24:])}})
	}
	return items, nil
}
