package mesh

import (
	"context"
	"net/netip"
	"slices"
	"time"

	"example.com/pullet/mesh/internal/frame"
	"example.com/pullet/mesh/internal/record"
)

// digest sums up the ledger for the answer to a probe, which can take no lock.
type digest struct {
	root  record.Sum
	warm  bool
	since time.Time
}

// handler is the Node as its link sees it.
type handler struct{ *Node }

func (h handler) Dropped(reason error) { h.drops.count(reason) }
func (h handler) MembersChanged()      { h.wakeWatch.send() }

func (h handler) Now() time.Time { return h.clock.local() }

func (h handler) Digest() []byte { return slices.Clone(h.digest.Load().root[:8]) }

// Probed turns memberlist's regular probe of one peer into a free check for lost hints.
func (h handler) Probed(peer netip.AddrPort, theirs []byte) {
	const settled = time.Second // a newer change is likely still on its way round
	ours := h.digest.Load()
	differs := !slices.Equal(theirs, ours.root[:8])
	if differs && time.Since(ours.since) > settled {
		offer(h.doubtful, peer)
	}
}

func (h handler) Hear(f *frame.Frame) {
	switch f.Kind {
	case frame.Have:
		h.pull(f)
	case frame.Commit:
		h.hearCommit(Hint{f.Branch, f.Commit})
	}
}

func (h handler) Serve(ctx context.Context, f *frame.Frame) *frame.Frame {
	switch f.Kind {
	case frame.Compare:
		if f.Warm && !h.isWarm() {
			offer(h.urgent, f.From)
		}
		h.mu.Lock()
		defer h.mu.Unlock()
		reply := h.ledger.Compare(f.Ranges)
		reply.Warm = h.vouches()
		return reply
	case frame.Want:
		h.mu.Lock()
		defer h.mu.Unlock()
		offers, served := h.ledger.Offers(f.Items)
		return &frame.Frame{Offers: offers, Served: uint64(served)}
	case frame.Push:
		h.receive(f.Offers, false)
		return &frame.Frame{}
	case frame.Facts:
		return h.factsForRelease1(ctx)
	case frame.Ask:
		return &frame.Frame{Body: h.desk.Serve(ctx, f.Body)}
	}
	return &frame.Frame{Error: "this pullet does not know that request"}
}
