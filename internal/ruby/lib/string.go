package lib

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"

	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/ruby/rbfmt"
)

func init() {
	ruby.StringClass.Define(defineString, defineStringEditing, defineCase, defineTrimming, defineStringParts)
}

func receiver(c *call) *ruby.String { return c.Self.(*ruby.String) }
func text(c *call) string           { return receiver(c).Text() }

// derived makes a String in the receiver's encoding.
func derived(c *call, s string) *ruby.String {
	churn(c.Interp, len(s))
	if from := receiver(c); from.Encoding != "" && !isWide(from.Encoding) && !isASCII(s) && isASCII(from.Text()) && utf8.ValidString(s) {
		return str(s) // an argument brought UTF-8 into ASCII text
	}
	return encoded(s, receiver(c).Encoding)
}

func derivedList(c *call, parts []string) *ruby.Array {
	reserve(c.Interp, len(parts), itemSize)
	all := make([]value, len(parts))
	for i, part := range parts {
		all[i] = derived(c, part)
	}
	return list(all...)
}

// transform defines a method that returns changed text, and its twin with a bang that works in place.
func transform(t *table, name string, least, most int, f func(c *call, s string) string) {
	t.Def(name, least, most, func(c *call) value { return derived(c, f(c, text(c))) })
	t.Def(name+"!", least, most, func(c *call) value {
		if name == "scrub" && validIn(text(c), receiver(c).Encoding) {
			f(c, "")      // checks the arguments
			return c.Self // even if it is frozen
		}
		s := editable[*ruby.String](c)
		before := s.Text()
		s.Set(f(c, before))
		return ifChanged(c, s.Text() != before || hasWord("reverse succ next scrub unicode_normalize", name))
	})
}

func asString(in *interp, v value) (*ruby.String, bool) {
	return ruby.TryConvert[*ruby.String](in, v, "to_str")
}

func defineString(t *table) {
	t.Alloc(func(*interp, *ruby.Class) value { return str("") })
	t.Static("try_convert", 1, 1, tryConvert[*ruby.String]("to_str"))
	t.Private("initialize", 0, 2, func(c *call) value {
		s, encoding := editable[*ruby.String](c), c.Named(1, "encoding capacity").Option("encoding")
		s.Encoding = binary
		if len(c.Args) > 0 {
			s.Set(c.Text(0))
			s.Encoding = c.ToStr(c.Args[0]).Encoding
		}
		if encoding != nil {
			s.Encoding = encodingArg(c.Interp, encoding)
		}
		return nil
	})
	t.Def("to_s to_str", 0, 0, func(c *call) value {
		if ruby.ClassOf(c.Self) != ruby.StringClass {
			return encoded(text(c), receiver(c).Encoding)
		}
		return c.Self
	})
	t.Def("to_sym intern", 0, 0, func(c *call) value { return ruby.Symbol(text(c)) })
	t.Def("to_i", 0, 1, func(c *call) value {
		base := -10
		if intOr(c, 0, 10) != 0 {
			base = radix(c, 0)
		}
		return leadingInteger(numeral(c.Interp, receiver(c)), base)
	})
	t.Def("hex", 0, 0, func(c *call) value { return leadingInteger(numeral(c.Interp, receiver(c)), 16) })
	t.Def("oct", 0, 0, func(c *call) value {
		return leadingInteger(numeral(c.Interp, receiver(c)), -8)
	})
	t.Def("to_f", 0, 0, func(c *call) value {
		return ruby.Float(leadingFloat(text(c)))
	})
	t.Def("length size", 0, 0, func(c *call) value { return ruby.Int(charCount(c.Interp, receiver(c), len(text(c)))) })
	t.Def("bytesize", 0, 0, func(c *call) value { return ruby.Int(receiver(c).Len()) })
	t.Def("empty?", 0, 0, func(c *call) value { return ruby.Bool(text(c) == "") })
	t.Def("== ===", 1, 1, func(c *call) value {
		other, ok := c.Args[0].(*ruby.String)
		return ruby.Bool(ok && other.Text() == text(c) && (other.Encoding == receiver(c).Encoding || isASCII(text(c))))
	})
	comparison := func(name string, f func(a, b string) value) {
		t.Def(name, 1, 1, func(c *call) value {
			if other, ok := asString(c.Interp, c.Args[0]); ok {
				return f(text(c), other.Text())
			}
			return nil
		})
	}
	comparison("<=>", func(a, b string) value { return ruby.Int(strings.Compare(a, b)) })
	comparison("casecmp", func(a, b string) value {
		return ruby.Int(strings.Compare(mapASCII(a, unicode.ToLower), mapASCII(b, unicode.ToLower)))
	})
	comparison("casecmp?", func(a, b string) value { return ruby.Bool(cases.Fold().String(a) == cases.Fold().String(b)) })
	t.Def("+", 1, 1, func(c *call) value {
		other := c.ToStr(c.Args[0])
		joinCost(c.Interp, len(text(c)), len(other.Text()))
		return encoded(text(c)+other.Text(), commonEncoding(c.Interp, receiver(c), other))
	})
	t.Def("*", 1, 1, func(c *call) value {
		n := count(c, 0, "negative argument")
		reserve(c.Interp, n, len(text(c)))
		return derived(c, strings.Repeat(text(c), n))
	})
	t.Def("+@", 0, 0, func(c *call) value {
		if receiver(c).Frozen() {
			return derived(c, text(c))
		}
		return c.Self
	})
	t.Def("-@ dedup", 0, 0, func(c *call) value {
		s := derived(c, text(c))
		s.Freeze()
		return s
	})
	t.Def("sum", 0, 1, func(c *call) value {
		var sum ruby.Int
		for _, b := range []byte(text(c)) {
			sum += ruby.Int(b)
		}
		if width := int32Or(c, 0, 16); width > 0 && width < 63 {
			sum &= 1<<width - 1
		}
		return sum
	})
	for name, halves := range map[string]int{"ljust": 0, "center": 1, "rjust": 2} {
		t.Def(name, 1, 2, func(c *call) value { return justify(c, halves) })
	}
	t.Def("upto", 1, 2, func(c *call) value {
		return yieldAll(c, elements(c.Interp, &ruby.Range{Begin: c.Self, End: c.ToStr(c.Args[0]), Exclusive: ruby.Truthy(c.Arg(1))}))
	})
}

