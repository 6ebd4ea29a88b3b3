package applier

import (
	"container/heap"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/applier/internal/types/schedule"
	"example.com/pullet/internal/diag"
)

// Apply makes the changes. Cancelling ctx lets the current resource finish, and skips the rest.
func (t *Transaction) Apply(ctx context.Context) *Report {
	if t.options.Offline || t.started {
		return &Report{Version: ReportVersion, ExitCode: 1, Error: "this transaction is offline, or has been applied"}
	}
	defer t.Close()
	r := t.report
	t.started, r.Started, r.Timings = true, time.Now(), map[string]float64{}
	if t.catalog.Version != "" {
		t.options.Log.Printf(diag.Info, "Applying configuration version '%s'", t.catalog.Version)
	}
	t.host.Changed() // time has passed since Prepare
	t.loadJournal()
	if err := t.traverse(ctx); err != nil {
		r.Error, r.ExitCode = t.hide(err.Error()), 1
		t.emit(diag.Entry{Level: diag.Err, Message: "Failed to apply catalog: " + r.Error})
	}
	for _, n := range t.nodes {
		if n.done || n.role != primitive {
			continue
		}
		switch {
		case ctx.Err() != nil:
			r.Interrupted, n.skipped = true, true
		case r.Error != "":
			n.skipped = true
		default:
			n.fail(errors.New("it is in a dependency cycle with a generated resource"))
		}
		r.count(n, 0)
	}
	t.saveState()
	r.Owed = t.journal.refs()
	r.Seconds = time.Since(r.Started).Seconds()
	return r
}

// traverse evaluates each node once all before it are done, earliest in the manifest first.
func (t *Transaction) traverse(stop context.Context) error {
	ctx := context.WithoutCancel(stop)
	for _, n := range t.nodes {
		if n.waiting == 0 {
			heap.Push(&t.ready, n)
		}
	}
	var unsuited []*node
	progress, clock := false, time.Now()
	for len(t.ready) > 0 && stop.Err() == nil {
		n := heap.Pop(&t.ready).(*node)
		if t.unsuitable(ctx, n) != nil {
			unsuited = append(unsuited, n)
		} else {
			if err := t.evaluate(ctx, n); err != nil {
				return err
			}
			progress, clock = true, t.finish(n, clock)
		}
		if len(t.ready) > 0 || len(unsuited) == 0 {
			continue
		}
		for _, n := range unsuited {
			if progress {
				heap.Push(&t.ready, n)
				continue
			}
			if n.skipped = !t.selected(n); !n.skipped {
				n.giveUp(t.unsuitable(ctx, n))
			}
			clock = t.finish(n, clock)
		}
		progress, unsuited = false, nil
	}
	return nil
}

func (n *node) giveUp(unsuitable error) {
	source := ""
	if errors.Is(unsuitable, resource.ErrNoProvider) {
		source = resource.Bare
	}
	n.Log(diag.Err, source, fmt.Sprint(unsuitable))
	n.record(Event{Status: StatusFailure, Message: fmt.Sprint(unsuitable)})
}

func (t *Transaction) unsuitable(ctx context.Context, n *node) error {
	if conditional, ok := n.Impl.(resource.Conditional); ok {
		return conditional.Suitable(ctx, &t.host)
	}
	return nil
}

// finish releases the dependents of n, and passes on any failure.
func (t *Transaction) finish(n *node, began time.Time) (now time.Time) {
	n.done, now = true, time.Now()
	if n.role == primitive {
		t.settle(n)
		t.report.count(n, now.Sub(began))
	}
	causes := slices.DeleteFunc(n.causes, func(cause *node) bool { return cause.announced })
	if n.failed {
		causes = append(causes, n)
	}
	for _, e := range n.out {
		next := e.to
		next.blocked = next.blocked || n.blocked || n.failed
		for _, cause := range causes {
			if !slices.Contains(next.causes, cause) {
				next.causes = append(next.causes, cause)
			}
		}
		if next.waiting--; next.waiting == 0 {
			heap.Push(&t.ready, next)
		}
	}
	return now
}

// evaluate skips or applies one node. An error ends the run.
func (t *Transaction) evaluate(ctx context.Context, n *node) error {
	selected := t.selected(n)
	if n.role != primitive {
		if selected && !n.blocked {
			n.refresh(ctx)
		}
		return nil
	}
	if selected {
		var err error
		if selected, err = t.due(n); err != nil {
			return err
		}
	}
	if selected && !n.blocked {
		_ = t.resolve(ctx, n) // kept in n.unresolved
	}
	// As in Puppet, even a resource that is skipped brings in what it contains.
	if expander, ok := n.Impl.(resource.Expander); ok && n.unresolved == nil {
		t.expand(ctx, n, expander)
	}
	switch {
	case n.unresolved != nil && !n.blocked:
		n.fail(n.unresolved)
	case !selected:
		n.skipped = true
	case n.blocked:
		n.skip()
	default:
		if n.Has("schedule") {
			t.remember().Checked[t.stateKey(n)], t.state.dirty = time.Now(), true
		}
		n.converge(ctx)
		n.refresh(ctx)
	}
	return nil
}

func (n *node) skip() {
	for _, cause := range n.causes {
		if !cause.announced {
			cause.announced = true
			n.Log(diag.Notice, "", "Dependency "+cause.String()+" has failures: true")
		}
	}
	n.Log(diag.Warning, "", "Skipping because of failed dependencies")
	n.skipped, n.entry().Skipped = true, true
}

func (t *Transaction) selected(n *node) bool {
	tagged := func(want string) bool {
		return slices.ContainsFunc(n.Tags, func(tag string) bool { return strings.EqualFold(tag, want) })
	}
	return !slices.ContainsFunc(t.options.SkipTags, tagged) && (len(t.options.Tags) == 0 || slices.ContainsFunc(t.options.Tags, tagged))
}

// schedule finds the schedule that n names, if any.
func (t *Transaction) schedule(n *node) (*schedule.Schedule, error) {
	name := n.Decl.String("schedule")
	if name == "" || n.role != primitive {
		return nil, nil
	}
	s := schedule.Builtin(name)
	if declared := t.find("Schedule", name); declared != nil {
		s, _ = declared.Impl.(*schedule.Schedule)
	}
	if s == nil {
		return nil, diag.Errorf(n.At, "Could not find schedule %s", name)
	}
	return s, nil
}

func (t *Transaction) due(n *node) (bool, error) {
	if t.options.IgnoreSchedules {
		return true, nil
	}
	s, err := t.schedule(n)
	if s == nil {
		return true, err
	}
	return s.Matches(t.remember().Checked[t.stateKey(n)], time.Now()), nil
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
