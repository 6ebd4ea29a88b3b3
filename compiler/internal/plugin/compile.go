package plugin

import (
	"slices"
	"strings"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/rubypuppet"
)

// The parts of a compile that a scope leads to.
var (
	compilerClass    = class("Puppet::Parser::Compiler", ruby.ObjectClass)
	duplicateError   = class("Puppet::Resource::Catalog::DuplicateResourceError", rubypuppet.Error)
	catalogClass     = class("Puppet::Resource::Catalog", ruby.ObjectClass)
	environmentClass = class("Puppet::Node::Environment", ruby.ObjectClass)
	nodeClass        = class("Puppet::Node", ruby.ObjectClass)
	factsClass       = class("Puppet::Node::Facts", ruby.ObjectClass)
	loaderClass      = class("Puppet::Pops::Loaders", ruby.ObjectClass)
	sourceClass      = class("Puppet::Resource::Type", ruby.ObjectClass)
	resourceClass    = &ruby.Class{Name: "Puppet::Resource", Super: ruby.ObjectClass, Includes: []*ruby.Class{ruby.Enumerable}}
	paramClass       = class("Puppet::Parser::Resource::Param", ruby.ObjectClass)
	declaredClass    = class("Puppet::Parser::Resource", resourceClass)
)

func defineScopeParts(t *ruby.Table) {
	leadsTo(t, "compiler", compilerClass)
	leadsTo(t, "catalog", catalogClass)
	leadsTo(t, "environment", environmentClass)
	t.Def("findresource", 1, 2, findResource)
	t.Def("resource", 0, 0, func(c *ruby.Call) ruby.Value {
		return runtimeOf(c).resource(state[*scope](c).inspector().Resource())
	})
	t.Def("parent_module_name", 0, 0, func(c *ruby.Call) ruby.Value {
		if parent := c.Send(c.Self, "parent"); parent != nil {
			return c.Send(c.Send(parent, "source"), "module_name")
		}
		return nil
	})
	t.Def("facts", 0, 0, func(c *ruby.Call) ruby.Value { return state[*scope](c).lookup(ruby.Str("facts")) })
	t.Def("source", 0, 0, func(c *ruby.Call) ruby.Value {
		return runtimeOf(c).source(state[*scope](c).inspector().Source())
	})
}

func optional(text string) ruby.Value {
	if text == "" {
		return nil
	}
	return ruby.Str(text)
}

func defineCompiler(t *ruby.Table) {
	leadsTo(t, "catalog", catalogClass)
	leadsTo(t, "environment", environmentClass)
	leadsTo(t, "node", nodeClass)
	leadsTo(t, "loaders", loaderClass)
	t.Def("findresource", 1, 2, findResource)
	t.Def("classlist", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Strs(inspectorOf(c).Classes()) })
	t.Def("topscope", 0, 0, func(c *ruby.Call) ruby.Value { return runtimeOf(c).closureScope() })
}

func defineLoader(t *ruby.Table) {
	t.Def("private_environment_loader public_environment_loader", 0, 0, itself)
	t.Def("load", 2, 2, func(c *ruby.Call) ruby.Value {
		if c.Args[0] != ruby.Symbol("function") {
			c.Refuse("loading a %s", c.ToS(c.Args[0]))
		}
		if rt, name := runtimeOf(c), c.ToName(c.Args[1]); rt.inspector().HasFunction(name) {
			return ruby.NewLambda(-2, func(args []ruby.Value) ruby.Value {
				return rt.callFunction(rt.scopeOf(args[0]), name, args[1:], nil)
			})
		}
		return nil
	})
}

func (rt *Runtime) scopeOf(v ruby.Value) *scope {
	s, ok := dataOf[*scope](v)
	if !ok {
		rt.in.Raise(ruby.TypeError, "expected a scope, got %s", ruby.Describe(v))
	}
	return s
}

func defineCatalog(t *ruby.Table) {
	t.Nest(duplicateError)
	t.Def("name", 0, 0, certname)
	t.Def("environment", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Str(runtimeOf(c).world.Environment) })
	t.Def("classes", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Strs(inspectorOf(c).Classes()) })
	t.Def("tags", 0, 0, func(c *ruby.Call) ruby.Value { return tagSet(c, inspectorOf(c).AllTags()) })
	t.Def("resource", 1, 2, findResource)
	t.Def("resources vertices", 0, 0, func(c *ruby.Call) ruby.Value { return runtimeOf(c).resources(inspectorOf(c).Resources()) })
	t.Def("size", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Int(len(inspectorOf(c).Resources())) })
	t.Def("resource_refs", 0, 0, func(c *ruby.Call) ruby.Value {
		return c.SendBlock(c.Send(c.Self, "resources"), "map", c.SymbolProc("ref"))
	})
	t.Def("catalog_uuid", 0, 0, func(c *ruby.Call) ruby.Value {
		const slot = "uuid" // with no @, Ruby code does not see it
		id, chosen := c.Ivar(c.Self, slot)
		if !chosen {
			id = c.Send(rubypuppet.Constant(c.Interp, "SecureRandom"), "uuid")
			c.SetIvar(c.Self, slot, id)
		}
		return id
	})
	leadsTo(t, "environment_instance", environmentClass)
}

