package run

import (
	"path/filepath"
	"strings"

	"example.com/pullet/internal/config"
)

// Mounts gives the folder of each custom mount point, for one host and the environment in dir.
// As in Puppet's fileserver.conf, %H is the host's name, %h its first part and %d the rest.
func Mounts(c *config.Config, dir, certname string) map[string]string {
	if len(c.Mounts) == 0 {
		return nil
	}
	hostname, domain, _ := strings.Cut(certname, ".")
	placeholders := strings.NewReplacer("%%", "%", "%H", certname, "%h", hostname, "%d", domain)
	mounts := make(map[string]string, len(c.Mounts))
	for name, folder := range c.Mounts {
		folder = placeholders.Replace(folder)
		if !filepath.IsAbs(folder) {
			folder = filepath.Join(dir, folder)
		}
		mounts[name], _ = filepath.Abs(folder) // it fails only where there is no current folder, and no file is then found
	}
	return mounts
}
