package augeas

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"example.com/pullet/internal/augeas/tree"
)

// transform is a child of /augeas/load: a lens, and globs for the files that it reads.
type transform struct {
	node             *tree.Node
	lens             string
	include, exclude []string
}

// AddTransform has Load read the files that match include, and not exclude, with a lens.
func (s *Session) AddTransform(name, lensName string, include, exclude []string) {
	node := s.meta.Make("load", name)
	node.Make("lens").SetText(lensName)
	for _, glob := range include {
		node.Add("incl").SetText(glob)
	}
	for _, glob := range exclude {
		node.Add("excl").SetText(glob)
	}
}

func (s *Session) transforms() []transform {
	var all []transform
	for _, node := range s.meta.Make("load").Children {
		t := transform{node: node, lens: node.Child("lens").Text()}
		for _, child := range node.Children {
			glob := strings.ReplaceAll(child.Text(), "[!", "[^") // as package path spells it
			switch {
			case glob == "":
			case child.Label == "incl":
				t.include = append(t.include, rooted(glob))
			case child.Label == "excl":
				t.exclude = append(t.exclude, glob)
			}
		}
		all = append(all, t)
	}
	return all
}

func rooted(name string) string {
	if strings.HasPrefix(name, "/") {
		return path.Clean(name)
	}
	return path.Clean("/" + name)
}

func matches(glob, name string) bool {
	matched, _ := path.Match(glob, name) // a malformed glob matches nothing
	return matched
}

func (t transform) covers(file string) bool {
	included := slices.ContainsFunc(t.include, func(glob string) bool { return matches(glob, file) })
	return included && !t.excludes(file)
}

// excludes takes a glob with no slash to be for the file's own name.
func (t transform) excludes(file string) bool {
	return slices.ContainsFunc(t.exclude, func(glob string) bool {
		if strings.Contains(glob, "/") {
			return matches(path.Clean(glob), file)
		}
		return matches(glob, path.Base(file))
	})
}

// Narrow drops the transforms that are not for a file, or for one that the path leads into.
// It names a lens that is left. If none would be, it drops nothing and gives "".
func (s *Session) Narrow(to string) (lensName string) {
	steps := segments(to)
	leadsInto := func(glob string) bool {
		depth := strings.Count(glob, "/")
		return depth <= len(steps) && matches(glob, "/"+strings.Join(steps[:depth], "/"))
	}
	var kept []*tree.Node
	for _, t := range s.transforms() {
		if slices.ContainsFunc(t.include, leadsInto) {
			kept, lensName = append(kept, t.node), t.lens
		}
	}
	if len(kept) > 0 {
		s.meta.Make("load").Adopt(kept)
	}
	return lensName
}

// expand lists what a glob matches under the root. As in a shell, a wildcard matches no leading dot.
func (s *Session) expand(glob string) []string {
	if !strings.ContainsAny(glob, `*?[\`) {
		return []string{glob}
	}
	found, _ := fs.Glob(os.DirFS(s.options.Root), glob[1:]) // a malformed glob matches nothing
	globSteps := segments(glob)
	var names []string
	for _, name := range found {
		hidden := false
		for i, step := range segments(name) {
			hidden = hidden || step[0] == '.' && globSteps[i][0] != '.'
		}
		if !hidden {
			names = append(names, "/"+name)
		}
	}
	return names
}

// HasTransforms reports whether Load would look for any file.
func (s *Session) HasTransforms() bool { return len(s.meta.Make("load").Children) > 0 }
