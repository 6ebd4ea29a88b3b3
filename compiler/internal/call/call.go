// Package call is the contract between the evaluator and whatever it calls:
// built-in functions, Hiera and Ruby plugins. None of those imports the evaluator.
package call

import (
	"context"
	"time"

	"example.com/pullet/compiler/internal/input"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/rubypuppet"
)

// Function is anything that a manifest can call by name.
type Function interface {
	// Call checks the arguments and runs. An error with no position gets the call's.
	Call(c *Call, args []pcore.Value) (pcore.Value, error)
	// Returns gives the declared return types as type expressions, by which a
	// Deferred is matched to a parameter. None means Any.
	Returns() []string
}

// Dispatcher is a Function that can say, without running, whether arguments fit one of its signatures.
type Dispatcher interface {
	Takes(args []pcore.Value) bool
}

// Call is one invocation.
type Call struct {
	Scope Scope
	Name  string
	At    diag.Pos
	Block Block // nil without a lambda
	// Handoff is set by a caller in Ruby, for a callee in Ruby: the arguments as they were before their conversion.
	Handoff any
}

// Block is a lambda. next() and return() are the evaluator's to handle; a function
// only passes their errors on. One that iterates stops at ErrBreak.
type Block interface {
	Yield(args ...pcore.Value) (pcore.Value, error)
	// Arity gives the least and the most arguments; most is -1 for no limit.
	Arity() (least, most int)
}

// Shape describes a lambda to the choice of a signature. It gives nil for none.
func Shape(block Block) *pcore.Arity {
	if block == nil {
		return nil
	}
	shape := &pcore.Arity{}
	shape.Least, shape.Most = block.Arity()
	if typed, ok := block.(interface{ Params() []pcore.Param }); ok {
		shape.Params = typed.Params
	}
	return shape
}

// Scope is a place in a running compile, or in an apply that resolves a Deferred.
type Scope interface {
	// Var reads a variable as $name would, qualified or not, with no complaint if it is unset.
	Var(name string) (pcore.Value, bool)
	// Unset reports a read of an unset variable as the strict settings ask: an error, a warning or nothing.
	Unset(name string, at diag.Pos) error
	// VarNames lists the visible unqualified variables. It resolves no fact.
	VarNames() []string
	// ResolvedVarNames is VarNames for code that will read them all: it leaves out the facts that fail.
	ResolvedVarNames() []string
	// Top returns the top scope.
	Top() Scope
	// Call calls any function by name from this scope.
	Call(name string, at diag.Pos, args []pcore.Value, block Block) (pcore.Value, error)
	// Invoke is Call for a caller that has filled in the Call itself.
	Invoke(c *Call, args []pcore.Value) (pcore.Value, error)
	// Type evaluates a type expression, aliases included. Results are cached.
	Type(expression string) (pcore.Type, error)
	// Module is the module whose code is running, or "".
	Module() string
	// Log writes a message in this scope's name.
	Log(level diag.Level, message string)
	// World is what all scopes of the compile share.
	World() *World
}

// World is the inputs of one compile.
type World struct {
	Context     context.Context // ends a compile that takes too long
	Certname    string
	Environment string   // its name
	Dir         string   // its folder, or "" for a lone manifest
	Modules     []Module // in module path order; the first of each name
	Settings    map[string]pcore.Value
	Host        Host
	KeepIn      string // the folder for what Ruby code writes, or "" to keep nothing
	Applying    bool   // this is no compile, but the Deferred calls of its catalog
	Log         diag.Log
	RubyCode    ruby.CodeCache     // may be nil
	Ruby        *rubypuppet.Shared // nil unless a test suite lends its interpreter
	// NewLookupContext is Puppet::LookupContext.new, whose instances only Hiera can make.
	NewLookupContext func(c *Call, args []pcore.Value) (pcore.Value, error)
	// Secret is told of each plain string that a secret backend returns.
	Secret func(string)

	// Near is the place in code or data that is being evaluated, as far as a lint of a fact needs to know.
	Near diag.Pos

	// What built-in functions remember for the length of the compile.
	Deprecations []string   // the warnings that were given
	Annotations  pcore.Hash // by annotation type and value
}

// Module is one folder on the module path.
type Module struct{ Name, Dir string }

// Host is every way in which functions reach the machine, so that a compile knows all that it depends on.
type Host interface {
	Now() time.Time
	// Run runs a program in its own folder, and returns its standard output and then its standard error.
	Run(argv []string) ([]byte, error)
	// Note must be told of a file, a folder or a variable before it is read. A path is absolute.
	// A kind that cannot be asked about again, such as Ruby's "random", makes the compile unrepeatable.
	Note(kind input.Kind, name string)
}
