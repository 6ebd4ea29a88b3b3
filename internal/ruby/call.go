package ruby

import (
	"math"
	"strconv"
)

// Call is one invocation of a native method. The method may keep it, and Args.
type Call struct {
	*Interp
	Self  Value
	Name  string // as it was called
	Args  []Value
	Block *Proc // nil without one
	// Keywords says that the last of Args is a Hash that was written as keywords.
	Keywords bool
}

// Arg returns argument i, or nil if there are fewer.
func (c *Call) Arg(i int) Value {
	if i < len(c.Args) {
		return c.Args[i]
	}
	return nil
}

// Text returns argument i as a String's text, or raises TypeError.
func (c *Call) Text(i int) string { return c.ToStr(c.Arg(i)).Text() }

// Int returns argument i as an integer, or raises TypeError.
func (c *Call) Int(i int) int { return c.ToInt(c.Arg(i)) }

// Options takes a trailing Hash off Args and returns it, or returns nil. See Hash.Option.
func (c *Call) Options() *Hash {
	h, ok := c.Arg(max(len(c.Args)-1, 0)).(*Hash)
	if ok {
		c.Args, c.Keywords = c.Args[:len(c.Args)-1], false
	}
	return h
}

// Named is Options for keywords alone. At most positional arguments may be left, and only the known names may be given.
func (c *Call) Named(positional int, known string) (named *Hash) {
	if c.Keywords {
		named = c.Options()
		for key := range named.All() {
			if !HasWord(known, c.ToS(key)) {
				c.Refuse("the option %s of %s", c.Inspect(key), c.Name)
			}
		}
	}
	c.checkCount(len(c.Args), 0, positional)
	return named
}

// Yield calls the block, or raises LocalJumpError. The block may keep args.
func (c *Call) Yield(args ...Value) Value { return c.CallProc(c.NeedBlock(), args...) }

// NeedBlock returns the block, or raises LocalJumpError.
func (c *Call) NeedBlock() *Proc {
	if c.Block == nil {
		c.Raise(LocalJumpError, "no block given (yield)")
	}
	return c.Block
}

// Forward makes the same call, less its first skip arguments, on another receiver or method.
func (c *Call) Forward(self Value, name string, skip int) Value {
	return c.send(self, name, arguments{c.Args[skip:], c.Block, c.Keywords && len(c.Args) > skip})
}

// arguments is what a caller passes.
type arguments struct {
	list     []Value
	block    *Proc
	keywords bool
}

// Send calls a method, private or not.
func (in *Interp) Send(self Value, name string, args ...Value) Value {
	return in.send(self, name, arguments{list: args})
}

// SendBlock is Send with a block, which may be nil.
func (in *Interp) SendBlock(self Value, name string, block *Proc, args ...Value) Value {
	return in.send(self, name, arguments{list: args, block: block})
}

// SendNamed is Send with one argument, and keywords after it.
func (in *Interp) SendNamed(self Value, name string, arg Value, keywords *Hash) Value {
	return in.send(self, name, arguments{list: []Value{arg, keywords}, keywords: true})
}

// NewProc makes a block of a Go function, which gets the values just as they were yielded.
func NewProc(f func(args []Value) Value) *Proc {
	return &Proc{arity: -1, native: func(a arguments) Value { return f(a.list) }}
}

// NewBlock is NewProc for something that has an arity.
func NewBlock(arity int, f func(args []Value) Value) *Proc {
	p := NewProc(f)
	p.arity = arity
	return p
}

// NewLambda is NewBlock for something that is a lambda.
func NewLambda(arity int, f func(args []Value) Value) *Proc {
	p := NewBlock(arity, f)
	p.lambda = true
	return p
}

// symbolProcs makes a Symbol give the same Proc each time.
type symbolProcs map[Symbol]*Proc

// SymbolProc is name.to_proc.
func (in *Interp) SymbolProc(name Symbol) *Proc {
	made := Local[symbolProcs](in)
	if *made == nil {
		*made = symbolProcs{}
	}
	if (*made)[name] == nil {
		(*made)[name] = in.newSymbolProc(name)
	}
	return (*made)[name]
}

func (in *Interp) newSymbolProc(name Symbol) *Proc {
	return &Proc{arity: -2, lambda: true, native: func(a arguments) Value {
		if len(a.list) == 0 {
			in.Raise(ArgumentError, "no receiver given")
		}
		self := a.list[0]
		a.list = a.list[1:]
		return in.sendPublic(self, string(name), a)
	}}
}

// Equal is a == b.
func (in *Interp) Equal(a, b Value) bool {
	if in.patched {
		return a == b || Truthy(in.Send(a, "==", b))
	}
	switch x := a.(type) {
	case nil, Bool, Symbol:
		return a == b
	case Int:
		if y, ok := b.(Int); ok {
			return x == y
		}
	case *String:
		if y, ok := b.(*String); ok && x.Encoding == y.Encoding && x.class == nil {
			return x.Text() == y.Text()
		}
	}
	return Truthy(in.Send(a, "==", b))
}

