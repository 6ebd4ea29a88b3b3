package rbregexp

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Escape is Regexp.escape.
func Escape(s string) string {
	var b strings.Builder
	for i := range len(s) {
		c := s[i]
		if j := strings.IndexByte("\t\n\r\f\v", c); j >= 0 {
			b.WriteByte('\\')
			b.WriteByte("tnrfv"[j])
			continue
		}
		if strings.IndexByte(`[]{}()|-*.\?+^$# `, c) >= 0 {
			b.WriteByte('\\')
		}
		b.WriteByte(c)
	}
	return b.String()
}

func (f Flags) letters() string {
	var s string
	for i, flag := range [...]Flags{Multiline, IgnoreCase, Extended} {
		if f&flag != 0 {
			s += "mix"[i : i+1]
		}
	}
	return s
}

func flagFor(letter byte) Flags {
	switch letter {
	case 'm':
		return Multiline
	case 'i':
		return IgnoreCase
	case 'x':
		return Extended
	}
	return 0
}

// Inspect is Regexp#inspect: /source/flags.
func (re *Regexp) Inspect() string {
	s := "/" + printable(re.source) + "/" + re.flags.letters()
	if re.flags&NoEncoding != 0 {
		s += "n"
	}
	return s
}

// String is Regexp#to_s: (?flags-flags:source), which keeps its meaning inside another pattern.
func (re *Regexp) String() string {
	source, flags := liftOptions(re.source, re.flags)
	off := (^flags).letters()
	if off != "" {
		off = "-" + off
	}
	return "(?" + flags.letters() + off + ":" + printable(source) + ")"
}

// liftOptions folds options that span the whole source into the flags, so that to_s does not nest them.
func liftOptions(source string, flags Flags) (string, Flags) {
	s, f := source, flags
	for len(s) >= 4 && strings.HasPrefix(s, "(?") {
		for s = s[2:]; s != "" && flagFor(s[0]) != 0; s = s[1:] {
			f |= flagFor(s[0])
		}
		if len(s) > 1 && s[0] == '-' {
			for s = s[1:]; s != "" && flagFor(s[0]) != 0; s = s[1:] {
				f &^= flagFor(s[0])
			}
		}
		if strings.HasPrefix(s, ")") {
			s = s[1:]
			continue
		}
		if len(s) > 1 && s[0] == ':' && s[len(s)-1] == ')' {
			if _, err := parse(s[1:len(s)-1], f); err == nil {
				return s[1 : len(s)-1], f
			}
		}
		return source, flags
	}
	return s, f
}

func printable(s string) string {
	var b strings.Builder
	for i := 0; i < len(s); {
		r, n := utf8.DecodeRuneInString(s[i:])
		switch {
		case r == '\\' && i+1 < len(s):
			_, next := utf8.DecodeRuneInString(s[i+1:])
			n += next
			b.WriteString(s[i : i+n])
		case r == '/':
			b.WriteString(`\/`)
		case r == utf8.RuneError && n == 1, r == 0x7f, r < ' ' && (r < '\t' || r > '\r'):
			fmt.Fprintf(&b, `\x%02X`, s[i])
		default:
			b.WriteRune(r)
		}
		i += n
	}
	return b.String()
}
