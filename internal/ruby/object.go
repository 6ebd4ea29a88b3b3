package ruby

import (
	"fmt"
	"hash/fnv"
	"slices"
	"strings"
)

func defineBasicObject(t *Table) {
	t.Private("initialize", 0, 0, nothing)
	t.Def("== equal?", 1, 1, func(c *Call) Value { return Bool(c.Self == c.Args[0]) })
	t.Def("!", 0, 0, func(c *Call) Value { return Bool(!Truthy(c.Self)) })
	t.Def("!=", 1, 1, func(c *Call) Value { return Bool(!c.Equal(c.Self, c.Args[0])) })
	t.Private("singleton_method_added singleton_method_removed singleton_method_undefined", 1, 1, nothing)
	t.Def("__id__", 0, 0, func(c *Call) Value { return c.objectID(c.Self) })
	t.Def("__send__", 1, Many, sendByName)
	t.Def("instance_exec", 0, Many, func(c *Call) Value { return c.execOn(c.Self, nil, c.NeedBlock(), c.arguments()) })
	t.Def("instance_eval", 0, 3, func(c *Call) Value {
		c.checkCodeOrBlock()
		if c.Block != nil {
			return c.InstanceExec(c.Self, c.Block, c.Self)
		}
		return c.evalText(c.env, c.Self, &lexical{object: c.Self, outer: c.env.lexical, borrowed: true}, c.code(1))
	})
}

// checkCodeOrBlock checks the arguments of instance_eval or class_eval.
func (c *Call) checkCodeOrBlock() {
	if c.Block != nil {
		c.checkCount(len(c.Args), 0, 0)
	} else {
		c.checkCount(len(c.Args), 1, 3)
	}
}

// arguments gives the call's arguments without its block.
func (c *Call) arguments() arguments { return arguments{list: c.Args, keywords: c.Keywords} }

func sendByName(c *Call) Value { return c.Forward(c.Self, c.ToName(c.Args[0]), 1) }

func defineObject(t *Table) {
	t.Def("class", 0, 0, func(c *Call) Value { return ClassOf(c.Self) })
	t.Def("singleton_class", 0, 0, func(c *Call) Value { return c.Singleton(c.Self) })
	t.Def("itself", 0, 0, itself)
	t.Def("nil?", 0, 0, func(c *Call) Value { return Bool(c.Self == nil) })
	t.Def("is_a? kind_of?", 1, 1, func(c *Call) Value { return Bool(c.IsA(c.Self, c.class(0))) })
	t.Def("instance_of?", 1, 1, func(c *Call) Value { return Bool(ClassOf(c.Self) == c.class(0)) })
	t.Def("===", 1, 1, func(c *Call) Value { return Bool(c.Self == c.Args[0] || c.Equal(c.Self, c.Args[0])) })
	t.Def("eql?", 1, 1, func(c *Call) Value { return Bool(Eql(c.Self, c.Args[0])) })
	t.Def("!~", 1, 1, func(c *Call) Value { return Bool(!Truthy(c.Send(c.Self, "=~", c.Args[0]))) })
	t.Def("<=>", 1, 1, func(c *Call) Value {
		if c.Self == c.Args[0] || !c.IsA(c.Self, Comparable) && c.Equal(c.Self, c.Args[0]) {
			return Int(0)
		}
		return nil
	})
	t.Def("hash", 0, 0, func(c *Call) Value {
		var w keyWriter
		w.write(c.Self, 0)
		sum := fnv.New64a()
		sum.Write([]byte(w.String()))
		return Int(sum.Sum64() >> 2)
	})
	t.Def("object_id", 0, 0, func(c *Call) Value { return c.objectID(c.Self) })
	t.Def("frozen?", 0, 0, func(c *Call) Value { return Bool(IsFrozen(c.Self)) })
	t.Def("freeze", 0, 0, func(c *Call) Value {
		// A value that all interpreters share is frozen already, and must not be written to.
		if h, ok := c.Self.(headed); ok && !h.header().frozen {
			h.header().Freeze()
		}
		return c.Self
	})
	t.Def("dup", 0, 0, func(c *Call) Value { return c.duplicate("initialize_dup", false) })
	t.Def("clone", 0, 1, clone)
	t.Private("initialize_dup initialize_clone", 1, 1, func(c *Call) Value { return c.Send(c.Self, "initialize_copy", c.Args[0]) })
	t.Private("initialize_copy", 1, 1, func(c *Call) Value {
		if c.Self == c.Args[0] {
			return c.Self
		}
		c.Modify(c.Self)
		switch c.Self.(type) {
		case *String, *Array, *Hash:
			return c.Send(c.Self, "replace", c.Args[0])
		}
		if ClassOf(c.Self) != ClassOf(c.Args[0]) {
			c.Raise(TypeError, "initialize_copy should take same class object")
		}
		return c.Self
	})
	t.Def("tap", 0, 0, func(c *Call) Value {
		c.Yield(c.Self)
		return c.Self
	})
	t.Def("then yield_self", 0, 0, func(c *Call) Value {
		if c.Block == nil {
			return c.Send(c.Self, "to_enum", Symbol("then"))
		}
		return c.Yield(c.Self)
	})
	t.Def("to_s", 0, 0, func(c *Call) Value { return Str(c.identify(c.Self, c.Name) + ">") })
	t.Def("inspect", 0, 0, inspectObject)
}

