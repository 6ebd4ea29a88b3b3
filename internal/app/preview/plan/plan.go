// Package plan works out what a change of code changes on which hosts.
package plan

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"example.com/pullet/applier"
	"example.com/pullet/internal/app/preview/fleet"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// Plan is the difference between two versions of the code, over a fleet.
type Plan struct {
	Version int    `json:"version"`
	Base    string `json:"base"`
	Head    string `json:"head"`
	Hosts   int    `json:"hosts"`
	Changed int    `json:"changed"`
	Failed  int    `json:"failed"`
	MadeUp  bool   `json:"made_up"`

	Groups []Group `json:"groups"`
	// Mended hosts do not compile at base, so there is nothing to compare their catalogs with.
	Mended   []string        `json:"mended,omitempty"`
	Findings []fleet.Finding `json:"findings"`
	// Reached gives the hosts whose compile went outside its inputs, by the way that it did.
	Reached map[string][]string `json:"reached,omitempty"`
	// Notes say what the plan went without.
	Notes []string `json:"notes,omitempty"`
}

// Group is the changes that exactly these hosts have in common.
type Group struct {
	Hosts   []string `json:"hosts"`
	Changes []Change `json:"changes"`
}

// ExitCode is 0 for no change, 2 for changes and 1 for errors.
func (p Plan) ExitCode() int {
	switch {
	case fleet.Count(p.Findings, fleet.Error) > 0:
		return 1
	case p.Changed > 0:
		return 2
	}
	return 0
}

// outcome is what is kept of one host.
type outcome struct {
	changes   []Change
	failure   []fleet.Finding // at head
	baseFails bool
	reached   []string
}

// Make compiles every host on both trees. Base's memory may be nil. Its error is for a plan that could not be made.
func Make(ctx context.Context, base, head *fleet.Tree, roster fleet.Roster, memory *fleet.Memory) (Plan, error) {
	var mu sync.Mutex
	var tally fleet.Tally
	outcomes := map[*fleet.Host]outcome{}
	before, after := newFiles(base), newFiles(head)
	for _, hosts := range roster.Fleets {
		err := fleet.Compare(ctx, base, head, hosts, memory, func(b, h *fleet.Compiled) (same bool) {
			o := compareHost(ctx, b, h, before.forHost(h.Host.Name), after.forHost(h.Host.Name))
			mu.Lock()
			defer mu.Unlock()
			outcomes[h.Host] = o
			return o.changes == nil && o.failure == nil
		})
		if errors.Is(err, fleet.ErrUnsettled) {
			tally.Add(nil, head.Paths().Findings(fleet.Error, "exports", err)...)
		} else if err != nil {
			return Plan{}, err
		}
	}

	p := Plan{Version: fleet.Format, MadeUp: roster.MadeUp(), Reached: map[string][]string{}, Notes: head.StandIns()}
	works := func(h *fleet.Host) bool { return outcomes[h].failure == nil || !outcomes[h].baseFails }
	var groups grouping
	for _, h := range roster.Hosts() {
		o := outcomes[h]
		switch {
		case !works(h) && p.MadeUp && roster.Excused(h, works):
			tally.Add(h, fleet.Excuse(o.failure)...)
			continue
		case o.failure != nil:
			p.Failed++
			tally.Add(h, o.failure...)
		case o.baseFails:
			p.Changed, p.Mended = p.Changed+1, append(p.Mended, h.Label())
		case o.changes != nil:
			p.Changed++
			groups.add(h.Label(), o.changes)
		}
		p.Hosts++
		for _, how := range o.reached {
			p.Reached[how] = append(p.Reached[how], h.Label())
		}
	}
	tally.Add(nil, roster.Unmatched...)
	p.Groups, p.Findings = groups.list(), tally.List()
	return p, nil
}

