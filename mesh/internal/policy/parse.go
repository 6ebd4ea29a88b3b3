package policy

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/crypto/ssh"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/sys/strictyaml"
	"example.com/pullet/mesh/internal/pql"
	"example.com/pullet/mesh/internal/record"
)

// Parse reads pullet.yaml. file names it in errors.
func Parse(file string, data []byte) (*Policy, error) {
	p := &Policy{Source: data, Mesh: Mesh{MaxShrink: defaultShrink, ShareFacts: true}}
	if err := strictyaml.Decode(file, data, p); err != nil {
		return nil, err
	}
	if err := p.complete(); err != nil {
		return nil, diag.Locate(err, diag.At(file, 0))
	}
	return p, nil
}

// complete checks what no single value shows, and puts names in their usual form.
func (p *Policy) complete() error {
	if p.Mesh.CRL != "" && p.Mesh.CA == "" {
		return errors.New("mesh.crl needs mesh.ca")
	}
	written := p.Collect
	if written != nil {
		p.Collect = make(map[string]Rule, len(written))
	}
	for _, key := range slices.Sorted(maps.Keys(written)) {
		name, rule := catalog.Capitalize(key), written[key]
		if _, again := p.Collect[name]; again {
			return fmt.Errorf("collect names %s twice", name)
		}
		if rule.Targets != nil && usualTarget(name) == "" {
			return fmt.Errorf("collect.%s: 'targets' applies to Host and Sshkey only; use 'paths'", key)
		}
		p.Collect[name] = rule
		p.Mesh.Facts = append(p.Mesh.Facts, rule.Where.Facts...)
	}
	wavesRead, err := p.Rollout.complete()
	if err != nil {
		return err
	}
	turnsRead, err := completeTurns(p.Turns)
	if err != nil {
		return err
	}
	p.Mesh.Facts = slices.Concat(p.Mesh.Facts, wavesRead, turnsRead)
	p.FactNames = outermost(slices.Concat(defaultFacts(), p.Mesh.Facts))
	p.retired = setOf(p.Mesh.Retired)
	p.revoked = setOf(p.Mesh.Revoked)
	return nil
}

// outermost drops each dotted path that another covers.
func outermost(paths []string) (kept []string) {
	slices.Sort(paths)
	for _, name := range paths {
		if name != "" && !pql.Covers(kept, name) {
			kept = append(kept, name)
		}
	}
	return kept
}

func setOf[T ~string](items []T) map[string]bool {
	set := make(map[string]bool, len(items))
	for _, item := range items {
		set[string(item)] = true
	}
	return set
}

// The values that are checked as they are read, so that a mistake has a line.
type (
	// Certname is one host's name.
	Certname string
	// HostKey is a host's fingerprint.
	HostKey string
	// OperatorKey is the fingerprint of an SSH key.
	OperatorKey string
	// AnyKey is a HostKey or an OperatorKey.
	AnyKey string
	// Path is an absolute path, which may hold * and **.
	Path string
	// Percent is from 0 to 100.
	Percent int
	// Duplicates says what to do when two hosts export one title.
	Duplicates struct{ Keep bool }
)

// UnmarshalText reads a certname.
func (c *Certname) UnmarshalText(text []byte) error {
	*c = Certname(text)
	if !record.ValidName(string(text)) || strings.ContainsAny(string(text), "*?") {
		return fmt.Errorf("%q is not a certname", text)
	}
	return nil
}

// UnmarshalText reads a fingerprint.
func (k *HostKey) UnmarshalText(text []byte) error {
	*k = HostKey(strings.ToLower(string(text)))
	if !record.ValidFingerprint(string(*k)) {
		return fmt.Errorf("%q is not a host's key: the 32 hex digits that 'pullet mesh members' shows", text)
	}
	return nil
}

// UnmarshalText reads an SSH public key or its fingerprint.
func (k *OperatorKey) UnmarshalText(text []byte) error {
	const fingerprintLength = len("SHA256:") + 43
	*k = OperatorKey(text)
	if strings.HasPrefix(string(text), "SHA256:") && len(text) == fingerprintLength {
		return nil
	}
	key, _, _, _, err := ssh.ParseAuthorizedKey(text)
	if err != nil {
		return fmt.Errorf("%.40q is not an SSH public key, such as 'ssh-ed25519 AAAA...', or its SHA256 fingerprint", text)
	}
	*k = OperatorKey(ssh.FingerprintSHA256(key))
	return nil
}

// UnmarshalText reads a key of either kind.
func (k *AnyKey) UnmarshalText(text []byte) error {
	if err := (*HostKey)(k).UnmarshalText(text); err == nil {
		return nil
	}
	if err := (*OperatorKey)(k).UnmarshalText(text); err != nil {
		return fmt.Errorf("%.40q is neither a host's key nor an SSH public key", text)
	}
	return nil
}

// UnmarshalText reads a path.
func (p *Path) UnmarshalText(text []byte) error {
	*p = Path(text)
	if !path.IsAbs(string(text)) || !doublestar.ValidatePattern(string(text)) {
		return fmt.Errorf("%q is not an absolute path, which may hold * and **", text)
	}
	return nil
}

// UnmarshalText reads "50%" or "50".
func (p *Percent) UnmarshalText(text []byte) error {
	n, err := strconv.Atoi(strings.TrimSpace(strings.TrimSuffix(string(text), "%")))
	*p = Percent(n)
	if err != nil || n < 0 || n > 100 {
		return fmt.Errorf("%q is not a percentage from 0%% to 100%%", text)
	}
	return nil
}

// UnmarshalText reads "fail" or "keep".
func (d *Duplicates) UnmarshalText(text []byte) error {
	d.Keep = string(text) == "keep"
	if !d.Keep && string(text) != "fail" {
		return fmt.Errorf("%q is neither fail nor keep", text)
	}
	return nil
}

// UnmarshalText reads a rule that is one word.
func (r *Rule) UnmarshalText(text []byte) error {
	switch strings.ToLower(string(text)) {
	case "allow", "true":
	case "deny", "false":
		r.Deny = true
	default:
		return fmt.Errorf("%q is not allow, deny or a mapping of limits", text)
	}
	return nil
}
