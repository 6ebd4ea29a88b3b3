// Package history keeps what a host has done: the newest reports, one numbered JSON file each,
// the run that last changed each resource, and the releases that it has taken.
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

// Store is the history in a state folder. It holds at most Keep reports.
type Store struct {
	Dir  string
	Keep int
}

func (s Store) reportsDir() string { return filepath.Join(s.Dir, "reports") }

func (s Store) path(id int) string { return filepath.Join(s.reportsDir(), strconv.Itoa(id)+".json") }

// ids lists the reports, oldest first.
func (s Store) ids() ([]int, error) {
	entries, err := os.ReadDir(s.reportsDir())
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

// newest gives the highest ID, or 0.
func (s Store) newest() int {
	ids, _ := s.ids() // a folder that cannot be read fails the read or write that follows
	return slices.Max(append(ids, 0))
}

// read loads a report into v.
func (s Store) read(id int, v any) error {
	err := atomicfile.ReadJSON(s.path(id), format, v)
	if errors.Is(err, fs.ErrNotExist) && id == 0 {
		return errors.New("no run has been recorded yet")
	} else if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no report %d; 'pullet history' lists those that are kept", id)
	}
	return err
}

// write stores v as a report, and drops the oldest beyond Keep.
func (s Store) write(id int, v any) error {
	if err := os.MkdirAll(s.reportsDir(), 0o700); err != nil {
		return err
	}
	if err := atomicfile.WriteJSON(s.path(id), v); err != nil {
		return err
	}
	atomicfile.Sweep(s.reportsDir())
	ids, err := s.ids()
	for _, old := range ids[:max(0, len(ids)-s.Keep)] {
		err = errors.Join(err, os.Remove(s.path(old)))
	}
	return err
}
