package hiera

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/ruby/rbregexp"
)

// deepOptions is the options of a deep merge.
type deepOptions struct {
	knockout         *pcore.String
	sort, hashArrays bool

	// Only unconstrained_deep and reverse_deep have these.
	reverse, overwriteArrays, extendArrays, preserve bool
}

// merge lays high over low as Ruby's deep_merge gem does. It also returns the knockouts that removed nothing.
func (o *deepOptions) merge(high, low pcore.Value) (v pcore.Value, idle []string, err error) {
	m := merger{deepOptions: o}
	if o.knockout != nil {
		switch {
		case *o.knockout == "":
			return nil, nil, errors.New("knockout_prefix cannot be an empty string in deep_merge!")
		case o.preserve:
			return nil, nil, errors.New("knockout_prefix cannot be used with preserve_unmergeables")
		}
		// The gem does not quote the prefix, so it is a pattern.
		if m.prefix, err = rbregexp.Compile("^"+string(*o.knockout), 0); err != nil {
			return nil, nil, fmt.Errorf("%w, in knockout_prefix", err)
		}
	}
	if o.reverse {
		high, low = low, high
	}
	v = m.merge(high, low, apart)
	return v, m.idle, m.err
}

type merger struct {
	*deepOptions
	prefix *rbregexp.Regexp // nil without knockouts
	idle   []string
	err    error
}

// kinship says how the two sides of a merge are related. The gem merges a value that has
// nothing under it with a shallow copy of itself, so the parts of that are merged with
// their very selves, and what is removed from one side goes from the other too.
type kinship uint8

const (
	apart kinship = iota
	copied
	same
)

func (m *merger) merge(high, low pcore.Value, kin kinship) pcore.Value {
	if high == pcore.Undef {
		return low
	}
	if !pcore.Truthy(low) && !m.preserve {
		return high
	}
	lowList, lowIsList := low.(pcore.Array)
	switch high := high.(type) {
	case *pcore.Hash:
		if lowHash, ok := low.(*pcore.Hash); ok {
			return m.hashes(high, lowHash, kin)
		}
		if high.Len() == 0 {
			return low // the gem decides key by key, so with none it leaves low alone
		}
		if lowIsList && m.extendArrays {
			return slices.Concat(lowList, slices.Repeat(pcore.Array{high}, high.Len()))
		}
		if high.Len() > 1 && !m.preserve {
			// The first key makes high the result, and the others are then merged with themselves.
			out := high.Clone()
			for _, e := range high.Entries()[1:] {
				out.Set(e.Key, m.merge(e.Value, e.Value, same))
			}
			return out
		}
	case pcore.Array:
		return m.arrays(high, low, kin)
	default:
		if lowIsList && m.extendArrays {
			return append(slices.Clip(lowList), high)
		}
	}
	return m.replace(high, low)
}

func (m *merger) hashes(high, low *pcore.Hash, kin kinship) pcore.Value {
	out := low.Clone()
	if kin == copied {
		kin = same
	}
	for k, v := range high.All() {
		if under, _ := low.Get(k); pcore.Truthy(under) {
			out.Set(k, m.merge(v, under, kin))
		} else {
			out.Set(k, m.merge(v, v, copied))
		}
	}
	return out
}

// replace gives the result when the two sides are not collections of one kind.
func (m *merger) replace(high, low pcore.Value) pcore.Value {
	if m.preserve {
		return low
	}
	if list, ok := high.(pcore.Array); ok && m.prefix != nil {
		return slices.DeleteFunc(slices.Clone(list), func(item pcore.Value) bool { return m.target(item) != nil })
	}
	if m.target(high) != nil {
		return pcore.String("")
	}
	return high
}

// target returns what v knocks out, or nil if it is not a knockout.
func (m *merger) target(v pcore.Value) pcore.Value {
	text, ok := v.(pcore.String)
	if !ok || m.prefix == nil {
		return nil
	}
	bare, err := m.prefix.Replace(string(text), "", true)
	m.err = cmp.Or(m.err, err)
	if err != nil || bare == string(text) {
		return nil
	}
	return pcore.String(bare)
}

