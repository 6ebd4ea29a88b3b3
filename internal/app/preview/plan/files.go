package plan

import (
	"crypto/sha256"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"example.com/pullet/applier"
	"example.com/pullet/internal/app/preview/fleet"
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
	read sync.Map // a func() map[string]file by source
}

func newFiles(t *fleet.Tree) *files { return &files{tree: t} }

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
	sources, _ := r.Get("source")
	selection, _ := r.Get("sourceselect")
	var found map[string]file
	for _, source := range pcore.Flatten(pcore.Reveal(sources)) {
		more := f.source(pcore.ToString(source))
		if more == nil {
			continue
		}
		more = maps.Clone(more)
		maps.Copy(more, found) // the earlier source wins
		if found = more; selection != pcore.String("all") {
			break
		}
	}
	maps.DeleteFunc(found, func(name string, _ file) bool { return name != "" && !reaches(r, name) })
	return found
}

// reaches reports whether a resource's recursion takes in a file below its source.
func reaches(r *catalog.Resource, name string) bool {
	recurse, _ := r.Get("recurse")
	limit, _ := r.Get("recurselimit")
	ignore, _ := r.Get("ignore")
	parts := strings.Split(name, "/")
	if depth, ok := pcore.ParseNumber(pcore.ToString(limit)); ok {
		if depth, ok := depth.(pcore.Integer); ok && int(depth) < len(parts) {
			return false
		}
	}
	for _, pattern := range pcore.Flatten(ignore) {
		if slices.ContainsFunc(parts, func(part string) bool { matched, _ := path.Match(pcore.ToString(pattern), part); return matched }) {
			return false
		}
	}
	return recurse != pcore.Undef && pcore.ToString(recurse) != "false"
}

// source gives nil for one that is missing, or that is not in a module.
func (f *files) source(source string) map[string]file {
	if !strings.HasPrefix(source, "puppet:") {
		return nil
	}
	read, _ := f.read.LoadOrStore(source, sync.OnceValue(func() map[string]file {
		root, err := applier.SourcePath(f.tree.Modules, source)
		if err != nil {
			return nil
		}
		info, err := os.Stat(root)
		if err != nil {
			return nil
		} else if !info.IsDir() {
			return map[string]file{"": readFile(root)}
		}
		found := map[string]file{}
		_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				found[name] = readFile(filepath.Join(root, name))
			}
			return nil
		})
		return found
	}))
	return read.(func() map[string]file)()
}

// readFile never follows a link: a branch under review could aim one at a secret of the machine that plans it.
func readFile(path string) file {
	if target, err := os.Readlink(path); err == nil {
		return file{text: "a link to " + target + "\n"}
	}
	opened, err := os.Open(path)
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
