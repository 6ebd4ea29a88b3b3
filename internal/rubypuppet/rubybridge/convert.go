// Package rubybridge converts between Puppet's values and Ruby's. Strings, arrays and
// hashes are copied, since Ruby changes them in place; the rest are wrapped, in classes
// that have the names that Puppet gives them.
//
// Both directions may raise, so they run inside Interp.Protect.
package rubybridge

import (
	"strings"

	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/ruby/lib"
)

// Extension converts the values that only an embedder knows. Each method may decline.
type Extension interface {
	ToRuby(v pcore.Value) (ruby.Value, bool)
	FromRuby(v ruby.Value) (pcore.Value, bool)
}

// Extend makes conversions in an interpreter ask e about each value that is not plain data.
func Extend(in *ruby.Interp, e Extension) { *ruby.Local[Extension](in) = e }

// Foreign carries through Puppet code a Ruby value that has no form there.
type Foreign struct {
	In    *ruby.Interp
	Value ruby.Value
}

// TypeName implements pcore.Value.
func (Foreign) TypeName() string { return "Runtime" }

// ClassName implements pcore.RuntimeValue.
func (f Foreign) ClassName() string { return ruby.ClassOf(f.Value).Name }

// IsA implements pcore.RuntimeValue.
func (f Foreign) IsA(class string) bool {
	for c := ruby.ClassOf(f.Value); c != nil; c = c.Super {
		if c.Name == class {
			return true
		}
	}
	return false
}

func (f Foreign) String() string {
	text := "#<" + ruby.ClassOf(f.Value).Name + ">"
	// A to_s that fails leaves the name of the class.
	_ = f.In.Protect(func() { text = f.In.ToS(f.Value) })
	return text
}

// ToRuby converts a value. Undef becomes nil, and a lazy Hash stays lazy, and is frozen.
func ToRuby(in *ruby.Interp, v pcore.Value) ruby.Value { return (&copier{in: in}).toRuby(v) }

// copier makes one Ruby object of a collection that occurs twice, since to_yaml shows that as an alias.
type copier struct {
	in    *ruby.Interp
	seen  map[Identity]ruby.Value
	parts []part // each collection, outermost first
}

func (c *copier) once(original pcore.Value, convert func() ruby.Value) ruby.Value {
	id, _ := IdentityOf(original)
	v, ok := c.seen[id]
	if ok {
		return v
	}
	i := len(c.parts)
	c.parts = append(c.parts, part{original: original})
	c.in.Enter()
	v = convert()
	c.in.Leave()
	// The outermost collection cannot occur again.
	if c.parts[i].copied = v; i > 0 {
		if c.seen == nil {
			c.seen = map[Identity]ruby.Value{}
		}
		c.seen[id] = v
	}
	return v
}

func (c *copier) toRuby(v pcore.Value) ruby.Value {
	in := c.in
	switch v := v.(type) {
	case pcore.String:
		return ruby.Str(string(v))
	case pcore.Integer:
		return ruby.Int(v)
	case pcore.Float:
		return ruby.Float(v)
	case pcore.Boolean:
		return ruby.Bool(v)
	case pcore.Array:
		if _, identified := IdentityOf(v); !identified {
			return &ruby.Array{}
		}
		return c.once(v, func() ruby.Value { return c.array(v) })
	case *pcore.Hash:
		if v.Lazy() {
			h := ruby.NewLazyHash(lazySource{in, v})
			h.Freeze()
			return h
		}
		return c.once(v, func() ruby.Value { return c.hash(v) })
	case *pcore.Regexp:
		return lib.NewRegexp(v.Regexp)
	case pcore.Sensitive:
		return ruby.NewObject(SensitiveClass, secret{ToRuby(in, v.Unwrap())})
	case *pcore.URI:
		return in.Send(ruby.Kernel, "URI", ruby.Str(v.String()))
	case Foreign:
		if v.In != in {
			in.Refuse("passing a Ruby %s from the compile to the apply", ruby.ClassOf(v.Value).Name)
		}
		return v.Value
	}
	switch v {
	case pcore.Undef:
		return nil
	case pcore.Default:
		return ruby.Symbol("default")
	}
	if e := *ruby.Local[Extension](in); e != nil {
		if converted, ok := e.ToRuby(v); ok {
			return converted
		}
	}
	return Wrap(classOf(v), v)
}

