package lib

import (
	"strings"
	"syscall"

	"example.com/pullet/internal/ruby"
)

var envClass = class("ENV", ruby.ObjectClass, ruby.Enumerable)

func init() {
	envClass.Define(defineENV)
	ruby.ObjectClass.Define(func(t *table) {
		t.LazyConst("ENV", func(*interp) value { return ruby.NewObject(envClass, nil) })
	})
}

// An environment is an interpreter's own copy of the process's variables, so that ENV[]= reaches no other.
type environment struct{ variables *ruby.Hash }

func variables(in *interp) *ruby.Hash {
	e := ruby.Local[environment](in)
	if e.variables == nil {
		e.variables = ruby.NewHash(0)
		for _, entry := range in.System.Environ() {
			name, v, _ := strings.Cut(entry, "=")
			e.variables.Set(str(name), frozen(v))
		}
	}
	return e.variables
}

// Environ lists ENV as Ruby code has left it, in the form of os.Environ.
func Environ(in *ruby.Interp) []string {
	var all []string
	for name, v := range variables(in).All() {
		all = append(all, in.ToS(name)+"="+in.ToS(v))
	}
	return all
}

// Getenv is ENV[name].
func Getenv(in *ruby.Interp, name string) (string, bool) {
	in.Note(ruby.Variable, name)
	v, ok := variables(in).Field(name)
	return in.ToS(v), ok
}

func setenv(in *interp, key, v value) {
	name := in.ToStr(key).Text()
	if v == nil {
		variables(in).Delete(str(name))
		return
	}
	text := in.ToStr(v).Text()
	if strings.Contains(name+text, "\x00") {
		in.Raise(ruby.ArgumentError, "bad environment variable value: contains null byte")
	}
	if name == "" || strings.Contains(name, "=") {
		RaiseErrno(in, syscall.EINVAL, " - setenv("+name+")")
	}
	variables(in).Set(str(name), frozen(text))
}

func defineENV(t *table) {
	t.Def("[] fetch key? has_key? include? member? delete assoc", 1, 2, func(c *call) value {
		c.Note(ruby.Variable, c.Text(0))
		return c.Forward(variables(c.Interp), c.Name, 0)
	})
	t.Def("each each_pair each_key each_value keys values values_at slice except select filter reject size length empty? "+
		"to_h to_hash to_a inspect invert key value? has_value?", 0, many, func(c *call) value {
		c.Note(ruby.Variable, "")
		return c.Forward(variables(c.Interp).Clone(), c.Name, 0)
	})
	edit := func(c *call) value {
		c.Note(ruby.Variable, "")
		c.Forward(variables(c.Interp), c.Name, 0)
		return c.Self
	}
	t.Def("clear", 0, 0, edit)
	iterator(t, "delete_if keep_if", 0, 0, edit)
	t.Def("[]= store", 2, 2, func(c *call) value {
		setenv(c.Interp, c.Args[0], c.Args[1])
		return c.Args[1]
	})
	update := func(c *call) value {
		for _, more := range c.Args {
			for name, v := range c.ToHash(more).All() {
				if old, ok := variables(c.Interp).Get(name); ok && c.Block != nil {
					v = c.Yield(name, old, v)
				}
				setenv(c.Interp, name, v)
			}
		}
		return c.Self
	}
	t.Def("update merge!", 0, many, update)
	t.Def("replace", 1, 1, func(c *call) value {
		c.Args[0] = c.ToHash(c.Args[0]).Clone()
		ruby.Local[environment](c.Interp).variables = ruby.NewHash(0)
		return update(c)
	})
	t.Def("to_s", 0, 0, func(*call) value { return str("ENV") })
}
