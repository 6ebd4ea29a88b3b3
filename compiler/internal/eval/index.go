package eval

import (
	"slices"
	"strings"

	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// collectable lets the collectors of one type skip what they have seen and what cannot match,
// so that a collector in each of a thousand defined resources costs no more than its results.
//
// Every list here only grows. A resource is appended again when it changes, and a
// stale entry does no harm, since the query has the last word.
type collectable struct {
	changes []*resource
	indexes map[string]*index // by attribute
}

// index files the changes under the values of one attribute, in lower case.
type index struct {
	filed int
	lists map[string][]*resource
}

// cursor is how far a collector has read one list: of a value, or with no attribute, of all changes.
type cursor struct {
	attribute, value string
	read             int
}

// touch tells the collectors that r is new or has changed.
func (c *Compile) touch(r *resource) {
	if r.kind == nil || r.kind.collecting == nil || r == c.mainStage {
		return
	}
	r.kind.collecting.changes = append(r.kind.collecting.changes, r)
}

func (c *Compile) collectable(k *kind) *collectable {
	if k.collecting == nil {
		k.collecting = &collectable{indexes: map[string]*index{}}
		for _, r := range c.resources {
			if r.kind == k {
				c.touch(r)
			}
		}
	}
	return k.collecting
}

func (all *collectable) list(at cursor) []*resource {
	if at.attribute == "" {
		return all.changes
	}
	x := all.indexes[at.attribute]
	if x == nil {
		x = &index{lists: map[string][]*resource{}}
		all.indexes[at.attribute] = x
	}
	for ; x.filed < len(all.changes); x.filed++ {
		x.file(all.changes[x.filed], at.attribute)
	}
	return x.lists[at.value]
}

func (x *index) file(r *resource, attribute string) {
	add := func(value string) bool {
		x.lists[value] = append(x.lists[value], r)
		return true
	}
	if attribute == "tag" {
		r.eachTag(add)
		return
	}
	for _, v := range asArray(r.queried(attribute)) {
		if text, ok := v.(pcore.String); ok {
			add(strings.ToLower(string(text)))
		}
	}
}

// plan picks lists that between them hold every match of a query, and says how long they are now.
func (all *collectable) plan(where *catalog.Condition) (cursors []cursor, length int) {
	switch {
	case where == nil || where.Op == catalog.NotEqual:
	case where.Op == catalog.And || where.Op == catalog.Or:
		left, leftLength := all.plan(where.Left)
		right, rightLength := all.plan(where.Right)
		if where.Op == catalog.Or {
			return append(left, right...), leftLength + rightLength
		}
		if leftLength <= rightLength {
			return left, leftLength
		}
		return right, rightLength
	case where.Attribute == "tag" || where.Attribute != "" && is[pcore.String](where.Value):
		for _, value := range wantedTags(where.Value) {
			at := cursor{attribute: where.Attribute, value: value}
			cursors, length = append(cursors, at), length+len(all.list(at))
		}
		return cursors, length
	}
	return []cursor{{}}, len(all.changes) + 1
}

// candidates gives the resources that may have come to match since k last ran, in the order of their declaration.
func (k *collector) candidates(c *Compile) []*resource {
	all := c.collectable(k.kind)
	if k.cursors == nil {
		k.cursors, _ = all.plan(k.where)
	}
	var unread []*resource
	for i, at := range k.cursors {
		list := all.list(at)
		unread, k.cursors[i].read = append(unread, list[at.read:]...), len(list)
	}
	slices.SortFunc(unread, func(a, b *resource) int { return a.order - b.order })
	return slices.Compact(unread)
}
