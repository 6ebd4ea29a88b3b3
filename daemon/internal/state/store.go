package state

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"sync"

	"golang.org/x/sys/unix"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/sys/atomicfile"
)

const stateFile = "state.json"

// Store is a State and its file. It is safe for concurrent use.
type Store struct {
	Dir      string
	Certname string

	saving sync.Mutex // taken before mu, and held across the disk
	saved  State

	mu      sync.Mutex
	state   State
	refusal error // why state is not on disk
}

// Load reads the state that was kept for a repo. With no repo, any will do.
func (s *Store) Load(repo string, log diag.Log) error {
	s.saving.Lock()
	defer s.saving.Unlock()
	// The mark is read first. A run saves its state before it takes the mark away.
	_, abandoned := s.ReadMark()
	path := filepath.Join(s.Dir, stateFile)
	var loaded State
	err := atomicfile.ReadJSON(path, format, &loaded)
	switch {
	case errors.Is(err, atomicfile.ErrNewer):
		return err
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("%w; try again as root", err)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		log.Printf(diag.Warning, "Setting the state aside and starting afresh: %v", err)
		_ = os.Rename(path, path+".damaged") // if it stays, the next save replaces it
		loaded = State{}
	}
	if repo != "" && loaded.Repo != repo {
		loaded = State{Repo: repo} // another repo's code is nothing to fall back on
	}
	s.saved = loaded
	if abandoned && loaded.Attempt.Commit == "" && loaded.LastRun != nil {
		loaded.Doubt("a run began and has not finished, or could not be recorded", loaded.LastRun.Ended())
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.state, s.refusal = loaded, nil
	return nil
}

// Get returns a copy of the state.
func (s *Store) Get() State {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state
}

// Update changes the state and saves it. The change holds in memory even if the disk refuses it.
func (s *Store) Update(change func(*State)) error {
	s.saving.Lock()
	defer s.saving.Unlock()
	next := s.Get()
	change(&next)
	next.Version, next.Certname = format, s.Certname
	var err error
	if s.Refusal() != nil || !reflect.DeepEqual(next, s.saved) {
		err = atomicfile.WriteJSON(filepath.Join(s.Dir, stateFile), next)
	}
	if err == nil {
		s.saved = next
	} else {
		err = fmt.Errorf("the state cannot be saved: %w", err)
	}
	// Readers see the change and its fate together, so none is told ok of a run that was not recorded.
	s.mu.Lock()
	defer s.mu.Unlock()
	s.state, s.refusal = next, err
	return err
}

// Refusal is why the state in memory is not the one on disk, or nil.
func (s *Store) Refusal() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.refusal
}

// Unwritable says why another process could not have recorded a run, or returns nil.
func (s *Store) Unwritable() error {
	var disk unix.Statfs_t
	if unix.Statfs(s.Dir, &disk) != nil {
		return nil // there is no folder, and so no run to vouch for
	}
	free := disk.Bavail
	if os.Geteuid() == 0 {
		free = disk.Bfree
	}
	switch {
	case disk.Flags&unix.ST_RDONLY != 0:
		return fmt.Errorf("the state cannot be saved: %s is read-only", s.Dir)
	case disk.Blocks > 0 && free == 0, disk.Files > 0 && disk.Ffree == 0:
		return fmt.Errorf("the state cannot be saved: the disk of %s is full", s.Dir)
	}
	return nil
}
