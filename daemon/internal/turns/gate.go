package turns

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/pullet/applier"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/turn"
)

// Gate is one run's dealings with its turns. It implements applier.Gate.
type Gate struct {
	Host     string
	StateDir string
	Vault    Vault
	Log      diag.Log
	// OneOff says that the run is not of the whole of the host's own catalog.
	OneOff bool
	// Rules is called only when something is about to change.
	Rules func() []turn.Rule
	// Sickness runs a health command, and says why it failed, or gives "".
	Sickness func(ctx context.Context, command string) string

	answers   map[string]error         // by turn, so that each is asked for once a run
	patience  map[string]time.Duration // by lock, for the places that this run took
	waiting   map[string]turn.Claim
	inherited map[string]bool // by lock, for the places that an earlier run used and kept
	queued    bool
	leftSick  string
}

// Queued reports whether the run found every place of some turn taken.
func (g *Gate) Queued() bool { return g.queued }

// LeftSick says how the host is unwell, if this run took a place and health then failed for the whole timeout.
func (g *Gate) LeftSick() string { return g.leftSick }

// Enter takes a place in each turn that lists the resource.
func (g *Gate) Enter(ctx context.Context, step applier.Step) error {
	if step.Starts {
		return nil // it is down already, and waiting would keep it so
	}
	if g.answers == nil {
		g.answers, g.patience, g.waiting = map[string]error{}, map[string]time.Duration{}, map[string]turn.Claim{}
		g.inherited = map[string]bool{}
	}
	for _, rule := range g.Rules() {
		if !rule.Member || !rule.Covers(step.Resource, step.Name, step.Within) {
			continue
		}
		if rule.Unreadable != "" {
			return fmt.Errorf("it may need a turn, and the policy cannot be read: %s", rule.Unreadable)
		}
		if _, asked := g.answers[rule.Name]; !asked {
			claim := turn.Claim{Host: g.Host, Resource: step.Resource.String(), Since: time.Now().UTC().Truncate(time.Second)}
			g.answers[rule.Name] = g.take(ctx, rule, claim)
			if g.answers[rule.Name] != nil {
				g.waiting[rule.Name] = claim
			}
		}
		if refusal := g.answers[rule.Name]; refusal != nil {
			return refusal
		}
		if err := g.remember(rule, step.Resource.String(), true); err != nil {
			return fmt.Errorf("the turn '%s' cannot be recorded: %w", rule.Name, err)
		}
	}
	return nil
}

// Leave keeps the place, since the turn may list further resources. Settle gives it back.
func (*Gate) Leave(context.Context, catalog.Ref, bool) {}

func (g *Gate) take(ctx context.Context, rule turn.Rule, claim turn.Claim) error {
	holders, err := Lock{g.Vault, rule.Lock}.change(ctx, func(holders []turn.Claim) ([]turn.Claim, bool, error) {
		if !Holds(holders, g.Host) && len(holders) < rule.AtMost {
			holders = append(holders, claim)
		}
		if !Holds(holders, g.Host) {
			return holders, false, nil
		}
		// A host that has its place already writes too. A release of its own that timed out
		// may still be on its way, and the new version makes Vault refuse it.
		return holders, true, g.remember(rule, claim.Resource, false)
	})
	if err != nil {
		return fmt.Errorf("the turn '%s' needs its lock in Vault: %w", rule.Name, err)
	}
	if !Holds(holders, g.Host) {
		var names []string
		for _, holder := range holders {
			names = append(names, holder.Host)
		}
		g.queued = true
		return fmt.Errorf("the turn '%s' is held by %s", rule.Name, strings.Join(names, ", "))
	}
	g.patience[rule.Lock] = rule.Timeout
	g.Log.Printf(diag.Notice, "Took a place in the turn '%s' for %s", rule.Name, claim.Resource)
	return nil
}

// remember writes down a place that is about to be taken or, once it is, a resource that has entered.
func (g *Gate) remember(rule turn.Rule, resource string, entered bool) error {
	book, err := ReadBook(g.StateDir)
	if err != nil {
		return err
	}
	place := book.Held[rule.Lock]
	if !entered {
		g.inherited[rule.Lock] = len(place.Entered) > 0
	}
	if slices.Contains(place.Entered, resource) {
		return nil
	}
	place.Turn, place.Health, place.Resource = rule.Name, rule.Health, cmp.Or(place.Resource, resource)
	if entered {
		place.Entered = append(place.Entered, resource)
	}
	book.Held[rule.Lock] = place
	return book.save(g.StateDir)
}
