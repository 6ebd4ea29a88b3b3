package daemon

import (
	"context"
	"slices"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/turn"
	"example.com/pullet/mesh"
)

// keepTurnPolicy brings the saved turns up to date with the tip of the policy's branch, if this pass has seen it.
func (p *pass) keepTurnPolicy(ctx context.Context) {
	if p.policyCommit == "" {
		return
	}
	text, err := p.readPolicyText(ctx)
	if err != nil {
		p.log.Printf(diag.Warning, "Any turns stay as they were, since %s cannot be read: %v", policyFile, err)
		return
	}
	before, damage := turn.ReadSaved(p.config.StateDir)
	next := turn.Saved{}
	policy, invalid := mesh.ParsePolicy(policyFile, text)
	switch {
	case invalid == nil && len(policy.Turns(p.host.Certname)) > 0:
		next.Valid = string(text)
	case invalid != nil && len(turn.Mentioned(string(text))) > 0:
		next.Valid, next.Refused = before.Valid, string(text)
	case invalid != nil:
		next.Valid = before.Valid
	}
	p.turnPolicy = &next
	if next == before && damage == nil {
		return
	}
	if err := next.Write(p.config.StateDir); err != nil {
		p.log.Printf(diag.Warning, "The policy's turns could not be saved: %v", err)
	}
}

// policyText is the policy file of a commit.
type policyText struct {
	commit string
	text   []byte
}

// readPolicyText opens the git store only for a commit that it has not just read. The caller has the turn.
func (p *pass) readPolicyText(ctx context.Context) ([]byte, error) {
	if p.lastPolicy.commit == p.policyCommit {
		return p.lastPolicy.text, nil
	}
	text, err := p.source.ReadFile(ctx, p.policyCommit, policyFile)
	if err == nil {
		p.lastPolicy = policyText{p.policyCommit, text}
	}
	return text, err
}

// turnRules gives the turns in force.
func (a *agent) turnRules() []turn.Rule {
	kept, err := turn.ReadSaved(a.config.StateDir)
	if err != nil {
		a.base.Printf(diag.Warning, "The saved turns are unusable until git is read again: %v", err)
	}
	return a.rulesOf(kept)
}

// turnRules goes by what this pass has read, if anything, since a full disk may have refused to save it.
func (p *pass) turnRules() []turn.Rule {
	if p.turnPolicy == nil {
		return p.agent.turnRules()
	}
	return p.rulesOf(*p.turnPolicy)
}

func (a *agent) rulesOf(kept turn.Saved) (rules []turn.Rule) {
	// The mesh's come first, since only they can answer 'where'.
	if node := a.joined(); node != nil {
		rules = node.Turns()
	}
	if valid, err := mesh.ParsePolicy(policyFile, []byte(kept.Valid)); err == nil {
		for _, rule := range valid.Turns(a.host.Certname) {
			known := slices.IndexFunc(rules, func(other turn.Rule) bool { return other.Name == rule.Name })
			if known < 0 {
				rules = append(rules, rule)
				continue
			}
			// The mesh's is the older, if it has refused a policy for a file that only it reads, such as its CA.
			rules[known].Resources = append(rules[known].Resources, rule.Resources...)
		}
	}
	// A slip in a new turn must not restart its whole cluster at once.
	if _, err := mesh.ParsePolicy(policyFile, []byte(kept.Refused)); err != nil {
		rules = append(rules, turn.StandIn(kept.Refused, err.Error(), rules))
	}
	return rules
}
