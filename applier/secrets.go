package applier

import (
	"path/filepath"
	"slices"

	"example.com/pullet/applier/internal/graph"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/mask"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// secrets is what the run knows to hide. It is gathered when something is first
// logged, so a run that changes nothing does not pay for it.
type secrets struct {
	known   *mask.Set          // the catalog's Sensitive values
	editors map[string][]*node // by the path that they write into
	indexed int                // how many nodes editors covers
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

// writesSecret reports whether any resource of this catalog writes a secret into path.
func (t *Transaction) writesSecret(path string) bool {
	s := &t.secrets
	if s.editors == nil {
		s.editors = map[string][]*node{}
	}
	for ; s.indexed < len(t.nodes); s.indexed++ {
		n := t.nodes[s.indexed]
		for _, edited := range n.edits() {
			edited = filepath.Clean(edited)
			s.editors[edited] = append(s.editors[edited], n)
		}
	}
	return slices.ContainsFunc(s.editors[filepath.Clean(path)], (*node).holdsSecret)
}

// Secret implements resource.Owner.
func (n *node) Secret() bool {
	return n.holdsSecret() || slices.ContainsFunc(n.edits(), func(path string) bool {
		return n.t.writesSecret(path) || n.t.remember().Secret[n.t.options.Mask.Hide(filepath.Clean(path))]
	})
}

// markSecretFiles notes where a secret is about to go, so that a later catalog
// which no longer mentions it does not show it as old content.
func (t *Transaction) markSecretFiles(n *node) {
	if paths := n.edits(); len(paths) > 0 && n.holdsSecret() {
		for _, path := range paths {
			if key := t.options.Mask.Hide(filepath.Clean(path)); !t.remember().Secret[key] {
				t.state.Secret[key], t.state.dirty = true, true
			}
		}
		t.saveState()
	}
}

// clearSecretFiles forgets a file whose whole content has just been replaced by something plain.
func (t *Transaction) clearSecretFiles(n *node, changes []resource.Change) {
	if n.Type != "File" || changes[0].Property != "ensure" && changes[0].Property != "content" {
		return
	}
	for _, path := range n.edits() {
		if key := t.options.Mask.Hide(path); t.remember().Secret[key] && !t.writesSecret(path) {
			delete(t.state.Secret, key)
			t.state.dirty = true
		}
	}
}
