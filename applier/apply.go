package applier

import (
	"context"
	"errors"
	"fmt"
	"path"
	"time"

	"example.com/pullet/applier/internal/graph"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/diag"
)

// Apply makes the changes. Cancelling ctx lets the current resource finish, and skips the rest.
func (t *Transaction) Apply(ctx context.Context) *Report {
	if t.options.Offline || t.walk != nil {
		return &Report{Version: ReportVersion, ExitCode: 1, Error: "this transaction is offline, or has been applied"}
	}
	defer t.Close()
	t.stop = ctx
	t.walk = t.graph.Walk()
	report := t.report
	report.Started = time.Now()
	report.Timings = map[string]float64{}
	if t.catalog.Version != "" && !t.isPart {
		t.options.Log.Printf(diag.Info, "Applying configuration version '%s'", t.catalog.Version)
	}
	t.host.Changed() // time has passed since Prepare
	t.host.Stop = ctx.Done()
	t.host.Resource = t.currentKey
	t.host.Mending = t.isPart
	t.host.Hold = t.hold
	t.host.FindOrphans()
	t.loadJournal()
	t.noteSecretFiles()

	// A stop is heard between resources, so that none is left half done.
	if err := t.traverse(context.WithoutCancel(ctx)); err != nil {
		report.Error = t.hide(err.Error())
		report.ExitCode = 1
		t.emit(diag.Entry{Level: diag.Err, Message: "Failed to apply catalog: " + report.Error})
	}
	t.countUnreached()

	t.saveState()
	if t.journal.amended {
		t.saveJournal()
	}
	report.Owed = t.journal.refs()
	report.Seconds = time.Since(report.Started).Seconds()
	return report
}

// currentKey names the resource that is being applied, as state files do.
func (t *Transaction) currentKey() string {
	if t.current == nil {
		return ""
	}
	return t.stateKey(t.current)
}

// traverse evaluates every node that it can. A resource with no working provider is put off for as
// long as anything else gets done, since that may install what it needs.
func (t *Transaction) traverse(ctx context.Context) error {
	t.clock = time.Now()
	for {
		putOff, progressed, err := t.evaluateReady(ctx)
		t.endBatch()
		if err != nil || len(putOff) == 0 || t.stop.Err() != nil {
			return err
		}
		for _, n := range putOff {
			if progressed {
				t.walk.Offer(n.id)
			} else {
				t.giveUp(ctx, n)
			}
		}
	}
}

// evaluateReady goes on until no node is ready, or the run is stopped.
func (t *Transaction) evaluateReady(ctx context.Context) (putOff []*node, progressed bool, err error) {
	for t.stop.Err() == nil {
		id, ok := t.walk.Next()
		if !ok {
			break
		}
		n := t.vertices[id]
		if t.inPart(n) {
			if n.role == primitive && !n.joinsBatch() {
				t.endBatch()
			}
			t.current, t.host.Type = n, n.Type
			if t.unsuitable(ctx, n) != nil {
				putOff = append(putOff, n)
				continue
			}
			if err := t.evaluate(ctx, n); err != nil {
				return nil, progressed, err
			}
		}
		t.finish(n)
		progressed = true
	}
	return putOff, progressed, nil
}

func (t *Transaction) unsuitable(ctx context.Context, n *node) error {
	if conditional, ok := n.Impl.(resource.Conditional); ok {
		return conditional.Suitable(ctx, &t.host)
	}
	return nil
}

// giveUp fails a resource whose provider nothing else is left to install.
func (t *Transaction) giveUp(ctx context.Context, n *node) {
	if !t.walk.Ready(n.id) {
		return // another resource has taken it in since
	}
	defer t.finish(n)
	if !t.selected(n) {
		n.skipped = true
		return
	}
	reason := t.unsuitable(ctx, n)
	source := ""
	if errors.Is(reason, resource.ErrNoProvider) {
		source = resource.Bare
	}
	n.Log(diag.Err, source, fmt.Sprint(reason))
	n.record(Event{Status: StatusFailure, Message: fmt.Sprint(reason)})
}

