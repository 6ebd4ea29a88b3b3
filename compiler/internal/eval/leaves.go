package eval

import (
	"errors"
	"slices"

	"example.com/pullet/internal/puppet/pcore"
)

// The limits on the value of one attribute. Sharing makes a huge value cheap to build, but not to write out.
const (
	maxLeaves  = 10_000_000
	maxNesting = 1000
)

var errHugeValue = errors.New("The value is nested more than 1,000 deep or has more than 10,000,000 parts")

// mapLeaves replaces what arrays and hashes hold, at any depth. Replace gives nil to keep a value,
// and whatever is unchanged is shared. Unresolved facts are left alone.
func mapLeaves(v pcore.Value, replace func(pcore.Value) (pcore.Value, error)) (pcore.Value, error) {
	m := leafMapper{replace: replace}
	mapped, err := m.walk(v, 0)
	if mapped == nil {
		mapped = v
	}
	return mapped, err
}

type leafMapper struct {
	replace func(pcore.Value) (pcore.Value, error)
	seen    int
}

func (m *leafMapper) walk(v pcore.Value, depth int) (pcore.Value, error) {
	m.seen++
	if m.seen > maxLeaves || depth > maxNesting {
		return nil, errHugeValue
	}
	switch v := v.(type) {
	case pcore.String, pcore.Integer, pcore.Boolean:
		return nil, nil
	case pcore.Array:
		var changed pcore.Array
		for i, element := range v {
			if mapped, err := m.walk(element, depth+1); err != nil {
				return nil, err
			} else if mapped != nil {
				if changed == nil {
					changed = slices.Clone(v)
				}
				changed[i] = mapped
			}
		}
		if changed == nil {
			return nil, nil
		}
		return changed, nil
	case *pcore.Hash:
		if v.Lazy() {
			return nil, nil
		}
		return m.hash(v, depth+1)
	}
	return m.replace(v)
}

func (m *leafMapper) hash(hash *pcore.Hash, depth int) (pcore.Value, error) {
	var changed *pcore.Hash
	for i, e := range hash.Entries() {
		for _, part := range [...]*pcore.Value{&e.Key, &e.Value} {
			mapped, err := m.walk(*part, depth)
			if err != nil {
				return nil, err
			}
			if mapped == nil {
				continue
			}
			*part = mapped
			if changed == nil {
				changed = pcore.NewHash(hash.Len())
				for _, earlier := range hash.Entries()[:i] {
					changed.Set(earlier.Key, earlier.Value)
				}
			}
		}
		if changed != nil {
			changed.Set(e.Key, e.Value)
		}
	}
	if changed == nil {
		return nil, nil
	}
	return changed, nil
}
