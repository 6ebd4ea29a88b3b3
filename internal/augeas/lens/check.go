package lens

import (
	"errors"
	"fmt"
	"strings"

	"example.com/pullet/internal/augeas/regular"
)

// Check looks for a text that the lens could read in two ways, or nodes that it could divide in two ways.
// Of a recursive lens it checks the regular parts, since no program can tell for the whole.
func (l *Lens) Check() error {
	err := l.checkAll(map[*Lens]bool{})
	if full := l.pool.Err(); full != nil {
		return full
	}
	return err
}

func (l *Lens) checkAll(seen map[*Lens]bool) error {
	if seen[l] {
		return nil
	}
	seen[l] = true
	parts := l.parts
	if l.kind == square {
		parts = l.parts[0].parts // its ends tell apart what a plain concatenation could not
	}
	for _, part := range parts {
		if err := part.checkAll(seen); err != nil {
			return err
		}
	}
	if l.recursive {
		return nil
	}
	switch l.kind {
	case union:
		return l.checkUnion()
	case maybe:
		return l.parts[0].checkOptional()
	case concat, star:
		if err := l.checkDivision(TextSide); err != nil {
			return err
		}
		return l.checkDivision(NodesSide)
	}
	return nil
}

func (l *Lens) checkUnion() error {
	earlier := l.parts[0].Type(TextSide)
	for _, part := range l.parts[1:] {
		if example, found := regular.Overlap(earlier, part.Type(TextSide)); found {
			return fmt.Errorf("two branches of a union both match %q", example)
		}
		earlier = earlier.Or(part.Type(TextSide))
	}
	return nil
}

func (l *Lens) checkOptional() error {
	switch {
	case l.Type(TextSide).Nullable():
		return errors.New("an optional lens matches the empty text")
	case l.Type(NodesSide).Nullable() && !l.values:
		return errors.New("an optional lens leaves no trace in the tree")
	}
	return nil
}

func (l *Lens) checkDivision(side Side) error {
	for i, part := range l.parts {
		rest := l.Type(side) // what follows one turn of a repetition is the repetition
		if l.kind == concat {
			rest = l.tails(side)[i+1]
		}
		example, found := regular.Ambiguity(part.Type(side), rest)
		switch {
		case found && side == TextSide:
			return fmt.Errorf("the text %q can be divided in two ways", example)
		case found:
			return fmt.Errorf("the labels and values %q can be divided in two ways", strings.Split(example, separator))
		}
	}
	return nil
}
