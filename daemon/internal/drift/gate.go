package drift

import (
	"context"
	"time"

	"example.com/pullet/applier"
	"example.com/pullet/internal/puppet/catalog"
)

// change is what a run did to a resource.
type change struct {
	ended      time.Time
	inProperty bool // more than a refresh
}

// Gate starts a run. The gate that it gives lets the Watcher see the run's changes, and leaves each decision to inner, which may be nil.
func (w *Watcher) Gate(inner applier.Gate) applier.Gate {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.began = time.Now()
	w.changed = map[catalog.Ref]change{}
	return gate{w, inner}
}

type gate struct {
	w     *Watcher
	inner applier.Gate
}

func (g gate) Enter(ctx context.Context, step applier.Step) error {
	if g.inner != nil {
		if err := g.inner.Enter(ctx, step); err != nil {
			return err
		}
	}
	g.w.expectOwnChange(step)
	return nil
}

func (w *Watcher) expectOwnChange(step applier.Step) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(step.Properties) > 0 {
		w.changed[step.Resource] = change{inProperty: true}
	}
	// In a file of many entries, our change would hide another's to an entry that the run has passed already.
	for _, p := range w.byRef[step.Resource] {
		shared := len(p.resources) > 1 && p.unit == "" && !p.below
		if shared && w.lookAt(p) != p.seen {
			p.suspect = true
			w.disturb(p, unknown)
		}
	}
}

// Leave looks at once, not at the end of the run: an edit during a slow restart is someone else's.
func (g gate) Leave(ctx context.Context, resource catalog.Ref, failed bool) {
	g.w.sawOwnChange(resource)
	if g.inner != nil {
		g.inner.Leave(ctx, resource, failed)
	}
}

func (w *Watcher) sawOwnChange(resource catalog.Ref) {
	w.mu.Lock()
	defer w.mu.Unlock()
	c := w.changed[resource]
	c.ended = time.Now()
	w.changed[resource] = c
	for _, p := range w.byRef[resource] {
		if !p.below {
			p.seen = w.lookAt(p)
		}
	}
}

// lastKnown is a time up to which the last run has dealt with whatever happened at a place.
func (w *Watcher) lastKnown(p *place) time.Time {
	known := w.began
	for _, ref := range p.resources {
		if ended := w.changed[ref].ended; ended.After(known) {
			known = ended
		}
	}
	return known
}
