package fleet

import (
	"context"
	"slices"

	"example.com/pullet/compiler"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// Most of a plan goes into compiling each host once at base, only to find that the change does not reach it.
// This file remembers those compiles, so that the next plan from much the same base need not make them.

// surveyShelf sets a plan's passes apart from those of check.
const surveyShelf = "plan"

// surveyed is all that two catalogs can differ in when their compiles have read the same: the files behind their sources.
type surveyed struct {
	Sourced []sourced `json:"sourced,omitempty"`
	Reached []string  `json:"reached,omitempty"`
}

// sourced is a resource that has a source, less its metaparameters.
type sourced struct {
	Type   string      `json:"type"`
	Title  string      `json:"title"`
	Params storedValue `json:"params"`
}

func surveyOf(c *Compiled) (s surveyed) {
	for _, how := range c.Result.Reached {
		s.Reached = append(s.Reached, c.Tree.Paths().Text(how))
	}
	for _, r := range c.Result.Catalog.Resources {
		if _, hasSource := r.Get("source"); !hasSource || r.Kind != catalog.KindPrimitive {
			continue
		}
		params := pcore.NewHash(len(r.Params))
		for _, p := range r.Params {
			if !slices.Contains(catalog.Metaparameters, p.Name) {
				params.Set(pcore.String(p.Name), p.Value)
			}
		}
		s.Sourced = append(s.Sourced, sourced{r.Type, r.Title, storedValue{params}})
	}
	return s
}

// result stands in for the compile's, with only the resources that have a source.
func (s surveyed) result() *compiler.Result {
	outline := &catalog.Catalog{}
	for _, stored := range s.Sourced {
		r := &catalog.Resource{Ref: catalog.Ref{Type: stored.Type, Title: stored.Title}, Kind: catalog.KindPrimitive}
		params, _ := stored.Params.value.(*pcore.Hash)
		for name, value := range params.All() {
			r.Params = append(r.Params, catalog.Param{Name: pcore.ToString(name), Value: value})
		}
		outline.Resources = append(outline.Resources, r)
	}
	return &compiler.Result{Catalog: outline, Reached: s.Reached}
}

// keepSurvey remembers a host's compile at base with nothing collected.
func (c *comparison) keepSurvey(ctx context.Context, i int, file *dossier, base *Compiled) {
	if file == nil || base.Err != nil || ctx.Err() != nil {
		return
	}
	o := outcomeOf[surveyed](base)
	o.verdict = surveyOf(base)
	keep(ctx, file, c.before.sitting(i), base, o)
	file.save()
}

// recallSurvey does what survey would, from a pass that still holds at base. It is false if that does not settle it.
func (c *comparison) recallSurvey(ctx context.Context, i int, file *dossier, o outcome[surveyed]) bool {
	c.before.accept(i, o.showing)
	c.stale[i], c.alone[i] = true, o.passivity
	if !o.asked.none() && !o.passivity.Whole {
		return true // it has to be compiled among its peers in any case
	}
	host, result := c.before.hosts[i], o.verdict.result()
	base := &Compiled{Tree: c.before.tree, Host: host, Result: result}
	head := &Compiled{Tree: c.after.tree, Host: host, Result: result}
	atHead := c.after.sitting(i)
	if !file.lastRecalledHolds(ctx, atHead) || !c.visit(base, head) {
		return false
	}
	c.after.accept(i, o.showing)
	c.stale[i], c.spared[i] = false, !o.asked.none()
	return true
}