// justify pads a text, with so many halves of the padding on its left.
func justify(c *call, halves int) value {
	missing, pad := c.Int(0)-charCount(c.Interp, receiver(c), len(text(c))), textOr(c, 1, " ")
	if pad == "" {
		c.Raise(ruby.ArgumentError, "zero width padding")
	}
	missing = max(missing, 0)
	reserve(c.Interp, missing, min(len(pad), utf8.UTFMax))
	padding := func(n int) string {
		chars := characters(c.Interp, derived(c, pad))
		return strings.Repeat(pad, n/len(chars)) + strings.Join(chars[:n%len(chars)], "")
	}
	left := missing * halves / 2
	return derived(c, padding(left)+text(c)+padding(missing-left))
}

// replaceBytes puts other text in place of a run of the receiver's bytes.
func replaceBytes(c *call, start, end int, with *ruby.String) {
	s := editable[*ruby.String](c)
	extend(c.Interp, len(s.Text()), len(with.Text()))
	s.Encoding = commonEncoding(c.Interp, s, with)
	if start == len(s.Text()) {
		s.Append(with.Text())
	} else {
		s.Set(s.Text()[:start] + with.Text() + s.Text()[end:])
	}
}

func defineStringEditing(t *table) {
	t.Def("<<", 1, 1, func(c *call) value { return c.SendBuiltIn(c.Self, "concat", c.Args...) })
	t.Def("concat", 0, many, func(c *call) value {
		c.Modify(c.Self)
		for _, arg := range c.Args {
			if _, isLarge := arg.(*ruby.BigInt); isLarge {
				c.Raise(ruby.RangeError, "bignum out of char range")
			}
			if n, ok := arg.(ruby.Int); ok {
				encoding := receiver(c).Encoding
				if encoding == usASCII {
					encoding = binary
				}
				arg = encoded(character(c.Interp, int(n), encoding), encoding)
			}
			replaceBytes(c, len(text(c)), len(text(c)), c.ToStr(arg))
		}
		return c.Self
	})
	t.Def("prepend", 0, many, func(c *call) value {
		c.Modify(c.Self)
		for _, arg := range slices.Backward(c.Args) {
			replaceBytes(c, 0, 0, c.ToStr(arg))
		}
		return c.Self
	})
	t.Def("insert", 2, 2, func(c *call) value {
		i, size := c.Int(0), charCount(c.Interp, receiver(c), len(text(c)))
		if i > size || i < -size-1 {
			c.Raise(ruby.IndexError, "index %d out of string", i+min(max(-i, 0), 1))
		}
		if i < 0 {
			i += size + 1
		}
		offset := byteOffset(receiver(c), i)
		replaceBytes(c, offset, offset, c.ToStr(c.Args[1]))
		return c.Self
	})
	t.Def("replace", 1, 1, func(c *call) value {
		s, other := editable[*ruby.String](c), c.ToStr(c.Args[0])
		s.Set(other.Text())
		s.Encoding = other.Encoding
		return s
	})
	t.Def("clear", 0, 0, func(c *call) value {
		editable[*ruby.String](c).Set("")
		return c.Self
	})
	t.Def("setbyte", 2, 2, func(c *call) value {
		i, size := c.Int(0), receiver(c).Len()
		if i < -size || i >= size {
			c.Raise(ruby.IndexError, "index %d out of string", i)
		}
		low := c.Send(toInteger(c.Interp, c.Args[1]), "&", ruby.Int(0xff))
		editable[*ruby.String](c).SetByte((i+size)%size, byte(c.ToInt(low)))
		return c.Args[1]
	})
	transform(t, "reverse", 0, 0, func(c *call, _ string) string {
		chars := characters(c.Interp, receiver(c))
		slices.Reverse(chars)
		return strings.Join(chars, "")
	})
	for _, name := range [...]string{"succ", "next"} {
		transform(t, name, 0, 0, func(_ *call, s string) string { return successor(s) })
	}
}

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }
func isDigit(c byte) bool  { return c >= '0' && c <= '9' }
func isAlnum(c byte) bool  { return isLetter(c) || isDigit(c) }

