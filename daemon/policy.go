package daemon

import (
	"context"
	"fmt"
	"time"

	"example.com/pullet/daemon/internal/state"
	"example.com/pullet/gitsync"
	"example.com/pullet/internal/diag"
	"example.com/pullet/mesh"
)

const policyFile = "pullet.yaml"

// policyTip finds the one branch that the fleet's policy is read from, whichever branch this host is on.
func (a *agent) policyTip(heads gitsync.Heads) (gitsync.Revision, error) {
	if a.config.PolicyBranch != "" {
		return heads.Find(a.config.PolicyBranch)
	}
	if tip, err := heads.Find("production"); err == nil {
		return tip, nil
	}
	return heads.Find(a.config.Environment)
}

// loadPolicy puts the repo's pullet.yaml in force. After any failure the last valid one stays.
func (p *pass) loadPolicy(ctx context.Context, heads gitsync.Heads) {
	if heads == nil {
		return
	}
	tip, err := p.policyTip(heads)
	p.policyCommit = tip.Commit
	if p.peers == nil {
		return // of the policy, only its turns concern such a host
	}
	var policy *mesh.Policy
	if err == nil {
		policy, err = p.readPolicy(ctx, tip.Commit)
	}
	if err != nil {
		problem := fmt.Sprintf("the last valid %s stays in force: %v", policyFile, err)
		p.log.Printf(diag.Warning, "%s", problem)
		p.update(func(s *state.State) { s.PolicyError = problem })
		return
	}
	p.peers.SetPolicy(policy)
	p.update(func(s *state.State) { s.Policy, s.PolicyError = tip.Commit, "" })
	offer(p.codeFleet.policyRead, struct{}{})
}

func (p *pass) readPolicy(ctx context.Context, commit string) (*mesh.Policy, error) {
	if p.config.Signers != "" && p.before.Policy != "" {
		older, err := p.source.Older(ctx, commit, p.before.Policy, time.Time{})
		if err != nil {
			return nil, err
		}
		if older {
			return nil, fmt.Errorf("commit %.12s is older than %.12s", commit, p.before.Policy)
		}
	}
	return mesh.ReadPolicy(policyFile, func(path string) ([]byte, error) { return p.source.ReadFile(ctx, commit, path) })
}
