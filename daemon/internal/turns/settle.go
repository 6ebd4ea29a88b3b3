package turns

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"example.com/pullet/applier"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/turn"
)

// healthPause is the time between two checks while a run waits for health.
const healthPause = time.Second

// Settle gives back each place whose host is well, those of earlier runs too, and notes who waits. Between runs, applied is nil.
// It returns the places that are kept, each with the reason.
func (g *Gate) Settle(ctx context.Context, applied *applier.Report) (kept []applier.Wait, book Book, err error) {
	book, err = ReadBook(g.StateDir)
	if err != nil || book.Idle() && len(g.waiting) == 0 {
		return nil, book, err
	}
	for _, lock := range slices.Sorted(maps.Keys(book.Held)) {
		place := book.Held[lock]
		if why := g.giveBack(ctx, Lock{g.Vault, lock}, place, applied); why != nil {
			reason := fmt.Sprintf("this host keeps its place in the turn '%s': %v", place.Turn, why)
			kept = append(kept, applier.Wait{Resource: place.Resource, Reason: reason})
			continue
		}
		delete(book.Held, lock)
		book.Freed = time.Now().UTC()
	}

	// Only a whole run shows that the host has nothing more to wait for.
	earlier := maps.Clone(book.Waiting)
	if isWhole(applied) {
		clear(book.Waiting)
	}
	for name, claim := range g.waiting {
		if before, waited := earlier[name]; waited {
			claim.Since = before.Since
		}
		book.Waiting[name] = claim
	}
	return kept, book, book.save(g.StateDir)
}

func isWhole(applied *applier.Report) bool {
	return applied != nil && !applied.Partial && !applied.Interrupted && applied.Error == ""
}

// giveBack says why a place has to be kept, or gives nil.
func (g *Gate) giveBack(ctx context.Context, lock Lock, place Place, applied *applier.Report) error {
	patience, takenNow := g.patience[lock.Path]
	if !takenNow {
		// An operator may have released it, or the write that was to take it never arrived.
		holders, err := lock.Holders(ctx)
		if err != nil || !Holds(holders, g.Host) {
			return err
		}
	}
	// The policy may since have mended a health command that could never pass.
	for _, rule := range g.Rules() {
		if rule.Lock == lock.Path {
			place.Health = rule.Health
		}
	}

	var unwell error
	switch {
	case place.Health != "":
		unwell = g.awaitHealth(ctx, place, patience)
	case !takenNow && !isWhole(applied) || applied.Interrupted || hasFailed(applied, place.Resource):
		unwell = errors.New("it has no health command, and no run has yet left the resource well")
	}
	if unwell != nil {
		return unwell
	}
	if err := lock.Release(ctx, g.Host); err != nil {
		return err
	}
	g.Log.Printf(diag.Notice, "Gave back the place in the turn '%s'", place.Turn)
	return nil
}

func (g *Gate) awaitHealth(ctx context.Context, place Place, patience time.Duration) error {
	deadline := time.Now().Add(patience)
	for {
		sickness := g.Sickness(ctx, place.Health)
		if sickness == "" {
			return nil
		}
		if !time.Now().Before(deadline) {
			return errors.New(sickness)
		}
		select {
		case <-time.After(healthPause):
		case <-ctx.Done():
			return errors.New(sickness)
		}
	}
}

func hasFailed(applied *applier.Report, resource string) bool {
	isFailure := func(e applier.Event) bool { return e.Status == applier.StatusFailure }
	return slices.ContainsFunc(applied.Resources, func(r applier.ResourceReport) bool {
		return r.Resource == resource && (r.Skipped || slices.ContainsFunc(r.Events, isFailure))
	})
}

// IsFree reports whether a turn that the host waits for has a place for it, or is no longer in the policy.
func (g *Gate) IsFree(ctx context.Context, name string) bool {
	rules := g.Rules()
	i := slices.IndexFunc(rules, func(rule turn.Rule) bool { return rule.Name == name })
	if i < 0 {
		return true
	}
	holders, err := Lock{g.Vault, rules[i].Lock}.Holders(ctx)
	return err == nil && len(holders) < rules[i].AtMost
}