// successor is String#succ.
func successor(s string) string {
	if r, n := utf8.DecodeLastRuneInString(s); n > 1 && (unicode.IsLetter(r) || !slices.ContainsFunc([]byte(s), isAlnum)) {
		return s[:len(s)-n] + string(r+1)
	}
	b, last := []byte(s), -1
	for i := len(b) - 1; i >= 0; i-- {
		if !isAlnum(b[i]) {
			continue
		}
		if last > i+1 && isDigit(b[i]) != isDigit(b[last]) { // no carry over a gap between a letter and a digit
			break
		}
		wrap := strings.IndexByte("zZ9", b[i])
		if wrap < 0 {
			b[i]++
			return string(b)
		}
		b[i], last = "aA0"[wrap], i
	}
	if last >= 0 {
		return string(slices.Insert(b, last, max(b[last], '1')))
	}
	for i := len(b) - 1; i >= 0; i-- {
		b[i]++
		if b[i]&0x7f != 0 {
			return string(b)
		}
		b[i] = 0
	}
	if s == "" {
		return ""
	}
	return "\x01" + string(b)
}

func mapASCII(s string, f func(rune) rune) string {
	b := []byte(s)
	for i, c := range b {
		if c < utf8.RuneSelf {
			b[i] = byte(f(rune(c)))
		}
	}
	return string(b)
}

func defineCase(t *table) {
	convert := func(c *call, s string, simple func(rune) rune, full func(string) string) string {
		switch option := c.Arg(0); {
		case len(c.Args) > 0 && option != ruby.Symbol("ascii") && option != ruby.Symbol("fold"):
			c.Refuse("the option %s of String#%s", c.Inspect(option), c.Name)
		case option == ruby.Symbol("ascii") || isASCII(s) || receiver(c).Encoding != "":
			return mapASCII(s, simple)
		case !utf8.ValidString(s):
			c.Raise(ruby.ArgumentError, "input string invalid")
		case option != nil:
			return cases.Fold().String(s)
		}
		return full(s)
	}
	upper := func(c *call, s string) string { return convert(c, s, unicode.ToUpper, rbfmt.Upcase) }
	lower := func(c *call, s string) string { return convert(c, s, unicode.ToLower, rbfmt.Downcase) }
	transform(t, "upcase", 0, 1, upper)
	transform(t, "downcase", 0, 1, lower)
	transform(t, "capitalize", 0, 1, func(c *call, s string) string {
		_, n := utf8.DecodeRuneInString(s)
		return convert(c, s[:n], unicode.ToUpper, rbfmt.Capitalize) + lower(c, s[n:])
	})
	transform(t, "swapcase", 0, 1, func(c *call, _ string) string {
		lower(c, "") // checks the option
		chars := characters(c.Interp, receiver(c))
		for i, char := range chars {
			chars[i] = lower(c, char)
			if chars[i] == char {
				chars[i] = upper(c, char)
			}
		}
		return strings.Join(chars, "")
	})
}

func chomp(s, separator string) string {
	switch separator {
	case "\n":
		return strings.TrimSuffix(strings.TrimSuffix(s, "\n"), "\r")
	case "":
		for strings.HasSuffix(s, "\n") {
			s = chomp(s, "\n")
		}
	}
	return strings.TrimSuffix(s, separator)
}

