package lang

import (
	"errors"
	"fmt"
	"strings"

	"example.com/pullet/internal/augeas/lens"
)

const (
	// maxSteps bounds the evaluation of a Library's modules, together. The language has no loops, but it can double.
	maxSteps = 2_000_000
	maxDepth = 10_000
)

// scope is what a term can name: local names, innermost first, and then a module's earlier declarations.
type scope struct {
	module  *module
	visible int
	name    string
	value   value
	outer   *scope
}

func (s *scope) with(name string, v value) *scope {
	return &scope{module: s.module, visible: s.visible, name: name, value: v, outer: s}
}

func (lib *Library) count() error {
	lib.steps++
	if lib.steps > maxSteps {
		return fmt.Errorf("the lenses take more than %d steps to build", maxSteps)
	}
	return nil
}

// eval gives the value of a term. An error carries the place of the innermost term that failed.
func (lib *Library) eval(t *term, s *scope) (value, error) {
	lib.depth++
	defer func() { lib.depth-- }()
	err := lib.count()
	if lib.depth > maxDepth {
		err = fmt.Errorf("expressions nest more than %d deep", maxDepth)
	}
	var v value
	if err == nil {
		v, err = lib.evalForm(t, s)
	}
	if err == nil {
		return v, nil
	}
	if _, placed := errors.AsType[*Error](err); !placed {
		err = s.module.errorAt(t.offset, err)
	}
	return nil, err
}

func (lib *Library) evalAs(typ string, t *term, s *scope) (value, error) {
	v, err := lib.eval(t, s)
	if err != nil {
		return nil, err
	}
	v, err = lib.convert(v, typ)
	if err != nil {
		return nil, s.module.errorAt(t.offset, err)
	}
	return v, nil
}

func (lib *Library) evalForm(t *term, s *scope) (value, error) {
	switch t.form {
	case stringForm:
		return unescape(t.text, '"'), nil
	case regexpForm:
		literal, ignoreCase := strings.CutSuffix(t.text, "i")
		e, err := lib.pool.Parse(unescape(literal[1:len(literal)-1], '/'), ignoreCase)
		return lens.Pattern{Expr: e, IgnoreCase: ignoreCase}, err
	case nameForm:
		return lib.lookup(t.text, s)
	case unitForm:
		return unit{}, nil
	case treeForm:
		return forest(t.nodes), nil
	case functionForm:
		call := func(argument value) (value, error) { return lib.eval(t.left, s.with(t.text, argument)) }
		return &function{parameter: t.right.text, call: call}, nil
	case subtreeForm:
		content, err := lib.evalAs(lensType, t.left, s)
		if err != nil {
			return nil, err
		}
		return lens.Subtree(content.(*lens.Lens)), nil
	}
	left, err := lib.eval(t.left, s)
	if err != nil {
		return nil, err
	}
	switch t.form {
	case repeatForm:
		return lib.repeat(t.text, left)
	case letForm:
		return lib.eval(t.right, s.with(t.text, left))
	}
	if f, ok := left.(*function); ok && f.lazy && t.form == applyForm {
		return f.call(func() (value, error) { return lib.evalAs(f.parameter, t.right, s) })
	}
	right, err := lib.eval(t.right, s)
	if err != nil {
		return nil, err
	}
	if t.form == applyForm {
		return lib.apply(left, right)
	}
	return lib.operate(t.text, left, right)
}

func (lib *Library) lookup(name string, s *scope) (value, error) {
	for local := s; local.outer != nil; local = local.outer {
		if local.name == name {
			return local.value, nil
		}
	}
	m, visible, short := s.module, s.visible, name
	moduleName, member, qualified := strings.Cut(name, ".")
	switch {
	case moduleName == "Sys", moduleName == "Builtin":
		visible = 0
	case qualified && strings.EqualFold(moduleName, m.name):
		short = member
	case qualified:
		return lib.member(moduleName, member)
	}
	if index := m.find(short, visible); index >= 0 {
		return lib.force(m, index)
	}
	if f := lib.builtin(strings.TrimPrefix(name, "Builtin.")); f != nil {
		return f, nil
	}
	return nil, fmt.Errorf("%s is not defined", name)
}

// find gives the index of the latest of the first visible declarations that has a name, or -1.
func (m *module) find(name string, visible int) int {
	for i := visible - 1; i >= 0; i-- {
		if m.declarations[i].name == name {
			return i
		}
	}
	return -1
}

func (lib *Library) member(moduleName, name string) (value, error) {
	m, err := lib.module(moduleName)
	if err != nil {
		return nil, err
	}
	index := m.find(name, len(m.declarations))
	if index < 0 {
		return nil, fmt.Errorf("%s does not define %s", m.path, name)
	}
	return lib.force(m, index)
}

// force gives the value of a declaration, and works it out the first time.
func (lib *Library) force(m *module, index int) (value, error) {
	d := &m.declarations[index]
	if d.value != nil || d.err != nil {
		return d.value, d.err
	}
	if d.evaluating {
		return nil, fmt.Errorf("%s.%s is defined by way of itself", m.name, d.name)
	}
	d.evaluating = true
	s := &scope{module: m, visible: index}
	body, err := parseExtent(m, d.body, (*parser).definition)
	switch {
	case err != nil:
		d.err = err
	case d.recursive:
		d.value, d.err = lib.evalRecursive(d.name, body, s)
	default:
		d.value, d.err = lib.eval(body, s)
	}
	return d.value, d.err
}

func (lib *Library) evalRecursive(name string, definition *term, s *scope) (value, error) {
	lib.recursing++
	defer func() { lib.recursing-- }()
	self := lens.Recursion(lib.pool)
	body, err := lib.evalAs(lensType, definition, s.with(name, self))
	if err != nil {
		return nil, err
	}
	self.Close(body.(*lens.Lens))
	return self, nil
}
