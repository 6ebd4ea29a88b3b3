package packages

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/internal/sys/aptstate"
	"example.com/pullet/internal/sys/atomicfile"
)

// The latest versions are kept in the state directory, for as long as none of apt's files changes.
const (
	candidatesName    = "candidates.json"
	candidatesVersion = 1
)

// keptCandidates is the content of that file.
type keptCandidates struct {
	Version  int               `json:"version"`
	Asked    time.Time         `json:"asked"`
	Inputs   string            `json:"inputs"` // a stamp of apt's files
	Names    []string          `json:"names"`
	Versions map[string]string `json:"versions"`
}

// keptOrFresh gives the version that apt would install of each package.
func (a apt) keptOrFresh(ctx context.Context, names []string) (map[string]string, error) {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	inputs := aptstate.Stamp("/", host.Which("apt-cache"), os.Environ())
	if inputs == "" || a.host.StateDir == "" {
		return a.candidates(ctx, names)
	}
	path := filepath.Join(a.host.StateDir, candidatesName)
	var kept keptCandidates
	if atomicfile.ReadJSON(path, candidatesVersion, &kept) == nil && kept.answers(inputs, names, time.Now()) {
		return kept.Versions, nil
	}
	versions, err := a.candidates(ctx, names)
	worthKeeping := err == nil && !slices.ContainsFunc(names, a.host.Mask.In) && aptstate.Predictable("/")
	if worthKeeping && os.MkdirAll(a.host.StateDir, 0o700) == nil {
		_ = atomicfile.WriteJSON(path, keptCandidates{candidatesVersion, time.Now(), inputs, names, versions}) // else apt is asked again
	}
	return versions, err
}

func (k keptCandidates) answers(inputs string, names []string, now time.Time) bool {
	return k.Inputs == inputs && slices.Equal(k.Names, names) && aptstate.Fresh(k.Asked, now)
}
