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

// TurnsByHost gives the policy's turns as they concern each of these hosts.
func TurnsByHost(rules *Policy, hosts []Publication) (map[string][]turn.Rule, error) {
	offline, err := Offline(rules, hosts)
	if err != nil {
		return nil, err
	}
	byHost := map[string][]turn.Rule{}
	for _, r := range offline.snapshot.Hosts {
		byHost[r.Name] = rules.orDefault().TurnsOf(r.Name, r)
	}
	return byHost, nil
}