func defineTrimming(t *table) {
	transform(t, "strip", 0, 0, func(_ *call, s string) string { return rbfmt.Strip(s) })
	transform(t, "lstrip", 0, 0, func(_ *call, s string) string { return rbfmt.LStrip(s) })
	transform(t, "rstrip", 0, 0, func(_ *call, s string) string { return rbfmt.RStrip(s) })
	transform(t, "delete_prefix", 1, 1, func(c *call, s string) string { return strings.TrimPrefix(s, c.Text(0)) })
	transform(t, "delete_suffix", 1, 1, func(c *call, s string) string { return strings.TrimSuffix(s, c.Text(0)) })
	transform(t, "chomp", 0, 1, func(c *call, s string) string {
		if len(c.Args) > 0 && c.Args[0] == nil || s == "" && c.Name == "chomp!" {
			return s
		}
		return chomp(s, textOr(c, 0, "\n"))
	})
	transform(t, "chop", 0, 0, func(c *call, s string) string {
		_, n := utf8.DecodeLastRuneInString(s)
		if strings.HasSuffix(s, "\r\n") {
			n = 2
		} else if receiver(c).Encoding != "" {
			n = min(n, 1)
		}
		return s[:len(s)-n]
	})
}

// splitLines cuts text as each_line does, by the call's separator and chomp option.
func splitLines(c *call, s string) []string {
	named := *c
	trim := flag(named.Named(1, "chomp"), "chomp")
	if len(named.Args) > 0 && named.Args[0] == nil {
		return []string{s}
	}
	if s == "" {
		return nil
	}
	separator := textOr(&named, 0, "\n")
	paragraphs := separator == ""
	if paragraphs {
		separator = "\n\n"
	}
	var lines []string
	for s != "" {
		line, rest, found := strings.Cut(s, separator)
		if !trim {
			line = s[:len(s)-len(rest)]
		} else if found && separator == "\n" {
			line = strings.TrimSuffix(line, "\r")
		}
		lines, s = append(lines, line), rest
		if paragraphs {
			s = strings.TrimLeft(s, "\n")
		}
	}
	return lines
}

// parts defines a method that lists the parts of a value, and its each_ twin.
func parts(t *table, plural, each string, most int, cut func(c *call) *ruby.Array) {
	iterate := func(c *call) value {
		return yieldAll(c, func(yield func(value) bool) { slices.Values(cut(c).Items)(yield) })
	}
	t.Def(each, 0, most, iterate)
	t.Def(plural, 0, most, func(c *call) value {
		if c.Block == nil {
			return cut(c)
		}
		return iterate(c)
	})
}

func defineStringParts(t *table) {
	parts(t, "lines", "each_line", 2, func(c *call) *ruby.Array { return derivedList(c, splitLines(c, text(c))) })
	parts(t, "chars", "each_char", 0, func(c *call) *ruby.Array { return derivedList(c, characters(c.Interp, receiver(c))) })
	parts(t, "bytes", "each_byte", 0, func(c *call) *ruby.Array {
		bytes := list()
		for _, b := range []byte(text(c)) {
			push(c.Interp, bytes, ruby.Int(b))
		}
		return bytes
	})
	parts(t, "codepoints", "each_codepoint", 0, func(c *call) *ruby.Array {
		points := list()
		for _, char := range characters(c.Interp, receiver(c)) {
			push(c.Interp, points, codepoint(c, char))
		}
		return points
	})
	t.Def("chr", 0, 0, func(c *call) value { return derived(c, text(c)[:byteOffset(receiver(c), 1)]) })
	t.Def("ord", 0, 0, func(c *call) value {
		if text(c) == "" {
			c.Raise(ruby.ArgumentError, "empty string")
		}
		return codepoint(c, text(c))
	})
	t.Def("getbyte", 1, 1, func(c *call) value {
		if i, n := c.Int(0), receiver(c).Len(); i >= -n && i < n {
			return ruby.Int(receiver(c).Byte((i + n) % n))
		}
		return nil
	})
	t.Def("byteslice", 1, 2, func(c *call) value {
		if _, ok := c.Args[0].(*ruby.Range); !ok {
			c.Int(0)
		}
		if part, ok := c.Forward(encoded(text(c), binary), "[]", 0).(*ruby.String); ok {
			return derived(c, part.Text())
		}
		return nil
	})
}

func codepoint(c *call, s string) value {
	if receiver(c).Encoding != "" {
		return ruby.Int(s[0])
	}
	r, n := utf8.DecodeRuneInString(s)
	if r == utf8.RuneError && n == 1 {
		c.Raise(ruby.ArgumentError, "invalid byte sequence in UTF-8")
	}
	return ruby.Int(r)
}
