package pcore

import (
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"

	"example.com/pullet/internal/ruby/rbfmt"
)

// MaxText is where ToString and Inspect stop writing a collection, which sharing can make vast.
// A caller that gets a longer text must refuse it.
const MaxText = 64 << 20

// ToString gives v as interpolation and notice() write it: nothing is quoted and undef is empty.
func ToString(v Value) string {
	switch v := v.(type) {
	case String:
		return string(v)
	case undef:
		return ""
	case Array, *Hash:
		return string(appendNested(nil, v, ToString))
	case fmt.Stringer:
		return v.String()
	}
	return v.TypeName()
}

// Inspect gives v as it is written in code, with Strings quoted. A Sensitive stays redacted.
func Inspect(v Value) string {
	switch v := v.(type) {
	case String:
		return Quote(string(v))
	case undef:
		return "undef"
	case Array, *Hash:
		return string(appendNested(nil, v, Inspect))
	case Binary:
		return `Binary("` + v.String() + `")`
	case *URI:
		return "URI(" + Quote(v.String()) + ")"
	}
	return ToString(v)
}

// Label names the kind of v for a message, with its article: "an Integer", "an Undef Value".
func Label(v Value) string {
	name := v.TypeName()
	switch v := v.(type) {
	case undef:
		name = "Undef Value"
	case defaultValue:
		name = "Default"
	case *basic, ResourceType, ClassType:
		name = v.(Type).String()
		if !strings.Contains(name, "[") {
			name += "-Type"
		}
	case *SemVer:
		name = "Semantic Version"
	case *SemVerRange:
		name = "Semantic Version Range"
	}
	return withArticle(name)
}

func withArticle(noun string) string {
	if word := strings.TrimLeft(noun, `'"`); word != "" && strings.Contains("aeiouyAEIOUY", word[:1]) {
		return "an " + noun
	}
	return "a " + noun
}

// appendNested writes the brackets of arrays and hashes, and what they hold by leaf.
func appendNested(b []byte, v Value, leaf func(Value) string) []byte {
	switch v := v.(type) {
	case Array:
		b = append(b, '[')
		for i, element := range v {
			if len(b) > MaxText {
				break
			}
			if i > 0 {
				b = append(b, ", "...)
			}
			b = appendNested(b, element, leaf)
		}
		return append(b, ']')
	case *Hash:
		b = append(b, '{')
		for i, e := range v.Entries() {
			if len(b) > MaxText {
				break
			}
			if i > 0 {
				b = append(b, ", "...)
			}
			b = append(appendNested(b, e.Key, leaf), " => "...)
			b = appendNested(b, e.Value, leaf)
		}
		return append(b, '}')
	}
	return append(b, leaf(v)...)
}

// Quote writes text as a Puppet literal: in single quotes unless it holds a control character.
func Quote(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' }) {
		return doubleQuote(text)
	}
	var b strings.Builder
	b.WriteByte('\'')
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text):
			i++
			b.WriteByte(c)
			b.WriteByte(text[i])
		case c == '\'':
			b.WriteByte('\\')
			b.WriteByte(c)
		default:
			b.WriteByte(c)
		}
	}
	b.WriteByte('\'')
	return b.String()
}

func doubleQuote(text string) string {
	var b strings.Builder
	b.WriteByte('"')
	for _, r := range text {
		if i := strings.IndexRune("\t\n\r\"$\\", r); i >= 0 {
			b.WriteByte('\\')
			b.WriteByte(`tnr"$\`[i])
		} else if r < ' ' {
			fmt.Fprintf(&b, `\u{%X}`, r)
		} else {
			b.WriteRune(r)
		}
	}
	b.WriteByte('"')
	return b.String()
}

func (i Integer) String() string    { return strconv.FormatInt(int64(i), 10) }
func (f Float) String() string      { return rbfmt.Float(float64(f)) }
func (b Boolean) String() string    { return strconv.FormatBool(bool(b)) }
func (b Binary) String() string     { return base64.StdEncoding.EncodeToString([]byte(b)) }
func (defaultValue) String() string { return "default" }
func (undef) String() string        { return "undef" }
func (h *Hash) String() string      { return Inspect(h) }

func (d *Deferred) String() string { return d.object().String() }
