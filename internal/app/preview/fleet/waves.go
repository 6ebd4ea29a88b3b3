package fleet

import (
	"example.com/pullet/internal/diag"
	"example.com/pullet/mesh"
)

// EmptyWaves warns of each wave of the rollout that chooses none of these hosts.
func (t *Tree) EmptyWaves(hosts []mesh.Publication) (findings []Finding) {
	empty, _ := mesh.EmptyWaves(t.policy, hosts) // a host that cannot be published is a finding already
	for _, name := range empty {
		problem := diag.Errorf(diag.At("pullet.yaml", 0), "The wave '%s' matches no host", name)
		problem.Hint = "It would hold every later wave for good. A host belongs to the first wave that matches it."
		findings = append(findings, t.Paths().Findings(Warning, "empty-wave", problem)...)
	}
	return findings
}
