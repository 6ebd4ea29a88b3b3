package call

import (
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
)

// Inspector is the further view of a compile that Ruby plugins have. The Scope of a
// compile implements it; that of an apply need not.
type Inspector interface {
	Editor
	// Source gives the kind ("hostclass", "definition" or "node") and name of the code
	// whose body is running. At top scope that is "hostclass" and "".
	Source() (kind, name string)
	// Resource is the class or defined resource whose body is running: Class[main] at top scope.
	Resource() ResourceView
	// FindResource finds a declared resource by title or alias. The type's case does not matter.
	FindResource(typ, title string) (ResourceView, bool)
	// Resources lists all that are declared so far, in order.
	Resources() []ResourceView
	// Classes lists the classes evaluated so far, as the catalog will.
	Classes() []string
	// Definition finds a class or a defined type, by a kind that Source gives. It is nil if there is none.
	Definition(kind, name string) (*Definition, error)
	// ClassScope is nil for a class that has not been evaluated.
	ClassScope(name string) Scope
	// OwnVarNames lists the variables of this very scope and of its lambdas.
	OwnVarNames() []string
	// SetVar assigns a variable of this scope.
	SetVar(name string, v pcore.Value) error
	// Defaults gives the resource defaults in force for a capitalised type, before Ruby code has had its say in this scope.
	Defaults(typ string) (*pcore.Hash, error)
	// SetDefault gives this scope a resource default.
	SetDefault(typ, name string, v pcore.Value) error
	// Bound reports whether a variable is set in this very scope.
	Bound(name string) bool
	// Namevar is the attribute that "name" stands for in a capitalised type.
	Namevar(typ string) string
	// AllTags lists the tags of the catalog so far.
	AllTags() []string
	// Rebind gives the variable that Var finds under name another value, because Ruby code has changed it in place.
	Rebind(name string, v pcore.Value)
	// Rewrite passes the values of variables and parameters through replace, for the same reason.
	Rewrite(replace func(pcore.Value) pcore.Value)
	// HasFunction reports whether Call would find a function.
	HasFunction(name string) bool
}

// ResourceView is a resource as it stands in the middle of a compile.
type ResourceView struct {
	Type, Title        string // as in its reference: "Class", "App::Web"
	Parameters         *pcore.Hash
	Tags               []string
	Exported, Virtual  bool
	File               string
	Line               int
	Evaluated, Builtin bool
	Declared           Declared // nil for a mere reference
}

// Declared is the resource behind a view.
type Declared interface {
	Editable
	View() ResourceView
	DeclaredIn() Scope
	PositionOf(parameter string) diag.Pos
	// Set changes a parameter, with none of the checks of an override.
	Set(parameter string, v pcore.Value) error
	Tag(tags []pcore.Value) error
}

// Definition is a class or a defined type. Its Params have no types.
type Definition struct {
	Name, Module string
	Parent       string // as written
	At           diag.Pos
	Params       []pcore.Param
	// Types gives the types of the parameters that are written with one.
	Types func() (*pcore.Hash, error)
	// Default evaluates the default of a parameter, by its place, in a scope.
	Default func(i int, in Scope) (pcore.Value, error)
}
