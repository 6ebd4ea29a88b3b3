package check

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/pullet/compiler"
	"example.com/pullet/internal/app/preview/fleet"
	"example.com/pullet/internal/diag"
)

func isWithin(path, dir string) bool { return path == dir || strings.HasPrefix(path, dir+"/") }

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// datadirs doubts the folders of the hierarchy that no commit brings to a host. Hiera passes over them without a word.
func datadirs(t *fleet.Tree) (d doubts) {
	var missing []string
	for _, folder := range t.Env.Datadirs() {
		switch {
		case !isWithin(folder.Path, t.Dir):
			problem := diag.Errorf(folder.At, "The datadir %s is outside the repo, so a host gets its data only if it has that folder itself", folder.Path)
			problem.Hint = "Move the data into the repo, or into a repo that the Puppetfile installs."
			d.findings = append(d.findings, t.Paths().Findings(fleet.Warning, CodeOutsideRepo, problem)...)
		case !isFolder(folder.Path):
			missing = append(missing, t.Paths().Text(folder.Path))
		}
	}
	d.notes = naming("The repo lacks these folders, which hiera.yaml has as a datadir, so no host gets data from them", missing)
	return d
}

// modulepath does the same for the folders of modules. The usual ones are often missing, and that means nothing.
func modulepath(t *fleet.Tree) (d doubts) {
	var missing, shared []string
	usual := append(filepath.SplitList(t.Config.Basemodulepath), filepath.Join(t.Dir, "modules"))
	for _, folder := range t.Env.Modulepath() {
		isUsual, isOwn := slices.Contains(usual, folder), isWithin(folder, t.Dir)
		holdsModules := slices.ContainsFunc(t.Env.Modules(), func(m compiler.Module) bool { return filepath.Dir(m.Dir) == folder })
		switch {
		case isOwn && !isUsual && !isFolder(folder):
			missing = append(missing, t.Paths().Text(folder))
		case !isOwn && isUsual && holdsModules:
			shared = append(shared, folder)
		case !isOwn && !isUsual:
			problem := diag.Errorf(diag.At("environment.conf", 0), "The modulepath has %s, which is outside the repo, so a host gets its modules and their facts only if it has that folder itself", folder)
			problem.Hint = "List those modules in the Puppetfile, or take the folder out of the modulepath."
			d.findings = append(d.findings, t.Paths().Findings(fleet.Warning, CodeOutsideRepo, problem)...)
		}
	}
	d.notes = slices.Concat(
		naming("The repo lacks these folders of its modulepath", missing),
		naming("The compiles could use this machine's own modules, which a host has only if it is given them, in", shared))
	return d
}

// manifest does the same for the main manifest.
func manifest(t *fleet.Tree) (d doubts) {
	if path, holdsCode := t.Env.MainManifest(); holdsCode && !isWithin(path, t.Dir) {
		problem := diag.Errorf(diag.At("environment.conf", 0), "The main manifest, %s, is outside the repo, so a host that lacks it gets an empty catalog", path)
		d.findings = t.Paths().Findings(fleet.Warning, CodeOutsideRepo, problem)
	}
	return d
}
