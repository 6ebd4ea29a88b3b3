package api

import "example.com/pullet/internal/turn"

// The routes about turns.
var (
	GetTurns    = Route[None, Turns]{"turns", Read}
	ReleaseTurn = Route[TurnRelease, None]{"release-turn", Change}
)

// Turns is who holds a place in each turn of the policy, and who waits.
type Turns struct {
	Version int             `json:"version"`
	Turns   []turn.Standing `json:"turns"`
}

// TurnRelease takes a place away from a host.
type TurnRelease struct {
	Turn string `json:"turn"`
	Host string `json:"host"`
	By   string `json:"by"`
}
