package policy

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/mesh/internal/pql"
)

// Rule limits the exports of one type that may be collected. A nil list sets no limit.
type Rule struct {
	From         Patterns     `yaml:"from"`
	Where        pql.Where    `yaml:"where"` // a condition on the exporter
	Environments Environments `yaml:"environments"`
	Titles       Patterns     `yaml:"titles"`
	Paths        []Path       `yaml:"paths"`
	Targets      []Path       `yaml:"targets"` // for Host and Sshkey, files besides the usual one
	Without      []string     `yaml:"without"` // parameters that an export must not set

	Deny bool
}

// rootEquivalent reports whether whoever writes a resource of this type can run code as root.
func rootEquivalent(name string) bool {
	switch name {
	case "Exec", "File", "File_line", "Cron", "User", "Group", "Ssh_authorized_key", "Package", "Service",
		"Mount", "Tidy", "Resources", "Filebucket", "Augeas", "Yumrepo", "Apt_key", "Selmodule", "Mailalias",
		"K5login", "Sysctl", "Archive", "Vcsrepo", "Concat", "Concat_file", "Concat_fragment",
		"Ini_setting", "Ini_subsetting":
		return true
	}
	return false
}

// usualTarget returns the one file that a peer's entry of this type may name unasked.
func usualTarget(name string) string {
	switch name {
	case "Host":
		return "/etc/hosts"
	case "Sshkey":
		return "/etc/ssh/ssh_known_hosts"
	}
	return ""
}

// Rule returns the rule for a type, or an error if that type may not be collected at all.
func (p *Policy) Rule(name string) (Rule, error) {
	rule, listed := p.Collect[name]
	switch {
	case rule.Deny:
		return rule, fmt.Errorf("collecting exported %s resources is denied by 'collect' in pullet.yaml", name)
	case !listed && rootEquivalent(name):
		return rule, fmt.Errorf("collecting exported %s resources would let any host in the mesh act as root on this one. To allow it, %s",
			name, p.lineToAdd(name+": allow"))
	}
	if rule.Environments == nil {
		rule.Environments = p.Mesh.Environments
	}
	return rule, nil
}

func (p *Policy) lineToAdd(entry string) string {
	if p.Collect == nil {
		return "add this line to pullet.yaml at the top of the repo:\n    collect: { " + entry + " }"
	}
	return "add this line under 'collect:' in pullet.yaml:\n    " + entry
}

// Violation says why e may not be collected under its type's rule, or returns "".
func (p *Policy) Violation(rule *Rule, e *catalog.Export) string {
	if !rule.From.Admit(e.Host) {
		return "its host is not among those under 'from' in pullet.yaml"
	}
	name, renamed := text(e, "name")
	nameAllowed := !renamed || rule.Titles.Admit(name)
	if !rule.Titles.Admit(e.Title) || !nameAllowed {
		return "its title or name is not among the 'titles' in pullet.yaml"
	}
	for _, name := range rule.Without {
		if _, ok := text(e, name); ok {
			return fmt.Sprintf("it sets '%s', which pullet.yaml lists under 'without'", name)
		}
	}
	if usual := usualTarget(e.Type); usual != "" {
		target, hasTarget := text(e, "target")
		aimedElsewhere := hasTarget && target != usual
		if aimedElsewhere && !within(rule.Targets, target) {
			return fmt.Sprintf("a peer may not aim it at %q. To allow that, %s",
				target, p.lineToAdd(fmt.Sprintf("%s: { targets: [%q] }", e.Type, target)))
		}
	}
	if rule.Paths != nil {
		for _, file := range files(e) {
			if !within(rule.Paths, file) {
				return fmt.Sprintf("%q is not among the 'paths' in pullet.yaml", file)
			}
		}
	}
	return ""
}

func text(e *catalog.Export, param string) (string, bool) {
	v, _ := e.Params.Field(param)
	if v == pcore.Undef {
		return "", false
	}
	return pcore.ToString(v), true
}

// files returns every path that e names, by any of the parameters that can hold one.
func files(e *catalog.Export) (paths []string) {
	for _, param := range []string{"path", "target"} {
		if file, ok := text(e, param); ok {
			paths = append(paths, file)
		}
	}
	if len(paths) > 0 && e.Type != "File" { // a file's target is where its link points, not the file
		return paths
	}
	ensure, _ := text(e, "ensure")
	ensureIsLinkTarget := e.Type == "File" && strings.ContainsAny(ensure, "/.")
	if ensureIsLinkTarget {
		paths = append(paths, ensure)
	}
	name, renamed := text(e, "name")
	if renamed {
		paths = append(paths, name)
	}
	if _, hasPath := text(e, "path"); !hasPath && !renamed {
		paths = append(paths, e.Title)
	}
	return paths
}

func within(patterns []Path, file string) bool {
	if !path.IsAbs(file) || slices.Contains(strings.Split(file, "/"), "..") {
		return false
	}
	return slices.ContainsFunc(patterns, func(pattern Path) bool {
		return doublestar.MatchUnvalidated(string(pattern), path.Clean(file))
	})
}
