package tree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"golang.org/x/sys/unix"

	"example.com/pullet/gitsync/internal/attributes"
	"example.com/pullet/gitsync/internal/objects"
)

// Submodule is a place in a tree that another repository fills.
type Submodule struct {
	Path   string
	Commit plumbing.Hash
}

// Base is an earlier export, whose unchanged files a new one shares by hard links.
type Base struct {
	Dir     string
	Tree    plumbing.Hash
	Altered map[string]bool // the paths in Dir that are not to be shared
	Intact  func() bool     // asked before each file is shared
}

const (
	lfsPrefix       = "version https://git-lfs.github.com/spec/"
	longestLink     = 4096
	largestRules    = 100 << 20 // as in git
	largestConverts = 256 << 20
)

// Export writes a git tree into the folder at, as a checkout would. The base may be nil, and so may the spare,
// if the folder is empty.
func (w *Writer) Export(ctx context.Context, db *objects.DB, tree plumbing.Hash, at string, base *Base, spare *Spare) ([]Submodule, error) {
	dir, err := w.root.Open(at)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	e := &export{Writer: w, ctx: ctx, db: db, at: at}
	top := folder{fd: int(dir.Fd()), tree: tree}
	if base != nil {
		if old, err := os.Open(base.Dir); err == nil { // without it, all is written
			defer old.Close()
			top.old, e.base = &folder{fd: int(old.Fd()), tree: base.Tree}, *base
		}
	}
	if spare != nil {
		top.holds, e.doubts = spare.Tree, spare.doubts()
	}
	err = e.fill(top)
	return e.submodules, err
}

// export works through descriptors: each name is checked and then created anew, so none can lead
// elsewhere, and the kernel resolves one name for each file instead of a path.
type export struct {
	*Writer
	ctx        context.Context
	db         *objects.DB
	at         string
	base       Base
	doubts     map[string]doubt
	submodules []Submodule
}

type folder struct {
	fd    int
	tree  plumbing.Hash
	path  string // from the top of the repository, with a final slash; "" for the top
	rules attributes.Rules
	old   *folder       // the same in the base, or nil
	holds plumbing.Hash // the tree that it has from the spare, or zero if it is new
}

