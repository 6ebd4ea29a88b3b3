package applier

import (
	"context"
	"path/filepath"

	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/puppet/catalog"
)

// Touch is a part of a host that a resource stands for: a path or a systemd unit.
type Touch struct {
	Resource   *catalog.Resource
	Path, Unit string
	// Below is set for a folder whose content counts too. It reports whether a relative path does.
	Below func(relative string) bool
	// Passive says that a change there is no drift: the resource acts once, or only clears things away.
	Passive bool
}

// Touches asks each resource of a catalog what it touches, in manifest order. The catalog need not be valid, and no
// Ruby is run. If it is this host's, the host is read for such things as a user's home; else the usual place is given.
func Touches(c *catalog.Catalog, thisHost bool) []Touch {
	t := declareLeniently(c, Options{})
	t.options.Offline = !thisHost
	return t.Touches()
}

// declareLeniently makes the nodes of a catalog for a preview, which can do without those that are not valid.
func declareLeniently(c *catalog.Catalog, options Options) *Transaction {
	t := newTransaction(c, Options{Offline: true, Modules: options.Modules, Mounts: options.Mounts})
	_, _ = guard(func() ([]error, error) { return t.declare(context.Background()), nil })
	return t
}

// Touches lists what the resources touch. After Apply, that includes those that they brought in.
func (t *Transaction) Touches() []Touch {
	survey := resource.Survey{Catalog: view{t}}
	if !t.options.Offline {
		survey.Host = &t.host
	}
	var all []Touch
	for _, n := range t.nodes {
		if n == nil || n.Resource == nil || n.role != primitive {
			continue
		}
		touches, _ := guard(func() ([]resource.Touch, error) { return n.touches(survey), nil })
		for _, touch := range touches {
			if touch.Path != "" {
				touch.Path = filepath.Clean(touch.Path)
			}
			if n.offspring && n.removing() {
				touch.Passive = true // whether it is to go again is for its generator to say
			}
			if touch.Unit != "" || filepath.IsAbs(touch.Path) {
				all = append(all, Touch{n.Resource, touch.Path, touch.Unit, touch.Below, touch.Passive})
			}
		}
	}
	return all
}

func (n *node) touches(survey resource.Survey) []resource.Touch {
	switch impl := n.Impl.(type) {
	case resource.Toucher:
		return impl.Touches(survey)
	case resource.Editor:
		return resource.Paths(impl.Edits()...)
	case nil:
		// A Ruby type that is not loaded cannot be asked. These are the attributes by which modules name a file.
		return resource.PassivePaths(n.Decl.String("path"), n.Decl.String("target"))
	}
	return nil
}
