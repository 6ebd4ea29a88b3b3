package plugin

import (
	"errors"
	"slices"
	"strings"
	"unsafe"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/rubypuppet/rubybridge"
)

var receiverClass = class("Puppet::Pops::Lookup::Context", ruby.ObjectClass)

func (rt *Runtime) toRuby(v pcore.Value) ruby.Value   { return rubybridge.ToRuby(rt.in, v) }
func (rt *Runtime) fromRuby(v ruby.Value) pcore.Value { return rubybridge.FromRuby(rt.in, v) }

func (rt *Runtime) allToRuby(values []pcore.Value) []ruby.Value {
	return rt.toRuby(pcore.Array(values)).(*ruby.Array).Items
}

func (rt *Runtime) allFromRuby(values []ruby.Value) []pcore.Value {
	return rt.fromRuby(ruby.NewArray(values...)).(pcore.Array)
}

// extension implements rubybridge.Extension.
type extension struct{ rt *Runtime }

func (e extension) ToRuby(v pcore.Value) (ruby.Value, bool) {
	switch v := v.(type) {
	case call.Receiver:
		return rubybridge.Wrap(receiverClass, v), true
	case *pcore.Object:
		native, ok := v.Native.(rubybridge.Foreign)
		return native.Value, ok && native.In == e.rt.in
	}
	return nil, false
}

func (e extension) FromRuby(v ruby.Value) (pcore.Value, bool) {
	if r, ok := dataOf[call.ResourceView](v); ok {
		ref := pcore.NewResourceType(r.Type, r.Title)
		ref.Passed = true
		return ref, true
	}
	for c := ruby.ClassOf(v); c != nil; c = c.Super {
		if t := e.rt.classes[c]; t != nil {
			return t.adopt(v), true
		}
	}
	return nil, false
}

// handoff lets one Ruby function call another with its own objects, as in Puppet: symbols stay
// symbols, and nothing is copied twice.
type handoff struct {
	args     []ruby.Value
	result   ruby.Value
	answered bool
}

// callFunction calls any function from Ruby.
func (rt *Runtime) callFunction(s *scope, name string, args []ruby.Value, block *ruby.Proc) ruby.Value {
	s.writeBack()
	converted := rt.allFromRuby(args)
	// One file may define several legacy functions, and only the one that it is named after can be looked up.
	if f := rt.legacy[name]; f != nil && !s.inspector().HasFunction(name) {
		result, err := f.Call(&call.Call{Scope: s.Scope, Name: name, At: rt.at}, converted)
		rt.check(err)
		return rt.toRuby(result)
	}
	h := &handoff{args: args}
	result, err := s.Invoke(&call.Call{Scope: s.Scope, Name: name, At: rt.at, Block: rt.toBlock(block, rt.fromRuby), Handoff: h}, converted)
	rt.check(err)
	if h.answered {
		return h.result
	}
	if text, ok := result.(pcore.String); ok && holdsSymbol(args, string(text)) {
		return ruby.Symbol(text)
	}
	return rt.toRuby(result)
}

// holdsSymbol reports whether text is not merely equal to a Symbol among values, but was made of it.
// Code hands lookup a Symbol as its default so that no String from Hiera can be taken for it.
func holdsSymbol(values []ruby.Value, text string) bool {
	return text != "" && anySymbol(values, 3, func(s ruby.Symbol) bool {
		return string(s) == text && unsafe.StringData(string(s)) == unsafe.StringData(text)
	})
}

// anySymbol searches values, and the values of their Arrays and Hashes down to a depth.
func anySymbol(values []ruby.Value, depth int, matches func(ruby.Symbol) bool) bool {
	return depth > 0 && slices.ContainsFunc(values, func(v ruby.Value) bool {
		switch v := v.(type) {
		case ruby.Symbol:
			return matches(v)
		case *ruby.Array:
			return anySymbol(v.Items, depth-1, matches)
		case *ruby.Hash:
			if v.Source() != nil {
				break
			}
			for _, value := range v.All() {
				if anySymbol([]ruby.Value{value}, depth-1, matches) {
					return true
				}
			}
		}
		return false
	})
}

// symbolDepth is how far into a result Symbols are sought.
const symbolDepth = 4

