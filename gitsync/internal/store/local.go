package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"example.com/pullet/gitsync/internal/objects"
	"example.com/pullet/gitsync/internal/remote"
)

// local is a repository on this machine: see gitrepository-layout(5). Its settings are not
// interpreted, so none of them can keep it from opening.
type local struct {
	path   string
	own    string // git's folder for this work tree
	common string // the folder that all its work trees share
}

func openLocal(path string) (*local, error) {
	for _, dir := range []string{filepath.Join(path, ".git"), path, path + ".git"} {
		if link, isLink := strings.CutPrefix(readLine(dir), "gitdir: "); isLink {
			dir = relativeTo(filepath.Dir(dir), link)
		}
		repo := &local{path: path, own: dir, common: relativeTo(dir, readLine(filepath.Join(dir, "commondir")))}
		_, errHead := os.Stat(filepath.Join(repo.own, "HEAD"))
		_, errObjects := os.Stat(filepath.Join(repo.common, "objects"))
		if errors.Is(errHead, fs.ErrPermission) {
			return nil, fmt.Errorf("git %s: %w", path, errHead)
		}
		if errHead != nil || errObjects != nil {
			continue
		}
		if repo.hasSetting("objectformat", "sha256") {
			return nil, fmt.Errorf("git %s: %w", path, remote.ErrSHA256)
		}
		return repo, nil
	}
	if strings.HasSuffix(path, ".bundle") {
		return nil, fmt.Errorf("git %s: a bundle cannot be read: clone it, and give the clone", path)
	}
	return nil, fmt.Errorf("git %s: repository does not exist", path)
}

// readLine gives a small file's text, or "" if there is no such file.
func readLine(path string) string {
	data, _ := os.ReadFile(path)
	return strings.TrimSpace(string(data))
}

func relativeTo(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	if real, err := filepath.EvalSymlinks(dir); err == nil { // ".." leaves the real folder
		dir = real
	}
	return filepath.Join(dir, path)
}

func (l *local) hasSetting(key, value string) bool {
	settings := readLine(filepath.Join(l.common, "config")) + "\n" + readLine(filepath.Join(l.own, "config.worktree"))
	return regexp.MustCompile(`(?im)^\s*` + key + `\s*=\s*` + value).MatchString(settings)
}

// IsSparse reports whether the store is a work tree's that leaves out some of its files.
func (s *Store) IsSparse() bool {
	if !s.IsLocal() {
		return false
	}
	l, err := openLocal(s.Remote.Path())
	return err == nil && l.hasSetting("sparsecheckout", "true")
}

// rewritesHistory reports whether git would give some commit of a local store other parents than it has.
func (s *Store) rewritesHistory(ctx context.Context) bool {
	l, err := openLocal(s.Remote.Path())
	if err != nil {
		return false // the lookup itself says so
	}
	replaced, _ := l.list(ctx, []string{"refs/replace/"})
	return len(replaced) > 0 || readLine(filepath.Join(l.common, "info/grafts")) != ""
}

func (l *local) read(ctx context.Context, use func(*objects.DB) error) error {
	return objects.Use(filepath.Join(l.common, "objects"), func(db *objects.DB) error {
		// While a push waits for a pre-receive hook, its objects lie in a folder that only these name.
		for _, variable := range []string{"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES"} {
			for _, dir := range filepath.SplitList(os.Getenv(variable)) {
				if err := db.Borrow(dir); err != nil {
					return err
				}
			}
		}
		db.Shallow = map[plumbing.Hash]bool{}
		for hash := range strings.FieldsSeq(readLine(filepath.Join(l.common, "shallow"))) {
			db.Shallow[plumbing.NewHash(hash)] = true
		}
		if l.hasSetting("promisor", "true") || l.hasSetting("partialclone", `\S`) {
			lazy := &catFile{ctx: ctx, dir: l.path}
			defer lazy.close()
			db.Missing = lazy.get
		}
		return use(db)
	})
}

func (l *local) list(ctx context.Context, prefixes []string) (remote.Refs, error) {
	values, err := l.refValues(ctx)
	if err != nil {
		return nil, fmt.Errorf("git %s: %w", l.path, err)
	}
	refs := remote.Refs{}
	anyTag := false
	for name := range values {
		if hash, ok := follow(values, name); ok && remote.Wanted(name, prefixes) {
			refs[name] = remote.Ref{Object: hash, Commit: hash}
			anyTag = anyTag || !strings.HasPrefix(name, remote.Branches)
		}
	}
	if !anyTag {
		return refs, nil
	}
	return refs, l.read(ctx, func(db *objects.DB) error {
		for name, ref := range refs {
			ref.Commit, _, _ = db.Peel(ref.Object) // one broken ref must not hide the others
			refs[name] = ref
		}
		return nil
	})
}

// follow reads a ref through any symbolic ones.
func follow(values map[string]string, name string) (plumbing.Hash, bool) {
	const deepest = 5
	for range deepest {
		target, isSymbolic := strings.CutPrefix(values[name], "ref: ")
		if !isSymbolic {
			digits := target[:min(len(target), hashDigits)] // FETCH_HEAD says more
			return plumbing.NewHash(digits), plumbing.IsHash(digits)
		}
		name = target
	}
	return plumbing.ZeroHash, false
}

// refValues gives the text of each ref.
func (l *local) refValues(ctx context.Context) (map[string]string, error) {
	values := map[string]string{}
	for _, name := range []string{"HEAD", "FETCH_HEAD", "ORIG_HEAD", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD"} {
		values[name] = readLine(filepath.Join(l.own, name))
	}
	if l.hasSetting("refstorage", "reftable") {
		return values, l.readReftable(ctx, values)
	}
	// Loose refs are read first: git packs a ref before it removes the loose one.
	isLinked := filepath.Clean(l.own) != filepath.Clean(l.common)
	err := readLoose(values, l.common, func(name string) bool { return !isLinked || !isPerWorkTree(name) })
	if err == nil && isLinked {
		err = readLoose(values, l.own, isPerWorkTree)
	}
	if err != nil {
		return nil, err
	}
	packed, err := os.ReadFile(filepath.Join(l.common, "packed-refs"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	addListed(values, string(packed))
	return values, nil
}

// isPerWorkTree reports whether each work tree has its own ref of that name.
func isPerWorkTree(name string) bool {
	return remote.Wanted(name, []string{"refs/bisect/", "refs/worktree/", "refs/rewritten/"})
}

func readLoose(values map[string]string, dir string, wanted func(name string) bool) error {
	return fs.WalkDir(os.DirFS(dir), "refs", func(name string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err != nil || entry.IsDir() || strings.HasSuffix(name, ".lock") || !wanted(name) {
			return err
		}
		if value := readLine(filepath.Join(dir, name)); value != "" {
			values[name] = value
		}
		return nil
	})
}

// addListed reads lines of "HASH NAME", for the refs that are not yet known.
func addListed(values map[string]string, listing string) {
	for line := range strings.Lines(listing) {
		hash, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		if plumbing.IsHash(hash) && values[name] == "" {
			values[name] = hash
		}
	}
}
