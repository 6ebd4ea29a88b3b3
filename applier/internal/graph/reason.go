package graph

import (
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
)

// Reason says why there is an edge.
type Reason uint8

// The reasons. The first four are the metaparameters.
const (
	Before Reason = iota
	Require
	Notify
	Subscribe
	AutoBefore
	AutoRequire
	AutoNotify
	AutoSubscribe
	Generated
	Contains // from a container's opening to what it holds
	Inside   // from what a container holds to its closing
)

var reasonNames = [...]string{
	"before", "require", "notify", "subscribe",
	"autobefore", "autorequire", "autonotify", "autosubscribe",
	"generated", "contains", "inside",
}

func (r Reason) String() string { return reasonNames[r] }

// Metaparameter gives the reason that an attribute stands for, if it is one of the four relationships.
func Metaparameter(name string) (Reason, bool) {
	for r := Before; r <= Subscribe; r++ {
		if reasonNames[r] == name {
			return r, true
		}
	}
	return 0, false
}

// AskedByLater reports whether it is the later of the two resources that asks for the edge.
func (r Reason) AskedByLater() bool {
	return r == Require || r == Subscribe || r == AutoRequire || r == AutoSubscribe || r == Contains
}

func (r Reason) refreshes() bool {
	return r == Notify || r == Subscribe || r == AutoNotify || r == AutoSubscribe
}

// Position gives the place of the attribute that asks for this relationship, or else of the resource.
func (r Reason) Position(asker *catalog.Resource) diag.Pos {
	for _, p := range asker.Params {
		if p.Name == r.String() && p.At.Known() {
			return p.At
		}
	}
	return asker.At
}
