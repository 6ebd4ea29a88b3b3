package ruby

import (
	"fmt"
	"slices"
	"strings"

	"example.com/pullet/internal/ruby/parse"
)

var (
	// ERBClass is ERB, for templates that render other templates.
	ERBClass = &Class{Name: "ERB", Super: ObjectClass}

	bindingClass = &Class{Name: "Binding", Super: ObjectClass}
)

// variables lists the visible locals of e, innermost first, and where each is kept.
func (e *env) variables() (names []string, slots []*Value) {
	for ; e != nil; e = e.up {
		for i, name := range e.fn.Names {
			if name != "" && name[0] >= '_' && !slices.Contains(names, name) {
				names, slots = append(names, name), append(slots, &e.vars[i])
			}
		}
	}
	return names, slots
}

// extended makes an env like e that has one more variable.
func (e *env) extended(name string, v Value) *env {
	inner := newEnv(&parse.Func{Src: e.fn.Src, Names: []string{name}})
	inner.up, inner.self, inner.frame, inner.lexical, inner.vars[0] = e, e.self, e.frame, e.lexical, v
	return inner
}

// evalText runs text that is parsed now, and lets it read and change the variables of outer.
func (in *Interp) evalText(outer *env, self Value, l *lexical, parser func(locals []string) (*parse.File, error)) Value {
	names, slots := outer.keep().variables()
	file := in.parsed(parser(names))
	in.Grow(64 * len(file.Src.Text))
	e := newEnv(file.Main)
	e.self, e.frame, e.lexical = self, outer.frame, l
	for i, slot := range slots {
		e.vars[i] = *slot
	}
	defer func() {
		for i, slot := range slots {
			*slot = e.vars[i]
		}
	}()
	return in.run(e, arguments{})
}

// code parses the first argument. Argument file, if given, names its source, and the next gives its first line.
func (c *Call) code(file int) func([]string) (*parse.File, error) {
	const maxFirstLine = 100_000
	path, text := fmt.Sprintf("(eval at %s:%d)", c.Pos().File(), c.Pos().Line), c.Text(0)
	if c.Arg(file) != nil {
		path = c.Text(file)
	} else if isEmbedded(c.env.fn) {
		path = c.env.fn.Src.Path
	}
	if len(c.Args) > file+1 {
		text = strings.Repeat("\n", min(max(c.ToInt32(c.Args[file+1])-1, 0), maxFirstLine)) + text
	}
	return func(locals []string) (*parse.File, error) { return parse.Ruby(path, text, locals...) }
}

// bindingOf gives the env of a Binding, or otherwise if v is nil.
func (in *Interp) bindingOf(v Value, otherwise *env) *env {
	if o, ok := v.(*Object); ok {
		if e, ok := o.Data.(*env); ok {
			return e
		}
	}
	if v != nil {
		in.Raise(TypeError, "wrong argument type %s (expected binding)", ClassOf(v).Name)
	}
	return otherwise
}

func (in *Interp) topEnv() *env {
	return &env{fn: &parse.Func{}, self: in.Main(), frame: &frame{}, lexical: &lexical{class: ObjectClass}}
}

func localNames(e *env) Value {
	names, _ := e.variables()
	return symbols(names)
}

func symbols(names []string) *Array {
	list := &Array{}
	for _, name := range names {
		list.Items = append(list.Items, Symbol(name))
	}
	return list
}

func defineEval(t *Table) {
	t.Function("binding", 0, 0, func(c *Call) Value { return NewObject(bindingClass, c.env.keep()) })
	t.Function("local_variables", 0, 0, func(c *Call) Value { return localNames(c.env) })
	t.Function("eval", 1, 4, func(c *Call) Value {
		e := c.bindingOf(c.Arg(1), c.env)
		if len(c.Args) > 2 {
			c.Text(2) // unlike instance_eval, this takes no nil for the file
		}
		return c.evalText(e, e.self, e.lexical, c.code(2))
	})
}

func defineBinding(t *Table) {
	bound := func(c *Call) *env { return c.bindingOf(c.Self, nil) }
	find := func(c *Call) *Value {
		if name := c.ToName(c.Args[0]); !isIdentifier(name) || name[0] < '_' {
			c.Raise(NameError, "`%s' is not allowed as a local variable name", name)
		}
		names, slots := bound(c).variables()
		if i := slices.Index(names, c.ToName(c.Args[0])); i >= 0 {
			return slots[i]
		}
		return nil
	}
	t.Def("receiver", 0, 0, func(c *Call) Value { return bound(c).self })
	t.Def("eval", 1, 3, func(c *Call) Value { return c.Send(Kernel, "eval", slices.Insert(slices.Clone(c.Args), 1, c.Self)...) })
	t.Def("local_variables", 0, 0, func(c *Call) Value { return localNames(bound(c)) })
	t.Def("local_variable_defined?", 1, 1, func(c *Call) Value { return Bool(find(c) != nil) })
	t.Def("local_variable_get", 1, 1, func(c *Call) Value {
		if slot := find(c); slot != nil {
			return *slot
		}
		return c.Raise(NameError, "local variable `%s' is not defined for a binding", c.ToName(c.Args[0]))
	})
	t.Def("local_variable_set", 2, 2, func(c *Call) Value {
		if slot := find(c); slot != nil {
			*slot = c.Args[1]
		} else {
			c.Self.(*Object).Data = bound(c).extended(c.ToName(c.Args[0]), c.Args[1])
		}
		return c.Args[1]
	})
}

// template is the state of an ERB.
type template struct {
	text, path string
	trim       bool
	renamed    bool // its output variable is not _erbout
}

func defineERB(t *Table) {
	t.Private("initialize", 1, 5, func(c *Call) Value {
		options := c.Options()
		mode := options.Option("trim_mode")
		if mode == nil {
			mode = c.Arg(2)
		}
		if mode != nil && c.ToS(mode) != "-" {
			c.Refuse("ERB's trim mode %s", c.Inspect(mode))
		}
		variable := options.Option("eoutvar")
		if variable == nil {
			variable = c.Arg(3)
		}
		c.Self.(*Object).Data = &template{c.Text(0), "(erb)", mode != nil, variable != nil && c.ToS(variable) != "_erbout"}
		return nil
	})
	t.Def("filename=", 1, 1, func(c *Call) Value {
		c.Self.(*Object).Data.(*template).path = c.Text(0)
		return c.Args[0]
	})
	render := func(c *Call, e *env) Value {
		erb := c.Self.(*Object).Data.(*template)
		return c.evalText(e.extended("_erbout", nil), e.self, e.lexical, func(locals []string) (*parse.File, error) {
			return parse.ERB(erb.path, erb.text, erb.trim, locals...)
		})
	}
	t.Def("result", 0, 1, func(c *Call) Value {
		e := c.bindingOf(c.Arg(0), c.topEnv())
		result := render(c, e)
		// As in Ruby, this replaces what a calling template has written so far, unless eoutvar was given.
		if names, slots := e.variables(); !c.Self.(*Object).Data.(*template).renamed {
			if i := slices.Index(names, "_erbout"); i >= 0 {
				*slots[i] = result
			}
		}
		return result
	})
	t.Def("result_with_hash", 1, 1, func(c *Call) Value {
		e := c.topEnv()
		for name, v := range c.ToHash(c.Args[0]).All() {
			e = e.extended(c.ToName(name), v)
		}
		return render(c, e)
	})
}
