package applier

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/mask"
)

// converge plans one resource and makes its changes.
func (n *node) converge(ctx context.Context) {
	if !n.awaitOrphans() {
		return
	}
	changes, planned := n.plan(ctx)
	if !planned {
		return
	}
	n.t.noteSecretsOf(n, len(changes) > 0)
	changesHost := len(changes) > 0 && !n.noop
	if changesHost && !n.admit(changes) {
		return
	}
	audits := n.audit(ctx, changes)
	if len(changes)+audits == 0 {
		return
	}

	// What must survive a kill is written down before the first change.
	withdraw := func() {}
	if !n.noop {
		withdraw = n.t.owe(n, n.refreshesItself())
		n.t.saveSecretFiles()
	}
	changes, changed := n.makeChanges(ctx, changes)
	if n.failed {
		if !changed {
			withdraw()
		}
		return
	}
	if changed {
		n.t.clearSecretFiles(n, changes)
	}

	n.send(len(changes)+audits, changed || audits > 0)
	if n.refreshesItself() {
		n.receive(len(changes), changed)
	}
	if n.events > 0 && slices.ContainsFunc(changes, n.absorbsRefresh) {
		n.Log(diag.Info, "", "Unscheduling refresh on "+n.String())
		n.events = 0
	}
}

// awaitOrphans lets a command that a killed run left behind end before the resource is even looked at,
// since what it does decides whether it is needed again.
func (n *node) awaitOrphans() (ended bool) {
	if n.noop {
		return true
	}
	err := n.t.host.AwaitOrphans(host.DefaultTimeout, func(level diag.Level, message string) { n.Log(level, "", message) })
	if err != nil {
		n.fail(err)
		n.events = 0 // the journal keeps the refresh
	}
	return err == nil
}

// plan asks the resource what differs. If it cannot tell, it has failed.
func (n *node) plan(ctx context.Context) (changes []resource.Change, planned bool) {
	changes, err := guard(func() ([]resource.Change, error) { return n.Impl.Plan(ctx, &n.t.host) })
	switch {
	case errors.Is(err, resource.ErrPrefetch):
		n.Log(diag.Warning, "", err.Error())
		n.record(Event{Status: StatusFailure, Message: err.Error()})
		n.events = 0 // Puppet skips such a resource, refresh and all
	case err != nil:
		n.fail(err)
	}
	return changes, err == nil
}

// makeChanges tries every change, even after one has failed, and gives all that there turned out to be.
func (n *node) makeChanges(ctx context.Context, planned []resource.Change) (changes []resource.Change, changed bool) {
	changes = planned
	for i := 0; i < len(changes); i++ {
		if n.change(ctx, changes[i]) {
			changed = true
		}
		if stepper, ok := n.Impl.(resource.Stepper); ok && i == len(changes)-1 {
			next, err := stepper.NextChange(ctx)
			if err != nil {
				n.fail(err)
			} else if next != nil {
				changes = append(changes, *next)
			}
		}
	}
	if flusher, ok := n.Impl.(resource.Flusher); ok && changed {
		if err := n.mutate(func() error { return flusher.Flush(ctx, &n.t.host) }); err != nil {
			n.fail(err)
		}
	}
	return changes, changed
}

func (n *node) absorbsRefresh(c resource.Change) bool {
	absorber, ok := n.Impl.(resource.RefreshAbsorber)
	return ok && absorber.AbsorbsRefresh(c)
}

func (n *node) refreshesItself() bool {
	_, ok := n.Impl.(resource.SelfRefresher)
	return ok && !n.removing()
}

// mutate runs something that changes the host.
func (n *node) mutate(f func() error) error {
	defer n.t.host.Changed()
	_, err := guard(func() (struct{}, error) { return struct{}{}, f() })
	return err
}

func (n *node) fail(err error) {
	n.Log(diag.Err, "", "Could not evaluate: "+err.Error())
	n.record(n.withOutput(Event{Status: StatusFailure, Message: err.Error()}, err))
}

// change makes, or holds back, one change, and reports whether it was made.
func (n *node) change(ctx context.Context, c resource.Change) bool {
	secret := c.Secret || n.secretIn(c.Property)
	if secret {
		c.From, c.To = mask.Redacted, mask.Redacted
	}
	event := Event{Property: c.Property, Status: StatusSuccess}
	level := n.Level()
	event.Diff = n.logDiff(c, secret) // before Do, while the old content is there

	var err error
	if !n.noop && c.Do != nil {
		err = n.mutate(func() error { return c.Do(ctx) })
	}
	switch {
	case err != nil:
		n.Log(diag.Err, resource.Bare, err.Error())
		event.Status, level = StatusFailure, diag.Err
		event.Message = fmt.Sprintf("change from %s to %s failed: %v", c.From, c.To, err)
		event = n.withOutput(event, err)
	case n.noop && secret:
		event.Status, event.Message = StatusNoop, "current_value [redacted], should be [redacted] (noop)"
	case n.noop:
		event.Status, event.Message = StatusNoop, describe(c)+" (noop)"
	case secret:
		event.Message = "changed [redacted] to [redacted]"
	case c.Done != nil:
		event.Message = c.Done()
	default:
		event.Message = describe(c)
	}
	n.Log(level, c.Property, event.Message)
	n.record(event)
	return event.Status == StatusSuccess
}

// logDiff shows what a change does to a file, if the run shows diffs, and returns that for the report.
func (n *node) logDiff(c resource.Change, secret bool) string {
	if c.Diff == nil || !n.ShowDiff() {
		return ""
	}
	if secret || n.Secret() {
		n.Log(n.Level(), c.Property, "[diff redacted]")
		return ""
	}
	diff := n.t.hide(c.Diff())
	if diff != "" {
		n.Log(n.Level(), c.Property, "\n"+diff)
	}
	return diff
}

// describe words a change as Puppet does by default.
func describe(c resource.Change) string {
	switch {
	case c.Message != "":
		return c.Message
	case c.Property == "ensure" && c.From == resource.Absent:
		return "created"
	case c.Property == "ensure" && c.To == resource.Absent:
		return "removed"
	case c.From == resource.Absent:
		return fmt.Sprintf("defined '%s' as %s", c.Property, c.To)
	case c.To == resource.Absent:
		return fmt.Sprintf("undefined '%s' from %s", c.Property, c.From)
	}
	return fmt.Sprintf("%s changed %s to %s", c.Property, c.From, c.To)
}
