package call

import (
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
)

// Editor is the part of an Inspector through which Ruby code walks a compile and changes its course.
type Editor interface {
	// Parent is where this scope was declared, or the class that it inherits. It is nil at the top.
	Parent() Scope
	// Inherited is the scope of the class that this one inherits, or nil.
	Inherited() Scope
	// Global is the nearest node's scope, or else the top scope.
	Global() Scope
	// Calls lists the places of the manifests' calls that have not returned, innermost first.
	Calls() []diag.Pos
	// Loaded lists the definitions of a kind that have been read so far.
	Loaded(kind string) []string
	// IsApplied reports whether there is a resource type of this name that is no defined type.
	IsApplied(typ string) (bool, error)
	// Classified gives the classes and the parameters that the classifier has assigned.
	Classified() (classes []string, parameters *pcore.Hash)

	// Evaluate runs Puppet code in this scope.
	Evaluate(code *diag.Source) (pcore.Value, error)
	// Within runs f with more variables, as a lambda would have them.
	Within(variables *pcore.Hash, f func())
	// SetStrict changes the setting for the rest of the compile.
	SetStrict(level string)
	// ListClass adds a name to the catalog's classes, and TagCatalog adds to its tags.
	ListClass(name string) error
	TagCatalog(tags []pcore.Value) error
	// DeclareClass declares a class but does not evaluate it. With nil parameters, it may have been declared before.
	DeclareClass(name string, parameters *pcore.Hash) (Declared, error)
	// Draft makes a resource with this scope's defaults, which is not yet part of the compile.
	Draft(typ, title string, parameters *pcore.Hash) (Declared, error)
}

// Editable is the part of a Declared that changes its place in the compile.
//
// Puppet holds a resource twice. The catalog's list decides what is applied and what references find.
// The compiler's decides what collectors find, and what gets its late overrides, its scope's tags and its checks.
type Editable interface {
	AddToCatalog() error
	RemoveFromCatalog()
	// AddToCompiler adds it to both lists, as contained in the resource of a scope.
	AddToCompiler(in Scope) error
	RemoveFromCompiler()
	InCompiler() bool

	Containers() []Declared
	Contents() []Declared
	Contain(inner Declared)

	Unset(parameter string)
	Accepts(parameter string) (bool, error)
	SetVirtual(virtual bool)
	SetExported(exported bool)
	// Evaluate runs the body of a class or a defined resource now, unless it has run.
	Evaluate() error
}
