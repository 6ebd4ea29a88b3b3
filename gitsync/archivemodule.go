package gitsync

import (
	"cmp"
	"context"
	"crypto/md5"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"example.com/pullet/gitsync/internal/puppetfile"
	"example.com/pullet/gitsync/internal/tree"
	"example.com/pullet/internal/diag"
)

const maxArchive = 1 << 30

func (d *deployment) forgeModule(ctx context.Context, m *puppetfile.Module) (pin, record, error) {
	p := pin{Version: m.Version, Source: m.Slug()}
	if old := d.installed(m); p.Version == "" && old.Source == p.Source {
		p.Version = old.Version
	}
	if version := d.locked[m.Name]; version != "" && m.Loose() != "" {
		if !puppetfile.IsVersion(version) {
			return p, record{}, fmt.Errorf("the release has %q for it, which is not a version", version)
		}
		p.Version = version
	}
	if p.Version == "" || p.Version == puppetfile.Latest {
		latest, deprecated, err := d.forge.Latest(ctx, m.Slug())
		if err != nil {
			return p, record{}, err
		}
		if p.Version = latest; deprecated {
			d.options.Log.Printf(diag.Warning, "The Forge module %s is deprecated", m.Slug())
		}
	}
	p.Key = cacheKey("forge", d.forge.URL, m.Slug(), p.Version)
	r, err := d.cached(ctx, p.Key, func(dir string) (record, error) {
		release, err := d.forge.Release(ctx, m.Slug(), p.Version)
		if err != nil {
			return record{}, err
		}
		digest, want := sha256.New(), release.SHA256
		if want == "" {
			digest, want = md5.New(), release.MD5
		}
		archive, _, err := d.download(digest, want, func(w io.Writer) error { return d.forge.Download(ctx, release.File, w, maxArchive) })
		if err != nil {
			return record{}, err
		}
		defer archive.Close()
		unpacked := dir + ".whole"
		defer os.RemoveAll(unpacked)
		r, err := unpack(archive, unpacked, false)
		if err != nil {
			return r, err
		}
		top, err := moduleRoot(unpacked)
		if err != nil {
			return r, err
		}
		return r, os.Rename(top, dir)
	})
	return p, r, err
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
	if p.Key = cacheKey("tarball", p.Version); p.Version != "" {
		if r, err := intact(d.path(modulesDir, p.Key)); err == nil {
			return p, r, nil
		}
	}
	archive, sum, err := d.download(sha256.New(), p.Version, func(w io.Writer) error {
		if strings.HasPrefix(m.Source, "http://") || strings.HasPrefix(m.Source, "https://") {
			return d.access.Download(ctx, m.Source, "", w, maxArchive)
		}
		return copyLocal(w, strings.TrimPrefix(m.Source, "file://"), d.origin)
	})
	if err != nil {
		return p, record{}, err
	}
	defer archive.Close()
	p.Version, p.Key = sum, cacheKey("tarball", sum)
	r, err := d.cached(ctx, p.Key, func(dir string) (record, error) { return unpack(archive, dir, true) })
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

// download saves an archive in a file with no name, and checks it before anything reads it.
func (d *deployment) download(digest hash.Hash, want string, get func(io.Writer) error) (*os.File, string, error) {
	if err := os.MkdirAll(d.path(scratchDir), 0o755); err != nil {
		return nil, "", err
	}
	f, err := os.CreateTemp(d.path(scratchDir), "")
	if err != nil {
		return nil, "", err
	}
	err = errors.Join(os.Remove(f.Name()), get(io.MultiWriter(f, digest)))
	got := hex.EncodeToString(digest.Sum(nil))
	if err == nil && want != "" && !strings.EqualFold(got, want) {
		err = fmt.Errorf("its archive has the checksum %s, not %s", got, want)
	}
	if err == nil {
		_, err = f.Seek(0, io.SeekStart)
	}
	if err != nil {
		_ = f.Close()
		return nil, "", err
	}
	return f, got, nil
}

func unpack(archive io.Reader, dir string, symlinks bool) (record, error) {
	w, err := tree.NewWriter(dir)
	if err != nil {
		return record{}, err
	}
	defer w.Close()
	err = w.Unpack(archive, symlinks)
	return record{Warnings: w.Warnings}, err
}
