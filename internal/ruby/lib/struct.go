package lib

import (
	"slices"
	"strings"
	"unicode"

	"example.com/pullet/internal/ruby"
)

var (
	structClass     = class("Struct", ruby.ObjectClass, ruby.Enumerable)
	dataClass       = class("Data", ruby.ObjectClass)
	openStructClass = class("OpenStruct", ruby.ObjectClass)
)

func init() {
	structClass.Define(defineRecord, defineKeyPatterns, defineStruct)
	dataClass.Define(defineRecord, defineKeyPatterns, defineData)
	openStructClass.Define(defineRecord, defineOpenStruct)
	ruby.Export(structClass, dataClass, openStructClass)
	ruby.Provide("ostruct")
}

// A record is the fields of a Struct, a Data or an OpenStruct, by Symbol.
type record struct {
	in     *interp
	fields *ruby.Hash
}

func (r record) Copy() any       { return record{r.in, r.fields.Clone()} }
func (r record) HashKey() string { return r.in.Inspect(r.fields) }

func fields(c *call) *ruby.Hash { return state[record](c).fields }

func symbolOf(in *interp, v value) ruby.Symbol { return ruby.Symbol(in.ToName(v)) }

func setField(c *call, name, v value) value {
	c.Modify(c.Self)
	fields(c).Set(name, v)
	return v
}

// wantedKeys is deconstruct_keys: the fields that a pattern asks for, up to the first that is missing.
func wantedKeys(c *call, all *ruby.Hash) value {
	if c.Args[0] == nil {
		return all.Clone()
	}
	keys, ok := c.Args[0].(*ruby.Array)
	if !ok {
		c.Raise(ruby.TypeError, "wrong argument type %s (expected Array or nil)", ruby.Describe(c.Args[0]))
	}
	found := ruby.NewHash(0)
	for _, key := range keys.Items {
		if _, ok := key.(ruby.Symbol); !ok {
			c.Refuse("deconstruct_keys with a key that is not a Symbol")
		}
		v, ok := all.Get(key)
		if !ok || len(keys.Items) > all.Len() {
			break
		}
		found.Set(key, v)
	}
	return found
}

func defineKeyPatterns(t *table) {
	t.Def("members", 0, 0, func(c *call) value { return list(keysOf(fields(c))...) })
	t.Def("deconstruct_keys", 1, 1, func(c *call) value { return wantedKeys(c, fields(c)) })
}

func defineRecord(t *table) {
	t.Def("to_h", 0, 0, func(c *call) value { return c.SendBlock(fields(c).Clone(), "to_h", c.Block) })
	t.Def("==", 1, 1, func(c *call) value {
		other, ok := dataOf[record](c.Args[0])
		return ruby.Bool(ok && ruby.ClassOf(c.Self) == ruby.ClassOf(c.Args[0]) && c.Equal(fields(c), other.fields))
	})
	t.Def("inspect to_s", 0, 0, func(c *call) value {
		title := ruby.ClassOf(c.Self).Name
		if c.IsA(c.Self, structClass) {
			title = strings.TrimSpace("struct " + title)
		} else if c.IsA(c.Self, dataClass) {
			title = strings.TrimSpace("data " + title)
		}
		b, separator := &buffer{in: c.Interp}, " "
		if !c.Visit("inspect", c.Self, func() {
			for name, v := range fields(c).All() {
				b.add(separator, c.ToS(name), "=", c.Inspect(v))
				separator = ", "
			}
		}) {
			b.add(" ...")
		}
		return str("#<" + title + b.String() + ">")
	})
}

// recordClass makes a subclass of the receiver with a reader for each argument. Its instances start with every
// field nil, so that an initialize written in Ruby may call super or not.
func recordClass(c *call, prepare func(c *call, blank *ruby.Object)) (*ruby.Class, []value) {
	made, blank := c.NewClass("", c.Self.(*ruby.Class)), ruby.NewHash(len(c.Args))
	takes(0, ruby.SymbolClass, ruby.StringClass)(c)
	for _, arg := range c.Args {
		name := symbolOf(c.Interp, arg)
		if !strings.ContainsFunc(string(name), func(r rune) bool { return r == '_' || unicode.In(r, unicode.Letter, unicode.Digit) }) {
			c.Refuse("a member named %q", name)
		}
		if hasKey(blank, name) {
			c.Raise(ruby.ArgumentError, "duplicate member: %s", name)
		}
		blank.Set(name, nil)
		c.Def(made, string(name), 0, 0, func(c *call) value { return fields(c).Option(string(name)) })
	}
	names := func(*call) value { return list(keysOf(blank)...) }
	c.Def(c.Singleton(made), "members", 0, 0, names)
	for _, constructor := range [...]string{"new", "[]"} {
		c.Def(c.Singleton(made), constructor, 0, many, func(c *call) value {
			o := instance(c, record{c.Interp, blank.Clone()})
			prepare(c, o)
			return o
		})
	}
	return made, keysOf(blank)
}

