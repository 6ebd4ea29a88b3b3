package applier

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/sys/atomicfile"
)

const (
	stateVersion = 1
	stateName    = "resources.json"
	stateExpiry  = 62 * 24 * time.Hour // longer than any schedule's period
)

// state is what one run remembers for the next. It is read only if the run needs it.
type state struct {
	Version int                          `json:"version"`
	Checked map[string]time.Time         `json:"checked,omitempty"`      // of resources with a schedule
	Audited map[string]map[string]string `json:"audited,omitempty"`      // by resource, then property
	Secret  map[string]bool              `json:"secret_files,omitempty"` // paths that a secret was written to
	dirty   bool
}

func (t *Transaction) stateKey(n *node) string { return t.options.Mask.Hide(n.String()) }

func (t *Transaction) remember() *state {
	s := &t.state
	if s.Version != 0 {
		return s
	}
	s.Checked, s.Audited, s.Secret = map[string]time.Time{}, map[string]map[string]string{}, map[string]bool{}
	if t.options.StateDir != "" {
		err := atomicfile.ReadJSON(filepath.Join(t.options.StateDir, stateName), stateVersion, s)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			t.options.Log.Printf(diag.Warning, "Schedules and audits start afresh: %v", err)
		}
	}
	if s.Checked == nil || s.Audited == nil || s.Secret == nil { // a null in the file
		s.Checked, s.Audited, s.Secret = map[string]time.Time{}, map[string]map[string]string{}, map[string]bool{}
	}
	s.Version = stateVersion
	return s
}

func (t *Transaction) saveState() {
	if t.state.dirty {
		t.writeState(&t.state)
	}
}

func (t *Transaction) writeState(s *state) {
	if t.options.StateDir == "" {
		return
	}
	maps.DeleteFunc(s.Checked, func(_ string, at time.Time) bool { return time.Since(at).Abs() > stateExpiry })
	err := os.MkdirAll(t.options.StateDir, 0o700)
	if err == nil {
		err = atomicfile.WriteJSON(filepath.Join(t.options.StateDir, stateName), s)
	}
	if err != nil {
		t.options.Log.Printf(diag.Warning, "Could not save the state of resources: %v", err)
	}
}

// audited lists the properties that the audit metaparameter names. It is nil for a Ruby type's "all".
func (n *node) audited() []string {
	names := n.Strings("audit")
	if n.Schema == nil || n.foreign {
		return slices.DeleteFunc(names, func(name string) bool { return name == "all" })
	}
	var properties []string
	for _, name := range names {
		if name != "all" && name != "name" && n.Schema.Attribute(name) == nil {
			n.Failf("audit", "Cannot audit %s: not a valid attribute for %s", name, n)
		}
		for _, a := range n.Schema.Attributes {
			if a.Property && (name == a.Name || name == "all") {
				properties = append(properties, a.Name)
			}
		}
	}
	return properties
}

// audit compares properties with what the last run saw, and counts those that differ but are not being changed.
func (n *node) audit(ctx context.Context, changes []resource.Change) (events int) {
	if !n.Has("audit") {
		return 0
	}
	reader, ok := n.Impl.(resource.Reader)
	if !ok {
		n.Log(diag.Warning, "", "This type has nothing that pullet can audit")
		return 0
	}
	live, err := reader.Read(ctx, &n.t.host)
	if err != nil {
		n.fail(err)
		return 0
	}
	names := n.audited()
	if len(names) == 0 && n.foreign {
		names = references(live.Keys())
	}
	key, seen := n.t.stateKey(n), map[string]string{}
	last := n.t.remember().Audited[key]
	for _, name := range names {
		value, ok := live.Field(name)
		if !ok {
			value = pcore.String("absent")
		}
		if n.secretIn(name) || name == "password" || name == "content" && n.Secret() || pcore.HasSensitive(value) {
			n.Log(diag.Warning, name, "A secret is not audited, since that would store a trace of it")
			continue
		}
		seen[name] = n.t.hide(resource.Show(value))
		was, known := last[name]
		switch {
		case !known:
			n.Log(diag.Notice, name, "audit change: newly-recorded value "+pcore.ToString(value))
		case was != seen[name] && !slices.ContainsFunc(changes, func(c resource.Change) bool { return c.Property == name }):
			message := "audit change: previously recorded value " + was + " has been changed to " + seen[name]
			n.Log(n.Level(), name, message)
			n.record(Event{Property: name, Status: StatusAudit, Message: message})
			events++
		}
	}
	if !maps.Equal(last, seen) {
		n.t.state.Audited[key], n.t.state.dirty = seen, true
	}
	return events
}
