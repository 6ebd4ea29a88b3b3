// Package blobs keeps whole files by their digest, for peers to read in chunks: archives, and large git objects.
package blobs

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Dir is a folder of them. It is a cache, and whoever reads a file checks it.
type Dir string

// ValidName reports whether name can be a SHA-1 or a SHA-256, and so cannot be a path.
func ValidName(name string) bool {
	return (len(name) == 40 || len(name) == 64) && strings.Trim(name, "0123456789abcdef") == ""
}

// Open opens the file with that digest.
func (d Dir) Open(name string) (*os.File, error) {
	if !ValidName(name) {
		return nil, fmt.Errorf("%.80q is not a digest", name)
	}
	return os.Open(filepath.Join(string(d), name))
}

// Put keeps what fill writes, unless it fails.
func (d Dir) Put(name string, fill func(io.Writer) error) error {
	if !ValidName(name) {
		return fmt.Errorf("%.80q is not a digest", name)
	}
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(string(d), "partial")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	if err := errors.Join(fill(f), f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), filepath.Join(string(d), name))
}

// Prune removes all but the named files, once peers have had time to read them.
func (d Dir) Prune(keep []string) {
	const grace = 30 * time.Minute
	entries, _ := os.ReadDir(string(d)) // most hosts have none
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && time.Since(info.ModTime()) > grace && !slices.Contains(keep, entry.Name()) {
			_ = os.Remove(filepath.Join(string(d), entry.Name())) // the next Prune tries again
		}
	}
}
