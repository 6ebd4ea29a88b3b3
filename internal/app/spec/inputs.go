package spec

import (
	"strings"

	"example.com/pullet/internal/identity"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/settings"
)

// inputs is all that an example's compile depends on, as the class Inputs in subjects.rb gathers it.
type inputs struct{ *pcore.Hash }

func (in inputs) get(name string) pcore.Value {
	v, _ := in.Field(name)
	return v
}

func (in inputs) text(name string) string { return pcore.ToString(in.get(name)) }

func (in inputs) hash(name string) *pcore.Hash {
	hash, _ := in.get(name).(*pcore.Hash)
	return hash
}

func (in inputs) trusted() *pcore.Hash {
	trusted := identity.Trusted(in.text("node"), identity.Remote, nil)
	trusted.Set(pcore.String("extensions"), in.hash("extensions"))
	trusted.Set(pcore.String("external"), in.hash("external"))
	return trusted
}

// facts layers the suite's default facts, those that the node's name implies, and the example's own.
func (in inputs) facts() *pcore.Hash {
	all := pcore.NewHash(0)
	addFacts(all, in.hash("default_facts"))
	in.addName(all, false)
	all.Set(pcore.String("clientversion"), pcore.String(settings.PuppetVersion))
	all.Set(pcore.String("environment"), in.get("environment"))
	addFacts(all, in.hash("facts"))
	if pcore.Truthy(in.get("named")) {
		in.addName(all, true)
	}
	return all
}

func addFacts(all, more *pcore.Hash) {
	for name, value := range more.All() {
		all.Set(pcore.String(strings.ToLower(pcore.ToString(name))), value)
	}
}

// addName adds the facts that follow from the node's name. They replace others only if the example names its node.
func (in inputs) addName(all *pcore.Hash, replace bool) {
	set := func(into *pcore.Hash, name, value string) {
		if old, _ := into.Field(name); replace || old == pcore.Undef {
			into.Set(pcore.String(name), pcore.String(value))
		}
	}
	node := in.text("node")
	hostname, domain, qualified := strings.Cut(node, ".")
	if !qualified {
		domain = node
	}
	given, _ := all.Field("networking")
	shared, _ := given.(*pcore.Hash)
	networking := shared.Clone()
	for _, into := range []*pcore.Hash{all, networking} {
		set(into, "hostname", hostname)
		set(into, "fqdn", node)
		set(into, "domain", domain)
	}
	set(all, "clientcert", node)
	if pcore.Truthy(in.get("ipv6")) {
		set(all, "ipaddress6", "FE80:0000:0000:0000:AAAA:AAAA:AAAA")
	}
	all.Set(pcore.String("networking"), networking)
}
