package applier

import (
	"context"
	"slices"

	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
)

// Gate decides whether a resource may be changed or refreshed now. It is not asked about
// a resource that is in sync, nor about one that is noop. Its ctx ends when the run is stopped.
type Gate interface {
	// Enter is called before a resource's changes, and again before its refresh. An error makes the resource
	// and its dependents wait for a later run, with any refresh still owed. Its text should say what for.
	Enter(ctx context.Context, step Step) error
	// Leave is called once for a resource that Enter let in, when it is done and before its dependents start.
	Leave(ctx context.Context, resource catalog.Ref, failed bool)
}

// Step is what is about to be done to a resource.
type Step struct {
	Resource   catalog.Ref
	Name       string   // its namevar, which may differ from its title
	Properties []string // those that will change; none for a refresh
	Starts     bool     // it is not running, and the change starts it
	// Within lists what it is a part of: the resource that generated it, as a recursive directory
	// does a file, both by title and by name; and then those of defined types that contain it.
	Within []catalog.Ref
}

// Wait is a resource that the Gate held back.
type Wait struct {
	Resource string `json:"resource"`
	Reason   string `json:"reason"`
}

// admit asks the gate whether n may make these changes or, given none, be refreshed.
func (n *node) admit(changes []resource.Change) bool {
	gate := n.t.options.Gate
	if gate == nil {
		return true
	}
	step := Step{Resource: n.Ref, Name: n.Name(), Starts: slices.ContainsFunc(changes, n.absorbsRefresh)}
	if n.origin != nil {
		step.Within = append(step.Within, n.origin.Ref, catalog.Ref{Type: n.origin.Type, Title: n.origin.Name()})
	}
	for container := n.parent; container != nil && container.Type != "Class"; container = container.parent {
		step.Within = append(step.Within, container.Ref)
	}
	for _, c := range changes {
		step.Properties = append(step.Properties, c.Property)
	}
	refusal := gate.Enter(n.t.stop, step)
	if refusal == nil {
		n.admitted = true
		return true
	}
	n.waitsFor = n
	n.wait(refusal.Error())
	n.t.report.Waiting = append(n.t.report.Waiting, Wait{Resource: n.report.Resource, Reason: n.report.Waiting})
	return false
}

// wait reports that n is left for a later run.
func (n *node) wait(reason string) {
	n.Log(diag.Notice, "", "Waiting: "+reason)
	n.skipped = true
	n.entry().Waiting = n.t.hide(reason)
}

// leaveGate tells the gate that n is done, if it was let in.
func (n *node) leaveGate() {
	if n.admitted {
		n.t.options.Gate.Leave(n.t.stop, n.Ref, n.failed)
		n.t.host.Changed() // the gate may have waited for long
	}
}
