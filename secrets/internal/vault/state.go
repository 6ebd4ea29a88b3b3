package vault

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/sys/atomicfile"
)

const format = 1

// state is the one file of pullet's that holds secrets.
type state struct {
	Version  int                 `json:"version"`
	Salt     string              `json:"salt"`
	Accounts map[string]*account `json:"accounts"`

	unsaved bool
}

// account is what one log-in has been given.
type account struct {
	Login Login  `json:"login"`
	Token string `json:"token,omitempty"`
	term
	Leases map[string]*lease `json:"leases,omitempty"`

	Unwrapped string    `json:"unwrapped,omitempty"` // the fingerprint of the wrapping token that gave SecretID
	SecretID  string    `json:"secret_id,omitempty"`
	Refused   string    `json:"refused,omitempty"` // the fingerprint of a secret id
	RefusedAt time.Time `json:"refused_at,omitzero"`
}

func (k *Keeper) load() error {
	if k.state != nil {
		return nil
	}
	var s state
	if path := k.options.File; path != "" {
		switch err := atomicfile.ReadJSON(path, format, &s); {
		case errors.Is(err, atomicfile.ErrNewer):
			return err
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			k.options.Log.Printf(diag.Warning, "Setting %s aside, as it cannot be read; dynamic secrets will be replaced", path)
			_ = os.Rename(path, path+".damaged") // if it stays, the next save replaces it
			s = state{}
		}
	}
	if s.Accounts == nil {
		s = state{Version: format, Salt: rand.Text(), Accounts: map[string]*account{}}
	}
	k.state = &s
	return nil
}

// save keeps the state. If the disk refuses, it lives on in memory.
func (k *Keeper) save() {
	path := k.options.File
	if path == "" {
		return
	}
	err := os.MkdirAll(filepath.Dir(path), 0o700)
	if err == nil {
		err = atomicfile.WriteJSON(path, k.state)
	}
	if err != nil && !k.state.unsaved {
		k.options.Log.Printf(diag.Warning, "Vault's token and leases cannot be saved: %v", err)
	}
	k.state.unsaved = err != nil
}
