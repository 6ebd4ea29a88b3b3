package eval

import (
	"fmt"

	"example.com/pullet/internal/identity"
	"example.com/pullet/internal/puppet/pcore"
)

const keepElsewhere = "Put the value in Hiera, or in an external fact."

// watchServerData makes the top scope's variables warn when code asks them for what only a Puppet Server fills in.
func (c *Compile) watchServerData(top *scope) {
	server := top.vars.find("server_facts")
	*server = pcore.NewLazyHash(serverData{c: c, name: "$server_facts", has: (*server).(*pcore.Hash)})

	trusted := top.vars.find("trusted")
	*trusted = pcore.NewLazyHash(&trustedData{c: c, has: (*trusted).(*pcore.Hash)})
}

// lintServerVariable warns of a variable that is not set here, and would be on a Puppet Server.
func (c *Compile) lintServerVariable(name string) {
	if c.in.Lint && (name == "servername" || name == "serverip" || name == "serverip6") {
		c.warn(c.world.Near, CodeServerOnly, fmt.Sprintf("The code reads $%s, which only a Puppet Server gives, so it is not set", name), keepElsewhere)
	}
}

// lintServerSetting warns of a setting by which code finds its Puppet Server.
func (c *Compile) lintServerSetting(name string) {
	if !c.in.Lint {
		return
	}
	switch name {
	case "certname", "server", "server_list", "ca_server", "report_server":
		c.warn(c.world.Near, CodeServerOnly, fmt.Sprintf("The code reads $settings::%s, which came from the Puppet Server's puppet.conf, and is now each host's default", name), keepElsewhere)
	}
}

// serverData implements pcore.HashSource.
type serverData struct {
	c    *Compile
	name string
	has  *pcore.Hash
	// inPassing is set if it only comes along with a copy of the hash that holds it.
	inPassing bool
}

func (d serverData) Get(key string) (pcore.Value, bool) {
	v, ok := d.has.Field(key)
	if !ok {
		d.c.warn(d.c.world.Near, CodeServerOnly, fmt.Sprintf("The code reads %s['%s'], which only a Puppet Server gives, so it is undef", d.name, key), keepElsewhere)
	}
	return v, ok
}

func (d serverData) Keys() []string {
	if !d.inPassing {
		d.c.warn(d.c.world.Near, CodeServerOnly, fmt.Sprintf("The code uses %s as a whole, so it goes without what only a Puppet Server puts there", d.name), keepElsewhere)
	}
	return textKeys(d.has)
}

// trustedData is $trusted. It implements pcore.HashSource.
type trustedData struct {
	c      *Compile
	has    *pcore.Hash
	walked bool
}

func (d *trustedData) Get(key string) (pcore.Value, bool) {
	v, ok := d.has.Field(key)
	if external, isHash := v.(*pcore.Hash); isHash && key == "external" {
		return pcore.NewLazyHash(serverData{c: d.c, name: "$trusted['external']", has: external, inPassing: d.walked}), true
	}
	if key == "authenticated" && !identity.IsRemote(d.has) {
		d.c.warn(d.c.world.Near, CodeServerOnly, "The code reads $trusted['authenticated'], which is 'remote' on a Puppet Server, and 'local' on a host with no certificate",
			"Set identity in the host's config. 'pullet init --from-agent' takes the agent's certificate.")
	}
	return v, ok
}

func (d *trustedData) Keys() []string {
	d.walked = true
	return textKeys(d.has)
}

func textKeys(h *pcore.Hash) (keys []string) {
	for key := range h.All() {
		keys = append(keys, pcore.ToString(key))
	}
	return keys
}
