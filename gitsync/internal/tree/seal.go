package tree

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Seal digests the names, modes, sizes and times under dir, so that a later Seal
// shows an edit, a loss or a truncation without reading any content.
func Seal(dir string) (string, error) {
	digest := sha256.New()
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		_, _ = io.WriteString(digest, path[len(dir):]+"\x00")
		if entry.IsDir() {
			return nil
		}
		var stat unix.Stat_t
		if err := unix.Lstat(path, &stat); err != nil {
			return err
		}
		_, _ = fmt.Fprintln(digest, stat.Mode, stat.Size, stat.Mtim.Nano())
		return nil
	})
	return hex.EncodeToString(digest.Sum(nil)), err
}

// Link makes the new folder to a copy of from, sharing its files where it can.
// It leaves out the top-level entry called except.
func Link(from, to, except string) error {
	return filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		target := to + path[len(from):]
		switch {
		case except != "" && path == filepath.Join(from, except):
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		case entry.IsDir():
			return errors.Join(os.Mkdir(target, 0o755), os.Chmod(target, 0o755))
		case os.Link(path, target) == nil:
			return nil
		}
		return duplicate(path, target, entry)
	})
}

func duplicate(from, to string, entry fs.DirEntry) error {
	if entry.Type() == fs.ModeSymlink {
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return os.Symlink(target, to)
	}
	info, err := entry.Info()
	if err != nil {
		return err
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	f, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode())
	if err != nil {
		return err
	}
	_, err = io.Copy(f, source)
	return errors.Join(err, f.Chmod(info.Mode()), f.Close())
}

// Flush makes all that was written under dir durable, in one call for thousands of files.
func Flush(dir string) error {
	d, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(unix.Syncfs(int(d.Fd())), d.Close())
}
