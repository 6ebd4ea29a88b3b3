package lib

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/unicode/norm"

	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/ruby/rbfmt"
)

// The names that a String's Encoding may hold, besides "" for UTF-8.
const (
	binary  = "ASCII-8BIT"
	usASCII = "US-ASCII"
	latin1  = "ISO-8859-1"
	cp1252  = "Windows-1252"
	utf16LE = "UTF-16LE"
	utf16BE = "UTF-16BE"
)

var (
	encodingClass       = class("Encoding", ruby.ObjectClass)
	compatibilityError  = class("Encoding::CompatibilityError", ruby.EncodingError)
	undefinedConversion = class("Encoding::UndefinedConversionError", ruby.EncodingError)
	invalidByteSequence = class("Encoding::InvalidByteSequenceError", ruby.EncodingError)
)

func init() {
	encodingClass.Define(defineEncoding)
	ruby.StringClass.Define(defineStringEncoding)
	ruby.Export(encodingClass)
}

// An encodingName is an Encoding.
type encodingName string

func (encodingName) RubyClass() *ruby.Class { return encodingClass }
func (e encodingName) HashKey() string      { return string(e) }
func (e encodingName) String() string       { return cmp.Or(string(e), "UTF-8") }

func encoded(s, encoding string) *ruby.String {
	v := str(s)
	v.Encoding = encoding
	return v
}

// Binary makes a String of bytes.
func Binary(bytes string) *ruby.String { return encoded(bytes, binary) }

func isASCII(s string) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

func isWide(encoding string) bool { return encoding == utf16LE || encoding == utf16BE }

func encodingArg(in *interp, v value) string {
	if e, ok := v.(encodingName); ok {
		return string(e)
	}
	name := in.ToStr(v).Text()
	switch upper := strings.ToUpper(name); upper {
	case "UTF-8", "CP65001", "EXTERNAL", "LOCALE", "FILESYSTEM":
		return ""
	case "BINARY", binary:
		return binary
	case "ASCII", usASCII:
		return usASCII
	case "ISO8859-1", latin1:
		return latin1
	case "CP1252", "WINDOWS-1252":
		return cp1252
	case utf16LE, utf16BE:
		return upper
	}
	in.Refuse("the encoding %s", name)
	return ""
}

// charCount counts the characters in the first bytes of s.
func charCount(in *interp, s *ruby.String, bytes int) int {
	if isWide(s.Encoding) {
		in.Refuse("counting the characters of %s text", s.Encoding)
	}
	if s.Encoding != "" {
		return bytes
	}
	return utf8.RuneCountInString(s.Text()[:bytes])
}

// byteOffset returns where character n starts, or the length if there are no more.
func byteOffset(s *ruby.String, n int) int {
	if s.Encoding != "" {
		return min(n, len(s.Text()))
	}
	for offset := range s.Text() {
		n--
		if n < 0 {
			return offset
		}
	}
	return len(s.Text())
}

func characters(in *interp, s *ruby.String) []string {
	n := charCount(in, s, len(s.Text()))
	reserve(in, n, itemSize)
	if s.Encoding == "" {
		return strings.Split(s.Text(), "")
	}
	chars := make([]string, n)
	for i := range chars {
		chars[i] = s.Text()[i : i+1]
	}
	return chars
}

// character spells a code point in an encoding.
func character(in *interp, n int, encoding string) string {
	switch {
	case encoding == "" && n == int(rune(n)) && utf8.ValidRune(rune(n)):
		return string(rune(n))
	case encoding == "" && n >= 0:
		in.Raise(ruby.RangeError, "invalid codepoint 0x%X in UTF-8", n)
	case n < 0 || n > 0xff:
		in.Raise(ruby.RangeError, "%d out of char range", n)
	}
	return string([]byte{byte(n)})
}

func needValid(in *interp, s *ruby.String) {
	if s.Encoding == "" && !utf8.ValidString(s.Text()) {
		in.Raise(ruby.ArgumentError, "invalid byte sequence in UTF-8")
	}
}

// commonEncoding returns the encoding of two Strings joined.
func commonEncoding(in *interp, a, b *ruby.String) string {
	plain := func(s *ruby.String) bool { return !isWide(a.Encoding) && !isWide(b.Encoding) && isASCII(s.Text()) }
	switch {
	case a.Encoding == b.Encoding || b.Text() == "" || plain(b):
		return a.Encoding
	case a.Text() != "" && !plain(a):
		in.Raise(compatibilityError, "incompatible character encodings: %s and %s", encodingName(a.Encoding), encodingName(b.Encoding))
	}
	return b.Encoding
}

