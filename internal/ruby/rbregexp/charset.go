package rbregexp

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

type span struct{ lo, hi rune }

type spans []span

// A charSet lists its members up to a limit, in order and without overlap. It is a function so that a program for
// ASCII subjects never walks a Unicode table.
type charSet func(limit rune) spans

func (s spans) set() charSet {
	return func(limit rune) spans { return slices.Clone(s).tidy(limit) }
}

// tidy sorts, merges and clips in place.
func (s spans) tidy(limit rune) spans {
	slices.SortFunc(s, func(a, b span) int { return cmp.Compare(a.lo, b.lo) })
	out := s[:0]
	for _, r := range s {
		if r.lo > limit {
			break
		}
		r.hi = min(r.hi, limit)
		if n := len(out); n > 0 && r.lo <= out[n-1].hi+1 {
			out[n-1].hi = max(out[n-1].hi, r.hi)
		} else {
			out = append(out, r)
		}
	}
	return out
}

func union(sets []charSet) charSet {
	if len(sets) == 1 {
		return sets[0]
	}
	return func(limit rune) spans {
		var all spans
		for _, set := range sets {
			all = append(all, set(limit)...)
		}
		return all.tidy(limit)
	}
}

func complement(set charSet) charSet {
	return func(limit rune) spans { return set(limit).gaps(limit) }
}

func (s spans) gaps(limit rune) spans {
	var out spans
	var next rune
	for _, r := range s {
		if r.lo > next {
			out = append(out, span{next, r.lo - 1})
		}
		next = r.hi + 1
	}
	if next <= limit {
		out = append(out, span{next, limit})
	}
	return out
}

func intersection(a, b charSet) charSet {
	return complement(union([]charSet{complement(a), complement(b)}))
}

func onlyASCII(set charSet) charSet {
	return func(rune) spans { return set(unicode.MaxASCII) }
}

// folded adds the other cases of a set's members.
func folded(set charSet) charSet {
	const lastCased = 0x1E943
	return func(limit rune) spans {
		s := set(limit)
		for _, r := range s[:len(s):len(s)] {
			for c := r.lo; c <= min(r.hi, lastCased); c++ {
				for other := unicode.SimpleFold(c); other != c; other = unicode.SimpleFold(other) {
					if other < r.lo || other > r.hi {
						s = append(s, span{other, other})
					}
				}
			}
		}
		return s.tidy(limit)
	}
}

// tables is the set of the characters in extra and in any of the tables.
func tables(extra string, list ...*unicode.RangeTable) charSet {
	return func(limit rune) spans {
		var s spans
		add := func(lo, hi, stride rune) {
			if stride == 1 && lo <= limit {
				s = append(s, span{lo, hi})
				return
			}
			for ; lo <= min(hi, limit); lo += stride {
				s = append(s, span{lo, lo})
			}
		}
		for _, r := range extra {
			add(r, r, 1)
		}
		for _, t := range list {
			for _, r := range t.R16 {
				add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
			}
			for _, r := range t.R32 {
				add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
			}
		}
		return s.tidy(limit)
	}
}

func propertyKey(name string) string {
	return strings.Map(func(r rune) rune {
		if r == ' ' || r == '_' || r == '-' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// property returns the set that \p{name} stands for, or nil.
func property(name string) charSet {
	switch name = propertyKey(name); name {
	case "any":
		return spans{{0, unicode.MaxRune}}.set()
	case "ascii":
		return spans{{0, unicode.MaxASCII}}.set()
	case "alpha", "alphabetic":
		return tables("", unicode.L, unicode.Nl, unicode.Other_Alphabetic)
	case "alnum":
		return tables("", unicode.L, unicode.Nl, unicode.Other_Alphabetic, unicode.Nd)
	case "word":
		return tables("", unicode.L, unicode.Nl, unicode.Other_Alphabetic, unicode.Nd, unicode.M, unicode.Pc)
	case "digit":
		return tables("", unicode.Nd)
	case "xdigit":
		return tables("", unicode.ASCII_Hex_Digit)
	case "upper", "uppercase":
		return tables("", unicode.Lu, unicode.Other_Uppercase)
	case "lower", "lowercase":
		return tables("", unicode.Ll, unicode.Other_Lowercase)
	case "space":
		return tables("", unicode.White_Space)
	case "blank":
		return tables("\t", unicode.Zs)
	case "cntrl":
		return tables("", unicode.Cc)
	case "punct":
		return tables("", unicode.P)
	case "xposixpunct":
		return tables("$+<=>^`|~", unicode.P)
	case "graph":
		return tables("", unicode.L, unicode.M, unicode.N, unicode.P, unicode.S, unicode.Cf)
	case "print":
		return tables("", unicode.L, unicode.M, unicode.N, unicode.P, unicode.S, unicode.Cf, unicode.Z)
	}
	for alias, category := range unicode.CategoryAliases {
		if propertyKey(alias) == name {
			return tables("", unicode.Categories[category])
		}
	}
	for _, family := range [...]map[string]*unicode.RangeTable{unicode.Categories, unicode.Scripts, unicode.Properties} {
		for key, table := range family {
			if propertyKey(key) == name {
				return tables("", table)
			}
		}
	}
	return nil
}
