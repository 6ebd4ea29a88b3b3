package hiera

import (
	"path/filepath"
	"strings"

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
		datadir := joinPath(c.dir, text(level.datadir))
		if level.form == "mapped_paths" {
			list, item, path := level.places[0], level.places[1], level.places[2]
			written := strings.ReplaceAll(text(path), "%{"+text(item)+"}", "%{"+text(list)+"}")
			places = append(places, Place{joinPath(datadir, written), datadir, path.At})
		}
		if level.form != "path" && level.form != "glob" {
			continue
		}
		for _, place := range level.places {
			places = append(places, Place{joinPath(datadir, text(place)+level.extension), datadir, place.At})
		}
	}
	return places
}
