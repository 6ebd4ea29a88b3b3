package rubypuppet

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/settings"
	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/ruby/lib"
	"example.com/pullet/internal/rubypuppet/rubybridge"
)

// The part of Facter that reads. Only the interpreter of custom facts can also define them.
var (
	Facter = module("Facter")
	// FactClass is the class of Facter.fact(name). The Data of an instance is that name.
	FactClass       = class("Facter::Util::Fact", ruby.ObjectClass)
	ResolutionClass = class("Facter::Util::Resolution", ruby.ObjectClass)
)

var (
	facterCore      = module("Facter::Core")
	facterUtil      = module("Facter::Util")
	facterExecution = module("Facter::Core::Execution")
	facterFiles     = class("Facter::Util::FileHelper", ruby.ObjectClass)
	facterFailure   = class("Facter::Core::Execution::ExecutionFailure", ruby.StandardError)
)

// factTimeout is how long Facter lets a command run.
const factTimeout = 300 * time.Second

func init() {
	Facter.Define(defineFacter)
	facterCore.Define(func(t *ruby.Table) {
		t.Namespace("Aggregate DirectedGraph Resolvable Suitable", "")
		t.Nest(facterExecution)
	})
	facterUtil.Define(func(t *ruby.Table) {
		t.Namespace("ApiDebugger Facts Linux Resolvers", "")
		t.Nest(FactClass, ResolutionClass, facterFiles)
	})
	facterFiles.Define(defineFileHelper)
	facterExecution.Define(defineFacterExecution)
	ResolutionClass.Define(defineFacterExecution)
	FactClass.Define(func(t *ruby.Table) {
		t.Def("name", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Str(dataOf[string](c)) })
		t.Def("value", 0, 0, func(c *ruby.Call) ruby.Value { return FactValue(c.Interp, dataOf[string](c)) })
		t.Def("flush", 0, 0, always(nil)) // a fact is read once a run
	})
}

// FactValue is Facter.value.
func FactValue(in *ruby.Interp, query string) ruby.Value {
	read := stateOf(in).Facts
	if read == nil {
		return nil
	}
	v, err := read(query)
	if err != nil {
		in.Abort(err)
	}
	if v == nil {
		v = pcore.Undef
	}
	return rubybridge.ToRuby(in, v)
}

func defineFacter(t *ruby.Table) {
	t.Namespace("Config Framework Log Options Resolvers Utils",
		"add core_value debugging define_fact each list load_external on_message puppet_facts resolve search search_external "+
			"search_external_path search_path to_hash to_user_output trace values")
	t.Nest(facterCore, facterUtil)
	version := func(*ruby.Call) ruby.Value { return ruby.Str(settings.FacterVersion) }
	t.LazyConst("VERSION", func(*ruby.Interp) ruby.Value { return version(nil) })
	t.Static("version", 0, 0, version)
	t.Static("debug debugonce", 1, 1, logAt(diag.Debug))
	t.Static("warn warnonce", 1, 1, logAt(diag.Warning))
	t.Static("log_exception", 1, 2, logAt(diag.Err))
	t.Static("debugging? trace?", 0, 0, always(ruby.False))
	t.Static("loadfacts clear clear_messages flush reset", 0, 0, always(nil)) // a fact is read when it is needed, and once a run
	t.Static("value", 1, 1, func(c *ruby.Call) ruby.Value { return FactValue(c.Interp, c.ToS(c.Args[0])) })
	t.Static("fact []", 1, 1, func(c *ruby.Call) ruby.Value {
		name := strings.ToLower(c.ToS(c.Args[0]))
		if FactValue(c.Interp, name) == nil {
			return nil
		}
		return ruby.NewObject(FactClass, name)
	})
}

