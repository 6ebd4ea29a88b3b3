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
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/facts"
)

// factUse is what the whole fleet's compiles asked of facts. A check takes its facts as given, but a host has to resolve them.
type factUse struct {
	tree    *fleet.Tree
	texts   sources
	origins facts.Origins
	byName  map[string]askedFact
	walk    *diag.Pos       // the first over all facts
	walked  map[string]bool // the saved facts that walks came to
	blind   bool            // a made-up host's facts were walked, so a real one's may be any
}

// askedFact is the first read of a fact.
type askedFact struct {
	at           diag.Pos
	had, lacked  bool // by some host
	onlyVariable bool // as $name, which need not be meant as a fact
}

func newFactUse(texts sources) *factUse {
	var modules []string
	for _, m := range texts.tree.Modules {
		modules = append(modules, m.Dir)
	}
	return &factUse{tree: texts.tree, texts: texts, origins: facts.OriginsIn(modules), byName: map[string]askedFact{}, walked: map[string]bool{}}
}

func (u *factUse) add(h *fleet.Host, reads []factRead) {
	for _, read := range reads {
		if read.Name == compiler.AllFacts {
			u.addWalk(h, read.At)
			continue
		}
		asked, known := u.byName[read.Name]
		if !known {
			asked = askedFact{at: u.texts.position(read.At), onlyVariable: true}
		}
		asked.had, asked.lacked = asked.had || read.Found, asked.lacked || !read.Found
		asked.onlyVariable = asked.onlyVariable && read.AsVariable
		u.byName[read.Name] = asked
	}
}

func (u *factUse) addWalk(h *fleet.Host, at spot) {
	if u.walk == nil {
		u.walk = new(u.texts.position(at))
	}
	u.blind = u.blind || h.System != ""
	for _, name := range h.Facts.Names() {
		u.walked[name] = true
	}
}

func (u *factUse) names() []string { return slices.Sorted(maps.Keys(u.byName)) }

// isUnexplained reports whether nothing in pullet or in the modules has a fact of that name.
func (u *factUse) isUnexplained(name string) bool {
	return len(u.origins.Definers(name)) == 0 && !u.origins.IsBuiltIn(name) && !facts.IsLegacy(name) && !u.origins.IsExternal(name)
}

// scriptsOf lists the Ruby files that a host runs for a fact. One that none names may be among those whose names are computed.
func (u *factUse) scriptsOf(name string) []string {
	if u.isUnexplained(name) {
		return withTheirOwnFacts(u.origins.Candidates(name), u.origins.Definers)
	}
	return withTheirOwnFacts(u.origins.Definers(name), u.origins.Definers)
}

// refused warns of the custom facts that the code needs, and whose Ruby has a line that pullet refuses.
func (u *factUse) refused(ctx context.Context) (found []fleet.Finding) {
	readFrom, walkedTo := map[string][]string{}, u.walkedScripts()
	for _, name := range u.names() {
		if asked := u.byName[name]; asked.onlyVariable && !asked.had && len(u.origins.Definers(name)) == 0 {
			continue
		}
		for _, path := range u.scriptsOf(name) {
			readFrom[path] = append(readFrom[path], name)
		}
	}
	if len(readFrom)+len(walkedTo) == 0 {
		return nil
	}
	warn := func(p compiler.Plugin, at diag.Pos, what, name string) {
		found = append(found, u.tree.Paths().Findings(fleet.Warning, CodeRefusedFact, &diag.Error{
			Message: fmt.Sprintf("%s, which a host may be unable to resolve: %s", what, p.Reason),
			At:      at, Notes: []diag.Note{{At: p.At, Text: "in this fact"}},
			Hint: "Try 'pullet facts --dir REPO " + name + "' on a host. An external fact can stand in for it.",
		})...)
	}
	for _, p := range u.tree.Env.AuditSome(ctx, func(p compiler.Plugin) bool { return readFrom[p.Path] != nil || walkedTo[p.Path] }) {
		if p.Verdict != compiler.VerdictRefused {
			continue
		}
		for _, name := range readFrom[p.Path] {
			warn(p, u.byName[name].at, "The code reads the fact '"+name+"'", name)
		}
		if readFrom[p.Path] == nil {
			warn(p, *u.walk, "The code walks all facts, and so comes to those of "+p.Name+".rb in "+p.Module, p.Name)
		}
	}
	return found
}

// walkedScripts gives the Ruby files that are behind the facts that walks came to.
func (u *factUse) walkedScripts() map[string]bool {
	paths := map[string]bool{}
	if u.blind {
		for _, path := range u.origins.Scripts() {
			paths[path] = true
		}
		return paths
	}
	for name := range u.walked {
		for _, path := range u.scriptsOf(name) {
			paths[path] = true
		}
	}
	return paths
}

