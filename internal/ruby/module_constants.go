package ruby

import (
	"maps"
	"slices"
	"strings"
)

func (in *Interp) checkConstName(name string) string {
	if !isIdentifier(name) || name[0] < 'A' || name[0] > 'Z' {
		in.Raise(NameError, "wrong constant name %s", name)
	}
	return name
}

// constByPath is const_get. If a part is missing, scope and name say which.
func (c *Call) constByPath() (v Value, scope *Class, name string, ok bool) {
	path, fromTop := strings.CutPrefix(c.ToName(c.Args[0]), "::")
	inherit := len(c.Args) == 1 || Truthy(c.Args[1])
	v = c.Self
	if fromTop {
		v = ObjectClass
	}
	for i, part := range strings.Split(path, "::") {
		scope, name = c.toModule(v), c.checkConstName(part)
		if inherit {
			v, ok = c.inheritedConst(scope, name)
		} else {
			v, ok = c.OwnConst(scope, name)
		}
		if !ok && i == 0 && inherit {
			v, ok = c.scopedConst(ObjectClass, name)
		}
		if !ok {
			c.scopedConst(scope, name) // which may refuse
			break
		}
	}
	return v, scope, name, ok
}

// constNames lists the constants of c itself.
func (in *Interp) constNames(c *Class) (names []string) {
	if s := in.peek(c); s != nil {
		names = slices.Concat(s.consts.names, slices.Sorted(maps.Keys(s.autoloads)))
		names = slices.DeleteFunc(names, func(name string) bool { return s.hidden[name] })
	}
	if c.owner != nil && !c.library {
		return names
	}
	listed, ok := knownLines()[constantsKey(c)]
	if !ok && c.owner == nil && len(c.natives().consts)+len(c.natives().lazy) > 0 {
		in.Refuse("listing the constants of %s", c.Name)
	}
	return append(names, strings.Fields(listed)...)
}

func listConstants(c *Call) Value {
	var names []string
	for _, a := range c.Ancestors(c.module()) {
		if a == ObjectClass && a != c.Self {
			break
		}
		if a != c.Self && len(c.Args) > 0 && !Truthy(c.Args[0]) {
			continue
		}
		for _, name := range c.constNames(a) {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return symbols(names)
}

func removeConst(c *Call) Value {
	name := c.checkConstName(c.ToName(c.Args[0]))
	v, ok := c.OwnConst(c.module(), name)
	if !ok {
		c.throwName(NameError, c.Self, name, "constant "+qualify(c.module(), name)+" not defined")
	}
	s := c.state(c.module())
	s.consts.remove(name)
	put(&s.removed, name, true)
	c.constEpoch++
	return v
}

// autoloadFile is Module#autoload, which does nothing if the constant is there.
func (in *Interp) autoloadFile(c *Class, name, feature string) Value {
	if _, pending := in.state(c).autoloads[in.checkConstName(name)]; pending {
		return nil
	}
	if _, ok := in.OwnConst(c, name); !ok {
		in.Autoload(c, name, func() { in.require(feature) })
	}
	return nil
}

func defineModuleConstants(t *Table) {
	t.Def("const_get", 1, 2, func(c *Call) Value {
		v, scope, name, ok := c.constByPath()
		if !ok {
			return c.missingConst(scope, name)
		}
		return v
	})
	t.Def("const_defined?", 1, 2, func(c *Call) Value {
		_, _, _, ok := c.constByPath()
		return Bool(ok)
	})
	t.Def("const_set", 2, 2, func(c *Call) Value {
		c.SetConst(c.module(), c.checkConstName(c.ToName(c.Args[0])), c.Args[1])
		return c.Args[1]
	})
	t.Def("constants", 0, 1, listConstants)
	t.Private("remove_const", 1, 1, removeConst)
	t.Def("autoload", 2, 2, func(c *Call) Value { return c.autoloadFile(c.module(), c.ToName(c.Args[0]), c.path(1)) })
	for name, hidden := range map[string]bool{"private_constant": true, "public_constant": false} {
		t.Def(name, 0, Many, func(c *Call) Value {
			for _, name := range c.names() {
				c.needOwnConst(name)
				put(&c.state(c.module()).hidden, name, hidden)
			}
			c.constEpoch++
			return c.Self
		})
	}
	t.Def("deprecate_constant", 0, Many, func(c *Call) Value {
		for _, name := range c.names() {
			c.needOwnConst(name)
		}
		return c.Self
	})
}

func (c *Call) needOwnConst(name string) {
	if _, ok := c.OwnConst(c.module(), name); !ok {
		c.throwName(NameError, c.Self, name, "constant "+qualify(c.module(), name)+" not defined")
	}
}

func defineClassVariables(t *Table) {
	name := func(c *Call) string {
		name := c.ToName(c.Args[0])
		if rest, ok := strings.CutPrefix(name, "@@"); !ok || !isIdentifier(rest) {
			c.Raise(NameError, "`%s' is not allowed as a class variable name", name)
		}
		return name
	}
	t.Def("class_variable_get", 1, 1, func(c *Call) Value { return c.cvar(c.module(), name(c)) })
	t.Def("class_variable_defined?", 1, 1, func(c *Call) Value { return Bool(c.cvarOwner(c.module(), name(c)) != nil) })
	t.Def("class_variable_set", 2, 2, func(c *Call) Value {
		c.setCvar(c.module(), name(c), c.Args[1])
		return c.Args[1]
	})
	t.Def("remove_class_variable", 1, 1, func(c *Call) Value {
		v, isOwn := c.state(c.module()).cvars.get(name(c))
		if !isOwn {
			c.throwName(NameError, c.Self, name(c), "class variable "+name(c)+" not defined for "+c.ToS(c.Self))
		}
		c.state(c.module()).cvars.remove(name(c))
		return v
	})
	t.Def("class_variables", 0, 1, func(c *Call) Value {
		var names []string
		for _, a := range c.Ancestors(c.module()) {
			if s := c.peek(a); s != nil && (a == c.Self || len(c.Args) == 0 || Truthy(c.Args[0])) {
				names = append(names, s.cvars.names...)
			}
		}
		return symbols(names)
	})
}
