package file

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/pullet/applier/internal/fileset"
	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
)

// Bucket is the filebucket type.
func Bucket() resource.Type {
	return resource.Type{New: func(d *resource.Decl) resource.Resource {
		_, several := d.Value("path").(pcore.Array)
		switch path := d.String("path"); {
		case several:
			d.Failf("path", "You can only have one filebucket path")
		case path == "false" || path == "" && (d.Has("server") || d.Has("port")):
			d.Logf(diag.Warning, "There is no server to send backups to, so they stay in this host's filebucket")
		case d.Has("path") && !filepath.IsAbs(path):
			d.Failf("path", "Filebucket paths must be absolute")
		}
		return resource.Inert{}
	}}
}

// backupTo gives a suffix that starts with a dot, the name of a filebucket, or "".
func (f *file) backupTo() string {
	switch to := f.d.String("backup"); to {
	case "false":
		return ""
	case "true":
		return ".puppet-bak"
	default:
		return to
	}
}

func (f *file) findBucket(c resource.Catalog) {
	name := f.backupTo()
	if name == "" || name[0] == '.' {
		return
	}
	f.bucket = c.Find("Filebucket", name)
	if f.bucket == nil && name != "puppet" {
		f.d.Failf("backup", "Could not find filebucket %s specified in backup", name)
	}
}

func (p plan) bucketDir() string {
	if p.bucket != nil && filepath.IsAbs(p.bucket.String("path")) {
		return p.bucket.String("path")
	}
	return p.h.DefaultBucket()
}

// backUp saves what is about to be replaced or removed.
func (p plan) backUp() error {
	to := p.backupTo()
	if to == "" || p.is.kind == absent {
		return nil
	}
	if p.is.kind != regular && p.is.kind != link && (p.is.kind != directory || !p.d.Bool("force", false)) {
		p.d.Logf(diag.Warning, "Could not back up file of type %s", p.is.kind)
		return nil
	}
	var err error
	if to[0] == '.' {
		err = p.copyBeside(to)
	} else {
		err = p.fillBucket(to)
	}
	if err != nil {
		return fmt.Errorf("Could not back %s up: %w", p.path, err)
	}
	return nil
}

func (p plan) fillBucket(name string) error {
	paths := []string{p.path}
	switch {
	case p.bucketDir() == "" || p.is.kind == link || p.is.kind == directory && p.recurse:
		return nil
	case p.d.Owner.Secret():
		p.d.Logf(diag.Info, "Not filebucketed, since it holds a secret")
		return nil
	case p.is.kind == directory:
		entries, err := fileset.Walk{Depth: -1, MaxFiles: -1}.List(p.path)
		if err != nil {
			return err
		}
		for _, e := range entries {
			paths = append(paths, filepath.Join(p.path, e.Path))
		}
	}
	for _, path := range paths {
		if is, _ := stat(path, p.follow); is.kind != regular {
			continue
		}
		checksum, err := host.Bucket(p.bucketDir(), path)
		if err != nil {
			return err
		}
		p.d.Logf(diag.Info, "Filebucketed %s to %s with sum %s", path, name, checksum)
	}
	return nil
}

// copyBeside copies the file, or what it links to, to its own name and a suffix.
func (p plan) copyBeside(suffix string) error {
	if strings.Contains(suffix, "/") {
		return errors.New("a backup suffix cannot hold a slash")
	}
	if target, err := stat(p.path, true); target.kind == absent {
		return err
	}
	from, err := host.Locate(p.path, true)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := host.Locate(p.path+suffix, false)
	if err != nil {
		return err
	}
	defer to.Close()
	if st, err := to.Stat(); err == nil && statusOf(&st).kind == directory {
		return fmt.Errorf("Will not remove directory backup %s; use a filebucket", to.Path)
	}
	if err := p.unlink(to); err != nil {
		return err
	}
	return copyTree(from, to)
}

// copyTree copies files, directories and links with their owners, modes and times.
func copyTree(from, to host.Entry) error {
	st, err := from.Stat()
	if err != nil {
		return err
	}
	is := statusOf(&st)
	perm := host.Perm{Mode: &is.bits}
	if os.Geteuid() == 0 {
		perm.UID, perm.GID = &is.uid, &is.gid
	}
	switch is.kind {
	case link:
		var target string
		target, err = os.Readlink(from.Path)
		if err == nil {
			err = errors.Join(to.Fail("symlink", unix.Symlinkat(target, to.Dir, to.Name)), to.Chown(perm.IDs()))
		}
	case regular, directory:
		err = copyOpened(from, to, perm, is.kind)
	default:
		return nil
	}
	if err != nil {
		return err
	}
	return to.Fail("touch", unix.UtimesNanoAt(to.Dir, to.Name, []unix.Timespec{st.Atim, st.Mtim}, unix.AT_SYMLINK_NOFOLLOW))
}

func copyOpened(from, to host.Entry, perm host.Perm, kind string) error {
	in, err := from.Open(unix.O_RDONLY)
	if err != nil {
		return err
	}
	defer in.Close()
	if kind == regular {
		return to.Replace(in, perm, nil)
	}
	if err := to.Mkdir(perm); err != nil {
		return err
	}
	out, err := to.Open(unix.O_RDONLY | unix.O_DIRECTORY)
	if err != nil {
		return err
	}
	defer out.Close()
	names, err := in.Readdirnames(0)
	for i := 0; i < len(names) && err == nil; i++ {
		err = copyTree(host.Within(in, names[i]), host.Within(out, names[i]))
	}
	return err
}
