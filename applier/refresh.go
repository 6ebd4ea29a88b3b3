package applier

import (
	"context"

	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/diag"
)

// subscribers lists the nodes that the events of n go to.
func (n *node) subscribers() []*node {
	var found []*node
	for _, e := range n.t.walk.Out(n.id) {
		if target := n.t.vertices[e.To]; e.Refresh && target.refreshable() {
			found = append(found, target)
		}
	}
	return found
}

// send passes events to whatever subscribes to n. They are not provoked if noop held the change back.
func (n *node) send(events int, provoked bool) {
	for _, subscriber := range n.subscribers() {
		subscriber.receive(events, provoked)
		if subscriber.role != closing {
			n.Log(diag.Info, "", "Scheduling refresh of "+subscriber.String())
		}
	}
}

func (n *node) receive(events int, provoked bool) {
	n.events += int32(events)
	n.provoked = n.provoked || provoked
}

// refresh answers the events that n has received, and passes one on. A container only passes it on.
func (n *node) refresh(ctx context.Context) {
	if n.events == 0 || n.waitsFor != nil {
		return
	}
	cause := "'refresh' from " + counted(int(n.events), "event")
	if n.noop || !n.provoked {
		n.Log(diag.Notice, "", "Would have triggered "+cause)
		if n.role == primitive {
			n.record(Event{Status: StatusNoop, Message: "Would have triggered " + cause})
		}
		n.send(1, false)
		return
	}
	if refresher, ok := n.Impl.(resource.Refresher); ok {
		refreshed := n.admit(nil) && n.callRefresh(ctx, refresher, cause)
		if !refreshed {
			return
		}
	}
	n.send(1, true)
}

func (n *node) callRefresh(ctx context.Context, refresher resource.Refresher, cause string) (succeeded bool) {
	withdraw := n.t.owe(n, false)
	err := n.mutate(func() error { return refresher.Refresh(ctx, &n.t.host) })
	if err != nil {
		withdraw()
		n.Log(diag.Err, "", "Failed to call refresh: "+err.Error())
		n.Log(diag.Err, "", err.Error())
		n.record(n.withOutput(Event{Status: StatusFailure, Message: "Failed to call refresh: " + err.Error()}, err))
		return false
	}
	n.Log(diag.Notice, "", "Triggered "+cause)
	n.record(Event{Status: StatusSuccess, Message: "Triggered " + cause})
	n.report.Refreshed = true
	return true
}
