package rubybridge

import (
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/ruby"
)

// Identity is the same for two collections exactly when they are one, not merely equal.
type Identity struct {
	hash   *pcore.Hash
	first  *pcore.Value
	length int
}

// IdentityOf identifies a Hash, or an Array that has memory of its own.
func IdentityOf(v pcore.Value) (Identity, bool) {
	switch v := v.(type) {
	case *pcore.Hash:
		return Identity{hash: v}, v != nil
	case pcore.Array:
		if cap(v) > 0 {
			return Identity{first: &v[:1][0], length: len(v)}, true
		}
	}
	return Identity{}, false
}

// Copy is a value in Ruby that can tell what Ruby code has done to it. In Puppet a manifest
// and its templates hold the same objects, and real modules change them in place.
type Copy struct {
	Original pcore.Value
	Value    ruby.Value
	in       *ruby.Interp
	parts    []part
}

type part struct {
	original pcore.Value
	copied   ruby.Value
}

// NewCopy is ToRuby that remembers.
func NewCopy(in *ruby.Interp, v pcore.Value) *Copy {
	c := copier{in: in}
	copied := c.toRuby(v)
	return &Copy{v, copied, in, c.parts}
}

// Adopt is FromRuby that remembers.
func Adopt(in *ruby.Interp, v ruby.Value) *Copy {
	original := FromRuby(in, v)
	return &Copy{original, v, in, []part{{original, v}}}
}

// Sync brings Original up to date. It returns nil if nothing has changed, and else
// the new form of each collection that has, at any depth.
func (c *Copy) Sync() map[Identity]pcore.Value {
	if !changed(c.Original, c.Value) {
		return nil
	}
	// A collection that has not changed stays the very same, or it would no longer be shared with other values.
	back := converted{}
	for _, p := range c.parts {
		if !changed(p.original, p.copied) {
			back[p.copied] = p.original
		}
	}
	c.Original = back.fromRuby(c.in, c.Value)
	changes := map[Identity]pcore.Value{}
	for i, p := range c.parts {
		if id, ok := IdentityOf(p.original); ok && changed(p.original, p.copied) {
			changes[id] = back.fromRuby(c.in, p.copied)
			c.parts[i].original = changes[id]
		}
	}
	return changes
}

// converted gives each Ruby collection one form in Puppet, however often it occurs.
type converted map[ruby.Value]pcore.Value

func (known converted) fromRuby(in *ruby.Interp, v ruby.Value) pcore.Value {
	if before, ok := known[v]; ok {
		return before
	}
	switch collection := v.(type) {
	case *ruby.Array:
		known[v] = arrayFromRuby(in, collection, known.fromRuby)
	case *ruby.Hash:
		known[v] = hashFromRuby(in, collection, known.fromRuby)
	default:
		return FromRuby(in, v)
	}
	return known[v]
}

// Replace applies what Sync returned to any value, and reports whether that made a difference.
// It adds to changes each collection that it rebuilds, so that one that is shared stays shared.
func Replace(v pcore.Value, changes map[Identity]pcore.Value) (pcore.Value, bool) {
	id, ok := IdentityOf(v)
	if !ok || id.hash.Lazy() {
		return v, false
	}
	if replacement, seen := changes[id]; seen {
		if replacement == nil {
			return v, false
		}
		return replacement, true
	}
	changes[id] = nil
	if id.hash != nil {
		var rebuilt *pcore.Hash
		for _, e := range id.hash.Entries() {
			if value, differs := Replace(e.Value, changes); differs {
				if rebuilt == nil {
					rebuilt = id.hash.Clone()
				}
				rebuilt.Set(e.Key, value)
				changes[id] = rebuilt
			}
		}
	} else {
		var rebuilt pcore.Array
		for i, item := range v.(pcore.Array) {
			if value, differs := Replace(item, changes); differs {
				if rebuilt == nil {
					rebuilt = append(rebuilt, v.(pcore.Array)...)
				}
				rebuilt[i] = value
				changes[id] = rebuilt
			}
		}
	}
	return Replace(v, changes)
}

// changed reports whether Ruby code has altered what ToRuby made of original.
// A Hash that is still lazy has not changed.
func changed(original pcore.Value, copied ruby.Value) bool {
	switch original := original.(type) {
	case pcore.String:
		s, ok := copied.(*ruby.String)
		return (!ok || s.Text() != string(original)) && copied != ruby.Symbol(original)
	case pcore.Integer:
		return copied != ruby.Int(original)
	case pcore.Boolean:
		return copied != ruby.Bool(original)
	case pcore.Array:
		list, ok := copied.(*ruby.Array)
		if !ok || len(list.Items) != len(original) {
			return true
		}
		for i, item := range original {
			if changed(item, list.Items[i]) {
				return true
			}
		}
		return false
	case *pcore.Hash:
		h, ok := copied.(*ruby.Hash)
		return !ok || h.Source() == nil && hashChanged(original, h)
	case pcore.Float:
		f, ok := copied.(ruby.Float)
		return !ok || f < ruby.Float(original) || f > ruby.Float(original)
	}
	// Nothing else can change in place, so it is enough to see that it has not given way to plain data.
	switch copied.(type) {
	case nil:
		return original != pcore.Undef
	case *ruby.String, ruby.Int, ruby.Float, ruby.Bool, *ruby.Array, *ruby.Hash:
		return true
	}
	return original == pcore.Undef
}

func hashChanged(original *pcore.Hash, copied *ruby.Hash) bool {
	entries := original.Entries()
	if copied.Len() != len(entries) {
		return true
	}
	for key, v := range copied.All() {
		if changed(entries[0].Key, key) || changed(entries[0].Value, v) {
			return true
		}
		entries = entries[1:]
	}
	return false
}
