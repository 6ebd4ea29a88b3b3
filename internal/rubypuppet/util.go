package rubypuppet

import (
	"strings"

	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/ruby/lib"
)

var (
	utilModule     = module("Puppet::Util")
	packageModule  = module("Puppet::Util::Package")
	platformModule = module("Puppet::Util::Platform")
	jsonModule     = module("Puppet::Util::Json")
	yamlModule     = module("Puppet::Util::Yaml")
)

func init() {
	utilModule.Define(defineUtil)
	packageModule.Define(definePackage)
	platformModule.Define(func(t *ruby.Table) {
		t.Complete("")
		t.Function("windows? jruby? solaris? fips_enabled?", 0, 0, always(ruby.False))
	})
	jsonModule.Define(defineJSON)
	yamlModule.Define(defineYAML)
}

// defineUtil defines the part of Puppet::Util that is not in ruby/util.rb.
func defineUtil(t *ruby.Table) {
	t.Complete("")
	t.Namespace("Autoload Backups ClassGen Colors CommandLine ConstantInflector HttpProxy InstanceLoader JsonLockfile Ldap "+
		"Limits Lockfile Metric MultiMatch Pidlock Plist Profiler ProviderFeatures PsychSupport RpmCompare RubyGems RunMode "+
		"Storage TagSet Terminal UserAttr WatchedFile Watcher",
		"benchmark chuser clear_environment exit_on_fail logmethods pretty_backtrace safe_posix_fork")
	t.Nest(packageModule, platformModule, jsonModule, yamlModule, executionModule)
	t.Function("which", 1, 1, which)
	t.Function("withenv", 1, 2, withEnvironment)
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

func which(c *ruby.Call) ruby.Value { return optional(lib.Which(c.Interp, c.ToS(c.Args[0]))) }

// withEnvironment yields with some variables set, and then puts back all of ENV as it was.
func withEnvironment(c *ruby.Call) (result ruby.Value) {
	env := Constant(c.Interp, "ENV")
	before := c.Send(env, "to_hash")
	c.Ensure(func() {
		for name, v := range c.ToHash(c.Args[0]).All() {
			if v != nil {
				v = ruby.Str(c.ToS(v))
			}
			c.Send(env, "[]=", ruby.Str(c.ToS(name)), v)
		}
		result = c.Yield()
	}, func() { c.Send(env, "replace", before) })
	return result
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
	t.Complete("")
	t.Function("versioncmp", 2, 3, func(c *ruby.Call) ruby.Value {
		a, b := c.Text(0), c.Text(1)
		if ruby.Truthy(c.Arg(2)) {
			a, b = pcore.TrimVersionZeroes(a), pcore.TrimVersionZeroes(b)
		}
		return ruby.Int(pcore.CompareVersions(a, b))
	})
}

func defineJSON(t *ruby.Table) {
	t.LazyConst("ParseError", func(in *ruby.Interp) ruby.Value { return Constant(in, "JSON::ParserError") })
	t.Static("load load_file", 1, 2, loadJSON)
	t.Static("load_file_if_valid", 1, 2, func(c *ruby.Call) ruby.Value { return ifValid(c, "JSON::ParserError") })
	t.Static("dump", 1, 2, func(c *ruby.Call) ruby.Value {
		if options, _ := c.Arg(1).(*ruby.Hash); ruby.Truthy(options.Option("pretty")) {
			return c.Send(Constant(c.Interp, "JSON"), "pretty_generate", c.Args[0])
		}
		return c.Send(c.Args[0], "to_json")
	})
}

func loadJSON(c *ruby.Call) ruby.Value {
	text := c.Args[0]
	if c.Name == "load_file" {
		text = c.Send(Constant(c.Interp, "File"), "read", text)
	}
	given, _ := c.Arg(1).(*ruby.Hash)
	options := &ruby.Hash{}
	options.Set(ruby.Symbol("symbolize_names"), ruby.Bool(ruby.Truthy(given.Option("symbolize_keys")) || ruby.Truthy(given.Option("symbolize_names"))))
	return c.Send(Constant(c.Interp, "JSON"), "parse", text, options)
}

// ifValid serves NAME_if_valid. It calls NAME, and gives nil for a file that is missing or malformed.
func ifValid(c *ruby.Call, malformed string) (loaded ruby.Value) {
	raised := c.Rescue(func() { loaded = c.Forward(c.Self, strings.TrimSuffix(c.Name, "_if_valid"), 0) })
	if raised == nil {
		return loaded
	}
	for _, excused := range []string{malformed, "ArgumentError", "Errno::ENOENT"} {
		if c.IsA(raised, Constant(c.Interp, excused).(*ruby.Class)) {
			return nil
		}
	}
	return c.Throw(raised)
}

func defineYAML(t *ruby.Table) {
	t.Static("safe_load_file_if_valid", 1, 2, func(c *ruby.Call) ruby.Value { return ifValid(c, "Psych::Exception") })
	t.LazyConst("YamlLoadError", func(in *ruby.Interp) ruby.Value { return Constant(in, "Psych::Exception") })
	t.Static("safe_load safe_load_file", 1, 3, func(c *ruby.Call) ruby.Value {
		options := &ruby.Hash{}
		options.Set(ruby.Symbol("aliases"), ruby.True)
		options.Set(ruby.Symbol("permitted_classes"), c.Send(ruby.Kernel, "Array", c.Arg(1)))
		if v := c.SendNamed(Constant(c.Interp, "YAML"), c.Name, c.Args[0], options); v != nil {
			return v
		}
		return ruby.False
	})
}
