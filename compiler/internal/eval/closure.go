package eval

import (
	"errors"
	"fmt"
	"slices"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/compiler/internal/loader"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/syntax"
)

// signature is a parameter list with its types evaluated.
type signature struct {
	pcore.Signature
	returns pcore.Type // nil for Any
}

func (s *scope) signature(n *syntax.Signature) (*signature, error) {
	sig := &signature{}
	optional := false
	for _, p := range n.Params {
		t, err := s.dataType(p.Type)
		if err == nil {
			err = reserved(p.Name)
		}
		if err != nil {
			return nil, err
		}
		params := []pcore.Param{{Name: p.Name, Type: t, Optional: p.Default != nil}}
		if p.Rest {
			params = restParams(p.Name, t)
		}
		required := len(params) > 0 && !params[0].Optional
		if required && optional {
			return nil, s.fail(p, "Parameter $%s is required but appears after optional parameters", p.Name)
		}
		optional = !required
		sig.Params = append(sig.Params, params...)
	}
	var err error
	if n.Returns != nil {
		sig.returns, err = s.dataType(n.Returns)
	}
	return sig, err
}

// restParams spells out a parameter that captures the rest. An Array as its type
// gives the type of each argument, and how many there may be.
func restParams(name string, t pcore.Type) []pcore.Param {
	const endless = 1000 // a larger bound is as good as none
	element, isArray := typeArgument(t, "Array")
	bounds := [2]pcore.Integer{0, endless}
	if _, parameters := pcore.Describe(t); isArray {
		sizes := slices.DeleteFunc(slices.Clone(parameters), func(v pcore.Value) bool { return is[pcore.Type](v) })
		for i, size := range sizes {
			if n, ok := size.(pcore.Integer); ok {
				bounds[i] = min(n, endless)
			}
		}
	}
	var params []pcore.Param
	for i := range bounds[1] {
		last := i == bounds[0] && bounds[1] == endless
		params = append(params, pcore.Param{Name: name, Type: element, Optional: i >= bounds[0], Repeated: last})
		if last {
			break
		}
	}
	return params
}

// check refuses arguments of the wrong number or type.
func (sig *signature) check(name string, args []pcore.Value) error {
	_, err := pcore.Dispatch(name, []*pcore.Signature{&sig.Signature}, args, nil)
	return err
}

func (sig *signature) checkResult(name string, v pcore.Value) error {
	if sig.returns == nil || sig.returns.Accepts(v) {
		return nil
	}
	return pcore.Assert("value returned from "+name, sig.returns, v)
}

// bindArguments gives the parameters their values in the innermost locals. It returns the
// arguments as they then stand: with defaults added, and with any that have no parameter dropped.
func (s *scope) bindArguments(callee string, params []*syntax.Param, args pcore.Array) (pcore.Array, error) {
	vars := &s.locals.table
	exact := len(args) == len(params)
	for i, p := range params {
		exact = exact && !p.Rest
		if i < len(args) && !p.Rest {
			vars.set(p.Name, args[i])
		} else {
			vars.set(p.Name, unbound{})
		}
	}
	if exact {
		return args, nil
	}
	final := make(pcore.Array, 0, len(params))
	for i, p := range params {
		rest := args[min(i, len(args)):]
		var v pcore.Value
		switch {
		case len(rest) > 0 && !p.Rest:
			v = rest[0]
		case p.Default != nil && (len(rest) == 0 || len(rest) == 1 && rest[0] == pcore.Undef):
			var err error
			if v, err = s.defaultValue(calleeName(callee), params, i); err != nil {
				return nil, err
			}
		case p.Rest:
			v = append(pcore.Array{}, rest...)
		default:
			return nil, s.fail(p, "Parameter $%s is required but no value was given", p.Name)
		}
		if p.Rest {
			v = asArray(v)
			final = append(final, asArray(v)...)
		} else {
			final = append(final, v)
		}
		vars.set(p.Name, v)
	}
	return final, nil
}

// calleeName is a function or a lambda, as an error names it.
type calleeName string

func (n calleeName) String() string { return string(n) }

// defaultValue evaluates the default of a parameter, which may read only those before it.
func (s *scope) defaultValue(callee fmt.Stringer, params []*syntax.Param, i int) (pcore.Value, error) {
	outer := s.match
	v, err := s.eval(params[i].Default)
	s.match = outer
	if err == nil {
		return v, nil
	}
	early, ok := errors.AsType[*tooEarly](err)
	switch {
	case !ok:
		return nil, err
	case slices.ContainsFunc(params[:i], func(p *syntax.Param) bool { return p.Name == early.name }):
		return nil, fmt.Errorf("%s: expects a value for parameter $%s", callee, early.name)
	}
	return nil, fmt.Errorf("%s: default expression for $%s tries to illegally access not yet evaluated $%s", callee, params[i].Name, early.name)
}

