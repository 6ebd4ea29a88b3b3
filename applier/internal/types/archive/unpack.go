package archive

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ulikunitz/xz"
)

// An archive may expand to the greater of minExpansion and maxRatio times its own size.
const (
	minExpansion = 1 << 30
	maxRatio     = 200
	maxMembers   = 1_000_000
	maxLink      = 4096
)

// format is a kind of archive, known by the end of its name.
type format int

const (
	unknownFormat format = iota
	tarFormat
	zipFormat
	singleFormat // one compressed file
)

func endsIn(name string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(s string) bool { return strings.HasSuffix(name, s) })
}

func formatOf(name string) format {
	switch {
	case endsIn(name, ".tar", ".tgz", ".tar.gz", ".tbz", ".tar.bz2", ".txz", ".tar.xz"):
		return tarFormat
	case endsIn(name, ".zip", ".war", ".jar"):
		return zipFormat
	case endsIn(name, ".gz", ".bz2"):
		return singleFormat
	}
	return unknownFormat
}

// member is one entry of an archive, in tar's terms.
type member struct {
	tar.Header
	content  io.Reader
	hasOwner bool
}

// decompress looks at the first bytes, as tar does, and not at the name.
func decompress(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReaderSize(r, 64<<10)
	magic, _ := buffered.Peek(6)
	switch {
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		return gzip.NewReader(buffered)
	case bytes.HasPrefix(magic, []byte("BZh")):
		return bzip2.NewReader(buffered), nil
	case bytes.HasPrefix(magic, []byte("\xfd7zXZ\x00")):
		return xz.NewReader(buffered)
	}
	return buffered, nil
}

// walk calls visit for each member, and refuses names that climb out and contents past the limits.
func walk(ctx context.Context, file *os.File, kind format, visit func(member) error) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	limit := max(minExpansion, maxRatio*info.Size())
	room, count := limit, 0
	checked := func(m member) error {
		count++
		if count > maxMembers {
			return fmt.Errorf("it has more than %d members", maxMembers)
		}
		if m.Size < 0 || m.Size > room {
			return fmt.Errorf("it expands to more than %d MiB", limit>>20)
		}
		room -= m.Size
		names := []*string{&m.Name}
		if m.Typeflag == tar.TypeLink {
			names = append(names, &m.Linkname)
		}
		for _, name := range names {
			if slices.Contains(strings.Split(*name, "/"), "..") {
				return fmt.Errorf("its member %q leads outside the folder", *name)
			}
			*name = path.Clean("./" + *name)
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		return visit(m)
	}
	content := io.NewSectionReader(file, 0, info.Size())
	switch kind {
	case zipFormat:
		return walkZip(content, checked)
	case singleFormat:
		return walkSingle(content, info, limit, checked)
	default:
		return walkTar(content, checked)
	}
}

func walkTar(content io.Reader, visit func(member) error) error {
	plain, err := decompress(content)
	if err != nil {
		return err
	}
	for members := tar.NewReader(plain); ; {
		header, err := members.Next()
		switch {
		case errors.Is(err, io.EOF):
			// The compression's own checksum comes after tar's padding.
			_, err = io.Copy(io.Discard, io.LimitReader(plain, 1<<20))
			return err
		case err != nil:
			return err
		case header.Typeflag != tar.TypeXGlobalHeader:
			if err := visit(member{*header, members, true}); err != nil {
				return err
			}
		}
	}
}

func walkZip(content *io.SectionReader, visit func(member) error) error {
	members, err := zip.NewReader(content, content.Size())
	if err != nil {
		return err
	}
	one := func(f *zip.File) error {
		r, err := f.Open() // fails once it has given more than the stated size
		if err != nil {
			return err
		}
		defer func() { _ = r.Close() }()
		m := member{content: r, Header: tar.Header{
			Name: f.Name, Typeflag: tar.TypeReg, Size: int64(f.UncompressedSize64), Mode: int64(f.Mode().Perm()), ModTime: f.Modified,
		}}
		const madeOnUnix = 3
		unixMode := f.CreatorVersion>>8 == madeOnUnix
		switch {
		case f.Mode().IsDir():
			m.Typeflag = tar.TypeDir
			if !unixMode {
				m.Mode = 0o755
			}
		case f.Mode()&fs.ModeSymlink != 0:
			target, err := io.ReadAll(io.LimitReader(r, maxLink))
			if err != nil {
				return err
			}
			m.Typeflag, m.Linkname = tar.TypeSymlink, string(target)
		case !unixMode:
			m.Mode = 0o644
		}
		return visit(m)
	}
	for _, f := range members.File {
		if err := one(f); err != nil {
			return err
		}
	}
	return nil
}

