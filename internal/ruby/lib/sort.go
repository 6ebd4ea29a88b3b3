package lib

import (
	"math"
	"math/bits"
	"slices"

	"example.com/pullet/internal/ruby"
)

func init() { ruby.Enumerable.Define(defineRanking) }

// mergeSort makes the comparisons that Ruby makes through glibc's qsort_r, so that ties and the results of
// an inconsistent block come out the same.
func mergeSort[T any](items []T, order func(a, b T) int) {
	var sort func(items, spare []T)
	sort = func(items, spare []T) {
		if len(items) < 2 {
			return
		}
		left, right := items[:len(items)/2], items[len(items)/2:]
		sort(left, spare)
		sort(right, spare)
		merged := spare[:0]
		for len(left) > 0 && len(right) > 0 {
			if order(left[0], right[0]) <= 0 {
				merged, left = append(merged, left[0]), left[1:]
			} else {
				merged, right = append(merged, right[0]), right[1:]
			}
		}
		copy(items, append(merged, left...))
	}
	sort(items, make([]T, len(items)))
}

// uniform reports whether the keys are all small Integers or all Floats, for which sort_by has a sort of its own.
func uniform(all []ranked) bool {
	return !slices.ContainsFunc(all, func(r ranked) bool { _, ok := r.key.(ruby.Int); return !ok }) ||
		!slices.ContainsFunc(all, func(r ranked) bool { f, ok := r.key.(ruby.Float); return !ok || math.IsNaN(float64(f)) })
}

// quickSort leaves ties where Ruby's sort_by does: Hoare's partition about a median of three, down to runs of
// sixteen, which are sorted stably.
func quickSort(all []ranked, order func(a, b ranked) int, depth int) {
	if len(all) <= 16 || depth == 0 {
		mergeSort(all, order)
		return
	}
	i, j := 0, len(all)-1
	three := []ranked{all[i], all[len(all)/2], all[j]}
	slices.SortFunc(three, order)
	for pivot := three[1]; i <= j; {
		for order(all[i], pivot) < 0 {
			i++
		}
		for order(pivot, all[j]) < 0 {
			j--
		}
		if i <= j {
			all[i], all[j] = all[j], all[i]
			i, j = i+1, j-1
		}
	}
	quickSort(all[j+1:], order, depth-1)
	quickSort(all[:i], order, depth-1)
}

// ranked pairs an item with what it is ordered by.
type ranked struct{ key, item value }

// ranking returns the members and their order: by the block's keys for a method named ..._by, else by comparator.
func ranking(c *call, by bool) ([]ranked, func(a, b ranked) int) {
	order := comparator(c)
	if by {
		order = func(a, b value) int { return compare(c.Interp, a, b) }
	}
	items := collect(c.Interp, c.Self)
	all := make([]ranked, len(items))
	for i, item := range items {
		all[i] = ranked{item, item}
		if by {
			all[i].key = c.Yield(item)
		}
	}
	return all, func(a, b ranked) int { return order(a.key, b.key) }
}

func sorted(all []ranked, order func(a, b ranked) int) []value {
	mergeSort(all, order)
	items := make([]value, len(all))
	for i, r := range all {
		items[i] = r.item
	}
	return items
}

// extreme returns the first of the greatest members, or with a direction of -1 of the least.
func extreme(all []ranked, order func(a, b ranked) int, direction int) value {
	if len(all) == 0 {
		return nil
	}
	best := all[0]
	for _, r := range all[1:] {
		if order(r, best)*direction > 0 {
			best = r
		}
	}
	return best.item
}

func extremes(by bool, direction int) ruby.Native {
	return func(c *call) value {
		if c.Arg(0) == nil {
			all, order := ranking(c, by)
			return extreme(all, order, direction)
		}
		n := c.Int(0)
		if n < 0 {
			c.Raise(ruby.ArgumentError, "negative size (%d)", n)
		}
		if n == 0 {
			return list()
		}
		all, order := ranking(c, by)
		mergeSort(all, order)
		if direction > 0 {
			slices.Reverse(all)
		}
		if len(all) > n && tiesMatter(c, all, n, order) {
			c.Refuse("%s(%d) of members that tie (sort them by a key that tells them apart)", c.Name, n)
		}
		best := list()
		for _, r := range all[:min(n, len(all))] {
			best.Items = append(best.Items, r.item)
		}
		return best
	}
}

// tiesMatter reports whether one of the first n has the same rank as a member that differs from it.
// Which of those Ruby keeps, and in what order, is an accident of how it selects.
func tiesMatter(c *call, inOrder []ranked, n int, order func(a, b ranked) int) bool {
	for i := 1; i < len(inOrder); i++ {
		before, this := inOrder[i-1], inOrder[i]
		tied := order(before, this) == 0
		if !tied && i >= n {
			return false
		}
		alike := ruby.ClassOf(before.item) == ruby.ClassOf(this.item) && c.Equal(before.item, this.item)
		if tied && !alike {
			return true
		}
	}
	return false
}

// bothExtremes orders the members two at a time, as Ruby does, and holds the lesser against the least so far.
func bothExtremes(by bool) ruby.Native {
	return func(c *call) value {
		all, order := ranking(c, by)
		var lesser, greater []ranked
		for pair := range slices.Chunk(all, 2) {
			low, high := pair[0], pair[0]
			if len(pair) == 2 {
				switch n := order(pair[0], pair[1]); {
				case n > 0:
					low = pair[1]
				case n < 0:
					high = pair[1]
				}
			}
			lesser, greater = append(lesser, low), append(greater, high)
			if len(lesser) == 2 {
				lesser, greater = keepFirst(lesser, order, -1), keepFirst(greater, order, 1)
			}
		}
		return list(extreme(lesser, order, -1), extreme(greater, order, 1))
	}
}

// keepFirst drops the later of two, unless it lies further in the direction.
func keepFirst(two []ranked, order func(a, b ranked) int, direction int) []ranked {
	if order(two[1], two[0])*direction > 0 {
		return two[1:]
	}
	return two[:1]
}

func defineRanking(t *table) {
	t.Def("sort", 0, 0, func(c *call) value { return list(sorted(ranking(c, false))...) })
	t.Def("min", 0, 1, extremes(false, -1))
	t.Def("max", 0, 1, extremes(false, 1))
	t.Def("minmax", 0, 0, bothExtremes(false))
	iterator(t, "sort_by", 0, 0, func(c *call) value {
		all, order := ranking(c, true)
		if uniform(all) && !slices.IsSortedFunc(all, order) {
			quickSort(all, order, 2*(bits.Len(uint(len(all)))-1))
		}
		return list(sorted(all, order)...)
	})
	iterator(t, "min_by", 0, 1, extremes(true, -1))
	iterator(t, "max_by", 0, 1, extremes(true, 1))
	iterator(t, "minmax_by", 0, 0, bothExtremes(true))
}
