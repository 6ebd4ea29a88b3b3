package history

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"example.com/pullet/internal/app/api"
	"example.com/pullet/internal/sys/atomicfile"
)

const (
	changesFile = "changes.json"
	maxChanges  = 20_000
)

// changes outlives the reports, so that `why` can answer for a file that was written a year ago.
type changes struct {
	Version   int                       `json:"version"`
	Resources map[string]api.LastChange `json:"resources"`
}

func (s Store) noteChanges(resources []string, change api.LastChange) error {
	var c changes
	if err := atomicfile.ReadJSON(filepath.Join(s.Dir, changesFile), format, &c); errors.Is(err, atomicfile.ErrNewer) {
		return err
	} else if err != nil || c.Resources == nil {
		c = changes{Version: format, Resources: map[string]api.LastChange{}}
	}
	for _, resource := range resources {
		c.Resources[resource] = change
	}
	if excess := len(c.Resources) - maxChanges; excess > 0 {
		oldest := slices.SortedFunc(maps.Keys(c.Resources), func(x, y string) int { return cmp.Compare(c.Resources[x].Run, c.Resources[y].Run) })
		for _, resource := range oldest[:excess] {
			delete(c.Resources, resource)
		}
	}
	return atomicfile.WriteJSON(filepath.Join(s.Dir, changesFile), c)
}

// LastChanges gives the run that last changed each resource.
func (s Store) LastChanges() (map[string]api.LastChange, error) {
	var c changes
	if err := atomicfile.ReadJSON(filepath.Join(s.Dir, changesFile), format, &c); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return c.Resources, nil
}
