package eval

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/compiler/internal/input"
	"example.com/pullet/compiler/internal/loader"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/syntax"
)

// output is the text of an EPP template so far.
type output struct {
	strings.Builder
	sensitive bool
}

func (s *scope) write(n syntax.Node, text string) error {
	if s.c.out.Len()+len(text) > maxString {
		return s.tooLong(n)
	}
	s.c.out.WriteString(text)
	return nil
}

func (s *scope) render(n *syntax.Render) error {
	v, err := s.eval(n.X)
	if err != nil {
		return err
	}
	if secret, ok := v.(pcore.Sensitive); ok {
		v, s.c.out.sensitive = secret.Unwrap(), true
	}
	s.lintRendered(n, v)
	return s.write(n, pcore.ToString(v))
}

// findTemplate finds a template of either kind by the name that a manifest gives it.
func (c *Compile) findTemplate(name string) (loader.Place, error) {
	place := c.templatePlace(name)
	if place.Path == "" {
		err := &diag.Error{Message: fmt.Sprintf("Could not find template '%s'", name)}
		if strings.Contains(name, "/templates/") && !filepath.IsAbs(name) {
			err.Hint = "Leave out the folder: '" + strings.Replace(name, "/templates/", "/", 1) + "'."
		}
		return place, err
	}
	c.world.Host.Note(input.File, place.Path)
	return place, nil
}

func (c *Compile) templatePlace(name string) loader.Place {
	if filepath.IsAbs(name) {
		c.note(input.Presence, name)
	} else {
		c.note(input.Template, name)
	}
	return c.in.Env.Template(name)
}

func (c *Compile) loadTemplate(name string) (*loader.Unit, error) {
	if !strings.HasSuffix(name, ".epp") && (!filepath.IsAbs(name) || c.templatePlace(name).Path == "") {
		name += ".epp"
	}
	place, err := c.findTemplate(name)
	if err != nil {
		return nil, err
	}
	u, err := c.in.Env.ParseTemplate(place)
	if err != nil {
		return nil, prefixed("epp(): Invalid EPP: ", err)
	}
	return u, nil
}

// epp renders a file, which sees only its parameters and the node's or the top scope.
func epp(s *scope, site *call.Call, args []pcore.Value) (pcore.Value, error) {
	u, err := s.c.loadTemplate(string(args[0].(pcore.String)))
	if err != nil {
		return nil, err
	}
	return s.global.template(u, site, args[1:], true)
}

// inlineEPP renders a text, which sees the caller's variables too.
func inlineEPP(s *scope, site *call.Call, args []pcore.Value) (pcore.Value, error) {
	u, err := s.c.in.Env.ParseInline(string(args[0].(pcore.String)))
	if err != nil {
		return nil, prefixed("inline_epp(): Invalid EPP: ", err)
	}
	u.Module = s.c.unit.Module
	v, err := s.template(u, site, args[1:], false)
	if inner, ok := errors.AsType[*diag.Error](err); ok && inner.At.File() == u.Src.Path && site.At.File() != u.Src.Path {
		s.c.raised = nil // a place in no file: the call's is needed too
	}
	return v, err
}

func (s *scope) template(u *loader.Unit, site *call.Call, optional []pcore.Value, hide bool) (pcore.Value, error) {
	c := s.c
	if len(u.Definitions) > 0 {
		return nil, fmt.Errorf("%s(): The EPP template contains illegal expressions (definitions)", site.Name)
	}
	if err := c.admit(u); err != nil {
		return nil, err
	}
	var given *pcore.Hash
	if len(optional) > 0 {
		given = optional[0].(*pcore.Hash)
	}
	defer s.pop(s.push(u, max(given.Len(), len(u.Params)), hide))
	c.trail = &step{outer: c.trail, at: site.At, callee: site.Name}
	if u.HasParams {
		if err := s.bindNamed(u, given); err != nil {
			return nil, err
		}
	} else {
		for _, e := range given.Entries() {
			if err := s.SetVar(pcore.ToString(e.Key), e.Value); err != nil {
				return nil, err
			}
		}
	}
	outer, out := c.out, &output{}
	c.out = out
	_, err := s.block(u.Body)
	c.out = outer
	switch {
	case err != nil:
		return land(nil, err, true)
	case out.sensitive:
		return pcore.NewSensitive(pcore.String(out.String())), nil
	}
	return pcore.String(out.String()), nil
}

