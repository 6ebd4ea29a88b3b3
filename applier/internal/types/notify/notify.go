// Package notify is the notify type, which logs a message on every run.
package notify

import (
	"context"
	"strings"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/puppet/pcore"
)

// Type is the notify type.
func Type() resource.Type { return resource.Type{New: parse} }

type notify struct {
	d        *resource.Decl
	withPath bool
}

func parse(d *resource.Decl) resource.Resource {
	return &notify{d: d, withPath: d.Enum("withpath", "false") == "true"}
}

func (n *notify) Plan(context.Context, *host.Host) ([]resource.Change, error) {
	message, ok := n.d.Get("message")
	if !ok {
		message = pcore.String(n.d.Name())
	}
	if list, ok := message.(pcore.Array); ok { // a property takes the first of several values
		message = pcore.Undef
		if len(list) > 0 {
			message = list[0]
		}
	}
	if !pcore.Truthy(message) {
		return nil, nil
	}
	log := func(context.Context) error {
		source := resource.Bare
		if n.withPath {
			source = "message"
		}
		n.d.Owner.Log(n.d.Owner.Level(), source, text(message))
		return nil
	}
	return []resource.Change{{Property: "message", From: resource.Absent, To: resource.Show(message), Do: log}}, nil
}

// text words a message as Puppet's logger does, which for a collection is Ruby's way and not the language's.
func text(v pcore.Value) string {
	switch v := v.(type) {
	case pcore.Array:
		var words []string
		for _, item := range pcore.Flatten(v) {
			words = append(words, text(item))
		}
		return strings.Join(words, " ")
	case pcore.Binary:
		return string(v)
	}
	return pcore.RubyString(v)
}
