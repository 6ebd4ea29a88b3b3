package turns

import (
	"errors"
	"io/fs"
	"path/filepath"
	"time"

	"example.com/pullet/internal/sys/atomicfile"
	"example.com/pullet/internal/turn"
)

// Book is a host's own memory of its turns, in turns.json. Whoever reads it to change it holds the run lock.
type Book struct {
	Version int `json:"version"`
	// Held is written before Vault is, so that no kill can leave a place that its host does not know of. It is by lock.
	Held map[string]Place `json:"held"`
	Note
}

// Place is what is needed to give one back, even after the policy has dropped its turn.
type Place struct {
	Turn     string `json:"turn"`
	Resource string `json:"resource"`
	Health   string `json:"health"`
	// Entered lists the resources that were let in. With none, Vault has not confirmed the place.
	Entered []string `json:"entered,omitempty"`
}

// Note is what a host tells its peers. Any change to it is their cue to look at the lock.
type Note struct {
	Waiting map[string]turn.Claim `json:"waiting"` // by turn
	Freed   time.Time             `json:"freed,omitzero"`
}

const bookFormat = 1

func bookPath(stateDir string) string { return filepath.Join(stateDir, "turns.json") }

// ReadBook gives an empty one for a host that has never needed a turn.
func ReadBook(stateDir string) (Book, error) {
	b := Book{Version: bookFormat}
	err := atomicfile.ReadJSON(bookPath(stateDir), bookFormat, &b)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	if b.Held == nil {
		b.Held = map[string]Place{}
	}
	if b.Waiting == nil {
		b.Waiting = map[string]turn.Claim{}
	}
	return b, err
}

// Idle reports whether the host neither holds a place nor waits for one.
func (b Book) Idle() bool { return len(b.Held)+len(b.Waiting) == 0 }

func (b Book) save(stateDir string) error { return atomicfile.WriteJSON(bookPath(stateDir), b) }