func (c *Call) class(i int) *Class {
	class, ok := c.Arg(i).(*Class)
	if !ok {
		c.Raise(TypeError, "class or module required")
	}
	return class
}

// objectID numbers values in the order that they are asked about, so that a compile can be repeated.
func (in *Interp) objectID(v Value) Int {
	if n, ok := v.(Int); ok {
		return 2*n + 1
	}
	type numbering map[Value]Int
	ids := Local[numbering](in)
	if *ids == nil {
		*ids = numbering{}
	}
	if (*ids)[v] == 0 {
		(*ids)[v] = Int(8 * (len(*ids) + 1))
	}
	return (*ids)[v]
}

// identify starts the default text of an object. A native class would have one of its own.
func (in *Interp) identify(v Value, method string) string {
	class := ClassOf(v)
	hasOwn := class.library && known(class.Name+"#", method)
	if hasOwn || class.owner == nil && class != ObjectClass {
		in.refuseMethod(v, method)
	}
	return in.address(v)
}

func (in *Interp) address(v Value) string {
	return fmt.Sprintf("#<%s:0x%016x", in.moduleName(ClassOf(v)), int64(in.objectID(v)))
}

func inspectObject(c *Call) Value {
	head := c.identify(c.Self, c.Name)
	var fields []string
	if !c.Visit("inspect", c.Self, func() {
		for _, name := range c.ivarNames(c.Self) {
			v, _ := c.Ivar(c.Self, name)
			fields = append(fields, " "+name+"="+c.Inspect(v))
			c.Grow(len(fields[len(fields)-1]))
		}
	}) {
		return Str(head + " ...>")
	}
	return Str(head + strings.Join(fields, ",") + ">")
}

