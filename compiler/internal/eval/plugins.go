package eval

import (
	"strings"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/compiler/internal/loader"
	"example.com/pullet/compiler/internal/plugin"
	"example.com/pullet/internal/catalog"
	"example.com/pullet/internal/pcore"
)

// plugins is the Ruby side of a compile. One that runs no Ruby makes no interpreter.
type plugins struct{ runtime *plugin.Runtime }

func (c *Compile) ruby() *plugin.Runtime {
	if c.plugins.runtime == nil {
		c.plugins.runtime = plugin.New(c.top)
	}
	return c.plugins.runtime
}

func (c *Compile) rubyFunction(name string, place loader.Place) (call.Function, error) {
	return c.ruby().Function(name, place.Path)
}

func (c *Compile) rubyDataType(name string, place loader.Place) (pcore.Type, error) {
	return c.ruby().DataType(name, place.Path)
}

// rubyResourceType may be called again for a type that it has loaded.
func (c *Compile) rubyResourceType(name string, place loader.Place) (*catalog.Schema, error) {
	return c.ruby().ResourceType(name, place.Path)
}

// renderERB renders a template. Its name is as the manifest gave it; its path is empty if it is inline.
func (s *scope) renderERB(name, path, text string) (string, error) {
	return s.c.ruby().Template(s, name, path, text)
}

// Rebind implements call.Rebinder.
func (s *scope) Rebind(variable string, v pcore.Value) {
	class, name := splitVariable(variable)
	qualified := strings.Contains(variable, "::")
	if qualified && class == "" {
		s = s.c.top
	} else if qualified {
		s = s.c.scopes[class]
	}
	for ; s != nil; s = s.next {
		for l := s.locals; l != nil && !qualified; l = l.outer {
			if slot := l.find(name); slot != nil {
				*slot = v
				return
			}
		}
		if slot := s.vars.find(name); slot != nil {
			*slot = v
			return
		}
	}
}