func without(list pcore.Array, item pcore.Value) pcore.Array {
	return slices.DeleteFunc(list, func(v pcore.Value) bool { return v == item }) // item is a String, so == is safe
}

func (m *merger) arrays(high pcore.Array, under pcore.Value, kin kinship) pcore.Value {
	if m.overwriteArrays {
		return high
	}
	low, lowIsList := under.(pcore.Array)
	if m.prefix != nil && slices.Contains(high, pcore.Value(*m.knockout)) { // the prefix alone empties what is below
		high, low = without(slices.Clone(high), *m.knockout), nil
		if kin == same {
			high = nil
		}
	}
	if !lowIsList {
		return m.replace(high, under)
	}
	if m.prefix != nil && kin == same {
		high = m.knockSelf(slices.Clone(high))
		low = high
	} else if m.prefix != nil {
		high, low = m.knock(slices.Clone(high), slices.Clone(low))
	}
	notHash := func(v pcore.Value) bool { _, ok := v.(*pcore.Hash); return !ok }
	var out pcore.Array
	if m.hashArrays && !slices.ContainsFunc(high, notHash) && !slices.ContainsFunc(low, notHash) {
		if kin == copied {
			kin = same
		}
		out = slices.Concat(low, high[min(len(low), len(high)):])
		for i := range min(len(low), len(high)) {
			out[i] = m.merge(high[i], low[i], kin)
		}
	} else {
		out = pcore.Unique(slices.Concat(low, high))
	}
	if m.sort {
		slices.SortStableFunc(out, m.compare)
	}
	return out
}

func (m *merger) knock(high, low pcore.Array) (_, _ pcore.Array) {
	high = slices.DeleteFunc(high, func(item pcore.Value) bool {
		target := m.target(item)
		if target == nil {
			return false
		}
		if !slices.Contains(low, target) {
			m.idle = append(m.idle, pcore.ToString(item))
		}
		low = without(without(low, target), item)
		return true
	})
	return high, low
}

// knockSelf is knock for a list that is both sides. It shrinks under Ruby's cursor, which then
// passes over what moves into the knockout's place: that item is lost too.
func (m *merger) knockSelf(list pcore.Array) pcore.Array {
	kept, next := 0, 0
	for ; next < len(list); next++ {
		item := list[next]
		if target := m.target(item); target != nil {
			m.idle = append(m.idle, pcore.ToString(item))
			list = without(without(list, target), item)
			continue
		}
		list[kept] = item
		kept++
	}
	return list[:min(kept, len(list))]
}

// compare is Ruby's <=>.
func (m *merger) compare(a, b pcore.Value) int {
	switch a := a.(type) {
	case pcore.String:
		if b, ok := b.(pcore.String); ok {
			return strings.Compare(string(a), string(b))
		}
	case pcore.Integer, pcore.Float:
		if order, err := pcore.Compare(a, b); err == nil {
			return order
		}
	case pcore.Array:
		if b, ok := b.(pcore.Array); ok {
			return slices.CompareFunc(a, b, m.compare)
		}
	}
	if m.err == nil && !pcore.Same(a, b) {
		m.err = fmt.Errorf("comparison of %s with %s failed in sort_merged_arrays", a.TypeName(), b.TypeName())
	}
	return 0
}

// DeepMerge lays high over low for Ruby code, with options under the gem's names.
func DeepMerge(high, low pcore.Value, options *pcore.Hash) (pcore.Value, error) {
	how := strategy{name: "unconstrained_deep", kind: deepMerge, deep: &deepOptions{}}
	for name, v := range options.All() {
		if err := how.set(pcore.ToString(name), v); err != nil {
			return nil, err
		}
	}
	merged, _, err := how.deep.merge(high, low)
	return merged, err
}
