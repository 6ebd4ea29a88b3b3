package plan

import (
	"crypto/sha256"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"example.com/pullet/applier"
	"example.com/pullet/internal/app/preview/fleet"
	"example.com/pullet/internal/app/run"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

const largestDiffed = 1 << 20

// file is one file's content.
type file struct {
	text  string // if it is large, a hash
	large bool
}

// files reads what one tree's puppet:/// sources stand for, once for all hosts.
type files struct {
	tree *fleet.Tree
	host string   // whose mounts apply, where those differ by host
	read sync.Map // a func() map[string]file for each way of declaring a source
	// roots are the tree's folders, with their links resolved.
	roots func() []string
}

func newFiles(t *fleet.Tree) *files {
	return &files{tree: t, roots: sync.OnceValue(func() (roots []string) {
		for _, m := range append([]applier.Module{{Dir: t.Dir}}, t.Modules...) {
			if root, err := filepath.EvalSymlinks(m.Dir); err == nil {
				roots = append(roots, root)
			}
		}
		return roots
	})}
}

// forHost gives f itself, unless a mount point has a folder for each host.
func (f *files) forHost(name string) *files {
	for _, folder := range f.tree.Config.Mounts {
		if strings.Contains(folder, "%") {
			return &files{tree: f.tree, host: name, roots: f.roots}
		}
	}
	return f
}

// portable takes the tree's own folder out of a text.
func (f *files) portable(text string) string { return strings.ReplaceAll(text, f.tree.Dir+"/", "./") }

// of gives the files of a resource by their paths below it, with "" for the resource itself. The caller must not change them.
func (f *files) of(r *catalog.Resource) map[string]file {
	if content, ok := r.Get("content"); ok {
		if text, ok := content.(pcore.String); ok {
			if len(text) >= largestDiffed {
				return map[string]file{"": newFile(strings.NewReader(string(text)))}
			}
			return map[string]file{"": {text: f.portable(string(text))}}
		}
		return nil
	}
	if _, ok := r.Get("source"); !ok {
		return nil
	}
	read, _ := f.read.LoadOrStore(declarationKey(r), sync.OnceValue(func() map[string]file { return f.copied(r, nil) }))
	return read.(func() map[string]file)()
}

// declarationKey is the same for resources that differ only in their title and their order.
func declarationKey(r *catalog.Resource) string {
	key := []byte(r.Type)
	for _, p := range r.Params {
		if p.Name != "path" && !slices.Contains(catalog.Metaparameters, p.Name) {
			key = append(append(key, " "+p.Name+"="...), pcore.JSON(pcore.Reveal(p.Value))...)
		}
	}
	return string(key)
}

// copied reads the files that a resource's type says that it copies, beside the others of its catalog.
func (f *files) copied(r *catalog.Resource, others []*catalog.Resource) map[string]file {
	options := applier.Options{Modules: f.tree.Modules, Mounts: run.Mounts(f.tree.Config, f.tree.Dir, f.host)}
	sources, err := applier.SourceFiles(options, r, others, f.inside)
	if err != nil {
		return map[string]file{"": {text: "a source that cannot be listed: " + f.portable(err.Error()) + "\n"}}
	}
	found := make(map[string]file, len(sources))
	for name, source := range sources {
		found[name] = f.readFile(source)
	}
	return found
}

// inside reports whether a path leads to something of the tree's own.
// A branch under review could aim a link at a secret of the machine that plans it.
func (f *files) inside(path string) bool {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return false
	}
	return slices.ContainsFunc(f.roots(), func(root string) bool {
		below, ok := strings.CutPrefix(resolved+"/", root+"/")
		return ok && !strings.Contains("/"+below, "/.git/") // a checkout's config may hold a token
	})
}

func (f *files) readFile(source applier.SourceFile) file {
	inside := f.inside(source.Path)
	target, err := os.Readlink(source.Path)
	isLink := err == nil
	switch {
	case isLink && (!source.Follow || !inside):
		return file{text: "a link to " + target + "\n"}
	case !inside:
		return file{text: "a file outside the repo\n"}
	}
	opened, err := os.Open(source.Path)
	if err != nil {
		return file{text: "a file that cannot be read\n"}
	}
	defer opened.Close()
	return newFile(opened)
}

func newFile(r io.Reader) file {
	var text strings.Builder
	if n, _ := io.CopyN(&text, r, largestDiffed); n < largestDiffed {
		return file{text: text.String()}
	}
	sum := sha256.New()
	_, _ = io.Copy(sum, io.MultiReader(strings.NewReader(text.String()), r)) // what cannot be read shows as a change
	return file{text: string(sum.Sum(nil)), large: true}
}
