package rbregexp

import (
	"strconv"
	"strings"
	"unicode"
)

// An emitter writes a tree in regexp2's syntax. It spells out every class and case variant, so that none of
// .NET's own ideas about them apply.
type emitter struct {
	strings.Builder
	tree  *tree
	limit rune
	depth int
}

func (t *tree) emit(ascii bool) string {
	e := &emitter{tree: t, limit: unicode.MaxRune}
	if ascii {
		e.limit = unicode.MaxASCII
	}
	e.node(t.root)
	return e.String()
}

func (e *emitter) group(open string, n *node) {
	e.WriteString(open)
	e.node(n)
	e.WriteByte(')')
}

func (e *emitter) node(n *node) {
	switch n.op {
	case opChar:
		if n.fold && unicode.SimpleFold(n.char) != n.char {
			e.class(folded(spans{{n.char, n.char}}.set())(unicode.MaxRune).tidy(e.limit))
		} else {
			e.char(n.char)
		}
	case opSet:
		e.class(n.set(e.limit))
	case opRaw:
		e.WriteString(n.text)
	case opSeq, opAlt:
		for i, sub := range n.subs {
			if i > 0 && n.op == opAlt {
				e.WriteByte('|')
			}
			e.node(sub)
		}
	case opCapture:
		if n.number == 0 {
			e.group("(?:", n.subs[0])
		} else {
			e.group("(?<"+strconv.Itoa(n.number)+">", n.subs[0])
		}
	case opWrap:
		e.group(n.text, n.subs[0])
	case opRepeat:
		e.group("(?:", n.subs[0])
		e.WriteString("{" + strconv.Itoa(n.min) + ",")
		if n.max >= 0 {
			e.WriteString(strconv.Itoa(n.max))
		}
		e.WriteString("}" + n.text)
	case opBackref:
		e.backref(n)
	case opCall:
		e.depth++
		if e.depth <= e.tree.depth {
			e.group("(?:", e.tree.callee(n))
		} else {
			// Here anything matches, and sets a group. A result that needs none of this is exact; Find refuses the rest.
			e.WriteString("(?<" + strconv.Itoa(len(e.tree.groups)+2) + ">(?s:.*?))")
		}
		e.depth--
	case opIf:
		e.group("(?("+strconv.Itoa(n.targets[0])+")(?:", n.subs[0])
		e.group("|(?:", n.subs[1])
		e.WriteByte(')')
	case opKeep:
		e.WriteString("(?<" + strconv.Itoa(len(e.tree.groups)+1) + ">)")
	}
}

// backref tries the groups that share a name from last to first.
func (e *emitter) backref(n *node) {
	e.WriteString("(?")
	if n.fold {
		e.WriteByte('i')
	}
	separator := ":"
	for i := len(n.targets) - 1; i >= 0; i-- {
		e.WriteString(separator + `\k<` + strconv.Itoa(n.targets[i]) + ">")
		separator = "|"
	}
	e.WriteByte(')')
}

func (e *emitter) class(s spans) {
	if len(s) == 0 {
		// regexp2 has no empty class. This is rawByte+0, which decoding never gives.
		e.WriteString(`\x{10FF00}`)
		return
	}
	e.WriteByte('[')
	for _, r := range s {
		e.char(r.lo)
		if r.hi > r.lo {
			e.WriteByte('-')
			e.char(r.hi)
		}
	}
	e.WriteByte(']')
}

func (e *emitter) char(r rune) {
	if r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
		e.WriteByte(byte(r))
		return
	}
	e.WriteString(`\x{` + strconv.FormatInt(int64(r), 16) + "}")
}
