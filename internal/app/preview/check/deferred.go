package check

import (
	"context"

	"example.com/pullet/compiler"
	"example.com/pullet/internal/app/preview/fleet"
	"example.com/pullet/internal/diag"
)

// deferredRuby gives, for the file of each Ruby function that is called only at apply time, the first resource that does so.
type deferredRuby map[string]spot

func (d deferredRuby) add(calls map[string]spot) {
	for path, at := range calls {
		if _, known := d[path]; !known {
			d[path] = at
		}
	}
}

// refused warns of those with a line that pullet refuses, since no compile has run them.
func (d deferredRuby) refused(ctx context.Context, texts sources) (found []fleet.Finding) {
	if len(d) == 0 {
		return nil
	}
	t := texts.tree
	isCalled := func(p compiler.Plugin) bool {
		_, called := d[t.Paths().Text(p.Path)]
		return called
	}
	for _, p := range t.Env.AuditSome(ctx, isCalled) {
		if p.Verdict == compiler.VerdictRefused {
			found = append(found, t.Paths().Findings(fleet.Warning, compiler.CodeRefusedCall, &diag.Error{
				Message: "A host may be unable to make the Deferred call of " + p.Name + ": " + p.Reason,
				At:      texts.position(d[t.Paths().Text(p.Path)]), Notes: []diag.Note{{At: p.At, Text: "in this function"}},
			})...)
		}
	}
	return found
}
