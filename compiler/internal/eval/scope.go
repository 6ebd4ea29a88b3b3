package eval

import (
	"fmt"
	"strconv"
	"strings"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/settings"
	"example.com/pullet/internal/puppet/syntax"
	"example.com/pullet/internal/ruby/rbregexp"
)

// scope is the top scope, or the body of a node, a class or a defined resource.
//
// As in Puppet, lambdas, functions and templates have no scope of their own: they stack
// their variables on one for as long as they run.
type scope struct {
	c        *Compile
	parent   *scope // where it was declared, or the class that it inherits; defaults come this way
	next     *scope // where an unknown variable is sought
	global   *scope // the nearest node or top scope
	source   *definition
	resource *resource
	vars     table[pcore.Value]
	defaults map[string]*table[param] // by capitalised type
	frame
}

// frame is what is stacked on a scope.
type frame struct {
	locals *locals
	match  *rbregexp.Match // gives $0, $1 and so on
}

type locals struct {
	outer *locals
	table[pcore.Value]
}

// unbound holds the place of a parameter until it has its value.
type unbound struct{}

func (unbound) TypeName() string { return "Undef" }

func (c *Compile) newTopScope() *scope {
	s := &scope{c: c, source: c.main}
	s.global = s
	for name, value := range c.in.Parameters.All() {
		s.vars.set(pcore.ToString(name), value)
	}
	environment, version := pcore.String(c.in.Env.Name), pcore.String(settings.PuppetVersion)
	s.vars.set("serverversion", version)
	s.vars.set("environment", environment)
	s.vars.set("trusted", c.watchedTrusted())
	s.vars.set("server_facts", pcore.HashOf(pcore.String("environment"), environment, pcore.String("serverversion"), version))
	if c.in.Lint {
		c.watchServerData(s)
	}
	s.vars.set("facts", c.facts.hash)
	s.vars.set("module_name", pcore.String(""))
	s.vars.set("title", pcore.String("main"))
	s.vars.set("name", pcore.String("main"))
	return s
}

// own finds a variable of this very scope, stacked ones included.
func (s *scope) own(name string) (pcore.Value, bool) {
	for l := s.locals; l != nil; l = l.outer {
		if v := l.find(name); v != nil {
			return *v, true
		}
	}
	return s.assigned(name)
}

// assigned finds a variable of the scope's body. Those of the top scope include the facts.
func (s *scope) assigned(name string) (pcore.Value, bool) {
	if v := s.vars.find(name); v != nil {
		return *v, true
	}
	if s.next == nil && s.c.mode != applying {
		return s.c.facts.asVariable(name)
	}
	return pcore.Undef, false
}

func (s *scope) lookup(name string) (pcore.Value, bool) {
	switch {
	case name == "":
		return pcore.Undef, false
	case '0' <= name[0] && name[0] <= '9':
		return s.capture(name)
	case strings.Contains(name, "::"):
		return s.c.qualified(name)
	}
	for ; s != nil; s = s.next {
		if v, ok := s.own(name); ok {
			return v, true
		}
	}
	return pcore.Undef, false
}

func (s *scope) capture(digits string) (pcore.Value, bool) {
	for s != nil && s.match == nil {
		s = s.next
	}
	if s == nil {
		return pcore.Undef, false
	}
	if group, err := strconv.Atoi(digits); err == nil && group < s.match.Len() {
		if text, ok := s.match.Group(group); ok {
			return pcore.String(text), true
		}
	}
	return pcore.Undef, true
}

// splitVariable parts "::a::b::c" into the class "a::b" and the name "c".
func splitVariable(qualified string) (class, name string) {
	name = strings.TrimPrefix(qualified, "::")
	if i := strings.LastIndex(name, "::"); i >= 0 {
		return strings.ToLower(name[:i]), name[i+2:]
	}
	return "", name
}

func (c *Compile) qualified(variable string) (pcore.Value, bool) {
	class, name := splitVariable(variable)
	switch class {
	case "":
		return c.top.assigned(name)
	case "settings":
		return c.setting(name)
	}
	for s := c.scopes[class]; s != nil && s.source.kind == classKind && s.next != nil; s = s.next {
		if v, ok := s.assigned(name); ok {
			return v, true
		}
		if v, ok := s.own(name); ok {
			return v, true
		}
	}
	return pcore.Undef, false
}

// exists is defined('$name'). Unlike a read, it looks past a named class to the scopes around it.
func (s *scope) exists(variable string) bool {
	if strings.Contains(variable, "::") {
		class, name := splitVariable(variable)
		switch class {
		case "":
			s = s.c.top
		case "settings":
			_, ok := s.c.setting(name)
			return ok
		default:
			s = s.c.scopes[class]
		}
		variable = name
	}
	if s == nil {
		return false
	}
	_, ok := s.lookup(variable)
	return ok || variable == "caller_module_name"
}

