package plugin

import (
	"example.com/pullet/compiler/internal/hiera"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/rubypuppet"
	"example.com/pullet/internal/rubypuppet/rubybridge"
)

// The gem deep_merge comes with Puppet. Hiera's deep merge is that gem's, so it does the work here too.

var badMergeOption = class("DeepMerge::InvalidParameter", ruby.StandardError)

func init() {
	rubypuppet.DeepMerge.Define(nesting(badMergeOption), func(t *ruby.Table) { t.Static("deep_merge!", 2, 3, deepMerge) })
}

// deepMerge lays its first argument over its second, which it changes.
func deepMerge(c *ruby.Call) ruby.Value {
	options := &pcore.Hash{}
	if c.Arg(2) != nil {
		for key, v := range c.ToHash(c.Args[2]).All() {
			name, isSymbol := key.(ruby.Symbol)
			if !isSymbol || !ruby.Truthy(v) {
				continue
			}
			if !among("knockout_prefix preserve_unmergeables overwrite_arrays sort_merged_arrays merge_hash_arrays", string(name)) {
				c.Refuse("the option %s of deep_merge", name)
			}
			options.Set(pcore.String(name), rubybridge.FromRuby(c.Interp, v))
		}
	}
	low := mergeable(c.Interp, c.Args[1])
	merged, err := hiera.DeepMerge(mergeable(c.Interp, c.Args[0]), low, options)
	if err != nil {
		c.Raise(badMergeOption, "%s", reasonOf(err))
	}
	return update(c.Interp, c.Args[1], low, merged)
}

// mergeable converts collections and plain data. Anything else, such as a Symbol, passes through a merge as it is.
func mergeable(in *ruby.Interp, v ruby.Value) pcore.Value {
	in.Enter()
	defer in.Leave()
	switch v := v.(type) {
	case *ruby.Array:
		list := make(pcore.Array, len(v.Items))
		for i, item := range v.Items {
			list[i] = mergeable(in, item)
		}
		return list
	case *ruby.Hash:
		h := pcore.NewHash(v.Len())
		for key, value := range v.All() {
			h.Set(mergeable(in, key), mergeable(in, value))
		}
		return h
	case nil, ruby.Bool, ruby.Int, ruby.Float, *ruby.String:
		return rubybridge.FromRuby(in, v)
	}
	return rubybridge.Foreign{In: in, Value: v}
}

// update gives merged in Ruby. A Hash that target has at the same place is changed, not replaced. Before is target as it was.
func update(in *ruby.Interp, target ruby.Value, before, merged pcore.Value) ruby.Value {
	hash, wasHash := target.(*ruby.Hash)
	entries, isHash := merged.(*pcore.Hash)
	if !wasHash || !isHash {
		return rubybridge.ToRuby(in, merged)
	}
	for key, v := range entries.All() {
		old, existed := before.(*pcore.Hash).Get(key)
		if existed && pcore.Identical(old, v) {
			continue
		}
		name := rubybridge.ToRuby(in, key)
		inner, _ := hash.Get(name)
		in.Send(hash, "[]=", name, update(in, inner, old, v))
	}
	return hash
}
