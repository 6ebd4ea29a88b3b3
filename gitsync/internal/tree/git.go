package tree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"
)

// ErrUnreadable marks an object that is missing or damaged.
var ErrUnreadable = errors.New("the git store is damaged")

// Submodule is a place in a tree that another repository fills.
type Submodule struct {
	Path   string
	Commit string
}

const (
	lfsPrefix   = "version https://git-lfs.github.com/spec/"
	longestLink = 4096
)

// Export writes a git tree into the folder name, which exists. It walks the entries
// itself, because go-git's walker stops silently at a missing subtree.
func (w *Writer) Export(ctx context.Context, objects storer.EncodedObjectStorer, hash plumbing.Hash, name string) ([]Submodule, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	tree, err := object.GetTree(objects, hash)
	if err != nil {
		return nil, fmt.Errorf("%w: tree %s: %w", ErrUnreadable, hash, err)
	}
	var submodules []Submodule
	seen := make(map[string]bool, len(tree.Entries))
	for _, entry := range tree.Entries {
		if seen[entry.Name] || !safeName(entry.Name) {
			return nil, fmt.Errorf("the tree has an unsafe or repeated name, %q, in %s/", entry.Name, name)
		}
		seen[entry.Name] = true
		child := path.Join(name, entry.Name)
		switch entry.Mode {
		case filemode.Submodule:
			submodules = append(submodules, Submodule{child, entry.Hash.String()})
			err = w.mkdir(child)
		case filemode.Dir:
			var below []Submodule
			if err = w.mkdir(child); err == nil {
				below, err = w.Export(ctx, objects, entry.Hash, child)
			}
			submodules = append(submodules, below...)
		default:
			err = w.blob(objects, entry, child)
		}
		if err != nil {
			return nil, err
		}
	}
	return submodules, nil
}

func safeName(name string) bool {
	return name != "" && name != "." && name != ".." && !strings.EqualFold(name, ".git") && !strings.ContainsAny(name, "/\x00")
}

func (w *Writer) blob(objects storer.EncodedObjectStorer, entry object.TreeEntry, name string) error {
	damaged := func(err error) error { return fmt.Errorf("%w: %s: %w", ErrUnreadable, name, err) }
	blob, err := objects.EncodedObject(plumbing.BlobObject, entry.Hash)
	if err != nil {
		return damaged(err)
	}
	reader, err := blob.Reader()
	if err != nil {
		return damaged(err)
	}
	defer reader.Close()
	hasher := plumbing.NewHasher(plumbing.BlobObject, blob.Size())
	source := &noting{Reader: io.TeeReader(reader, hasher)}

	head := make([]byte, min(blob.Size(), longestLink))
	if _, err := io.ReadFull(source, head); err != nil {
		return damaged(err)
	}
	if entry.Mode == filemode.Symlink {
		err = w.symlink(name, string(head))
	} else {
		if bytes.HasPrefix(head, []byte(lfsPrefix)) {
			w.warn("%s is a Git LFS pointer, and its real content is not fetched", name)
		}
		err = w.file(name, entry.Mode == filemode.Executable, blob.Size(), io.MultiReader(bytes.NewReader(head), source))
	}
	switch {
	case source.err != nil:
		return damaged(source.err)
	case err == nil && hasher.Sum() != entry.Hash:
		return damaged(errors.New("its content does not match its hash"))
	}
	return err
}

// noting tells a failed read from a failed write.
type noting struct {
	io.Reader
	err error
}

func (n *noting) Read(p []byte) (int, error) {
	count, err := n.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		n.err = err
	}
	return count, err
}
