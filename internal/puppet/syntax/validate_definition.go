package syntax

import (
	"fmt"
	"strings"
)

func (v *validator) definition(n Node, where place) {
	topOnly := is[*Function](n) || is[*TypeAlias](n) || is[*TypeMapping](n)
	switch {
	case topOnly && (where == inClass || where == inBlock):
		v.fail(n.At(), "%s may only appear at toplevel", upperLabel(n))
	case where > inClass:
		v.fail(n.At(), "Classes, definitions, and nodes may only appear at toplevel or inside other classes")
	}
	switch n := n.(type) {
	case *Class:
		v.container(n, &n.Definition, inClass)
	case *Define:
		v.container(n, &n.Definition, inBlock)
	case *Function:
		v.definitionName(n, n.Name, isLower)
		v.parameters(n.Params, "")
		v.statements(n.Body, inBlock)
	case *NodeDef:
		for _, host := range n.Hosts {
			v.hostname(host, n)
		}
		v.endsWithEffect(n, n.Body)
		v.statements(n.Body, inBlock)
	case *TypeAlias:
		v.definitionName(n, n.Name, isUpper)
		if is[*Array](n.Value) {
			v.unacceptable(n.Value, "a type reference", n)
		}
		v.nested(n.Value)
	case *TypeMapping:
		v.typeMapping(n)
	}
}

// typeMapping wants a class on one side and a type on the other, or a pattern and its replacement on both.
func (v *validator) typeMapping(n *TypeMapping) {
	if n.Runtime == nil || n.Runtime.X.(*TypeName).Name != "Runtime" {
		v.fail(n.Pos, "Expressions of type %s are not supported in this version of Puppet", aLabel(n))
		return
	}
	byPattern := len(n.Runtime.Keys) == 2 && isReplacement(n.Runtime.Keys[1])
	switch {
	case byPattern && !isReplacement(n.Value):
		v.fail(n.Pos, "Illegal type mapping. Expected a Tuple[Regexp,String] on the left side, got %s", upperLabel(n))
	case !byPattern && !is[*TypeName](n.Value) && !is[*Access](n.Value):
		v.fail(n.Pos, "Illegal type mapping. Expected a Type on the left side, got %s", upperLabel(n))
	}
}

func isReplacement(n Node) bool {
	pair, ok := n.(*Array)
	return ok && len(pair.Items) == 2 && is[*Regexp](pair.Items[0]) && is[*String](pair.Items[1])
}

// container checks a class or a defined type.
func (v *validator) container(n Node, d *Definition, body place) {
	v.definitionName(n, d.Name, isLower)
	v.parameters(d.Params, aLabel(n))
	for _, p := range d.Params {
		if p.Name == "name" || p.Name == "title" {
			v.fail(p.Pos, "The parameter $%s redefines a built in parameter in the %s", p.Name, Label(n))
		}
	}
	v.endsWithEffect(n, d.Body)
	v.statements(d.Body, body)
}

func (v *validator) definitionName(n Node, name string, initial func(byte) bool) {
	if !isQualified(name, initial) {
		v.fail(n.At(), "Unacceptable name. The name '%s' is unacceptable as the name of %s", name, aLabel(n))
	}
	switch name {
	case "type", "any", "unit", "scalar", "boolean", "numeric", "integer", "float", "collection", "array", "hash",
		"tuple", "struct", "variant", "optional", "enum", "regexp", "pattern", "runtime", "init", "object",
		"sensitive", "semver", "semverrange", "string", "timestamp", "timespan", "typeset":
		v.fail(n.At(), "The name: '%s' is already defined by Puppet and can not be used as the name of %s.", name, aLabel(n))
	}
}

func (v *validator) endsWithEffect(container Node, body []Node) {
	if len(body) == 0 {
		return
	}
	last := body[len(body)-1]
	if block, ok := last.(*Block); idle(last) && (!ok || !isUntitled(block.Body)) {
		v.fail(last.At(), "This %s has no effect. %s can not end with a value-producing expression without other effect",
			Label(last), upperLabel(container))
	}
}

// parameters checks a list. Where no parameter may capture the rest, container says what has the list.
func (v *validator) parameters(params []*Param, container string) {
	seen := make(map[string]bool, len(params))
	for _, p := range params {
		if p.Rest && container != "" {
			v.fail(p.Pos, "Parameter $%s has 'captures rest' - not supported in %s", p.Name, container)
		}
		if seen[p.Name] {
			v.fail(p.Pos, "The parameter '%s' is declared more than once in the parameter list", p.Name)
		}
		seen[p.Name] = true
		v.parameter(p)
	}
}

func (v *validator) parameter(p *Param) {
	if digits := strings.TrimPrefix(p.Name, "0x"); digits != "" && strings.Trim(digits, "0123456789") == "" {
		v.fail(p.Pos, "The numeric parameter name '$%s' cannot be used (clashes with numeric match result variables)", p.Name)
	}
	if !isParameterName(p.Name) {
		v.fail(p.Pos, `Illegal parameter name. The given name '%s' does not conform to the naming rule /^[a-z_]\w*$/`, p.Name)
	}
	v.noAssignment(p.Default)
	Children(p, v.nested)
}

func (v *validator) noAssignment(n Node) {
	switch n.(type) {
	case nil, *Lambda:
	case *Assignment:
		v.fail(n.At(), "Assignment not allowed here")
	default:
		Children(n, v.noAssignment)
	}
}

func (v *validator) hostname(host Node, in *NodeDef) {
	switch host := host.(type) {
	case *Default, *Regexp:
	case *String:
		if !wordsAnd(strings.ReplaceAll(host.Value, ".", ""), '-') {
			v.fail(host.Pos, "The hostname '%s' contains illegal characters (only letters, digits, '_', '-', and '.' are allowed)", host.Value)
		}
	case *Interpolation:
		v.fail(host.Pos, "An interpolated expression is not allowed in a hostname of a node")
	default:
		v.unacceptable(host, "hostname", in)
	}
}

// InModule lists what is wrong with f as the file from which a module loads the names
// under namespace: it may hold only definitions, and only of such names.
func (f *File) InModule(namespace, path string) []Problem {
	var problems []Problem
	for _, n := range f.Body {
		switch n.(type) {
		case *Class, *Define, *Function, *TypeAlias, *TypeMapping:
		default:
			problems = append(problems, Problem{At: n.At(),
				Message: fmt.Sprintf("This %s is unacceptable as a top level construct in this location", Label(n))})
		}
	}
	for _, n := range f.Definitions {
		if d, ok := n.(interface{ name() string }); ok && !strings.HasPrefix(d.name(), namespace) {
			problems = append(problems, Problem{At: n.At(),
				Message: fmt.Sprintf("Unacceptable location. The name '%s' is unacceptable in file '%s'", d.name(), path)})
		}
	}
	return problems[:min(len(problems), maxProblems)]
}

func (d *Definition) name() string { return d.Name }