// neverUnknown reports whether a variable reads as undef, without complaint, when it is not set.
func neverUnknown(name string) bool {
	return name == "caller_module_name" || name == "module_name" || name != "" && strings.Trim(name, "0123456789") == ""
}

func (s *scope) variable(n *syntax.Variable) (pcore.Value, error) {
	c := s.c
	if c.in.Lint {
		c.world.Near = s.at(n)
	}
	v, ok := s.lookup(n.Name)
	switch {
	case c.facts.failure != nil:
		return nil, s.fail(n, "%w", c.facts.takeFailure())
	case v == unbound{}:
		return nil, &tooEarly{n.Name}
	}
	if ok || neverUnknown(n.Name) {
		return v, nil
	}
	var err *diag.Error
	if message := fmt.Sprintf("Unknown variable: '%s'.", n.Name); c.in.StrictVariables {
		err = s.fail(n, "%s", message)
	} else if err = c.strictly(s.at(n), evaluationError, message); err == nil {
		return pcore.Undef, nil
	}
	err.Hint = s.variableHint(n.Name)
	return nil, err
}

func (s *scope) variableHint(variable string) string {
	class, name := splitVariable(variable)
	if class == "" {
		if hint := s.c.legacyHint(name); hint != "" {
			return hint
		}
		return diag.DidYouMean(name, s.VarNames())
	}
	if owner := s.c.scopes[class]; owner != nil {
		return diag.DidYouMean(name, owner.vars.names())
	}
	return fmt.Sprintf("The class %s has not been evaluated. Include it before this.", class)
}

// reserved refuses the names that no code may bind.
func reserved(name string) error {
	if name == "trusted" || name == "facts" || name == "server_facts" {
		return fmt.Errorf("Attempt to assign to a reserved variable name: '$%s'", name)
	}
	return nil
}

// SetVar assigns a variable of the innermost lambda, or else of the scope.
func (s *scope) SetVar(name string, v pcore.Value) error {
	if err := reserved(name); err != nil {
		return err
	}
	vars := &s.vars
	var taken bool
	if s.locals != nil {
		vars = &s.locals.table
		taken = vars.find(name) != nil
	} else {
		taken = s.vars.find(name) != nil || s.next == nil && s.c.mode != applying && s.c.facts.has(name)
	}
	switch {
	case !taken:
		vars.add(name, v)
		return nil
	case name == "name" || name == "title":
		return fmt.Errorf("Cannot reassign built in (or already assigned) variable '$%s'", name)
	}
	return fmt.Errorf("Cannot reassign variable '$%s'", name)
}

func (s *scope) assign(n *syntax.Assignment, target syntax.Node, v pcore.Value) error {
	list, several := target.(*syntax.Array)
	if !several {
		if err := s.SetVar(target.(*syntax.Variable).Name, v); err != nil {
			return s.fail(n, "%w", err)
		}
		return nil
	}
	values, err := s.destructure(n, list.Items, v)
	for i := 0; err == nil && i < len(values); i++ {
		err = s.assign(n, list.Items[i], values[i])
	}
	return err
}

// destructure picks a value for each target: by position, by key, or from a class's variables.
func (s *scope) destructure(n *syntax.Assignment, targets []syntax.Node, v pcore.Value) (pcore.Array, error) {
	hash, byKey := v.(*pcore.Hash)
	class, byClass := v.(pcore.ClassType)
	if !byKey && !byClass {
		values := asArray(v)
		if len(values) != len(targets) {
			return nil, s.fail(n, "Mismatched number of assignable entries and values, expected %d, got %d", len(targets), len(values))
		}
		return values, nil
	}
	if byClass && s.c.find("Class", class.Name) == nil {
		return nil, s.fail(n.Value, "Resource not found: Class['%s']", class.Name)
	}
	values := make(pcore.Array, len(targets))
	for i, target := range targets {
		key := targetKey(target)
		var found bool
		if byKey {
			values[i], found = hash.Get(key)
		} else {
			values[i], found = s.Var(class.Name + "::" + pcore.ToString(key))
		}
		switch {
		case found:
		case byKey:
			return nil, s.fail(n, "No value for required key '%s' in assignment to variables from hash", pcore.ToString(key))
		default:
			return nil, s.fail(target, "No value for required variable '$%s::%s' in assignment to variables from class reference", class.Name, pcore.ToString(key))
		}
	}
	return values, nil
}

// targetKey gives the name of a variable that is assigned to, or the names in a list of them.
func targetKey(target syntax.Node) pcore.Value {
	list, several := target.(*syntax.Array)
	if !several {
		return pcore.String(target.(*syntax.Variable).Name)
	}
	names := make(pcore.Array, len(list.Items))
	for i, item := range list.Items {
		names[i] = targetKey(item)
	}
	return names
}

// asArray gives an array itself, and anything else as an array of one.
func asArray(v pcore.Value) pcore.Array {
	if array, ok := v.(pcore.Array); ok {
		return array
	}
	return pcore.Array{v}
}
