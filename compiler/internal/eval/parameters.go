package eval

import (
	"fmt"
	"slices"
	"strings"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/syntax"
)

// complaints collects what is wrong with the values given by name to a class, a defined type or a template.
type complaints struct {
	texts []string
	notes []diag.Note
	hint  string
}

func (k *complaints) unknown(name string, params []*syntax.Param) {
	k.texts = append(k.texts, fmt.Sprintf("has no parameter named '%s'", name))
	names := make([]string, len(params))
	for i, p := range params {
		names[i] = p.Name
	}
	if k.hint == "" {
		k.hint = diag.DidYouMean(name, names)
	}
}

func (k *complaints) missing(p *syntax.Param, src *diag.Source) {
	k.texts = append(k.texts, fmt.Sprintf("expects a value for parameter '%s'", p.Name))
	k.notes = append(k.notes, diag.Note{At: p.In(src), Text: "$" + p.Name + " has no default"})
}

// check notes how v, which was written at from, does not suit a parameter.
func (k *complaints) check(c *Compile, p *syntax.Param, src *diag.Source, t pcore.Type, v pcore.Value, from diag.Pos) error {
	var problems []string
	if d, ok := v.(*pcore.Deferred); ok {
		var err error
		if problems, err = c.deferredMismatches(t, d); err != nil {
			return err
		}
	} else if problems = pcore.Mismatches(t, v); len(problems) > 0 {
		// A bare Optional or Variant has no alternative for a value to fail, so Puppet lets any through.
		if name, parameters := pcore.Describe(t); len(parameters) == 0 && (name == "Optional" || name == "Variant") {
			return nil
		}
	}
	for _, problem := range problems {
		text := fmt.Sprintf("parameter '%s' %s", p.Name, problem)
		if file := from.File(); file != "" && !strings.HasSuffix(file, "pp") {
			text += " from " + from.Short()
		}
		k.texts = append(k.texts, text)
	}
	if len(problems) > 0 {
		k.notes = append(k.notes, diag.Note{At: p.In(src), Text: "$" + p.Name + " is declared here"})
		if from.Known() && from != p.In(src) {
			k.notes = append(k.notes, diag.Note{At: from, Text: "its value comes from here"})
		}
	}
	return nil
}

// err gives all the complaints as one error with no position, or nil.
func (k *complaints) err(subject string) error {
	switch len(k.texts) {
	case 0:
		return nil
	case 1:
		return &diag.Error{Message: subject + ": " + k.texts[0], Notes: k.notes, Hint: k.hint}
	}
	return &diag.Error{Message: subject + ":\n  " + strings.Join(k.texts, "\n  "), Notes: k.notes, Hint: k.hint}
}

// deferredMismatches matches a Deferred to a parameter by what its function is declared to return.
func (c *Compile) deferredMismatches(t pcore.Type, d *pcore.Deferred) ([]string, error) {
	if t == pcore.AnyType || strings.HasPrefix(d.Name, "$") {
		return nil, nil
	}
	f, err := c.function(d.Name)
	if err != nil {
		return nil, err
	}
	if f == nil && t.Accepts(d) {
		return nil, nil
	} else if f == nil {
		return nil, &diag.Error{Message: fmt.Sprintf("Unknown function: '%s'.", d.Name), Hint: c.functionHint(d.Name)}
	}
	// What a nested Deferred will give is not known yet.
	if !pcore.HasDeferred(d.Arguments) && !c.takes(f, d.Arguments) {
		return nil, fmt.Errorf("No matching arity found for %s with arguments %s", d.Name, pcore.RubyInspect(d.Arguments))
	}
	returns, err := c.returnTypes(f)
	if err != nil || len(returns) == 0 || slices.ContainsFunc(returns, func(r pcore.Type) bool { return pcore.AcceptsDeferred(t, r) }) {
		return nil, err
	}
	return pcore.TypeMismatches(t, returns[0]), nil
}

func (c *Compile) returnTypes(f call.Function) ([]pcore.Type, error) {
	if f, ok := f.(*puppetFunction); ok {
		sig, err := f.signature(c)
		if err != nil || sig.returns == nil {
			return nil, err
		}
		return []pcore.Type{sig.returns}, nil
	}
	var types []pcore.Type
	for _, expression := range f.Returns() {
		t, err := c.top.Type(expression)
		if err != nil {
			return nil, err
		}
		types = append(types, t)
	}
	return types, nil
}
