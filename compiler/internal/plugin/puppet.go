package plugin

import (
	"os"
	"strings"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/rubypuppet/rubybridge"
)

// puppetVersion is the release whose behaviour pullet has.
const puppetVersion = "8.10.0"

var (
	puppetModule     = module("Puppet")
	parserModule     = module("Puppet::Parser")
	utilModule       = module("Puppet::Util")
	packageModule    = module("Puppet::Util::Package")
	platformModule   = module("Puppet::Util::Platform")
	jsonModule       = module("Puppet::Util::Json")
	yamlModule       = module("Puppet::Util::Yaml")
	fileSystemModule = module("Puppet::FileSystem")
	filesModule      = module("Puppet::Parser::Files")
	bindingModule    = module("Puppet::DataBinding")
	facterModule     = module("Facter")
	gettextModule    = module("FastGettext::Translation")
	settingsClass    = class("Puppet::Settings", ruby.ObjectClass)
	featuresClass    = class("Puppet::Util::Feature", ruby.ObjectClass)

	puppetError      = class("Puppet::Error", ruby.RuntimeError)
	parseError       = class("Puppet::ParseError", puppetError)
	devError         = class("Puppet::DevError", puppetError)
	resourceError    = class("Puppet::ResourceError", puppetError)
	executionFailure = class("Puppet::ExecutionFailure", puppetError)
	lookupError      = class("Puppet::DataBinding::LookupError", puppetError)
)

func init() {
	puppetModule.Define(definePuppet, defineSettings)
	parserModule.Define(nesting(scopeClass, wrapperClass, legacyModule, compilerClass, declaredClass, filesModule))
	filesModule.Define(defineFiles)
	utilModule.Define(defineUtil)
	packageModule.Define(definePackage)
	platformModule.Define(definePlatform)
	jsonModule.Define(defineJSON)
	yamlModule.Define(defineYAML)
	fileSystemModule.Define(defineFileSystem)
	bindingModule.Define(nesting(lookupError))
	facterModule.Define(defineFacter)
	gettextModule.Define(defineGettext)
	settingsClass.Define(defineSettings)
	featuresClass.Define(defineFeatures)
	for _, c := range [...]*ruby.Class{puppetError, parseError, devError} {
		c.Define(defineError)
	}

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
	moduleClass.Define(defineModule)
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
	typeClass.Define(defineType)
	resourceAPI.Define(defineResourceAPI)
	standIn.Define(defineStandIn)

	popsModule.Define(nesting(rubybridge.TypesModule, rubybridge.TimeModule, stackModule, serialModule, evaluatorModule))
	rubybridge.TypesModule.Define(nesting(iterableModule, asserterModule, factoryModule, calculatorClass, typeParserClass, describerClass, puppetObject))
	serialModule.Define(nesting(toDataClass, fromDataClass))
	evaluatorModule.Define(nesting(supportModule, deferredClass))
	stackModule.Define(defineStack)
	supportModule.Define(defineSupport)
	iterableModule.Define(defineIterable)
	asserterModule.Define(defineAsserter)
	factoryModule.Define(defineFactory)
	toDataClass.Define(defineToData)
	fromDataClass.Define(defineFromData)
	calculatorClass.Define(defineCalculator)
	typeParserClass.Define(defineTypeParser)
	describerClass.Define(defineDescriber)
	puppetObject.Define(func(t *ruby.Table) { t.Complete("_pcore_type _pcore_init_hash _pcore_contents") })
}

