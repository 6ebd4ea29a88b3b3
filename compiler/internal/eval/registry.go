package eval

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/compiler/internal/input"
	"example.com/pullet/compiler/internal/loader"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/syntax"
)

// definitionKind is Puppet's word for a sort of definition.
type definitionKind string

const (
	classKind  definitionKind = "hostclass"
	defineKind definitionKind = "definition"
	nodeKind   definitionKind = "node"
)

// definition is a class, a defined type or one name of a node, as one compile knows it.
type definition struct {
	kind   definitionKind
	name   string
	unit   *loader.Unit
	at     diag.Pos
	params []*syntax.Param
	body   []syntax.Node
	order  int // among the classes and defined types that have been read

	parentName string
	parent     *definition
	types      table[pcore.Type] // of the parameters, in order, once they are needed
	pattern    *pcore.Regexp     // of a node
	// overrides is set once a collector in this code has changed a resource. From then on
	// Puppet lets the code override anything.
	overrides bool
}

// registry is what the files read so far define.
type registry struct {
	main      *definition
	named     map[string]*definition // classes and defined types, which share their names
	nodes     table[*definition]
	admitted  map[*syntax.File]bool
	loaded    map[*loader.Unit]bool
	sought    map[string]bool
	kinds     map[string]*kind
	functions map[string]call.Function
	aliases   map[string]alias
	types     map[string]pcore.Type // by lower-case name
	typeTexts map[string]pcore.Type
	typeNodes map[syntax.Node]pcore.Type
	defining  *typeScope
}

func (r *registry) init() {
	*r = registry{
		main: &definition{kind: classKind, unit: &loader.Unit{}}, named: map[string]*definition{},
		admitted: map[*syntax.File]bool{}, loaded: map[*loader.Unit]bool{}, sought: map[string]bool{},
		kinds: map[string]*kind{}, functions: map[string]call.Function{}, aliases: map[string]alias{},
		types: map[string]pcore.Type{}, typeTexts: map[string]pcore.Type{}, typeNodes: map[syntax.Node]pcore.Type{},
	}
}

// admit reports a file's warnings, the first time that the compile meets it.
func (c *Compile) admit(u *loader.Unit) error {
	if len(u.Warnings) == 0 || c.admitted[u.File] {
		return nil
	}
	c.admitted[u.File] = true
	for _, w := range u.Warnings {
		if !w.Strict {
			c.warn(w.At.In(u.Src), "", w.Message, "")
		} else if err := c.strictly(w.At.In(u.Src), "", w.Message); err != nil {
			return err
		}
	}
	return nil
}

// parse reads a module's file. A mistake in it is reported there, not where it was needed.
func (c *Compile) parse(place loader.Place) (*loader.Unit, error) {
	c.note(input.File, place.Path)
	u, err := c.in.Env.Parse(place)
	if err != nil {
		return nil, c.raise(prefixed("", err))
	}
	return u, c.admit(u)
}

