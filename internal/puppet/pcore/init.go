package pcore

import (
	"fmt"
	"slices"
)

// Init[T, more...] stands for the values from which T.new(value, more...) makes a T.

// initSignatures gives the ways to make the type inside an Init, less those that its further arguments do not fit.
func (t *basic) initSignatures() ([]*Signature, error) {
	var signatures []*Signature
	target := Unalias(t.of[0])
	if object, ok := target.(*ObjectType); ok {
		signatures = object.signatures()
	} else if made := constructorOf(kindOf(target)); made != nil && kindOf(target) != kNotUndef {
		signatures = made.signatures
	} else {
		return nil, noConstructor(t.of[0])
	}
	if len(t.args) == 0 {
		return signatures, nil
	}
	signatures = slices.DeleteFunc(slices.Clone(signatures), func(s *Signature) bool { return !s.takesAfterFirst(t.args) })
	if len(signatures) == 0 {
		return nil, fmt.Errorf("The type '%s' does not represent a valid set of parameters for %s.new()", t, Name(t.of[0]))
	}
	return signatures, nil
}

func (s *Signature) takesAfterFirst(args Array) bool {
	if !s.counts().holds(1 + len(args)) {
		return false
	}
	for i, arg := range args {
		if !s.param(1 + i).typ().Accepts(arg) {
			return false
		}
	}
	return true
}

func (c clock) constructInit(t *basic, args Array) (Value, error) {
	signatures, err := t.initSignatures()
	if err != nil {
		return nil, err
	}
	if len(args) != 1 {
		return nil, fmt.Errorf("'new_Init' expects 1 argument, got %d", len(args))
	}
	// An array is the arguments of new, unless it is a T already or suits a form that has only one.
	if list, ok := args[0].(Array); ok && len(t.args) == 0 {
		takesItWhole := func(s *Signature) bool { return s.counts() == *sizeOf(1) && s.Accepts(args, nil) }
		if !t.of[0].Accepts(list) && !slices.ContainsFunc(signatures, takesItWhole) {
			args = list
		}
	}
	return New(t.of[0], slices.Concat(args, t.args), c)
}

// initQuestion is whether a value initialises a type.
type initQuestion struct {
	target Type
	value  Value
}

func (c *checker) init(t *basic, v Value) bool {
	if len(t.of) == 0 {
		return IsRichData(v)
	}
	signatures, err := t.initSignatures()
	if err != nil {
		c.err = err
		return false
	}
	// An attribute may have an Init of its own object's type. Asking the same again would never end, and adds nothing.
	if slices.ContainsFunc(c.asking, func(q initQuestion) bool { return q.target == t.of[0] && Identical(q.value, v) }) {
		return false
	}
	c.asking = append(c.asking, initQuestion{t.of[0], v})
	defer func() { c.asking = c.asking[:len(c.asking)-1] }()
	if c.accepts(t.of[0], v) {
		return true
	}
	list, isList := v.(Array)
	for _, s := range signatures {
		if c.arguments(s, append(Array{v}, t.args...)) || isList && len(t.args) == 0 && c.arguments(s, list) {
			return true
		}
	}
	return false
}

func (c *checker) arguments(s *Signature, args Array) bool {
	if !s.counts().holds(len(args)) {
		return false
	}
	for i, arg := range args {
		if !c.accepts(s.param(i).typ(), arg) {
			return false
		}
	}
	return true
}

func (r *relation) init(t *basic, from Type) bool {
	if u, ok := as(from, kInit); ok {
		return r.holds(t.inner(0), u.inner(0))
	}
	if len(t.of) == 0 {
		return r.holds(richDataType(), from)
	}
	// As in checker.init.
	question := [2]Type{t.of[0], from}
	if slices.Contains(r.asking, question) {
		return false
	}
	r.asking = append(r.asking, question)
	defer func() { r.asking = r.asking[:len(r.asking)-1] }()
	var signatures []*Signature
	if object, ok := Unalias(t.of[0]).(*ObjectType); ok && kindOf(from) == kUndef {
		// Making the signature by a hash asks this very question of each attribute.
		signatures = []*Signature{object.signatureByPlace()}
	} else {
		signatures, _ = t.initSignatures() // a type with no constructor is initialised only by itself
	}
	return r.holds(t.of[0], from) || slices.ContainsFunc(signatures, func(s *Signature) bool {
		return s.counts().holds(1+len(t.args)) && len(s.Params) > 0 && r.holds(s.Params[0].typ(), from)
	})
}
