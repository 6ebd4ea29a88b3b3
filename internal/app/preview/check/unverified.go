package check

import (
	"context"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"example.com/pullet/compiler"
	"example.com/pullet/internal/app/preview/fleet"
	"example.com/pullet/internal/app/run"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/facts"
)

// The codes of warnings that a passing compile may not mean a working host.
const (
	CodeRefusedFact = "refused-fact"
	CodeNoManifest  = "no-manifest"
	CodeNoHierarchy = "no-hierarchy"
)

// factsRead is the facts that any host's compile asked for by name. Found is set if every one of those hosts had it.
type factsRead map[string]compiler.FactRead

func (all factsRead) add(texts sources, reads []factRead) {
	for _, read := range reads {
		first, known := all[read.Name]
		if !known {
			first.Name, first.At = read.Name, texts.position(read.At)
		}
		first.Found = read.Found && (first.Found || !known)
		first.AsVariable = read.AsVariable && (first.AsVariable || !known)
		all[read.Name] = first
	}
}

// unverified judges the custom facts that the code reads. A check takes its facts as given, but a host
// has to run their Ruby. It also names those that made-up hosts went without.
func (all factsRead) unverified(ctx context.Context, t *fleet.Tree) (found []fleet.Finding, absent []string) {
	var modules []string
	for _, m := range t.Modules {
		modules = append(modules, m.Dir)
	}
	definers := facts.Definers(modules)
	readFrom := map[string][]compiler.FactRead{}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		paths := definers(name)
		for _, path := range withTheirOwnFacts(paths, definers) {
			readFrom[path] = append(readFrom[path], all[name])
		}
		meantAsFact := len(paths) > 0 || !all[name].AsVariable
		if meantAsFact && !all[name].Found && !facts.IsLegacy(name) {
			absent = append(absent, name)
		}
	}
	if len(readFrom) == 0 {
		return nil, nil
	}
	for _, p := range t.Env.AuditSome(ctx, func(p compiler.Plugin) bool { return readFrom[p.Path] != nil }) {
		if p.Verdict != compiler.VerdictRefused {
			continue
		}
		for _, read := range readFrom[p.Path] {
			problem := &diag.Error{
				Message: fmt.Sprintf("The code reads the fact '%s', which a host may be unable to resolve: %s", read.Name, p.Reason),
				At:      read.At, Notes: []diag.Note{{At: p.At, Text: "in this fact"}},
				Hint: "Try 'pullet facts --dir REPO " + read.Name + "' on a host. An external fact can stand in for it.",
			}
			found = append(found, t.Paths().Findings(fleet.Warning, CodeRefusedFact, problem)...)
		}
	}
	return found, absent
}

// withTheirOwnFacts adds to some files of facts those of each fact that they read by name, however indirectly.
func withTheirOwnFacts(paths []string, definers func(string) []string) []string {
	reads := regexp.MustCompile(`(?:Facter(?:\.value|\.fact|\[)[ (]*[:'"]|confine[ (]+[:'"]?)(\w+)`)
	paths = slices.Clone(paths)
	for i := 0; i < len(paths); i++ {
		text, _ := os.ReadFile(paths[i]) // the audit reports a file that cannot be read
		for _, read := range reads.FindAllSubmatch(text, -1) {
			for _, path := range definers(string(read[1])) {
				if !slices.Contains(paths, path) {
					paths = append(paths, path)
				}
			}
		}
	}
	return paths
}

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
		Message: "The main manifest, " + path + ", is missing or holds no code, so a host that no classifier gives a class gets an empty catalog",
		Hint:    "The setting manifest in environment.conf is relative to the repo's top. For a classifier, give --external_nodes.",
	})
}
