package parse

import (
	"math/big"

	"example.com/pullet/internal/diag"
)

// File is a parsed program. It never changes, so interpreters share it.
type File struct {
	Src  *diag.Source
	Main *Func
}

// Node is any expression. Ruby has no statements.
type Node interface{ Line() int32 }

// At is the line of a node.
type At int32

// Line implements Node.
func (a At) Line() int32 { return int32(a) }

// Literals.
type (
	// Nil is nil, or an empty body.
	Nil struct{ At }
	// Self is self.
	Self struct{ At }
	// Bool is true or false.
	Bool struct {
		At
		Value bool
	}
	// Int is an integer. Big is set if it does not fit Value.
	Int struct {
		At
		Value int64
		Big   *big.Int
	}
	// Float is a number with a fraction or an exponent.
	Float struct {
		At
		Value float64
	}
	// Str is a string with no interpolation.
	Str struct {
		At
		Text   string
		Frozen bool
	}
	// Interpolation is a string made of the to_s of each part.
	Interpolation struct {
		At
		Parts []Node
	}
	// Sym is a symbol.
	Sym struct {
		At
		Name string
	}
	// Regexp is a regular expression. Options holds Ruby's bits.
	Regexp struct {
		At
		Source  Node
		Options int
	}
	// Array is a list, whose items may be Splats.
	Array struct {
		At
		Items []Node
	}
	// Hash is pairs in braces, or else the keyword arguments of a call.
	Hash struct {
		At
		Pairs  []Pair
		Braces bool
	}
	// Range is a range. An open end is nil.
	Range struct {
		At
		Begin, End Node
		Exclusive  bool
	}
	// Lambda is -> {}.
	Lambda struct {
		At
		Func *Func
	}
	// Unsupported is valid syntax that cannot be evaluated.
	Unsupported struct {
		At
		Construct string
	}
)

// Pair is one entry of a Hash. A nil Key stands for **Value.
type Pair struct{ Key, Value Node }

// Variables and assignment.
type (
	// Local is slot Slot of the scope Depth blocks further out.
	Local struct {
		At
		Name        string
		Depth, Slot int
	}
	// Ivar is @name.
	Ivar struct {
		At
		Name string
	}
	// Cvar is @@name.
	Cvar struct {
		At
		Name string
	}
	// Gvar is $name.
	Gvar struct {
		At
		Name string
	}
	// Const is Name, Scope::Name, or ::Name if Top.
	Const struct {
		At
		Scope Node
		Name  string
		Top   bool
	}
	// Assign is Target = Value, or Target Op= Value.
	Assign struct {
		At
		Target, Value Node
		Op            string
	}
	// Targets is the left side of a multiple assignment.
	Targets struct {
		At
		Items []Node
	}
	// Splat is *Value. As a target, its Value may be nil.
	Splat struct {
		At
		Value Node
	}
	// Captures is /(?<name>.)/ =~ text, which assigns a Local for each name.
	Captures struct {
		At
		Match  Node
		Locals []*Local
	}
)

// Call is a method call, an operator included.
type Call struct {
	At
	Recv     Node // nil for an implicit self
	Name     string
	Args     []Node
	BlockArg Node  // &value
	Block    *Func // a literal block
	Safe     bool  // &.
	Bare     bool  // no argument list was written
}

// Control flow.
type (
	// Super is a Call of the overridden method. If Bare, it passes the method's own arguments.
	Super struct{ Call }
	// Yield calls the method's block.
	Yield struct{ Call }
	// Seq is expressions in a row, or one in parentheses.
	Seq struct {
		At
		Items []Node
	}
	// Logic is && or, if Or, ||. In a pattern, it is |.
	Logic struct {
		At
		Left, Right Node
		Or          bool
	}
	// Defined is defined?(Value).
	Defined struct {
		At
		Value Node
	}
	// If is any conditional. Either branch may be nil.
	If struct {
		At
		Cond, Then, Else Node
	}
	// Loop is while, until or for.
	Loop struct {
		At
		Cond, Body Node // in a for, Cond is the collection
		Each       Node // the target of a for
		Until      bool
		BodyFirst  bool
		Catches    bool // one of its jumps is not Direct
	}
	// Case is case/when or, if Patterns, case/in.
	Case struct {
		At
		Subject, Else Node // either may be nil
		Branches      []Branch
		Patterns      bool
	}
	// Begin is a body with handlers.
	Begin struct {
		At
		Body, Else, Ensure Node
		Rescues            []Branch
	}
	// Jump is return, break, next or retry.
	Jump struct {
		At
		Kind  JumpKind
		Value Node
		// InLoop says that a Loop, not a block, is what a break or next leaves.
		InLoop bool
		// Direct says that only sequences and branches lie between the jump and the loop,
		// handler or body that it leaves, so that no half-made value has to be abandoned.
		Direct bool
	}
)

// JumpKind tells jumps apart. Zero is none.
type JumpKind uint8

// The kinds of Jump.
const (
	Return JumpKind = iota + 1
	Break
	Next
	Retry
)

// Branch is one when, in or rescue clause.
type Branch struct {
	Tests  []Node
	Guard  Node // of an in
	Target Node // of a rescue
	Body   Node
}

// Patterns. In one, a Local binds, and any other expression is tested with ===.
type (
	// Pin is ^value.
	Pin struct {
		At
		Value Node
	}
	// Binding is Pattern => name.
	Binding struct {
		At
		Pattern Node
		Local   *Local
	}
	// ArrayPattern is Class[items], with up to two Splats.
	ArrayPattern struct {
		At
		Class Node
		Items []Node
	}
	// HashPattern is Class(key: pattern, **Rest). Exact allows no further keys.
	HashPattern struct {
		At
		Class  Node
		Keys   []string
		Values []Node
		Rest   *Local
		Exact  bool
	}
)

// Definitions.
type (
	// Def defines a method, of Singleton alone if that is set.
	Def struct {
		At
		Singleton Node
		Name      string
		Func      *Func
	}
	// Class opens a class or a module. With no Path it is class << Super.
	Class struct {
		At
		Path     *Const
		Super    Node
		IsModule bool
		Body     *Func
	}
)

// Func is a scope with its code: a method, block, class body or file.
type Func struct {
	At
	Src *diag.Source
	Params
	Body  Node
	Names []string // of its variables, by slot
	// Nesting is how deep the tree of Body is, roughly.
	Nesting int
	// Catches says that a return or next may arrive from inside an expression or an inner block.
	Catches bool
	// Breaks says that a break leaves this block.
	Breaks bool
}

// Params is a parameter list.
type Params struct {
	Lead, Optional, Post, Keywords []Param
	Rest, KeywordRest, Block       *Param
	// Comma is the trailing comma of |first,|.
	Comma bool
}

// Param is one parameter.
type Param struct {
	Name    string
	Slot    int
	Default Node
	Parts   *Targets // of (a, b)
}
