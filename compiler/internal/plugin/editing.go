package plugin

import (
	"slices"
	"strings"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/rubypuppet"
)

// Ruby code adds resources to a compile, takes them out, and walks what contains what.

var edgeClass = class("Puppet::Relationship", ruby.ObjectClass)

func init() {
	catalogClass.Define(defineCatalogEdits, defineContainment)
	compilerClass.Define(defineCompilerEdits)
	declaredClass.Define(defineResourceEdits)
	edgeClass.Define(defineEdge)
}

// declaredOf gives the resource behind a value, which must be more than a reference.
func declaredOf(c *ruby.Call, v ruby.Value) call.Declared {
	view, _ := dataOf[call.ResourceView](v)
	if view.Declared == nil {
		c.Refuse("%s with a %s that the compile has not made", c.Name, ruby.ClassOf(v).Name)
	}
	return view.Declared
}

func inCatalog(c *ruby.Call, r call.ResourceView) bool {
	found, _ := inspectorOf(c).FindResource(r.Type, r.Title)
	return found.Declared == r.Declared
}

// needReal refuses a resource that would not reach the catalog, for a call that would give it contents.
func needReal(c *ruby.Call, d call.Declared) {
	if view := d.View(); view.Virtual || !inCatalog(c, view) {
		c.Refuse("%s with a resource that is virtual or not in the catalog", c.Name)
	}
}

// needLeaf refuses a resource whose contents would be left without their container.
func needLeaf(c *ruby.Call, d call.Declared) {
	view := d.View()
	if view.Type == "Class" || view.Type == "Node" || view.Type == "Stage" || len(d.Contents()) > 0 {
		c.Refuse("%s with a class, a stage or a resource that contains others", c.Name)
	}
}

func defineCatalogEdits(t *ruby.Table) {
	t.Def("add_resource", 0, ruby.Many, func(c *ruby.Call) ruby.Value {
		for _, r := range c.Args {
			runtimeOf(c).check(declaredOf(c, r).AddToCatalog())
		}
		return ruby.NewArray(c.Args...)
	})
	t.Def("remove_resource", 0, ruby.Many, func(c *ruby.Call) ruby.Value {
		for _, r := range c.Args {
			d := declaredOf(c, r)
			needLeaf(c, d)
			if view := d.View(); !view.Builtin && !view.Evaluated && !view.Virtual {
				c.Refuse("removing a defined resource that waits to be evaluated")
			}
			d.RemoveFromCatalog()
		}
		return ruby.NewArray(c.Args...)
	})
	t.Def("add_class", 1, ruby.Many, listClasses)
	t.Def("tag", 0, ruby.Many, func(c *ruby.Call) ruby.Value {
		rt := runtimeOf(c)
		rt.check(rt.inspector().TagCatalog(rt.allFromRuby(c.Args)))
		return nil
	})
	t.Def("tagged?", 1, ruby.Many, func(c *ruby.Call) ruby.Value { return anyTag(c, inspectorOf(c).AllTags()) })
}

func listClasses(c *ruby.Call) ruby.Value {
	for _, name := range c.Args {
		runtimeOf(c).check(inspectorOf(c).ListClass(c.ToS(name)))
	}
	return nil
}

func defineContainment(t *ruby.Table) {
	t.Def("vertex?", 1, 1, func(c *ruby.Call) ruby.Value { return ruby.Bool(inCatalog(c, declaredOf(c, c.Args[0]).View())) })
	t.Def("container_of", 1, 1, func(c *ruby.Call) ruby.Value {
		return c.Send(runtimeOf(c).resourceList(declaredOf(c, c.Args[0]).Containers()), "first")
	})
	t.Def("adjacent direct_dependents_of direct_dependencies_of", 1, 2, func(c *ruby.Call) ruby.Value {
		options, d := c.Options(), declaredOf(c, c.Args[0])
		if options.Option("type") == ruby.Symbol("edges") {
			c.Refuse("the adjacent edges of a resource")
		}
		if c.Name == "direct_dependencies_of" || options.Option("direction") == ruby.Symbol("in") {
			return runtimeOf(c).resourceList(d.Containers())
		}
		return runtimeOf(c).resourceList(d.Contents())
	})
	t.Def("edge?", 2, 2, func(c *ruby.Call) ruby.Value {
		between := edge{declaredOf(c, c.Args[0]), declaredOf(c, c.Args[1])}
		if !slices.Contains(between.target.Containers(), between.source) {
			return nil
		}
		return ruby.NewArray(ruby.NewObject(edgeClass, between))
	})
	t.Def("add_edge", 2, 2, func(c *ruby.Call) ruby.Value {
		outer, inner := declaredOf(c, c.Args[0]), declaredOf(c, c.Args[1])
		needReal(c, outer)
		needReal(c, inner)
		outer.Contain(inner)
		return nil
	})
	t.Def("edges", 0, 0, func(c *ruby.Call) ruby.Value {
		edges := &ruby.Array{}
		for _, r := range inspectorOf(c).Resources() {
			for _, container := range r.Declared.Containers() {
				edges.Items = append(edges.Items, ruby.NewObject(edgeClass, edge{container, r.Declared}))
			}
		}
		return edges
	})
}

// edge says that one resource contains another. In a compile there is no other kind.
type edge struct{ source, target call.Declared }

func defineEdge(t *ruby.Table) {
	t.Def("source", 0, 0, func(c *ruby.Call) ruby.Value { return runtimeOf(c).resource(state[edge](c).source.View()) })
	t.Def("target", 0, 0, func(c *ruby.Call) ruby.Value { return runtimeOf(c).resource(state[edge](c).target.View()) })
	t.Def("event callback", 0, 0, nothing)
	t.Def("ref to_s", 0, 0, func(c *ruby.Call) ruby.Value {
		return ruby.Str(c.ToS(c.Send(c.Self, "source")) + " => " + c.ToS(c.Send(c.Self, "target")))
	})
}

