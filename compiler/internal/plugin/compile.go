package plugin

import (
	"slices"
	"strings"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/rubypuppet"
)

// The parts of a compile that a scope leads to. The Data of each is that *scope,
// but for a resource, a parameter and a source.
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

func leadsTo(t *ruby.Table, names string, to *ruby.Class) {
	t.Def(names, 0, 0, func(c *ruby.Call) ruby.Value { return ruby.NewObject(to, state[*scope](c)) })
}

type source struct{ kind, name, module string }

func defineScopeParts(t *ruby.Table) {
	leadsTo(t, "compiler", compilerClass)
	leadsTo(t, "catalog", catalogClass)
	leadsTo(t, "environment", environmentClass)
	t.Def("findresource", 1, 2, findResource)
	t.Def("resource", 0, 0, func(c *ruby.Call) ruby.Value {
		return ruby.NewObject(declaredClass, state[*scope](c).inspector().Resource())
	})
	t.Def("parent_module_name", 0, 0, func(c *ruby.Call) ruby.Value {
		name, _ := state[*scope](c).Var("caller_module_name")
		return optional(pcore.ToString(name))
	})
	t.Def("facts", 0, 0, func(c *ruby.Call) ruby.Value { return state[*scope](c).lookup(ruby.Str("facts")) })
	t.Def("source", 0, 0, func(c *ruby.Call) ruby.Value {
		s := state[*scope](c)
		kind, name := s.inspector().Source()
		return ruby.NewObject(sourceClass, source{kind, name, s.Module()})
	})
}

func optional(text string) ruby.Value {
	if text == "" {
		return nil
	}
	return ruby.Str(text)
}

func defineSource(t *ruby.Table) {
	t.Def("name", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Str(state[source](c).name) })
	t.Def("type", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Symbol(state[source](c).kind) })
	t.Def("module_name", 0, 0, func(c *ruby.Call) ruby.Value { return optional(state[source](c).module) })
}

func defineParam(t *ruby.Table) {
	t.Def("name file line", 0, 0, func(c *ruby.Call) ruby.Value {
		v := c.Send(c.Self, "instance_variable_get", ruby.Symbol("@"+c.Name))
		if v == nil {
			c.Refuse("the %s of a parameter that no manifest wrote on a resource", c.Name)
		}
		return v
	})
	t.Def("to_s", 0, 0, func(c *ruby.Call) ruby.Value {
		return ruby.Str(c.ToS(c.Send(c.Self, "name")) + " => " + c.ToS(c.Send(c.Self, "value")))
	})
	t.Def("value", 0, 0, func(c *ruby.Call) ruby.Value { return runtimeOf(c).stored(state[pcore.Value](c)) })
}

func defineCompiler(t *ruby.Table) {
	leadsTo(t, "catalog", catalogClass)
	leadsTo(t, "environment", environmentClass)
	leadsTo(t, "node", nodeClass)
	leadsTo(t, "loaders", loaderClass)
	t.Def("findresource", 1, 2, findResource)
	t.Def("classlist", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Strs(state[*scope](c).inspector().Classes()) })
	t.Def("topscope", 0, 0, func(c *ruby.Call) ruby.Value { return runtimeOf(c).closureScope() })
	t.Def("resources", 0, 0, func(c *ruby.Call) ruby.Value {
		// Puppet puts these two straight into the catalog.
		return listResources(slices.DeleteFunc(declaredSoFar(c), func(r call.ResourceView) bool {
			return r.Type == "Stage" && r.Title == "main" || r.Type == "Class" && r.Title == "Settings"
		}))
	})
}

func certname(c *ruby.Call) ruby.Value { return ruby.Str(runtimeOf(c).world.Certname) }

func defineNode(t *ruby.Table) {
	t.Nest(environmentClass, factsClass)
	t.Def("name", 0, 0, certname)
	t.Def("trusted_data", 0, 0, func(c *ruby.Call) ruby.Value { return state[*scope](c).lookup(ruby.Str("trusted")) })
	leadsTo(t, "facts", factsClass)
	leadsTo(t, "environment", environmentClass)
}

