package compiler

import (
	"slices"

	"strings"

	"example.com/pullet/compiler/internal/loader"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/syntax"
)

// Node is one name or pattern of a node definition. The default node has the Name "default".
type Node struct {
	Name    string
	Pattern string // the source of a regular expression; Name is then empty
	At      diag.Pos
}

// Nodes lists the node definitions of the main manifest, in the order in which they are tried.
func (e *Environment) Nodes() ([]Node, error) {
	units, err := e.files.Main()
	if err != nil {
		return nil, err
	}
	var nodes []Node
	for _, unit := range units {
		for _, definition := range unit.Definitions {
			def, ok := definition.(*syntax.NodeDef)
			if !ok {
				continue
			}
			for _, host := range def.Hosts {
				node := Node{Name: "default", At: def.In(unit.Src)}
				switch host := host.(type) {
				case *syntax.String:
					node.Name = strings.ToLower(host.Value)
				case *syntax.Regexp:
					node.Name, node.Pattern = "", host.Source
				}
				nodes = append(nodes, node)
			}
		}
	}
	return nodes, nil
}

// MainManifest gives the file or folder of the main manifest, and whether that holds any code that runs by itself.
func (e *Environment) MainManifest() (path string, holdsCode bool) {
	units, err := e.files.Main()
	runs := func(n syntax.Node) bool {
		switch n.(type) {
		case *syntax.Class, *syntax.Define:
			return false
		}
		return true
	}
	hasCode := func(u *loader.Unit) bool { return slices.ContainsFunc(slices.Concat(u.Body, u.Definitions), runs) }
	return e.files.Manifest, err != nil || slices.ContainsFunc(units, hasCode)
}

// TopVariables lists the variables that the main manifest may set, at its top or in a node definition.
func (e *Environment) TopVariables() (names []string) {
	var visit func(syntax.Node)
	visit = func(node syntax.Node) {
		if assignment, ok := node.(*syntax.Assignment); ok {
			if variable, isPlain := assignment.Target.(*syntax.Variable); isPlain {
				names = append(names, variable.Name)
			}
		}
		syntax.Children(node, visit)
	}
	units, _ := e.files.Main() // a manifest that does not parse fails each compile
	for _, unit := range units {
		for _, node := range slices.Concat(unit.Body, unit.Definitions) {
			visit(node)
		}
	}
	return names
}

// Signature is what a class or a defined type takes.
type Signature struct {
	Class      bool
	Parameters []string
}

// Signature finds a class or a defined type without evaluating anything. A file that does not parse defines nothing.
func (e *Environment) Signature(name string) (Signature, bool) {
	if !syntax.IsClassName(name) {
		return Signature{}, false
	}
	main, _ := e.files.Main()
	var definitions []syntax.Node
	for _, unit := range main {
		definitions = append(definitions, unit.Definitions...)
	}
	for _, step := range e.files.Autoload(name) {
		for _, place := range step {
			if unit, err := e.files.Parse(place); err == nil {
				definitions = append(definitions, unit.Definitions...)
			}
		}
	}
	for _, definition := range definitions {
		var found *syntax.Definition
		var s Signature
		switch d := definition.(type) {
		case *syntax.Class:
			found, s.Class = &d.Definition, true
		case *syntax.Define:
			found = &d.Definition
		}
		if found != nil && strings.TrimPrefix(found.Name, "::") == name {
			for _, p := range found.Params {
				s.Parameters = append(s.Parameters, p.Name)
			}
			return s, true
		}
	}
	return Signature{}, false
}
