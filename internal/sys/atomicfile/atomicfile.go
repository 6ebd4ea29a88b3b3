// Package atomicfile writes pullet's own state so that a crash leaves the old content or the new.
package atomicfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Write replaces path with data, durably. The file never has a wider mode than perm.
func Write(path string, data []byte, perm fs.FileMode) (err error) {
	dir, prefix := filepath.Dir(path), "."+filepath.Base(path)+".tmp"
	tmp, err := os.CreateTemp(dir, prefix)
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			_ = os.Remove(tmp.Name())
		}
	}()
	_, err = tmp.Write(data)
	if err = errors.Join(err, tmp.Chmod(perm), tmp.Sync(), tmp.Close()); err != nil {
		return err
	}
	if err = os.Rename(tmp.Name(), path); err != nil {
		return err
	}
	return SyncDir(dir)
}

// SyncDir makes the renames and removals in dir durable.
func SyncDir(dir string) error {
	d, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(d.Sync(), d.Close())
}

// Sweep removes what killed writers left in dir.
func Sweep(dir string) {
	const abandoned = time.Minute // a younger file may have a live writer
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if !strings.HasPrefix(e.Name(), ".") || !strings.Contains(e.Name(), ".tmp") {
			continue
		}
		if info, err := e.Info(); err == nil && time.Since(info.ModTime()) > abandoned {
			_ = os.Remove(filepath.Join(dir, e.Name()))
		}
	}
}

// WriteJSON replaces path with v, readable by its owner alone. v has a "version" field.
func WriteJSON(path string, v any) error {
	data, err := json.MarshalIndent(v, "", "  ")
	if err != nil {
		return fmt.Errorf("encode %s: %w", path, err)
	}
	return Write(path, append(data, '\n'), 0o600)
}

// ErrNewer marks a file in a format that this binary does not know.
var ErrNewer = errors.New("written by a newer pullet")

// ReadJSON loads path into v, unless its "version" is above newest.
// A missing file gives an error that matches fs.ErrNotExist.
func ReadJSON(path string, newest int, v any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var header struct {
		Version int `json:"version"`
	}
	if err := json.Unmarshal(data, &header); err != nil {
		return fmt.Errorf("%s is damaged: %w", path, err)
	}
	if header.Version > newest {
		return fmt.Errorf("%s has format %d: %w", path, header.Version, ErrNewer)
	}
	if err := json.Unmarshal(data, v); err != nil {
		return fmt.Errorf("%s is damaged: %w", path, err)
	}
	return nil
}