func defineFacts(t *ruby.Table) {
	t.Def("name", 0, 0, certname)
	t.Def("values", 0, 0, func(c *ruby.Call) ruby.Value { return state[*scope](c).lookup(ruby.Str("facts")) })
}

func defineLoader(t *ruby.Table) {
	t.Def("private_environment_loader public_environment_loader", 0, 0, itself)
	t.Def("load", 2, 2, func(c *ruby.Call) ruby.Value {
		if c.Args[0] != ruby.Symbol("function") {
			c.Refuse("loading a %s", c.ToS(c.Args[0]))
		}
		if s, name := state[*scope](c), c.ToName(c.Args[1]); s.inspector().HasFunction(name) {
			return ruby.NewLambda(-2, func(args []ruby.Value) ruby.Value {
				return s.rt.callFunction(s.rt.scopeOf(args[0]), name, args[1:], nil)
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
	t.Def("classes", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Strs(state[*scope](c).inspector().Classes()) })
	t.Def("tags", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Strs(state[*scope](c).inspector().AllTags()) })
	t.Def("resource", 1, 2, findResource)
	t.Def("resources", 0, 0, func(c *ruby.Call) ruby.Value { return listResources(declaredSoFar(c)) })
}

func declaredSoFar(c *ruby.Call) []call.ResourceView { return state[*scope](c).inspector().Resources() }

func listResources(resources []call.ResourceView) ruby.Value {
	list := &ruby.Array{}
	for _, r := range resources {
		list.Items = append(list.Items, ruby.NewObject(declaredClass, r))
	}
	return list
}

func findResource(c *ruby.Call) ruby.Value {
	if c.Arg(0) == nil {
		return nil
	}
	if r, ok := state[*scope](c).inspector().FindResource(typeAndTitle(c)); ok {
		return ruby.NewObject(declaredClass, r)
	}
	return nil
}

// typeAndTitle reads a type and a title, or else one reference.
func typeAndTitle(c *ruby.Call) (typ, title string) {
	typ = resourceTypeName(c, c.Args[0])
	if c.Arg(1) != nil {
		title = c.ToS(c.Args[1])
	} else {
		name, rest, ok := strings.Cut(typ, "[")
		if !ok || name == "" || len(rest) < 2 || !strings.HasSuffix(rest, "]") {
			c.Raise(ruby.ArgumentError, "No title provided and %s is not a valid resource reference", c.Inspect(c.Args[0]))
		}
		typ, title = name, rest[:len(rest)-1]
	}
	typ = capitalized(typ)
	if typ == "Class" && title != "main" {
		title = capitalized(title)
	}
	return typ, title
}

func capitalized(name string) string {
	parts := strings.Split(strings.ToLower(strings.TrimPrefix(name, "::")), "::")
	for i, part := range parts {
		if part != "" {
			parts[i] = strings.ToUpper(part[:1]) + part[1:]
		}
	}
	return strings.Join(parts, "::")
}

func defineEnvironment(t *ruby.Table) {
	t.Def("name", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Symbol(runtimeOf(c).world.Environment) })
	t.Def("to_s to_str", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Str(runtimeOf(c).world.Environment) })
	t.Def("module", 1, 1, func(c *ruby.Call) ruby.Value { return rubypuppet.FindModule(c.Interp, c.ToS(c.Args[0])) })
	t.Def("modules", 0, 0, func(c *ruby.Call) ruby.Value { return rubypuppet.AllModules(c.Interp) })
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
	self := viewOf
	t.Nest(catalogClass, sourceClass)
	t.Static("new", 1, 3, func(c *ruby.Call) ruby.Value {
		if len(c.Args) == 3 {
			c.Refuse("making a Puppet::Resource with attributes in a compile")
		}
		return reference(typeAndTitle(c))
	})
	t.Static("type_and_title", 2, 2, func(c *ruby.Call) ruby.Value {
		typ, title := typeAndTitle(c)
		return ruby.Strs([]string{typ, title})
	})
	// The name stands in for the type itself, which callers only hand to findresource.
	t.Def("type resource_type", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Str(self(c).Type) })
	t.Def("title", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Str(self(c).Title) })
	t.Def("ref to_s inspect", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Str(self(c).Type + "[" + self(c).Title + "]") })
	t.Def("name", 0, 0, func(c *ruby.Call) ruby.Value {
		if name, ok := self(c).Parameters.Field(namevar(c)); ok && ruby.ClassOf(c.Self) == declaredClass {
			return runtimeOf(c).toRuby(name)
		} else if ruby.ClassOf(c.Self) == declaredClass {
			return ruby.Str(self(c).Title)
		}
		return ruby.Str(self(c).Type + "/" + self(c).Title)
	})
	t.Def("==", 1, 1, func(c *ruby.Call) ruby.Value {
		other, ok := dataOf[call.ResourceView](c.Args[0])
		return ruby.Bool(ok && other.Type == self(c).Type && other.Title == self(c).Title)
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
		return runtimeOf(c).stored(v)
	})
	t.Def("include? has_key? key?", 1, 1, func(c *ruby.Call) ruby.Value {
		_, ok := self(c).Parameters.Field(c.ToName(c.Args[0]))
		return ruby.Bool(ok)
	})
	t.Def("to_hash", 0, 0, resourceHash)
	t.Def("parameters", 0, 0, resourceParameters)
	t.Def("tags", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Strs(self(c).Tags) })
	t.Def("tagged?", 1, ruby.Many, func(c *ruby.Call) ruby.Value {
		return ruby.Bool(slices.ContainsFunc(c.Args, func(tag ruby.Value) bool {
			return slices.Contains(self(c).Tags, strings.ToLower(c.ToS(tag)))
		}))
	})
	t.Def("exported exported?", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Bool(self(c).Exported) })
	t.Def("virtual virtual?", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Bool(self(c).Virtual) })
	t.Def("class?", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Bool(self(c).Type == "Class") })
	t.Def("file", 0, 0, func(c *ruby.Call) ruby.Value { return optional(self(c).File) })
	t.Def("line", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Int(self(c).Line) })
}

