package rubytypes

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/mask"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// answer serves Pullet::Side.ask. Its error is raised in the code that asked.
func (s *session) answer(ctx context.Context, question string, args pcore.Array) (pcore.Value, error) {
	t := s.types
	args = append(args, pcore.Undef, pcore.Undef, pcore.Undef) // for those that were left out
	subject := textOf(args[0])
	switch question {
	case "log":
		s.log(fieldsOf(args[0]))
		return nil, nil
	case "fact":
		return t.Facter.Value(subject)
	case "fact defined":
		return pcore.Boolean(t.Facter.Defines(subject)), nil
	case "fact flush":
		t.Facter.Flush(subject)
		return nil, nil
	case "catalog":
		c := t.Catalog
		return record("name", pcore.String(c.Name), "version", pcore.String(c.Version), "environment", pcore.String(c.Environment),
			"classes", pcore.Strings(c.Classes), "tags", pcore.Strings(c.Tags)), nil
	case "refs":
		known, _ := args[0].(pcore.Integer)
		var refs pcore.Array
		for _, d := range t.decls[known:] {
			refs = append(refs, pcore.String(d.Ref.String()))
		}
		return refs, nil
	case "source":
		path, err := t.Host.SourcePath(subject)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, nil
		}
		return pcore.String(path), err
	case "list", "read", "converge", "refresh", "replace", "backup":
		if t.Offline {
			return nil, t.builtin.machine.refuseOffline()
		}
		return t.act(ctx, question, subject, args[1:])
	}
	return s.tellOf(question, subject, args[1:])
}

// act serves the questions that reach the host.
func (t *Types) act(ctx context.Context, question, subject string, args pcore.Array) (pcore.Value, error) {
	switch question {
	case "replace":
		mode, _ := args[1].(pcore.Integer)
		return nil, t.Host.WriteFile(subject, []byte(textOf(args[0])), host.Perm{Mode: new(uint32(mode)), IfNew: true})
	case "backup":
		return nil, t.Host.Backup(subject)
	case "list":
		found, err := t.Engine.List(ctx, catalog.Capitalize(subject))
		var titles pcore.Array
		for _, instance := range found {
			titles = append(titles, pcore.String(instance.Title))
		}
		return titles, err
	}
	ref, _ := catalog.ParseRef(subject)
	r := resourceOf(ref, fieldsOf(args[0]).Hash)
	if question == "read" {
		return t.Engine.Read(ctx, r)
	}
	return nil, t.Engine.Converge(ctx, r, question == "refresh")
}

// tellOf serves the questions about one resource.
func (s *session) tellOf(question, subject string, args pcore.Array) (pcore.Value, error) {
	t := s.types
	ref, _ := catalog.ParseRef(subject)
	if made := fieldsOf(args[0]).Hash; question == "view" && made != nil {
		return view(&resource.Decl{Resource: resourceOf(ref, made), Schema: catalog.Native(lower(ref.Type))}), nil
	}
	d := t.Engine.Find(ref.Type, ref.Title)
	if d == nil {
		return nil, nil
	}
	switch question {
	case "find":
		return pcore.String(d.Ref.String()), nil
	case "own":
		return pcore.Boolean(t.sessions[d.Ref] == s), nil
	case "view":
		return view(d), nil
	case "amend":
		return nil, t.Engine.Amend(d, catalog.Param{Name: textOf(args[0]), Value: args[1]})
	case "path":
		path, _ := t.Engine.Place(d)
		return pcore.String(path), nil
	case "container":
		if _, container := t.Engine.Place(d); container != nil {
			return pcore.String(container.Ref.String()), nil
		}
		return nil, nil
	}
	return nil, fmt.Errorf("Ruby asked the unknown question %q", question)
}

// view describes a resource for a Pullet::Mirror. Its words are the attributes that Puppet would hold as Symbols.
func view(d *resource.Decl) pcore.Value {
	namevar := "name"
	if d.Schema != nil && len(d.Schema.Namevars()) > 0 {
		namevar = d.Schema.Namevars()[0]
	}
	attributes := record(namevar, pcore.String(d.Name()))
	var words []string
	for _, p := range d.Params {
		v := markPending(p.Value)
		if secret, ok := v.(pcore.Sensitive); ok {
			v = secret.Unwrap()
		}
		if p.Name != "name" || d.Schema != nil && d.Schema.Attribute("name") != nil {
			attributes.Set(pcore.String(p.Name), v)
		}
		if isWord(d.Schema, p.Name, textOf(v)) {
			words = append(words, p.Name)
		}
	}
	return record("namevar", pcore.String(namevar), "attributes", attributes, "words", pcore.Strings(words), "tags", pcore.Strings(d.Tags),
		"file", pcore.String(d.At.File()), "line", pcore.Integer(d.At.Line), "noop", pcore.Boolean(d.Owner != nil && d.Noop()))
}

func isWord(schema *catalog.Schema, name, text string) bool {
	if schema == nil || schema.Attribute(name) == nil {
		return false
	}
	states := []string{"present", "absent", "file", "directory", "link", "installed", "latest", "purged", "running", "stopped"}
	return slices.Contains(schema.Attribute(name).Values, text) || name == "ensure" && slices.Contains(states, text) || name == "enable"
}

func (s *session) log(entry fields) {
	level, _ := diag.ParseLevel(entry.text("level"))
	message, d := entry.text("message"), s.current
	ref, named := catalog.ParseRef(entry.text("ref"))
	if named {
		if speaker := s.types.Engine.Find(ref.Type, ref.Title); speaker != nil {
			d = speaker
		}
	}
	// A type may print a diff of its own, or quote a secret in a form that masking cannot know.
	if d != nil && level < diag.Warning && d.Owner.Secret() {
		if level == diag.Debug {
			return
		}
		message = mask.Redacted
	}
	switch {
	case s.types.Offline: // it would speak of a host that it cannot see
	case d == nil || !named || entry.has("source"):
		s.types.Log.Emit(diag.Entry{Level: level, Source: entry.text("source"), Message: message})
	default:
		d.Owner.Log(level, entry.text("property"), message)
	}
}
