package exec

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
)

const notFound = 127 // the shell's code for a command that does not exist

// command is a line for the shell or, if list, a program and its arguments.
type command struct {
	words []string
	list  bool
}

func (c command) String() string {
	if c.list {
		return pcore.RubyInspect(pcore.Strings(c.words))
	}
	return c.words[0]
}

// program is the first word, which the posix provider wants to be a program.
func (c command) program() string {
	line := c.words[0]
	if c.list {
		return line
	}
	for _, quote := range []string{`"`, `'`} {
		if word, ok := quotedWord(line, quote); ok {
			return word
		}
	}
	word, _, _ := strings.Cut(line, " ")
	return word
}

func quotedWord(line, quote string) (string, bool) {
	rest, opened := strings.CutPrefix(line, quote)
	word, _, closed := strings.Cut(rest, quote)
	return word, opened && closed && word != ""
}

// argv leaves the shell out where a line has no use for it, as Ruby does. That
// shows: "echo -e x" runs the program, where "echo -e x >f" runs the builtin.
func (c command) argv() []string {
	if c.list {
		return c.words
	}
	const builtins = " ! . : alias bg break case cd command continue do done elif else esac eval exec exit export fc fg fi for getopts " +
		"hash if in jobs read readonly return set shift then times trap type ulimit umask unalias unset until wait while "
	line := c.words[0]
	words := strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || r == '\t' })
	if len(words) == 0 || strings.ContainsAny(line, "*?{}[]<>()~&|\\$;'`\"\n#") || strings.Contains(words[0], "=") || strings.Contains(builtins, " "+words[0]+" ") {
		return []string{"/bin/sh", "-c", line}
	}
	return words
}

// purpose tells a guard from the command that it guards.
type purpose bool

const (
	acting   purpose = false
	checking purpose = true
)

// run runs one command. Failing to become the user, or to start the program, is exit code 1, as in Puppet.
func (e *exec) run(ctx context.Context, h *host.Host, c command, purpose purpose) (host.Result, error) {
	command := host.Command{
		Env: e.variables(), Dir: e.cwd, User: e.user, Group: e.group, Umask: e.umask,
		Timeout: e.timeout, Combine: true, KeepLocale: true, Secret: e.secret, Check: purpose == checking,
	}
	if e.shell {
		command.Argv = append([]string{"/bin/sh", "-c"}, c.words...)
	} else if err := e.checkProgram(c.program()); err != nil {
		return host.Result{}, err
	} else {
		command.Argv = c.argv()
	}
	if info, err := os.Stat(e.cwd); e.cwd != "" && (err != nil || !info.IsDir()) {
		return host.Result{}, fmt.Errorf("Working directory %s does not exist!", e.cwd)
	}
	command.Program = command.Argv[0]
	if !strings.Contains(command.Program, "/") {
		command.Program = host.WhichIn(command.Program, searchPath(command.Env))
	}
	result, err := h.Run(ctx, command)
	if errors.Is(err, syscall.ENOEXEC) { // a script with no #! line
		command.Argv, command.Program = slices.Concat([]string{"/bin/sh", command.Program}, command.Argv[1:]), ""
		result, err = h.Run(ctx, command)
	}
	switch {
	case errors.Is(err, host.ErrTimeout):
		return result, e.withOutput(err, result)
	case err != nil:
		return host.Result{Code: 1, Stdout: "Error: Could not execute posix command: " + err.Error()}, nil
	case result.Code == notFound:
		return result, errors.New(e.shown(strings.TrimSpace(result.Stdout)))
	}
	return result, nil
}

// withOutput lets the report hold what a failed command printed, unless the manifest keeps that out of the log.
func (e *exec) withOutput(err error, result host.Result) error {
	if e.secret || e.logOutput == "false" {
		return err
	}
	return &host.OutputError{Err: err, Output: result.Stdout}
}

func (e *exec) checkProgram(program string) error {
	if !filepath.IsAbs(program) {
		if host.WhichIn(program, strings.Join(e.path, ":")) == "" {
			return fmt.Errorf("Could not find command '%s'", e.shown(program))
		}
		return nil
	}
	switch info, err := os.Stat(program); {
	case err != nil:
		return fmt.Errorf("Could not find command '%s'", e.shown(program))
	case info.IsDir():
		return fmt.Errorf("'%s' is a directory, not a file", e.shown(program))
	case host.WhichIn(program, "") == "":
		return fmt.Errorf("'%s' is not executable", e.shown(program))
	}
	return nil
}

func (e *exec) variables() []string {
	var settings []string
	if e.path != nil {
		settings = append(settings, "PATH="+strings.Join(e.path, ":"))
	}
	for _, setting := range e.environment {
		name, _, _ := strings.Cut(setting, "=")
		if strings.ContainsFunc(name, func(r rune) bool {
			return r != '_' && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z')
		}) {
			e.d.Logf(diag.Warning, "Cannot understand environment setting %q", e.shown(setting))
			continue
		}
		if slices.ContainsFunc(settings, func(earlier string) bool { return strings.HasPrefix(earlier, name+"=") }) {
			e.d.Logf(diag.Warning, "Overriding environment setting '%s'", name)
		}
		settings = append(settings, setting)
	}
	return settings
}

func searchPath(settings []string) string {
	for _, setting := range slices.Backward(settings) {
		if path, ok := strings.CutPrefix(setting, "PATH="); ok {
			return path
		}
	}
	return os.Getenv("PATH")
}
