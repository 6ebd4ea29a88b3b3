// Package syntax turns Puppet manifests and EPP templates into trees, and refuses
// what Puppet's parser and its static validation refuse.
//
// A tree names no file and is never changed, so one tree serves every copy of a text.
package syntax

import "example.com/pullet/internal/diag"

// Pos is a line and a column, counted from 1.
type Pos struct{ Line, Col int32 }

// At returns p. Nodes get the method by embedding their position.
func (p Pos) At() Pos { return p }

// In places p in a file.
func (p Pos) In(src *diag.Source) diag.Pos { return diag.Pos{Src: src, Line: p.Line, Col: p.Col} }

// Node is any expression. Its position is the one that Puppet reports: the operator
// of a binary expression, the start of most others.
type Node interface{ At() Pos }

// File is a parsed manifest or template.
type File struct {
	Body []Node
	// Definitions lists each *Class, *Define, *NodeDef, *Function and *TypeAlias, nested ones too.
	Definitions []Node
	// Params are a template's parameters. HasParams tells an empty list from none.
	Params    []*Param
	HasParams bool
	Warnings  []Problem
	template  bool
}

// Problem is a finding that does not by itself stop a parse.
type Problem struct {
	At      Pos
	Message string
	Strict  bool // the strict setting decides whether it is an error, a warning or nothing
}

// The literals.
type (
	// String is quoted text with nothing to interpolate, or a bare word that is no name.
	String struct {
		Pos
		Value string
	}
	// Integer is a whole number.
	Integer struct {
		Pos
		Value int64
	}
	// Float is a number with a fraction or an exponent.
	Float struct {
		Pos
		Value float64
	}
	// Boolean is true or false.
	Boolean struct {
		Pos
		Value bool
	}
	// Undef is the keyword undef.
	Undef struct{ Pos }
	// Default is the keyword default.
	Default struct{ Pos }
	// Regexp is /Source/.
	Regexp struct {
		Pos
		Source string
	}
	// Name is a bare word such as present or apache::vhost.
	Name struct {
		Pos
		Value string
	}
	// TypeName is a capitalised word such as File or Stdlib::Port.
	TypeName struct {
		Pos
		Name string
	}
	// Array is [Items].
	Array struct {
		Pos
		Items []Node
	}
	// Hash is {Entries}, or key => value pairs written straight into a list.
	Hash struct {
		Pos
		Entries []Entry
		bare    bool
	}
)

// Entry is key => value in a hash or a selector.
type Entry struct {
	Pos
	Key, Value Node
}

// The expressions.
type (
	// Variable is $Name.
	Variable struct {
		Pos
		Name string
	}
	// Interpolation is a double-quoted string that holds expressions.
	Interpolation struct {
		Pos
		Parts []Node
	}
	// Heredoc is @(TAG:Syntax), whose Text is a *String or an *Interpolation.
	Heredoc struct {
		Pos
		Syntax string
		Text   Node
	}
	// Paren is (X).
	Paren struct {
		Pos
		X Node
	}
	// Unary is !X, -X or *X.
	Unary struct {
		Pos
		Op Token
		X  Node
	}
	// Binary is arithmetic, a comparison, a match, in, and, or.
	Binary struct {
		Pos
		Op          Token
		Left, Right Node
	}
	// Assignment is Target = Value.
	Assignment struct {
		Pos
		Op            Token
		Target, Value Node
	}
	// Relationship is one chaining arrow.
	Relationship struct {
		Pos
		Op          Token
		Left, Right Node
	}
	// Access is X[Keys].
	Access struct {
		Pos
		X    Node
		Keys []Node
	}
	// Call is Func(Args). A method call has its receiver as the first argument.
	Call struct {
		Pos
		Func   Node // a *Name, or a type to make an instance of
		Args   []Node
		Lambda *Lambda
		Method bool
	}
	// Lambda is |Params| { Body }.
	Lambda struct {
		Pos
		Signature
		Body []Node
	}
	// If is if or unless. An elsif is an If that is alone in Else.
	If struct {
		Pos
		Unless     bool
		Test       Node
		Then, Else []Node
	}
	// Case is a case statement.
	Case struct {
		Pos
		Test    Node
		Options []CaseOption
	}
	// Selector is Test ? { Options }.
	Selector struct {
		Pos
		Test    Node
		Options []Entry
	}
	// Block is statements that stand where one expression would.
	Block struct {
		Pos
		Body []Node
	}
	// Text is the literal text of a template.
	Text struct {
		Pos
		Value string
	}
	// Render is <%= X %>.
	Render struct {
		Pos
		X Node
	}
)

// CaseOption is Values: { Body }.
type CaseOption struct {
	Values []Node
	Body   []Node
}

// Form tells a plain resource from a virtual or an exported one.
type Form uint8

// The forms.
const (
	Regular Form = iota
	Virtual
	Exported
)

// The expressions that touch the catalog.
type (
	// Resource declares resources: Type { Bodies }.
	Resource struct {
		Pos
		Form   Form
		Type   Node
		Bodies []ResourceBody
	}
	// Defaults is Type { Attributes }.
	Defaults struct {
		Pos
		Type       Node
		Attributes []Attribute
	}
	// Override is Type[title] { Attributes }.
	Override struct {
		Pos
		Target     Node
		Attributes []Attribute
	}
	// Collector is Type <| Query |> { Attributes }. Query may be nil.
	Collector struct {
		Pos
		Type       Node
		Exported   bool
		Query      Node
		Attributes []Attribute
	}
)

// ResourceBody is Title: Attributes.
type ResourceBody struct {
	Title      Node
	Attributes []Attribute
}

// Attribute is Name => Value or Name +> Value. The name "*" unfolds a hash.
type Attribute struct {
	Pos
	Name   string
	Append bool
	Value  Node
}

// Signature is what something callable takes and gives. Returns may be nil.
type Signature struct {
	Params  []*Param
	Returns Node
}

// Param is Type *$Name = Default. Type and Default may be nil.
type Param struct {
	Pos
	Name          string
	Type, Default Node
	Rest          bool
}

// Definition is what classes, defined types and functions have in common.
type Definition struct {
	Pos
	Name string
	Signature
	Body []Node
}

// The definitions.
type (
	// Class is a class definition. Parent may be empty.
	Class struct {
		Definition
		Parent string
	}
	// Define is a defined resource type.
	Define struct{ Definition }
	// Function is a function written in the Puppet language.
	Function struct{ Definition }
	// NodeDef is a node definition. Each of Hosts is a *String, a *Regexp or a *Default.
	NodeDef struct {
		Pos
		Hosts []Node
		Body  []Node
	}
	// TypeAlias is type Name = Value. A *Hash as Value makes an Object type,
	// and Parent is then the type written before it, if any.
	TypeAlias struct {
		Pos
		Name   string
		Parent *TypeName
		Value  Node
	}
	// TypeMapping is type Runtime[ruby, 'Class'] = Value, which tells Puppet's serializer a Ruby class
	// and has no part in a catalog. With no Runtime it is the reserved form type Name { }, which is never valid.
	TypeMapping struct {
		Pos
		Runtime *Access
		Value   Node
	}
)
