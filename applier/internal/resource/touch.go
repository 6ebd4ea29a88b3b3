package resource

import "example.com/pullet/applier/internal/host"

// Toucher says which parts of a host a resource stands for. Previews ask, and so does a daemon that
// watches for drift. A resource that is only an Editor is taken to touch the files that it edits.
type Toucher interface {
	Touches(s Survey) []Touch
}

// Survey is what a Toucher can go by.
type Survey struct {
	Catalog
	// Host is nil if the catalog is another host's. The answer then gives the usual places.
	Host *host.Host
}

// Touch is a path or a systemd unit.
type Touch struct {
	Path, Unit string
	// Below is set for a folder whose content counts too. It reports whether a relative path does.
	Below func(relative string) bool
	// Passive says that a change there is no drift: the resource acts once, or only clears things away.
	Passive bool
}

// Paths makes a Touch of each path that is not empty.
func Paths(paths ...string) []Touch {
	touches := make([]Touch, 0, len(paths))
	for _, path := range paths {
		if path != "" {
			touches = append(touches, Touch{Path: path})
		}
	}
	return touches
}

// PassivePaths is Paths for places where a change is no drift.
func PassivePaths(paths ...string) []Touch {
	touches := Paths(paths...)
	for i := range touches {
		touches[i].Passive = true
	}
	return touches
}

// Everything is the Below of a folder all of whose content counts.
func Everything(string) bool { return true }

// Copier says which files of the repo a resource copies, where that is more than its first source that exists.
type Copier interface {
	// Copies gives them by their path below the resource, with "" for the resource itself.
	// It follows a link only if mayFollow accepts that link's path.
	Copies(h *host.Host, c Catalog, mayFollow func(link string) bool) (map[string]Copy, error)
}

// Copy is a file of the repo that is put on a host.
type Copy struct {
	Path   string
	Follow bool // if it is a link, what it points to is copied
}
