package graph

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"example.com/pullet/internal/puppet/catalog"
)

// build makes a graph of primitives, in which the first of each pair comes before the second.
func build(size int, pairs ...[2]ID) *Graph {
	b := NewBuilder(size)
	for range size {
		b.Add(&catalog.Resource{})
	}
	for _, pair := range pairs {
		b.Relate(pair[0], pair[1], Before)
	}
	return b.Graph()
}

func order(w *Walk, visit func(ID)) (ids []ID) {
	for id, ok := w.Next(); ok; id, ok = w.Next() {
		if visit != nil {
			visit(id)
		}
		w.Finish(id)
		ids = append(ids, id)
	}
	return ids
}

func TestNestingLeavesTheGraphAlone(t *testing.T) {
	g := build(4, [2]ID{0, 1})
	w := g.Walk()
	nested := order(w, func(id ID) {
		if id == 0 {
			fresh := w.Add()
			w.Nest(0, []Child{{ID: fresh, After: 3}, {ID: 3, After: 0}})
		}
	})
	if want := []ID{0, 3, 4, 5, 1, 2}; !slices.Equal(nested, want) {
		t.Errorf("with children the order is %v, want %v", nested, want)
	}
	if again, want := order(g.Walk(), nil), []ID{0, 1, 2, 3}; !slices.Equal(again, want) {
		t.Errorf("the next walk goes %v, want %v", again, want)
	}
}

func TestAWalkIsWholeUnlessThereIsACycle(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const size = 7
		vertex := rapid.Map(rapid.IntRange(0, size-1), func(i int) ID { return ID(i) })
		pair := rapid.Custom(func(t *rapid.T) [2]ID { return [2]ID{vertex.Draw(t, "from"), vertex.Draw(t, "to")} })
		pairs := rapid.SliceOfN(pair, 0, 8).Draw(t, "pairs")
		g := build(size, pairs...)

		cycles := g.Cycles(func(id ID) string { return fmt.Sprint(id) })
		whole := len(order(g.Walk(), nil)) == size
		if whole != (len(cycles) == 0) {
			t.Fatalf("whole is %v, with the cycles %v", whole, cycles)
		}
		for _, cycle := range cycles {
			for i, link := range cycle {
				next := cycle[(i+1)%len(cycle)]
				if link.To != next.From || !slices.Contains(pairs, [2]ID{link.From, link.To}) {
					t.Fatalf("%v is no cycle", cycle)
				}
			}
		}
	})
}
