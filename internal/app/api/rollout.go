package api

import (
	"example.com/pullet/internal/release"
	"example.com/pullet/mesh"
)

// The routes about rollouts.
var (
	GetRollouts = Route[None, Rollouts]{"rollouts", Read}
	// PrepareRolloutOrder gives what an operator is to sign for SubmitOrder.
	PrepareRolloutOrder = Route[release.OrderRequest, PreparedRolloutOrder]{"prepare-rollout-order", Change}
)

// Rollouts is how far the newest release of each branch has got.
type Rollouts struct {
	Version  int               `json:"version"`
	Rollouts []release.Rollout `json:"rollouts"`
	Warm     bool              `json:"warm"` // if not, this host knows too little to tell
	Problems []string          `json:"problems"`
}

// PreparedRolloutOrder is an order to promote or abort, and the record that carries it.
type PreparedRolloutOrder struct {
	Order release.Order `json:"order"`
	Draft mesh.Order    `json:"draft"`
}
