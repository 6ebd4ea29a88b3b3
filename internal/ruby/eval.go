package ruby

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"fmt"

	"example.com/pullet/internal/ruby/parse"
)

// env is one activation of a method, block, class body or file.
type env struct {
	vars    []Value
	up      *env // of the code around a block
	fn      *parse.Func
	self    Value
	frame   *frame
	lexical *lexical
	proc    *Proc // the block that is running, if one is
	// caller is the env that called this one from callLine, for as long as the call lasts.
	caller   *env
	callLine int32
	// signal is a direct jump on its way out. Sequences and loops look at it; nothing else needs to.
	signal   parse.JumpKind
	returns  bool  // return ends this activation, and its arguments are counted: a method or a lambda
	catching bool  // a jump to it would be caught
	kept     bool  // it may be used after its call has returned; see activation.go
	own      frame // of a method
	room     [4]Value
}

// frame is what a method shares with the blocks written in it.
type frame struct {
	method *method
	block  *Proc
	match  Value
}

// lexical is a class body that code is written in, or has been lent to by class_eval or instance_eval.
type lexical struct {
	class      *Class // nil under instance_eval
	object     Value
	outer      *lexical
	borrowed   bool // it takes defs, but constants are still those around the block
	visibility visibility
}

func newEnv(fn *parse.Func) *env {
	e := &env{}
	e.prepare(fn)
	return e
}

func (e *env) prepare(fn *parse.Func) {
	e.fn = fn
	if n := len(fn.Names); n <= len(e.room) {
		e.vars = e.room[:n]
	} else {
		e.vars = make([]Value, n)
	}
}

func (e *env) slot(n *parse.Local) *Value {
	for range n.Depth {
		e = e.up
	}
	return &e.vars[n.Slot]
}

// eval keeps to short cases, so that its frame, of which deep recursion stacks many, stays small.
func (in *Interp) eval(e *env, node parse.Node) Value {
	switch n := node.(type) {
	case nil, *parse.Nil:
		return nil
	case *parse.Local:
		return *e.slot(n)
	case *parse.Call:
		return in.evalCall(e, n)
	case *parse.Seq:
		var v Value
		for _, item := range n.Items {
			v = in.eval(e, item)
			if e.signal != 0 {
				break
			}
		}
		return v
	case *parse.If:
		if Truthy(in.eval(e, n.Cond)) {
			return in.eval(e, n.Then)
		}
		return in.eval(e, n.Else)
	case *parse.Logic:
		if v := in.eval(e, n.Left); Truthy(v) == n.Or {
			return v
		}
		return in.eval(e, n.Right)
	case *parse.Self:
		return e.self
	case *parse.Bool:
		return Bool(n.Value)
	case *parse.Int:
		if n.Big != nil {
			return &BigInt{n.Big}
		}
		return literal((*Int)(&n.Value))
	case *parse.Float:
		return literal((*Float)(&n.Value))
	case *parse.Str:
		s := Str(n.Text)
		s.frozen = n.Frozen
		return s
	case *parse.Sym:
		return literal((*Symbol)(&n.Name))
	case *parse.Ivar:
		in.line = n.Line()
		v, _ := in.Ivar(e.self, n.Name)
		return v
	case *parse.Assign:
		return in.evalAssign(e, n)
	case *parse.Const:
		return in.evalConst(e, n)
	case *parse.Array:
		return NewArray(in.evalList(e, n.Items)...)
	case *parse.Jump:
		return in.evalJump(e, n)
	case *parse.Yield:
		return in.evalYield(e, n)
	case *parse.Interpolation:
		return in.evalInterpolation(e, n)
	}
	in.line = node.Line()
	return in.evalRare(e, node)
}

func (in *Interp) evalRare(e *env, node parse.Node) Value {
	switch n := node.(type) {
	case *parse.Hash:
		return in.evalHash(e, n)
	case *parse.Range:
		return in.NewRange(in.eval(e, n.Begin), in.eval(e, n.End), n.Exclusive)
	case *parse.Regexp:
		return in.evalRegexp(e, n)
	case *parse.Lambda:
		return &Proc{fn: n.Func, env: e.keep(), lambda: true}
	case *parse.Gvar:
		return in.Global(n.Name)
	case *parse.Cvar:
		return in.cvar(e.lexical.module(), n.Name)
	case *parse.Captures:
		return in.evalCaptures(e, n)
	case *parse.Super:
		return in.evalSuper(e, n)
	case *parse.Defined:
		if what := in.defined(e, n.Value); what != "" {
			return Str(what)
		}
		return nil
	case *parse.Loop:
		return in.evalLoop(e, n)
	case *parse.Case:
		return in.evalCase(e, n)
	case *parse.Begin:
		return in.evalBegin(e, n)
	case *parse.Def:
		return in.evalDef(e, n)
	case *parse.Class:
		return in.evalClass(e, n)
	case *parse.Unsupported:
		return in.Refuse("%s", n.Construct)
	}
	return in.Raise(SyntaxError, "syntax error, a list of targets has no value assigned to it")
}

func (in *Interp) evalInterpolation(e *env, n *parse.Interpolation) Value {
	both := &struct { // one allocation
		text String
		room [32]byte
	}{}
	s := &both.text
	s.bytes = both.room[:0]
	for _, part := range n.Parts {
		if text, ok := part.(*parse.Str); ok {
			in.mixEncoding(e, s, text.Text, "")
			s.Append(text.Text)
			continue
		}
		v, encoding := in.eval(e, part), ""
		if given, ok := v.(*String); ok {
			encoding = given.Encoding
		}
		text := in.ToS(v)
		in.mixEncoding(e, s, text, encoding)
		in.appendText(s, text)
	}
	return s
}

