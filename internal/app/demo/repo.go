package demo

import (
	"embed"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

//go:embed repo
var controlRepo embed.FS

// repo is the demo's control repo. It is made in process, since the machine may have no git.
type repo struct {
	dir  string
	git  *git.Repository
	head string
}

func newRepo(dir string) (*repo, error) {
	files, err := fs.Sub(controlRepo, "repo")
	if err != nil {
		return nil, err
	}
	if err := os.CopyFS(dir, files); err != nil {
		return nil, err
	}
	r := &repo{dir: dir}
	r.git, err = git.PlainInitWithOptions(dir, &git.PlainInitOptions{
		InitOptions: git.InitOptions{DefaultBranch: plumbing.NewBranchReferenceName("production")},
	})
	if err != nil {
		return nil, err
	}
	return r, r.commit("Start", "README", "The control repo of pullet's demo.\n")
}

func (r *repo) commit(message, name, content string) error {
	if err := os.WriteFile(filepath.Join(r.dir, name), []byte(content), 0o644); err != nil {
		return err
	}
	tree, err := r.git.Worktree()
	if err != nil {
		return err
	}
	if err := tree.AddWithOptions(&git.AddOptions{All: true}); err != nil {
		return err
	}
	hash, err := tree.Commit(message, &git.CommitOptions{Author: &object.Signature{Name: "pullet demo", Email: "demo@example.test", When: time.Now()}})
	r.head = hash.String()
	return err
}
