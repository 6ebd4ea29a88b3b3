package doctor

import (
	"context"
	"slices"
	"strings"

	"example.com/pullet/applier"
	"example.com/pullet/compiler"
	"example.com/pullet/internal/app/preview/check"
	"example.com/pullet/internal/app/preview/fleet"
	"example.com/pullet/internal/puppet/catalog"
)

// RepoReport says whether a control repo can move to pullet.
type RepoReport struct {
	Version int      `json:"version"`
	Plugins []Plugin `json:"plugins"`
	// Check keeps only its errors, the failures on one made-up system, and the warnings that Unverified counts.
	Check check.Report `json:"check"`
	// Unverified is how many things the repo depends on that the compiles could not vouch for.
	Unverified int `json:"unverified"`
	// Puppet is set if the repo was also compiled with Puppet.
	Puppet *Comparison `json:"puppet,omitempty"`
}

// Plugin is a Ruby file of a module, and how it runs: native, worker or refused.
type Plugin struct {
	Kind    string `json:"kind"`
	Name    string `json:"name"`
	Module  string `json:"module"`
	Verdict string `json:"verdict"`
	Reason  string `json:"reason,omitempty"`
	File    string `json:"file"`
	Line    int    `json:"line,omitempty"`
}

// Repo judges every Ruby file on the module path, and compiles every host to see which of them matter.
func Repo(ctx context.Context, t *fleet.Tree, roster fleet.Roster) (r RepoReport, err error) {
	r = RepoReport{Version: fleet.Format, Plugins: []Plugin{}}
	for _, p := range t.Env.Audit(ctx) {
		r.Plugins = append(r.Plugins, Plugin{p.Kind, p.Name, p.Module, p.Verdict, t.Paths().Text(p.Reason), t.Paths().Text(p.Path), int(p.At.Line)})
	}
	routeTypes(ctx, t, roster, r.Plugins)
	r.Check, err = check.Run(ctx, t, roster, nil)
	r.Check.Findings = slices.DeleteFunc(r.Check.Findings, func(f fleet.Finding) bool {
		if leavesDoubt(t, f) {
			r.Unverified++
			return false
		}
		return f.Severity != fleet.Error && f.Code != fleet.CodeOneSystem && f.Code != compiler.CodeKept
	})
	r.Check.Notes = append(r.Check.Notes, needsOwnCertificate(t, roster)...)
	return r, err
}

// needsOwnCertificate names the extensions that saved facts have supplied, and that a host keeps only if it is given them when it moves.
func needsOwnCertificate(t *fleet.Tree, roster fleet.Roster) []string {
	var names []string
	for _, e := range t.Env.Extensions() {
		names = append(names, e.Name)
	}
	certified := func(h *fleet.Host) bool { return h.Trusted != nil }
	if names == nil || roster.MadeUp() || !slices.ContainsFunc(roster.Hosts(), certified) {
		return nil
	}
	return []string{"The saved facts supplied these certificate extensions, which a host has only from identity or trusted_extensions in its config: " + strings.Join(names, ", ")}
}

// leavesDoubt reports whether a warning means that a host may get another catalog than Puppet gave it, or none.
func leavesDoubt(t *fleet.Tree, f fleet.Finding) bool {
	switch f.Code {
	case check.CodeRefusedFact, check.CodeNoManifest, check.CodeNoHierarchy, check.CodeOutsideRepo, check.CodeNotDeployed, check.CodeWrongFacts,
		compiler.CodeNoExtensions, compiler.CodeRefusedCall, compiler.CodeServerOnly:
		return true
	case compiler.CodeLegacyFact:
		return !t.Config.IncludeLegacyFacts
	}
	return false
}

// routeTypes has the applier say which way it would take with each type that is not native.
func routeTypes(ctx context.Context, t *fleet.Tree, roster fleet.Roster, plugins []Plugin) {
	isRuby := func(p Plugin) bool { return p.Kind == "type" && catalog.Native(p.Name) == nil }
	var names []string
	for _, p := range plugins {
		if isRuby(p) {
			names = append(names, p.Name)
		}
	}
	options := applier.Options{Modules: t.Modules, WorkerTypes: t.Config.WorkerTypes}
	if hosts := roster.Hosts(); len(hosts) > 0 {
		options.Facter = hosts[0].Facts // some types read facts while they load
	}
	routes := applier.Routes(ctx, names, options)
	for i, p := range plugins {
		if !isRuby(p) {
			continue
		}
		plugins[i].Reason = t.Paths().Text(routes[p.Name].Reason)
		if routes[p.Name].Worker {
			plugins[i].Verdict = compiler.VerdictWorker
		}
	}
}

// Count gives how many plugins of a kind have each verdict.
func (r RepoReport) Count(kind string) (native, worker, refused int) {
	for _, p := range r.Plugins {
		switch {
		case p.Kind != kind:
		case p.Verdict == compiler.VerdictNative:
			native++
		case p.Verdict == compiler.VerdictWorker:
			worker++
		default:
			refused++
		}
	}
	return native, worker, refused
}

// Refused lists the plugins with a line that pullet will not run.
func (r RepoReport) Refused() []Plugin {
	return slices.DeleteFunc(slices.Clone(r.Plugins), func(p Plugin) bool { return p.Verdict != compiler.VerdictRefused })
}

// CanMove is true if every host is valid, and none differs from Puppet.
func (r RepoReport) CanMove() bool {
	return fleet.Count(r.Check.Findings, fleet.Error) == 0 && (r.Puppet == nil || len(r.Puppet.Differences) == 0)
}