func (e *export) fill(f folder) error {
	if e.ctx.Err() != nil {
		return context.Cause(e.ctx)
	}
	entries, err := e.db.Tree(f.tree)
	if err != nil {
		return err
	}
	now := byName(entries)
	before := e.entriesBefore(f, now)
	if rules, ok := now[attributes.FileName]; ok && rules.Mode.IsFile() && rules.Mode != filemode.Symlink {
		text, err := e.db.Blob(rules.Hash, largestRules)
		if err != nil {
			return fmt.Errorf("%s%s: %w", f.path, rules.Name, err)
		}
		f.rules = f.rules.With(f.path, string(text))
	}
	if len(now) < len(entries) {
		return fmt.Errorf("the tree has an unsafe or repeated name in ./%s", f.path)
	}
	left, err := e.clearOut(f, now)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if !safeName(entry.Name) {
			return fmt.Errorf("the tree has an unsafe or repeated name, %q, in ./%s", entry.Name, f.path)
		}
		old := before[entry.Name]
		if e.base.Altered[f.path+entry.Name] {
			old = object.TreeEntry{}
		}
		held, isThere := left[entry.Name]
		switch {
		case !isThere:
			err = e.entry(f, entry, old)
		case held.Mode == filemode.Dir && (held != entry || e.doubts[f.path+entry.Name] == lookInside):
			err = e.descend(f, entry, old, held.Hash)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func byName(entries []object.TreeEntry) map[string]object.TreeEntry {
	named := make(map[string]object.TreeEntry, len(entries))
	for _, entry := range entries {
		named[entry.Name] = entry
	}
	return named
}

// entriesBefore gives what the base holds in this folder, or nil if nothing there can be shared.
func (e *export) entriesBefore(f folder, now map[string]object.TreeEntry) map[string]object.TreeEntry {
	if f.old == nil {
		return nil
	}
	if f.old.tree == f.tree {
		return now
	}
	entries, _ := e.db.Tree(f.old.tree) // a store that was replaced may lack it
	before := byName(entries)
	if before[attributes.FileName] != now[attributes.FileName] { // the same blob may now make another file
		return nil
	}
	return before
}

func safeName(name string) bool {
	return name != "" && name != "." && name != ".." && !strings.EqualFold(name, ".git") && !strings.ContainsAny(name, "/\x00")
}

func (e *export) entry(f folder, entry, old object.TreeEntry) error {
	name := f.path + entry.Name
	if e.at != "." {
		name = path.Join(e.at, name)
	}
	if err := e.admit(name, 0); err != nil {
		return err
	}
	switch entry.Mode {
	case filemode.Submodule:
		e.submodules = append(e.submodules, Submodule{name, entry.Hash})
		e.Altered = append(e.Altered, name)
		return failed(name, mkdirAt(f.fd, entry.Name))
	case filemode.Dir:
		if err := mkdirAt(f.fd, entry.Name); err != nil {
			return failed(name, err)
		}
		return e.descend(f, entry, old, plumbing.ZeroHash)
	case filemode.Symlink:
		target, err := e.db.Blob(entry.Hash, longestLink)
		if err != nil {
			return fmt.Errorf("the link %s: %w", name, err)
		}
		return failed(name, unix.Symlinkat(string(target), f.fd, entry.Name))
	}
	// A link can fail, as at a file system's limit for them; the file is then written.
	if entry == old && e.base.Intact() && unix.Linkat(f.old.fd, entry.Name, f.fd, entry.Name, 0) == nil {
		return nil
	}
	return failed(name, e.writeBlob(f, entry, name))
}

func failed(name string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: "write", Path: name, Err: err}
}

func mkdirAt(fd int, name string) error {
	if err := unix.Mkdirat(fd, name, 0o755); err != nil {
		return err
	}
	return unix.Fchmodat(fd, name, 0o755, 0)
}

func openDirAt(fd int, name string) (int, error) {
	return unix.Openat(fd, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
}

func (e *export) descend(parent folder, entry, old object.TreeEntry, holds plumbing.Hash) error {
	child := folder{holds: holds, tree: entry.Hash, path: parent.path + entry.Name + "/", rules: parent.rules}
	var err error
	child.fd, err = openDirAt(parent.fd, entry.Name)
	if err != nil {
		return failed(child.path, err)
	}
	defer unix.Close(child.fd)
	if old.Mode == filemode.Dir {
		if fd, err := openDirAt(parent.old.fd, entry.Name); err == nil {
			defer unix.Close(fd)
			child.old = &folder{fd: fd, tree: old.Hash}
		}
	}
	return e.fill(child)
}

func (e *export) writeBlob(f folder, entry object.TreeEntry, name string) error {
	if conversion := f.rules.For(f.path + entry.Name); conversion != (attributes.Conversion{}) {
		content, err := e.db.Blob(entry.Hash, largestConverts)
		if err != nil {
			return err
		}
		content, err = conversion.Apply(content, entry.Hash.String())
		if err != nil {
			e.remark(name, "%s stays in UTF-8: %v", name, err)
		}
		return e.create(f, entry, name, int64(len(content)), bytes.NewReader(content))
	}
	return e.db.Read(entry.Hash, func(blob plumbing.EncodedObject, content io.Reader) error {
		hasher := plumbing.NewHasher(plumbing.BlobObject, blob.Size())
		err := e.create(f, entry, name, blob.Size(), io.TeeReader(content, hasher))
		if err == nil && hasher.Sum() != entry.Hash {
			err = fmt.Errorf("%w: its content does not match its hash", objects.ErrUnreadable)
		}
		return err
	})
}

func (e *export) create(f folder, entry object.TreeEntry, name string, size int64, content io.Reader) error {
	if err := e.admitBytes(size); err != nil {
		return err
	}
	mode := fileMode(entry.Mode == filemode.Executable)
	fd, err := unix.Openat(f.fd, entry.Name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, uint32(mode))
	if err != nil {
		return err
	}
	file := os.NewFile(uintptr(fd), entry.Name)
	var head prefix
	_, err = io.CopyBuffer(io.MultiWriter(file, &head), io.LimitReader(content, size), e.buffer)
	if string(head) == lfsPrefix {
		e.remark(name, "%s is a Git LFS pointer, and its real content is not fetched", name)
	}
	return errors.Join(err, file.Chmod(mode), file.Close())
}

// remark warns of a file, and has it written again next time, so that the warning comes again too.
func (e *export) remark(name, format string, args ...any) {
	e.Warn(format, args...)
	e.Altered = append(e.Altered, name)
}

// prefix keeps enough of a file to tell an LFS pointer.
type prefix []byte

func (p *prefix) Write(data []byte) (int, error) {
	*p = append(*p, data[:min(len(data), len(lfsPrefix)-len(*p))]...)
	return len(data), nil
}