func withBody(c *call, made *ruby.Class) value {
	if c.Block != nil {
		c.SendBlock(made, "class_eval", c.Block)
	}
	return made
}

// assign sets fields from keywords, and returns the names that are not fields.
func assign(c *call, named *ruby.Hash) (unknown []string) {
	for key, v := range named.All() {
		if name := symbolOf(c.Interp, key); hasKey(fields(c), name) {
			fields(c).Set(name, v)
		} else {
			unknown = append(unknown, string(name))
		}
	}
	return unknown
}

func defineStruct(t *table) {
	t.Static("new", 0, many, func(c *call) value {
		byKeyword := c.Named(many, "keyword_init").Option("keyword_init")
		if _, named := c.Arg(0).(*ruby.String); named {
			c.Refuse("Struct.new with a class name")
		}
		made, names := recordClass(c, func(c *call, o *ruby.Object) {
			if _, isHash := c.Arg(0).(*ruby.Hash); byKeyword != nil {
				if ruby.Truthy(byKeyword) && !c.Overrides(o, "initialize") && len(c.Args) > 0 && (!isHash || len(c.Args) > 1) {
					c.Raise(ruby.ArgumentError, "wrong number of arguments (given %d, expected 0)", len(c.Args))
				}
				c.Keywords = isHash && ruby.Truthy(byKeyword)
			}
			c.Forward(o, "initialize", 0)
		})
		if ruby.Truthy(byKeyword) {
			c.Def(c.Singleton(made), "inspect", 0, 0, func(c *call) value { return str(c.ToS(c.Self) + "(keyword_init: true)") })
		}
		for _, name := range names {
			c.Def(made, c.ToS(name)+"=", 1, 1, func(c *call) value { return setField(c, name, c.Args[0]) })
		}
		return withBody(c, made)
	})
	t.Private("initialize", 0, many, func(c *call) value {
		names := keysOf(fields(c))
		if c.Keywords && len(c.Args) == 1 {
			if unknown := assign(c, c.Options()); unknown != nil {
				c.Raise(ruby.ArgumentError, "unknown keywords: %s", strings.Join(unknown, ", "))
			}
		} else if len(c.Args) > len(names) {
			c.Raise(ruby.ArgumentError, "struct size differs")
		}
		for i, arg := range c.Args {
			fields(c).Set(names[i], arg)
		}
		return nil
	})
	member := func(c *call) value {
		if c.IsA(c.Args[0], ruby.NumericClass) {
			i := c.Int(0)
			if name := at(keysOf(fields(c)), i); name != nil {
				return name
			}
			c.Raise(ruby.IndexError, "offset %d too large for struct(size:%d)", i, fields(c).Len())
		}
		name := symbolOf(c.Interp, c.Args[0])
		if !hasKey(fields(c), name) {
			c.Raise(ruby.NameError, "no member '%s' in struct", name)
		}
		return name
	}
	t.Def("[]", 1, 1, func(c *call) value { return lookup(c.Interp, fields(c), member(c)) })
	t.Def("dig", 1, many, func(c *call) value {
		if c.IsA(c.Args[0], ruby.StringClass) || c.IsA(c.Args[0], ruby.SymbolClass) {
			return dig(c, fields(c).Option(c.ToName(c.Args[0])))
		}
		return dig(c, at(valuesOf(fields(c)), c.Int(0)))
	})
	t.Def("[]=", 2, 2, func(c *call) value { return setField(c, member(c), c.Args[1]) })
	t.Def("to_a values deconstruct", 0, 0, func(c *call) value { return list(valuesOf(fields(c))...) })
	t.Def("values_at", 0, many, func(c *call) value {
		for _, arg := range c.Args {
			if _, isRange := arg.(*ruby.Range); !isRange {
				c.Send(c.Self, "[]", ruby.Int(c.ToInt(arg))) // raises if there is no such field
			}
		}
		return valuesAt(c, valuesOf(fields(c)))
	})
	t.Def("size length", 0, 0, func(c *call) value { return ruby.Int(fields(c).Len()) })
	t.Def("each", 0, 0, func(c *call) value { return yieldAll(c, slices.Values(valuesOf(fields(c)))) })
	t.Def("each_pair", 0, 0, eachField)
}

