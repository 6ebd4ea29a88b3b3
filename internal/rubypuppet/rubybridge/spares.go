package rubybridge

import (
	"slices"

	"example.com/pullet/internal/puppet/pcore"
)

// Spares holds the last few large copies that Ruby code has left as they were. A template that
// is rendered for each of a thousand users would otherwise copy the hash of them all each time.
type Spares struct{ copies []*Copy }

// Put offers a copy that is the same as its Original.
func (s *Spares) Put(c *Copy) {
	const large, most = 100, 8
	size := len(c.parts)
	switch original := c.Original.(type) {
	case pcore.Array:
		size += len(original)
	case *pcore.Hash:
		if original.Lazy() {
			return
		}
		size += original.Len()
	}
	if size < large || slices.Contains(s.copies, c) {
		return
	}
	if len(s.copies) == most {
		s.copies = slices.Delete(s.copies, 0, 1)
	}
	s.copies = append(s.copies, c)
}

// Take removes and gives the copy of that very value, or nil.
func (s *Spares) Take(original pcore.Value) *Copy {
	wanted, identified := IdentityOf(original)
	for i, c := range s.copies {
		if id, _ := IdentityOf(c.Original); identified && id == wanted {
			s.copies = slices.Delete(s.copies, i, i+1)
			return c
		}
	}
	return nil
}
