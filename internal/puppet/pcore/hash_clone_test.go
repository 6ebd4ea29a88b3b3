package pcore

import (
	"maps"
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestClonesOfAHashNeverSeeEachOthersKeys(t *testing.T) {
	const keys = 400
	luck := rand.New(rand.NewPCG(1, 2))
	key := func(n int) Value {
		if n%2 == 0 {
			return Integer(n)
		}
		return String(strconv.Itoa(n))
	}
	hashes, models := []*Hash{NewHash(0)}, []map[int]Value{{}}
	for step := range 6000 {
		// Mostly the newest, so that chains of clones outgrow their borrowed index.
		i := max(0, len(hashes)-1-luck.IntN(2))
		if luck.IntN(20) == 0 {
			hashes, models = append(hashes, hashes[i].Clone()), append(models, maps.Clone(models[i]))
			continue
		}
		n := luck.IntN(keys)
		hashes[i].Set(key(n), Integer(step))
		models[i][n] = Integer(step)
	}
	for i, h := range hashes {
		for n := range keys {
			want, wanted := models[i][n]
			if got, found := h.Get(key(n)); found != wanted || found && got != want || h.Len() != len(models[i]) {
				t.Fatalf("hash %d has %v at %d, want %v", i, got, n, want)
			}
		}
	}
}