func eachField(c *call) value { return yieldAll(c, elements(c.Interp, fields(c))) }

func keywordError(c *call, problem string, names []string) {
	if len(names) > 1 {
		c.Raise(ruby.ArgumentError, "%s keywords: :%s", problem, strings.Join(names, ", :"))
	} else if len(names) == 1 {
		c.Raise(ruby.ArgumentError, "%s keyword: :%s", problem, names[0])
	}
}

func defineData(t *table) {
	t.Static("new", 0, many, func(c *call) value { return c.NoMethod(c.Self, "new") })
	t.Static("define", 0, many, func(c *call) value {
		if c.Self != dataClass {
			c.NoMethod(c.Self, "define")
		}
		made, _ := recordClass(c, func(c *call, o *ruby.Object) {
			if names := keysOf(o.Data.(record).fields); !c.Keywords {
				needArgs(c, 0, len(names))
				named := ruby.NewHash(len(names))
				for i, arg := range c.Args {
					named.Set(names[i], arg)
				}
				c.Args, c.Keywords = []value{named}, true
			}
			c.Forward(o, "initialize", 0)
			o.Freeze()
		})
		return withBody(c, made)
	})
	t.Private("initialize", 0, 1, func(c *call) value {
		named := c.ToHash(orElse(c.Arg(0), hashOf()))
		var missing []string
		for name := range fields(c).All() {
			if !hasKey(named, name) {
				missing = append(missing, c.ToS(name))
			}
		}
		keywordError(c, "missing", missing)
		keywordError(c, "unknown", assign(c, named))
		return nil
	})
	t.Def("deconstruct", 0, 0, func(c *call) value { return list(valuesOf(fields(c))...) })
	t.Def("with", 0, 1, func(c *call) value {
		if !c.Keywords {
			needArgs(c, 0, 0)
		}
		c.Args, c.Keywords = []value{c.Send(fields(c), "merge", c.Args...)}, true
		return c.Forward(ruby.ClassOf(c.Self), "new", 0)
	})
}

func defineOpenStruct(t *table) {
	t.Private("initialize", 0, 1, func(c *call) value {
		setState(c, record{c.Interp, ruby.NewHash(0)})
		for key, v := range c.ToHash(c.Send(c.Arg(0), "to_h")).All() {
			setField(c, symbolOf(c.Interp, key), v)
		}
		return nil
	})
	t.Def("[]", 1, 1, func(c *call) value { return fields(c).Option(c.ToName(c.Args[0])) })
	t.Def("dig", 1, many, func(c *call) value {
		if c.IsA(c.Args[0], openStructClass) {
			c.Refuse("an OpenStruct as the name of a field")
		}
		return dig(c, fields(c).Option(c.ToName(c.Args[0])))
	})
	t.Def("[]=", 2, 2, func(c *call) value { return setField(c, symbolOf(c.Interp, c.Args[0]), c.Args[1]) })
	t.Def("each_pair", 0, 0, eachField)
	t.Def("delete_field", 1, 1, func(c *call) value {
		c.Modify(c.Self)
		v, ok := fields(c).Delete(symbolOf(c.Interp, c.Args[0]))
		if !ok && c.Block != nil {
			return c.Yield()
		}
		if !ok {
			c.Raise(ruby.NameError, "no field '%s' in %s", c.ToName(c.Args[0]), c.Inspect(c.Self))
		}
		return v
	})
	t.Private("respond_to_missing?", 2, 2, func(c *call) value {
		return ruby.Bool(hasKey(fields(c), ruby.Symbol(strings.TrimSuffix(c.ToName(c.Args[0]), "="))))
	})
	t.Private("method_missing", 1, many, func(c *call) value {
		name, sets := strings.CutSuffix(c.ToName(c.Args[0]), "=")
		switch {
		case sets && len(c.Args) == 2:
			return setField(c, ruby.Symbol(name), c.Args[1])
		case sets:
			c.Raise(ruby.ArgumentError, "wrong number of arguments (given %d, expected 1)", len(c.Args)-1)
		case len(c.Args) > 1 && hasKey(fields(c), ruby.Symbol(name)):
			c.Raise(ruby.ArgumentError, "wrong number of arguments (given %d, expected 0)", len(c.Args)-1)
		case len(c.Args) > 1:
			c.Raise(ruby.NoMethodError, "undefined method `%s' for an instance of OpenStruct", c.ToName(c.Args[0]))
		}
		return fields(c).Option(name)
	})
}
