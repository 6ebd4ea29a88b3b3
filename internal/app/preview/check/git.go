package check

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"example.com/pullet/internal/app/preview/fleet"
	"example.com/pullet/internal/diag"
)

// undeployed doubts what a working tree has, and a host that deploys its commit will not.
func undeployed(ctx context.Context, t *fleet.Tree) (d doubts) {
	warn := func(problem *diag.Error, hint string) {
		problem.Hint = hint
		d.findings = append(d.findings, t.Paths().Findings(fleet.Warning, CodeNotDeployed, problem)...)
	}
	folders := ownFolders(t)
	for _, folder := range append(folders, ".") {
		path := filepath.Join(folder, ".gitattributes")
		for line, filter := range filtersIn(filepath.Join(t.Dir, path)) {
			warn(diag.Errorf(diag.At(path, line), "The git filter '%s' is not run on a host, which gets these files as they are stored", filter),
				"Commit them plainly, keep secrets in eyaml, or fetch large files from a URL.")
		}
	}
	if askGit(ctx, t.Origin, "rev-parse", "--show-object-format") == "sha256" {
		warn(&diag.Error{Message: "This is a SHA-256 repository, and a host can deploy only SHA-1 ones"}, "'git fast-export' and 'git fast-import' convert one.")
	}
	// A folder that is ignored as a whole is no part of the repository around it.
	ignored := strings.Split(askGit(ctx, t.Origin, slices.Concat([]string{"check-ignore", "--", "environment.conf"}, folders)...), "\n")
	if ignored[0] != "" && ignored[0] != "environment.conf" {
		warn(&diag.Error{Message: "git ignores these folders, so the compiles had them and a host will not: " + fleet.Some(ignored)},
			"Commit them, or list each module in the Puppetfile: its dependencies are not installed with it.")
	}
	return d
}

// ownFolders lists, from the repo's top, those of its modules and its data that the Puppetfile does not bring.
func ownFolders(t *fleet.Tree) (folders []string) {
	add := func(path string) {
		if inside, isOwn := strings.CutPrefix(path, t.Dir+"/"); isOwn && t.Owns(path+"/") && isFolder(path) {
			folders = append(folders, inside)
		}
	}
	for _, m := range t.Modules {
		add(m.Dir)
	}
	for _, datadir := range t.Env.Datadirs() {
		add(datadir.Path)
	}
	return folders
}

// filtersIn yields the first line of a .gitattributes that names each filter, such as lfs or git-crypt.
func filtersIn(path string) func(func(int, string) bool) {
	return func(yield func(int, string) bool) {
		text, err := os.ReadFile(path)
		if err != nil {
			return // most folders have none
		}
		setsFilter := regexp.MustCompile(`^\s*[^#\s].*\sfilter=(\S+)`)
		var seen []string
		for i, line := range strings.Split(string(text), "\n") {
			match := setsFilter.FindStringSubmatch(line)
			if match == nil || slices.Contains(seen, match[1]) {
				continue
			}
			seen = append(seen, match[1])
			if !yield(i+1, match[1]) {
				return
			}
		}
	}
}

// askGit gives "" where there is no git program or no repository.
func askGit(ctx context.Context, dir string, args ...string) string {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = dir
	out, _ := cmd.Output()
	return strings.TrimSpace(string(out))
}
