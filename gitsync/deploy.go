package gitsync

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing/object"

	"example.com/pullet/gitsync/internal/puppetfile"
	"example.com/pullet/gitsync/internal/tree"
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
	for _, warning := range snapshot.record.Warnings {
		s.options.Log.Printf(diag.Warning, "%s", warning)
	}
}

func (s *Source) checkSignature(ctx context.Context, commit string) error {
	if s.options.Signers == "" {
		return nil
	}
	return s.verified(ctx, commit, func(*git.Repository, *object.Commit) error { return nil })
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
		if moved, err := s.Moved(ctx, id); err != nil {
			return nil, err
		} else if moved {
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
	content := filepath.Join(scratch, contentDir)
	d := &deployment{Source: s, branch: revision.Branch, origin: content, content: content, previous: previous, locked: lock}

	r, err := d.checkout(ctx, s.options.Repo, revision.Commit, content)
	if err != nil {
		return nil, err
	}
	r.Revision = revision
	file, err := readPuppetfile(ctx, content)
	if err != nil {
		return nil, err
	}
	for _, warning := range file.Warnings {
		r.Warnings = append(r.Warnings, warning.Error())
	}
	if err := d.modules(ctx, file.Modules, &r); err != nil {
		return nil, err
	}
	if lock != nil {
		if err := lock.mustMatch(lockOf(r.Modules)); err != nil {
			return nil, err
		}
	}
	if err := writeDeployFile(content, r, started); err != nil {
		return nil, err
	}

	digest := sha256.New()
	_, _ = fmt.Fprintln(digest, revision.Branch, r.Modules)
	id := fmt.Sprintf("%.12s-%.4x", revision.Commit, digest.Sum(nil))
	// The content must be on disk before the name that promises it.
	if err := tree.Flush(scratch); err != nil {
		return nil, err
	}
	if err := install(scratch, s.path(snapshotsDir, id), r); err != nil {
		return nil, err
	}
	return s.Snapshot(id)
}

func readPuppetfile(ctx context.Context, dir string) (*puppetfile.File, error) {
	file, err := puppetfile.Read(ctx, dir)
	if errors.Is(err, fs.ErrNotExist) {
		return &puppetfile.File{}, nil
	}
	return file, err
}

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
	path := filepath.Join(dir, ".r10k-deploy.json")
	if err := os.RemoveAll(path); err != nil { // the repo may hold a link by that name
		return err
	}
	return errors.Join(os.WriteFile(path, append(data, '\n'), 0o644), os.Chmod(path, 0o644))
}

// Unpinned lists the modules in dir's Puppetfile whose content can change without a commit.
// It tells a branch from a tag only by how the line is written.
func Unpinned(ctx context.Context, dir string) ([]*diag.Error, error) {
	file, err := readPuppetfile(ctx, dir)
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
	file, err := readPuppetfile(ctx, dir)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(into, 0o755); err != nil {
		return err
	}
	return (&deployment{Source: s, branch: branch, origin: dir, content: into}).modules(ctx, file.Modules, &record{})
}
