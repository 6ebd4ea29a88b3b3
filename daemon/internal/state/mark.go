package state

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// The mark is one empty file, with one name during a run and another between runs. A rename needs
// no room, so a run that is killed, or cannot save its state on a full disk, still leaves a trace.
// The process that runs holds a lock on it, which tells a live run from a dead one.
const (
	begunFile = "run.begun"
	endedFile = "run.ended"
)

// Begin marks the start of a run. Its result ends the run, and leaves the mark if the state is not on disk.
// A disk that refuses even this is one that Unwritable tells of.
func (s *Store) Begin() (end func()) {
	begun, ended := filepath.Join(s.Dir, begunFile), filepath.Join(s.Dir, endedFile)
	name := ended
	if _, err := os.Stat(begun); err == nil {
		name = begun
	}
	f, err := os.OpenFile(name, os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return func() {}
	}
	_ = unix.Flock(int(f.Fd()), unix.LOCK_EX) // a reader holds it only for an instant
	_ = os.Rename(name, begun)
	return func() {
		if s.Refusal() == nil && s.Update(func(*State) {}) == nil {
			_ = os.Rename(begun, ended)
		}
		_ = f.Close()
	}
}

// ReadMark says whether some process is in the middle of a run, or left one without recording it.
func (s *Store) ReadMark() (running, abandoned bool) {
	begun := filepath.Join(s.Dir, begunFile)
	f, err := os.Open(begun)
	if err != nil {
		return false, false
	}
	defer f.Close()
	if unix.Flock(int(f.Fd()), unix.LOCK_SH|unix.LOCK_NB) != nil {
		return true, false
	}
	_, err = os.Stat(begun) // the run may have ended since the file was opened
	return false, err == nil
}