// bindNamed gives a template's parameters their values, and checks them.
func (s *scope) bindNamed(u *loader.Unit, given *pcore.Hash) error {
	vars := &s.locals.table
	for _, p := range u.Params {
		if err := reserved(p.Name); err != nil {
			return err
		}
		v, ok := given.Field(p.Name)
		if !ok || v == pcore.Undef && p.Default != nil {
			v = unbound{}
		}
		vars.add(p.Name, v)
	}
	var wrong complaints
	for _, e := range given.Entries() {
		if name := pcore.ToString(e.Key); e.Value != pcore.Undef && vars.find(name) == nil {
			wrong.unknown(name, u.Params)
		}
	}
	for i, p := range u.Params {
		v := vars.rows[i].value
		if v == (unbound{}) && p.Default == nil {
			wrong.missing(p, u.Src)
			continue
		}
		t, err := s.dataType(p.Type)
		if err == nil && v == (unbound{}) {
			v, err = s.defaultValue(calleeName("lambda"), u.Params, i)
		}
		if err == nil && len(s.c.unwrapped) > 0 && !t.Accepts(v) {
			wrapped, _ := s.c.withSecretsWrapped(pcore.Array{v})
			v = wrapped.(pcore.Array)[0]
		}
		if err == nil {
			err = wrong.check(s.c, p, u.Src, t, v, diag.Pos{})
		}
		if err != nil {
			return err
		}
		vars.rows[i].value = v
	}
	return wrong.err("lambda")
}

// erb is template() and inline_template(), which join what each of their arguments renders.
func erb(s *scope, site *call.Call, args []pcore.Value) (pcore.Value, error) {
	var out strings.Builder
	for _, arg := range args {
		name, ok := arg.(pcore.String)
		if !ok {
			return nil, fmt.Errorf("%s() expects a String, got %s", site.Name, arg.TypeName())
		}
		path, text := "", string(name)
		if site.Name == "template" {
			place, err := s.c.findTemplate(text)
			if err == nil {
				text, err = s.c.in.Env.Text(place)
			}
			if err != nil {
				return nil, err
			}
			if strings.HasPrefix(text, "\xFF\xFE") || strings.HasPrefix(text, "\xFE\xFF") {
				return nil, &diag.Error{Message: fmt.Sprintf("Failed to parse template %s: it is UTF-16", name), Hint: "Save the file as UTF-8."}
			}
			path = place.Path
		}
		rendered, err := s.renderERB(string(name), path, text)
		if err != nil {
			return nil, err
		}
		out.WriteString(rendered)
	}
	return pcore.String(out.String()), nil
}

// Render calls epp or inline_epp outside any catalog. Each of code gives a hash of further values.
func (c *Compile) Render(function, template string, values *pcore.Hash, code []*diag.Source) (pcore.Value, error) {
	c.declareBuiltins()
	values = values.Clone()
	for _, src := range code {
		file, err := syntax.Parse(src)
		if err != nil {
			return nil, err
		}
		c.unit = &loader.Unit{File: file, Src: src}
		v, err := c.top.block(file.Body)
		if err != nil {
			return nil, c.uncaught(err)
		}
		more, ok := v.(*pcore.Hash)
		if !ok && v != pcore.Undef {
			return nil, diag.Errorf(diag.Pos{Src: src}, "The values must evaluate to a Hash or undef, got %s", v.TypeName())
		}
		for name, value := range more.All() {
			values.Set(name, value)
		}
	}
	v, err := c.top.Call(function, diag.Pos{}, pcore.Array{pcore.String(template), values}, nil)
	if err != nil {
		return nil, c.uncaught(err)
	}
	return v, nil
}
