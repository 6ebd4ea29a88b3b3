package gitsync

import (
	"cmp"
	"context"
	"crypto/md5"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"example.com/pullet/gitsync/internal/puppetfile"
	"example.com/pullet/gitsync/internal/sighting"
	"example.com/pullet/gitsync/internal/tree"
	"example.com/pullet/internal/diag"
)

const maxArchive = 1 << 30

func (d *deployment) forgeModule(ctx context.Context, m *puppetfile.Module) (pin, record, error) {
	version, err := d.chooseVersion(ctx, m)
	if err != nil {
		return pin{}, record{}, err
	}
	p := pin{Version: version, Source: m.Slug(), Key: cacheKey("forge", d.forge.URL, m.Slug(), version)}
	r, err := d.cached(ctx, p.Key, func(dir string) (record, error) {
		archive, err := d.forgeArchive(ctx, m, version)
		if err != nil {
			return record{}, err
		}
		defer archive.Close()
		unpacked := dir + ".whole"
		defer os.RemoveAll(unpacked)
		r, err := archive.unpack(unpacked, false)
		if err != nil {
			return r, err
		}
		top, err := moduleRoot(unpacked)
		if err != nil {
			return r, err
		}
		return r, os.Rename(top, dir)
	})
	p.Archive, p.Size = r.Archive, r.Size
	return p, r, err
}

func (d *deployment) chooseVersion(ctx context.Context, m *puppetfile.Module) (string, error) {
	old, locked := d.installed(m), d.locked[m.Name]
	switch {
	case m.Loose() == "":
		return m.Version, nil
	case locked != "" && !puppetfile.IsVersion(locked):
		return "", fmt.Errorf("the release has %q for it, which is not a version", locked)
	case locked != "":
		return locked, nil
	case m.Version == "" && old.Source == m.Slug():
		return old.Version, nil
	}
	advised, found, err := d.advice.find(m.Name, lineOf(m))
	if found || err != nil {
		return advised.Version, err
	}
	latest, deprecated, err := d.forge.Latest(ctx, m.Slug())
	if deprecated {
		d.options.Log.Printf(diag.Warning, "The Forge module %s is deprecated", m.Slug())
	}
	return latest, err
}

func (d *deployment) forgeArchive(ctx context.Context, m *puppetfile.Module, version string) (*archiveFile, error) {
	advised, found, err := d.advice.find(m.Name, lineOf(m))
	if err != nil {
		return nil, err
	}
	if found && advised.Version == version {
		return d.advisedArchive(ctx, advised)
	}
	release, err := d.forge.Release(ctx, m.Slug(), version)
	if err != nil {
		return nil, err
	}
	return d.download(cmp.Or(release.SHA256, release.MD5), func(w io.Writer) error { return d.forge.Download(ctx, release.File, w, maxArchive) })
}

// advisedArchive takes an archive from those that are kept here, or else from peers.
func (d *deployment) advisedArchive(ctx context.Context, m sighting.Module) (*archiveFile, error) {
	kept := func(w io.Writer) error {
		f, err := d.blobs().Open(m.Archive)
		if err != nil {
			return err
		}
		defer f.Close()
		_, err = io.Copy(w, f)
		return err
	}
	if archive, err := d.download(m.Archive, kept); err == nil {
		return archive, nil
	}
	if err := d.archiveFromPeers(ctx, m); err != nil {
		return nil, err
	}
	return d.download(m.Archive, kept)
}

// moduleRoot finds the folder of the shallowest metadata.json.
func moduleRoot(dir string) (string, error) {
	best := ""
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == "metadata.json" && (best == "" || len(path) < len(best)) {
			best = path
		}
		return err
	})
	if err == nil && best == "" {
		err = errors.New("its archive has no metadata.json")
	}
	return filepath.Dir(best), err
}

