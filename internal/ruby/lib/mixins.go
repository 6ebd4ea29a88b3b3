package lib

import (
	"strings"

	"example.com/pullet/internal/ruby"
)

var (
	singletonModule   = module("Singleton")
	forwardableModule = module("Forwardable")
)

func init() {
	singletonModule.Define(defineSingleton)
	forwardableModule.Define(defineForwardable)
	ruby.Export(singletonModule, forwardableModule)
	ruby.Provide("singleton forwardable")
}

func defineSingleton(t *table) {
	t.Static("included", 1, 1, func(c *call) value {
		instances := map[value]value{}
		c.Def(c.Singleton(c.Args[0]), "instance", 0, 0, func(c *call) value {
			if instances[c.Self] == nil {
				instances[c.Self] = c.Send(c.Self, "new")
			}
			return instances[c.Self]
		})
		return c.Send(c.Args[0], "private_class_method", ruby.Symbol("new"))
	})
}

func defineForwardable(t *table) {
	delegate := func(c *call, accessor, method, alias value) {
		owner, ok := c.Self.(*ruby.Class)
		if !ok {
			owner = c.Singleton(c.Self)
		}
		through, name := c.ToName(accessor), c.ToName(method)
		c.Def(owner, c.ToName(alias), 0, many, func(c *call) value {
			if !strings.HasPrefix(through, "@") {
				return c.Forward(c.Send(c.Self, through), name, 0)
			}
			target, _ := c.Ivar(c.Self, through)
			return c.Forward(target, name, 0)
		})
	}
	t.Def("def_delegator def_instance_delegator", 2, 3, func(c *call) value {
		delegate(c, c.Args[0], c.Args[1], at(c.Args, -1))
		return nil
	})
	t.Def("def_delegators def_instance_delegators", 1, many, func(c *call) value {
		for _, method := range c.Args[1:] {
			delegate(c, c.Args[0], method, method)
		}
		return nil
	})
	t.Def("delegate instance_delegate", 1, 1, func(c *call) value {
		for methods, accessor := range c.ToHash(c.Args[0]).All() {
			for _, method := range toArray(c.Interp, methods).Items {
				delegate(c, accessor, method, method)
			}
		}
		return nil
	})
}
