package host

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// SourcePath gives the file that an absolute path, a file: URL or a puppet: URL stands for.
// An unknown module gives an error that matches fs.ErrNotExist.
func (h *Host) SourcePath(source string) (string, error) {
	paths, err := h.SourcePaths(source)
	if err != nil {
		return "", err
	}
	return paths[0], nil
}

// SourcePaths is SourcePath for a source that may be a folder. Those under puppet:///plugins,
// pluginfacts and locales are the sum of a folder in each module, of which the earlier wins.
func (h *Host) SourcePaths(source string) ([]string, error) {
	if filepath.IsAbs(source) {
		return []string{source}, nil
	}
	scheme, rest := splitSource(source)
	if scheme == "file" {
		return []string{"/" + rest}, nil
	} else if scheme != "puppet" {
		return nil, fmt.Errorf("Cannot use URLs of type '%s' as source for fileserving", scheme)
	}
	mount, file, _ := strings.Cut(rest, "/")
	var root string
	switch mount {
	case "modules", "scripts", "tasks":
		var module string
		module, file, _ = strings.Cut(file, "/")
		dir, known := h.Modules[module]
		if !known {
			return nil, fmt.Errorf("%s: there is no module '%s': %w", source, module, fs.ErrNotExist)
		}
		root = filepath.Join(dir, strings.Replace(mount, "modules", "files", 1))
	case "plugins", "pluginfacts", "locales":
		root = h.Mounts[mount]
	default:
		root = h.Mounts[mount]
		if root == "" {
			return nil, fmt.Errorf("%s: there is no mount point '%s'; give it a folder in the setting mounts", source, mount)
		}
	}
	if file != "" && !filepath.IsLocal(file) {
		return nil, fmt.Errorf("Invalid relative path '%s' in %s", file, source)
	}
	if root != "" {
		return []string{filepath.Join(root, file)}, nil
	}
	paths := h.pluginPaths(pluginFolder(mount), file)
	switch {
	case len(paths) > 0:
		return paths, nil
	case h.ServesNothing(source): // as in Puppet, the folder of modules lends its mode
		return []string{filepath.Dir(h.ModuleDirs[0])}, nil
	}
	return nil, fmt.Errorf("%s: no module has it in its %s: %w", source, pluginFolder(mount), fs.ErrNotExist)
}

// RivalSource gives a file with other content that a source could as well stand for, or "".
// Puppet puts the modules of one folder in no order.
func (h *Host) RivalSource(source string) string {
	paths, _ := h.SourcePaths(source)
	if len(paths) < 2 {
		return ""
	}
	chosen, err := os.ReadFile(paths[0])
	if err != nil {
		return "" // a folder is the sum of them all
	}
	for _, path := range paths[1:] {
		if h.moduleFolderOf(path) != h.moduleFolderOf(paths[0]) {
			continue
		}
		if content, err := os.ReadFile(path); err == nil && !bytes.Equal(content, chosen) {
			return path
		}
	}
	return ""
}

// moduleFolderOf gives the entry of the module path that holds a module's file.
func (h *Host) moduleFolderOf(path string) string {
	for _, dir := range h.ModuleDirs {
		if strings.HasPrefix(path, dir+"/") {
			return filepath.Dir(dir)
		}
	}
	return ""
}

// pluginFolder gives the folder of each module that is behind a mount point, or "".
func pluginFolder(mount string) string {
	return map[string]string{"plugins": "lib", "pluginfacts": "facts.d", "locales": "locales"}[mount]
}

// ServesNothing reports whether a source is the whole of a mount point to which no module adds. That is an empty folder.
func (h *Host) ServesNothing(source string) bool {
	scheme, rest := splitSource(source)
	mount := strings.TrimSuffix(rest, "/")
	isOfModules := scheme == "puppet" && pluginFolder(mount) != "" && h.Mounts[mount] == ""
	return isOfModules && len(h.ModuleDirs) > 0 && len(h.pluginPaths(pluginFolder(mount), "")) == 0
}

func splitSource(source string) (scheme, rest string) {
	scheme, rest, _ = strings.Cut(source, ":")
	if authority, ok := strings.CutPrefix(rest, "//"); ok {
		_, rest, _ = strings.Cut(authority, "/") // there is no server: every name means this host
	}
	return scheme, strings.TrimLeft(rest, "/")
}

func (h *Host) pluginPaths(folder, file string) (paths []string) {
	for _, dir := range h.ModuleDirs {
		if slices.Contains(h.VendorDirs, filepath.Dir(dir)) {
			continue
		}
		path := filepath.Join(dir, folder, file)
		if _, err := os.Lstat(path); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// MountIsElsewhere reports whether a source lies under a custom mount point whose folder this machine lacks.
func (h *Host) MountIsElsewhere(source string) bool {
	_, rest := splitSource(source)
	mount, _, _ := strings.Cut(rest, "/")
	_, err := os.Stat(h.Mounts[mount])
	return h.Mounts[mount] != "" && err != nil
}
