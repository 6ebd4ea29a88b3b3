package eval

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"example.com/pullet/compiler/internal/input"
	"example.com/pullet/compiler/internal/loader"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/syntax"
)

// alias is a named type that has been read but perhaps not yet evaluated.
type alias struct {
	unit *loader.Unit
	node *syntax.TypeAlias
}

// typeScope is in force while the body of a named type is evaluated. An unknown name
// there is no error until a value is checked against it.
type typeScope struct {
	siblings map[string]pcore.Type // in a type set, its types by their short lower-case names
	imports  map[string]string     // and the other sets that it refers to, by the names that it gives them
}

func (c *Compile) defineAlias(u *loader.Unit, n *syntax.TypeAlias) error {
	name := strings.ToLower(n.Name)
	if old, taken := c.aliases[name]; taken {
		return c.redefinedEntity("type/"+name, old.node.In(old.unit.Src), n.In(u.Src))
	}
	if _, core := pcore.CoreType(n.Name); core || isCoreKind(name) || isUndeclarable(name) {
		return c.redefinedEntity("type/"+name, diag.Pos{}, n.In(u.Src))
	}
	c.aliases[name] = alias{u, n}
	return nil
}

func (s *scope) typeName(n *syntax.TypeName) (pcore.Value, error) {
	t, err := s.c.ResolveType(n.Name)
	switch {
	case err != nil:
		return nil, s.blame(err, n)
	case t != nil:
		return t, nil
	case s.c.defining != nil:
		return pcore.Unresolved(n.Name), nil
	}
	failure := s.fail(n, "Resource type not found: %s", n.Name)
	failure.Hint = s.c.typeHint(n.Name)
	return nil, failure
}

func (c *Compile) typeHint(name string) string {
	if lower := strings.ToLower(name); lower == "true" || lower == "false" || lower == "undef" {
		return "Write '" + lower + "' in lower case."
	}
	names := slices.Concat(c.kindNames(), c.in.Env.Names(loader.DataTypes), slices.Collect(maps.Keys(c.aliases)))
	for i := range names {
		names[i] = catalog.Capitalize(names[i])
	}
	names = append(names, "Any", "Array", "Boolean", "Enum", "Float", "Hash", "Integer", "Optional", "Pattern", "Sensitive", "String", "Struct", "Variant")
	if hint := diag.DidYouMean(name, names); hint != "" || !strings.Contains(name, "::") {
		return hint
	}
	return c.moduleHint(className(name))
}

// dataType evaluates the type of a parameter, which is Any if n is nil.
func (s *scope) dataType(n syntax.Node) (pcore.Type, error) {
	if n == nil {
		return pcore.AnyType, nil
	}
	if t, ok := s.c.typeNodes[n]; ok {
		return t, nil
	}
	if t := s.c.sharedType(n); t != nil {
		return t, nil
	}
	v, err := s.eval(n)
	if err != nil {
		return nil, err
	}
	t, ok := v.(pcore.Type)
	switch {
	case !ok:
		return nil, s.fail(n, "Expected a type, got %s", pcore.Label(v))
	case computed(n) != nil:
	default:
		t = s.c.share(n, n, t)
		s.c.typeNodes[n] = t
	}
	return t, nil
}

// typeArgument gives the T of base[T], or t itself if it is of another kind.
func typeArgument(t pcore.Type, base string) (pcore.Type, bool) {
	name, parameters := pcore.Describe(t)
	if name != base || is[*pcore.Alias](t) {
		return t, false
	}
	if len(parameters) > 0 && is[pcore.Type](parameters[0]) {
		return parameters[0].(pcore.Type), true
	}
	return pcore.AnyType, true
}

// ResolveType finds a type by its name: a core type, an alias, an Object type or a type of resource.
// It gives nil for an unknown name.
func (c *Compile) ResolveType(name string) (pcore.Type, error) {
	if t, ok := pcore.CoreType(strings.TrimPrefix(name, "::")); ok {
		return t, nil
	}
	name = className(name)
	if set := c.defining; set != nil {
		if t := set.siblings[name]; t != nil {
			return t, nil
		}
		if first, rest, _ := strings.Cut(name, "::"); rest != "" && set.imports[first] != "" {
			name = set.imports[first] + "::" + rest
		}
	}
	if t, ok := c.types[name]; ok {
		return t, nil
	}
	t, err := c.namedType(name)
	if t == nil && err == nil {
		var k *kind
		k, err = c.findKind(name)
		if k != nil || isUndeclarable(name) {
			t = pcore.NewResourceType(name, "")
		}
	}
	if err != nil {
		delete(c.types, name)
		return nil, err
	}
	if t != nil {
		c.types[name] = t
	}
	return t, nil
}

