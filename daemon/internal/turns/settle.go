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
	"example.com/pullet/internal/puppet/catalog"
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
		why := g.giveBack(ctx, Lock{g.Vault, lock}, place, applied)
		_, inPolicy := g.ruleOf(lock)
		if why != nil && len(place.Entered) > 0 {
			reason := fmt.Sprintf("this host keeps its place in the turn '%s': %v", place.Turn, why)
			kept = append(kept, applier.Wait{Resource: place.Resource, Reason: reason})
			continue
		}
		// A place that Vault never confirmed is looked for again, unless the policy has given up on that lock.
		if why != nil && inPolicy {
			continue
		}
		delete(book.Held, lock)
		book.Freed = time.Now().UTC()
	}

	// Only a whole run shows that the host has nothing more to wait for.
	earlier := maps.Clone(book.Waiting)
	if g.isWhole(applied) {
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

func (g *Gate) isWhole(applied *applier.Report) bool {
	return applied != nil && !g.OneOff && !applied.Partial && !applied.Interrupted && applied.Error == ""
}

// giveBack says why a place has to be kept, or gives nil.
func (g *Gate) giveBack(ctx context.Context, lock Lock, place Place, applied *applier.Report) error {
	patience, takenNow := g.patience[lock.Path]
	if !takenNow {
		// An operator may have released it, or the write that was to take it never arrived.
		// That write may yet come, so the place is forgotten only after one that makes Vault refuse it.
		holders, err := lock.change(ctx, func(holders []turn.Claim) ([]turn.Claim, bool, error) {
			return holders, !Holds(holders, g.Host), nil
		})
		if err != nil || !Holds(holders, g.Host) {
			return err
		}
	}
	// The policy may since have mended a health command that could never pass.
	rule, inPolicy := g.ruleOf(lock.Path)
	if inPolicy {
		place.Health = rule.Health
	}

	// A part of a catalog says nothing of what an earlier run left behind.
	ranThrough := g.isWhole(applied) || takenNow && !g.inherited[lock.Path] && !applied.Interrupted && applied.Error == ""
	var unwell error
	switch {
	case place.Health != "":
		unwell = g.awaitHealth(ctx, place, patience)
		if unwell != nil && takenNow && ctx.Err() == nil {
			g.leftSick = fmt.Sprintf("after its change in the turn '%s', %v", place.Turn, unwell)
		}
	case len(place.Entered) > 0 && (!ranThrough || hasFailed(applied, place, rule)):
		unwell = errors.New("it has no health command, and no run has yet left its resources well")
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

func (g *Gate) ruleOf(lock string) (turn.Rule, bool) {
	for _, rule := range g.Rules() {
		if rule.Lock == lock {
			return rule, true
		}
	}
	return turn.Rule{}, false
}

// hasFailed looks at every resource of the turn: a package may install well, and its service then fail to start.
func hasFailed(applied *applier.Report, place Place, rule turn.Rule) bool {
	isFailure := func(e applier.Event) bool { return e.Status == applier.StatusFailure }
	for _, r := range applied.Resources {
		ref, _ := catalog.ParseRef(r.Resource)
		entered := slices.Contains(place.Entered, r.Resource)
		unfinished := r.Skipped || slices.ContainsFunc(r.Events, isFailure)
		if unfinished && (entered || rule.Lists(ref, ref.Title)) {
			return true
		}
	}
	return false
}

// IsFree reports whether a turn that the host waits for has a place for it, or is no longer in the policy.
func (g *Gate) IsFree(ctx context.Context, name string) bool {
	rules := g.Rules()
	i := slices.IndexFunc(rules, func(rule turn.Rule) bool { return rule.Name == name })
	if i < 0 {
		return true
	}
	holders, err := Lock{g.Vault, rules[i].Lock}.Holders(ctx)
	return err == nil && (len(holders) < rules[i].AtMost || Holds(holders, g.Host))
}
