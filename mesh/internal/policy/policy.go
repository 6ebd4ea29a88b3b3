// Package policy owns pullet.yaml, the repo's word on the fleet: what may be
// collected, whose keys count, and in what order hosts take a commit.
package policy

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"example.com/pullet/internal/config"
)

// Policy is a parsed pullet.yaml. It is immutable.
type Policy struct {
	Collect map[string]Rule `yaml:"collect"` // by capitalised type; nil if the file has no such section
	Mesh    Mesh            `yaml:"mesh"`
	Rollout Rollout         `yaml:"rollout"`
	Turns   []Turn          `yaml:"turns"`
	Git     Git             `yaml:"git"`

	Source    []byte
	Authority *Authority // nil unless Mesh.CA is set, and has been read
	FactNames []string   // the dotted paths of the facts that hosts publish

	retired, revoked map[string]bool
}

// Git is the section on where code comes from.
type Git struct {
	Relays []config.Relay `yaml:"relays"`
}

// Mesh is the section on trust and sharing.
type Mesh struct {
	Environments Environments       `yaml:"environments"`
	Duplicates   Duplicates         `yaml:"duplicates"`
	MaxShrink    Percent            `yaml:"max_shrink"` // of a collected set, that expiry or policy may remove at once
	Facts        []string           `yaml:"facts"`
	ShareFacts   bool               `yaml:"share_facts"`
	Strict       bool               `yaml:"strict"`
	Hosts        map[string]HostKey `yaml:"hosts"`
	Operators    []OperatorKey      `yaml:"operators"`
	Retired      []Certname         `yaml:"retired"`
	Revoked      []AnyKey           `yaml:"revoked"`
	CA           RepoPath           `yaml:"ca"`
	CRL          RepoPath           `yaml:"crl"`
}

const defaultShrink = 34 // so that exactly a third passes

// defaultFacts seldom change and are cheap to resolve.
func defaultFacts() []string {
	return []string{"kernel", "networking.domain", "networking.fqdn", "networking.hostname", "networking.ip", "os"}
}

// Default returns the policy of a repo with no pullet.yaml.
func Default() *Policy {
	return &Policy{Mesh: Mesh{MaxShrink: defaultShrink, ShareFacts: true}, FactNames: defaultFacts()}
}

// Retired reports whether the repo retires a host.
func (p *Policy) Retired(name string) bool { return p.retired[name] }

// Revoked reports whether the repo revokes a host's or an operator's key.
func (p *Policy) Revoked(key string) bool { return p.revoked[key] }

// Environments narrows whose exports a host sees. The word "same" stands for
// the collector's own. A nil list admits all, as PuppetDB does.
type Environments Patterns

// Admit reports whether a host in environment own sees exports from other.
func (e Environments) Admit(own, other string) bool {
	admitsSame := slices.ContainsFunc(e, func(p Pattern) bool { return p.Text == "same" })
	return Patterns(e).Admit(other) || admitsSame && own == other
}

// Pattern is a glob, in which * and ? match any characters, or a /regexp/.
type Pattern struct {
	Text string
	re   *regexp.Regexp // nil for a literal
}

// UnmarshalText compiles a pattern.
func (p *Pattern) UnmarshalText(text []byte) (err error) {
	p.Text = string(text)
	if n := len(text); n > 2 && text[0] == '/' && text[n-1] == '/' {
		p.re, err = regexp.Compile(p.Text[1 : n-1])
	} else if strings.ContainsAny(p.Text, "*?") {
		p.re, err = regexp.Compile(`(?s)\A` + strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(p.Text)) + `\z`)
	}
	if err != nil {
		return fmt.Errorf("%q is not a pattern: %w", text, err)
	}
	return nil
}

// Literal reports whether p matches only its own text.
func (p Pattern) Literal() bool { return p.re == nil }

// Patterns is a list of alternatives.
type Patterns []Pattern

// Match reports whether any pattern matches s.
func (ps Patterns) Match(s string) bool {
	return slices.ContainsFunc(ps, func(p Pattern) bool {
		if p.Literal() {
			return p.Text == s
		}
		return p.re.MatchString(s)
	})
}

// Admit is Match for an optional limit: a nil list admits everything.
func (ps Patterns) Admit(s string) bool { return ps == nil || ps.Match(s) }
