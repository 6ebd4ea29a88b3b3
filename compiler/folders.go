package compiler

import (
	"path/filepath"
	"slices"
	"strings"

	"example.com/pullet/compiler/internal/hiera"
	"example.com/pullet/internal/diag"
)

// Folder is one that an environment's settings lead to. It need not exist.
type Folder struct {
	Path string
	At   diag.Pos // of the setting, if its line is known
}

// Datadirs lists the folders of the environment's hierarchy. Of one with a variable in it, it gives the part that is the same for all hosts.
func (e *Environment) Datadirs() (folders []Folder) {
	for _, place := range hiera.Places(e.files.Dir) {
		dir := place.Datadir
		if fixed, _, varies := strings.Cut(dir, "%{"); varies {
			dir = filepath.Dir(fixed)
		}
		dir = filepath.Clean(dir)
		if !slices.ContainsFunc(folders, func(known Folder) bool { return known.Path == dir }) {
			folders = append(folders, Folder{dir, place.At})
		}
	}
	return folders
}

// Modulepath lists the folders of modules, in order, without the vendor's.
func (e *Environment) Modulepath() []string { return slices.Clone(e.files.Modulepath) }
