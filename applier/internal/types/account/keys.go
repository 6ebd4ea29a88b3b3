package account

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/applier/internal/types/authorizedkey"
	"example.com/pullet/internal/puppet/catalog"
)

// keyFiles reads purge_ssh_keys. A path that starts with "~/" is in the user's home.
func keyFiles(d *resource.Decl) []string {
	files := d.Strings("purge_ssh_keys")
	if len(files) == 1 && files[0] == "false" {
		return nil
	} else if len(files) == 1 && files[0] == "true" {
		return []string{"~/.ssh/authorized_keys"}
	}
	for i, file := range files {
		if rest, ok := strings.CutPrefix(file, "%h/"); ok {
			files[i] = "~/" + rest
		} else if !filepath.IsAbs(file) && !strings.HasPrefix(file, "~/") {
			d.Failf("purge_ssh_keys", "Paths to keyfiles must be absolute, not %s", file)
		}
	}
	return files
}

// Generate removes the keys that no resource declares.
func (u *user) Generate(ctx context.Context, h *host.Host, c resource.Catalog) ([]*catalog.Resource, error) {
	const keyType = "Ssh_authorized_key"
	var strays []*catalog.Resource
	for _, file := range u.keyFiles {
		if rest, ok := strings.CutPrefix(file, "~/"); ok {
			home := u.decl.String("home")
			if home == "" {
				is, exists := h.User(u.name)
				home = is.Home
				if !exists {
					continue
				}
			}
			file = home + "/" + rest
		}
		names, err := authorizedkey.Names(ctx, h, file)
		if err != nil {
			return nil, fmt.Errorf("Could not purge the keys of %s: %w", u.name, err)
		}
		for _, name := range names {
			if c.Find(keyType, name) == nil {
				strays = append(strays, resource.Declare(keyType, name,
					resource.Attr("ensure", "absent"), resource.Attr("user", u.name), resource.Attr("target", file)))
			}
		}
	}
	return strays, nil
}

// Touches gives the account files, and the files whose stray keys are purged.
func (u *user) Touches(s resource.Survey) []resource.Touch {
	paths := []string{"/etc/passwd", "/etc/shadow"}
	if u.groups != nil {
		paths = append(paths, "/etc/group")
	}
	for _, file := range u.keyFiles {
		if rest, inHome := strings.CutPrefix(file, "~/"); inHome {
			file = filepath.Join(authorizedkey.Home(s, u.name), rest)
		}
		paths = append(paths, file)
	}
	return resource.Paths(paths...)
}
