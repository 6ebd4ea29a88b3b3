package spec

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"example.com/pullet/internal/app/preview/fleet"
)

// findFixtures gives the folders of modules that a suite needs besides spec/fixtures/modules. It writes nothing under root.
func findFixtures(ctx context.Context, w *fleet.Workspace, root string) ([]string, error) {
	scratch, err := w.Scratch()
	if err != nil {
		return nil, err
	}
	wanted, err := readFixturesFile(root)
	if err != nil {
		return nil, err
	}
	own := moduleName(root)
	if _, linked := wanted.Symlinks[own]; own != "" && !linked {
		wanted.Symlinks[own] = fixture{Source: root}
	}
	links := filepath.Join(scratch, "links")
	if err := wanted.link(root, links); err != nil {
		return nil, err
	}

	// Where the modules have been installed already, as by "pdk test unit", nothing is fetched.
	installed, _ := os.ReadDir(filepath.Join(root, "spec/fixtures/modules"))
	hasDependencies := slices.ContainsFunc(installed, func(entry fs.DirEntry) bool {
		_, isLink := wanted.Symlinks[entry.Name()]
		return !isLink && !strings.HasPrefix(entry.Name(), ".")
	})
	isControlRepo := own == "" && len(wanted.Repositories)+len(wanted.Forge) == 0
	switch {
	case hasDependencies || w.Installed && !isControlRepo:
		return []string{links}, nil
	case isControlRepo:
		return controlRepoModules(ctx, w, root, links)
	}
	if err := os.WriteFile(filepath.Join(scratch, "Puppetfile"), []byte(wanted.puppetfile()), 0o600); err != nil {
		return nil, err
	}
	if err := w.FetchModules(ctx, scratch, scratch); err != nil {
		return nil, fmt.Errorf("fetch the modules of .fixtures.yml: %w", err)
	}
	return []string{links, filepath.Join(scratch, "modules")}, nil
}

// controlRepoModules gives the module path that the repo's hosts would have.
func controlRepoModules(ctx context.Context, w *fleet.Workspace, root, links string) ([]string, error) {
	folders := []string{links}
	if !fleet.IsControlRepo(root) {
		return folders, nil
	}
	tree, err := w.OpenDir(ctx, root)
	if err != nil {
		return nil, err
	}
	for _, m := range tree.Modules {
		if folder := filepath.Dir(m.Dir); !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	return folders, nil
}

// moduleName gives the name of the module in root, or "" if root is a control repo.
func moduleName(root string) string {
	var metadata struct{ Name string }
	text, _ := os.ReadFile(filepath.Join(root, "metadata.json"))
	_ = json.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), &metadata) // the folder's name serves for a module with none
	has := func(name string) bool {
		_, err := os.Stat(filepath.Join(root, name))
		return err == nil
	}
	// A module too may have a site.pp, for a defined type of that name.
	looksLikeModule := metadata.Name != "" || has("manifests/init.pp")
	if has("environment.conf") || !looksLikeModule && (has("Puppetfile") || has("manifests/site.pp")) {
		return ""
	}
	name := cmp.Or(metadata.Name, filepath.Base(root))
	return name[strings.LastIndexAny(name, "-/")+1:]
}

// fixturesFile is a .fixtures.yml.
type fixturesFile struct {
	Repositories map[string]fixture `yaml:"repositories"`
	Forge        map[string]fixture `yaml:"forge_modules"`
	Symlinks     map[string]fixture `yaml:"symlinks"`
}

// fixture is one module, written as its source alone or as a mapping.
type fixture struct {
	Source string `yaml:"repo"`
	Ref    string `yaml:"ref"`
	Branch string `yaml:"branch"`
	SCM    string `yaml:"scm"`
	Subdir string `yaml:"subdir"`
}

// UnmarshalYAML reads either form.
func (f *fixture) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		return node.Decode(&f.Source)
	}
	type plain fixture
	return node.Decode((*plain)(f))
}

func readFixturesFile(root string) (fixturesFile, error) {
	var file struct{ Fixtures fixturesFile }
	path := filepath.Join(root, ".fixtures.yml")
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return file.Fixtures, err
	}
	if err := yaml.Unmarshal(text, &file); err != nil {
		return file.Fixtures, fmt.Errorf("%s: %w", path, err)
	}
	for name, f := range file.Fixtures.Repositories {
		if f.Subdir != "" || f.SCM != "" && f.SCM != "git" {
			return file.Fixtures, fmt.Errorf("%s: %s has a subdir, or is not in git; put it in spec/fixtures/modules", path, name)
		}
	}
	if file.Fixtures.Symlinks == nil {
		file.Fixtures.Symlinks = map[string]fixture{}
	}
	return file.Fixtures, nil
}

func (f fixturesFile) link(root, folder string) error {
	if err := os.Mkdir(folder, 0o700); err != nil {
		return err
	}
	for name, link := range f.Symlinks {
		target := strings.ReplaceAll(link.Source, "#{source_dir}", root)
		if !filepath.IsAbs(target) {
			target = filepath.Join(root, "spec/fixtures/modules", target)
		}
		if err := os.Symlink(target, filepath.Join(folder, filepath.Base(name))); err != nil {
			return err
		}
	}
	return nil
}

// puppetfile says the same as a Puppetfile, so that the modules come through the cache that check uses.
func (f fixturesFile) puppetfile() string {
	quote := func(text string) string { return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(text) + "'" }
	var b strings.Builder
	for _, name := range slices.Sorted(maps.Keys(f.Repositories)) {
		repo := f.Repositories[name]
		fmt.Fprintf(&b, "mod %s, git: %s, ref: %s\n", quote(name), quote(repo.Source), quote(cmp.Or(repo.Ref, repo.Branch, "HEAD")))
	}
	for _, name := range slices.Sorted(maps.Keys(f.Forge)) {
		release := f.Forge[name]
		version := ":latest"
		if release.Ref != "" {
			version = quote(release.Ref)
		}
		fmt.Fprintf(&b, "mod %s, %s\n", quote(release.Source), version)
	}
	return b.String()
}
