package pcore

import (
	"fmt"
	"slices"
	"strings"
)

// Signature is one way to call a function, a lambda or a constructor.
type Signature struct {
	Params []Param
	Block  *Param // nil if no lambda may be given; its Type is a Callable
}

// Param is one parameter. A repeated one comes last, and takes at least one argument unless it is optional.
type Param struct {
	Name     string
	Type     Type // nil is Any
	Optional bool
	Repeated bool
}

// Arity is how many arguments a lambda takes. Most is -1 for no limit.
type Arity struct {
	Least, Most int
	// Params, if set, gives the lambda's parameters. It is called only if their types matter.
	Params func() []Param
}

func (a Arity) span() span {
	if a.Most < 0 {
		return span{int64(a.Least), unbounded}
	}
	return span{int64(a.Least), int64(a.Most)}
}

// ParseSignature reads parameters such as "String $text, Integer $limit?, Any *$rest, Callable[1, 2] &block?".
// A ? marks one as optional; *$name takes any number of arguments, and +$name at least one.
func ParseSignature(text string, resolver Resolver) (*Signature, error) {
	p := typeParser{text: text, rest: text, resolver: resolver}
	s := &Signature{}
	for p.space(); p.rest != ""; p.take(",") {
		t, err := p.typ()
		if err != nil {
			return nil, err
		}
		param := Param{Type: t, Optional: p.take("*")}
		param.Repeated = param.Optional || p.take("+")
		isBlock := p.take("&")
		if !p.take("$") && !isBlock {
			return nil, p.invalid()
		}
		param.Name = p.word()
		param.Optional = p.take("?") || param.Optional
		if isBlock {
			s.Block = &param
		} else {
			s.Params = append(s.Params, param)
		}
	}
	return s, nil
}

func (p Param) typ() Type {
	if p.Type == nil {
		return AnyType
	}
	return p.Type
}

func (s *Signature) counts() (counts span) {
	for _, p := range s.Params {
		counts.most++
		if !p.Optional {
			counts.least = counts.most
		}
		if p.Repeated {
			return span{counts.least, unbounded}
		}
	}
	return counts
}

func (s *Signature) param(i int) Param { return s.Params[min(i, len(s.Params)-1)] }

// Accepts reports whether a call fits. The block is nil if the call has no lambda.
func (s *Signature) Accepts(args []Value, block *Arity) bool {
	if !s.counts().holds(len(args)) || !s.acceptsBlock(block) {
		return false
	}
	for i, arg := range args {
		if !s.param(i).typ().Accepts(arg) {
			return false
		}
	}
	return true
}

func (s *Signature) acceptsBlock(block *Arity) bool {
	if block == nil || s.Block == nil {
		return block == nil && (s.Block == nil || s.Block.Optional)
	}
	counts, ok := s.blockCounts()
	return !ok || block.span().covers(counts) && len(s.blockTypeMismatches(block)) == 0
}

// blockTypeMismatches lists each parameter of the lambda that is narrower than what the function will pass.
func (s *Signature) blockTypeMismatches(block *Arity) (found []mismatch) {
	callable, _ := as(s.Block.typ(), kCallable)
	for i, passed := range callable.of[0].(*basic).of {
		if block.Params == nil || kindOf(passed) == kUnit {
			break
		}
		if params := block.Params(); i < len(params) && !Assignable(params[i].typ(), passed) {
			found = append(found, explain(passed, params[i].typ(), path{}.to("block").to("index %d", i))...)
			if len(found) == 0 {
				found = append(found, said(nil, "block parameter '%s' must accept any %s value", params[i].Name, passed))
			}
		}
	}
	return found
}

// blockCounts gives how many arguments the function will pass to its lambda, if it says.
func (s *Signature) blockCounts() (span, bool) {
	callable, ok := as(s.Block.typ(), kCallable)
	if !ok || len(callable.of) == 0 || callable.of[0] == nil {
		return span{}, false
	}
	if tuple := callable.of[0].(*basic); len(tuple.of) > 0 {
		return tuple.sizes(), true
	}
	return span{}, true
}

