package facts

import (
	"cmp"
	"strings"

	"example.com/pullet/internal/identity"
	"example.com/pullet/internal/puppet/pcore"
)

// TrustedKey is where a file of facts keeps $trusted, as PuppetDB's export does.
const TrustedKey = "trusted"

// saved makes a Set of the values in a file. $trusted is not a fact, so it is kept apart.
func saved(values *pcore.Hash, name string) *Set {
	trusted, found := hashField(values, TrustedKey)
	if !found {
		return &Set{fixed: values, name: name}
	}
	only := pcore.NewHash(values.Len())
	for key, value := range values.All() {
		if key != pcore.String(TrustedKey) {
			only.Set(key, value)
		}
	}
	return &Set{fixed: only, name: name, trusted: trusted}
}

// SavedFor gives the certname that Puppet or PuppetDB wrote beside a file's facts, or "".
func (s *Set) SavedFor() string {
	certified, _ := textField(s.trusted, "certname")
	return strings.ToLower(cmp.Or(certified, s.name))
}

// SavedTrusted gives the $trusted that was saved with a host's facts, or nil. One that is another host's does not count.
func (s *Set) SavedTrusted(certname string) *pcore.Hash {
	field := func(name string) pcore.Value {
		v, _ := s.trusted.Field(name)
		return v
	}
	if field("certname") != pcore.String(certname) {
		return nil
	}
	var extensions []identity.Extension
	saved, _ := field("extensions").(*pcore.Hash)
	for name, value := range saved.All() {
		extensions = append(extensions, identity.Extension{Name: pcore.ToString(name), Value: pcore.ToString(value)})
	}
	if identity.IsRemote(s.trusted) {
		return identity.Trusted(certname, identity.Remote, extensions)
	}
	return identity.Trusted(certname, identity.Local, extensions)
}
