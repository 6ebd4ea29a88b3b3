package applier

import (
	"slices"

	"example.com/pullet/applier/internal/graph"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/mask"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// secrets is what the run knows to hide.
type secrets struct {
	known *mask.Set // the catalog's Sensitive values, gathered on first use

	written    map[string]bool    // the paths that this catalog writes a secret into
	undecided  map[string][]*node // by path, the resources with a Deferred that write into it
	unsaved    bool               // the state file lacks one of the written paths
	savedAhead map[string]bool    // paths that it lists in case they get a secret
}

// add takes note of a value that a Deferred gave. Before known is gathered, its resource will be asked.
func (s *secrets) add(v pcore.Value) { catalog.AddSecrets(s.known, v) }

func (t *Transaction) knownSecrets() *mask.Set {
	if t.secrets.known == nil {
		t.secrets.known = &mask.Set{}
		for _, list := range t.byType {
			for _, d := range list.decls {
				d.AddSecrets(t.secrets.known)
			}
		}
	}
	return t.secrets.known
}

func (t *Transaction) hide(text string) string {
	return t.knownSecrets().Hide(t.options.Mask.Hide(text))
}

// emit is the one way out for log entries.
func (t *Transaction) emit(e diag.Entry) {
	if t.options.Log != nil {
		e.Source, e.Message = t.options.Mask.Hide(e.Source), t.hide(e.Message)
		t.options.Log(e)
	}
}

// isSecret reports whether v holds a Sensitive, or a secret that travels as plain text.
func (t *Transaction) isSecret(v pcore.Value) bool {
	return pcore.HasSensitive(v) || pcore.Holds(v, func(v pcore.Value) bool {
		text, ok := resource.Text(v)
		return ok && (t.options.Mask.In(text) || t.knownSecrets().In(text))
	})
}

// secretIn reports whether an attribute is declared as a secret. What it replaces is then likely to be one too.
func (n *node) secretIn(name string) bool {
	v, _ := n.Get(name)
	return n.t.isSecret(v)
}

// holdsSecret reports whether n's own declaration has a secret in it, or may turn out to.
func (n *node) holdsSecret() bool {
	return n.pending || slices.ContainsFunc(n.Params, func(p catalog.Param) bool {
		_, ordering := graph.Metaparameter(p.Name) // a reference that resembles a secret puts none in a file
		return !ordering && n.t.isSecret(p.Value)
	})
}
