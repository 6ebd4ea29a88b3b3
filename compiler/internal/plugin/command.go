package plugin

import (
	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/ruby/lib"
)

var open3Module = module("Open3")

func init() { open3Module.Define(defineOpen3) }

// capture runs a command, by the shell if it is one word, and sets $?.
func (rt *Runtime) capture(words []string, merge bool) (stdout, stderr string) {
	if len(words) == 1 {
		words = lib.ShellWords(words[0])
	}
	result, err := lib.Run(rt.in, lib.Command{Argv: words, Combine: merge})
	lib.RaiseErrno(rt.in, err, " - "+words[0])
	return result.Stdout, result.Stderr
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
