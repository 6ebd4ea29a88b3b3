package account

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
)

// Group returns the group type.
func Group() resource.Type {
	return resource.Type{New: declareGroup, Providers: []string{"groupadd"}, Listed: []string{"/etc/group"}, List: func(_ context.Context, h *host.Host) ([]resource.Instance, error) {
		return listLocal(h, "group", func(name string) *pcore.Hash { return describeGroup(h, name) })
	}}
}

type group struct {
	account
	gid      string
	onlyThem bool // members is the whole list
}

func declareGroup(d *resource.Decl) resource.Resource {
	g := &group{declareAccount(d, "group", "present"), d.String("gid"), d.Bool("auth_membership", false)}
	if d.Has("gid") && !isNumber(g.gid) {
		d.Failf("gid", "Invalid GID %s", g.gid)
	}
	return g
}

func describeGroup(h *host.Host, name string) *pcore.Hash {
	is, ok := h.Group(name)
	if !ok {
		return resource.State("ensure", "absent")
	}
	state := resource.State("ensure", "present")
	state.Set(pcore.String("gid"), pcore.Integer(is.GID))
	return state
}

func (g *group) Read(_ context.Context, h *host.Host) (*pcore.Hash, error) {
	return describeGroup(h, g.name), nil
}

func (g *group) Plan(_ context.Context, h *host.Host) ([]resource.Change, error) {
	if err := g.open(h); err != nil {
		return nil, err
	}
	is, exists := h.Group(g.name)
	exists = exists && g.visible("group", is.Name)
	switch {
	case g.ensure == "absent" && exists:
		return g.removal(), nil
	case g.ensure == "absent":
		return nil, nil
	case exists:
		return append(g.idChange("gid", "-g", is.GID), g.membersChange(is.Members)...), nil
	}
	members := g.membersChange(nil)
	return []resource.Change{resource.Creation(func(ctx context.Context) error {
		var args []string
		if g.gid != "" {
			args = []string{"-g", g.gid}
		}
		if err := g.create(ctx, args); err != nil || members == nil {
			return err
		}
		return members[0].Do(ctx)
	})}, nil
}

// membersChange acts only where Puppet does, so that moving to pullet changes no one's rights.
func (g *group) membersChange(is []string) []resource.Change {
	wanted := g.decl.Strings("members")
	if wanted == nil {
		return nil
	}
	release, _ := strconv.Atoi(g.host.Fact("os", "release", "major"))
	if !hasLibuser() && (g.host.Fact("os", "name") != "Fedora" || release < 40) {
		g.decl.Logf(diag.Warning, "members has no effect without libuser, as in Puppet: set groups on each user instead")
		return nil
	}
	wanted = splitNames(strings.Join(wanted, ","))
	if !g.onlyThem {
		wanted = append(wanted, is...)
	}
	from, to := strings.Join(sorted(is), ","), strings.Join(sorted(wanted), ",")
	if from == to {
		return nil
	}
	return []resource.Change{{Property: "members", From: resource.Quote(from), To: resource.Quote(to), Do: func(ctx context.Context) error {
		if err := g.host.Exec(ctx, "gpasswd", "-M", to, g.name); err != nil {
			return fmt.Errorf("Could not set members on group[%s]: %w", g.name, err)
		}
		return nil
	}}}
}

func splitNames(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
}

// sorted gives names in order, each once.
func sorted(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

// Touches gives the file of groups.
func (*group) Touches(resource.Survey) []resource.Touch { return resource.Paths("/etc/group") }
