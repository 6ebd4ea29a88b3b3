package spec

import (
	"errors"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/rubypuppet"
	"example.com/pullet/internal/rubypuppet/rubybridge"
)

// defineNatives gives the module RSpec::Native its methods.
func (w *worker) defineNatives() {
	in := w.in
	in.RunEmbedded("rspec/native.rb", "module RSpec; module Native; end; end")
	native := in.Singleton(w.constant("RSpec::Native"))
	for name, method := range map[string]ruby.Native{
		"load_part": func(c *ruby.Call) ruby.Value { w.loadPart(c.Text(0)); return nil },
		"main":      func(c *ruby.Call) ruby.Value { return c.Main() },
		"not_run":   func(c *ruby.Call) ruby.Value { return c.Abort(notRun(c.Text(0))) },
		"certname":  func(*ruby.Call) ruby.Value { return ruby.Str(w.certname()) },
		"here":      w.here, "attempt": w.attempt, "rescue_all": rescueAll, "diff": diff,

		"module_folders": func(*ruby.Call) ruby.Value { return ruby.Strs(w.moduleFolders()) },
		"machine_fact":   func(c *ruby.Call) ruby.Value { return rubypuppet.FactValue(c.Interp, c.Text(0)) },
		"facts_of":       w.factsOf,
		"compiling?":     func(c *ruby.Call) ruby.Value { return ruby.Bool(c.Host != nil) },
		"reclaim":        w.reclaim,
		"compile":        w.compile, "open_scope": w.openScope, "open_catalog": w.openCatalog, "find_function": w.findFunction,

		"find_resource": findResource, "nearest_resource": nearestResource, "resource_keys": resourceKeys, "resource_fields": w.resourceFields,
		"classes":  func(c *ruby.Call) ruby.Value { return ruby.Strs(compiledOf(c).catalog.Classes) },
		"related?": related, "cycles": w.cycles,

		"note_coverable": w.noteCoverable, "cover": w.cover, "ignore_in_coverage": w.ignoreInCoverage, "report_coverage": w.reportCoverage,
	} {
		in.Def(native, name, 0, ruby.Many, method)
	}
}

// here gives the file and line of the suite's own code that is running.
func (w *worker) here(c *ruby.Call) ruby.Value {
	at := c.Pos()
	return ruby.NewArray(ruby.Str(w.relative(at.File())), ruby.Int(at.Line))
}

// attempt runs a block, and gives what pullet lacked for it, or nil.
func (w *worker) attempt(c *ruby.Call) ruby.Value {
	err := c.Protect(func() { c.Yield() })
	if reason, lacking := w.lack(err); lacking {
		return ruby.Str(reason)
	}
	if raised, isException := errors.AsType[*ruby.Exception](err); isException {
		c.Throw(raised)
	}
	if err != nil {
		c.Abort(err)
	}
	return nil
}

// rescueAll runs a block, and gives what it raised, or nil. A missing gem is no failure of the example's.
func rescueAll(c *ruby.Call) ruby.Value {
	raised := c.Rescue(func() { c.Yield() })
	if raised == nil {
		return nil
	}
	if ruby.ClassOf(raised) == ruby.LoadError {
		c.Abort(raised)
	}
	return raised
}

func diff(c *ruby.Call) ruby.Value {
	const headerLines = 2
	lines := strings.SplitAfterN(udiff.Unified("", "", c.Text(0), c.Text(1)), "\n", headerLines+1)
	return ruby.Str(lines[len(lines)-1])
}

// compiledOf gives the catalog that is a native's first argument.
func compiledOf(c *ruby.Call) *compiled { return c.Args[0].(*ruby.Object).Data.(*compiled) }

func findResource(c *ruby.Call) ruby.Value {
	if number, found := compiledOf(c).findDeclared(c.Text(1)); found {
		return ruby.Int(number)
	}
	return nil
}

func nearestResource(c *ruby.Call) ruby.Value {
	return ruby.Str(compiledOf(c).nearest(c.Text(1), c.Text(2)))
}

func resourceKeys(c *ruby.Call) ruby.Value {
	keys := ruby.NewArray()
	for _, r := range compiledOf(c).catalog.Resources {
		keys.Items = append(keys.Items, ruby.Strs([]string{r.Type, r.Title}))
	}
	return keys
}

func (w *worker) resourceFields(c *ruby.Call) ruby.Value {
	made := compiledOf(c)
	r := made.catalog.Resources[c.Int(1)]
	parameters := ruby.NewHash(len(r.Params))
	for _, p := range r.Params {
		parameters.Set(ruby.Symbol(p.Name), rubybridge.ToRuby(c.Interp, p.Value))
	}
	var file ruby.Value
	if r.At.File() != "" {
		file = ruby.Str(w.shown(r.At.File()))
	}
	return ruby.NewArray(
		ruby.Str(r.Type), ruby.Str(r.Title), file, ruby.Int(r.At.Line), ruby.Strs(r.Tags),
		ruby.Symbol(made.namevars[r.Type]), ruby.Bool(r.Exported), parameters)
}

func related(c *ruby.Call) ruby.Value {
	made := compiledOf(c)
	other, found := made.find(c.Text(3))
	if !found {
		return ruby.False
	}
	own := c.Int(1)
	switch c.ToName(c.Args[2]) {
	case "that_comes_before":
		return ruby.Bool(made.precedes(own, other))
	case "that_requires":
		return ruby.Bool(made.precedes(other, own))
	case "that_notifies":
		return ruby.Bool(made.notifies(own, other))
	}
	return ruby.Bool(made.notifies(other, own))
}

// texts gives the strings in a value that is one, or an array of them.
func texts(v pcore.Value) (all []string) {
	switch v := v.(type) {
	case pcore.Array:
		for _, item := range v {
			all = append(all, texts(item)...)
		}
	case pcore.String:
		all = append(all, string(v))
	}
	return all
}

func parameterTexts(r *catalog.Resource, name string) []string {
	v, _ := r.Get(name)
	return texts(v)
}