// walkSingle presents a compressed file as one member. Only reading it tells its size.
func walkSingle(content *io.SectionReader, info fs.FileInfo, limit int64, visit func(member) error) error {
	plain, err := decompress(content)
	if err != nil {
		return err
	}
	if _, untouched := plain.(*bufio.Reader); untouched {
		return errors.New("it is not compressed")
	}
	size, err := io.Copy(io.Discard, io.LimitReader(plain, limit+1))
	if err != nil {
		return err
	}
	if plain, err = decompress(io.NewSectionReader(content, 0, content.Size())); err != nil {
		return err
	}
	return visit(member{content: io.LimitReader(plain, size), Header: tar.Header{
		Name: strings.TrimSuffix(info.Name(), filepath.Ext(info.Name())), Typeflag: tar.TypeReg,
		Size: size, Mode: int64(info.Mode().Perm()), ModTime: info.ModTime(),
	}})
}

// inspect reads the whole archive, so that a damaged or hostile one is refused before anything is written.
func inspect(ctx context.Context, file *os.File, kind format) error {
	links := map[string]bool{}
	return walk(ctx, file, kind, func(m member) error {
		for dir := path.Dir(m.Name); dir != "."; dir = path.Dir(dir) {
			if links[dir] {
				return fmt.Errorf("its member %q leads outside the folder, through the link %q", m.Name, dir)
			}
		}
		switch m.Typeflag {
		case tar.TypeSymlink:
			links[m.Name] = path.IsAbs(m.Linkname) || !filepath.IsLocal(path.Join(path.Dir(m.Name), m.Linkname))
		case tar.TypeReg, tar.TypeGNUSparse, tar.TypeDir, tar.TypeLink:
		default:
			return fmt.Errorf("its member %q is a device or a pipe; unpack it with extract_command", m.Name)
		}
		_, err := io.Copy(io.Discard, m.content)
		return err
	})
}

// unpacker writes members under root, which lets no path or link lead out.
type unpacker struct {
	root *os.Root
	// owner gives a member's ids here. It is nil for anyone but root, who alone restores owners and exact modes.
	owner func(*tar.Header) (uid, gid int)
	dirs  []member
}

func unpack(ctx context.Context, file *os.File, kind format, dir string, owner func(*tar.Header) (uid, gid int)) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	u := unpacker{root: root, owner: owner}
	if err := walk(ctx, file, kind, u.write); err != nil {
		return err
	}
	// Last and innermost first, since a folder may end up read-only.
	for _, m := range slices.Backward(u.dirs) {
		d, err := root.Open(m.Name + "/.")
		if err != nil {
			return err
		}
		if err := errors.Join(u.finish(d, m), d.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (u *unpacker) write(m member) error {
	if err := u.root.MkdirAll(path.Dir(m.Name), 0o755); err != nil {
		return err
	}
	if m.Typeflag == tar.TypeDir {
		u.dirs = append(u.dirs, m)
		if info, err := u.root.Stat(m.Name); err == nil && info.IsDir() {
			return nil
		}
	}
	// Removing first means that nothing is written through a link that was there.
	if err := u.root.Remove(m.Name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	switch m.Typeflag {
	case tar.TypeDir:
		return u.root.Mkdir(m.Name, 0o700)
	case tar.TypeLink:
		return u.root.Link(m.Linkname, m.Name)
	case tar.TypeSymlink:
		if err := u.root.Symlink(m.Linkname, m.Name); err != nil || u.owner == nil || !m.hasOwner {
			return err
		}
		uid, gid := u.owner(&m.Header)
		return u.root.Lchown(m.Name, uid, gid)
	}
	f, err := u.root.OpenFile(m.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, m.content)
	if err == nil {
		err = u.finish(f, m)
	}
	return errors.Join(err, f.Close())
}

func (u *unpacker) finish(f *os.File, m member) error {
	mode := m.FileInfo().Mode()
	switch {
	case !m.hasOwner:
	case u.owner == nil:
		mode = mode.Perm() &^ 0o022
	default:
		if err := f.Chown(u.owner(&m.Header)); err != nil {
			return err
		}
	}
	return errors.Join(u.root.Chtimes(m.Name, time.Time{}, m.ModTime), f.Chmod(mode))
}