// place is where evaluation stood before it entered a lambda, a function or a template.
type place struct {
	frame
	unit  *loader.Unit
	trail *step
}

// push starts a level of local variables for the code of unit. If hide is set, those
// already stacked on the scope are out of sight.
func (s *scope) push(unit *loader.Unit, size int, hide bool) place {
	before := place{s.frame, s.c.unit, s.c.trail}
	if hide {
		s.frame = frame{}
	}
	s.locals, s.c.unit = &locals{s.locals, newTable[pcore.Value](size)}, unit
	return before
}

func (s *scope) pop(before place) {
	s.frame, s.c.unit, s.c.trail = before.frame, before.unit, before.trail
}

// lambda is a block with the scope that it was written in.
type lambda struct {
	scope *scope
	unit  *loader.Unit
	node  *syntax.Lambda
	sig   *signature
}

func (l *lambda) Arity() (least, most int) {
	for _, p := range l.node.Params {
		if p.Rest {
			return least, -1
		}
		if p.Default == nil {
			least++
		}
	}
	return least, len(l.node.Params)
}

// Params gives the typed parameters, or none if a type is at fault, which Yield reports.
func (l *lambda) Params() []pcore.Param {
	if l.sig == nil {
		defer l.scope.pop(l.scope.push(l.unit, 0, false))
		sig, err := l.scope.signature(&l.node.Signature)
		if err != nil {
			return nil
		}
		l.sig = sig
	}
	return l.sig.Params
}

func (l *lambda) Yield(args ...pcore.Value) (v pcore.Value, err error) {
	s, n := l.scope, l.node
	if err := s.c.enter(); err != nil {
		return nil, err
	}
	s.c.depth-- // it counts as a step even with an empty body
	defer s.pop(s.push(l.unit, len(n.Params), false))
	if l.sig == nil {
		if l.sig, err = s.signature(&n.Signature); err != nil {
			return nil, err
		}
	}
	if args, err = s.bindArguments("lambda", n.Params, args); err != nil {
		return nil, err
	}
	if err := l.sig.check("lambda", args); err != nil {
		return nil, err
	}
	v, err = s.block(n.Body)
	if v, err = land(v, err, false); err != nil {
		return nil, err
	}
	return v, l.sig.checkResult("lambda", v)
}

// puppetFunction is a function written in the Puppet language. It runs in the top scope.
type puppetFunction struct {
	unit *loader.Unit
	node *syntax.Function
	sig  *signature
}

// Returns gives nothing: the evaluator asks for the signature instead.
func (f *puppetFunction) Returns() []string { return nil }

func (f *puppetFunction) signature(c *Compile) (sig *signature, err error) {
	if f.sig == nil {
		defer c.top.pop(c.top.push(f.unit, 0, true))
		if sig, err = c.top.signature(&f.node.Signature); err != nil {
			return nil, err
		}
		f.sig = sig
	}
	return f.sig, nil
}

func (f *puppetFunction) takes(c *Compile, args []pcore.Value) bool {
	sig, err := f.signature(c)
	return err != nil || sig.Accepts(args, nil)
}

func (f *puppetFunction) Call(site *call.Call, args []pcore.Value) (pcore.Value, error) {
	s, n := site.Scope.Top().(*scope), f.node
	sig, err := f.signature(s.c)
	if err != nil {
		return nil, err
	}
	if err := sig.check(n.Name, args); err != nil {
		return nil, err
	}
	if site.Block != nil {
		return nil, fmt.Errorf("'%s' does not expect a block", n.Name)
	}
	defer s.pop(s.push(f.unit, len(n.Params), true))
	s.c.trail = &step{outer: s.c.trail, at: site.At, callee: n.Name}
	final, err := s.bindArguments(n.Name, n.Params, args)
	if err == nil && len(final) != len(args) {
		err = sig.check(n.Name, final)
	}
	if err != nil {
		return nil, err
	}
	v, err := s.block(n.Body)
	if v, err = land(v, err, false); err != nil {
		return land(v, err, true) // Puppet does not check the type of what return() gives
	}
	return v, sig.checkResult(n.Name, v)
}
