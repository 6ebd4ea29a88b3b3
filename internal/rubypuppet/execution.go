package rubypuppet

import (
	"errors"
	"strings"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/mask"
	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/ruby/lib"
)

var (
	executionModule = module("Puppet::Util::Execution")
	outputClass     = class("Puppet::Util::Execution::ProcessOutput", ruby.StringClass)
)

// localeVariables make a command speak another language.
const localeVariables = "LANG LC_ALL LC_MESSAGES LANGUAGE LC_COLLATE LC_CTYPE LC_MONETARY LC_NUMERIC LC_TIME"

// cLocale gives the variables under which a command's output can be parsed.
func cLocale() []string { return []string{"LANG=C", "LC_ALL=C"} }

func init() {
	executionModule.Define(func(t *ruby.Table) {
		closed(t)
		t.Nest(outputClass)
		t.Static("execute util_execute", 1, 2, execute)
		t.Static("execpipe", 1, 2, executePipe)
	})
	outputClass.Define(func(t *ruby.Table) {
		closed(t)
		accessors(t, "exitstatus")
		t.Static("new", 2, 2, func(c *ruby.Call) ruby.Value { return processOutput(c.Interp, c.Text(0), c.Args[1]) })
	})
}

func processOutput(in *ruby.Interp, text string, status ruby.Value) ruby.Value {
	output := ruby.Str(text)
	output.SetClass(outputClass)
	in.SetIvar(output, "@exitstatus", status)
	return output
}

// commandWords reads a command line, or an Array of words, and also gives it as logs show it.
func commandWords(in *ruby.Interp, command ruby.Value) (argv []string, shown string) {
	for _, word := range in.ToAry(in.Send(ruby.NewArray(command), "flatten")).Items {
		argv = append(argv, in.ToS(word))
	}
	shown = strings.Join(argv, " ")
	if len(argv) <= 1 {
		argv = lib.ShellWords(shown)
	}
	return argv, shown
}

// execute runs a command as Puppet does. Only where no options at all are given does a failure raise, and
// the result hold both streams, without being asked to.
func execute(c *ruby.Call) ruby.Value {
	bare := len(c.Args) == 1
	options := ruby.NewHash(0)
	if !bare {
		options = c.ToHash(c.Args[1])
	}
	flag := func(name string) bool { return ruby.Truthy(options.Option(name)) }
	command, shown := commandFor(c.Interp, c.Args[0], options)
	if flag("sensitive") {
		shown = mask.Redacted
	}
	command.Combine = bare || flag("combine")
	stateOf(c.Interp).Log.Printf(diag.Debug, "Executing: '%s'", shown)
	result, err := lib.Run(c.Interp, command)
	switch {
	case errors.Is(err, lib.ErrTimeout):
		c.Raise(executionFailure, "Execution of '%s' took more than %s, and was killed", shown, c.WaitLimit())
	case err != nil:
		// In Puppet it is the forked child that finds this out, and says so on its way out.
		result = lib.Result{Code: 1, Stdout: "Error: Could not execute posix command: " + startFailure(c.Interp, err, command) + "\n"}
		lib.SetStatus(c.Interp, result.Code)
		if !command.Combine {
			result.Stdout = ""
		}
	}
	if flag("squelch") {
		result.Stdout = ""
	}
	var status ruby.Value
	if result.Code >= 0 {
		status = ruby.Int(result.Code)
	}
	if result.Code != 0 && (bare || flag("failonfail")) {
		c.Raise(executionFailure, "Execution of '%s' returned %s: %s", shown, c.ToS(status), strings.TrimSpace(result.Stdout))
	}
	return processOutput(c.Interp, result.Stdout, status)
}

// startFailure words an error as Ruby's Errno does.
func startFailure(in *ruby.Interp, err error, command lib.Command) string {
	raised := in.Rescue(func() { lib.RaiseErrno(in, err, " - "+command.Argv[0]) })
	return in.ToS(in.Send(raised, "message"))
}

func commandFor(in *ruby.Interp, words ruby.Value, options *ruby.Hash) (command lib.Command, shown string) {
	command.Argv, shown = commandWords(in, words)
	command.User, command.Group = in.ToS(options.Option("uid")), in.ToS(options.Option("gid"))
	command.Dir = in.ToS(options.Option("cwd"))
	file := Constant(in, "File")
	if command.Dir != "" && !ruby.Truthy(in.Send(file, "directory?", ruby.Str(command.Dir))) {
		in.Raise(ruby.ArgumentError, "Working directory %s does not exist!", command.Dir)
	}
	if input := options.Option("stdinfile"); input != nil {
		command.Stdin = in.ToS(in.Send(file, "binread", input))
	}
	command.Unset = []string{"HOME", "USER", "LOGNAME"}
	if override, given := options.Get(ruby.Symbol("override_locale")); !given || ruby.Truthy(override) {
		command.Unset = append(command.Unset, strings.Fields(localeVariables)...)
		command.Env = cLocale()
	}
	variables, _ := options.Option("custom_environment").(*ruby.Hash)
	if variables == nil {
		return command, shown
	}
	for name, v := range variables.All() {
		if v == nil {
			command.Unset = append(command.Unset, in.ToS(name))
		} else {
			command.Env = append(command.Env, in.ToS(name)+"="+in.ToS(v))
		}
	}
	return command, shown
}

// executePipe yields what a command line printed, as something to read lines from. The command has ended by then.
func executePipe(c *ruby.Call) ruby.Value {
	_, line := commandWords(c.Interp, c.Args[0])
	stateOf(c.Interp).Log.Printf(diag.Debug, "Executing: '%s'", line)
	result, err := lib.Run(c.Interp, lib.Command{Argv: []string{"/bin/sh", "-c", line + " 2>&1"}, Env: cLocale()})
	if err != nil {
		c.RaiseError(executionFailure, err)
	}
	made := c.Yield(c.Send(Constant(c.Interp, "StringIO"), "new", ruby.Str(result.Stdout)))
	mayFail := len(c.Args) > 1 && !ruby.Truthy(c.Args[1])
	lib.SetStatus(c.Interp, result.Code) // the block may have run other commands
	if result.Code != 0 && !mayFail {
		c.Raise(executionFailure, "%s", c.ToS(made))
	}
	return made
}