// defineFileHelper gives a default for a file that cannot be read.
func defineFileHelper(t *ruby.Table) {
	t.Static("safe_read safe_readlines", 1, 2, func(c *ruby.Call) ruby.Value {
		file, method := Constant(c.Interp, "File"), strings.TrimPrefix(c.Name, "safe_")
		switch {
		case ruby.Truthy(c.Send(file, "readable?", c.Args[0])):
			return c.Send(file, method, c.Args[0])
		case len(c.Args) > 1:
			return c.Args[1]
		case method == "read":
			return ruby.Str("")
		}
		return &ruby.Array{}
	})
}

func logAt(level diag.Level) ruby.Native {
	return func(c *ruby.Call) ruby.Value {
		stateOf(c.Interp).Log.Emit(diag.Entry{Level: level, Source: "Facter", Message: c.ToS(c.Args[len(c.Args)-1])})
		return nil
	}
}

// Seconds reads a Ruby number, or nil, as a duration.
func Seconds(in *ruby.Interp, v ruby.Value) time.Duration {
	f, _ := in.Send(v, "to_f").(ruby.Float)
	return time.Duration(min(float64(f), 1e9) * float64(time.Second))
}

// RunForFact is Facter's way to run a command: found on the PATH first, in the C locale, with its output stripped.
func RunForFact(in *ruby.Interp, command string) (string, error) {
	return runForFact(in, command, true, 0)
}

func runForFact(in *ruby.Interp, command string, mustExist bool, limit time.Duration) (string, error) {
	name, rest, _ := strings.Cut(strings.TrimLeft(command, " "), " ")
	if quote := command[:min(1, len(command))]; quote == `"` || quote == "'" {
		name, rest, _ = strings.Cut(command[1:], quote)
	}
	line := command
	if program := lib.Which(in, name); program != "" {
		line = in.ToS(in.Send(Constant(in, "Shellwords"), "escape", ruby.Str(program))) + " " + rest
	} else if mustExist {
		return "", fmt.Errorf("Could not execute '%s': command not found", command)
	}
	limit = cmp.Or(limit, factTimeout)
	output, err := runUnlessKnown(in, line, limit)
	if errors.Is(err, lib.ErrTimeout) {
		err = fmt.Errorf("timed out after %s", limit)
	}
	if err != nil {
		return "", fmt.Errorf("Failed while executing '%s': %w", command, err)
	}
	return strings.Trim(output, " \t\n\v\f\r\x00"), nil
}

// runUnlessKnown gives a command line's standard output, and sets $?.
func runUnlessKnown(in *ruby.Interp, line string, limit time.Duration) (output string, err error) {
	run := func() (string, bool) {
		var result lib.Result
		result, err = lib.Run(in, lib.Command{Argv: lib.ShellWords(line), Env: cLocale(), Timeout: limit})
		return result.Stdout, err == nil && result.Code == 0
	}
	apt := stateOf(in).Apt
	if apt == nil {
		output, _ = run()
		return output, err
	}
	lib.SetStatus(in, 0) // that of an answer which is known
	output = apt.Ask(line, lib.Environ(in), run)
	return output, err
}

func defineFacterExecution(t *ruby.Table) {
	t.Nest(facterFailure)
	t.Function("which", 1, 1, which)
	t.Function("with_env", 1, 1, withEnvironment)
	t.Static("exec", 1, 1, func(c *ruby.Call) ruby.Value {
		if out, err := RunForFact(c.Interp, c.Text(0)); err == nil {
			return ruby.Str(out)
		}
		return nil
	})
	t.Function("execute", 1, 2, func(c *ruby.Call) ruby.Value {
		options := cmp.Or(c.Options(), ruby.NewHash(0))
		limit := Seconds(c.Interp, cmp.Or(options.Option("timeout"), options.Option("time_limit"), options.Option("limit")))
		out, err := runForFact(c.Interp, c.Text(0), options.Option("expand") != ruby.False, limit)
		if err == nil {
			return ruby.Str(out)
		}
		if fallback, given := options.Get(ruby.Symbol("on_fail")); given && fallback != ruby.Symbol("raise") {
			return fallback
		}
		return c.RaiseError(facterFailure, err)
	})
}
