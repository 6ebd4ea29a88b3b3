package rubytypes

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/applier/internal/worker"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// runtime runs ruby/session.rb. What that raises is a worker.Exception.
type runtime interface {
	Call(ctx context.Context, r worker.Request) (pcore.Value, error)
	Close()
}

// session is the engine's side of a runtime.
type session struct {
	types   *Types
	runtime runtime
	seesAll bool // it must be given the resources of others, as it cannot ask for them
	used    bool
	current *resource.Decl // the resource that the request in hand is about
}

func (s *session) call(ctx context.Context, about *resource.Decl, r worker.Request) (pcore.Value, error) {
	if about != nil {
		r.Ref = about.Ref.String()
	}
	outer := s.current
	s.current = about
	defer func() { s.current = outer }()
	return s.runtime.Call(ctx, r)
}

// declare gives the session those of decls that are its own, and sets their Impl.
func (s *session) declare(ctx context.Context, decls []*resource.Decl) (errs []error) {
	var own []*resource.Decl
	var specs pcore.Array
	for _, d := range decls {
		switch {
		case s.types.sessions[d.Ref] == s:
			own, specs = append(own, d), append(specs, declaration(d, "own"))
		case !s.seesAll:
		case d.Kind == catalog.KindPrimitive:
			specs = append(specs, declaration(d, "native"))
		default:
			specs = append(specs, declaration(d, "container"))
		}
	}
	if len(own) == 0 && !s.used {
		return nil
	}
	s.used = true
	answer, err := s.call(ctx, nil, worker.Request{Op: "declare", Args: specs, Lasting: true})
	found := records(answer)
	if err == nil && len(found) != len(own) {
		err = errors.New("Ruby lost track of its resources")
	}
	for i, d := range own {
		switch {
		case err != nil && s.types.Offline, err == nil && found[i].flag("unchecked"):
			s.types.unchecked[strings.ToLower(d.Type)] = true
		case err != nil:
			d.Impl = failure{fmt.Errorf("pullet cannot apply this %s: %w", strings.ToLower(d.Type), err)}
		case found[i].has("error"):
			errs = append(errs, diag.Errorf(d.At, "%s", found[i].text("error")))
		case found[i].has("unready"):
			if !s.types.Offline {
				d.Logf(diag.Err, "%s", found[i].text("unready"))
			}
			errs = append(errs, diag.Errorf(d.At, "Some pre-run checks failed: %s: %s", d.Ref, found[i].text("unready")))
		default:
			s.bind(d, traitsOf(found[i]))
		}
	}
	return errs
}

// declaration is a resource on its way to Ruby. Its kind is "own", "native" or "container".
func declaration(d *resource.Decl, kind string) *pcore.Hash {
	params := pcore.NewHash(len(d.Params))
	for _, p := range d.Params {
		// Of a resource that is not its own, the worker is spared what is large or secret.
		if kind == "own" || kind == "native" && p.Name != "content" && !d.Pending(p.Name) && !d.Sensitive(p.Name) {
			params.Set(pcore.String(p.Name), markPending(p.Value))
		}
	}
	spec := record("type", pcore.String(d.Type), "title", pcore.String(d.Title), "kind", pcore.String(kind),
		"tags", pcore.Strings(d.Tags), "params", params)
	if d.At.Known() {
		spec.Set(pcore.String("file"), pcore.String(d.At.File()))
		spec.Set(pcore.String("line"), pcore.Integer(d.At.Line))
	}
	return spec
}

// markPending replaces a value that holds a Deferred with a marker.
func markPending(v pcore.Value) pcore.Value {
	if pcore.HasDeferred(v) {
		return record("__pending", pcore.Boolean(true))
	}
	return v
}

// record makes a Hash of names and values in turn.
func record(pairs ...any) *pcore.Hash {
	h := pcore.NewHash(len(pairs) / 2)
	for i := 0; i < len(pairs); i += 2 {
		h.Set(pcore.String(pairs[i].(string)), pairs[i+1].(pcore.Value))
	}
	return h
}

// fields reads a Hash that Ruby gave. What is missing reads as empty.
type fields struct{ *pcore.Hash }

func fieldsOf(v pcore.Value) fields {
	h, _ := v.(*pcore.Hash)
	return fields{h}
}

func records(v pcore.Value) []fields {
	list, _ := v.(pcore.Array)
	all := make([]fields, len(list))
	for i, item := range list {
		all[i] = fieldsOf(item)
	}
	return all
}

func (f fields) value(name string) pcore.Value {
	if v, ok := f.Field(name); ok {
		return v
	}
	return pcore.Undef
}

func (f fields) has(name string) bool         { return f.value(name) != pcore.Undef }
func (f fields) flag(name string) bool        { return pcore.Truthy(f.value(name)) }
func (f fields) text(name string) string      { return textOf(f.value(name)) }
func (f fields) hash(name string) *pcore.Hash { return fieldsOf(f.value(name)).Hash }

func (f fields) texts(name string) (texts []string) {
	list, _ := f.value(name).(pcore.Array)
	for _, item := range list {
		texts = append(texts, textOf(item))
	}
	return texts
}

func textOf(v pcore.Value) string {
	text, _ := resource.Text(v)
	return text
}

// resourceOf makes a declaration of attributes that Ruby gave.
func resourceOf(ref catalog.Ref, attributes *pcore.Hash) *catalog.Resource {
	r := resource.Declare(ref.Type, ref.Title)
	for name, value := range attributes.All() {
		if value != pcore.Undef {
			r.Params = append(r.Params, catalog.Param{Name: textOf(name), Value: value})
		}
	}
	return r
}
