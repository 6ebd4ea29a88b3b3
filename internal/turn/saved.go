package turn

import (
	"errors"
	"io/fs"
	"path/filepath"

	"example.com/pullet/internal/sys/atomicfile"
)

// Saved is what a host keeps of the policy for the sake of its turns. They must hold with no mesh,
// with git down, and whichever release or branch is applied. A host that has never seen a turn has no such file.
type Saved struct {
	Valid   string `json:"valid"`             // the last valid text, if it had turns
	Refused string `json:"refused,omitempty"` // a newer text that has turns, and is not valid
}

const (
	savedFile   = "turn-policy.json"
	savedFormat = 1
)

// ReadSaved gives an empty one where there is no file.
func ReadSaved(stateDir string) (s Saved, err error) {
	err = atomicfile.ReadJSON(filepath.Join(stateDir, savedFile), savedFormat, &s)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return s, err
}

// Write replaces the file.
func (s Saved) Write(stateDir string) error {
	return atomicfile.WriteJSON(filepath.Join(stateDir, savedFile), struct {
		Version int `json:"version"`
		Saved
	}{savedFormat, s})
}
