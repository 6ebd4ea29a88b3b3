// Package selmodule is the selmodule type: a compiled module of the SELinux policy.
package selmodule

import (
	"context"
	"fmt"
	"strings"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/applier/internal/selinux"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
)

// Type returns the selmodule type.
func Type() resource.Type { return resource.Type{New: declare, Providers: []string{"semodule"}} }

type module struct {
	decl        *resource.Decl
	name, file  string
	ensure      string // "" if it is not managed
	syncVersion string
}

func declare(d *resource.Decl) resource.Resource {
	m := &module{decl: d, name: d.Name(), syncVersion: d.Enum("syncversion", "")}
	m.file = d.StringOr("selmodulepath", d.StringOr("selmoduledir", "/usr/share/selinux/targeted")+"/"+m.name+".pp")
	if m.syncVersion != "" {
		m.ensure = "present"
	}
	m.ensure = d.Enum("ensure", m.ensure)
	return m
}

func (m *module) Autorequire(l resource.Links) { l.Require("File", m.file) }

func (m *module) Suitable(context.Context, *host.Host) error {
	return selinux.NeedTools(m.decl, "semodule")
}

// loaded maps each module of the policy to its version. That is "" since semodule 2.4, which lists none.
func loaded(ctx context.Context, h *host.Host) (map[string]string, error) {
	type key struct{}
	return host.Cached(h, key{}, func() (map[string]string, error) {
		listing, err := h.Output(ctx, host.Command{Argv: []string{selinux.Tool("semodule"), "--list"}, ReadOnly: true})
		if err != nil {
			return nil, fmt.Errorf("Could not list policy modules: %w", err)
		}
		versions := map[string]string{}
		for line := range strings.Lines(listing) {
			words := append(strings.Fields(line), "", "")
			versions[words[0]] = words[1]
		}
		return versions, nil
	})
}

func (m *module) Read(ctx context.Context, h *host.Host) (*pcore.Hash, error) {
	versions, err := loaded(ctx, h)
	if _, present := versions[m.name]; present {
		return resource.State("ensure", "present"), nil
	}
	return resource.State("ensure", "absent"), err
}

func (m *module) Plan(ctx context.Context, h *host.Host) ([]resource.Change, error) {
	versions, err := loaded(ctx, h)
	if err != nil {
		m.decl.Owner.Log(diag.Err, resource.Bare, "Could not prefetch selmodule provider 'semodule': "+err.Error())
		return nil, resource.ErrPrefetch
	}
	version, present := versions[m.name]
	switch {
	case m.ensure == "present" && !present:
		return []resource.Change{resource.Creation(semodule(h, "load", "--install", m.file))}, nil
	case m.ensure == "absent" && present:
		return []resource.Change{resource.Removal(semodule(h, "remove", "--remove", m.name))}, nil
	case !present || m.syncVersion == "":
		return nil, nil
	}
	inStep := "false"
	if version != "" {
		offered, err := fileVersion(h, m.file)
		if err != nil {
			return nil, err
		}
		inStep = fmt.Sprint(offered == version)
	}
	// As in Puppet, this also reloads a module that is in step when syncversion is false.
	if inStep == m.syncVersion {
		return nil, nil
	}
	upgrade := semodule(h, "upgrade", "--upgrade", m.file)
	return []resource.Change{{Property: "syncversion", From: resource.Quote(inStep), To: resource.Quote(m.syncVersion), Do: upgrade}}, nil
}

func semodule(h *host.Host, verb, option, argument string) func(context.Context) error {
	return func(ctx context.Context) error {
		if err := h.Exec(ctx, selinux.Tool("semodule"), option, argument); err != nil {
			return fmt.Errorf("Could not %s policy module: %w", verb, err)
		}
		return nil
	}
}