// resource gives the one object of a declared resource.
func (rt *Runtime) resource(r call.ResourceView) ruby.Value {
	if r.Declared == nil { // there is no catalog yet
		return ruby.NewObject(declaredClass, r)
	}
	return rt.unique(r.Declared, declaredClass, call.ResourceView{Type: r.Type, Title: r.Title, Declared: r.Declared})
}

func (rt *Runtime) resources(views []call.ResourceView) *ruby.Array {
	list := &ruby.Array{}
	for _, r := range views {
		list.Items = append(list.Items, rt.resource(r))
	}
	return list
}

func (rt *Runtime) resourceList(resources []call.Declared) *ruby.Array {
	list := &ruby.Array{}
	for _, r := range resources {
		list.Items = append(list.Items, rt.resource(r.View()))
	}
	return list
}

// tagSet is a copy, as in Puppet.
func tagSet(c *ruby.Call, tags []string) ruby.Value {
	return c.Send(rubypuppet.Constant(c.Interp, "Puppet::Util::TagSet"), "new", ruby.Strs(tags))
}

// anyTag reports whether one of the arguments is among tags.
func anyTag(c *ruby.Call, tags []string) ruby.Value {
	return ruby.Bool(slices.ContainsFunc(c.Args, func(tag ruby.Value) bool {
		return slices.Contains(tags, strings.ToLower(c.ToS(tag)))
	}))
}

func findResource(c *ruby.Call) ruby.Value {
	if c.Arg(0) == nil && c.Arg(1) == nil {
		return nil
	}
	if r, ok := inspectorOf(c).FindResource(typeAndTitle(c)); ok {
		return runtimeOf(c).resource(r)
	}
	return nil
}

// typeAndTitle reads a type and a title, or else one reference.
func typeAndTitle(c *ruby.Call) (typ, title string) {
	typ = resourceTypeName(c, c.Args[0])
	if typ == "" && strings.HasSuffix(c.ToS(c.Arg(1)), "]") {
		typ = c.ToS(c.Args[1])
	}
	if c.Arg(1) != nil && !strings.HasSuffix(typ, "]") {
		title = c.ToS(c.Args[1])
	} else {
		name, rest, ok := strings.Cut(typ, "[")
		if !ok || name == "" || len(rest) < 2 || !strings.HasSuffix(rest, "]") {
			c.Raise(ruby.ArgumentError, "No title provided and %s is not a valid resource reference", c.Inspect(c.Args[0]))
		}
		typ, title = name, rest[:len(rest)-1]
	}
	typ = capitalized(typ)
	if typ == "" || typ == "Component" {
		typ = "Class"
	}
	if typ != "Class" {
		return typ, title
	}
	// The main class is named by the Symbol or by no title. The String means a class called main.
	if title == "" || c.Arg(1) == ruby.Symbol("main") {
		return typ, "main"
	}
	return typ, capitalized(title)
}

// titleAsGiven is a title from typeAndTitle as Ruby sees it, where a Symbol stays one.
func titleAsGiven(c *ruby.Call, typ, title string) ruby.Value {
	isMainClass := typ == "Class" && title == "main"
	if isMainClass || c.Arg(1) == ruby.Symbol(title) {
		return ruby.Symbol(title)
	}
	return ruby.Str(title)
}

// givenTitle is where a reference that Ruby has made keeps its title. With no @, Ruby code does not see it.
const givenTitle = "title"

func capitalized(name string) string {
	parts := strings.Split(strings.ToLower(strings.TrimPrefix(name, "::")), "::")
	for i, part := range parts {
		if part != "" {
			parts[i] = strings.ToUpper(part[:1]) + part[1:]
		}
	}
	return strings.Join(parts, "::")
}

func defineFiles(t *ruby.Table) {
	t.Function("find_file find_template", 2, 2, func(c *ruby.Call) ruby.Value {
		name, file, ok := strings.Cut(c.Text(0), "/")
		if ok && name == "" {
			return c.Args[0]
		}
		if m := rubypuppet.FindModule(c.Interp, name); ok && m != nil {
			return c.Send(m, strings.TrimPrefix(c.Name, "find_"), ruby.Str(file))
		}
		return nil
	})
}