func namevar(c *ruby.Call) string {
	rt := runtimeOf(c)
	return rt.scopeOf(rt.closureScope()).inspector().Namevar(viewOf(c).Type)
}

func resourceHash(c *ruby.Call) ruby.Value {
	r, h := viewOf(c), &ruby.Hash{}
	h.Set(ruby.Symbol(namevar(c)), ruby.Str(r.Title))
	for name, v := range r.Parameters.All() {
		if v != pcore.Undef {
			h.Set(ruby.Symbol(pcore.ToString(name)), runtimeOf(c).stored(v))
		}
	}
	return h
}

// resourceParameters is frozen, since the compile would not see a change to it.
func resourceParameters(c *ruby.Call) ruby.Value {
	r, h := viewOf(c), &ruby.Hash{}
	for key, v := range r.Parameters.All() {
		name := pcore.ToString(key)
		param := newParam(c.Interp, name, v)
		if r.Declared != nil {
			if at := r.Declared.PositionOf(name); at.Line > 0 {
				c.SetIvar(param, "@file", optional(at.File()))
				c.SetIvar(param, "@line", ruby.Int(at.Line))
			}
		}
		h.Set(ruby.Symbol(name), param)
	}
	return c.Send(h, "freeze")
}

// stored converts the value of a resource's parameter.
func (rt *Runtime) stored(v pcore.Value) ruby.Value { return rt.withReferences(v, rt.toRuby) }

// reference is a resource that is only a type and a title.
func reference(typ, title string) ruby.Value {
	return ruby.NewObject(resourceClass, call.ResourceView{Type: typ, Title: title})
}
