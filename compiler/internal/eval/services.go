package eval

import (
	"fmt"
	"slices"
	"strings"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
)

// A scope is what functions, Hiera and Ruby plugins see of a compile.
var _ interface {
	call.Scope
	call.Inspector
} = (*scope)(nil)

func (s *scope) Var(name string) (pcore.Value, bool) {
	if v, ok := s.lookup(name); v != (unbound{}) {
		return v, ok
	}
	return pcore.Undef, false
}

func (s *scope) Unset(name string, at diag.Pos) error {
	if s.c.facts.failure != nil {
		return s.c.facts.takeFailure()
	}
	if neverUnknown(name) {
		return nil
	}
	message := fmt.Sprintf("Undefined variable '%s'", strings.TrimPrefix(name, "::"))
	if class, _ := splitVariable(name); class != "" && s.c.scopes[class] == nil {
		state := "has not been evaluated"
		if def, _ := s.c.findClass(class); def == nil {
			state = "could not be found"
		}
		message += fmt.Sprintf("; class %s %s", class, state)
	}
	switch s.c.in.Strict {
	case "error":
		return &diag.Error{Message: message, At: at, Hint: s.variableHint(name), Cause: call.ErrUnset}
	case "warning":
		s.c.warn(at, "", message, s.variableHint(name))
	}
	return nil
}

func (s *scope) VarNames() []string { return s.variableNames(s.c.facts.names) }

func (s *scope) ResolvedVarNames() []string { return s.variableNames(s.c.facts.Keys) }

func (s *scope) variableNames(facts func() []string) []string {
	var names table[struct{}]
	note := func(vars *table[pcore.Value]) {
		for _, r := range vars.rows {
			names.set(r.name, struct{}{})
		}
	}
	c := s.c
	for ; s != nil; s = s.next {
		for l := s.locals; l != nil; l = l.outer {
			note(&l.table)
		}
		note(&s.vars)
	}
	if c.mode != applying {
		for _, name := range facts() {
			names.set(name, struct{}{})
		}
	}
	return names.names()
}

func (s *scope) Top() call.Scope    { return s.c.top }
func (s *scope) Module() string     { return s.c.unit.Module }
func (s *scope) World() *call.World { return &s.c.world }

func (s *scope) Call(name string, at diag.Pos, args []pcore.Value, block call.Block) (pcore.Value, error) {
	return s.Invoke(&call.Call{Scope: s, Name: name, At: at, Block: block}, args)
}

func (s *scope) Invoke(site *call.Call, args []pcore.Value) (pcore.Value, error) {
	name := site.Name
	f, err := s.c.function(name)
	switch {
	case err != nil:
		return nil, err
	case f == nil:
		return nil, &diag.Error{Message: fmt.Sprintf("Unknown function: '%s'.", name), Hint: s.c.functionHint(name)}
	}
	if err := s.c.enter(); err != nil {
		return nil, err
	}
	v, err := f.Call(site, args)
	s.c.depth--
	return v, err
}

func (s *scope) Type(expression string) (pcore.Type, error) {
	t, ok := s.c.typeTexts[expression]
	if !ok {
		var err error
		if t, err = pcore.ParseType(expression, s.c); err != nil {
			return nil, err
		}
		s.c.typeTexts[expression] = t
	}
	return t, nil
}

func (s *scope) Log(level diag.Level, message string) {
	if s.c.mode == variablesOnly {
		level = diag.Debug
	}
	source := "Scope(Class[main])"
	if s.resource != nil {
		source = "Scope(" + s.resource.String() + ")"
	}
	s.c.in.Log.Emit(diag.Entry{Level: level, Source: source, Message: message})
}

func (s *scope) Source() (kind, name string) { return string(s.source.kind), s.source.name }

func (s *scope) Resource() call.ResourceView {
	if s.resource == nil {
		return call.ResourceView{Type: "Class", Title: "main"}
	}
	return s.resource.View()
}

func (s *scope) FindResource(typ, title string) (call.ResourceView, bool) {
	if r := s.c.find(typ, title); r != nil {
		return r.View(), true
	}
	return call.ResourceView{}, false
}

func (s *scope) Resources() []call.ResourceView {
	if s.c.watchesCollecting() {
		s.c.record.listed = true
	}
	views := make([]call.ResourceView, 0, len(s.c.resources))
	for _, r := range s.c.resources {
		if !r.removed {
			views = append(views, r.View())
		}
	}
	return views
}

func (s *scope) Classes() []string { return slices.Clone(s.c.classList) }

func (s *scope) HasFunction(name string) bool {
	f, err := s.c.function(name)
	return f != nil || err != nil // calling a broken one gives its error
}

func (r *resource) View() call.ResourceView {
	params := pcore.NewHash(len(r.params.rows))
	for _, p := range r.params.rows {
		params.Set(pcore.String(p.name), p.value.value)
	}
	return call.ResourceView{
		Type: r.Type, Title: r.Title, Parameters: params, Tags: slices.Clone(r.tags),
		Exported: r.exported, Virtual: r.virtual, File: r.at.File(), Line: int(r.at.Line),
		Evaluated: r.evaluated && r.def != nil, Builtin: r.def == nil, Declared: r,
	}
}