// ivarNames leaves out the names with no @, under which natives keep things.
func (in *Interp) ivarNames(v Value) (names []string) {
	if o, ok := v.(*Object); ok {
		if source, ok := o.Data.(IvarSource); ok {
			names = source.IvarNames()
		}
	}
	if h, ok := v.(headed); ok && h.header().ivars == nil {
		return names
	}
	for _, name := range in.ivarsOf(v).names {
		if name[0] == '@' && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// shallowCopy returns nil for a value that never changes.
func (in *Interp) shallowCopy(v Value) Value {
	switch v := v.(type) {
	case *String:
		s := Str(v.Text())
		s.Encoding = v.Encoding
		return s
	case *Array:
		in.Grow(16 * len(v.Items))
		return NewArray(slices.Clone(v.Items)...)
	case *Hash:
		in.Grow(64 * v.Len())
		return v.Clone()
	case *Object:
		if data, ok := v.Data.(Copier); ok {
			return &Object{Data: data.Copy()}
		}
		return &Object{Data: v.Data}
	case *Exception:
		return new(*v)
	case *Proc:
		return new(*v)
	case *Class:
		if v.owner == nil || v.attached != nil {
			in.Refuse("copying the class %s", in.moduleName(v))
		}
		copied := in.NewClass("", v.Super)
		in.copyClass(v, copied)
		return copied
	case Copier:
		return v.Copy().(Value)
	}
	return nil
}

// duplicate copies the receiver, and lets the copy's hook finish the job.
func (c *Call) duplicate(hook string, withSingleton bool) Value {
	copied := c.shallowCopy(c.Self)
	if copied == nil {
		return c.Self
	}
	if h, ok := copied.(headed); ok {
		from, to := c.Self.(headed).header(), h.header()
		*to = Header{}
		if from.class != nil {
			to.class = ClassOf(c.Self)
		}
		if from.ivars != nil {
			to.ivars = new(from.ivars.clone())
		}
		if withSingleton && from.class != nil && from.class.attached != nil {
			c.copyClass(from.class, c.Singleton(copied))
		}
	}
	if c.Overrides(copied, hook) || c.Overrides(copied, "initialize_copy") {
		c.Send(copied, hook, c.Self)
	}
	return copied
}

func clone(c *Call) Value {
	freeze := c.Named(0, "freeze").Option("freeze")
	copied := c.duplicate("initialize_clone", true)
	if h, ok := copied.(headed); ok && copied != c.Self {
		h.header().frozen = freeze == True || freeze == nil && IsFrozen(c.Self)
	}
	return copied
}

func defineReflection(t *Table) {
	ivar := func(c *Call) string {
		name := c.ToName(c.Args[0])
		if len(name) < 2 || name[0] != '@' || !isIdentifier(name[1:]) {
			c.Raise(NameError, "`%s' is not allowed as an instance variable name", name)
		}
		return name
	}
	t.Def("instance_variables", 0, 0, func(c *Call) Value { return symbols(c.ivarNames(c.Self)) })
	t.Def("instance_variable_get", 1, 1, func(c *Call) Value {
		v, _ := c.Ivar(c.Self, ivar(c))
		return v
	})
	t.Def("instance_variable_defined?", 1, 1, func(c *Call) Value {
		_, ok := c.Ivar(c.Self, ivar(c))
		return Bool(ok)
	})
	t.Def("instance_variable_set", 2, 2, func(c *Call) Value {
		c.SetIvar(c.Self, ivar(c), c.Args[1])
		return c.Args[1]
	})
	t.Def("remove_instance_variable", 1, 1, func(c *Call) Value {
		v, ok := c.Ivar(c.Self, ivar(c))
		c.Modify(c.Self)
		if !ok {
			c.Raise(NameError, "instance variable %s not defined", ivar(c))
		}
		c.ivarsOf(c.Self).remove(ivar(c))
		return v
	})
	t.Def("respond_to?", 1, 2, func(c *Call) Value { return Bool(c.responds(c.Self, c.ToName(c.Args[0]), Truthy(c.Arg(1)))) })
	t.Def("send", 1, Many, sendByName)
	t.Def("public_send", 1, Many, func(c *Call) Value {
		return c.sendPublic(c.Self, c.ToName(c.Args[0]), arguments{c.Args[1:], c.Block, c.Keywords})
	})
	t.Def("extend", 1, Many, func(c *Call) Value { return c.mixEach("extend_object", "extended") })
	t.Def("define_singleton_method", 1, 2, func(c *Call) Value {
		c.ToName(c.Args[0])
		if _, isProc := c.Arg(1).(*Proc); isProc || len(c.Args) == 1 && c.Block != nil {
			c.Modify(c.Self)
		} else if IsFrozen(c.Self) {
			c.Refuse("giving a method to a frozen value")
		}
		c.Self = c.Singleton(c.Self)
		return defineFromBody(c)
	})
}

func isIdentifier(name string) bool {
	for i, r := range name {
		letter := r == '_' || r >= 0x80 || 'a' <= r|0x20 && r|0x20 <= 'z'
		if !letter && (i == 0 || r < '0' || r > '9') {
			return false
		}
	}
	return name != ""
}
