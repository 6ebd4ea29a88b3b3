package applier

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/puppet/catalog"
)

// SourcePath gives the file or folder in a module that a puppet: URL stands for.
func SourcePath(modules []Module, source string) (string, error) {
	return newTransaction(&catalog.Catalog{}, Options{Modules: modules}).host.SourcePath(source)
}

// SourceFile is a file of the repo that a resource puts on a host.
type SourceFile struct {
	Path   string
	Follow bool // if it is a link, what it points to is copied
}

// SourceFiles asks a resource which files it takes from puppet: sources, by their path below it, with "" for the
// resource itself. A recursive copy leaves out what one of the others declares. A link to a folder is followed
// only if mayFollow accepts the link's path. Of the options, Modules and Mounts count.
func SourceFiles(options Options, r *catalog.Resource, others []*catalog.Resource, mayFollow func(link string) bool) (map[string]SourceFile, error) {
	resources := []*catalog.Resource{r}
	for _, other := range others {
		if other.Type == r.Type && other.Ref != r.Ref {
			resources = append(resources, other)
		}
	}
	t := declareLeniently(&catalog.Catalog{Resources: resources}, options)
	n := t.nodes[0]
	copier, ok := n.Impl.(resource.Copier)
	if !ok {
		return t.firstSource(n.Strings("source"))
	}
	copies, err := copier.Copies(&t.host, view{t}, mayFollow)
	files := make(map[string]SourceFile, len(copies))
	for name, copied := range copies {
		files[name] = SourceFile(copied)
	}
	return files, err
}

// firstSource gives all that is in the first of the sources that the repo has.
func (t *Transaction) firstSource(sources []string) (map[string]SourceFile, error) {
	for _, source := range sources {
		if !strings.HasPrefix(source, "puppet:") {
			continue
		}
		root, err := t.host.SourcePath(source)
		if err != nil {
			continue
		}
		if _, err := os.Lstat(root); err != nil {
			continue
		}
		files := map[string]SourceFile{}
		err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				below := strings.TrimPrefix(strings.TrimPrefix(path, root), "/")
				files[below] = SourceFile{Path: path, Follow: true}
			}
			return err
		})
		return files, err
	}
	return nil, nil
}
