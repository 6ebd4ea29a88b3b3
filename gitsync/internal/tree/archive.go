package tree

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
)

// Unpack writes a gzipped tar archive into the folder. Without symlinks, they are dropped with a warning.
func (w *Writer) Unpack(archive io.Reader, symlinks bool) error {
	unzipped, err := gzip.NewReader(archive)
	if err != nil {
		return fmt.Errorf("it is not a .tar.gz archive: %w", err)
	}
	// Headers and skipped entries cost time too.
	entries := tar.NewReader(io.LimitReader(unzipped, 2*MaxBytes))
	for {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("read the archive: %w", err)
		}
		if err := w.entry(header, entries, symlinks); err != nil {
			return fmt.Errorf("unpack %q: %w", header.Name, err)
		}
	}
}

func (w *Writer) entry(header *tar.Header, content io.Reader, symlinks bool) error {
	if header.Typeflag == tar.TypeXGlobalHeader {
		return w.admit("", 0)
	}
	name := path.Clean(header.Name)
	if !filepath.IsLocal(name) {
		return errors.New("it lies outside the archive's folder")
	}
	if header.Typeflag == tar.TypeDir {
		return errors.Join(w.admit(name, 0), w.mkdir(name))
	}
	if err := w.mkdir(path.Dir(name)); err != nil {
		return err
	}
	_ = w.root.Remove(name) // as with tar, a later entry wins
	switch {
	case header.Typeflag == tar.TypeReg:
		return w.file(name, header.Mode&0o111 != 0, header.Size, content)
	case header.Typeflag == tar.TypeLink:
		return w.copyOf(path.Clean(header.Linkname), name)
	case header.Typeflag == tar.TypeSymlink && symlinks:
		return w.symlink(name, header.Linkname)
	}
	w.Warn("%s is not a plain file or folder, and is left out", name)
	return w.admit(name, header.Size)
}

// copyOf stands in for an archive's hard link, since a file with two links is taken to be flushed already.
func (w *Writer) copyOf(original, name string) error {
	f, err := w.root.Open(original)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	return w.file(name, info.Mode()&0o111 != 0, info.Size(), f)
}
