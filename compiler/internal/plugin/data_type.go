package plugin

import (
	"fmt"
	"strings"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/rubypuppet/rubybridge"
)

var (
	dataTypesModule  = module("Puppet::DataTypes")
	typeBuilderClass = class("Puppet::DataTypes::TypeBuilderAPI", ruby.ObjectClass)
)

// dataType is one call of create_type. It implements pcore.Implementation.
type dataType struct {
	rt      *Runtime
	typ     *pcore.ObjectType
	members string      // the text of the interface
	class   *ruby.Class // nil with no implementation
	body    *ruby.Proc  // of a class that Puppet would generate
}

// DataType loads a file of lib/puppet/datatypes.
func (rt *Runtime) DataType(name, path string) (t pcore.Type, err error) {
	err = rt.enter(diag.Pos{}, func() {
		made := rt.in.Load(path)
		var ok bool
		t, ok = rt.fromRuby(made).(pcore.Type)
		if !ok {
			rt.in.Raise(ruby.ArgumentError, "The code loaded from %s did not produce a data type when evaluated. Got '%s'", path, ruby.ClassOf(made).Name)
		}
		if !strings.EqualFold(pcore.Name(t), name) {
			rt.in.Raise(ruby.ArgumentError, "The code loaded from %s produced mis-matched name, expected '%s', got %s", path, name, pcore.Name(t))
		}
	})
	return t, explain(err)
}

func createType(c *ruby.Call) ruby.Value {
	rt, name := runtimeOf(c), c.ToName(c.Args[0])
	d := &dataType{rt: rt}
	c.InstanceExec(ruby.NewObject(typeBuilderClass, d), c.NeedBlock())
	if d.members == "" {
		c.Raise(ruby.ArgumentError, "Data Type Load Error for type '%s': a data type must have an interface", name)
	}
	// An attribute may be of the type itself, so the name is known before the type is.
	self := &localAlias{pcore.NewAlias(name), fmt.Sprintf("Object[{name => %s, %s\n}]", pcore.Quote(name), d.members)}
	types := resolver{rt: rt, local: map[string]*localAlias{strings.ToLower(name): self}}
	d.typ = pcore.Unalias(types.parse(name)).(*pcore.ObjectType)
	if d.body != nil {
		d.generateClass()
	}
	if d.class != nil {
		d.typ.Implement(d)
		set(&rt.classes, d.class, d)
	}
	return rt.toRuby(d.typ)
}

// generateClass makes a class with a reader for each attribute, and the methods of body.
func (d *dataType) generateClass() {
	in, names := d.rt.in, d.typ.AttributeNames()
	base := in.NewClass(pcore.Name(d.typ), ruby.ObjectClass)
	in.Send(base, "attr_reader", ruby.Strs(names).Items...)
	in.Def(base, "initialize", 0, len(names), func(c *ruby.Call) ruby.Value {
		for i, arg := range c.Args {
			c.SetIvar(c.Self, "@"+names[i], arg)
		}
		return nil
	})
	d.class = in.NewClass(base.Name, base)
	in.ClassExec(d.class, d.body)
}

// Construct implements pcore.Implementation.
func (d *dataType) Construct(o *pcore.Object) error {
	in := d.rt.in
	return explain(d.rt.enter(diag.Pos{}, func() {
		args := d.rt.allToRuby(o.Arguments().Values())
		constructor := "new"
		if in.HasMethod(d.class, "from_asserted_args") {
			constructor = "from_asserted_args"
		} else if _, most, _, _ := in.Takes(d.class, "initialize"); most != ruby.Many && most < len(args) && o.Type() != d.typ {
			args = args[:most] // a subtype with attributes that the class knows nothing of
		}
		o.Native = rubybridge.Foreign{In: in, Value: in.Send(d.class, constructor, args...)}
	}))
}

// Invoke implements pcore.Implementation.
func (d *dataType) Invoke(o *pcore.Object, name string, args []pcore.Value, block func(...pcore.Value) (pcore.Value, error)) (result pcore.Value, found bool, err error) {
	if o.Native == nil {
		if err := d.Construct(o); err != nil {
			return nil, false, err
		}
	}
	rt, native := d.rt, o.Native.(rubybridge.Foreign).Value
	err = rt.enter(diag.Pos{}, func() {
		found = rt.in.Overrides(native, name)
		if !found {
			return
		}
		var p *ruby.Proc
		if block != nil {
			p = rt.toProc(anyArity(block))
		}
		result = rt.fromRuby(rt.in.SendBlock(native, name, p, rt.allToRuby(args)...))
	})
	return result, found, explain(err)
}

// anyArity implements call.Block.
type anyArity func(...pcore.Value) (pcore.Value, error)

func (f anyArity) Yield(args ...pcore.Value) (pcore.Value, error) { return f(args...) }
func (anyArity) Arity() (least, most int)                         { return 0, -1 }

// adopt makes a Puppet object of an instance that Ruby code has made.
func (d *dataType) adopt(v ruby.Value) pcore.Value {
	attributes := &pcore.Hash{}
	for _, name := range d.typ.AttributeNames() {
		d.rt.in.Enter()
		attributes.Set(pcore.String(name), d.rt.fromRuby(d.rt.in.Send(v, name)))
		d.rt.in.Leave()
	}
	return d.typ.Wrap(attributes, rubybridge.Foreign{In: d.rt.in, Value: v})
}

func defineDataTypes(t *ruby.Table) { t.Static("create_type", 1, 1, createType) }

func defineTypeBuilder(t *ruby.Table) {
	t.Def("interface", 1, 1, func(c *ruby.Call) ruby.Value {
		state[*dataType](c).members = c.Text(0)
		return nil
	})
	t.Def("implementation", 0, 0, func(c *ruby.Call) ruby.Value {
		state[*dataType](c).body = c.NeedBlock()
		return nil
	})
	t.Def("implementation_class", 1, 1, func(c *ruby.Call) ruby.Value {
		class, ok := c.Args[0].(*ruby.Class)
		if !ok {
			c.Raise(ruby.TypeError, "an implementation_class must be a Class, got %s", ruby.Describe(c.Args[0]))
		}
		state[*dataType](c).class = class
		return nil
	})
	t.Def("load_file", 1, 1, func(c *ruby.Call) ruby.Value { return c.Forward(ruby.Kernel, "require", 0) })
}
