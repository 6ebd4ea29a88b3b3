package api

import (
	"context"

	"example.com/pullet/internal/app/preview/fleet"
	"example.com/pullet/internal/app/preview/why"
	"example.com/pullet/internal/app/run"
	"example.com/pullet/internal/mask"
)

// Why explains a resource of the catalog that the host enforces.
var Why = Route[why.Target, why.Answer]{"why", Read}

// Enforcer is a host that can say what it enforces.
type Enforcer interface {
	Enforced(ctx context.Context) (*run.Compiled, error)
	// LastChanges gives the run that last changed each resource.
	LastChanges() (map[string]LastChange, error)
}

// ServeWhy has m answer Why for a host.
func ServeWhy(m *Mux, host Enforcer, secrets *mask.Set) {
	Why.Serve(m, func(ctx context.Context, target why.Target) (why.Answer, error) {
		compiled, err := host.Enforced(ctx)
		if err != nil {
			return why.Answer{}, err
		}
		target = target.OnThisHost()
		paths := fleet.Paths{Dir: compiled.Code.Dir, Mask: secrets}
		answer := why.Explain(compiled.Result, target, paths)
		answer.Commit = compiled.Code.Version
		if answer.Resources == nil {
			return answer, target.Missing(compiled.Catalog, paths, "this host")
		}
		changes, err := host.LastChanges()
		for i := range answer.Resources {
			answer.Resources[i].LastChange = newestChange(changes, answer.Resources[i].Reported)
		}
		return answer, err
	})
}

// newestChange picks the last change to any of the names that a resource is reported under.
func newestChange(changes map[string]LastChange, names []string) *why.Change {
	var newest *why.Change
	for _, name := range names {
		change, found := changes[name]
		if found && (newest == nil || change.Run > newest.Run) {
			newest = &why.Change{Run: change.Run, Time: change.Time, Commit: change.Commit}
		}
	}
	return newest
}
