package ruby

import "strconv"

type visibility uint8

const (
	public visibility = iota
	protected
	private
)

type method struct {
	owner       *Class
	visibility  visibility
	native      Native
	least, most int
}

type methodKey struct {
	class *Class
	name  string
}

// Proc is a block, a proc or a lambda.
type Proc struct {
	Header
	native func(arguments) Value
	arity  int
	lambda bool
}

// RubyClass implements Value.
func (*Proc) RubyClass() *Class { return ProcClass }

// Arity is p.arity.
func (p *Proc) Arity() int { return p.arity }

// IsLambda is p.lambda?.
func (p *Proc) IsLambda() bool { return p.lambda }

// Def gives c a native method in this interpreter alone.
func (in *Interp) Def(c *Class, name string, least, most int, f Native) {
	s := in.state(c)
	if s.methods == nil {
		s.methods = map[string]*method{}
	}
	s.methods[name] = &method{owner: c, native: f, least: least, most: most}
}

// RespondTo is v.respond_to?(name). It refuses a method that Ruby has and the subset lacks.
func (in *Interp) RespondTo(v Value, name string) bool {
	return in.findMethod(in.dispatchClass(v), name) != nil
}

func (in *Interp) findMethod(c *Class, name string) *method {
	for _, a := range in.Ancestors(c) {
		if s := in.peek(a); s != nil && s.methods[name] != nil {
			return s.methods[name]
		}
		if of, ok := a.attached.(*Class); ok && of.natives().statics[name] != nil {
			return of.natives().statics[name]
		}
		if m := a.natives().methods[name]; m != nil {
			return m
		}
	}
	return nil
}

func (in *Interp) overrides(v Value, name string) bool {
	m := in.findMethod(in.dispatchClass(v), name)
	return m != nil && m.owner.owner != nil
}

func (in *Interp) sendPublic(self Value, name string, a arguments) Value {
	return in.send(self, name, a)
}

func (in *Interp) send(self Value, name string, a arguments) Value {
	m := in.findMethod(in.dispatchClass(self), name)
	if m == nil {
		in.Refuse("the method %s#%s", ClassOf(self).Name, name)
	}
	if n := len(a.list); n < m.least || m.most != Many && n > m.most {
		in.Raise(ArgumentError, "wrong number of arguments (given %d, expected %s)", n, strconv.Itoa(m.least))
	}
	return m.native(&Call{in, self, name, a.list, a.block, a.keywords})
}

func (in *Interp) callProc(p *Proc, a arguments) Value { return p.native(a) }
