package gitsync

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"example.com/pullet/gitsync/internal/puppetfile"
	"example.com/pullet/internal/diag"
)

// Deploy gives the snapshot of a revision, fetching and building whatever is missing.
// The snapshots named by known are reused if they still stand for it, and the first
// of the same branch says which version of an unversioned Forge module is installed.
func (s *Source) Deploy(ctx context.Context, revision Revision, known ...string) (*Snapshot, error) {
	snapshot, err := s.deploy(ctx, revision, known)
	if err != nil {
		return nil, err
	}
	s.announce(snapshot)
	return snapshot, nil
}

// announce logs what was noted when the snapshot was built.
func (s *Source) announce(snapshot *Snapshot) {
	s.logRecord(snapshot.record)
}

func (s *Source) logRecord(r record) {
	for _, warning := range r.Warnings {
		s.options.Log.Printf(diag.Warning, "%s", warning)
	}
	for _, p := range r.Modules {
		if len(p.Follows) < 2 {
			continue
		}
		level := diag.Warning
		if p.Follows[0] == r.Revision.Branch { // under :control_branch, a fallback is the rule
			level = diag.Info
		}
		s.options.Log.Printf(level, "module %s has no branch, tag or commit '%s', so '%s' stands in", p.Name, p.Follows[0], p.Version)
	}
}

func (s *Source) deploy(ctx context.Context, revision Revision, known []string) (*Snapshot, error) {
	if err := s.checkSignature(ctx, revision.Commit); err != nil {
		return nil, err
	}
	for _, id := range slices.Compact(slices.Clone(known)) {
		r, err := readRecord(s.path(snapshotsDir, filepath.Base(id)))
		if err != nil || r.Revision != revision {
			continue
		}
		moved, err := s.Moved(ctx, id)
		if err != nil {
			return nil, err
		}
		if moved || !s.canShareAll(r) || (&deployment{Source: s}).anyIsBack(ctx, r.Absent) {
			continue
		}
		snapshot, err := s.Snapshot(id)
		if err == nil {
			return snapshot, nil
		}
		s.options.Log.Printf(diag.Warning, "Deploying %.12s again: %v", revision.Commit, err)
	}
	return s.build(ctx, revision, nil, s.earlier(revision.Branch, known))
}

func (s *Source) canShareAll(r record) bool {
	return !slices.ContainsFunc(r.Modules, func(p pin) bool { return !s.canShare(record{Archive: p.Archive, Size: p.Size}) })
}

func (s *Source) scratch() (string, error) {
	if err := os.MkdirAll(s.path(scratchDir), 0o755); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(s.path(scratchDir), "")
	if err != nil {
		return "", err
	}
	return dir, os.Chmod(dir, 0o755)
}

func (s *Source) build(ctx context.Context, revision Revision, lock Lock, previous *record) (*Snapshot, error) {
	started := time.Now()
	scratch, err := s.scratch()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	// A Puppetfile may tell its environment by the name of its folder.
	content := filepath.Join(scratch, cmp.Or(revision.Environment(), contentDir))
	d := &deployment{Source: s, branch: revision.Branch, origin: content, content: content, previous: previous, locked: lock}
	r, err := d.fill(ctx, revision)
	if err != nil {
		return nil, err
	}
	if err := writeDeployFile(content, r, started); err != nil {
		return nil, err
	}
	r.Altered = append(r.Altered, deployFile)
	if err := syscall.Rename(content, filepath.Join(scratch, contentDir)); err != nil { // os.Rename refuses the same name
		return nil, err
	}

	digest := sha256.New()
	_, _ = fmt.Fprintln(digest, revision.Branch, r.Modules, r.Submodules, len(r.Absent))
	id := fmt.Sprintf("%.12s-%.4x", revision.Commit, digest.Sum(nil))
	r, err = install(scratch, s.path(snapshotsDir, id), r)
	if err != nil {
		return nil, err
	}
	return snapshotOf(r), nil
}

