package selinux

import (
	"path/filepath"
	"strings"

	"example.com/pullet/applier/internal/host"
)

// Manages reports whether the context of a path is ours to set: SELinux is on, and the file system stores labels.
// Others, such as NFS, still show a label, which is the mount's and cannot be changed.
func Manages(h *host.Host, path string) bool {
	if !Enabled(h) {
		return false
	}
	switch fileSystem(h, path) {
	case "ext2", "ext3", "ext4", "gfs", "gfs2", "xfs", "jfs", "btrfs", "tmpfs", "zfs": // Puppet's list
		return true
	}
	return false
}

// fileSystem gives the type of the mount that holds a path.
func fileSystem(h *host.Host, path string) string {
	type key struct{}
	types, _ := host.Cached(h, key{}, func() (map[string]string, error) { return mountTypes(), nil })
	if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		path = filepath.Join(dir, filepath.Base(path))
	}
	for types[path] == "" && path != filepath.Dir(path) {
		path = filepath.Dir(path)
	}
	return types[path]
}

// mountTypes maps each mount point to the type of what was last mounted there.
func mountTypes() map[string]string {
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)
	types := map[string]string{}
	for _, line := range table(filepath.Join(Root, "proc/mounts")) {
		if len(line) >= 3 && line[2] != "rootfs" {
			types[unescape.Replace(line[1])] = line[2]
		}
	}
	return types
}
