// Package history keeps the newest reports, one numbered JSON file each.
package history

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"example.com/pullet/internal/sys/atomicfile"
)

const format = 1

// Store is a folder of at most Keep reports.
type Store struct {
	Dir  string
	Keep int
}

func (s Store) path(id int) string { return filepath.Join(s.Dir, strconv.Itoa(id)+".json") }

// IDs lists the reports, oldest first.
func (s Store) IDs() ([]int, error) {
	entries, err := os.ReadDir(s.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var ids []int
	for _, entry := range entries {
		if id, err := strconv.Atoi(strings.TrimSuffix(entry.Name(), ".json")); err == nil {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids, err
}

// Newest gives the highest ID, or 0.
func (s Store) Newest() int {
	ids, _ := s.IDs() // a folder that cannot be read fails the Read or Write that follows
	return slices.Max(append(ids, 0))
}

// Read loads a report into v.
func (s Store) Read(id int, v any) error {
	err := atomicfile.ReadJSON(s.path(id), format, v)
	if errors.Is(err, fs.ErrNotExist) && id == 0 {
		return errors.New("no run has been recorded yet")
	} else if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no report %d; 'pullet history' lists those that are kept", id)
	}
	return err
}

// Write stores v as a report, and drops the oldest beyond Keep.
func (s Store) Write(id int, v any) error {
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return err
	}
	if err := atomicfile.WriteJSON(s.path(id), v); err != nil {
		return err
	}
	atomicfile.Sweep(s.Dir)
	ids, err := s.IDs()
	for _, old := range ids[:max(0, len(ids)-s.Keep)] {
		err = errors.Join(err, os.Remove(s.path(old)))
	}
	return err
}
