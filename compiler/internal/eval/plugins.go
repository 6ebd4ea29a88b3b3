package eval

import (
	"fmt"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/compiler/internal/loader"
	"example.com/pullet/internal/catalog"
	"example.com/pullet/internal/pcore"
)

// plugins is the Ruby side of a compile.
type plugins struct{}

func noRuby(path string) error { return fmt.Errorf("%s needs Ruby, which this build cannot run", path) }

func (c *Compile) rubyFunction(name string, place loader.Place) (call.Function, error) {
	return nil, noRuby(place.Path)
}

func (c *Compile) rubyDataType(name string, place loader.Place) (pcore.Type, error) {
	return nil, noRuby(place.Path)
}

// rubyResourceType may be called again for a type that it has loaded.
func (c *Compile) rubyResourceType(name string, place loader.Place) (*catalog.Schema, error) {
	return nil, noRuby(place.Path)
}

// renderERB renders a template. Its name is as the manifest gave it; its path is empty if it is inline.
func (s *scope) renderERB(name, path, text string) (string, error) {
	return "", noRuby(name)
}
