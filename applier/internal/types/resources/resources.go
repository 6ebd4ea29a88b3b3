// Package resources is the resources type, which purges the instances of a type that the catalog does not declare.
package resources

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// Type is the resources type. lookup finds the type to purge.
func Type(lookup func(name string) (resource.Type, bool)) resource.Type {
	return resource.Type{New: func(d *resource.Decl) resource.Resource { return parse(d, lookup) }}
}

type purger struct {
	resource.Inert
	d      *resource.Decl
	name   string
	purged resource.Type
	purge  bool
	system string // unless_system_user: "true", "false" or the highest UID to spare
	spared []int64
}

func parse(d *resource.Decl, lookup func(string) (resource.Type, bool)) *purger {
	p := &purger{d: d, name: strings.ToLower(d.Name()), purge: d.Bool("purge", false), system: d.StringOr("unless_system_user", "true")}
	var known bool
	p.purged, known = lookup(p.name)
	if !known {
		d.Failf("name", "Could not find resource type '%s'", p.name)
	} else if p.purge && catalog.Native(p.name).Attribute("ensure") == nil {
		d.Failf("purge", "Purging is only supported on types that accept 'ensure'")
	}
	if _, err := strconv.ParseUint(p.system, 10, 32); err != nil && p.system != "true" && p.system != "false" {
		d.Failf("unless_system_user", "Invalid value %q. Valid values are true, false, or a UID.", p.system)
	}
	for _, text := range d.Strings("unless_uid") {
		uid, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			d.Failf("unless_uid", "Invalid value %q. It must be an integer.", text)
		}
		p.spared = append(p.spared, uid)
	}
	return p
}

func (p *purger) Generate(ctx context.Context, h *host.Host, c resource.Catalog) ([]*catalog.Resource, error) {
	switch {
	case p.d.Pending(""):
		return nil, errors.New("what to purge is decided before anything is applied, so it cannot be Deferred")
	case !p.purge || p.name == "file": // Puppet lists no files
		return nil, nil
	case p.purged.List == nil:
		return nil, fmt.Errorf("Purging resources of type %s is not supported, since they cannot be queried from the system", p.name)
	}
	found, err := p.purged.List(ctx, h)
	if err != nil {
		return nil, err
	}
	typ := catalog.Capitalize(p.name)
	var made []*catalog.Resource
	for _, instance := range found {
		if c.Find(typ, instance.Title) != nil || p.name == "user" && p.spares(h, instance) {
			continue
		}
		r := resource.Declare(typ, instance.Title, append(p.d.Bequest(), resource.Attr("ensure", "absent"))...)
		for name, value := range instance.Purge.All() {
			r.Params = append(r.Params, catalog.Param{Name: pcore.ToString(name), Value: value})
		}
		made = append(made, r)
	}
	return made, nil
}

func (p *purger) spares(h *host.Host, user resource.Instance) bool {
	if p.system == "false" {
		return false
	}
	highest, err := strconv.ParseInt(p.system, 10, 64)
	if err != nil {
		highest = lastSystemUID(h)
	}
	value, _ := user.State.Field("uid")
	uid, _ := value.(pcore.Integer)
	return int64(uid) <= highest || slices.Contains(p.spared, int64(uid)) ||
		slices.Contains([]string{"root", "nobody", "bin", "noaccess", "daemon", "sys"}, user.Title)
}

func lastSystemUID(h *host.Host) int64 {
	definitions, _ := h.ReadFile("/etc/login.defs")
	for line := range strings.Lines(string(definitions)) {
		if words := strings.Fields(line); len(words) > 1 && words[0] == "UID_MIN" {
			if first, err := strconv.ParseInt(words[1], 10, 64); err == nil {
				return first - 1
			}
		}
	}
	return 499
}

// Touches gives the files in which a stray would turn up.
func (p *purger) Touches(resource.Survey) []resource.Touch {
	if !p.purge {
		return nil
	}
	return resource.Paths(p.purged.Listed...)
}
