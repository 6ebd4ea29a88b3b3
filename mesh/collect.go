package mesh

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/mesh/internal/policy"
	"example.com/pullet/mesh/internal/pql"
	"example.com/pullet/mesh/internal/record"
	"example.com/pullet/mesh/internal/wire"
)

// Collect returns the other hosts' exports that match q, by host and then in order of declaration.
func (v *View) Collect(q catalog.Query) ([]catalog.Export, error) {
	text := describe(q)
	_, exports, err := v.ask(text, func(v *View) (*answer, []catalog.Export, error) {
		c := &collection{View: v, query: q, text: text}
		a, err := c.collect()
		return a, c.exports, err
	})
	return exports, err
}

// describe writes a query as a manifest would.
func describe(q catalog.Query) string {
	var condition func(c *catalog.Condition, nested bool) string
	condition = func(c *catalog.Condition, nested bool) string {
		if c.Op == catalog.Equal || c.Op == catalog.NotEqual {
			return c.Attribute + " " + string(c.Op) + " " + string(pcore.JSON(pcore.Redact(c.Value)))
		}
		text := condition(c.Left, true) + " " + string(c.Op) + " " + condition(c.Right, true)
		if nested {
			return "(" + text + ")"
		}
		return text
	}
	if q.Where == nil {
		return q.Type + " <<| |>>"
	}
	return q.Type + " <<| " + condition(q.Where, false) + " |>>"
}

// collection is one collector at work.
type collection struct {
	*View
	query catalog.Query
	text  string
	rule  policy.Rule

	exports []catalog.Export
	raws    []blob // of each export
	skipped int
}

func (c *collection) collect() (_ *answer, err error) {
	c.rule, err = c.snapshot.Policy.Rule(c.query.Type)
	if err != nil {
		return nil, err
	}
	last := c.last[c.text]
	if last == nil && c.recalls() {
		return nil, c.cold("what " + c.text + " collects")
	}
	kept, err := c.review(c.text, last, c.barred)
	if err != nil {
		return nil, err
	}
	sources := c.candidates(kept)
	offered := 0
	for _, s := range sources {
		offered += len(s.Exports)
	}
	c.exports = make([]catalog.Export, 0, offered)
	c.raws = make([]blob, 0, offered)
	giving := sources[:0]
	for _, s := range sources {
		if !c.rule.Environments.Admit(c.opts.Environment, s.Environment) {
			continue
		}
		gaveAny := c.take(s)
		if gaveAny {
			giving = append(giving, s)
		}
	}
	clear(sources[len(giving):])
	sources = giving
	// Both are kept until the next run, so spare room is worth giving back.
	if len(sources) < cap(sources)/2 || len(c.raws) < offered/2 {
		sources = slices.Clone(sources)
		c.raws = slices.Clone(c.raws)
	}
	if c.skipped > mostWarnings {
		c.warn("%s skips %d more exports", c.text, c.skipped-mostWarnings)
	}
	if err := c.settleDuplicates(last); err != nil {
		return nil, err
	}
	if len(c.exports) == 0 {
		c.exports = nil
	}
	// Each source keeps only what was taken from it.
	at := 0
	for i := range sources {
		first := at
		for at < len(c.exports) && c.exports[at].Host == sources[i].Host {
			at++
		}
		sources[i].Exports = c.raws[first:at:at]
		sources[i].Count = at - first
		sources[i].policy = c.snapshot.Policy
	}
	return &answer{Sources: sources}, nil
}

// candidates lists every other host's exports of the type, with kept standing in for the cache.
func (c *collection) candidates(kept []source) []source {
	if c.recalls() {
		return kept
	}
	sources := slices.Grow(slices.Clone(kept), len(c.snapshot.Hosts))
	for _, r := range c.snapshot.Hosts {
		_, replaced := slices.BinarySearchFunc(kept, r.Name, func(s source, name string) int { return cmp.Compare(s.Host, name) })
		if replaced || r.Name == c.host {
			continue
		}
		s := sourceOf(r)
		for _, e := range r.Host.Exports {
			if e.Type == c.query.Type {
				s.Exports = append(s.Exports, blob(e.Raw))
			}
		}
		if s.Exports != nil {
			sources = append(sources, s)
		}
	}
	if kept != nil {
		slices.SortFunc(sources, func(a, b source) int { return cmp.Compare(a.Host, b.Host) })
	}
	return sources
}

func (s source) decode(raw blob) (catalog.Export, error) {
	e, err := record.DecodeExport(string(raw))
	e.Host, e.Environment = s.Host, s.Environment
	pql.StoreParameters(&e)
	return e, err
}

// decode spares an offline fleet, where every host may collect every export, from decoding each once a host.
func (c *collection) decode(s source, raw blob) (catalog.Export, error) {
	if c.decoded == nil {
		return s.decode(raw)
	}
	if known, ok := c.decoded.Load(raw); ok {
		e := *known.(*catalog.Export)
		e.Host, e.Environment = s.Host, s.Environment
		return e, nil
	}
	e, err := s.decode(raw)
	if err == nil {
		c.decoded.Store(raw, &e)
	}
	return e, err
}

const mostWarnings = 10

