package history

import (
	"errors"
	"path/filepath"
	"slices"

	"example.com/pullet/internal/release"
	"example.com/pullet/internal/sys/atomicfile"
)

const (
	releasesFile = "releases.json"
	maxReleases  = 100
)

// releases outlives the snapshots, so that a pin can name the very modules that a commit once ran with.
type releases struct {
	Version  int               `json:"version"`
	Releases []release.Release `json:"releases"` // newest first
}

// Releases lists those that the host has taken, newest first.
func (s Store) Releases() []release.Release {
	var known releases
	_ = atomicfile.ReadJSON(filepath.Join(s.Dir, releasesFile), format, &known) // without it, a pin resolves its modules afresh
	return known.Releases
}

// NoteRelease remembers that the host has taken a release.
func (s Store) NoteRelease(r release.Release) error {
	path, id := filepath.Join(s.Dir, releasesFile), r.ID()
	var known releases
	if err := atomicfile.ReadJSON(path, format, &known); errors.Is(err, atomicfile.ErrNewer) {
		return err
	}
	others := slices.DeleteFunc(known.Releases, func(old release.Release) bool { return old.ID() == id })
	all := append([]release.Release{r}, others[:min(len(others), maxReleases-1)]...)
	return atomicfile.WriteJSON(path, releases{Version: format, Releases: all})
}
