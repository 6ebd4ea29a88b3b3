package daemon

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/pullet/applier"
	"example.com/pullet/daemon/internal/holds"
	"example.com/pullet/daemon/internal/schedule"
	"example.com/pullet/internal/app/api"
	"example.com/pullet/internal/app/remote"
	"example.com/pullet/internal/app/run"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/release"
	"example.com/pullet/mesh"
)

// This file joins the agent to package remote, which answers operators on other hosts.

var errObserver = errors.New("this machine is an observer (mesh.observer), which is never managed; 'pullet fleet' and --host reach the hosts")

// isAboutOwnHost reports whether a route makes no sense on an observer.
func isAboutOwnHost(route string) bool {
	return slices.Contains([]string{
		api.GetStatus.Name, api.History.Name, api.GetActivity.Name, api.GetReport.Name, api.Why.Name,
		api.Run.Name, api.Pause.Name, api.Resume.Name, api.Pin.Name, api.Unpin.Name,
	}, route)
}

func (a *agent) seatRoutes(m *api.Mux) {
	a.remote = &remote.Server{Host: remoteHost{a}, Routes: m, Certname: a.host.Certname, StateDir: a.config.StateDir, Log: a.base, Mask: a.options.Mask}
	a.remote.AddRoutes()
}

func (a *agent) answerOperators(node *mesh.Node) {
	if a.mode == mesh.Daemon {
		a.remote.Serve(node)
	}
}

// awaitOrders takes an order to pause or pin as it arrives. A paused host makes no run that would find it.
func (a *agent) awaitOrders(ctx context.Context) {
	node := a.joined()
	if node == nil {
		return
	}
	arrived := node.NotesChanged(mesh.HoldOrders)
	for {
		if err := a.remote.TakeOrders(node); err != nil {
			a.base.Printf(diag.Warning, "%v", err)
		}
		select {
		case <-arrived:
		case <-ctx.Done():
			return
		}
	}
}

func (p *pass) takeOrders() error {
	if p.peers == nil {
		return nil
	}
	return p.remote.TakeOrders(p.peers)
}

// noteCauses tells drift from what a commit or new data asked for, while both catalogs are at hand.
func (p *pass) noteCauses(before *enforced, c *candidate, outcome *applier.Report) {
	if outcome.Counts.Changed+outcome.Counts.Refreshed == 0 {
		return
	}
	lastReport, _ := p.history.Report(0) // without one, nothing is known to have been left undone
	run := remote.Run{
		Catalog: c.compiled.Catalog, Resources: outcome.Resources, Previous: lastReport.Resources,
		NewRelease: c.good.ID() != p.before.Good.ID(),
	}
	if before != nil {
		run.Before = before.compiled.Catalog
	}
	p.report.Causes = run.Causes()
}

// remoteHost is the agent as package remote sees it.
type remoteHost struct{ *agent }

func (h remoteHost) Mesh(ctx context.Context) (*mesh.Node, error) { return h.synced(ctx) }

func (h remoteHost) Facts(ctx context.Context) *pcore.Hash { return h.freshFacts(ctx) }

func (h remoteHost) RunFor(ctx context.Context, r Request, by string) (Report, error) {
	return h.runOnRequest(ctx, r, schedule.Trigger{Cause: schedule.Order, By: by}, nil)
}

func (h remoteHost) Holds() (pause, pin *Hold) {
	standing := h.holds.Read(time.Now())
	return standing.Pause, standing.Pin
}

func (h remoteHost) Take(order api.HoldOrder) (err error) {
	switch order.Action {
	case api.Pause.Name:
		_, err = h.hold(holds.Pause, order.Hold)
	case api.Resume.Name:
		_, err = h.lift(holds.Pause)
	case api.Pin.Name:
		if !order.IsBranch {
			order.Hold = h.pinByName(order.Hold)
		}
		_, err = h.hold(holds.Pin, order.Hold)
	case api.Unpin.Name:
		_, err = h.lift(holds.Pin)
	}
	return err
}

// CheckPin calls a name missing only if git answers.
func (h remoteHost) CheckPin(ctx context.Context, name string) api.PinCheck {
	if _, known := h.findRelease(name); known {
		return api.PinCheck{}
	}
	heads, err := h.source.Heads(ctx)
	if err != nil {
		return api.PinCheck{}
	}
	tip, err := heads.Find(name)
	if err == nil {
		return api.PinCheck{Branch: tip.Branch}
	}
	if release.IsName(name) {
		err = h.checkCommit(ctx, name)
	}
	if err == nil || ctx.Err() != nil {
		return api.PinCheck{}
	}
	return api.PinCheck{Missing: h.options.Mask.Hide(err.Error())}
}

func (h remoteHost) checkCommit(ctx context.Context, name string) error {
	if strings.Contains(name, "+") {
		return fmt.Errorf("no release %s is known: 'pullet history --host CERTNAME' lists those that a host ran", name)
	}
	giveBack, err := h.acquire(ctx)
	if err != nil {
		return err
	}
	defer giveBack()
	_, err = h.source.Commit(ctx, strings.ToLower(name))
	return err
}

// freshFacts resolves each fact anew when it is read, with the custom facts of the last good catalog.
func (a *agent) freshFacts(ctx context.Context) *pcore.Hash {
	last := &run.Compiled{}
	if e := a.memory.catalog(); e != nil {
		last = e.compiled
	}
	return run.LazyFacts(a.host.Facts(ctx, last.Modules, false))
}
