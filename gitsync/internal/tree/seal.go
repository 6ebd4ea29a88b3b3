package tree

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// Seal digests the names, modes, sizes and times under dir, so that a later Seal
// shows an edit, a loss or a truncation without reading any content.
func Seal(dir string) (string, error) {
	s, err := survey(dir)
	return s.seal(), err
}

// Past these counts, one flush of the whole file system is quicker than one for each.
const (
	mostFilesFlushed   = 128
	mostFoldersFlushed = 2048
)

// SealDurably is Seal for a folder that was just written, which it first makes safe from a crash.
func SealDurably(dir string) (string, error) {
	s, err := survey(dir)
	if err != nil {
		return "", err
	}
	if len(s.unshared) > mostFilesFlushed || len(s.folders) > mostFoldersFlushed {
		return s.seal(), flush(dir, unix.Syncfs)
	}
	for _, name := range append(s.unshared, s.folders...) {
		if err := flush(dir+name, unix.Fsync); err != nil {
			return "", err
		}
	}
	return s.seal(), nil
}

func flush(path string, sync func(fd int) error) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(sync(int(f.Fd())), f.Close())
}

type surveyor struct {
	digest   hash.Hash
	line     []byte
	folders  []string
	unshared []string // the files with no other link, which no earlier flush can have covered
}

func (s *surveyor) seal() string { return hex.EncodeToString(s.digest.Sum(nil)) }

func survey(dir string) (*surveyor, error) {
	s := &surveyor{digest: sha256.New()}
	return s, s.folder(unix.AT_FDCWD, dir, "")
}

// folder digests in the order and form of every earlier release, whose seals must still hold.
func (s *surveyor) folder(parent int, name, path string) error {
	fd, err := openDirAt(parent, name)
	if err != nil {
		return &fs.PathError{Op: "open", Path: name, Err: err}
	}
	dir := os.NewFile(uintptr(fd), name)
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	if err != nil {
		return err
	}
	slices.Sort(names)
	s.folders = append(s.folders, path)
	_, _ = io.WriteString(s.digest, path+"\x00")
	for _, name := range names {
		var stat unix.Stat_t
		if err := unix.Fstatat(fd, name, &stat, unix.AT_SYMLINK_NOFOLLOW); err != nil {
			return &fs.PathError{Op: "lstat", Path: path + "/" + name, Err: err}
		}
		kind := stat.Mode & unix.S_IFMT
		if kind == unix.S_IFDIR {
			if err := s.folder(fd, name, path+"/"+name); err != nil {
				return err
			}
			continue
		}
		s.line = fmt.Appendf(s.line[:0], "%s/%s\x00%d %d %d\n", path, name, stat.Mode, stat.Size, stat.Mtim.Nano())
		_, _ = s.digest.Write(s.line)
		if kind == unix.S_IFREG && stat.Nlink == 1 {
			s.unshared = append(s.unshared, path+"/"+name)
		}
	}
	return nil
}

// Link makes the new folder to a copy of from, sharing its files where it can.
// It leaves out the folder at the path except.
func Link(from, to, except string) error {
	return filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		target := to + path[len(from):]
		switch {
		case except != "" && entry.IsDir() && path == filepath.Join(from, except):
			return fs.SkipDir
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