// isUndeclarable reports whether a name is that of a resource type which only Puppet itself makes resources of.
func isUndeclarable(name string) bool { return name == "node" || name == "component" || name == "whit" }

func (c *Compile) namedType(name string) (pcore.Type, error) {
	if a, ok := c.aliases[name]; ok {
		return c.evaluateAlias(a)
	}
	if isCoreKind(name) {
		return nil, nil
	}
	c.note(input.DataType, name)
	place := c.in.Env.DataType(name)
	switch {
	case strings.HasSuffix(place.Path, ".rb"):
		return c.rubyDataType(name, place)
	case place.Path != "":
		u, def, err := loadOnly[*syntax.TypeAlias](c, place, "type", name)
		if err != nil {
			return nil, err
		}
		if strings.ToLower(def.Name) != name {
			return nil, fmt.Errorf("The code loaded from %s produced type with the wrong name, expected '%s', actual '%s'", place.Path, name, def.Name)
		}
		t, err := c.moduleAlias(name, alias{u, def})
		if err == nil && filepath.Base(place.Path) == "init_typeset.pp" && !is[*pcore.TypeSet](t) {
			return nil, fmt.Errorf("The code loaded from %s does not define the TypeSet '%s'", place.Path, def.Name)
		}
		return t, err
	}
	// It may be a member of a type set, which registers its members.
	if i := strings.LastIndex(name, "::"); i > 0 && c.types[name[:i]] == nil {
		if set, err := c.namedType(name[:i]); set != nil || err != nil {
			return c.types[name], err
		}
	}
	return nil, nil
}

// moduleAlias is evaluateAlias for one that has a file of its own, and which most compiles so need not evaluate.
func (c *Compile) moduleAlias(name string, a alias) (_ pcore.Type, err error) {
	t := c.sharedType(a.node)
	if t == nil {
		t, err = c.evaluateAlias(a)
		if err != nil || !is[*pcore.Alias](t) {
			return t, err
		}
		t = c.share(a.node, a.node.Value, t)
	}
	c.types[name] = t
	return t, nil
}

// computed finds a part of a named type's body that is more than a literal, or gives nil.
func computed(n syntax.Node) (found syntax.Node) {
	switch n.(type) {
	case *syntax.Variable, *syntax.Binary, *syntax.Call, *syntax.Interpolation, *syntax.If, *syntax.Case, *syntax.Selector:
		return n
	}
	syntax.Children(n, func(child syntax.Node) { found = cmp.Or(found, computed(child)) })
	return found
}

func (c *Compile) evaluateAlias(a alias) (pcore.Type, error) {
	if n := computed(a.node.Value); n != nil {
		return nil, diag.Errorf(n.At().In(a.unit.Src), "The expression is not a valid type specification: %s cannot be part of one", syntax.Article(syntax.Label(n)))
	}
	if err := c.enter(); err != nil {
		return nil, err
	}
	outer := c.defining
	c.defining = &typeScope{}
	before := c.top.push(a.unit, 0, true)
	t, define := c.top.declareType(a.node.Name, a.node.Parent, a.node.Value)
	err := define()
	c.top.pop(before)
	c.defining = outer
	c.depth--
	if outer == nil && c.raised != nil && errors.Is(err, c.raised) {
		// The mistake is not final yet: Puppet places it where the type is first used.
		cause := *c.raised
		cause.Message = strings.TrimPrefix(cause.Message, evaluationError)
		return t, &cause
	}
	return t, err
}

// declareType registers a named type, and returns what then evaluates its body.
// The two steps let types refer to themselves and to each other.
func (s *scope) declareType(name string, parent *syntax.TypeName, body syntax.Node) (t pcore.Type, define func() error) {
	base := "Object"
	if access, ok := body.(*syntax.Access); ok && is[*syntax.TypeName](access.X) && is[*syntax.Hash](access.Keys[0]) {
		base = access.X.(*syntax.TypeName).Name
		if base == "Object" || base == "TypeSet" {
			body = access.Keys[0]
		}
	}
	if parent != nil && (parent.Name == "Object" || parent.Name == "TypeSet") {
		base, parent = parent.Name, nil
	}
	hash, described := body.(*syntax.Hash)
	switch {
	case described && base == "TypeSet":
		set := pcore.NewTypeSet(name)
		t, define = set, func() error { return s.defineTypeSet(set, name, hash) }
	case described:
		object := pcore.NewObjectType(name)
		t, define = object, func() error { return s.defineObject(object, parent, hash) }
	default:
		alias := pcore.NewAlias(name)
		t, define = alias, func() error {
			resolved, err := s.dataType(body)
			if err != nil {
				return err
			}
			return alias.Define(resolved)
		}
	}
	s.c.types[strings.ToLower(name)] = t
	return t, define
}

