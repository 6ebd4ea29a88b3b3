package applier

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/sys/atomicfile"
)

const journalVersion = 1

// journal is the refreshes that are owed. One is written down before the change that causes it,
// and struck out once it is made. A crash in between therefore repeats a refresh, but never loses one.
type journal struct {
	owed map[string]bool // true for one that an earlier run left; nil if there is no journal
}

type journalFile struct {
	Version int      `json:"version"`
	Owed    []string `json:"owed"`
}

func (j *journal) refs() []string { return slices.Sorted(maps.Keys(j.owed)) }

func (t *Transaction) loadJournal() {
	if t.options.Journal == "" {
		return
	}
	var file journalFile
	if err := atomicfile.ReadJSON(t.options.Journal, journalVersion, &file); err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.options.Log.Printf(diag.Warning, "Refreshes that an earlier run owed may be lost: %v", err)
	}
	t.journal.owed = map[string]bool{}
	if len(file.Owed) == 0 {
		return
	}
	for _, n := range t.nodes {
		if n.role != primitive || !n.refreshable() && !n.foreign {
			continue
		}
		if key := t.stateKey(n); slices.Contains(file.Owed, key) {
			t.journal.owed[key] = true
			if n.refreshable() {
				n.events, n.provoked = 1, true
				n.Log(diag.Info, "", "A refresh is owed from an earlier run")
			}
		}
	}
	if len(t.journal.owed) < len(file.Owed) && !t.options.Noop {
		t.saveJournal()
	}
}

// saveJournal only warns of a failure: a host with a full disk must still be enforced.
func (t *Transaction) saveJournal() {
	err := os.MkdirAll(filepath.Dir(t.options.Journal), 0o700)
	if err == nil {
		err = atomicfile.WriteJSON(t.options.Journal, journalFile{journalVersion, t.journal.refs()})
	}
	if err != nil {
		t.options.Log.Printf(diag.Warning, "Could not record the refreshes that are owed: %v", err)
	}
}

// owe records the refreshes that a change to n will cause. It returns a way to withdraw them.
func (t *Transaction) owe(n *node, itself bool) (withdraw func()) {
	if t.journal.owed == nil {
		return func() {}
	}
	var added []string
	var passed []*node
	var reach func(target *node)
	follow := func(from *node) {
		for _, e := range from.out {
			if e.refresh && e.to.refreshable() && !e.to.noop && !e.to.journalled {
				reach(e.to)
			}
		}
	}
	reach = func(target *node) {
		if target.role != primitive {
			target.journalled, passed = true, append(passed, target)
			follow(target)
			return
		}
		key := t.stateKey(target)
		if _, known := t.journal.owed[key]; !known {
			t.journal.owed[key], added = false, append(added, key)
		}
	}
	if follow(n); itself {
		reach(n)
	}
	if len(added) > 0 {
		t.saveJournal()
	}
	return func() {
		for _, container := range passed {
			container.journalled = false
		}
		for _, key := range added {
			delete(t.journal.owed, key)
		}
		if len(added) > 0 {
			t.saveJournal()
		}
	}
}

// settle strikes out the refresh of a finished resource, unless a failure stood in its way.
// Tags, a schedule or noop drop this run's refresh, as in Puppet, but not an earlier run's.
func (t *Transaction) settle(n *node) {
	if len(t.journal.owed) == 0 || !n.refreshable() {
		return
	}
	key := t.stateKey(n)
	inherited, owed := t.journal.owed[key]
	refreshed := n.report != nil && n.report.Refreshed
	if owed && (refreshed || !n.failed && !n.blocked && (!inherited || !n.skipped && !n.noop)) {
		delete(t.journal.owed, key)
		t.saveJournal()
	}
}
