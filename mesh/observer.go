package mesh

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"example.com/pullet/mesh/internal/policy"
)

// An observer may have no access to git, yet needs the policy to know the operators and the waves.
const policyTopic = "policy"

type lentPolicy struct {
	Source    blob                   `json:"source"`
	Authority *policy.AuthorityFiles `json:"authority,omitempty"`
}

func (n *Node) servePolicy() {
	serve := func(context.Context, Call) ([]byte, error) {
		n.mu.Lock()
		defer n.mu.Unlock()
		p := n.ledger.Policy()
		return json.Marshal(lentPolicy{blob(p.Source), authorityFiles(p)})
	}
	n.Handle(Topic{Name: policyTopic, Access: Members, Serve: serve, MaxAnswer: 4 << 20})
}

// borrowPolicy puts in force the policy that most of a few hosts have.
func (n *Node) borrowPolicy(ctx context.Context) {
	const asked, every = 5, 30 * time.Second
	n.mu.Lock()
	due := time.Since(n.contact.borrowed) > every
	if due {
		n.contact.borrowed = time.Now()
	}
	n.mu.Unlock()
	if !due {
		return
	}
	hosts := n.InReach()
	votes := map[string]int{}
	voters := 0
	for _, answer := range n.AskAll(ctx, hosts[:min(len(hosts), asked)], policyTopic, nil, firstAnswer) {
		if answer.Err == nil {
			votes[string(answer.Body)]++
			voters++
		}
	}
	for text, count := range votes {
		var lent lentPolicy
		hasMajority := 2*count > voters
		if hasMajority && json.Unmarshal([]byte(text), &lent) == nil {
			n.report(policyProblem, n.adoptPolicy(lent))
		}
	}
}

func (n *Node) adoptPolicy(lent lentPolicy) error {
	p, err := policy.Parse("pullet.yaml", []byte(lent.Source))
	if err == nil && lent.Authority != nil {
		err = p.SetAuthority(*lent.Authority)
	}
	if err != nil {
		return fmt.Errorf("the hosts' policy cannot be read here, so an older one is in force: %w", err)
	}
	n.SetPolicy(&Policy{p})
	return nil
}
