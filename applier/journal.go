package applier

import (
	"maps"
	"slices"

	"example.com/pullet/internal/diag"
)

// journal is the refreshes that are owed. One is written down before the change that causes it,
// and struck out once it is made. A crash in between therefore repeats a refresh, but never loses one.
type journal struct {
	owed map[string]bool // true for one that an earlier run left; nil if there is no journal
	// amended says that the file is behind, and that the amendments beside it hold the rest.
	amended bool
}

func (j *journal) refs() []string { return slices.Sorted(maps.Keys(j.owed)) }

func (t *Transaction) loadJournal() {
	if t.options.Journal == "" {
		return
	}
	unclaimed := t.readJournal()
	t.journal.owed = map[string]bool{}
	if len(unclaimed) == 0 {
		return
	}
	for _, n := range t.nodes {
		// A Ruby type that could not be loaded this time may well be refreshable.
		mayBeOwed := n.role == primitive && (n.refreshable() || n.foreign)
		if !mayBeOwed {
			continue
		}
		key := t.stateKey(n)
		if !unclaimed[key] {
			continue
		}
		delete(unclaimed, key)
		t.journal.owed[key] = true
		if n.refreshable() && !n.outside {
			n.receive(1, true)
			n.Log(diag.Info, "", "A refresh is owed from an earlier run")
		}
	}
	t.dropUnclaimed(slices.Sorted(maps.Keys(unclaimed)))
}

// dropUnclaimed gives up the refreshes whose resources have left the catalog. Only a full run that changes things may.
func (t *Transaction) dropUnclaimed(keys []string) {
	if t.options.Noop || t.isPart {
		for _, key := range keys {
			t.journal.owed[key] = true
		}
		return
	}
	for _, key := range keys {
		t.options.Log.Printf(diag.Warning, "A refresh of %s was owed from an earlier run. It is not made, since the catalog no longer has that resource", key)
	}
	if len(keys) > 0 {
		t.saveJournal()
	}
}

// owe records the refreshes that a change to n will cause. It returns a way to withdraw them.
func (t *Transaction) owe(n *node, itself bool) (withdraw func()) {
	if t.journal.owed == nil {
		return func() {}
	}
	d := &debt{t: t}
	d.addSubscribers(n)
	if itself {
		d.add(n)
	}
	t.amendJournal(d.keys, true)
	return d.withdraw
}

// debt is what one change adds to the journal.
type debt struct {
	t          *Transaction
	keys       []string
	containers []*node // those that it passed through
}

func (d *debt) addSubscribers(n *node) {
	for _, subscriber := range n.subscribers() {
		if !subscriber.noop && !subscriber.journalled {
			d.add(subscriber)
		}
	}
}

func (d *debt) add(target *node) {
	if target.role != primitive {
		// The mark spares each further change in a large class the same search.
		target.journalled = true
		d.containers = append(d.containers, target)
		d.addSubscribers(target)
		return
	}
	key := d.t.stateKey(target)
	if _, known := d.t.journal.owed[key]; !known {
		d.t.journal.owed[key] = false
		d.keys = append(d.keys, key)
	}
}

func (d *debt) withdraw() {
	for _, container := range d.containers {
		container.journalled = false
	}
	for _, key := range d.keys {
		delete(d.t.journal.owed, key)
	}
	d.t.amendJournal(d.keys, false)
}

// settle strikes out the refresh of a finished resource, unless a failure or the gate stood in its way.
// Tags, a schedule or noop drop this run's refresh, as in Puppet, but not an earlier run's.
func (t *Transaction) settle(n *node) {
	if len(t.journal.owed) == 0 || !n.refreshable() {
		return
	}
	key := t.stateKey(n)
	inherited, owed := t.journal.owed[key]
	if !owed {
		return
	}
	refreshed := n.report != nil && n.report.Refreshed
	hindered := n.failed || n.blocked || n.waitsFor != nil
	passedOver := n.skipped || n.noop
	stillOwed := !refreshed && (hindered || inherited && passedOver)
	if !stillOwed {
		delete(t.journal.owed, key)
		t.amendJournal([]string{key}, false)
	}
}