func compareHost(ctx context.Context, base, head *fleet.Compiled, before, after *files) (o outcome) {
	d := &differ{before: before, after: after}
	o.baseFails = base.Err != nil
	if !o.baseFails && head.Err == nil {
		old, next := base.Result.Catalog, head.Result.Catalog
		d.secrets = sync.OnceValue(func() *fleet.Secrets {
			return fleet.NewSecrets(head.Tree.Mask, old, next)
		})
		o.changes, o.reached = d.resources(old.Resources, next.Resources), reached(base, head)
		// The change cannot have made a catalog invalid that it leaves as it was.
		if o.changes == nil && slices.EqualFunc(old.Edges, next.Edges, func(a, b catalog.Edge) bool {
			return a.Source.Ref == b.Source.Ref && a.Target.Ref == b.Target.Ref
		}) {
			return o
		}
	}
	transaction, parts, err := assemble(ctx, head)
	if err != nil {
		_, _, baseErr := assemble(ctx, base)
		return outcome{failure: head.Failure(err), baseFails: baseErr != nil}
	}
	if slices.ContainsFunc(o.changes, func(c Change) bool { return strings.HasPrefix(c.ref.Type, "Concat_") }) {
		if previous, oldParts, err := assemble(ctx, base); err == nil {
			maps.Copy(parts, oldParts)
			isPart := func(r *catalog.Resource) bool { return parts[r.Ref] }
			o.changes = d.resources(slices.DeleteFunc(previous.Resources(), isPart), slices.DeleteFunc(transaction.Resources(), isPart))
		}
	}
	o.changes = append(o.changes, d.refreshes(transaction, o.changes)...)
	return o
}

// assemble validates a catalog, puts its concat files together, and gives the resources that went into them.
func assemble(ctx context.Context, c *fleet.Compiled) (*applier.Transaction, map[catalog.Ref]bool, error) {
	transaction, err := c.Prepare()
	if err != nil {
		return nil, nil, err
	}
	parts, err := transaction.Assemble(ctx)
	return transaction, parts, err
}

func reached(compiles ...*fleet.Compiled) (ways []string) {
	for _, c := range compiles {
		for _, how := range c.Result.Reached {
			// Queries are answered from the fleet's own compiles.
			if how = c.Tree.Paths().Text(how); how != "function puppetdb_query" && !slices.Contains(ways, how) {
				ways = append(ways, how)
			}
		}
	}
	return ways
}

// refreshes lists what the changes would restart or run again.
func (d *differ) refreshes(t *applier.Transaction, changes []Change) (refreshed []Change) {
	var causes []catalog.Ref
	idle := map[catalog.Ref]bool{}
	for _, c := range changes {
		if c.notifies {
			causes = append(causes, c.ref)
		}
		idle[c.ref] = c.Action == Add && c.ref.Type == "Service" // it starts, which is no restart
	}
	if causes == nil {
		return nil
	}
	for _, r := range t.Resources() {
		if r.Type != "Service" {
			continue
		}
		if ensure, _ := r.Get("ensure"); ensure == pcore.String("stopped") || ensure == pcore.Boolean(false) {
			idle[r.Ref] = true
		}
	}
	for _, ref := range t.Refreshes(causes...) {
		if !idle[ref] {
			refreshed = append(refreshed, Change{Action: Refresh, Resource: d.secrets().Hide(ref.String()), ref: ref})
		}
	}
	return refreshed
}

// grouping finds the hosts of each change, and then the changes of each set of hosts.
type grouping struct {
	singles []Group
	index   map[string]int
}

func (g *grouping) add(host string, changes []Change) {
	if g.index == nil {
		g.index = map[string]int{}
	}
	for _, c := range changes {
		key := c.key()
		i, known := g.index[key]
		if !known {
			i = len(g.singles)
			g.index[key], g.singles = i, append(g.singles, Group{Changes: []Change{c}})
		}
		if hosts := g.singles[i].Hosts; hosts == nil || hosts[len(hosts)-1] != host {
			g.singles[i].Hosts = append(hosts, host)
		}
	}
}

func (g *grouping) list() []Group {
	groups, index := []Group{}, map[string]int{}
	for _, single := range g.singles {
		key := strings.Join(single.Hosts, "\x00")
		if i, known := index[key]; known {
			groups[i].Changes = append(groups[i].Changes, single.Changes...)
		} else {
			index[key], groups = len(groups), append(groups, single)
		}
	}
	slices.SortStableFunc(groups, func(a, b Group) int { return cmp.Compare(len(b.Hosts), len(a.Hosts)) })
	return groups
}
