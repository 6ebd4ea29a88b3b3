package eval

import (
	"fmt"

	"example.com/pullet/internal/puppet/pcore"
)

// watchServerData makes the top scope's variables warn when code asks them for what only a Puppet Server fills in.
func (c *Compile) watchServerData(top *scope) {
	server := top.vars.find("server_facts")
	*server = pcore.NewLazyHash(serverData{c, "$server_facts", (*server).(*pcore.Hash)})

	trusted := top.vars.find("trusted")
	watched := (*trusted).(*pcore.Hash).Clone()
	if external, _ := watched.Field("external"); is[*pcore.Hash](external) {
		watched.Set(pcore.String("external"), pcore.NewLazyHash(serverData{c, "$trusted['external']", external.(*pcore.Hash)}))
		*trusted = watched
	}
}

// serverData implements pcore.HashSource.
type serverData struct {
	c    *Compile
	name string
	has  *pcore.Hash
}

func (d serverData) Get(key string) (pcore.Value, bool) {
	v, ok := d.has.Field(key)
	if !ok {
		d.c.warn(d.c.world.Near, CodeServerOnly, fmt.Sprintf("The code reads %s['%s'], which only a Puppet Server gives, so it is undef", d.name, key),
			"Put the value in Hiera, or in an external fact.")
	}
	return v, ok
}

func (d serverData) Keys() (keys []string) {
	for key := range d.has.All() {
		keys = append(keys, pcore.ToString(key))
	}
	return keys
}
