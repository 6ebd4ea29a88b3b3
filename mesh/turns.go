package mesh

import (
	"example.com/pullet/internal/turn"
	"example.com/pullet/mesh/internal/record"
)

// Turns gives the turns of the policy in force, as they concern this host.
func (n *Node) Turns() []turn.Rule {
	n.mu.Lock()
	defer n.mu.Unlock()
	rules := n.ledger.Policy()
	if rules.Turns == nil {
		return nil
	}
	var own *record.Record
	for _, r := range n.ledger.Snapshot().Hosts {
		if r.Name == n.cfg.Name {
			own = r
		}
	}
	return rules.TurnsOf(n.cfg.Name, own)
}

// Turns gives the policy's turns as they concern a host that is in no mesh.
func (p *Policy) Turns(host string) []turn.Rule { return p.orDefault().TurnsOf(host, nil) }