// Matches is pattern === v.
func (in *Interp) Matches(pattern, v Value) bool {
	switch pattern.(type) {
	case nil, Bool, Symbol, Int, *String:
		if !in.Redefined(pattern, "===") {
			return in.Equal(pattern, v)
		}
	}
	return Truthy(in.Send(pattern, "===", v))
}

// ToS is what "#{v}" gives.
func (in *Interp) ToS(v Value) string {
	if s, ok := v.(*String); ok {
		return s.Text()
	}
	if n, ok := v.(Int); ok && !in.patched {
		return strconv.FormatInt(int64(n), 10)
	}
	if s, ok := in.Send(v, "to_s").(*String); ok {
		return s.Text()
	}
	return "#<" + ClassOf(v).Name + ">"
}

// Inspect is v.inspect.
func (in *Interp) Inspect(v Value) string { return in.ToS(in.Send(v, "inspect")) }

// Describe names v as Ruby's conversion errors do: nil, true, false, or else by its class.
func Describe(v Value) string {
	switch v {
	case nil:
		return "nil"
	case True:
		return "true"
	case False:
		return "false"
	}
	return ClassOf(v).Name
}

// TryConvert returns v if it is a T, or else the result of an implicit conversion, such as to_ary.
func TryConvert[T Value](in *Interp, v Value, conversion string) (T, bool) {
	t, ok := v.(T)
	if ok {
		return t, true
	}
	switch v.(type) {
	case nil, Bool, Int, Symbol, *String, *Array, *Hash:
		return t, false
	}
	converted, _ := in.sendIfAble(v, conversion)
	t, ok = converted.(T)
	return t, ok
}

// sendIfAble calls a method that v need not have, as Ruby does for an implicit conversion.
func (in *Interp) sendIfAble(v Value, name string) (result Value, able bool) {
	if in.Overrides(v, "respond_to?") && !in.admits(v, name) {
		return nil, false
	}
	if in.HasMethod(v, name) {
		return in.Send(v, name), true
	}
	if !in.Overrides(v, "method_missing") || in.HasMethod(v, "respond_to_missing?") && !in.respondsToMissing(v, name, true) {
		return nil, false
	}
	// Only trying tells whether such a method_missing takes the name.
	raised := in.Rescue(func() { result = in.Send(v, "method_missing", Symbol(name)) })
	if raised != nil && !in.IsA(raised, NoMethodError) {
		in.Throw(raised)
	}
	return result, raised == nil
}

// admits asks a respond_to? that Ruby code has defined, which may take one argument or two.
func (in *Interp) admits(v Value, name string) bool {
	if in.findMethod(in.dispatchClass(v), "respond_to?").arity() == 1 {
		return Truthy(in.Send(v, "respond_to?", Symbol(name)))
	}
	return Truthy(in.Send(v, "respond_to?", Symbol(name), True))
}

func convert[T Value](in *Interp, v Value, conversion, class string) T {
	t, ok := TryConvert[T](in, v, conversion)
	if !ok {
		in.Raise(TypeError, "no implicit conversion of %s into %s", Describe(v), class)
	}
	return t
}

// ToStr converts implicitly, by to_str, or raises TypeError.
func (in *Interp) ToStr(v Value) *String { return convert[*String](in, v, "to_str", "String") }

// ToAry converts implicitly, by to_ary, or raises TypeError.
func (in *Interp) ToAry(v Value) *Array { return convert[*Array](in, v, "to_ary", "Array") }

// ToHash converts implicitly, by to_hash, or raises TypeError.
func (in *Interp) ToHash(v Value) *Hash { return convert[*Hash](in, v, "to_hash", "Hash") }

// ToInt converts implicitly, by to_int, or raises TypeError.
func (in *Interp) ToInt(v Value) int {
	switch n := v.(type) {
	case Int:
		return int(n)
	case Float:
		if math.IsNaN(float64(n)) || math.IsInf(float64(n), 0) { // a RangeError to some methods, a FloatDomainError to others
			in.Refuse("%s in place of an Integer", in.ToS(n))
		}
		if math.Abs(float64(n)) >= 1<<63 {
			in.Raise(RangeError, "float %s out of range of integer", in.ToS(n))
		}
	case nil:
		in.Raise(TypeError, "no implicit conversion from nil to integer")
	case *BigInt:
		in.Raise(RangeError, "bignum too big to convert into `long'")
	}
	return int(convert[Int](in, v, "to_int", "Integer"))
}

// ToInt32 is ToInt for an argument that Ruby keeps in an int of C.
func (in *Interp) ToInt32(v Value) int {
	n := in.ToInt(v)
	if n > math.MaxInt32 {
		in.Raise(RangeError, "integer %d too big to convert to `int'", n)
	}
	if n < math.MinInt32 {
		in.Raise(RangeError, "integer %d too small to convert to `int'", n)
	}
	return n
}

// ToName returns the text of a Symbol or a String, or raises TypeError.
func (in *Interp) ToName(v Value) string {
	if s, ok := v.(Symbol); ok {
		return string(s)
	}
	s, ok := TryConvert[*String](in, v, "to_str")
	if !ok {
		in.Raise(TypeError, "%s is not a symbol nor a string", in.Inspect(v))
	}
	return s.Text()
}
