package plugin

import (
	"strconv"
	"strings"
	"syscall"

	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/ruby/lib"
)

var open3Module = module("Open3")

func init() { open3Module.Define(defineOpen3) }

// framing runs its arguments and prints their output, a NUL, their errors, a NUL and their exit
// status, since the host gives back only the output of a command that succeeds.
const framing = `exec 3>&1; errors=$("$@" 2>&1 >&3 3>&-; code=$?; printf .; exit $code); printf '\0%s\0%d' "${errors%.}" $?`

// capture runs a command, by the shell if it is one word, and sets $?.
func (rt *Runtime) capture(words []string, merge bool) (stdout, stderr string) {
	if rt.in.Backtick == nil {
		rt.in.Refuse("running a command")
	}
	program, _, _ := strings.Cut(words[0], " ")
	direct := len(words) > 1 || !strings.ContainsAny(words[0], "*?{}[]<>()~&|\\$;'`\"\n#=")
	if len(words) == 1 {
		words = []string{"/bin/sh", "-c", words[0]}
	}
	if merge {
		words = append([]string{"/bin/sh", "-c", `exec "$@" 2>&1`, "sh"}, words...)
	}
	output, err := rt.world.Host.Run(append([]string{"/bin/sh", "-c", framing, "sh"}, words...))
	if err != nil {
		rt.in.Abort(err)
	}
	rest, status := cutLast(string(output))
	stdout, stderr = cutLast(rest)
	code, err := strconv.Atoi(status)
	if err != nil {
		rt.in.Abort(err)
	}
	// Ruby starts a simple command without a shell, and so knows when there is no such program.
	if rt.in.SetStatus(code); code == 127 && direct {
		lib.RaiseErrno(rt.in, syscall.ENOENT, " - "+program)
	}
	return stdout, stderr
}

func cutLast(text string) (before, after string) {
	i := strings.LastIndexByte(text, 0)
	return text[:max(i, 0)], text[i+1:]
}

func (rt *Runtime) backtick(command string) ruby.Value {
	stdout, _ := rt.capture([]string{command}, false)
	return ruby.Str(stdout)
}

func defineOpen3(t *ruby.Table) {
	t.Function("capture2 capture2e capture3", 1, ruby.Many, func(c *ruby.Call) ruby.Value {
		words := make([]string, len(c.Args))
		for i, arg := range c.Args {
			if _, ok := arg.(*ruby.String); !ok {
				c.Refuse("Open3.%s with an environment or options", c.Name)
			}
			words[i] = c.Text(i)
		}
		stdout, stderr := runtimeOf(c).capture(words, c.Name == "capture2e")
		if c.Name == "capture3" {
			return ruby.NewArray(ruby.Str(stdout), ruby.Str(stderr), c.Global("$?"))
		}
		return ruby.NewArray(ruby.Str(stdout), c.Global("$?"))
	})
}
