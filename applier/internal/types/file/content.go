package file

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
	"golang.org/x/sys/unix"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/resource"
)

const (
	chunk   = 32 << 10
	maxDiff = 4 << 20 // the largest file whose changes are shown
)

var buffers = sync.Pool{New: func() any { return new([2 * chunk]byte) }}

// contentChange compares a regular file, open as fd, with what it should hold.
func (p plan) contentChange(ctx context.Context, fd int) ([]resource.Change, error) {
	if p.keep {
		return nil, nil
	}
	// The usual case compares the bytes themselves, which is cheaper than any checksum.
	kind := p.checksumKind()
	bytewise := fd >= 0 && p.statedChecksum() == "" && newHash(kind) != nil && !strings.HasSuffix(kind, "lite") &&
		(p.source == nil || !host.IsHTTP(p.source.location))
	if bytewise && p.sameBytes(fd) {
		return nil, nil
	}
	return p.compareChecksums(ctx)
}

func (p plan) compareChecksums(ctx context.Context) ([]resource.Change, error) {
	wanted, err := p.wantedChecksum(ctx)
	if err != nil {
		return nil, err
	}
	kind, value := splitChecksum(wanted)
	current, err := sumFile(kind, p.path, p.is)
	if err != nil {
		return nil, fmt.Errorf("Could not read file %s: %w", p.d.Title, err)
	}
	if satisfies(current, wanted) {
		return nil, nil
	}
	c := resource.Change{Property: "content", From: resource.Quote(current), To: resource.Quote(wanted), Secret: p.d.Owner.Secret(), Do: p.write}
	if p.sources != nil && p.source == nil {
		_, current = splitChecksum(current)
		c.Property, c.From, c.To = "checksum_value", resource.Quote(current), resource.Quote(value)
	}
	if p.d.Bool("show_diff", true) {
		c.Diff = func() string { return p.diff(ctx) }
	}
	return []resource.Change{c}, nil
}

// sameBytes is false on any trouble, which the comparison of checksums then reports.
func (p plan) sameBytes(fd int) bool {
	size, other := int64(len(p.content)), -1
	if p.source != nil {
		size = p.source.size
	}
	if size != p.is.size {
		return false
	}
	if p.source != nil {
		var err error
		if other, err = unix.Open(p.source.location, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0); err != nil {
			return false
		}
		defer unix.Close(other)
	}
	buffer := buffers.Get().(*[2 * chunk]byte)
	defer buffers.Put(buffer)
	for done := int64(0); ; {
		// Asking for more than is left proves the end without another read. Files in /proc claim to be empty.
		n, err := unix.Read(fd, buffer[:chunk])
		if err != nil || done+int64(n) > size {
			return false
		}
		if other < 0 {
			if string(buffer[:n]) != p.content[done:done+int64(n)] {
				return false
			}
		} else if m, err := unix.Read(other, buffer[chunk:]); err != nil || !bytes.Equal(buffer[:n], buffer[chunk:chunk+m]) {
			return false
		}
		done += int64(n)
		if n < chunk {
			return done == size
		}
	}
}

// statedChecksum is the checksum that the declaration or a server gives, or "".
func (p plan) statedChecksum() string {
	switch {
	case p.d.Has("checksum_value"):
		return "{" + p.checksumKind() + "}" + p.d.String("checksum_value")
	case p.source != nil:
		return p.source.checksum
	case p.namesBackup():
		return p.content
	}
	return ""
}

// namesBackup reports whether the content is a checksum, which stands for that content in a filebucket.
func (f *file) namesBackup() bool {
	if !strings.HasPrefix(f.content, "{") {
		return false
	}
	kind, value := splitChecksum(f.content)
	return newHash(kind) != nil && validChecksum(kind, value)
}

func (p plan) wantedChecksum(ctx context.Context) (string, error) {
	kind := p.checksumKind()
	switch stated := p.statedChecksum(); {
	case stated != "":
		return stated, nil
	case p.source != nil && !host.IsHTTP(p.source.location):
		return sumFile(kind, p.source.location, p.source.status)
	case newHash(kind) == nil:
		kind = "sha256" // the server gave no time to go by
	}
	r, err := p.openContent(ctx)
	if err != nil {
		return "", err
	}
	defer r.Close()
	return sum(kind, r)
}

// openContent streams what the file should hold.
func (p plan) openContent(ctx context.Context) (io.ReadCloser, error) {
	if p.namesBackup() {
		_, value := splitChecksum(p.content)
		r, err := os.Open(filepath.Join(host.BucketDir(p.bucketDir(), value), "contents"))
		if err != nil {
			return nil, fmt.Errorf("Could not retrieve content for %s from filebucket: %w", p.content, err)
		}
		return r, nil
	}
	if p.sources == nil {
		return io.NopCloser(strings.NewReader(p.content)), nil
	}
	source := p.source
	if source == nil {
		var err error
		if source, err = p.findSource(ctx, p.h); err != nil {
			return nil, err
		}
	}
	if !source.inModule && !host.IsHTTP(source.location) { // whoever can put a link in a module already has root
		return host.OpenFile(source.location)
	}
	r, err := p.h.OpenSource(ctx, source.location)
	if err != nil && p.d.Sensitive("source") {
		err = errors.New("Could not retrieve [redacted]")
	}
	return r, err
}

func (p plan) diff(ctx context.Context) string {
	read := func(r io.ReadCloser, err error) (string, error) {
		if err != nil {
			return "", err
		}
		defer r.Close()
		text, err := io.ReadAll(io.LimitReader(r, maxDiff+1))
		return string(text), err
	}
	old, oldErr := read(host.OpenFile(p.path))
	next, nextErr := read(p.openContent(ctx))
	switch err := errors.Join(oldErr, nextErr); {
	case err != nil:
		return "No diff can be shown: " + err.Error()
	case max(len(old), len(next)) > maxDiff:
		return fmt.Sprintf("Files differ, but no diff is shown above %d MiB", maxDiff>>20)
	case !utf8.ValidString(old) || !utf8.ValidString(next) || strings.ContainsRune(old+next, 0):
		return "Binary files " + p.path + " and its new content differ"
	}
	return udiff.Unified(p.path, p.path+" (new)", old, next)
}
