package plugin

import (
	"fmt"
	"slices"
	"strings"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/ruby"
)

// annotated runs the code that RubyMethod annotations give to an Object type. It implements pcore.Implementation.
type annotated struct {
	rt      *Runtime
	classes map[*pcore.ObjectType]*ruby.Class // of the type and of each that inherits from it
}

// AnnotatedMethods gives the behaviour of an Object type that has RubyMethod annotations.
func (rt *Runtime) AnnotatedMethods() pcore.Implementation { return &annotated{rt: rt} }

// Construct implements pcore.Implementation.
func (*annotated) Construct(*pcore.Object) error { return nil }

// Invoke implements pcore.Implementation.
func (a *annotated) Invoke(o *pcore.Object, name string, args []pcore.Value, block func(...pcore.Value) (pcore.Value, error)) (result pcore.Value, found bool, err error) {
	if !slices.ContainsFunc(o.Type().RubyMethods(), func(m pcore.RubyMethod) bool { return m.Name == name }) {
		return nil, false, nil
	}
	rt := a.rt
	err = rt.enter(diag.Pos{}, func() {
		instance := rt.in.Send(a.classOf(o.Type()), "new")
		for attribute, v := range o.Arguments().All() {
			rt.in.SetIvar(instance, "@"+pcore.ToString(attribute), rt.toRuby(v))
		}
		var p *ruby.Proc
		if block != nil {
			p = rt.toProc(anyArity(block))
		}
		result = rt.fromRuby(rt.in.SendBlock(instance, name, p, rt.allToRuby(args)...))
	})
	return result, true, explain(err)
}

// classOf gives a class with a reader for each attribute, and the annotations' methods.
func (a *annotated) classOf(t *pcore.ObjectType) *ruby.Class {
	if class := a.classes[t]; class != nil {
		return class
	}
	var source strings.Builder
	for _, m := range t.RubyMethods() {
		fmt.Fprintf(&source, "def %s(%s)\n%s\nend\n", m.Name, m.Parameters, m.Body)
	}
	in := a.rt.in
	class := in.NewClass(pcore.Name(t), ruby.ObjectClass)
	in.Send(class, "attr_reader", ruby.Strs(t.AttributeNames()).Items...)
	in.Send(class, "class_eval", ruby.Str(source.String()))
	set(&a.classes, t, class)
	return class
}