func definePuppet(t *ruby.Table) {
	t.Nest(parserModule, utilModule, popsModule, functionsModule, dataTypesModule, fileSystemModule, bindingModule,
		moduleClass, nodeClass, resourceClass, puppetError, parseError, devError, resourceError, executionFailure)
	t.LazyConst("PUPPETVERSION", func(*ruby.Interp) ruby.Value { return ruby.Str(puppetVersion) })
	t.Static("version", 0, 0, func(*ruby.Call) ruby.Value { return ruby.Str(puppetVersion) })
	t.Static("settings", 0, 0, func(*ruby.Call) ruby.Value { return ruby.NewObject(settingsClass, nil) })
	t.Static("features", 0, 0, func(*ruby.Call) ruby.Value { return ruby.NewObject(featuresClass, nil) })
	t.Static("runtime", 0, 0, func(*ruby.Call) ruby.Value {
		services := &ruby.Hash{}
		services.Set(ruby.Symbol("facter"), facterModule)
		return services
	})
	t.Static("lookup", 1, 1, func(c *ruby.Call) ruby.Value {
		switch top := runtimeOf(c).closureScope(); c.Args[0] {
		case ruby.Symbol("current_environment"):
			return c.Send(top, "environment")
		case ruby.Symbol("global_scope"):
			return top
		}
		return c.Refuse("Puppet.lookup(%s)", c.Inspect(c.Args[0]))
	})
	t.Static(logLevels, 0, 1, func(c *ruby.Call) ruby.Value {
		level, _ := diag.ParseLevel(c.Name)
		message := c.Arg(0)
		if c.Block != nil && message == nil {
			message = c.Yield()
		}
		runtimeOf(c).world.Log.Emit(diag.Entry{Level: level, Message: c.ToS(message)})
		return nil
	})
	t.Static("send_log", 2, 2, func(c *ruby.Call) ruby.Value { return c.Forward(puppetModule, c.ToName(c.Args[0]), 1) })
	t.Static("deprecation_warning", 1, 2, func(c *ruby.Call) ruby.Value {
		return warnOnce(c, c.Args[len(c.Args)-1], c.Args[0])
	})
	t.Static("warn_once", 3, 6, func(c *ruby.Call) ruby.Value { return warnOnce(c, c.Args[1], c.Args[2]) })
}

func warnOnce(c *ruby.Call, key, message ruby.Value) ruby.Value {
	if rt := runtimeOf(c); !rt.warned[c.ToS(key)] {
		set(&rt.warned, c.ToS(key), true)
		rt.world.Log.Emit(diag.Entry{Level: diag.Warning, Message: c.ToS(message), At: rt.at, Code: "deprecation"})
	}
	return nil
}

func defineSettings(t *ruby.Table) {
	setting := func(c *ruby.Call) ruby.Value {
		rt, name := runtimeOf(c), c.ToName(c.Args[0])
		v, ok := rt.world.Settings[name]
		if !ok {
			v, ok = rt.top.Var("settings::" + name)
		}
		switch {
		case !ok:
			c.Refuse("the setting %s", name)
		case name == "strict":
			return ruby.Symbol(pcore.ToString(v))
		}
		return rt.toRuby(v)
	}
	t.Static("[]", 1, 1, setting)
	t.Def("[] value", 1, 2, setting)
}

// defineFeatures answers for a Linux host with no gems.
func defineFeatures(t *ruby.Table) {
	t.Def("posix?", 0, 0, always(ruby.True))
	t.Def("microsoft_windows?", 0, 0, always(ruby.False))
	t.Def("root?", 0, 0, func(c *ruby.Call) ruby.Value {
		c.Note(ruby.Identity, "user")
		return ruby.Bool(os.Geteuid() == 0)
	})
}

func defineError(t *ruby.Table) { t.Complete("file line pos original file= line= pos= original=") }

func defineGettext(t *ruby.Table) {
	t.Complete("")
	t.Def("_ N_", 1, 1, func(c *ruby.Call) ruby.Value { return c.Args[0] })
	t.Def("n_", 3, 3, func(c *ruby.Call) ruby.Value {
		if c.Args[2] == ruby.Int(1) {
			return c.Args[0]
		}
		return c.Args[1]
	})
}

// constant reads a top-level constant that the library defines.
func constant(c *ruby.Call, name string) ruby.Value {
	return c.Send(ruby.ObjectClass, "const_get", ruby.Symbol(name))
}

