package file

import (
	"path/filepath"
	"strings"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/resource"
)

// Touches gives the path and, for a recursive file, what the recursion reaches.
func (f *file) Touches(resource.Survey) []resource.Touch {
	touch := resource.Touch{Path: f.path}
	if f.recurse {
		touch.Below = f.reach().Reaches
	}
	return []resource.Touch{touch}
}

// Copies lists what Plan and Expand would take from the repo. Other sources are the host's to find.
func (f *file) Copies(h *host.Host, c resource.Catalog, mayFollow func(string) bool) (map[string]resource.Copy, error) {
	if f.ensure == absent {
		return nil, nil
	}
	var inRepo []string
	for _, source := range f.sources {
		if _, err := h.SourcePath(source); err == nil && strings.HasPrefix(source, "puppet:") {
			inRepo = append(inRepo, source)
		}
	}
	walk := f.walk(h, c)
	walk.MayFollow = mayFollow
	walk.MaxFiles = -1

	copies := map[string]resource.Copy{}
	for _, source := range inRepo {
		root, _ := h.SourcePath(source)
		is, _ := stat(root, f.follow && mayFollow(root))
		if is.kind == absent {
			continue
		}
		if is.kind != directory {
			copies[""] = resource.Copy{Path: root, Follow: f.follow}
			return copies, nil
		}
		break
	}
	if !f.recurse {
		return copies, nil
	}
	found, err := f.listSources(h, walk, inRepo)
	for relative, from := range found {
		if !from.dir {
			copies[relative] = resource.Copy{Path: filepath.Join(from.root, relative), Follow: f.follow}
		}
	}
	return copies, err
}
