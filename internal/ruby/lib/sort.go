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

// orderOf gives the order of a call: by the block's keys for a method named ..._by, else by comparator.
func orderOf(c *call, by bool) func(a, b ranked) int {
	order := comparator(c)
	if by {
		order = func(a, b value) int { return compare(c.Interp, a, b) }
	}
	return func(a, b ranked) int { return order(a.key, b.key) }
}

func rank(c *call, by bool, item value) ranked {
	if by {
		return ranked{c.Yield(item), item}
	}
	return ranked{item, item}
}

// ranking returns the members and their order.
func ranking(c *call, by bool) ([]ranked, func(a, b ranked) int) {
	items := collect(c.Interp, c.Self)
	all := make([]ranked, len(items))
	for i, item := range items {
		all[i] = rank(c, by, item)
	}
	return all, orderOf(c, by)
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
		order := orderOf(c, by)
		best := shortlist{size: n, order: func(a, b ranked) int { return -direction * order(a, b) }}
		for item := range members(c) {
			c.Grow(2 * itemSize)
			best.offer(rank(c, by, item))
		}
		best.trim()
		items := sorted(best.kept, order)
		if direction > 0 {
			slices.Reverse(items)
		}
		return list(items...)
	}
}

// A shortlist finds the first few of many. Which of equal items stay depends on the way, so that is Ruby's:
// it gathers four times as many as are wanted, and then selects among them.
type shortlist struct {
	size  int
	order func(a, b ranked) int
	kept  []ranked
	bar   *ranked // what a further item must beat
}

func (s *shortlist) offer(r ranked) {
	if s.bar != nil && s.order(r, *s.bar) >= 0 {
		return
	}
	s.kept = append(s.kept, r)
	if len(s.kept)/4 == s.size {
		s.trim()
	}
}

// trim is a quickselect.
func (s *shortlist) trim() {
	if len(s.kept) <= s.size {
		return
	}
	for from, to := 0, len(s.kept); ; {
		below, equal := partition(s.kept[from:to], s.order)
		switch first := from + below; {
		case s.size < first:
			to = first
		case s.size > first+equal:
			from = first + equal
		default:
			s.bar, s.kept = new(s.kept[first]), s.kept[:s.size]
			return
		}
	}
}

// partition puts what is below the middle item first and its equals next, and counts both.
func partition(all []ranked, order func(a, b ranked) int) (below, equal int) {
	swap := func(i, j int) { all[i], all[j] = all[j], all[i] }
	last := len(all) - 1
	swap(last/2, last)
	equal = 1 // these wait at the end
	for i := 0; i+equal <= last; {
		switch n := order(all[i], all[last]); {
		case n == 0:
			swap(i, last-equal)
			equal++
		case n < 0:
			swap(i, below)
			below, i = below+1, i+1
		default:
			i++
		}
	}
	for i := 0; i < equal && below+i < last-i; i++ {
		swap(below+i, last-i)
	}
	return below, equal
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
