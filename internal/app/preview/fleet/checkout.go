package fleet

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"example.com/pullet/gitsync"
)

// Repo opens the git repository that holds dir, and says where in it dir lies. A bare one is its own dir.
func (w *Workspace) Repo(dir string) (source *gitsync.Source, inside string, err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, "", err
	}
	// As git does, go up from where a link leads, not from where it lies.
	if real, err := filepath.EvalSymlinks(dir); err == nil {
		dir = real
	}
	store, top := findRepo(dir)
	if store == "" {
		return nil, "", fmt.Errorf("%s is not in a git repository", dir)
	}
	inside, err = filepath.Rel(top, dir)
	if err != nil || !filepath.IsLocal(inside) {
		return nil, "", fmt.Errorf("%s is outside the work tree %s", dir, top)
	}
	source, err = w.source(store)
	return source, inside, err
}

// findRepo gives what to open as the repository of dir, and the top of its work tree. Both are "" if there is none.
func findRepo(dir string) (store, top string) {
	if exists(dir, "HEAD") && exists(dir, "objects") && exists(dir, "refs") {
		return dir, dir
	}
	for top = dir; !exists(top, ".git"); top = filepath.Dir(top) {
		if top == filepath.Dir(top) {
			return repoOfEnvironment()
		}
	}
	return top, top
}

// repoOfEnvironment comes last, since a hook has these variables set for its own repository wherever it goes.
func repoOfEnvironment() (store, top string) {
	if os.Getenv("GIT_DIR") == "" {
		return "", ""
	}
	store, _ = filepath.Abs(os.Getenv("GIT_DIR")) // without a current folder, neither is found
	top, _ = filepath.Abs(cmp.Or(os.Getenv("GIT_WORK_TREE"), "."))
	if real, err := filepath.EvalSymlinks(top); err == nil {
		top = real
	}
	return store, top
}

func exists(dir, name string) bool {
	_, err := os.Stat(filepath.Join(dir, name))
	return err == nil
}