// String lists the parameters as Puppet's messages do.
func (s *Signature) String() string {
	params := s.Params
	if s.Block != nil {
		params = append(slices.Clip(params), *s.Block)
	}
	return strings.Join(mapSlice(params, func(p Param) string {
		t, mark := p.typ(), ""
		switch {
		case p.Repeated && p.Optional:
			mark = "*"
		case p.Repeated:
			mark = "+"
		case p.Optional:
			if optional, ok := as(t, kOptional); ok {
				t = optional.inner(0)
			}
			mark = "?"
		}
		return t.String() + " " + p.Name + mark
	}), ", ")
}

// Dispatch returns the index of the first signature that a call fits, or else says why each does not.
// The name is the function's, or "lambda".
func Dispatch(name string, signatures []*Signature, args []Value, block *Arity) (int, error) {
	for i, s := range signatures {
		if s.Accepts(args, block) {
			return i, nil
		}
	}
	label := "'" + name + "'"
	if name == "lambda" {
		label = "block"
	}
	tries := rejections(signatures, args, block)
	if found := merge(tries); len(found) == 1 {
		return 0, ArgumentsError(fmt.Sprintf("%s %s", label, found[0]))
	}
	var b strings.Builder
	heading, margin := "\n  (%s)", "    "
	if len(signatures) == 1 {
		heading, margin = " expects (%s)", "  "
		b.WriteString(label)
	} else {
		b.WriteString("The function " + label + " was called with arguments it does not accept. It expects one of:")
	}
	for i, s := range signatures {
		fmt.Fprintf(&b, heading, s)
		for _, m := range tries[i] {
			fmt.Fprintf(&b, "\n%srejected: %s", margin, m)
		}
	}
	return 0, ArgumentsError(b.String())
}

// ArgumentsError says that no signature takes the arguments. In Ruby it is an ArgumentError.
type ArgumentsError string

func (e ArgumentsError) Error() string { return string(e) }

// rejections blames the lambda only once the arguments fit some signature.
func rejections(signatures []*Signature, args []Value, block *Arity) [][]mismatch {
	isEmpty := func(found []mismatch) bool { return len(found) == 0 }
	tries := mapSlice(signatures, func(s *Signature) []mismatch { return s.argumentMismatches(args) })
	if !slices.ContainsFunc(tries, isEmpty) {
		return tries
	}
	blocks := mapSlice(signatures, func(s *Signature) []mismatch { return s.blockMismatches(block) })
	if !slices.ContainsFunc(blocks, isEmpty) {
		return blocks
	}
	for i := range tries {
		if isEmpty(tries[i]) {
			tries[i] = blocks[i]
		}
	}
	return tries
}

func (s *Signature) argumentMismatches(args []Value) []mismatch {
	if !s.counts().holds(len(args)) {
		return []mismatch{{problem: wrongCount, wanted: s.counts(), got: *sizeOf(len(args))}}
	}
	for i, arg := range args {
		p := s.param(i)
		at := path{}.to("parameter '%s'", p.Name)
		if ok, err := Check(p.typ(), arg); err != nil {
			return []mismatch{said(at, "could not be checked: %v", err)}
		} else if !ok {
			return explain(p.typ(), InferDetailed(arg), at)
		}
	}
	return nil
}

func (s *Signature) blockMismatches(block *Arity) []mismatch {
	switch {
	case s.acceptsBlock(block):
		return nil
	case block == nil:
		return []mismatch{said(nil, "expects a block")}
	case s.Block == nil:
		return []mismatch{said(nil, "does not expect a block")}
	}
	wanted, _ := s.blockCounts()
	if block.span().covers(wanted) {
		return s.blockTypeMismatches(block)
	}
	return []mismatch{{path: path{}.to("block"), problem: wrongCount, wanted: wanted, got: block.span()}}
}
