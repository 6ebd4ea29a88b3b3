package ruby

import "example.com/pullet/internal/ruby/parse"

// module is the class that owns the constants and class variables of the code.
func (l *lexical) module() *Class {
	for l.borrowed {
		l = l.outer
	}
	return l.class
}

// definee is the class that def and alias change.
func (in *Interp) definee(l *lexical) *Class {
	if l.class == nil {
		return in.Singleton(l.object)
	}
	return l.class
}

func (in *Interp) evalDef(e *env, n *parse.Def) Value {
	m := &method{name: n.Name, fn: n.Func, lexical: e.lexical}
	if n.Singleton != nil {
		self := in.eval(e, n.Singleton)
		if h, ok := self.(headed); ok && h.header().frozen {
			in.Raise(FrozenError, "can't modify frozen object: %s", in.ToS(self))
		}
		m.owner = in.Singleton(self)
		in.define(m.owner, n.Name, m)
	} else {
		m.owner = in.definee(e.lexical)
		in.defineIn(e, m)
	}
	return Symbol(n.Name)
}

// defineIn defines m with the visibility that a bare private or module_function has set in e.
func (in *Interp) defineIn(e *env, m *method) {
	if e.lexical.class == m.owner && (e.frame.method == nil || e.lexical.borrowed) {
		m.visibility = e.lexical.visibility
	}
	if m.owner.attached == nil && HasWord("initialize initialize_copy initialize_dup initialize_clone respond_to_missing?", m.name) {
		m.visibility = private
	}
	in.define(m.owner, m.name, m)
	if m.visibility == moduleFunction {
		in.setVisibility(m.owner, m.name, moduleFunction)
	}
}

func (in *Interp) evalClass(e *env, n *parse.Class) Value {
	var class *Class
	if n.Path == nil {
		class = in.Singleton(in.eval(e, n.Super))
	} else {
		class = in.openClass(e, n)
	}
	body := newEnv(n.Body)
	body.self, body.frame, body.lexical = class, &frame{}, &lexical{class: class, outer: e.lexical}
	return in.run(body, arguments{})
}

func (in *Interp) openClass(e *env, n *parse.Class) *Class {
	scope, name := in.constScope(e, n.Path), n.Path.Name
	var super *Class
	if n.Super != nil {
		super = in.superclass(in.eval(e, n.Super))
	}
	existing, found := in.OwnConst(scope, name)
	if found {
		class, ok := existing.(*Class)
		switch {
		case n.IsModule && (!ok || !class.IsModule):
			in.Raise(TypeError, "%s is not a module", name)
		case !n.IsModule && (!ok || class.IsModule):
			in.Raise(TypeError, "%s is not a class", name)
		case super != nil && super != class.Super:
			in.Raise(TypeError, "superclass mismatch for class %s", name)
		}
		return class
	}
	if scope == ObjectClass && known("constants", name) && !isEmbedded(e.fn) && !in.state(scope).removed[name] {
		in.Refuse("the constant %s", name)
	}
	if super == nil && !n.IsModule {
		super = ObjectClass
	}
	class := in.NewClass("", super)
	in.SetConst(scope, name, class)
	if super != nil {
		in.inherit(super, class)
	}
	return class
}

func (in *Interp) inherit(super, class *Class) {
	s := in.state(super)
	s.subclasses = append(s.subclasses, class)
	in.Send(super, "inherited", class)
}

func (in *Interp) superclass(v Value) *Class {
	c, ok := v.(*Class)
	if !ok || c.IsModule {
		in.Raise(TypeError, "superclass must be an instance of Class (given an instance of %s)", ClassOf(v).Name)
	}
	if c.attached != nil {
		in.Raise(TypeError, "can't make subclass of singleton class")
	}
	depth := 0
	for super := c; super != nil; super = super.Super {
		depth++
		if depth > maxInheritance {
			in.Exceed("more than %d superclasses", maxInheritance)
		}
	}
	return c
}

const maxInheritance = 200

// constScope is the class that a constant is being defined in.
func (in *Interp) constScope(e *env, n *parse.Const) *Class {
	switch {
	case n.Top:
		return ObjectClass
	case n.Scope == nil:
		return e.lexical.module()
	}
	return in.toModule(in.eval(e, n.Scope))
}

func (in *Interp) toModule(v Value) *Class {
	c, ok := v.(*Class)
	if !ok {
		in.Raise(TypeError, "%s is not a class/module", in.Inspect(v))
	}
	return c
}