// register makes a file's definitions known.
func (c *Compile) register(u *loader.Unit) error {
	c.loaded[u] = true
	for _, n := range u.Definitions {
		var err error
		switch n := n.(type) {
		case *syntax.Class:
			err = c.define(classKind, u, &n.Definition, n.Parent)
		case *syntax.Define:
			err = c.define(defineKind, u, &n.Definition, "")
		case *syntax.NodeDef:
			err = c.defineNode(u, n)
		case *syntax.Function:
			if old, ok := c.functions[n.Name].(*puppetFunction); ok {
				err = c.redefinedEntity("function/"+n.Name, old.node.In(old.unit.Src), n.In(u.Src))
			}
			c.functions[n.Name] = &puppetFunction{unit: u, node: n}
		case *syntax.TypeAlias:
			err = c.defineAlias(u, n)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Compile) define(kind definitionKind, u *loader.Unit, n *syntax.Definition, parent string) error {
	def := &definition{
		kind: kind, name: strings.ToLower(n.Name), unit: u, at: n.In(u.Src), params: n.Params, body: n.Body,
		parentName: className(parent),
	}
	if old := c.named[def.name]; old != nil {
		return c.redefined(old, def)
	}
	if node := c.nodes.find(def.name); node != nil && kind == classKind {
		return c.redefined(*node, def)
	}
	for _, p := range n.Params {
		if isMetaparameter(p.Name) && p.Default == nil {
			return c.errorAt(p.In(u.Src), "%s is a metaparameter; please choose another parameter name in the %s definition", p.Name, def.name)
		} else if isMetaparameter(p.Name) {
			c.warn(p.In(u.Src), "", fmt.Sprintf("%s is a metaparam; this value will inherit to all contained resources in the %s definition", p.Name, def.name), "")
		}
	}
	if u.Module == "" {
		// Puppet resolves these at once, so in the main manifest an alias must come before its use.
		if err := c.resolveParameters(def); err != nil {
			return err
		}
	}
	def.order = len(c.named)
	c.named[def.name] = def
	return nil
}

// redefinedEntity reports a second function or type of one name. The first has no position if it is Puppet's own.
func (c *Compile) redefinedEntity(name string, first, at diag.Pos) error {
	if !first.Known() {
		return c.errorAt(at, "Attempt to redefine entity 'runtime/%s'. Originally set by Puppet's type system", name)
	}
	err := c.errorAt(at, "Attempt to redefine entity 'runtime/%s'. Originally set at %s", name, lineOf(first))
	err.Notes = []diag.Note{{At: first, Text: "first defined here"}}
	return err
}

func (c *Compile) redefined(old, def *definition) error {
	if old.kind == defineKind && def.kind == defineKind || !old.at.Known() {
		return c.redefinedEntity("type/"+def.name, old.at, def.at)
	}
	labels := map[definitionKind]string{classKind: "Class", defineKind: "Definition", nodeKind: "Node"}
	verdict := "cannot redefine"
	if old.kind != def.kind {
		verdict = "cannot be redefined as a " + strings.ToLower(labels[def.kind])
	}
	err := c.errorAt(def.at, "%s '%s' is already defined %s; %s", labels[old.kind], def.name, lineOf(old.at), verdict)
	err.Notes = []diag.Note{{At: old.at, Text: "first defined here"}}
	return err
}

func (c *Compile) resolveParameters(def *definition) error {
	if len(def.types.rows) == len(def.params) {
		return nil
	}
	defer c.top.pop(c.top.push(def.unit, 0, true))
	types := newTable[pcore.Type](len(def.params))
	for _, p := range def.params {
		t, err := c.top.dataType(p.Type)
		if err != nil {
			return err
		}
		types.add(p.Name, t)
	}
	def.types = types
	return nil
}

func isMetaparameter(name string) bool { return slices.Contains(catalog.Metaparameters, name) }

// className gives the name of a class or a type as the registry keys it.
func className(name string) string { return strings.ToLower(strings.TrimPrefix(name, "::")) }

// findNamed finds a class or a defined type, reading the files that may define it.
func (c *Compile) findNamed(name string, kind definitionKind) (*definition, error) {
	name = className(name)
	if c.named[name] == nil && !c.sought[name] && syntax.IsClassName(name) {
		c.sought[name] = true
		if err := c.autoload(name); err != nil {
			return nil, err
		}
	}
	if def := c.named[name]; def != nil && def.kind == kind {
		return def, nil
	}
	return nil, nil
}

func (c *Compile) autoload(name string) error {
	c.note(input.Class, name)
	for _, places := range c.in.Env.Autoload(name) {
		for _, place := range places {
			u, err := c.parse(place)
			if err == nil && !c.loaded[u] {
				err = c.register(u)
			}
			if err != nil {
				return err
			}
		}
		if c.named[name] != nil {
			break
		}
	}
	return nil
}

func (c *Compile) findClass(name string) (*definition, error) { return c.findNamed(name, classKind) }

// needClass is findClass for a class that must exist.
func (c *Compile) needClass(name string) (*definition, error) {
	def, err := c.findClass(name)
	if def == nil && err == nil {
		err = &diag.Error{Message: fmt.Sprintf("Could not find class %s for %s", name, c.in.Certname), Hint: c.classHint(name)}
	}
	return def, err
}

func (c *Compile) classHint(name string) string {
	name = className(name)
	if c.named[name] != nil {
		return name + " is a defined type. Declare it as a resource, with a title."
	}
	if hint := diag.DidYouMean(name, slices.AppendSeq(c.in.Env.Names(loader.Classes), maps.Keys(c.named))); hint != "" {
		return hint
	}
	return c.moduleHint(name)
}

func (c *Compile) moduleHint(name string) string {
	module, _, _ := strings.Cut(name, "::")
	if slices.ContainsFunc(c.in.Env.Modules, func(m call.Module) bool { return m.Name == module }) {
		return ""
	}
	return fmt.Sprintf("There is no module '%s' on the module path.", module)
}

// parentOf resolves what a class inherits, or gives nil.
func (c *Compile) parentOf(def *definition) (*definition, error) {
	if def.parentName == "" || def.parent != nil {
		return def.parent, nil
	}
	parent, err := c.findClass(def.parentName)
	if err != nil {
		return nil, err
	}
	if parent == nil {
		err := c.errorAt(def.at, "Could not find parent resource type '::%s' of type hostclass in %s", def.parentName, c.in.Env.Name)
		err.Hint = c.classHint(def.parentName)
		return nil, err
	}
	for ancestor := parent; ancestor != nil; ancestor = ancestor.parent {
		if ancestor == def {
			return nil, c.errorAt(def.at, "The class %s inherits from itself (stack level too deep)", def.name)
		}
	}
	def.parent = parent
	return parent, nil
}

// mayOverride reports whether the code of d may change what that of other has set.
func (d *definition) mayOverride(other *definition) bool {
	for ; d != nil; d = d.parent {
		if d.overrides || d.parent == other && other != nil {
			return true
		}
	}
	return false
}
