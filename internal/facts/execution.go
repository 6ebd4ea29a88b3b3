package facts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/ruby/lib"
	"example.com/pullet/internal/sys/proc"
)

// The ways in which a fact's code runs commands.
var (
	executionModule  = &ruby.Class{Name: "Facter::Core::Execution", IsModule: true}
	executionFailure = &ruby.Class{Name: "Facter::Core::Execution::ExecutionFailure", Super: ruby.StandardError}
	open3Module      = &ruby.Class{Name: "Open3", IsModule: true}
)

func init() {
	executionModule.Define(defineExecution)
	open3Module.Define(defineOpen3)
}

// environ is the environment with what Ruby code has changed in it.
func (s *Set) environ(in *ruby.Interp) []string {
	env := slices.Clone(s.options.Environ)
	for _, variable := range lib.Environ(in) {
		if name, value, _ := strings.Cut(variable, "="); os.Getenv(name) != value {
			env = append(env, variable)
		}
	}
	return append(env, s.scripts.environ...)
}

func (s *Set) which(in *ruby.Interp, name string) string {
	return which("", lookupEnv(s.environ(in), "PATH"), name)
}

// shell returns the way to run a command line: directly if it is plain words, as Ruby does.
func shell(command string) []string {
	if words := strings.Fields(command); len(words) > 0 && words[0][0] == '/' && !strings.ContainsAny(command, "*?{}[]<>()~&|\\$;'`\"\n#") {
		return words
	}
	return []string{"/bin/sh", "-c", command}
}

// run runs a program and sets $?.
func (s *Set) run(in *ruby.Interp, argv, env []string, limit time.Duration) (proc.Result, error) {
	command := proc.Command{Argv: argv, Dir: lib.WorkDir(in), Env: append(s.environ(in), env...), Timeout: cmp.Or(limit, commandTimeout)}
	out, err := proc.Run(in.Context, command)
	if errors.Is(err, syscall.ENOEXEC) {
		command.Argv = append([]string{"/bin/sh"}, argv...)
		out, err = proc.Run(in.Context, command)
	}
	if in.Context.Err() != nil {
		in.Abort(context.Cause(in.Context))
	}
	if lib.SetStatus(in, out.Code); err != nil {
		lib.SetStatus(in, 127)
	}
	return out, err
}

// spawn is run for the calls that raise when a program cannot start.
func (s *Set) spawn(in *ruby.Interp, argv, env []string) proc.Result {
	out, err := s.run(in, argv, env, 0)
	if err != nil {
		in.RaiseError(ruby.SystemCallError, err)
	}
	return out
}

// execute is Facter's way to run a command: found on the PATH first, in the C locale, with its output stripped.
func (s *Set) execute(in *ruby.Interp, command string, expand bool, limit time.Duration) (string, error) {
	name, rest, _ := strings.Cut(strings.TrimLeft(command, " "), " ")
	if quote := command[:min(1, len(command))]; quote == `"` || quote == "'" {
		name, rest, _ = strings.Cut(command[1:], quote)
	}
	line := command
	if program := s.which(in, name); program != "" {
		if strings.Trim(program, wordCharacters+"/.-") != "" {
			program = "'" + strings.ReplaceAll(program, "'", `'\''`) + "'"
		}
		line = program + " " + rest
	} else if expand {
		return "", fmt.Errorf("Could not execute '%s': command not found", command)
	}
	out, err := s.run(in, shell(line), []string{"LC_ALL=C", "LANG=C"}, limit)
	if err != nil {
		return "", fmt.Errorf("Failed while executing '%s': %w", command, err)
	}
	return strings.Trim(string(out.Stdout), " \t\n\v\f\r\x00"), nil
}

func whichProgram(c *ruby.Call) ruby.Value {
	return toRuby(text(setOf(c.Interp).which(c.Interp, c.Text(0))))
}

func defineExecution(t *ruby.Table) {
	t.Nest(executionFailure)
	t.Function("which", 1, 1, whichProgram)
	t.Static("exec", 1, 1, func(c *ruby.Call) ruby.Value {
		if out, err := setOf(c.Interp).execute(c.Interp, c.Text(0), true, 0); err == nil {
			return ruby.Str(out)
		}
		return nil
	})
	t.Function("execute", 1, 2, func(c *ruby.Call) ruby.Value {
		options := cmp.Or(c.Options(), ruby.NewHash(0))
		limit := seconds(c.Interp, cmp.Or(options.Option("timeout"), options.Option("time_limit"), options.Option("limit")))
		out, err := setOf(c.Interp).execute(c.Interp, c.Text(0), options.Option("expand") != ruby.False, limit)
		if err == nil {
			return ruby.Str(out)
		}
		if fallback, given := options.Get(ruby.Symbol("on_fail")); given && fallback != ruby.Symbol("raise") {
			return fallback
		}
		return c.RaiseError(executionFailure, err)
	})
	t.Function("with_env", 1, 1, func(c *ruby.Call) ruby.Value {
		state := &setOf(c.Interp).scripts
		outer := state.environ
		defer func() { state.environ = outer }()
		state.environ = slices.Concat(outer, variables(c.Interp, c.ToHash(c.Args[0])))
		return c.Yield()
	})
}

func variables(in *ruby.Interp, hash *ruby.Hash) []string {
	var env []string
	for name, value := range hash.All() {
		env = append(env, in.ToS(name)+"="+in.ToS(value))
	}
	return env
}

// commandOf reads the arguments that system and Open3 take: an optional environment, then a command line or its words.
func commandOf(c *ruby.Call) (argv, env []string) {
	if hash, ok := c.Args[0].(*ruby.Hash); ok {
		env, c.Args = variables(c.Interp, hash), c.Args[1:]
	}
	if options := c.Options(); options != nil {
		for name := range options.All() {
			if c.Name != "system" || name != ruby.Symbol("out") && name != ruby.Symbol("err") {
				c.Refuse("the option %s of %s", c.Inspect(name), c.Name)
			}
		}
	}
	if len(c.Args) <= 1 {
		return shell(c.Text(0)), env
	}
	for i := range c.Args {
		argv = append(argv, c.Text(i))
	}
	return argv, env
}

func system(c *ruby.Call) ruby.Value {
	argv, env := commandOf(c)
	out, err := setOf(c.Interp).run(c.Interp, argv, env, 0)
	if err != nil {
		return nil
	}
	return ruby.Bool(out.Code == 0)
}

func defineOpen3(t *ruby.Table) {
	t.Function("capture2 capture2e capture3", 1, ruby.Many, func(c *ruby.Call) ruby.Value {
		argv, env := commandOf(c)
		if c.Name == "capture2e" {
			argv = append([]string{"/bin/sh", "-c", `exec "$@" 2>&1`, "sh"}, argv...)
		}
		out := setOf(c.Interp).spawn(c.Interp, argv, env)
		results := []ruby.Value{ruby.Str(string(out.Stdout))}
		if c.Name == "capture3" {
			results = append(results, ruby.Str(string(out.Stderr)))
		}
		return ruby.NewArray(append(results, c.Global("$?"))...)
	})
}