// fill writes the commit and its modules.
func (d *deployment) fill(ctx context.Context, revision Revision) (record, error) {
	hash, err := d.hashOf(ctx, revision.Commit)
	if err != nil {
		return record{}, err
	}
	d.advice = d.adviceOn(ctx, revision, d.locked) // first, since the relay fetches the submodules too
	// The commit is fetched first, so that a failure there does not cost the spare.
	if err := d.control.Obtain(ctx, hash); err != nil {
		return record{}, err
	}
	c := &checkout{deployment: d, earlier: cmp.Or(d.previous, d.anySnapshot()), spare: d.takeSpare(d.content)}
	r, err := c.write(ctx, d.options.Repo, hash.String(), d.content)
	if err != nil {
		return r, err
	}
	r.Revision = revision
	file, err := readPuppetfile(ctx, d.content, revision.Branch)
	if err != nil {
		return r, err
	}
	for _, warning := range file.Warnings {
		r.Warnings = append(r.Warnings, warning.Error())
	}
	err = d.modules(ctx, file.Modules, &r)
	if err == nil && d.locked != nil {
		err = d.locked.mustMatch(lockOf(r.Modules))
	}
	return r, err
}

// anySnapshot gives one of another branch to share files with, or nil.
func (s *Source) anySnapshot() *record {
	for _, id := range s.namesIn(snapshotsDir) {
		if r, err := readRecord(s.path(snapshotsDir, id)); err == nil && r.Tree != "" {
			r.Submodules = nil // what that branch needs says nothing of this one
			return &r
		}
	}
	return nil
}

// usualBranch is what a Puppetfile is told where no branch is known.
const usualBranch = "production"

func readPuppetfile(ctx context.Context, dir, branch string) (*puppetfile.File, error) {
	file, err := puppetfile.Read(ctx, puppetfile.Environment{Dir: dir, Branch: branch, Name: Revision{Branch: branch}.Environment()})
	if errors.Is(err, fs.ErrNotExist) {
		return &puppetfile.File{}, nil
	}
	return file, err
}

const deployFile = ".r10k-deploy.json"

// writeDeployFile leaves the record that r10k would, which config_version scripts read.
func writeDeployFile(dir string, r record, started time.Time) error {
	type module struct {
		Name    string  `json:"name"`
		Version string  `json:"version"`
		SHA     *string `json:"sha"`
	}
	const layout = "2006-01-02 15:04:05 -0700"
	deploy := struct {
		Name      string   `json:"name"`
		Signature string   `json:"signature"`
		Started   string   `json:"started_at"`
		Finished  string   `json:"finished_at"`
		Success   bool     `json:"deploy_success"`
		Modules   []module `json:"module_deploys"`
	}{r.Revision.Branch, r.Revision.Commit, started.Format(layout), time.Now().Format(layout), true, []module{}}
	for _, p := range r.Modules {
		m := module{Name: p.Name, Version: p.Version}
		if p.Commit != "" {
			m.SHA = &p.Commit
		}
		deploy.Modules = append(deploy.Modules, m)
	}
	data, err := json.MarshalIndent(deploy, "", "  ")
	if err != nil {
		return err
	}
	path := filepath.Join(dir, deployFile)
	if err := os.RemoveAll(path); err != nil { // the repo may hold a link by that name
		return err
	}
	return errors.Join(os.WriteFile(path, append(data, '\n'), 0o644), os.Chmod(path, 0o644))
}

// Unpinned lists the modules in dir's Puppetfile whose content can change without a commit.
// It tells a branch from a tag only by how the line is written.
func Unpinned(ctx context.Context, dir string) ([]*diag.Error, error) {
	file, err := readPuppetfile(ctx, dir, usualBranch)
	if err != nil {
		return nil, err
	}
	var found []*diag.Error
	for _, m := range file.Modules {
		if why := m.Loose(); why != "" {
			found = append(found, diag.Errorf(m.At, "module %s is not pinned: %s", m.Name, why))
		}
	}
	return found, nil
}

// Modules puts the modules of dir's Puppetfile into the new folder into, at the paths that they
// would have in dir, which is left alone. It is how a working tree is compiled.
func (s *Source) Modules(ctx context.Context, dir, branch, into string) error {
	// The Puppetfile is read through a link, so that its folder has the environment's name.
	scratch, err := s.scratch()
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	dir, err = filepath.Abs(dir)
	if err != nil {
		return err
	}
	named := filepath.Join(scratch, cmp.Or(Revision{Branch: branch}.Environment(), usualBranch))
	if err := errors.Join(os.Symlink(dir, named), os.MkdirAll(into, 0o755)); err != nil {
		return err
	}
	file, err := readPuppetfile(ctx, named, branch)
	if err != nil {
		return err
	}
	r := record{Revision: Revision{Branch: branch}}
	err = (&deployment{Source: s, branch: branch, origin: dir, content: into}).modules(ctx, file.Modules, &r)
	s.logRecord(record{Revision: r.Revision, Modules: r.Modules})
	return err
}
