package file

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/internal/diag"
)

// replacing backs up what is at the path, and calls create with its place. Where it can,
// create renames the new thing over the old, so that the path is never missing.
func (p plan) replacing(create func(e host.Entry) error) error {
	e, err := host.Locate(p.path, false)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("Cannot create %s; parent directory %s does not exist", p.path, filepath.Dir(p.path))
	} else if err != nil {
		return err
	}
	defer e.Close()
	if strings.HasSuffix(p.is.kind, "Special") {
		return fmt.Errorf("Could not remove files of type %s", p.is.kind)
	}
	if err := p.backUp(); err != nil {
		return err
	}
	return create(e)
}

// clearDirectory removes a directory that is in the way, and reports whether the way is clear.
func (p plan) clearDirectory(e host.Entry) (bool, error) {
	if p.is.kind != directory {
		return true, nil
	}
	if !p.d.Bool("force", false) {
		p.d.Logf(diag.Notice, "Not removing directory; use 'force' to override")
		return false, nil
	}
	return true, e.RemoveAll()
}

func (p plan) unlink(e host.Entry) error {
	if err := unix.Unlinkat(e.Dir, e.Name, 0); !errors.Is(err, unix.ENOENT) {
		return e.Fail("remove", err)
	}
	return nil
}

// remove succeeds even if it leaves a directory for want of force, as Puppet's does.
func (p plan) remove() error {
	return p.replacing(func(e host.Entry) error {
		if cleared, err := p.clearDirectory(e); !cleared || err != nil {
			return err
		}
		return p.unlink(e)
	})
}

func (p plan) makeDirectory() error {
	if err := p.mode.refusal(); err != nil {
		return err
	}
	return p.replacing(func(e host.Entry) error {
		perm, unknown := p.permissions(0o755, true)
		if p.is.kind != absent || p.follow { // a link to nothing looks absent when followed
			if err := p.unlink(e); err != nil {
				return err
			}
		}
		if err := e.Mkdir(perm); err != nil {
			return err
		}
		return errors.Join(unknown, p.label(directory))
	})
}

func (p plan) makeLink() error {
	if p.target == "" {
		return errors.New("Cannot create a symlink without a target")
	}
	return p.replacing(func(e host.Entry) error {
		if cleared, err := p.clearDirectory(e); err != nil {
			return err
		} else if !cleared {
			return errors.New("Could not remove existing file")
		}
		fresh := e.Sibling()
		if err := unix.Symlinkat(p.target, fresh.Dir, fresh.Name); err != nil {
			return e.Fail("symlink", err)
		}
		if err := unix.Renameat(fresh.Dir, fresh.Name, e.Dir, e.Name); err != nil {
			return errors.Join(e.Fail("symlink", err), p.unlink(fresh))
		}
		perm, unknown := p.permissions(0, false)
		if perm.UID != nil || perm.GID != nil {
			unknown = errors.Join(unknown, e.Chown(perm.IDs()))
		}
		return errors.Join(unknown, e.Sync(), p.label(link))
	})
}

// write puts a regular file in place, with its final owner and mode.
func (p plan) write(ctx context.Context) error {
	if err := p.mode.refusal(); err != nil {
		return err
	}
	return p.replacing(func(e host.Entry) error {
		if p.is.kind == directory && !p.d.Bool("force", false) {
			_, _ = p.clearDirectory(e) // it only says why not
			return e.Fail("replace", unix.EISDIR)
		}
		content, err := p.openContent(ctx)
		if err != nil {
			return err
		}
		defer content.Close()
		var stream io.Reader = content
		var written *digest
		stated := p.statedChecksum()
		if kind, _ := splitChecksum(stated); newHash(kind) != nil && p.managesContent() {
			written = newDigest(kind)
			stream = io.TeeReader(content, written)
		}
		perm, unknown := p.filePermissions()
		err = e.Replace(stream, perm, func(staged string) error {
			if written != nil && written.String() != stated {
				return fmt.Errorf("File written to disk did not match desired checksum; discarding changes (%s vs %s)", written, stated)
			}
			if err := p.check(ctx, staged, perm); err != nil {
				return err
			}
			_, err := p.clearDirectory(e)
			return err
		})
		if err != nil {
			return err
		}
		return errors.Join(unknown, p.label(regular))
	})
}

// check has validate_cmd judge the staged file.
func (p plan) check(ctx context.Context, staged string, perm host.Perm) error {
	line := p.d.String("validate_cmd")
	if line == "" || !p.managesContent() {
		return nil
	}
	if dir := p.d.String("staging_location"); dir != "" {
		content, err := host.OpenFile(staged)
		if err != nil {
			return err
		}
		defer content.Close()
		staged = filepath.Join(dir, filepath.Base(staged))
		if err := p.h.WriteFrom(staged, content, perm); err != nil {
			return err
		}
		defer func() { _ = p.h.Remove(staged) }()
	}
	token, secret := p.d.StringOr("validate_replacement", "%"), p.d.Owner.Secret()
	result, err := p.h.Run(ctx, host.Command{Argv: []string{"/bin/sh", "-c", substitute(line, token, staged), "sh", staged}, Combine: true, Secret: secret})
	if err != nil || result.Code == 0 {
		return err
	}
	if secret {
		result.Stdout = "[output redacted]"
	}
	err = fmt.Errorf("Execution of '%s' returned %d: %s", strings.ReplaceAll(line, token, staged), result.Code, strings.TrimSpace(result.Stdout))
	if secret {
		return err
	}
	return &host.OutputError{Err: err, Output: result.Stdout}
}

// substitute puts a path in place of each token in a shell line. A path that the
// shell would read as more than a name stays out of the line, which then refers to $1.
func substitute(line, token, path string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-+@:,"
	if strings.Trim(path, plain) == "" {
		return strings.ReplaceAll(line, token, path)
	}
	var out strings.Builder
	var quote byte
	pieces := strings.Split(line, token)
	for _, piece := range pieces[:len(pieces)-1] {
		for i := 0; i < len(piece); i++ {
			switch c := piece[i]; {
			case c == quote:
				quote = 0
			case c == '\\' && quote != '\'':
				i++
			case quote == 0 && (c == '\'' || c == '"'):
				quote = c
			}
		}
		out.WriteString(piece + map[byte]string{0: `"$1"`, '"': `${1}`, '\'': `'"$1"'`}[quote])
	}
	return out.String() + pieces[len(pieces)-1]
}