// evaluate skips or applies one node. An error ends the run.
func (t *Transaction) evaluate(ctx context.Context, n *node) error {
	wanted := t.selected(n)
	free := !n.blocked && n.waitsFor == nil
	if n.role != primitive {
		if wanted && free {
			n.refresh(ctx)
		}
		return nil
	}
	if wanted {
		due, err := t.due(n)
		if err != nil {
			return err
		}
		wanted = due
	}

	// A Deferred is called as late as can be, since the resources before it may be what it needs.
	if wanted && free {
		_ = t.resolve(ctx, n) // kept in n.unresolved
	}
	// As in Puppet, even a resource that is skipped brings in what it contains.
	if expander, ok := n.Impl.(resource.Expander); ok && n.unresolved == nil {
		t.expand(ctx, n, expander)
	}

	switch {
	case n.unresolved != nil && free:
		n.fail(n.unresolved)
	case !wanted:
		n.skipped = true
	case n.blocked:
		n.skip()
	case n.waitsFor != nil:
		n.wait("it comes after " + n.waitsFor.String())
	default:
		n.converge(ctx)
		n.refresh(ctx)
		n.leaveGate()
		t.markChecked(n)
	}
	return nil
}

// finish counts n, passes on its failure or its wait, and releases its dependents.
func (t *Transaction) finish(n *node) {
	n.done = true
	if n.role == primitive && !n.outside {
		began := t.clock
		t.clock = time.Now()
		t.account(n, t.clock.Sub(began))
	}
	if n.failed || n.blocked {
		t.blockDependents(n)
	}
	for _, e := range t.walk.Out(n.id) {
		dependent := t.vertices[e.To]
		if dependent.waitsFor == nil {
			dependent.waitsFor = n.waitsFor
		}
	}
	t.walk.Finish(n.id)
}

// countUnreached accounts for the resources that the run never got to.
func (t *Transaction) countUnreached() {
	for _, n := range t.nodes {
		if n.done || n.outside || n.role != primitive {
			continue
		}
		switch {
		case t.stop.Err() != nil:
			t.report.Interrupted = true
			n.skipped = true
		case t.report.Error != "":
			n.skipped = true
		default:
			n.fail(errors.New("it is in a dependency cycle with a generated resource"))
		}
		t.report.count(n, 0)
	}
}

// skip reports that something that n depends on has failed.
func (n *node) skip() {
	n.announceFailures(n)
	n.Log(diag.Warning, "", "Skipping because of failed dependencies")
	n.skipped = true
	n.entry().Skipped = true
}

// announceFailures names the failures behind a blocked node. As in Puppet, each is named only once in a run,
// so no edge is followed twice, however many failures and dependents there are.
func (n *node) announceFailures(blocked *node) {
	blockers := blocked.blockers
	blocked.blockers = nil
	for _, blocker := range blockers {
		n.announceFailures(blocker)
		if blocker.failed && !blocker.announced {
			blocker.announced = true
			n.Log(diag.Notice, "", "Dependency "+blocker.String()+" has failures: true")
		}
	}
}

// nest makes n, which is being applied, contain children. They come next, and its dependents wait for them too.
func (t *Transaction) nest(n *node, children []*node) {
	isChild := make(map[*node]bool, len(children))
	for _, child := range children {
		isChild[child] = true
		isNew := int(child.id) >= len(t.vertices) || t.vertices[child.id] != child
		if isNew {
			child.id = t.walk.Add()
			t.vertices = append(t.vertices, child)
			t.nodes = append(t.nodes, child)
		}
		child.outside = false
		t.feeds(child)
	}
	placed := make([]graph.Child, len(children))
	for i, child := range children {
		placed[i] = graph.Child{ID: child.id, After: n.id}
		if child.Type != "File" {
			continue
		}
		if dir := t.find("File", path.Dir(child.Title)); dir != child && isChild[dir] {
			placed[i].After = dir.id
		}
	}
	end := &node{Decl: resource.Decl{Resource: n.Resource}, t: t, role: closing, noop: t.options.Noop}
	end.id = t.walk.Nest(n.id, placed)
	t.vertices = append(t.vertices, end)
}

// guard turns a panic in a resource type into an error, so that it cannot end a daemon.
func guard[T any](f func() (T, error)) (result T, err error) {
	defer func() {
		if problem := recover(); problem != nil {
			err = fmt.Errorf("internal error: %v", problem)
		}
	}()
	return f()
}
