package eval

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/pullet/compiler/internal/builtin"
	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/compiler/internal/input"
	"example.com/pullet/compiler/internal/loader"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/syntax"
)

func (s *scope) call(n *syntax.Call) (pcore.Value, error) {
	site := &call.Call{Scope: s, Name: "new", At: s.at(n)}
	args := make(pcore.Array, 0, len(n.Args))
	if name, ok := n.Func.(*syntax.Name); ok {
		site.Name = strings.TrimPrefix(name.Value, "::")
	} else {
		t, err := s.eval(n.Func)
		if err != nil {
			return nil, err
		}
		args = append(args, t)
	}
	args, err := s.unfold(args, n.Args)
	if err != nil {
		return nil, err
	}
	if n.Lambda != nil {
		site.Block = &lambda{scope: s, unit: s.c.unit, node: n.Lambda}
	}
	s.c.world.Near = site.At
	outer := len(s.c.calls)
	s.c.calls = append(s.c.calls, site.At)
	v, err := s.dispatch(n, site, args)
	s.c.calls = s.c.calls[:outer]
	if err != nil {
		return nil, s.blame(withDeferredHint(s.c, err, args), n)
	}
	s.c.deferred = s.c.deferred || is[*pcore.Deferred](v)
	return v, nil
}

func (s *scope) dispatch(n *syntax.Call, site *call.Call, args pcore.Array) (pcore.Value, error) {
	if n.Method && len(args) > 0 {
		if v, found, err := member(site, args[0], args[1:]); found || err != nil {
			return v, err
		}
	}
	f, err := s.c.function(site.Name)
	if err != nil {
		return nil, err
	}
	if f == nil {
		err := s.fail(n, "Unknown function: '%s'.", site.Name)
		err.Hint = s.c.functionHint(site.Name)
		return nil, err
	}
	v, err := f.Call(site, args)
	if err == nil && s.c.deferred && !is[*puppetFunction](f) {
		s.lintCall(site, args, v)
	}
	return v, err
}

// member calls a method that the receiver itself has.
func member(site *call.Call, receiver pcore.Value, args pcore.Array) (pcore.Value, bool, error) {
	switch receiver := receiver.(type) {
	case pcore.String, pcore.Array, *pcore.Hash:
		return nil, false, nil
	case call.Receiver:
		if method := receiver.Method(site.Name); method != nil {
			v, err := method.Call(site, args)
			return v, true, err
		}
	}
	var block func(...pcore.Value) (pcore.Value, error)
	if site.Block != nil {
		block = site.Block.Yield
	}
	return pcore.CallMember(receiver, site.Name, args, block)
}

// function finds a function by name, or gives nil. Puppet's own come before any module's.
func (c *Compile) function(name string) (call.Function, error) {
	name = strings.ToLower(strings.TrimPrefix(name, "::"))
	f, known := c.functions[name]
	if known {
		return f, nil
	}
	f = c.coreFunction(name)
	if f == nil {
		var err error
		if f, err = c.loadFunction(name); err != nil {
			return nil, err
		}
	}
	c.functions[name] = f
	return f, nil
}

// takes reports whether a call of f would get past its signatures. It is true where only the call can tell.
func (c *Compile) takes(f call.Function, args pcore.Array) bool {
	switch f := f.(type) {
	case *puppetFunction:
		return f.takes(c, args)
	case call.Dispatcher:
		return f.Takes(args)
	}
	return true
}

func (c *Compile) coreFunction(name string) call.Function {
	if _, ok := c.in.Functions[name]; ok {
		return supplied{c, name}
	}
	if f := scopeFunction(name); f != nil {
		return f
	}
	if f := c.data.Function(name); f != nil {
		return f
	}
	return builtin.Find(name)
}

func (c *Compile) loadFunction(name string) (call.Function, error) {
	c.note(input.Function, name)
	place := c.in.Env.Function(name)
	switch {
	case place.Path == "":
		return nil, nil
	case strings.HasSuffix(place.Path, ".rb"):
		return c.rubyFunction(name, place)
	}
	u, def, err := loadOnly[*syntax.Function](c, place, "function", name)
	if err != nil {
		return nil, err
	}
	if def.Name != name {
		return nil, diag.Errorf(def.In(u.Src), "The code loaded from %s produced function with the wrong name, expected %s, actual %s", place.Path, name, def.Name)
	}
	return &puppetFunction{unit: u, node: def}, nil
}

// loadOnly parses a file that must hold one definition and nothing else.
func loadOnly[T syntax.Node](c *Compile, place loader.Place, what, name string) (u *loader.Unit, def T, err error) {
	if u, err = c.parse(place); err != nil {
		return nil, def, err
	}
	loaded := "The code loaded from " + place.Path
	switch {
	case len(u.Definitions) == 0:
		err = fmt.Errorf("%s does not define the %s '%s' - it is empty.", loaded, what, name)
	case len(u.Definitions) > 1:
		err = fmt.Errorf("%s must contain only the %s '%s' - it has additional definitions.", loaded, what, name)
	case !is[T](u.Definitions[0]):
		err = fmt.Errorf("%s does not define the %s '%s' - no %[2]s found.", loaded, what, name)
	case len(u.Body) > 1:
		at := u.Body[slices.IndexFunc(u.Body, func(n syntax.Node) bool { return n != u.Definitions[0] })]
		err = diag.Errorf(at.At().In(u.Src), "This %s is unacceptable as a top level construct in this location", syntax.Label(at))
	default:
		def = u.Definitions[0].(T)
	}
	return u, def, err
}

func (c *Compile) functionHint(name string) string {
	names := slices.Concat(scopeFunctionNames(), builtin.Names(), []string{"lookup"}, c.in.Env.Names(loader.Functions))
	for known, f := range c.functions {
		if f != nil {
			names = append(names, known)
		}
	}
	// Since version 9, stdlib has many of its functions only under its own name.
	if slices.Contains(names, "stdlib::"+name) {
		return "Did you mean 'stdlib::" + name + "'?"
	}
	return diag.DidYouMean(name, names)
}

// withDeferredHint explains the failure of a function that was given a Deferred.
func withDeferredHint(c *Compile, err error, args pcore.Array) error {
	i := slices.IndexFunc(args, func(v pcore.Value) bool { return is[*pcore.Deferred](v) })
	if _, placed := errors.AsType[*diag.Error](err); i < 0 || placed || isSignal(err) || c.mode == applying {
		return err
	}
	return &diag.Error{Message: err.Error(), Hint: deferredHint(args[i]), Cause: err}
}