// withTheirOwnFacts adds to some files of facts those of each fact that they read by name, however indirectly.
func withTheirOwnFacts(paths []string, definers func(string) []string) []string {
	if len(paths) == 0 {
		return nil
	}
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

// ofCloud warns of the saved facts that a host asks its cloud for only if it is told to.
func (u *factUse) ofCloud() (found []fleet.Finding) {
	for _, name := range u.names() {
		if asked := u.byName[name]; asked.had && facts.IsCloud(name) && !u.tree.Config.CloudFacts {
			problem := diag.Errorf(asked.at, "The code reads the fact '%s', which a host resolves only with the setting cloud_facts", name)
			problem.Hint = "Set cloud_facts in each host's config, and for this command."
			found = append(found, u.tree.Paths().Findings(fleet.Warning, CodeRefusedFact, problem)...)
		}
	}
	return found
}

// notes names the facts that made-up hosts went without, and the saved ones that come from outside the repo.
func (u *factUse) notes(madeUp bool) []string {
	var absent, unexplained []string
	for _, name := range u.names() {
		asked := u.byName[name]
		meantAsFact := !asked.onlyVariable || len(u.origins.Definers(name)) > 0 || facts.IsCloud(name)
		if asked.lacked && meantAsFact && !u.isLegacy(name) {
			absent = append(absent, name)
		}
		if asked.had && u.isUnexplained(name) {
			unexplained = append(unexplained, name)
		}
	}
	if madeUp {
		return naming("Made-up hosts lack these facts, which the code reads; give --facts-dir to see what it does with them", absent)
	}
	return naming("The code reads these saved facts, which no module defines by name. A host has them from its own facts.d, but not from a gem or from Puppet Enterprise", unexplained)
}

// needsRuby names the facts that the code reads, and that go when Puppet's agent and its Ruby do.
func (u *factUse) needsRuby() []string {
	names := slices.DeleteFunc(u.names(), func(name string) bool {
		ofAgent := (name == "ruby" || name == "aio_agent_version") && u.byName[name].had && u.tree.Owns(u.byName[name].at.File())
		return !ofAgent && !u.origins.IsFromRubyProgram(name)
	})
	return naming("The code reads these facts, which a host has only while Ruby or Puppet's agent is installed on it", names)
}

// mayLackLibrary names the saved facts whose Ruby goes on without a library that it cannot load, as any gem is here.
func (u *factUse) mayLackLibrary() []string {
	forgives := func(path string) bool {
		text, _ := os.ReadFile(path) // the audit reports a file that cannot be read
		return strings.Contains(string(text), "LoadError")
	}
	names := slices.DeleteFunc(u.names(), func(name string) bool {
		return !u.byName[name].had || !slices.ContainsFunc(u.origins.Definers(name), forgives)
	})
	return naming("The Ruby of these saved facts rescues a LoadError, so on a host, which loads no gem, they may be missing or differ", names)
}

// neverSet names the variables of the repo's hierarchy that nothing gives a value, so that their levels match no file.
func (u *factUse) neverSet() []string {
	assigned := u.tree.Env.TopVariables()
	names := slices.DeleteFunc(u.names(), func(name string) bool {
		asked := u.byName[name]
		return asked.at.File() != "hiera.yaml" || asked.had || !asked.onlyVariable || !u.isUnexplained(name) || slices.Contains(assigned, name)
	})
	return naming("hiera.yaml reads these variables, and no host has them. If a classifier set them, give --external_nodes", names)
}

// isLegacy tells a legacy fact from a custom one of the same form, such as network_zone.
func (u *factUse) isLegacy(name string) bool {
	if !facts.IsLegacy(name) {
		return false
	}
	isExternal := strings.Contains(name, "_") && u.origins.IsExternal(name) // a plain word such as id is in too many files
	return len(u.origins.Definers(name)) == 0 && !isExternal
}

// withoutCustom drops the warnings of a legacy fact that are about a custom one.
func (u *factUse) withoutCustom(found []fleet.Finding) []fleet.Finding {
	return slices.DeleteFunc(found, func(f fleet.Finding) bool {
		name, _, isNamed := strings.Cut(strings.TrimPrefix(f.Message, "'"), isLegacyFact)
		return f.Code == compiler.CodeLegacyFact && isNamed && !u.isLegacy(name)
	})
}

// savedFacts doubts each file of facts that cannot be its host's.
func savedFacts(t *fleet.Tree, roster fleet.Roster) (d doubts) {
	if roster.MadeUp() {
		return d
	}
	var borrowed []string
	warn := func(message, hint string) {
		d.findings = append(d.findings, t.Paths().Findings(fleet.Warning, CodeWrongFacts, &diag.Error{Message: message, Hint: hint})...)
	}
	for _, h := range roster.Hosts() {
		savedFor, described := h.Facts.SavedFor(), h.Facts.Certname()
		switch {
		case len(h.Facts.Names()) == 0:
			warn("The file of facts for "+h.Name+" is empty, so its compile shows nothing of that host", "Save its facts again, or remove the file.")
		case savedFor != "" && savedFor != h.Name:
			warn("The facts for "+h.Name+" were saved for "+savedFor+", which may get another node definition and other data", "A file's name is the host's certname.")
		case savedFor == "" && described != "" && described != h.Name:
			borrowed = append(borrowed, h.Name+" (as "+described+")")
		}
	}
	if len(borrowed) > 0 {
		d.notes = []string{"The facts of these hosts give another name than their files do: " + fleet.Some(borrowed)}
	}
	return d
}
