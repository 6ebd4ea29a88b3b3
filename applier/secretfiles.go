package applier

import (
	"maps"
	"path/filepath"
	"slices"

	"example.com/pullet/applier/internal/resource"
)

// The state remembers which files hold a secret, so that a later catalog
// which no longer mentions it does not show it as old content, nor back it up.

// noteSecretFiles finds those files before anything is applied. A file counts even if it is
// right already, as it is on a host that Puppet has managed until now.
func (t *Transaction) noteSecretFiles() {
	s := &t.secrets
	s.written, s.undecided = map[string]bool{}, map[string][]*node{}
	noSecrets := t.knownSecrets().Empty() && t.options.Mask.Empty()
	for _, n := range t.nodes {
		switch {
		case n.role != primitive:
		case n.pending:
			for _, path := range n.editedPaths() {
				s.undecided[path] = append(s.undecided[path], n)
			}
		case noSecrets:
			n.surveyed = true
		default:
			t.noteSecretsOf(n, false)
		}
	}
}

// noteSecretsOf looks at a resource whose values were not all known at the start, or that is about to change.
func (t *Transaction) noteSecretsOf(n *node, changing bool) {
	if n.surveyed && !changing {
		return
	}
	n.surveyed = true
	paths := n.editedPaths()
	if len(paths) == 0 || !n.holdsSecret() {
		return
	}
	for _, path := range paths {
		t.secrets.written[path] = true
		key := t.options.Mask.Hide(path)
		if !t.remember().Secret[key] {
			t.state.Secret[key] = true
			t.state.dirty = true
			t.secrets.unsaved = t.secrets.unsaved || !t.secrets.savedAhead[key]
		}
	}
}

// saveSecretFiles makes sure, before a change, that a kill will not lose what has been noted. So that a thousand
// secrets do not take a thousand saves, it also lists each file whose content is not known yet. The end of the run corrects that.
func (t *Transaction) saveSecretFiles() {
	if !t.secrets.unsaved {
		return
	}
	ahead := maps.Clone(t.state.Secret)
	for _, n := range t.nodes {
		contentUnknown := n.pending || n.offspring || !n.surveyed
		if contentUnknown && !n.done && n.role == primitive {
			for _, path := range n.editedPaths() {
				ahead[t.options.Mask.Hide(path)] = true
			}
		}
	}
	provisional := t.state
	provisional.Secret = ahead
	t.writeState(&provisional)
	t.secrets.savedAhead = ahead
	t.secrets.unsaved = false
}

func (n *node) editedPaths() []string {
	var paths []string
	for _, path := range n.edits() {
		if path != "" {
			paths = append(paths, filepath.Clean(path))
		}
	}
	return paths
}

// writesSecret reports whether any resource of this catalog writes a secret into path, or may turn out to.
func (t *Transaction) writesSecret(path string) bool {
	// Those that have been resolved since are dropped, so that none is looked at twice.
	undecided := t.secrets.undecided[path]
	for len(undecided) > 0 && !undecided[0].pending {
		t.noteSecretsOf(undecided[0], false)
		undecided = undecided[1:]
		t.secrets.undecided[path] = undecided
	}
	return len(undecided) > 0 || t.secrets.written[path]
}

// Secret implements resource.Owner.
func (n *node) Secret() bool {
	return n.holdsSecret() || slices.ContainsFunc(n.editedPaths(), func(path string) bool {
		return n.t.writesSecret(path) || n.t.remember().Secret[n.t.options.Mask.Hide(path)]
	})
}

// clearSecretFiles forgets a file whose whole content has just been replaced by something plain.
func (t *Transaction) clearSecretFiles(n *node, changes []resource.Change) {
	replaced := n.Type == "File" && (changes[0].Property == "ensure" || changes[0].Property == "content")
	if !replaced {
		return
	}
	for _, path := range n.editedPaths() {
		key := t.options.Mask.Hide(path)
		if t.remember().Secret[key] && !t.writesSecret(path) {
			delete(t.state.Secret, key)
			t.state.dirty = true
		}
	}
}
