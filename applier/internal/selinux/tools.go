package selinux

import (
	"fmt"
	"os"
	"path/filepath"

	"example.com/pullet/applier/internal/resource"
)

// Tool gives the path of one of SELinux's programs. As in Puppet, it is not looked for on the PATH.
func Tool(name string) string { return filepath.Join(Root, "usr/sbin", name) }

// NeedTools is the Suitable of a type that runs these programs.
func NeedTools(d *resource.Decl, names ...string) error {
	for _, name := range names {
		if _, err := os.Stat(Tool(name)); err == nil {
			continue
		}
		if d.Has("provider") {
			return fmt.Errorf("Provider %s is not functional on this host: there is no %s", d.String("provider"), Tool(name))
		}
		return fmt.Errorf("%w for %s: there is no %s", resource.ErrNoProvider, d.Schema.Name, Tool(name))
	}
	return nil
}