func defineEncoding(t *table) {
	t.Nest(compatibilityError, undefinedConversion, invalidByteSequence)
	for name, encoding := range map[string]encodingName{
		"UTF_8": "", "ASCII_8BIT": binary, "BINARY": binary, "US_ASCII": usASCII, "ASCII": usASCII, "ISO_8859_1": latin1,
		"ISO8859_1": latin1, "Windows_1252": cp1252, "WINDOWS_1252": cp1252, "CP1252": cp1252, "UTF_16LE": utf16LE, "UTF_16BE": utf16BE,
	} {
		t.Const(name, encoding)
	}
	t.Static("new", 0, many, func(c *call) value { return c.NoMethod(c.Self, "new") })
	t.Static("default_external", 0, 0, constant(encodingName("")))
	t.Static("default_internal", 0, 0, constant(nil))
	t.Static("find", 1, 1, func(c *call) value { return encodingName(encodingArg(c.Interp, c.Args[0])) })
	t.Def("name to_s", 0, 0, func(c *call) value { return str(c.Self.(encodingName).String()) })
	t.Def("inspect", 0, 0, func(c *call) value { return str("#<Encoding:" + c.ToS(c.Self) + ">") })
	t.Def("ascii_compatible?", 0, 0, func(c *call) value { return ruby.Bool(!isWide(string(c.Self.(encodingName)))) })
}

// decodeChar reads one character. It is -1 if the bytes are invalid, and -2 if they mean nothing in Unicode.
func decodeChar(s, encoding string) (r rune, size int) {
	switch {
	case isWide(encoding):
		unit := func(i int) rune {
			if len(s) < i+2 {
				return -1
			} else if encoding == utf16LE {
				return rune(s[i]) | rune(s[i+1])<<8
			}
			return rune(s[i])<<8 | rune(s[i+1])
		}
		if !utf16.IsSurrogate(unit(0)) {
			return unit(0), min(len(s), 2)
		} else if r = utf16.DecodeRune(unit(0), unit(2)); r != utf8.RuneError {
			return r, 4
		}
		return -1, 2
	case s[0] < utf8.RuneSelf || encoding == latin1:
		return rune(s[0]), 1
	case encoding == cp1252:
		return charmap.Windows1252.DecodeByte(s[0]), 1
	case encoding == binary:
		return -2, 1
	case encoding == usASCII:
		return -1, 1
	}
	r, size = utf8.DecodeRuneInString(s)
	if size > 1 {
		return r, size
	}
	for size < len(s) && !utf8.FullRuneInString(s[:size+1]) { // a truncated character is one fault
		size++
	}
	return -1, size
}

func encodeChar(r rune, encoding string) (string, bool) {
	switch encoding {
	case "":
		return string(r), true
	case utf16LE, utf16BE:
		var out []byte
		for _, unit := range utf16.AppendRune(nil, r) {
			if encoding == utf16LE {
				unit = unit<<8 | unit>>8
			}
			out = append(out, byte(unit>>8), byte(unit))
		}
		return string(out), true
	case cp1252:
		b, ok := charmap.Windows1252.EncodeRune(r)
		return string([]byte{b}), ok
	}
	return string([]byte{byte(r)}), r < utf8.RuneSelf || encoding == latin1 && r <= 0xff
}

func replacementFor(encoding string) string {
	if encoding == "" || isWide(encoding) {
		return "\uFFFD"
	}
	return "?"
}

func escapeXML(s string, attribute bool) string {
	s = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(s)
	if !attribute {
		return s
	}
	return `"` + strings.NewReplacer(`"`, "&quot;", "'", "&apos;").Replace(s) + `"`
}

// transcode is String#encode.
func transcode(c *call) (string, string) {
	named := c.Named(2, "invalid undef replace universal_newline crlf_newline xml")
	if len(c.Args) == 2 && c.Args[1] == nil {
		refuseArgument(c, nil)
	}
	s, from, to := text(c), receiver(c).Encoding, ""
	if len(c.Args) > 0 {
		to = encodingArg(c.Interp, c.Args[0])
	} else if flag(named, "universal_newline") || flag(named, "crlf_newline") {
		to = from
	}
	if len(c.Args) > 1 {
		from = encodingArg(c.Interp, c.Args[1])
	}
	if flag(named, "universal_newline") {
		s = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(s)
	} else if flag(named, "crlf_newline") {
		s = strings.ReplaceAll(s, "\n", "\r\n")
	}
	if kind := named.Option("xml"); kind != nil {
		s = escapeXML(s, kind == ruby.Symbol("attr"))
	}
	if from == to && (!flag(named, "invalid") || from == binary) {
		return s, to
	}
	b := &buffer{in: c.Interp}
	for s != "" {
		r, size := decodeChar(s, from)
		char, ok := encodeChar(r, to)
		switch {
		case r >= 0 && ok:
			b.add(char)
		case r >= 0 && flag(named, "xml"):
			b.add(fmt.Sprintf("&#x%X;", r))
		case r == -1 && !flag(named, "invalid"):
			c.Raise(invalidByteSequence, "%s on %s", inspectBytes(s[:size]), encodingName(from))
		case r == -2 && !flag(named, "undef"):
			c.Raise(undefinedConversion, "%s from %s to %s", inspectBytes(s[:size]), encodingName(from), encodingName(to))
		case r >= 0 && !flag(named, "undef"):
			c.Raise(undefinedConversion, "U+%04X from %s to %s", r, encodingName(from), encodingName(to))
		default:
			for _, r := range c.ToS(orElse(named.Option("replace"), str(replacementFor(to)))) {
				char, _ = encodeChar(r, to)
				b.add(char)
			}
		}
		s = s[size:]
	}
	return b.String(), to
}

