package cache

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/pullet/mesh/internal/ledger"
	"example.com/pullet/mesh/internal/record"
)

func filled(t *testing.T, records, size int) (string, Header, map[record.Sum]ledger.Entry) {
	const laterKind = 99 // whose body this release does not read
	path, header, entries := filepath.Join(t.TempDir(), "cache.db"), Header{Mesh: "m", Warm: true}, map[record.Sum]ledger.Entry{}
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	for i := range records {
		r, err := record.Draft{Kind: laterKind, Name: fmt.Sprint("h", i), Seq: 1, Body: strings.Repeat("x", size)}.Sign("m", key)
		if err != nil {
			t.Fatal(err)
		}
		entries[r.Slot], header.Root = ledger.Entry{Record: r, Expired: i%2 == 0}, ledger.Plus(header.Root, r.Hash)
	}
	if err := Replace(path, header, entries); err != nil {
		t.Fatal(err)
	}
	return path, header, entries
}

func holds(loaded []ledger.Entry, want map[record.Sum]ledger.Entry) bool {
	return len(loaded) == len(want) && !slices.ContainsFunc(loaded, func(e ledger.Entry) bool {
		return want[e.Slot].Record == nil || want[e.Slot].Raw != e.Raw || want[e.Slot].Expired != e.Expired
	})
}

func TestUpdate(t *testing.T) {
	path, was, entries := filled(t, 20, 1<<19) // enough to be read in parts
	gone, now := slices.Collect(maps.Keys(entries))[0], Header{Mesh: "m"}
	delete(entries, gone)
	for _, e := range entries {
		now.Root = ledger.Plus(now.Root, e.Hash)
	}
	if err := Update(path, was.Root, now, map[record.Sum]ledger.Entry{gone: {}}); err != nil {
		t.Fatal(err)
	}
	if header, loaded, err := Load(path); err != nil || header != now || !holds(loaded, entries) {
		t.Errorf("%+v, %d records, %v", header, len(loaded), err)
	}
	if Update(path, was.Root, now, nil) == nil {
		t.Error("changes were applied to a cache that they were not made for")
	}
}

// Damage must give an error or, where it misses all that counts, the very same records.
func TestDamageIsNeverBelieved(t *testing.T) {
	const page = 4096
	path, _, entries := filled(t, 100, 700)
	whole, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	random, caught := rand.New(rand.NewPCG(1, 2)), 0
	for i := range 200 {
		data, at := slices.Clone(whole), random.IntN(len(whole)*3/4)
		switch i % 4 {
		case 0:
			data = data[:at]
		case 1:
			data[at] ^= 1 << random.IntN(8)
		case 2:
			clear(data[at/page*page:][:page])
		case 3:
			copy(data[at/page*page:][:page], whole[random.IntN(len(whole)/page)*page:])
		}
		path := fmt.Sprint(path, i) // a file that bbolt gave up on may still be mapped and locked
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		if _, loaded, err := Load(path); errors.Is(err, ErrDamaged) {
			caught++
		} else if err != nil || !holds(loaded, entries) {
			t.Errorf("damage %d: %d records, %v", i, len(loaded), err)
		}
	}
	if caught < 50 {
		t.Errorf("only %d of 200 were damaged enough to test anything", caught)
	}
}