func (c *copier) array(list pcore.Array) *ruby.Array {
	c.in.Grow(16 * len(list))
	items := make([]ruby.Value, len(list))
	for i, item := range list {
		items[i] = c.toRuby(item)
	}
	return ruby.NewArray(items...)
}

func (c *copier) hash(h *pcore.Hash) *ruby.Hash {
	c.in.Grow(64 * h.Len())
	copied := ruby.NewHash(h.Len())
	for _, e := range h.Entries() {
		key := c.toRuby(e.Key)
		if s, ok := key.(*ruby.String); ok {
			s.Freeze() // or Set would copy it again
		}
		copied.Set(key, c.toRuby(e.Value))
	}
	return copied
}

type lazySource struct {
	in   *ruby.Interp
	hash *pcore.Hash
}

func (s lazySource) Get(key string) (ruby.Value, bool) {
	v, ok := s.hash.Field(key)
	return Freeze(ToRuby(s.in, v)), ok
}

func (s lazySource) Keys() []string {
	keys := make([]string, s.hash.Len())
	for i, e := range s.hash.Entries() {
		keys[i] = pcore.ToString(e.Key)
	}
	return keys
}

// FromRuby converts a value. A Symbol becomes a String, but for :undef and :default.
func FromRuby(in *ruby.Interp, v ruby.Value) pcore.Value {
	switch v := v.(type) {
	case nil:
		return pcore.Undef
	case *ruby.String:
		return pcore.String(v.Text())
	case ruby.Int:
		return pcore.Integer(v)
	case ruby.Float:
		return pcore.Float(v)
	case ruby.Bool:
		return pcore.Boolean(v)
	case ruby.Symbol:
		return fromSymbol(v)
	case *ruby.BigInt:
		in.Raise(ruby.RangeError, "Use of a Ruby Integer outside of Puppet Integer range, got '0x%x'", v.N)
	case *ruby.Array:
		return arrayFromRuby(in, v, FromRuby)
	case *ruby.Hash:
		return hashFromRuby(in, v, FromRuby)
	case *lib.Regexp:
		return &pcore.Regexp{Regexp: v.Regexp}
	case *ruby.Object:
		if converted, ok := objectFromRuby(in, v); ok {
			return converted
		}
	}
	if e := *ruby.Local[Extension](in); e != nil {
		if converted, ok := e.FromRuby(v); ok {
			return converted
		}
	}
	return Foreign{in, v}
}

func fromSymbol(s ruby.Symbol) pcore.Value {
	switch s {
	case "undef":
		return pcore.Undef
	case "default":
		return pcore.Default
	}
	return pcore.String(s)
}

// conversion is how the elements of a collection become Puppet's.
type conversion func(*ruby.Interp, ruby.Value) pcore.Value

func arrayFromRuby(in *ruby.Interp, list *ruby.Array, convert conversion) pcore.Array {
	in.Enter()
	in.Grow(16 * len(list.Items))
	items := make(pcore.Array, len(list.Items))
	for i, item := range list.Items {
		items[i] = convert(in, item)
	}
	in.Leave()
	return items
}

func hashFromRuby(in *ruby.Interp, h *ruby.Hash, convert conversion) *pcore.Hash {
	if source, ok := h.Source().(lazySource); ok {
		return source.hash
	}
	in.Enter()
	in.Grow(64 * h.Len())
	copied := pcore.NewHash(h.Len())
	for key, v := range h.All() {
		copied.Set(convert(in, key), convert(in, v))
	}
	in.Leave()
	return copied
}

func objectFromRuby(in *ruby.Interp, o *ruby.Object) (pcore.Value, bool) {
	switch data := o.Data.(type) {
	case wrapped:
		return data.value, true
	case secret:
		in.Enter()
		defer in.Leave()
		return pcore.NewSensitive(FromRuby(in, data.value)), true
	}
	if strings.HasPrefix(ruby.ClassOf(o).Name, "URI::") {
		uri, err := pcore.ParseURI(in.ToS(o))
		return uri, err == nil
	}
	return nil, false
}

// Freeze freezes plain data at every depth, as Puppet does to facts.
func Freeze(v ruby.Value) ruby.Value {
	switch v := v.(type) {
	case *ruby.String:
		v.Freeze()
	case *ruby.Array:
		v.Freeze()
		for _, item := range v.Items {
			Freeze(item)
		}
	case *ruby.Hash:
		v.Freeze()
		if v.Source() == nil {
			for _, value := range v.All() {
				Freeze(value)
			}
		}
	}
	return v
}
