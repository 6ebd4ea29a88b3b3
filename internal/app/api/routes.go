package api

import (
	"time"

	"example.com/pullet/mesh"
)

// The routes about one host.
var (
	GetStatus = Route[None, Status]{"status", Read}
	// History takes a limit, or 0 for all, and gives the newest run first.
	History = Route[int, []Summary]{"history", Read}
	// GetReport takes a run's ID, or 0 for the newest.
	GetReport = Route[int, Report]{"report", Read}

	Run    = Route[Request, Report]{"run", Change}
	Pause  = Route[Hold, Status]{"pause", Change}
	Resume = Route[None, Status]{"resume", Change}
	Pin    = Route[Hold, Status]{"pin", Change}
	Unpin  = Route[None, Status]{"unpin", Change}
	// TryVault logs in, which may spend a wrapped secret id.
	TryVault = Route[None, None]{"try-vault", Change}
)

// The routes about the mesh.
var (
	Fleet   = Route[None, Survey]{"fleet", Read}
	Members = Route[None, Survey]{"members", Read}
	Exports = Route[None, Survey]{"exports", Read}
	// PeerFacts asks the named hosts at once, so a client sends a few names at a time.
	PeerFacts = Route[[]string, []HostFacts]{"peer-facts", Read}
	// Skew is how far the peers' clocks are ahead of this host's.
	Skew     = Route[None, time.Duration]{"skew", Read}
	Rotation = Route[None, mesh.Rotation]{"rotation", Read}

	// PrepareOrder gives what an operator is to sign, and SubmitOrder takes it signed.
	PrepareOrder = Route[mesh.Request, mesh.Order]{"prepare-order", Change}
	SubmitOrder  = Route[[]byte, None]{"submit-order", Change}
)
