package file

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"example.com/pullet/applier/internal/fileset"
	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/puppet/catalog"
)

// children gives, by relative path, the attributes that set each file under a directory apart from it.
type children map[string][]catalog.Param

// Expand makes a resource of each file under a directory, and of each under its source or its
// target. They inherit its attributes. A file that is declared is left out, with all below it.
func (f *file) Expand(_ context.Context, h *host.Host, r resource.Run) ([]*catalog.Resource, error) {
	f.findBucket(r) // again, as the file may be generated, or have been Deferred
	if !f.recurse || f.d.Pending("") {
		return nil, nil
	}
	walk := f.walk(h, r)
	found := children{}
	if f.d.String("recurse") != "remote" {
		entries, err := walk.List(f.path)
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			found[e.Path] = nil
		}
	}
	if err := errors.Join(f.addLinks(walk, found), f.addCopies(h, walk, found)); err != nil {
		return nil, err
	}
	inherited := slices.DeleteFunc(slices.Clone(f.d.Params), func(p catalog.Param) bool {
		return slices.Contains([]string{"path", "name", "ensure", "recurse", "recurselimit", "max_files", "target", "alias", "source"}, p.Name)
	})
	inherited = slices.Clip(inherited)
	purge := f.d.Bool("purge", false)
	made := make([]*catalog.Resource, 0, len(found))
	for _, relative := range slices.Sorted(maps.Keys(found)) {
		own := found[relative]
		if purge && (own == nil || own[0].Name != "source") {
			own = []catalog.Param{resource.Attr("ensure", absent)}
		}
		made = append(made, resource.Declare("File", filepath.Join(f.path, relative), append(inherited, own...)...))
	}
	return made, nil
}

// reach is how far the declaration lets a recursion go.
func (f *file) reach() fileset.Walk {
	return fileset.Walk{Depth: f.d.Int("recurselimit", -1), MaxFiles: f.d.Int("max_files", 0), Follow: f.follow, Ignore: f.d.Strings("ignore")}
}

// walk is reach, less what the catalog declares by itself.
func (f *file) walk(h *host.Host, c resource.Catalog) fileset.Walk {
	walk := f.reach()
	walk.Log = h.Log
	walk.Prune = func(relative string) bool { return c.Find("File", filepath.Join(f.path, relative)) != nil }
	return walk
}

// addLinks mirrors the target's tree as directories of links.
func (f *file) addLinks(walk fileset.Walk, found children) error {
	if f.target == "" {
		return nil
	}
	if is, err := stat(f.target, f.follow); is.kind == absent {
		return err
	}
	f.ensure = directory
	entries, err := walk.List(f.target)
	for _, e := range entries {
		if e.Dir {
			found[e.Path] = []catalog.Param{resource.Attr("ensure", directory)}
		} else {
			found[e.Path] = []catalog.Param{resource.Attr("ensure", link), resource.Attr("target", filepath.Join(f.target, e.Path))}
		}
	}
	return err
}

// addCopies gives each file under the sources its own source, unless it is a link already.
func (f *file) addCopies(h *host.Host, walk fileset.Walk, found children) error {
	copies, err := f.listSources(h, walk, f.sources)
	for relative, from := range copies {
		if found[relative] == nil {
			found[relative] = []catalog.Param{resource.Attr("source", from.source+"/"+relative)}
		}
	}
	return err
}

// sourced is something that lies under a source.
type sourced struct {
	source string
	root   string // the folder behind it
	dir    bool
}

// listSources takes files from the first source that exists or, with sourceselect => all, each from the first that has it.
func (f *file) listSources(h *host.Host, walk fileset.Walk, sources []string) (map[string]sourced, error) {
	found := map[string]sourced{}
	for _, source := range sources {
		if host.IsHTTP(source) {
			return nil, errors.New("Cannot recurse through an HTTP source")
		}
		roots, err := h.SourcePaths(source)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		is, err := stat(roots[0], f.follow)
		if is.kind == absent && err == nil {
			continue
		}
		if is.kind != directory || h.ServesNothing(source) {
			return found, err
		}
		for _, root := range roots {
			entries, err := walk.List(root)
			if err != nil {
				return nil, err
			}
			for _, e := range entries {
				if _, taken := found[e.Path]; !taken {
					found[e.Path] = sourced{source, root, e.Dir}
				}
			}
		}
		if f.d.String("sourceselect") != "all" {
			break
		}
	}
	return found, nil
}
