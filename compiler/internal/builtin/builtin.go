// Package builtin holds the functions that come with Puppet, other than those that
// change a scope or a catalog, look up data or render a template. It also has the
// form in which those others are declared.
package builtin

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/internal/puppet/pcore"
)

// Body is what a function does, once its arguments are known to fit.
type Body func(c *call.Call, args []pcore.Value) (pcore.Value, error)

// Func is a function whose signatures do the checking, so that its body is only the behaviour.
// A *Func is a call.Function.
type Func struct {
	Name string
	// Params is the signature, as pcore.ParseSignature reads it. It is not read until the first call.
	Params string
	// Forms takes the place of Params if there are several signatures. The first that fits is used.
	Forms []Form
	// Run is the body of each form that has none of its own.
	Run Body
	// Types are aliases for the signatures, each as "Name = Type".
	Types []string
	// Result is the declared return type, if there is one.
	Result string
	// Refuse may give better words for a call that fits no signature, or return nil.
	Refuse func(args []pcore.Value) error
	// Legacy marks a function of Puppet 3's API, which counts its arguments in other words
	// and gets undef as an empty String.
	Legacy bool

	once       sync.Once
	signatures []*pcore.Signature
	err        error
}

// Form is one of several signatures.
type Form struct {
	Params string
	Run    Body
}

// Returns gives the declared return type.
func (f *Func) Returns() []string {
	if f.Result == "" {
		return nil
	}
	return []string{f.Result}
}

func (f *Func) parse() {
	if f.Forms == nil {
		f.Forms = []Form{{Params: f.Params}}
	}
	local := &pcore.LocalTypes{Definitions: f.Types}
	for _, form := range f.Forms {
		s, err := pcore.ParseSignature(form.Params, local)
		if err != nil {
			f.err = fmt.Errorf("the signature of %s: %w", f.Name, err)
		}
		f.signatures = append(f.signatures, s)
	}
}

// Call checks the arguments and runs the form that they fit.
func (f *Func) Call(c *call.Call, args []pcore.Value) (pcore.Value, error) {
	f.once.Do(f.parse)
	if f.err != nil {
		return nil, f.err
	}
	if f.Legacy {
		var err error
		if args, err = f.legacyArguments(args); err != nil {
			return nil, err
		}
	}
	i, err := pcore.Dispatch(f.Name, f.signatures, args, call.Shape(c.Block))
	if err != nil {
		if f.Refuse != nil {
			if better := f.Refuse(args); better != nil {
				return nil, fmt.Errorf("'%s' %w", f.Name, better)
			}
		}
		return nil, err
	}
	if run := f.Forms[i].Run; run != nil {
		return run(c, args)
	}
	return f.Run(c, args)
}

// Takes implements call.Dispatcher.
func (f *Func) Takes(args []pcore.Value) bool {
	f.once.Do(f.parse)
	if f.Legacy || f.err != nil {
		return true
	}
	return slices.ContainsFunc(f.signatures, func(s *pcore.Signature) bool { return s.Accepts(args, nil) })
}

// legacyArguments converts as Puppet does for the old API, in which values that Puppet 3 lacked are text.
func (f *Func) legacyArguments(args []pcore.Value) ([]pcore.Value, error) {
	params := f.signatures[0].Params
	least := len(slices.DeleteFunc(slices.Clone(params), func(p pcore.Param) bool { return p.Optional }))
	if repeats := params[len(params)-1].Repeated; repeats && len(args) < least {
		return nil, fmt.Errorf("%s(): Wrong number of arguments given (%d for minimum %d)", f.Name, len(args), least)
	} else if !repeats && len(args) != least {
		return nil, fmt.Errorf("%s(): Wrong number of arguments given (%d for %d)", f.Name, len(args), least)
	}
	if err := pcore.CheckSize(pcore.Array(args)); err != nil {
		return nil, err
	}
	return mapArray(args, func(v pcore.Value) (pcore.Value, error) {
		if v == pcore.Undef {
			return pcore.String(""), nil
		}
		return pcore.Rewrite(v, func(v pcore.Value) (pcore.Value, error) {
			switch v := v.(type) {
			case *pcore.Regexp:
				return pcore.String(v.Inspect()), nil
			case *pcore.SemVer, *pcore.SemVerRange, pcore.Binary, pcore.Timespan, pcore.Timestamp:
				return pcore.String(pcore.ToString(v)), nil
			case *pcore.Iterator:
				return nil, errors.New("Use of an Iterator is not supported here")
			}
			return v, nil
		})
	})
}

var byName = sync.OnceValue(func() map[string]*Func {
	index := make(map[string]*Func, 128)
	for _, group := range [][]Func{
		iterationFuncs, collectionFuncs, treeFuncs, navigationFuncs, orderFuncs, numberFuncs, textFuncs,
		patternFuncs, formatFuncs, digestFuncs, typeFuncs, flowFuncs, logFuncs, fileFuncs,
	} {
		for i := range group {
			index[group[i].Name] = &group[i]
		}
	}
	return index
})

// Find returns the function of that name, or nil.
func Find(name string) call.Function {
	if f, ok := byName()[name]; ok {
		return f
	}
	return nil
}

// Names lists the functions in order.
func Names() []string { return slices.Sorted(maps.Keys(byName())) }

// optional returns an argument that may have been left out, or undef.
func optional(args []pcore.Value, i int) pcore.Value {
	if i < len(args) {
		return args[i]
	}
	return pcore.Undef
}

func is[T pcore.Value](v pcore.Value) bool {
	_, ok := v.(T)
	return ok
}

func text(v pcore.Value) string { return pcore.ToString(v) }

func asString(s string, err error) (pcore.Value, error) { return pcore.String(s), err }

func mapArray(values pcore.Array, convert func(pcore.Value) (pcore.Value, error)) (pcore.Array, error) {
	converted := make(pcore.Array, len(values))
	for i, v := range values {
		var err error
		if converted[i], err = convert(v); err != nil {
			return nil, err
		}
	}
	return converted, nil
}

// through passes a result through the lambda, if the call has one.
func through(c *call.Call, v pcore.Value, err error) (pcore.Value, error) {
	if c.Block == nil || err != nil {
		return v, err
	}
	return c.Block.Yield(v)
}
