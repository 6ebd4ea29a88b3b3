package ledger

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"testing"

	"example.com/pullet/mesh/internal/frame"
	"example.com/pullet/mesh/internal/policy"
	"example.com/pullet/mesh/internal/record"
)

func entry(host int, seq uint64) Entry {
	name := fmt.Sprint("h", host)
	hash := sha256.Sum256(fmt.Append(nil, name, " ", seq))
	return Entry{Record: &record.Record{Kind: record.KindHost, Name: name, Key: "k", Seq: seq, Slot: record.SlotOf(record.KindHost, name, "k"), Hash: record.Sum(hash[:16])}}
}

// Two ledgers must find exactly the records in which they differ, and list few others on the way.
func TestCompareFindsTheDifference(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, c := range []struct{ hosts, differing int }{{0, 0}, {5, 5}, {300, 0}, {300, 40}, {20_000, 3}, {20_000, 5000}} {
		ours, theirs := New("", policy.Default(), nil), New("", policy.Default(), nil)
		var wantWant, wantGive int
		for host := range c.hosts {
			seqs := [2]uint64{1, 1}
			if host < c.differing {
				seqs[random.IntN(2)] = 2 * random.Uint64N(2) // missing, or newer
			}
			for i, l := range []*Ledger{ours, theirs} {
				if seqs[i] > 0 {
					l.Restore(entry(host, seqs[i]))
				}
			}
			if seqs[0] < seqs[1] {
				wantWant++
			} else if seqs[0] > seqs[1] {
				wantGive++
			}
		}
		var wants, gives, listed int
		for ranges := []frame.Range{ours.Root()}; len(ranges) > 0; {
			reply := theirs.Compare(ranges)
			deeper, want, give := ours.Difference(reply)
			ranges, wants, gives, listed = deeper, wants+len(want), gives+len(give), listed+len(reply.Items)
		}
		if wants != wantWant || gives != wantGive || listed > 16*c.differing {
			t.Errorf("%+v: wants %d of %d, gives %d of %d, after listing %d", c, wants, wantWant, gives, wantGive, listed)
		}
	}
}