// take adds the exports of s that match and are allowed, and reports whether there were any.
func (c *collection) take(s source) bool {
	before := len(c.exports)
	leftOut := c.failsWhere(s.Host)
	for _, raw := range s.Exports {
		e, err := c.decode(s, raw)
		if err != nil || !pql.Collects(c.query.Where, &e) {
			continue
		}
		if leftOut {
			c.skip(&e, "its host does not meet 'where' in pullet.yaml")
			continue
		}
		if why := c.snapshot.Policy.Violation(&c.rule, &e); why != "" {
			c.skip(&e, why)
			continue
		}
		c.exports = append(c.exports, e)
		c.raws = append(c.raws, raw)
	}
	return len(c.exports) > before
}

func (c *collection) skip(e *catalog.Export, why string) {
	c.skipped++
	if c.skipped <= mostWarnings {
		c.warn("Not collecting %s from %s: %s", printable(e.String()), e.Host, why)
	}
}

// failsWhere reports whether the rule's condition leaves a host out. One that is only remembered met it when it was collected.
func (c *collection) failsWhere(host string) bool {
	r := c.snapshot.Host(host)
	return c.rule.Where.IsSet() && r != nil && c.rule.Where.Choose([]*record.Record{r}) == nil
}

// barred counts the exports once taken from s that the policy would refuse now.
func (c *collection) barred(s source) (count int) {
	if !c.rule.Environments.Admit(c.opts.Environment, s.Environment) {
		return s.Count
	}
	if c.failsWhere(s.Host) {
		c.lostProof(s, c.text)
		return s.Count
	}
	if s.policy == c.snapshot.Policy {
		return 0
	}
	for _, raw := range s.Exports {
		e, err := s.decode(raw)
		if err != nil || c.snapshot.Policy.Violation(&c.rule, &e) != "" {
			count++
		}
	}
	return count
}

// settleDuplicates fails when two hosts export one title, as PuppetDB does, unless the policy keeps the incumbent.
func (c *collection) settleDuplicates(last *answer) error {
	owner := make(map[string]int, len(c.exports))
	var losers []int
	for i := range c.exports {
		e := &c.exports[i]
		first, taken := owner[e.Title]
		switch {
		case !taken:
			owner[e.Title] = i
			continue
		case !c.snapshot.Policy.Mesh.Duplicates.Keep:
			return fmt.Errorf("A duplicate resource was found while collecting exported resources, with the type and title %s: %s and %s both export it",
				printable(e.String()), place(&c.exports[first]), place(e))
		}
		winner, loser := first, i
		if last.held(e) {
			winner, loser = i, first
		}
		owner[e.Title] = winner
		c.skip(&c.exports[loser], c.exports[winner].Host+" exports it too, and was first")
		losers = append(losers, loser)
	}
	slices.Sort(losers)
	c.exports = without(c.exports, losers)
	c.raws = without(c.raws, losers)
	return nil
}

func without[T any](items []T, sorted []int) []T {
	kept := items[:0]
	for i, item := range items {
		if _, drop := slices.BinarySearch(sorted, i); !drop {
			kept = append(kept, item)
		}
	}
	return kept
}

// held reports whether a had this title from this host.
func (a *answer) held(e *catalog.Export) bool {
	return a != nil && slices.ContainsFunc(a.Sources, func(s source) bool {
		return s.Host == e.Host && slices.ContainsFunc(s.Exports, func(raw blob) bool {
			old, err := s.decode(raw)
			return err == nil && old.Title == e.Title
		})
	})
}

func place(e *catalog.Export) string {
	if e.File == "" {
		return e.Host
	}
	return fmt.Sprintf("%s (%s:%d)", e.Host, printable(e.File), e.Line)
}

// Query answers puppetdb_query: query is PQL as a String, or its AST as an Array.
// As in PuppetDB, the answer covers this host too, as it last published itself.
func (v *View) Query(query pcore.Value) (pcore.Value, error) {
	text := "puppetdb_query(" + string(pcore.JSON(pcore.Redact(query))) + ")"
	found, _, err := v.ask(text, func(v *View) (*answer, []catalog.Export, error) {
		a, err := v.query(query, text)
		return a, nil, err
	})
	if err != nil {
		return nil, err
	}
	return wire.DecodeValue(string(found.Value))
}

func (v *View) query(query pcore.Value, text string) (*answer, error) {
	p := v.snapshot.Policy
	admits := func(environment string) bool { return p.Mesh.Environments.Admit(v.opts.Environment, environment) }
	hosts := slices.DeleteFunc(slices.Clone(v.snapshot.Hosts), func(r *record.Record) bool { return !admits(r.Host.Environment) })
	result, err := pql.Run(query, hosts, p.FactNames)
	if err != nil {
		return nil, fmt.Errorf("puppetdb_query: %w", err)
	}
	what := clip(text, 120)
	last := v.last[text]
	if last == nil && v.recalls() {
		return nil, v.cold("the answer to " + what)
	}
	kept, err := v.review(what, last, func(s source) int {
		droppedOut := result.Sources[v.snapshot.Host(s.Host)] == 0
		if !admits(s.Environment) || droppedOut && v.lostProof(s, what) {
			return s.Count
		}
		return 0
	})
	if err != nil || kept != nil || v.recalls() {
		return last, err // rows cannot be traced to hosts, so memory answers for all of them
	}
	for _, warning := range result.Warnings {
		v.warn("puppetdb_query: %s", warning)
	}
	value, err := wire.EncodeValue(result.Rows)
	a := &answer{Value: blob(value)}
	for _, r := range hosts {
		if s := sourceOf(r); result.Sources[r] > 0 {
			s.Count = result.Sources[r]
			a.Sources = append(a.Sources, s)
		}
	}
	return a, err
}
