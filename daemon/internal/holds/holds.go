// Package holds keeps a host's pause and its pin, also on a disk that is full.
package holds

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"example.com/pullet/internal/app/api"
	"example.com/pullet/internal/sys/atomicfile"
)

const format = 1

// Kind is a pause or a pin.
type Kind string

// The kinds.
const (
	Pause Kind = "pause"
	Pin   Kind = "pin"
)

// Holds is what stands at one moment. Either may be nil.
type Holds struct{ Pause, Pin *api.Hold }

// Target is the branch, release or commit that the pin names, or "" with no pin.
func (h Holds) Target() string {
	if h.Pin == nil {
		return ""
	}
	return cmp.Or(h.Pin.Branch, h.Pin.Release, h.Pin.Commit)
}

// Store is the holds of one state folder. It is safe for concurrent use.
type Store struct {
	Dir string
	// Lasting says that the process stays, and so can keep in memory what the disk refuses.
	Lasting bool

	mu      sync.Mutex
	unsaved map[Kind]*api.Hold // a nil hold was lifted
}

func (s *Store) path(k Kind) string  { return filepath.Join(s.Dir, string(k)+".json") }
func (s *Store) spare(k Kind) string { return filepath.Join(s.Dir, string(k)+".spare") }

// Read looks at the disk each time, so that a hold counts however it got there.
// A file that cannot be read pauses the host: someone wanted it left alone.
func (s *Store) Read(now time.Time) Holds {
	pause, pauseErr := s.read(Pause, now)
	pin, pinErr := s.read(Pin, now)
	switch {
	case pauseErr != nil:
		pause = &api.Hold{Version: format, By: "pullet", Reason: fmt.Sprintf("%v; 'pullet resume' clears it", pauseErr)}
	case pinErr != nil && pause == nil:
		pause = &api.Hold{Version: format, By: "pullet", Reason: fmt.Sprintf("%v; 'pullet unpin' clears it", pinErr)}
	}
	return Holds{pause, pin}
}

func (s *Store) read(k Kind, now time.Time) (*api.Hold, error) {
	s.mu.Lock()
	h, inMemory := s.unsaved[k]
	s.mu.Unlock()
	if !inMemory {
		err := atomicfile.ReadJSON(s.path(k), format, &h)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
	}
	if h == nil || !h.Until.IsZero() && now.After(h.Until) {
		return nil, nil
	}
	return h, nil
}

// Set puts a hold in force, or with nil lifts it.
func (s *Store) Set(k Kind, h *api.Hold) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.set(k, h)
}

func (s *Store) set(k Kind, h *api.Hold) error {
	err := s.save(k, h)
	if err == nil {
		delete(s.unsaved, k)
		return nil
	}
	if !s.Lasting {
		return err
	}
	if s.unsaved == nil {
		s.unsaved = map[Kind]*api.Hold{}
	}
	s.unsaved[k] = h
	return nil
}

// Unsaved reports whether a change of holds would be lost with this process.
func (s *Store) Unsaved() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.unsaved) > 0
}

func (s *Store) save(k Kind, h *api.Hold) error {
	if h == nil {
		return s.remove(k)
	}
	h.Version = format
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return err
	}
	err := atomicfile.WriteJSON(s.path(k), h)
	diskFull := errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
	if !diskFull {
		return err
	}
	if s.saveInSpare(k, h) == nil {
		return nil
	}
	if k != Pause {
		return err
	}
	// An empty file needs no block, and pauses the host as any damaged one does.
	return os.WriteFile(s.path(k), nil, 0o600)
}

func (s *Store) remove(k Kind) error {
	if _, err := os.Lstat(s.path(k)); errors.Is(err, fs.ErrNotExist) {
		return nil // asked first, since a read-only disk refuses even to remove nothing
	}
	if err := os.Remove(s.path(k)); err != nil {
		return err
	}
	s.makeSpare(k) // while the block that was just freed is still there
	return atomicfile.SyncDir(s.Dir)
}

// spareSize is one block, and more than any hold needs.
const spareSize = 4096

// saveInSpare writes over a file that already has its block, and renames that into place.
func (s *Store) saveInSpare(k Kind, h *api.Hold) error {
	data, err := json.Marshal(h)
	if err != nil {
		return err
	}
	f, err := os.OpenFile(s.spare(k), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = f.Write(padded(data))
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := os.Rename(s.spare(k), s.path(k)); err != nil {
		return err
	}
	return atomicfile.SyncDir(s.Dir)
}

func padded(data []byte) []byte {
	return append(data, bytes.Repeat([]byte{' '}, max(0, spareSize-len(data)))...)
}

func (s *Store) makeSpare(k Kind) {
	if info, err := os.Stat(s.spare(k)); err != nil || info.Size() < spareSize {
		_ = os.WriteFile(s.spare(k), padded(nil), 0o600) // Tend tries again
	}
}

// Tend saves what the disk once refused, and sets room aside for the day that it is full.
func (s *Store) Tend() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for k, h := range s.unsaved {
		_ = s.set(k, h) // it stays in memory otherwise
	}
	s.makeSpare(Pause)
	s.makeSpare(Pin)
}
