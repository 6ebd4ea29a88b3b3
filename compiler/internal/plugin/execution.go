package plugin

import (
	"strings"

	"example.com/pullet/internal/ruby"
)

var (
	executionModule = module("Puppet::Util::Execution")
	extensionModule = module("PuppetX")
)

func init() {
	utilModule.Define(nesting(executionModule))
	executionModule.Define(func(t *ruby.Table) { t.Static("execute", 1, 1, execute) })
	ruby.Export(extensionModule)
	ruby.Provide("puppet_x")
}

// execute runs a command, by the shell if it is one String. As in Puppet when no options are given, the result
// holds both of its streams and a failure raises.
func execute(c *ruby.Call) ruby.Value {
	host := runtimeOf(c).world.Host
	if host == nil {
		c.Refuse("running a command")
	}
	words := []string{"/bin/sh", "-c", c.ToS(c.Args[0])}
	shown := words[2]
	if list, ok := c.Args[0].(*ruby.Array); ok {
		words = nil
		for _, word := range c.ToAry(c.Send(list, "flatten")).Items {
			words = append(words, c.ToS(word))
		}
		shown = strings.Join(words, " ")
	}
	output, err := host.Run(append([]string{"/bin/sh", "-c", `exec "$@" 2>&1`, "sh"}, words...))
	if err != nil {
		_, outcome, exited := strings.Cut(err.Error(), "' returned ")
		if !exited {
			c.Abort(err)
		}
		c.Raise(executionFailure, "Execution of '%s' returned %s", shown, strings.TrimSpace(outcome))
	}
	return ruby.Str(string(output))
}
