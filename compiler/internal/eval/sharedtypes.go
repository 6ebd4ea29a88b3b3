package eval

import (
	"strings"

	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/syntax"
)

// sharedType is a literal type, or a module's alias for one, that an environment keeps for all its compiles.
// It is made only of Puppet's own types and of other shared aliases.
type sharedType struct {
	typ     pcore.Type
	aliases []aliasUse // those that it names, in order
}

type aliasUse struct {
	name string
	typ  pcore.Type
}

// sharedType gives the type that another compile has made of a node, or nil. It resolves the names in
// that again, so this compile reads and records the same files as if it had made the type itself.
func (c *Compile) sharedType(n syntax.Node) pcore.Type {
	found, ok := c.in.Env.SharedTypes.Load(n)
	if !ok {
		return nil
	}
	shared := found.(*sharedType)
	// A manifest's own alias may take the place of a module's, and lead back to this one.
	if len(shared.aliases) > 0 && len(c.aliases) > 0 {
		return nil
	}
	for _, use := range shared.aliases {
		if t, err := c.ResolveType(use.name); err != nil || t != use.typ {
			return nil
		}
	}
	return shared.typ
}

// share offers other compiles the type that was made of a literal, if it is the same in all of them.
// It gives the type that they will use, which another compile may have offered first.
func (c *Compile) share(n, literal syntax.Node, t pcore.Type) pcore.Type {
	shared := &sharedType{typ: t}
	if !c.namesOnlySharedTypes(literal, shared) {
		return t
	}
	if is[*syntax.TypeAlias](n) {
		c.in.Env.SharedTypes.Store(t, nil) // other shared types may now name it
	}
	c.in.Env.SharedTypes.LoadOrStore(n, shared)
	if first := c.sharedType(n); first != nil {
		return first
	}
	return t
}

// isDataType reports whether a name is that of one of Puppet's own types, other than those that can read the catalog.
func isDataType(name string) bool {
	_, core := pcore.CoreType(name)
	name = strings.TrimPrefix(name, "::")
	return core && !strings.EqualFold(name, "Resource") && !strings.EqualFold(name, "Class")
}

// namesOnlySharedTypes also adds the aliases that a literal names to shared.
func (c *Compile) namesOnlySharedTypes(n syntax.Node, shared *sharedType) bool {
	name, isName := n.(*syntax.TypeName)
	if !isName {
		all := true
		syntax.Children(n, func(child syntax.Node) { all = all && c.namesOnlySharedTypes(child, shared) })
		return all
	}
	if _, core := pcore.CoreType(name.Name); core {
		return isDataType(name.Name)
	}
	// In a type set, a name may stand for one of its members.
	inTypeSet := c.defining != nil && (c.defining.siblings != nil || c.defining.imports != nil)
	alias, isAlias := c.types[className(name.Name)].(*pcore.Alias)
	if inTypeSet || !isAlias {
		return false
	}
	// An alias that refers to itself is never shared, since it would have to be before it could be.
	_, isShared := c.in.Env.SharedTypes.Load(alias)
	shared.aliases = append(shared.aliases, aliasUse{name.Name, alias})
	return isShared
}