// mixEncoding gives s the encoding of a text that is about to be added to it, unless that text is ASCII.
func (in *Interp) mixEncoding(e *env, s *String, text, encoding string) {
	if encoding != s.Encoding {
		in.changeEncoding(e, s, text, encoding)
	}
}

func (in *Interp) changeEncoding(e *env, s *String, text, encoding string) {
	isASCII := func(text string) bool {
		return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
	}
	switch {
	case isASCII(text) || isEmbedded(e.fn): // pullet's own code joins bytes, whatever they are
	case isASCII(s.Text()):
		s.Encoding = encoding
	default:
		class := in.Send(ObjectClass, "const_get", Str("Encoding::CompatibilityError")).(*Class)
		in.Raise(class, "incompatible character encodings: %s and %s", cmp.Or(s.Encoding, "UTF-8"), cmp.Or(encoding, "UTF-8"))
	}
}

func (in *Interp) appendText(s *String, text string) {
	if size := len(s.bytes) + len(text); size > MaxSize {
		in.Grow(size)
	}
	in.Grow(len(text))
	s.Append(text)
}

// evalList evaluates items, and spreads the splats among them.
func (in *Interp) evalList(e *env, items []parse.Node) []Value {
	if len(items) == 0 {
		return nil
	}
	list := make([]Value, 0, len(items))
	for _, item := range items {
		if splat, ok := item.(*parse.Splat); ok {
			spread := in.spread(in.eval(e, splat.Value))
			in.Grow(16 * (len(list) + len(spread)))
			list = append(list, spread...)
		} else {
			list = append(list, in.eval(e, item))
		}
	}
	return list
}

// spread gives the values that *v stands for.
func (in *Interp) spread(v Value) []Value {
	list, ok := v.(*Array)
	if !ok {
		converted, _ := in.sendIfAble(v, "to_a")
		list, ok = converted.(*Array)
	}
	if ok {
		return list.Items
	}
	return []Value{v}
}

func (in *Interp) evalHash(e *env, n *parse.Hash) *Hash {
	h := NewHash(len(n.Pairs))
	for _, pair := range n.Pairs {
		if pair.Key != nil {
			h.Set(in.eval(e, pair.Key), in.eval(e, pair.Value))
			continue
		}
		for key, value := range in.ToHash(in.eval(e, pair.Value)).All() {
			h.Set(key, value)
		}
	}
	return h
}

// NewRange makes a Range, or raises ArgumentError if its ends cannot be compared.
func (in *Interp) NewRange(begin, end Value, exclusive bool) *Range {
	_, fromInt := begin.(Int)
	_, toInt := end.(Int)
	if (!fromInt || !toInt) && begin != nil && end != nil && in.Send(begin, "<=>", end) == nil {
		in.Raise(ArgumentError, "bad value for range")
	}
	return &Range{begin, end, exclusive}
}

func (in *Interp) evalRegexp(e *env, n *parse.Regexp) Value {
	re, ok := in.regexps[n]
	if ok {
		return re
	}
	re = in.Send(RegexpClass, "new", in.eval(e, n.Source), Int(n.Options))
	if _, constant := n.Source.(*parse.Str); constant {
		if in.regexps == nil {
			in.regexps = map[*parse.Regexp]Value{}
		}
		in.regexps[n] = re
	}
	return re
}

func (in *Interp) evalCaptures(e *env, n *parse.Captures) Value {
	result := in.eval(e, n.Match)
	for _, local := range n.Locals {
		*e.slot(local) = in.group(Str(local.Name))
	}
	return result
}

// defined gives the result of defined?, or "" for nil.
func (in *Interp) defined(e *env, node parse.Node) string {
	what, ok := "expression", true
	switch n := node.(type) {
	case *parse.Seq:
		if len(n.Items) == 1 {
			return in.defined(e, n.Items[0])
		}
	case *parse.Nil:
		what = "nil"
	case *parse.Self:
		what = "self"
	case *parse.Bool:
		what = fmt.Sprint(n.Value)
	case *parse.Local:
		what = "local-variable"
	case *parse.Assign:
		what = "assignment"
	case *parse.Ivar:
		what = "instance-variable"
		_, ok = in.Ivar(e.self, n.Name)
	case *parse.Cvar:
		what, ok = "class variable", in.cvarOwner(e.lexical.module(), n.Name) != nil
	case *parse.Gvar:
		_, ok = in.globals[n.Name]
		what, ok = "global-variable", ok || n.Name == "$~" || in.Global(n.Name) != nil
	case *parse.Const:
		what, ok = "constant", in.constDefined(e, n)
	case *parse.Yield:
		what, ok = "yield", e.frame.block != nil
	case *parse.Super:
		what, ok = "super", e.frame.method != nil && in.superMethod(e) != nil
	case *parse.Array:
		ok = in.allDefined(e, n.Items)
	case *parse.Call:
		if n.Block == nil {
			what, ok = "method", in.callDefined(e, n)
		}
	}
	if !ok {
		return ""
	}
	return what
}

func (in *Interp) allDefined(e *env, nodes []parse.Node) bool {
	for _, n := range nodes {
		if in.defined(e, n) == "" {
			return false
		}
	}
	return true
}

func (in *Interp) callDefined(e *env, n *parse.Call) (ok bool) {
	if !in.allDefined(e, n.Args) {
		return false
	}
	if n.Recv == nil {
		return in.responds(e.self, n.Name, true)
	}
	// Evaluating the receiver finds out if it is defined, and any exception means no.
	raised := in.Rescue(func() {
		if _, chained := n.Recv.(*parse.Call); chained || in.defined(e, n.Recv) != "" {
			ok = in.responds(in.eval(e, n.Recv), n.Name, false)
		}
	})
	return raised == nil && ok
}