func (d *deployment) tarballModule(ctx context.Context, m *puppetfile.Module) (pin, record, error) {
	p := pin{Version: strings.ToLower(cmp.Or(m.Version, d.locked[m.Name])), Source: m.Source}
	advised, found, adviceErr := d.advice.find(m.Name, lineOf(m))
	isRemote := strings.HasPrefix(m.Source, "http://") || strings.HasPrefix(m.Source, "https://")
	fromPeers := isRemote && found && (p.Version == "" || p.Version == advised.Archive)
	if fromPeers {
		p.Version = advised.Archive
	}
	p.Key = cacheKey("tarball", p.Version)
	if r, err := intact(d.path(modulesDir, p.Key)); err == nil && d.canShare(r) {
		p.Archive, p.Size = r.Archive, r.Size
		return p, r, nil
	}

	var archive *archiveFile
	var err error
	switch {
	case fromPeers:
		archive, err = d.advisedArchive(ctx, advised)
	case !isRemote:
		archive, err = d.download(p.Version, func(w io.Writer) error { return copyLocal(w, strings.TrimPrefix(m.Source, "file://"), d.origin) })
	case adviceErr != nil:
		err = adviceErr
	default:
		archive, err = d.download(p.Version, func(w io.Writer) error { return d.access.Download(ctx, m.Source, "", w, maxArchive) })
	}
	if err != nil {
		return p, record{}, err
	}
	defer archive.Close()
	p.Version, p.Key, p.Archive, p.Size = archive.digest, cacheKey("tarball", archive.digest), archive.digest, archive.size
	r, err := d.cached(ctx, p.Key, func(dir string) (record, error) { return archive.unpack(dir, true) })
	return p, r, err
}

func copyLocal(w io.Writer, path, base string) error {
	if !filepath.IsAbs(path) {
		path = filepath.Join(base, path)
	}
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > maxArchive) {
		return fmt.Errorf("%s is not a file of at most %d MiB", path, maxArchive>>20)
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	_, err = io.Copy(w, f)
	return err
}

// canShare reports whether a relay still has the archive of a cached module, which its peers depend on.
func (s *Source) canShare(r record) bool {
	if !s.isRelay() || r.Archive == "" {
		return true
	}
	info, err := os.Stat(s.path(blobsDir, r.Archive))
	return err == nil && info.Size() == r.Size
}

// archiveFile is an archive that has been checked, in a file with no name.
type archiveFile struct {
	*os.File
	digest string // its SHA-256
	size   int64
}

// download saves an archive, and checks it before anything reads it. Want is its SHA-256 or MD5, or "" for any.
func (d *deployment) download(want string, get func(io.Writer) error) (*archiveFile, error) {
	if err := os.MkdirAll(d.path(scratchDir), 0o755); err != nil {
		return nil, err
	}
	f, err := os.CreateTemp(d.path(scratchDir), "")
	if err != nil {
		return nil, err
	}
	archive := &archiveFile{File: f}
	err = errors.Join(os.Remove(f.Name()), archive.fill(want, get))
	if err == nil && d.isRelay() {
		err = d.blobs().Put(archive.digest, func(w io.Writer) error {
			_, err := io.Copy(w, archive.content())
			return err
		})
	}
	if err != nil {
		_ = f.Close()
		return nil, err
	}
	return archive, nil
}

func (a *archiveFile) fill(want string, get func(io.Writer) error) error {
	strong, weak := sha256.New(), md5.New()
	if err := get(io.MultiWriter(a.File, strong, weak)); err != nil {
		return err
	}
	a.digest = hex.EncodeToString(strong.Sum(nil))
	got := a.digest
	if len(want) == hex.EncodedLen(md5.Size) {
		got = hex.EncodeToString(weak.Sum(nil))
	}
	if want != "" && !strings.EqualFold(got, want) {
		return fmt.Errorf("its archive has the checksum %s, not %s", got, want)
	}
	var err error
	a.size, err = a.Seek(0, io.SeekCurrent)
	return err
}

func (a *archiveFile) content() io.Reader { return io.NewSectionReader(a, 0, a.size) }

func (a *archiveFile) unpack(dir string, symlinks bool) (record, error) {
	w, err := tree.NewWriter(dir)
	if err != nil {
		return record{}, err
	}
	defer w.Close()
	err = w.Unpack(a.content(), symlinks)
	return record{Warnings: w.Warnings, Archive: a.digest, Size: a.size}, err
}
