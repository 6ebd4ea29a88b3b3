package plugin

import (
	"strings"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/settings"
	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/rubypuppet"
)

// What a compile adds to the Puppet of package rubypuppet.
var (
	parserModule  = module("Puppet::Parser")
	filesModule   = module("Puppet::Parser::Files")
	bindingModule = module("Puppet::DataBinding")
	lookupError   = class("Puppet::DataBinding::LookupError", rubypuppet.Error)
)

func init() {
	parserModule.Define(nesting(scopeClass, wrapperClass, legacyModule, compilerClass, declaredClass, filesModule))
	filesModule.Define(defineFiles)
	bindingModule.Define(nesting(lookupError))

	scopeClass.Define(defineScope, defineScopeParts)
	wrapperClass.Define(defineWrapper)
	compilerClass.Define(defineCompiler)
	catalogClass.Define(defineCatalog)
	environmentClass.Define(defineEnvironment)
	nodeClass.Define(defineNode)
	factsClass.Define(defineFacts)
	loaderClass.Define(defineLoader)
	paramClass.Define(defineParam)
	sourceClass.Define(defineSource)
	resourceClass.Define(defineResource)
	receiverClass.Define(defineReceiver)

	legacyModule.Define(defineLegacy)
	autoloaderClass.Define(defineAutoloader)
	functionsModule.Define(defineFunctions)
	functionClass.Define(defineFunction)
	internalClass.Define(defineInternal)
	dispatcherClass.Define(defineDispatcher)
	cacheClass.Define(defineCache)
	builderClass.Define(defineBuilder)
	aliasesClass.Define(defineAliases)
	dataTypesModule.Define(defineDataTypes)
	typeBuilderClass.Define(defineTypeBuilder)
}

func nesting(classes ...*ruby.Class) func(*ruby.Table) {
	return func(t *ruby.Table) { t.Nest(classes...) }
}

// context tells Puppet's Ruby API of the compile.
func (rt *Runtime) context() rubypuppet.Context {
	c := rubypuppet.Context{
		Settings: func() settings.Settings { return rt.world.Settings },
		Facts:    rt.fact, Log: rt.world.Log, Types: &resolver{rt: rt},
		At: func() diag.Pos { return rt.at }, Calls: rt.manifestCalls,
	}
	for _, m := range rt.world.Modules {
		c.Modules = append(c.Modules, rubypuppet.Module(m))
	}
	return c
}

func (rt *Runtime) manifestCalls() []diag.Pos {
	if compile, ok := rt.top.(call.Inspector); ok {
		return compile.Calls()
	}
	return nil
}

// fact reads a fact of the node. Under Puppet Server, Facter.value would read the server's own.
func (rt *Runtime) fact(query string) (pcore.Value, error) {
	v, _ := rt.top.Var("facts")
	for key := range strings.SplitSeq(strings.ToLower(query), ".") {
		h, ok := v.(*pcore.Hash)
		if !ok {
			return nil, nil
		}
		v, _ = h.Field(key)
	}
	return v, nil
}

// addCompiler gives Puppet the classes through which code sees the compile.
func addCompiler(in *ruby.Interp) {
	for _, c := range []*ruby.Class{parserModule, functionsModule, dataTypesModule, bindingModule, nodeClass, resourceClass} {
		in.SetConst(rubypuppet.Puppet, strings.TrimPrefix(c.Name, "Puppet::"), c)
	}
	in.Def(in.Singleton(rubypuppet.Puppet), "lookup", 1, 1, lookupContext)
}