func defineResource(t *ruby.Table) {
	self, named := viewOf, state[call.ResourceView]
	t.Nest(catalogClass, sourceClass)
	t.Static("new", 1, 3, func(c *ruby.Call) ruby.Value {
		if len(c.Args) == 3 {
			c.Refuse("making a Puppet::Resource with attributes in a compile")
		}
		typ, title := typeAndTitle(c)
		made := reference(typ, title)
		c.SetIvar(made, givenTitle, titleAsGiven(c, typ, title))
		return made
	})
	t.Static("type_and_title", 2, 2, func(c *ruby.Call) ruby.Value {
		typ, title := typeAndTitle(c)
		return ruby.NewArray(ruby.Str(typ), titleAsGiven(c, typ, title))
	})
	// For a reference, the name stands in for the type itself, which callers only hand to findresource.
	t.Def("type resource_type", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Str(named(c).Type) })
	t.Def("title", 0, 0, resourceTitle)
	t.Def("ref to_s to_ref", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Str(named(c).Type + "[" + named(c).Title + "]") })
	t.Def("inspect", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Str(c.ToS(c.Self) + c.Inspect(resourceHash(c))) })
	t.Def("to_json", 0, ruby.Many, func(c *ruby.Call) ruby.Value { return c.Refuse("a resource as JSON") })
	t.Def("stage?", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Bool(named(c).Type == "Stage") })
	t.Def("name", 0, 0, resourceName)
	t.Def("==", 1, 1, func(c *ruby.Call) ruby.Value {
		other, ok := dataOf[call.ResourceView](c.Args[0])
		return ruby.Bool(ok && other.Type == named(c).Type && other.Title == named(c).Title &&
			(c.Self == c.Args[0] || c.Equal(resourceHash(c), c.Send(c.Args[0], "to_hash"))))
	})
	t.Def("[]", 1, 1, func(c *ruby.Call) ruby.Value {
		name := strings.ToLower(c.ToName(c.Args[0]))
		switch name {
		case "title":
			return ruby.Str(self(c).Title)
		case "name":
			name = namevar(c)
		}
		v, _ := self(c).Parameters.Field(name)
		return runtimeOf(c).lend(slot{named(c).Declared, name}, v)
	})
	t.Def("include? has_key? key?", 1, 1, func(c *ruby.Call) ruby.Value {
		_, ok := self(c).Parameters.Field(c.ToName(c.Args[0]))
		return ruby.Bool(ok)
	})
	t.Def("to_hash", 0, 0, resourceHash)
	t.Def("parameters", 0, 0, resourceParameters)
	t.Def("tags", 0, 0, func(c *ruby.Call) ruby.Value { return tagSet(c, self(c).Tags) })
	t.Def("tagged?", 1, ruby.Many, func(c *ruby.Call) ruby.Value { return anyTag(c, tagsInForce(self(c))) })
	t.Def("exported exported?", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Bool(self(c).Exported) })
	t.Def("virtual virtual?", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Bool(self(c).Virtual) })
	t.Def("class?", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Bool(self(c).Type == "Class") })
	t.Def("file", 0, 0, func(c *ruby.Call) ruby.Value { return optional(self(c).File) })
	t.Def("line", 0, 0, func(c *ruby.Call) ruby.Value { return optionalLine(self(c).Line) })
}

// resourceTitle is a Symbol for the main class and stage, as in Puppet.
func resourceTitle(c *ruby.Call) ruby.Value {
	if title, given := c.Ivar(c.Self, givenTitle); given {
		return title
	}
	r := state[call.ResourceView](c)
	if r.Declared != nil && r.Title == "main" && (r.Type == "Class" || r.Type == "Stage") {
		return ruby.Symbol(r.Title)
	}
	return ruby.Str(r.Title)
}

func resourceName(c *ruby.Call) ruby.Value {
	r := viewOf(c)
	if ruby.ClassOf(c.Self) != declaredClass {
		return ruby.Str(r.Type + "/" + r.Title)
	}
	for _, attribute := range [...]string{namevar(c), "name"} {
		if name, ok := r.Parameters.Field(attribute); ok {
			return runtimeOf(c).toRuby(name)
		}
	}
	return resourceTitle(c)
}

// tagsInForce gives a resource's tags, and those of what it was declared in, which it gets when the compile ends.
func tagsInForce(r call.ResourceView) []string {
	tags := r.Tags
	for r.Declared != nil {
		outer := r.Declared.DeclaredIn().(call.Inspector).Resource()
		if outer.Declared == r.Declared {
			break
		}
		r, tags = outer, append(tags, outer.Tags...)
	}
	return tags
}

func namevar(c *ruby.Call) string {
	return inspectorOf(c).Namevar(state[call.ResourceView](c).Type)
}

func resourceHash(c *ruby.Call) ruby.Value {
	r, h := viewOf(c), &ruby.Hash{}
	h.Set(ruby.Symbol(namevar(c)), ruby.Str(r.Title))
	for name, v := range r.Parameters.All() {
		at := slot{r.Declared, pcore.ToString(name)}
		if list, ok := v.(pcore.Array); ok && slices.ContainsFunc(pcore.Flatten(list), isReference) {
			h.Set(ruby.Symbol(at.name), runtimeOf(c).stored(pcore.Flatten(list))) // as in the catalog
		} else if v != pcore.Undef {
			h.Set(ruby.Symbol(at.name), runtimeOf(c).lend(at, v))
		}
	}
	return h
}

func isReference(v pcore.Value) bool {
	_, ok := v.(pcore.ResourceType)
	return ok
}

// reference is a resource that is only a type and a title.
func reference(typ, title string) ruby.Value {
	return ruby.NewObject(resourceClass, call.ResourceView{Type: typ, Title: title})
}
