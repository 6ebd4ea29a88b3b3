// Package tree writes git trees and archives to disk, never outside their folder and
// never past a limit, and tells later whether a folder is still as it was written.
package tree

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
)

// Limits on one tree or archive.
const (
	MaxEntries = 250_000
	MaxBytes   = 2 << 30
	MaxDepth   = 64
)

// Writer fills one new folder.
type Writer struct {
	Warnings []string
	Altered  []string // the submodules, and the files that a warning is about
	Entries  int      // counted towards MaxEntries
	Bytes    int64    // counted towards MaxBytes

	root   *os.Root
	buffer []byte
}

// NewWriter makes dir, which must not exist.
func NewWriter(dir string) (*Writer, error) {
	if err := errors.Join(os.Mkdir(dir, 0o755), os.Chmod(dir, 0o755)); err != nil {
		return nil, err
	}
	return Reopen(dir)
}

// Reopen is NewWriter for a folder that exists.
func Reopen(dir string) (*Writer, error) {
	root, err := os.OpenRoot(dir)
	return &Writer{root: root, buffer: make([]byte, 32<<10)}, err
}

// Close releases the folder.
func (w *Writer) Close() error { return w.root.Close() }

// These refuse what is past MaxEntries and MaxBytes.
var (
	ErrTooMany  = errors.New("it has more than 250000 files")
	ErrTooLarge = errors.New("it expands to more than 2 GiB")
)

func (w *Writer) admit(name string, size int64) error {
	w.Entries++
	switch {
	case w.Entries > MaxEntries:
		return ErrTooMany
	case strings.Count(name, "/") >= MaxDepth:
		return fmt.Errorf("it nests folders more than %d deep", MaxDepth)
	}
	return w.admitBytes(size)
}

func (w *Writer) admitBytes(size int64) error {
	w.Bytes += size
	if size < 0 || size > MaxBytes || w.Bytes > MaxBytes {
		return ErrTooLarge
	}
	return nil
}

func fileMode(executable bool) fs.FileMode {
	if executable {
		return 0o755
	}
	return 0o644
}

// mkdir makes a folder and its parents. Modes do not depend on the umask, since a manifest can copy them.
func (w *Writer) mkdir(name string) error {
	if info, err := w.root.Lstat(name); err == nil && info.IsDir() {
		return nil
	}
	if err := w.admit(name, 0); err != nil {
		return err
	}
	if err := w.mkdir(path.Dir(name)); err != nil {
		return err
	}
	if err := w.root.Mkdir(name, 0o755); err != nil {
		return err
	}
	return w.root.Chmod(name, 0o755)
}

func (w *Writer) file(name string, executable bool, size int64, content io.Reader) error {
	if err := w.admit(name, size); err != nil {
		return err
	}
	mode := fileMode(executable)
	f, err := w.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.CopyBuffer(struct{ io.Writer }{f}, io.LimitReader(content, size), w.buffer)
	return errors.Join(err, f.Chmod(mode), f.Close())
}

func (w *Writer) symlink(name, target string) error {
	if err := w.admit(name, 0); err != nil {
		return err
	}
	return w.root.Symlink(target, name)
}

// Warn adds a warning, unless there are many already.
func (w *Writer) Warn(format string, args ...any) {
	const most = 20
	if len(w.Warnings) < most {
		w.Warnings = append(w.Warnings, fmt.Sprintf(format, args...))
	}
}

// Empty removes all that the folder name holds.
func (w *Writer) Empty(name string) error {
	entries, err := fs.ReadDir(w.root.FS(), name)
	for _, entry := range entries {
		err = errors.Join(err, w.root.RemoveAll(path.Join(name, entry.Name())))
	}
	return err
}

// ReadFile reads back a file that was written.
func (w *Writer) ReadFile(name string) ([]byte, error) { return w.root.ReadFile(name) }