func defineUtil(t *ruby.Table) {
	t.Nest(packageModule, platformModule, jsonModule, yamlModule)
	t.Function("deterministic_rand deterministic_rand_int", 2, 2, func(c *ruby.Call) ruby.Value {
		n := c.Send(c.Send(constant(c, "Random"), "new", c.Args[0]), "rand", c.Args[1])
		if c.Name == "deterministic_rand" {
			return ruby.Str(c.ToS(n))
		}
		return n
	})
	t.Function("absolute_path?", 1, 2, func(c *ruby.Call) ruby.Value {
		if _, ok := c.Args[0].(*ruby.String); !ok {
			return ruby.False
		}
		if c.Arg(1) == ruby.Symbol("windows") {
			return ruby.Bool(isWindowsAbsolute(strings.ReplaceAll(c.Text(0), `\`, "/")))
		}
		return ruby.Bool(strings.HasPrefix(c.Text(0), "/"))
	})
}

// isWindowsAbsolute accepts C:/ and //host/share.
func isWindowsAbsolute(path string) bool {
	if rest, ok := strings.CutPrefix(path, "//"); ok {
		host, share, _ := strings.Cut(rest, "/")
		return host != "" && share != "" && share[0] != '/'
	}
	return len(path) >= 3 && path[1:3] == ":/" && 'a' <= path[0]|0x20 && path[0]|0x20 <= 'z'
}

func definePackage(t *ruby.Table) {
	t.Function("versioncmp", 2, 3, func(c *ruby.Call) ruby.Value {
		rt := runtimeOf(c)
		args := []pcore.Value{pcore.String(c.Text(0)), pcore.String(c.Text(1)), pcore.Boolean(ruby.Truthy(c.Arg(2)))}
		order, err := rt.top.Call("versioncmp", rt.at, args, nil)
		rt.check(err)
		return rt.toRuby(order)
	})
}

func definePlatform(t *ruby.Table) {
	t.Function("windows? jruby? solaris? fips_enabled?", 0, 0, always(ruby.False))
}

func defineJSON(t *ruby.Table) {
	t.LazyConst("ParseError", func(in *ruby.Interp) ruby.Value {
		return in.Send(ruby.ObjectClass, "const_get", ruby.Str("JSON::ParserError"))
	})
	t.Static("load", 1, 2, func(c *ruby.Call) ruby.Value { return c.Send(constant(c, "JSON"), "parse", c.Args[0]) })
	t.Static("dump", 1, 2, func(c *ruby.Call) ruby.Value {
		if options, _ := c.Arg(1).(*ruby.Hash); ruby.Truthy(options.Option("pretty")) {
			return c.Send(constant(c, "JSON"), "pretty_generate", c.Args[0])
		}
		return c.Send(c.Args[0], "to_json")
	})
}

func defineYAML(t *ruby.Table) {
	t.LazyConst("YamlLoadError", func(in *ruby.Interp) ruby.Value {
		return in.Send(ruby.ObjectClass, "const_get", ruby.Str("Psych::Exception"))
	})
	t.Static("safe_load safe_load_file", 1, 3, func(c *ruby.Call) ruby.Value {
		options := &ruby.Hash{}
		options.Set(ruby.Symbol("aliases"), ruby.True)
		options.Set(ruby.Symbol("permitted_classes"), c.Send(ruby.Kernel, "Array", c.Arg(1)))
		if v := c.Send(constant(c, "YAML"), c.Name, c.Args[0], options); v != nil {
			return v
		}
		return ruby.False
	})
}

func defineFileSystem(t *ruby.Table) {
	t.Static("exist? file? directory? executable? symlink? read binread expand_path", 1, 2, func(c *ruby.Call) ruby.Value {
		return c.Forward(constant(c, "File"), c.Name, 0)
	})
	t.Static("read_preserve_line_endings", 1, 1, func(c *ruby.Call) ruby.Value {
		return c.Send(c.Forward(constant(c, "File"), "read", 0), "delete_prefix", ruby.Str("\uFEFF"))
	})
}

// defineFacter reads the facts of the node. Under Puppet Server these would be the server's own.
func defineFacter(t *ruby.Table) {
	t.Static("value", 1, 1, func(c *ruby.Call) ruby.Value {
		rt := runtimeOf(c)
		v, _ := rt.top.Var("facts")
		for key := range strings.SplitSeq(strings.ToLower(c.ToName(c.Args[0])), ".") {
			h, ok := v.(*pcore.Hash)
			if !ok {
				return nil
			}
			v, _ = h.Field(key)
		}
		return rt.toRuby(v)
	})
}