// withSymbols gives converted with each Symbol among its values put back, for a check of its type: to Puppet, a Symbol is no String.
func (rt *Runtime) withSymbols(v ruby.Value, converted pcore.Value, depth int) pcore.Value {
	if !anySymbol([]ruby.Value{v}, depth, func(ruby.Symbol) bool { return true }) {
		return converted
	}
	switch converted := converted.(type) {
	case pcore.String:
		return rubybridge.Foreign{In: rt.in, Value: v}
	case pcore.Array:
		list := slices.Clone(converted)
		for i, item := range v.(*ruby.Array).Items {
			list[i] = rt.withSymbols(item, list[i], depth-1)
		}
		return list
	case *pcore.Hash:
		hash := converted.Clone()
		for key, value := range v.(*ruby.Hash).All() {
			name := rt.fromRuby(key)
			hash.Set(name, rt.withSymbols(value, rt.fromRuby(value), depth-1))
		}
		return hash
	}
	return converted
}

// toProc makes a Ruby block of a lambda, or gives nil for none.
func (rt *Runtime) toProc(block call.Block) *ruby.Proc {
	if block == nil {
		return nil
	} else if own, ok := block.(rubyBlock); ok {
		return own.proc
	}
	arity, most := block.Arity()
	if most != arity {
		arity = -arity - 1
	}
	p := ruby.NewBlock(arity, func(args []ruby.Value) ruby.Value {
		result, err := block.Yield(rt.allFromRuby(args)...)
		if _, isMistake := errors.AsType[*diag.Error](err); err != nil && !isMistake && !errors.Is(err, call.ErrBreak) {
			rt.in.Abort(err) // a return() on its way out, which no rescue takes
		}
		rt.check(err)
		return rt.toRuby(result)
	})
	set(&rt.blocks, p, block)
	return p
}

// rubyBlock implements call.Block.
type rubyBlock struct {
	rt      *Runtime
	proc    *ruby.Proc
	convert func(ruby.Value) pcore.Value
}

func (rt *Runtime) toBlock(p *ruby.Proc, convert func(ruby.Value) pcore.Value) call.Block {
	if p == nil {
		return nil
	} else if lambda, ok := rt.blocks[p]; ok {
		return lambda
	}
	return rubyBlock{rt, p, convert}
}

func (b rubyBlock) Arity() (least, most int) { return b.proc.Takes() }

func (b rubyBlock) Yield(args ...pcore.Value) (result pcore.Value, err error) {
	err = b.rt.enter(diag.Pos{}, func() { result = b.convert(b.rt.in.CallProc(b.proc, b.rt.allToRuby(args)...)) })
	return result, explain(err)
}

// defineReceiver forwards to the context of a Hiera backend. What that caches stays a Ruby object.
func defineReceiver(t *ruby.Table) {
	t.Complete("invocation")
	t.Def("not_found explain interpolate cache cache_all cache_has_key cached_value cached_entries cached_file_data "+
		"environment_name module_name", 0, 2, func(c *ruby.Call) ruby.Value {
		rt := runtimeOf(c)
		opaque := func(v ruby.Value) pcore.Value { return rubybridge.Foreign{In: rt.in, Value: v} }
		convert, args := rt.fromRuby, make([]pcore.Value, len(c.Args))
		for i, arg := range c.Args {
			switch {
			case c.Name == "cache" && i == 1:
				args[i] = opaque(arg)
			case c.Name == "cache_all":
				entries := &pcore.Hash{}
				for key, v := range c.ToHash(arg).All() {
					entries.Set(rt.fromRuby(key), opaque(v))
				}
				args[i] = entries
			default:
				args[i] = rt.fromRuby(arg)
			}
		}
		if strings.HasPrefix(c.Name, "cached_") {
			convert = opaque
		}
		method := rubybridge.As[call.Receiver](rt.in, c.Self).Method(c.Name)
		if method == nil {
			c.Refuse("the method %s#%s", receiverClass.Name, c.Name)
		}
		result, err := method.Call(&call.Call{Scope: rt.top, Name: c.Name, At: rt.at, Block: rt.toBlock(c.Block, convert)}, args)
		rt.check(err)
		if c.Name == "environment_name" {
			return ruby.Symbol(pcore.ToString(result))
		}
		return rt.toRuby(result)
	})
}