// constantSite remembers what a constant meant at one place in the code.
type constantSite struct {
	scope *lexical
	epoch uint32
	value Value
}

func (in *Interp) evalConst(e *env, n *parse.Const) Value {
	home := e.lexical
	for home.borrowed {
		home = home.outer
	}
	if site, ok := in.constants[n]; ok && site.scope == home && site.epoch == in.constEpoch {
		return site.value
	}
	epoch := in.constEpoch
	scope, v, ok := in.findConst(e, n)
	if !ok {
		return in.missingConst(scope, n.Name)
	}
	if s := in.peek(scope); n.Scope != nil && s != nil && s.hidden[n.Name] {
		in.throwName(NameError, scope, n.Name, "private constant "+qualify(scope, n.Name)+" referenced")
	}
	// A::B is as steady as A is, and that is remembered unless it came from const_missing.
	outer, isPath := n.Scope.(*parse.Const)
	if site, ok := in.constants[outer]; n.Scope == nil || isPath && ok && site.epoch == epoch {
		put(&in.constants, n, constantSite{home, in.constEpoch, v})
	}
	return v
}

func (in *Interp) constDefined(e *env, n *parse.Const) (ok bool) {
	if n.Scope != nil && in.defined(e, n.Scope) == "" {
		return false
	}
	return in.Rescue(func() { _, _, ok = in.findConst(e, n) }) == nil && ok
}

func (in *Interp) findConst(e *env, n *parse.Const) (scope *Class, v Value, ok bool) {
	scope = in.constScope(e, n)
	in.line = n.Line()
	if n.Scope != nil || n.Top {
		v, ok = in.scopedConst(scope, n.Name)
		return scope, v, ok
	}
	for l := e.lexical; l.outer != nil; l = l.outer {
		if !l.borrowed {
			v, ok = in.OwnConst(l.class, n.Name)
			if ok {
				return scope, v, true
			}
		}
	}
	if of, ok := scope.attached.(*Class); ok {
		if v, ok := in.inheritedConst(scope, n.Name); ok {
			return scope, v, true
		}
		scope = of
	}
	v, ok = in.inheritedConst(scope, n.Name)
	if !ok {
		v, ok = in.scopedConst(ObjectClass, n.Name)
	}
	return scope, v, ok
}

func (in *Interp) inheritedConst(scope *Class, name string) (Value, bool) {
	for _, c := range in.Ancestors(scope) {
		if c == ObjectClass && scope != ObjectClass {
			break
		}
		if v, ok := in.OwnConst(c, name); ok {
			return v, true
		}
	}
	return nil, false
}

// scopedConst reads scope::name. It refuses a constant that Ruby may have and the subset lacks.
func (in *Interp) scopedConst(scope *Class, name string) (Value, bool) {
	v, ok := in.inheritedConst(scope, name)
	if !ok && scope.owner == nil && in.HasMethod(scope, "const_missing") {
		return in.missingConst(scope, name), true
	}
	if !ok && lacksConst(scope, name) && !in.state(scope).removed[name] {
		in.Refuse("the constant %s", qualify(scope, name))
	}
	return v, ok
}

func (in *Interp) missingConst(scope *Class, name string) Value {
	if in.HasMethod(scope, "const_missing") {
		return in.Send(scope, "const_missing", Symbol(name))
	}
	return in.uninitialized(scope, name)
}

func (in *Interp) uninitialized(scope *Class, name string) Value {
	return in.throwName(NameError, scope, name, "uninitialized constant "+qualify(scope, name))
}

// cvarOwner finds the ancestor that has a class variable, or returns nil.
func (in *Interp) cvarOwner(c *Class, name string) *Class {
	if of, ok := c.attached.(*Class); ok {
		c = of
	}
	for _, a := range in.Ancestors(c) {
		if s := in.peek(a); s != nil {
			if _, ok := s.cvars.get(name); ok {
				return a
			}
		}
	}
	return nil
}

func (in *Interp) cvar(c *Class, name string) Value {
	owner := in.cvarOwner(c, name)
	if owner == nil {
		in.Raise(NameError, "uninitialized class variable %s in %s", name, c.Name)
	}
	v, _ := in.state(owner).cvars.get(name)
	return v
}

func (in *Interp) setCvar(c *Class, name string, v Value) {
	if owner := in.cvarOwner(c, name); owner != nil {
		c = owner
	} else if of, ok := c.attached.(*Class); ok {
		c = of
	}
	in.state(c).cvars.set(name, v)
}
