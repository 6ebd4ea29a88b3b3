package call

import "example.com/pullet/internal/puppet/pcore"

// Inspector is the further view of a compile that Ruby plugins have. The Scope of a
// compile implements it; that of an apply need not.
type Inspector interface {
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
	// SetVar assigns a variable of this scope.
	SetVar(name string, v pcore.Value) error
	// Defaults gives the resource defaults in force for a capitalised type, before Ruby code has had its say in this scope.
	Defaults(typ string) (*pcore.Hash, error)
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
	Type, Title       string // as in its reference: "Class", "App::Web"
	Parameters        *pcore.Hash
	Tags              []string
	Exported, Virtual bool
	File              string
	Line              int
}
