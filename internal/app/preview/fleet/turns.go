package fleet

import (
	"slices"
	"strings"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/turn"
	"example.com/pullet/mesh"
)

// TurnUse gathers which hosts have the resources that the policy's turns list.
type TurnUse struct {
	tree  *Tree
	rules []turn.Rule
	has   map[string][]catalog.Ref // by host
}

// NewTurnUse gives one that has seen no host.
func (t *Tree) NewTurnUse() *TurnUse {
	return &TurnUse{tree: t, rules: t.policy.Turns(""), has: map[string][]catalog.Ref{}}
}

// Add takes in a host's TurnResources.
func (u *TurnUse) Add(h *Host, has []catalog.Ref) { u.has[h.Name] = has }

// TurnResources gives those of the resources that turns list which the catalog has.
func (c *Compiled) TurnResources() (has []catalog.Ref) {
	for _, rule := range c.Tree.policy.Turns("") {
		for _, listed := range rule.Resources {
			// A host that does not compile may well have it.
			if c.Err != nil || slices.ContainsFunc(c.Result.Catalog.Resources, func(r *catalog.Resource) bool { return answersTo(r, listed) }) {
				has = append(has, listed)
			}
		}
	}
	return has
}

// answersTo reports whether a reference gives a resource's title or its name.
func answersTo(r *catalog.Resource, ref catalog.Ref) bool {
	if r.Type != ref.Type {
		return false
	}
	namevars := []string{"name"}
	if schema := catalog.Native(strings.ToLower(r.Type)); schema != nil {
		namevars = append(namevars, schema.Namevars()...)
	}
	isNamed := slices.ContainsFunc(namevars, func(namevar string) bool {
		value, _ := r.Get(namevar)
		name, isText := value.(pcore.String)
		return isText && string(name) == ref.Title
	})
	return isNamed || r.Title == ref.Title
}

// Idle warns of each turn that chooses none of these hosts, and of each listed resource that no member has.
func (u *TurnUse) Idle(hosts []mesh.Publication) (findings []Finding) {
	if len(u.rules) == 0 {
		return nil
	}
	byHost, err := mesh.TurnsByHost(u.tree.policy, hosts)
	if err != nil {
		return nil // a host that cannot be published is a finding already
	}
	warn := func(problem *diag.Error) {
		problem.Hint = "What a turn does not cover restarts on all hosts at once."
		findings = append(findings, u.tree.Paths().Findings(Warning, "idle-turn", problem)...)
	}
	at := diag.At(policyFile, 0)
	for i, rule := range u.rules {
		var members []string
		for host, rules := range byHost {
			if rules[i].Member {
				members = append(members, host)
			}
		}
		if len(members) == 0 {
			warn(diag.Errorf(at, "The turn '%s' matches no host", rule.Name))
			continue
		}
		for _, listed := range rule.Resources {
			if !slices.ContainsFunc(members, func(host string) bool { return slices.Contains(u.has[host], listed) }) {
				warn(diag.Errorf(at, "The turn '%s' lists %s, which is in no member's catalog", rule.Name, listed))
			}
		}
	}
	return findings
}
