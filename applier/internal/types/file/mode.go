package file

import (
	"fmt"
	"strconv"
	"strings"

	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/puppet/pcore"
)

// mode is a file's mode as declared: four octal digits at most, or chmod's symbols. It is "" if not managed.
type mode string

func parseMode(d *resource.Decl) mode {
	v := d.Value("mode")
	if _, isText := v.(pcore.String); !isText && v.TypeName() != "Array" {
		d.Failf("mode", "The file mode specification must be a string, not '%s'", v.TypeName())
		return ""
	}
	m := mode(d.String("mode"))
	if _, ok := m.evaluate(0, false); !ok {
		d.Failf("mode", "The file mode specification is invalid: %q", m)
		return ""
	}
	return m
}

// refusal is for "u=rwX", which chmod takes. Puppet fails that resource, so to apply it would change modes on migration.
func (m mode) refusal() error {
	if numeric(string(m)) {
		return nil
	}
	var operator rune
	for _, letter := range m {
		if strings.ContainsRune("+-=", letter) {
			operator = letter
		} else if letter == 'X' && operator != '+' {
			return fmt.Errorf("X only works with the '+' operator in symbolic mode %q; write u=rw,u+X for u=rwX", m)
		}
	}
	return nil
}

func octal(bits uint32) string { return fmt.Sprintf("%04o", bits) }

// apply gives the bits that m asks for, of a file or directory that has these now.
func (m mode) apply(bits uint32, dir bool) uint32 {
	bits, _ = m.evaluate(bits, dir)
	return bits
}

func (m mode) evaluate(bits uint32, dir bool) (uint32, bool) {
	if numeric(string(m)) {
		n, err := strconv.ParseUint(string(m), 8, 12)
		if dir {
			n |= n & 0o444 >> 2
		}
		return uint32(n), err == nil && len(m) <= 5
	}
	searchable := dir || bits&0o111 != 0
	for clause := range strings.SplitSeq(string(m), ",") {
		actions := strings.TrimLeft(clause, "ugoa")
		who := strings.TrimSuffix(clause, actions)
		if actions == "" || !strings.Contains("+-=", actions[:1]) || strings.Trim(actions, "+-=rwxXstugo") != "" {
			return 0, false
		}
		before := bits
		for class, letter := range "ogu" {
			if who == "" || strings.ContainsAny(who, "a"+string(letter)) {
				bits = edit(bits, before, class, actions, searchable)
			}
		}
	}
	return bits, true
}

// edit applies the actions of one clause to one class: 0 for others, 1 for the group, 2 for the owner.
// Unlike chmod's, Puppet's "=" leaves the setuid, setgid and sticky bits alone.
func edit(bits, before uint32, class int, actions string, searchable bool) uint32 {
	shift := 3 * class
	var operator rune
	for _, letter := range actions {
		var operand uint32
		switch letter {
		case '=':
			bits &^= 7 << shift
			fallthrough
		case '+', '-':
			operator = letter
		case 'r', 'w', 'x':
			operand = 1 << strings.IndexRune("xwr", letter) << shift
		case 'X':
			if searchable {
				operand = 1 << shift
			}
		case 'u', 'g', 'o':
			operand = before >> (3 * strings.IndexRune("ogu", letter)) & 7 << shift
		case 's':
			operand = 0o1000 << class
		case 't':
			operand = 0o1000
		}
		if operator == '-' {
			bits &^= operand
		} else {
			bits |= operand
		}
	}
	return bits
}
