package catalog

import "example.com/pullet/internal/puppet/pcore"

// Export is a resource as one host offers it to the others. Its parameters are
// plain data: nothing Sensitive, Deferred or otherwise rich.
type Export struct {
	Ref
	Host        string
	Environment string
	Tags        []string
	Params      *pcore.Hash
	File        string // relative to the environment, where it lies inside it
	Line        int
}

// Query is what one exported-resource collector asks for.
type Query struct {
	Type  string     // capitalised
	Where *Condition // nil matches every export of the type
}

// Operator is the verb of a Condition.
type Operator string

// The operators that a collector may use.
const (
	Equal    Operator = "=="
	NotEqual Operator = "!="
	And      Operator = "and"
	Or       Operator = "or"
)

// Condition is a collector's expression: Attribute and Value for a comparison,
// Left and Right for "and" and "or".
type Condition struct {
	Op          Operator
	Attribute   string
	Value       pcore.Value
	Left, Right *Condition
}
