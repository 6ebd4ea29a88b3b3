package rubypuppet

import (
	"fmt"
	"strings"

	"example.com/pullet/internal/ruby"
)

// Puppet's exceptions that Go code raises or looks for.
var (
	Error         = class("Puppet::Error", ruby.RuntimeError)
	ParseError    = placed("Puppet::ParseError")
	DevError      = placed("Puppet::DevError")
	ResourceError = placed("Puppet::ResourceError")
)

var (
	// placedModule is for an error whose message ends with a file and a line.
	placedModule     = module("Puppet::ExternalFileError")
	executionFailure = class("Puppet::ExecutionFailure", Error)
	missingCommand   = class("Puppet::MissingCommand", Error)
	issueError       = class("Puppet::ParseErrorWithIssue", ParseError)
	preformatted     = class("Puppet::PreformattedError", issueError)
)

func placed(name string) *ruby.Class {
	return &ruby.Class{Name: name, Super: Error, Includes: []*ruby.Class{placedModule}}
}

func init() {
	Error.Define(defineError)
	placedModule.Define(definePlaced)
	for _, c := range errorClasses() {
		c.Define(closed)
	}
}

func defineErrors(t *ruby.Table) { t.Nest(append(errorClasses(), Error, placedModule)...) }

func errorClasses() []*ruby.Class {
	return []*ruby.Class{ParseError, DevError, ResourceError, executionFailure, missingCommand, issueError, preformatted}
}

// accessors defines a reader and a writer for each instance variable.
func accessors(t *ruby.Table, names ...string) {
	for _, name := range names {
		t.Def(name, 0, 0, func(c *ruby.Call) ruby.Value {
			v, _ := c.Ivar(c.Self, "@"+name)
			return v
		})
		t.Def(name+"=", 1, 1, func(c *ruby.Call) ruby.Value {
			c.SetIvar(c.Self, "@"+name, c.Args[0])
			return c.Args[0]
		})
	}
}

func defineError(t *ruby.Table) {
	closed(t)
	accessors(t, "original")
	t.Private("initialize", 0, 2, func(c *ruby.Call) ruby.Value {
		c.Self.(*ruby.Exception).Message = c.Arg(0)
		c.SetIvar(c.Self, "@original", c.Arg(1))
		return nil
	})
}

func definePlaced(t *ruby.Table) {
	t.Complete("puppetstack")
	accessors(t, "file", "line", "pos")
	t.Private("initialize", 0, 7, func(c *ruby.Call) ruby.Value {
		c.Self.(*ruby.Exception).Message = c.Arg(0)
		for i, name := range [...]string{"@file", "@line", "@pos", "@original"} {
			v := c.Arg(i + 1)
			if _, isCause := v.(*ruby.Exception); isCause {
				name = "@original" // callers leave out what lies between
			}
			if v != nil {
				c.SetIvar(c.Self, name, v)
			}
		}
		return nil
	})
	t.Def("to_s", 0, 0, func(c *ruby.Call) ruby.Value {
		message := ruby.ClassOf(c.Self).Name
		if given := c.Self.(*ruby.Exception).Message; given != nil {
			message = c.ToS(given)
		}
		return ruby.Str(message + placeOf(c.Interp, c.Self))
	})
}

// placeOf gives " (file: F, line: N)", or as much of it as an error knows.
func placeOf(in *ruby.Interp, e ruby.Value) string {
	var parts []string
	for _, field := range [...][2]string{{"@file", "file"}, {"@line", "line"}, {"@pos", "column"}} {
		if v, _ := in.Ivar(e, field[0]); in.ToS(v) != "" {
			parts = append(parts, fmt.Sprintf("%s: %s", field[1], in.ToS(v)))
		}
	}
	if parts == nil {
		return ""
	}
	return " (" + strings.Join(parts, ", ") + ")"
}

// closed says that a class has no more methods or constants than it defines.
func closed(t *ruby.Table) {
	t.Complete("")
	t.Namespace("", "")
}
