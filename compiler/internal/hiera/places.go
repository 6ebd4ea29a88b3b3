package hiera

import (
	"path/filepath"

	"example.com/pullet/internal/diag"
)

// Place is a path of a hierarchy as it is written, interpolations and all.
type Place struct {
	Path    string
	Datadir string
	At      diag.Pos
}

// Places lists the paths in the hiera.yaml of an environment. A file that cannot be read has none: each compile says why.
func Places(dir string) (places []Place) {
	c, err := cached(&Cache{}, "config", filepath.Join(dir, "hiera.yaml"), parseConfig)
	if err != nil || c == nil {
		return nil
	}
	for _, level := range c.hierarchy {
		if level.form != "path" && level.form != "glob" {
			continue
		}
		datadir := joinPath(c.dir, text(level.datadir))
		for _, place := range level.places {
			places = append(places, Place{joinPath(datadir, text(place)+level.extension), datadir, place.At})
		}
	}
	return places
}