func defineCompilerEdits(t *ruby.Table) {
	t.Def("add_class", 1, 1, listClasses)
	t.Def("resources", 0, 0, compilerResources)
	t.Def("add_resource", 2, 2, func(c *ruby.Call) ruby.Value {
		rt := runtimeOf(c)
		rt.check(declaredOf(c, c.Args[1]).AddToCompiler(rt.scopeOf(c.Args[0]).Scope))
		return nil
	})
	t.Def("evaluate_classes", 2, 3, evaluateClasses)
}

// compilerResources is the compiler's own list in Puppet, so what code deletes from it is gone.
func compilerResources(c *ruby.Call) ruby.Value {
	rt := runtimeOf(c)
	if rt.syncListed != nil {
		rt.syncListed()
	}
	listed := slices.DeleteFunc(rt.inspector().Resources(), func(r call.ResourceView) bool {
		// Puppet puts these two straight into the catalog.
		return !r.Declared.InCompiler() || r.Type == "Stage" && r.Title == "main" || r.Type == "Class" && r.Title == "Settings"
	})
	list := rt.resources(listed)
	given := slices.Clone(list.Items)
	rt.syncListed = func() {
		if slices.Equal(list.Items, given) {
			return
		}
		left := list.Items
		for i, r := range given {
			if len(left) > 0 && left[0] == r {
				left = left[1:]
			} else {
				listed[i].Declared.RemoveFromCompiler()
			}
		}
		if len(left) > 0 {
			rt.in.Refuse("adding to the compiler's resources, or changing their order")
		}
	}
	rt.onReturn(rt.syncListed)
	return list
}

// evaluateClasses takes names, or a Hash from name to parameters. Unless told otherwise, it leaves them for the next round.
func evaluateClasses(c *ruby.Call) ruby.Value {
	rt := runtimeOf(c)
	from := rt.scopeOf(c.Args[1]).inspector()
	var classes []call.Declared
	declare := func(name ruby.Value, parameters *pcore.Hash) {
		class, err := from.DeclareClass(c.ToS(name), parameters)
		rt.check(err)
		classes = append(classes, class)
	}
	if byName, ok := c.Args[0].(*ruby.Hash); ok {
		for name, parameters := range byName.All() {
			declare(name, rt.fromRuby(c.ToHash(parameters)).(*pcore.Hash))
		}
	} else {
		for _, name := range c.ToAry(c.Args[0]).Items {
			declare(name, nil)
		}
	}
	if atOnce := len(c.Args) > 2 && !ruby.Truthy(c.Args[2]); atOnce {
		for _, class := range classes {
			rt.check(class.Evaluate())
		}
	}
	return rt.resourceList(classes)
}

func defineResourceEdits(t *ruby.Table) {
	t.Static("new", 3, 3, draftResource)
	t.Def("evaluate", 0, 0, func(c *ruby.Call) ruby.Value {
		d := declaredOf(c, c.Self)
		if d.View().Builtin {
			c.Raise(rubypuppet.DevError, "Cannot evaluate a builtin type (%s)", d.View().Type)
		}
		needReal(c, d)
		runtimeOf(c).check(d.Evaluate())
		return nil
	})
	t.Def("virtual=", 1, 1, func(c *ruby.Call) ruby.Value {
		d, virtual := declaredOf(c, c.Self), ruby.Truthy(c.Args[0])
		if virtual {
			needLeaf(c, d)
		}
		d.SetVirtual(virtual)
		return c.Args[0]
	})
	t.Def("exported=", 1, 1, func(c *ruby.Call) ruby.Value {
		exported := ruby.Truthy(c.Args[0])
		if exported {
			c.Send(c.Self, "virtual=", ruby.True)
		}
		declaredOf(c, c.Self).SetExported(exported)
		return c.Args[0]
	})
}

// draftResource is Puppet::Parser::Resource.new. The resource does nothing until code adds it to the catalog or the compiler.
func draftResource(c *ruby.Call) ruby.Value {
	rt, options := runtimeOf(c), c.ToHash(c.Args[2])
	for key := range options.All() {
		if name := c.ToName(key); !among("scope source parameters virtual exported", name) {
			c.Refuse("the option %s of a new resource", name)
		}
	}
	if options.Option("scope") == nil {
		c.Raise(ruby.ArgumentError, "Resources require a scope")
	}
	typ := resourceTypeName(c, c.Args[0])
	if strings.EqualFold(typ, "class") || strings.EqualFold(typ, "node") {
		c.Refuse("making the resource of a class or a node")
	}
	parameters := &pcore.Hash{}
	for _, param := range c.ToAry(c.Send(ruby.Kernel, "Array", options.Option("parameters"))).Items {
		if ruby.ClassOf(param) != paramClass {
			c.Refuse("a resource's parameter that is a %s", ruby.Describe(param))
		}
		parameters.Set(pcore.String(c.ToName(c.Send(param, "name"))), rt.fromRuby(c.Send(param, "value")))
	}
	d, err := rt.scopeOf(options.Option("scope")).inspector().Draft(typ, c.ToS(c.Args[1]), parameters)
	rt.check(err)
	exported := ruby.Truthy(options.Option("exported"))
	d.SetVirtual(exported || ruby.Truthy(options.Option("virtual")))
	d.SetExported(exported)
	return rt.resource(d.View())
}