// escapeWith writes a text in double quotes. other spells the characters that are not printable ASCII and have no
// short escape.
func escapeWith(s, encoding string, other func(r rune, bytes string) string) string {
	var b strings.Builder
	b.WriteByte('"')
	for s != "" {
		r, size := decodeChar(s, encoding)
		switch i := strings.IndexRune("\"\\\n\t\r\f\v\b\a\x1b", r); {
		case i >= 0:
			b.WriteString(`\` + `"\ntrfvbae`[i:i+1])
		case r == '#' && len(s) > 1 && strings.IndexByte("{$@", s[1]) >= 0:
			b.WriteString(`\#`)
		case r >= ' ' && r < 0x7f:
			b.WriteRune(r)
		default:
			b.WriteString(other(r, s[:size]))
		}
		s = s[size:]
	}
	return b.String() + `"`
}

func hexEscape(_ rune, bytes string) string {
	var out []byte
	for _, b := range []byte(bytes) {
		out = fmt.Appendf(out, `\x%02X`, b)
	}
	return string(out)
}

func unicodeEscape(r rune, bytes string) string {
	switch {
	case r < utf8.RuneSelf && len(bytes) == 1 || r < 0:
		return hexEscape(r, bytes)
	case r > 0xffff:
		return fmt.Sprintf(`\u{%X}`, r)
	}
	return fmt.Sprintf(`\u%04X`, r)
}

func inspectBytes(s string) string { return escapeWith(s, binary, hexEscape) }

func validIn(s, encoding string) bool {
	for s != "" {
		r, size := decodeChar(s, encoding)
		s = s[size:]
		if r == -1 {
			return false
		}
	}
	return true
}

func defineStringEncoding(t *table) {
	t.Def("inspect dump", 0, 0, func(c *call) value {
		c.Grow(len(text(c)))
		switch encoding := receiver(c).Encoding; {
		case encoding == "" && c.Name == "inspect":
			return str(rbfmt.Inspect(text(c)))
		case encoding == "" || isWide(encoding):
			return str(escapeWith(text(c), encoding, unicodeEscape))
		}
		return str(inspectBytes(text(c)))
	})
	t.Def("encoding", 0, 0, func(c *call) value { return encodingName(receiver(c).Encoding) })
	t.Def("b", 0, 0, func(c *call) value { return Binary(text(c)) })
	t.Def("ascii_only?", 0, 0, func(c *call) value { return ruby.Bool(isASCII(text(c)) && !isWide(receiver(c).Encoding)) })
	t.Def("valid_encoding?", 0, 0, func(c *call) value { return ruby.Bool(validIn(text(c), receiver(c).Encoding)) })
	t.Def("force_encoding", 1, 1, func(c *call) value {
		editable[*ruby.String](c).Encoding = encodingArg(c.Interp, c.Args[0])
		return c.Self
	})
	t.Def("encode", 0, 3, func(c *call) value { return encoded(transcode(c)) })
	t.Def("encode!", 0, 3, func(c *call) value { return c.Send(c.Self, "replace", encoded(transcode(c))) })
	transform(t, "scrub", 0, 1, func(c *call, s string) string {
		if c.Arg(0) != nil && c.Block != nil {
			c.Raise(ruby.ArgumentError, "both of block and replacement given")
		}
		b, encoding := &buffer{in: c.Interp}, receiver(c).Encoding
		for s != "" {
			r, size := decodeChar(s, encoding)
			switch {
			case r != -1:
				b.add(s[:size])
			case c.Block != nil:
				b.add(c.ToS(c.Yield(derived(c, s[:size]))))
			default:
				b.add(textOr(c, 0, replacementFor(encoding)))
			}
			s = s[size:]
		}
		return b.String()
	})
	transform(t, "unicode_normalize", 0, 1, func(c *call, s string) string {
		name := "nfc"
		if len(c.Args) > 0 {
			name = strings.TrimPrefix(c.Inspect(c.Args[0]), ":")
		}
		form, ok := map[string]norm.Form{"nfc": norm.NFC, "nfd": norm.NFD, "nfkc": norm.NFKC, "nfkd": norm.NFKD}[name]
		if !ok {
			c.Raise(ruby.ArgumentError, "Invalid normalization form %s.", name)
		}
		return form.String(s)
	})
}
