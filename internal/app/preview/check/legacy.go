package check

import (
	"path/filepath"
	"regexp"
	"slices"

	"example.com/pullet/compiler"
	"example.com/pullet/internal/app/preview/fleet"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/facts"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/psych"
)

// isLegacyFact follows the fact's name in the compiler's warning.
const isLegacyFact = "' is a legacy fact"

// unseenLegacyFacts reads the repo's hierarchies for the legacy facts that no compile came to.
// It reads the data too if hosts are made up, since those consult few of the files that real ones do.
func (d *data) unseenLegacyFacts(roster fleet.Roster, told []fleet.Finding) (found []fleet.Finding) {
	paths := []string{filepath.Join(d.tree.Dir, "hiera.yaml")}
	if global := d.tree.Config.HieraConfig; global != "" {
		paths = append(paths, global)
	}
	for _, m := range d.tree.Modules {
		if d.tree.Owns(m.Dir + "/") {
			paths = append(paths, filepath.Join(m.Dir, "hiera.yaml"))
		}
	}
	if roster.MadeUp() {
		paths = append(paths, d.all()...)
	}

	variables := d.tree.Env.TopVariables()
	for _, h := range roster.Hosts() {
		for name := range h.Node.Parameters.All() {
			variables = append(variables, pcore.ToString(name))
		}
	}
	interpolation := regexp.MustCompile(`%\{\s*(?:scope\(['"])?(?:::)?(facts\.)?['"]?(\w+)['")\s]*\}`)
	for _, path := range paths {
		root, _ := load(path) // one that is missing reads nothing, and a compile or bad-data tells of a wrong one
		eachText(root, func(text string, at diag.Pos) {
			for _, match := range interpolation.FindAllStringSubmatch(text, -1) {
				name, isFact := match[2], match[1] != ""
				if facts.IsLegacy(name) && (isFact || !slices.Contains(variables, name)) {
					found = append(found, d.legacyFact(name, at)...)
				}
			}
		})
	}
	return slices.DeleteFunc(found, func(f fleet.Finding) bool {
		return slices.ContainsFunc(told, func(other fleet.Finding) bool { return other.File == f.File && other.Message == f.Message })
	})
}

func (d *data) legacyFact(name string, at diag.Pos) []fleet.Finding {
	problem := diag.Errorf(at, "'%s%s, which Puppet 8 does not send by default", name, isLegacyFact)
	problem.Hint = "Use %{facts." + facts.Modern(name) + "}."
	return d.tree.Paths().Findings(fleet.Warning, compiler.CodeLegacyFact, problem)
}

func eachText(node psych.Node, visit func(string, diag.Pos)) {
	if text, ok := node.Value.(pcore.String); ok {
		visit(string(text), node.At)
	}
	for _, child := range node.Children {
		eachText(child, visit)
	}
}
