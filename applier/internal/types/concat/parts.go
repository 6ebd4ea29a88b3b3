package concat

import (
	"slices"

	"example.com/pullet/applier/internal/resource"
)

// fragmentIndex spares each file a search of all fragments. It holds positions in the catalog's list of them.
type fragmentIndex struct {
	byTarget, byTag map[string][]int
	undecided       []int // their target or tag is Deferred
	size            int   // how many it covers, since a Ruby type may generate more
}

// candidates lists, in catalog order, the fragments that go into the file or may turn out to.
func (f *file) candidates(c resource.Catalog) []*resource.Decl {
	type key struct{}
	index := resource.Shared(c, key{}, func() *fragmentIndex {
		return &fragmentIndex{byTarget: map[string][]int{}, byTag: map[string][]int{}}
	})
	all := c.OfType("Concat_fragment")
	for ; index.size < len(all); index.size++ {
		index.add(index.size, all[index.size])
	}
	positions := slices.Concat(index.byTarget[f.path], index.byTarget[f.d.Title], index.byTag[f.tag], index.undecided)
	slices.Sort(positions)
	var found []*resource.Decl
	for _, i := range slices.Compact(positions) {
		found = append(found, all[i])
	}
	return found
}

func (index *fragmentIndex) add(position int, d *resource.Decl) {
	part := d.Impl.(*fragment)
	if d.Pending("target") || d.Pending("tag") {
		index.undecided = append(index.undecided, position)
		return
	}
	index.byTarget[part.target] = append(index.byTarget[part.target], position)
	if part.tag != "" {
		index.byTag[part.tag] = append(index.byTag[part.tag], position)
	}
}

// Parts lists the fragments that go into the file, or may once their target is resolved.
func (f *file) Parts(c resource.Catalog) []*resource.Decl {
	return slices.DeleteFunc(f.candidates(c), func(d *resource.Decl) bool {
		return !f.takes(d.Impl.(*fragment)) && !d.Pending("target")
	})
}

// fileTags gives the tags by which the catalog's files take fragments.
func fileTags(c resource.Catalog) map[string]bool {
	type key struct{}
	return resource.Shared(c, key{}, func() map[string]bool {
		tags := map[string]bool{}
		for _, d := range c.OfType("Concat_file") {
			if tag := d.Impl.(*file).tag; tag != "" {
				tags[tag] = true
			}
		}
		return tags
	})
}
