package check

import (
	"maps"
	"os"
	"slices"
	"strings"

	"example.com/pullet/internal/app/preview/fleet"
	"example.com/pullet/internal/app/run"
	"example.com/pullet/internal/diag"
)

// The codes of warnings that a passing compile may not mean a working host.
const (
	CodeRefusedFact = "refused-fact"
	CodeNoManifest  = "no-manifest"
	CodeNoHierarchy = "no-hierarchy"
	CodeOutsideRepo = "outside-repo"
	CodeNotDeployed = "not-deployed"
	CodeWrongFacts  = "wrong-facts"
)

// absentMounts names the mount points whose sources could not be looked for, since their folder is not on this machine.
func absentMounts(t *fleet.Tree, roster fleet.Roster) []string {
	absent := map[string]bool{}
	for _, h := range roster.Hosts() {
		for name, folder := range run.Mounts(t.Config, t.Dir, h.Name) {
			if _, err := os.Stat(folder); err != nil {
				absent[name] = true
			}
		}
	}
	if len(absent) == 0 {
		return nil
	}
	return []string{"The folders of these mount points are not on this machine, so their sources were not looked for: " + strings.Join(slices.Sorted(maps.Keys(absent)), ", ")}
}

// borrowed is the files and commands of this machine's own that any compile has used.
type borrowed map[string]bool

func (b borrowed) add(ways []string) {
	for _, how := range ways {
		b[how] = true
	}
}

func borrowedBy(c *fleet.Compiled) (ways []string) {
	for _, how := range c.Result.Reached {
		if kind, _, _ := strings.Cut(how, " "); slices.Contains([]string{"file", "command", "network", "environment"}, kind) {
			ways = append(ways, c.Tree.Paths().Text(how))
		}
	}
	return ways
}

// notes says what a check on a Puppet Server, say, has found there, and a host may lack.
func (b borrowed) notes() []string {
	if len(b) == 0 {
		return nil
	}
	return []string{"Compiles used this machine in ways that each host will answer for itself: " + fleet.Some(slices.Sorted(maps.Keys(b)))}
}

// noManifest warns of hosts that pass only because nothing gives them any code.
func noManifest(t *fleet.Tree, roster fleet.Roster) []fleet.Finding {
	path, holdsCode := t.Env.MainManifest()
	unclassified := func(h *fleet.Host) bool { return len(h.Node.Classes) == 0 }
	if holdsCode || !slices.ContainsFunc(roster.Hosts(), unclassified) {
		return nil
	}
	return t.Paths().Findings(fleet.Warning, CodeNoManifest, &diag.Error{
		Message: "The main manifest, " + path + ", is missing or holds no code that runs, so a host that no classifier gives a class gets an empty catalog",
		Hint:    "The setting manifest in environment.conf is relative to the repo's top. For a classifier, give --external_nodes.",
	})
}

// naming gives a note that lists some names, or none if there are none.
func naming(what string, names []string) []string {
	if len(names) == 0 {
		return nil
	}
	return []string{what + ": " + strings.Join(names, ", ")}
}