func (s *scope) defineObject(object *pcore.ObjectType, parent *syntax.TypeName, n *syntax.Hash) error {
	v, err := s.hash(n)
	if err != nil {
		return err
	}
	hash := v.(*pcore.Hash)
	if _, named := hash.Field("parent"); parent != nil && !named {
		t, err := s.typeName(parent)
		if err != nil {
			return err
		}
		hash.Set(pcore.String("parent"), t)
	}
	if err := object.Define(hash); err != nil {
		return err
	}
	return object.WhenDefined(func() error {
		if len(object.RubyMethods()) > 0 {
			object.Implement(s.c.ruby().AnnotatedMethods())
		}
		return nil
	})
}

func (s *scope) defineTypeSet(set *pcore.TypeSet, name string, n *syntax.Hash) error {
	description, members := pcore.NewHash(len(n.Entries)), pcore.NewHash(0)
	siblings := map[string]pcore.Type{}
	var aliases, objects []func() error
	for _, e := range n.Entries {
		list, ok := e.Value.(*syntax.Hash)
		if word(e.Key) == "references" && ok {
			s.c.defining.imports = imports(list)
		}
		if word(e.Key) != "types" || !ok {
			key, value, err := s.pair(e.Key, e.Value)
			if err != nil {
				return err
			}
			description.Set(key, value)
			continue
		}
		for _, member := range list.Entries {
			parent, body, err := s.memberBody(member.Value)
			if err != nil {
				return err
			}
			t, define := s.declareType(name+"::"+word(member.Key), parent, body)
			members.Set(pcore.String(word(member.Key)), t)
			siblings[strings.ToLower(word(member.Key))] = t
			if is[*pcore.Alias](t) {
				aliases = append(aliases, define)
			} else {
				objects = append(objects, define)
			}
		}
		description.Set(pcore.String("types"), members)
	}
	s.c.defining.siblings = siblings
	for _, define := range slices.Concat(aliases, objects) { // a parent may be named by an alias
		if err := define(); err != nil {
			return err
		}
	}
	if err := set.Define(description); err != nil {
		return err
	}
	return set.CheckReferences(s.c)
}

// memberBody takes apart a member of a type set. There, Parent { key => value } has been parsed as resource defaults.
func (s *scope) memberBody(n syntax.Node) (parent *syntax.TypeName, body syntax.Node, err error) {
	defaults, ok := n.(*syntax.Defaults)
	if !ok || !is[*syntax.TypeName](defaults.Type) {
		return nil, n, nil
	}
	parent = defaults.Type.(*syntax.TypeName)
	hash := &syntax.Hash{Pos: defaults.Pos}
	for _, a := range defaults.Attributes {
		if a.Name == "parent" && parent.Name != "Object" && parent.Name != "TypeSet" {
			if err := s.c.strictly(s.at(n), "", "The key 'parent' is declared more than once"); err != nil {
				return nil, nil, err
			}
		}
		hash.Entries = append(hash.Entries, syntax.Entry{Pos: a.Pos, Key: &syntax.String{Pos: a.Pos, Value: a.Name}, Value: a.Value})
	}
	return parent, hash, nil
}

// imports reads the references of a type set: { Short => { name => Other } }.
func imports(references *syntax.Hash) map[string]string {
	names := map[string]string{}
	for _, reference := range references.Entries {
		if fields, ok := reference.Value.(*syntax.Hash); ok {
			for _, field := range fields.Entries {
				if word(field.Key) == "name" {
					names[className(word(reference.Key))] = className(word(field.Value))
				}
			}
		}
	}
	return names
}

// word gives the text of a key that is written as a word or a plain string.
func word(n syntax.Node) string {
	switch n := n.(type) {
	case *syntax.Name:
		return n.Value
	case *syntax.String:
		return n.Value
	case *syntax.TypeName:
		return n.Name
	}
	return ""
}
