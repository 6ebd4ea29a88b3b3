package applier

import (
	"context"
	"errors"
	"fmt"

	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/mask"
)

// converge plans one resource and makes its changes.
func (n *node) converge(ctx context.Context) {
	h := &n.t.host
	changes, err := guard(func() ([]resource.Change, error) { return n.Impl.Plan(ctx, h) })
	if errors.Is(err, resource.ErrPrefetch) {
		n.Log(diag.Warning, "", err.Error())
		n.record(Event{Status: StatusFailure, Message: err.Error()})
		n.events = 0
		return
	} else if err != nil {
		n.fail(err)
		return
	}
	audits := n.audit(ctx, changes)
	if len(changes)+audits == 0 {
		return
	}
	withdraw := func() {}
	if !n.noop {
		withdraw = n.t.owe(n, n.refreshesItself())
		n.t.markSecretFiles(n)
	}
	changed, absorbed := false, false
	absorber, _ := n.Impl.(resource.RefreshAbsorber)
	for _, c := range changes {
		changed = n.change(ctx, c) || changed
		absorbed = absorbed || absorber != nil && absorber.AbsorbsRefresh(c)
	}
	if flusher, ok := n.Impl.(resource.Flusher); ok && changed {
		if err := n.mutate(func() error { return flusher.Flush(ctx, h) }); err != nil {
			n.fail(err)
		}
	}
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
		n.events, n.provoked = n.events+int32(len(changes)), n.provoked || changed
	}
	if absorbed && n.events > 0 {
		n.Log(diag.Info, "", "Unscheduling refresh on "+n.String())
		n.events = 0
	}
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
	n.record(Event{Status: StatusFailure, Message: err.Error()})
}

// change makes, or holds back, one change, and reports whether it was made.
func (n *node) change(ctx context.Context, c resource.Change) bool {
	secret := c.Secret || n.secretIn(c.Property)
	if secret {
		c.From, c.To = mask.Redacted, mask.Redacted
	}
	event, level := Event{Property: c.Property, Status: StatusSuccess}, n.Level()
	if c.Diff != nil && n.ShowDiff() {
		if secret || n.Secret() {
			n.Log(level, c.Property, "[diff redacted]")
		} else if event.Diff = n.t.hide(c.Diff()); event.Diff != "" {
			n.Log(level, c.Property, "\n"+event.Diff)
		}
	}
	var err error
	if !n.noop && c.Do != nil {
		err = n.mutate(func() error { return c.Do(ctx) })
	}
	switch {
	case err != nil:
		n.Log(diag.Err, resource.Bare, err.Error())
		event.Status, level = StatusFailure, diag.Err
		event.Message = fmt.Sprintf("change from %s to %s failed: %v", c.From, c.To, err)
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

// send passes events to whatever subscribes to n.
func (n *node) send(events int, provoked bool) {
	for _, e := range n.out {
		if !e.refresh || !e.to.refreshable() {
			continue
		}
		e.to.events, e.to.provoked = e.to.events+int32(events), e.to.provoked || provoked
		if e.to.role != closing {
			n.Log(diag.Info, "", "Scheduling refresh of "+e.to.String())
		}
	}
}

// refresh answers the events that n has received.
func (n *node) refresh(ctx context.Context) {
	if n.events == 0 {
		return
	}
	cause := fmt.Sprintf("'refresh' from %d event", n.events)
	if n.events > 1 {
		cause += "s"
	}
	if n.noop || !n.provoked {
		n.Log(diag.Notice, "", "Would have triggered "+cause)
		if n.role == primitive {
			n.record(Event{Status: StatusNoop, Message: "Would have triggered " + cause})
		}
		n.send(1, false)
		return
	}
	if refresher, ok := n.Impl.(resource.Refresher); ok {
		withdraw := n.t.owe(n, false)
		if err := n.mutate(func() error { return refresher.Refresh(ctx, &n.t.host) }); err != nil {
			withdraw()
			n.Log(diag.Err, "", "Failed to call refresh: "+err.Error())
			n.Log(diag.Err, "", err.Error())
			n.record(Event{Status: StatusFailure, Message: "Failed to call refresh: " + err.Error()})
			return
		}
		n.Log(diag.Notice, "", "Triggered "+cause)
		n.record(Event{Status: StatusSuccess, Message: "Triggered " + cause})
		n.report.Refreshed = true
	}
	n.send(1, true)
}
