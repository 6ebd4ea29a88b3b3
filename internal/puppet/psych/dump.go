package psych

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/ruby/rbfmt"
)

// List is an array with an identity: like a *pcore.Hash, one that Dump meets again
// becomes an alias. A pcore.Array is always written out.
type List struct{ Items []pcore.Value }

// Tagged is a String, *List or *pcore.Hash under a tag such as "!ruby/regexp".
type Tagged struct {
	Tag   string
	Value pcore.Value
}

// TypeName implements pcore.Value.
func (*List) TypeName() string { return "Array" }

// TypeName implements pcore.Value.
func (*Tagged) TypeName() string { return "Object" }

// Format holds the options of Ruby's to_yaml. The zero value is its defaults.
type Format struct {
	Indentation int  // 2 to 9
	LineWidth   int  // 0 when not given, -1 for no limit
	Header      bool // begin with %YAML 1.1
	NoAliases   bool // write a repeated collection out again
}

// Dump gives the bytes of Ruby's to_yaml for plain pcore values and those of this
// package. A Binary, or a String that is not UTF-8, is written as !binary.
func Dump(v pcore.Value, format Format) (string, error) {
	if format.LineWidth < -1 {
		return "", fmt.Errorf("Invalid line_width %d, must be non-negative or -1 for unlimited.", format.LineWidth)
	}
	d := describer{Format: format, seen: map[pcore.Value]*item{}}
	root, err := d.describe(v, 0)
	if err != nil {
		return "", err
	}
	return emit(root, format), nil
}

type itemKind uint8

const (
	scalarItem itemKind = iota
	sequenceItem
	mappingItem
	aliasItem
)

// item is a value with the choices that Psych makes before it lays the text out.
type item struct {
	kind     itemKind
	style    style
	text     string
	tag      string
	anchor   string
	typed    bool    // in quotes it would read back as a string, so it then needs the tag "!"
	children []*item // a mapping's keys and values alternate
}

type describer struct {
	Format
	seen    map[pcore.Value]*item
	anchors int
}

func (d *describer) describe(v pcore.Value, depth int) (*item, error) {
	if depth > MaxDepth {
		return nil, errors.New(tooDeep)
	}
	out := &item{}
	switch v.(type) {
	case *pcore.Hash, *List, *Tagged:
		if first := d.seen[v]; first != nil && !d.NoAliases {
			if first.anchor == "" {
				d.anchors++
				first.anchor = strconv.Itoa(d.anchors)
			}
			return &item{kind: aliasItem, anchor: first.anchor}, nil
		}
		d.seen[v] = out
	}
	if tagged, ok := v.(*Tagged); ok {
		out.tag, v = tagged.Tag, tagged.Value
		if text, ok := v.(pcore.String); ok {
			out.text = string(text)
			return out, nil
		}
	}
	var children []pcore.Value
	switch v := v.(type) {
	case pcore.Array:
		out.kind, children = sequenceItem, v
	case *List:
		out.kind, children = sequenceItem, v.Items
	case *pcore.Hash:
		out.kind = mappingItem
		for key, value := range v.All() {
			children = append(children, key, value)
		}
	case pcore.String:
		d.string(out, string(v), !utf8.ValidString(string(v)))
	case pcore.Binary:
		d.string(out, string(v), strings.ContainsFunc(string(v), func(r rune) bool { return r > unicode.MaxASCII }))
	default:
		text, ok := plainText(v)
		if !ok {
			return nil, fmt.Errorf("can't dump %s as YAML", v.TypeName())
		}
		out.text, out.typed = text, true
		if v == Symbol("") {
			out.text, out.tag = "", "!ruby/symbol"
		}
	}
	for _, child := range children {
		described, err := d.describe(child, depth+1)
		if err != nil {
			return nil, err
		}
		out.children = append(out.children, described)
	}
	return out, nil
}

func plainText(v pcore.Value) (string, bool) {
	switch v := v.(type) {
	case pcore.Boolean:
		return strconv.FormatBool(bool(v)), true
	case pcore.Integer:
		return strconv.FormatInt(int64(v), 10), true
	case BigInt:
		return v.String(), true
	case pcore.Float:
		return floatText(float64(v)), true
	case Symbol:
		return ":" + string(v), true
	case Date:
		return v.Format(time.DateOnly), true
	case Time:
		if v.Location() == time.UTC {
			return v.Format("2006-01-02 15:04:05.000000000") + " Z", true
		}
		return v.Format("2006-01-02 15:04:05.000000000 -07:00"), true
	}
	if v == pcore.Default {
		return ":default", true
	}
	return "", v == pcore.Undef
}

func floatText(f float64) string {
	switch {
	case math.IsNaN(f):
		return ".nan"
	case math.IsInf(f, 1):
		return ".inf"
	case math.IsInf(f, -1):
		return "-.inf"
	}
	return rbfmt.Float(f)
}

// string picks the style that Psych asks for. The emitter may still need a safer one.
func (d *describer) string(out *item, text string, binary bool) {
	out.text = text
	switch {
	case binary:
		out.text, out.tag, out.style = base64.StdEncoding.EncodeToString([]byte(text)), "!binary", literal
	case strings.Contains(strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\n"), "\n") || strings.HasSuffix(text, "\n\n\n"):
		out.style = literal
	case text == "<<":
		out.tag, out.style = "!!str", singleQuoted
	case text == "y" || text == "n":
		out.style = doubleQuoted
	case d.LineWidth > 0 && utf8.RuneCountInString(text) > d.LineWidth:
		out.style = folded
	case startsOddly(text):
		out.style = doubleQuoted
	case !readsAsText(text):
		out.style = singleQuoted
	}
}

// startsOddly reports whether text, which has line breaks only at its end, has a line that
// starts with no word character and has no double quote after that.
func startsOddly(text string) bool {
	first, size := utf8.DecodeRuneInString(text)
	word := unicode.In(first, unicode.L, unicode.M, unicode.Nd, unicode.Nl, unicode.Pc, unicode.Other_Alphabetic)
	return size > 0 && !word && !strings.Contains(text[size:], `"`) || strings.HasSuffix(text, "\n\n")
}

func readsAsText(text string) bool {
	if rest := strings.TrimLeft(text, "01234567"); rest != "" && text[0] == '0' && (rest[0] == '8' || rest[0] == '9') {
		return false // other parsers take it for a bad octal number
	}
	v, _ := resolve(text)
	_, ok := v.(pcore.String)
	return ok
}
