package applier

import (
	"maps"
	"slices"
	"time"

	"example.com/pullet/applier/internal/resource"
)

// batch is a stretch of resources whose edits of a file are written together: see host.SaveDraft.
// It ends before anything else is applied, so no other resource finds the file behind.
type batch struct {
	editors map[string][]*node // by the file that they wait for
	// finished are the resources since the batch began. They are counted once it is known whether they failed.
	finished []finishedNode
}

type finishedNode struct {
	*node
	took time.Duration
}

// joinsBatch reports whether n reaches the host only through drafts. A Deferred might read any file.
func (n *node) joinsBatch() bool {
	drafter, ok := n.Impl.(resource.Drafter)
	return ok && drafter.Drafts() && !n.pending
}

// hold lets the resource being applied leave the writing of a file to the end of the batch.
func (t *Transaction) hold(file string) bool {
	if t.current == nil || !t.current.joinsBatch() {
		return false
	}
	if t.batch.editors == nil {
		t.batch.editors = map[string][]*node{}
	}
	t.batch.editors[file] = append(t.batch.editors[file], t.current)
	return true
}

// account adds a finished resource to the journal and the report, now or at the end of the batch.
func (t *Transaction) account(n *node, took time.Duration) {
	if t.batch.editors != nil {
		t.batch.finished = append(t.batch.finished, finishedNode{n, took})
		return
	}
	t.settle(n)
	t.report.count(n, took)
}

// endBatch writes the files. If one cannot be written, each of its editors fails after all.
func (t *Transaction) endBatch() {
	ended := t.batch
	if ended.editors == nil {
		return
	}
	t.batch = batch{}
	failures := t.host.CommitDrafts()
	for _, file := range slices.Sorted(maps.Keys(failures)) {
		for _, editor := range ended.editors[file] {
			editor.fail(failures[file])
			t.blockDependents(editor)
		}
	}
	for _, n := range ended.finished {
		t.account(n.node, n.took)
	}
}

// blockDependents passes a failure on. One that comes late also goes through the nodes that are done.
func (t *Transaction) blockDependents(n *node) {
	for _, e := range t.walk.Out(n.id) {
		dependent := t.vertices[e.To]
		passedOn := dependent.blocked
		dependent.blocked = true
		dependent.blockers = append(dependent.blockers, n)
		if dependent.done && !passedOn {
			t.blockDependents(dependent)
		}
	}
}
